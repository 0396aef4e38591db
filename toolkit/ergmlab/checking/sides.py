"""One side of a claim, a SymPy expression or a Python function, as something that has a value at each point."""

from __future__ import annotations

import cmath
import inspect
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from numbers import Rational
from types import FrameType
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import acb, arb, ctx, fmpq
from sympy.core.function import AppliedUndef

from ergmlab._base.arguments import is_sympy, to_fraction, to_sympy
from ergmlab._numerics.balls import Digits
from ergmlab._numerics.symbolic_attempts import attempt
from ergmlab.checking.domain import Domain, Point, Where, to_domain, to_end
from ergmlab.checking.evaluation import compiled, value_of
from ergmlab.checking.values import Imprecise, Undefined, Unresolved, Value, ball, from_mpmath, to_mpmath
from ergmlab.errors import InputError

LONG_MANTISSA = 44
"""A binary number with more bits than this is taken to be rounded."""
_DOUBLE_BITS = 53
_STATS_SECONDS = 10
_SLOW = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit)


class Formula:
    """An expression. Its balls hold the true value, up to the estimated errors of sums and integrals."""

    def __init__(self, given: Any, name: str) -> None:
        self.name = name
        self.shown = _to_expression(given, name)
        floats = {number: _decimal(number) for number in self.shown.atoms(sympy.Float)}
        self.expression = self.shown.xreplace({number: exact for number, (exact, _) in floats.items()})
        self.cheap = not self.expression.has(*_SLOW)
        # A double with no short decimal, such as 1/3 typed in Python, stands for anything that rounds to it.
        self._rounded = {sympy.Dummy(real=True): number for number, (_, short) in floats.items() if not short}
        self.uses_doubles = bool(self._rounded)
        self._real = {symbol: _real_twin(symbol) for symbol in self.expression.free_symbols}
        exact = {number: exact for number, (exact, short) in floats.items() if short}
        uncertain = {number: symbol for symbol, number in self._rounded.items()}
        self._evaluate = compiled(_differentiated(self.shown.xreplace({**exact, **uncertain, **self._real})))

    def value(self, point: Point) -> Value:
        scope = {twin: value_of(point[symbol]) for symbol, twin in self._real.items()}
        scope |= {symbol: acb(float(number)) * arb(1, 1e-14) for symbol, number in self._rounded.items()}
        value = self._evaluate(scope)
        if isinstance(value, acb) and not value.is_finite():
            raise Imprecise("there is a pole, or the value is lost in rounding")
        return value


class Function:
    """A Python function. Its values come with no error bound: that is found by changing the precision."""

    cheap = False

    def __init__(self, function: Callable[..., Any], name: str, domain: Domain) -> None:
        self.name, self._function, self._domain = name, function, domain
        self.shown = f"the function {getattr(function, '__name__', type(function).__name__)}"
        self.uses_doubles = self.uses_singles = self._takes_digits = False
        try:
            signature = inspect.signature(function)
            bound = signature.bind(*domain.symbols).arguments
            option = signature.parameters.get("digits")  # as in the library's own base.cgf and base.rate
            self._takes_digits = option is not None and option.default is None and "digits" not in bound
        except TypeError as error:
            names = ", ".join(map(str, domain.symbols)) or "none"
            raise InputError(f"{name} must take one argument for each symbol of where ({names}): {error}") from None
        except ValueError:  # Some built-in functions have no signature.
            pass

    def value(self, point: Point) -> Value:
        with mpmath.workprec(ctx.prec):
            arguments = [
                int(point[symbol])
                if symbol in self._domain.integers
                else mpmath.mpf(to_mpmath(value_of(point[symbol]), ctx.dps + 5))
                for symbol in self._domain.symbols
            ]
            try:
                result = self._function(*arguments, **({"digits": ctx.dps} if self._takes_digits else {}))
            except Exception as error:
                hint = "; for whole numbers, give a range or an integer symbol" if "an integer" in str(error) else ""
                raise Undefined(f"it raised {type(error).__name__}: {error}{hint}") from error
            return self._to_value(result)

    def watch_for_doubles(self, point: Point) -> None:
        """Call the function once more, to see whether it hands mpmath a rounded float such as 0.1 or math.pi."""

        def trace(frame: FrameType, _event: str, _argument: object) -> None:
            if frame.f_code is mpmath.libmp.from_float.__code__ and _is_rounded(frame.f_locals["x"]):
                caller = frame.f_back
                while caller and caller.f_globals.get("__name__", "").startswith("mpmath.ctx_"):
                    if caller.f_code.co_name == "_cmp":  # A threshold in a comparison rounds no value.
                        return
                    caller = caller.f_back
                self.uses_doubles |= not (caller and caller.f_globals.get("__name__", "").startswith("mpmath."))

        if inspect.isfunction(self._function):
            outer = inspect.getclosurevars(self._function)
            constants = [*outer.nonlocals.values(), *outer.globals.values(), *(self._function.__defaults__ or ())]
            self.uses_doubles |= any(
                isinstance(c, mpmath.mpf) and LONG_MANTISSA < c.bc <= _DOUBLE_BITS for c in constants
            )
        previous = sys.gettrace()
        sys.settrace(trace)
        try:
            with suppress(Unresolved):
                self.value(point)
        finally:
            sys.settrace(previous)

    def _to_value(self, result: Any) -> Value:
        if isinstance(result, np.ndarray | np.generic) and result.size == 1:
            result = result.item()
        if isinstance(result, Rational):
            return fmpq(int(result.numerator), int(result.denominator))
        if isinstance(result, float | complex):
            self.uses_doubles |= cmath.isfinite(result)
            return from_mpmath(mpmath.mpmathify(result))
        if isinstance(result, arb | acb | fmpq):
            return ball(result)
        if is_sympy(result) and not result.is_Float:
            if result.free_symbols:
                raise InputError(f"{self.name} returned {result}, which holds an unbound symbol; return a number")
            return Formula(result, self.name).value({})
        if isinstance(result, Digits) and mpmath.isfinite(result):
            return ball(from_mpmath(result)) * (1 + arb(0, (arb(10) ** -result.digits / 16).upper()))
        if hasattr(result, "_mpf_") or hasattr(result, "_mpc_"):
            return from_mpmath(mpmath.mpmathify(result))
        if result is None:
            raise Unresolved("it returned None")
        raise InputError(f"{self.name} must return one number, got {type(result).__name__}")


Side = Formula | Function


def to_sides(given: dict[str, Any], where: Where) -> tuple[list[Side], Domain]:
    """Read the sides of a claim, given by name, and the domain that binds their symbols."""
    given = {name: _as_function(side) if _is_approximate(side) else side for name, side in given.items()}
    formulas = {name: Formula(side, name) for name, side in given.items() if not is_function(side)}
    domain = to_domain(where, [formula.expression for formula in formulas.values()])
    return [formulas.get(name) or Function(side, name, domain) for name, side in given.items()], domain


def _is_approximate(side: Any) -> bool:
    """Tell whether a side is a long mpf or a constant such as mpmath.pi, whose accuracy must be found by trial."""
    return isinstance(side, mpmath.mp.constant | Digits) or (isinstance(side, mpmath.mpf) and side.bc > _DOUBLE_BITS)


def _as_function(number: Any) -> Callable[..., Any]:
    def constant(*_point: Any) -> Any:
        return number if isinstance(number, Digits) else +number

    return constant


def is_function(side: Any) -> bool:
    return callable(side) and not hasattr(side, "_mpf_") and (not is_sympy(side) or isinstance(side, sympy.Lambda))


def _to_expression(given: Any, name: str) -> sympy.Expr:
    if isinstance(given, str):
        try:
            return to_end(given, name)
        except InputError:
            raise InputError(f"{name} is text, which is never evaluated; build it from SymPy symbols") from None
    if isinstance(given, float) and np.isfinite(given):
        return sympy.Float(given)
    if isinstance(given, mpmath.mpf) and mpmath.isfinite(given) and LONG_MANTISSA < given.bc <= _DOUBLE_BITS:
        return sympy.Float(float(given))
    if not is_sympy(given):
        return to_end(given, name)
    if not isinstance(given, sympy.Expr) or given.is_Matrix:
        raise InputError(f"{name} must be a scalar expression, got {type(given).__name__}; check one entry or side")
    given = given.replace(_is_stochastic, _without_chance)
    if random := [node for node in sympy.preorder_traversal(given) if getattr(node, "pspace", None)]:
        raise InputError(f"{name} holds the random variable {random[0]}; wrap it in Expectation or Probability")
    if unknown := given.atoms(AppliedUndef):
        raise InputError(f"{name} holds the unbound function {min(map(str, unknown))}; substitute a formula for it")
    if any(len(limit) != 3 for integral in given.atoms(sympy.Integral) for limit in integral.limits):
        raise InputError(f"{name} holds an indefinite integral; give it limits, or compare derivatives")
    if given.has(sympy.Order):
        raise InputError(f"{name} holds an O() term; use check_rate on the difference")
    return given


def _is_stochastic(node: Any) -> bool:
    return type(node).__module__ == "sympy.stats.symbolic_probability"


def _without_chance(node: Any) -> Any:
    """Write an Expectation, Probability or Variance of `sympy.stats` as the sum or integral that defines it."""
    written = attempt(lambda: node.rewrite(sympy.Integral), _STATS_SECONDS)
    if written is None or written.find(_is_stochastic):
        raise InputError(f"SymPy cannot write {node} as a sum or an integral; write it so, or use expectation")
    return written


def _decimal(number: sympy.Float) -> tuple[sympy.Expr, bool]:
    """Return the decimal that a float prints as, and whether that is surely the number meant."""
    printed = to_fraction(number, "a float")
    if number._prec != _DOUBLE_BITS:
        return to_sympy(printed), True
    if Fraction(str(number.evalf(13))) == printed and abs(Fraction(float(number)) - printed) <= abs(printed) / 2**51:
        return to_sympy(printed), True
    return sympy.Rational(number), False


def _is_rounded(number: float) -> bool:
    """Tell whether a float fills its mantissa, unlike 0.5 or 3.0."""
    return math.isfinite(number) and math.frexp(number)[0] * 2**LONG_MANTISSA % 1 != 0


def _real_twin(symbol: sympy.Symbol) -> sympy.Symbol:
    return symbol if symbol.is_real else sympy.Dummy(symbol.name, real=True)


def _differentiated(expression: sympy.Expr) -> sympy.Expr:
    """Carry out derivatives and matrix algebra, which are mechanical, but no sum, integral or limit."""
    mechanical = (sympy.Derivative, sympy.Determinant, sympy.Trace)
    return expression.replace(lambda node: isinstance(node, mechanical), lambda node: node.doit(deep=False))
