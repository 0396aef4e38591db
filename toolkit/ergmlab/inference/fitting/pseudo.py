"""Maximum pseudo-likelihood: each weight's law given all the others, multiplied over the pairs."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ergmlab._base import progress
from ergmlab._base.arrays import Floats
from ergmlab._base.resources import require_memory
from ergmlab.errors import ConvergenceError, DegeneracyError, InputError, NoEstimateError
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.chains import Chains, OutOfTimeError
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.domain import boundary_notes, is_finite, sign_limits
from ergmlab.inference.fitting.exact import independent_fit
from ergmlab.inference.fitting.newton import Cumulants, distance, inverse, least_ratio, maximize
from ergmlab.inference.fitting.phases import IMPLAUSIBLE, coefficient_text, judge_phases
from ergmlab.inference.fitting.result import Fit
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.with_density import ContinuousMeasure
from ergmlab.sampling.steps import dynamics_for

_CELLS = 1 << 18
_SANDWICH_GRAPHS, _SANDWICH_PAIRS = 500, 1e7


@dataclass(frozen=True, eq=False)
class _Conditionals:
    """Each pair's statistics as polynomials in its weight, [pairs, motifs, powers], and a rule for the base."""

    terms: Floats
    copies: NDArray[np.intp]
    observed: Floats
    powers: Floats
    log_masses: Floats

    @classmethod
    def of(cls, data: Data, sample: GraphSample, rule: tuple[Floats, Floats]) -> _Conditionals:
        nodes, log_masses = rule
        parts, observed = [], np.zeros(len(data.motifs))
        for graph in sample[sample.n_vertices > 1]:
            matrix = graph.to_numpy()[0]
            terms = dynamics_for(data.motifs, len(matrix), data.base).conditionals(matrix)
            degrees = np.arange(1, terms.shape[2] + 1)
            centre = data.mean_weight**degrees  # a shift that cancels from the likelihood, and saves digits
            observed += np.einsum(
                "pkm,pm->k", terms, matrix[np.triu_indices(len(matrix), 1)][:, None] ** degrees - centre
            )
            rows, copies = np.arange(len(terms)), np.ones(len(terms), np.intp)
            if data.is_simple:
                keys = terms[:, :, 0] @ np.exp(np.arange(len(data.motifs)) / math.pi)
                _, rows, copies = np.unique(keys, return_index=True, return_counts=True)
            parts.append((terms[rows], copies))
        terms, copies = map(np.concatenate, zip(*parts, strict=True))
        return cls(terms, copies, observed, nodes[:, None] ** degrees - centre, log_masses)

    def __call__(self, beta: Floats) -> Cumulants:
        log_z, mean, covariance = 0.0, 0 * beta, np.zeros((len(beta), len(beta)))
        degree = self.powers.shape[1]
        products = (self.powers[:, :, None] * self.powers[:, None]).reshape(-1, degree**2)
        for start in range(0, len(self.terms), step := max(1, _CELLS // len(self.powers))):
            terms, copies = self.terms[start : start + step], self.copies[start : start + step]
            exponents = (beta @ terms) @ self.powers.T + self.log_masses
            top = exponents.max(axis=1, keepdims=True)
            chances = np.exp(exponents - top)
            totals = chances.sum(axis=1, keepdims=True)
            first = chances @ self.powers / totals
            second = (chances @ products / totals).reshape(-1, degree, degree) - first[:, :, None] * first[:, None]
            log_z += float(copies @ (top + np.log(totals))[:, 0])
            mean = mean + np.einsum("p,pkm,pm->k", copies, terms, first)
            covariance += np.tensordot(terms @ second * copies[:, None, None], terms, axes=([0, 2], [0, 2]))
        return Cumulants(log_z, mean, covariance)


def fit_pseudo(data: Data, rng: np.random.Generator, deadline: float) -> Fit:
    held = math.comb(max(data.sizes), 2) if data.is_simple else data.n_pairs
    require_memory(100 * held * len(data.motifs), "the pseudo-likelihood", "use fewer or smaller graphs")
    box, start, rule = sign_limits(data), independent_fit(data)[0], _base_rule(data, 1)
    family = _Conditionals.of(data, data.sample, rule)
    found = maximize(family, family.observed, start, box)
    if found is None or (data.is_simple and least_ratio(found[1].covariance, family(start).covariance) < 1e-10):
        raise NoEstimateError(
            f"the MPLE does not exist: over the pairs of vertices, the change statistics of {', '.join(data.names)} "
            "are collinear, or they separate the edges from the other pairs; the MLE may exist, so use method='auto'"
        )
    beta, curvature = found[0], found[1].covariance
    if not is_finite(data, beta):
        raise DegeneracyError(
            f"no fit: Z_n is not proved finite at the MPLE, {coefficient_text(data, beta)}; use method='auto'", beta
        )
    if not data.is_simple:
        finer = _Conditionals.of(data, data.sample, _base_rule(data, 2))
        if distance(finer(beta).mean - found[1].mean, curvature) > 0.01:
            raise ConvergenceError(
                "the conditional laws of these weights are too uneven to integrate; use method='auto'"
            )
    try:
        variance, notes = _score_variance(data, beta, rule, rng, deadline)
    except OutOfTimeError:
        variance, notes = None, ["The time limit ended the simulation: the model is not checked for degeneracy."]
    errors = "no standard errors" if variance is None else "sandwich standard errors, from simulated graphs"
    return Fit.of(
        data,
        boundary_notes(data, beta, box) + notes,
        method="mple",
        basis=f"{errors} (those of a regression would treat the pairs as independent, and be wrong)",
        beta=beta,
        covariance=None if variance is None else inverse(curvature) @ variance @ inverse(curvature),
        _box=box,
    )


def _base_rule(data: Data, fineness: int) -> tuple[Floats, Floats]:
    """Return nodes and log masses that stand for the base over a wide window about the observed weights."""
    base, seen = data.base, data.distinct_weights[0]
    if base is None:
        return np.array([0.0, 1.0]), np.zeros(2)
    reach = 10 * fineness * math.sqrt(data.weight_variance or float(base.variance))
    reach += 10 * isinstance(base, DiscreteMeasure)
    low, high = max(seen.min() - reach, float(base.support[0])), min(seen.max() + reach, float(base.support[1]))
    if isinstance(base, DiscreteMeasure):
        if hasattr(base, "values"):
            nodes = np.array(base.values, float)
        else:
            require_memory(256 * (high - low), "the pseudo-likelihood of weights this far apart", "use method='auto'")
            nodes = np.arange(math.ceil(low), high + 0.5)
        return nodes, base.log_density(nodes)
    if not isinstance(base, ContinuousMeasure):
        raise InputError(f"the MPLE needs a base with atoms or a density, but {base} has both; use method='auto'")
    # The tanh-sinh rule bears a pole at an end. Splitting at the mean puts the Laplace law's kink at one.
    grid, step = np.linspace(-3, 3, 120 * fineness**2 + 1, retstep=True)
    inner = math.pi / 2 * np.sinh(grid)
    shares, widths = 1 / (1 + np.exp(-2 * inner)), step * math.pi / 4 * np.cosh(grid) / np.cosh(inner) ** 2
    middle = float(base.mean) if low < float(base.mean) < high else (low + high) / 2
    nodes = np.concatenate([low + (middle - low) * shares, high - (high - middle) * shares])
    log_masses = base.log_density(nodes) + np.log(np.outer([middle - low, high - middle], widths)).ravel()
    return nodes[np.isfinite(log_masses)], log_masses[np.isfinite(log_masses)]


def _score_variance(
    data: Data, beta: Floats, rule: tuple[Floats, Floats], rng: np.random.Generator, deadline: float
) -> tuple[Floats | None, list[str]]:
    """Return the variance of the pseudo-score under the fitted model, after checking that it resembles the data."""
    chains = {n: Chains(data, n, rng, deadline) for n in data.sizes}
    draws = {n: found for n, own in chains.items() if (found := own.settle(beta, 400)) and found.inside.mean() > 0.9}
    drift = max((abs(found.mean_weight - data.mean_weight) for found in draws.values()), default=0)
    if len(draws) < len(chains) or drift**2 > data.weight_variance:
        raise DegeneracyError(
            f"no fit: the model is degenerate at the MPLE, {coefficient_text(data, beta)}: chains started at the data "
            "run off to another phase, and no graph that it gives looks like them; choose other motifs",
            beta,
        )
    gap = data.total - sum(m * draws[n].moments.mean for n, m in data.sizes.items())
    covariance = np.sum([m * draws[n].moments.covariance for n, m in data.sizes.items()], axis=0)
    n = max(data.sizes)
    rival = chains[n].landscape.chief_rival(beta, draws[n].phase, draws[n].moments)
    notes = [judge_phases(data, beta, draws[n].mean_weight, rival, gap, covariance)] if rival else []
    if distance(gap, covariance) > IMPLAUSIBLE * math.sqrt(data.n_graphs):
        return None, [*notes, "Graphs simulated from the MPLE are unlike the data, so they give no standard errors."]

    variance = np.zeros_like(covariance)
    in_all = min(max(_SANDWICH_PAIRS * data.n_graphs / data.n_pairs, 100), _SANDWICH_GRAPHS)
    with progress.task("Simulating standard errors") as advance:
        for n, m in data.sizes.items():
            scores = []
            for batch in chains[n].graphs(beta, math.ceil(in_all * m / data.n_graphs)):
                families = (_Conditionals.of(data, graph, rule) for graph in batch)
                scores += [family.observed - family(beta).mean for family in families]
                advance(len(batch))
            variance += m * np.array(scores).T @ np.array(scores) / len(scores)  # the score's mean is 0
    return variance, notes
