"""The adjacency matrices of many small graphs, where filling them in NumPy would cost more than multiplying them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.jit import kernel


@kernel()
def stack_matrices(
    chosen: Integers, n: int, offsets: Integers, low: NDArray, high: NDArray, weights: Floats | None
) -> Floats:
    """Return the matrices of the chosen graphs of an `EdgeTable`, which all have `n` vertices."""
    stack = np.zeros((len(chosen), n, n))
    for position, graph in enumerate(chosen):
        matrix = stack[position]
        for row in range(offsets[graph], offsets[graph + 1]):
            i, j = np.uint32(low[row]), np.uint32(high[row])
            matrix[i, j] = matrix[j, i] = 1.0 if weights is None else weights[row]
    return stack
