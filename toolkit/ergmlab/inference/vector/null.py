"""A null model as a test of several motifs needs it: its mean counts, and a Monte Carlo calibration."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.graphs.counting.count import count
from ergmlab.graphs.motifs import Motif
from ergmlab.inference.maxent.vector_batch import PILOT_SEED, Ranking, one_sample_statistics, pilot_samples
from ergmlab.inference.testing.calibration import Calibration, Statistic, monte_carlo, resample_count
from ergmlab.inference.testing.nulls import Null, as_null
from ergmlab.inference.testing.observations import Observations
from ergmlab.models.ergm import Model
from ergmlab.sampling.draws import sample
from ergmlab.sampling.jobs import shares

_HELD_EDGES = 1 << 23


@dataclass(frozen=True)
class VectorNull:
    """The joint law of some motifs' counts in samples of `n_samples` graphs from a model."""

    model: Model
    motifs: Sequence[Motif]
    n_samples: int

    def require_possible(self, columns: Sequence[Observations]) -> None:
        for null, column in zip(self._marginals, columns, strict=True):
            null.require_possible(column)

    @property
    def means(self) -> list[Fraction]:
        return [null.mean for null in self._marginals]

    @property
    def margins(self) -> Floats:
        """Two standard errors of each of the `means`."""
        return np.array([2 * null.mean_stderr for null in self._marginals])

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(note for null in self._marginals for note in null.notes)

    def ranking(self, statistic: Statistic) -> Ranking:
        pilot, k = self._offsets(self._pilot), len(self.motifs)
        rows = pilot.reshape(-1, k)
        # A count that never varied in the pilot is given the variance of one that varied once.
        spreads = np.sqrt((rows**2).mean(axis=0) + 1 / len(rows))
        scaled = rows / spreads
        metric = np.linalg.inv(scaled.T @ scaled / len(rows) + np.diag(1e-10 + 1 / (len(rows) * spreads**2)))

        def distances(h: Floats) -> Floats:
            means = h.mean(axis=1) / spreads
            return (means @ metric * means).sum(axis=1) * self.n_samples

        return Ranking(partial(one_sample_statistics, statistic=statistic), distances).after_pilot(pilot)

    def calibrate(
        self, observed: NDArray[Any], ranking: Ranking, n_resamples: int | None, rng: np.random.Generator
    ) -> Calibration:
        tails, work = ranking.tails(self._offsets(observed)[0]), self.n_samples * self._marginals[0].work
        return monte_carlo(
            lambda size: tails(self._offsets(self.draw(size, rng))),
            resample_count(n_resamples, work),
            observed.size,
            "greater",
            method="monte-carlo",
            basis=self._marginals[0].basis,
        )

    @property
    def _marginals(self) -> list[Null]:
        return [as_null(self.model, motif) for motif in self.motifs]

    @cached_property
    def _pilot(self) -> NDArray[Any]:
        return self.draw(pilot_samples(self.n_samples), np.random.default_rng(PILOT_SEED))

    def draw(self, size: int, rng: np.random.Generator) -> NDArray[Any]:
        """Return a row of counts for each graph of `size` samples."""
        # Not `simulate`, whose chains are thinned too little to stand for independent graphs.
        edges = min(self._marginals[0].work, (self.model.n_vertices or 1) ** 2)
        parts = shares(size * self.n_samples, math.ceil(_HELD_EDGES / edges))
        batches = (sample(self.model, part, rng=rng) for part in parts)
        return np.vstack([np.column_stack([count(motif, graphs) for motif in self.motifs]) for graphs in batches])

    def _offsets(self, counts: NDArray[Any]) -> Floats:
        """Return rows of counts less the means, as samples. The whole part is taken off before any rounding."""
        whole = [math.floor(mean) for mean in self.means]
        shifted = counts - np.array(whole, dtype=np.int64 if max(whole) < 2**62 else object)
        offsets = shifted.astype(float) - [float(mean % 1) for mean in self.means]
        return offsets.reshape(-1, self.n_samples, len(self.motifs))
