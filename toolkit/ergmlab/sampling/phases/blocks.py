"""A random graph whose vertices fall into blocks, with independent weights that have one law in each cell.

Placing the blocks at random adds to the graph's entropy the information that the graph holds about their places. That
is the log of the number of placements, less the doubt H(labels | graph). By the chain rule, the doubt is at most the
sum over vertices of the doubt about one label, given the earlier labels and the weights to the earlier vertices. Guess
that label by Bayes' rule. Since log(1 + sum x) <= 2 log(1 + sum sqrt x), Jensen's inequality bounds the loss of the
guess through the Bhattacharyya coefficients of the cells' laws, and Hoeffding's theorem lets the earlier labels be
drawn with replacement. So sharp blocks get nearly all their placements, and blocks that the graph does not show get
none. If there is no chance in the weights at all, the placements are counted directly.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.caching import cached_property
from ergmlab.sampling.phases.bins import Bins
from ergmlab.sampling.phases.layout import Layout


class _Classes(NamedTuple):
    """Sets of vertices that are alike: the blocks of the first two copies, and those that are not repeated.

    `repeats` is the number of classes that each stands for, as seen from the first copy. `in_all` is the number of
    copies, for a class of the first copy, and else 0. `cells` [classes, groups] has the cell of a pair with one end in
    each group of `partners`, and `itself` marks a class's own group.
    """

    sizes: Integers
    repeats: Integers
    in_all: Integers
    cells: Integers
    partners: Integers
    itself: Integers


@dataclass(frozen=True, eq=False)
class BlockModel:
    """A layout with its sizes, and the probabilities [cells, bins] of each cell's law."""

    layout: Layout
    sizes: Integers
    chances: Floats
    bins: Bins

    @cached_property
    def n(self) -> int:
        return int(self.sizes[:-1] @ self.layout.multiplicities(self.sizes))

    def placement_entropy(self) -> float:
        """Return a lower bound on the entropy that is gained by placing the blocks at random."""
        log_labellings = float(self.layout.log_placements(self.sizes, self.n)) + math.lgamma(self.sizes[-1] + 1)
        classes = self._representatives()
        if (self.chances.max(axis=1) == 1).all():
            return max(0.0, log_labellings - _log_ambiguity(classes, self.chances.argmax(axis=1)))
        roots = np.sqrt(self.chances)
        return max(0.0, log_labellings - _doubt(classes, np.minimum(roots @ roots.T, 1), self.n))

    def _representatives(self) -> _Classes:
        """Copies are alike, so two of them stand for any pair, and a third for all the rest."""
        blocks, copies = self._classes()
        blocks, copies = blocks[copies < 3], copies[copies < 3]
        n_copies = self.layout.multiplicities(self.sizes)[blocks]
        listed = copies < 2
        return _Classes(
            sizes=self.sizes[blocks][listed],
            repeats=np.where(copies == 1, n_copies - 1, 1)[listed],
            in_all=(n_copies * (copies == 0))[listed],
            cells=self.layout.cells(blocks[listed, None], copies[listed, None], blocks, copies),
            partners=self.sizes[blocks] * np.where(copies == 2, n_copies - 2, 1),
            itself=np.eye(len(blocks), dtype=np.int64)[listed],
        )

    def draw(self, rng: np.random.Generator, *, is_uneven: bool = False) -> Floats:
        """Return an adjacency matrix. If `is_uneven`, the first block takes some vertices from the last."""
        blocks, copies = self._classes()
        labels = np.repeat(np.arange(len(blocks)), self.sizes[blocks])
        if is_uneven:
            labels[-math.ceil(self.sizes[0] / 4) :] = 0
        blocks, copies = blocks[labels], copies[labels]
        matrix = np.zeros((self.n, self.n))
        step = max(1, (1 << 20) // self.n)  # rows at a time, to hold no more than the matrix itself
        for first in range(0, self.n, step):
            rows = slice(first, first + step)
            cells = self.layout.cells(blocks[rows, None], copies[rows, None], blocks, copies)
            for cell, chances in enumerate(self.chances):
                matrix[rows][cells == cell] = self.bins.draw(chances, int((cells == cell).sum()), rng)
        matrix = np.triu(matrix, 1)
        return matrix + matrix.T

    def spelled_out(self) -> tuple[Integers, Floats]:
        """Return the sizes, with each copy as a block of its own, and the probabilities [blocks, blocks, bins]."""
        blocks, copies = self._classes()
        return self.sizes[blocks], self.chances[self.layout.cells(blocks[:, None], copies[:, None], blocks, copies)]

    def _classes(self) -> tuple[Integers, Integers]:
        """Return the block and the copy of each set of vertices that are alike."""
        times = self.layout.multiplicities(self.sizes) * (self.sizes[:-1] > 0)
        return np.repeat(np.arange(len(times)), times), np.concatenate([np.arange(k) for k in times])

    def __str__(self) -> str:
        means = self.chances @ self.bins.middles
        pairs = self.layout.pairs(self.sizes)
        names = "ABCDEFGHIJKLMNOP"
        times = self.layout.multiplicities(self.sizes)
        blocks = [
            f"{name} of {size:,} {'vertex' if size == 1 else 'vertices'}" + f" ({copies:,} copies)" * (copies > 1)
            for name, size, copies in zip(names, self.sizes[:-1].tolist(), times.tolist(), strict=False)
            if size
        ]
        places = [
            f"within {names[first]}" if first == second else f"between {names[first]} and {names[second]}"
            for first, second in self.layout.block_pairs
        ]
        weights = [
            f"{round(mean, 3) + 0.0:.3g} {place}"
            for mean, place, used in zip(means, [*places, "between copies"], pairs, strict=False)
            if used
        ]
        return f"{self._kind(means, pairs)} (blocks {', '.join(blocks)}; mean weight {', '.join(weights)})"

    def _kind(self, means: Floats, pairs: Floats) -> str:
        """Name the structure, from where the weights are heaviest."""
        strengths = np.abs(means) * (pairs > 0)
        heavy = np.flatnonzero(strengths > strengths.max() / 2)
        if heavy[-1] == len(self.layout.block_pairs):
            return "multipartite graphs" if strengths[0] < strengths[-1] else "graphs split into blocks"
        ends = [self.layout.block_pairs[cell] for cell in heavy]
        if all(first == second for first, second in ends):
            return "graphs with cliques" if len(ends) > 1 or self.sizes[-1] > 1 else "graphs with a clique"
        smaller, larger = sorted(self.sizes[list(next(pair for pair in ends if pair[0] != pair[1]))])
        if 4 * smaller <= larger:
            return "graphs with a hub" if smaller == self.sizes[-1] == 1 else "graphs with hubs"
        if any(first == second for first, second in ends):
            return "graphs split into blocks"
        return "bipartite graphs" if len(ends) == 1 else "multipartite graphs"


def _doubt(classes: _Classes, overlaps: Floats, n: int) -> float:
    """Bound H(labels | graph), given the Bhattacharyya coefficient of the laws of each two cells."""
    shares = classes.sizes / n
    n_earlier = np.arange(n)[:, None]
    losses = np.zeros(n)
    for own in np.flatnonzero(classes.in_all):
        others = np.arange(len(shares)) != own
        # How alike the weight to one more vertex is, for a vertex of this class and for one of each other class.
        partners = (classes.partners - classes.itself[own]) / (n - 1)
        likeness = overlaps[classes.cells[own], classes.cells[others]] @ partners
        prior_odds = (classes.repeats * np.sqrt(shares / shares[own]))[others]
        losses += 2 * classes.in_all[own] * shares[own] * np.log1p(likeness**n_earlier @ prior_odds)
    blind_guess = -(classes.repeats * shares) @ np.log(shares)
    return float(np.minimum(losses, blind_guess).sum())


def _log_ambiguity(classes: _Classes, weight_of_cell: Integers) -> float:
    """Bound the log of the number of labellings that give one graph, if each cell has a single weight.

    If no two vertices of different classes are twins, a symmetry of the graph maps each class onto a class, and that
    one has the same size and the same total weight.
    """
    weights = weight_of_cell[classes.cells]
    for own, row in enumerate(weights):
        third_vertices = classes.partners - classes.itself[own] - classes.itself
        are_twins = ~((weights != row) & (third_vertices > 0)).any(axis=1)
        if are_twins.sum() > 1:
            return math.inf
    totals = (weights * (classes.partners - classes.itself)).sum(axis=1)
    alike: Counter[tuple[int, int]] = Counter()
    for size, total, repeats in zip(classes.sizes.tolist(), totals.tolist(), classes.repeats.tolist(), strict=True):
        alike[size, total] += repeats
    return sum(math.lgamma(n_classes + 1) for n_classes in alike.values())
