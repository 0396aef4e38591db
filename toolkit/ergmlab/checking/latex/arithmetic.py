"""SymPy's operations on what a text says, refused where they would build a number too long to handle.

SymPy works out ``9**9**9`` or a factorial as soon as it is written, in one call that no time limit can stop.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy.concrete.expr_with_limits import ExprWithLimits

from ergmlab.errors import LimitError

MAX_BITS = 13_000
"""Just under the 4,300 digits that Python will print."""
MAX_ARGUMENT = 1_000
_GROWING = (sympy.factorial, sympy.factorial2, sympy.gamma, sympy.binomial, sympy.zeta, sympy.beta)
_EXPONENTIAL = (sympy.sinh, sympy.cosh)


def checked(formula: sympy.Expr) -> sympy.Expr:
    """Return a formula whose numbers are short, and stay so when its powers are multiplied out."""
    if _bits(formula) > MAX_BITS:
        raise _too_large()
    for node in formula.atoms(sympy.Pow):
        _check_power(*node.args)
    return formula


def power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    _check_power(base, exponent)
    return checked(base**exponent)


def applied(function: Callable[..., sympy.Expr], *arguments: sympy.Expr) -> sympy.Expr:
    if function is sympy.exp:
        return power(sympy.E, *arguments)
    if function in _EXPONENTIAL:
        _check_power(sympy.E, *arguments)
    if function in _GROWING:
        # A binomial coefficient costs only as many factors as its lower number.
        is_short = function is sympy.binomial and arguments[1].is_Integer
        if any(_magnitude(argument) > MAX_ARGUMENT for argument in arguments[is_short:]):
            raise LimitError(f"a factorial or its like is taken of a number past {MAX_ARGUMENT:,}; use a symbol for it")
        if is_short:
            _check_power(*arguments)
    return checked(function(*arguments))


def _check_power(base: sympy.Expr, exponent: sympy.Expr) -> None:
    if base is sympy.E and not exponent.has(sympy.log):
        size = _magnitude(exponent) if exponent.is_number else 0  # Without a logarithm, no power is multiplied out.
    else:
        size = _magnitude(exponent) * max(1, _bits(base) - 1)
    if size > MAX_BITS:
        raise _too_large()


def _magnitude(formula: sympy.Expr) -> sympy.Expr:
    """Return the size of a finite constant, or else that of the largest fraction in a formula."""
    if formula.is_number and not formula.has(ExprWithLimits, sympy.Limit):
        size = abs(formula.evalf(3))
        if size.is_Float:
            return size
    return max(map(abs, formula.atoms(sympy.Rational)), default=sympy.S.Zero)


def _bits(formula: sympy.Expr) -> int:
    return max((int(max(abs(ratio.p), ratio.q)).bit_length() for ratio in formula.atoms(sympy.Rational)), default=0)


def _too_large() -> LimitError:
    return LimitError("a formula holds a power or a number of more than about 4,000 digits; use a symbol for it")
