"""Permutation calibration of the two-sample statistic, complete when the distinct splits are few."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import LimitError
from ergmlab.inference.maxent.multiplier import tallied_multipliers
from ergmlab.inference.maxent.values import Tally
from ergmlab.inference.testing.calibration import (
    BATCH_VALUES,
    Alternative,
    Calibration,
    Scores,
    Statistic,
    choose_tail,
    monte_carlo,
    resample_count,
)

_CHEAP_VALUES, _MOST_VALUES = 4_000_000, 400_000_000
"""Limits on the number of distinct splits times the pooled sample size."""

Tails = Callable[[NDArray[Any]], NDArray[np.bool_]]
"""Takes a row for each split, and returns what `Scores.tails` does."""


@dataclass(frozen=True, eq=False)
class Splits:
    """The ways to split a pooled sample in two. A split says how many copies of each distinct value go first.

    `work` is the cost of scoring one split, in values that enter a single multiplier.
    """

    copies: NDArray[np.int64]
    n_first: int
    tails: Tails
    work: int

    @classmethod
    def of_counts(cls, pooled: Tally, n_first: int, statistic: Statistic) -> Splits:
        n_pooled, whole = len(pooled.positions), pooled.whole_offsets(pooled.mean)[0]
        # Whole numbers keep sums, and so ties, exact. A common scale changes no comparison.
        largest = max(-whole[0], whole[-1], 1)
        sums_are_exact = largest * n_pooled < 2**53
        scale = 1 if sums_are_exact else largest
        h, exact, size = np.array([x / scale for x in whole]), np.array(whole, dtype=object), largest / scale
        seen = np.bincount(pooled.positions[:n_first], minlength=len(h))

        def scores(splits: NDArray[np.int64]) -> Scores:
            gaps = (splits - seen) @ h
            if not sums_are_exact:
                for row in np.flatnonzero(np.abs(gaps) < 1e-15 * n_pooled * len(h)):
                    gaps[row] = np.sign((splits[row] - seen) @ exact)
            if statistic == "mean":
                return Scores(gaps, gaps)
            # About the pooled mean the two multipliers have opposite signs, so inf - inf cannot occur.
            return Scores(tallied_multipliers(h, splits) - tallied_multipliers(h, pooled.copies - splits), gaps)

        observed = scores(seen[None])
        return cls(pooled.copies, n_first, lambda splits: scores(splits).tails(observed, statistic, size, 0), len(h))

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
        splits = self._all_splits((_MOST_VALUES if required else _CHEAP_VALUES) // max(self.n_pooled, self.work))
        if splits is None:
            if required:
                raise LimitError("these samples have too many splits to list, past the limit; use method='auto'")
            return None
        total = math.comb(self.n_pooled, self.n_first)
        kind, fewest = np.int64 if total < 2**62 else object, splits.min(axis=0).astype(np.int64)
        choices = [
            np.array([math.comb(times, k) for k in range(low, high + 1)], dtype=kind)
            for times, low, high in zip(self.copies.tolist(), fewest.tolist(), splits.max(axis=0).tolist(), strict=True)
        ]
        greater = less = 0
        for part in np.array_split(splits, len(splits) * self.work // BATCH_VALUES + 1):
            batch = part.astype(np.int64)
            ways = reduce(np.multiply, map(np.take, choices, (batch - fewest).T))
            high, low = self.tails(batch)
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
        # A hypergeometric draw for one distinct value costs about as much as shuffling eight values.
        shuffled, drawn = min(self.n_first, self.n_pooled - self.n_first), 8 * len(self.copies)
        way: Any = "count" if shuffled < drawn else "marginals"
        return monte_carlo(
            lambda size: self.tails(rng.multivariate_hypergeometric(self.copies, self.n_first, size, way)),
            resample_count(n_resamples, max(self.work, min(shuffled, drawn))),
            self.work,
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
