"""The exact MLE: for independent edges, for the Gaussian edge-two-star model, and by enumeration."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import ConvergenceError, LimitError, NoEstimateError
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, MAX_SECONDS
from ergmlab.exact.enumeration.statistic_table import statistic_table, table_seconds
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.inference.fitting.data import Data, dispersion_notes
from ergmlab.inference.fitting.existence import require_inside_bounds, require_inside_table
from ergmlab.inference.fitting.newton import Cloud, Cumulants, Family, combined, inverse, maximize
from ergmlab.inference.fitting.phases import Landscape, judge_phases
from ergmlab.inference.fitting.result import Fit
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM
from ergmlab.sampling.steps import is_gaussian
from ergmlab.sampling.tilts import cumulants, tilt_for_mean


def has_exact_route(data: Data) -> bool:
    return data.motifs == (EDGE,) or is_gaussian(data.motifs, data.base) or is_enumerable(data)


def fit_exact(data: Data) -> Fit:
    if not has_exact_route(data):
        raise LimitError(
            f"the exact MLE needs the edge term alone, edges and two-stars on a Normal base, or a base with finitely "
            f"many values on graphs within the limits of enumeration ({MAX_ENUMERATED_VERTICES} vertices and "
            f"{MAX_SECONDS} s); use method='mcmle'"
        )
    beta, log_z, variance = independent_fit(data)
    notes: list[str] = []
    if data.motifs == (EDGE,):
        information, basis = np.array([[4 * data.n_pairs * variance]]), "the edges are independent"
        means = {n: np.array([n * (n - 1) * data.mean_weight]) for n in data.sizes}
    else:
        if is_gaussian(data.motifs, data.base):
            require_inside_bounds(data)
            parts, basis = {n: _gaussian(data.motifs, n, data.base) for n in data.sizes}, "Z_n has a closed form"
        else:
            require_inside_table(data)
            parts, basis = {n: enumerated_family(data, n) for n in data.sizes}, "all graphs are enumerated"
        found = maximize(combined((parts[n], m) for n, m in data.sizes.items()), data.total, beta)
        if found is None:
            raise ConvergenceError(
                "the MLE is past the reach of floats, because the motifs are all but collinear on these data; leave "
                "one out, or rescale the weights to suit the base"
            )
        beta, (log_z, _, information) = found
        means = {n: family(beta).mean for n, family in parts.items()}
        if not is_gaussian(data.motifs, data.base):
            notes = _phase_notes(data, beta)
    covariance = inverse(information)
    return Fit.of(
        data,
        notes + dispersion_notes(data, means, covariance),
        method="exact",
        basis=f"{basis}; standard errors from the Fisher information",
        beta=beta,
        covariance=covariance,
        loglik=float(beta @ data.total - log_z + data.base_loglik),
    )


def independent_fit(data: Data) -> tuple[Floats, float, float]:
    """Fit the edge term alone, if there is one. Return the coefficients, the total log Z and a weight's variance."""
    base, tilt = data.base, tilt_for_mean(data.base, data.mean_weight) if EDGE in data.motifs else 0.0
    if base is not None and tilt and not float(base.cgf_domain[0]) < tilt < float(base.cgf_domain[1]):
        raise NoEstimateError(
            f"the MLE does not exist: no tilt of {base} has the observed mean weight, {data.mean_weight:.10g}; "
            "choose another base"
        )
    log_mass, _, variance = cumulants(base, tilt)
    return np.array([tilt / 2 * (motif == EDGE) for motif in data.motifs]), data.n_pairs * log_mass, variance


def is_enumerable(data: Data) -> bool:
    return sum(table_seconds(data.motifs, [], n, data.base) for n in data.sizes) <= MAX_SECONDS


def enumerated_family(data: Data, n: int) -> Cloud:
    return _cloud(data.motifs, n, data.base)


@lru_cache(maxsize=32)
def _cloud(motifs: tuple[Motif, ...], n: int, base: Measure | None) -> Cloud:
    table = statistic_table(motifs, n, base)
    return Cloud(table.values * n**2, table.log_weights)


@lru_cache(maxsize=256)
def _gaussian(motifs: tuple[Motif, ...], n: int, base: Measure) -> Family:
    import sympy

    from ergmlab.exact.partition import log_partition

    symbols = sympy.symbols(f"b:{len(motifs)}", real=True)
    formula = sympy.piecewise_fold(log_partition(ERGM(zip(motifs, symbols, strict=True), n, base)))
    log_z, condition = formula.args[0]
    is_finite = sympy.lambdify(symbols, condition, "math")
    derivatives = [log_z, [log_z.diff(b) for b in symbols], sympy.hessian(log_z, symbols).tolist()]
    evaluate = sympy.lambdify(symbols, derivatives, "math", cse=True)

    def family(beta: Floats) -> Cumulants:
        if not is_finite(*beta):
            return Cumulants(math.inf, beta, np.outer(beta, beta))
        value, mean, covariance = evaluate(*beta)
        return Cumulants(value, np.array(mean, float), np.array(covariance, float))

    return family


def _phase_notes(data: Data, beta: Floats) -> list[str]:
    """Split the exact law on the largest size where the landscape dips, by the statistic with the fewest edges."""
    n = max(data.sizes)
    landscape, cloud = Landscape.of(data, n), enumerated_family(data, n)
    phase = landscape.phase(beta, data.mean_weight)
    column = min(range(len(beta)), key=lambda k: data.motifs[k].n_edges)
    if not phase.rivals or (np.diff(landscape.statistics[:, column]) < 0).any():
        return []
    low, high = np.interp([phase.low, phase.high], landscape.u, landscape.statistics[:, column], -math.inf, math.inf)
    observed, drawn = data.values[data.of_size(n)], cloud.values[:, column]
    inside = (low <= drawn) & (drawn <= high)
    within = Cloud(cloud.values[inside], cloud.log_weights[inside])(beta)
    rival = landscape.chief_rival(beta, phase, within)
    if rival is None:
        return []
    if np.ptp(np.digitize(observed[:, column], [low, high])):
        return ["The fitted model has two phases, and the sample has graphs in both."]
    gap, rival = observed.sum(axis=0) - len(observed) * within.mean, (rival[0], cloud.shares(beta)[1][~inside].sum())
    return [judge_phases(data, beta, landscape.u[phase.peak], rival, gap, len(observed) * within.covariance)]
