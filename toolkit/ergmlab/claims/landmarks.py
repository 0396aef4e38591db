"""Where a formula may have a kink, a pole or a peak: at the roots and turning points of the polynomials inside it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy
from flint import acb_poly, ctx, fmpq, fmpq_poly
from sympy.core.relational import Relational

from ergmlab.claims.values import Value, ball, two_to

_MAX_DEGREE = 8


def landmark_polynomials(expression: sympy.Expr, variable: sympy.Symbol) -> list[tuple[sympy.Expr, ...]]:
    """Return the coefficients, constant first, of the polynomials in `variable` whose roots are landmarks."""
    found = []
    for part in dict.fromkeys(_inner_polynomials(expression, variable)):
        if part.free_symbols <= expression.free_symbols:
            polynomial = sympy.Poly(part, variable)
            found += [p for p in (polynomial, polynomial.diff(variable)) if 1 <= p.degree() <= _MAX_DEGREE]
    return list(dict.fromkeys(tuple(reversed(polynomial.all_coeffs())) for polynomial in found))


def real_roots(coefficients: list[Value]) -> list[Any]:
    """Return the real parts of a polynomial's roots: a complex root near the axis makes a peak."""
    while coefficients and ball(coefficients[-1]).contains(0):
        coefficients = coefficients[:-1]
    if len(coefficients) < 2:
        return []
    if all(isinstance(entry, fmpq) for entry in coefficients):
        if len(coefficients) == 2:
            return [-coefficients[0] / coefficients[1]]
        return [root.real for root, _ in fmpq_poly(coefficients).complex_roots()]
    if len(coefficients) == 2:
        return [(-ball(coefficients[0]) / coefficients[1]).real]
    try:
        return [root.real for root in acb_poly(coefficients).roots(tol=two_to(-ctx.prec // 16))]
    except ValueError:  # A multiple root, which the derivative has too.
        return []


def _inner_polynomials(node: Any, variable: sympy.Symbol, *, inside: bool = False) -> Iterator[sympy.Expr]:
    """Yield the polynomials that stand inside a function, a denominator, a root or a condition."""
    if not node.has(variable):
        return
    if isinstance(node, Relational):
        yield from _inner_polynomials(node.lhs - node.rhs, variable, inside=True)
    elif isinstance(node, sympy.Max | sympy.Min | sympy.KroneckerDelta):
        for position, left in enumerate(node.args):
            for right in node.args[:position]:
                yield from _inner_polynomials(left - right, variable, inside=True)
    elif node.is_Pow and node.exp.is_Integer and node.exp > 0:
        yield from _inner_polynomials(node.base, variable, inside=inside)
    elif _is_small_polynomial(node, variable):
        if inside:
            yield node
    else:
        inside = inside or not (node.is_Add or node.is_Mul)
        for argument in node.args:
            yield from _inner_polynomials(argument, variable, inside=inside)


def _is_small_polynomial(node: Any, variable: sympy.Symbol) -> bool:
    if not isinstance(node, sympy.Expr) or node.has(sympy.oo, -sympy.oo, sympy.Piecewise):
        return False
    return bool(node.is_polynomial(variable)) and all(
        power.exp <= _MAX_DEGREE for power in node.atoms(sympy.Pow) if power.has(variable)
    )
