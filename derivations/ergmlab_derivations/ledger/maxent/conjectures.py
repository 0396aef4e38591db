"""The conjectures and open directions of the discussion in Section 5."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np

import ergmlab as el
from ergmlab._base.arrays import Floats
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import drawn_triangles, is_standard_normal, study_agrees

_MOTIFS = ("edge", "triangle")


def _root_is_the_coefficient_gap(odds: tuple[int, int]) -> Finding:
    """Use as the sample every graph on 4 vertices, 2^edges 3^triangles times over, which is an ERGM's exact law."""
    table = el.census(_MOTIFS, 4)
    population = np.repeat(list(table), [ways * 2**e * 3**t for (e, t), ways in table.items()], axis=0)
    root = el.vector_multiplier(population, [3, Fraction(1, 2)], digits=30)
    with mpmath.workdps(40):
        miss = max(abs(entry - mpmath.log(factor)) for entry, factor in zip(root, odds, strict=True))
    return Finding(bool(miss < 1e-29), f"the root is {root[0]}, {root[1]}")


@cache
def _chi_square_study(n_samples: int, replicates: int) -> el.Study:
    null = el.ErdosRenyi(7, "3/10")
    options = {"motifs": _MOTIFS, "statistic": "multiplier", "method": "chi-square"}
    return el.study(null, null, "edge", n_samples, replicates, rng=5, **options)


@cache
def _dense_pivots(n_vertices: int, n_samples: int, replicates: int) -> Floats:
    moments = el.count_moments("triangle", n_vertices, "1/2")
    model = el.ErdosRenyi(n_vertices, "1/2")
    counts = drawn_triangles(model, n_samples * replicates, seed=55).reshape(replicates, n_samples)
    return math.sqrt(n_samples * moments.variance) * el.multiplier(counts, moments.mean)


def _dense_check(n_vertices: int, n_samples: int, replicates: int, *, heavy: bool = False) -> Check:
    return Check(
        title=f"sqrt(n) sd(T) times the raw root is standard normal: {n_samples} graphs from G({n_vertices}, 1/2)",
        route="simulation",
        claimed=1.0,
        test=lambda sd: is_standard_normal(_dense_pivots(n_vertices, n_samples, replicates) / sd, 0.02),
        control=2.5,
        heavy=heavy,
    )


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
                title="against G(4, 1/2), the population root is the coefficients of the counts, log 2 and log 3",
                route="enumeration",
                claimed=(2, 3),
                test=_root_is_the_coefficient_gap,
                control=(2, 4),
            ),
            Check(
                title="with 500 graphs, Q exceeds the 95% point of chi-square(2) in 5% of samples",
                route="simulation",
                claimed=0.05,
                test=lambda size: study_agrees(_chi_square_study(500, 3000), size, 0.005),
                control=0.1,
            ),
            Check(
                title="with 30 graphs the chi-square form already has size 5%",
                route="simulation",
                claimed=0.05,
                test=lambda size: study_agrees(_chi_square_study(30, 3000), size),
                control=0.11,
                refutes=True,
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
