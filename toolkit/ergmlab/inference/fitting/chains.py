"""Markov chains on the graphs of one size, kept to the phase that the data are in."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ergmlab._base.arrays import Floats, Mask
from ergmlab._base.caching import cached_property
from ergmlab._base.resources import require_memory
from ergmlab.errors import ConvergenceError
from ergmlab.graphs.motifs import EDGE
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.degeneracy import Basin, basin_of, landscape_of
from ergmlab.inference.fitting.newton import Cumulants, FiniteFamily
from ergmlab.sampling.diagnostics import effective_sample_size
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import run_jobs, shares
from ergmlab.sampling.steps import Trace, dynamics_for, run_chains
from ergmlab.sampling.tilts import tilt_for_mean
from ergmlab.terms.density import Density
from ergmlab.terms.vertices import Vertices

_BURN_IN = 8
"""In autocorrelation times, for chains that continue. New chains get three times as much."""
_SECONDS_BETWEEN_CHECKS = 0.5
_MOST_LOST = 1000


class OutOfTimeError(ConvergenceError):
    """The time limit has passed, or surely would."""


@dataclass(frozen=True, eq=False)
class PhaseDraws:
    """Statistics [chains, draws, names] at `beta`, with the edge's last if it is not among the terms.

    `inside` tells which draws lie in the `basin` of the data. The others are left out of every mean.
    """

    beta: Floats
    values: Floats
    inside: Mask
    basin: Basin
    mean_weight: float
    acceptance_rate: float

    @cached_property
    def _centre(self) -> Floats:
        return self.values[self.inside].mean(axis=0)[: len(self.beta)]

    @cached_property
    def family(self) -> FiniteFamily:
        """The draws inside the phase, less their mean, as a family in the change of beta."""
        rows = self.values[self.inside][:, : len(self.beta)] - self._centre
        return FiniteFamily(np.asfortranarray(rows), np.full(len(rows), -math.log(len(rows))))

    @cached_property
    def moments(self) -> Cumulants:
        return self.family(0 * self.beta)._replace(mean=self._centre)

    def mean_covariance(self, columns: Floats) -> Floats:
        """Return the Monte Carlo covariance of the means of some columns, with a row for each draw in the phase."""
        series = np.zeros((*self.inside.shape, columns.shape[1]))
        series[self.inside] = (columns - columns.mean(axis=0)) / self.inside.mean()
        scaled = series.reshape(-1, columns.shape[1]) / np.sqrt(effective_sample_size(series))
        return scaled.T @ scaled / len(scaled)

    def mean_variance(self, values: Floats) -> float:
        return float(self.mean_covariance(values[:, None])[0, 0])


class Chains:
    """Half of the chains start from the data and half from independent weights, so that a trap shows as disagreement.

    Attributes
    ----------
    autocorrelation_time : float
        In sweeps, as far as it is known. It sets the burn-in and the thinning.
    mean_weight : float
        Where the chains last were.
    per_tilt : array
        The coefficients of the recorded terms that tilt every weight by 1.
    """

    def __init__(self, data: Data, n: int, rng: np.random.Generator, deadline: float) -> None:
        self.data = data
        self.n = n
        self._rng = rng
        self._deadline = deadline
        has_edge = EDGE in data.motifs
        recorded = data.terms if has_edge else (*data.terms, Density(EDGE))
        self.per_tilt = data.per_tilt if has_edge else np.append(data.per_tilt, 1 / 2)
        self.dynamics = dynamics_for(recorded, Vertices(n), data.measure)
        self.mean_weight = data.mean_weight
        self.autocorrelation_time = 1.0
        self._require_time(100)
        require_memory(48 * n * n + 64 * self.dynamics.state_bytes, f"a fit on {n:,} vertices", "use smaller graphs")
        self.landscape = landscape_of(data, n)
        n_chains = 4 if n > 12 else 16  # on small graphs, more chains share the overhead of a call
        own = data.sample[np.resize(np.flatnonzero(data.of_size(n)), n_chains // 2)]
        from_data = [self.dynamics.states(graph.to_numpy()) for graph in own]
        self._states = np.concatenate([*from_data, self._independent(n_chains // 2)])

    def basin(self, beta: Floats, proposal: Floats | None = None) -> Basin:
        return basin_of(self.landscape, beta, self.mean_weight, proposal)

    def draw(self, coefficients: Floats, n_sweeps: float) -> PhaseDraws | None:
        """Run about `n_sweeps` sweeps in all after a burn-in. Return None if the chains have left the phase.

        The coefficients may end with one for an edge term that the model lacks.
        """
        beta, tilt = np.split(coefficients, [len(self.data.terms)])
        basin = self.basin(beta)
        thin = math.ceil(self.autocorrelation_time / 3)
        length = max(16, math.ceil(n_sweeps / thin / len(self._states)))
        values, rate = self._run(self._states, coefficients, length, thin, _BURN_IN)
        weights = self._mean_weights(values)
        inside = basin.holds(weights) | tilt.any()  # the basin knows nothing of an added edge term
        have_left = ~inside[:, -1]
        if have_left.any():
            self._states[have_left] = self._independent(int(have_left.sum()))
        if inside.mean() < 0.1:
            return None
        self.mean_weight = float(weights[inside].mean())
        return PhaseDraws(beta, values, inside, basin, self.mean_weight, rate)

    def settle(self, beta: Floats, n_effective: int) -> PhaseDraws | None:
        """Return draws worth about `n_effective` independent ones, and learn the autocorrelation time on the way."""
        while draws := self.draw(beta, n_effective * self.autocorrelation_time):
            varying = np.ptp(draws.values, axis=(0, 1)) > 0
            size = effective_sample_size(draws.values)[varying].min(initial=math.inf)
            if size >= n_effective / 2 or not draws.inside.all():
                break
            self.autocorrelation_time *= min(n_effective / size, 8)
        return draws

    def graphs(self, beta: Floats, n_graphs: int) -> Iterator[GraphSample]:
        """Yield batches of graphs in the phase, each the end of a chain of its own. Call `settle` first."""
        basin = self.basin(beta)
        n_lost = 0
        while n_graphs > 0:
            if n_lost >= _MOST_LOST:
                raise ConvergenceError("every chain of the fitted model leaves the data's phase; choose other motifs")
            at_once = self.dynamics.batch_size(3 * _BURN_IN * self.autocorrelation_time)
            states = self._independent(min(n_graphs, at_once))
            values, _ = self._run(states, beta, 1, 1, 3 * _BURN_IN)
            kept = states[basin.holds(self._mean_weights(values)[:, 0])]
            n_graphs -= len(kept)
            n_lost = 0 if len(kept) else n_lost + len(states)
            if len(kept):
                yield self.dynamics.batch(kept).graphs

    def restart(self) -> None:
        """Put every chain back among independent weights like the data's."""
        self.mean_weight = self.data.mean_weight
        self._states = self._independent(len(self._states))

    def padded(self, beta: Floats) -> Floats:
        """Return a coefficient for each recorded term."""
        return np.append(beta, np.zeros(len(self.per_tilt) - len(beta)))

    def _mean_weights(self, values: Floats) -> Floats:
        return values @ self.per_tilt / self.dynamics.n_pairs

    def _independent(self, n_graphs: int) -> States:
        tilts = np.full(n_graphs, tilt_for_mean(self.data.measure, self.mean_weight))
        return run_jobs(lambda job: self.dynamics.independent(tilts, job), 1, self._rng, 0, "Starting chains")[0]

    def _run(self, states: States, beta: Floats, length: int, thin: int, burn_in: int) -> tuple[Floats, float]:
        """Return the statistics along the chains and the acceptance rate. The clock is read now and then."""
        beta = self.padded(beta)
        wait = math.ceil(burn_in * self.autocorrelation_time)
        tilts = [tilt_for_mean(self.data.measure, self.mean_weight)]
        self._require_time(len(states) * (wait + length * thin))
        require_memory(64 * len(states) * length * len(beta), "this many draws", "raise mc_precision=")
        at_once = math.ceil(_SECONDS_BETWEEN_CHECKS / (len(states) * thin * self.dynamics.sweep_seconds))
        traces: list[Trace] = []
        for part in shares(length, at_once):
            traces.append(
                run_chains(self.dynamics, beta, states, part, self._rng, thin=thin, burn_in=wait, tilts=tilts)
            )
            wait = 0
            self._require_time(0)
        return np.concatenate([trace.values for trace in traces], axis=1), traces[0].acceptance_rate

    def _require_time(self, n_sweeps: float) -> None:
        if time.monotonic() + n_sweeps * self.dynamics.sweep_seconds / 2 > self._deadline:
            raise OutOfTimeError("no fit: the time limit is too short for these chains; raise time_limit=")
