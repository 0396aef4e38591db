"""The printed tests of the sparse regime: Tests 3.2 and 3.3, Corollaries 3.2 and 3.3."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import limit_check, rate_agrees, size_check, study_agrees
from ergmlab_derivations.ledger.maxent.sparse_limits import GROWTH_NOTE, SPARSE, edge_law, triangle_counts

_NOTE = f"The level is alpha only as n grows, and in small samples the size errs either way. {GROWTH_NOTE}"
_MU = Fraction(4, 3)


def _rejection_chance(law: el.Measure, n: int, h0: Fraction) -> float:
    threshold = el.printed_test("3.2", [0] * n, h0=h0).threshold
    return el.tail_probability(law, n, threshold, h0).value


def _two_sample_study(second_c: Any, n: int, replicates: int) -> el.Study:
    return el.study(edge_law(10_000), edge_law(10_000, second_c), "edge", n, replicates, rng=0, test="3.3", h0=_MU)


def _two_sample_size(n: int, replicates: int, level: float) -> Finding:
    return study_agrees(_two_sample_study(2, n, replicates), level, allowance=0.004)


def _two_sample_power(second_c: str) -> Finding:
    rate = _two_sample_study(second_c, 5000, 100).rejection_rate
    return Finding(rate == 1, f"{rate:.0%} of 100 pairs of samples of 5,000 reject")


def _size_on_triangles(level: float) -> Finding:
    samples = triangle_counts(1000, 600_000).reshape(-1, 100)
    rejected = np.array([el.printed_test("3.2", sample, h0=_MU).reject for sample in samples])
    return rate_agrees(rejected, level, allowance=0.008)


_ONE_SAMPLE_LEVEL = (
    size_check(
        "five Poisson(4/3) counts reject at most 5% of the time", partial(_rejection_chance, el.Poisson(_MU), 5, _MU)
    ),
    limit_check(
        "for edges, the size tends to 5%",
        "exact law",
        lambda: {
            f"m = {10 * n}, n = {n}": _rejection_chance(edge_law(10 * n), n, Fraction(2)) for n in (5, 100, 10_000)
        },
        0.05,
        0.001,
    ),
    Check(
        title="for triangles in samples of 100 graphs from G(1000, 2/1000), the size is near 5%",
        route="simulation",
        claimed=0.05,
        test=_size_on_triangles,
        control=0.1,
        heavy=True,
    ),
)
_TWO_SAMPLE_LEVEL = (
    Check(
        title="for edges with mu = 2 and h0 = 4/3, two samples of 10 reject 5% of the time",
        route="simulation",
        claimed=0.05,
        test=partial(_two_sample_size, 10, 40_000),
        control=0.098,
        refutes=True,
    ),
    Check(
        title="two samples of 400 reject 5% of the time",
        route="simulation",
        claimed=0.05,
        test=partial(_two_sample_size, 400, 5000),
        control=0.098,
    ),
)

CLAIMS = (
    Claim(
        id="maxent:test-3.2",
        statement="With h0 = mu_0, rejecting when lambda_hat > z_alpha / sqrt(mu_0 n) has size alpha.",
        assumptions=SPARSE,
        verdict="corrected",
        note=_NOTE,
        checks=_ONE_SAMPLE_LEVEL,
    ),
    Claim(
        id="maxent:corollary-3.2",
        statement="Test 3.2 has level alpha, and its power tends to 1 when c exceeds c_0.",
        assumptions=SPARSE,
        verdict="corrected",
        note=_NOTE,
        checks=(
            *_ONE_SAMPLE_LEVEL,
            limit_check(
                "for edges with c = 2.1 against c_0 = 2, the power tends to 1",
                "exact law",
                lambda: {f"m = n = {n}": _rejection_chance(edge_law(n, "2.1"), n, Fraction(2)) for n in (100, 3000)},
                1.0,
                1e-6,
            ),
        ),
    ),
    Claim(
        id="maxent:test-3.3",
        statement="Rejecting when two multipliers differ by over z_(alpha/2) plug-in standard errors has size alpha.",
        assumptions=SPARSE,
        verdict="corrected",
        note=f"{_NOTE} The size also depends on the arbitrary h0; two_sample_test permutes instead.",
        checks=_TWO_SAMPLE_LEVEL,
    ),
    Claim(
        id="maxent:corollary-3.3",
        statement="Test 3.3 has level alpha, and its power tends to 1 when c_1 differs from c_2.",
        assumptions=SPARSE,
        verdict="corrected",
        note=_NOTE,
        checks=(
            *_TWO_SAMPLE_LEVEL,
            Check(
                title="large samples tell c = 2.1 from c = 2",
                route="simulation",
                claimed="2.1",
                test=_two_sample_power,
                control="2",
            ),
        ),
    ),
)
