"""Limit theorems for one sample in the dense regime: Theorems 3.7 to 3.10, and the remark of Appendix B."""

from __future__ import annotations

import math
from fractions import Fraction

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.dense_multiplier import error_slope, error_steps, minimiser_on_a_grid, smooth_steps
from ergmlab_derivations.derive.finite_sizes import series_in_inverse_size
from ergmlab_derivations.ledger.evidence import (
    Estimate,
    agreement_check,
    limit_check,
    simulation_check,
    wrong_and_right,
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
    limit_root,
    population_root,
)
from ergmlab_derivations.ledger.maxent.shared import drawn_triangles

_SUBCRITICAL = Setting(("-1/5", "1/10"))
_KINKED = Setting("1/10")


def _is_critical_point(setting: Setting) -> Finding:
    """Decide whether g is stationary at its minimiser, from its slopes on either side."""
    step = Fraction(1, 10**6)
    root = Fraction(limit_root(setting))
    left, middle, right = (
        el.dense_multiplier_objective(setting.motif, setting.model(8), setting.p0, point).value
        for point in (root - step, root, root + step)
    )
    slopes = (middle - left) / step, (right - middle) / step
    detail = f"at its minimiser {float(root):.6f}, g has the one-sided slopes {slopes[0]:.4g} and {slopes[1]:.4g}"
    return Finding(max(map(abs, slopes)) < step, detail)


def _extrapolated(values: dict[int, float]) -> dict[str, float]:
    """Return the values at 1/m = 0 of the polynomials through the last one, two and four points."""
    points = list(values.items())
    return {f"degree {k - 1}": series_in_inverse_size(dict(points[-k:]))[0] for k in (1, 2, 4)}


def _is_near_limit(shift: float) -> Finding:
    centre = limit_root(_SUBCRITICAL) + shift
    return falls_within(_SUBCRITICAL, lambda m: (centre - 2 / m, centre + 2 / m))


def _scaled_root_vanishes(setting: Setting) -> Finding:
    finding = falls_within(setting, lambda m: (-1 / m**3, 1 / m**3))
    listed = ", ".join(f"{m**2 * population_root(setting, m):.3g}" for m in SIZES)
    detail = f"lambda° is {limit_root(setting):.3g} and m^2 lambda_m is {listed}; {finding.detail}"
    # A setting outside the theorem's hypothesis is no evidence either way.
    return Finding(finding.holds if limit_root(setting) == 0 else None, detail)


def _tilted_model(tilt: float, n_vertices: int | None = None) -> el.ERGM:
    """Return G(m, 2/5), tilted by a dense multiplier on its triangles."""
    return el.ERGM({"edge": math.log(2 / 3) / 2, "triangle": -tilt / 6}, n_vertices)


def _denominator_is_not_zero(shift: float) -> Finding:
    (maximiser,) = el.free_energy(_tilted_model(limit_root(SPARSER) + shift)).maximizers
    return Finding(abs(maximiser**3 - 0.5**3) > 1e-12, f"the only maximiser is u* = {maximiser:.12g}, and p_0 is 0.5")


def _scaled_errors(power: int) -> dict[int, float]:
    return {m: m**power * (population_root(SPARSER, m) - limit_root(SPARSER)) for m in SIZES}


def _error_settles(power: int) -> Finding:
    errors = _scaled_errors(power)
    growth = math.log(errors[8] / errors[7]) / math.log(8 / 7)
    listed = ", ".join(f"{error:.4g} at m = {m}" for m, error in errors.items())
    return Finding(abs(growth) < 0.25, f"{listed}, which goes like m^{growth:.2f}")  # the power is a whole number


def _formal_slope() -> float:
    return error_slope(0.5, limit_root(SPARSER))


def _sampled_error(m: int, n: int) -> Estimate:
    """Estimate m (lambda_m - lambda°), as the root of a sample that is already tilted by lambda°."""
    counts = drawn_triangles(_tilted_model(limit_root(SPARSER), m), n, seed=310)
    return m**2 * el.multiplier(counts, Fraction(math.comb(m, 3), 8)), m**2 / (counts.std() * math.sqrt(n))


def _is_bounded(factor: float) -> Finding:
    bound = factor * (abs(limit_root(SPARSER)) + 1)
    return falls_within(SPARSER, lambda _m: (-bound, bound))


CLAIMS = (
    Claim(
        id="maxent:theorem-3.7",
        statement="g of (3.12) is strictly convex with a unique critical point lambda°, and lambda_m tends to lambda°.",
        assumptions="A ferromagnetic, subcritical ERGM. Constants are sure to attain the supremum for lambda <= 0.",
        verdict="corrected",
        note="lambda° is the minimiser of g, and the proof is right for that. It may be a kink, where g' = 0 has no "
        "solution. For triangles in G(m, 1/10) against p_0 = 1/2, lambda° is the kink at -6.886.",
        steps=smooth_steps,
        checks=(
            *wrong_and_right(
                (
                    "for triangles in G(m, 1/10) against p_0 = 1/2, g is stationary at its minimum",
                    "for triangles in G(m, 2/5) it is",
                ),
                "enclosure",
                _KINKED,
                SPARSER,
                _is_critical_point,
            ),
            agreement_check(
                "the kink that dense_multiplier_limit finds minimises g on a grid",
                "enclosure",
                lambda: limit_root(_KINKED),
                lambda: minimiser_on_a_grid(0.1, 0.5),
                1e-6,
            ),
            agreement_check(
                "for p = 2/5, exact values of lambda_m on 4 to 8 vertices extrapolate to lambda°",
                "enumeration",
                lambda: limit_root(SPARSER),
                lambda: series_in_inverse_size({m: population_root(SPARSER, m) for m in range(4, 9)})[0],
                2e-3,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.8",
        statement="In the dense regime the multiplier tends in probability to lambda°.",
        assumptions=f"{DENSE} lambda° is the minimiser of g, as in the corrected Theorem 3.7.",
        note=REACH,
        inherits=("maxent:theorem-3.7",),
        steps=smooth_steps,
        checks=(
            Check(
                title="in the edge-triangle model at (-1/5, 1/10), the multiplier is within 2/m of the minimiser",
                route="exact law",
                claimed=0.0,
                test=_is_near_limit,
                control=0.2,
            ),
            limit_check(
                "its population roots, extrapolated in 1/m, tend to the minimiser",
                "enumeration",
                lambda: _extrapolated({m: population_root(_SUBCRITICAL, m) for m in SIZES}),
                lambda: limit_root(_SUBCRITICAL),
                0.002,
            ),
        ),
    ),
    Claim(
        id="maxent:theorem-3.9",
        statement="If lambda° = 0, then m^2 lambda_hat tends to 0 in probability.",
        assumptions=DENSE,
        verdict="corrected",
        note="It holds under the null, E h = 0, which is what its proof uses. lambda° = 0 does not imply that: another "
        f"model with the null's limiting density has a multiplier of order 1/m. {REACH}",
        checks=wrong_and_right(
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
        "G(m, 1/2), a formal expansion gives m (lambda_m - lambda°) the limit -1.30044. Corollary 3.4 and Theorem 3.11 "
        f"cite it, but need only Theorem 3.8 and Lemma C.1. {REACH}",
        steps=lambda: smooth_steps() | error_steps(),
        checks=(
            Check(
                title="for triangles in G(m, 2/5) against G(m, 1/2), the stated limit's denominator is not 0",
                route="enclosure",
                claimed=0.0,
                test=_denominator_is_not_zero,
                control=1e-6,
                refutes=True,
            ),
            *wrong_and_right(
                ("m^2 (lambda_m - lambda°) settles", "m (lambda_m - lambda°) does"), "enumeration", 2, 1, _error_settles
            ),
            limit_check(
                "m (lambda_m - lambda°), extrapolated in 1/m, tends to the value of the formal expansion",
                "enumeration",
                lambda: _extrapolated(_scaled_errors(1)),
                _formal_slope,
                0.005,
            ),
            Check(
                title="the multiplier is within 1/m^3 of lambda_m, so it has the same error",
                route="exact law",
                claimed=lambda m: population_root(SPARSER, m),
                test=lambda centre: falls_within(SPARSER, lambda m: (centre(m) - 1 / m**3, centre(m) + 1 / m**3)),
                control=lambda _m: limit_root(SPARSER),
            ),
            simulation_check(
                "at m = 32, 200,000 tilted graphs give m (lambda_m - lambda°) the same value",
                lambda: _sampled_error(32, 200_000),
                _formal_slope,
                allowance=0.04,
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
