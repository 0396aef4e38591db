"""The graph that a kernel draws on k vertices, as tables of integers.

Draw k points uniformly, and join each two with the probability that the kernel gives. Whatever is computed here has a
mean that is linear in the law of that graph's isomorphism class. A table holds its sum over the k! labellings of each
class, so that dividing by k! gives the coefficient of the class.

A labelled graph is a *code*: the pair i < j is bit j (j - 1) / 2 + i. So the lowest bits are the graph on the first few
vertices. Classes, flags and contexts are each listed by their least code, which saved certificates rely on.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from scipy import sparse

from ergmlab._base.arrays import Indices, Integers
from ergmlab.exact.enumeration.graph_classes import graph_classes


@dataclass(frozen=True)
class FlagProducts:
    """The products of the flags of one type.

    A *type* is a labelled graph, and a *flag* is a larger graph that holds it, with the other vertices unlabelled. Two
    flags that share only the type fill the k vertices. ``counts[class, i * n_flags + j]`` is the number of labellings
    that show flag i and flag j in their places. Each row of `symmetries` is an automorphism of the type, as the
    permutation that it makes of the flags. ``containments[i, j]`` counts the ways in which flag j has every edge of
    flag i, and `n_edges` the edges of each flag that are not the type's.
    """

    n_flags: int
    counts: sparse.coo_array
    symmetries: Indices
    containments: Integers
    n_edges: Integers


def pair_bit(i: int, j: int) -> int:
    """Return the position of a pair in a code."""
    return math.comb(max(i, j), 2) + min(i, j)


@cache
def labellings(n_vertices: int) -> Integers:
    """Return the codes [class, permutation] of all labellings of each class.

    Examples
    --------
    >>> labellings(3).min(axis=1).tolist()
    [0, 1, 3, 7]
    """
    later, earlier = np.tril_indices(n_vertices, -1)
    edges = graph_classes(n_vertices).colours[later, earlier].T.astype(np.int64)
    codes = edges @ (1 << _moved_pairs(n_vertices))
    return codes[np.argsort(codes.min(axis=1))]


def n_graphs(n_vertices: int) -> int:
    """Return the number of classes."""
    return len(labellings(n_vertices))


def edge_counts(n_vertices: int, pairs: Sequence[tuple[int, int]], n_first: int) -> Integers:
    """Count labellings by [class of the first `n_first` vertices, class, number of the `pairs` that are edges]."""
    codes = labellings(n_vertices)
    first = _class_of_code(n_first)[_on_first(codes, n_first)]
    n_present = np.bitwise_count(codes & sum(1 << pair_bit(i, j) for i, j in pairs))
    shape = n_graphs(n_first), len(codes), len(pairs) + 1
    cells = np.ravel_multi_index((first, np.arange(len(codes))[:, None], n_present), shape)
    return np.bincount(cells.ravel(), minlength=math.prod(shape)).reshape(shape)


@cache
def flag_products(n_vertices: int) -> tuple[FlagProducts, ...]:
    """Return the products for each type that leaves an even number of vertices, the smaller types first."""
    return tuple(
        _products_for_type(n_vertices, n_shared, int(code))
        for n_shared in range(n_vertices % 2, n_vertices - 1, 2)
        for code in labellings(n_shared).min(axis=1)
    )


@cache
def contexts(n_vertices: int) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return, for pairs that are not edges and for pairs that are, how many [context, class] has.

    The *context* of a pair is all the other pairs, up to the relabellings that keep the pair in its place.
    """
    codes = labellings(n_vertices)
    # Each pair's least code among the labellings that make it the first pair. The lowest bit is then the pair itself.
    least = np.column_stack([codes[:, moved == 0].min(axis=1) for moved in _moved_pairs(n_vertices)])
    kinds, context = np.unique(least >> 1, return_inverse=True)
    graph = np.indices(least.shape)[0]

    def counted(is_edge: int) -> sparse.csr_array:
        chosen = least & 1 == is_edge
        ones = np.ones(chosen.sum(), np.int64)
        return sparse.csr_array((ones, (context[chosen], graph[chosen])), shape=(len(kinds), len(codes)))

    return counted(0), counted(1)


def _products_for_type(n_vertices: int, n_shared: int, type_code: int) -> FlagProducts:
    flag_size = (n_vertices + n_shared) // 2
    shared = range(n_shared)
    graph, permutation = np.nonzero(_on_first(labellings(n_vertices), n_shared) == type_code)
    codes = labellings(n_vertices)[graph, permutation]

    def relabelled(flags: Integers) -> Integers:
        return np.array([_induced(flags, [*shared, *order]) for order in permutations(range(n_shared, flag_size))])

    def least(flags: Integers) -> Integers:
        return relabelled(flags).min(axis=0)

    flags, first = np.unique(least(_on_first(codes, flag_size)), return_inverse=True)
    second = np.searchsorted(flags, least(_induced(codes, [*shared, *range(flag_size, n_vertices)])))
    shape = n_graphs(n_vertices), len(flags) ** 2
    counts = sparse.coo_array((np.ones(len(codes), np.int64), (graph, first * len(flags) + second)), shape=shape)
    counts.sum_duplicates()
    automorphisms = [order for order in permutations(shared) if _induced(type_code, order) == type_code]
    images = [least(_induced(flags, [*order, *range(n_shared, flag_size)])) for order in automorphisms]
    containments = (relabelled(flags)[:, :, None] & ~flags == 0).sum(axis=0)
    n_edges = np.bitwise_count(flags ^ type_code).astype(np.int64)
    return FlagProducts(len(flags), counts, np.searchsorted(flags, images), containments, n_edges)


@cache
def _moved_pairs(n_vertices: int) -> Integers:
    """Return the bit [pair, permutation] to which each permutation of the vertices takes each pair."""
    orders = np.array(list(permutations(range(n_vertices))), dtype=np.int64)
    later, earlier = np.tril_indices(n_vertices, -1)
    high = np.maximum(orders[:, later], orders[:, earlier])
    low = np.minimum(orders[:, later], orders[:, earlier])
    return (high * (high - 1) // 2 + low).T


@cache
def _class_of_code(n_vertices: int) -> Indices:
    classes = np.empty(1 << math.comb(n_vertices, 2), np.intp)
    classes[labellings(n_vertices)] = np.arange(n_graphs(n_vertices))[:, None]
    return classes


def _on_first(codes: Integers, n_first: int) -> Integers:
    return codes & ((1 << math.comb(n_first, 2)) - 1)


def _induced(codes: Integers | int, vertices: Iterable[int]) -> Integers:
    """Return the codes of the graphs on these vertices, which are numbered from 0 in the order given."""
    order = list(vertices)
    induced = np.zeros_like(codes)
    for j in range(len(order)):
        for i in range(j):
            induced |= (codes >> pair_bit(order[i], order[j]) & 1) << pair_bit(i, j)
    return induced
