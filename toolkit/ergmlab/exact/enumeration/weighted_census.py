"""The census of small graphs whose edge weights take finitely many integer values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base import progress
from ergmlab._base.resources import require_memory
from ergmlab.exact.enumeration.census import absent_pairs, copy_masks, count_copies, merge_parts
from ergmlab.exact.enumeration.graph_classes import Graphs, block_size, extend, graph_classes, labelled, n_classes
from ergmlab.graphs.motifs import Motif

_BATCH = 2048


def weighted_tally(
    mapped: Sequence[Motif], counted: Sequence[Motif], n_vertices: int, values: Sequence[int]
) -> tuple[list[NDArray[Any]], NDArray[np.int64], NDArray[np.int64]]:
    """Group the labelled graphs with weights in `values`. Return the groups' statistics, atoms and sizes.

    The statistics are the homomorphism sums of the `mapped` motifs, then the copies of the `counted` ones among the
    nonzero weights. The atoms, one row for each pair of vertices, are the positions in `values` that a group uses.
    """
    n_atoms, pairs = len(values), np.tril_indices(n_vertices, -1)
    places = n_atoms ** np.arange(len(pairs[0]))
    n_bytes = n_classes(n_vertices, n_atoms) * 16 * (len(mapped) + len(counted) + len(places) + 4)
    require_memory(n_bytes, "this enumeration", "use fewer vertices or fewer weights")
    weights = np.array(values, dtype=np.int64 if _fits(mapped, n_vertices, max(map(abs, values))) else object)

    def statistics(graphs: Graphs) -> list[NDArray[Any]]:
        matrices = weights[graphs.colours]
        matrices[np.diag_indices(n_vertices)] = 0
        absent = absent_pairs(matrices != 0)
        return [
            *(_homomorphism_sums(motif, matrices) for motif in mapped),
            *(count_copies(copy_masks(motif, n_vertices), absent) for motif in counted),
            places @ np.sort(graphs.colours[pairs], axis=0),
        ]

    def parts() -> Iterator[tuple[list[NDArray[Any]], NDArray[np.int64]]]:
        smaller = graph_classes(n_vertices - 1, n_atoms)
        with progress.task(f"Enumerating weighted graphs on {n_vertices} vertices", len(smaller)) as advance:
            for block in smaller.blocks(block_size(n_vertices, n_atoms)):
                yield from ((statistics(batch), batch.weights) for batch in extend(block, n_atoms).blocks(_BATCH))
                advance(len(block))

    (*columns, atoms), shares = merge_parts(parts())
    return columns, atoms // places[:, None] % n_atoms, labelled(shares, n_vertices)


def weighted_seconds(
    mapped: Sequence[Motif], counted: Sequence[Motif], n_vertices: int, n_atoms: int, largest: int
) -> float:
    """Estimate the time of `weighted_tally`, and of using its groups, for values up to `largest` in size."""
    visited = n_classes(n_vertices - 1, n_atoms) * n_atoms ** (n_vertices - 1) / max(1, n_vertices / 2)
    products = sum(_contraction(motif, n_vertices)[2] for motif in mapped)
    per_product = 0.8 if _fits(mapped, n_vertices, largest) else 20 + largest.bit_length() / 4
    per_graph = 500 + per_product * products + sum(motif.max_count(n_vertices) for motif in counted)
    return 1e-9 * (visited * per_graph + 2000 * n_classes(n_vertices, n_atoms))


def _fits(motifs: Sequence[Motif], n_vertices: int, largest: int) -> bool:
    return max([largest, *(n_vertices**motif.n_vertices * largest**motif.n_edges for motif in motifs)]) < 1 << 62


def _homomorphism_sums(motif: Motif, matrices: NDArray[Any]) -> NDArray[Any]:
    """Sum over the maps of a motif into ``matrices[i, j, graph]`` in integers, which `density`'s floats cannot do."""
    factors: list[tuple[NDArray[Any], list[int]]] = [(matrices, [*edge, motif.n_vertices]) for edge in motif.edges]
    order, isolated, _ = _contraction(motif, len(matrices))
    for vertex in order:
        met = [factor for factor in factors if vertex in factor[1]]
        left = sorted({axis for _, axes in met for axis in axes} - {vertex})
        summed = np.einsum(*(part for factor in met for part in factor), left)
        factors = [*(factor for factor in factors if vertex not in factor[1]), (summed, left)]
    return math.prod((sums for sums, _ in factors), start=np.full(matrices.shape[2], len(matrices) ** isolated))


@lru_cache(maxsize=256)
def _contraction(motif: Motif, n_vertices: int) -> tuple[list[int], int, int]:
    """Return an order in which to sum over a motif's vertices, how many are isolated, and the products per graph."""
    scopes, order, products = [set(edge) for edge in motif.edges], [], 0
    while reach := {v: set().union(*(scope for scope in scopes if v in scope)) for v in set().union(*scopes)}:
        vertex = min(reach, key=lambda v: len(reach[v]))
        products += n_vertices ** len(reach[vertex]) * sum(vertex in scope for scope in scopes)
        scopes = [*(scope for scope in scopes if vertex not in scope), reach[vertex] - {vertex}]
        order.append(vertex)
    return order, motif.n_vertices - len(order), products
