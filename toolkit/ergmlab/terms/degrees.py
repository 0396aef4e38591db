"""Terms that add up a function of each vertex's degree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._base.arrays import Floats, offsets_of
from ergmlab.terms.change import ChangeTables
from ergmlab.terms.scores import ScoredTerm
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample


@dataclass(frozen=True)
class DegreeTerm(ScoredTerm):
    """For each score, its sum over the degrees of the vertices."""

    def values(self, graphs: GraphSample) -> Floats:
        edges = graphs.edges
        first_vertices = offsets_of(edges.n_vertices)
        first = np.repeat(first_vertices[:-1], np.diff(edges.offsets))
        degrees = np.bincount(np.concatenate([first + edges.low, first + edges.high]), minlength=first_vertices[-1])
        graph = np.repeat(np.arange(len(graphs)), edges.n_vertices)
        table = self.table(degrees.max(initial=0) + 1)
        return np.transpose([np.bincount(graph, score[degrees], len(graphs)) for score in table.T])

    def change(self, vertices: Vertices) -> ChangeTables:
        return ChangeTables(by_degree=np.diff(self.table(vertices.n + 1), axis=0))
