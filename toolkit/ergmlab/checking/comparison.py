"""Two sides compared at one point, at rising precision, until the outcome can be trusted."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

import sympy
from flint import acb, arb, ctx, fmpq

from ergmlab._numerics.balls import bits_for
from ergmlab.checking.domain import Domain, Point
from ergmlab.checking.points import complexity
from ergmlab.checking.series import GUARD_BITS
from ergmlab.checking.sides import LONG_MANTISSA, Function, Side
from ergmlab.checking.values import (
    Divergent,
    Imprecise,
    Undefined,
    Unresolved,
    Value,
    ball,
    radius,
    size,
    two_to,
    widened,
)

_DOUBLE_DIGITS = 7
"""A side that uses doubles must differ within this many digits for the difference to count."""
_MAX_BITS = 16_000
_BISECTIONS = 52


@dataclass(frozen=True)
class Outcome:
    """The sides are "equal" to the digits asked, "different", only "close", or the point gave "nothing".

    "undefined" means that neither side has a value. A divergent side's value is None.
    """

    kind: Literal["equal", "different", "close", "nothing", "undefined"]
    values: tuple[Value | None, Value | None] = (None, None)
    digits: int = 0
    reason: str = ""
    exact: bool = False
    """True if the sides are known to be exactly equal."""


@dataclass(frozen=True)
class Comparison:
    left: Side
    right: Side
    domain: Domain
    digits: int
    suspects: list[Point] = field(default_factory=list)
    """The points at which the sides seemed to differ, whether or not that was then confirmed."""

    @property
    def functions(self) -> list[Function]:
        return [side for side in (self.left, self.right) if isinstance(side, Function)]

    @property
    def bits(self) -> int:
        return bits_for(self.digits) + GUARD_BITS + 16

    def at(self, point: Point, anchor: Point | None = None) -> Outcome:
        """Compare at a point. `anchor` is one at which the sides were found equal, if there is any."""
        outcome = self._settled(point)
        if outcome.kind not in ("different", "close") or not self.functions:
            return outcome
        with ctx.workprec(self.bits):
            for side, value in zip((self.left, self.right), outcome.values, strict=True):
                if isinstance(side, Function):
                    side.watch_for_doubles(point)
                    side.uses_singles |= 3 < outcome.digits < 12 and _fills_a_single(value)
            if any(function.uses_singles for function in self.functions):
                # With seven digits, a little cancellation leaves none, so no difference can be trusted.
                return Outcome("close", outcome.values, outcome.digits, _shortfall(True))
            if any(function.uses_doubles for function in self.functions):
                return self._in_doubles(point, outcome, anchor)
            if outcome.kind == "different" and anchor is not None and self._is_cancellation(point, anchor):
                return Outcome("nothing", reason="a function loses all its digits to cancellation")
        return outcome

    def _settled(self, point: Point) -> Outcome:
        outcome = Outcome("nothing")
        earlier: list[Value] | None = None
        for bits in self._precisions():
            with ctx.workprec(bits):
                raw = [_attempt(side, point) for side in (self.left, self.right)]
                values = [value for value in raw if not isinstance(value, Unresolved)]
                if len(values) < 2:
                    outcome = self._without_value(raw)
                    if any(isinstance(value, Imprecise) for value in raw) or self._may_recover(raw, bits):
                        continue
                    return outcome
                left, right = values
                if _are_equal(left, right, self.digits) and (earlier or not (self.functions and left == 0)):
                    # Away from the simplest points, a function's tie may be a small term lost in rounding.
                    exact = not self.functions or all(complexity(x)[0] < 10 for x in point.values())
                    return Outcome("equal", (left, right), self.digits, exact=exact and left == right)
                if float in map(type, values) or not ball(left).overlaps(ball(right)):
                    self.suspects.append(point)
                if earlier or self._is_rigorous:
                    outcome, final = self._judged(values, earlier or values, bits)
                    if final:
                        return outcome
                else:
                    outcome = Outcome("nothing", reason="a value could not be confirmed at a higher precision")
            earlier = values
        return outcome

    @property
    def _is_rigorous(self) -> bool:
        return self.left.cheap and self.right.cheap

    def _precisions(self) -> list[int]:
        factors = (1, 2, 4, 16, 64) if self._is_rigorous or self.functions else (1, 1.5, 4)
        return [int(self.bits * factor) for factor in factors if factor <= 4 or self.bits * factor <= _MAX_BITS]

    def _may_recover(self, raw: list[Value | Unresolved], bits: int) -> bool:
        """Tell whether a function divided by a zero that may be the result of cancellation."""
        return bits < 4 * self.bits and any(
            isinstance(value, Undefined) and isinstance(value.__cause__, ZeroDivisionError) for value in raw
        )

    def _without_value(self, raw: list[Value | Unresolved]) -> Outcome:
        failures = [
            (side, v) for side, v in zip((self.left, self.right), raw, strict=True) if isinstance(v, Unresolved)
        ]
        side, failure = failures[0]
        reason = f"{side.name}: {failure}"
        if len(failures) == 2 and all(isinstance(value, Undefined) for value in raw):
            return Outcome("undefined", reason=reason)
        if len(failures) == 1 and isinstance(failure, Divergent) and not any(isinstance(v, float) for v in raw):
            left, right = (None if isinstance(value, Unresolved) else value for value in raw)
            return Outcome("different", (left, right), reason=reason)
        return Outcome("nothing", reason=reason)

    def _judged(self, values: list[Value], earlier: list[Value], bits: int) -> tuple[Outcome, bool]:
        """Return the outcome for values not seen to be equal, and whether a higher precision is needless."""
        sides = (self.left, self.right)
        # Cancellation in a function ends in an exact 0 or an infinity, which stays until the precision is far higher.
        collapsed = any(
            isinstance(side, Function) and not isinstance(value, fmpq) and (isinstance(value, float) or value == 0)
            for side, value in zip(sides, values, strict=True)
        )
        if float in map(type, values):
            return Outcome("different", (values[0], values[1])), not collapsed
        left, right = map(_with_error, sides, values, earlier)
        gap, scale = ball(left) - ball(right), size(left).max(size(right))
        if not gap.is_finite():
            return Outcome("nothing", reason="a function's value changes with the precision"), bits >= 4 * self.bits
        digits = shared_digits(left, right)
        if gap.abs_lower() > scale * arb(10) ** -self.digits / 2 and gap.abs_lower() > 100 * radius(gap):
            if collapsed and not gap.abs_lower() > two_to(-bits // 2):
                return Outcome("nothing", reason="a function's value underflows"), False
            # mpmath's quad and nsum stop at an absolute error, so a tiny wrong value can be the same at two precisions.
            smallest = min(size(value) for value in (left, right, gap) if not size(value).is_zero())
            is_resolved = not self.functions or smallest > two_to(-bits * 3 // 4)
            return Outcome("different", (left, right), digits), is_resolved and not collapsed
        if ball(left).contains(0) and ball(right).contains(0):
            # Zero has no significant digits: the bound on the values must shrink as the precision rises.
            before = max(arb(1) if isinstance(value, float) else size(value) for value in earlier)
            if scale < two_to(-self.bits * 3 // 4) and (self.functions or scale <= before * two_to(-self.bits // 3)):
                return Outcome("equal", (fmpq(0), fmpq(0)), self.digits), not self._is_rigorous
        if digits >= 3:
            limited = self.left.uses_doubles or self.right.uses_doubles
            return Outcome("close", (left, right), digits, _shortfall(limited)), limited or bits >= 4 * self.bits
        return Outcome("nothing", reason="the values are lost in rounding"), False

    def _in_doubles(self, point: Point, outcome: Outcome, anchor: Point | None) -> Outcome:
        """Keep a difference only if it is too large and too smooth for rounding errors."""
        sides = list(zip((self.left, self.right), outcome.values, strict=True))
        close = Outcome("close", outcome.values, outcome.digits, _shortfall(True))
        gap = self._gap(point)
        if gap is None:
            is_overflow = any(side.uses_doubles and isinstance(value, float) for side, value in sides)
            return close if is_overflow else outcome
        if outcome.kind == "close" or outcome.digits >= _DOUBLE_DIGITS:
            return close
        if anchor is not None:
            # Rounding errors set in gradually and erratically, so look where the sides begin to part.
            point = self._onset(point, anchor, 5)
            gap = self._gap(point)
        moving = [axis.symbol for axis in self.domain.axes if axis.symbol not in self.domain.integers]
        for step in (3, -7, 11):
            shift = 1 + sympy.Rational(step, 10**6 if anchor is None else 10**5)
            other = self._gap({**point, **{symbol: point[symbol] * shift for symbol in moving}})
            if (
                gap is not None
                and other is not None
                and other.abs_lower() > 0
                and not size(other - gap) < size(gap) / 50
            ):
                return close
        return close if any(side.uses_doubles and value == 0 for side, value in sides) else outcome

    def _gap(self, point: Point) -> acb | None:
        try:
            return ball(self.left.value(point)) - ball(self.right.value(point))
        except Unresolved:
            return None

    def _is_cancellation(self, point: Point, anchor: Point) -> bool:
        """Tell whether the place where the sides part moves with the precision, as it does if digits are lost."""
        onset = self._onset(point, anchor, self.digits // 2)
        return onset != point and self._settled(onset).kind == "equal"

    def _onset(self, point: Point, anchor: Point, digits: int) -> Point:
        """Bisect between the anchor and the point for the place where the sides stop sharing `digits` digits."""
        integers = self.domain.integers
        for _ in range(_BISECTIONS):
            middle = {symbol: (point[symbol] + anchor[symbol]) / 2 for symbol in point}
            middle |= {symbol: sympy.floor(middle[symbol]) for symbol in integers}
            if middle in (point, anchor) or not self.domain.holds(middle):
                break
            left, right = (_attempt(side, middle) for side in (self.left, self.right))
            if not (isinstance(left, Unresolved) or isinstance(right, Unresolved)) and _are_equal(left, right, digits):
                anchor = middle
            else:
                point = middle
        return point


def shared_digits(left: Value, right: Value) -> int:
    """Return the number of significant digits on which two finite values surely agree."""
    gap = size(left - right)
    if gap == 0:
        return 10**6
    ratio = gap / size(left).max(size(right))
    return max(0, math.floor(min(-float(ratio.upper().log()) / math.log(10), 10**6))) if ratio.is_finite() else 0


def _attempt(side: Side, point: Point) -> Value | Unresolved:
    try:
        return side.value(point)
    except Unresolved as failure:
        return failure


def _are_equal(left: Value, right: Value, digits: int) -> bool:
    if isinstance(left, float) or isinstance(right, float):
        return type(left) is type(right) and left == right
    return shared_digits(left, right) >= digits


def _with_error(side: Side, new: Value, old: Value) -> Value:
    """Give a function's value the error that its change since the last precision suggests."""
    if not isinstance(new, acb) or not isinstance(side, Function):
        return new
    if isinstance(old, float):
        return acb("nan")
    change = size(new.mid() - ball(old).mid())
    if change == 0:
        mantissa, exponent = new.real.mid().man_exp()
        length = mantissa.bit_length()
        # A long mantissa that ignores the precision was rounded by the function itself.
        return (
            widened(new, size(new) * two_to(20 - length)) if length > LONG_MANTISSA and not 0 <= exponent < 64 else new
        )
    is_noise = two_to(-ctx.prec) < change < two_to(-ctx.prec // 5) and size(new) < change * two_to(-ctx.prec // 4)
    return widened(new, 16 * change) if is_noise or change < size(new) * 1e-10 else acb("nan")


def _fills_a_single(value: Value | None) -> bool:
    """Tell whether a value has the mantissa of a number that was rounded to float32."""
    mantissa, exponent = value.real.mid().man_exp() if isinstance(value, acb) else (0, 0)
    return 12 < mantissa.bit_length() <= 24 and exponent < 0


def _shortfall(uses_doubles: bool) -> str:
    if uses_doubles:
        return "a side uses single- or double-precision floats; use fractions or mpf values, or ask for fewer digits"
    return "a side does not reach the digits asked for; ask for fewer"
