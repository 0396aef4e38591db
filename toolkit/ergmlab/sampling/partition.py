"""log Z_n by annealed importance sampling, from each phase's graph with independent weights."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ergmlab._numerics.arguments import Seed, to_generator
from ergmlab._result import Result
from ergmlab.errors import ConvergenceError
from ergmlab.exact.partition import log_partition
from ergmlab.models.ergm import Model
from ergmlab.sampling.batches import EDGE, Floats
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.direct import is_gaussian
from ergmlab.sampling.jobs import Job, run_jobs, shares
from ergmlab.sampling.phases import Phases, find_phases
from ergmlab.sampling.sampler import Target
from ergmlab.sampling.steps import dynamics_for

_ROUNDING = 1e-12
_TRIAL_RUNS, _LEAST_RUNS, _MOST_RUNS = 64, 128, 16_384
_SECONDS, _MOST_SECONDS = 0.5, 30.0
_STEP_SECONDS = 1e-4
_EVEN, _TOO_UNEVEN = 0.6, 4.0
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
    if target.has_independent_pairs or is_gaussian(target):
        value = log_partition(model)
        return PartitionEstimate(value=value, stderr=_ROUNDING * max(1, abs(value)), method="closed form")
    sweep = target.dynamics.sweep_seconds * 1.5
    phases = find_phases(target)
    typical = None if target.is_attractive else _typical_exponents(target, generator)
    n_steps = 8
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
    """The log weights and last exponents [phases, runs]. A run that ends outside its own phase has weight 0."""

    def __init__(self, log_weights: Floats, exponents: Floats) -> None:
        top = log_weights.max()
        weights = np.exp(log_weights - top) if np.isfinite(top) else np.eye(*log_weights.shape)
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
    target = phases.target
    terms = {EDGE: 0.0} | dict(zip(target.model.motifs, target.beta, strict=True))
    dynamics, beta = dynamics_for(tuple(terms), target.n, target.model.base), np.array(list(terms.values()))
    sizes = shares(n_runs, min(dynamics.batch_size(1), math.ceil(n_runs / 2)))
    borders = dynamics.n_pairs * np.array(phases.valleys)

    def run(job: Job) -> tuple[Floats, Floats]:
        phase, part = divmod(job.index, len(sizes))
        tilt = phases.tilts[phase]
        start = tilt / 2 * np.eye(len(beta))[0]
        states = dynamics.independent(np.full(sizes[part], tilt), job)
        log_weights = phases.log_excess(batch := dynamics.batch(states))[:, phase]
        for step in range(1, n_steps):
            dynamics.advance(states, start + (beta - start) * (step / n_steps), (tilt,), 1, 1, job)
            log_weights += phases.log_excess(batch := dynamics.batch(states))[:, phase]
        is_home = np.searchsorted(borders, phases.total_weight(batch)) == phase
        return np.where(is_home, log_weights / n_steps, -np.inf), target.exponent(batch)

    seconds = len(phases) * n_steps * (n_runs * dynamics.sweep_seconds + len(sizes) * _STEP_SECONDS)
    found = run_jobs(run, len(phases) * len(sizes), rng, seconds, "Annealing")
    return _Runs(*(np.concatenate(parts).reshape(len(phases), n_runs) for parts in zip(*found, strict=True)))
