"""Limit theorems in the sparse regime: Theorems 3.3 to 3.6, Lemmas 3.1 and 3.2.

The edge is a strictly balanced motif whose count is exactly binomial, so it gives exact laws at any size.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ergmlab as el
from ergmlab.claims.checks import Lazy, formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive import poisson_tilts
from ergmlab_derivations.derive.poisson_tilts import h0, lam, mu
from ergmlab_derivations.ledger.evidence import (
    drawn_triangles,
    estimate_agrees,
    is_standard_normal,
    limit_check,
    tail_is_normal,
    tends_to,
)

SPARSE = "Independent graphs from G(m, (c/m)^(v/e)), a strictly balanced motif, and mu = c^v / |Aut| at least h0."
GROWTH_NOTE = (
    "The printed growth condition m >> n^(1/(2(2-k))), k = e/v, is right for cycles and too weak for trees. It is "
    "enough that m^gamma >> sqrt(n), where gamma is the least of 1 and v_J - e_J/k over the intersections J of two "
    "copies that share an edge."
)
_RANGES = {mu: (Fraction(1, 10), 10), h0: (Fraction(1, 10), 10)}


def edge_law(m: int, c: Any = 2) -> el.Binomial:
    """Return the law of the number of edges in G(m, (c/m)^2), which tends to Poisson(c^2 / 2)."""
    return el.Binomial(math.comb(m, 2), (Fraction(c) / m) ** 2)


@cache
def triangle_counts(m: int, n_graphs: int) -> NDArray[np.int64]:
    """Return counts from G(m, 2/m), which tend to Poisson(4/3)."""
    return drawn_triangles(el.ErdosRenyi(m, Fraction(2, m)), n_graphs, seed=m)


@cache
def _library_limit() -> el.MultiplierLimit:
    return el.multiplier_limit(el.Poisson(mu), h0)


def _closed_form_checks(
    name: str, library: Callable[[], Any], derived: Callable[[], Any], series: Any, where: Any
) -> tuple[Check, ...]:
    return (
        formula_check(
            f"{name} as the library holds it is the derived one",
            Lazy(library),
            Lazy(derived),
            where,
            prove=True,
            points=4,
        ),
        formula_check(f"{name} agrees with the defining series", Lazy(derived), series, where, digits=50, points=4),
    )


def _root_of_triangles(claimed: float) -> Finding:
    counts = triangle_counts(400, 20_000)
    stderr = math.sqrt(el.multiplier_limit(el.Poisson("4/3"), "2/3").variance / len(counts))
    return estimate_agrees(el.multiplier(counts, "2/3"), stderr, claimed, allowance=12 / 400)


def _misses(centre: float) -> Finding:
    window = centre - 0.1, centre + 0.1
    misses = {f"m = n = {n}": el.tail_probability(edge_law(n), n, window, 1, "two-sided").value for n in (100, 3000)}
    return tends_to(misses, 0, 1e-4)


def _tilted_sum_is_normal(factor: float) -> Finding:
    h = edge_law(10_000).sample((8000, 200), rng=1) - 1
    mean, square = el.poisson_tilted_moment(1, 2, 1, "3/10"), el.poisson_tilted_moment(2, 2, 1, "6/10")
    sums = (h * np.exp(-0.3 * h)).sum(axis=1)
    return is_standard_normal((sums - 200 * mean) / math.sqrt(200 * factor * (square - mean**2)), allowance=0.01)


def _tail_is_normal(factor: float) -> Finding:
    samples = {f"m = {m}, n = {n}": (edge_law(m), n) for m, n in [(100, 100), (1_000_000, 100_000)]}
    return tail_is_normal(samples, el.multiplier_limit(el.Poisson(2), 1), factor)


def _triangle_roots_are_normal(factor: float) -> Finding:
    roots = el.multiplier(triangle_counts(1000, 600_000).reshape(-1, 300), 1)
    limit = el.multiplier_limit(el.Poisson("4/3"), 1)
    return is_standard_normal((roots - limit.value) / math.sqrt(factor * limit.variance / 300), allowance=0.04)


def _two_star_shift(m: int, n: float) -> float:
    """Return the exact mean of the standardised total of n two-star counts, centred at its limit mu = 4."""
    moments = el.count_moments("star2", m, Fraction(2 * math.isqrt(2 * m), m * m))
    return float(moments.mean - 4) * math.sqrt(n / float(moments.variance))


def _bias_vanishes(exponent: float, scale: int = 1) -> Finding:
    """With `scale` above 1, the bias is that of a second sample of larger graphs less that of the first."""
    shifts = {
        f"m = {m}": _two_star_shift(m, m**exponent) - (scale > 1) * _two_star_shift(scale * m, m**exponent)
        for m in (200, 3200, 51_200)
    }
    return tends_to(shifts, 0, 0.05)


def _difference_is_normal(factor: float) -> Finding:
    roots, centre, variance = [], [], 0.0
    for m, c, n in [(20_000, "2", 300), (10_000, "9/5", 200)]:
        limit = el.multiplier_limit(el.Poisson(Fraction(c) ** 2 / 2), 1)
        roots.append(el.multiplier(edge_law(m, c).sample((8000, n), rng=n), 1))
        centre.append(limit.value)
        variance += limit.variance / n
    return is_standard_normal(
        (roots[0] - roots[1] - centre[0] + centre[1]) / math.sqrt(factor * variance), allowance=0.01
    )


def _plug_in_is_consistent(factor: float) -> Finding:
    """Read the plug-in variance off the threshold of Test 3.3, which is z sqrt(2 variance / n)."""
    pairs = edge_law(10_000).sample((200, 2, 5000), rng=2)
    thresholds = np.array([el.printed_test("3.3", *pair, h0=1).threshold for pair in pairs])
    estimates = (thresholds / NormalDist().inv_cdf(0.975)) ** 2 * 5000 / 2
    truth = el.multiplier_limit(el.Poisson(2), 1).variance
    return estimate_agrees(estimates.mean(), estimates.std() / math.sqrt(200), factor * truth, allowance=0.001)


def growth_check(title: str, scale: int = 1) -> Check:
    """Return the refutation of the printed growth condition, which admits n = m^2.4 for two-stars."""
    test = partial(_bias_vanishes, scale=scale)
    return Check(title=title, route="exact law", claimed=2.4, test=test, control=0.9, refutes=True)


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
                lambda: _library_limit().value,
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
            Check(
                title="for edges, the chance of missing log 2 by 0.1 tends to 0",
                route="exact law",
                claimed=math.log(2),
                test=_misses,
                control=math.log(2) + 0.05,
            ),
            Check(
                title="triangles in 20,000 graphs from G(400, 2/400) give log 2 at h0 = 2/3",
                route="simulation",
                claimed=math.log(2),
                test=_root_of_triangles,
                control=0.8,
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-3.1",
        statement="For each lambda > 0 the sum of h exp(-lambda h), once standardised, is asymptotically normal.",
        assumptions=SPARSE,
        note="Test 3.2 needs it at lambda = 0, where it also holds.",
        checks=(
            Check(
                title="for edges at lambda = 0.3, the standardised sum of 200 terms is normal",
                route="simulation",
                claimed=1.0,
                test=_tilted_sum_is_normal,
                control=1.6,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.5",
        statement="In the sparse regime sqrt(n) (lambda_hat - log(mu / h0)) is asymptotically normal, with the Poisson "
        "law's sandwich variance, which is (1 + D) exp(D) / mu for D = (mu - h0)^2 / mu.",
        assumptions=f"{SPARSE} The graphs grow fast enough with n.",
        verdict="corrected",
        note=GROWTH_NOTE,
        steps=poisson_tilts.variance_steps,
        checks=(
            growth_check("for two-stars with n = m^2.4, which the printed condition allows, the bias vanishes"),
            Check(
                title="for two-stars with n = m^0.9, which the corrected condition allows, the bias vanishes",
                route="exact law",
                claimed=0.9,
                test=_bias_vanishes,
                control=2.4,
            ),
            *_closed_form_checks(
                "the variance",
                lambda: _library_limit().variance,
                poisson_tilts.limit_variance,
                poisson_tilts.variance_from_series,
                _RANGES,
            ),
            Check(
                title="for edges, the tail beyond one standard deviation tends to the normal one",
                route="exact law",
                claimed=1.0,
                test=_tail_is_normal,
                control=1.05,
            ),
            Check(
                title="for triangles in samples of 300 graphs from G(1000, 2/1000), the multiplier is normal",
                route="simulation",
                claimed=1.0,
                test=_triangle_roots_are_normal,
                control=4.0,
                heavy=True,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.6",
        statement="The difference of two samples' multipliers is asymptotically normal about log(mu_1 / mu_2), with "
        "the sum of their variances.",
        assumptions=f"{SPARSE} The sample sizes stay in proportion, and the graphs grow fast enough with them.",
        verdict="corrected",
        note=GROWTH_NOTE,
        steps=poisson_tilts.variance_steps,
        checks=(
            growth_check("for two-stars in graphs of m and 4m vertices with n = m^2.4, the bias vanishes", scale=4),
            Check(
                title="for edges in samples of 300 and 200 large graphs, the difference is normal",
                route="simulation",
                claimed=1.0,
                test=_difference_is_normal,
                control=1.6,
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-3.2",
        statement="The tilted Poisson moments, taken at the estimates of lambda° and mu, are consistent.",
        assumptions=SPARSE,
        note="The moments have closed forms, which are continuous in mu and lambda.",
        steps=poisson_tilts.moment_steps,
        checks=(
            *(
                check
                for order in (0, 1, 2, 3, 6)
                for check in _closed_form_checks(
                    f"the tilted moment of order {order}",
                    partial(el.poisson_tilted_moment, order, mu, h0, lam),
                    partial(poisson_tilts.tilted_moment, order),
                    partial(poisson_tilts.moment_series, order),
                    {**_RANGES, lam: (-2, 3)},
                )
            ),
            Check(
                title="for edges in two samples of 5,000, the plug-in variance is the true one",
                route="simulation",
                claimed=1.0,
                test=_plug_in_is_consistent,
                control=1.02,
            ),
        ),
    ),
)
