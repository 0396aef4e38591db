"""The series of the truncated Gaussian's cgf, whose closed form cancels badly at large tilts.

A tilt moves the Gaussian's centre, so the cgf is the Gaussian's plus the log of the mass left on the interval. That is
expanded with extra bits. Once the centre is far outside the interval the law is nearly exponential at the nearer end,
and its moments about that end come from Tricomi's function U instead.
"""

from __future__ import annotations

from functools import partial

from flint import arb, arb_series, ctx

from ergmlab._base.arguments import Exact
from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.series import expand, log_of_derivatives, magnitude, shifted_sums
from ergmlab.measures.law import Anchored
from ergmlab.measures.parameters import Ends, is_infinite


def truncated_normal_series(mean: Exact, sd: Exact, ends: Ends, theta: arb, length: int) -> Anchored:
    """Expand the cgf about the point of the interval that is nearest to the tilted Gaussian's centre."""
    side = int(theta > 0)
    if not is_infinite(ends[side]):
        inwards = (1 - 2 * side) * to_ball(sd)
        # In standard deviations from the end, the tilted density is proportional to exp(-decay y - y^2 / 2).
        decay = to_ball(ends[side] - mean) / inwards - theta * inwards
        width = arb.pos_inf() if is_infinite(ends[1 - side]) else to_ball((ends[1] - ends[0]) / sd)
        # U is quick where its asymptotic series reaches the precision, and the far end must cut off little.
        if decay > 0 and decay**2 > 16 * (ctx.prec + length**2) and decay * width > 4 * length:
            moments = [moment * inwards**k for k, moment in enumerate(_edge_moments(decay, width, length))]
            series = log_of_derivatives(moments)
            start = to_ball(ends[side] - mean) / inwards
            whole = _log_gaussian_mass(*_standardised(mean, sd, ends), arb(0), arb(0)) + (arb.pi() / 2).log() / 2
            return ends[side], [series[0] - start * start / 2 - whole, *series[1:]]
    # Far out, the k-th derivative is a difference of terms that are about (sd theta)^(2k) times as large.
    with working_precision(ctx.prec + 2 * length * max(0, magnitude(theta * to_ball(sd)))):
        scale = to_ball(sd) / arb(2).sqrt()
        low, high = _standardised(mean, sd, ends)
        anchor = ends[0] if theta * scale < low else ends[1] if theta * scale > high else mean
        offset = to_ball(mean - anchor)
        log_inside = partial(_log_gaussian_mass, low, high)
        whole = log_inside(arb(0), arb(0))
        return anchor, expand(
            lambda t: offset * t + (scale * t) * (scale * t) + log_inside(scale * t, scale * theta) - whole,
            theta,
            length,
        )


def _standardised(mean: Exact, sd: Exact, ends: Ends) -> tuple[arb, arb]:
    """Return the ends on the scale of erfc: (end - mean) / (sd sqrt 2)."""
    low, high = (to_ball(end) if is_infinite(end) else to_ball((end - mean) / sd) / arb(2).sqrt() for end in ends)
    return low, high


def _log_gaussian_mass(low: arb, high: arb, shift: arb | arb_series, centre: arb) -> arb | arb_series:
    """Return log(erfc(low - shift) - erfc(high - shift)) for a ball or a series `shift` that lies at `centre`."""
    # Reflect, so that both values of erfc are small rather than near 2.
    near, far, sign = (low, high, 1) if centre - low < high - centre else (high, low, -1)
    tail = _erfc(sign * (near - shift)) if near.is_finite() else arb(2)
    return (tail - _erfc(sign * (far - shift)) if far.is_finite() else tail).log()


def _edge_moments(decay: arb, width: arb, length: int) -> list[arb]:
    """Return the integrals of y^k exp(-decay y - y^2 / 2) from 0 to `width`, for a large decay."""
    orders = ((k, arb(k + 1) / 2) for k in (length - 1, length - 2))
    moments = [arb.fac_ui(k) * arb(2) ** -half * (decay * decay / 2).hypgeom_u(half, 0.5) for k, half in orders]
    for k in range(length - 2, 0, -1):  # integration by parts
        moments.append((moments[-2] + decay * moments[-1]) / k)
    if not width.is_finite():
        return moments[::-1]
    beyond = shifted_sums(_edge_moments(decay + width, arb.pos_inf(), length), width)
    height = (-width * (decay + width / 2)).exp()
    return [whole - height * part for whole, part in zip(reversed(moments), beyond, strict=True)]


def _erfc(argument: arb | arb_series) -> arb | arb_series:
    """Return erfc of a ball or a series. Far out, Arb's own bound on the effect of a radius swamps the value."""
    if isinstance(argument, arb_series):
        return arb_series([_erfc(argument[0]), *argument.erfc().coeffs()[1:]], prec=argument.prec)
    slope = 2 * (-argument * argument).exp()
    return argument.mid().erfc() + slope * arb(0, argument.rad())
