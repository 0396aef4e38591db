"""The paths, paws and diamonds of sparse graphs, all from one pass over their triangles.

With d the degrees, and t(e) the triangles on the edge e:

- a diamond is two triangles on one edge, so there are sum C(t(e), 2);
- a paw is a triangle and one more edge at a corner, so each triangle uvw has d(u) + d(v) + d(w) - 6;
- an edge uv is the middle of (d(u) - 1)(d(v) - 1) walks, which are paths on four vertices unless they close a triangle.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ergmlab._base.arrays import Integers
from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.lists import lists_of
from ergmlab.graphs.edge_table import EdgeTable


def paths_paws_and_diamonds(table: EdgeTable) -> Integers:
    """Return the copies of P4, the paw and the diamond, as an array [graphs, 3]."""
    return _count(*lists_of(table, np.arange(len(table.n_vertices))))


@kernel()
def _count(bases: Any, starts: Any, splits: Any, neighbours: Any) -> Any:
    """Find each triangle from its lowest vertex. An edge is known by its slot in the list of its lower end."""
    counts = np.zeros((len(bases) - 1, 3), np.int64)
    degrees = (starts[1:] - starts[:-1]).astype(np.int64)
    triangles_on = np.zeros(len(neighbours), np.int32)
    slot_to = np.full(len(degrees), -1, np.int64)  # of the edge from the present vertex, if there is one
    for graph in range(len(counts)):
        paths = paws = diamonds = 0
        for u in range(bases[graph], bases[graph + 1]):
            for slot in range(starts[u], splits[u]):
                slot_to[neighbours[slot]] = slot
            for slot in range(starts[u], splits[u]):
                v = neighbours[slot]
                paths += (degrees[u] - 1) * (degrees[v] - 1)
                for onward in range(starts[v], splits[v]):
                    w = neighbours[onward]
                    if slot_to[w] >= 0:
                        paths -= 3
                        paws += degrees[u] + degrees[v] + degrees[w] - 6
                        for edge in (np.int64(slot), np.int64(onward), slot_to[w]):
                            diamonds += triangles_on[edge]
                            triangles_on[edge] += 1
            for slot in range(starts[u], splits[u]):
                slot_to[neighbours[slot]] = -1
        counts[graph, 0], counts[graph, 1], counts[graph, 2] = paths, paws, diamonds
    return counts
