"""The kernels from which the search climbs.

The known optimisers are of a few shapes: equal classes with few edges inside, separate cliques, and a kernel with one
small block added, such as a hub that is joined to everything or a dense core. Seeded random kernels cover the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from ergmlab._numerics.balls import to_ball
from ergmlab.graphs.motifs import EDGE
from ergmlab.limits.kernels.blocks import Blocks
from ergmlab.limits.kernels.coordinates import coordinate_for
from ergmlab.limits.kernels.problem import KernelProblem

_SMALL_BLOCK = 0.06
_LARGE_BLOCK = 0.35


class Starts:
    """Builds starts for one problem. `typical` is the tilt of a constant kernel that does well, if one is known."""

    def __init__(self, problem: KernelProblem, typical: float | None = None) -> None:
        coordinate = coordinate_for(problem.law)
        self._unit = coordinate.unit
        self._typical = coordinate.centre if typical is None else typical
        self._low = min(self._typical, coordinate.centre) - 2 * self._unit
        self._high = max(self._typical, coordinate.centre) + 2 * self._unit
        # A cell that no other motif uses takes the tilt of the edge term alone.
        edge = float(to_ball(problem.objective.get((EDGE,), 0)))
        self._unhindered = 2 * edge if problem.entropy and not problem.constraints else self._typical + self._unit
        self._rng = np.random.default_rng(0)

    def constants(self) -> list[Blocks]:
        return [_equal_blocks(1, tilt, tilt) for tilt in (self._typical, self._low, self._high)]

    def multipartite(self, n_blocks: int) -> Blocks:
        return _equal_blocks(n_blocks, self._low - 3 * self._unit, self._unhindered)

    def symmetric(self, n_blocks: int) -> Iterator[Blocks]:
        """Yield equal blocks that keep apart or stick together."""
        yield self.multipartite(n_blocks)
        yield _equal_blocks(n_blocks, self._low, self._high)
        yield _equal_blocks(n_blocks, self._high, self._low)
        if n_blocks % 2 == 0 and n_blocks > 2:  # or that each single out one partner
            for partner, others in ((self._low, self._high), (self._high, self._low)):
                apart = _equal_blocks(n_blocks, partner, others)
                yield Blocks(apart.tilts[::-1], apart.sizes)

    def grown(self, kernel: Blocks) -> Iterator[Blocks]:
        """Yield a kernel with one more block: a hub, a core or a loner; or a part or a copy of each kind of block."""
        low, high, typical = self._low, self._high, self._typical
        shapes = [(high, high, _SMALL_BLOCK), (high, typical, _LARGE_BLOCK), (low, low, _SMALL_BLOCK)]
        if len(kernel) == 1:
            shapes += [(low, high, _SMALL_BLOCK), (high, low, _SMALL_BLOCK), (high, low, 2 * _LARGE_BLOCK)]
        for inside, outside, size in shapes:
            tilts = np.pad(kernel.tilts, (0, 1), constant_values=outside)
            tilts[-1, -1] = inside
            yield Blocks(tilts, np.append(kernel.sizes * (1 - size), size))
        for block in _unlike_blocks(kernel):
            yield self._split(kernel, block)
            if len(kernel) > 1:
                yield _copied(kernel, block)

    def resized(self, kernel: Blocks) -> Iterator[Blocks]:
        """Yield the same pattern with one block twice as large as the others, or half as large."""
        for block, factor in product(_unlike_blocks(kernel), (2, 0.5)):
            sizes = np.where(np.arange(len(kernel)) == block, factor, 1.0)
            yield Blocks(kernel.tilts, sizes / sizes.sum())

    def random(self, n_blocks: int) -> Blocks:
        spread = self._unit * self._rng.choice([0.7, 1.5])
        noise = np.triu(self._rng.normal(size=(n_blocks, n_blocks)))
        tilts = self._rng.choice([self._typical, (self._low + self._high) / 2]) + spread * (noise + np.triu(noise, 1).T)
        return Blocks(tilts, self._rng.dirichlet(np.full(n_blocks, 3.0)))

    def _split(self, kernel: Blocks, block: int) -> Blocks:
        """Cut a block into two unequal parts, with more edges between them than inside."""
        order = [*range(len(kernel)), block]
        tilts = np.clip(kernel.tilts[np.ix_(order, order)], self._low - self._unit, self._high + self._unit)
        halves = np.ix_([block, -1], [block, -1])
        tilts[halves] += self._unit * np.array([[-1, 1], [1, -1]])
        sizes = kernel.sizes[order]
        sizes[[block, -1]] *= 0.6, 0.4
        return Blocks(tilts, sizes)


def _unlike_blocks(kernel: Blocks) -> list[int]:
    """Return one block of each size. Blocks of one size are nearly always mirror images."""
    return list(np.unique(kernel.sizes.round(4), return_index=True)[1])


def _copied(kernel: Blocks, block: int) -> Blocks:
    """Add a second block like this one, joined to it as it is joined to another."""
    order = [*range(len(kernel)), block]
    tilts = kernel.tilts[np.ix_(order, order)]
    tilts[block, -1] = tilts[-1, block] = kernel.tilts[block, block - 1]
    return Blocks(tilts, kernel.sizes[order] / kernel.sizes[order].sum())


def _equal_blocks(n_blocks: int, inside: float, between: float) -> Blocks:
    return Blocks(np.where(np.eye(n_blocks, dtype=bool), inside, between), np.full(n_blocks, 1 / n_blocks))
