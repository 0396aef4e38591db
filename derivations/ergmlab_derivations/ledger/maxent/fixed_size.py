"""Graphs of a fixed size: Theorems 3.1 and 3.2, Test 3.1 and Corollary 3.1."""

from __future__ import annotations

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab.exact.count_law import count_law
from ergmlab.exact.tails.probability import tail_probability
from ergmlab.graphs.motifs import as_motif
from ergmlab.inference.maxent.printed_rules import fixed_size_rule
from ergmlab.limits.multiplier_limit import MultiplierLimit, multiplier_limit
from ergmlab.measures.discrete import Discrete
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.sampling.draws import sample_counts
from ergmlab_derivations.ledger.evidence import rate_agrees, size_check, tail_is_normal

_H0 = Fraction(32, 25)  # the mean number of triangles in G(6, 2/5)
_STRADDLES = "Independent graphs on m vertices, whose count can fall on either side of h0."


@cache
def _setting() -> tuple[Discrete, MultiplierLimit]:
    law = count_law("triangle", ErdosRenyi(6, "1/2"))
    return law, multiplier_limit(law, _H0)


def _misses_are_summable(shift: float) -> Finding:
    """Chances that fall geometrically give almost sure convergence, by the Borel-Cantelli lemma."""
    law, limit = _setting()
    window = limit.value + shift - 0.1, limit.value + shift + 0.1
    misses = {n: tail_probability(law, n, window, _H0, "two-sided").bounds[1] for n in (500, 1000, 2000)}
    detail = ", ".join(f"{miss:.1e} at n = {n}" for n, miss in misses.items())
    return Finding(all(miss < math.exp(-n / 150) for n, miss in misses.items()), f"P(miss by 0.1) is at most {detail}")


def _tail_is_normal(factor: float) -> Finding:
    law, limit = _setting()
    return tail_is_normal({f"n = {n}": (law, n) for n in (100, 10_000)}, limit, factor)


def _exact_size() -> float:
    """Apply Test 3.1 to every multiset of ten triangle counts from G(5, 1/2)."""
    law = count_law("triangle", ErdosRenyi(5, "1/2"))
    chance = dict(zip(law.values, map(float, law.probabilities), strict=True))
    samples = np.array(list(combinations_with_replacement(law.values, 10)))
    rejected = samples[fixed_size_rule(samples, h0=law.mean, alpha=0.05).reject].tolist()
    return math.factorial(10) * sum(
        math.prod(chance[value] ** times / math.factorial(times) for value, times in Counter(sample).items())
        for sample in rejected
    )


def _size_in_large_samples(level: float) -> Finding:
    law = count_law("triangle", ErdosRenyi(5, "1/2"))
    samples = law.sample((10_000, 500), rng=31)
    return rate_agrees(fixed_size_rule(samples, h0=law.mean, alpha=0.05).reject, level, allowance=0.004)


def _power(p: str) -> Finding:
    counts = sample_counts(ErdosRenyi(6, p), 200_000, as_motif("triangle"), np.random.default_rng(31))
    rejected = fixed_size_rule(counts.reshape(-1, 2000), h0=_H0, alpha=0.05).reject
    return Finding(bool(rejected.all()), f"{rejected.sum()} of {len(rejected)} samples of 2,000 graphs reject")


_LEVEL_NOTE = "The level is alpha only as n grows; in small samples the test rejects too often. gof_test calibrates it."
_LEVEL_CHECKS = (
    size_check("ten graphs from G(5, 1/2) reject at most 5% of the time", _exact_size),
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
