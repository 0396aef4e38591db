"""SymPy formulas evaluated in ball arithmetic, so that a closed form is written once."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import sympy
from flint import acb, arb, fmpq
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.functions.special.hyper import TupleArg

from ergmlab._base.arguments import Exact, has_symbols, to_sympy
from ergmlab._numerics.balls import certify, to_ball
from ergmlab._numerics.special_functions import SPECIAL_FUNCTIONS
from ergmlab.errors import InputError

_Compiled = Callable[[Sequence[arb]], arb]

_CONSTANTS: dict[Any, Callable[[], arb]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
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
    sympy.Max: lambda *balls: reduce(arb.max, balls),
    sympy.Min: lambda *balls: reduce(arb.min, balls),
    sympy.Heaviside: lambda x, _at_zero: (1 + x.sgn()) / 2,
    sympy.hyper: lambda above, below, x: x.hypgeom(above, below),
    TupleArg: lambda *balls: list(balls),
    sympy.Piecewise: lambda *pieces: _first_piece(pieces),
    ExprCondPair: lambda value, condition: (value, condition),
    # A condition is a ball: positive if it holds, negative if it fails, and around 0 if that is undecided.
    **dict.fromkeys((sympy.Lt, sympy.Le), lambda left, right: right - left),
    **dict.fromkeys((sympy.Gt, sympy.Ge), lambda left, right: left - right),
    sympy.And: lambda *conditions: reduce(arb.min, conditions),
    sympy.Or: lambda *conditions: reduce(arb.max, conditions),
}


class EnclosedConstant(sympy.AtomicExpr):
    """A real constant with no closed form. SymPy evaluates it through `enclose`, which returns a ball around it."""

    is_number = is_real = is_commutative = True

    def __new__(cls, name: str, enclose: Callable[..., arb], arguments: tuple[Any, ...]) -> Any:
        constant = super().__new__(cls)
        constant.name, constant.enclose, constant.arguments = name, enclose, arguments
        return constant

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.enclose, self.arguments

    def _hashable_content(self) -> tuple[str, ...]:
        return self.name, repr(self.arguments)

    def _eval_evalf(self, precision: int) -> sympy.Float:
        value = certify(lambda: self.enclose(*self.arguments), math.ceil(precision * math.log10(2)), self.name)
        return sympy.Float(value, precision=precision)

    def _sympystr(self, _printer: object) -> str:
        return str(self.name)

    _latex = _sympystr


@lru_cache(maxsize=1024)
def ball_function(formula: sympy.Expr, symbols: tuple[sympy.Symbol, ...]) -> Callable[..., arb]:
    """Return a function that encloses `formula`, given a ball for each symbol, at the precision of the call.

    A formula built from arithmetic, powers, exp, log and erfc also takes an `arb_series` for a symbol.
    """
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
    if isinstance(node, EnclosedConstant):
        return lambda _balls: node.enclose(*node.arguments)
    if node.is_Rational:
        ratio = fmpq(int(node.p), int(node.q))
        return lambda _balls: arb(ratio)
    if node in _CONSTANTS:
        constant = _CONSTANTS[node]
        return lambda _balls: constant()
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        base, power = _compile(node.base, symbols), int(node.exp)
        return lambda balls: integer_power(base(balls), power)
    if function := _FUNCTIONS.get(node.func) or SPECIAL_FUNCTIONS.get((node.func, len(node.args))):
        arguments = [_compile(argument, symbols) for argument in node.args]
        return lambda balls: _real(function(*[argument(balls) for argument in arguments]))
    raise InputError(f"{node} cannot be evaluated with rigorous bounds; give it as a fraction or a decimal string")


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


def integer_power(ball: arb, power: int) -> arb:
    """Return ball**power for power >= 1. Arb's own power gives NaN on a ball around 0."""
    if power == 1:
        return ball
    half = integer_power(ball, power // 2)
    return half * half * ball if power % 2 else half * half
