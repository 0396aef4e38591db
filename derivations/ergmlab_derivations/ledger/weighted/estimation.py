"""Section 5.2: the Monte Carlo scheme (5.3), and Open Problems 5.2 to 5.5."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.finite_sizes import COIN
from ergmlab_derivations.ledger.evidence import limit_check, printed_and_right

_MOTIFS, _N = ("edge", "triangle"), 5
_U = 0.3

Scale = Callable[[float], float]


def _printed(mean: float) -> float:
    return mean


def _corrected(mean: float) -> float:
    return math.log(mean) / _N**2


def proxy_limit(beta: np.ndarray, other: np.ndarray) -> float:
    """Return what the printed proxy tends to: the exact mean of exp(n^2 (other - beta) . t) under beta."""
    census = el.census(_MOTIFS, _N)
    densities = np.array(list(census)) * [2 / _N**2, 6 / _N**3]
    weights = np.array(list(census.values())) * np.exp(_N**2 * densities @ beta)
    return float(np.average(np.exp(_N**2 * densities @ (other - beta)), weights=weights))


def _estimates_psi(scale: Scale) -> Finding:
    ends = np.array([[0.2, 0.1], [0.1, 0.3]])
    before, after = (el.log_partition(el.ERGM(zip(_MOTIFS, beta, strict=True), _N, COIN)) / _N**2 for beta in ends)
    proxy = scale(proxy_limit(*ends))
    return Finding(math.isclose(proxy, after - before), f"it tends to {proxy:.6f}; psi_n moves by {after - before:.6f}")


def _mle_is_fixed(scale: Scale) -> Finding:
    house = np.array([[0, 1, 1, 0, 0], [1, 0, 0, 1, 0], [1, 0, 0, 1, 1], [0, 1, 1, 0, 1], [0, 0, 1, 1, 0]])
    mle, observed = el.fit(house, _MOTIFS, COIN).beta, np.array([12 / _N**2, 6 / _N**3])
    slopes = [(scale(proxy_limit(mle, mle + h)) - scale(proxy_limit(mle, mle - h))) / 2e-6 for h in 1e-6 * np.eye(2)]
    gradient = float(np.abs(observed - slopes).max())
    return Finding(gradient < 1e-7, f"at the exact MLE of the house graph, the objective has slope {gradient:.2g}")


@cache
def limit_likelihood(beta2: float) -> float:
    """Return beta . t - psi for graphs that look like the constant 0.3, on the line 2 P'(u) = h'(u)."""
    beta1 = (math.log(_U / (1 - _U)) - 6 * beta2 * _U**2) / 2
    return float(
        beta1 * _U + beta2 * _U**3 - el.free_energy(el.ERGM({"edge": beta1, "triangle": beta2}, base=COIN)).value
    )


def _flat_until(end: float) -> Finding:
    top = (_U * math.log(2 * _U) + (1 - _U) * math.log(2 - 2 * _U)) / 2
    *inside, outside = (top - limit_likelihood(beta2) for beta2 in (0.0, 0.5, end - 1e-6, end + 1e-6))
    detail = f"it is within {max(map(abs, inside)):.1g} of h(u)/2 up to the end, and {outside:.1g} below just past it"
    return Finding(max(map(abs, inside)) < 1e-14 and outside > 1e-9, detail)


def _information_across_n() -> dict[str, float]:
    found = {}
    for n in (10, 100, 1000):
        (edge, both), (_, star) = el.gaussian_two_star_moments(n, Fraction(3, 10), Fraction(1, 10)).covariance
        found[f"n = {n}"] = float(n**3 * (star - both**2 / edge))
    return found


def _critical_counts(claimed: tuple[int, ...]) -> Finding:
    found = tuple(len(el.critical_points("star2", base)) for base in (el.Normal(), el.Quartic(), el.Uniform(0, 1)))
    return Finding(found == claimed, f"the normal, quartic and uniform bases have {found} critical points")


def _poisson_diverges(beta2: Fraction) -> Finding:
    found = el.finiteness(el.ERGM({"edge": -5, "star2": beta2}, 5, el.Poisson(1)))
    return Finding(found.status == "infinite", found.reason)


def _proxy_checks(title: str, test: Callable[[Scale], Finding]) -> tuple[Check, Check]:
    return printed_and_right((f"as printed, {title}", f"corrected, {title}"), "enumeration", _printed, _corrected, test)


def _edge_mple(claimed: float) -> Finding:
    cycle, matching = np.roll(np.eye(5), 1, axis=1), np.diag([1, 0, 1, 0], 1)
    (found,) = el.fit([cycle + cycle.T, matching + matching.T], ["edge"], method="mple", rng=0).beta
    return Finding(math.isclose(found, claimed, rel_tol=1e-9), f"{found:.10f} against {claimed:.10f}")


CLAIMS = (
    Claim(
        id="weighted:section-5.2",
        statement="The mean of exp(n^2 (beta' - beta) . T) over draws at beta estimates psi_n(beta'), and the "
        "iteration (5.3) with it finds the MLE.",
        verdict="false",
        note="That mean estimates Z_n(beta') / Z_n(beta). The likelihood needs its logarithm over n^2, and a maximum "
        "exists only if the data are inside the convex hull of the draws. fit(method='mcmle') is the corrected scheme.",
        checks=(
            *_proxy_checks("the proxy gives the change in psi_n", _estimates_psi),
            *_proxy_checks("the MLE is a fixed point of (5.3)", _mle_is_fixed),
        ),
    ),
    Claim(
        id="weighted:section-5.2-mple",
        statement="Maximum pseudo-likelihood gives a starting value for the Monte Carlo scheme.",
        note="No formula is printed. With the edge term alone the pairs are independent, so it is the MLE.",
        checks=(
            Check(
                title="for 5 edges among 10 pairs, and 2 among 10, it gives half the log-odds of 7/20",
                route="high precision",
                claimed=math.log(7 / 13) / 2,
                test=_edge_mple,
                control=math.log(7 / 13),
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
            Check(
                title="the quartic and uniform bases have a critical point, and the normal has none",
                route="enclosure",
                claimed=(0, 1, 1),
                test=_critical_counts,
                control=(0, 0, 0),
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
                _information_across_n,
                2 / 0.8**2,
                0.02,
            ),
        ),
    ),
    Claim(
        id="weighted:open-problem-5.4",
        statement="Can the theory be extended to sparse weighted graphs?",
        verdict="open",
        note="No statement is made, so nothing can be computed. Every limit in ergmlab is for dense graphs.",
    ),
    Claim(
        id="weighted:open-problem-5.5",
        statement="Under what general conditions are statistics with covariates continuous in the cut distance?",
        verdict="open",
        note="No statement is made, so nothing can be computed. The entries for Theorem 4.4 and Remark 4.5 show two "
        "ways in which continuity fails.",
    ),
)
