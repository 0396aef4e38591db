"""The tail of a sum by enumeration, meeting in the middle.

The multisets of each half of the draws are listed and sorted by their sums. For a row of the first half, a binary
search finds the rows of the second that bring the sum above 0. Pairs too close to 0 for floats are decided exactly, the
heaviest first; any that remain, and the mass of the multisets that were not listed, widen the bounds.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.exact.tails.sums.iid_sum import ROUNDING, UNDERFLOW, Chance, IidSum, Sample, Verdict, between
from ergmlab.exact.tails.sums.multisets import Multisets, multisets

# Exact masses and exact verdicts are found in Python, one at a time, so their numbers are capped.
_MOST_RATIONAL_MULTISETS = 5000
_MOST_CLOSE_CALLS = 3000
_LOG_TAIL_THAT_NEEDS_A_TILT = -7.0
"""Below about 1e-3, the samples in the tail are no longer among the likely ones, unless the law is tilted."""


@dataclass(frozen=True)
class _Half:
    """The multisets of half of the draws, in order of their sums."""

    listing: Multisets
    order: NDArray[np.intp]
    sums: Floats
    errors: Floats
    masses: NDArray[Any]


def enumerated_tail(
    total: IidSum, verdict: Verdict, rational: Sequence[fmpq] | None, cut: float, most: int
) -> tuple[Chance, Sample] | None:
    """Return the mass of the tail S > 0 and the sample nearest to its edge, or None if a half has over `most` rows.

    `verdict` decides the samples that floats cannot. Branches whose tilted mass is under `cut` go into the error. Given
    the `rational` masses, a small case is complete and its result exact.
    """
    n = total.n
    size = len(total.values)
    sizes = (n // 2, n - n // 2)
    # The cap of 20 keeps the binomial coefficient cheap; by then it is far past the limit.
    if rational is not None and math.comb(size - 1 + sizes[1], min(size - 1, sizes[1], 20)) > _MOST_RATIONAL_MULTISETS:
        rational = None
    # Without a tilt, one listing serves every threshold.
    tilts = rational is None and total.log_chernoff(total.tilt) < _LOG_TAIL_THAT_NEEDS_A_TILT
    theta = total.tilt if tilts else 0.0
    log_masses, log_errors, _ = total.tilted(theta)
    # Rounding the masses up lets nearby tilts share one too, and adds a factor under 2 to a sample's mass.
    key = tuple((np.ceil(2 * n * log_masses) / (2 * n)).tolist())
    log_cut = math.log(cut) if rational is None else -math.inf
    larger = multisets(key, sizes[1], log_cut, most)
    smaller = multisets(key, sizes[0], log_cut, most) if larger else None
    if larger is None or smaller is None:
        return None
    denominator = math.lcm(*(int(mass.q) for mass in rational or ()))
    weights = tuple(int((mass * denominator).p) for mass in rational) if rational else None
    first = _half(total, smaller, weights, total.offset)
    second = first if smaller is larger and not total.offset else _half(total, larger, weights, 0.0)

    # With a row of the first half, rows of the second are surely out before `start` and surely in from `stop` on.
    start = np.searchsorted(np.maximum.accumulate(second.sums + second.errors), -first.sums - first.errors, "left")
    floors = np.minimum.accumulate((second.sums - second.errors)[::-1])[::-1]
    stop = np.searchsorted(floors, first.errors - first.sums, "right")
    onwards = np.append(np.cumsum(second.masses[::-1])[::-1], 0)  # the mass of the second half from each row on

    # Take the close calls of the heaviest rows. Those of the others count only towards the upper bound.
    close = np.flatnonzero(start < stop)
    close = close[np.argsort(-first.masses[close])]
    close = close[np.cumsum((stop - start)[close]) <= _MOST_CLOSE_CALLS]
    possible = start.copy()
    possible[close] = stop[close]
    low = (first.masses * onwards[stop]).sum()
    high = (first.masses * onwards[possible]).sum()
    verdicts = cache(verdict)
    for i in close.tolist():
        for j in range(start[i], stop[i]):
            inside = verdicts(_joined(first, i, second, j))
            mass = first.masses[i] * second.masses[j]
            if inside:
                low += mass
            if inside is not False:
                high += mass

    nearest = _nearest(first, second, start)
    if weights:
        low, high = fmpq(int(low), denominator**n), fmpq(int(high), denominator**n)
        return (low if low == high else between(low, high)), nearest
    # A mass that does not underflow has a logarithm whose terms total at most log n! + 750 in size.
    terms = min(750 + math.lgamma(n + 1), n * float(np.abs(total.log_masses).max()))
    rows = len(first.sums) + len(second.sums)
    rounding = ROUNDING * ((16 + min(n, size)) * 2 * (terms + math.lgamma(n + 1) + n) + 2 * rows + _MOST_CLOSE_CALLS)
    # The unlisted mass is under the tilted law. Chernoff's factor turns it into a bound on the tail's own.
    left_out = 2 * arb(smaller.left_out + larger.left_out) * (2 * n * arb(float(log_errors.max()))).exp()
    missed = left_out * arb(total.log_chernoff(theta)).exp() + UNDERFLOW * rows
    low = arb(float(low)) * (1 - arb(rounding)) - UNDERFLOW * rows
    return between(low, arb(float(high)) * (1 + arb(rounding)) + missed), nearest


def _half(total: IidSum, listing: Multisets, weights: tuple[int, ...] | None, offset: float) -> _Half:
    rounding = (listing.atoms.shape[1] + 4) * ROUNDING
    sums = listing.sums(total.values) - offset
    errors = 1.01 * listing.sums(total.errors + rounding * np.abs(total.values)) + rounding * abs(offset)
    masses = (
        _whole_masses(listing, weights) if weights else np.exp(listing.log_orderings + listing.sums(total.log_masses))
    )
    order = np.argsort(sums)
    return _Half(listing, order, sums[order], errors[order], masses[order])


@lru_cache(maxsize=4)
def _whole_masses(listing: Multisets, weights: tuple[int, ...]) -> NDArray[Any]:
    """Return each multiset's mass, as an integer, when the atoms have these integer weights."""
    masses = np.empty(len(listing.atoms), dtype=object)
    for row, (atoms, counts) in enumerate(zip(listing.atoms.tolist(), listing.counts.tolist(), strict=True)):
        mass = 1
        drawn = 0
        for atom, count in zip(atoms, counts, strict=True):
            drawn += count
            mass *= math.comb(drawn, count) * weights[atom] ** count
        masses[row] = mass
    return masses


def _joined(first: _Half, i: int, second: _Half, j: int) -> Sample:
    counts: Counter[int] = Counter()
    for half, row in ((first, first.order[i]), (second, second.order[j])):
        for atom, count in zip(half.listing.atoms[row].tolist(), half.listing.counts[row].tolist(), strict=True):
            counts[atom] += count
    return tuple(sorted((+counts).items()))


def _nearest(first: _Half, second: _Half, start: NDArray[np.intp]) -> Sample:
    """Return the sample, not surely out of the tail, whose sum is least in proportion to its terms."""
    partners = np.minimum(start, len(second.sums) - 1)
    sums = first.sums + second.sums[partners]
    scales = first.errors + second.errors[partners]
    # A sample of zeros has only the allowance for underflow as its error, and is no edge.
    real = (start == partners) & (scales > 1e10 * UNDERFLOW)
    i = int(np.argmin(np.divide(np.abs(sums), scales, out=np.full(len(sums), np.inf), where=real)))
    return _joined(first, i, second, partners[i])
