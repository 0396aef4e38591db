"""The printed tests of the sparse regime: Tests 3.2 and 3.3, Corollaries 3.2 and 3.3."""

from __future__ import annotations

import math
from fractions import Fraction
from statistics import NormalDist

import mpmath
import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim
from ergmlab_derivations.derive.poisson_tilts import variance_from_series
from ergmlab_derivations.derive.small_samples import multipliers
from ergmlab_derivations.ledger.evidence import Estimate, agreement_check, limit_check, share_error, simulation_check
from ergmlab_derivations.ledger.maxent.calibrated_tests import two_sample_checks
from ergmlab_derivations.ledger.maxent.shared import ALPHA, CountLaw, always_rejects, size_check
from ergmlab_derivations.ledger.maxent.sparse_limits import (
    GROWTH,
    SPARSE,
    SPARSE_AND_GROWING,
    edge_law,
    triangle_counts,
)

_MU = Fraction(4, 3)  # the limiting mean number of triangles in G(m, 2/m)
_SAMPLES = [0, 1, 2, 5, 3, 4], [0, 1, 2, 0, 1, 3]


def _roots() -> list[float]:
    return list(multipliers(np.array(_SAMPLES) - float(_MU)))


def _as_run(number: str, *samples: list[int]) -> list[float]:
    test = el.printed_test(number, *samples, motif="triangle", c=2)
    return [test.statistic, test.threshold]


def _one_sample_as_printed() -> list[float]:
    return [_roots()[0], NormalDist().inv_cdf(1 - ALPHA) / math.sqrt(_MU * len(_SAMPLES[0]))]


def _two_samples_as_printed() -> list[float]:
    first, second = _roots()
    plug_in_mean = _MU * math.exp((first + second) / 2)
    variance = variance_from_series(mpmath.mpf(plug_in_mean), mpmath.mpf(float(_MU)))
    stderr = math.sqrt(sum(variance / len(sample) for sample in _SAMPLES))
    return [abs(first - second), NormalDist().inv_cdf(1 - ALPHA / 2) * stderr]


def _rejection_chance(law: CountLaw, n: int, h0: Fraction | int) -> float:
    """Return the exact chance that Test 3.2 rejects. Its threshold does not depend on the counts."""
    threshold = el.printed_test("3.2", np.zeros(n, dtype=int), h0=h0).threshold
    return el.tail_probability(law, n, threshold, h0, statistic="multiplier").value


def _size_on_triangles() -> Estimate:
    samples = triangle_counts(1000, 600_000).reshape(-1, 100)
    rejected = [el.printed_test("3.2", sample, h0=_MU).reject for sample in samples]
    return np.mean(rejected), share_error(ALPHA, len(samples))


def _two_sample_study(second_c: str, n_samples: int, replicates: int) -> el.Study:
    first, second = edge_law(10_000), edge_law(10_000, second_c)
    return el.study(first, second, "edge", n_samples, replicates, rng=0, test="3.3", h0=_MU)


CLAIMS = (
    Claim(
        id="maxent:test-3.2",
        statement="With h0 = mu_0, the test rejects when lambda_hat > z_alpha / sqrt(mu_0 n).",
        assumptions=SPARSE,
        note="A definition, which claims no size.",
        checks=(
            agreement_check(
                "printed_test has this statistic and threshold",
                "high precision",
                lambda: _as_run("3.2", _SAMPLES[0]),
                _one_sample_as_printed,
                1e-12,
            ),
        ),
    ),
    Claim(
        id="maxent:corollary-3.2",
        statement="The size of Test 3.2 tends to alpha, and its power to 1 when c exceeds c_0.",
        assumptions=SPARSE_AND_GROWING,
        note='It says "level alpha", and its proof takes the limit. In small samples the size errs either way: at a '
        "nominal 5% it is 11.75% for five Poisson(4/3) counts, and 1.09% for ten Poisson(1/6) counts.",
        inherits=GROWTH,
        checks=(
            limit_check(
                "for edges, the size tends to 5%",
                "exact law",
                lambda: {f"m = {10 * n}, n = {n}": _rejection_chance(edge_law(10 * n), n, 2) for n in (5, 100, 10_000)},
                ALPHA,
                0.001,
            ),
            limit_check(
                "for edges with c = 2.1 against c_0 = 2, the power tends to 1",
                "exact law",
                lambda: {f"m = n = {n}": _rejection_chance(edge_law(n, "2.1"), n, 2) for n in (100, 3000)},
                1.0,
                1e-6,
            ),
            agreement_check(
                "the sizes in small samples are those of the note",
                "exact law",
                lambda: [_rejection_chance(el.Poisson(mean), n, mean) for mean, n in [(_MU, 5), (Fraction(1, 6), 10)]],
                lambda: [0.1175, 0.0109],
                5e-5,
            ),
            simulation_check(
                "for triangles in samples of 100 graphs from G(1000, 2/1000), the size is near 5%",
                _size_on_triangles,
                lambda: ALPHA,
                allowance=0.008,
                heavy=True,
            ),
        ),
    ),
    Claim(
        id="maxent:test-3.3",
        statement="The test rejects when two multipliers differ by more than z_(alpha/2) plug-in standard errors.",
        assumptions=SPARSE,
        note="A definition, which claims no size. two_sample_test permutes the two samples instead, which needs no h0.",
        checks=(
            agreement_check(
                "printed_test has this statistic and threshold",
                "high precision",
                lambda: _as_run("3.3", *_SAMPLES),
                _two_samples_as_printed,
                1e-12,
            ),
            *two_sample_checks(),
        ),
    ),
    Claim(
        id="maxent:corollary-3.3",
        statement="The size of Test 3.3 tends to alpha, and its power to 1 when c_1 differs from c_2.",
        assumptions=SPARSE_AND_GROWING,
        note='It says "level alpha", which it draws from a limit theorem. In small samples the size depends on h0: it '
        "is about 10% at a nominal 5% for two samples of ten, with mu = 2 and h0 = 4/3.",
        inherits=GROWTH,
        checks=(
            size_check(
                "for edges with mu = 2 and h0 = 4/3, two samples of 400 reject 5% of the time",
                lambda: _two_sample_study("2", 400, 5000),
                allowance=0.004,
            ),
            size_check(
                "two samples of ten reject about 10% of the time",
                lambda: _two_sample_study("2", 10, 40_000),
                0.1,
                allowance=0.004,
                heavy=True,
            ),
            Check(
                title="large samples tell c = 2.1 from c = 2",
                route="simulation",
                claimed="2.1",
                test=lambda c: always_rejects(_two_sample_study(c, 5000, 100)),
                control="2",
            ),
        ),
    ),
)
