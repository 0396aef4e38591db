"""Isomorphism classes of small graphs, each with its number of labellings.

Every pair of vertices has one of `n_colours` colours: 0 and 1 for a simple graph, or the number of an atom of a base.
Arrays hold the graphs along their last axis, so NumPy's inner loops are long and nothing has to be compiled.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import ConvergenceError

_FINGERPRINT_BLOCK = 2048


@dataclass(frozen=True)
class Graphs:
    """Symmetric matrices of colours, ``colours[i, j, graph]``, and an integer weight for each graph."""

    colours: NDArray[Any]
    weights: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.weights)

    def blocks(self, size: int) -> Iterator[Graphs]:
        for start in range(0, len(self), size):
            yield Graphs(self.colours[:, :, start : start + size], self.weights[start : start + size])


@lru_cache(maxsize=32)
def graph_classes(n_vertices: int, n_colours: int = 2) -> Graphs:
    """Return one graph of each isomorphism class, weighted by the number of labelled graphs in the class.

    Examples
    --------
    >>> sorted(graph_classes(3).weights.tolist())
    [1, 1, 3, 3]
    """
    if n_vertices <= 1:
        return Graphs(np.zeros((n_vertices, n_vertices, 1), np.min_scalar_type(n_colours)), np.ones(1, np.int64))
    smaller = graph_classes(n_vertices - 1, n_colours)
    grown = [extend(block, n_colours) for block in smaller.blocks(block_size(n_vertices, n_colours))]
    prints = [_fingerprints(part.colours) for block in grown for part in block.blocks(_FINGERPRINT_BLOCK)]
    first, shares = merge_equal([np.concatenate(prints)], np.concatenate([block.weights for block in grown]))
    # Isomorphic graphs share a fingerprint, so finding as many fingerprints as classes proves that no others do.
    if len(first) != n_classes(n_vertices, n_colours):
        raise ConvergenceError(f"the graphs on {n_vertices} vertices could not be told apart; use fewer vertices")
    colours = np.concatenate([block.colours for block in grown], axis=2).take(first, axis=2)
    return Graphs(colours, labelled(shares, n_vertices))


@cache
def n_classes(n_vertices: int, n_colours: int = 2) -> int:
    """Return the number of isomorphism classes, by Burnside's lemma.

    Examples
    --------
    >>> n_classes(10)
    12005168
    """
    fixed = 0
    for cycles in _partitions(n_vertices, n_vertices):
        centraliser = math.prod(length**times * math.factorial(times) for length, times in Counter(cycles).items())
        orbits = sum(length // 2 for length in cycles) + sum(math.gcd(a, b) for a, b in combinations(cycles, 2))
        fixed += math.factorial(n_vertices) // centraliser * n_colours**orbits
    return fixed // math.factorial(n_vertices)


def block_size(n_vertices: int, n_colours: int) -> int:
    """Return how many graphs to grow to `n_vertices` vertices at a time, so that the work stays in the CPU's cache."""
    return max(1, (1 << 19) // n_colours ** (n_vertices - 1))


def extensions(graphs: Graphs, n_colours: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Return the ways to add a vertex of largest degree, as ``link * len(graphs) + graph``, and a share for each.

    Digit i of a link, in base `n_colours`, joins vertex i to the new one. Any graph arises once for each of its
    vertices of largest degree, so these split its weight. `labelled` turns sums of shares into numbers of graphs.
    """
    n_vertices = len(graphs.colours) + 1
    small = np.min_scalar_type(-n_vertices * n_colours)
    links = _links(n_vertices - 1, n_colours).astype(small)
    room = links.sum(axis=0, dtype=small) - links
    allowed = np.ones((links.shape[1], len(graphs)), dtype=bool)
    ties = np.zeros(allowed.shape, np.uint8)
    for degree, most in zip(graphs.colours.sum(axis=1, dtype=small), room[:, :, None], strict=True):
        allowed &= degree <= most
        ties += (degree == most).view(np.uint8)
    kept = np.flatnonzero(allowed)
    split = _common_multiple(n_vertices) // np.arange(1, n_vertices + 1)
    owner = kept - kept // len(graphs) * len(graphs)
    return kept, graphs.weights.take(owner) * split.take(ties.take(kept))


def extend(graphs: Graphs, n_colours: int) -> Graphs:
    """Return the graphs that `extensions` describes, weighted by their shares."""
    kept, shares = extensions(graphs, n_colours)
    link, owner = np.divmod(kept, len(graphs))
    old = len(graphs.colours)
    colours = np.zeros((old + 1, old + 1, len(kept)), graphs.colours.dtype)
    colours[:old, :old] = graphs.colours.take(owner, axis=2)
    colours[old, :old] = colours[:old, old] = _links(old, n_colours).take(link, axis=1)
    return Graphs(colours, shares)


def labelled(shares: NDArray[np.int64], n_vertices: int) -> NDArray[np.int64]:
    """Return the number of labelled graphs in sets closed under isomorphism, given the sum of each set's shares."""
    return shares // (_common_multiple(n_vertices) // n_vertices)


def merge_equal(columns: list[NDArray[Any]], weights: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return the position of one row of each kind, in lexicographic order, and the total weight of each kind."""
    order = np.argsort(columns[0]) if len(columns) == 1 else np.lexsort(columns[::-1])
    is_new = np.arange(len(order)) == 0
    for column in columns:
        ordered = column.take(order)
        is_new[1:] |= ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(is_new)
    return order[starts], np.add.reduceat(weights.take(order), starts)


def _common_multiple(n_vertices: int) -> int:
    return math.lcm(*range(1, n_vertices + 1))


@lru_cache(maxsize=32)
def _links(n_vertices: int, n_colours: int) -> NDArray[Any]:
    digits = np.arange(n_colours**n_vertices) // n_colours ** np.arange(n_vertices)[:, None] % n_colours
    return digits.astype(np.min_scalar_type(n_colours))


def _fingerprints(colours: NDArray[Any]) -> NDArray[np.uint64]:
    """Hash graphs, whatever their labels: pairs by the two-step walks between them, then vertices by their pairs."""
    step = _scramble(colours.astype(np.uint32) + np.uint32(1))
    diagonal = np.arange(len(step))
    step[diagonal, diagonal] = 0
    pair = _scramble(np.einsum("ikg,kjg->ijg", step, step) + step)
    vertex = _scramble(pair.sum(axis=1, dtype=np.uint32))
    for _ in range(2):
        vertex = _scramble(np.einsum("ijg,jg->ig", pair, vertex) + vertex)
    wide = vertex.astype(np.uint64)
    return (wide * wide * wide).sum(axis=0)


def _scramble(values: NDArray[np.uint32]) -> NDArray[np.uint32]:
    values *= np.uint32(0x9E3779B1)
    values ^= values >> np.uint32(15)
    return values


def _partitions(total: int, largest: int) -> Iterator[tuple[int, ...]]:
    if total == 0:
        yield ()
    for part in range(1, min(total, largest) + 1):
        yield from ((part, *rest) for rest in _partitions(total - part, part))
