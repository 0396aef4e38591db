"""Graphs in the form in which a sampler made them, with their statistics read from that form."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, offsets_of
from ergmlab.errors import LimitError
from ergmlab.graphs.counting.count import count
from ergmlab.graphs.densities.contraction import contract
from ergmlab.graphs.densities.density import density
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.graphs.motifs import EDGE, TRIANGLE, Motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.sample import GraphSample
from ergmlab.graphs.shapes import is_star


class Batch:
    """Some graphs of one size."""

    def table(self, relabel: np.random.Generator | None = None) -> EdgeTable:
        """Return the edges. A generator renames the vertices of each graph at random, if they come from a chain."""
        raise NotImplementedError

    @cached_property
    def graphs(self) -> GraphSample:
        return GraphSample.from_edges(self.table())

    def count(self, motif: Motif) -> NDArray[Any]:
        return count(motif, self.graphs)

    def density(self, motif: Motif) -> Floats:
        return density(motif, self.graphs)

    def densities(self, motifs: Sequence[Motif]) -> Floats:
        """Return an array [graphs, motifs]."""
        return np.column_stack([self.density(motif) for motif in motifs])


class EdgeBatch(Batch):
    def __init__(self, table: EdgeTable) -> None:
        self._table = table

    def table(self, relabel: np.random.Generator | None = None) -> EdgeTable:
        return self._table


class BitBatch(Batch):
    """Simple graphs as an array [graphs, vertices, words]."""

    def __init__(self, stack: NDArray[np.uint64]) -> None:
        self.stack, self._n = stack, stack.shape[1]
        self._counts: dict[Motif, NDArray[Any]] = {}

    @cached_property
    def _degrees(self) -> NDArray[np.intp]:
        degrees = np.zeros(self.stack.shape[:2], np.intp)
        for words in np.bitwise_count(self.stack).transpose(2, 0, 1):  # faster than a sum over the short last axis
            degrees += words
        return degrees

    def table(self, relabel: np.random.Generator | None = None) -> EdgeTable:
        from ergmlab.sampling.bit_kernels import list_edges

        offsets = offsets_of(self.count(EDGE))
        low, high = np.empty((2, offsets[-1] + 1), np.int32)
        list_edges(self.stack, _orders(len(self.stack), self._n, relabel), low, high)
        return EdgeTable(np.full(len(self.stack), self._n), offsets, low[:-1], high[:-1])

    def count(self, motif: Motif) -> NDArray[Any]:
        if motif not in self._counts:
            self._counts[motif] = self._count(motif)
        return self._counts[motif]

    def _count(self, motif: Motif) -> NDArray[Any]:
        if motif == EDGE:
            return np.einsum("gi->g", self._degrees) // 2
        if is_star(motif) and all(motif.degrees) and motif.max_count(self._n) < 1 << 63:
            centred = np.array([math.comb(degree, motif.n_edges) for degree in range(self._n)])
            return np.einsum("gi->g", centred[self._degrees])
        if motif == TRIANGLE:
            from ergmlab.sampling.bit_kernels import count_triangles

            count_triangles(self.stack, counts := np.empty(len(self.stack), np.int64))
            return counts
        return super().count(motif)

    def density(self, motif: Motif) -> Floats:
        if motif.n_vertices > 4 and not is_star(motif) and motif.degrees[-1] < motif.n_vertices - 1:
            return super().density(motif)
        terms = homomorphism_expansion(motif).items()
        parts = [ways / self._n**motif.n_vertices * self.count(shape).astype(float) for shape, ways in terms]
        return np.sum(parts, axis=0)


class WeightBatch(Batch):
    """Weighted graphs as an array [graphs, vertices, vertices]."""

    def __init__(self, stack: Floats) -> None:
        self.stack, self._n = stack, stack.shape[1]

    @cached_property
    def _support(self) -> BitBatch:
        return BitBatch(to_bits(self.stack != 0))

    @cached_property
    def _degrees(self) -> Floats:
        return np.einsum("gij->gi", self.stack) / self._n

    def table(self, relabel: np.random.Generator | None = None) -> EdgeTable:
        low, high = (ends.astype(np.int32) for ends in np.triu_indices(self._n, 1))
        orders = _orders(len(self.stack), self._n, relabel)
        weights = self.stack[np.arange(len(orders))[:, None], orders[:, low], orders[:, high]]
        return _weighted_table(self._n, weights)

    def count(self, motif: Motif) -> NDArray[Any]:
        return self._support.count(motif)

    def density(self, motif: Motif) -> Floats:
        if not all(motif.degrees) or not motif.is_connected:
            return super().density(motif)
        with np.errstate(over="ignore", invalid="ignore"):
            if is_star(motif):
                values = (self._degrees**motif.n_edges).mean(axis=1)
            else:
                values = contract(dict.fromkeys(motif.edges, self.stack)) / float(self._n) ** motif.n_vertices
        return _finite(values)


def _weighted_table(n: int, weights: Floats) -> EdgeTable:
    """Return the graphs whose pairs i < j have the weights in the rows of an array."""
    present = _finite(weights) != 0
    low, high = (np.broadcast_to(ends.astype(np.int32), weights.shape)[present] for ends in np.triu_indices(n, 1))
    values = weights[present]
    offsets = offsets_of(present.sum(axis=1))
    return EdgeTable(np.full(len(weights), n), offsets, low, high, None if (values == 1).all() else values)


def to_matrices(n: int, weights: NDArray[Any]) -> NDArray[Any]:
    """Return the symmetric matrices whose pairs i < j have the weights in the rows of an array."""
    low, high = np.triu_indices(n, 1)
    matrices = np.zeros((len(weights), n, n), weights.dtype)
    matrices[:, low, high] = matrices[:, high, low] = weights
    return matrices


def to_bits(adjacency: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Pack the last axis into words."""
    n = adjacency.shape[-1]
    packed = np.zeros((*adjacency.shape[:-1], 8 * math.ceil(n / 64)), np.uint8)
    packed[..., : math.ceil(n / 8)] = np.packbits(adjacency, axis=-1, bitorder="little")
    return packed.view("<u8")


def _orders(n_graphs: int, n: int, relabel: np.random.Generator | None) -> NDArray[np.int32]:
    orders = np.tile(np.arange(n, dtype=np.int32), (n_graphs, 1))
    return orders if relabel is None else relabel.permuted(orders, axis=1, out=orders)


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise LimitError("this model's weights or their products are past the range of floats; rescale the base")
    return values
