"""SymPy's functions, applied to values.

Arithmetic stays exact while the fractions are short, and follows the rules for infinities. A special function comes
from Arb, with rigorous bounds. One that Arb lacks is left to SymPy and mpmath, whose error is measured and not assumed.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce

import sympy
from flint import acb, ctx, fmpq, fmpz
from mpmath.libmp import NoConvergence

from ergmlab._base.precision import working_precision
from ergmlab._numerics.series import integer_power
from ergmlab._numerics.special_functions import SPECIAL_FUNCTIONS
from ergmlab.checking.evaluation.values import (
    Imprecise,
    Undefined,
    Unresolved,
    Value,
    ball,
    from_mpmath,
    radius,
    real_part,
    refuse_astronomical,
    sign,
    size,
    to_expression,
    two_to,
    widened,
)

_EXACT_BITS = 20_000
"""A fraction longer than this becomes a ball."""
_EXACT_ARGUMENT = 2_000
"""SymPy computes factorials and the like exactly up to here."""
_MOST_EXTRA_BITS = 4_000
SYMPY_FAILURES = (
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    NotImplementedError,
    NoConvergence,
    sympy.PoleError,
)
"""The ways in which SymPy gives up."""


def add(*terms: Value) -> Value:
    if float not in map(type, terms):
        return _shortened(reduce(operator.add, terms))
    first, *others = {term for term in terms if isinstance(term, float)}
    if others:
        raise Undefined("inf - inf has no value")
    return first


def multiply(*factors: Value) -> Value:
    if float not in map(type, factors):
        return _shortened(reduce(operator.mul, factors))
    direction = math.prod(map(sign, factors))
    if not direction:
        raise Undefined("0 * inf has no value")
    return direction * math.inf


def compare(left: Value, right: Value) -> int:
    """Return the sign of left - right."""
    return 0 if isinstance(left, float) and left == right else sign(add(left, multiply(fmpq(-1), right)))


def is_whole(value: Value) -> bool:
    return isinstance(value, fmpq) and value.q == 1


def operation(function: type, arity: int) -> Callable[..., Value]:
    """Return a SymPy function on values: exact if that is cheap, else in Arb, else by SymPy's own numerics."""
    if function in _GENERAL:
        return _GENERAL[function]
    in_balls = SPECIAL_FUNCTIONS.get((function, arity))
    is_exact = function in _EXACT
    has_cut = function in _WITH_CUTS
    is_costly = function not in _QUICK_ANYWHERE and (function, arity) != (sympy.harmonic, 1)

    def apply(*arguments: Value) -> Value:
        if float in map(type, arguments) or (is_exact and all(map(_is_small_whole, arguments))):
            return by_sympy(function, arguments)
        if in_balls is None:
            if any(is_whole(n) and not _is_small_whole(n) for n in arguments):
                # SymPy would work out every digit, in one call that no time limit can stop.
                raise Unresolved(f"{function.__name__} is not evaluated past {_EXACT_ARGUMENT:,}")
            return by_sympy(function, arguments)
        if is_costly:
            refuse_astronomical(arguments)
        value = acb(in_balls(*map(acb, arguments)))
        if not value.is_finite():
            # At a pole, or where Arb's formula has one, SymPy knows the value if there is any.
            is_special = all(map(_is_small_whole, arguments)) or (
                has_cut and all(isinstance(x, fmpq) for x in arguments)
            )
            return by_sympy(function, arguments) if is_special else value
        if has_cut and not value.imag.contains(0) and all(ball(x).imag.contains(0) for x in arguments):
            return by_sympy(function, arguments)  # On a branch cut, SymPy's choice of side is the one that counts.
        return value

    return apply


def _is_small_whole(value: Value) -> bool:
    return is_whole(value) and abs(value) <= _EXACT_ARGUMENT


def by_sympy(function: Callable[..., sympy.Expr], arguments: Sequence[Value]) -> Value:
    """Evaluate by SymPy. The arguments' errors are carried over by moving them to the edges of their balls."""
    refuse_astronomical(arguments)
    value = _from_sympy(function, arguments)
    if not isinstance(value, acb):
        return value
    if any(isinstance(item, acb) for item in arguments):
        moved = [item + radius(item) if isinstance(item, acb) else item for item in arguments]
        with working_precision(ctx.prec + 32):
            value = widened(value, 16 * size(value - ball(_from_sympy(function, moved))))
    return value


def _from_sympy(function: Callable[..., sympy.Expr], arguments: Sequence[Value]) -> Value:
    """Evaluate at two precisions, and take the difference for the error.

    Some of mpmath's functions stop at an absolute error, so that a small value has fewer digits than were asked for.
    The second precision therefore rises with the smallness of the value.
    """

    def at(bits: int) -> Value:
        with working_precision(bits):
            exact = function(*map(to_expression, arguments)) if is_rounded else first
            number = exact.evalf(ctx.dps + 5, strict=True)
            return from_mpmath(number._to_mpmath(bits + 16, allow_ints=False))

    is_rounded = any(isinstance(item, acb) for item in arguments)  # SymPy evaluates a function of Floats at once.
    try:
        first = function(*map(to_expression, arguments))
        if first.is_Rational and not is_rounded:
            return fmpq(int(first.p), int(first.q))
        if first.has(sympy.nan, sympy.zoo, sympy.AccumBounds):
            raise Undefined("the formula has a pole or no value")
        rough = at(ctx.prec)
        if isinstance(rough, float):
            return rough
        smallness = _MOST_EXTRA_BITS if rough == 0 else -float(size(rough).log()) / math.log(2)
        bits = ctx.prec + 64 + int(min(max(smallness, 0), _MOST_EXTRA_BITS))
        fine = ball(at(bits))
    except Unresolved:
        raise
    except SYMPY_FAILURES as error:
        raise Unresolved(f"SymPy could not evaluate {getattr(function, '__name__', 'it')}") from error
    if first.is_Rational:  # such as a sign or an indicator, which rounding the arguments did not touch
        return fmpq(int(first.p), int(first.q))
    return widened(fine, 2 * size(fine - rough) + size(fine) * two_to(8 - ctx.prec) + two_to(8 - bits) * (fine == 0))


def _shortened(value: Value) -> Value:
    return acb(value) if isinstance(value, fmpq) and value.height_bits() > _EXACT_BITS else value


def power(base: Value, exponent: Value) -> Value:
    if isinstance(base, float) or isinstance(exponent, float):
        return by_sympy(sympy.Pow, [base, exponent])
    if isinstance(base, acb) and exponent == 2:
        return base * base
    if base == 0:
        direction = sign(exponent)
        if direction < 0:
            raise Undefined("division by zero")
        return fmpq(1 - direction)
    if not is_whole(exponent):
        return acb(base).sqrt() if exponent == fmpq(1, 2) else acb(base) ** acb(exponent)
    whole = int(exponent.p)
    if isinstance(base, fmpq):
        if abs(base) == 1:  # (-1)**k, for any k however large
            return base ** (whole % 2)
        if base.height_bits() * abs(whole) <= _EXACT_BITS:
            return base**whole
    if isinstance(base, acb) and 0 < whole < 64:  # Arb's own power gives NaN on a ball around 0.
        return integer_power(base, whole)
    return acb(base) ** whole


def _log(value: Value) -> Value:
    if isinstance(value, float):
        return by_sympy(sympy.log, [value])
    return -math.inf if value == 0 else acb(value).log()


class Log1p(sympy.Function):
    """log(1 + u), which keeps the digits of a tiny u."""


def _log1p(value: Value) -> Value:
    return _log(add(value, fmpq(1))) if isinstance(value, float) or value == -1 else acb(value).log1p()


def _factorial(value: Value) -> Value:
    if _is_small_whole(value) and value >= 0:
        return fmpq(fmpz.fac_ui(int(value)))
    return operation(sympy.gamma, 1)(add(value, fmpq(1)))


def _floor(value: Value) -> Value:
    real = real_part(value)
    if isinstance(real, float):
        return real
    if not size(value) < two_to(_EXACT_BITS):
        raise Unresolved("a floor is too large to hold")
    whole = real.floor() if isinstance(real, fmpq) else real.floor().unique_fmpz()
    if whole is None:
        raise Imprecise("a floor could not be decided")
    return fmpq(fmpz(whole))


def negated(value: Value) -> Value:
    return multiply(fmpq(-1), value)


def _larger(left: Value, right: Value) -> Value:
    try:
        return left if compare(left, right) >= 0 else right
    except Imprecise:
        return ball(left).union(ball(right))


def _remainder(dividend: Value, divisor: Value) -> Value:
    quotient = _floor(multiply(dividend, power(divisor, fmpq(-1))))
    return add(dividend, negated(multiply(divisor, quotient)))


_GENERAL: dict[type, Callable[..., Value]] = {
    sympy.Add: add,
    sympy.Mul: multiply,
    sympy.Pow: power,
    sympy.log: _log,
    Log1p: _log1p,
    sympy.factorial: _factorial,
    sympy.Abs: lambda value: acb(abs(value)) if isinstance(value, acb) else abs(value),
    sympy.sign: lambda value: fmpq(sign(value)),
    sympy.floor: _floor,
    sympy.ceiling: lambda value: negated(_floor(negated(value))),
    sympy.frac: lambda value: _remainder(value, fmpq(1)),
    sympy.Mod: _remainder,
    sympy.Max: lambda *values: reduce(_larger, values),
    sympy.Min: lambda *values: negated(reduce(_larger, map(negated, values))),
    sympy.Heaviside: lambda value, at_zero: (fmpq(0), at_zero, fmpq(1))[sign(value) + 1],
    sympy.KroneckerDelta: lambda left, right: fmpq(int(compare(left, right) == 0)),
    sympy.UnevaluatedExpr: lambda value: value,
}
_EXACT = {sympy.gamma, sympy.binomial, sympy.ff, sympy.rf, sympy.harmonic}
"""Functions whose values at small whole numbers are fractions."""
_WITH_CUTS = {
    *(sympy.asin, sympy.acos, sympy.acot, sympy.acosh, sympy.atanh, sympy.atan2, sympy.erfinv),
    *(sympy.Ei, sympy.li, sympy.Ci, sympy.Chi, sympy.expint, sympy.polylog, sympy.zeta, sympy.harmonic),
    *(sympy.bessely, sympy.elliptic_k, sympy.elliptic_e),
}
_QUICK_ANYWHERE = {
    *(sympy.exp, sympy.sin, sympy.cos, sympy.tan, sympy.cot, sympy.sec, sympy.csc, sympy.sinc),
    *(sympy.sinh, sympy.cosh, sympy.tanh, sympy.coth, sympy.sech, sympy.csch),
    *(sympy.asin, sympy.acos, sympy.atan, sympy.acot, sympy.asinh, sympy.acosh, sympy.atanh, sympy.LambertW),
    *(sympy.gamma, sympy.loggamma, sympy.binomial, sympy.beta, sympy.erf, sympy.erfc, sympy.re, sympy.im),
}
"""Arb answers for these at once, however large the argument. Its zeta function, say, may never return."""


def is_quick_anywhere(formula: sympy.Expr) -> bool:
    """Tell whether a closed form may safely be evaluated at arguments of any size."""
    return all(
        node.func in _QUICK_ANYWHERE or node.func in _GENERAL or node.is_Piecewise
        for node in formula.atoms(sympy.Function)
    )
