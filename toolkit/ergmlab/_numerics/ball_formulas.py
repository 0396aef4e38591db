"""SymPy formulas compiled to functions of real balls, so that a closed form is written once.

Each node of the formula becomes a closure over those of its arguments. A condition is a ball too: positive if it holds,
negative if it fails, and around 0 if that is undecided.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial, reduce
from typing import Any

import mpmath
import sympy
from flint import acb, arb, ctx, fmpq
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.functions.special.hyper import TupleArg

from ergmlab._numerics.series import integer_power
from ergmlab._numerics.special_functions import SPECIAL_FUNCTIONS
from ergmlab.errors import InputError

_Compiled = Callable[[Sequence[arb]], arb]

_CONSTANTS: dict[Any, Callable[[], arb]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    sympy.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
    sympy.true: lambda: arb(1),
    sympy.oo: arb.pos_inf,
    -sympy.oo: arb.neg_inf,
}
_FUNCTIONS: dict[Any, Callable[..., arb]] = {
    sympy.Add: lambda first, *rest: sum(rest, first),
    sympy.Mul: lambda first, *rest: math.prod(rest, start=first),
    sympy.Pow: lambda base, exponent: base**exponent,
    sympy.Abs: abs,
    sympy.sign: arb.sgn,
    sympy.floor: arb.floor,
    sympy.ceiling: arb.ceil,
    sympy.frac: lambda x: x - x.floor(),
    sympy.Mod: lambda x, modulus: x - modulus * (x / modulus).floor(),
    sympy.Max: lambda *balls: reduce(arb.max, balls),
    sympy.Min: lambda *balls: reduce(arb.min, balls),
    sympy.Heaviside: lambda x, _at_zero: (1 + x.sgn()) / 2,
    sympy.hyper: lambda above, below, x: x.hypgeom(above, below),
    TupleArg: lambda *balls: list(balls),
    sympy.Piecewise: lambda *pieces: _first_piece(pieces),
    ExprCondPair: lambda value, condition: (value, condition),
    **dict.fromkeys((sympy.Lt, sympy.Le), lambda left, right: right - left),
    **dict.fromkeys((sympy.Gt, sympy.Ge), lambda left, right: left - right),
    sympy.Eq: lambda left, right: -abs(left - right),
    sympy.Ne: lambda left, right: abs(left - right),
    sympy.Not: lambda condition: -condition,
    sympy.And: lambda *conditions: reduce(arb.min, conditions),
    sympy.Or: lambda *conditions: reduce(arb.max, conditions),
}


@lru_cache(maxsize=1024)
def ball_function(
    formula: sympy.Expr, symbols: tuple[sympy.Symbol, ...], *, may_estimate: bool = False
) -> Callable[..., arb]:
    """Return a function that encloses `formula`, given a ball for each symbol, at the precision of the call.

    A formula built from arithmetic, powers, exp, log and erfc also takes an `arb_series` for a symbol. With
    `may_estimate`, what Arb lacks is left to SymPy's numerics, whose error is not proved; otherwise it is refused.
    """
    compiled = _compile(formula, symbols, may_estimate)
    return lambda *balls: compiled(balls)


def _compile(node: sympy.Basic, symbols: tuple[sympy.Symbol, ...], may_estimate: bool) -> _Compiled:
    if node in symbols:
        position = symbols.index(node)
        return lambda balls: balls[position]
    if hasattr(node, "to_ball"):  # a constant that encloses itself
        return lambda _balls: node.to_ball()
    if node.is_Rational:
        ratio = fmpq(int(node.p), int(node.q))
        return lambda _balls: arb(ratio)
    if node in _CONSTANTS:
        constant = _CONSTANTS[node]
        return lambda _balls: constant()
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        base = _compile(node.base, symbols, may_estimate)
        power = int(node.exp)
        return lambda balls: integer_power(base(balls), power)
    if function := _FUNCTIONS.get(node.func) or SPECIAL_FUNCTIONS.get((node.func, len(node.args))):
        arguments = [_compile(argument, symbols, may_estimate) for argument in node.args]
        return lambda balls: _real(function(*[argument(balls) for argument in arguments]))
    if may_estimate:
        if not isinstance(node, sympy.Expr) or node.has(AppliedUndef):
            raise InputError(f"{node} cannot be evaluated; write it with SymPy's own functions")
        return partial(_estimate, node, symbols)
    raise InputError(f"{node} cannot be evaluated with rigorous bounds; give it as a fraction or a decimal string")


def _estimate(node: sympy.Expr, symbols: tuple[sympy.Symbol, ...], balls: Sequence[arb]) -> arb:
    """Evaluate by SymPy at the balls' lower ends and at their upper ends, and return a ball around both values."""

    def value_at(points: list[arb]) -> arb:
        floats = [sympy.Float(mpmath.make_mpf(point._mpf_), precision=ctx.prec + 16) for point in points]
        try:
            value = node.subs(list(zip(symbols, floats, strict=True))).evalf(ctx.dps + 5)
        except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
            return arb.nan()
        if value.is_zero:
            return arb(0)
        return arb(mpmath.make_mpf(value._mpf_)) * arb(1, arb(2) ** -ctx.prec) if value.is_Float else arb.nan()

    return value_at([ball.lower() for ball in balls]).union(value_at([ball.upper() for ball in balls]))


def _real(value: Any) -> Any:
    """Bring a complex ball back to the real line, or to NaN if it is not there."""
    if type(value) is not acb:
        return value
    return value.real if value.imag.contains(0) else arb.nan()


def _first_piece(pieces: Sequence[tuple[arb, arb]]) -> arb:
    """Enclose every piece that may be the first whose condition holds."""
    if not pieces:
        return arb.nan()
    value, condition = pieces[0]
    if condition > 0:
        return value
    return _first_piece(pieces[1:]) if condition < 0 else value.union(_first_piece(pieces[1:]))
