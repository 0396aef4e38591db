"""Checks of the library's own tests, which calibrate the paper's statistics, against every sample or every split."""

from __future__ import annotations

from functools import cache

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check
from ergmlab_derivations.derive import small_samples
from ergmlab_derivations.derive.small_graphs import triangle_law
from ergmlab_derivations.ledger.evidence import Estimate, agreement_check, share_error, simulation_check
from ergmlab_derivations.ledger.maxent.shared import ALPHA

_STATISTICS = ("multiplier", "mean")
_SIGNS = {"greater": 1, "less": -1}
_RESAMPLES = 9999

# Four counts from a law with eight values make 4,096 samples, which can all be listed.
_N_SAMPLES = 4
_NULL_P = 0.6
_H0 = 10 * _NULL_P**3  # 5 vertices have 10 triples
_COUNTS = {"greater": [1, 2, 5, 7], "less": [0, 1, 1, 3]}
_GROUPS = [3, 4, 7, 2, 9], [0, 1, 2, 5, 1]


def _count_law(p: float) -> el.Measure:
    return el.count_law("triangle", el.ErdosRenyi(5, str(p)))


@cache
def _listed(statistic: str, alternative: str, p: float = _NULL_P) -> small_samples.Law:
    """Return the law of a statistic over every sample, with the sign that makes large values extreme."""
    values, chances = small_samples.law_of_statistic(statistic, triangle_law(5, p), _N_SAMPLES, _H0)
    return _SIGNS[alternative] * values, chances


def _listed_pvalue(statistic: str, alternative: str) -> float:
    (observed,) = small_samples.statistics(statistic, np.array([_COUNTS[alternative]]) - _H0)
    return small_samples.chance_of_at_least(_listed(statistic, alternative), _SIGNS[alternative] * observed)


def gof_checks(alternative: str) -> tuple[Check, Check]:
    """Return the checks of the exact and the Monte Carlo p-values of `gof_test`, in one tail."""

    def pvalues(**options: object) -> list[float]:
        null = el.ErdosRenyi(5, str(_NULL_P))
        return [
            el.gof_test(_COUNTS[alternative], null, alternative=alternative, statistic=statistic, **options).pvalue
            for statistic in _STATISTICS
        ]

    def listed() -> list[float]:
        return [_listed_pvalue(statistic, alternative) for statistic in _STATISTICS]

    def simulated() -> Estimate:
        errors = [share_error(pvalue, _RESAMPLES) for pvalue in listed()]
        return pvalues(method="monte-carlo", n_resamples=_RESAMPLES, rng=31), errors

    return (
        agreement_check(
            f"for four graphs from G(5, 3/5), gof_test's exact p-values for {alternative!r} are those of all samples",
            "enumeration",
            lambda: pvalues(method="exact"),
            listed,
            1e-9,
        ),
        simulation_check("so are its Monte Carlo p-values", simulated, listed),
    )


def two_sample_checks() -> tuple[Check, Check]:
    """Return the checks of the exact and the random permutations of `two_sample_test`."""

    def pvalues(**options: object) -> list[float]:
        return [
            el.two_sample_test(*_GROUPS, alternative="greater", statistic=statistic, **options).pvalue
            for statistic in _STATISTICS
        ]

    def listed() -> list[float]:
        return [small_samples.permutation_pvalue(statistic, *_GROUPS) for statistic in _STATISTICS]

    def simulated() -> Estimate:
        errors = [share_error(pvalue, _RESAMPLES) for pvalue in listed()]
        return pvalues(method="monte-carlo", n_resamples=_RESAMPLES, rng=33), errors

    return (
        agreement_check(
            "for two groups of five, two_sample_test's exact p-values are those of all 252 splits",
            "enumeration",
            lambda: pvalues(method="exact"),
            listed,
            1e-9,
        ),
        simulation_check("so are its p-values from random permutations", simulated, listed),
    )


def critical_value_check(alternative: str, truth: float) -> Check:
    """Return the check of the exact test in one tail: its critical value, its size, and its power in G(5, truth)."""

    def found() -> list[float]:
        null = _count_law(_NULL_P)
        critical = el.critical_value(null, _N_SAMPLES, ALPHA, alternative=alternative, statistic="multiplier")
        power = el.power(_count_law(truth), null, _N_SAMPLES, ALPHA, alternative=alternative, statistic="multiplier")
        return [critical.value, critical.size, power.value]

    def listed() -> list[float]:
        null = _listed("multiplier", alternative)
        critical = small_samples.critical_value(null, ALPHA)
        power = small_samples.chance_above(_listed("multiplier", alternative, truth), critical)
        return [_SIGNS[alternative] * critical, small_samples.chance_above(null, critical), power]

    title = f"for {alternative!r}, critical_value and power give the threshold, size and power that all samples do"
    return agreement_check(title, "enumeration", found, listed, 1e-8)
