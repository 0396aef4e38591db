"""Limit theorems for one sample in the dense regime: Theorems 3.8 to 3.10, and the remark of Appendix B."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache
from typing import Any

import sympy

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab_derivations.ledger.evidence import (
    drawn_triangles,
    estimate_agrees,
    printed_and_right,
    series_in_inverse_size,
    tends_to,
)
from ergmlab_derivations.ledger.maxent.dense_regime import (
    DENSE,
    NULL,
    REACH,
    SAME_LIMIT,
    SIZES,
    SPARSER,
    Setting,
    falls_within,
    is_critical_point,
    limit_root,
    population_root,
)

u, p, p0, a, e = sympy.symbols("u p p_0 a e", positive=True)
lam = sympy.Symbol("lambda", real=True)
_SUBCRITICAL = Setting(("-1/5", "1/10"))


@cache
def _smooth_steps() -> dict[str, Any]:
    """Derive lambda° in G(m, p) where g has no kink. The envelope theorem gives g'."""
    entropy = u * sympy.log(u / p) + (1 - u) * sympy.log((1 - u) / (1 - p))
    objective = lam * (p0**e - u**e) / a - entropy / 2
    (root,) = sympy.solve(objective.diff(u).subs(u, p0), lam)
    return {
        "in G(m, p), g(lambda) is the maximum over u of": objective,
        "if the maximiser u is unique, g'(lambda) is": objective.diff(lam),
        "g' vanishes only if u = p_0, which is stationary at lambda° =": root,
    }


@cache
def _error_steps() -> dict[str, Any]:
    """Expand lambda_m for triangles in G(m, p) about a smooth lambda° = -b. The expansion is formal."""
    b, s = sympy.Symbol("b", positive=True), u * (1 - u)
    fluctuation = b**2 * s**3 / 12 - (sympy.log(1 - b * s * u) + b * s * u) / 2
    f = sympy.Function("f")(u, b)
    slope = 2 * (f.diff(u) + (1 / s - 2 * b * u) * f.diff(b) / u**2) / u**2 - 2 * b
    return {
        "for triangles and b = -lambda°, fluctuations add m f(u, b) to log Z, with f =": fluctuation,
        "so m (lambda_m - lambda°) formally tends to the value at u = p_0 of": slope,
    }


def _error_slope(setting: Setting) -> float:
    fluctuation, slope = _error_steps().values()
    (f,) = slope.atoms(sympy.core.function.AppliedUndef)
    return float(slope.subs(f, fluctuation).doit().subs(zip(f.args, (setting.p0, -limit_root(setting)), strict=True)))


def _extrapolated(values: dict[int, float]) -> dict[str, float]:
    """Return the values at 1/m = 0 of the polynomials through the last one, two and four points."""
    points = list(values.items())
    return {f"degree {k - 1}": series_in_inverse_size(dict(points[-k:]))[0] for k in (1, 2, 4)}


def _roots_extrapolate(shift: float) -> Finding:
    roots = {m: population_root(_SUBCRITICAL, m) for m in SIZES}
    return tends_to(_extrapolated(roots), limit_root(_SUBCRITICAL) + shift, 0.002)


def _is_near_limit(shift: float) -> Finding:
    centre = limit_root(_SUBCRITICAL) + shift
    return falls_within(_SUBCRITICAL, lambda m: (centre - 2 / m, centre + 2 / m))


def _scaled_root_vanishes(setting: Setting) -> Finding:
    finding = falls_within(setting, lambda m: (-1 / m**3, 1 / m**3))
    listed = ", ".join(f"{m**2 * population_root(setting, m):.3g}" for m in SIZES)
    detail = f"lambda° is {limit_root(setting):.3g} and m^2 lambda_m is {listed}; {finding.detail}"
    return Finding(finding.holds if limit_root(setting) == 0 else None, detail)


def _denominator_is_not_zero(shift: float) -> Finding:
    tilted = ScalarProblem([(3, Fraction(-(limit_root(SPARSER) + shift) / 6))], el.Bernoulli("2/5"))
    (peak,) = (float(point.u) for point in solve(tilted).maximizers)
    return Finding(abs(peak**3 - 0.5**3) > 1e-12, f"the only maximiser is u* = {peak:.12g}, and p_0 is 0.5")


def _scaled_errors(power: int) -> dict[int, float]:
    return {m: m**power * (population_root(SPARSER, m) - limit_root(SPARSER)) for m in SIZES}


def _error_settles(power: int) -> Finding:
    errors = _scaled_errors(power)
    growth = math.log(errors[8] / errors[7]) / math.log(8 / 7)
    listed = ", ".join(f"{error:.4g} at m = {m}" for m, error in errors.items())
    return Finding(abs(growth) < 0.25, f"{listed}, which goes like m^{growth:.2f}")


@cache
def _sampled_error(m: int, n: int) -> tuple[float, float]:
    """Estimate m (lambda_m - lambda°), with its standard error, as the root of a sample already tilted by lambda°."""
    tilted = el.ERGM({"edge": math.log(2 / 3) / 2, "triangle": -limit_root(SPARSER) / 6}, m)
    counts = drawn_triangles(tilted, n, seed=310)
    return m**2 * el.multiplier(counts, Fraction(math.comb(m, 3), 8)), m**2 / (counts.std() * math.sqrt(n))


def _is_bounded(factor: float) -> Finding:
    bound = factor * (abs(limit_root(SPARSER)) + 1)
    return falls_within(SPARSER, lambda _m: (-bound, bound))


CLAIMS = (
    Claim(
        id="maxent:theorem-3.8",
        statement="In the dense regime the multiplier tends in probability to lambda°, the only critical point of g.",
        assumptions=DENSE,
        verdict="corrected",
        note=f"lambda° is the minimiser of g, and is often a kink, where g has no critical point. {REACH}",
        steps=_smooth_steps,
        checks=(
            Check(
                title="for triangles in G(m, 1/10) against p_0 = 1/2, g has a critical point",
                route="enclosure",
                claimed="1/10",
                test=is_critical_point,
                control="2/5",
                refutes=True,
            ),
            Check(
                title="in the edge-triangle model at (-1/5, 1/10), the multiplier is within 2/m of the minimiser",
                route="exact law",
                claimed=0.0,
                test=_is_near_limit,
                control=0.2,
            ),
            Check(
                title="its population roots, extrapolated in 1/m, tend to the minimiser",
                route="enumeration",
                claimed=0.0,
                test=_roots_extrapolate,
                control=0.01,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.9",
        statement="If lambda° = 0, then m^2 lambda_hat tends to 0 in probability.",
        assumptions=DENSE,
        verdict="corrected",
        note="It needs E h = 0 exactly, which lambda° = 0 does not imply. Another model with the null's limiting "
        f"density has a multiplier of order 1/m. {REACH}",
        checks=printed_and_right(
            (
                "in the edge-triangle model at (-3/20, 1/5) against G(m, 1/2), m^2 |lambda_hat| is below 1/m",
                "in G(m, 1/2) with its exact mean as h0, m^2 |lambda_hat| is below 1/m",
            ),
            "exact law",
            SAME_LIMIT,
            NULL,
            _scaled_root_vanishes,
        ),
    ),
    Claim(
        id="maxent:theorem-3.10",
        statement="If lambda° < 0 and the tilted problem has a unique maximiser u*, then m^2 (lambda_hat - lambda°) "
        "tends in probability to |Aut| / (u*^e - p_0^e).",
        assumptions=DENSE,
        verdict="false",
        note="It has no valid instance: a unique maximiser makes g differentiable at lambda°, so u* = p_0 and the "
        "stated limit is 1/0. The error has order 1/m, so m^2 times it diverges. For triangles in G(m, 2/5) against "
        f"G(m, 1/2), a formal expansion gives m (lambda_m - lambda°) the limit -1.30044. {REACH}",
        steps=lambda: _smooth_steps() | _error_steps(),
        checks=(
            Check(
                title="for triangles in G(m, 2/5) against G(m, 1/2), the stated limit's denominator is not 0",
                route="enclosure",
                claimed=0.0,
                test=_denominator_is_not_zero,
                control=1e-6,
                refutes=True,
            ),
            Check(
                title="m^2 (lambda_m - lambda°) settles",
                route="enumeration",
                claimed=2,
                test=_error_settles,
                control=1,
                refutes=True,
            ),
            Check(
                title="m (lambda_m - lambda°), extrapolated in 1/m, tends to the value of the formal expansion",
                route="enumeration",
                claimed=1.0,
                test=lambda factor: tends_to(_extrapolated(_scaled_errors(1)), factor * _error_slope(SPARSER), 0.005),
                control=1.02,
            ),
            Check(
                title="the multiplier is within 1/m^3 of lambda_m, so it has the same error",
                route="exact law",
                claimed=lambda m: population_root(SPARSER, m),
                test=lambda centre: falls_within(SPARSER, lambda m: (centre(m) - 1 / m**3, centre(m) + 1 / m**3)),
                control=lambda _m: limit_root(SPARSER),
            ),
            Check(
                title="at m = 32, 200,000 tilted graphs give m (lambda_m - lambda°) the same value",
                route="simulation",
                claimed=1.0,
                test=lambda factor: estimate_agrees(*_sampled_error(32, 200_000), factor * _error_slope(SPARSER), 0.04),
                control=0.75,
                heavy=True,
            ),
        ),
    ),
    Claim(
        id="maxent:remark-B-bounded",
        statement="Appendix B: the dense multiplier is bounded in probability, by any M above |lambda°| + 1.",
        assumptions=DENSE,
        note="As printed it assumes the consistency that it helps to prove. Convexity gives it without that, from "
        f"convergence at -M, lambda° and M. {REACH}",
        checks=(
            Check(
                title="for triangles in G(m, 2/5) against G(m, 1/2), |lambda_hat| is below |lambda°| + 1",
                route="exact law",
                claimed=1.0,
                test=_is_bounded,
                control=0.6,
            ),
        ),
    ),
)
