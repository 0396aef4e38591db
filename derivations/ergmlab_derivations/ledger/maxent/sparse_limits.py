"""Limit theorems in the sparse regime: Theorems 3.3 to 3.6, Lemmas 3.1 and 3.2.

The edge is a strictly balanced motif whose count is exactly binomial, so it gives exact laws at any size.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from statistics import NormalDist

import mpmath
import numpy as np
import sympy

import ergmlab as el
from ergmlab._base.arrays import Floats, Integers
from ergmlab.claims.checks import Lazy, formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive import poisson_tilts
from ergmlab_derivations.derive.poisson_tilts import h0, lam, mu
from ergmlab_derivations.ledger.evidence import (
    Estimate,
    agreement_check,
    limit_check,
    mean_estimate,
    normality_check,
    simulation_check,
    tends_to,
    wrong_and_right,
)
from ergmlab_derivations.ledger.maxent.shared import ALPHA, drawn_triangles, normal_tail_check, standard_error

SPARSE = "Independent graphs from G(m, (c/m)^(v/e)), a strictly balanced motif, and mu = c^v / |Aut| at least h0."
SPARSE_AND_GROWING = f"{SPARSE} The graphs grow with n as the corrected Theorem 3.5 asks."
GROWTH = ("maxent:theorem-3.5",)
"""The claim whose growth condition the later sparse results inherit."""

_RANGES = {mu: (Fraction(1, 10), 10), h0: (Fraction(1, 10), 10)}


def edge_law(m: int, c: str = "2") -> el.Binomial:
    """Return the law of the number of edges in G(m, (c/m)^2), which tends to Poisson(c^2 / 2)."""
    return el.Binomial(math.comb(m, 2), (Fraction(c) / m) ** 2)


@cache
def triangle_counts(m: int, n_graphs: int) -> Integers:
    """Return counts from G(m, 2/m), which tend to Poisson(4/3)."""
    return drawn_triangles(el.ErdosRenyi(m, Fraction(2, m)), n_graphs, seed=m)


@cache
def _symbolic_limit() -> el.MultiplierLimit:
    return el.multiplier_limit(el.Poisson(mu), h0)


def _closed_form_checks(
    name: str,
    library: Callable[[], sympy.Expr],
    derived: Callable[[], sympy.Expr],
    series: Callable[..., mpmath.mpf],
    where: dict,
    *,
    heavy: bool = False,
) -> tuple[Check, Check]:
    """Return the proof that the library's formula is the derived one, and the comparison of that with its series."""
    proof = f"{name} as the library holds it is the derived one"
    comparison = f"{name} agrees with the defining series"
    return (
        formula_check(proof, Lazy(library), Lazy(derived), where, prove=True, points=4, heavy=heavy),
        formula_check(comparison, Lazy(derived), series, where, digits=50, points=4, heavy=heavy),
    )


def _moment_checks(order: int, *, heavy: bool = False) -> tuple[Check, Check]:
    return _closed_form_checks(
        f"the tilted moment of order {order}",
        lambda: el.poisson_tilted_moment(order, mu, h0, lam),
        partial(poisson_tilts.tilted_moment, order),
        partial(poisson_tilts.moment_series, order),
        {**_RANGES, lam: (-2, 3)},
        heavy=heavy,
    )


def _chances_of_missing() -> dict[str, float]:
    window = math.log(2) - 0.1, math.log(2) + 0.1
    return {
        f"m = n = {n}": el.tail_probability(edge_law(n), n, window, 1, "two-sided", statistic="multiplier").value
        for n in (100, 3000)
    }


def _root_of_triangles() -> Estimate:
    counts = triangle_counts(400, 20_000)
    limit = el.multiplier_limit(el.Poisson("4/3"), "2/3")
    return el.multiplier(counts, "2/3"), standard_error(limit, len(counts))


def _standardised_sums() -> Floats:
    n = 200
    h = edge_law(10_000).sample((8000, n), rng=1) - 1
    mean = el.poisson_tilted_moment(1, 2, 1, "3/10")
    mean_square = el.poisson_tilted_moment(2, 2, 1, "6/10")
    sums = (h * np.exp(-0.3 * h)).sum(axis=1)
    return (sums - n * mean) / math.sqrt(n * (mean_square - mean**2))


def _standardised_triangle_roots() -> Floats:
    n = 300
    roots = el.multiplier(triangle_counts(1000, 600_000).reshape(-1, n), 1)
    limit = el.multiplier_limit(el.Poisson("4/3"), 1)
    return (np.asarray(roots) - limit.value) / standard_error(limit, n)


def _bias_vanishes(exponent: float) -> Finding:
    """Follow the exact mean of the standardised total of n = m^exponent two-star counts, centred at its limit 4."""
    shifts = {}
    for m in (200, 3200, 51_200):  # 2 m is a square, so that p = (2/m)^(3/2) is a fraction
        moments = el.count_moments("star2", m, Fraction(2 * math.isqrt(2 * m), m * m))
        shifts[f"m = {m}"] = float(moments.mean - 4) * math.sqrt(m**exponent / float(moments.variance))
    return tends_to(shifts, 0, 0.05)


def _standardised_differences() -> Floats:
    errors = []
    variance = 0.0
    for m, c, n in [(20_000, "2", 300), (10_000, "9/5", 200)]:
        limit = el.multiplier_limit(el.Poisson(Fraction(c) ** 2 / 2), 1)
        errors.append(el.multiplier(edge_law(m, c).sample((8000, n), rng=n), 1) - limit.value)
        variance += standard_error(limit, n) ** 2
    return np.asarray(errors[0] - errors[1]) / math.sqrt(variance)


def _plug_in_variance() -> Estimate:
    """Read the plug-in variance off the threshold of Test 3.3, which is z sqrt(2 variance / n)."""
    n = 5000
    pairs = edge_law(10_000).sample((100, 2, n), rng=2)
    thresholds = np.array([el.printed_test("3.3", *pair, h0=1).threshold for pair in pairs])
    return mean_estimate((thresholds / NormalDist().inv_cdf(1 - ALPHA / 2)) ** 2 * n / 2)


CLAIMS = (
    Claim(
        id="maxent:theorem-3.3",
        statement="In the sparse regime the root of E[h exp(-lambda h)] tends to the Poisson law's, log(mu / h0).",
        assumptions=SPARSE,
        note="The printed proof skips mu = h0, where the result also holds.",
        steps=poisson_tilts.root_steps,
        checks=(
            *_closed_form_checks(
                "log(mu / h0)",
                lambda: _symbolic_limit().value,
                poisson_tilts.limit_root,
                poisson_tilts.root_from_series,
                _RANGES,
            ),
            limit_check(
                "for edges with mu = 2 and h0 = 1, the exact roots tend to log 2",
                "exact law",
                lambda: {f"m = {m}": el.multiplier_limit(edge_law(m), 1).value for m in (10, 1000, 100_000)},
                math.log(2),
                1e-4,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.4",
        statement="In the sparse regime the multiplier tends in probability to log(mu / h0).",
        assumptions=SPARSE,
        steps=poisson_tilts.root_steps,
        checks=(
            limit_check(
                "for edges, the chance of missing log 2 by 0.1 tends to 0", "exact law", _chances_of_missing, 0, 1e-4
            ),
            simulation_check(
                "triangles in 20,000 graphs from G(400, 2/400) give log 2 at h0 = 2/3",
                _root_of_triangles,
                lambda: math.log(2),
                allowance=12 / 400,  # the bias is of order 1/m
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-3.1",
        statement="For each lambda > 0 the sum of h exp(-lambda h), once standardised, is asymptotically normal.",
        assumptions=SPARSE,
        note="Test 3.2 needs it at lambda = 0, where it also holds.",
        checks=(
            normality_check(
                "for edges at lambda = 0.3, the sum of 200 terms, standardised by poisson_tilted_moment, is normal",
                _standardised_sums,
                allowance=0.01,
                control=1.3,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.5",
        statement="In the sparse regime sqrt(n) (lambda_hat - log(mu / h0)) is asymptotically normal, with the Poisson "
        "law's sandwich variance, which is (1 + D) exp(D) / mu for D = (mu - h0)^2 / mu.",
        assumptions=f"{SPARSE} The graphs grow as m >> n^(1/(2(2-k))), with k = e/v.",
        verdict="corrected",
        note="The printed growth condition is right for cycles and too weak for trees. It is enough that m^gamma >> "
        "sqrt(n), where gamma is the least of 1 and v_J - e_J/k over the intersections J of two copies that share an "
        "edge.",
        steps=poisson_tilts.variance_steps,
        checks=(
            *wrong_and_right(
                (
                    "for two-stars with n = m^2.4, which the printed condition allows, the bias vanishes",
                    "for two-stars with n = m^0.9, which the corrected condition allows, the bias vanishes",
                ),
                "exact law",
                2.4,
                0.9,
                _bias_vanishes,
            ),
            *_closed_form_checks(
                "the variance",
                lambda: _symbolic_limit().variance,
                poisson_tilts.limit_variance,
                poisson_tilts.variance_from_series,
                _RANGES,
            ),
            normal_tail_check(
                "for edges, the tail beyond one standard deviation tends to the normal one",
                lambda: {f"m = {m}, n = {n}": (edge_law(m), n) for m, n in [(100, 100), (1_000_000, 100_000)]},
                lambda: el.multiplier_limit(el.Poisson(2), 1),
            ),
            normality_check(
                "for triangles in samples of 300 graphs from G(1000, 2/1000), the multiplier is normal",
                _standardised_triangle_roots,
                allowance=0.04,
                control=2.0,
                heavy=True,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.6",
        statement="The difference of two samples' multipliers is asymptotically normal about log(mu_1 / mu_2), with "
        "the sum of their variances.",
        assumptions=f"{SPARSE_AND_GROWING} The sample sizes stay in proportion.",
        note="It repeats the growth condition of Theorem 3.5, and needs no other change.",
        inherits=GROWTH,
        steps=poisson_tilts.variance_steps,
        checks=(
            normality_check(
                "for edges in samples of 300 and 200 large graphs, the difference is normal",
                _standardised_differences,
                allowance=0.01,
                control=1.3,
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-3.2",
        statement="The tilted Poisson moments, taken at the estimates of lambda° and mu, are consistent.",
        assumptions=SPARSE,
        note="The moments have closed forms, which are continuous in mu and lambda. The lemma needs orders up to 2.",
        steps=poisson_tilts.moment_steps,
        checks=(
            *_moment_checks(0),
            *_moment_checks(1),
            *_moment_checks(2),
            *_moment_checks(3, heavy=True),
            *_moment_checks(6, heavy=True),
            agreement_check(
                "in floats, poisson_tilted_moment is the defining series at each order up to 6",
                "high precision",
                lambda: [el.poisson_tilted_moment(order, 2, 1, 0.25) for order in range(7)],
                lambda: [poisson_tilts.moment_series(order, *map(mpmath.mpf, (2, 1, 0.25))) for order in range(7)],
                1e-10,
            ),
            simulation_check(
                "for edges in two samples of 5,000, the plug-in variance is the true one",
                _plug_in_variance,
                lambda: el.multiplier_limit(el.Poisson(2), 1).variance,
                allowance=0.001,
            ),
        ),
    ),
)
