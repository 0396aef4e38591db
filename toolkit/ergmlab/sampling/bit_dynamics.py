"""Gibbs sweeps for simple graphs, where the exponent is a sum of coefficients times counts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.graphs.motifs import EDGE, MAX_MOTIF_VERTICES, TRIANGLE, Motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.shapes import is_star
from ergmlab.measures.base import Measure
from ergmlab.sampling import bit_kernels
from ergmlab.sampling.batches import BitBatch, to_bits
from ergmlab.sampling.dynamics import Dynamics, States
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.rooted import plan_table
from ergmlab.sampling.tilts import log_odds

_MOST_UNROLLED_WORDS = 8


class BitDynamics(Dynamics):
    """For the counting measure, or a base with the two values 0 and 1."""

    description = "over-relaxed Gibbs sweeps"

    def __init__(self, motifs: tuple[Motif, ...], n: int, base: Measure | None) -> None:
        super().__init__(motifs, n, base)
        expansions = [homomorphism_expansion(motif) for motif in motifs]
        shapes = [shape for shape in dict.fromkeys(q for found in expansions for q in found) if shape.n_vertices <= n]
        stars = [EDGE, *(shape for shape in shapes if is_star(shape) and shape != EDGE)]
        searched = [shape for shape in shapes if not is_star(shape) and shape != TRIANGLE]

        def to_counts(chosen: Sequence[Motif]) -> Floats:
            ways = np.array([[found.get(shape, 0) for found in expansions] for shape in chosen], float)
            return ways.reshape(len(chosen), len(motifs)) * [float(n) ** (2 - motif.n_vertices) for motif in motifs]

        # Each of these turns beta into the coefficients of one kind of term.
        self._edge, self._triangle = to_counts([EDGE, TRIANGLE])
        leaves = [[math.comb(degree, star.n_edges - 1) for star in stars[1:]] for degree in range(n)]
        self._by_degree = np.array(leaves, float) @ to_counts(stars[1:])
        self._plans = plan_table(searched, once_each=True)
        position, size, orbit = self._plans[:, MAX_MOTIF_VERTICES:].T
        per_map = np.where(orbit < 0, 1, orbit / np.array([shape.automorphisms for shape in searched])[position])
        self._by_plan = per_map[:, None] * to_counts(searched)[position]

        self._log_odds = log_odds(base)
        self._words = math.ceil(n / 64)
        has_triangle = TRIANGLE in shapes
        fixed_words = (
            self._words if not searched and self._words <= (_MOST_UNROLLED_WORDS if has_triangle else 2) else 0
        )
        self._variant = (len(stars) > 1 or not has_triangle, has_triangle, bool(searched), fixed_words)
        self._is_tabled = [shape.n_vertices for shape in shapes if shape != EDGE] in ([], [3])
        self.state_bytes = 8 * n * self._words
        nodes = sum(
            (n / 4) ** (v - 3) / math.factorial(v - 3) if kind == -1 else (n / 2) ** (v - 3) / (8 if kind == -2 else 1)
            for v, kind in zip(size.tolist(), orbit.tolist(), strict=True)
        )
        self.sweep_seconds = 1e-9 * (
            20 + self.n_pairs * (3 + self._words * 0.4 * has_triangle + nodes * (10 + self._words))
        )

    def states(self, matrices: NDArray[Any]) -> States:
        return to_bits(matrices != 0)

    def batch(self, states: States) -> BitBatch:
        return BitBatch(states.reshape(-1, self.n, self._words))

    def advance(
        self, states: States, beta: Floats, tilts: Sequence[float], n_records: int, thin: int, job: Job
    ) -> tuple[States, int]:
        tables = np.zeros((2, self.n, 2))
        tables[:, :, 0] = fields = self._fields(beta)
        tables[0, 1:, 1], tables[1, :, 1] = -fields[0, :-1], -fields[1]
        kept = np.empty((len(states), n_records, self.n, self._words), np.uint64)
        if not self._is_tabled:
            cuts = bit_kernels.cut_table(bit_kernels.RELAXATION)
        elif self._variant[0]:  # a two-star's gain is linear in the degrees, so share their sum between the two ends
            halves = tables[0].repeat(2, axis=0)
            cuts = bit_kernels.chance_table(halves[:-1] + halves[1:])
        else:
            cuts = bit_kernels.chance_table(tables[1])
        sweep = bit_kernels.sweeper(*self._variant, self._is_tabled)
        keys, degrees = job.keys(len(states)), np.empty(self.n, np.uint64)
        moves = sweep(states, kept, thin, keys, tuple(tables), self._search(beta), cuts, degrees, job.stop)
        job.require_running()
        return kept, moves

    def independent(self, tilts: Floats, job: Job) -> States:
        chances = np.exp(-np.logaddexp(0, -tilts - self._log_odds))
        states = np.zeros((len(tilts), self.n, self._words), np.uint64)
        bit_kernels.toss_coins(states, chances, job.keys(len(tilts)))
        return states

    def mirrored(self, states: States) -> tuple[States, Floats]:
        return states ^ self._complete, self._log_odds * (self.n_pairs - 2.0 * BitBatch(states).count(EDGE))

    @cached_property
    def _complete(self) -> States:
        return to_bits(~np.eye(self.n, dtype=bool))

    def coupling_obstacle(self, beta: Floats) -> str | None:
        return None

    def bounds(self, beta: Floats, keys: NDArray[np.uint64], n_sweeps: int, job: Job) -> States:
        fields = self._fields(beta)
        falling = np.minimum(np.diff(fields, prepend=fields[:, :1]), 0).cumsum(axis=1)
        rising = fields[:, :1] + np.maximum(np.diff(fields, prepend=fields[:, :1]), 0).cumsum(axis=1)
        bounds = np.zeros((len(keys), 2, self.n, self._words), np.uint64)
        bounds[:, 1] = self._complete
        tables, degrees = tuple(np.stack([rising, falling], axis=2)), np.empty((2, self.n), np.uint64)
        couple = bit_kernels.coupler(*self._variant)
        couple(bounds, n_sweeps, keys, tables, self._search(beta), bit_kernels.cut_table(0.0), degrees, job.stop)
        job.require_running()
        return bounds

    def conditionals(self, matrix: Floats) -> Floats:
        adjacency, (low, high) = (matrix != 0).astype(float), np.triu_indices(self.n, 1)
        degrees, old = adjacency.sum(axis=1).astype(int), adjacency[low, high].astype(int)
        changes = self._edge + self._by_degree[degrees[low] - old] + self._by_degree[degrees[high] - old]
        if self._triangle.any():
            changes += (adjacency @ adjacency)[low, high, None] * self._triangle
        for column, unit in zip(changes.T, np.eye(len(self.motifs)), strict=True):
            if (self._by_plan @ unit).any():
                bit_kernels.searched_fields(self.states(matrix), self._search(unit), column)
        return changes[:, :, None]

    def _fields(self, beta: Floats) -> Floats:
        """Return the field's parts by the degree of one end, without the pair itself, and by common neighbours."""
        fields = np.array([self._by_degree @ beta, (self._triangle @ beta) * np.arange(self.n)])
        has_stars = self._variant[0]
        fields[0 if has_stars else 1] += (self._edge @ beta + self._log_odds) / (2 if has_stars else 1)
        return fields

    def _search(self, beta: Floats) -> tuple[NDArray[Any], ...]:
        weights = self._by_plan @ beta
        scratch = np.empty((MAX_MOTIF_VERTICES, self._words), np.uint64), np.empty(MAX_MOTIF_VERTICES, np.uint64)
        return self._plans[weights != 0], weights[weights != 0], *scratch
