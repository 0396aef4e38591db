"""Section 5.2: the Monte Carlo scheme (5.3), and Open Problems 5.2 to 5.5."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

import ergmlab as el
from ergmlab._base.arrays import Floats
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.likelihood import (
    log_likelihood,
    maximum_likelihood,
    maximum_pseudo_likelihood,
    proxy_limit,
)
from ergmlab_derivations.derive.small_graphs import densities, to_matrices
from ergmlab_derivations.ledger.evidence import (
    Estimate,
    agree,
    agreement_check,
    limit_check,
    simulation_check,
    wrong_and_right,
)
from ergmlab_derivations.ledger.weighted.shared import COIN

_Scale = Callable[[float], float]
"""What turns the mean of the proxy into an estimate of the change in psi_n."""

_MOTIFS = ("edge", "triangle")
_N = 5
(_HOUSE,) = to_matrices(np.array([[1, 1, 0, 0, 0, 1, 0, 1, 1, 1]]), _N)  # a square with a triangle on one side
(_RANDOM_GRAPH,) = to_matrices(np.random.default_rng(52).binomial(1, 0.4, (1, 66)).astype(float), 12)
_BEFORE = np.array([0.2, 0.1])
_AFTER = np.array([0.1, 0.3])
_U = 0.3


def _printed(mean: float) -> float:
    return mean


def _corrected(mean: float) -> float:
    return math.log(mean) / _N**2


def _model(beta: Floats) -> el.ERGM:
    return el.ERGM(dict(zip(_MOTIFS, beta, strict=True)), _N, COIN)


def _estimates_psi(scale: _Scale) -> Finding:
    change = (el.log_partition(_model(_AFTER)) - el.log_partition(_model(_BEFORE))) / _N**2
    return agree(scale(proxy_limit(_BEFORE, _AFTER)), change, 1e-12)


@cache
def _house_mle() -> Floats:
    return maximum_likelihood(_HOUSE)


def _mle_is_fixed(scale: _Scale) -> Finding:
    """The objective of (5.3) is flat at the MLE if the proxy's slope there is the observed densities."""
    mle, step = _house_mle(), 1e-6
    slopes = [
        (scale(proxy_limit(mle, mle + move)) - scale(proxy_limit(mle, mle - move))) / (2 * step)
        for move in step * np.eye(2)
    ]
    return agree(slopes, densities(_HOUSE[None])[0], 1e-7)


def _proxy_checks(title: str, test: Callable[[_Scale], Finding]) -> tuple[Check, Check]:
    return wrong_and_right((f"as printed, {title}", f"corrected, {title}"), "enumeration", _printed, _corrected, test)


def _monte_carlo_fit() -> Estimate:
    fitted = el.fit(_HOUSE, _MOTIFS, COIN, method="mcmle", rng=52)
    assert fitted.mc_covariance is not None  # only an exact fit has none
    return [*fitted.beta, fitted.loglik], [*np.sqrt(np.diag(fitted.mc_covariance)), fitted.loglik_error]


def _exact_fit() -> list[float | None]:
    fitted = el.fit(_HOUSE, _MOTIFS, COIN)
    return [*fitted.beta, fitted.loglik]


def _fit_by_definition() -> list[float]:
    return [*_house_mle(), log_likelihood(_HOUSE, _house_mle())]


def _estimated_log_partition() -> Estimate:
    estimate = el.estimate_log_partition(_model(_AFTER), rng=52)
    return estimate.value, estimate.stderr


def _edge_mple() -> Floats:
    cycle, matching = np.roll(np.eye(5), 1, axis=1), np.diag([1, 0, 1, 0], 1)
    return el.fit([cycle + cycle.T, matching + matching.T], ["edge"], method="mple", rng=0).beta


@cache
def _limit_likelihood(beta2: float) -> float:
    """Return beta . t - psi for graphs that look like the constant 0.3, on the line 2 P'(u) = h'(u)."""
    beta1 = (math.log(_U / (1 - _U)) - 6 * beta2 * _U**2) / 2
    psi = el.free_energy(el.ERGM({"edge": beta1, "triangle": beta2}, base=COIN)).value
    return beta1 * _U + beta2 * _U**3 - psi


def _flat_until(end: float) -> Finding:
    top = (_U * math.log(2 * _U) + (1 - _U) * math.log(2 - 2 * _U)) / 2
    gap_inside = max(abs(top - _limit_likelihood(beta2)) for beta2 in (0.0, 0.5, end - 1e-6))
    gap_outside = top - _limit_likelihood(end + 1e-6)
    detail = f"it is within {gap_inside:.1g} of h(u)/2 up to the end, and {gap_outside:.1g} below just past it"
    return Finding(gap_inside < 1e-14 and gap_outside > 1e-9, detail)


def _information_per_vertex() -> dict[str, float]:
    """The information is n^4 times the variance of the two-star density that the edge density leaves unexplained."""
    found = {}
    for n in (10, 100, 1000):
        (edge, both), (_, star) = el.gaussian_two_star_moments(n, Fraction(3, 10), Fraction(1, 10)).covariance
        found[f"n = {n}"] = float(n**3 * (star - both**2 / edge))
    return found


def _critical_coefficients() -> list[float]:
    bases = el.Normal(), el.Quartic(), el.Uniform(0, 1)
    return [point.beta2 for base in bases for point in el.critical_points("star2", base)]


def _jumps_along_a_line() -> list[float]:
    return [jump.beta2 for base in (el.Normal(), COIN) for jump in el.transitions("star2", beta1=-2, base=base)]


def _poisson_diverges(beta2: Fraction) -> Finding:
    found = el.finiteness(el.ERGM({"edge": Fraction(-5), "star2": beta2}, 5, el.Poisson(1)))
    return Finding(None if found.status == "undecided" else found.status == "infinite", found.reason)


CLAIMS = (
    Claim(
        id="weighted:section-5.2",
        statement="The mean of exp(n^2 (beta' - beta) . T) over draws at beta estimates psi_n(beta'), and the "
        "iteration (5.3) with it finds the MLE.",
        verdict="corrected",
        note="That mean estimates Z_n(beta') / Z_n(beta), as the display before it rightly says, in a passage that is "
        "offered as informal. The likelihood needs its logarithm over n^2, and a maximum exists only if the data are "
        "inside the convex hull of the draws. fit(method='mcmle') is the corrected scheme.",
        checks=(
            *_proxy_checks("the proxy gives the change in psi_n", _estimates_psi),
            *_proxy_checks("the MLE of the house graph is a fixed point of (5.3)", _mle_is_fixed),
            simulation_check(
                "fit(method='mcmle') finds that MLE and its log-likelihood, within their Monte Carlo errors",
                _monte_carlo_fit,
                _fit_by_definition,
            ),
            agreement_check("so does the exact fit", "enumeration", _exact_fit, _fit_by_definition, 1e-8),
            simulation_check(
                "estimate_log_partition, which chains such ratios from beta = 0, finds log Z_n",
                _estimated_log_partition,
                lambda: math.log(proxy_limit(np.zeros(2), _AFTER)),
            ),
        ),
    ),
    Claim(
        id="weighted:section-5.2-mple",
        statement="Maximum pseudo-likelihood gives a starting value for the Monte Carlo scheme.",
        note="No formula is printed. It regresses each pair on the change that its edge makes to n^2 T. With the edge "
        "term alone the pairs are independent, so it is the MLE.",
        checks=(
            agreement_check(
                "for 5 edges among 10 pairs, and 2 among 10, fit(method='mple') gives half the log-odds of 7/20",
                "high precision",
                _edge_mple,
                lambda: [math.log(7 / 13) / 2],
                1e-9,
            ),
            agreement_check(
                "with triangles, it is that logistic regression",
                "high precision",
                lambda: el.fit(_RANDOM_GRAPH, _MOTIFS, method="mple", rng=0).beta,
                lambda: maximum_pseudo_likelihood(_RANDOM_GRAPH),
                1e-7,
            ),
        ),
    ),
    Claim(
        id="weighted:open-problem-5.2",
        statement="Which other base measures give degenerate models?",
        verdict="open",
        note="Partial answers for edges and two-stars: the normal base is special in having no transition, and on a "
        "Poisson base Z_n is infinite for every positive two-star coefficient. critical_points covers any one base.",
        checks=(
            agreement_check(
                "the normal base has no critical point; the quartic and uniform have one, at beta_2 = 1 / (4 variance)",
                "enclosure",
                _critical_coefficients,
                lambda: [math.gamma(1 / 4) / (4 * math.gamma(3 / 4)), 12 / 4],
                1e-12,
            ),
            agreement_check(
                "along beta_1 = -2 the normal base has no jump; fair coins have one, where g is symmetric about 1/2",
                "enclosure",
                _jumps_along_a_line,
                lambda: [2],
                1e-12,
            ),
            Check(
                title="on a Poisson base, a two-star coefficient of 1e-6 makes Z_5 infinite",
                route="symbolic",
                claimed=Fraction(1, 10**6),
                test=_poisson_diverges,
                control=Fraction(-1, 10**6),
            ),
        ),
    ),
    Claim(
        id="weighted:open-problem-5.3",
        statement="Is the MLE consistent, is the MPLE a good start, and can the limit psi stand in for psi_n?",
        verdict="open",
        note="psi alone cannot identify beta: for graphs that look like a constant u, the limiting likelihood is flat "
        "along 2 P'(u) = h'(u). At finite n the Gaussian information along that ridge is of order n, against n^2 "
        "across it. The MPLE is no safe start, since it can lie past a transition.",
        checks=(
            Check(
                title="for edges and triangles at u = 0.3, the ridge is flat from beta_2 = 0 to 0.7336141",
                route="enclosure",
                claimed=0.7336141,
                test=_flat_until,
                control=0.7337,
            ),
            limit_check(
                "the Gaussian information for beta_2, with beta_1 profiled out, is about 2 n / (1 - 2 beta_2)^2",
                "exact law",
                _information_per_vertex,
                2 / 0.8**2,
                0.02,
            ),
        ),
    ),
    Claim(
        id="weighted:open-problem-5.4",
        statement="Can the theory be extended to sparse weighted graphs?",
        verdict="open",
        note="No statement is made, so nothing can be computed. Every limit of a weighted model in ergmlab is dense.",
    ),
    Claim(
        id="weighted:open-problem-5.5",
        statement="Under what general conditions are statistics with covariates continuous in the cut distance?",
        verdict="open",
        note="No statement is made, so nothing can be computed. The entries for Theorem 4.4 and Remark 4.5 show two "
        "ways in which continuity fails.",
    ),
)
