"""Graphs of a fixed size: Theorems 3.1 and 3.2, Test 3.1 and Corollary 3.1."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache
from statistics import NormalDist, stdev

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.small_samples import multipliers
from ergmlab_derivations.ledger.evidence import agreement_check
from ergmlab_derivations.ledger.maxent.calibrated_tests import gof_checks
from ergmlab_derivations.ledger.maxent.shared import ALPHA, CountLaw, always_rejects, normal_tail_check, size_check

_H0 = Fraction(32, 25)  # the mean number of triangles in G(6, 2/5)
_COUNTS = [0, 1, 2, 5, 3, 1]
_STRADDLES = "Independent graphs on m vertices, whose count can fall on either side of h0."


@cache
def _law() -> CountLaw:
    return el.count_law("triangle", el.ErdosRenyi(6, "1/2"))


def _limit() -> el.MultiplierLimit:
    return el.multiplier_limit(_law(), _H0)


def _misses_are_summable(shift: float) -> Finding:
    """Chances that fall geometrically give almost sure convergence, by the Borel-Cantelli lemma."""
    centre = _limit().value + shift
    window = centre - 0.1, centre + 0.1
    misses = {
        n: el.tail_probability(_law(), n, window, _H0, "two-sided", statistic="multiplier").bounds[1]
        for n in (500, 1000, 2000)
    }
    listed = ", ".join(f"{miss:.1e} at n = {n}" for n, miss in misses.items())
    is_geometric = all(miss < math.exp(-n / 150) for n, miss in misses.items())  # any fixed rate would do
    return Finding(is_geometric, f"P(miss by 0.1) is at most {listed}")


def _test_as_run() -> list[float]:
    test = el.printed_test("3.1", _COUNTS, h0=_H0)
    return [test.statistic, test.threshold, test.reject]


def _test_as_printed() -> list[float]:
    (root,) = multipliers(np.array([_COUNTS]) - float(_H0))
    threshold = NormalDist().inv_cdf(1 - ALPHA) / (stdev(_COUNTS) * math.sqrt(len(_COUNTS)))
    return [root, threshold, root > threshold]


def _study(p: str, null_p: str, n_vertices: int, n_samples: int, replicates: int) -> el.Study:
    # The law of the count stands in for the graphs, since it is far cheaper to draw.
    truth, null = (el.count_law("triangle", el.ErdosRenyi(n_vertices, density)) for density in (p, null_p))
    return el.study(truth, null, "triangle", n_samples, replicates, rng=31, test="3.1")


CLAIMS = (
    Claim(
        id="maxent:theorem-3.1",
        statement="At a fixed graph size the multiplier converges almost surely to the root of E[h exp(-lambda h)].",
        assumptions=_STRADDLES,
        checks=(
            Check(
                title="for triangles in G(6, 1/2), a miss of the limit becomes geometrically rare",
                route="exact law",
                claimed=0.0,
                test=_misses_are_summable,
                control=0.05,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.2",
        statement="At a fixed graph size sqrt(n) (lambda_hat - lambda°) is asymptotically normal, with variance "
        "Var(h exp(-lambda° h)) / E[h^2 exp(-lambda° h)]^2.",
        assumptions=_STRADDLES,
        checks=(
            normal_tail_check(
                "for triangles in G(6, 1/2), the tail beyond one standard deviation tends to the normal one",
                lambda: {f"n = {n}": (_law(), n) for n in (100, 10_000)},
                _limit,
            ),
        ),
    ),
    Claim(
        id="maxent:test-3.1",
        statement="The test rejects when lambda_hat > z_alpha / (s sqrt(n)), with s^2 the sample variance.",
        assumptions=_STRADDLES,
        note="A definition, which claims no size. printed_test runs it, and gof_test gives the same statistic a "
        "p-value that is valid at every n.",
        checks=(
            agreement_check(
                "printed_test has this statistic, threshold and decision",
                "high precision",
                _test_as_run,
                _test_as_printed,
                1e-12,
            ),
            *gof_checks("greater"),
        ),
    ),
    Claim(
        id="maxent:corollary-3.1",
        statement="The size of Test 3.1 tends to alpha, and its power to 1 when the mean count exceeds h0.",
        assumptions=_STRADDLES,
        note='It says "level alpha", and its proof says that this is asymptotic. A small sample rejects more often: '
        "about 8% of the time at a nominal 5%, for triangles in ten graphs from G(5, 1/2).",
        checks=(
            size_check(
                "with 500 graphs from G(5, 1/2) the size is 5%",
                lambda: _study("1/2", "1/2", 5, 500, 10_000),
                allowance=0.004,
            ),
            size_check("with ten it is about 8%", lambda: _study("1/2", "1/2", 5, 10, 10_000), 0.08, 0.005, heavy=True),
            Check(
                title="large samples tell G(6, 0.43) from G(6, 0.4)",
                route="simulation",
                claimed="0.43",
                test=lambda p: always_rejects(_study(p, "0.4", 6, 2000, 100)),
                control="0.4",
            ),
        ),
    ),
)
