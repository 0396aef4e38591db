"""What a density costs by dense and by sparse products, in multiplications inside a matrix product."""

from __future__ import annotations

import math

import numpy as np

from ergmlab._base.arrays import Floats, Mask
from ergmlab.errors import LimitError
from ergmlab.graphs.densities.contraction_plan import Factor, plan_contraction
from ergmlab.graphs.weighted_motif import WeightedMotif

_DENSE_CELL = 30  # the measured cost of writing one cell of a dense result
_SPARSE_ENTRY = 400  # and of one entry of a sparse product
_CELLS_PER_ENTRY = 64
_ALWAYS_DENSE = 2048
"""Past this many vertices a graph is made dense only if that takes memory in proportion to its edges."""
_MAX_SPARSE_WORK = 2e15


def choose_dense(motif: WeightedMotif, n: Floats, entries: Floats) -> tuple[Mask, Floats]:
    """Say, from each graph's vertices and nonzero entries, whether dense products win, and what the winner costs."""
    if not motif.pairs:
        return np.zeros(len(n), dtype=bool), n
    steps = plan_contraction(tuple(Factor(0, pair) for pair in motif.pairs)).steps
    dense = sum(n ** (len(step.axes) + 1) + _DENSE_CELL * n ** max(2, len(step.left_axes)) for step in steps)
    sparse = _SPARSE_ENTRY * (entries + n + _sparse_entries(motif, n, entries / n))
    is_dense = (dense < sparse) & ((n <= _ALWAYS_DENSE) | (n * n <= _CELLS_PER_ENTRY * entries))
    saving = math.factorial(len(motif.node_exponents) - 2) if motif.is_clique else 1  # each clique is taken once
    return is_dense, np.where(is_dense, dense, sparse) / saving


def require_sparse_work(costs: Floats) -> None:
    if (costs > _MAX_SPARSE_WORK).any():
        raise LimitError(
            f"this density needs the work of about {costs.max():.0e} multiplications, "
            f"past the limit of {_MAX_SPARSE_WORK:.0e}; use a smaller motif or fewer edges"
        )


def _sparse_entries(motif: WeightedMotif, n: Floats, degree: Floats) -> Floats:
    """Follow the steps of `rooted_sums` on a random graph of this mean degree, and add up the entries made."""
    links = {v: {sum(pair) - v for pair in motif.pairs if v in pair} for v in range(len(motif.node_exponents))}

    def remove(vertex: int) -> set[int]:
        for neighbour in links[vertex]:
            links[neighbour].remove(vertex)
        return links.pop(vertex)

    # Trees cost one pass each, which the caller has counted.
    while leaves := [vertex for vertex in links if len(links[vertex]) == 1]:
        remove(leaves[0])
    # For each vertex that is next to those done so far, the expected number of its possible images.
    row_length = {max(links, key=lambda vertex: len(links[vertex])): n}
    rows = np.ones_like(n)
    total = np.zeros_like(n)
    while row_length := {vertex: length for vertex, length in row_length.items() if links[vertex]}:
        if leaves := [vertex for vertex in row_length if len(links[vertex]) == 1]:
            # A leaf is summed out by one sparse product.
            vertex = min(leaves, key=lambda vertex: row_length[vertex].sum())
            reached = row_length.pop(vertex) * degree
        else:
            # Any other vertex is fixed, and each of its images becomes a row.
            vertex = max(row_length, key=lambda vertex: (len(links[vertex]), -row_length[vertex].sum()))
            rows = rows * row_length.pop(vertex)
            reached = degree
        total += rows * (reached + sum(row_length.values()))
        for neighbour in remove(vertex):
            row_length[neighbour] = row_length.get(neighbour, n) * np.minimum(1, reached / n)
    return total
