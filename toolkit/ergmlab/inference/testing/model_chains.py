"""An ERGM null whose Markov chains run out from the observed graphs, so that the level does not rest on their mixing.

A step forward in time is a jump between phases, if the model has several, and then a sweep over the pairs. Each single
update is reversible, but a sweep is not. So a step backward makes the same updates in the opposite order.

If chains from far-apart starts never agree, the model's means cannot be estimated. The test is then Besag and
Clifford's parallel one. Each graph is taken some steps backward to a hub, and every replicate is as many steps forward
from there. Given the hub, the data are one more such replicate, so the hub's means can stand in for the model's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats
from ergmlab._base.caching import cached_property
from ergmlab._base.resources import require_memory
from ergmlab.errors import ConvergenceError
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.testing.independent import IndependentDraws
from ergmlab.inference.testing.nulls import BoundNull, Draw
from ergmlab.inference.testing.observations import Observations
from ergmlab.inference.testing.rankings import PILOT_SEED, pilot_size, standard_deviation
from ergmlab.inference.testing.resampling import WORK_IN_A_SECOND
from ergmlab.inference.testing.tested_terms import values_in
from ergmlab.models.ergm import ERGM
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.dynamics import States
from ergmlab.sampling.jobs import WORTH_A_THREAD, Job, run_jobs, shares
from ergmlab.sampling.phases.jumps import Jumps
from ergmlab.sampling.phases.search import find_phases
from ergmlab.sampling.sampler import Target
from ergmlab.sampling.sparse.sampler import with_best_chains
from ergmlab.terms.term import Term

_MOST_JOBS = 8
_STEPS_TO_THE_HUB = 20  # enough for the pairs to forget their values within a phase


@dataclass(frozen=True)
class Steps:
    """Runs of `length` steps of a model's chain, in either direction of time."""

    target: Target
    length: int
    tilts: tuple[float, ...] = ()
    jumps: Jumps | None = None

    @classmethod
    def of(cls, model: ERGM, length: int) -> Steps:
        """Return the steps that the model's sampler takes: sparse ones where they suit it and it has one phase."""
        target = Target.of(model)
        if target.space is not None:
            return cls(with_best_chains(target), length)
        phases = find_phases(target)
        if len(phases.constants) > 1:
            return cls(target, length, phases.tilts, Jumps(target, phases))
        return cls(target if phases.heavy_structured else with_best_chains(target), length, phases.tilts)

    @property
    def seconds(self) -> float:
        """A rough time for one run of one chain. A jump costs about a sweep."""
        return self.length * self.target.dynamics.sweep_seconds * (2 if self.jumps else 1)

    def states_of(self, graphs: GraphSample) -> States:
        dynamics = self.target.dynamics
        require_memory(4 * len(graphs) * dynamics.state_bytes, "a chain for each graph", "test fewer graphs at once")
        return dynamics.states_of(graphs)

    def advance(self, states: States, n_records: int, job: Job, *, backward: bool) -> States:
        """Move the states on in place, and return copies [states, n_records] taken after each run."""
        sweeps = partial(self.target.dynamics.advance, states, self.target.beta, self.tilts, job=job, backward=backward)
        if self.jumps is None:
            return sweeps(n_records, self.length)[0]
        kept = np.empty((len(states), n_records, *states.shape[1:]), states.dtype)
        for step in range(n_records * self.length):
            if not backward:
                self.jumps.take(states, job)
            sweeps(1, 1)
            if backward:
                self.jumps.take(states, job)
            kept[:, step // self.length] = states
        return kept

    def tables(
        self, states: States, terms: Sequence[Term], rng: np.random.Generator, size: int, *, backward: bool
    ) -> ExactValues:
        """Move the states on by `size` runs, and return the statistics after each, [size, states, statistics]."""
        dynamics = self.target.dynamics
        seconds = size * len(states) * self.seconds
        groups = np.array_split(states, min(len(states), _MOST_JOBS, 1 + int(seconds / WORTH_A_THREAD)))  # views

        def run(job: Job) -> ExactValues:
            chains = groups[job.index]
            values = []
            for n_records in shares(size, max(1, dynamics.batch_size(self.length) // len(chains))):
                kept = self.advance(chains, n_records, job, backward=backward)
                values.append(values_in(dynamics.batch(kept), terms).reshape(len(chains), n_records, -1))
            return np.concatenate(values, axis=1)

        return np.concatenate(run_jobs(run, len(groups), rng, seconds, "Running chains")).swapaxes(0, 1)


@dataclass(frozen=True)
class ModelOnGraphs(IndependentDraws):
    """Graphs that could have come from an ERGM. The means and the pilot come from its sampler, which ignores them."""

    source: ERGM
    graphs: GraphSample = field(compare=False)

    @property
    def is_chain(self) -> bool:
        return sampler_for(self.source).method == "gibbs"

    def chain(self, rng: np.random.Generator, *, backward: bool) -> Draw:
        if not self.is_chain:
            return super().chain(rng, backward=backward)
        # The draws are as far apart as the sampler's own.
        length = sampler_for(self.source).seconds / Steps.of(self.source, 1).seconds
        steps = Steps.of(self.source, max(1, round(length)))
        return partial(steps.tables, steps.states_of(self.graphs), self.terms, rng, backward=backward)

    def for_one_test(self, rng: np.random.Generator) -> BoundNull:
        needs_sampler = any(marginal.is_estimated for marginal in self.marginals)
        return AroundHubs(self, rng) if needs_sampler and not _can_be_sampled(self.source) else self

    @property
    def basis(self) -> str:
        if self.is_chain:
            return f"Markov chains for {self.source} run out from each graph; the level is exact however well they mix"
        return super().basis


class AroundHubs(BoundNull):
    """The law of the graphs, given the hubs that a run backward from each has reached."""

    def __init__(self, model: ModelOnGraphs, rng: np.random.Generator) -> None:
        self._model = model
        self._steps = Steps.of(model.source, _STEPS_TO_THE_HUB)
        self._hubs = self._steps.states_of(model.graphs)
        self._steps.tables(self._hubs, model.terms, rng, 1, backward=True)

    def draw(self, size: int, rng: np.random.Generator) -> ExactValues:
        tables = []
        for share in shares(size, max(1, self._steps.target.dynamics.batch_size(1) // len(self._hubs))):
            values = self._steps.tables(np.concatenate([self._hubs] * share), self._model.terms, rng, 1, backward=False)
            tables.append(values.reshape(share, len(self._hubs), -1))
        return np.concatenate(tables)

    @cached_property
    def _separate_run(self) -> ExactValues:
        return self.draw(pilot_size(len(self._hubs)), np.random.default_rng(PILOT_SEED))

    def pilot(self) -> ExactValues:
        return self._separate_run

    @cached_property
    def means(self) -> ExactValues:
        totals = self._separate_run.astype(object).sum(axis=0)
        return np.vectorize(Fraction, otypes=[object])(totals) / len(self._separate_run)

    @property
    def mean_stderr(self) -> Floats:
        return standard_deviation(self._separate_run.mean(axis=1)) / np.sqrt(len(self._separate_run))

    def checked(self, data: Observations) -> Observations:
        return self._model.checked(data)

    @property
    def work(self) -> float:
        return WORK_IN_A_SECOND * len(self._hubs) * self._steps.seconds

    @property
    def basis(self) -> str:
        return "short Markov chains run out from each graph; the level is exact however well they mix"

    @property
    def notes(self) -> tuple[str, ...]:
        return self.sampling_notes

    @property
    def sampling_notes(self) -> tuple[str, ...]:
        return (
            f"Chains for {self._model.source} do not mix, so its own means are unknown. The null means here are "
            "those of graphs that short chains reach from the data. A small p-value still speaks against the model; "
            "a large one says only that the data fit the part of it that is near them.",
        )


@lru_cache(maxsize=64)
def _can_be_sampled(model: ERGM) -> bool:
    """Remember a refusal too, as the trial that leads to one takes seconds."""
    try:
        sampler_for(model)
    except ConvergenceError:
        return False
    return True
