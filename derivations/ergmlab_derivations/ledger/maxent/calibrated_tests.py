"""Checks of the library's own tests, which calibrate the paper's statistics, against every sample or every split."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check
from ergmlab_derivations.derive import small_samples
from ergmlab_derivations.derive.small_graphs import triangle_law
from ergmlab_derivations.ledger.evidence import Estimate, agreement_check, share_error, simulation_check
from ergmlab_derivations.ledger.maxent.shared import CountLaw

_Tail = Literal["greater", "less"]

_STATISTICS = ("multiplier", "mean")
_SIGNS = {"greater": 1, "less": -1}
_RESAMPLES = 9999

# Four counts from a law with eight values make 4,096 samples, which can all be listed.
_N_SAMPLES = 4
_NULL_P = 0.6
_LEVEL = 0.25  # at 5% the lower test could never reject, since all four counts are below h0 more often than that
_H0 = 10 * _NULL_P**3  # 5 vertices have 10 triples
_COUNTS = {"greater": [1, 2, 5, 7], "less": [0, 1, 1, 3]}
_GROUPS = [3, 4, 7, 2, 9], [0, 1, 2, 5, 1]


def _count_law(p: float) -> CountLaw:
    return el.count_law("triangle", el.ErdosRenyi(5, str(p)))


@cache
def _listed(statistic: str, alternative: _Tail, p: float = _NULL_P) -> small_samples.Law:
    """Return the law of a statistic over every sample, with the sign that makes large values extreme."""
    values, chances = small_samples.law_of_statistic(statistic, triangle_law(5, p), _N_SAMPLES, _H0)
    return _SIGNS[alternative] * values, chances


def _listed_pvalue(statistic: str, alternative: _Tail) -> float:
    (observed,) = small_samples.statistics(statistic, np.array([_COUNTS[alternative]]) - _H0)
    return small_samples.chance_of_at_least(_listed(statistic, alternative), _SIGNS[alternative] * observed)


def _pvalue_checks(
    title: str, run: Callable[..., el.Outcome], listed: Callable[[str], float], n_tails: int = 1
) -> tuple[Check, Check]:
    """Return the checks of a test's exact and Monte Carlo p-values, by both statistics, against the listed ones.

    `listed` gives the smaller tail, which a two-sided test doubles.
    """

    def pvalues(**options: object) -> list[float | None]:
        return [run(statistic=statistic, **options).pvalue for statistic in _STATISTICS]

    def expected() -> list[float]:
        return [n_tails * listed(statistic) for statistic in _STATISTICS]

    def simulated() -> Estimate:
        errors = [n_tails * share_error(pvalue / n_tails, _RESAMPLES) for pvalue in expected()]
        return pvalues(method="monte-carlo", n_resamples=_RESAMPLES, rng=31), errors

    return (
        agreement_check(title, "enumeration", lambda: pvalues(method="exact"), expected, 1e-9),
        simulation_check("so are its Monte Carlo p-values", simulated, expected),
    )


def gof_checks(tail: _Tail, *, two_sided: bool = False) -> tuple[Check, Check]:
    """Return the checks of `gof_test` on counts that lean to one tail."""
    null = el.ErdosRenyi(5, str(_NULL_P))
    alternative: Literal[_Tail, "two-sided"] = "two-sided" if two_sided else tail
    return _pvalue_checks(
        f"for four graphs from G(5, 3/5), gof_test's exact p-values for {alternative!r} are those of all samples",
        lambda **options: el.gof_test(_COUNTS[tail], null, alternative=alternative, **options),
        lambda statistic: _listed_pvalue(statistic, tail),
        n_tails=2 if two_sided else 1,
    )


def two_sample_checks() -> tuple[Check, Check]:
    return _pvalue_checks(
        "for two groups of five, two_sample_test's two-sided p-values are those of all 252 splits",
        lambda **options: el.two_sample_test(*_GROUPS, **options),
        lambda statistic: small_samples.permutation_pvalue(statistic, *_GROUPS),
        n_tails=2,
    )


def critical_value_check(alternative: _Tail, truth: float) -> Check:
    """Return the check of the exact test in one tail: its critical value, its size, and its power in G(5, truth)."""

    def found() -> list[object]:
        null = _count_law(_NULL_P)
        critical = el.critical_value(null, _N_SAMPLES, _LEVEL, alternative=alternative, statistic="multiplier")
        power = el.power(_count_law(truth), null, _N_SAMPLES, _LEVEL, alternative=alternative, statistic="multiplier")
        return [critical.value, critical.size, power.value]

    def listed() -> list[float]:
        null = _listed("multiplier", alternative)
        critical = small_samples.critical_value(null, _LEVEL)
        power = small_samples.chance_above(_listed("multiplier", alternative, truth), critical)
        return [_SIGNS[alternative] * critical, small_samples.chance_above(null, critical), power]

    title = f"for {alternative!r}, critical_value and power give the threshold, size and power that all samples do"
    return agreement_check(title, "enumeration", found, listed, 1e-8)
