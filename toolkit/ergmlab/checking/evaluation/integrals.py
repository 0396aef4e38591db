"""The value of an `Integral`: its range is cut at the landmarks of the integrand, and `quadrature` does each piece."""

from __future__ import annotations

import sympy
from flint import arb, ctx, fmpq

from ergmlab._base.precision import working_precision
from ergmlab.checking.evaluation.landmarks import Landmarks
from ergmlab.checking.evaluation.operations import compare, multiply
from ergmlab.checking.evaluation.quadrature import END_PRECISION, between, integrate
from ergmlab.checking.evaluation.values import Compiler, Scope, Value, ball, real_part, refuse_astronomical


class DefiniteIntegral:
    """Evaluates the outermost integral of a node. The inner ones belong to its integrand."""

    def __init__(self, node: sympy.Integral, compiled: Compiler) -> None:
        *inner, (self._variable, low, high) = node.limits
        body = node.func(node.function, *inner) if inner else node.function
        self._low, self._high = compiled(low), compiled(high)
        self._integrand = compiled(body)
        self._landmarks = Landmarks(body, self._variable, compiled)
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


def _frequency(body: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr | None:
    """Return the angular frequency of an integrand's sines and cosines, if they have one and it is constant."""
    slopes = {wave.args[0].diff(variable) for wave in body.atoms(sympy.sin, sympy.cos, sympy.sinc)} - {0}
    if len(slopes) != 1:
        return None
    (slope,) = slopes
    return slope if slope.free_symbols <= body.free_symbols - {variable} else None
