"""Chains at float coefficients from given graphs, for fitting. Nothing here checks for phases or a finite Z_n.

- ``dynamics_for(motifs, n, base)`` is cached and cheap. Its ``states(matrices)`` makes one chain for each adjacency
  matrix, ``conditionals(matrix)`` gives each pair's change statistics, and ``sweep_seconds`` is the cost of a sweep.
- ``run_chains(dynamics, beta, states, n_draws, rng)`` moves `states` on in place, so the next call continues them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arrays import Floats
from ergmlab.errors import LimitError
from ergmlab.graphs.motifs import EDGE, TWO_STAR, Motif
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.base import Measure
from ergmlab.sampling.dynamics import Dynamics, States
from ergmlab.sampling.jobs import Job, run_jobs, shares

MAX_DENSE_VERTICES = 20_000


@dataclass(frozen=True)
class Trace:
    """The densities [chains, draws, motifs] along some chains, and the share of updates that changed a weight."""

    densities: Floats
    acceptance_rate: float


def is_simple(base: Measure | None) -> bool:
    """Tell whether a base gives simple graphs, with both values of a pair possible."""
    return base is None or (isinstance(base, DiscreteMeasure) and base.n_atoms == 2 and base.support == (0, 1))


def is_gaussian(motifs: Sequence[Motif], base: Measure | None) -> bool:
    """Tell whether the weights are jointly normal: edges and two-stars on a Normal base."""
    if base is None or not set(motifs) <= {EDGE, TWO_STAR}:
        return False
    from ergmlab.measures.continuous import Normal

    return isinstance(base, Normal)


def require_dense_size(n: int) -> None:
    if n > MAX_DENSE_VERTICES:
        raise LimitError(
            f"n_vertices={n:,} is past the limit of {MAX_DENSE_VERTICES:,} vertices for a dense sampler; "
            "only simple graphs with independent edges can be larger"
        )


@lru_cache(maxsize=64)
def dynamics_for(motifs: tuple[Motif, ...], n: int, base: Measure | None = None) -> Dynamics:
    """Return the updates for a family of models on two or more vertices."""
    require_dense_size(n)
    if base is None or is_simple(base):
        from ergmlab.sampling.bit_dynamics import BitDynamics

        return BitDynamics(motifs, n, base)
    from ergmlab.sampling.weight_dynamics import WeightDynamics

    return WeightDynamics(motifs, n, base)


def run_chains(
    dynamics: Dynamics,
    beta: ArrayLike,
    states: States,
    n_draws: int,
    rng: np.random.Generator,
    *,
    thin: int = 1,
    burn_in: int = 0,
    tilts: Sequence[float] = (0.0,),
) -> Trace:
    """Take `n_draws` from each chain, `thin` sweeps apart, after `burn_in` sweeps.

    Metropolis proposals come from the base at about the `tilts`, which affect speed alone.

    Examples
    --------
    >>> from ergmlab.graphs.motifs import as_motif
    >>> from ergmlab.sampling.diagnostics import split_rhat
    >>> dynamics = dynamics_for((as_motif("edge"), as_motif("triangle")), 16)
    >>> states = dynamics.states(np.zeros((4, 16, 16)))
    >>> trace = run_chains(dynamics, [-0.8, 0.4], states, 500, np.random.default_rng(0), burn_in=20)
    >>> trace.densities.shape, bool(split_rhat(trace.densities).max() < 1.05)
    ((4, 500, 2), True)
    """
    coefficients = np.asarray(beta, float)
    seconds = len(states) * (burn_in + n_draws * thin) * dynamics.sweep_seconds
    groups = np.array_split(states, min(len(states), 8, 1 + int(seconds / 0.01)))

    def run(job: Job) -> tuple[Floats, int]:
        own, found, moves = groups[job.index], [], 0
        if burn_in:
            dynamics.advance(own, coefficients, tilts, 1, burn_in, job)
        for size in shares(n_draws, max(1, dynamics.batch_size(thin) // len(own))):
            kept, moved = dynamics.advance(own, coefficients, tilts, size, thin, job)
            found.append(dynamics.batch(kept).densities(dynamics.motifs).reshape(len(own), size, -1))
            moves += moved
        return np.concatenate(found, axis=1), moves

    densities, moves = zip(*run_jobs(run, len(groups), rng, seconds, "Running chains"), strict=True)
    return Trace(np.concatenate(densities), sum(moves) / (len(states) * n_draws * thin * dynamics.n_pairs))
