"""Exact independent draws by coupling from the past."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import ConvergenceError
from ergmlab.sampling.batches import Batch
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import Job, run_jobs
from ergmlab.sampling.sampler import IndependentSampler, Target

_LARGE = 10_000
"""With this many pairs, a failed trial costs more than a search for phases."""
_PATIENCE = 256


class PerfectSampler(IndependentSampler):
    """Run bounds on all chains from the past, twice as far each time, until they have met by time 0.

    Most draws need `horizon` sweeps. The time to meet has a geometric tail, so a draw all but never needs 256 times
    as many. If one does, the whole call fails: to drop that draw would bias the others.
    """

    method = "perfect"

    def __init__(self, target: Target, horizon: int) -> None:
        self._target, self._horizon, dynamics = target, horizon, target.dynamics
        self.vertices = target.vertices
        self.description = f"exact independent draws, by coupling from the past over about {horizon:,} sweeps"
        self.seconds, self.batch_size = 3 * horizon * dynamics.sweep_seconds, dynamics.batch_size(3 * horizon)
        self.stored_bytes, self.working_bytes = 16 * dynamics.n_pairs, 4 * dynamics.state_bytes + 2 * target.n**2

    def _batch(self, size: int, job: Job) -> Batch:
        keys, n_sweeps = job.keys(size), self._horizon
        states, met = _couple(self._target, keys, n_sweeps, job)
        while not met.all():
            if (n_sweeps := 2 * n_sweeps) > _PATIENCE * self._horizon:
                raise ConvergenceError(f"a draw did not couple in {n_sweeps // 2:,} sweeps; use method='gibbs'")
            waiting = np.flatnonzero(~met)
            states[waiting], met[waiting] = _couple(self._target, keys[waiting], n_sweeps, job)
        return self._target.dynamics.batch(states)


def perfect_sampler(target: Target, seconds: float) -> PerfectSampler:
    """Find the horizon by trials, or say why there is none that costs under `seconds`, or else 128 sweeps."""
    dynamics = target.dynamics
    if obstacle := dynamics.coupling_obstacle(target.beta):
        raise _refusal(target, obstacle)
    if dynamics.n_pairs > _LARGE and (phases := _several_phases(target)):
        raise _refusal(target, phases)
    horizon, longest = max(2, int(math.log(dynamics.n_pairs) / 2)), max(128, seconds / dynamics.sweep_seconds)
    while horizon <= longest:
        if _share_coupled(target, horizon) >= 0.75:
            return PerfectSampler(target, horizon)
        horizon += max(1, horizon // 3) if horizon < 24 else horizon
    cause = _several_phases(target) or "its terms pull too strongly, or it is near a critical point"
    raise _refusal(target, f"the bounds from the two extremes stay apart for {horizon // 2:,} sweeps, as {cause}")


def _share_coupled(target: Target, horizon: int) -> float:
    seconds = 2 * horizon * target.dynamics.sweep_seconds
    size = int(np.clip(0.005 / seconds, 2 if target.dynamics.n_pairs > _LARGE else 4, 64))

    def trial(job: Job) -> float:
        return float(_couple(target, job.keys(size), horizon, job)[1].mean())

    return run_jobs(trial, 1, np.random.default_rng(horizon), size * seconds, "Trying to couple")[0]


def _couple(target: Target, keys: NDArray[np.uint64], n_sweeps: int, job: Job) -> tuple[States, NDArray[np.bool_]]:
    bounds = target.dynamics.bounds(target.beta, keys, n_sweeps, job)
    return bounds[:, 0].copy(), (bounds[:, 0] == bounds[:, 1]).all(axis=(1, 2))


def _several_phases(target: Target) -> str | None:
    from ergmlab.sampling.phases import find_phases

    phases = find_phases(target)
    return f"it has {phases}" if len(phases) > 1 else None


def _refusal(target: Target, reason: str) -> ConvergenceError:
    return ConvergenceError(f"coupling from the past cannot sample {target.model}: {reason}; use method='gibbs'")
