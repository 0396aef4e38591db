"""SymPy formulas evaluated in ball arithmetic, so that a closed form is written once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import sympy
from flint import arb, fmpq

from ergmlab._numerics.arguments import Exact, has_symbols, to_sympy
from ergmlab._numerics.balls import certify, to_ball
from ergmlab.errors import InputError

_Compiled = Callable[[Sequence[arb]], arb]

_CONSTANTS: dict[Any, Callable[[], arb]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.oo: arb.pos_inf,
    -sympy.oo: arb.neg_inf,
}
_FUNCTIONS: dict[Any, Callable[..., arb]] = {
    sympy.Add: lambda first, *rest: sum(rest, first),
    sympy.Mul: lambda first, *rest: math.prod(rest, start=first),
    sympy.Pow: lambda base, exponent: base**exponent,
    sympy.Abs: abs,
    sympy.loggamma: arb.lgamma,
    **{
        getattr(sympy, name): getattr(arb, name)
        for name in ("exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "coth", "gamma", "erf", "erfc")
    },
}


@lru_cache(maxsize=1024)
def ball_function(formula: sympy.Expr, symbols: tuple[sympy.Symbol, ...]) -> Callable[..., arb]:
    """Return a function that encloses `formula`, given a ball for each symbol, at the precision of the call."""
    compiled = _compile(formula, symbols)
    return lambda *balls: compiled(balls)


def evaluate(formula: sympy.Expr, values: dict[sympy.Symbol, Exact], digits: int | None, what: str) -> Any:
    """Return a closed form at `values`: an expression if they hold symbols, else a float or `digits` digits."""
    substituted = formula.xreplace({symbol: to_sympy(value) for symbol, value in values.items()})
    if has_symbols(*values.values()):
        return substituted
    # Substituting first lets SymPy cancel exactly, and so find the zeros that no ball can certify.
    return certify(lambda: to_ball(substituted), digits, what)


def _compile(node: Any, symbols: tuple[sympy.Symbol, ...]) -> _Compiled:
    if node in symbols:
        position = symbols.index(node)
        return lambda balls: balls[position]
    if node.is_Rational:
        ratio = fmpq(int(node.p), int(node.q))
        return lambda _balls: arb(ratio)
    if node in _CONSTANTS:
        constant = _CONSTANTS[node]
        return lambda _balls: constant()
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        base, power = _compile(node.base, symbols), int(node.exp)
        return lambda balls: integer_power(base(balls), power)
    if node.func in _FUNCTIONS:
        function, arguments = _FUNCTIONS[node.func], [_compile(argument, symbols) for argument in node.args]
        return lambda balls: function(*(argument(balls) for argument in arguments))
    raise InputError(f"{node} cannot be evaluated with rigorous bounds; give it as a fraction or a decimal string")


def integer_power(ball: arb, power: int) -> arb:
    """Return ball**power for power >= 1. Arb's own power gives NaN on a ball around 0."""
    if power == 1:
        return ball
    half = integer_power(ball, power // 2)
    return half * half * ball if power % 2 else half * half
