"""Graphs of a fixed size: Theorems 3.1 and 3.2, Test 3.1 and Corollary 3.1."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import study_agrees, tail_is_normal

_H0 = Fraction(32, 25)  # the mean number of triangles in G(6, 2/5)
_STRADDLES = "Independent graphs on m vertices, whose count can fall on either side of h0."


@cache
def _setting() -> tuple[el.Discrete, el.MultiplierLimit]:
    law = el.count_law("triangle", el.ErdosRenyi(6, "1/2"))
    return law, el.multiplier_limit(law, _H0)


def _misses_are_summable(shift: float) -> Finding:
    """Chances that fall geometrically give almost sure convergence, by the Borel-Cantelli lemma."""
    law, limit = _setting()
    window = limit.value + shift - 0.1, limit.value + shift + 0.1
    misses = {n: el.tail_probability(law, n, window, _H0, "two-sided").bounds[1] for n in (500, 1000, 2000)}
    detail = ", ".join(f"{miss:.1e} at n = {n}" for n, miss in misses.items())
    return Finding(all(miss < math.exp(-n / 150) for n, miss in misses.items()), f"P(miss by 0.1) is at most {detail}")


def _tail_is_normal(factor: float) -> Finding:
    law, limit = _setting()
    return tail_is_normal({f"n = {n}": (law, n) for n in (100, 10_000)}, limit, factor)


@cache
def _size_study(n_samples: int) -> el.Study:
    null = el.ErdosRenyi(5, "1/2")
    return el.study(null, null, "triangle", n_samples, 10_000, rng=31, test="3.1")


def _size_in_large_samples(level: float) -> Finding:
    return study_agrees(_size_study(500), level, allowance=0.004)


def _power(p: str) -> Finding:
    rate = el.study(el.ErdosRenyi(6, p), _H0, "triangle", 2000, 100, rng=31, test="3.1").rejection_rate
    return Finding(rate == 1, f"{rate:.0%} of 100 samples of 2,000 graphs reject")


_LEVEL_NOTE = "The level is alpha only as n grows; in small samples the test rejects too often. gof_test calibrates it."
_LEVEL_CHECKS = (
    Check(
        title="ten graphs from G(5, 1/2) reject 5% of the time",
        route="simulation",
        claimed=0.05,
        test=lambda level: study_agrees(_size_study(10), level),
        control=0.079,
        refutes=True,
    ),
    Check(title="the size tends to 5%", route="simulation", claimed=0.05, test=_size_in_large_samples, control=0.079),
)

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
            Check(
                title="for triangles in G(6, 1/2), the tail beyond one standard deviation tends to the normal one",
                route="exact law",
                claimed=1.0,
                test=_tail_is_normal,
                control=1.05,
            ),
        ),
    ),
    Claim(
        id="maxent:test-3.1",
        statement="Rejecting when lambda_hat > z_alpha / (s sqrt(n)), with s^2 the sample variance, has size alpha.",
        assumptions=_STRADDLES,
        verdict="corrected",
        note=_LEVEL_NOTE,
        checks=_LEVEL_CHECKS,
    ),
    Claim(
        id="maxent:corollary-3.1",
        statement="Test 3.1 has level alpha, and its power tends to 1 when the mean count exceeds h0.",
        assumptions=_STRADDLES,
        verdict="corrected",
        note=_LEVEL_NOTE,
        checks=(
            *_LEVEL_CHECKS,
            Check(
                title="large samples tell G(6, 0.43) from G(6, 0.4)",
                route="simulation",
                claimed="0.43",
                test=_power,
                control="0.4",
            ),
        ),
    ),
)
