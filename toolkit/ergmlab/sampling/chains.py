"""Thinned draws from Markov chains that start far apart. A trial run sets burn-in and thinning, or refuses."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab._base.resources import n_threads, require_memory
from ergmlab.errors import ConvergenceError
from ergmlab.graphs.motifs import EDGE, TWO_STAR
from ergmlab.sampling.batches import Batch
from ergmlab.sampling.diagnostics import effective_sample_size, split_rhat
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import Job, run_jobs, shares
from ergmlab.sampling.phases import Phases, find_phases
from ergmlab.sampling.sampler import Draws, Keep, Kept, Sampler, Target

_GROUPS = 4
_TRIAL_RECORDS = 1024
_TRIAL_SECONDS = 6.0
_LEAST_TRIAL_STEPS = 256
_AGREEMENT = 1.05
_FAILURE = 1.2
_LEAST_SECONDS = 1e-6
"""Between draws. On the smallest graphs, more thinning than the trial asks for is all but free."""
_JUMP_SECONDS = 2e-4


@dataclass(frozen=True)
class Walk:
    """A step is one sweep, after a jump between phases if there are several. A job runs `width` chains at once."""

    phases: Phases
    width: int

    @classmethod
    def of(cls, target: Target) -> Walk:
        phases, seconds = find_phases(target), target.dynamics.sweep_seconds
        if len(phases) > 1:  # many chains share the overhead of a jump, and show phases that seldom trade
            return cls(phases, 4 * int(np.clip(_JUMP_SECONDS / seconds / 8, 1, 16)))
        return cls(phases, 1 if target.is_attractive else 2)

    @property
    def seconds(self) -> float:
        """The time for one step of one chain."""
        sweep = self.phases.target.dynamics.sweep_seconds
        return sweep if len(self.phases) == 1 else 2 * sweep + _JUMP_SECONDS / self.width

    def start(self, job: Job) -> States:
        states = self.phases.starts(range(job.index * self.width, (job.index + 1) * self.width), job)
        if len(self.phases) > 1:  # let each chain find its phase, so that only a fair jump takes it out
            target = self.phases.target
            target.dynamics.advance(states, target.beta, self.phases.tilts, 1, 8, job)
        return states

    def advance(self, states: States, n_records: int, thin: int, job: Job) -> tuple[States, int]:
        """Return copies [records, chains] of the states, and the number of changes of one weight."""
        target, tilts = self.phases.target, self.phases.tilts
        if len(self.phases) == 1:
            kept, moves = target.dynamics.advance(states, target.beta, tilts, n_records, thin, job)
            return kept.swapaxes(0, 1), moves
        kept, moves = np.empty((n_records, *states.shape), states.dtype), 0
        for step in range(n_records * thin):
            self.phases.jump(states, job)
            moves += target.dynamics.advance(states, target.beta, tilts, 1, 1, job)[1]
            kept[step // thin] = states
        return kept, moves

    def records_at_once(self, thin: int) -> int:
        return max(1, self.phases.target.dynamics.batch_size(thin) // self.width)


class ChainSampler(Sampler):
    """Each call burns in new chains, so calls are independent of each other."""

    method = "gibbs"

    def __init__(self, walk: Walk, burn_in: int, thin: int) -> None:
        self._walk, self._burn_in, self._thin = walk, burn_in, thin
        dynamics = walk.phases.target.dynamics
        jumps = f" and jumps between {walk.phases}" if len(walk.phases) > 1 else ""
        self.description = (
            f"approximate draws from Markov chains of {dynamics.description}{jumps}; "
            f"burn-in {burn_in:,} sweeps, thinning {thin:,}"
        )
        self.seconds, self.stored_bytes = thin * walk.seconds, 16 * dynamics.n_pairs
        self.working_bytes = _working_bytes(walk)

    def thinned(self, factor: int) -> ChainSampler:
        return ChainSampler(self._walk, self._burn_in, factor * self._thin)

    def draw(self, n_samples: int, rng: np.random.Generator, keep: Keep[Kept]) -> Draws[Kept]:
        walk, dynamics = self._walk, self._walk.phases.target.dynamics
        quotas = shares(n_samples, walk.width * math.ceil(n_samples / (_GROUPS * walk.width)))

        def run(job: Job) -> tuple[list[Kept], list[Floats], float]:
            states, kept, means, moves, updates = walk.start(job), [], [], 0, 0
            walk.advance(states, 1, self._burn_in, job)
            for size in shares(quotas[job.index], walk.width * walk.records_at_once(self._thin)):
                records, moved = walk.advance(states, math.ceil(size / walk.width), self._thin, job)
                batch = dynamics.batch(np.ascontiguousarray(records).reshape(-1, *states.shape[1:])[:size])
                kept.append(keep(batch, job))
                means.append(batch.density(EDGE))
                moves, updates = moves + moved, updates + len(records) * walk.width * self._thin * dynamics.n_pairs
            return kept, means, moves / updates

        seconds = n_samples * self.seconds + len(quotas) * walk.width * self._burn_in * walk.seconds
        kept, means, rates = zip(*run_jobs(run, len(quotas), rng, seconds, "Drawing graphs"), strict=True)
        length = quotas[-1] // walk.width
        firsts = (np.arange(len(quotas))[:, None] * quotas[0] + np.arange(walk.width)).ravel()
        chains = firsts[:, None] + walk.width * np.arange(length)
        if length >= 50:
            rhat = split_rhat(np.concatenate([part for own in means for part in own])[chains, None])[0]
            if rhat > _FAILURE:
                raise _refusal(walk, rhat, float(np.mean(rates)), length * self._thin)
        return Draws([part for own in kept for part in own], chains, float(np.mean(rates)))


def chain_sampler(target: Target) -> ChainSampler:
    """Double a trial run until the second halves of all its chains agree, and hold enough independent draws."""
    walk, dynamics = Walk.of(target), target.dynamics
    n_chains = _GROUPS * walk.width
    require_memory(
        n_chains * dynamics.state_bytes + n_threads() * _working_bytes(walk), "running chains", "use fewer vertices"
    )
    rng, watched = np.random.default_rng(0), tuple(dict.fromkeys([EDGE, TWO_STAR, *target.model.motifs]))
    groups: dict[int, States] = {}

    def extend(n_steps: int) -> tuple[Floats, int, float]:
        stride = max(1, n_steps // _TRIAL_RECORDS)

        def run(job: Job) -> tuple[Floats, int]:
            if job.index not in groups:
                groups[job.index] = walk.start(job)
            found, moves = [], 0
            for size in shares(n_steps // stride, walk.records_at_once(stride)):
                records, moved = walk.advance(groups[job.index], size, stride, job)
                batch: Batch = dynamics.batch(np.ascontiguousarray(records))
                found.append(batch.densities(watched).reshape(size, walk.width, -1))
                moves += moved
            return np.concatenate(found).swapaxes(0, 1), moves

        traces, moves = zip(*run_jobs(run, _GROUPS, rng, n_chains * n_steps * walk.seconds, "Tuning"), strict=True)
        return np.concatenate(traces), stride, sum(moves) / (n_chains * n_steps * dynamics.n_pairs)

    least_seconds = 0.01 if len(walk.phases) == 1 else 0.3  # a light phase takes longer to show how slowly it trades
    done = int(2 ** np.clip(math.log2(least_seconds / (n_chains * walk.seconds)) // 1, 4, 10))
    history = [extend(done)[:2]]
    while True:
        trace, stride, rate = extend(done)
        done *= 2
        rhat, least = _worst(trace)
        length = trace.shape[1]
        if rhat < _AGREEMENT and least >= min(n_chains * max(12, length / 8), 50 * n_chains):
            break
        if done >= _LEAST_TRIAL_STEPS and 2 * done * n_chains * walk.seconds > _TRIAL_SECONDS:
            raise _refusal(walk, rhat, rate, done)
        history.append((trace, stride))
    thin = max(round(stride * n_chains * length / least), math.ceil(_LEAST_SECONDS / walk.seconds))
    settling = _settling_steps(history, trace)
    burn_in = 2 * int(settling.max()) + 8 * thin + 4
    if len(walk.phases) > 1:  # a light phase, which the trial saw only being left, forgets itself no faster than that
        from_extremes = np.arange(n_chains) % 4 < 2
        thin = max(thin, int(np.quantile(settling[from_extremes], 0.9)))
    return ChainSampler(walk, burn_in, thin)


def _worst(trace: Floats) -> tuple[float, float]:
    """Return the largest R-hat and least effective size. A statistic on which all chains agree exactly has settled."""
    varying = trace[:, :, np.ptp(trace, axis=(0, 1)) > 0]
    size = trace.shape[0] * trace.shape[1]
    return float(split_rhat(varying).max(initial=1)), float(effective_sample_size(varying).min(initial=size))


def _settling_steps(history: list[tuple[Floats, int]], settled: Floats) -> NDArray[np.int64]:
    """Return when each chain first came among the values that the chains took at the end."""
    low, high = np.quantile(settled, [0.005, 0.995], axis=(0, 1))
    times = np.cumsum([stride for trace, stride in history for _ in range(trace.shape[1])])
    early = np.concatenate([trace for trace, _ in history], axis=1)
    inside = ((low <= early) & (early <= high)).all(axis=2)
    inside[:, -1] = True
    return times[inside.argmax(axis=1)]


def _working_bytes(walk: Walk) -> float:
    dynamics = walk.phases.target.dynamics
    return (3 + 4 * (len(walk.phases) > 1)) * walk.width * dynamics.state_bytes + 3 * dynamics.n**2


def _refusal(walk: Walk, rhat: float, rate: float, n_steps: int) -> ConvergenceError:
    target = walk.phases.target
    if len(walk.phases) > 1:
        cause = f"It has {walk.phases}, and jumps between them are too rare to give each phase its weight"
    elif target.is_attractive:
        cause = "It is near a critical point, or its weights are stuck"
    else:
        cause = "The chains are stuck apart, as under symmetry breaking, where graphs freeze into blocks of vertices"
    return ConvergenceError(
        f"chains for {target.model} from different starts have not mixed after {n_steps:,} sweeps (R-hat {rhat:.3g}, "
        f"acceptance rate {rate:.2g}). {cause}; use fewer vertices or weaker coefficients"
    )
