"""A graph whose edges move at random, with their weights, each within its block.

The vertices fall into classes. A block is all the pairs within one class, or all those between two. With a single
class, an unweighted graph has the law G(n, m).
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import product

import numpy as np

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.caching import cached_property
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.testing.conditional import listing
from ergmlab.inference.testing.conditional.graph_law import GraphLaw, Stream
from ergmlab.inference.testing.conditional.overlays import Overlay, Sum, Urn, overlays, overlays_by_kind
from ergmlab.inference.testing.enumerated import Outcomes
from ergmlab.sampling.batches import Batch, EdgeBatch
from ergmlab.sampling.jobs import Job
from ergmlab.terms.count import Count
from ergmlab.terms.pairs import PairTerm
from ergmlab.terms.term import Term

_MOST_COLOURINGS = 20_000  # ways to give the overlays' vertices their classes; more take longer than a simulation
_MOST_LISTED_VERTICES = 40  # a list holds every pair of each graph
_MOST_PAIR_AMOUNTS = 5_000_000
_CENSUS_SECONDS = 1


class BlockLaw(GraphLaw):
    """`classes` numbers the class of each vertex from 0, and leaves no number out."""

    def __init__(self, graph: GraphSample, classes: Integers, *, with_weights: bool) -> None:
        super().__init__(graph, with_weights=with_weights)
        self._classes = classes
        self._sizes = np.bincount(classes, minlength=1)
        self._n_classes = len(self._sizes)
        # Each table has the block of the classes a <= b at [a, b], and zeros below the diagonal.
        self._n_pairs = np.triu(np.outer(self._sizes, self._sizes), 1) + np.diag(self._sizes * (self._sizes - 1) // 2)
        self._edge_blocks = self._blocks_of(graph.edges.low, graph.edges.high)
        self._n_edges = np.bincount(self._edge_blocks, minlength=self._n_classes**2).reshape(self._n_pairs.shape)
        self._urns: dict[tuple[int, int], Urn] = {}

    def _blocks_of(self, low: listing.Ends, high: listing.Ends) -> Integers:
        """Return the block of each pair, as its place in a flattened table."""
        first, second = self._classes[low], self._classes[high]
        return np.minimum(first, second) * self._n_classes + np.maximum(first, second)

    @cached_property
    def _block_weights(self) -> dict[int, Floats]:
        """The sorted weights of each block that has edges."""
        blocks = np.flatnonzero(self._n_edges)
        in_order = self.weights[np.argsort(self._edge_blocks, kind="stable")]
        parts = np.split(in_order, np.cumsum(self._n_edges.flat[blocks]))[:-1]
        return dict(zip(blocks.tolist(), map(np.sort, parts), strict=True))

    @property
    def seconds(self) -> float:
        return min(super().seconds, 2e-9 * self.n**2 + 1e-7) + 2e-8 * self.n_edges * self.is_weighted

    def stream(self) -> Stream:
        return self._draw

    def _draw(self, size: int, job: Job) -> Batch:
        from ergmlab.sampling.rewiring import draw_in_blocks

        table = draw_in_blocks(self._classes, self._n_pairs, self._n_edges, size, job)
        if self.is_weighted:
            table = replace(table, weights=self._dealt_weights(table, job.rng).ravel())
        return EdgeBatch(table, self.vertices)

    def _dealt_weights(self, table: EdgeTable, rng: np.random.Generator) -> Floats:
        size = len(table.n_vertices)
        by_block = np.hstack([rng.permuted(np.tile(own, (size, 1)), axis=1) for own in self._block_weights.values()])
        if self._n_classes == 1:
            return by_block
        places = np.argsort(self._blocks_of(table.low, table.high).reshape(size, -1), axis=1, kind="stable")
        weights = np.empty_like(by_block)
        np.put_along_axis(weights, places, by_block, axis=1)
        return weights

    def means(self, term: Term) -> list[Fraction | None]:
        """A sum over the edges of fixed amounts has the mean that each pair's mean value gives."""
        if not isinstance(term, PairTerm) or math.comb(self.n, 2) * len(term.names) > _MOST_PAIR_AMOUNTS:
            return super().means(term)
        values = self.weights if term.form == "sum" else None
        totals = np.bincount(self._edge_blocks, values, self._n_pairs.size)
        low, high = np.triu_indices(self.n, 1)
        blocks = self._blocks_of(low, high)
        amounts = np.reshape(term.pair_table(self.vertices)(low, high), (len(low), len(term.names)))
        # NumPy adds along a contiguous axis in pairs, which keeps the rounding error near that of one term.
        parts = np.ascontiguousarray(amounts.T) * (totals[blocks] / self._n_pairs.flat[blocks])
        return list(map(Fraction, parts.sum(axis=1).tolist()))

    def mean_of_sum(self, over_maps: Sum) -> Fraction | None:
        motifs, is_count = over_maps.motifs, over_maps.is_count
        if self._n_classes == 1:
            found = overlays_by_kind(motifs, is_count, _size_and_multiplicities)
        else:
            found = list(overlays(motifs, is_count).items())
        if sum(self._n_classes**overlay.n_vertices for overlay, _ in found) > _MOST_COLOURINGS:
            return None
        return sum((ways * self._mean_of_overlay(overlay, is_count) for overlay, ways in found), Fraction(0))

    def _mean_of_overlay(self, overlay: Overlay, is_count: bool) -> Fraction:
        """Sum over the classes that the overlay's vertices may land in. Different blocks are independent."""
        total = Fraction(0)
        for classes in product(range(self._n_classes), repeat=overlay.n_vertices):
            mean = Fraction(math.prod(math.perm(self._sizes[own], times) for own, times in Counter(classes).items()))
            powers = defaultdict(list)
            for (i, j), multiplicity in zip(overlay.edges, overlay.multiplicities, strict=True):
                powers[min(classes[i], classes[j]), max(classes[i], classes[j])].append(multiplicity)
            for block, own_powers in powers.items():
                mean *= self._urn(block).mean_product(tuple(own_powers), ignores_weights=is_count)
            total += mean
        return total

    def _urn(self, block: tuple[int, int]) -> Urn:
        if block not in self._urns:
            weights = self._block_weights.get(block[0] * self._n_classes + block[1]) if self.is_weighted else None
            self._urns[block] = Urn(int(self._n_pairs[block]), int(self._n_edges[block]), weights)
        return self._urns[block]

    def outcomes(self, terms: Sequence[Term], most_graphs: int) -> Outcomes | None:
        if self.n > _MOST_LISTED_VERTICES:
            return None
        weights = self._block_weights
        n_pairs = self._n_pairs.ravel().tolist()
        n_graphs = math.prod(listing.n_arrangements(n_pairs[block], own, most_graphs) for block, own in weights.items())
        if n_graphs > most_graphs:
            motifs = tuple(term.motif for term in terms if isinstance(term, Count))
            is_in_census = self._n_classes == 1 and len(motifs) == len(terms)
            return _census_by_edges(motifs, self.n).get(self.n_edges) if is_in_census else None

        low, high = np.triu_indices(self.n, 1)
        blocks = self._blocks_of(low, high)
        occupied = np.flatnonzero(np.isin(blocks, list(weights)))
        values = listing.every_combination(
            [listing.arrangements(n_pairs[block], own) for block, own in weights.items()]
        )
        # The columns come block by block. Put them in the order of the pairs.
        values = values[:, np.argsort(np.argsort(blocks[occupied], kind="stable"))]
        table = listing.table_of_pairs(self.n, low[occupied], high[occupied], values)
        return Outcomes.of_graphs(EdgeBatch(table, self.vertices), terms)


def _size_and_multiplicities(overlay: Overlay) -> object:
    """With one class, this is all that the mean depends on."""
    return overlay.n_vertices, tuple(sorted(overlay.multiplicities))


@lru_cache(maxsize=64)
def _census_by_edges(motifs: tuple[Motif, ...], n: int) -> dict[int, Outcomes]:
    """Return the law of the counts for each number of edges, or nothing if the census of n vertices is not quick."""
    from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, census
    from ergmlab.exact.enumeration.statistic_table import table_seconds
    from ergmlab.measures.counting import COUNTING

    if n > MAX_ENUMERATED_VERTICES or table_seconds([EDGE], motifs, n, COUNTING) > _CENSUS_SECONDS:
        return {}
    tally = census([EDGE, *motifs], n)
    counts = np.array(list(tally))
    ways = np.array(list(tally.values()), object)
    return {m: Outcomes(counts[counts[:, 0] == m, 1:], ways[counts[:, 0] == m]) for m in range(math.comb(n, 2) + 1)}
