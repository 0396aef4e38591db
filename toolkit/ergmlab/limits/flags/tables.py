"""The graph that a kernel draws on k vertices, as tables of integers.

Draw k points uniformly, and join each two with the probability that the kernel gives. Whatever is computed here has a
mean that is linear in the law of that graph's isomorphism class. A table holds its sum over the labellings of each
class, so that dividing by their number gives the coefficient of the class.

A labelled graph is a *code*: the pair i < j is bit j (j - 1) / 2 + i. So the lowest bits are the graph on the first few
vertices. Classes, flags and contexts are each listed by their least code, which saved certificates rely on.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import ClassVar

import numpy as np
from scipy import sparse

from ergmlab._base.arrays import Indices, Integers
from ergmlab.exact.enumeration.graph_classes import graph_classes


@dataclass(frozen=True)
class FlagProducts:
    """The products of the flags of one type.

    A *type* is a labelled graph, and a *flag* is a larger graph that holds it, with the other vertices unlabelled. Two
    flags that share only the type fill the k vertices. ``counts[class, i * len(flags) + j]`` is the number of
    labellings that show flag i and flag j in their places. Each row of `symmetries` is an automorphism of the type, as
    the permutation that it makes of the flags.
    """

    n_shared: int
    flags: Integers
    counts: sparse.coo_array
    symmetries: Indices


@dataclass(frozen=True)
class Tables(ABC):
    """The tables for `n_vertices` vertices, when each pair is drawn `n_draws` times."""

    n_vertices: int
    n_draws: ClassVar[int]

    @abstractmethod
    def labellings(self) -> Integers:
        """Return the codes [class, labelling]. The first draw of each pair is in the lowest bits."""

    @abstractmethod
    def flag_products(self) -> tuple[FlagProducts, ...]:
        """Return the products for each type that leaves an even number of vertices, the smaller types first."""

    @abstractmethod
    def contexts(self) -> tuple[sparse.csr_array, ...]:
        """Return how many pairs [context, class] has, among those of which 0, 1, ... draws are edges.

        The *context* of a pair is all the other pairs, up to the relabellings that keep the pair in its place.
        """

    @property
    def n_classes(self) -> int:
        return len(self.labellings())

    @property
    def n_labellings(self) -> int:
        return int(self.labellings().shape[1])

    @property
    def n_pairs(self) -> int:
        return math.comb(self.n_vertices, 2)

    def edge_counts(self, pairs: Sequence[tuple[int, int]], n_first: int) -> Integers:
        """Count labellings by [class of the first `n_first` vertices, class, number of the `pairs` that are edges]."""
        codes = self.labellings()
        first = _class_of_code(n_first)[_on_first(codes, n_first)]
        n_present = np.bitwise_count(codes & sum(1 << pair_bit(i, j) for i, j in pairs))
        shape = len(graph_codes(n_first)), len(codes), len(pairs) + 1
        cells = np.ravel_multi_index((first, np.arange(len(codes))[:, None], n_present), shape)
        return np.bincount(cells.ravel(), minlength=math.prod(shape)).reshape(shape)


class SingleDraws(Tables):
    """The usual flag algebra of simple graphs."""

    n_draws = 1

    def labellings(self) -> Integers:
        return graph_codes(self.n_vertices)

    @cache  # noqa: B019  (there are only six instances)
    def flag_products(self) -> tuple[FlagProducts, ...]:
        return tuple(self._products(n_shared, code) for n_shared, code in types(self.n_vertices, self.n_vertices - 2))

    @cache  # noqa: B019
    def contexts(self) -> tuple[sparse.csr_array, ...]:
        codes = self.labellings()
        # Each pair's least code among the labellings that make it the first pair. The lowest bit is then the pair.
        least = np.column_stack([codes[:, moved == 0].min(axis=1) for moved in moved_pairs(self.n_vertices)])
        return count_contexts(least >> 1, least & 1)

    def subgraph_counts(self, products: FlagProducts) -> Integers:
        """Return the number of ways [i, j] in which flag j has every edge of flag i."""
        relabelled = self._relabelled(products.flags, products.n_shared)
        return (relabelled[:, :, None] & ~products.flags == 0).sum(axis=0)

    def _products(self, n_shared: int, type_code: int) -> FlagProducts:
        flag_size = (self.n_vertices + n_shared) // 2
        shared = range(n_shared)
        graph, labelling = np.nonzero(_on_first(self.labellings(), n_shared) == type_code)
        codes = self.labellings()[graph, labelling]
        # A table of every flag's least code is far smaller than the list of labellings.
        least = self._relabelled(np.arange(1 << math.comb(flag_size, 2)), n_shared).min(axis=0)
        first = least[_on_first(codes, flag_size)]
        second = least[induced(codes, [*shared, *range(flag_size, self.n_vertices)])]
        flags = np.unique(first)
        orders = automorphisms(n_shared, type_code)
        images = [least[induced(flags, [*order, *range(n_shared, flag_size)])] for order in orders]
        counts = count_products(graph, first, second, flags, self.n_classes)
        return FlagProducts(n_shared, flags, counts, np.searchsorted(flags, images))

    def _relabelled(self, flags: Integers, n_shared: int) -> Integers:
        """Return the flags' codes under each order of their unlabelled vertices."""
        free = range(n_shared, (self.n_vertices + n_shared) // 2)
        return np.array([induced(flags, [*range(n_shared), *order]) for order in permutations(free)])


def pair_bit(i: int, j: int) -> int:
    """Return the position of a pair in a code."""
    return math.comb(max(i, j), 2) + min(i, j)


@cache
def graph_codes(n_vertices: int) -> Integers:
    """Return the codes [class, permutation] of all labellings of each class of simple graphs.

    Examples
    --------
    >>> graph_codes(3).min(axis=1).tolist()
    [0, 1, 3, 7]
    """
    later, earlier = np.tril_indices(n_vertices, -1)
    edges = graph_classes(n_vertices).colours[later, earlier].T.astype(np.int64)
    codes = edges @ (1 << moved_pairs(n_vertices))
    return codes[np.argsort(codes.min(axis=1))]


@cache
def moved_pairs(n_vertices: int) -> Integers:
    """Return the bit [pair, permutation] to which each permutation of the vertices takes each pair."""
    orders = np.array(list(permutations(range(n_vertices))), dtype=np.int64)
    later, earlier = np.tril_indices(n_vertices, -1)
    high = np.maximum(orders[:, later], orders[:, earlier])
    low = np.minimum(orders[:, later], orders[:, earlier])
    return (high * (high - 1) // 2 + low).T


def types(n_vertices: int, most_shared: int) -> list[tuple[int, int]]:
    """Return the size and the least code of each graph that leaves an even number of the vertices."""
    sizes = range(n_vertices % 2, most_shared + 1, 2)
    return [(size, int(code)) for size in sizes for code in graph_codes(size).min(axis=1)]


def automorphisms(n_vertices: int, code: int) -> list[tuple[int, ...]]:
    """Return the orders of the vertices that leave a graph as it is."""
    return [order for order in permutations(range(n_vertices)) if induced(code, order) == code]


def induced(codes: Integers | int, vertices: Iterable[int]) -> Integers:
    """Return the codes of the graphs on these vertices, which are numbered from 0 in the order given."""
    order = list(vertices)
    result = np.zeros_like(codes)
    for j in range(len(order)):
        for i in range(j):
            result |= (codes >> pair_bit(order[i], order[j]) & 1) << pair_bit(i, j)
    return result


def count_products(
    graph: Indices, first: Integers, second: Integers, flags: Integers, n_classes: int
) -> sparse.coo_array:
    """Return `FlagProducts.counts`, given each labelling's class and its two flags."""
    columns = np.searchsorted(flags, first) * len(flags) + np.searchsorted(flags, second)
    counts = sparse.coo_array((np.ones(len(graph), np.int64), (graph, columns)), shape=(n_classes, len(flags) ** 2))
    counts.sum_duplicates()
    return counts


def count_contexts(context_codes: Integers, n_edges: Integers) -> tuple[sparse.csr_array, ...]:
    """Return `Tables.contexts`, given for each [class, pair] the context's least code and the pair's own edges."""
    kinds, context = np.unique(context_codes, return_inverse=True)
    graph = np.indices(context_codes.shape)[0]
    shape = len(kinds), len(context_codes)
    choices = (n_edges == number for number in range(n_edges.max() + 1))
    return tuple(
        sparse.csr_array((np.ones(is_in.sum(), np.int64), (context[is_in], graph[is_in])), shape) for is_in in choices
    )


@cache
def _class_of_code(n_vertices: int) -> Indices:
    codes = graph_codes(n_vertices)
    classes = np.empty(1 << math.comb(n_vertices, 2), np.intp)
    classes[codes] = np.arange(len(codes))[:, None]
    return classes


def _on_first(codes: Integers, n_first: int) -> Integers:
    return codes & ((1 << math.comb(n_first, 2)) - 1)
