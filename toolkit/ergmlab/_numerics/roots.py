"""The one root finder in ball arithmetic, for a function that changes sign once in a bracket.

It takes Newton steps, or secant steps if the function gives no slope. Each value narrows the bracket, and a step that
would leave it, or is not half as long as the one before, gives way to bisection. So it converges quadratically near a
smooth root, and still converges at a kink or a jump. `enclose_root` then proves the answer by a change of sign.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from flint import arb, ctx

from ergmlab._numerics.refinement import Unresolved
from ergmlab._numerics.series import magnitude

ValueAndSlope = Callable[[arb], "tuple[arb, arb | None] | list[arb]"]
"""Encloses a function and its slope at an exact point. The slope may be None, or any guess: no proof rests on it."""

_SLACK_BITS = 4  # of the working precision, which rounding takes
_OFF_CENTRE = 0.4871  # where a bracket is cut: not at its middle, since roots like round numbers
_WIDE = 8  # a ratio of the ends past which a bracket is cut by order of magnitude


class Located(NamedTuple):
    """An exact point, and an estimate of how far from it the root may be."""

    point: arb
    margin: arb

    def ends(self) -> tuple[arb, arb]:
        """Return exact points on either side, at the margin's distance."""
        return (self.point - self.margin).lower(), (self.point + self.margin).upper()


def sign(ball: arb) -> int:
    """Return the sign of a ball, or 0 if it holds 0."""
    return int(ball > 0) - int(ball < 0)


def enclose_root(function: ValueAndSlope, low: arb, high: arb, *, direction: int) -> arb:
    """Return a ball in [low, high] across which `function` is proved to change sign, or raise `Unresolved`.

    The function must give a slope, and `direction` is its sign to the right of the root. The ball is tight to the
    working precision: relative to the root, or to the precision's square if the root is 0.

    Examples
    --------
    >>> print(enclose_root(lambda x: (x * x - 2, 2 * x), arb(0), arb(2), direction=1).str(12, radius=False))
    1.41421356237
    """
    may_be_zero = not low * high > 0
    floor = (high - low).min(1) * arb(2) ** (_SLACK_BITS - ctx.prec) if may_be_zero else 0
    left, right = locate_root(function, low, high, direction=direction, floor=floor).ends()
    is_inside = low <= left and right <= high
    if is_inside and sign(function(left)[0]) == -direction and sign(function(right)[0]) == direction:
        return left.union(right)
    raise Unresolved


def locate_root(
    function: ValueAndSlope,
    low: arb,
    high: arb,
    *,
    direction: int,
    start: arb | None = None,
    floor: arb | int = 0,
    bits: int | None = None,
) -> Located:
    """Approach the root between two ends, which may be infinite, without a proof. It may raise `Unresolved`.

    The search stops when the error is below 2^-bits (|root| + floor), or when the function's balls no longer show its
    sign. By default `bits` is the working precision, less a few.
    """
    unit = arb(2) ** -(bits or ctx.prec - _SLACK_BITS)
    point = split(low, high) if start is None else start
    last_step = high - low
    previous: tuple[arb, arb] | None = None
    # Bisection gains a bit in two steps at worst. The rest is for brackets that span many orders of magnitude.
    for _ in range(4 * ctx.prec + 100):
        value, slope = function(point)
        tolerance = (abs(point) + floor) * unit
        if slope is not None:
            step = value / slope
            if not sign(value) or abs(step.mid()) < tolerance:
                margin = (4 * abs(step).upper() + tolerance).upper()
                if not margin.is_finite():
                    break
                return Located(point, margin)
        elif not sign(value):
            return Located(point, tolerance.upper())  # It may be a pole or a jump, so the value says no more.
        else:
            step = value * (point - previous[0]) / (value - previous[1]) if previous else arb.nan()
            previous = point, value
            if abs(step.mid()) < tolerance:
                # A secant also stalls where the values at its ends differ by many orders of magnitude.
                found = Located((point - step).mid(), 2 * tolerance.upper())
                left, right = found.ends()
                if not function(left)[0] * function(right)[0] > 0:
                    return found
                step = arb.nan()

        low, high = (low, point) if sign(value) == direction else (point, high)
        width = high - low
        if width < tolerance:
            return Located(point, (width + tolerance).upper())
        following = (point - step.mid()).mid()
        is_gaining = abs(step.mid()) < last_step / 2 or not width.is_finite()
        if not (low < following < high and is_gaining):
            following = split(low, high)
        last_step = abs(following - point) if width.is_finite() else arb.pos_inf()
        point = following
    raise Unresolved


def split(low: arb, high: arb) -> arb:
    """Return an exact point between two ends: near the middle, or by order of magnitude if they are far apart."""
    if not (low.is_finite() or high.is_finite()):
        return arb(0)
    if not high.is_finite():
        return (low + 1 + abs(low)).mid()
    if not low.is_finite():
        return (high - 1 - abs(high)).mid()
    if low * high > 0 and not 1 / _WIDE < high / low < _WIDE:
        return ((low * high).sqrt() * sign(low)).mid()
    if (low.is_zero() or high.is_zero()) and magnitude(low + high) > 2 * _WIDE:
        return (abs(low + high).sqrt() * sign(low + high)).mid()
    return (low + (high - low) * _OFF_CENTRE).mid()
