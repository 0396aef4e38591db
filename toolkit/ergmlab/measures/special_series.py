"""Series of the cgfs whose closed forms cancel badly, or converge slowly, at large tilts."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial
from typing import Any

from flint import acb, arb, arb_poly, arb_series, ctx, fmpq

from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.series import Series, expand, log_of_derivatives, magnitude, padded, power_sums, shifted_sums
from ergmlab.measures.cumulants import Anchored
from ergmlab.measures.parameters import is_infinite

_MAX_KUMMER_TERMS = 20_000
_MAX_TRAPEZOID_BITS = 1500


def beta_series(a: Any, b: Any, ends: tuple[Any, Any], theta: arb, length: int) -> Anchored:
    """Expand the cgf of a beta law on an interval, about the end towards which it is tilted."""
    side = int(theta > 0)
    width = to_ball(ends[1 - side] - ends[side])
    near, total, tilt = to_ball(b if side else a), to_ball(a + b), theta * width
    moments = [near.rising(k) / total.rising(k) * _kummer(near + k, total + k, tilt) for k in (length - 1, length - 2)]
    for k in range(length - 3, -1, -1):  # Kummer's equation, differentiated k times
        moments.append((tilt * moments[-2] + (total + k - tilt) * moments[-1]) / (near + k))
    return ends[side], log_of_derivatives([moment * width**k for k, moment in enumerate(reversed(moments))])


def _kummer(a: arb, b: arb, z: arb) -> arb:
    """Return 1F1(a; b; z) for z <= 0 and 0 < a < b."""
    size = -float(z)
    if b < 30 or not 0 < size < min(_MAX_KUMMER_TERMS, float(4 * b + a * (b - a)) + 2 * ctx.prec):
        return z.hypgeom_1f1(a, b)
    # Here Arb may fall back on a quadrature that takes seconds. Kummer's transformation has positive terms.
    n_terms = int(size + math.sqrt(2 * size * ctx.prec)) + ctx.prec
    return z.exp() * acb(-z).hypgeom([b - a], [b], n=n_terms).real


def truncated_normal_series(mean: Any, sd: Any, ends: tuple[Any, Any], theta: arb, length: int) -> Anchored:
    """Expand the cgf about the point of the interval that is nearest to the tilted Gaussian's centre."""
    side = int(theta > 0)
    if not is_infinite(ends[side]):
        inwards = (1 - 2 * side) * to_ball(sd)
        decay = to_ball(ends[side] - mean) / inwards - theta * inwards
        width = arb.pos_inf() if is_infinite(ends[1 - side]) else to_ball((ends[1] - ends[0]) / sd)
        if decay > 0 and decay**2 > 16 * (ctx.prec + length**2) and decay * width > 4 * length:
            moments = [moment * inwards**k for k, moment in enumerate(_edge_moments(decay, width, length))]
            series, start = log_of_derivatives(moments), to_ball(ends[side] - mean) / inwards
            whole = _log_gaussian_mass(*_standardised(mean, sd, ends), arb(0), arb(0)) + (arb.pi() / 2).log() / 2
            return ends[side], [series[0] - start * start / 2 - whole, *series[1:]]
    # Far out, the k-th derivative is a difference of terms that are about (sd theta)^(2k) times as large.
    with working_precision(ctx.prec + 2 * length * max(0, magnitude(theta * to_ball(sd)))):
        scale = to_ball(sd) / arb(2).sqrt()
        low, high = _standardised(mean, sd, ends)
        anchor = ends[0] if theta * scale < low else ends[1] if theta * scale > high else mean
        offset = to_ball(mean - anchor)
        log_mass = partial(_log_gaussian_mass, low, high)
        whole = log_mass(arb(0), arb(0))
        return anchor, expand(
            lambda t: offset * t + (scale * t) * (scale * t) + log_mass(scale * t, scale * theta) - whole, theta, length
        )


def _standardised(mean: Any, sd: Any, ends: tuple[Any, Any]) -> tuple[arb, arb]:
    low, high = (to_ball(end) if is_infinite(end) else to_ball((end - mean) / sd) / arb(2).sqrt() for end in ends)
    return low, high


def _log_gaussian_mass(low: arb, high: arb, shift: Any, centre: arb) -> Any:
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


def _erfc(argument: Any) -> Any:
    """Return erfc of a ball or a series. Far out, Arb's own bound on the effect of a radius swamps the value."""
    if isinstance(argument, arb_series):
        return arb_series([_erfc(argument[0]), *argument.erfc().coeffs()[1:]], prec=argument.prec)
    slope = 2 * (-argument * argument).exp()
    return argument.mid().erfc() + slope * arb(0, argument.rad())


def quartic_series(theta: arb, length: int) -> Series:
    """Expand the cgf of the law with density proportional to exp(-x^4)."""
    peak = theta if theta.is_zero() else (abs(theta) / 4).root(3) * theta.sgn()
    total = arb.gamma_fmpq(fmpq(1, 4)) / 2
    is_sharp = peak**4 > 30 * (ctx.prec + 4 * length)
    if is_sharp or (peak**4 > 4 * (ctx.prec + 4 * length) and ctx.prec < _MAX_TRAPEZOID_BITS):
        about_peak = _moments_about_peak if is_sharp else _moments_by_trapezoids
        series = log_of_derivatives([moment / total for moment in about_peak(peak, length)])
        return [series[0] + 3 * peak**4, series[1] + peak, *series[2:]]
    with working_precision(ctx.prec + length * max(0, magnitude(peak**2) + 2)):
        moments = [_quartic_moment(theta, k) for k in range(3)]
        for k in range(length - 3):  # integration by parts
            moments.append((theta * moments[k] + k * moments[k - 1]) / 4)
        return log_of_derivatives([moment / (arb.gamma_fmpq(fmpq(1, 4)) / 2) for moment in moments])


def _quartic_moment(theta: arb, k: int) -> arb:
    """Return the integral of x^k exp(theta x - x^4): the power series in theta, split by the exponent modulo 4."""
    total = arb(0)
    for first in (k % 2, k % 2 + 2):
        above, below = fmpq(first + k + 1, 4), [fmpq(first + j, 4) for j in range(1, 5) if first + j != 4]
        leading = theta**first if first else arb(1)
        total += leading / math.factorial(first) * arb.gamma_fmpq(above) * (theta**4 / 256).hypgeom([above], below)
    return total / 2


def _moments_by_trapezoids(peak: arb, length: int) -> list[arb]:
    """Return the integrals of `_moments_about_peak` by the trapezoid rule, where the power series is long.

    In z = |peak| y, the exponent is below -2 z^2, and below 7.5 b^2 - z^2 within b of the real line, as long as
    30 b^2 <= peak^4. With |z|^k <= k! exp|z|, these bound the nodes left out and the error of the rule.
    """
    depth = 0.7 * (ctx.prec + 4 * length)
    strip = arb(math.sqrt(depth / 7.5))
    step = (2 * arb.pi() * strip / (2 * depth + strip)).mid()
    n_steps = math.ceil((math.sqrt(depth / 2) + 1) / float(step))
    nodes, reach = [j * step for j in range(-n_steps, n_steps + 1)], n_steps * step
    exponent = arb_poly([0, 0, -6, -4 / (peak * abs(peak)), -1 / peak**4])
    sums = power_sums([exponent(z).exp() for z in nodes], nodes, length)
    aliasing = 10 * (7.5 * strip**2 + strip).exp() / (2 * arb.pi() * strip / step).expm1()
    error = arb(0, (aliasing + 2 * (reach - 2 * reach**2).exp()).upper())
    return [(step * total + error * math.factorial(k)) / abs(peak) ** (k + 1) for k, total in enumerate(sums)]


def _moments_about_peak(peak: arb, length: int) -> list[arb]:
    """Return the integrals of y^k exp(-6 peak^2 y^2 - 4 peak y^3 - y^4) by Laplace's method, with its remainder.

    In z = y / width, the integrand is exp(-z^2 / 2 - w) with w = cubic z^3 + quartic z^4. After n terms of exp(-w), the
    rest is at most |w|^n / n! times exp(-z^2 / 6), because z^2 / 2 + w >= z^2 / 6.
    """
    width = 1 / (abs(peak) * arb(12).sqrt())
    cubic, quartic = 4 * peak * width**3, width**4

    def remainder(n: int, k: int) -> arb:
        # (s + t)^n <= (9 s / 8)^n + (9 t)^n
        parts = ((abs(cubic) * 9 / 8, k + 3 * n + 1), (quartic * 9, k + 4 * n + 1))
        return sum(size**n * arb(6).sqrt() ** m * to_ball(Fraction(m, 2)).gamma() for size, m in parts) / arb.fac_ui(n)

    n_terms = 2
    while n_terms < 2 * ctx.prec and not remainder(n_terms, length) < arb(2) ** -ctx.prec:
        n_terms += 1 + n_terms // 3
    exponent, polynomial = arb_poly([0, 0, 0, -cubic, -quartic]), arb_poly([1])
    for n in range(n_terms - 1, 0, -1):
        polynomial = 1 + polynomial * exponent * arb(fmpq(1, n))
    coefficients = padded(polynomial.coeffs(), 4 * n_terms)
    gaussian = [(2 * arb.pi()).sqrt()]  # the even moments
    for j in range(2 * n_terms + length):
        gaussian.append(gaussian[-1] * (2 * j + 1))
    return [
        width ** (k + 1)
        * sum(
            map(arb.__mul__, coefficients[k % 2 :: 2], gaussian[(k + 1) // 2 :]), arb(0, remainder(n_terms, k).upper())
        )
        for k in range(length)
    ]
