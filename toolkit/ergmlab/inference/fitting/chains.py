"""Markov chains on the graphs of one size, kept to the phase that the data are in."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab._base.resources import require_memory
from ergmlab.errors import ConvergenceError, DegeneracyError
from ergmlab.graphs.motifs import EDGE
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.newton import Cloud, Cumulants
from ergmlab.inference.fitting.phases import Landscape, Phase, coefficient_text
from ergmlab.sampling.diagnostics import effective_sample_size
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import run_jobs, shares
from ergmlab.sampling.steps import Trace, dynamics_for, run_chains
from ergmlab.sampling.tilts import cumulants, tilt_for_mean

_BURN_IN = 8
"""Sweeps for each unit of autocorrelation time."""
_SECONDS_BETWEEN_CHECKS = 0.5
_SHARP, _FROZEN = 10, 50
"""How far a variance must rise along a path to spoil the log-likelihood, and to spoil the estimate."""
_MOST_LOST = 1000


class OutOfTimeError(ConvergenceError):
    """The time limit has passed, or surely would."""


@dataclass(frozen=True, eq=False)
class PhaseDraws:
    """Statistics [chains, draws, motifs] at `beta`, with the edge's last if it is not among the motifs."""

    beta: Floats
    values: Floats
    inside: NDArray[np.bool_]
    phase: Phase
    mean_weight: float
    acceptance_rate: float

    @cached_property
    def centre(self) -> Floats:
        return self.values[self.inside].mean(axis=0)

    @cached_property
    def cloud(self) -> Cloud:
        """The draws inside the phase, less their mean, as a family in the change of beta."""
        rows = (self.values[self.inside] - self.centre)[:, : len(self.beta)]
        return Cloud(np.asfortranarray(rows), np.full(len(rows), -math.log(len(rows))))

    @cached_property
    def moments(self) -> Cumulants:
        return self.cloud(0 * self.beta)._replace(mean=self.centre[: len(self.beta)])

    def mean_covariance(self, terms: Floats) -> Floats:
        """Return the Monte Carlo covariance of the mean of `terms`, which has a row for each row of `cloud`."""
        series = np.zeros((*self.inside.shape, terms.shape[1]))
        series[self.inside] = (terms - terms.mean(axis=0)) / self.inside.mean()
        scaled = series.reshape(-1, terms.shape[1]) / np.sqrt(effective_sample_size(series))
        return scaled.T @ scaled / len(scaled)


class Chains:
    """Half of the chains start from the data and half from independent weights, so that a trap shows as disagreement.

    Attributes
    ----------
    slowness : float
        The autocorrelation time in sweeps, as far as it is known. It sets the burn-in and the thinning.
    """

    def __init__(self, data: Data, n: int, rng: np.random.Generator, deadline: float) -> None:
        self.data, self.n, self.rng, self.deadline = data, n, rng, deadline
        self.dynamics = dynamics_for(tuple(dict.fromkeys([*data.motifs, EDGE])), n, data.base)
        self.edge_column = self.dynamics.motifs.index(EDGE)
        self.landscape = Landscape.of(data, n)
        self.mean_weight, self.slowness = data.mean_weight, 1.0
        self._require_time(100)
        require_memory(48 * n * n + 64 * self.dynamics.state_bytes, f"a fit on {n:,} vertices", "use smaller graphs")
        n_chains = 4 if n > 12 else 16
        own = data.sample[np.resize(np.flatnonzero(data.of_size(n)), n_chains // 2)]
        from_data = [self.dynamics.states(graph.to_numpy()) for graph in own]
        self._states = np.concatenate([*from_data, self._independent(n_chains // 2)])

    def draw(self, beta: Floats, n_sweeps: float, edge_shift: float = 0.0) -> PhaseDraws | None:
        """Run about `n_sweeps` sweeps in all after a burn-in. Return None if the chains have left the phase."""
        phase = self.landscape.phase(beta, self.mean_weight)
        thin = math.ceil(self.slowness / 3)
        length = max(16, math.ceil(n_sweeps / thin / len(self._states)))
        values, rate = self._run(self._states, self.padded(beta, edge_shift), length, thin, _BURN_IN)
        weights = values[..., self.edge_column] / (self.n * (self.n - 1))
        # Rivals are judged without the shift, so a shifted run keeps every draw.
        inside = ((phase.low <= weights) & (weights <= phase.high)) | bool(edge_shift)
        if (left := ~inside[:, -1]).any():
            self._states[left] = self._independent(int(left.sum()))
        if inside.mean() < 0.1:
            return None
        self.mean_weight = float(weights[inside].mean())
        return PhaseDraws(beta, values, inside, phase, self.mean_weight, rate)

    def graphs(self, beta: Floats, n_graphs: int) -> Iterator[GraphSample]:
        """Yield graphs in the phase, each the end of a chain of its own. `slowness` must be known."""
        phase = self.landscape.phase(beta, self.mean_weight)
        lost = 0
        while n_graphs > 0:
            if lost >= _MOST_LOST:
                raise ConvergenceError("every chain of the fitted model leaves the data's phase; choose other motifs")
            states = self._independent(min(n_graphs, self.dynamics.batch_size(3 * _BURN_IN * self.slowness)))
            weights = self._run(states, self.padded(beta), 1, 1, 3 * _BURN_IN)[0][:, 0, self.edge_column]
            weights /= self.n * (self.n - 1)
            kept = states[(phase.low <= weights) & (weights <= phase.high)]
            n_graphs, lost = n_graphs - len(kept), 0 if len(kept) else lost + len(states)
            if len(kept):
                yield self.dynamics.batch(kept).graphs

    def settle(self, beta: Floats, n_effective: int) -> PhaseDraws | None:
        """Return draws worth about `n_effective` independent ones, and learn `slowness` on the way."""
        while draws := self.draw(beta, n_effective * self.slowness):
            varying = np.ptp(draws.values, axis=(0, 1)) > 0
            size = effective_sample_size(draws.values)[varying].min(initial=math.inf)
            if size >= n_effective / 2 or not draws.inside.all():
                break
            self.slowness *= min(n_effective / size, 8)
        return draws

    def padded(self, beta: Floats, edge_shift: float = 0.0) -> Floats:
        """Return coefficients for the recorded motifs, with `edge_shift` added to the edge's."""
        full = np.zeros(len(self.dynamics.motifs))
        full[: len(beta)] = beta
        full[self.edge_column] += edge_shift
        return full

    def _independent(self, n_graphs: int) -> States:
        tilts = np.full(n_graphs, tilt_for_mean(self.data.base, self.mean_weight))
        return run_jobs(lambda job: self.dynamics.independent(tilts, job), 1, self.rng, 0, "Starting chains")[0]

    def _run(self, states: States, beta: Floats, length: int, thin: int, burn_in: int) -> tuple[Floats, float]:
        burn_in, tilts = math.ceil(burn_in * self.slowness), [tilt_for_mean(self.data.base, self.mean_weight)]
        traces: list[Trace] = []
        self._require_time(len(states) * (burn_in + length * thin))
        require_memory(64 * len(states) * length * len(beta), "this many draws", "raise mc_precision=")
        at_once = math.ceil(_SECONDS_BETWEEN_CHECKS / (len(states) * thin * self.dynamics.sweep_seconds))
        for part in shares(length, at_once):
            wait = 0 if traces else burn_in
            traces.append(run_chains(self.dynamics, beta, states, part, self.rng, thin=thin, burn_in=wait, tilts=tilts))
            self._require_time(0)
        return self.n**2 * np.concatenate([trace.densities for trace in traces], axis=1), traces[0].acceptance_rate

    def _require_time(self, n_sweeps: float) -> None:
        if time.monotonic() + n_sweeps * self.dynamics.sweep_seconds / 2 > self.deadline:
            raise OutOfTimeError("no fit: the time limit is too short for these chains; raise time_limit=")


def log_partition_in_phase(chains: Chains, draws: PhaseDraws, n_sweeps: float) -> tuple[float, float]:
    """Return log Z_n at `draws.beta` and its variance, by a path from independent weights of the same mean.

    That path runs along the ridge of the likelihood, where the law changes least. If it crosses a transition, the
    variance is infinite.
    """
    data, end = chains.data, chains.padded(draws.beta)
    tilt = tilt_for_mean(data.base, draws.mean_weight)
    way = end - chains.padded(0 * draws.beta, tilt / 2)
    spread = float((draws.values[draws.inside] @ way).std())
    nodes, widths = np.polynomial.legendre.leggauss(min(16, 2 + math.ceil(spread)))
    backs, found = (nodes + 1) / 2, []
    for back, width in zip(backs, widths / 2, strict=True):
        point = end - back * way
        along = chains.draw(point[: len(draws.beta)], n_sweeps * width, point[len(draws.beta) :].sum())
        if along is None:
            raise ConvergenceError("the chains left the phase of the data while the log-likelihood was being found")
        slopes = along.values[along.inside] @ way
        found.append((slopes.mean(), slopes.var(), along.mean_covariance(slopes[:, None])[0, 0]))
    means, variances, errors = np.transpose(found)
    # The variance is the mean's slope, and a peak after a dip is a transition, behind which chains lag.
    secants = (-np.diff(means) - 3 * np.sqrt(errors[1:] + errors[:-1])) / np.diff(backs)
    calmest = int(variances.argmin())
    is_dip = variances[-1] > 2 * variances[calmest] > 0
    peak = max([*variances[:calmest], *secants[:calmest], 0]) / variances[calmest] if is_dip else 0
    if peak > _FROZEN:
        raise DegeneracyError(
            f"no fit: the estimate, {coefficient_text(data, draws.beta)}, is past a sharp transition to graphs that "
            "split into blocks, as nearly bipartite data call for. Chains freeze there, so neither it nor its errors "
            "can be trusted; choose other motifs",
            draws.beta,
        )
    log_z = math.comb(chains.n, 2) * cumulants(data.base, tilt)[0] + widths @ means / 2
    return float(log_z), math.inf if peak > _SHARP else float(widths**2 @ errors / 4)
