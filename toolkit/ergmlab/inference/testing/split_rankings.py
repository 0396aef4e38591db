"""The statistics that two samples are compared by, as rankings of the splits of the pooled sample.

A plain difference of means has the wrong permutation law when the groups differ in both size and spread: permuting
mixes the spreads. Welch's statistic divides it by sqrt(s_a^2 / n_a + s_b^2 / n_b), worked out afresh for each split.
Its permutation test is still exact when the two laws are equal, and keeps its level in large samples when only the
means are (Janssen, 1997; Chung and Romano, 2013). For several statistics it is d' (S_a / n_a + S_b / n_b)^-1 d.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.caching import cached_property
from ergmlab.inference.maxent.multiplier import tallied_multipliers
from ergmlab.inference.maxent.values import Tally
from ergmlab.inference.maxent.vector_batch import batch_roots, hotelling
from ergmlab.inference.testing.extremes import Scores
from ergmlab.inference.testing.permutation import Splits
from ergmlab.inference.testing.rankings import PILOT_SEED, is_too_often_infinite, pilot_size


def needs_studentising(n_first: int, n_second: int) -> bool:
    """Tell whether Welch's statistic orders the splits otherwise than the difference of means does.

    With equal groups it is a rising function of that difference, and a group of one has no spread to estimate.
    """
    return n_first != n_second and min(n_first, n_second) > 1


def bounded_welch(first: tuple[Floats, Floats], second: tuple[Floats, Floats], n_first: int, n_second: int) -> Floats:
    """Return t / sqrt(1 + t^2) for Welch's t, from each group's sums and sums of squares.

    It rises with t, but is 1 or -1 where both groups are constant, so that no variance of 0 is ever divided by.
    """
    difference = first[0] / n_first - second[0] / n_second
    variance = _variance_of_mean(*first, n_first) + _variance_of_mean(*second, n_second)
    length = np.sqrt(difference**2 + variance)
    return np.divide(difference, length, out=np.zeros(len(difference)), where=length > 0)


def _variance_of_mean(sums: Floats, squares: Floats, n: int) -> Floats:
    return np.maximum(squares - sums**2 / n, 0) / (n * (n - 1))


class SingleSplits:
    """The splits of a pooled sample of one statistic, whose first `n_first` values are the first sample."""

    def __init__(self, pooled: Tally, n_first: int) -> None:
        n_distinct = len(pooled.distinct)
        self.splits = Splits(pooled.copies, np.bincount(pooled.positions[:n_first], minlength=n_distinct), n_distinct)
        self.n_first = n_first
        self.n_second = len(pooled.positions) - n_first
        # Whole numbers keep sums, and so ties, exact. A common factor changes no comparison.
        whole = pooled.whole_offsets(pooled.mean)[0]
        largest = max(-whole[0], whole[-1], 1)
        self._sums_are_exact = largest * len(pooled.positions) < 2**53
        unit = 1 if self._sums_are_exact else largest
        self._offsets = np.array([offset / unit for offset in whole])
        self._whole_offsets = np.array(whole, dtype=object)
        self._reach = largest / unit

    def by_mean(self, taken: Integers) -> Scores:
        if not needs_studentising(self.n_first, self.n_second):
            return self._by_total(taken)
        powers = np.column_stack([self._offsets, self._offsets**2])
        sums, squares = (taken @ powers).T
        all_squares = self.splits.copies @ powers[:, 1]
        # The offsets are from the pooled mean, so the second group's sum is minus the first's.
        values = bounded_welch((sums, squares), (-sums, all_squares - squares), self.n_first, self.n_second)
        return Scores(values, scale=1.0)

    def by_multiplier(self, taken: Integers) -> Scores:
        first = tallied_multipliers(self._offsets, taken)
        second = tallied_multipliers(self._offsets, self.splits.copies - taken)
        # About the pooled mean the two multipliers have opposite signs, so inf - inf cannot occur.
        scale = 0.0 if self._sums_are_exact else 1 / self._reach
        return Scores(first - second, scale, at_infinity=self._by_total(taken))

    def _by_total(self, taken: Integers) -> Scores:
        """Score by the first group's total less the observed one, with the right sign however small that is."""
        if self._sums_are_exact:
            # This sums without first copying the batch into floats, as a matrix product would.
            return Scores(np.einsum("ij,j->i", taken, self._offsets) - self.splits.observed @ self._offsets)
        changes = taken - self.splits.observed
        gaps = changes @ self._offsets
        rounding = 1e-15 * (self.n_first + self.n_second) * len(self._offsets)
        for row in np.flatnonzero(np.abs(gaps) < rounding):
            gaps[row] = np.sign(changes[row] @ self._whole_offsets)
        return Scores(gaps)


@dataclass(frozen=True, eq=False)
class JointSplits:
    """The splits of a pooled sample of several statistics.

    `rows` are its distinct rows, in coordinates in which the pooled sample has mean 0 and unit second moments.
    """

    rows: Floats
    splits: Splits

    @classmethod
    def of(cls, unit_offsets: Floats, n_first: int, n_statistics: int) -> JointSplits:
        rows, positions, copies = np.unique(unit_offsets, axis=0, return_inverse=True, return_counts=True)
        observed = np.bincount(positions[:n_first], minlength=len(rows))
        work = 4 * n_statistics * len(unit_offsets)  # a root takes about four Newton steps
        return cls(rows, Splits(copies, observed, work))

    @property
    def sizes(self) -> tuple[int, int]:
        return self.splits.n_first, self.splits.n_pooled - self.splits.n_first

    def by_mean(self, taken: Integers) -> Scores:
        """Score by a rising function of T^2 that lies between 0 and 1, and so keeps its digits where T^2 is huge."""
        n = self.splits.n_pooled
        shares = self._welch_shares(taken) if needs_studentising(*self.sizes) else self._distances(taken).values / n
        return Scores(shares, scale=1 / n)

    def t_squared(self, score: float) -> float:
        """Return the T^2 of a score by the mean. It is Welch's form, which for equal groups is Hotelling's own."""
        if math.isinf(score):
            return score
        freedom = 1 if needs_studentising(*self.sizes) else self.splits.n_pooled - 2
        return float(hotelling(np.array([score]), np.array([1 - score]), freedom)[0])

    def by_multiplier(self, taken: Integers) -> Scores:
        distances = self._distances(taken)
        if is_too_often_infinite(self.infinite_share):
            return distances
        return Scores(self.quadratic_forms(taken), scale=1.0, at_infinity=distances)

    def quadratic_forms(self, taken: Integers) -> Floats:
        """Return (n_a n_b / n) d' S d, with d the difference of the multipliers and S the pooled covariance."""
        n_first, n_second = self.sizes
        difference = batch_roots(self._listed(taken)) - batch_roots(self._listed(self.splits.copies - taken))
        return np.nan_to_num((difference**2).sum(axis=1) * n_first * n_second / (n_first + n_second - 1), nan=np.inf)

    @cached_property
    def infinite_share(self) -> float:
        """The share of splits with no multiplier, by a pilot that sees the pooled sample but not how it was split."""
        n_distinct = len(self.rows)
        places = np.tile(np.repeat(np.arange(n_distinct), self.splits.copies), (pilot_size(self.splits.n_pooled), 1))
        firsts = np.random.default_rng(PILOT_SEED).permuted(places, axis=1)[:, : self.splits.n_first]
        taken = np.array([np.bincount(first, minlength=n_distinct) for first in firsts])
        return float(np.isinf(self.quadratic_forms(taken)).mean())

    def _distances(self, taken: Integers) -> Scores:
        """Score by the squared Mahalanobis distance between the two means, under the pooled covariance."""
        n_first, n_second = self.sizes
        return Scores(((taken @ self.rows) ** 2).sum(axis=1) * (n_first + n_second) / (n_first * n_second), scale=1.0)

    def _welch_shares(self, taken: Integers) -> Floats:
        """Return T^2 / (1 + T^2), as d' (V + d d')^-1 d. That matrix is invertible even where V is not."""
        k = self.rows.shape[1]
        if not self.rows.any():  # every statistic is constant
            return np.zeros(len(taken))
        products = (self.rows[:, :, None] * self.rows[:, None, :]).reshape(len(self.rows), k * k)
        difference = np.zeros((len(taken), k, 1))
        covariance = np.zeros((len(taken), k, k))
        for copies, n, sign in zip((taken, self.splits.copies - taken), self.sizes, (1, -1), strict=True):
            mean = (copies @ self.rows)[:, :, None] / n
            difference += sign * mean
            covariance += ((copies @ products).reshape(-1, k, k) / n - mean @ mean.mT) / (n - 1)
        return (difference.mT @ np.linalg.solve(covariance + difference @ difference.mT, difference))[:, 0, 0]

    def _listed(self, copies: Integers) -> Floats:
        """Return groups that are given as tallies as an array [groups, graphs, statistics]."""
        places = np.repeat(np.tile(np.arange(len(self.rows)), len(copies)), copies.ravel())
        return self.rows[places.reshape(len(copies), -1)]
