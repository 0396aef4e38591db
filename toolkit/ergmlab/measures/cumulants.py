"""Enclosures of the series of a cumulant generating function (cgf), at a point or over an interval of tilts.

At a point, the law's own formula is repeated at rising precision until cancellation is overcome. Over an interval,
putting a wide ball into the formula would lose too much, so convexity bounds the series from its values at the ends.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from flint import arb, arb_series, ctx

from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.refinement import refine
from ergmlab._numerics.series import Series, apply, padded, undefined
from ergmlab.measures.law import Anchored, Law
from ergmlab.measures.parameters import Extended

_MAX_SPARE_BITS = 1 << 17


def cgf_series(law: Law, theta: arb, length: int, origin: Extended = 0) -> Series:
    """Enclose the Taylor coefficients of the cgf of X - origin at every tilt in the ball."""
    if law.is_constant:
        value = to_ball(law.support[0] - origin)
        return padded([theta * value, value], length)
    low, high = law.domain_balls()
    if not (theta.is_zero() or low < theta < high):
        return undefined(length)
    if theta.is_exact():
        return _moved(at_point(law, theta, length), theta, origin)[:length]
    series = over_interval(law, theta.lower(), theta.upper(), length, origin)
    if law._is_elementary:
        direct = _moved(law._anchored_series(theta, length), theta, origin)
        series = [_common(first, second) for first, second in zip(series, direct, strict=True)]
    return series


def at_point(law: Law, theta: arb, length: int) -> Anchored:
    """Return at least three coefficients at an exact tilt, raising the precision to make up for cancellation."""
    return _at_point(law, theta.man_exp(), max(length, 3), ctx.prec)


@lru_cache(maxsize=512)
def _at_point(law: Law, mantissa_and_exponent: tuple[int, int], length: int, precision: int) -> Anchored:
    theta = arb(mantissa_and_exponent)

    def enclose() -> Anchored:
        anchor, series = law._anchored_series(theta, length)
        return anchor, [arb(0), *series[1:]] if theta.is_zero() else series

    precisions = (precision + spare for spare in _spare_bits(length))
    return refine(enclose, precisions, until=lambda found: _is_accurate(found[1], theta, precision)).value


def _spare_bits(length: int) -> Iterator[int]:
    spare = 24 + 2 * length  # the log of a series loses a bit or two for each term
    yield spare
    while spare <= _MAX_SPARE_BITS:
        spare = 3 * spare + 64
        yield spare


def _is_accurate(series: Series, theta: arb, precision: int) -> bool:
    """Ask for relative accuracy or, since a coefficient may be zero, for accuracy on the scale of the tilted law."""
    if all(term.rel_accuracy_bits() >= precision for term in series):
        return True
    if series[2].rel_accuracy_bits() < precision:
        return False
    spread = series[2].sqrt()
    unit = arb(2) ** -precision
    # Near a tilt of 0 the value is of second order in the tilt, and the slope of first order.
    nearness = arb(1) if theta.is_zero() else (abs(theta) * spread).min(1)
    scales = [nearness**2, nearness * spread, *((spread / 4) ** k for k in range(2, len(series)))]
    return all(t.rel_accuracy_bits() >= precision or t.rad() < s * unit for t, s in zip(series, scales, strict=True))


def _moved(anchored: Anchored, theta: arb, origin: Extended) -> Series:
    """Return the series of the cgf of X - origin, which differs from the anchored one by a straight line."""
    anchor, series = anchored
    if anchor == origin:
        return series
    shift = to_ball(anchor - origin)
    return [series[0] + theta * shift, *(slope + shift for slope in series[1:2]), *series[2:]]


def over_interval(law: Law, low: arb, high: arb, length: int, origin: Extended) -> Series:
    """Enclose the series between two exact tilts, from the series at those two alone.

    The cgf is convex and its slope increases. So does E[(X - c)^k exp(theta (X - c))] for odd k, and for even k it is
    log-convex; the higher cumulants are polynomials in ratios of these.
    """
    start = at_point(law, low, length + 1)
    stop = at_point(law, high, length + 1)
    first = _moved(start, low, origin)
    last = _moved(stop, high, origin)
    width = high - low
    series = [arb.union(*_convex_range(first, last, width)), first[1].union(last[1])]
    if length <= 2:
        return series[:length]

    # The moments at both ends are taken about one centre, and scaled so that the total mass is 1 at the upper end.
    first = _moved(start, low, stop[0])
    last = stop[1]
    centre = ((first[1] + last[1]) / 2).mid()
    first_moments = apply(arb_series.exp, [first[0] - last[0] + width * centre, first[1] - centre, *first[2:]])
    last_moments = apply(arb_series.exp, [arb(0), last[1] - centre, *last[2:]])
    ranges = []
    for k in range(length):
        if k % 2:
            ranges.append((first_moments[k], last_moments[k]))
        else:
            ends = ([m[k].log(), (k + 1) * m[k + 1] / m[k]] for m in (first_moments, last_moments))
            ranges.append(tuple(end.exp() for end in _convex_range(*ends, width)))  # type: ignore[call-arg]
    least, most = ranges[0]
    moments = [(a / least).union(a / most).union((b / least).union(b / most)) for a, b in ranges[1:]]
    series += apply(arb_series.log, [arb(1), *moments])[2:]

    cap = moments[1].upper()  # a variance is at most the second moment about any centre
    if law.is_bounded:  # the Bhatia-Davis inequality
        left, right = (to_ball(end - stop[0]) for end in law.support)
        bound = ((last[1] - left) * (right - first[1]) / 2).upper()
        cap = cap if cap < bound else bound
    series[2] = _common(series[2], cap.union(0))
    return series


def _convex_range(first: Series, last: Series, width: arb) -> tuple[arb, arb]:
    """Bound a convex function on an interval from below and above, given its value and slope at the ends."""
    lowest = (first[0] + first[1].min(0) * width).max(last[0] - last[1].max(0) * width)
    return lowest.lower(), first[0].max(last[0]).upper()


def _common(first: arb, second: arb) -> arb:
    """Return what two enclosures of one number tell together."""
    if first.is_finite() and second.is_finite():
        return first.intersection(second)
    return first if first.is_finite() else second
