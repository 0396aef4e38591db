"""Claims about the Gaussian edge-two-star model: Theorem 3.15, Remarks 3.3 and 3.16, and what follows from them."""

from __future__ import annotations

from fractions import Fraction
from functools import cache, partial
from typing import Any

import mpmath
import numpy as np
import sympy

import ergmlab as el
from ergmlab.claims.checks import Lazy, formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab.exact.gaussian_two_star import Indices
from ergmlab_derivations.derive.gaussian_spectrum import (
    b1,
    b2,
    derive_log_partition,
    derive_spectrum,
    integrate_triangle,
    log_partition_by_determinant,
    n,
)

CONVENTIONS: tuple[Indices, ...] = ("homomorphism", "distinct")
_QUARTER = sympy.Rational(1, 4)
_BELOW_QUARTER = {b1: (-2, 2), b2: (-1, _QUARTER)}
_POINTS = (("3/10", "1/10"), ("1", "-2/5"))


def _printed() -> sympy.Expr:
    """Return the logarithm of (3.18)."""
    top, bulk = 1 - 4 * b2 * (n - 1) / n, 1 - 2 * b2 * (n - 2) / n
    return b1**2 * n * (n - 1) / top - sympy.log(top) / 2 - (n - 1) * sympy.log(bulk) / 2


def _closed_form(piecewise: sympy.Expr) -> sympy.Expr:
    return piecewise.args[0].expr


@cache
def _derived_coefficient(indices: Indices, order: int) -> sympy.Expr:
    """Return a coefficient of psi_n in powers of 1/n, by differentiating n^-2 log Z_n at 1/n = 0."""
    e = sympy.Symbol("e", positive=True)
    terms = sympy.Add.make_args(derive_log_partition(indices))
    regular = (sympy.Mul(e**2, *(_in_powers(factor.subs(n, 1 / e)) for factor in term.args)) for term in terms)
    return sum(term.diff(e, order).subs(e, 0) for term in regular) / sympy.factorial(order)


def _in_powers(factor: sympy.Expr) -> sympy.Expr:
    return factor if isinstance(factor, sympy.log) else sympy.factor(factor)


def _spectrum_steps(indices: Indices) -> dict[str, sympy.Expr]:
    return {
        f"the precision matrix has an eigenvalue of multiplicity {dimension} ({indices})": eigenvalue
        for eigenvalue, dimension, _ in derive_spectrum(indices)
    }


def _partition_steps(indices: Indices) -> dict[str, sympy.Expr]:
    label = f"one Gaussian integral for each eigenvector gives log Z_n ({indices})"
    return _spectrum_steps(indices) | {label: derive_log_partition(indices)}


def _limit_steps() -> dict[str, sympy.Expr]:
    return _partition_steps("homomorphism") | {"log Z_n / n^2 tends to": _derived_coefficient("homomorphism", 0)}


def _expansion_steps() -> dict[str, sympy.Expr]:
    return _limit_steps() | {"its coefficient of 1/n is": _derived_coefficient("homomorphism", 1)}


def _matches_determinants(indices: Indices, claimed: Indices) -> Finding:
    with mpmath.workdps(60):
        error = max(
            abs(
                el.gaussian_two_star_log_partition(size, edge, star, claimed, digits=55)
                / log_partition_by_determinant(indices, size, edge, star)
                - 1
            )
            for size in range(2, 13)
            for edge, star in _POINTS
        )
    return Finding(error < 1e-50, f"largest relative difference {mpmath.nstr(error, 2)} for n = 2 to 12")


def _matches_integral(indices: Indices, claimed: Indices) -> Finding:
    found = el.gaussian_two_star_log_partition(3, 0.3, 0.1, claimed)
    integral = integrate_triangle(indices, 0.3, 0.1)[0]
    return Finding(abs(found - integral) < 1e-12, f"{found:.13f} against {integral:.13f} at beta = (0.3, 0.1)")


def _moments_match_integral(indices: Indices, claimed: Indices) -> Finding:
    moments = el.gaussian_two_star_moments(3, 0.3, 0.1, claimed)
    exact = np.array([moments.mean, *moments.covariance], dtype=float)
    error = np.abs(exact / np.vstack(integrate_triangle(indices, 0.3, 0.1)[1:]) - 1).max()
    return Finding(error < 1e-10, f"largest relative difference {error:.1e} at beta = (0.3, 0.1)")


def _diverges_from(indices: Indices, ends: Any) -> Finding:
    for size in range(3, 8):
        for end, inward in zip(ends(size), (1, -1), strict=True):
            if isinstance(end, Fraction):
                at, inside = (end + inward * step for step in (0, Fraction(1, 10**20)))
                finite = [log_partition_by_determinant(indices, size, 1, star) < mpmath.inf for star in (at, inside)]
                if finite != [False, True]:
                    return Finding(False, f"on {size} vertices, Z_n does not become infinite at beta_2 = {end}")
    return Finding(
        True, "for n = 3 to 7 the precision matrix is positive definite 1e-20 inside each end, and not at it"
    )


def _against_the_other(title: str, test: Any, route: Any = "high precision") -> tuple[Check, ...]:
    """Return a check for each convention, whose control is the formula of the other."""
    return tuple(
        Check(title=f"{title} ({own})", route=route, claimed=own, test=partial(test, own), control=other)
        for own, other in (CONVENTIONS, CONVENTIONS[::-1])
    )


def _spectrum_check(indices: Indices) -> Check:
    return formula_check(
        f"log Z_n follows from the spectrum of the quadratic form, with n symbolic ({indices})",
        Lazy(lambda: _closed_form(el.gaussian_two_star_log_partition(n, b1, b2, indices))),
        Lazy(lambda: derive_log_partition(indices)),
        {n: (4, sympy.oo), **_BELOW_QUARTER},
        points=4,
        prove=True,
    )


def _expansion_check(indices: Indices) -> Check:
    return formula_check(
        f"the terms up to 1/n^3 are those of the Taylor series ({indices})",
        Lazy(
            lambda: sum(
                _closed_form(c) / n**k for k, c in enumerate(el.gaussian_two_star_expansion(b1, b2, 3, indices))
            )
        ),
        Lazy(lambda: sum(_derived_coefficient(indices, k) / n**k for k in range(4))),
        {n: (1, 20), **_BELOW_QUARTER},
        points=6,
    )


def _domain_check(indices: Indices, title: str, ends: Any) -> Check:
    return Check(
        title=title,
        route="exact law",
        claimed=ends,
        test=partial(_diverges_from, indices),
        control=lambda _size: (None, Fraction(1, 4)),
    )


CLAIMS = (
    Claim(
        id="weighted:theorem-3.15",
        statement="With N(0, 1) edge weights, the edge-two-star model has the closed form (3.18) for its normalising "
        "constant, and log Z_n / n^2 tends to beta_1^2 / (1 - 4 beta_2).",
        assumptions="n >= 3 and beta_2 < n / (4 (n - 1)); the limit needs beta_2 < 1/4.",
        verdict="corrected",
        note="(3.18) is Z_n, though it is named psi_n, and it belongs to the two-star sum over all indices. The model "
        "(3.17) sums over distinct indices, and has another Z_n and another domain, with the same limit.",
        steps=lambda: _limit_steps() | _partition_steps("distinct"),
        checks=(
            formula_check(
                "(3.18) is Z_n of the model (3.17), with distinct indices",
                Lazy(_printed),
                Lazy(lambda: derive_log_partition("distinct")),
                {n: (3, 12), **_BELOW_QUARTER},
                refutes=True,
            ),
            formula_check(
                "(3.18) is Z_n when the sum runs over all indices",
                Lazy(_printed),
                Lazy(lambda: derive_log_partition("homomorphism")),
                {n: (3, sympy.oo), **_BELOW_QUARTER},
                prove=True,
            ),
            *map(_spectrum_check, CONVENTIONS),
            *_against_the_other("log Z_n agrees with the determinant of the full form", _matches_determinants),
            *_against_the_other("log Z_3 agrees with direct integration", _matches_integral),
            formula_check(
                "the limit (3.19)",
                Lazy(lambda: _closed_form(el.gaussian_two_star_free_energy(None, b1, b2))),
                Lazy(lambda: _derived_coefficient("homomorphism", 0)),
                _BELOW_QUARTER,
                prove=True,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.16",
        statement="Z_n of the Gaussian edge-two-star model is infinite from beta_2 = n / (4 (n - 1)) on. The limit is "
        "analytic where it is finite, so the model has no phase transition.",
        assumptions="The two-star sum runs over all indices.",
        note="At beta_2 = 1/4 every Z_n is finite, but psi_n grows like beta_1^2 n, so the limit needs beta_2 < 1/4.",
        steps=_limit_steps,
        checks=(
            _domain_check(
                "homomorphism",
                "Z_n is finite exactly below n / (4 (n - 1))",
                lambda size: (None, Fraction(size, 4 * (size - 1))),
            ),
            formula_check(
                "the limiting edge density is 2 beta_1 / (1 - 4 beta_2), which has no jump",
                Lazy(lambda: 2 * b1 / (1 - 4 * b2)),
                Lazy(lambda: _derived_coefficient("homomorphism", 0).diff(b1)),
                _BELOW_QUARTER,
                prove=True,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.3",
        statement="The base measure sets the law of the weights, and T alone makes the edges depend on each other.",
        note="Descriptive. It is checked on the Gaussian model, where T without its two-star term factors over edges.",
        steps=partial(_partition_steps, "homomorphism"),
        checks=(
            formula_check(
                "without the two-star term, log Z_n is C(n, 2) times the cgf at 2 beta_1, and so 0 at beta = 0",
                Lazy(lambda: n * (n - 1) / 2 * el.Normal().cgf(2 * b1)),
                Lazy(lambda: derive_log_partition("homomorphism").subs(b2, 0)),
                {n: (2, 50), b1: (-2, 2)},
            ),
        ),
    ),
    Claim(
        id="weighted:formula-gaussian-domain",
        statement="With distinct indices, Z_n is finite exactly for -n/4 < beta_2 < n / (4 (n - 2)), except that the "
        "lower end is -3/2 at n = 3. With all indices there is no lower end.",
        assumptions="n >= 3.",
        steps=lambda: _spectrum_steps("homomorphism") | _spectrum_steps("distinct"),
        checks=tuple(
            _domain_check(own, f"the ends of the domain ({own})", partial(el.gaussian_two_star_domain, indices=own))
            for own in CONVENTIONS
        ),
    ),
    Claim(
        id="weighted:formula-gaussian-expansion",
        statement="psi_n of the Gaussian edge-two-star model is a power series in 1/n, with explicit coefficients.",
        assumptions="beta_2 < 1/4.",
        steps=_expansion_steps,
        checks=tuple(map(_expansion_check, CONVENTIONS)),
    ),
    Claim(
        id="weighted:formula-gaussian-moments",
        statement="The means and covariances of the edge and two-star densities are derivatives of log Z_n.",
        assumptions="Z_n is finite.",
        steps=partial(_partition_steps, "homomorphism"),
        checks=_against_the_other("the moments at n = 3 agree with direct integration", _moments_match_integral),
    ),
)
