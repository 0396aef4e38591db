"""The Legendre transform of a cumulant generating function, solved and enclosed in ball arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from flint import arb, arb_series, ctx

from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.series import Series, apply, magnitude, padded, undefined
from ergmlab.measures.cumulants import at_point, over_interval

if TYPE_CHECKING:
    from ergmlab.measures.base import Measure

_MAX_STEPS = 400
_SLACK_BITS = 8


def transform_series(law: Measure, x: Any, length: int) -> Series:
    """Enclose the Taylor coefficients of the rate function at an exact x that is the mean of some tilt."""
    found = _approximate_tilt(law, x)
    if found is None:
        return undefined(length)
    theta, margin = found
    low, high = (theta - margin).lower(), (theta + margin).upper()
    left, right = law.domain_balls()
    if not (left < low and high < right):
        return undefined(length)
    # A change of sign proves that the tilt lies in between.
    excesses = [
        series[1] - to_ball(x - anchor) for anchor, series in (at_point(law, t, length + 1) for t in (low, high))
    ]
    if not excesses[0] < 0 < excesses[1]:
        return undefined(length)
    anchor, series = at_point(law, low, length + 1)
    rate = low * to_ball(x - anchor) - series[0] + ((low - high) * excesses[0]).union(0)
    if length <= 2:
        return [rate, low.union(high)][:length]
    return conjugate(rate, low.union(high), over_interval(law, low, high, length, anchor))


def conjugate(rate: arb, theta: arb, cgf: Series) -> Series:
    """Return the rate function's series from the cgf's at the tilt `theta`: their slopes are inverse functions."""
    slope = [arb(0), *(k * cgf[k] for k in range(2, len(cgf)))]
    inverse = apply(arb_series.reversion, slope) if len(slope) > 1 else slope
    return padded([rate, theta, *(inverse[k] / (k + 1) for k in range(1, len(inverse)))], len(cgf))


def _approximate_tilt(law: Measure, x: Any) -> tuple[arb, arb] | None:
    """Return a tilt whose mean is x, and a margin for its error, by Newton's method inside a shrinking bracket."""
    low, high = law.domain_balls()
    theta = arb(0)
    if ctx.prec > 200:
        with working_precision(ctx.prec // 2 + 16):
            theta = (_approximate_tilt(law, x) or [theta])[0]
    if theta.is_zero() and not low < 0 < high:
        theta = _between(low, high)
    unit = arb(2) ** (_SLACK_BITS - ctx.prec)
    for count in range(_MAX_STEPS):
        anchor, series = at_point(law, theta, 3)
        target, variance = to_ball(x - anchor), 2 * series[2]
        shortfall = target - series[1]
        margin = (unit * (abs(theta) + abs(target) / variance) + 4 * shortfall.rad() / variance).upper()
        if not shortfall.is_finite():
            return None
        if shortfall.contains(0):
            return (theta, margin) if margin.is_finite() else None
        low, high = (theta, high) if shortfall > 0 else (low, theta)
        step = _newton_step(law, x, theta, shortfall, variance, anchor, series[1])
        if abs(shortfall / variance) < margin / 2 and step.is_finite():
            return (theta + step).mid(), margin
        theta = (theta + step).mid() if step.is_finite() else theta
        # Newton's method can creep or bounce for ever, so a slow search bisects at every other step.
        if not low < theta < high or (count > 12 and count % 2 and (high - low).is_finite()):
            theta = _between(low, high)
    return None


def _newton_step(law: Measure, x: Any, theta: arb, shortfall: arb, variance: arb, anchor: Any, mean: arb) -> arb:
    """Take the step on a scale on which the mean is nearly linear in the tilt, however near an end x lies."""
    step, ahead = shortfall / variance, int(shortfall > 0)
    pole = law.domain_balls()[ahead]
    if pole.is_finite():
        return step / (1 + step / (pole - theta))
    side = ahead if theta.is_zero() else int(theta > 0)
    if not law.is_bounded_on(side):
        return step
    # The gap to an end falls like exp(-|theta|) if the end is an atom, and otherwise like 1 / |theta|.
    gap, wanted = to_ball(law.support[side] - anchor) - mean, to_ball(law.support[side] - x)
    if law._has_atom(side):
        return gap / variance * ((shortfall / wanted).log1p() if gap / wanted > 0.5 else (gap / wanted).log())
    return step * gap / wanted


def _between(low: arb, high: arb) -> arb:
    """Split a bracket, by order of magnitude if it is wide."""
    if not (low.is_finite() and high.is_finite()):
        return (low + 1 + abs(low) if low.is_finite() else high - 1 - abs(high)).mid()
    first, last = magnitude(low), magnitude(high)
    geometric = ((low + high).sgn() * arb(2) ** ((first + last) // 2)).mid()
    return geometric if abs(first - last) > 4 and low < geometric < high else ((low + high) / 2).mid()
