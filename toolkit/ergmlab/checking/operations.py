"""SymPy's functions, applied to values."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import sympy
from flint import acb, arb, ctx, fmpq, fmpz
from mpmath.libmp import NoConvergence

from ergmlab._numerics.formulas import integer_power
from ergmlab.checking.values import (
    Imprecise,
    Undefined,
    Unresolved,
    Value,
    ball,
    from_mpmath,
    radius,
    real_part,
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


def operation(function: Any, arity: int) -> Callable[..., Value]:
    """Return a SymPy function on values: exact if that is cheap, else in Arb, else by SymPy's own numerics."""
    if function in _GENERAL:
        return _GENERAL[function]
    in_balls, is_exact = _IN_BALLS.get((function, arity)), function in _EXACT

    def apply(*arguments: Value) -> Value:
        if float in map(type, arguments) or (is_exact and all(map(_is_small_whole, arguments))):
            return by_sympy(function, arguments)
        if in_balls is None:
            if any(is_whole(n) and not _is_small_whole(n) for n in arguments):
                # SymPy would work out every digit, in one call that no time limit can stop.
                raise Unresolved(f"{function.__name__} is not evaluated past {_EXACT_ARGUMENT:,}")
            return by_sympy(function, arguments)
        value = in_balls(*map(acb, arguments))
        return value if value.is_finite() or not all(map(_is_small_whole, arguments)) else by_sympy(function, arguments)

    return apply


def _is_small_whole(value: Value) -> bool:
    return is_whole(value) and abs(value) <= _EXACT_ARGUMENT


def by_sympy(function: Callable[..., Any], arguments: Sequence[Value]) -> Value:
    """Evaluate by SymPy. The error is estimated by moving the arguments to the edges of their balls."""
    value = _from_sympy(function, arguments)
    moved = [item + radius(item) if isinstance(item, acb) else item for item in arguments]
    if isinstance(value, acb) and any(isinstance(item, acb) for item in arguments):
        with ctx.workprec(ctx.prec + 32):
            return widened(value, 16 * size(value - ball(_from_sympy(function, moved))))
    return value


def _from_sympy(function: Callable[..., Any], arguments: Sequence[Value]) -> Value:
    try:
        exact = function(*map(to_expression, arguments))
        if exact.is_Rational:
            return fmpq(int(exact.p), int(exact.q))
        if exact.has(sympy.nan, sympy.zoo, sympy.AccumBounds):
            raise Undefined("the formula has a pole or no value")
        number = exact.evalf(ctx.dps + 5, strict=True)
        value = from_mpmath(number._to_mpmath(ctx.prec + 16, allow_ints=False))
    except Unresolved:
        raise
    except (ValueError, TypeError, AttributeError, ArithmeticError, NotImplementedError, NoConvergence) as error:
        raise Unresolved(f"SymPy could not evaluate {getattr(function, '__name__', 'it')}") from error
    return value if isinstance(value, float) else widened(value, size(value) * two_to(8 - ctx.prec))


def _shortened(value: Value) -> Value:
    return acb(value) if isinstance(value, fmpq) and value.height_bits() > _EXACT_BITS else value


def power(base: Value, exponent: Any) -> Value:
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
        if abs(base) == 1:
            return base ** (whole % 2)
        if base.height_bits() * abs(whole) <= _EXACT_BITS:
            return base**whole
    return integer_power(base, whole) if isinstance(base, acb) and 0 < whole < 64 else acb(base) ** whole


def _log(value: Value) -> Value:
    if isinstance(value, float):
        return by_sympy(sympy.log, [value])
    return -math.inf if value == 0 else acb(value).log()


def _factorial(value: Any) -> Value:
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


def _binomial(top: acb, bottom: acb) -> acb:
    if top.is_exact() and top.real.is_integer() and top.real < 0 and bottom.real.is_integer():
        return (top - bottom + 1).rising(bottom) * (bottom + 1).rgamma()
    return (top + 1).gamma() * (bottom + 1).rgamma() * (top - bottom + 1).rgamma()


def _on_reals(name: str) -> Callable[[acb], acb]:
    """Use Arb for real results only: on its branch cut, SymPy's choice of side is the one that counts."""

    def function(value: acb) -> acb:
        result = getattr(value, name)()
        return result if result.imag.contains(0) else ball(by_sympy(getattr(sympy, name), [value]))

    return function


_GENERAL: dict[Any, Callable[..., Value]] = {
    sympy.Add: add,
    sympy.Mul: multiply,
    sympy.Pow: power,
    sympy.log: _log,
    sympy.factorial: _factorial,
    sympy.Abs: lambda value: acb(abs(value)) if isinstance(value, acb) else abs(value),
    sympy.sign: lambda value: fmpq(sign(value)),
    sympy.floor: _floor,
    sympy.ceiling: lambda value: negated(_floor(negated(value))),
    sympy.Max: lambda *values: reduce(_larger, values),
    sympy.Min: lambda *values: negated(reduce(_larger, map(negated, values))),
    sympy.Heaviside: lambda value, at_zero: (fmpq(0), at_zero, fmpq(1))[sign(value) + 1],
    sympy.KroneckerDelta: lambda left, right: fmpq(int(compare(left, right) == 0)),
    sympy.UnevaluatedExpr: lambda value: value,
}
_EXACT = {sympy.gamma, sympy.binomial, sympy.ff, sympy.rf, sympy.harmonic}
_SAME_NAME = "exp sin cos tan cot sec csc atan sinh cosh tanh coth sech csch asinh sinc gamma erf erfc erfi zeta"
_IN_BALLS: dict[tuple[Any, int], Callable[..., acb]] = {
    **{(getattr(sympy, name), 1): getattr(acb, name) for name in _SAME_NAME.split()},
    **{(getattr(sympy, name), 1): _on_reals(name) for name in ("asin", "acos", "acosh", "atanh")},
    (sympy.re, 1): lambda z: acb(z.real),
    (sympy.im, 1): lambda z: acb(z.imag),
    (sympy.conjugate, 1): acb.conjugate,
    (sympy.loggamma, 1): acb.lgamma,
    (sympy.LambertW, 1): acb.lambertw,
    (sympy.harmonic, 1): lambda n: (n + 1).digamma() + arb.const_euler(),
    (sympy.polygamma, 2): lambda order, z: z.polygamma(order),
    (sympy.binomial, 2): _binomial,
    (sympy.rf, 2): acb.rising,
    (sympy.ff, 2): lambda x, k: (x - k + 1).rising(k),
    (sympy.beta, 2): lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    (sympy.uppergamma, 2): lambda s, z: z.gamma_upper(s),
    (sympy.lowergamma, 2): lambda s, z: z.gamma_lower(s),
    (sympy.besselj, 2): lambda order, z: z.bessel_j(order),
    (sympy.besseli, 2): lambda order, z: z.bessel_i(order),
    (sympy.besselk, 2): lambda order, z: z.bessel_k(order),
}
