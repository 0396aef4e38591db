"""Exact independent draws by coupling from the past (Propp and Wilson, 1996).

A lower and an upper bound on every chain are run with one stream of random numbers, from some time in the past until
time 0. If they have met by then, every chain started earlier is at that same graph, so it is an exact draw. If not, the
run starts twice as far back, and replays the same numbers over the later sweeps. Whether there are such bounds is for
the dynamics to say, from the terms' change tables. Nothing here assumes that the vertices are alike.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Mask
from ergmlab.errors import ConvergenceError
from ergmlab.sampling.batches import Batch
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import Job, run_jobs
from ergmlab.sampling.sampler import IndependentSampler, Target

_MANY_PAIRS = 10_000
_MOST_HORIZONS = 256
_LEAST_SWEEPS_TRIED = 128
_SHARE_TO_MEET = 0.75  # fewer would waste time on second attempts, and more on needless sweeps
_TRIAL_SECONDS = 0.005


class PerfectSampler(IndependentSampler):
    """Draws whose first attempt starts `horizon` sweeps back, which is enough for most.

    The time to meet has a geometric tail, so a draw all but never needs 256 horizons. If one does, the whole call
    fails: to drop that draw would bias the others.
    """

    method = "perfect"

    def __init__(self, target: Target, horizon: int) -> None:
        self._target = target
        self._horizon = horizon
        dynamics = target.dynamics
        sweeps_per_draw = 3 * horizon  # two bounds, and some second attempts
        self.description = f"exact independent draws, by coupling from the past over about {horizon:,} sweeps"
        self.vertices = target.vertices
        self.seconds = sweeps_per_draw * dynamics.sweep_seconds
        self.batch_size = dynamics.batch_size(sweeps_per_draw)
        self.stored_bytes = 16 * dynamics.n_pairs
        self.working_bytes = 4 * dynamics.state_bytes + 2 * target.n**2

    def _batch(self, size: int, job: Job) -> Batch:
        keys = job.keys(size)
        n_sweeps = self._horizon
        states, have_met = _couple(self._target, keys, n_sweeps, job)
        while not have_met.all():
            if n_sweeps >= _MOST_HORIZONS * self._horizon:
                raise ConvergenceError(f"a draw did not couple in {n_sweeps:,} sweeps; use method='gibbs'")
            n_sweeps *= 2
            apart = np.flatnonzero(~have_met)
            states[apart], have_met[apart] = _couple(self._target, keys[apart], n_sweeps, job)
        return self._target.dynamics.batch(states)


def perfect_sampler(target: Target, seconds: float) -> PerfectSampler:
    """Find the horizon by trials, or say why there is none that costs under `seconds`, or else 128 sweeps.

    The trials have seeds of their own, so the horizon is independent of the draws and cannot bias them.
    """
    dynamics = target.dynamics
    if obstacle := dynamics.coupling_obstacle(target.beta):
        raise _refusal(target, obstacle)
    horizon = max(2, int(math.log(dynamics.n_pairs) / 2))  # the last pair to agree takes about log(pairs) sweeps
    longest = max(_LEAST_SWEEPS_TRIED, seconds / dynamics.sweep_seconds)
    while horizon <= longest:
        if _share_coupled(target, horizon) >= _SHARE_TO_MEET:
            return PerfectSampler(target, horizon)
        horizon += max(1, horizon // 3) if horizon < 24 else horizon  # small steps only while trials are cheap
    cause = "its terms are too strong, or it is near a critical point"
    raise _refusal(target, f"the bounds from the two extremes stay apart for {horizon // 2:,} sweeps, as {cause}")


def _share_coupled(target: Target, horizon: int) -> float:
    seconds_each = 2 * horizon * target.dynamics.sweep_seconds
    fewest = 2 if target.dynamics.n_pairs > _MANY_PAIRS else 4  # on large graphs the time to meet hardly varies
    n_trials = int(np.clip(_TRIAL_SECONDS / seconds_each, fewest, 64))

    def trial(job: Job) -> float:
        _, have_met = _couple(target, job.keys(n_trials), horizon, job)
        return float(have_met.mean())

    return run_jobs(trial, 1, np.random.default_rng(horizon), n_trials * seconds_each, "Trying to couple")[0]


def _couple(target: Target, keys: NDArray[np.uint64], n_sweeps: int, job: Job) -> tuple[States, Mask]:
    """Return the lower bound at time 0 for each key, and whether the upper bound equals it."""
    bounds = target.dynamics.bounds(target.beta, keys, n_sweeps, job)
    lower = bounds[:, 0].copy()
    return lower, (lower == bounds[:, 1]).all(axis=(1, 2))


def _refusal(target: Target, reason: str) -> ConvergenceError:
    return ConvergenceError(f"coupling from the past cannot sample {target.model}: {reason}; use method='gibbs'")
