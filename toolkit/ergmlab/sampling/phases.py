"""The phases of a model at its own size: the graphs with independent weights that fit it best, locally."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import ConvergenceError
from ergmlab.graphs.motifs import EDGE
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab.sampling.batches import Batch
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.sampler import Target
from ergmlab.sampling.steps import is_simple
from ergmlab.sampling.tilts import cumulants, tilted_draws

_MIRROR_SHARE = 0.4


@dataclass(frozen=True)
class Phases:
    """The tilt and mean weight of each phase in increasing order."""

    target: Target
    tilts: tuple[float, ...]
    means: tuple[float, ...]

    def __len__(self) -> int:
        return len(self.tilts)

    def __str__(self) -> str:
        return f"{len(self)} phases, with mean weights near {' and '.join(f'{mean:.3g}' for mean in self.means)}"

    def log_excess(self, batch: Batch) -> Floats:
        """Return, for [graphs, phases], the log of the model's weight over the graph's probability in the phase."""
        masses = [self.target.dynamics.n_pairs * cumulants(self.target.model.base, tilt)[0] for tilt in self.tilts]
        totals = batch.density(EDGE) * (self.target.n**2 / 2)
        return self.target.exponent(batch)[:, None] - np.outer(totals, self.tilts) + masses

    def jump(self, states: States, job: Job) -> None:
        """Take a Metropolis step that proposes a whole graph: the mirror image, or a draw from a random phase.

        A draw is seldom accepted if degrees vary much more than under independence. The mirror image keeps them.
        """
        dynamics = self.target.dynamics
        if job.rng.random() < _MIRROR_SHARE and (mirror := dynamics.mirrored(states)):
            old, new = self.target.exponent(dynamics.batch(np.concatenate([states, mirror[0]]))).reshape(2, -1)
            # Only half the chains try, or at a tie all would change sides in step.
            accepted = (job.rng.standard_exponential(len(states)) > old - new - mirror[1]) & (
                job.rng.random(len(states)) < 0.5
            )
            states[accepted] = mirror[0][accepted]
            return
        proposals = dynamics.independent(np.array(self.tilts)[job.rng.integers(len(self), size=len(states))], job)
        excess = self.log_excess(dynamics.batch(np.concatenate([states, proposals])))
        old, new = -np.logaddexp.reduce(-excess, axis=1).reshape(2, -1)
        accepted = job.rng.standard_exponential(len(states)) > old - new
        states[accepted] = proposals[accepted]

    def starts(self, chains: range, job: Job) -> States:
        """Return graphs as unlike each other as can be: each extreme, each inner phase, and two kinds of blocks."""
        n, dynamics, (low, high) = self.target.n, self.target.dynamics, self._extremes(job)
        most_parts = max(motif.n_vertices for motif in self.target.model.motifs) - 1
        states = []
        for chain in chains:
            kind, turn = chain % 4, chain // 4
            if kind > 1 and len(self) > 2 and turn % 2:
                states.append(dynamics.independent(np.array([self.tilts[1 + chain % (len(self) - 2)]]), job))
                continue
            # The blocks are uneven, so that chains in which no vertex can change its block disagree with the others.
            parts = ((most_parts if kind == 2 and turn % 2 else 2) * (np.arange(n) / n) ** 1.4).astype(np.int8)
            is_high = parts[:, None] != parts if kind == 2 else parts[:, None] == parts
            matrix = np.where(is_high if kind > 1 else np.full((n, n), kind == 1), high, low)
            np.fill_diagonal(matrix, 0)
            states.append(dynamics.states(matrix[None]))
        return np.concatenate(states)

    def _extremes(self, job: Job) -> tuple[Any, Any]:
        base = self.target.model.base
        if base is None or is_simple(base):
            return False, True
        draws = tilted_draws(base, np.array(self.tilts), 64, job.rng)
        low, high = map(float, base.support)
        return low if math.isfinite(low) else draws.min(), high if math.isfinite(high) else draws.max()


@lru_cache(maxsize=64)
def find_phases(target: Target) -> Phases:
    """Solve the scalar problem with each density's value at this n, which can differ from its limit by much."""
    model, n = target.model, target.n
    per_pair = Fraction(1, n * (n - 1))
    if is_simple(model.base):
        terms = [(q.n_edges, theta * q.max_count(n) * per_pair) for q, theta in model.count_coefficients().items()]
    else:
        terms = [
            (motif.n_edges, beta * (ways * q.max_count(n) * per_pair / n ** (motif.n_vertices - 2)))
            for motif, beta in model.terms
            for q, ways in homomorphism_expansion(motif).items()
        ]
    solution = solve(ScalarProblem(terms, model.base))
    if not solution.maximizers:
        raise ConvergenceError(
            f"no graph with independent weights fits {model} best, so chains have no safe start; "
            "bound the weights, as base.truncate(level) does"
        )
    peaks = solution.local_maximizers
    means = tuple(float(point.u) for point in peaks)
    return Phases(target, tuple(float(point.theta) for point in peaks), means)
