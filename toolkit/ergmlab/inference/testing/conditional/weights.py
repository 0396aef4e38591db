"""A graph that keeps its edges, and has its weights dealt to them at random."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.graphs.counting.count import count
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.testing.conditional import listing
from ergmlab.inference.testing.conditional.graph_law import GraphLaw, Stream
from ergmlab.inference.testing.conditional.overlays import Overlay, Sum, Urn, overlays_by_kind
from ergmlab.inference.testing.enumerated import Outcomes
from ergmlab.sampling.batches import Batch, EdgeBatch
from ergmlab.sampling.jobs import Job
from ergmlab.terms.term import Term

_LARGEST_COUNTED = 5  # a formula that needs the count of a motif with more vertices can be slower than a simulation
_MOST_LISTED_EDGES = 100


class WeightLaw(GraphLaw):
    def __init__(self, graph: GraphSample) -> None:
        super().__init__(graph)
        self._sorted_weights = np.sort(self.weights)  # in an order that says nothing of where they were
        self._urn = Urn(self.n_edges, self.n_edges, self._sorted_weights)
        self._counts: dict[Motif, int] = {}

    def stream(self) -> Stream:
        return self._draw

    def _draw(self, size: int, job: Job) -> Batch:
        edges = self.graph.edges
        offsets = self.n_edges * np.arange(size + 1)
        copies = EdgeTable(np.full(size, self.n), offsets, np.tile(edges.low, size), np.tile(edges.high, size))
        return EdgeBatch(with_dealt_weights(copies, self._sorted_weights, job.rng), self.vertices)

    def mean_of_sum(self, over_maps: Sum) -> Fraction | None:
        motifs = over_maps.motifs
        n_maps = 1
        if over_maps.is_count:
            for motif in motifs:
                n_maps *= self._n_injective_maps(motif)
            return Fraction(n_maps)
        # An overlay that covers an edge twice lacks two of the motifs' vertices.
        if max(sum(motif.n_vertices for motif in motifs) - 2, motifs[0].n_vertices) > _LARGEST_COUNTED:
            return None
        for motif in motifs:
            n_maps *= sum(ways * self._count(quotient) for quotient, ways in homomorphism_expansion(motif).items())
        # Most maps cover no edge twice, and all those have one mean. So only the other overlays need be counted.
        usual = self._urn.mean_product((1,) * sum(motif.n_edges for motif in motifs))
        total = n_maps * usual
        for overlay, ways in overlays_by_kind(motifs, False, _shape_and_multiplicities):
            if max(overlay.multiplicities, default=1) > 1:
                excess = self._urn.mean_product(overlay.multiplicities) - usual
                total += ways * self._n_injective_maps(Motif(overlay.n_vertices, overlay.edges)) * excess
        return total

    def _n_injective_maps(self, motif: Motif) -> int:
        return self._count(motif) * motif.automorphisms

    def _count(self, motif: Motif) -> int:
        if motif not in self._counts:
            self._counts[motif] = int(count(motif, self.graph)[0])
        return self._counts[motif]

    def outcomes(self, terms: Sequence[Term], most_graphs: int) -> Outcomes | None:
        m = self.n_edges
        if m > _MOST_LISTED_EDGES or listing.n_arrangements(m, self._sorted_weights, most_graphs) > most_graphs:
            return None
        edges = self.graph.edges
        table = listing.table_of_pairs(self.n, edges.low, edges.high, listing.arrangements(m, self._sorted_weights))
        return Outcomes.of_graphs(EdgeBatch(table, self.vertices), terms)


def with_dealt_weights(table: EdgeTable, weights: Floats, rng: np.random.Generator) -> EdgeTable:
    """Give each graph of a table these weights, in a random order."""
    return replace(table, weights=rng.permuted(np.tile(weights, (len(table.n_vertices), 1)), axis=1).ravel())


def _shape_and_multiplicities(overlay: Overlay) -> object:
    return Motif(overlay.n_vertices, overlay.edges), tuple(sorted(overlay.multiplicities))
