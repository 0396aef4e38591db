"""The flat arrays behind a sample of graphs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_VERTICES = 1_000_000


@dataclass(frozen=True, eq=False)
class EdgeTable:
    """The edges of several simple undirected graphs, end to end.

    Graph g owns rows ``offsets[g]:offsets[g + 1]``. Its vertices are 0 to ``n_vertices[g] - 1``. Each edge has one
    row, with ``low < high``, and a graph's rows are sorted by (low, high). A weight is finite and never 0, since an
    absent pair has weight 0; ``weights`` is None when every weight is 1.
    """

    n_vertices: NDArray[np.int64]
    offsets: NDArray[np.int64]
    low: NDArray[np.int32]
    high: NDArray[np.int32]
    weights: NDArray[np.float64] | None = None
