"""The sides of an inequality between densities, from SymPy expressions to polynomials with exact coefficients."""

from __future__ import annotations

import functools
from fractions import Fraction
from itertools import chain
from typing import Any

import sympy

from ergmlab._base.arguments import Exact, Number, is_sympy, to_exact, to_fraction, to_sympy
from ergmlab.errors import InputError, LimitError
from ergmlab.limits.flags.polynomials import Product, collected
from ergmlab.limits.flags.symbols import DensitySymbol

MAX_DEGREE = 32
_MAX_TERMS = 500
_FLOAT_ERROR = Fraction(1, 10**15)  # of a short calculation in floats, such as 1 - 2/3
_SIMPLE_DENOMINATOR = 10**5  # a float is that near to such a fraction by chance once in 100,000 times


def to_exact_side(side: sympy.Expr | Number, name: str) -> sympy.Expr:
    """Return a side with fractions for its floats, so that ``1 / 3`` typed in Python means a third."""
    if isinstance(side, float):
        to_exact(side, name)  # refuses infinities and NaN
        side = sympy.Float(side)
    if not is_sympy(side):
        return to_sympy(to_exact(side, name))
    if not isinstance(side, sympy.Expr) or side.is_Matrix:
        raise InputError(f"{name} must be a polynomial in densities, got {type(side).__name__}")
    return side.xreplace({number: to_sympy(_meant_by(number)) for number in side.atoms(sympy.Float)})


def to_polynomial(expression: sympy.Expr) -> dict[Product, Exact]:
    """Multiply out a polynomial in densities. Anything else is refused."""
    if not expression.free_symbols:
        return collected([((), to_exact(expression, "a coefficient"))])
    if isinstance(expression, DensitySymbol):
        return collected([((expression.motif,), 1)])
    if expression.is_Symbol:
        raise InputError(f"an inequality between densities can hold no other symbol; put a number for {expression}")
    if expression.is_Add:
        return _within_limits(collected(chain.from_iterable(to_polynomial(term).items() for term in expression.args)))
    if expression.is_Mul:
        return functools.reduce(_multiplied, map(to_polynomial, expression.args))
    if expression.is_Pow and expression.exp.is_Integer and expression.exp >= 0:
        _require_degree(expression.exp)
        return functools.reduce(_multiplied, [to_polynomial(expression.base)] * int(expression.exp), {(): Fraction(1)})
    raise InputError(
        f"each side must be a polynomial in densities, but {expression} is not; "
        "multiply out the denominators, and raise both sides to a power that removes any root"
    )


def _meant_by(number: sympy.Float) -> Fraction:
    """Return the simple fraction that a float is up to rounding, or else the decimal that it prints as."""
    if number._prec > 53:
        return to_fraction(number, "a coefficient")
    value = to_fraction(float(number), "a coefficient")
    simple = value.limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if abs(simple - value) <= _FLOAT_ERROR * abs(value) else value


def _multiplied(first: dict[Product, Any], second: dict[Product, Any]) -> dict[Product, Exact]:
    return _within_limits(collected((a + b, x * y) for a, x in first.items() for b, y in second.items()))


def _within_limits(polynomial: dict[Product, Exact]) -> dict[Product, Exact]:
    _require_degree(max(map(len, polynomial), default=0))
    if len(polynomial) > _MAX_TERMS:
        raise LimitError(f"multiplied out, the inequality is past the limit of {_MAX_TERMS} terms")
    return polynomial


def _require_degree(degree: int) -> None:
    if degree > MAX_DEGREE:
        raise LimitError(f"a product of {degree} densities is past the limit of {MAX_DEGREE}")
