"""The conjectures and open directions of the discussion in Section 5."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np

import ergmlab as el
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import mpmath_precision
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.small_graphs import edges_and_triangles
from ergmlab_derivations.derive.small_samples import quadratic_forms
from ergmlab_derivations.ledger.evidence import (
    Estimate,
    agreement_check,
    normality_check,
    share_error,
    simulation_check,
)
from ergmlab_derivations.ledger.maxent.shared import ALPHA, drawn_triangles, size_check

_MOTIFS = ("edge", "triangle")
_NULL = el.ErdosRenyi(7, "3/10")
_NULL_MEANS = np.array([21 * 0.3, 35 * 0.3**3])  # 7 vertices have 21 pairs and 35 triples
_BY_Q: dict[str, Any] = {"motifs": _MOTIFS, "statistic": "multiplier", "method": "chi-square"}


def _root_is_the_coefficient_gap(odds: tuple[int, int]) -> Finding:
    """Use as the sample every graph on 4 vertices, 2^edges 3^triangles times over, which is an ERGM's exact law."""
    census = el.census(_MOTIFS, 4)
    repeats = [graphs * 2**edges * 3**triangles for (edges, triangles), graphs in census.items()]
    root = el.vector_multiplier(np.repeat(list(census), repeats, axis=0), [3, Fraction(1, 2)], digits=30)
    with mpmath_precision(128):  # bits, for the 30 digits that are asked
        miss = max(abs(entry - mpmath.log(factor)) for entry, factor in zip(root, odds, strict=True))
    return Finding(bool(miss < 1e-29), f"the root is {root[0]}, {root[1]}")


def _share_past_the_95_percent_point(n_samples: int, replicates: int) -> Estimate:
    counts = el.simulate(_NULL, n_samples * replicates, _MOTIFS, rng=5).counts
    forms = quadratic_forms((counts - _NULL_MEANS).reshape(replicates, n_samples, 2))
    return np.mean(forms > -2 * math.log(ALPHA)), share_error(ALPHA, replicates)  # P(chi-square(2) > q) = exp(-q/2)


def _one_sample() -> el.GraphSample:
    return el.sample(_NULL, 300, rng=6)


def _test_as_run() -> list[float | None]:
    outcome = el.gof_test(_one_sample(), _NULL, **_BY_Q)
    return [outcome.statistic, outcome.pvalue]


def _test_by_definition() -> list[float]:
    counts = edges_and_triangles(_one_sample().to_numpy().astype(float))
    (form,) = quadratic_forms((counts - _NULL_MEANS)[None])
    return [form, math.exp(-form / 2)]


def _dense_check(n_vertices: int, n_samples: int, replicates: int, *, heavy: bool = False) -> Check:
    def standardised_roots() -> Floats:
        moments = el.count_moments("triangle", n_vertices, "1/2")
        counts = drawn_triangles(el.ErdosRenyi(n_vertices, "1/2"), n_samples * replicates, seed=55)
        roots = el.multiplier(counts.reshape(replicates, n_samples), moments.mean)
        return math.sqrt(n_samples * moments.variance) * np.asarray(roots)

    title = f"sqrt(n) sd(T) times the raw root is standard normal: {n_samples} graphs from G({n_vertices}, 1/2)"
    return normality_check(title, standardised_roots, allowance=0.02, control=2.5, heavy=heavy)


CLAIMS = (
    Claim(
        id="maxent:section-5-several-motifs",
        statement="Constraining several motif counts at once gives a vector multiplier, and a quadratic form in it "
        "tests the coefficients of an ERGM.",
        verdict="conjecture",
        note="Supported at a fixed number of vertices. The form is Q = n lambda' S lambda, with S the covariance and "
        "not its inverse. The root exists only if h0 is interior to the convex hull of the counts. Nothing here "
        "covers growing graphs, whose counts become collinear.",
        checks=(
            Check(
                title="against G(4, 1/2), vector_multiplier gives the coefficients of the counts, log 2 and log 3",
                route="enumeration",
                claimed=(2, 3),
                test=_root_is_the_coefficient_gap,
                control=(2, 4),
            ),
            agreement_check(
                "gof_test has this Q, and its chi-square p-value",
                "high precision",
                _test_as_run,
                _test_by_definition,
                1e-8,
            ),
            simulation_check(
                "with 500 graphs from G(7, 3/10), Q exceeds the 95% point of chi-square(2) in 5% of samples",
                lambda: _share_past_the_95_percent_point(500, 2000),
                lambda: ALPHA,
                allowance=0.005,
            ),
            size_check(
                "with only 30 graphs the chi-square form rejects about 11% of the time",
                lambda: el.study(_NULL, _NULL, "edge", 30, 3000, rng=5, **_BY_Q),
                0.11,
                heavy=True,
            ),
        ),
    ),
    Claim(
        id="maxent:section-5-dense-limit-law",
        statement="In the dense regime too, the centred and scaled multiplier has a limit law.",
        verdict="conjecture",
        note="Supported under the null with h0 the exact mean, where the root is of order 1 / (sqrt(n) sd(T)) and "
        "normal. Under a fixed alternative a root exists only in samples of exponential size, which are out of reach.",
        checks=(_dense_check(20, 200, 800), _dense_check(50, 500, 1500, heavy=True)),
    ),
    Claim(
        id="maxent:section-5-sparse-or-supercritical",
        statement="The tests might extend to sparse ERGMs, and to dense ones beyond the subcritical regime.",
        verdict="unchecked",
        note="These are directions for research, with no statement to test. At a fixed number of vertices a Monte "
        "Carlo calibration is valid for any model that can be sampled.",
    ),
)
