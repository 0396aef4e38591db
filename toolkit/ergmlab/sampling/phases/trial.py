"""The trial run that shows whether chains mix, and sets their burn-in and thinning.

Chains from far-apart starts run for twice as long each round, until the second halves of all of them agree and hold
enough independent draws. A chain that is caught in a phase which the search has weighed and found negligible says
nothing about the model, so the trial begins again with that chain in the heaviest phase. Any other disagreement is a
refusal.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.resources import memory_on_threads, require_memory
from ergmlab.sampling.diagnostics import effective_sample_size, split_rhat
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import Job, run_jobs, shares
from ergmlab.sampling.phases.starts import (
    is_in_a_light_phase,
    is_stuck_at_light_graphs,
    resembled_light_phase,
    start_in,
)
from ergmlab.sampling.phases.walk import N_GROUPS, Walk

_MOST_RECORDS = 1024
_MOST_SECONDS = 6.0
_LEAST_STEPS_TO_REFUSE = 256
_LEAST_STEPS_TO_BE_CAUGHT = 64
_AGREEMENT = 1.05
_LEAST_SECONDS = 1e-6
"""Between draws. On the smallest graphs, more thinning than the trial asks for is all but free."""


@dataclass(frozen=True)
class Schedule:
    """Steps before the first draw and between draws, and whether some chains of the trial had to be started again."""

    burn_in: int
    thin: int
    has_traps: bool = False


@dataclass(frozen=True)
class _Round:
    """The watched statistics [chains, records, names], recorded every `stride` steps."""

    trace: Floats
    stride: int
    acceptance_rate: float


def run_trial(walk: Walk, patience: float = 1) -> Schedule:
    """Return a schedule on which the chains mix, or raise `ConvergenceError`. The trial has a seed of its own.

    `patience` is the share of the usual work to spend before refusing.
    """
    n_chains = len(walk.starts)
    needed = n_chains * walk.target.dynamics.state_bytes + memory_on_threads(walk.working_bytes, N_GROUPS)
    require_memory(needed, "running chains", "use fewer vertices")
    rng = np.random.default_rng(0)
    groups: dict[int, States] = {}
    least_seconds = 0.3 if walk.has_jumps else 0.01  # a light phase takes longer to show how slowly it trades
    n_steps = int(2 ** np.clip(math.log2(least_seconds / (n_chains * walk.seconds)) // 1, 4, 10))
    earlier = [_run(walk, groups, n_steps, rng)]
    while True:
        last = _run(walk, groups, n_steps, rng)
        n_steps *= 2
        rhat, least_size = _worst(last.trace)
        if rhat < _AGREEMENT and least_size >= n_chains * np.clip(last.trace.shape[1] / 8, 12, 50):
            return _schedule(walk, earlier, last, least_size)
        if n_steps >= _LEAST_STEPS_TO_BE_CAUGHT and walk.phases.structured:
            caught = _in_light_phases(walk, last)
            if not caught and walk.block_moves and n_steps >= _LEAST_STEPS_TO_REFUSE:
                caught = _stuck_at_light_graphs(walk, groups, rng) or _in_light_constant_phases(walk, last)
            # A chain that began in a heavy phase is never excused: either the bounds mislead, or its blocks are frozen.
            if caught and not caught & walk.anchored:
                return replace(run_trial(_started_again(walk, caught), patience), has_traps=True)
        if n_steps >= _LEAST_STEPS_TO_REFUSE and 2 * n_steps * n_chains * walk.seconds > patience * _MOST_SECONDS:
            raise walk.failure_to_mix(rhat, last.acceptance_rate, n_steps)
        earlier.append(last)


def _run(walk: Walk, groups: dict[int, States], n_steps: int, rng: np.random.Generator) -> _Round:
    """Continue the chains whose states `groups` holds, or start them."""
    dynamics = walk.target.dynamics
    stride = max(1, n_steps // _MOST_RECORDS)

    def run_group(job: Job) -> tuple[Floats, int]:
        if job.index not in groups:
            groups[job.index] = walk.start(job)
        values = []
        moves = 0
        for n_records in shares(n_steps // stride, walk.records_at_once(stride)):
            records, moved = walk.advance(groups[job.index], n_records, stride, job)
            values.append(dynamics.batch(records).values(walk.watched).reshape(n_records, walk.width, -1))
            moves += moved
        return np.concatenate(values).swapaxes(0, 1), moves

    n_sweeps = len(walk.starts) * n_steps
    traces, moves = zip(*run_jobs(run_group, N_GROUPS, rng, n_sweeps * walk.seconds, "Tuning"), strict=True)
    return _Round(np.concatenate(traces), stride, sum(moves) / (n_sweeps * dynamics.n_updates))


def _worst(trace: Floats) -> tuple[float, float]:
    """Return the largest R-hat and least effective size. A statistic on which all chains agree exactly has settled."""
    varying = trace[:, :, np.ptp(trace, axis=(0, 1)) > 0]
    size = trace.shape[0] * trace.shape[1]
    return float(split_rhat(varying).max(initial=1)), float(effective_sample_size(varying).min(initial=size))


def _in_light_phases(walk: Walk, last: _Round) -> set[int]:
    """Return the chains that are caught in a phase which the search found to be negligible."""
    means = last.trace[:, :, : len(walk.target.beta)].mean(axis=1)
    return {chain for chain, mean in enumerate(means) if is_in_a_light_phase(walk.phases, mean)}


def _in_light_constant_phases(walk: Walk, last: _Round) -> set[int]:
    """Return the chains in a constant phase that its bound leaves in doubt, but that annealing finds negligible."""
    from ergmlab.sampling.block_annealing import is_negligible

    means = last.trace[:, :, : len(walk.target.beta)].mean(axis=1)
    resembled = [resembled_light_phase(walk.phases, mean) for mean in means]
    return {
        chain
        for chain, phase in enumerate(resembled)
        if phase and phase in walk.phases.constants and is_negligible(walk.target, phase, walk.phases.lower_bound)
    }


def _stuck_at_light_graphs(walk: Walk, groups: dict[int, States], rng: np.random.Generator) -> set[int]:
    """Return the chains from far-apart starts that froze into a negligible pattern which the search does not list."""
    states = np.concatenate([groups[index] for index in range(N_GROUPS)])
    chains = sorted(set(range(len(states))) - walk.anchored)

    def is_stuck(job: Job) -> bool:
        return is_stuck_at_light_graphs(walk.target, walk.phases, states[chains[job.index]], job)

    return set(compress(chains, run_jobs(is_stuck, len(chains), rng, 100 * len(chains) * walk.seconds, "Tuning")))


def _started_again(walk: Walk, caught: set[int]) -> Walk:
    """Return the walk with a start in the heaviest phase for each of these chains."""
    heaviest = start_in(walk.target, walk.phases.heavy[0])
    starts = tuple(heaviest if chain in caught else start for chain, start in enumerate(walk.starts))
    return replace(walk, starts=starts, anchored=walk.anchored | caught)


def _schedule(walk: Walk, earlier: list[_Round], last: _Round, least_size: float) -> Schedule:
    n_chains, n_records, _ = last.trace.shape
    autocorrelation_time = round(last.stride * n_chains * n_records / least_size)
    thin = max(autocorrelation_time, math.ceil(_LEAST_SECONDS / walk.seconds))
    settling = _settling_steps(earlier, last.trace)
    # With moves of blocks the draws start at planted blocks, and need not wait as the most uneven starts did.
    burn_in = 2 * int(np.median(settling) if walk.block_moves else settling.max()) + 8 * thin + 4
    # A rare phase, which the trial saw only being left, forgets itself no faster than that.
    if walk.has_jumps:
        from_extremes = np.arange(n_chains) % 4 < 2  # see `far_apart_starts`
        thin = max(thin, int(np.quantile(settling[from_extremes], 0.9)))
    return Schedule(burn_in, thin)


def _settling_steps(earlier: list[_Round], settled: Floats) -> Integers:
    """Return when each chain first came among the values that the chains took at the end."""
    low, high = np.quantile(settled, [0.005, 0.995], axis=(0, 1))
    times = np.cumsum([own.stride for own in earlier for _ in range(own.trace.shape[1])])
    early = np.concatenate([own.trace for own in earlier], axis=1)
    is_inside = ((low <= early) & (early <= high)).all(axis=2)
    is_inside[:, -1] = True
    return times[is_inside.argmax(axis=1)]
