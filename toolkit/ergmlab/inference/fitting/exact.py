"""The exact MLE: for independent edges, for the Gaussian edge-two-star model, and by enumeration."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab._base.precision import holds_precision
from ergmlab.errors import ConvergenceError, LimitError, NoEstimateError
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, MAX_SECONDS
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.inference.fitting.data import Data, dispersion_notes
from ergmlab.inference.fitting.degeneracy import (
    AT_A_TRANSITION,
    basin_of,
    heaviest_that_matters,
    judge_phases,
    landscape_of,
    other_constants,
)
from ergmlab.inference.fitting.enumerated import enumerated_family, is_enumerable
from ergmlab.inference.fitting.existence import require_inside_bounds, require_inside_table
from ergmlab.inference.fitting.intervals import Profile
from ergmlab.inference.fitting.newton import Cumulants, Family, FiniteFamily, combined, inverse, maximize
from ergmlab.inference.fitting.result import Fit
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM
from ergmlab.sampling.steps import is_gaussian
from ergmlab.sampling.tilts import cumulants, tilt_for_mean

_ERRORS = "standard errors from the Fisher information"


class IndependentFit(NamedTuple):
    """The edge term fitted alone, with 0 for every other term; the total log Z; and the variance of one weight."""

    beta: Floats
    log_z: float
    weight_variance: float


def has_exact_route(data: Data) -> bool:
    return data.motifs == (EDGE,) or is_gaussian(data.terms, data.measure) or is_enumerable(data)


def fit_exact(data: Data) -> Fit:
    if not has_exact_route(data):
        raise LimitError(
            f"the exact MLE needs the edge term alone, edges and two-stars on a Normal base, or a base with finitely "
            f"many values on graphs within the limits of enumeration ({MAX_ENUMERATED_VERTICES} vertices and "
            f"{MAX_SECONDS} s); use method='mcmle'"
        )
    if data.motifs == (EDGE,):
        beta, log_z, variance = independent_fit(data)
        means = {n: math.comb(n, 2) * data.mean_weight / data.per_tilt for n in data.sizes}
        covariance = np.diag(data.per_tilt**2 / (data.n_pairs * variance))
        return _result(data, beta, log_z, covariance, means, "the edges are independent")
    if is_gaussian(data.terms, data.measure):
        require_inside_bounds(data)
        families = {n: _gaussian(data.motifs, n, data.measure) for n in data.sizes}
        return _maximum(data, families, "Z_n has a closed form")
    require_inside_table(data)
    fitted = _maximum(data, {n: enumerated_family(data, n) for n in data.sizes}, "all graphs are enumerated")
    return _with_phases_judged(fitted)


def independent_fit(data: Data) -> IndependentFit:
    measure = data.measure
    tilt = tilt_for_mean(measure, data.mean_weight) if EDGE in data.motifs else 0.0
    if tilt and not float(measure.cgf_domain[0]) < tilt < float(measure.cgf_domain[1]):
        raise NoEstimateError(
            f"the MLE does not exist: no tilt of {measure} has the observed mean weight, {data.mean_weight:.10g}; "
            "choose another base"
        )
    log_mass, _, variance = cumulants(measure, tilt)
    return IndependentFit(tilt * data.per_tilt + 0.0, data.n_pairs * log_mass, variance)


def _maximum(data: Data, families: dict[int, Family], how: str) -> Fit:
    """Maximise the likelihood, given the family of each size."""
    total = combined((families[n], m) for n, m in data.sizes.items())
    found = maximize(total, data.total, independent_fit(data).beta)
    if found is None:
        raise ConvergenceError(
            "the MLE is past the reach of floats, because the motifs are all but collinear on these data; leave "
            "one out, or rescale the weights to suit the base"
        )
    beta, (log_z, _, information) = found
    return _result(data, beta, log_z, inverse(information), {n: own(beta).mean for n, own in families.items()}, how)


def _result(data: Data, beta: Floats, log_z: float, covariance: Floats, means: dict[int, Floats], how: str) -> Fit:
    return Fit.of(
        data,
        dispersion_notes(data, means, covariance),
        method="exact",
        basis=f"{how}; {_ERRORS}",
        beta=beta,
        covariance=covariance,
        loglik=float(beta @ data.total - log_z + data.base_loglik),
    )


@lru_cache(maxsize=256)
@holds_precision
def _gaussian(motifs: tuple[Motif, ...], n: int, base: Measure) -> Family:
    """Differentiate the closed form of log Z_n, which is infinite outside its condition."""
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


def _with_phases_judged(fitted: Fit) -> Fit:
    """Split the exact law on the largest size where the landscape dips, by the statistic with the fewest edges."""
    data, beta = fitted._data, fitted.beta
    n = max(data.sizes)
    family = enumerated_family(data, n)
    whole = family(beta)
    if fitted.covariance is not None:
        fitted = replace(fitted, _profile=Profile(data, beta, fitted.covariance, whole.log_z, whole.mean))
    landscape = landscape_of(data, n)
    basin = basin_of(landscape, beta, data.mean_weight)
    column = min(range(len(beta)), key=lambda k: data.motifs[k].n_edges)
    along = landscape.statistics[:, column]
    if not basin.other_peaks or (np.diff(along) < 0).any():
        return fitted
    low, high = np.interp([basin.low, basin.high], landscape.means, along, -math.inf, math.inf)
    inside = (low <= family.values[:, column]) & (family.values[:, column] <= high)
    own = FiniteFamily(family.values[inside], family.log_weights[inside])(beta)
    other = heaviest_that_matters(other_constants(landscape, beta, basin.peak, basin.other_peaks), own)
    if other is None:
        return fitted
    observed = data.values[data.of_size(n)]
    if np.ptp(np.digitize(observed[:, column], [low, high])):
        return replace(
            fitted, notes=("The fitted model has two phases, and the sample has graphs in both.", *fitted.notes)
        )
    outside = FiniteFamily(family.values[~inside], family.log_weights[~inside]).shares(beta)[0]
    other = replace(other, log_odds=outside - own.log_z)
    gap = observed.sum(axis=0) - len(observed) * own.mean
    note = judge_phases(data, beta, landscape.means[basin.peak], other, gap, len(observed) * own.covariance)
    return replace(fitted, notes=(note, *fitted.notes), wald_obstacle=AT_A_TRANSITION, _simulation_notes=(note,))
