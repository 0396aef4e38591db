"""Integrals of a density times exp(theta x), to any precision, wherever the tilt puts the mass.

Each piece between breakpoints is mapped to a line by a double exponential, which tames singular ends and long tails.
The trapezoid rule on that line is refined only where the tilted density counts or has a local maximum, so it finds and
follows a sharp peak. The radii of the results are estimates, from the last halving of the step.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np
import sympy
from flint import arb, ctx

from ergmlab._base.arguments import Exact
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import working_precision
from ergmlab._numerics.ball_formulas import ball_function
from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.breakpoints import breakpoints
from ergmlab._numerics.refinement import refine
from ergmlab._numerics.series import magnitude, undefined
from ergmlab._numerics.trapezoid_rule import GUARD_BITS, Key, Node, Rule, negligible
from ergmlab.errors import ConvergenceError, InputError

_REACH = 11  # of the mapped variable: about exp(-60000) from a finite end
_MAX_LEVEL = 4000  # halvings of the step
_NODES_PER_BIT = 150  # a rule that needs more nodes than this is not converging
_MAX_KEPT_NODES = 200_000
_SUBCELLS = 64  # into which each step is cut for drawing
_SLACK = 40  # on the log scale: keeping lighter nodes than needed lets a rule serve nearby tilts
_RESOLVED_DROP = 2  # a peak is resolved when the log weight falls by less than this to each neighbour
_NOTHING = arb(-1) * arb(2) ** 100_000  # stands for the log of a zero weight


class TiltedIntegral:
    """Integrals of a nonnegative formula in x, times powers and exponentials, between exact or infinite ends."""

    def __init__(self, density: sympy.Expr, x: sympy.Symbol, low: Exact | float, high: Exact | float) -> None:
        self._density = ball_function(density, (x,), may_estimate=True)
        cuts = breakpoints(density, x, low, high) or ([0] if (low, high) == (-math.inf, math.inf) else [])
        self._pieces = list(pairwise([low, *cuts, high]))
        self._nodes: dict[tuple[int, int, int, int], Node] = {}
        self._recent: deque[Rule] = deque(maxlen=6)
        self._totals: dict[int, arb] = {}

    def sums(self, theta: arb, length: int) -> tuple[Fraction, list[arb]]:
        """Return a point a near the peak, and the integrals with (x - a)^k exp(theta (x - a)) for k below `length`."""
        for rule in self._recent:
            if sums := rule.sums(theta, length, ctx.prec):
                break
        else:
            rule, sums = self._converge(theta, length)
        return exact_value(rule.anchor), sums

    def total(self) -> arb:
        """Return the integral of the density itself."""
        if ctx.prec not in self._totals:
            self._totals[ctx.prec] = self.sums(arb(0), 1)[1][0]
        return self._totals[ctx.prec]

    def hull(self) -> tuple[Exact | float, Exact | float]:
        """Return the ends of the range, less the outer pieces on which the density vanishes."""
        with working_precision(128):
            alive = [
                ends
                for piece, ends in enumerate(self._pieces)
                if any(self._node(piece, j, 1).log_weight is not _NOTHING for j in range(-6, 7))
            ]
        return alive[0][0], alive[-1][1]

    def _converge(self, theta: arb, length: int) -> tuple[Rule, list[arb]]:
        """Halve the step, near the nodes that count, until the rule vouches for its own sums."""
        wanted = ctx.prec
        if len(self._nodes) > _MAX_KEPT_NODES:
            self._nodes.clear()
        # A large tilt magnifies the rounding of x. The bits are rounded up, so that nearby tilts share their nodes.
        bits = wanted + GUARD_BITS + 2 * max(0, magnitude(theta))
        with working_precision(math.ceil(bits / 128) * 128):
            keys = {(piece, j) for piece in range(len(self._pieces)) for j in range(-5, 6)}
            for level in range(1, _MAX_LEVEL):
                rule, seeds, is_resolved = self._rule(theta, level, keys, length - 1, wanted)
                if (rule.heaviest.log_weight + theta * rule.heaviest.x).rad() > 2**-10:
                    return rule, undefined(length)  # the tilt is too wide a ball to say where the mass is
                if is_resolved and level > 2 and (sums := rule.sums(theta, length, wanted)):
                    self._recent.appendleft(rule)
                    return rule, sums
                keys = {(piece, 2 * j + shift) for piece, j in seeds for shift in (-1, 1)}
                if len(keys) > _NODES_PER_BIT * (wanted + 4 * length):
                    break
        raise ConvergenceError(
            "the quadrature of this density does not converge: it oscillates, or has a kink or a singularity that was "
            "not found. Mark such points by writing the density as a sympy.Piecewise."
        )

    def _rule(self, theta: arb, level: int, keys: set[Key], power: int, bits: int) -> tuple[Rule, set[Key], bool]:
        """Grow `keys` until all that counts is surrounded. Also return where to refine, and if that is resolved."""
        nodes: dict[Key, Node] = {}
        scores: dict[Key, arb] = {}

        def surround(key: Key) -> list[Key]:
            added = [side for side in (key, *_sides(key)) if side not in nodes]
            for side in added:
                nodes[side] = self._node(*side, level)
                scores[side] = (nodes[side].log_weight + theta * nodes[side].x).mid()
            return added

        for key in keys:
            surround(key)
        peak = max(scores, key=scores.__getitem__)
        while surround(peak):
            peak = max((peak, *_sides(peak)), key=scores.__getitem__)
        heaviest = nodes[peak]
        top = scores[peak]
        if heaviest.log_weight is _NOTHING:
            raise InputError("the density is 0 wherever it was evaluated, so it cannot be normalised")
        rule = Rule(theta, level, heaviest, power + 1)
        cutoff = negligible(bits) - _SLACK

        def counts(key: Key) -> bool:
            drop = float(scores[key] - top)
            return drop > cutoff or drop + rule.leverage(nodes[key]) > cutoff

        significant = set()
        local_maxima = set()  # too light to count so far, but a finer step may find them higher
        waiting = list(nodes)
        while waiting:
            key = waiting.pop()
            if scores[key] > top:  # a higher peak has turned up, so start again from all that is known
                return self._rule(theta, level, set(nodes), power, bits)
            if counts(key):
                significant.add(key)
            elif all(scores[key] > scores[side] for side in _sides(key) if side in nodes):
                local_maxima.add(key)
            else:
                continue
            waiting += surround(key)
        local_maxima = {key for key in local_maxima if all(scores[key] >= scores[side] for side in _sides(key))}
        # A local maximum that stands far above its neighbours may hide a higher one between them.
        is_resolved = all(
            scores[key] - scores[side] < _RESOLVED_DROP or nodes[side].log_weight is _NOTHING
            for key in local_maxima | {peak}
            for side in _sides(key)
        )
        rule.nodes = {key: nodes[key] for key in significant}
        rule.border = [
            nodes[key] for key in local_maxima | {side for key in significant for side in _sides(key)} - significant
        ]
        return rule, significant | local_maxima, is_resolved

    def _node(self, piece: int, j: int, level: int) -> Node:
        """Return the node at j / 2^level. It is cached in lowest terms, so that finer rules reuse it."""
        halvings = min(level, (j & -j).bit_length() - 1) if j else level
        key = piece, j >> halvings, level - halvings, ctx.prec
        if key not in self._nodes:
            self._nodes[key] = self._new_node(*self._pieces[piece], arb((j, -level)))
        return self._nodes[key]

    def _new_node(self, low: Exact | float, high: Exact | float, t: arb) -> Node:
        if abs(t) > _REACH:
            raise InputError(
                f"the density does not integrate: it falls too slowly, or blows up, at {high if t > 0 else low}"
            )
        wanted = ctx.prec
        offset = arb(0)

        def evaluate() -> tuple[arb, arb, arb]:
            nonlocal offset
            end, offset, stretch = _mapped(low, high, t)
            x = to_ball(end) + offset
            return self._density(x), x, stretch

        def is_accurate(found: tuple[arb, arb, arb]) -> bool:
            return bool(found[0].is_zero() or (found[0].is_finite() and found[0].rel_accuracy_bits() >= wanted))

        def precisions() -> Iterator[int]:
            extra = 32
            for _ in range(4):
                yield wanted + extra
                extra = 2 * extra + wanted + 3 * abs(magnitude(offset))  # a formula may cancel next to an end

        value, x, stretch = refine(evaluate, precisions(), until=is_accurate).value
        if not value.is_finite() or value < 0:
            fault = "negative" if value < 0 else "not a finite real number"
            raise InputError(f"a density must be real and nonnegative, but this one is {fault} at {float(x):.6g}")
        return Node(x, (value * stretch).log() if value > 0 else _NOTHING, float(stretch.log()))

    def draw(self, theta: float, size: int, rng: np.random.Generator) -> Floats:
        """Draw from the tilted density by inverting its distribution function, which is interpolated between nodes."""
        from scipy.interpolate import CubicSpline

        found = refine(
            lambda: self._converge(arb(theta), 1), (64, 512, 4096), until=lambda pair: pair[1][0].is_finite()
        )
        rule = found.value[0]
        pieces, starts, cell_masses = [], [], []
        step = 2.0**-rule.level
        # Along a run of consecutive nodes, the node's number less its place in the list is constant.
        for (piece, _), run in groupby(enumerate(sorted(rule.nodes)), lambda item: (item[1][0], item[1][1] - item[0])):
            keys = [key for _, key in run]
            if len(keys) > 1:
                cells = np.arange((len(keys) - 1) * _SUBCELLS) / _SUBCELLS
                with working_precision(rule.precision):
                    spline = CubicSpline(range(len(keys)), [float(rule.score(rule.nodes[key]).exp()) for key in keys])
                cell_masses.append(np.maximum(spline(cells + 0.5 / _SUBCELLS), 0))
                starts.append(keys[0][1] / 2**rule.level + step * cells)
                pieces.append(np.full(len(cells), piece))
        masses = np.concatenate(cell_masses)
        chosen = rng.choice(len(masses), size, p=masses / masses.sum())
        t = np.concatenate(starts)[chosen] + step / _SUBCELLS * rng.random(size)
        low, high = np.array(self._pieces, dtype=float)[np.concatenate(pieces)[chosen]].T
        return _mapped_floats(low, high, t)


def _sides(key: Key) -> tuple[Key, Key]:
    return (key[0], key[1] - 1), (key[0], key[1] + 1)


def _mapped(low: Exact | float, high: Exact | float, t: arb) -> tuple[Exact | float, arb, arb]:
    """Return the point of a piece that t stands for, as an end and the offset from it, and dx/dt."""
    sinh, cosh = t.sinh_cosh()
    if high == math.inf:
        return low, sinh.exp(), sinh.exp() * cosh
    if low == -math.inf:
        return high, -(-sinh).exp(), (-sinh).exp() * cosh
    share = 1 / (1 + (2 * abs(sinh)).exp())
    gap = to_ball(high - low) * share
    return (low, gap, 2 * gap * (1 - share) * cosh) if t < 0 else (high, -gap, 2 * gap * (1 - share) * cosh)


def _mapped_floats(low: Floats, high: Floats, t: Floats) -> Floats:
    """Return the points of `_mapped` for arrays of floats."""
    with np.errstate(all="ignore"):
        growth = np.exp(np.sinh(t))
        finite = np.where(t < 0, low + (high - low) / (1 + growth**-2), high - (high - low) / (1 + growth**2))
        return np.where(np.isinf(high), low + growth, np.where(np.isinf(low), high - 1 / growth, finite))
