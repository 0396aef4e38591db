"""The mean-field equations as SymPy derives them from symbolic kernels, and the two convex programs."""

from __future__ import annotations

import math

import numpy as np
import sympy

import ergmlab as el
from ergmlab._base.arrays import Floats
from ergmlab.claims.claim import Claim
from ergmlab_derivations.derive.kernel_calculus import beta2, fixed_point_steps, spinodal, spinodal_steps, u
from ergmlab_derivations.derive.mean_field import best_constant
from ergmlab_derivations.ledger.evidence import agreement_check

_BETAS = [(-0.35, 0.25), (0.5, -0.2), (-1.0, 1.1)]
_REPULSIVE = (1.0, -10.0)


def _beta1_at_library_maximisers() -> list[float]:
    *_, stationary_beta1 = fixed_point_steps().values()
    found = []
    for edge, triangle in _BETAS:
        (maximiser,) = el.free_energy(el.ERGM({"edge": edge, "triangle": triangle})).maximizers
        found.append(float(stationary_beta1.subs({u: maximiser, beta2: triangle})))
    return found


def _spinodal_gaps() -> Floats:
    """Return how far each point of the library's spinodals is from the derived curve, at the point's own density."""
    derived = sympy.lambdify(u, spinodal())
    curves = el.phase_curves("triangle", (-2, 0), (0, 2), n_points=40).spinodals
    return np.concatenate([np.subtract(derived(curve.u_low), [curve.beta1, curve.beta2]).ravel() for curve in curves])


CLAIMS = (
    Claim(
        id="derived:formula-fixed-point",
        statement="A constant u is stationary among all kernels when logit(u) = 2 beta_1 + 6 beta_2 u^2.",
        assumptions="The edge-triangle model.",
        steps=fixed_point_steps,
        checks=(
            agreement_check(
                "the maximisers of free_energy solve the derived equation",
                "enclosure",
                _beta1_at_library_maximisers,
                lambda: [edge for edge, _ in _BETAS],
                1e-12,
            ),
            agreement_check(
                "concave_scalar_value, a convex program over laws, reaches the height at the one fixed point",
                "high precision",
                lambda: (
                    el.concave_scalar_value(el.ERGM(dict(zip(("edge", "triangle"), _REPULSIVE, strict=True)))).value
                ),
                lambda: best_constant(_REPULSIVE),
                1e-6,
            ),
        ),
    ),
    Claim(
        id="derived:formula-spinodal",
        statement="A local maximum at u is born where beta_2 = 1 / (12 u^2 (1 - u)).",
        assumptions="The edge-triangle model, among constant kernels.",
        steps=spinodal_steps,
        checks=(
            agreement_check(
                "the spinodals of phase_curves lie on the derived curve",
                "high precision",
                lambda: abs(_spinodal_gaps()).max(),
                lambda: 0,
                1e-9,
            ),
        ),
    ),
    Claim(
        id="derived:formula-two-point-multiplier",
        statement="For j counts at h0 + a and k at h0 - b, the multiplier is log(j a / (k b)) / (a + b).",
        checks=(
            agreement_check(
                "the dual variable of maxent_primal, a convex program, is that value for j, a, k, b = 3, 2, 5, 1/2",
                "high precision",
                lambda: el.maxent_primal([3] * 3 + ["1/2"] * 5, 1).multiplier,
                lambda: math.log(3 * 2 / (5 * 0.5)) / 2.5,
                1e-5,
            ),
        ),
    ),
)
