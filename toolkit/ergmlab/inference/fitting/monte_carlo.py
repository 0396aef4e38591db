"""Monte Carlo maximum likelihood: the scheme (5.3) of "Weighted Exponential Random graph models", with its logarithm.

Draws at the current coefficients give log Z_n nearby as the log of a mean of exponentials. Any other phase enters as
one more point with its own weight, so the search stops at a transition that the chains themselves cannot see.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ergmlab._base import progress
from ergmlab._base.arrays import Floats
from ergmlab.errors import ConvergenceError
from ergmlab.graphs.motifs import EDGE
from ergmlab.inference.fitting.chains import Chains, OutOfTimeError, PhaseDraws, log_partition_in_phase
from ergmlab.inference.fitting.data import Data, dispersion_notes
from ergmlab.inference.fitting.domain import boundary_notes, is_finite, sign_limits
from ergmlab.inference.fitting.exact import independent_fit
from ergmlab.inference.fitting.newton import (
    Cloud,
    Cumulants,
    combined,
    distance,
    inverse,
    is_singular,
    least_ratio,
    maximize,
)
from ergmlab.inference.fitting.phases import coefficient_text, judge_phases, require_no_blocks
from ergmlab.inference.fitting.result import Fit
from ergmlab.sampling.tilts import tilt_for_mean

_MAX_ROUNDS, _MAX_SETBACKS = 100, 8
_LONGEST_STEP, _LAST_STEP = 2.0, 0.4
"""In standard deviations of one graph's log weight."""
_PILOT_DRAWS = 128
_FINEST, _COARSEST, _SECONDS = 0.01, 0.1, 0.1
"""By default, the Monte Carlo error over the standard error is what about this much sampling gives, in this range."""


@dataclass(frozen=True, eq=False)
class _Step:
    """A change of beta. `mixed` counts every phase and `own` that of the data; their means are about the draws'."""

    change: Floats
    length: float
    is_whole: bool
    mixed: Cumulants
    own: Cumulants


class Search:
    """The rounds of sampling and maximising, and what the last of them found."""

    def __init__(self, data: Data, rng: np.random.Generator, deadline: float) -> None:
        self.data, self.box = data, sign_limits(data)
        self.chains = {n: Chains(data, n, rng, deadline) for n in data.sizes}
        self.draws: dict[int, PhaseDraws] = {}
        self.rounds, self.effort = 0, 0.0

    def run(self, beta: Floats, precision: float | None) -> tuple[Floats, _Step, Floats]:
        """Return the estimate, the last step and the Monte Carlo covariance, or raise with a diagnosis."""
        try:
            with progress.task("Fitting") as advance:
                return self._iterate(beta, precision, advance)
        except OutOfTimeError:
            raise self._failure("the time limit was reached", "raise time_limit= or mc_precision=") from None

    def _iterate(
        self, beta: Floats, precision: float | None, advance: progress.Advance
    ) -> tuple[Floats, _Step, Floats]:
        data, slowness, setbacks, pilot = self.data, 1.0, 0, _PILOT_DRAWS / self.data.n_graphs
        seconds = sum(m * self.chains[n].dynamics.sweep_seconds for n, m in data.sizes.items())
        previous, is_near = beta, False
        while self.rounds < _MAX_ROUNDS:
            self.rounds += 1
            wanted = precision or min(max(math.sqrt(slowness * seconds / _SECONDS), _FINEST), _COARSEST)
            self.effort = slowness * max(pilot, wanted**-2 / (1 if is_near else 20))
            step = self._step(beta) if self._sample(beta) else None
            advance(1)
            if step is None:
                if (setbacks := setbacks + 1) == _MAX_SETBACKS:
                    raise self._failure("the chains stopped moving, or left the phase of the data", "use other motifs")
                beta, pilot, is_near = (beta + previous) / 2, 2 * pilot, False
                continue
            previous, beta, is_near = beta, beta + step.change, step.length < 1.5
            if not is_near:
                continue
            mc_covariance = self._mc_covariance(step)
            if self.is_pinned(beta):
                return independent_fit(data)[0], step, mc_covariance
            achieved = math.sqrt((mc_covariance.diagonal() / inverse(step.own.covariance).diagonal()).max())
            if step.is_whole and step.length < _LAST_STEP:
                if achieved <= 1.2 * wanted:
                    return beta, step, mc_covariance
                slowness = min(max(1.0, 1.1 * achieved**2 * self.effort), 8 * slowness)
                for chains in self.chains.values():
                    chains.slowness = slowness
        raise self._failure(f"the steps had not settled after {_MAX_ROUNDS} rounds", "use other motifs or another base")

    def is_pinned(self, beta: Floats) -> bool:
        """Tell whether every coefficient but the edge's is held at 0 by the bounds, far beyond Monte Carlo error."""
        held = np.array([motif != EDGE for motif in self.data.motifs])
        if self.box is None or beta[held].any() or any(draws.beta[held].any() for draws in self.draws.values()):
            return False
        gap, covariance = self.gap()
        push = gap - covariance[:, ~held] @ (gap[~held] / covariance.diagonal()[~held])
        noise = np.sqrt(
            (covariance.diagonal() - (covariance[:, ~held] ** 2) @ (1 / covariance.diagonal()[~held]))[held]
        )
        at_bound = np.where(push > 0, self.box[1], self.box[0])[held] == 0
        return bool((at_bound & (np.abs(push[held]) > 6 * noise / math.sqrt(self.effort))).all())

    def _sample(self, beta: Floats) -> bool:
        found = {}
        for n, m in self.data.sizes.items():
            if (draws := self.chains[n].draw(beta, m * self.effort)) is None:
                return False
            found[n] = draws
        self.draws = found
        return True

    def gap(self) -> tuple[Floats, Floats]:
        """Return the observed total less its mean over the draws, and its covariance."""
        parts = [(m, self.draws[n].moments) for n, m in self.data.sizes.items()]
        return self.data.total - sum(m * at.mean for m, at in parts), sum(m * at.covariance for m, at in parts)  # type: ignore[return-value]

    def _step(self, beta: Floats) -> _Step | None:
        gap, covariance = self.gap()
        if is_singular(covariance):
            return None
        rivals = {n: draws.phase.rivals for n, draws in self.draws.items()}
        for _ in range(4):  # a step can raise a phase that was not there, and then it is taken again
            step = self._step_among(beta, rivals, gap, covariance)
            if step is None:
                return None
            seen = {
                n: chains.landscape.phase(beta, chains.mean_weight, beta + step.change).rivals or rivals[n]
                for n, chains in self.chains.items()
            }
            if seen == rivals:
                break
            rivals = seen
        return step

    def _step_among(self, beta: Floats, rivals: dict[int, list[int]], gap: Floats, covariance: Floats) -> _Step | None:
        """Aim at the data, or at a point on the way if they are outside the hull of the draws."""
        sizes, per_graph = self.data.sizes, covariance / self.data.n_graphs
        mixed = combined((self.with_rivals(n, rivals[n]), m) for n, m in sizes.items())
        own = combined((self.draws[n].cloud, m) for n, m in sizes.items())
        room = self.box and (self.box[0] - beta, self.box[1] - beta)
        reach = min(1.0, _LONGEST_STEP * math.sqrt(self.data.n_graphs) / max(distance(gap, covariance), 1e-9))
        for share in dict.fromkeys([1.0 if room or any(rivals.values()) else reach, *(reach / 2**k for k in range(6))]):
            found = maximize(mixed, share * gap, 0 * beta, room, max_steps=60)
            if found and least_ratio(found[1].covariance, covariance) > 0.02:
                break
        else:
            return None
        change, at = found
        length = math.sqrt(change @ per_graph @ change)
        cut = min(1.0, _LONGEST_STEP / max(length, 1e-9))
        while not is_finite(self.data, beta + cut * change):
            if (cut := cut / 2) < 1e-6:
                raise self._failure(
                    "the likelihood rises towards coefficients at which Z_n is not proved finite",
                    "use a base with lighter tails",
                )
        within = own(cut * change)
        is_whole = share == cut == 1 and least_ratio(within.covariance, covariance) > 0.3
        return _Step(cut * change, cut * length, is_whole, at, within)

    def with_rivals(self, n: int, rivals: list[int]) -> Cloud:
        draws, landscape = self.draws[n], self.chains[n].landscape
        if not rivals:
            return draws.cloud
        heights = landscape.heights(draws.beta)
        return Cloud(
            np.concatenate([draws.cloud.values, landscape.statistics[rivals] - draws.moments.mean]),
            np.concatenate([draws.cloud.log_weights, heights[rivals] - heights[draws.phase.peak]]),
        )

    def _mc_covariance(self, step: _Step) -> Floats:
        """Take each draw's pull on the estimate, in whitened coordinates so that no slow direction hides."""
        root = np.linalg.cholesky(inverse(step.own.covariance))
        total = np.zeros_like(root)
        for n, m in self.data.sizes.items():
            cloud = self.draws[n].cloud
            shares = cloud.shares(step.change)[1]
            pulls = (cloud.values - shares @ cloud.values) * (m * len(shares) * shares[:, None])
            total += self.draws[n].mean_covariance(pulls @ root)
        return root @ total @ root.T

    def _failure(self, why: str, advice: str) -> ConvergenceError:
        if not self.draws:
            return ConvergenceError(f"no fit: {why} before the first round of sampling was done; {advice}")
        (gap, covariance), last = self.gap(), self.draws[max(self.draws)]
        spread = np.sqrt(covariance.diagonal())
        if is_singular(covariance):
            still = [name for name, size in zip(self.data.names, spread, strict=True) if size < 1e-9]
            state = f"the {' and '.join(still)} count never varied" if still else "the motifs were collinear"
            state += " over the draws, as happens when the data are on the boundary of the convex hull"
        else:
            k = int(np.abs(gap / spread).argmax())
            state = (
                f"the observed {self.data.names[k]} density was {abs(gap[k]) / spread[k]:.3g} standard deviations "
                f"{'above' if gap[k] > 0 else 'below'} the model's"
            )
        return ConvergenceError(
            f"no fit: {why}. In round {self.rounds}, at {coefficient_text(self.data, last.beta)}, {state}, and "
            f"{last.acceptance_rate:.2%} of the updates changed a weight; {advice}"
        )


def fit_monte_carlo(data: Data, rng: np.random.Generator, deadline: float, precision: float | None) -> Fit:
    search = Search(data, rng, deadline)
    beta, step, mc_covariance = search.run(_start(data), precision)
    covariance, last = inverse(step.own.covariance), search.draws[max(data.sizes)]
    means = {n: draws.moments.mean + draws.cloud(beta - draws.beta).mean for n, draws in search.draws.items()}
    notes = boundary_notes(data, beta, search.box) + phase_notes(search, beta, step)
    ess = float(data.n_graphs * (covariance.diagonal() / mc_covariance.diagonal()).min())
    if search.is_pinned(beta):
        log_z, variance, mc_covariance = independent_fit(data)[1], 0.0, 0 * mc_covariance
    else:
        log_z, variance, doubt = _log_partition(search, beta)
        variance += float(np.trace(step.own.covariance @ mc_covariance)) ** 2  # what missing the peak costs
        shift = doubt * inverse(step.mixed.covariance) @ (step.mixed.mean - step.own.mean)
        variance, mc_covariance = variance + float(shift @ search.gap()[0]) ** 2, mc_covariance + np.outer(shift, shift)
    if not (has_loglik := math.isfinite(variance)):
        notes.append("There is no log-likelihood: the path to it crosses a transition to graphs split into blocks.")
    return Fit.of(
        data,
        notes + dispersion_notes(data, means, covariance),
        method="mcmle",
        basis=f"{search.chains[max(data.sizes)].dynamics.description}, settled in round {search.rounds}"
        f"; standard errors from the Fisher information{' in the phase of the data' * bool(last.phase.rivals)}",
        beta=beta + 0.0,
        covariance=covariance,
        mc_covariance=mc_covariance,
        loglik=float(beta @ data.total - log_z + data.base_loglik) if has_loglik else None,
        loglik_error=math.sqrt(variance) if has_loglik else None,
        ess=ess,
        n_draws=sum(draws.inside.size for draws in search.draws.values()),
        acceptance_rate=last.acceptance_rate,
        _box=search.box,
        _chains=last.values[..., : len(beta)],
    )


def _log_partition(search: Search, beta: Floats) -> tuple[float, float, float]:
    """Return the total log Z, its variance, and the doubt about a rival phase's log weight.

    That weight is read from the landscape, whose error can be measured on the phase that was sampled.
    """
    log_z = variance = doubt = 0.0
    for n, m in search.data.sizes.items():
        draws, chains = search.draws[n], search.chains[n]
        within, error = log_partition_in_phase(chains, draws, m * search.effort / 2)
        require_no_blocks(search.data, draws.beta, n, within + 5 * math.sqrt(error))
        change, rivals = beta - draws.beta, chains.landscape.phase(beta, draws.mean_weight).rivals
        log_z += m * (within + float(change @ draws.moments.mean) + search.with_rivals(n, rivals)(change).log_z)
        variance += m**2 * (error + draws.mean_covariance((draws.cloud.values @ change)[:, None])[0, 0])
        doubt = max(doubt, 1 + abs(within - chains.landscape.heights(draws.beta)[draws.phase.peak]))
    return log_z, variance, doubt


def phase_notes(search: Search, beta: Floats, step: _Step) -> list[str]:
    """Say whether another phase matters to the estimate, and refuse it if the data are in neither."""
    for n, draws in reversed(search.draws.items()):
        landscape = search.chains[n].landscape
        if rival := landscape.chief_rival(beta, landscape.phase(beta, draws.mean_weight), draws.moments):
            gap = search.gap()[0] - step.own.mean
            return [judge_phases(search.data, beta, draws.mean_weight, rival, gap, step.own.covariance)]
    return []


def _start(data: Data) -> Floats:
    """Start from independent edges, which have one phase and a finite Z_n; with no edge term, from the limit."""
    beta = independent_fit(data)[0]
    if EDGE not in data.motifs and data.mean_weight > 0:
        first = min(data.motifs, key=lambda motif: motif.n_edges)
        slope = 2 * first.n_edges * data.mean_weight ** (first.n_edges - 1)
        guess = np.array(
            [tilt_for_mean(data.base, data.mean_weight) / slope * (motif == first) for motif in data.motifs]
        )
        return guess if is_finite(data, guess) else beta
    return beta
