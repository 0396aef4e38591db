"""Draws by sparse chains: whether they suit a model, and where they start.

Dense chains are checked by starting some from the complete graph, which a sparse chain cannot afford. So the mean field
must first show no dense phase that matters. The chains then start from sparse graphs that are as unlike each other as
can be, and go through the same trial as dense ones.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from ergmlab._base.arrays import Indices
from ergmlab.errors import ConvergenceError
from ergmlab.models.ergm import is_simple
from ergmlab.sampling.chains import ChainSampler
from ergmlab.sampling.dynamics import RunawayError, States
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.phases.search import Phases, find_phases
from ergmlab.sampling.phases.starts import Start
from ergmlab.sampling.phases.trial import run_trial
from ergmlab.sampling.phases.walk import Walk
from ergmlab.sampling.sampler import Target
from ergmlab.sampling.sparse.dynamics import SparseDynamics
from ergmlab.sampling.sparse.independent import IndependentEdges
from ergmlab.sampling.sparse.mean_field import Peak, mean_field_peaks
from ergmlab.sampling.steps import MAX_DENSE_VERTICES, is_sparse
from ergmlab.terms.change import JointChange

_MOST_COUPLED_VERTICES = 2000
"""A model of densities keeps its dense chains up to this size, since they can often give exact draws."""
_MOST_VERTICES_FOR_A_DOOMED_TRIAL = 500
_HEAVY_FACTOR = 3
"""A heavy start has about this many times the expected edges."""
_QUENCH = 3
"""A chain at this many times the coefficients gathers whatever the model favours."""
_QUENCH_SWEEPS = 32


@dataclass(frozen=True)
class _SparseWalk(Walk):
    @property
    def working_bytes(self) -> float:
        return 16 * self.width * self.target.dynamics.state_bytes + 200 * self.target.n

    def failure_to_mix(self, rhat: float, acceptance_rate: float, n_steps: int) -> ConvergenceError:
        return ConvergenceError(
            f"chains for {self.target.model} from different starts have not mixed after {n_steps:,} sweeps (R-hat "
            f"{rhat:.3g}, acceptance rate {acceptance_rate:.2g}). Some are held by cliques, hubs or a denser phase; "
            "use weaker coefficients, or gwesp and gwdegree in place of triangles and stars"
        )


def with_best_chains(target: Target) -> Target:
    """Return the target with its expected edges, if sparse chains suit it. That depends on the model alone."""
    space = target.space
    if space is not None and space.keeps:
        return target
    if space is None:
        is_coupled = target.model.has_only_densities and target.n <= _MOST_COUPLED_VERTICES
        if is_coupled or not is_simple(target.measure) or not is_sparse(target.n, 0):
            return target
    n_edges = math.ceil(_peaks(target)[-1].n_edges)
    return replace(target, n_edges=n_edges) if space is not None or is_sparse(target.n, n_edges) else target


def sparse_sampler(model: Target) -> ChainSampler | None:
    """Return sparse chains that have passed a trial, or None if the model is better left to dense ones."""
    target = with_best_chains(model)
    can_be_dense = target.space is None and target.n <= MAX_DENSE_VERTICES
    _refuse_a_large_degenerate_model(target)
    if target.space is None and target.n_edges is None:
        return None
    phases = Phases(target.beta, (), (), is_exhaustive=False) if target.space else find_phases(model)
    if phases.heavy_structured or len(phases.constants) > 1:
        if can_be_dense:
            return None
        found = phases.describe_structure() if phases.heavy_structured else phases.describe_constants()
        raise ConvergenceError(f"sparse chains cannot sample {target.model}: it has {found}; use fewer vertices")
    # Attraction excludes other phases only if chains start from the complete graph.
    phases = replace(phases, structured=(), is_exhaustive=phases.is_exhaustive and bool(phases.constants))
    walk = _SparseWalk(target, phases, tuple(_far_apart_starts(target)))
    with suppress(*([RunawayError] if can_be_dense and target.n <= _MOST_VERTICES_FOR_A_DOOMED_TRIAL else [])):
        return ChainSampler(walk, run_trial(walk))
    return None


@lru_cache(maxsize=16)
def _peaks(target: Target) -> list[Peak]:
    assert isinstance(target.change, JointChange)
    return mean_field_peaks(target.change, target.beta, target.pair_fields)


def _refuse_a_large_degenerate_model(target: Target) -> None:
    """Chains never pass between a sparse and a dense phase of a large graph, and would take hours to show it."""
    is_large = target.n > _MOST_VERTICES_FOR_A_DOOMED_TRIAL and is_simple(target.measure)
    if not is_large or (target.space and target.space.keeps):
        return
    if target.model.has_only_densities and target.n <= MAX_DENSE_VERTICES:  # dense chains jump between its phases
        return
    sparsest, *others = _peaks(target)
    if others and others[-1].n_edges > 8 * sparsest.n_edges + 2000:
        raise ConvergenceError(
            f"{target.model} is degenerate: chains would stay near {sparsest.n_edges:,.0f} edges, but it also has a "
            f"phase of about {others[-1].n_edges:,.0f} edges that may hold nearly all its weight; use weaker "
            "coefficients, or gwesp and gwdegree in place of triangles and stars"
        )


def _far_apart_starts(target: Target) -> list[Start]:
    """Return eight starts. With a fixed number of edges they are shuffled and quenched graphs, and the space's own."""
    dynamics = target.dynamics
    assert isinstance(dynamics, SparseDynamics)
    kinds: list[Callable[[Target, SparseDynamics, Job], States]] = [_empty, _heavy, _cliques, _hub]
    if target.space and target.space.keeps:
        kinds = [_shuffled, _quenched, _given, _quenched]
    return [partial(kind, target, dynamics) for kind in 2 * kinds]


def _empty(_target: Target, dynamics: SparseDynamics, _job: Job) -> States:
    return dynamics.states_with(np.empty(0, np.intp), np.empty(0, np.intp))


def _heavy(target: Target, dynamics: SparseDynamics, job: Job) -> States:
    """Return independent edges, several times as many as expected; or all of them, if that is affordable."""
    shift = _peaks(replace(target, n_edges=None))[-1].shift + math.log(_HEAVY_FACTOR)
    fields = target.pair_fields
    shifted = replace(fields, by_classes=fields.by_classes + (1e3 if math.isinf(dynamics.most_edges) else shift))
    return dynamics.drawn_from(IndependentEdges(shifted), 1, job)


def _cliques(target: Target, dynamics: SparseDynamics, _job: Job) -> States:
    """Return separate cliques, each of vertices that are alike, with about the edges of a heavy start."""
    size = int(np.clip(_HEAVY_FACTOR * 2 * dynamics.n_edges / target.n + 1, min(5, target.n), target.n))
    members = _in_rows(np.argsort(target.pair_fields.classes, kind="stable"), size)
    members = members[: math.ceil(_HEAVY_FACTOR * dynamics.n_edges / math.comb(size, 2))]
    first, second = np.triu_indices(size, 1)
    return dynamics.states_with(members[:, first].ravel(), members[:, second].ravel())


def _hub(target: Target, dynamics: SparseDynamics, job: Job) -> States:
    hub, *others = job.rng.permutation(target.n)[: 2 + _HEAVY_FACTOR * dynamics.n_edges]
    return dynamics.states_with(np.full(len(others), hub), np.array(others))


def _given(target: Target, dynamics: SparseDynamics, _job: Job) -> States:
    assert target.space is not None
    return dynamics.states_with(*target.space.start_edges)


def _shuffled(_target: Target, dynamics: SparseDynamics, job: Job) -> States:
    return dynamics.independent(np.zeros(1), job)


def _quenched(target: Target, dynamics: SparseDynamics, job: Job) -> States:
    states = _shuffled(target, dynamics, job)
    dynamics.advance(states, _QUENCH * target.beta, (), 1, _QUENCH_SWEEPS, job)
    return states


def _in_rows(values: Indices, length: int) -> Indices:
    return values[: len(values) // length * length].reshape(-1, length)
