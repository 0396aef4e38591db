"""The census of small graphs whose edge weights take finitely many integer values.

Each isomorphism class on one vertex fewer is extended in every way, as for simple graphs. The statistics of each
extension are then computed on its matrix, in integers. Graphs are grouped by those and by the multiset of their
weights, which decides their probability under a base.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ergmlab._base import progress
from ergmlab._base.arrays import ExactValues, Integers
from ergmlab._base.resources import require_memory
from ergmlab.exact.enumeration.census import WeightedRows, absent_pairs, copy_masks, count_copies, merge_parts
from ergmlab.exact.enumeration.graph_classes import Graphs, block_size, extend, graph_classes, labelled, n_classes
from ergmlab.graphs.motifs import Motif

_BATCH = 2048  # graphs whose intermediate sums stay in the processor's cache


class _Elimination(NamedTuple):
    """An order in which to sum over the vertices of a motif that have edges, and its products for each graph."""

    order: list[int]
    n_products: int


def weighted_tally(
    densities: Sequence[Motif], counts: Sequence[Motif], n_vertices: int, values: Sequence[int]
) -> tuple[list[ExactValues], Integers, Integers]:
    """Group the labelled graphs with weights in `values`. Return the groups' statistics, atoms and sizes.

    The statistics are the homomorphism sums of the first motifs, then the copies of the second among the nonzero
    weights. The atoms, one row for each pair of vertices, are the positions in `values` that a group uses.
    """
    n_atoms = len(values)
    pairs = np.tril_indices(n_vertices, -1)
    place_values = n_atoms ** np.arange(len(pairs[0]))  # a graph's atoms, sorted, are the digits of one integer
    n_bytes = n_classes(n_vertices, n_atoms) * 16 * (len(densities) + len(counts) + len(place_values) + 4)
    require_memory(n_bytes, "this enumeration", "use fewer vertices or fewer weights")
    weights = np.array(values, np.int64 if _fits_int64(densities, n_vertices, max(map(abs, values))) else object)

    def statistics(graphs: Graphs) -> list[ExactValues]:
        matrices = weights[graphs.colours]
        matrices[np.diag_indices(n_vertices)] = 0
        absent = absent_pairs(matrices != 0)
        return [
            *(_homomorphism_sums(motif, matrices) for motif in densities),
            *(count_copies(copy_masks(motif, n_vertices), absent) for motif in counts),
            place_values @ np.sort(graphs.colours[pairs], axis=0),
        ]

    def parts() -> Iterator[WeightedRows]:
        smaller = graph_classes(n_vertices - 1, n_atoms)
        with progress.task(f"Enumerating weighted graphs on {n_vertices} vertices", len(smaller)) as advance:
            for block in smaller.blocks(block_size(n_vertices, n_atoms)):
                for batch in extend(block, n_atoms).blocks(_BATCH):
                    yield statistics(batch), batch.weights
                advance(len(block))

    (*columns, packed_atoms), shares = merge_parts(parts())
    return columns, packed_atoms // place_values[:, None] % n_atoms, labelled(shares, n_vertices)


def weighted_seconds(
    densities: Sequence[Motif], counts: Sequence[Motif], n_vertices: int, n_atoms: int, largest: int
) -> float:
    """Estimate the time of `weighted_tally`, and of using its groups, for values up to `largest` in size."""
    # About 2 extensions in n give the new vertex the largest degree. The times are in nanoseconds, as measured.
    n_visited = n_classes(n_vertices - 1, n_atoms) * n_atoms ** (n_vertices - 1) / max(1, n_vertices / 2)
    n_products = sum(_elimination(motif, n_vertices).n_products for motif in densities)
    per_product = 0.8 if _fits_int64(densities, n_vertices, largest) else 20 + largest.bit_length() / 4
    per_graph = 500 + per_product * n_products + sum(motif.max_count(n_vertices) for motif in counts)
    return 1e-9 * (n_visited * per_graph + 2000 * n_classes(n_vertices, n_atoms))


def _fits_int64(motifs: Sequence[Motif], n_vertices: int, largest: int) -> bool:
    return max([largest, *(n_vertices**motif.n_vertices * largest**motif.n_edges for motif in motifs)]) < 1 << 62


def _homomorphism_sums(motif: Motif, matrices: ExactValues) -> ExactValues:
    """Sum over the maps of a motif into ``matrices[i, j, graph]`` in integers, which `density`'s floats cannot do."""
    n_vertices, _, n_graphs = matrices.shape
    graph_axis = motif.n_vertices  # the other axes are numbered by the motif's vertices
    factors = [(matrices, [*edge, graph_axis]) for edge in motif.edges]
    order = _elimination(motif, n_vertices).order
    for vertex in order:
        at_vertex = [(array, axes) for array, axes in factors if vertex in axes]
        remaining_axes = sorted({axis for _, axes in at_vertex for axis in axes} - {vertex})
        summed = np.einsum(*(operand for factor in at_vertex for operand in factor), remaining_axes)
        factors = [(array, axes) for array, axes in factors if vertex not in axes] + [(summed, remaining_axes)]
    n_isolated = motif.n_vertices - len(order)
    return math.prod((sums for sums, _ in factors), start=np.full(n_graphs, n_vertices**n_isolated))


@lru_cache(maxsize=256)
def _elimination(motif: Motif, n_vertices: int) -> _Elimination:
    """Sum next over the vertex whose factors, together, hold the fewest vertices."""
    factors = [set(edge) for edge in motif.edges]
    order = []
    n_products = 0
    while remaining := set().union(*factors):
        joined = {vertex: set().union(*(own for own in factors if vertex in own)) for vertex in remaining}
        vertex = min(joined, key=lambda candidate: len(joined[candidate]))
        n_products += n_vertices ** len(joined[vertex]) * sum(vertex in own for own in factors)
        factors = [own for own in factors if vertex not in own] + [joined[vertex] - {vertex}]
        order.append(vertex)
    return _Elimination(order, n_products)
