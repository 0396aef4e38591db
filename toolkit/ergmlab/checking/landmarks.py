"""The breakpoints of a formula in one variable, at given values of its other symbols."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy
from flint import acb, acb_poly, arb, ctx, fmpq, fmpq_poly

from ergmlab._numerics.breakpoints import Curve, blurred, crossings, inner_curves, inner_polynomials, root
from ergmlab.checking.values import Compiled, Scope, Unresolved, Value, ball, real_part, two_to

_MAX_DEGREE = 8


class Landmarks:
    """Finds where `body` may have a kink, a pole or a peak. `compiled` turns an expression into a function."""

    def __init__(self, body: Any, variable: sympy.Symbol, compiled: Callable[[Any], Compiled]) -> None:
        self._variable, self.symbols = variable, body.free_symbols
        self._polynomials = [
            [*map(compiled, reversed(polynomial.all_coeffs()))]
            for polynomial in inner_polynomials(body, variable, _MAX_DEGREE)
            if polynomial.free_symbols <= self.symbols
        ]
        self._curves = [
            (compiled(curve), compiled(slope))
            for curve, slope in inner_curves(body, variable, _MAX_DEGREE)
            if curve.free_symbols <= self.symbols
        ]

    def of_polynomials(self, scope: Scope) -> list[Any]:
        return [mark for p in self._polynomials for mark in _real_roots([entry(scope) for entry in p])]

    def of_curves(self, scope: Scope, low: Any, high: Any) -> list[arb]:
        """Return those in a range that no polynomial locates."""
        kinks, peaks = [], []
        for curve, slope in self._curves:
            height = self._along(curve, scope)
            turns, zeros = crossings(height, self._along(slope, scope), arb(low), arb(high))
            peaks += turns
            kinks += [root(height, *bracket) for bracket in zeros]
        # A turning point is known to few digits, so one that is also a kink or an end must not cut beside it.
        known = [*kinks, *map(arb, [low, high, *self.of_polynomials(scope)])] if peaks else []
        return kinks + [peak.mid() for peak in peaks if not any(map(blurred(peak).overlaps, known))]

    def _along(self, function: Compiled, scope: Scope) -> Curve:
        def curve(point: arb) -> arb:
            try:
                return arb(real_part(function({**scope, self._variable: acb(point)})))
            except Unresolved:
                return arb.nan()

        return curve


def _real_roots(coefficients: list[Value]) -> list[Any]:
    """Return the real parts of a polynomial's roots: a complex root near the axis makes a peak."""
    while coefficients and ball(coefficients[-1]).contains(0):
        coefficients = coefficients[:-1]
    if len(coefficients) < 2:
        return []
    if all(isinstance(entry, fmpq) for entry in coefficients):
        if len(coefficients) == 2:
            return [-coefficients[0] / coefficients[1]]
        return [zero.real for zero, _ in fmpq_poly(coefficients).complex_roots()]
    if len(coefficients) == 2:
        return [(-ball(coefficients[0]) / coefficients[1]).real]
    try:
        return [zero.real for zero in acb_poly(coefficients).roots(tol=two_to(-ctx.prec // 16))]
    except ValueError:  # A multiple root, which the derivative has too.
        return []
