"""A model or a law, as a test needs it: the mean of a count, its exact law if that is in reach, and draws of it."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import to_choice, to_fraction
from ergmlab.errors import InputError
from ergmlab.exact.count_law import can_enumerate, count_law
from ergmlab.exact.count_moments import count_moments, expected_count
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.maxent.values import as_values
from ergmlab.inference.testing.observations import Observations, as_mean, describe_sizes
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Discrete, DiscreteMeasure
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.draws import graph_size, sample_counts

Source = Model | Measure

_ENUMERATION_SECONDS = 5
_PILOT_WORK, _PILOT_GRAPHS = 1e8, (100, 100_000)
_PILOT_SEED = 0x6E756C6C
"""Any h0 that does not depend on the data keeps a Monte Carlo test exact, so one pilot run serves every test."""


class Null:
    """The law of one count.

    `mean` is exact unless `mean_stderr` is positive. `work` is the cost of a draw, in units of one random number.
    `exact_is_cheap` says that `exact_law` answers within seconds.
    """

    n_vertices: int | None = None
    law: Measure | None = None
    whole_numbers = True
    support: tuple[Any, Any]
    exact_is_cheap: bool

    def __init__(self, source: Source) -> None:
        self.name = str(source)

    @property
    def mean(self) -> Fraction:
        raise NotImplementedError

    @property
    def mean_stderr(self) -> float:
        return 0.0

    @property
    def variance(self) -> float | None:
        """The variance, if it is known exactly."""
        raise NotImplementedError

    @property
    def work(self) -> float:
        return 1

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    @property
    def basis(self) -> str:
        """What a Monte Carlo p-value from `draw` rests on."""
        return f"independent samples drawn from {self.name}; the level is exact"

    def draw(self, size: int, rng: np.random.Generator) -> NDArray[Any]:
        raise NotImplementedError

    def exact_law(self) -> DiscreteMeasure:
        raise NotImplementedError

    def chooses_exact(self, method: str) -> bool:
        method = to_choice(method, "with a null model or law, method", ("auto", "exact", "monte-carlo"))
        return method == "exact" or (method == "auto" and self.exact_is_cheap)

    def unrounded(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return the values with each float that is a rounded atom of the law, such as 1/3, made that atom."""
        if self.whole_numbers or values.dtype.kind != "f" or not isinstance(self.law, Discrete):
            return values
        atoms = {float(atom): atom for atom in self.law.values}
        return as_values([atoms.get(value, value) for value in values.tolist()], "values")

    def require_possible(self, data: Observations) -> None:
        for value in data.tally.distinct:
            if not self.support[0] <= value <= self.support[1] or (self.whole_numbers and value.denominator != 1):
                shown = value if value.denominator == 1 else float(value)
                raise InputError(
                    f"the {data.quantity} {shown} is impossible under {self.name}, so that null is refuted outright "
                    "or does not describe these data"
                )


class _LawNull(Null):
    law: Measure

    def __init__(self, law: Measure) -> None:
        super().__init__(law)
        self.law, self.support = law, law.support
        self.exact_is_cheap = isinstance(law, DiscreteMeasure)
        self.whole_numbers = self.exact_is_cheap and all(x.denominator == 1 for x in getattr(law, "values", ()))

    @cached_property
    def mean(self) -> Fraction:
        return as_mean(self.law.mean, "the null's mean")

    @cached_property
    def variance(self) -> float:
        return float(self.law.variance)

    def draw(self, size: int, rng: np.random.Generator) -> NDArray[Any]:
        return self.law.sample(size, rng)

    def exact_law(self) -> DiscreteMeasure:
        if not isinstance(self.law, DiscreteMeasure):
            raise InputError(f"exact p-values need a discrete law, and {self.law} is not one; use method='auto'")
        return self.law


class _ModelNull(Null):
    def __init__(self, model: Model, motif: Motif) -> None:
        super().__init__(model)
        self.model, self.motif = model, motif
        self.n_vertices = model.require_vertices("a count")
        self.support = 0, motif.max_count(self.n_vertices)
        self.exact_is_cheap = can_enumerate(motif, model, _ENUMERATION_SECONDS)

    @cached_property
    def work(self) -> float:
        return graph_size(self.model)

    def draw(self, size: int, rng: np.random.Generator) -> NDArray[Any]:
        return sample_counts(self.model, size, self.motif, rng)

    def exact_law(self) -> DiscreteMeasure:
        return count_law(self.motif, self.model)


class _ErdosRenyiNull(_ModelNull):
    def __init__(self, model: ErdosRenyi, motif: Motif) -> None:
        super().__init__(model, motif)
        self.p = to_fraction(model.p, "p")
        if self.p in (0, 1):
            self.support = self.mean, self.mean

    @cached_property
    def mean(self) -> Fraction:
        return expected_count(self.motif, Fraction(self.model.n_vertices or 0), self.p)

    @cached_property
    def variance(self) -> float:
        return float(count_moments(self.motif, self.n_vertices, self.p).variance)


class _ErgmNull(_ModelNull):
    @cached_property
    def mean(self) -> Fraction:
        if self.exact_is_cheap:
            return to_fraction(self.exact_law().mean, "the null's mean")
        return Fraction(sum(self._pilot.tolist()), len(self._pilot))

    @cached_property
    def mean_stderr(self) -> float:
        counts = () if self.exact_is_cheap else self._pilot.astype(float)
        # A count that never varied in the pilot is given the error of one that varied once.
        return math.sqrt(np.var(counts) / len(counts) + 1 / len(counts) ** 2) if len(counts) else 0.0

    @cached_property
    def variance(self) -> float | None:
        return float(self.exact_law().variance) if self.exact_is_cheap else None

    @property
    def notes(self) -> tuple[str, ...]:
        if self.exact_is_cheap:
            return ()
        return (
            f"The mean {self.motif} count under {self.name} comes from a separate run of {len(self._pilot):,} "
            f"graphs, with standard error {self.mean_stderr:.2g}. That error does not affect a test's level.",
        )

    @property
    def basis(self) -> str:
        if sampler_for(self.model).method != "gibbs":
            return super().basis
        return f"thinned Markov chains for {self.name}; the level is right as far as they mix"

    @cached_property
    def _pilot(self) -> NDArray[Any]:
        size = int(np.clip(_PILOT_WORK / self.work, *_PILOT_GRAPHS))
        return self.draw(size, np.random.default_rng(_PILOT_SEED))


@lru_cache(maxsize=64)
def as_null(source: Source, motif: Motif) -> Null:
    if isinstance(source, Measure):
        return _LawNull(source)
    return _ErdosRenyiNull(source, motif) if isinstance(source, ErdosRenyi) else _ErgmNull(source, motif)


def require_model_size(graphs: GraphSample | None, model: Model, sizes: str = "equal") -> None:
    """Refuse graphs, or a rule for their sizes, that do not fit a model's number of vertices."""
    if sizes != "equal":
        raise InputError(f"sizes={sizes!r} does not go with a null model, which fixes the number of vertices")
    n = model.require_vertices("a test")
    if graphs is not None and (graphs.n_vertices != n).any():
        way_out = (
            f"if the files omit isolated vertices, read them with n_vertices={n} (--n-vertices)"
            if graphs.n_vertices.max() <= n
            else "give the null the graphs' size"
        )
        raise InputError(
            f"the null {model} is for graphs of {n} vertices, but these have {describe_sizes(graphs)}; "
            f"{way_out}. Graphs that truly differ in size can be tested against a mean share h0 with sizes='normalize'"
        )
