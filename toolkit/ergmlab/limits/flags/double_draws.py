"""The tables when each pair is drawn twice, so that the square of a kernel's value is seen as well as the value.

A code holds the graph of the first draws in its low bits, and that of the second draws above them. A class's labellings
are all the permutations of its vertices, with all the swaps of a pair's two draws.

Here the graph of a type lists the shared pairs that are *split*: one flag reads the first draw, and the other reads the
second. Every other shared pair must be an edge in its first draw only, which weighs the square by W (1 - W).
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from scipy import sparse

from ergmlab._base.arrays import Integers
from ergmlab.exact.enumeration.graph_classes import graph_classes
from ergmlab.limits.flags.tables import (
    FlagProducts,
    Tables,
    automorphisms,
    count_contexts,
    count_products,
    induced,
    moved_pairs,
    types,
)

DOUBLE_DRAW_VERTICES = 4
"""On 5 vertices the largest matrix would have 1,024 rows, which is beyond the solver."""


class DoubleDraws(Tables):
    """Flags of at most 4 vertices. A flag's unlabelled vertices then never need to be permuted."""

    n_draws = 2

    @cache  # noqa: B019  (there is one instance)
    def labellings(self) -> Integers:
        either, both = self._sorted_draws()
        swaps = (either ^ both)[:, :, None] & np.arange(1 << self.n_pairs)
        codes = (either[:, :, None] ^ swaps) | (both[:, :, None] ^ swaps) << self.n_pairs
        return codes.reshape(len(codes), -1)

    @cache  # noqa: B019
    def flag_products(self) -> tuple[FlagProducts, ...]:
        # The last type, with every pair split, would triple the solver's time. It adds nothing for edges and triangles.
        kept = types(self.n_vertices, self.n_vertices)[:-1]
        return tuple(self._products(n_shared, split) for n_shared, split in kept)

    @cache  # noqa: B019
    def contexts(self) -> tuple[sparse.csr_array, ...]:
        either, both = self._sorted_draws()
        others = either >> 1 | both >> 1 << self.n_pairs
        own = (either & 1) + (both & 1)
        # The permutations that make each pair the first.
        leads = moved_pairs(self.n_vertices) == 0
        least = np.column_stack([others[:, is_first].min(axis=1) for is_first in leads])
        return count_contexts(least, own[:, leads.argmax(axis=1)])

    def _sorted_draws(self) -> tuple[Integers, Integers]:
        """Return the codes [class, permutation] of the pairs that are edges in either draw, and in both."""
        later, earlier = np.tril_indices(self.n_vertices, -1)
        n_edges = graph_classes(self.n_vertices, 3).colours[later, earlier].T
        either, both = ((n_edges >= least) @ (1 << moved_pairs(self.n_vertices)) for least in (1, 2))
        order = np.argsort((either | both << self.n_pairs).min(axis=1))
        return either[order], both[order]

    def _products(self, n_shared: int, split: int) -> FlagProducts:
        shared = range(n_shared)
        flag_size = (self.n_vertices + n_shared) // 2
        shared_pairs = (1 << math.comb(n_shared, 2)) - 1
        unsplit = shared_pairs & ~split
        graph, labelling = np.nonzero(self.labellings() & (unsplit | unsplit << self.n_pairs) == unsplit)
        codes = self.labellings()[graph, labelling]
        first_draws: Integers = codes & ((1 << self.n_pairs) - 1)
        second_draws: Integers = codes >> self.n_pairs

        def flag(vertices: list[int], own_draws: Integers) -> Integers:
            """Read one draw of the split pairs, and of the unshared pairs how many draws are edges."""
            either = induced(first_draws | second_draws, vertices) & ~shared_pairs
            both = induced(first_draws & second_draws, vertices) & ~shared_pairs
            return induced(own_draws, vertices) & split | either | both << self.n_pairs

        first = flag([*range(flag_size)], first_draws)
        second = flag([*shared, *range(flag_size, self.n_vertices)], second_draws)
        flags, example = np.unique(first, return_index=True)
        orders = automorphisms(n_shared, split)
        images = [flag([*order, *range(n_shared, flag_size)], first_draws)[example] for order in orders]
        counts = count_products(graph, first, second, flags, self.n_classes)
        return FlagProducts(n_shared, flags, counts, np.searchsorted(flags, images))
