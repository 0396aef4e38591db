"""Random graphs that keep something of a given one: its edges in each block, or its degrees.

With the edges in each block fixed, draws are exact and independent. With the degrees fixed they come from a Markov
chain whose moves are as likely as their opposites, so that it is reversible and all the graphs are equally likely.

- A sparse graph swaps edges: a-b and c-d become c-b and a-d, unless that would make a loop or a double edge.
- A dense graph, in which most swaps would fail, trades neighbours (the curveball algorithm). A round pairs off the
  vertices at random, and each pair deals out anew the neighbours that just one of them has. A round is reversible
  because its trades are, and their order is as likely as the opposite one.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Integers, offsets_of
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.sampling import rewiring_kernels as kernels
from ergmlab.sampling.batches import Batch, BitBatch, EdgeBatch
from ergmlab.sampling.jobs import Job
from ergmlab.terms.vertices import Vertices

Ends = NDArray[np.int32]
"""The edges of one graph, as an array [edges, 2]."""

_SCANNED_DENSITY = 1 / 6  # above it, a look at every pair is quicker than hashing and sorting the edges
_TRADED_DENSITY = 1 / 24  # above it, trades move edges faster than swaps do


def draw_in_blocks(classes: Integers, n_pairs: Integers, n_edges: Integers, size: int, job: Job) -> EdgeTable:
    """Draw uniformly from the graphs with ``n_edges[a, b]`` edges on the ``n_pairs[a, b]`` pairs of classes a <= b."""
    n = len(classes)
    m = int(n_edges.sum())
    low, high = np.empty((2, size, m), np.int32)
    (counter,) = job.keys(1)
    if m > _SCANNED_DENSITY * math.comb(n, 2):
        kernels.scan_pairs(classes, n_pairs, n_edges, np.empty((2, *n_edges.shape), np.int64), counter, low, high)
    else:
        sizes = np.bincount(classes)
        starts = offsets_of(sizes)
        a, b = np.nonzero(n_edges)
        blocks = np.column_stack([starts[a], sizes[a], starts[b], sizes[b], n_edges[a, b]])
        members = np.argsort(classes, kind="stable").astype(np.int32)
        ends = np.empty(2 * m, np.int32)
        kernels.scatter_edges(members, blocks, ends, _edge_set(m), counter, *_room_to_sort(n, m), low, high)
    return table_of_rows(n, low, high)


class DegreeChain(ABC):
    """A reversible chain on the simple graphs with the degrees of the one that it starts from.

    Attributes
    ----------
    n_moved : int
        The number of times that an edge has moved so far.
    """

    n_moved = 0

    @abstractmethod
    def advance(self, n_records: int, n_sweeps: int, job: Job) -> Batch:
        """Move on, and return the graph after every `n_sweeps` sweeps. A sweep moves about half the edges."""


def degree_chain(vertices: Vertices, ends: Ends) -> DegreeChain:
    """Start the chain that suits these degrees."""
    is_dense = len(ends) >= _TRADED_DENSITY * math.comb(vertices.n, 2)
    return Trades(vertices, ends) if is_dense else Swaps(vertices, ends)


class Swaps(DegreeChain):
    """A sweep tries one swap for every four edges."""

    def __init__(self, vertices: Vertices, ends: Ends) -> None:
        self._vertices = vertices
        self._ends = ends.astype(np.int32).ravel()
        self._edge_set = _edge_set(len(ends))
        kernels.fill_edge_set(self._ends, self._edge_set)

    def advance(self, n_records: int, n_sweeps: int, job: Job) -> Batch:
        n, m = self._vertices.n, len(self._ends) // 2
        low, high = np.empty((2, n_records, m), np.int32)
        n_swaps = n_sweeps * math.ceil(m / 4)
        self.n_moved += kernels.swap_edges(
            self._ends, self._edge_set, n_swaps, job.keys(1)[0], *_room_to_sort(n, m), low, high, job.stop
        )
        job.require_running()
        return EdgeBatch(table_of_rows(n, low, high), self._vertices)


class Trades(DegreeChain):
    """A sweep is one round of trades."""

    def __init__(self, vertices: Vertices, ends: Ends) -> None:
        self._vertices = vertices
        self._rows = np.zeros((vertices.n, math.ceil(vertices.n / 64)), np.uint64)
        for row, column in (ends.T, ends.T[::-1]):
            np.bitwise_or.at(self._rows, (row, column >> 6), np.uint64(1) << (column & 63).astype(np.uint64))

    def advance(self, n_records: int, n_sweeps: int, job: Job) -> Batch:
        kept = np.empty((n_records, *self._rows.shape), np.uint64)
        order = np.arange(self._vertices.n, dtype=np.uint64)
        self.n_moved += kernels.trade_neighbours(self._rows, order, n_sweeps, job.keys(1)[0], kept, job.stop)
        job.require_running()
        return BitBatch(kept, self._vertices)


def graph_with_degrees(degrees: Integers) -> Ends:
    """Build a graph from the degrees of one, and from nothing else (Havel and Hakimi).

    Each vertex in turn, from the lowest degree up, is joined to those that still lack the most edges.
    """
    order = np.argsort(degrees, kind="stable")
    lacking = degrees[order]
    neighbours = []
    for place in range(int(np.searchsorted(lacking, 1)), len(order)):
        if not (wanted := int(lacking[place])):
            continue
        rest = lacking[place + 1 :]
        # Among those that tie at the cut, take the first ones, so that the list stays sorted.
        tied = rest[-wanted]
        first_tied, past_tied = rest.searchsorted([tied, tied + 1]).tolist()
        last_taken = first_tied + wanted - (len(rest) - past_tied)
        rest[first_tied:last_taken] -= 1
        rest[past_tied:] -= 1
        others = order[place + 1 :]
        neighbours += [others[first_tied:last_taken], others[past_tied:]]
    # Each vertex still shows what it lacked when its turn came.
    seconds = np.concatenate([np.empty(0, np.int64), *neighbours])
    return np.column_stack([np.repeat(order, lacking), seconds]).astype(np.int32)


def _edge_set(n_edges: int) -> NDArray[np.uint64]:
    """Return an empty hash set. In an emptier one, fewer keys collide; but a small one stays in the cache."""
    slots_per_edge = 16 if n_edges < 1 << 14 else 4
    return np.zeros(1 << (slots_per_edge * n_edges).bit_length(), np.uint64)


def _room_to_sort(n: int, n_edges: int) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    return np.empty(n_edges, np.uint64), np.empty((2, n), np.int32)


def table_of_rows(n: int, low: NDArray[np.int32], high: NDArray[np.int32]) -> EdgeTable:
    """Return the graphs on n vertices whose sorted edges are the rows of two arrays [graphs, edges]."""
    size, n_edges = low.shape
    return EdgeTable(np.full(size, n), n_edges * np.arange(size + 1), low.ravel(), high.ravel())
