"""The ways to lay a motif over one pair of vertices, which give its change statistic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ergmlab.graphs.motifs import MAX_MOTIF_VERTICES, Motif


@lru_cache(maxsize=1024)
def rootings(motif: Motif) -> tuple[tuple[int, tuple[int, ...]], ...]:
    """Return the size of each orbit of directed edges, with a search order that starts at an edge of that orbit.

    An order has, for each vertex in turn, the bit mask of the earlier positions that are adjacent to it.
    """
    arcs = {*motif.edges, *((j, i) for i, j in motif.edges)}
    orbits = Counter(min(map(tuple, motif.symmetries[:, list(arc)].tolist())) for arc in sorted(arcs))
    found = []
    for arc, size in orbits.items():
        order = list(arc)
        while rest := [vertex for vertex in range(motif.n_vertices) if vertex not in order]:
            order.append(max(rest, key=lambda vertex: sum((vertex, other) in arcs for other in order)))
        masks = (sum(1 << p for p in range(at) if (vertex, order[p]) in arcs) for at, vertex in enumerate(order))
        found.append((size, tuple(masks)))
    return tuple(found)


def plan_table(motifs: Sequence[Motif], *, once_each: bool = False) -> NDArray[np.int64]:
    """Return a row for each rooting: its masks, padded to 8, then the motif's position and size, and the orbit's size.

    With `once_each`, a motif whose directed edges are all alike and that a kernel knows gets a negative orbit size:
    -1 for a clique and -2 for the 4-cycle.
    """
    rows = []
    for position, motif in enumerate(motifs):
        v = motif.n_vertices
        known = -1 if motif.degrees[-1] == v - 1 else -2 if motif.degrees == (2, 2, 2, 2) else 0
        for size, masks in rootings(motif):
            rows.append([*masks, *[0] * (MAX_MOTIF_VERTICES - v), position, v, known if once_each and known else size])
    return np.array(rows, np.int64).reshape(-1, MAX_MOTIF_VERTICES + 3)
