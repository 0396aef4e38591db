"""log Z_n by annealed importance sampling, from each phase's graph with independent weights."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ergmlab._base.arguments import Seed, to_generator
from ergmlab._base.arrays import Floats
from ergmlab._base.result import Result
from ergmlab.errors import ConvergenceError
from ergmlab.exact.partition import log_partition
from ergmlab.graphs.motifs import EDGE
from ergmlab.models.ergm import Model
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.jobs import Job, run_jobs, shares
from ergmlab.sampling.phases import Phases, find_phases
from ergmlab.sampling.sampler import Target
from ergmlab.sampling.steps import dynamics_for, is_gaussian

_ROUNDING = 1e-12
_TRIAL_RUNS, _LEAST_RUNS, _MOST_RUNS = 64, 128, 16_384
_AMPLE_RUNS = 4096
_SECONDS, _MOST_SECONDS = 0.5, 30.0
_STEP_SECONDS = 1e-4
_EVEN, _TOO_UNEVEN = 0.4, 1.5
"""Bounds on the variance of one run's weight over its squared mean: to end the trials, and to give any answer."""


@dataclass(frozen=True, kw_only=True, repr=False)
class PartitionEstimate(Result):
    """An estimate of log Z_n with its standard error. For a closed form, `stderr` allows for rounding alone."""

    value: float
    stderr: float
    method: str

    def _title(self) -> str:
        return "Estimate of log Z_n"

    def _rows(self) -> list[tuple[str, object]]:
        return [("value", self.value), ("standard error", f"{self.stderr:.2g}"), ("method", self.method)]


def estimate_log_partition(model: Model, rng: Seed = None) -> PartitionEstimate:
    """Estimate log Z_n, in the convention of `log_partition`.

    Each phase's share of Z_n is annealed from independent weights with the same mean, so no run crosses a transition.
    The runs are independent and their weights are unbiased for Z_n; the standard error comes from their spread.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
    rng : int or numpy.random.Generator, optional

    Returns
    -------
    PartitionEstimate

    Raises
    ------
    InputError
        If Z_n is infinite or not known to be finite.
    ConvergenceError
        If the weights are too uneven for their spread to be trusted, as under symmetry breaking.

    Examples
    --------
    >>> from ergmlab.models.ergm import ERGM
    >>> model = ERGM({"edge": -2, "star2": 2}, 6)
    >>> found = estimate_log_partition(model, rng=0)
    >>> abs(found.value - log_partition(model)) < 4 * found.stderr < 0.05
    True
    """
    target, generator = Target.of(model), to_generator(rng)
    if target.has_independent_pairs or is_gaussian(target.model.motifs, target.model.base):
        value = log_partition(model)
        return PartitionEstimate(value=value, stderr=_ROUNDING * max(1, abs(value)), method="closed form")
    sweep = target.dynamics.sweep_seconds * 1.5
    phases = find_phases(target)
    typical = None if target.is_attractive else _typical_exponents(target, generator)
    # Where sweeps are cheap, a slow schedule costs little, and finds the modes that a small graph's phases miss.
    n_steps = int(np.clip(_SECONDS / (_AMPLE_RUNS * sweep), 8, 64))
    while True:
        n_runs = int(np.clip(_SECONDS / 8 / (n_steps * sweep), _TRIAL_RUNS, _MOST_RUNS / 8))
        if _anneal(phases, n_runs, n_steps, generator).is_sound(_EVEN, typical):
            # New runs: those that passed the test would understate the spread.
            n_runs = int(np.clip(_SECONDS / (n_steps * sweep), _LEAST_RUNS, _MOST_RUNS))
            runs = _anneal(phases, n_runs, n_steps, generator)
            if runs.is_sound(_TOO_UNEVEN, typical):
                break
        n_steps *= 2
        if n_steps > 256 and n_steps * len(phases) * (_LEAST_RUNS * sweep + 4 * _STEP_SECONDS) > _MOST_SECONDS:
            raise ConvergenceError(
                f"annealing towards {target.model} gives weights too uneven for an honest standard error, as near a "
                "critical point or under symmetry breaking; use fewer vertices, or free_energy for the limit"
            )
    unseen = 1 / n_runs  # graphs this rare can be missing from the runs, and so from their spread
    start = f"each of {phases}" if len(phases) > 1 else "independent weights"
    return PartitionEstimate(
        value=runs.log_total,
        stderr=math.hypot(math.sqrt(runs.spread / n_runs), unseen, _ROUNDING * runs.log_total),
        method=f"annealed importance sampling: {n_runs:,} runs of {n_steps:,} sweeps from {start}",
    )


class _Runs:
    """The log weights and last exponents [first phases, runs]."""

    def __init__(self, log_weights: Floats, exponents: Floats) -> None:
        top = log_weights.max()
        weights = np.exp(log_weights - top)
        total = weights.mean(axis=1).sum()
        self.log_total, self._weights, self._exponents = float(top + math.log(total)), weights / total, exponents
        self.spread = float(self._weights.var(axis=1, ddof=1).sum())

    def is_sound(self, most_spread: float, typical: Floats | None) -> bool:
        """Ask for even weights, and for runs that end where the sampler's draws lie: even weights can miss a phase."""
        if self.spread > most_spread or typical is None:
            return self.spread <= most_spread
        shares_of_total = self._weights / self._weights.sum()
        mean = (shares_of_total * self._exponents).sum()
        variance = (shares_of_total**2 * (self._exponents - mean) ** 2).sum() + typical.var() / len(typical)
        return bool(abs(mean - typical.mean()) <= 5 * math.sqrt(variance) + 0.5 + _ROUNDING * abs(mean))


def _typical_exponents(target: Target, rng: np.random.Generator) -> Floats:
    return np.concatenate(
        sampler_for(target.model).draw(_TRIAL_RUNS, rng, lambda batch, _: target.exponent(batch)).kept
    )


def _anneal(phases: Phases, n_runs: int, n_steps: int, rng: np.random.Generator) -> _Runs:
    """Pass through the laws sum_k q_k^(1 - t) model^t, where q_k is phase k. A run follows one term, drawn anew."""
    target = phases.target
    terms = {EDGE: 0.0} | dict(zip(target.model.motifs, target.beta, strict=True))
    dynamics, beta = dynamics_for(tuple(terms), target.n, target.model.base), np.array(list(terms.values()))
    is_edge = np.eye(len(beta))[0]
    sizes = shares(n_runs, min(dynamics.batch_size(1), math.ceil(n_runs / 2)))

    def run(job: Job) -> tuple[Floats, Floats]:
        first, part = divmod(job.index, len(sizes))
        states = dynamics.independent(np.full(sizes[part], phases.tilts[first]), job)
        log_weights = np.full(sizes[part], -math.log(len(phases)))
        for step in range(1, n_steps + 1):
            excess, share = phases.log_excess(batch := dynamics.batch(states)), step / n_steps
            odds = (share - 1) * excess
            log_weights += np.logaddexp.reduce(odds, axis=1) - np.logaddexp.reduce(odds - excess / n_steps, axis=1)
            labels = (odds + job.rng.gumbel(size=odds.shape)).argmax(axis=1)
            for label in np.unique(labels) if step < n_steps else ():
                own, tilt = states[labels == label], phases.tilts[label]
                dynamics.advance(own, (1 - share) * tilt / 2 * is_edge + share * beta, (tilt,), 1, 1, job)
                states[labels == label] = own
        return log_weights, target.exponent(batch)

    seconds = len(phases) * n_steps * (n_runs * dynamics.sweep_seconds + len(sizes) * _STEP_SECONDS)
    found = run_jobs(run, len(phases) * len(sizes), rng, seconds, "Annealing")
    return _Runs(*(np.concatenate(parts).reshape(len(phases), n_runs) for parts in zip(*found, strict=True)))
