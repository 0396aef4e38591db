"""How many vertices have each degree, edges each number of shared partners, and pairs each distance.

Each function takes the edges of several graphs, and returns counts [graphs, values] with no more columns than needed.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._base.arrays import Floats, Indices, offsets_of, positions_within
from ergmlab._base.resources import require_running
from ergmlab.graphs.edge_table import EdgeTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_SOURCES = 2048
"""In a larger graph, distances are measured from this many evenly spaced vertices, and scaled up."""
_ROWS_AT_ONCE = 4096


def degree_counts(edges: EdgeTable) -> Floats:
    return _histograms(edges, _graph_of_vertices(edges), np.diff(_adjacency(edges).indptr))


def shared_partner_counts(edges: EdgeTable) -> Floats:
    adjacency = _adjacency(edges)
    low, high = _ends(edges)
    partners = np.zeros(len(low), np.intp)
    for first in range(0, len(low), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        partners[rows] = adjacency[low[rows]].multiply(adjacency[high[rows]]).sum(axis=1)
    return _histograms(edges, edges.graph_of_rows(), partners)


def distance_counts(edges: EdgeTable) -> Floats:
    """Count the pairs at each distance. Column 0 holds those that no path joins. The graphs must have one size.

    Breadth-first searches from all sources advance together: a vertex holds a bit for each source that has reached it.
    """
    n = int(edges.n_vertices[0])
    adjacency = _adjacency(edges)
    stride = math.ceil(n / MOST_SOURCES)
    n_sources = math.ceil(n / stride)
    bits, remainders = np.divmod(positions_within(edges.n_vertices), stride)
    sources = np.flatnonzero(remainders == 0)
    reached = np.zeros((len(bits), math.ceil(n_sources / 64)), np.uint64)
    reached[sources, bits[sources] // 64] = np.uint64(1) << (bits[sources] % 64).astype(np.uint64)
    has_edges = np.flatnonzero(np.diff(adjacency.indptr))
    counts = []
    while len(has_edges):
        require_running()
        arriving = np.bitwise_or.reduceat(reached[adjacency.indices], adjacency.indptr[has_edges])
        new = arriving & ~reached[has_edges]
        if not new.any():
            break
        reached[has_edges] |= new
        counts.append(np.bincount(has_edges // n, np.bitwise_count(new).sum(axis=1), len(edges.n_vertices)))
    unreached = np.full(len(edges.n_vertices), n_sources * (n - 1.0)) - sum(counts)
    return np.column_stack([unreached, *counts]) * n / n_sources / 2


def _ends(edges: EdgeTable) -> tuple[Indices, Indices]:
    """Number the vertices of all the graphs in one run, and return the ends of each edge."""
    first = offsets_of(edges.n_vertices)[edges.graph_of_rows()]
    return first + edges.low, first + edges.high


def _adjacency(edges: EdgeTable) -> csr_array:
    from scipy.sparse import csr_array

    low, high = _ends(edges)
    size = int(edges.n_vertices.sum())
    ends = np.concatenate([low, high]), np.concatenate([high, low])
    return csr_array((np.ones(2 * len(low), np.int32), ends), shape=(size, size))


def _graph_of_vertices(edges: EdgeTable) -> Indices:
    return np.repeat(np.arange(len(edges.n_vertices)), edges.n_vertices)


def _histograms(edges: EdgeTable, graphs: Indices, values: Indices) -> Floats:
    width = int(values.max(initial=0)) + 1
    counts = np.bincount(graphs * width + values, minlength=len(edges.n_vertices) * width)
    return counts.reshape(-1, width).astype(float)
