"""Terms that add up a function of the number of shared partners: the vertices adjacent to both ends of a pair."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab._base.resources import StopFlag, run_interruptibly
from ergmlab.terms.change import ChangeTables
from ergmlab.terms.scores import ScoredTerm
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
    from ergmlab.graphs.edge_table import EdgeTable
    from ergmlab.graphs.sample import GraphSample

_BRIEF_EDGES = 20_000  # these take under a second in any graph, so Ctrl-C can wait


@dataclass(frozen=True)
class PartnerTerm(ScoredTerm):
    """For each score, its sum over the edges, over all pairs, or over the pairs that are not edges."""

    over: Literal["edges", "pairs", "non-edges"]

    def values(self, graphs: GraphSample) -> Floats:
        table = self.table(graphs.n_vertices.max(initial=1))
        if self.over == "non-edges":
            return _sums(graphs.edges, table, over_edges=False) - _sums(graphs.edges, table, over_edges=True)
        return _sums(graphs.edges, table, over_edges=self.over == "edges")

    def change(self, vertices: Vertices) -> ChangeTables:
        table = self.table(vertices.n)
        if self.over == "edges":
            return ChangeTables(by_edgewise_partners=table)
        return ChangeTables(by_dyadwise_partners=table, by_edgewise_partners=0 if self.over == "pairs" else -table)


def run_on_edges(kernel: Callable[..., None], edges: EdgeTable, *arguments: object) -> None:
    """Run one of the `partner_kernels` over some graphs, so that Ctrl-C can stop it."""

    def run(stop: StopFlag) -> None:
        kernel(edges.n_vertices, edges.offsets, edges.low, edges.high, *arguments, stop)

    if len(edges.low) < _BRIEF_EDGES:
        run(np.zeros(1, np.uint8))
    else:
        run_interruptibly(run)


def _sums(edges: EdgeTable, table: Floats, *, over_edges: bool) -> Floats:
    if not len(edges.low):  # exact methods ask only for this graph, and need not wait for numba
        return np.outer(edges.n_vertices * (edges.n_vertices - 1) / 2 * (not over_edges), table[0])

    from ergmlab.terms.partner_kernels import partner_sums

    sums = np.zeros((len(edges.n_vertices), table.shape[1]))
    run_on_edges(partner_sums, edges, table, over_edges, sums)
    return sums
