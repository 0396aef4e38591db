"""Draws from tilted laws, one for each tilt of an array, by rejection."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab._base.precision import working_precision
from ergmlab.measures.base import Measure

_Indices = NDArray[np.intp]
_Draw = Callable[[float, int, np.random.Generator], Floats]


def _by_rejection(propose: Callable[[_Indices], tuple[Floats, Any]], shape: tuple[int, ...]) -> Floats:
    """Fill an array. `propose` takes the flat positions still open and returns candidates and which to accept."""
    draws = np.empty(math.prod(shape))
    waiting = np.arange(len(draws))
    while len(waiting):
        draws[waiting], accepted = propose(waiting)
        waiting = waiting[~accepted]
    return draws.reshape(shape)


def truncated_exponential(decay: Floats, width: float, uniform: Floats) -> Floats:
    """Return quantiles of the law with density proportional to exp(-decay x) on [0, width]."""
    with np.errstate(invalid="ignore"):
        return np.where(decay * width < 1e-17, uniform * width, -np.log1p(uniform * np.expm1(-decay * width)) / decay)


def draw_truncated_normal(centres: Floats, sd: float, low: float, high: float, rng: np.random.Generator) -> Floats:
    """Propose from the Gaussian where the interval holds much of it, and else from an exponential law at an end."""
    flat, width = centres.ravel(), (high - low) / sd

    def propose(index: _Indices) -> tuple[Floats, Any]:
        centre = flat[index]
        from_low = centre < low / 2 + high / 2 if high < math.inf else np.full(len(index), True)
        end, direction = np.where(from_low, low, high), np.where(from_low, 1, -1)
        depth = direction * (end - centre) / sd
        extra = np.where(depth > 0, np.minimum(2 / (np.hypot(depth, 2) + depth), width), np.minimum(-depth, width))
        gap = truncated_exponential(np.maximum(depth + extra, 0), width, rng.random(len(index)))
        plain, is_plain = rng.normal(centre, sd), (depth <= 0) & (width > 2)
        passes = rng.exponential(size=len(index)) > (gap - extra) ** 2 / 2
        accepted = np.where(is_plain, (low <= plain) & (plain <= high), passes)
        return np.where(is_plain, plain, end + direction * sd * gap), accepted

    if not np.isfinite(flat).all():
        raise OverflowError("the tilt is too large")
    with np.errstate(invalid="ignore"):
        return _by_rejection(propose, centres.shape)


def draw_quartic(theta: Floats, rng: np.random.Generator) -> Floats:
    """Propose from a Gaussian law, since -x^4 = k^2 - 2 k x^2 - (x^2 - k)^2 for every k."""
    flat = theta.ravel()

    def propose(index: _Indices) -> tuple[Floats, Any]:
        peak = np.cbrt(flat[index] / 4)
        k = np.maximum(peak**2, 0.5)
        centre, noise = np.where(k > 0.5, peak, flat[index] / 2), rng.normal(size=len(index)) / (2 * np.sqrt(k))
        excess = (centre**2 - k + noise * (2 * centre + noise)) ** 2
        return centre + noise, rng.exponential(size=len(index)) > excess

    return _by_rejection(propose, theta.shape)


def draw_tilted(law: Measure, draw: _Draw, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Serve many tilts with few calls of `draw(tilt, size, rng)`, which is slow to set up for each new tilt."""
    return _draw_between(law, draw, np.broadcast_to(theta, shape).ravel(), rng).reshape(shape)


def _draw_between(law: Measure, draw: _Draw, theta: Floats, rng: np.random.Generator) -> Floats:
    """Propose from a mixture of the two extreme tilts, which lies above each tilt in between because exp is convex."""
    if not len(theta):
        return theta
    low, high = float(theta.min()), float(theta.max())
    if low == high:
        return draw(low, len(theta), rng)
    width = high - low
    with working_precision(64):
        first, last = law.cgf_balls(arb(low), 1), law.cgf_balls(arb(high), 1)
        is_close = width * (last[1] - first[1]) < 4
        centre = float((last[0] - first[0]) / width)  # about this point, the two tilts have one normalising constant
    if not is_close:
        draws, lower = np.empty(len(theta)), theta <= min(float(np.median(theta)), math.nextafter(high, low))
        draws[lower], draws[~lower] = (_draw_between(law, draw, theta[part], rng) for part in (lower, ~lower))
        return draws

    def propose(index: _Indices) -> tuple[Floats, Any]:
        share = (theta[index] - low) / width
        x, upper = np.empty(len(index)), rng.random(len(index)) < share
        x[~upper], x[upper] = draw(low, int((~upper).sum()), rng), draw(high, int(upper.sum()), rng)
        lift = width * (x - centre)
        excess = np.logaddexp(np.log1p(-share), np.log(share) + lift) - share * lift
        return x, rng.exponential(size=len(index)) > excess

    return _by_rejection(propose, theta.shape)
