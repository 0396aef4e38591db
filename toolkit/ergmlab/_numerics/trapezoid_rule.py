"""A trapezoid rule that was fitted to one tilt of a density, and serves each nearby tilt that it can vouch for."""

from __future__ import annotations

import math
from typing import NamedTuple

from flint import arb, arb_mat, ctx

from ergmlab._base.caching import cached_property
from ergmlab._base.precision import working_precision

GUARD_BITS = 24
"""How much more precise than its results a rule must be."""

Key = tuple[int, int]
"""A piece of the range, and a multiple of the step."""


class Node(NamedTuple):
    """A point, the log of the density times dx/dt there, and the log of dx/dt."""

    x: arb
    log_weight: arb
    log_stretch: float


def negligible(bits: int) -> float:
    """Return the log of a weight, relative to the heaviest, that cannot matter at this precision."""
    return -(bits * math.log(2) + 12)  # exp(12) such weights together are still negligible


class Rule:
    """The `nodes` that count at step 2^-level, and the `border` of lighter ones around them and at distant peaks."""

    def __init__(self, theta: arb, level: int, heaviest: Node, length: int) -> None:
        self.theta = theta
        self.level = level
        self.heaviest = heaviest
        self.length = length
        self.precision = ctx.prec
        self.anchor = heaviest.x.mid()
        self.nodes: dict[Key, Node] = {}
        self.border: list[Node] = []
        self._log_spacing = heaviest.log_stretch - level * math.log(2)

    def score(self, node: Node) -> arb:
        """Return the tilted log weight of a node, less that of the heaviest."""
        return node.log_weight - self.heaviest.log_weight.mid() + self.theta * (node.x - self.anchor)

    def leverage(self, node: Node) -> float:
        """Return the log of how much more a node counts in the highest moment than in the mass."""
        distance = (node.x - self.anchor).abs_upper()
        return (self.length - 1) * max(0.0, float(distance.log()) - self._log_spacing) if distance > 0 else 0.0

    @cached_property
    def _guards(self) -> list[tuple[arb, arb]]:
        """The score and offset of each border node. The rule serves a tilt only if they all stay negligible."""
        return [(self.score(node) + self.leverage(node), node.x - self.anchor) for node in self.border]

    @cached_property
    def _halves(self) -> list[tuple[list[arb], list[arb], arb_mat]]:
        """The scores, offsets and powers of the offsets, for the even nodes and for the odd ones."""
        halves = []
        for parity in (0, 1):
            nodes = [node for (_, j), node in self.nodes.items() if j % 2 == parity]
            offsets = [node.x - self.anchor for node in nodes]
            powers = [[arb(1)] * len(nodes)]
            for _ in range(1, self.length):
                powers.append(list(map(arb.__mul__, powers[-1], offsets)))
            halves.append(([self.score(node) for node in nodes], offsets, arb_mat(powers)))
        return halves

    def sums(self, theta: arb, length: int, bits: int) -> list[arb] | None:
        """Return the integrals with (x - anchor)^k exp(theta (x - anchor)), or None if this rule falls short."""
        if length > self.length or bits + GUARD_BITS > self.precision:
            return None
        with working_precision(self.precision):
            change = theta - self.theta
            if not all((score + change * offset).mid() < negligible(bits) for score, offset in self._guards):
                return None
            even, odd = (
                (powers * arb_mat([[(s + change * x).exp()] for s, x in zip(scores, offsets, strict=True)])).entries()
                for scores, offsets, powers in self._halves
            )
            sums = [even[k] + odd[k] for k in range(length)]
            # An odd moment may vanish, so it is judged on the scale of the even ones.
            spread = (sums[2] / sums[0]).sqrt() if length > 2 else arb(self._log_spacing).exp()
            scales = [abs(total) + (sums[k - 1] * spread if k % 2 else 0) for k, total in enumerate(sums)]
            # Halving the step nearly squares the relative error, which the two halves show for the step before.
            allowed = arb(2) ** -(7 * bits // 10)
            error = arb(2) ** -bits
            if not all(abs((even[k] - odd[k]).mid()) < scales[k] * allowed for k in range(length)):
                return None
            factor = self.heaviest.log_weight.mid().exp() * arb(2) ** -self.level
            return [(sums[k] + arb(0, (scales[k] * error).upper())) * factor for k in range(length)]
