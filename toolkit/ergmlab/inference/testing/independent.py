"""The statistics of independent graphs from one model, or independent counts from one law."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats
from ergmlab._base.caching import cached_property
from ergmlab.inference.testing.marginals import Marginal, Source, marginals_of
from ergmlab.inference.testing.nulls import BoundNull
from ergmlab.inference.testing.observations import Observations
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import DiscreteMeasure
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.draws import graph_size, sample_statistics
from ergmlab.terms.term import Term


@dataclass(frozen=True)
class IndependentDraws(BoundNull):
    """The statistics of `n_graphs` independent graphs from one source, which is one of a test's `n_models`."""

    source: Source
    terms: tuple[Term, ...]
    n_graphs: int
    n_models: int = field(default=1, kw_only=True)

    @cached_property
    def marginals(self) -> list[Marginal]:
        return marginals_of(self.source, self.terms, self.n_models)

    @property
    def n_vertices(self) -> int | None:
        return None if isinstance(self.source, Measure) else self.source.n_vertices

    @property
    def means(self) -> ExactValues:
        return np.broadcast_to(np.array(self.h0), (self.n_graphs, len(self.h0)))

    @cached_property
    def h0(self) -> list[Fraction]:
        return [marginal.mean for marginal in self.marginals]

    @cached_property
    def shifts(self) -> None:
        return None

    def draw(self, size: int, rng: np.random.Generator) -> ExactValues:
        if isinstance(self.source, Measure):
            values = self.source.sample(size * self.n_graphs, rng)
        else:
            values = sample_statistics(self.source, size * self.n_graphs, self.terms, rng)
        return values.reshape(size, self.n_graphs, -1)

    def exact_law(self, *, required: bool = False) -> DiscreteMeasure | None:
        first, *others = self.marginals
        return first.exact_law() if not others and (required or first.exact_is_cheap) else None

    def pilot(self) -> ExactValues:
        return _shared_pilot(IndependentDraws(self.source, self.terms, self.n_graphs))

    def checked(self, data: Observations) -> Observations:
        pairs = zip(self.marginals, data.columns, strict=True)
        return replace(data, columns=tuple(marginal.checked(column) for marginal, column in pairs))

    @property
    def work(self) -> float:
        return self.n_graphs * (1 if isinstance(self.source, Measure) else graph_size(self.source))

    @property
    def exact_h0(self) -> list[Fraction | None]:
        return [None if marginal.is_estimated else marginal.mean for marginal in self.marginals]

    @property
    def mean_stderr(self) -> Floats:
        return np.array([marginal.mean_stderr for marginal in self.marginals])

    @cached_property
    def spreads(self) -> Floats:
        def spread(place: int, marginal: Marginal) -> float:
            if marginal.variance is None:
                return float(self.pilot()[..., place].astype(float).std(ddof=1))
            return math.sqrt(marginal.variance)

        return np.tile([spread(place, marginal) for place, marginal in enumerate(self.marginals)], (self.n_graphs, 1))

    @property
    def rests_on_mixing(self) -> bool:
        return not isinstance(self.source, Measure) and sampler_for(self.source).method == "gibbs" and not self.is_chain

    @property
    def basis(self) -> str:
        if not self.rests_on_mixing:
            return f"independent samples drawn from {self.source}; the level is exact"
        return f"thinned Markov chains for {self.source}; the level is right as far as they mix"

    @property
    def notes(self) -> tuple[str, ...]:
        estimates = tuple(note for marginal in self.marginals for note in marginal.notes)
        return (*self.sampling_notes, *estimates) if estimates else ()

    @property
    def sampling_notes(self) -> tuple[str, ...]:
        return () if isinstance(self.source, Measure) else sampler_for(self.source).notes


_shared_pilot = lru_cache(maxsize=8)(BoundNull.pilot)
"""The pilot does not depend on the data, so test after test against one null draws it once."""
