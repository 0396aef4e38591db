"""The cgf and the rate function as users call them: on symbols, exact numbers, floats and arrays."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from flint import arb, ctx

from ergmlab._base.arguments import has_symbols, is_sympy, to_digits, to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import bits_for, certify, exact_value, to_ball, to_number
from ergmlab._numerics.series import Series, differentiate, undefined
from ergmlab._numerics.taylor_table import Hub, TaylorTable
from ergmlab.errors import ConvergenceError, InputError, LimitError
from ergmlab.measures.cumulants import cgf_series
from ergmlab.measures.legendre import conjugate
from ergmlab.measures.parameters import compare, is_infinite, log, symbolic, to_extended, to_floats

if TYPE_CHECKING:
    from ergmlab.measures.base import Measure

MAX_ORDER = 200
_FEW_POINTS = 4
_ZERO_SUSPECTED_BITS = 100
_ZERO_HOPELESS_BITS = 2000


def to_order(order: Any, name: str) -> int:
    checked = to_integer(order, name, minimum=0)
    if checked > MAX_ORDER:
        raise LimitError(f"{name}={checked} is past the limit of {MAX_ORDER}")
    return checked


@dataclass(frozen=True)
class _ConvexFunction:
    """A derivative of a convex function of a law. The function is smooth between two ends and +inf beyond them."""

    law: Measure
    order: int
    argument: ClassVar[str]

    @property
    def ends(self) -> tuple[Any, Any]:
        raise NotImplementedError

    def series(self, point: Any, length: int) -> Series:
        """Enclose the series of the function itself at an exact point between the ends."""
        raise NotImplementedError

    def ball_series(self, point: arb, length: int) -> Series:
        raise NotImplementedError

    def at_end(self, side: int) -> Any:
        """Return the exact value, or the limit, at the left (0) or right (1) end."""
        raise NotImplementedError

    def formula(self, variable: Any) -> Any:
        """Return the derivative between the ends, in SymPy."""
        raise NotImplementedError

    def is_zero_at(self, point: Any) -> bool:
        """Tell whether exact arithmetic shows a zero, which no ball can."""
        raise NotImplementedError

    def hubs(self) -> list[Hub]:
        inside = compare(self.ends[0], 0) == -1 and compare(self.ends[1], 0) == 1
        return [Hub(arb(0), partial(self.derived_series, arb(0)))] if inside else []

    def special_cases(self, variable: Any) -> list[tuple[Any, Any]]:
        return []

    def beyond(self, side: int) -> float:
        return -math.inf if side == 0 and self.order % 2 else math.inf

    def derived_series(self, point: arb, length: int) -> Series:
        return differentiate(self.ball_series(point, length + self.order), self.order)

    def __call__(self, points: Any, digits: Any) -> Any:
        digits = to_digits(digits)
        if isinstance(points, str) or is_sympy(points) or not hasattr(points, "__len__"):
            return self._at_scalar(points, digits)
        try:
            array = np.asarray(points)
        except ValueError:
            raise InputError(f"{self.argument} must be an array of real numbers, with rows of one length") from None
        if array.ndim == 0:
            return self._at_scalar(points, digits)
        if digits is None and array.dtype.kind in "biuf" and not self.law.is_symbolic:
            return self._on_floats(to_floats(array, self.argument).ravel()).reshape(array.shape)
        values = [self._at_scalar(point, digits) for point in np.asarray(points, dtype=object).ravel()]
        return np.array(values, dtype=float if all(type(v) is float for v in values) else object).reshape(array.shape)

    def _at_scalar(self, point: Any, digits: int | None) -> Any:
        point = point[()] if isinstance(point, np.ndarray) else point
        if self.law.is_symbolic or has_symbols(point):
            return self._expression(symbolic(to_extended(point, self.argument)))
        if digits is None and isinstance(point, float | np.floating) and not math.isnan(point):
            return self.at_float(float(point))
        return self._at_exact(to_extended(point, self.argument), digits)

    def at_float(self, point: float) -> float:
        return float(self._at_exact(Fraction(point) if math.isfinite(point) else point, None))

    def _at_exact(self, point: Any, digits: int | None) -> Any:
        what = f"the value at {self.argument} for {type(self.law).__name__}"
        for side, end in enumerate(self.ends):
            position = compare(point, end)
            if position == 2 * side - 1:
                return to_number(arb(self.beyond(side)), digits)
            if position == 0:
                return certify(partial(to_ball, self.at_end(side)), digits, what)
        return certify(partial(self._enclose, point, bits_for(digits)), digits, what)

    def _enclose(self, point: Any, wanted: int) -> arb:
        value = self.series(point, self.order + 1)[self.order] * math.factorial(self.order)
        if value.contains(0) and not value.is_zero():
            if value.is_finite() and ctx.prec > wanted + _ZERO_SUSPECTED_BITS and self.is_zero_at(point):
                return arb(0)
            is_zero_as_float = wanted == bits_for(None) and float(value.abs_upper()) == 0
            if ctx.prec > wanted + _ZERO_HOPELESS_BITS and not (self.law.is_rigorous or is_zero_as_float):
                raise ConvergenceError(
                    f"quadrature cannot tell this value from 0 or from infinity; move {self.argument} a little"
                )
        return value

    def _on_floats(self, points: Floats) -> Floats:
        if len(points) <= _FEW_POINTS:
            return np.array([self.at_float(point) for point in points.tolist()])
        low, high = map(float, self.ends)
        inside = (low < points) & (points < high)
        if inside.all():
            return _table(self)(points)
        values = np.where(points < low, self.beyond(0), self.beyond(1))
        for end in (low, high):
            if (at_end := points == end).any():
                values[at_end] = self.at_float(end)
        if inside.any():
            values[inside] = _table(self)(points[inside])
        return values

    def _expression(self, point: Any) -> Any:
        import sympy

        variable = sympy.Dummy(self.argument, real=True)
        cases = self.special_cases(variable)
        for side, end in enumerate(self.ends):
            if not is_infinite(end):
                value, beyond = symbolic(self.at_end(side)), symbolic(self.beyond(side))
                if value != beyond:
                    cases.append((value, sympy.Eq(variable, symbolic(end))))
                cases.append((beyond, variable >= symbolic(end) if side else variable <= symbolic(end)))
        if not self.law.is_constant or is_infinite(self.ends[0]):
            cases.append((self.formula(variable), True))
        return sympy.Piecewise(*cases).subs(variable, point)


@lru_cache(maxsize=64)
def _table(function: _ConvexFunction) -> TaylorTable:
    low, high = map(float, function.ends)
    with working_precision(256):
        return TaylorTable(function.derived_series, function.at_float, (low, high), function.hubs())


class Cgf(_ConvexFunction):
    argument = "theta"

    @property
    def ends(self) -> tuple[Any, Any]:
        return self.law.cgf_domain

    def series(self, point: Any, length: int) -> Series:
        return cgf_series(self.law, to_ball(point), length)

    def ball_series(self, point: arb, length: int) -> Series:
        return cgf_series(self.law, point, length)

    def at_end(self, side: int) -> Any:
        if not is_infinite(self.ends[side]):
            value = self.law._cgf_at_end(side, self.order)
            return self.beyond(side) if value is None else value
        end = self.law.support[side]
        if self.order == 0:
            sign = compare(end, 0) or 0
            return sign * (2 * side - 1) * math.inf if sign else _log(self.law.end_masses[side])
        if self.order > 1 and is_infinite(end):
            raise InputError("theta must be finite for the higher derivatives of the cgf of an unbounded law")
        return end if self.order == 1 else 0

    def formula(self, variable: Any) -> Any:
        return self.law._cgf_formula(variable).diff(variable, self.order)

    def special_cases(self, variable: Any) -> list[tuple[Any, Any]]:
        import sympy

        if self.law._formula_holds_at_zero:
            return []
        return [(symbolic(self.law._cumulant(self.order)), sympy.Eq(variable, 0))]

    def is_zero_at(self, point: Any) -> bool:
        if point == 0:
            return bool(self.law._cumulant(self.order) == 0)
        return self.law.is_rigorous and self._expression(symbolic(point)).expand() == 0


class Rate(_ConvexFunction):
    argument = "x"

    @property
    def ends(self) -> tuple[Any, Any]:
        return self.law.support

    def series(self, point: Any, length: int) -> Series:
        # The enclosure comes first because the exact mean may be slow to find.
        mean = self._mean_ball()
        if mean is not None and mean.overlaps(to_ball(point)) and point == self.law.mean:
            return self._series_at_mean(length)
        return self.law.rate_series(point, length)

    def _mean_ball(self) -> arb | None:
        low, high = self.law.domain_balls()
        return cgf_series(self.law, arb(0), 2)[1] if low < 0 < high else None

    def _series_at_mean(self, length: int) -> Series:
        return conjugate(arb(0), arb(0), cgf_series(self.law, arb(0), length))

    def ball_series(self, point: arb, length: int) -> Series:
        return self.series(exact_value(point), length) if point.is_exact() else undefined(length)

    def hubs(self) -> list[Hub]:
        mean = self._mean_ball()
        if mean is None:
            return []
        at_mean = Hub(mean, lambda length: differentiate(self._series_at_mean(length + self.order), self.order))
        # A mean that is a float, such as 0, must be taken exactly: rounding noise would swamp the values next to it.
        if mean.contains(float(mean)) or mean.contains(0):
            at_mean = at_mean._replace(origin=to_ball(self.law.mean))
        return [at_mean, *super().hubs()]

    def at_float(self, point: float) -> float:
        for side, end in enumerate(self.ends):
            # The float 0.3 lies just outside a support that starts at 3/10, yet it can only mean that atom.
            if point == float(end) and self.law._has_atom(side) and compare(Fraction(point), end) == 2 * side - 1:
                return float(self._at_exact(end, None))
        return super().at_float(point)

    def at_end(self, side: int) -> Any:
        if is_infinite(self.ends[side]):
            tilt = self.law.cgf_domain[side]
            if self.order > 1 and is_infinite(tilt):
                raise InputError("x must be finite for the higher derivatives of this rate function")
            return [0 if tilt == 0 else math.inf, tilt, 0][min(self.order, 2)]
        return self.beyond(side) if self.order else -_log(self.law.end_masses[side])

    def formula(self, variable: Any) -> Any:
        if self.law._has_rate_formula:
            return self.law._rate_formula(variable).diff(variable, self.order)
        if self.law.is_symbolic:
            raise InputError(f"the rate function of {self.law} has no closed form; give numbers for its parameters")
        return _implicit_rate(self.law, self.order)(variable)

    def is_zero_at(self, point: Any) -> bool:
        if compare(point, self.law.mean) != 0:
            return False
        return self.order < 2 or self._is_odd_at_centre()

    def _is_odd_at_centre(self) -> bool:
        return self.order % 2 == 1 and all(self.law._cumulant(k) == 0 for k in range(3, self.order + 1, 2))


def _log(mass: Any) -> Any:
    return -math.inf if mass == 0 else log(mass)


@lru_cache(maxsize=64)
def _implicit_rate(law: Measure, order: int) -> Any:
    """Return a SymPy function that stands for a rate function with no closed form, and evaluates to any precision."""
    import sympy

    def evaluate(call: Any, precision: int) -> Any:
        if not call.args[0].is_number:
            return None
        return sympy.Float(Rate(law, order)(call.args[0], math.ceil(precision * math.log10(2))), precision=precision)

    def derivative(call: Any, _position: int = 1) -> Any:
        return _implicit_rate(law, order + 1)(*call.args)

    return type(f"h_{order}" if order else "h", (sympy.Function,), {"_eval_evalf": evaluate, "fdiff": derivative})
