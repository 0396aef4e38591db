"""The interval for a difference of two means, by inverting the permutation test.

A difference s is accepted if the test by the mean does not reject when s is taken off each value of the first sample.
For any split, the sums and the sums of squares of both groups are polynomials in s. So four numbers for each split
give the p-value at every s, and each end of the interval is found by bisection on one set of splits.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats, Integers
from ergmlab.inference.testing.calibration import LEVEL, Alternative, Calibration, Side, pvalue_from_tails, sides_of
from ergmlab.inference.testing.extremes import Scores, tail_counts
from ergmlab.inference.testing.intervals import Interval, difference_margins, with_verdict_on_zero
from ergmlab.inference.testing.observations import Column
from ergmlab.inference.testing.permutation import Splits
from ergmlab.inference.testing.resampling import MOST_FOR_AN_INTERVAL, replicates_in_a_batch
from ergmlab.inference.testing.split_rankings import bounded_welch, needs_studentising
from ergmlab.sampling.jobs import shares

# Shifts are in units of the farthest that a value lies from its own sample's mean.
_FAR_SHIFT = 1000.0
"""Moved this far apart, the samples are as separate as they can be: a test that still accepts never rejects."""
_RESOLUTION = 1e-7
"""Finer shifts are blurred by the tolerance for ties."""


def shift_interval(
    first: Column, second: Column, test: Calibration, alternative: Alternative, method: str, rng: np.random.Generator
) -> Interval:
    """Return the interval for the first mean less the second. `test` is the test by the mean, run with `method`."""
    effect = float(first.mean - second.mean)
    shifted = _ShiftedSamples(first, second, method, test.n_resamples, rng)
    level = LEVEL / len(sides_of(alternative))
    low = -math.inf if alternative == "less" else effect - shifted.margin("greater", level)
    high = math.inf if alternative == "greater" else effect + shifted.margin("less", level)
    low, high = (0.0 if abs(end) < 2 * _RESOLUTION * shifted.unit else end for end in (low, high))

    if first.is_constant or second.is_constant:
        # Any shift breaks the ties with a constant sample, so an end can stick at 0 or at the estimate. But such a
        # sample does not show that its law is constant. Allow for the values that it may have missed.
        below, above = difference_margins(first, second, level)
        both = first.is_constant and second.is_constant
        if both or low == 0:
            low = min(low, effect - below)
        if both or high == 0:
            high = max(high, effect + above)
    return with_verdict_on_zero((low, high), effect, test, alternative)


class _ShiftedSamples:
    """Both samples less their own means, and splits of them, ready for the first to be moved by any amount."""

    def __init__(
        self, first: Column, second: Column, method: str, n_resamples: int | None, rng: np.random.Generator
    ) -> None:
        self.n_first, self.n_second = len(first), len(second)
        offsets = np.concatenate([column.tally.centred(column.mean) for column in (first, second)])
        self.unit = float(np.abs(offsets).max())
        offsets /= self.unit or 1.0
        # A value that both samples hold is two different values once the first is moved. In the order of the pooled
        # sample, the splits are those of the test itself if there is no such value.
        distinct = [*first.tally.distinct, *second.tally.distinct]
        order = sorted(range(len(distinct)), key=distinct.__getitem__)
        in_first = (np.arange(len(distinct)) < len(first.tally.distinct))[order]
        copies = np.concatenate([first.tally.copies, second.tally.copies])[order]
        offsets = offsets[order]
        splits = Splits(copies, copies * in_first, len(copies))

        # What each value adds to a group: to its sum, its sum of squares, its number of moved values, and their sum.
        summands = np.column_stack([offsets, offsets**2, in_first, offsets * in_first])
        self._pooled = (copies @ summands)[:, None]
        self._observed = (splits.observed @ summands)[:, None]
        batches = [(taken @ summands, ways) for taken, ways in _weighted_splits(splits, method, n_resamples, rng)]
        self._groups = np.ascontiguousarray(np.concatenate([sums for sums, _ in batches]).T)
        self._ways = np.concatenate([ways for _, ways in batches])
        self._total = int(self._ways.sum())

    def margin(self, side: Side, level: float) -> float:
        """Return how far the first sample can be moved from the second's mean before that side's test rejects."""
        accepts = partial(self._accepts, side=side, level=level)
        if accepts(_FAR_SHIFT):
            return math.inf
        accepted, rejected = 0.0, _FAR_SHIFT
        while rejected - accepted > _RESOLUTION:
            middle = (accepted + rejected) / 2
            if accepts(middle):
                accepted = middle
            else:
                rejected = middle
        return accepted * self.unit

    def _accepts(self, distance: float, side: Side, level: float) -> bool:
        shift = distance if side == "greater" else -distance
        tails = tail_counts(self._scores(self._groups, shift), self._scores(self._observed, shift), self._ways)
        return bool(pvalue_from_tails(tails, self._total, side)[0] > level)

    def _scores(self, first_groups: Floats, shift: float) -> Scores:
        def moments(groups: Floats) -> tuple[Floats, Floats]:
            sums, squares, n_moved, moved_sums = groups
            return sums + shift * n_moved, squares + 2 * shift * moved_sums + shift**2 * n_moved

        if not needs_studentising(self.n_first, self.n_second):
            return Scores(first_groups[0] + shift * first_groups[2], scale=1.0)
        first, second = moments(first_groups), moments(self._pooled - first_groups)
        return Scores(bounded_welch(first, second, self.n_first, self.n_second), scale=1.0)


def _weighted_splits(
    splits: Splits, method: str, n_resamples: int | None, rng: np.random.Generator
) -> Iterator[tuple[Integers, ExactValues]]:
    """Yield batches of splits with how often each counts: all of them, or the observed one and random ones."""
    listing = splits.listed(method if n_resamples is None else "monte-carlo")
    if listing is not None:
        yield from splits.in_batches(listing)
        return
    yield splits.observed[None], np.ones(1, dtype=np.int64)
    total = min(splits.resample_count(n_resamples), MOST_FOR_AN_INTERVAL)
    for size in shares(total, replicates_in_a_batch(splits.work)):
        yield splits.draw(size, rng), np.ones(size, dtype=np.int64)
