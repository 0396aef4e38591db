"""The rounds of the Monte Carlo MLE: scheme (5.3) of "Weighted Exponential Random graph models", with its logarithm.

Draws at the current coefficients give log Z_n nearby as the log of a mean of exponentials, and Newton's method finds
the maximum of the likelihood that this implies. Steps are kept short enough for the draws to be trusted. Any other
phase enters as one more point with its own weight, so the steps stop at a transition that the chains themselves cannot
see.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ergmlab._base import progress
from ergmlab._base.arrays import Floats
from ergmlab.errors import ConvergenceError
from ergmlab.inference.fitting.chains import Chains, OutOfTimeError, PhaseDraws
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.degeneracy import heaviest_that_matters, judge_phases
from ergmlab.inference.fitting.domain import is_finite, sign_limits
from ergmlab.inference.fitting.exact import independent_fit
from ergmlab.inference.fitting.hidden import HiddenPhases
from ergmlab.inference.fitting.newton import (
    Cumulants,
    FiniteFamily,
    combined,
    distance,
    inverse,
    is_singular,
    least_ratio,
    maximize,
)

_MOST_ROUNDS = 100
_MOST_SETBACKS = 8
_LONGEST_STEP = 2.0
_NEAR_STEP = 1.5
_LAST_STEP = 0.4
"""Lengths of steps are in standard deviations of one graph's log weight."""
_PILOT_DRAWS = 128
_FINEST = 0.01
_COARSEST = 0.1
_SECONDS = 0.1
"""By default, the Monte Carlo error over the standard error is what about this much sampling gives, in that range."""


@dataclass(frozen=True, eq=False)
class Step:
    """A change of beta, which `is_whole` if nothing cut it short.

    `mixed` counts every phase at its end, and `own` that of the data. Their means are about the mean of the draws.
    """

    change: Floats
    length: float
    is_whole: bool
    mixed: Cumulants
    own: Cumulants


@dataclass(frozen=True, eq=False)
class Solution:
    beta: Floats
    last_step: Step
    mc_covariance: Floats


class Iteration:
    """The rounds of sampling and maximising. `draws` holds the last, and `effort` its sweeps for each graph."""

    def __init__(
        self, data: Data, rng: np.random.Generator, deadline: float, hidden: dict[int, HiddenPhases] | None = None
    ) -> None:
        self.data = data
        self.box = sign_limits(data)
        self.chains = {n: Chains(data, n, rng, deadline) for n in data.sizes}
        self.hidden = hidden or {n: HiddenPhases() for n in data.sizes}
        self.draws: dict[int, PhaseDraws] = {}
        self.rounds = 0
        self.effort = 0.0

    def run(self, beta: Floats, precision: float | None) -> Solution:
        """Return the estimate that is reached from `beta`, or raise with a diagnosis."""
        try:
            with progress.task("Fitting") as advance:
                return self._iterate(beta, precision, advance)
        except OutOfTimeError:
            raise self._failure("the time limit was reached", "raise time_limit= or mc_precision=") from None

    def _iterate(self, beta: Floats, precision: float | None, advance: progress.Advance) -> Solution:
        seconds = sum(m * self.chains[n].dynamics.sweep_seconds for n, m in self.data.sizes.items())
        pilot = _PILOT_DRAWS / self.data.n_graphs
        autocorrelation_time = 1.0
        setbacks = 0
        previous = beta
        is_near = False
        for _ in range(_MOST_ROUNDS):
            self.rounds += 1
            wanted = precision or min(max(math.sqrt(autocorrelation_time * seconds / _SECONDS), _FINEST), _COARSEST)
            self.effort = autocorrelation_time * max(pilot, wanted**-2 / (1 if is_near else 20))
            step = self._step(beta) if self._sample(beta) else None
            advance(1)
            if step is None:  # go half way back, and look harder
                setbacks += 1
                if setbacks == _MOST_SETBACKS:
                    raise self._failure("the chains stopped moving, or left the phase of the data", "use other motifs")
                beta = (beta + previous) / 2
                pilot *= 2
                is_near = False
                continue
            previous, beta = beta, beta + step.change
            is_near = step.length < _NEAR_STEP
            if not is_near:
                continue
            mc_covariance = self._mc_covariance(step)
            if self.is_pinned(beta):
                return Solution(independent_fit(self.data).beta, step, mc_covariance)
            if step.is_whole and step.length < _LAST_STEP:
                achieved = math.sqrt((mc_covariance.diagonal() / inverse(step.own.covariance).diagonal()).max())
                if achieved <= 1.2 * wanted:
                    return Solution(beta, step, mc_covariance)
                autocorrelation_time = min(max(1.0, 1.1 * achieved**2 * self.effort), 8 * autocorrelation_time)
                for chains in self.chains.values():
                    chains.autocorrelation_time = autocorrelation_time
        raise self._failure(
            f"the steps had not settled after {_MOST_ROUNDS} rounds", "use other motifs or another base"
        )

    def is_pinned(self, beta: Floats) -> bool:
        """Tell whether every coefficient but the edge's is held at 0 by the bounds, far beyond Monte Carlo error."""
        held = self.data.per_tilt == 0
        if self.box is None or beta[held].any() or any(draws.beta[held].any() for draws in self.draws.values()):
            return False
        gap, covariance = self.gap()
        # The scores of the held terms and their variances, less their regression on the edges.
        slopes = covariance[:, ~held] / covariance.diagonal()[~held]
        scores = (gap - slopes @ gap[~held])[held]
        variances = (covariance.diagonal() - (slopes * covariance[:, ~held]).sum(axis=1))[held]
        points_outwards = np.where(scores > 0, self.box[1][held], self.box[0][held]) == 0
        return bool((points_outwards & (np.abs(scores) > 6 * np.sqrt(variances / self.effort))).all())

    def gap(self) -> tuple[Floats, Floats]:
        """Return the observed total less its mean over the draws, and its covariance."""
        sizes = self.data.sizes.items()
        mean = np.sum([m * self.draws[n].moments.mean for n, m in sizes], axis=0)
        return self.data.total - mean, np.sum([m * self.draws[n].moments.covariance for n, m in sizes], axis=0)

    def with_other_phases(self, n: int, peaks: list[int]) -> FiniteFamily:
        """Return the draws on n vertices, with a point for each hidden phase and each of these other peaks."""
        draws = self.draws[n]
        others = self.hidden[n].with_constants(self.chains[n], draws.beta, draws.basin.peak, peaks)
        if not others:
            return draws.family
        return FiniteFamily(
            np.concatenate([draws.family.values, [other.phase.statistics - draws.moments.mean for other in others]]),
            np.concatenate([draws.family.log_weights, [other.log_odds for other in others]]),
        )

    def transition_note(self, solution: Solution) -> str | None:
        """Say so if another phase matters to the estimate, and refuse it if the data are in neither."""
        beta, own = solution.beta, solution.last_step.own
        for n, draws in reversed(self.draws.items()):
            basin = self.chains[n].basin(beta)
            others = self.hidden[n].with_constants(self.chains[n], beta, basin.peak, basin.other_peaks)
            if other := heaviest_that_matters(others, draws.moments):
                return judge_phases(self.data, beta, draws.mean_weight, other, self.gap()[0] - own.mean, own.covariance)
        return None

    def _sample(self, beta: Floats) -> bool:
        found = {}
        for n, m in self.data.sizes.items():
            draws = self.chains[n].draw(beta, m * self.effort)
            if draws is None:
                return False
            found[n] = draws
        self.draws = found
        return True

    def _step(self, beta: Floats) -> Step | None:
        gap, covariance = self.gap()
        if is_singular(covariance):
            return None
        peaks = {n: draws.basin.other_peaks for n, draws in self.draws.items()}
        for _ in range(4):  # a step can raise a phase that was not there, and then it is taken again
            step = self._step_among(beta, peaks, gap, covariance)
            if step is None:
                return None
            seen = {
                n: chains.basin(beta, beta + step.change).other_peaks or peaks[n] for n, chains in self.chains.items()
            }
            if seen == peaks:
                break
            peaks = seen
        return step

    def _step_among(self, beta: Floats, peaks: dict[int, list[int]], gap: Floats, covariance: Floats) -> Step | None:
        """Aim at the data, or at a point on the way if they are outside the hull of the draws."""
        sizes, n_graphs = self.data.sizes, self.data.n_graphs
        mixed = combined((self.with_other_phases(n, peaks[n]), m) for n, m in sizes.items())
        room = self.box and (self.box[0] - beta, self.box[1] - beta)
        reach = min(1.0, _LONGEST_STEP * math.sqrt(n_graphs) / max(distance(gap, covariance), 1e-9))
        # A bound or another phase can stop the step short of data that are far away, so they are worth aiming at.
        can_be_stopped = room or any(peaks.values()) or any(hidden.known for hidden in self.hidden.values())
        for share in dict.fromkeys([1.0 if can_be_stopped else reach, *(reach / 2**k for k in range(6))]):
            found = maximize(mixed, share * gap, 0 * beta, room, max_steps=60)
            if found and least_ratio(found[1].covariance, covariance) > 0.02:  # else a few draws hold all the weight
                break
        else:
            return None
        change, at_end = found
        length = math.sqrt(change @ covariance @ change / n_graphs)
        taken = self._share_with_finite_z(beta, change, min(1.0, _LONGEST_STEP / max(length, 1e-9)))
        own = combined((self.draws[n].family, m) for n, m in sizes.items())(taken * change)
        is_whole = share == taken == 1 and least_ratio(own.covariance, covariance) > 0.3
        return Step(taken * change, taken * length, is_whole, at_end, own)

    def _share_with_finite_z(self, beta: Floats, change: Floats, share: float) -> float:
        while not is_finite(self.data, beta + share * change):
            share /= 2
            if share < 1e-6:
                raise self._failure(
                    "the likelihood rises towards coefficients at which Z_n is not proved finite",
                    "use a base with lighter tails",
                )
        return share

    def _mc_covariance(self, step: Step) -> Floats:
        """Sum each draw's influence on the estimate, in whitened coordinates so that no slow direction hides."""
        root = np.linalg.cholesky(inverse(step.own.covariance))
        total = np.zeros_like(root)
        for n, m in self.data.sizes.items():
            family = self.draws[n].family
            shares = family.shares(step.change)[1]
            influences = (family.values - shares @ family.values) * (m * len(shares) * shares[:, None])
            total += self.draws[n].mean_covariance(influences @ root)
        return root @ total @ root.T

    def _failure(self, why: str, advice: str) -> ConvergenceError:
        if not self.draws:
            return ConvergenceError(f"no fit: {why} before the first round of sampling was done; {advice}")
        gap, covariance = self.gap()
        last = self.draws[max(self.draws)]
        spread = np.sqrt(covariance.diagonal())
        if is_singular(covariance):
            still = [name for name, size in zip(self.data.names, spread, strict=True) if size < 1e-9]
            state = f"the {' and '.join(still)} count never varied" if still else "the motifs were collinear"
            state += " over the draws, as happens when the data are on the boundary of the convex hull"
        else:
            worst = int(np.abs(gap / spread).argmax())
            state = (
                f"the observed {self.data.names[worst]} density was {abs(gap[worst]) / spread[worst]:.3g} standard "
                f"deviations {'above' if gap[worst] > 0 else 'below'} the model's"
            )
        return ConvergenceError(
            f"no fit: {why}. In round {self.rounds}, at {self.data.describe(last.beta)}, {state}, and "
            f"{last.acceptance_rate:.2%} of the updates changed a weight; {advice}"
        )
