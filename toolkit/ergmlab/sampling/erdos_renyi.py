"""G(n, p) in time proportional to its edges: the gaps between edges are geometric."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.jit import kernel
from ergmlab.graphs.edge_table import EdgeTable


def draw_erdos_renyi(n_vertices: int, p: float, n_graphs: int, rng: np.random.Generator) -> EdgeTable:
    pairs = n_graphs * (n_vertices * (n_vertices - 1) // 2)
    # By Bernstein's inequality, more edges than this have a chance below 1e-40.
    capacity = min(pairs, int(pairs * p + 14 * math.sqrt(pairs * p) + 64))
    low, high = np.empty(capacity, dtype=np.int32), np.empty(capacity, dtype=np.int32)
    offsets = np.zeros(n_graphs + 1, dtype=np.int64)
    if p > 0:
        _fill(n_vertices, 0.0 if p == 1 else -1 / math.log1p(-p), rng, low, high, offsets)
    return EdgeTable(np.full(n_graphs, n_vertices, dtype=np.int64), offsets, low[: offsets[-1]], high[: offsets[-1]])


@kernel()
def _fill(
    n: int,
    gap_scale: float,
    rng: np.random.Generator,
    low: NDArray[np.int32],
    high: NDArray[np.int32],
    offsets: NDArray[np.int64],
) -> None:
    filled = 0
    for graph in range(len(offsets) - 1):
        row = column = 0
        while True:
            column += 1 + int(min(rng.standard_exponential() * gap_scale, 1e15))
            while column >= n and row < n - 1:
                row += 1
                column -= n - row - 1
            if row == n - 1:
                break
            if filled == len(low):
                raise OverflowError("more edges than the buffer holds")
            low[filled], high[filled] = row, column
            filled += 1
        offsets[graph + 1] = filled
