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

import numpy as np

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.caching import cached_property
from ergmlab.sampling.phases.bins import Bins
from ergmlab.sampling.phases.layout import Layout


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
        blocks, copies = self._classes()
        counts = self.sizes[blocks]
        cells = self.layout.cells(blocks[:, None], copies[:, None], blocks, copies)
        log_labellings = float(self.layout.log_placements(self.sizes, self.n)) + math.lgamma(self.sizes[-1] + 1)
        if (self.chances.max(axis=1) == 1).all():
            return max(0.0, log_labellings - _log_ambiguity(self.chances.argmax(axis=1)[cells], counts))
        shares = counts / self.n
        # Every copy is like the first, so only the first copy's vertices need be guessed.
        guessed = np.flatnonzero(copies == 0)
        guessed_shares = shares[guessed] * self.layout.multiplicities(self.sizes)[blocks[guessed]]
        roots = np.sqrt(self.chances)
        overlaps = np.minimum(roots @ roots.T, 1)
        n_earlier = np.arange(self.n)[:, None]
        losses = np.zeros(self.n)
        for own, share in zip(guessed, guessed_shares, strict=True):
            others = np.arange(len(blocks)) != own
            # How alike the weight to one more vertex is, for a vertex of this class and for one of each other class.
            likeness = overlaps[cells[own], cells[others]] @ (counts - ~others) / (self.n - 1)
            likeness, groups = np.unique(likeness.round(12) + 1e-12, return_inverse=True)
            odds = np.bincount(groups, np.sqrt(shares[others] / shares[own]))
            losses += 2 * share * np.log1p(likeness**n_earlier @ odds)
        doubt = np.minimum(losses, -shares @ np.log(shares)).sum()
        return max(0.0, float(log_labellings - doubt))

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
        return "graphs split into blocks" if any(first == second for first, second in ends) else "bipartite graphs"


def _log_ambiguity(weights: Integers, counts: Integers) -> float:
    """Bound the log of the number of labellings that give one graph, with these weights between classes of vertices.

    If no two vertices of different classes are twins, a symmetry of the graph maps each class onto a class, and that
    one has the same size and the same total weight.
    """
    itself = np.eye(len(counts), dtype=int)
    for own, row in enumerate(weights):
        third_vertices = counts - itself[own] - itself
        if (~((weights != row) & (third_vertices > 0)).any(axis=1)).sum() > 1:
            return math.inf
    totals = (weights * (counts - itself)).sum(axis=1)
    return sum(math.lgamma(alike + 1) for alike in Counter(zip(counts.tolist(), totals.tolist(), strict=True)).values())
