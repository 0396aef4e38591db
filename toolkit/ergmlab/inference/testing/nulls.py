"""What the engine needs of a null hypothesis.

A `Null` describes the hypothesis. Bound to the data, it gives a `BoundNull`, which knows the mean of each statistic
in each graph and draws other samples that the data could have been. So a null may be one model for all the graphs
(`fixed_nulls`), or may depend on each graph, as when it keeps the graph's degrees. A new null implements `given`, and
its bound form `means` and `draw`; everything else has a default.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats
from ergmlab._base.caching import cached_property
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.testing.observations import Column, Observations
from ergmlab.inference.testing.rankings import PILOT_SEED, pilot_size
from ergmlab.inference.testing.sizes import Sizes
from ergmlab.measures.discrete import DiscreteMeasure
from ergmlab.terms.term import Term


class Null(ABC):
    """A hypothesis on how the graphs arose. Reports name it by `str`."""

    @abstractmethod
    def given(self, graphs: GraphSample, terms: Sequence[Term]) -> BoundNull:
        """Return the law of the terms' statistics for these graphs."""

    def without_graphs(self, n_graphs: int, terms: Sequence[Term]) -> BoundNull:
        """Do the same for data that hold only the statistics, which is possible if all graphs have one law."""
        raise InputError(f"the null {self} depends on each graph, so it needs the graphs and not only their counts")

    def rule_for_sizes(self, sizes: Sizes) -> Sizes:
        """Return the rule under which the data are measured. A null for each graph allows for its size already."""
        if sizes not in ("equal", "ignore"):
            raise InputError(f"sizes={sizes!r} does not go with the null {self}, which allows for each graph's size")
        return "ignore"


class BoundNull(ABC):
    """The joint law, under a null, of the table [graphs, statistics] of one sample."""

    @property
    @abstractmethod
    def means(self) -> ExactValues:
        """The mean of each statistic in each graph, as an array [graphs, statistics]."""

    @abstractmethod
    def draw(self, size: int, rng: np.random.Generator) -> ExactValues:
        """Return tables that are exchangeable with the data's, as an array [size, graphs, statistics]."""

    def exact_law(self, *, required: bool = False) -> DiscreteMeasure | None:
        """Return the discrete law from which each graph draws a single statistic independently, if there is one.

        A law that takes more than seconds to find is returned only if it is `required`.
        """
        return None

    def pilot(self) -> ExactValues:
        """Return draws that are the same on every call, from which a ranking learns the null's covariance."""
        return self.draw(pilot_size(len(self.means)), np.random.default_rng(PILOT_SEED))

    def checked(self, data: Observations) -> Observations:
        """Refuse values that are impossible under the null. Return the data, with what the null knows of them."""
        return data

    @property
    def work(self) -> float:
        """The cost of drawing one table, in random numbers. It sets the default number of replicates."""
        return self.means.size

    @property
    def mean_stderr(self) -> Floats:
        """The standard error of each entry of `h0`, where it is estimated."""
        return np.zeros(self.means.shape[1])

    @property
    def basis(self) -> str:
        """What a Monte Carlo p-value from `draw` rests on."""
        return "independent samples drawn from the null; the level is exact"

    @property
    def notes(self) -> tuple[str, ...]:
        """What a report should say of the means."""
        return ()

    @property
    def sampling_notes(self) -> tuple[str, ...]:
        """What a report should say if its p-value rests on `draw`."""
        return ()

    @cached_property
    def h0(self) -> list[Fraction]:
        """The mean of each statistic, averaged over the graphs."""
        return [sum(map(Fraction, column.tolist()), Fraction(0)) / len(column) for column in self.means.T]

    @cached_property
    def shifts(self) -> Floats | None:
        """How far each graph's means lie from `h0`; None if all the graphs have the same."""
        if (self.means == self.means[0]).all():
            return None
        return (self.means - np.array(self.h0)).astype(float)

    def aligned(self, tables: ExactValues) -> ExactValues:
        """Shift each graph's values so that all graphs have the mean `h0`. A table's totals do not change."""
        return tables if self.shifts is None else tables.astype(float) - self.shifts

    def aligned_data(self, data: Observations) -> Observations:
        if self.shifts is None:
            return data
        pairs = zip(data.columns, self.aligned(data.table).T, strict=True)
        return replace(data, columns=tuple(Column(values, quantity=column.quantity) for column, values in pairs))
