"""A graph that is drawn uniformly from those with its degrees, and has its weights dealt to the edges at random.

The draws come from a chain of `sampling.rewiring`. Its spacing, and the run that estimates the means, start from a
graph that is built from the degrees alone, so that neither can favour the data over the draws.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._base.caching import cached_property
from ergmlab.graphs.sample import GraphSample
from ergmlab.graphs.shapes import is_star
from ergmlab.inference.testing.conditional import listing
from ergmlab.inference.testing.conditional.graph_law import GraphLaw, Stream
from ergmlab.inference.testing.conditional.overlays import Sum
from ergmlab.inference.testing.conditional.weights import WeightLaw, with_dealt_weights
from ergmlab.inference.testing.enumerated import Outcomes
from ergmlab.sampling.batches import Batch, EdgeBatch
from ergmlab.sampling.jobs import Job, run_stoppably
from ergmlab.terms.term import Term

if TYPE_CHECKING:
    from ergmlab.sampling.rewiring import DegreeChain, Ends

_MOVES_BETWEEN_DRAWS = 1.5
"""How often an edge moves, on average. It leaves triangles in successive draws with a correlation of a few percent."""
_MOST_SWEEPS = 64  # where the degrees hold most edges in place, no spacing would move them all
_TRIAL_SWEEPS = 8
_TRIAL_SEED = 0x73776170
_BURN_IN_DRAWS = 20  # each edge moves 30 times on average, which leaves room for those that move far less
_MOST_LISTED_VERTICES = 10


class DegreeLaw(GraphLaw):
    """`n_sweeps` is the spacing of the draws, if the user has set it."""

    is_chain = True
    basis = "reversible Markov chains run out from each graph; the level is exact however well they mix"

    def __init__(self, graph: GraphSample, n_sweeps: int | None, *, with_weights: bool) -> None:
        super().__init__(graph, with_weights=with_weights)
        self._ends = np.column_stack([graph.edges.low, graph.edges.high])
        self._degrees = np.bincount(self._ends.ravel(), minlength=self.n)
        self._sorted_weights = np.sort(self.weights)
        self._chosen_sweeps = n_sweeps

    @property
    def seconds(self) -> float:
        return (6e-9 * self._n_sweeps + 2e-8 * self.is_weighted) * (self.n_edges + self.n) + 1e-7

    def stream(self) -> Stream:
        return self._stream_of(self._chain_from(self._ends), self._n_sweeps)

    def separate_stream(self, job: Job) -> Stream:
        chain = self._chain_from(self._built_ends)
        chain.advance(1, _BURN_IN_DRAWS * self._tuned_sweeps, job)
        return self._stream_of(chain, self._tuned_sweeps)

    def _stream_of(self, chain: DegreeChain, n_sweeps: int) -> Stream:
        def draw(size: int, job: Job) -> Batch:
            batch = chain.advance(size, n_sweeps, job)
            if not self.is_weighted:
                return batch
            return EdgeBatch(with_dealt_weights(batch.table(), self._sorted_weights, job.rng), self.vertices)

        return draw

    def _chain_from(self, ends: Ends) -> DegreeChain:
        from ergmlab.sampling.rewiring import degree_chain

        return degree_chain(self.vertices, ends)

    @cached_property
    def _built_ends(self) -> Ends:
        from ergmlab.sampling.rewiring import graph_with_degrees

        return graph_with_degrees(self._degrees)

    @property
    def _n_sweeps(self) -> int:
        return self._chosen_sweeps or self._tuned_sweeps

    @cached_property
    def _tuned_sweeps(self) -> int:
        """The sweeps in which the edges move `_MOVES_BETWEEN_DRAWS` times each, by a short trial."""
        chain = self._chain_from(self._built_ends)

        def moves_in_a_sweep(stop: np.ndarray) -> float:
            job = Job(0, np.random.default_rng(_TRIAL_SEED), stop)
            chain.advance(1, _TRIAL_SWEEPS, job)
            early_moves = chain.n_moved
            chain.advance(1, _TRIAL_SWEEPS, job)
            return (chain.n_moved - early_moves) / _TRIAL_SWEEPS

        moves = run_stoppably(moves_in_a_sweep, 2e-8 * _TRIAL_SWEEPS * self.n_edges)
        # In a dense graph, an edge that moves has few places to go, and it is the gaps that must move.
        n_pairs = math.comb(np.count_nonzero(self._degrees), 2)
        movable = self.n_edges * (1 - self.n_edges / max(n_pairs, 1))
        return (
            int(np.clip(math.ceil(_MOVES_BETWEEN_DRAWS * movable / moves), 1, _MOST_SWEEPS)) if moves else _MOST_SWEEPS
        )

    def mean_of_sum(self, over_maps: Sum) -> Fraction | None:
        """The degrees fix the stars of every graph, so only the deal of the weights can change them."""
        if not all(is_star(motif) and motif.is_connected for motif in over_maps.motifs):
            return None
        if self.is_weighted and not over_maps.is_count and len(over_maps.motifs) > 1:
            return None  # two stars can overlap in a path, whose count the degrees do not fix
        return WeightLaw(self.graph).mean_of_sum(over_maps)

    def outcomes(self, terms: Sequence[Term], most_graphs: int) -> Outcomes | None:
        touched = np.flatnonzero(self._degrees)
        weights = self._sorted_weights
        n_deals = listing.n_arrangements(self.n_edges, weights, most_graphs)
        if len(touched) > _MOST_LISTED_VERTICES or n_deals > most_graphs:
            return None
        is_edge = listing.graphs_with_degrees(self._degrees[touched], most_graphs // n_deals)
        if is_edge is None:
            return None
        values = is_edge.repeat(n_deals, axis=0).astype(float)
        values[values != 0] = np.tile(listing.arrangements(self.n_edges, weights).ravel(), len(is_edge))
        low, high = np.triu_indices(len(touched), 1)
        table = listing.table_of_pairs(self.n, touched[low], touched[high], values)
        return Outcomes.of_graphs(EdgeBatch(table, self.vertices), terms)
