"""The value of an `Integral`: its range is cut at the landmarks of the integrand, and `quadrature` does each piece."""

from __future__ import annotations

import sympy
from flint import arb, ctx, fmpq

from ergmlab._base.caching import cached_property
from ergmlab._base.precision import working_precision
from ergmlab.checking.evaluation.cubature import GaussRule, without_polynomial_integrals
from ergmlab.checking.evaluation.landmarks import Landmarks
from ergmlab.checking.evaluation.operations import compare, multiply
from ergmlab.checking.evaluation.quadrature import END_PRECISION, between, integrate
from ergmlab.checking.evaluation.values import Compiled, Compiler, Scope, Value, ball, real_part, refuse_astronomical

_KINKED = (sympy.Piecewise, sympy.Abs, sympy.Max, sympy.Min, sympy.Heaviside)


def integral(node: sympy.Integral, compiled: Compiler) -> Compiled:
    return MultipleIntegral(node, compiled) if len(node.limits) > 1 else DefiniteIntegral(node, compiled)


class MultipleIntegral:
    """Evaluates by `cubature` where that can be done, and else by one quadrature inside another."""

    def __init__(self, node: sympy.Integral, compiled: Compiler) -> None:
        self._node = node
        self._compiled = compiled

    @cached_property
    def _routes(self) -> tuple[GaussRule | None, Compiled]:
        """They are prepared at the first point, so that its time limit covers the work."""
        rest = without_polynomial_integrals(self._node)
        if rest != self._node:
            return None, self._compiled(rest)
        return GaussRule(rest, self._compiled), DefiniteIntegral(rest, self._compiled)

    def __call__(self, scope: Scope) -> Value:
        refuse_astronomical(scope.values())
        rule, otherwise = self._routes
        value = rule.value(scope) if rule else None
        return otherwise(scope) if value is None else value


class DefiniteIntegral:
    """Evaluates the outermost integral of a node. The inner ones belong to its integrand."""

    def __init__(self, node: sympy.Integral, compiled: Compiler) -> None:
        *inner, (self._variable, low, high) = node.limits
        body = node.func(node.function, *inner) if inner else node.function
        self._low, self._high = compiled(low), compiled(high)
        self._integrand = compiled(body)
        self._landmarks = Landmarks(
            sympy.Tuple(body, *_on_the_boundary(node.function, inner)), self._variable, compiled
        )
        frequency = _frequency(body, self._variable)
        self._frequency = None if frequency is None else compiled(frequency)

    def __call__(self, scope: Scope) -> Value:
        refuse_astronomical(scope.values())
        with working_precision(END_PRECISION * ctx.prec):
            start, stop = self._low(scope), self._high(scope)
            direction = compare(stop, start)
            if direction == 0:
                return fmpq(0)
            low, high = map(real_part, (start, stop) if direction > 0 else (stop, start))
            marks = self._landmarks.within(scope, low, high)
            half_period = self._half_period(scope)
        total = integrate(
            lambda x: self._integrand({**scope, self._variable: x}), between(low, high, marks), half_period
        )
        return multiply(fmpq(direction), total)

    def _half_period(self, scope: Scope) -> arb | None:
        if self._frequency is None:
            return None
        frequency = ball(self._frequency(scope))
        return None if frequency.contains(0) else arb.pi() / abs(frequency)


def _on_the_boundary(integrand: sympy.Expr, inner: list[sympy.Tuple]) -> list[sympy.Expr]:
    """Return the integrand at the corners of the inner ranges. Where a kink crosses one, the inner integral has one."""
    forms = [integrand] if inner and integrand.has(*_KINKED) else []
    for x, *ends in inner:
        forms = [form.subs(x, end) for form in forms for end in ends if not end.is_infinite]
    return [form for form in forms if not form.has(sympy.nan, sympy.zoo)]


def _frequency(body: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr | None:
    """Return the angular frequency of an integrand's sines and cosines, if they have one and it is constant."""
    slopes = {wave.args[0].diff(variable) for wave in body.atoms(sympy.sin, sympy.cos, sympy.sinc)} - {0}
    if len(slopes) != 1:
        return None
    (slope,) = slopes
    return slope if slope.free_symbols <= body.free_symbols - {variable} else None
