"""Tails of sums in which a few rare draws dwarf the rest, so that no one scale or tilt suits every sample.

The samples are split by how often they hold the largest atom. Each part is again a sum, with an offset and without
that atom, and the part with the widest bounds is split next.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from flint import arb

from ergmlab.exact.tails.sums.fourier_tail import fourier_tails
from ergmlab.exact.tails.sums.iid_sum import ROUNDING, UNDERFLOW, Goal, IidSum, Tie, between

_MOST_STEPS = 400
_MOST_EXPECTED_DRAWS = 100
"""An atom that is drawn more often than this is not rare."""
# There can be hundreds of parts, so each gets few frequencies, and their total cannot be made narrower than this.
_FREQUENCIES = 1 << 15
_LEAST_WIDTH = 1e-5


@dataclass(order=True)
class _Part:
    """Samples of which `chance` lie in the tail: `factor` times the tail of `total`, if they can still be split.

    A new part has only the trivial bounds, until Fourier inversion has been tried on it (`is_inverted`).
    """

    priority: float = field(init=False)
    chance: arb = field(compare=False)
    factor: arb = field(default_factory=arb, compare=False)
    total: IidSum | None = field(default=None, compare=False)
    is_inverted: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        self.priority = 0 if self.total is None else -float(self.chance.rad())


def conditioned_tail(total: IidSum, goal: Goal) -> arb:
    """Enclose the same mass as `fourier_tails`."""
    goal = replace(goal, width=max(goal.width, _LEAST_WIDTH))
    parts = [_Part(between(0, 1), arb(1), total, is_inverted=True)]
    for _ in range(_MOST_STEPS if goal.level is None else _MOST_STEPS // 4):  # a search can try another threshold
        chance = sum((part.chance for part in parts), arb(0))
        widest = parts[0]
        # Most of the width may lie in parts that cannot be split.
        gains_little = widest.chance.rad() * len(parts) < 0.1 * chance.rad()
        if goal.is_met(chance) or widest.total is None or gains_little:
            break
        heapq.heappop(parts)
        if widest.is_inverted:
            pieces = list(_split(widest, widest.total))
        else:
            # One part may take a twentieth of the width that the whole is allowed.
            enough = max(0.0, float(chance.lower() * goal.width / (20 * widest.factor)))
            *_, (_, tail) = fourier_tails(widest.total, Goal(goal.width / 4, absolute=enough, frequencies=_FREQUENCIES))
            pieces = [replace(widest, chance=widest.factor * tail, is_inverted=True)]
        for piece in pieces:
            heapq.heappush(parts, piece)
    return sum((part.chance for part in parts), arb(0))


def _split(part: _Part, total: IidSum) -> Iterator[_Part]:
    """Yield a part for each number of draws of the largest atom; or the part itself, if that atom is not special."""
    n = total.n
    sizes = np.abs(total.values)
    atom = int(np.argmax(sizes))
    masses = np.exp(total.log_masses - total.log_masses.max())
    # An atom dwarfs the rest if it exceeds about two standard deviations of a sum of usual draws.
    usual = np.quantile(sizes, 0.8, weights=masses, method="inverted_cdf")
    if sizes[atom] <= 2 * math.sqrt(n) * usual or n * masses[atom] > _MOST_EXPECTED_DRAWS * masses.sum():
        yield _Part(part.chance)
        return
    others = np.arange(len(total.values)) != atom
    rest = total.only(others)
    rest_mass = rest.mass_of_a_draw()
    value = float(total.values[atom])
    mass = total.log_mass(atom).exp()
    factor = part.factor  # in the loop, times C(n, count) mass^count
    for count in range(n + 1):
        most = factor * rest_mass ** (n - count)
        if most < UNDERFLOW and (n - count) * mass < rest_mass:  # the masses only fall from here on
            yield _Part(between(0, n * most))
            return
        offset = total.offset - count * value
        error = count * total.errors[atom] + 2 * ROUNDING * (abs(total.offset) + count * abs(value))
        error = 0 if total.on_integers or not count else 1.01 * error
        slack = 1 + 8 * ROUNDING
        if (n - count) * slack * max(0, (rest.values + rest.errors).max()) + error < offset:
            pass  # the other draws cannot bring the sum up to 0
        elif (n - count) * slack * max(0, (rest.errors - rest.values).max()) + error < -offset:
            yield _Part(most)  # nor down to 0
        elif count == n:
            yield _Part(most if total.on_integers else between(0, most))
        else:
            ties = tuple(Tie(tie.counts[others], tie.inside) for tie in total.ties if tie.counts[atom] == count)
            errors = rest.errors + error / (n - count)
            yield _Part(between(0, most), factor, replace(rest, n=n - count, offset=offset, errors=errors, ties=ties))
        factor = factor * mass * (n - count) / (count + 1)
