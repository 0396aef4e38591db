"""Roots of S(lambda) = sum h exp(-lambda h) for many samples, in doubles and to full relative accuracy.

A term with a small exponent is split as h + h expm1(-lambda h), and the bare h are summed exactly. Every rounded term
is then at most a few times lambda h^2 exp(-lambda h), so the root loses only a few units in its last place.

The search is Halley's method, with geometric bisection whenever that is slow. Where doubles cannot settle a root it
returns NaN, and the caller turns to ball arithmetic.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.jit import kernel

_Floats = NDArray[np.float64]
_Copies = _Floats | None
"""How often each value occurs. None means once, and compiles to a loop without the products."""

_ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number, which is left in the last bits
_LOG2_E = 1 / math.log(2)
_LN2_HEAD = 0.6931471803691238  # log 2 to 32 bits, so that its whole multiples are exact
_LN2_TAIL = 1.9082149292705877e-10
_EXPM1_SERIES = tuple(1 / math.factorial(k) for k in range(13, 0, -1))  # enough for |t| <= log(2) / 2
_WIDEST_SPREAD = 1e100  # the cubes in the curvature must not overflow
_SUMS = {"reassoc", "contract", "nsz"}  # the compiler may reorder the sums, and so vectorise them


@kernel(fastmath={"contract"})
def _split_exp(t: float) -> tuple[float, float]:
    """Return (2^k, q) with exp(t) = 2^k (1 + q). Unlike a call of exp, this lets the loop around it vectorise."""
    t = t if t > -700.0 else -700.0  # 2^k must stay a normal float
    shifted = t * _LOG2_E + _ROUNDER
    k = shifted - _ROUNDER
    rest = t - k * _LN2_HEAD - k * _LN2_TAIL
    series = 0.0
    for coefficient in _EXPM1_SERIES:
        series = (series + coefficient) * rest
    return np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64), series


@kernel(fastmath=_SUMS)
def _sums(h: _Floats, copies: _Copies, coarse: _Floats, fine: _Floats, lam: float) -> tuple[float, float, float, float]:
    """Return S(lambda) as an exact part and a rounded part, then -S' and S''."""
    exact = rounded = slope = curvature = 0.0
    for i in range(len(h)):
        power, q = _split_exp(-lam * h[i])
        mass = h[i] if copies is None else h[i] * copies[i]
        term = mass * power * (1.0 + q)
        small = power == 1.0
        exact += coarse[i] * small
        rounded += fine[i] + mass * q if small else term
        slope += h[i] * term
        curvature += h[i] * h[i] * term
    return exact, rounded, slope, curvature


@kernel(fastmath=_SUMS)
def _sums_at_zero(
    h: _Floats, copies: _Copies, coarse: _Floats, fine: _Floats
) -> tuple[float, float, float, float, float, float]:
    """Return what `_sums` does at 0, and between its pairs the sizes of the rounded part and of all the terms."""
    exact = rounded = noise = absolute = slope = curvature = 0.0
    for i in range(len(h)):
        exact += coarse[i]
        rounded += fine[i]
        noise += abs(fine[i])
        mass = h[i] if copies is None else h[i] * copies[i]
        absolute += abs(mass)
        slope += h[i] * mass
        curvature += h[i] * h[i] * mass
    return exact, rounded, noise, absolute, slope, curvature


@kernel(error_model="numpy")
def _root(x: _Floats, copies: _Copies, head: float, tail: float, h: _Floats, coarse: _Floats, fine: _Floats) -> float:
    """Return the root for h = x - (head + tail). The last three arrays are working space."""
    least = most = x[0]
    for i in range(len(x)):
        least = x[i] if x[i] < least else least
        most = x[i] if x[i] > most else most
    below = tail - (least - head)
    above = (most - head) - tail
    if below <= 0 or above <= 0:  # S never changes sign
        return np.inf if above > 0 else -np.inf if below > 0 else 0.0
    size = max(above, below)
    if not 1 / _WIDEST_SPREAD < size < _WIDEST_SPREAD or size > _WIDEST_SPREAD * min(above, below):
        return np.nan
    # Any sum of multiples of this grid's last place is exact, in any order.
    n = len(x) if copies is None else copies.sum()
    grid = math.ldexp(1.0, math.frexp(4 * n * size)[1])
    for i in range(len(x)):
        difference = x[i] - head
        part = difference - x[i]  # Knuth's two-sum, which recovers the rounding error of the difference
        error = (x[i] - (difference - part)) - (head + part)
        h[i] = difference + (error - tail)
        coarse[i] = (difference + grid) - grid
        fine[i] = (difference - coarse[i]) + (error - tail)
        if copies is not None:
            coarse[i] *= copies[i]
            fine[i] *= copies[i]
    exact, rounded, noise, absolute, slope, curvature = _sums_at_zero(h, copies, coarse, fine)
    noise += n * abs(tail)
    value = exact + rounded
    if abs(value) <= noise:
        return 0.0 if noise == 0 else np.nan

    # Search over t = |lambda|. The far end is where the extreme value on the light side outweighs the whole other side.
    sign = 1.0 if value > 0 else -1.0
    light = below if value > 0 else above
    low = 0.5 * abs(value) / (absolute * (above + below))
    high = math.log(1 + absolute / light) / light
    t = 0.0
    last_step = np.inf
    for _ in range(300):
        newton = sign * value / slope
        bend = 0.5 * sign * newton * curvature / slope
        step = newton / (1 - bend) if abs(bend) < 0.5 else newton
        # Convergence is cubic, so after a step this short the error is below the last place.
        if abs(step) * (1 + min(t * size, 700.0)) < 2e-6 * t:
            return sign * (t + step) if t * slope > noise else np.nan
        if t > 0:
            low, high = (t, high) if step > 0 else (low, t)
        if low < t + step < high and 2 * abs(step) < last_step:
            t += step
            last_step = abs(step)
        else:
            t = math.sqrt(low * high)
            last_step = high - low
        exact, rounded, slope, curvature = _sums(h, copies, coarse, fine, sign * t)
        value = exact + rounded
    return np.nan


@kernel()
def float_roots(samples: _Floats, head: float, tail: float) -> _Floats:
    """Return the root for each row of finite values, centred at head + tail; NaN where doubles cannot settle it."""
    roots = np.empty(len(samples))
    h, coarse, fine = np.empty(samples.shape[1]), np.empty(samples.shape[1]), np.empty(samples.shape[1])
    for row in range(len(samples)):
        roots[row] = _root(samples[row], None, head, tail, h, coarse, fine)
    return roots


@kernel()
def tallied_roots(values: _Floats, tallies: NDArray[np.int64]) -> _Floats:
    """Return the root about 0 for each row of `tallies`, which says how often each value occurs; NaN as above."""
    roots = np.empty(len(tallies))
    k = len(values)
    x, copies, h, coarse, fine = np.empty(k), np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    for row in range(len(tallies)):
        m = 0
        for i in range(k):
            x[m] = values[i]
            copies[m] = tallies[row, i]
            m += tallies[row, i] > 0  # an absent value is overwritten, with no branch
        roots[row] = _root(x[:m], copies[:m], 0.0, 0.0, h[:m], coarse, fine)
    return roots
