"""The climb from candidate block models to local maxima of their lower bound on log Z_n, all of them at once.

Given the rest of the graph, the best law for a cell is the base times the exponential of a polynomial, whose
coefficients are the derivatives of the mean exponent in the cell's moments. Each step moves the logits of every cell
some way towards that law. A step that lowers the bound is undone, and a cell that overshoots takes shorter steps. Every
few steps the blocks take the best of the sizes nearby. A candidate whose cells all come to look alike has melted into a
constant phase, and is dropped.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np

from ergmlab._base.arrays import Floats, Integers, Mask
from ergmlab.sampling.phases.bins import Bins
from ergmlab.sampling.phases.blocks import BlockModel
from ergmlab.sampling.phases.expectations import Expectations
from ergmlab.sampling.phases.layout import Layout
from ergmlab.sampling.phases.phase import Phase

_MOST_ROUNDS = 24
_STEPS_IN_A_ROUND = 4
_STEPS_TO_SETTLE = 24
_SETTLED = 0.02
"""A gain in the bound, over one round, that is too small to matter."""
_ALIKE = 0.25
"""Cells whose means are within this many standard deviations of one weight look alike."""


@dataclass
class _Points:
    """Candidates along the first axis: their laws, their bounds with the blocks in one place, and the way uphill."""

    sizes: Integers
    logits: Floats
    chances: Floats
    moments: Floats
    entropies: Floats
    values: Floats
    drifts: Floats

    def select(self, chosen: Mask | Integers) -> _Points:
        return _Points(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def update(self, chosen: Mask, other: _Points) -> None:
        for field in fields(self):
            getattr(self, field.name)[chosen] = getattr(other, field.name)[chosen]


class Objective:
    """The mean exponent plus the entropy, for block models of one layout."""

    def __init__(self, expectations: Expectations, beta: Floats, bins: Bins) -> None:
        self.expectations = expectations
        self.layout = expectations.layout
        self.n = expectations.n
        self.bins = bins
        self._beta = beta
        self._coefficients = expectations.coefficients @ beta

    def on_grid(self, moments: Floats, entropies: Floats, sizes: Integers) -> Floats:
        """Return an array [laws, sizes], with every placement counted as if the blocks were sharp."""
        by_law = self.expectations.law_factors(moments) * self._coefficients
        exponents = by_law @ self.expectations.size_factors(sizes).T
        return exponents + entropies @ self.layout.pairs(sizes).T + self.layout.log_placements(sizes, self.n)

    def climb(self, sizes: Integers, logits: Floats) -> list[Phase]:
        """Return the distinct local maxima that are reached from these starts."""
        points = self._evaluate(sizes, logits)
        rates = np.full(logits.shape[:2], 0.5)
        phases: list[Phase] = []
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            before = points.values.copy()
            for _ in range(_STEPS_IN_A_ROUND):
                rates = self._step(points, rates)
            kept = self._distinct_and_structured(points)
            if not len(kept):
                break
            points, rates, before = points.select(kept), rates[kept], before[kept]
            sizes = self._best_sizes_nearby(points)
            is_resized = (sizes != points.sizes).any(axis=1)
            # Steps that were all undone gain nothing either, so a short step is given the time to be tried.
            has_gained = (points.values - before > _SETTLED) | ((points.values == before) & (rates.max(axis=1) < 0.1))
            goes_on = (is_resized | has_gained) & bool(rounds_left)
            phases += [self._phase(points, position) for position in np.flatnonzero(~goes_on).tolist()]
            if not goes_on.any():
                break
            points, rates = self._evaluate(sizes[goes_on], points.logits[goes_on]), rates[goes_on]
        return phases

    def settle(self, sizes: Integers, logits: Floats) -> tuple[Floats, Floats]:
        """Climb with the sizes held. Return the bounds with the blocks in one place, and the logits."""
        points = self._evaluate(sizes, logits)
        rates = np.full(logits.shape[:2], 0.5)
        for _ in range(_STEPS_TO_SETTLE):
            rates = self._step(points, rates)
        return points.values, points.logits

    def _evaluate(self, sizes: Integers, logits: Floats) -> _Points:
        chances, moments, entropies = self.bins.summarise(logits)
        monomials = self.expectations.law_factors(moments) * self.expectations.size_factors(sizes) * self._coefficients
        pairs = self.layout.pairs(sizes)
        values = monomials.sum(axis=1) + (pairs * entropies).sum(axis=1)
        polynomials = self.expectations.slopes(monomials, moments) / np.maximum(pairs, 1)[:, :, None]
        best_logits = self.bins.log_masses + polynomials @ self.bins.powers.T
        drifts = np.where(pairs[:, :, None] > 0, best_logits - logits, 0)
        values[~np.isfinite(values + drifts.sum(axis=(1, 2)))] = -np.inf
        return _Points(sizes, logits, chances, moments, entropies, values, drifts)

    def _step(self, points: _Points, rates: Floats) -> Floats:
        """Move the points uphill in place, and return the share of its drift that each cell should take next."""
        trial = self._evaluate(points.sizes, points.logits + rates[:, :, None] * points.drifts)
        rises = trial.values >= points.values - 1e-12 * np.abs(points.values)
        loss_rates = -np.einsum("pcb,pcb->pc", trial.drifts, trial.chances - points.chances)
        overshoots = loss_rates * self.layout.pairs(points.sizes) > _SETTLED / 10
        is_to_blame = ~rises[:, None] & (overshoots | ~overshoots.any(axis=1, keepdims=True))
        points.update(rises, trial)
        factors = np.select([is_to_blame, overshoots, rises[:, None]], [0.2, 0.6, 1.5], 1.0)
        return np.minimum(rates * factors, 1)

    def _distinct_and_structured(self, points: _Points) -> Integers:
        """Return the positions of the points that have not melted, and the highest among those that have met."""
        is_used = self.layout.pairs(points.sizes) > 0
        means = points.moments[:, :, 0]
        variances = (points.chances * (self.bins.middles - means[:, :, None]) ** 2).sum(axis=2)
        resolution = _ALIKE * np.sqrt((variances * is_used).max(axis=1)) + 0.01 * self.bins.unit
        spread = np.where(is_used, means, -np.inf).max(axis=1) - np.where(is_used, means, np.inf).min(axis=1)
        is_wanted = ((spread > resolution) | (self.layout.n_cells == 1)) & np.isfinite(points.values)
        rounded = np.round(np.arcsinh(means / self.bins.unit) * 20) * is_used
        highest: dict[bytes, int] = {}
        for position in np.argsort(-points.values):
            if is_wanted[position]:
                highest.setdefault(points.sizes[position].tobytes() + (rounded[position] + 0.0).tobytes(), position)
        return np.array(list(highest.values()), np.int64)

    def _best_sizes_nearby(self, points: _Points) -> Integers:
        nearby = _sizes_nearby(self.layout, points.sizes, self.n)
        by_law = self.expectations.law_factors(points.moments) * self._coefficients
        by_size = self.expectations.size_factors(nearby.reshape(-1, nearby.shape[2])).reshape(*nearby.shape[:2], -1)
        values = np.einsum("psm,pm->ps", by_size, by_law) + self.layout.log_placements(nearby, self.n)
        values += np.einsum("psc,pc->ps", self.layout.pairs(nearby), points.entropies)
        values[:, 0] += _SETTLED + 1e-12 * np.abs(values[:, 0])  # a tie keeps the present sizes
        return nearby[np.arange(len(nearby)), values.argmax(axis=1)]

    def _phase(self, points: _Points, position: int) -> Phase:
        """Return a point as a phase. If it is nearly a single graph, that graph can give the better bound."""
        sizes, logits = points.sizes[position], points.logits[position]
        found = [self._phase_of(sizes, logits)]
        is_used = self.layout.pairs(sizes) > 0
        if (points.chances[position].max(axis=1) > 0.9)[is_used].all():
            is_mode = np.arange(logits.shape[1]) == logits.argmax(axis=1, keepdims=True)
            found.append(self._phase_of(sizes, np.where(is_mode, 0, -1e4)))
        return max(found, key=lambda phase: phase.bound(self._beta))

    def _phase_of(self, sizes: Integers, logits: Floats) -> Phase:
        chances, moments, entropies = self.bins.summarise(logits)
        pairs = self.layout.pairs(sizes)
        blocks = BlockModel(self.layout, sizes, chances, self.bins)
        return Phase(
            statistics=self.expectations.means(moments[None], sizes[None])[0],
            entropy=float(pairs @ entropies) + blocks.placement_entropy(),
            mean_weight=float(pairs @ moments[:, 0] / pairs.sum()),
            blocks=blocks,
        )


def _sizes_nearby(layout: Layout, sizes: Integers, n: int) -> Integers:
    """Return possible sizes [candidates, moves, sizes]. The first move leaves them as they are."""
    directions = _directions(layout)
    present = sizes[:, None]
    # Beside single vertices, move shares of the smallest block concerned, so that large blocks settle in a few rounds.
    smallest = np.where(directions != 0, present, n).min(axis=2, keepdims=True)
    moved = [present, *(present + directions * (1 + smallest // parts) for parts in (n + 1, 24, 5))]
    if layout.n_repeated:
        for change in (-1, 1):  # one copy more or fewer, on about the same vertices
            shared = present.copy()
            shared[..., -1] = np.maximum(shared[..., -1] + change, 1)
            shared[..., : layout.n_repeated] = present[..., : layout.n_repeated] * present[..., -1:] // shared[..., -1:]
            moved.append(shared)
    nearby = layout.filled(np.concatenate(moved, axis=1), n)
    return np.where(layout.is_possible(nearby)[:, :, None], nearby, present)


@lru_cache(maxsize=16)
def _directions(layout: Layout) -> Integers:
    """Return the ways to change the sizes: one of them alone, or one block at the cost of another."""
    units = np.eye(layout.n_blocks + 1, dtype=np.int64)
    blocks = units[: layout.n_blocks - 1]
    alone = [*blocks, *units[-1:] * bool(layout.n_repeated)]
    exchanges = [first - second for k, first in enumerate(blocks) for second in blocks[:k]]
    directions = np.array(alone + exchanges)
    return np.concatenate([directions, -directions])
