"""A term is what a model weighs and a test measures on a graph."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ergmlab._base.arrays import ExactValues
from ergmlab.graphs.sample import GraphSample


class Term(ABC):
    """One or more named statistics of a graph."""

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """A name for each statistic."""

    @property
    @abstractmethod
    def is_exchangeable(self) -> bool:
        """Whether the statistics stay the same when the vertices are renumbered."""

    @abstractmethod
    def values(self, graphs: GraphSample) -> ExactValues:
        """Return the statistics of each graph, as an array [graphs, names]."""
