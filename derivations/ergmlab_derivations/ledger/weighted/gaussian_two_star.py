"""Claims about the Gaussian edge-two-star model: Theorem 3.15, Remarks 3.3 and 3.16, and what follows from them."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Literal

import mpmath
import numpy as np
import sympy

import ergmlab as el
from ergmlab._base.precision import mpmath_precision
from ergmlab.claims.checks import Lazy, formula_check
from ergmlab.claims.claim import Check, Claim, Finding, Route
from ergmlab_derivations.derive.gaussian_spectrum import (
    b1,
    b2,
    derive_coefficient,
    derive_log_partition,
    expansion_steps,
    integrate_triangle,
    limit_steps,
    log_partition_by_determinant,
    n,
    partition_steps,
    spectrum_steps,
)
from ergmlab_derivations.ledger.evidence import agree, agreement_check

_Convention = Literal["homomorphism", "distinct"]
_Ends = Callable[[int], tuple[object, object]]
"""The ends of the interval of beta_2 at each n. An end that is no `Fraction` is infinite."""

_CONVENTIONS: tuple[_Convention, ...] = ("homomorphism", "distinct")
_BELOW_QUARTER = {b1: (-2, 2), b2: (-1, Fraction(1, 4))}
_POINTS = (("3/10", "1/10"), ("1", "-2/5"))


def _printed() -> sympy.Expr:
    """Return the logarithm of (3.18)."""
    top = 1 - 4 * b2 * (n - 1) / n
    bulk = 1 - 2 * b2 * (n - 2) / n
    return b1**2 * n * (n - 1) / top - sympy.log(top) / 2 - (n - 1) * sympy.log(bulk) / 2


def _finite_branch(piecewise: sympy.Piecewise) -> sympy.Expr:
    return piecewise.args[0].expr


def _model(edge: Fraction | float, star: Fraction | float, size: int | None = None) -> el.ERGM:
    return el.ERGM({"edge": edge, "star2": star}, size, el.Normal())


def _matches_determinants(own: _Convention, claimed: _Convention) -> Finding:
    with mpmath_precision(200):  # bits, for the 55 digits that are asked
        errors = [
            el.gaussian_two_star_log_partition(size, *beta, claimed, digits=55)
            / log_partition_by_determinant(own, size, *beta)
            - 1
            for size in range(2, 13)
            for beta in _POINTS
        ]
        largest = mpmath.nstr(max(map(abs, errors)), 2)
        return Finding(all(abs(error) < 1e-50 for error in errors), f"a relative gap of {largest} for n = 2 to 12")


def _matches_integral(own: _Convention, claimed: _Convention) -> Finding:
    log_partition, _, _ = integrate_triangle(own, 0.3, 0.1)
    return agree(el.gaussian_two_star_log_partition(3, 0.3, 0.1, claimed), log_partition, 1e-12)


def _moments_match_integral(own: _Convention, claimed: _Convention) -> Finding:
    moments = el.gaussian_two_star_moments(3, 0.3, 0.1, claimed)
    _, mean, covariance = integrate_triangle(own, 0.3, 0.1)
    return agree([moments.mean, *moments.covariance], np.vstack([mean, covariance]), 1e-11)


def _against_the_other(
    title: str, test: Callable[[_Convention, _Convention], Finding], route: Route = "high precision"
) -> tuple[Check, ...]:
    """Return a check for each convention, whose control is the formula of the other."""
    return tuple(
        Check(title=f"{title} ({own})", route=route, claimed=own, test=partial(test, own), control=other)
        for own, other in (_CONVENTIONS, _CONVENTIONS[::-1])
    )


def _finite_by_each_route(own: _Convention, size: int, star: Fraction) -> set[bool]:
    """Ask the precision matrix, and every call of the library that can tell, whether Z_n is finite."""
    answers = {
        log_partition_by_determinant(own, size, 1, star) < math.inf,
        el.gaussian_two_star_log_partition(size, 1, star, own) < math.inf,
    }
    if own == "homomorphism":  # the convention of ERGM
        model = _model(1, star, size)
        answers |= {el.log_partition(model) < math.inf, el.finiteness(model).status == "finite"}
    return answers


def _domain_check(own: _Convention, title: str, ends: _Ends) -> Check:
    def diverges_from(claimed: _Ends) -> Finding:
        for size in range(3, 8):
            for end, inward in zip(claimed(size), (1, -1), strict=True):
                if not isinstance(end, Fraction):
                    continue
                inside = _finite_by_each_route(own, size, end + Fraction(inward, 10**20))
                beyond = _finite_by_each_route(own, size, end) | _finite_by_each_route(own, size, end - inward)
                if inside != {True} or beyond != {False}:
                    return Finding(False, f"on {size} vertices, Z_n does not become infinite at beta_2 = {end}")
        return Finding(True, "for n = 3 to 7, the precision matrix and the library agree at, inside and past each end")

    return Check(
        title=title, route="exact law", claimed=ends, test=diverges_from, control=lambda _size: (None, Fraction(1, 4))
    )


def _spectrum_check(own: _Convention) -> Check:
    return formula_check(
        f"log Z_n follows from the spectrum of the quadratic form, with n symbolic ({own})",
        Lazy(lambda: _finite_branch(el.gaussian_two_star_log_partition(n, b1, b2, own))),
        Lazy(lambda: derive_log_partition(own)),
        {n: (4, sympy.oo), **_BELOW_QUARTER},
        points=4,
        prove=True,
    )


def _expansion_check(own: _Convention) -> Check:
    def library() -> sympy.Expr:
        coefficients = el.gaussian_two_star_expansion(b1, b2, 3, own)
        return sum(_finite_branch(coefficient) / n**k for k, coefficient in enumerate(coefficients))

    return formula_check(
        f"the terms up to 1/n^3 are those of the Taylor series ({own})",
        Lazy(library),
        Lazy(lambda: sum(derive_coefficient(own, k) / n**k for k in range(4))),
        {n: (1, 20), **_BELOW_QUARTER},
        points=6,
    )


_ALONG_A_LINE = (-1, 0, 0.2, 0.24)


def _limiting_densities() -> list[float]:
    return [u for star in _ALONG_A_LINE for u in el.free_energy(_model(-2, star)).maximizers]


def _slopes_of_the_limit() -> list[sympy.Expr]:
    slope = derive_coefficient("homomorphism", 0).diff(b1)
    return [slope.subs({b1: -2, b2: star}) for star in _ALONG_A_LINE]


CLAIMS = (
    Claim(
        id="weighted:theorem-3.15",
        statement="With N(0, 1) edge weights, the edge-two-star model has the closed form (3.18) for its normalising "
        "constant, and log Z_n / n^2 tends to beta_1^2 / (1 - 4 beta_2).",
        assumptions="n >= 3 and beta_2 < n / (4 (n - 1)); the limit needs beta_2 < 1/4.",
        verdict="corrected",
        note="(3.18) and its proof belong to the two-star sum over all indices. The model (3.17) sums over distinct "
        "indices, and has another Z_n and another domain, with the same limit. Here the paper writes psi_n for Z_n.",
        steps=lambda: limit_steps() | partition_steps("distinct"),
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
            *map(_spectrum_check, _CONVENTIONS),
            *_against_the_other("log Z_n agrees with the determinant of the full form", _matches_determinants),
            *_against_the_other("log Z_3 agrees with direct integration", _matches_integral),
            formula_check(
                "the limit (3.19)",
                Lazy(lambda: _finite_branch(el.gaussian_two_star_free_energy(None, b1, b2))),
                Lazy(lambda: derive_coefficient("homomorphism", 0)),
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
        inherits=("weighted:theorem-3.15",),
        steps=limit_steps,
        checks=(
            _domain_check(
                "homomorphism",
                "Z_n is finite exactly below n / (4 (n - 1)), by log_partition and finiteness too",
                lambda size: (None, Fraction(size, 4 * (size - 1))),
            ),
            agreement_check(
                "along beta_1 = -2, free_energy has one maximiser, the derived 2 beta_1 / (1 - 4 beta_2)",
                "enclosure",
                _limiting_densities,
                _slopes_of_the_limit,
                1e-10,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.3",
        statement="The base measure sets the law of the weights, and T alone makes the edges depend on each other.",
        note="Descriptive. It is checked on the Gaussian model, where T without its two-star term factors over edges.",
        steps=partial(partition_steps, "homomorphism"),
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
        steps=lambda: spectrum_steps("homomorphism") | spectrum_steps("distinct"),
        checks=(
            _domain_check("homomorphism", "the end, with all indices", lambda size: el.gaussian_two_star_domain(size)),
            _domain_check(
                "distinct", "the ends, with distinct ones", lambda size: el.gaussian_two_star_domain(size, "distinct")
            ),
        ),
    ),
    Claim(
        id="weighted:formula-gaussian-expansion",
        statement="psi_n of the Gaussian edge-two-star model is a power series in 1/n, with explicit coefficients.",
        assumptions="beta_2 < 1/4.",
        steps=expansion_steps,
        checks=tuple(map(_expansion_check, _CONVENTIONS)),
    ),
    Claim(
        id="weighted:formula-gaussian-moments",
        statement="The means and covariances of the edge and two-star densities are derivatives of log Z_n.",
        assumptions="Z_n is finite.",
        steps=partial(partition_steps, "homomorphism"),
        checks=_against_the_other("the moments at n = 3 agree with direct integration", _moments_match_integral),
    ),
)
