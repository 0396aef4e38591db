"""Permutation calibration of the two-sample statistic, complete when the distinct splits are few."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import LimitError
from ergmlab.inference.calibration import (
    BATCH_VALUES,
    Alternative,
    Calibration,
    Scores,
    Statistic,
    choose_tail,
    monte_carlo,
    resample_count,
)
from ergmlab.inference.multiplier import multiplier
from ergmlab.inference.values import Tally

_CHEAP_VALUES, _MOST_VALUES = 4_000_000, 400_000_000
"""Limits on the number of distinct splits times the pooled sample size."""

Tails = Callable[[NDArray[Any]], NDArray[np.bool_]]
"""Takes rows of pooled values, each with the first sample's first, and returns what `Scores.tails` does."""


@dataclass(frozen=True, eq=False)
class Splits:
    """The ways to split a pooled sample in two. A split says how many copies of each distinct value go first.

    `work` is the cost of scoring one value, relative to that of a single multiplier.
    """

    distinct: NDArray[Any]
    copies: NDArray[np.int64]
    n_first: int
    tails: Tails
    work: int = 1

    @classmethod
    def of_counts(cls, pooled: Tally, n_first: int, statistic: Statistic) -> Splits:
        n_pooled = len(pooled.positions)
        exact = [value - pooled.mean for value in pooled.distinct]
        # Whole numbers keep sums, and so ties, exact. A common scale changes no comparison.
        scale, largest = Fraction(math.lcm(*(x.denominator for x in exact))), max(-exact[0], exact[-1])
        if scale * largest * n_pooled >= 2**53:
            scale = 1 / largest
        h, size = np.array([float(x * scale) for x in exact]), float(largest * scale) or 1.0

        def scores(rows: NDArray[np.float64]) -> Scores:
            first, second = rows[:, :n_first], rows[:, n_first:]
            totals = first.sum(axis=1)
            # About the pooled mean the two multipliers have opposite signs, so inf - inf cannot occur.
            return Scores(totals if statistic == "mean" else multiplier(first, 0) - multiplier(second, 0), totals)

        observed = scores(h[np.concatenate([np.sort(part) for part in np.split(pooled.positions, [n_first])])][None])
        return cls(h, pooled.copies, n_first, lambda rows: scores(rows).tails(observed, statistic, size, n_pooled))

    @property
    def n_pooled(self) -> int:
        return int(self.copies.sum())

    def calibrate(
        self, alternative: Alternative, method: str, n_resamples: int | None, rng: np.random.Generator
    ) -> Calibration:
        exact = None if method == "monte-carlo" else self._complete(alternative, required=method == "exact")
        return exact or self._random(alternative, n_resamples, rng)

    def _complete(self, alternative: Alternative, *, required: bool) -> Calibration | None:
        """Return the exact p-value; or None if the splits are too many to be cheap, unless it is `required`."""
        splits = self._all_splits((_MOST_VALUES if required else _CHEAP_VALUES) // self.n_pooled // self.work)
        if splits is None:
            if required:
                raise LimitError("these samples have too many splits to list, past the limit; use method='auto'")
            return None
        total = math.comb(self.n_pooled, self.n_first)
        choices = [
            np.array(
                [math.comb(times, k) for k in range(column.max() + 1)], dtype=np.int64 if total < 2**62 else object
            )
            for times, column in zip(self.copies.tolist(), splits.T.astype(np.int64), strict=True)
        ]
        greater = less = 0
        for batch in np.array_split(splits, len(splits) * self.n_pooled * self.work // BATCH_VALUES + 1):
            ways = reduce(np.multiply, map(np.take, choices, batch.T))
            high, low = self.tails(self._values(batch))
            greater, less = greater + int(ways[high].sum()), less + int(ways[low].sum())
        tail, factor = choose_tail(greater, less, alternative)
        extreme = min(factor * tail, total)
        pvalue = max(extreme / total, math.ulp(0))
        ratio = f", p = {extreme}/{total}" if total < 10**15 else ""
        return Calibration(
            pvalue=pvalue,
            bounds=(pvalue, pvalue),
            method="exact",
            basis=f"all permutations of the pooled sample{ratio}",
        )

    def _random(self, alternative: Alternative, n_resamples: int | None, rng: np.random.Generator) -> Calibration:
        pooled = np.repeat(self.distinct, self.copies)
        return monte_carlo(
            lambda size: self.tails(rng.permuted(np.broadcast_to(pooled, (size, len(pooled))), axis=1)),
            resample_count(n_resamples, self.n_pooled * self.work),
            self.n_pooled * self.work,
            alternative,
            method="monte-carlo",
            basis="random permutations of the pooled sample; the level is exact",
        )

    def _all_splits(self, limit: int) -> NDArray[np.integer] | None:
        splits = np.empty((1, 0), dtype=np.min_scalar_type(self.copies.max()))
        needed, later = np.array([self.n_first]), self.n_pooled
        for times in self.copies.tolist():
            later -= times
            fewest = np.maximum(needed - later, 0)
            options = np.minimum(needed, times) - fewest + 1
            if options.sum() > limit:
                return None
            parents = np.repeat(np.arange(len(splits)), options)
            taken = np.arange(len(parents)) - (np.cumsum(options) - options - fewest)[parents]
            splits, needed = np.column_stack([splits[parents], taken.astype(splits.dtype)]), needed[parents] - taken
        return splits

    def _values(self, splits: NDArray[np.integer]) -> NDArray[Any]:
        """Return a row for each split: the first sample's values, then the second's."""
        copies = np.hstack([splits, self.copies - splits])
        return np.repeat(np.tile(self.distinct, 2 * len(splits)), copies.ravel()).reshape(len(splits), self.n_pooled)
