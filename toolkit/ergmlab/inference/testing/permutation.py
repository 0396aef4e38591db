"""Permutation p-values: the data's split of the pooled sample among all splits into groups of the same sizes.

Counts repeat, so a split is held as a tally: how many copies of each distinct row go to the first group. The number of
relabellings that give one tally is a product of binomial coefficients. All tallies are listed when they are few, which
makes even very large samples of a few values exact; otherwise they are drawn from the hypergeometric law.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Literal

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats, Integers
from ergmlab._base.caching import cached_property
from ergmlab.errors import LimitError
from ergmlab.inference.testing.calibration import LEVEL, Alternative, Calibration, pvalue_from_tails, sides_of
from ergmlab.inference.testing.extremes import Ranking, tail_counts
from ergmlab.inference.testing.resampling import BATCH_VALUES, monte_carlo, replicates_in_a_batch, resample_count

# Limits on the number of distinct splits times the size of one: for method="auto", and for method="exact".
_CHEAP_VALUES = 4_000_000
_MOST_VALUES = 400_000_000


@dataclass(frozen=True, eq=False)
class Splits:
    """The ways to split a pooled sample in two.

    Attributes
    ----------
    copies : ndarray
        How often each distinct row occurs in the pooled sample.
    observed : ndarray
        How many of those copies are in the first sample.
    work : int
        The cost of scoring one split, in numbers handled.
    """

    copies: Integers
    observed: Integers
    work: int

    @cached_property
    def n_pooled(self) -> int:
        return int(self.copies.sum())

    @cached_property
    def n_first(self) -> int:
        return int(self.observed.sum())

    @cached_property
    def n_relabellings(self) -> int:
        return math.comb(self.n_pooled, self.n_first)

    def calibrate(
        self,
        rankings: Sequence[Ranking],
        alternative: Alternative,
        method: str,
        n_resamples: int | None,
        rng: np.random.Generator,
    ) -> list[Calibration]:
        """Return a p-value by each ranking: from all splits or from random ones, as `method` and their number say."""
        listing = self.listed(method)
        if listing is not None:
            return self._complete(rankings, listing, alternative)
        if method == "exact":
            raise LimitError("these samples have too many splits to list, past the limit; use method='auto'")
        return monte_carlo(
            rankings,
            self.observed[None],
            draw=partial(self.draw, rng=rng),
            n_resamples=self.resample_count(n_resamples),
            batch_size=replicates_in_a_batch(self.work),
            alternative=alternative,
            method="monte-carlo",
            basis="random permutations of the pooled sample; the level is exact if the two laws are equal",
        )

    def resample_count(self, n_resamples: int | None) -> int:
        return resample_count(n_resamples, max(self.work, min(self._drawing_costs.values())))

    def draw(self, size: int, rng: np.random.Generator) -> Integers:
        costs = self._drawing_costs
        return rng.multivariate_hypergeometric(self.copies, self.n_first, size, min(costs, key=costs.__getitem__))

    @property
    def _drawing_costs(self) -> dict[Literal["count", "marginals"], int]:
        # NumPy either shuffles the smaller group, or makes a draw for each distinct row at about eight times the cost.
        return {"marginals": 8 * len(self.copies), "count": min(self.n_first, self.n_pooled - self.n_first)}

    def listed(self, method: str) -> ExactValues | None:
        """Return every distinct split, or None if they are more than this `method` lists."""
        if method == "monte-carlo":
            return None
        limit = (_MOST_VALUES if method == "exact" else _CHEAP_VALUES) // max(self.n_pooled, self.work)
        # Partial splits grow by one distinct row at a time. `needed` is what each still lacks of a full first group.
        splits = np.empty((1, 0), dtype=np.min_scalar_type(self.copies.max()))
        needed = np.array([self.n_first])
        n_later = self.n_pooled
        for times in self.copies.tolist():
            n_later -= times
            fewest = np.maximum(needed - n_later, 0)
            n_options = np.minimum(needed, times) - fewest + 1
            if n_options.sum() > limit:
                return None
            parents = np.repeat(np.arange(len(splits)), n_options)
            taken = np.arange(len(parents)) - (np.cumsum(n_options) - n_options - fewest)[parents]
            splits = np.column_stack([splits[parents], taken.astype(splits.dtype)])
            needed = needed[parents] - taken
        return splits

    def in_batches(self, listing: ExactValues) -> Iterator[tuple[Integers, ExactValues]]:
        """Yield parts of a listing, each with the number of relabellings that give each of its splits."""
        kind = np.int64 if self.n_relabellings < 2**61 else object
        fewest = listing.min(axis=0).astype(np.int64)
        ranges = zip(self.copies.tolist(), fewest.tolist(), listing.max(axis=0).tolist(), strict=True)
        choices = [np.array([math.comb(times, k) for k in range(low, high + 1)], kind) for times, low, high in ranges]
        for part in np.array_split(listing, min(len(listing), len(listing) * self.work // BATCH_VALUES + 1)):
            batch = part.astype(np.int64)
            yield batch, reduce(np.multiply, map(np.take, choices, (batch - fewest).T))

    def _complete(
        self, rankings: Sequence[Ranking], listing: ExactValues, alternative: Alternative
    ) -> list[Calibration]:
        observed_scores = [ranking(self.observed[None]) for ranking in rankings]
        counts = np.zeros((len(rankings), 2, 1), dtype=object)
        kept: list[list[tuple[Floats, ExactValues]]] = [[] for _ in rankings]
        for batch, ways in self.in_batches(listing):
            for place, ranking in enumerate(rankings):
                scores = ranking(batch)
                counts[place] += tail_counts(scores, observed_scores[place], ways)
                kept[place].append((scores.values, ways))

        total = self.n_relabellings
        calibrations = []
        for tails, batches in zip(counts, kept, strict=True):
            pvalue = float(pvalue_from_tails(tails, total, alternative)[0])
            ratio = f", p = {round(pvalue * total)}/{total}" if total < 10**15 else ""
            calibration = Calibration(
                pvalue=pvalue,
                bounds=(pvalue, pvalue),
                method="exact",
                basis=f"all permutations of the pooled sample{ratio}",
                accepted_scores=partial(_accepted_scores, batches, total, alternative),
            )
            calibrations.append(calibration)
        return calibrations


def _accepted_scores(
    batches: list[tuple[Floats, ExactValues]], total: int, alternative: Alternative
) -> tuple[float, float]:
    scores, ways = map(np.concatenate, zip(*batches, strict=True))
    level = LEVEL / len(sides_of(alternative))

    def last_accepted(order: Integers, infinity: float) -> float:
        """Walk in from one end until the splits that were passed are too many to reject."""
        n_rejected = np.argmax(np.cumsum(ways[order]) / total > level)
        return float(scores[order[n_rejected]]) if n_rejected else infinity

    rising = np.argsort(scores)
    least = -math.inf if alternative == "greater" else last_accepted(rising, -math.inf)
    greatest = math.inf if alternative == "less" else last_accepted(rising[::-1], math.inf)
    return least, greatest
