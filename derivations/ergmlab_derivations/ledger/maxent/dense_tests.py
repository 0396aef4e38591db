"""The printed tests of the dense regime: Tests 3.4 and 3.5, Corollaries 3.4 and 3.5, and Theorem 3.11 behind them."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from statistics import NormalDist
from typing import Any

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import STANDARD_ERRORS
from ergmlab_derivations.ledger.maxent.dense_regime import (
    DENSE,
    NULL,
    REACH,
    SAME_LIMIT,
    SPARSER,
    Setting,
    becomes_certain,
    chance_outside,
    falls_within,
    population_root,
)

_Centring = Callable[[el.Motif, int, Fraction], Fraction]
_TRIANGLE = el.as_motif("triangle")
_EPSILON = Fraction(1, 5)
_TWO_SAMPLES = (
    "Two independent samples from G(m, p) and G(m, q), with p and q below 1 - epsilon and C(m, 2) = o(log n)."
)
_ONE_SAMPLE_NOTE = (
    "It is consistent against alternatives with lambda° < 0, and E h < 0 does not imply that. It has no level: its "
    "size is about Phi(-sqrt(n) sd(T) / (c_n m^(v-2))), anywhere from 0 to 1/2. gof_test calibrates it. " + REACH
)
_CENTRING_NOTE = (
    "The centring C(m, v) (1 - epsilon)^e is the mean count for cliques only. For other motifs it lets lambda° be "
    "positive, outside the theory; use m (m - 1) ... (m - v + 1) (1 - epsilon)^e / |Aut|."
)
_TWO_SAMPLE_NOTE = (
    f"{_CENTRING_NOTE} The test has no level, and at a usable n it nearly always rejects or has no finite multiplier. "
    f"two_sample_test permutes instead. {REACH}"
)


def _one_sample_rejects(setting: Setting) -> Finding:
    return falls_within(setting, lambda m: (-math.inf, -1 / math.sqrt(m)))


def _one_sample_accepts(setting: Setting) -> Finding:
    return falls_within(setting, lambda m: (-1 / math.sqrt(m), math.inf))


@cache
def _exact_size(c: int) -> float:
    h0 = NULL.h0(7)
    threshold = el.printed_test("3.4", [0], n_vertices=7, h0=h0, c=c).threshold / 7  # from dense scale to raw
    law = el.count_law(_TRIANGLE, NULL.model(7))
    return el.tail_probability(law, 500, threshold, h0, "less", statistic="multiplier").value


def _size_follows_c(factor: float) -> Finding:
    spread = factor * math.sqrt(500 * el.count_law(_TRIANGLE, NULL.model(7)).variance) / 7
    sizes = {c: (_exact_size(c), NormalDist().cdf(-spread / c)) for c in (2, 7, 18)}
    detail = ", ".join(f"{size:.3g} against {normal:.3g} at c = {c}" for c, (size, normal) in sizes.items())
    return Finding(all(abs(size - normal) < 0.015 for size, normal in sizes.values()), detail)


def _printed_centring(motif: el.Motif, m: int, epsilon: Fraction) -> Fraction:
    return Fraction(str(el.printed_test("3.5", [0], [0], motif=motif, n_vertices=m, epsilon=epsilon, c=1).h0))


def _mean_centring(motif: el.Motif, m: int, epsilon: Fraction) -> Fraction:
    return math.perm(m, motif.n_vertices) * (1 - epsilon) ** motif.n_edges / motif.automorphisms


def _is_mean_count(centring: _Centring) -> Finding:
    pairs = {
        motif: (centring(motif, 6, _EPSILON), el.count_law(motif, el.ErdosRenyi(6, 1 - _EPSILON)).mean)
        for motif in map(el.as_motif, ("triangle", "star2", "C4"))
    }
    listed = ", ".join(f"{float(h0):g} against {float(mean):g} for {motif}" for motif, (h0, mean) in pairs.items())
    return Finding(all(h0 == mean for h0, mean in pairs.values()), f"in G(6, 4/5), {listed}")


def _root_is_negative(centring: _Centring) -> Finding:
    root = el.population_multiplier(
        "star2", el.ErdosRenyi(8, "7/10"), centring(el.as_motif("star2"), 8, _EPSILON)
    ).dense
    return Finding(root < 0, f"for two-stars in G(8, 7/10) and epsilon = 1/5, lambda_m is {root:.4g}")


def _gap_lies_in(window: Callable[[int], tuple[float, float]], densities: tuple[str, str]) -> Finding:
    """Decide whether m^2 times the gap between two multipliers of two-star counts lies in a window."""
    settings = [Setting(density, str(1 - _EPSILON), "star2") for density in densities]

    def bound(m: int, *, inside: bool) -> float:
        """Unless a multiplier strays by 1/m^4 from its lambda_m, the scaled gap is within 2/m^2 of theirs."""
        roots = [population_root(setting, m) for setting in settings]
        gap, (low, high), slack = m**2 * (roots[0] - roots[1]), window(m), 2 / m**2
        is_settled = low + slack < gap < high - slack if inside else not low - slack < gap < high + slack
        strays = (chance_outside(s, m, r - 1 / m**4, r + 1 / m**4) for s, r in zip(settings, roots, strict=True))
        return min(1.0, sum(strays)) if is_settled else 1.0

    return becomes_certain(partial(bound, inside=True), partial(bound, inside=False))


def _gap_check(title: str, window: Callable[[int], tuple[float, float]], claimed: Any, control: Any) -> Check:
    return Check(title=title, route="exact law", claimed=claimed, test=partial(_gap_lies_in, window), control=control)


def _two_sample_size_is_small(c: int) -> Finding:
    null = NULL.model(8)
    size = el.study(null, null, "triangle", 200, 1000, rng=35, test="3.5", h0=NULL.h0(8), c=c).rejection_rate
    margin = STANDARD_ERRORS * math.sqrt(0.05 * 0.95 / 1000)
    return Finding(bool(size <= 0.05 + margin), f"{size:.1%} of 1,000 pairs of samples reject")


_ONE_SAMPLE = (
    Check(
        title="with c_n = sqrt(m), it rejects the edge-triangle model at (-3/20, 1/5), where E h < 0 for p_0 = 1/2",
        route="exact law",
        claimed=SAME_LIMIT,
        test=_one_sample_rejects,
        control=SPARSER,
        refutes=True,
    ),
    Check(
        title="it rejects G(m, 2/5), where lambda° < 0",
        route="exact law",
        claimed=SPARSER,
        test=_one_sample_rejects,
        control=SAME_LIMIT,
    ),
    Check(title="it accepts G(m, 1/2)", route="exact law", claimed=NULL, test=_one_sample_accepts, control=SPARSER),
)
_CENTRING = tuple(
    Check(title=f"the {name} centring {title}", route="enumeration", claimed=own, test=test, control=other, refutes=bad)
    for name, own, other, bad in (
        ("printed", _printed_centring, _mean_centring, True),
        ("corrected", _mean_centring, _printed_centring, False),
    )
    for title, test in (
        ("is the mean count at density 1 - epsilon", _is_mean_count),
        ("gives a negative multiplier below that density, as the proof needs", _root_is_negative),
    )
)
_EQUAL, _ABOVE, _BELOW = ("7/10", "7/10"), ("7/10", "3/5"), ("3/5", "7/10")
_TWO_SAMPLE = (
    *_CENTRING,
    _gap_check("so centred and with c = 1, it accepts p = q = 7/10", lambda _m: (-1, 1), _EQUAL, _ABOVE),
    _gap_check("it rejects p = 7/10 against q = 3/5", lambda _m: (1, math.inf), _ABOVE, _EQUAL),
)

CLAIMS = (
    Claim(
        id="maxent:test-3.4",
        statement="Rejecting when the dense lambda_hat < -1/c_n, for c_n that grows but is o(m^2), tests E h = 0 "
        "against E h < 0.",
        assumptions=DENSE,
        verdict="corrected",
        note=_ONE_SAMPLE_NOTE,
        checks=(
            *_ONE_SAMPLE,
            Check(
                title="for triangles in 500 graphs from G(7, 1/2), c sets the exact size by the normal formula",
                route="exact law",
                claimed=1.0,
                test=_size_follows_c,
                control=1.2,
            ),
        ),
    ),
    Claim(
        id="maxent:corollary-3.4",
        statement="Test 3.4 is consistent: its size tends to 0, and its power to 1 when E h < 0.",
        assumptions=DENSE,
        verdict="corrected",
        note=_ONE_SAMPLE_NOTE,
        checks=_ONE_SAMPLE,
    ),
    Claim(
        id="maxent:theorem-3.11",
        statement="With counts centred at C(m, v) (1 - epsilon)^e, m^2 times the difference of the two multipliers "
        "tends to 0 if p = q, to +inf if p > q and to -inf if p < q.",
        assumptions=_TWO_SAMPLES,
        verdict="corrected",
        note=f"{_CENTRING_NOTE} The proof uses Theorem 3.10, which is false. The conclusion stands without it, since "
        f"each multiplier follows its lambda_m by Lemma C.1, and lambda° rises strictly with p. {REACH}",
        checks=(
            *_CENTRING,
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
        statement="Rejecting when the two multipliers of Theorem 3.11 differ by more than c / m^2 tests p = q.",
        assumptions=_TWO_SAMPLES,
        verdict="corrected",
        note=_TWO_SAMPLE_NOTE,
        checks=(
            *_TWO_SAMPLE,
            Check(
                title="with c = 1 and the true mean as h0, two samples of 200 from G(8, 1/2) seldom reject",
                route="simulation",
                claimed=1,
                test=_two_sample_size_is_small,
                control=25,
                refutes=True,
            ),
        ),
    ),
    Claim(
        id="maxent:corollary-3.5",
        statement="Test 3.5 is consistent: its size tends to 0, and its power to 1 when p differs from q.",
        assumptions=_TWO_SAMPLES,
        verdict="corrected",
        note=_TWO_SAMPLE_NOTE,
        checks=_TWO_SAMPLE,
    ),
)
