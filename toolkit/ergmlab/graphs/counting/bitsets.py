"""Triangles, 4-cycles and 4-cliques in small or dense graphs, with 64 entries of the adjacency matrix in a word.

A column holds one word for each vertex: its neighbours among 64 consecutive vertices. Working column by column keeps
the inner loops long and free of branches. Each kernel does share `part` of `n_parts` of the work on each of `graphs`.
Unsigned indices spare numba's test for a negative one.
"""

import numpy as np
from numba import uint32, uint64
from numpy.typing import NDArray

from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import lowest_bit, popcount


@kernel()
def triangles(
    n_vertices: NDArray, offsets: NDArray, low: NDArray, high: NDArray, graphs: NDArray, part: int, n_parts: int
) -> NDArray[np.int64]:
    """Count each triangle at the edge opposite its lowest vertex."""
    counts = np.empty(len(graphs), np.int64)
    column = np.empty(0, np.uint64)
    for position in range(len(graphs)):
        graph = graphs[position]
        n, start, end = n_vertices[graph], offsets[graph], offsets[graph + 1]
        if n > len(column):
            column = np.empty(n, np.uint64)
        total = 0
        for first in range(64 * part, n, 64 * n_parts):
            start = _first_edge_from(low, start, end, first)
            # Build the column of these 64 vertices; then each edge counts the ones that both its ends are next to.
            for vertex in range(uint64(first), uint64(n)):
                column[vertex] = 0
            for edge in range(uint64(start), uint64(_first_edge_from(low, start, end, first + 64))):
                column[uint32(high[edge])] |= uint64(1) << uint64(low[edge] & 63)
            for edge in range(uint64(start), uint64(end)):
                total += popcount(column[uint32(low[edge])] & column[uint32(high[edge])])
        counts[position] = total
    return counts


@kernel()
def four_cycles(
    n_vertices: NDArray, offsets: NDArray, low: NDArray, high: NDArray, graphs: NDArray, part: int, n_parts: int
) -> NDArray[np.int64]:
    """Count each 4-cycle at its highest vertex: two of the lower neighbours that it shares with the opposite one."""
    counts = np.empty(len(graphs), np.int64)
    columns, shared = np.empty(0, np.uint64), np.empty(0, np.int64)
    for position in range(len(graphs)):
        graph = graphs[position]
        n = uint64(n_vertices[graph])
        size = n * uint64((n_vertices[graph] + 63) >> 6)
        if n > len(shared):
            columns, shared = np.empty(size, np.uint64), np.zeros(n, np.int64)
        for word in range(size):
            columns[word] = 0
        for edge in range(uint64(offsets[graph]), uint64(offsets[graph + 1])):
            u, v = uint64(uint32(low[edge])), uint64(uint32(high[edge]))
            columns[(u >> uint64(6)) * n + v] |= uint64(1) << (u & uint64(63))
            columns[(v >> uint64(6)) * n + u] |= uint64(1) << (v & uint64(63))
        total = 0
        for top in range(uint64(part), n, uint64(n_parts)):
            last = (top >> uint64(6)) * n
            for column in range(uint64(0), last, n):
                around = columns[column + top]
                for opposite in range(top):
                    shared[opposite] += popcount(around & columns[column + opposite])
            # The last column holds `top` itself, so only its lower bits count.
            around = columns[last + top] & ((uint64(1) << (top & uint64(63))) - uint64(1))
            if last:
                for opposite in range(top):
                    common = shared[opposite] + popcount(around & columns[last + opposite])
                    total += common * (common - 1)
                    shared[opposite] = 0
            else:
                for opposite in range(top):
                    common = popcount(around & columns[opposite])
                    total += common * (common - 1)
        counts[position] = total >> 1
    return counts


@kernel()
def four_cliques(
    n_vertices: NDArray, offsets: NDArray, low: NDArray, high: NDArray, graphs: NDArray, part: int, n_parts: int
) -> NDArray[np.int64]:
    """Count each 4-clique at its highest edge, as an edge among the lower neighbours that both ends share."""
    counts = np.empty(len(graphs), np.int64)
    columns, shared = np.empty(0, np.uint64), np.empty(0, np.uint64)
    one, six = uint64(1), uint64(6)
    for position in range(len(graphs)):
        graph = graphs[position]
        n, width = uint64(n_vertices[graph]), uint64((n_vertices[graph] + 63) >> 6)
        if n * width > len(columns):
            columns, shared = np.empty(n * width, np.uint64), np.empty(width, np.uint64)
        for word in range(n * width):
            columns[word] = 0
        for edge in range(uint64(offsets[graph]), uint64(offsets[graph + 1])):
            u = uint64(uint32(low[edge]))
            columns[(u >> six) * n + uint32(high[edge])] |= one << (u & uint64(63))
        total = 0
        for edge in range(uint64(offsets[graph] + part), uint64(offsets[graph + 1]), uint64(n_parts)):
            u, v = uint64(uint32(low[edge])), uint64(uint32(high[edge]))
            for index in range((u >> six) + one):
                shared[index] = rest = columns[index * n + u] & columns[index * n + v]
                while rest:
                    third = (index << six) + uint64(lowest_bit(rest))
                    rest &= rest - one
                    for earlier in range(index + one):
                        total += popcount(shared[earlier] & columns[earlier * n + third])
        counts[position] = total
    return counts


@kernel(_nrt=False)
def _first_edge_from(low: NDArray, start: int, end: int, vertex: int) -> int:
    """Return, by bisection, the first edge of start:end whose lower end is at least `vertex`."""
    if start == end or low[start] >= vertex:
        return start
    if low[end - 1] < vertex:
        return end
    while end - start > 1:
        middle = (start + end) >> 1
        start, end = (middle, end) if low[middle] < vertex else (start, middle)
    return end
