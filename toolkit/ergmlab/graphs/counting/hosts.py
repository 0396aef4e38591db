"""Graphs laid out for the search: renumbered by falling degree, with sorted neighbour lists and, if dense, bitsets."""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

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
    lists = lists_of(table, graphs)
    n, m = table.n_vertices[graphs], table.offsets[graphs + 1] - table.offsets[graphs]
    bases, degrees = lists.bases.astype(np.int64), np.diff(lists.starts).astype(np.int64)
    order = np.argsort(np.repeat(bases[1:], n) - degrees, kind="stable")
    labels = np.empty(len(order), np.int64)
    labels[order] = np.arange(len(order))
    words = n * ((n + 63) >> 6)
    row_starts = np.concatenate([[0], np.cumsum(np.where(words <= 2 * n + 4 * m, words, 0))])
    starts = np.concatenate([[0], np.cumsum(degrees[order])]).astype(np.uint64)
    hosts = Hosts(bases, starts, np.empty_like(lists.neighbours), row_starts, np.zeros(row_starts[-1], np.uint64))
    _transpose(lists.starts, lists.neighbours, order, labels, starts.copy(), hosts)
    return hosts


@njit(cache=True, nogil=True, _nrt=False)
def _transpose(
    starts: NDArray, neighbours: NDArray, order: NDArray, labels: NDArray, ends: NDArray, hosts: Hosts
) -> None:
    """Enter each vertex, in the new order, in the lists of its neighbours, which leaves every list sorted."""
    for graph in range(len(hosts.bases) - 1):
        base, n = hosts.bases[graph], hosts.bases[graph + 1] - hosts.bases[graph]
        rows, width = hosts.rows[hosts.row_starts[graph] : hosts.row_starts[graph + 1]], (n + 63) >> 6
        for vertex in range(n):
            old = order[base + vertex]
            for slot in range(starts[old], starts[old + 1]):
                other = labels[neighbours[slot]]
                hosts.neighbours[ends[other]] = vertex
                ends[other] += uint64(1)
                if len(rows):
                    rows[(other - base) * width + (vertex >> 6)] |= uint64(1) << uint64(vertex & 63)


@njit(cache=True, nogil=True, _nrt=False)
def add_neighbours(hosts: Hosts, values: NDArray, sums: NDArray) -> None:
    """Add to each vertex's entry of `sums` the `values` of its neighbours."""
    for graph in range(len(hosts.bases) - 1):
        own = values[hosts.bases[graph] :]
        for vertex in range(hosts.bases[graph], hosts.bases[graph + 1]):
            for slot in range(hosts.starts[vertex], hosts.starts[vertex + 1]):
                sums[vertex] += own[hosts.neighbours[slot]]
