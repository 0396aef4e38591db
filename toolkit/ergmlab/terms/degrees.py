"""Terms that add up a function of each vertex's degree."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats, Indices, offsets_of
from ergmlab.terms.change import ChangeTables
from ergmlab.terms.count import binomials
from ergmlab.terms.scores import ScoredTerm
from ergmlab.terms.term import StructuralTerm
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
    from ergmlab.graphs.edge_table import EdgeTable
    from ergmlab.graphs.sample import GraphSample


@dataclass(frozen=True)
class DegreeTerm(ScoredTerm):
    """For each score, its sum over the degrees of the vertices."""

    def values(self, graphs: GraphSample) -> Floats:
        degrees, graph = _degrees(graphs.edges)
        table = self.table(degrees.max(initial=0) + 1)
        return np.transpose([np.bincount(graph, score[degrees], len(graphs)) for score in table.T])

    def change(self, vertices: Vertices) -> ChangeTables:
        return ChangeTables(by_degree=np.diff(self.table(vertices.n + 1), axis=0))


@dataclass(frozen=True)
class LargeStars(StructuralTerm):
    """The stars with k leaves, where that is too many for a motif. A vertex of degree d is the centre of C(d, k)."""

    k: int

    @property
    def names(self) -> tuple[str, ...]:
        return (f"kstar{self.k}",)

    def values(self, graphs: GraphSample) -> ExactValues:
        degrees, graph = _degrees(graphs.edges)
        distinct, which = np.unique(degrees, return_inverse=True)
        totals = np.zeros(len(graphs), object)  # Python's integers cannot overflow
        np.add.at(totals, graph, np.array([math.comb(d, self.k) for d in distinct.tolist()], object)[which])
        return totals[:, None]

    def change(self, vertices: Vertices) -> ChangeTables:
        return ChangeTables(by_degree=binomials(vertices.n, self.k - 1) if self.k < vertices.n else 0.0)


def _degrees(edges: EdgeTable) -> tuple[Indices, Indices]:
    """Return the degree of each vertex of some graphs, end to end, and the graph that it belongs to."""
    degrees = np.bincount(np.concatenate(ends_in_sample(edges)), minlength=edges.n_vertices.sum())
    return degrees, np.repeat(np.arange(len(edges.n_vertices)), edges.n_vertices)


def ends_in_sample(edges: EdgeTable) -> tuple[Indices, Indices]:
    """Return the ends of each edge as positions among the vertices of all the graphs, end to end."""
    first = np.repeat(offsets_of(edges.n_vertices)[:-1], np.diff(edges.offsets))
    return first + edges.low, first + edges.high
