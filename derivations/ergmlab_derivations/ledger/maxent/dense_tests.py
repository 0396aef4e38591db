"""The printed tests of the dense regime: Tests 3.4 and 3.5, Corollaries 3.4 and 3.5, and Theorem 3.11 behind them."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from statistics import NormalDist

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.small_samples import multipliers
from ergmlab_derivations.ledger.evidence import agree, agreement_check, wrong_and_right
from ergmlab_derivations.ledger.maxent.calibrated_tests import gof_checks
from ergmlab_derivations.ledger.maxent.dense_regime import (
    DENSE,
    NULL,
    REACH,
    SAME_LIMIT,
    SPARSER,
    Setting,
    Window,
    becomes_certain,
    chance_outside,
    falls_within,
    population_root,
)
from ergmlab_derivations.ledger.maxent.shared import size_check

_Centring = Callable[[str, int], float]
"""The h0 of Theorem 3.11, for a motif and a number of vertices."""
_Densities = tuple[str, str]

_EPSILON = Fraction(1, 5)
_EQUAL: _Densities = ("7/10", "7/10")
_ABOVE: _Densities = ("7/10", "3/5")
_BELOW: _Densities = ("3/5", "7/10")
_CONSTANTS = (2, 7, 18)  # about log m, m and m^(3/2) at m = 7
_COUNTS = [9, 12, 14, 8], [7, 6, 11, 9]
_TWO_SAMPLES = (
    "Two independent samples from G(m, p) and G(m, q), with p and q below 1 - epsilon and C(m, 2) = o(log n)."
)
_CENTRED = f"{_TWO_SAMPLES} The counts are centred as in the corrected Theorem 3.11."


def _one_sample_rejects(setting: Setting) -> Finding:
    return falls_within(setting, lambda m: (-math.inf, -1 / math.sqrt(m)))


def _one_sample_accepts(setting: Setting) -> Finding:
    return falls_within(setting, lambda m: (-1 / math.sqrt(m), math.inf))


def _exact_size(c: int, m: int = 7, n: int = 500) -> float:
    h0 = NULL.h0(m)
    raw_threshold = el.printed_test("3.4", [0], n_vertices=m, h0=h0, c=c).threshold / m
    law = el.count_law("triangle", NULL.model(m))
    return el.tail_probability(law, n, raw_threshold, h0, "less", statistic="multiplier").value


def _normal_size(c: int, m: int = 7, n: int = 500) -> float:
    return NormalDist().cdf(-math.sqrt(n * el.count_moments("triangle", m, "1/2").variance) / (c * m))


def _printed_centring(motif: str, m: int) -> float:
    return el.printed_test("3.5", [0], [0], motif=motif, n_vertices=m, epsilon=_EPSILON, c=1).h0


def _mean_centring(motif: str, m: int) -> float:
    shape = el.as_motif(motif)
    return float(math.perm(m, shape.n_vertices) * (1 - _EPSILON) ** shape.n_edges / shape.automorphisms)


def _is_mean_count(centring: _Centring) -> Finding:
    motifs = "triangle", "star2", "C4"
    means = [el.count_law(motif, el.ErdosRenyi(6, 1 - _EPSILON)).mean for motif in motifs]
    return agree([centring(motif, 6) for motif in motifs], means, 1e-12)


def _root_is_negative(centring: _Centring) -> Finding:
    root = el.population_multiplier("star2", el.ErdosRenyi(8, "7/10"), centring("star2", 8)).dense
    return Finding(root < 0, f"for two-stars in G(8, 7/10) and epsilon = 1/5, lambda_m is {root:.4g}")


def _centring_checks(title: str, test: Callable[[_Centring], Finding]) -> tuple[Check, Check]:
    titles = f"the printed centring {title}", f"the corrected centring {title}"
    return wrong_and_right(titles, "enumeration", _printed_centring, _mean_centring, test)


def _gap_lies_in(window: Window, densities: _Densities) -> Finding:
    """Decide whether m^2 times the gap between two multipliers of two-star counts lies in a window.

    Unless a multiplier strays by 1/m^4 from its lambda_m, the scaled gap is within 2/m^2 of that of the two lambda_m.
    """
    first, second = (Setting(density, str(1 - _EPSILON), "star2") for density in densities)

    def chance_of_straying(m: int) -> float:
        roots = {setting: population_root(setting, m) for setting in (first, second)}
        chances = (chance_outside(each, m, roots[each] - 1 / m**4, roots[each] + 1 / m**4) for each in (first, second))
        return min(1.0, sum(chances))

    def depth(m: int) -> float:
        """Return how far inside the window the gap of the two lambda_m lies. It is negative outside."""
        gap = m**2 * (population_root(first, m) - population_root(second, m))
        low, high = window(m)
        return min(gap - low, high - gap)

    return becomes_certain(
        fails=lambda m: chance_of_straying(m) if depth(m) > 2 / m**2 else 1,
        occurs=lambda m: chance_of_straying(m) if depth(m) < -2 / m**2 else 1,
    )


def _gap_check(title: str, window: Window, claimed: _Densities, control: _Densities) -> Check:
    return Check(title=title, route="exact law", claimed=claimed, test=partial(_gap_lies_in, window), control=control)


def _two_samples_as_run() -> list[float]:
    test = el.printed_test("3.5", *_COUNTS, n_vertices=6, epsilon=_EPSILON, c=3)
    return [test.statistic, test.threshold]


def _two_samples_as_printed() -> list[float]:
    first, second = 6 * multipliers(np.array(_COUNTS) - _mean_centring("triangle", 6))
    return [abs(first - second), 3 / 6**2]


CLAIMS = (
    Claim(
        id="maxent:test-3.4",
        statement="The test rejects when the dense lambda_hat < -1/c_n, for any c_n that grows but is o(m^2).",
        assumptions=DENSE,
        note="A definition, which claims no level. Its size is about Phi(-sqrt(n) sd(T) / (c_n m^(v-2))), anywhere "
        "from 0 to 1/2 at a usable n. gof_test gives the same statistic a p-value.",
        checks=(
            agreement_check(
                "for triangles in 500 graphs from G(7, 1/2), c = 2, 7 and 18 set the exact size by that formula",
                "exact law",
                lambda: [_exact_size(c) for c in _CONSTANTS],
                lambda: [_normal_size(c) for c in _CONSTANTS],
                0.015,
            ),
            *gof_checks("less"),
        ),
    ),
    Claim(
        id="maxent:corollary-3.4",
        statement="Test 3.4 is consistent: its size tends to 0, and its power to 1.",
        assumptions=f"{DENSE} The alternative has lambda° < 0, which is the case that its proof treats.",
        note="The alternative (3.13) is worded as E h < 0. That also takes in models with the null's limiting density, "
        f"whose lambda° is 0: the point of Theorem 3.9's correction. {REACH}",
        inherits=("maxent:theorem-3.9",),
        checks=(
            Check(
                title="with c_n = sqrt(m), it accepts G(m, 1/2) against p_0 = 1/2",
                route="exact law",
                claimed=NULL,
                test=_one_sample_accepts,
                control=SPARSER,
            ),
            *wrong_and_right(
                (
                    "it rejects the edge-triangle model at (-3/20, 1/5), where E h < 0 and lambda° = 0",
                    "it rejects G(m, 2/5), where lambda° < 0",
                ),
                "exact law",
                SAME_LIMIT,
                SPARSER,
                _one_sample_rejects,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.11",
        statement="With counts centred at C(m, v) (1 - epsilon)^e, m^2 times the difference of the two multipliers "
        "tends to 0 if p = q, to +inf if p > q and to -inf if p < q.",
        assumptions=_TWO_SAMPLES,
        verdict="corrected",
        note="The proof takes the centring to be the mean count at density 1 - epsilon, which it is for cliques only. "
        "For other motifs, use m (m - 1) ... (m - v + 1) (1 - epsilon)^e / |Aut|. The printed one lets lambda° be "
        "positive, where the conclusion is neither proved nor refuted. So centred, the theorem stands without Theorem "
        f"3.10: each multiplier follows its lambda_m by Lemma C.1, and lambda° rises strictly with p. {REACH}",
        checks=(
            *_centring_checks("is the mean count of three motifs in G(6, 4/5)", _is_mean_count),
            *_centring_checks("gives a negative multiplier below that density, as the proof needs", _root_is_negative),
            _gap_check(
                "for two-stars so centred and p = q, the scaled difference is within 1/m of 0",
                lambda m: (-1 / m, 1 / m),
                _EQUAL,
                _ABOVE,
            ),
            _gap_check("for p = 7/10 and q = 3/5 it is above m", lambda m: (m, math.inf), _ABOVE, _EQUAL),
            _gap_check("for p = 3/5 and q = 7/10 it is below -m", lambda m: (-math.inf, -m), _BELOW, _EQUAL),
        ),
    ),
    Claim(
        id="maxent:test-3.5",
        statement="The test rejects when the two multipliers of Theorem 3.11 differ by more than c / m^2.",
        assumptions=_CENTRED,
        note="A definition, which claims no level. At a usable n it has no finite multiplier, or mostly rejects: about "
        "93% of the time for two samples of 200 from G(8, 1/2), with c = 1 and the true mean as h0.",
        inherits=("maxent:theorem-3.11",),
        checks=(
            agreement_check(
                "for triangles, printed_test has this statistic and threshold",
                "high precision",
                _two_samples_as_run,
                _two_samples_as_printed,
                1e-12,
            ),
            size_check(
                "its size at n = 200 is that of the note",
                lambda: el.study(
                    NULL.model(8), NULL.model(8), "triangle", 200, 1000, rng=35, test="3.5", h0=NULL.h0(8), c=1
                ),
                0.93,
            ),
        ),
    ),
    Claim(
        id="maxent:corollary-3.5",
        statement="Test 3.5 is consistent: its size tends to 0, and its power to 1 when p differs from q.",
        assumptions=_CENTRED,
        note=REACH,
        inherits=("maxent:theorem-3.11",),
        checks=(
            _gap_check("for two-stars with c = 1, it accepts p = q = 7/10", lambda _m: (-1, 1), _EQUAL, _ABOVE),
            _gap_check("it rejects p = 7/10 against q = 3/5", lambda _m: (1, math.inf), _ABOVE, _EQUAL),
        ),
    ),
)
