"""The rate function as the Legendre transform of the cumulant generating function (cgf), in ball arithmetic.

At x the supremum of theta x - cgf(theta) is reached at the tilt whose mean is x. The mean rises with the tilt, so the
tilt is the one root of an increasing function, and a change of sign proves it. The rate function's slope is that tilt,
so its higher coefficients come from inverting the series of the cgf's slope.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from flint import arb, arb_series, ctx

from ergmlab._base.arguments import Exact
from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.refinement import Unresolved
from ergmlab._numerics.roots import Located, locate_root
from ergmlab._numerics.series import Series, apply, padded, undefined
from ergmlab.measures.cumulants import at_point, over_interval
from ergmlab.measures.law import Law

_SLACK_BITS = 8  # of the working precision, which rounding takes
_DIRECT_BITS = 200  # above this, the search starts from its own result at half the precision


def transform_series(law: Law, x: Exact, length: int) -> Series:
    """Enclose the Taylor coefficients of the rate function at an exact x that is the mean of some tilt."""
    try:
        low, high = _locate_tilt(law, x).ends()
    except Unresolved:
        return undefined(length)
    left, right = law.domain_balls()
    if not (left < low and high < right):
        return undefined(length)

    anchor, series = at_point(law, low, length + 1)
    high_anchor, high_series = at_point(law, high, length + 1)
    excess = series[1] - to_ball(x - anchor)
    if not excess < 0 < high_series[1] - to_ball(x - high_anchor):
        return undefined(length)

    theta = low.union(high)
    # theta x - cgf(theta) is concave, so it lies below its tangent at `low`.
    rate = low * to_ball(x - anchor) - series[0] + ((low - high) * excess).union(0)
    if length <= 2:
        return [rate, theta][:length]
    return conjugate(rate, theta, over_interval(law, low, high, length, anchor))


def conjugate(rate: arb, theta: arb, cgf: Series) -> Series:
    """Return the rate function's series from the cgf's at the tilt `theta`: their slopes are inverse functions."""
    slope = [arb(0), *(k * cgf[k] for k in range(2, len(cgf)))]
    inverse = apply(arb_series.reversion, slope) if len(slope) > 1 else slope
    return padded([rate, theta, *(inverse[k] / (k + 1) for k in range(1, len(inverse)))], len(cgf))


def _locate_tilt(law: Law, x: Exact) -> Located:
    """Find, without a proof, the tilt whose mean is x."""
    low, high = law.domain_balls()
    start = arb(0) if low < 0 < high else None
    if ctx.prec > _DIRECT_BITS:
        with suppress(Unresolved), working_precision(ctx.prec // 2 + 16):
            start = _locate_tilt(law, x).point
    return locate_root(partial(_excess, law, x), low, high, direction=1, start=start, bits=ctx.prec - _SLACK_BITS)


def _excess(law: Law, x: Exact, theta: arb) -> tuple[arb, arb]:
    """Return the tilted mean minus x, and the slope that Newton's method should take.

    The true slope is the tilted variance. Towards a pole of the cgf or an end of the support the mean is far from
    linear in the tilt, so the slope is that of a model of the mean, whose root is right however near the end x lies.
    """
    anchor, series = at_point(law, theta, 3)
    mean = series[1]
    variance = 2 * series[2]
    excess = mean - to_ball(x - anchor)
    if excess.contains(0):
        return excess, variance

    ahead = int(excess < 0)  # the side towards which the tilt must move
    pole = law.domain_balls()[ahead]
    if pole.is_finite():  # The mean grows like 1 / (pole - theta).
        return excess, variance - excess / (pole - theta)
    side = ahead if theta.is_zero() else int(theta > 0)
    if not law.is_bounded_on(side):
        return excess, variance

    gap = to_ball(law.support[side] - anchor) - mean
    wanted_gap = to_ball(law.support[side] - x)
    if not law._has_atom(side):  # The gap to the end falls like 1 / |theta|.
        return excess, variance * wanted_gap / gap
    # The gap to an atom falls like exp(-|theta|).
    log_ratio = (-excess / wanted_gap).log1p() if gap / wanted_gap > 0.5 else (gap / wanted_gap).log()
    return excess, -excess * variance / (gap * log_ratio)
