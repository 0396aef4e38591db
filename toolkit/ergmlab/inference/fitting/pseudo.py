"""Maximum pseudo-likelihood, with sandwich standard errors from graphs that are simulated at the estimate."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ergmlab._base import progress
from ergmlab._base.arrays import Floats
from ergmlab._base.resources import require_memory
from ergmlab.errors import ConvergenceError, DegeneracyError, NoEstimateError
from ergmlab.inference.fitting.chains import Chains, OutOfTimeError, PhaseDraws
from ergmlab.inference.fitting.conditionals import Conditionals, Rule, base_rule
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.degeneracy import AT_A_TRANSITION, IMPLAUSIBLE, heaviest_that_matters, judge_phases
from ergmlab.inference.fitting.domain import is_finite, sign_limits
from ergmlab.inference.fitting.exact import independent_fit
from ergmlab.inference.fitting.hidden import HiddenPhases, search_at
from ergmlab.inference.fitting.newton import Box, Cumulants, distance, inverse, maximize
from ergmlab.inference.fitting.path import log_partition_in_phase
from ergmlab.inference.fitting.result import Fit
from ergmlab.measures.atomic import DiscreteMeasure

_SANDWICH_GRAPHS = 500
_SANDWICH_PAIRS = 1e7
_EFFECTIVE_DRAWS = 400
_ALL_BUT_CERTAIN = 1e-5
"""Steps towards an infinite MPLE stop only when the variance of some weight is far below this."""


class _Simulated(NamedTuple):
    """The variance of the pseudo-score, if the model's graphs resemble the data, and what was learned of its phases."""

    variance: Floats | None
    notes: list[str]
    is_at_a_transition: bool = False


def fit_pseudo(data: Data, rng: np.random.Generator, deadline: float) -> Fit:
    held = math.comb(max(data.sizes), 2) if data.is_simple else data.n_pairs
    require_memory(100 * held * len(data.terms), "the pseudo-likelihood", "use fewer or smaller graphs")
    box = sign_limits(data)
    family = replace(Conditionals.of(data, data.sample, base_rule(data)), deadline=deadline)
    beta, at_estimate = _maximize(data, family, box)
    if not is_finite(data, beta):
        raise DegeneracyError(
            f"no fit: Z_n is not proved finite at the MPLE, {data.describe(beta)}; use method='auto'", beta
        )
    if not data.is_simple:
        finer = replace(family, rule=base_rule(data, fineness=2))
        if distance(finer(beta).mean - at_estimate.mean, at_estimate.covariance) > 0.01:
            raise ConvergenceError(
                "the conditional laws of these weights are too uneven to integrate; use method='auto'"
            )
    try:
        simulated = _simulate(data, beta, family.rule, rng, deadline)
    except OutOfTimeError:
        simulated = _Simulated(None, ["The time limit ended the simulation: the model is not checked for degeneracy."])
    bread = inverse(at_estimate.covariance)
    errors = "no standard errors" if simulated.variance is None else "sandwich standard errors, from simulated graphs"
    return Fit.of(
        data,
        simulated.notes,
        method="mple",
        basis=f"{errors} (those of a regression would treat the pairs as independent, and be wrong)",
        beta=beta,
        covariance=None if simulated.variance is None else bread @ simulated.variance @ bread,
        wald_obstacle=AT_A_TRANSITION if simulated.is_at_a_transition else None,
        _box=box,
    )


def _maximize(data: Data, family: Conditionals, box: Box | None) -> tuple[Floats, Cumulants]:
    """Newton's steps can settle far out where there is no maximum, so a suspect estimate is put to a linear program."""
    found = maximize(family, family.observed, independent_fit(data).beta, box)
    is_discrete = isinstance(data.measure, DiscreteMeasure)
    is_suspect = found and is_discrete and family.least_variance(found[0]) < _ALL_BUT_CERTAIN
    if found is None or (is_suspect and _is_separated(family, box)):
        raise NoEstimateError(
            f"the MPLE does not exist: over the pairs of vertices, the change statistics of {', '.join(data.names)} "
            "are collinear, or they separate the edges from the other pairs; the MLE may exist, so use method='auto'"
        )
    return found


def _is_separated(family: Conditionals, box: Box | None) -> bool:
    """Tell whether some direction makes no pair's observed weight less likely than another, and some more so."""
    from scipy.optimize import linprog

    rows = np.unique(np.column_stack([family.weights, family.polynomials.reshape(len(family.weights), -1)]), axis=0)
    polynomials = rows[:, 1:].reshape(-1, *family.polynomials.shape[1:])
    nodes = family.rule.nodes
    if polynomials.shape[2] == 1:  # a linear function is highest at an end
        nodes = nodes[[0, -1]]
    advantages = np.einsum("pkm,pvm->pvk", polynomials, family.powers(rows[:, :1]) - family.powers(nodes))
    advantages = advantages.reshape(-1, polynomials.shape[1])
    advantages = advantages[advantages.any(axis=1)] / np.abs(advantages).max(axis=0)
    advantages /= np.abs(advantages).max(axis=1, keepdims=True)
    bounds = np.clip(np.transpose(box), -1, 1) if box else (-1, 1)
    best = linprog(-advantages.sum(axis=0), A_ub=-advantages, b_ub=np.zeros(len(advantages)), bounds=bounds)
    return bool(best.success and (advantages @ best.x).max() > 1e-6)


def _simulate(data: Data, beta: Floats, rule: Rule, rng: np.random.Generator, deadline: float) -> _Simulated:
    chains = {n: Chains(data, n, rng, deadline) for n in data.sizes}
    draws = {n: _draws_like_the_data(own, beta) for n, own in chains.items()}
    gap = data.total - sum(m * draws[n].moments.mean for n, m in data.sizes.items())
    covariance = np.sum([m * draws[n].moments.covariance for n, m in data.sizes.items()], axis=0)
    largest = max(data.sizes)
    own, own_draws = chains[largest], draws[largest]
    found = search_at(own, beta)
    hidden = HiddenPhases()
    if found.structured:
        log_z = log_partition_in_phase(own, own_draws, _EFFECTIVE_DRAWS * own.autocorrelation_time)
        hidden.learn(own, own_draws, found, log_z)
    others = hidden.with_constants(own, beta, own_draws.basin.peak, own_draws.basin.other_peaks)
    other = heaviest_that_matters(others, own_draws.moments)
    notes = [judge_phases(data, beta, own_draws.mean_weight, other, gap, covariance)] if other else []
    notes += found.notes
    if distance(gap, covariance) > IMPLAUSIBLE * math.sqrt(data.n_graphs):
        notes.append("Graphs simulated from the MPLE are unlike the data, so they give no standard errors.")
        return _Simulated(None, notes)
    return _Simulated(_score_variance(data, beta, rule, chains), notes, is_at_a_transition=other is not None)


def _draws_like_the_data(chains: Chains, beta: Floats) -> PhaseDraws:
    data = chains.data
    draws = chains.settle(beta, _EFFECTIVE_DRAWS)
    if not draws or draws.inside.mean() <= 0.9 or (draws.mean_weight - data.mean_weight) ** 2 > data.weight_variance:
        raise DegeneracyError(
            f"no fit: the model is degenerate at the MPLE, {data.describe(beta)}: chains started at the data "
            "run off to another phase, and no graph that it gives looks like them; choose other motifs",
            beta,
        )
    return draws


def _score_variance(data: Data, beta: Floats, rule: Rule, chains: dict[int, Chains]) -> Floats:
    variance = np.zeros((len(beta), len(beta)))
    in_all = min(max(_SANDWICH_PAIRS * data.n_graphs / data.n_pairs, 100), _SANDWICH_GRAPHS)
    wanted = {n: math.ceil(in_all * m / data.n_graphs) for n, m in data.sizes.items()}
    with progress.task("Simulating standard errors", sum(wanted.values())) as advance:
        for n, m in data.sizes.items():
            scores = []
            for batch in chains[n].graphs(beta, wanted[n]):
                families = (Conditionals.of(data, graph, rule) for graph in batch)
                scores += [family.observed - family(beta).mean for family in families]
                advance(len(batch))
            variance += m * np.array(scores).T @ np.array(scores) / len(scores)  # the score's mean is 0
    return variance
