"""The one rule for "at least as extreme", which every simulated, bootstrapped or permuted p-value counts by.

A sample is at least as high as another if its score is greater, or equal up to rounding. Counts are discrete, so ties
are common, and a tie that rounding broke would make a p-value too small. A multiplier can also be infinite; samples
that tie at an infinity are ordered by a second score.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats, Mask

TOLERANCE = 1e-9
"""Scores that agree to this relative error tie. It is far above the error of the solvers behind them, and a false tie
can only raise a p-value."""


@dataclass(frozen=True, eq=False)
class Scores:
    """A score for each sample of a batch.

    Attributes
    ----------
    values : ndarray
    scale : float or ndarray
        The size of the terms that a score was summed from. Near 0 its rounding error is in proportion to this, and not
        to the score itself. It is 0 for scores that lose nothing by cancellation.
    at_infinity : Scores, optional
        What orders the samples whose value is the same infinity.
    """

    values: Floats
    scale: Floats | float = 0.0
    at_infinity: Scores | None = None

    def __neg__(self) -> Scores:
        return Scores(-self.values, self.scale, self.at_infinity and -self.at_infinity)

    def only(self, kept: Mask) -> Scores:
        scale = self.scale[kept] if isinstance(self.scale, np.ndarray) else self.scale
        return Scores(self.values[kept], scale, self.at_infinity and self.at_infinity.only(kept))

    def lowest_ties(self) -> Floats:
        """Return, for each sample, the least score that still ties with its own."""
        sizes = np.where(np.isinf(self.values), 0.0, np.abs(self.values))
        return self.values - TOLERANCE * (sizes + self.scale)

    def to_rows(self) -> Floats:
        """Return the scores as a table with a row for each sample, which can be stored and stacked."""
        second = self.at_infinity or Scores(np.zeros(len(self.values)))
        return np.column_stack(np.broadcast_arrays(self.values, self.scale, second.values, second.scale))

    @classmethod
    def from_rows(cls, rows: Floats) -> Scores:
        values, scale, second_values, second_scale = rows.T
        return cls(values, scale, cls(second_values, second_scale))


Ranking = Callable[[ExactValues], Scores]
"""A test's statistic: it takes a batch of samples, along the first axis, and scores each."""


def tail_counts(reference: Scores, observed: Scores, ways: ExactValues | None = None) -> ExactValues:
    """Count, for each observed sample, the reference samples that are at least as high, and those at least as low.

    The result has the shape [2, observed]. With `ways`, each reference sample counts that many times.
    """
    return np.array([_count_as_high(reference, observed, ways), _count_as_high(-reference, -observed, ways)])


def _count_as_high(reference: Scores, observed: Scores, ways: ExactValues | None) -> ExactValues:
    counts = _count_from(reference.values, observed.lowest_ties(), ways)
    if reference.at_infinity is None or observed.at_infinity is None or not np.isinf(observed.values).any():
        return counts
    for infinity in (np.inf, -np.inf):
        infinite = observed.values == infinity
        if infinite.any():
            # All the samples at this infinity have been counted. Take back those that the second score puts lower.
            tied = reference.values == infinity
            tied_ways = None if ways is None else ways[tied]
            as_high = _count_as_high(reference.at_infinity.only(tied), observed.at_infinity.only(infinite), tied_ways)
            counts[infinite] -= _total(tied, ways) - as_high
    return counts


def _count_from(values: Floats, thresholds: Floats, ways: ExactValues | None) -> ExactValues:
    """Count the values that reach each threshold."""
    if ways is None and len(thresholds) > 1:  # a study has thousands of observed samples, which repays a sort
        return len(values) - np.sort(values).searchsorted(thresholds)
    totals = [_total(values >= threshold, ways) for threshold in thresholds]
    return np.array(totals, dtype=np.int64 if ways is None else ways.dtype)


def _total(chosen: Mask, ways: ExactValues | None) -> int:
    return int(np.count_nonzero(chosen) if ways is None else ways[chosen].sum())
