"""Graphs laid out for the search: renumbered by falling degree, with sorted neighbour lists and, if dense, bitsets."""

from typing import NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from ergmlab._base.arrays import offsets_of
from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.lists import lists_of
from ergmlab.graphs.edge_table import EdgeTable


class Hosts(NamedTuple):
    """Graph g owns the entries ``bases[g]:bases[g + 1]`` of `starts`, and numbers its own vertices from 0.

    Its adjacency matrix, row after row of 64-bit words, is ``rows[row_starts[g]:row_starts[g + 1]]``, or is left out.
    """

    bases: NDArray[np.int64]
    starts: NDArray[np.uint64]
    neighbours: NDArray[np.uint32]
    row_starts: NDArray[np.int64]
    rows: NDArray[np.uint64]


def hosts_of(table: EdgeTable, graphs: NDArray[np.int64]) -> Hosts:
    bases, starts, _, neighbours = lists_of(table, graphs)
    n = table.n_vertices[graphs]
    m = table.offsets[graphs + 1] - table.offsets[graphs]
    words = n * ((n + 63) >> 6)
    # A graph gets bitsets only if they take a small multiple of the memory of its lists.
    row_starts = offsets_of(np.where(words <= 2 * n + 4 * m, words, 0))
    rows = np.zeros(row_starts[-1], np.uint64)
    hosts = Hosts(bases.astype(np.int64), np.zeros_like(starts), np.empty_like(neighbours), row_starts, rows)
    _renumber(starts.view(np.int64), neighbours, np.empty((3, n.max()), np.int64), hosts)
    return hosts


@kernel(_nrt=False)
def _renumber(starts: NDArray, neighbours: NDArray, scratch: NDArray, hosts: Hosts) -> None:
    """Sort each graph's vertices by degree, then enter each in turn in its neighbours' lists, which sorts those too."""
    order, labels, cursors = scratch[0], scratch[1], scratch[2]
    for graph in range(len(hosts.bases) - 1):
        base = hosts.bases[graph]
        n = hosts.bases[graph + 1] - base
        old = starts[base:]

        # A counting sort by falling degree.
        for degree in range(n):
            cursors[degree] = 0
        for vertex in range(n):
            cursors[old[vertex + 1] - old[vertex]] += 1
        for degree in range(n - 1, 0, -1):
            cursors[degree - 1] += cursors[degree]
        for vertex in range(n):
            degree = old[vertex + 1] - old[vertex]
            cursors[degree] -= 1
            labels[vertex] = cursors[degree]
            order[cursors[degree]] = vertex

        # Room for each list, in the new order.
        filled = old[0]
        for label in range(n):
            cursors[label] = filled
            filled += old[order[label] + 1] - old[order[label]]
            hosts.starts[base + label + 1] = filled

        rows = hosts.rows[hosts.row_starts[graph] : hosts.row_starts[graph + 1]]
        width = (n + 63) >> 6
        for label in range(n):
            for slot in range(old[order[label]], old[order[label] + 1]):
                other = labels[neighbours[slot] - base]
                hosts.neighbours[cursors[other]] = label
                cursors[other] += 1
                if len(rows):
                    rows[other * width + (label >> 6)] |= uint64(1) << uint64(label & 63)


@kernel(_nrt=False)
def add_neighbours(hosts: Hosts, values: NDArray, sums: NDArray) -> None:
    """Add to each vertex's entry of `sums` the `values` of its neighbours."""
    for graph in range(len(hosts.bases) - 1):
        own = values[hosts.bases[graph] :]
        for vertex in range(hosts.bases[graph], hosts.bases[graph + 1]):
            for slot in range(hosts.starts[vertex], hosts.starts[vertex + 1]):
                sums[vertex] += own[hosts.neighbours[slot]]
