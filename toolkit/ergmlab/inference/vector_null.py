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

from ergmlab._numerics.arguments import to_fraction
from ergmlab.errors import InputError
from ergmlab.exact.count_law import can_enumerate
from ergmlab.exact.count_moments import expected_count
from ergmlab.exact.model_moments import model_moments
from ergmlab.graphs.counts import count
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.calibration import Calibration, Statistic, monte_carlo, resample_count
from ergmlab.inference.nulls import as_null, require_model_size
from ergmlab.inference.observations import Observations
from ergmlab.inference.vector_batch import PILOT_SAMPLES, PILOT_SEED, Floats, Ranking, one_sample_statistics
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model
from ergmlab.sampling.draws import graph_size, sample


@dataclass(frozen=True)
class VectorNull:
    """The joint law of some motifs' counts in samples of `n_samples` graphs from a model."""

    model: Model
    motifs: Sequence[Motif]
    n_samples: int

    def require_size(self, graphs: GraphSample | None, sizes: str) -> None:
        if graphs is not None:
            require_model_size(graphs, self.model)
        if sizes != "equal":
            raise InputError(f"sizes={sizes!r} does not go with a null model, which fixes the number of vertices")

    def require_possible(self, columns: Sequence[Observations]) -> None:
        for motif, column in zip(self.motifs, columns, strict=True):
            as_null(self.model, motif).require_possible(column)

    @cached_property
    def means(self) -> list[Fraction]:
        """The exact means if they are in reach, and otherwise the pilot's."""
        if self._exact_means:
            return self._exact_means
        return [Fraction(total, len(self._pilot)) for total in self._pilot.sum(axis=0, dtype=object)]

    @property
    def margins(self) -> Floats:
        """Two standard errors of each of the `means`."""
        if self._exact_means:
            return np.zeros(len(self.motifs))
        return 2 * self._offsets(self._pilot).mean(axis=1).std(axis=0) / math.sqrt(PILOT_SAMPLES)

    @property
    def notes(self) -> tuple[str, ...]:
        if self._exact_means:
            return ()
        errors = ", ".join(f"{margin / 2:.2g}" for margin in self.margins)
        return (f"h0 is the mean of a separate run of {len(self._pilot):,} graphs, with standard errors {errors}.",)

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
        tails, work = ranking.tails(self._offsets(observed)[0]), self.n_samples * graph_size(self.model)
        return monte_carlo(
            lambda size: tails(self._offsets(self._draw(size, rng))),
            resample_count(n_resamples, work),
            math.ceil(work),
            "greater",
            method="monte-carlo",
            basis=f"independent samples drawn from {self.model}; the level is exact",
        )

    @cached_property
    def _exact_means(self) -> list[Fraction] | None:
        if isinstance(self.model, ErdosRenyi):
            n, p = Fraction(self.model.n_vertices), to_fraction(self.model.p, "p")
            return [expected_count(motif, n, p) for motif in self.motifs]
        if all(can_enumerate(motif, self.model, 2) for motif in self.motifs):
            return [to_fraction(model_moments([motif], self.model).mean[0], "a mean") for motif in self.motifs]
        return None

    @cached_property
    def _pilot(self) -> NDArray[Any]:
        return self._draw(PILOT_SAMPLES, np.random.default_rng(PILOT_SEED))

    def _draw(self, size: int, rng: np.random.Generator) -> NDArray[Any]:
        graphs = sample(self.model, size * self.n_samples, rng=rng)
        return np.column_stack([count(motif, graphs) for motif in self.motifs])

    def _offsets(self, counts: NDArray[Any]) -> Floats:
        """Return rows of counts less the means, as samples. The whole part is taken off before any rounding."""
        whole = [math.floor(mean) for mean in self.means]
        shifted = counts - np.array(whole, dtype=np.int64 if max(whole) < 2**62 else object)
        offsets = shifted.astype(float) - [float(mean % 1) for mean in self.means]
        return offsets.reshape(-1, self.n_samples, len(self.motifs))
