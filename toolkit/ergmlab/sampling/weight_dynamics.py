"""Sweeps for weighted graphs: Gibbs where a weight's conditional law can be drawn from, and else Metropolis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.graphs.motifs import MAX_MOTIF_VERTICES, TRIANGLE, Motif, as_motif
from ergmlab.graphs.shapes import is_star
from ergmlab.measures.atomic import DiscreteMeasure, LogConcaveCounts
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Gamma, Normal, Uniform
from ergmlab.measures.discrete import Geometric, Poisson
from ergmlab.measures.with_density import ContinuousMeasure
from ergmlab.sampling import weight_kernels as kernels
from ergmlab.sampling.batches import WeightBatch, to_matrices
from ergmlab.sampling.dynamics import Dynamics, States
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.rooted import plan_table
from ergmlab.sampling.tilts import cumulants, log_ratios, tilted_draws

_CYCLE = as_motif("C4")
_MOST_ATOMS = 32
_LARGEST_INVERTED_MEAN = 1000
_NOISE_SIZE = 1 << 16


class WeightDynamics(Dynamics):
    base: Measure

    def __init__(self, motifs: tuple[Motif, ...], n: int, base: Measure) -> None:
        super().__init__(motifs, n, base)
        self._scales = np.array([float(n) ** (2 - motif.n_vertices) for motif in motifs])
        self._degree = max(map(_degree_in_one_weight, motifs), default=1)
        self._mapped = [motif for motif in motifs if not is_star(motif) and motif not in (TRIANGLE, _CYCLE)]
        self._plans = plan_table(self._mapped)
        self._family, self._law = _conditional_family(base, self._degree)
        self._proposes = self._family == kernels.METROPOLIS
        if self._proposes and self._degree <= 2 and not self._mapped:
            self._family = kernels.QUADRATIC_METROPOLIS
        self.description = "Metropolis sweeps with proposals from the tilted base" if self._proposes else "Gibbs sweeps"
        self.state_bytes = 8 * n * n
        maps = sum(4 * float(n) ** (size - 2) for size in self._plans[:, MAX_MOTIF_VERTICES + 1].tolist())
        products = n * (0.2 * (TRIANGLE in motifs) + (_CYCLE in motifs))
        draw = 100 if self._family == kernels.POISSON else 30 + 10 * self._law.shape[1]
        self.sweep_seconds = 1e-9 * (20 + self.n_pairs * (draw + products + maps))

    def states(self, matrices: NDArray[Any]) -> States:
        return np.array(matrices, float, order="C")

    def batch(self, states: States) -> WeightBatch:
        return WeightBatch(states.reshape(-1, self.n, self.n))

    def advance(
        self, states: States, beta: Floats, tilts: Sequence[float], n_records: int, thin: int, job: Job
    ) -> tuple[States, int]:
        kept = np.empty((len(states), n_records, self.n, self.n))
        moves, total = 0, n_records * thin
        stride = max(1, _NOISE_SIZE // (len(states) * self.n_pairs))
        for first in range(0, total, stride):
            last = min(first + stride, total)
            noise = self._noise(len(states), last - first, tilts, job)
            moves += self._sweep(states, kept, (first, last, thin), job.keys(len(states)), beta, noise, job)
        return kept, moves

    def independent(self, tilts: Floats, job: Job) -> States:
        return to_matrices(self.n, tilted_draws(self.base, tilts, self.n_pairs, job.rng))

    def mirrored(self, states: States) -> tuple[States, Floats] | None:
        low, high = map(float, self.base.support)
        total = 0.0 if low == -high else low + high
        # Rounding must not carry an atom off the support in one direction only.
        if not math.isfinite(total) or (total and not isinstance(self.base, ContinuousMeasure | LogConcaveCounts)):
            return None
        weights = states[:, *np.triu_indices(self.n, 1)]
        return to_matrices(self.n, total - weights), log_ratios(self.base, total - weights, weights)

    def coupling_obstacle(self, beta: Floats) -> str | None:
        if self._family != kernels.ATOMS:
            return f"chains from the two extremes meet only if the base has at most {_MOST_ATOMS} values"
        terms = [(motif, value) for motif, value in zip(self.motifs, beta, strict=True) if motif.n_edges > 1]
        if any(value < 0 for _, value in terms):
            return "a weighted model with a negative coefficient past the edge's is not monotone"
        if self._law[0, 0] < 0 and any(motif.n_edges > 2 for motif, _ in terms):
            return "with negative weights, a motif of three or more edges is not monotone"
        return None

    def bounds(self, beta: Floats, keys: NDArray[np.uint64], n_sweeps: int, job: Job) -> States:
        extremes = self._law[0, [0, -1], None, None] * (1 - np.eye(self.n))
        states = np.tile(extremes, (len(keys), 1, 1))
        counters = np.repeat(keys, 2) - np.uint64(n_sweeps * self.n_pairs * int(kernels.STEP) % 2**64)
        noise = np.zeros(n_sweeps), np.empty(0)
        self._sweep(states, np.empty((0, 0, 0, 0)), (0, n_sweeps, n_sweeps + 1), counters, beta, noise, job)
        return states.reshape(len(keys), 2, self.n, self.n)

    def conditionals(self, matrix: Floats) -> Floats:
        found = np.empty((len(self.motifs), self.n_pairs, self._degree))
        for own, unit in zip(found, np.eye(len(self.motifs)), strict=True):
            kernels.fill_conditionals(self.states(matrix), self._terms(unit), self._work(), own)
        return found.transpose(1, 0, 2)

    def _sweep(
        self, states: States, kept: States, clock: tuple[int, int, int], keys: Any, beta: Floats, noise: Any, job: Job
    ) -> int:
        terms, law = self._terms(beta), self._law.copy()
        moves = kernels.sweep(states, kept, clock, keys, terms, self._work(), self._family, law, noise, job.stop)
        job.require_running()
        return moves

    def _terms(self, beta: Floats) -> tuple[Any, ...]:
        scaled = dict(zip(self.motifs, (beta * self._scales).tolist(), strict=True))
        by_leaves = {motif.n_edges: value for motif, value in scaled.items() if is_star(motif)}
        stars = np.array([by_leaves.get(leaves, 0.0) for leaves in range(max([2, *by_leaves]) + 1)])
        position, _, orbit = self._plans[:, MAX_MOTIF_VERTICES:].T
        weights = orbit * np.array([scaled[motif] for motif in self._mapped])[position]
        used = weights != 0
        return stars, scaled.get(TRIANGLE, 0.0), scaled.get(_CYCLE, 0.0), self._plans[used], weights[used]

    def _work(self) -> tuple[Any, ...]:
        length = max(self._degree, 3 if self._mapped else 2) + 1
        scratch = *np.empty((2, MAX_MOTIF_VERTICES), np.int64), np.empty(MAX_MOTIF_VERTICES)
        return np.empty(self.n), np.empty(self.n), np.zeros(length), scratch

    def _noise(self, n_states: int, n_sweeps: int, tilts: Sequence[float], job: Job) -> tuple[Floats, Floats]:
        size = n_states * n_sweeps * self.n_pairs
        if self._proposes:
            near = _proposal_tilts(self.base, tuple(tilts), self.n)
            chosen = near[job.rng.integers(len(near), size=n_sweeps)]
            return chosen, tilted_draws(self.base, np.tile(chosen, n_states), self.n_pairs, job.rng).ravel()
        if self._family == kernels.GAMMA:
            return np.zeros(n_sweeps), job.rng.standard_gamma(self._law[0, 0], size)
        return np.zeros(n_sweeps), job.rng.standard_normal(size * (self._family == kernels.NORMAL))


@lru_cache(maxsize=256)
def _proposal_tilts(base: Measure, tilts: tuple[float, ...], n: int) -> Floats:
    """Flank each tilt as widely as a pair's own field varies, so that the proposals reach the conditional tails."""
    low, high = map(float, base.cgf_domain)
    near = []
    for tilt in tilts:
        sd = max(math.sqrt(cumulants(base, tilt)[2]), 1.0 if isinstance(base, DiscreteMeasure) else 1e-150)
        reach = min(1.0, 6 / n) / sd
        near += [max(tilt - reach, (tilt + low) / 2), tilt, tilt, min(tilt + reach, (tilt + high) / 2)]
    return np.array(near)


def _degree_in_one_weight(motif: Motif) -> int:
    """Return the most edges that one map can send to a single pair, or a bound on it: the largest cut."""
    if motif.degrees[-1] == motif.n_vertices - 1:
        return 1
    sides = (side for size in range(1, motif.n_vertices) for side in combinations(range(motif.n_vertices), size))
    return max(sum((i in side) != (j in side) for i, j in motif.edges) for side in sides)


def _conditional_family(base: Measure, degree: int) -> tuple[int, Floats]:
    """Choose how to draw from the base times exp(a polynomial of this degree), with the kernel's parameters."""
    if isinstance(base, DiscreteMeasure) and base.n_atoms and base.n_atoms <= _MOST_ATOMS:
        atoms = [(float(value), float(mass.log()), 0.0) for value, mass in base.atoms(0, base.n_atoms) if mass != 0]
        return kernels.ATOMS, np.array(atoms).T.copy()
    family, parameters = kernels.METROPOLIS, (0.0, 0.0)
    if isinstance(base, Normal) and degree <= 2:
        family, parameters = kernels.NORMAL, (float(base.mean), float(1 / base.variance))
    elif degree == 1:
        if isinstance(base, Uniform):
            family, parameters = kernels.UNIFORM, (float(base.a), float(base.b))
        elif isinstance(base, Poisson) and base.mu <= _LARGEST_INVERTED_MEAN:
            family, parameters = kernels.POISSON, (math.log(base.mu), 0.0)
        elif isinstance(base, Geometric):
            family, parameters = kernels.GEOMETRIC, (math.log1p(-base.p), 0.0)
        elif isinstance(base, Gamma):
            family, parameters = kernels.GAMMA, (float(base.shape), float(base.decay))
    return family, np.array([parameters])
