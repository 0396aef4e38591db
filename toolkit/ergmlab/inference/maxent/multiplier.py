"""The Lagrange multiplier of the maximum-entropy problem, and its weights."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from ergmlab._base.arguments import Number, to_digits, to_fraction
from ergmlab._base.precision import holds_precision
from ergmlab._numerics.balls import certify, certify_all, to_ball
from ergmlab._numerics.tilting import root_ball
from ergmlab.errors import InputError
from ergmlab.inference.maxent.values import Tally, as_values

_EXACT_IN_DOUBLES = 2**53


def multiplier(values: Any, h0: Number, digits: int | None = None) -> Any:
    """Return the root of sum h exp(-lambda h), with h = values - h0.

    It is positive when the values exceed `h0` on average. It is +inf or -inf when the h that are not zero have one
    sign, and 0 when all are zero.

    Parameters
    ----------
    values : array_like
        One sample, or a batch with samples along the last axis.
    h0 : number
        The mean that the reweighted sample must have.
    digits : int, optional
        Return mpf values with this many correct digits. Otherwise floats, with a relative error below 1e-13.

    Returns
    -------
    float, mpf or ndarray

    Examples
    --------
    >>> multiplier([0, 0, 0, 1], "1/2", digits=25)  # -log 3
    mpf('-1.098612288668109691395245')
    >>> multiplier([[0, 1, 2], [3, 4, 5]], 1)
    array([ 0., inf])
    """
    digits = to_digits(digits)
    array = as_values(values, "values")
    samples = array.reshape(-1, array.shape[-1])
    if digits is None:
        roots = _float_roots(samples, _target(array, h0))
    else:
        target = to_fraction(h0, "h0", 2 * digits + 120)
        roots = np.array(
            [certified_root(Counter(Tally.of(row).exact_values()), target, digits) for row in samples], dtype=object
        )
    return roots.tolist()[0] if array.ndim == 1 else roots.reshape(array.shape[:-1])


@holds_precision
def maxent_weights(values: Any, h0: Number, digits: int | None = None) -> NDArray[Any]:
    """Return the weights of greatest entropy under which one sample has mean `h0`.

    They are proportional to exp(-lambda h). When `h0` is the sample's least or greatest value, the values equal to it
    share all the weight. Outside that range no weights exist, which is an error.

    Examples
    --------
    >>> maxent_weights([0, 0, 0, 1], "1/2").round(6)
    array([0.166667, 0.166667, 0.166667, 0.5     ])
    """
    digits = to_digits(digits)
    tally, h = centred_sample(values, h0, digits)
    copies = tally.copies.tolist()

    def enclose() -> list[arb]:
        root = root_ball(h, copies)
        tilts = [(-root * to_ball(x)).exp() if root.is_finite() else arb(int(x == 0)) for x in h]
        total = sum((tilt * times for tilt, times in zip(tilts, copies, strict=True)), arb(0))
        return [tilt / total for tilt in tilts]

    return np.array(certify_all(enclose, digits, "the weights"))[tally.positions]


def centred_sample(values: Any, h0: Number, digits: int | None = None) -> tuple[Tally, list[Fraction]]:
    """Return one sample whose range holds h0, and its distinct values less h0."""
    array = as_values(values, "values")
    if array.ndim != 1:
        raise InputError(f"values must be one sample, got an array of shape {array.shape}")
    tally, target = Tally.of(array), to_fraction(h0, "h0", 2 * (digits or 0) + 120)
    h = [value - target for value in tally.distinct]
    if not h[0] <= 0 <= h[-1]:
        side = "below" if h[0] > 0 else "above"
        raise InputError(f"h0 = {h0} lies {side} every value, so no weights give that mean; the multiplier is infinite")
    return tally, h


def _target(array: NDArray[Any], h0: Number) -> Fraction:
    target = to_fraction(h0, "h0")
    # Floats keep their binary value, so a float h0 must too, or a value 0.3 would lie below h0 = 0.3.
    if isinstance(h0, float | np.floating) and array.dtype.kind == "f" and (array != np.rint(array)).any():
        return Fraction(float(h0))
    return target


def certified_root(copies: Mapping[Any, int], target: Fraction, digits: int | None = None) -> Any:
    """Return the multiplier of the sample that holds each value as often as `copies` says."""
    h = [Fraction(value) - target for value in copies]
    return certify(lambda: root_ball(h, list(copies.values())), digits, "the multiplier")


def tallied_multipliers(h: NDArray[np.float64], tallies: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the multiplier about 0 for each row of `tallies`, which says how often each distinct h occurs."""
    from ergmlab._numerics.float_roots import tallied_roots

    roots = tallied_roots(h, tallies)
    for row in np.flatnonzero(np.isnan(roots)):
        copies: Counter[float] = Counter()
        for value, times in zip(h.tolist(), tallies[row].tolist(), strict=True):
            copies[value] += times
        roots[row] = certified_root(+copies, Fraction(0))
    return roots


def _float_roots(samples: NDArray[Any], target: Fraction) -> NDArray[np.float64]:
    roots = np.full(len(samples), np.nan)
    if samples.size and (doubles := _in_doubles(samples, target)):
        from ergmlab._numerics.float_roots import float_roots

        *problem, scale = doubles
        roots = float_roots(*problem) * scale
    for row in np.flatnonzero(np.isnan(roots)):
        roots[row] = certified_root(Counter(samples[row].tolist()), target)
    return roots


def _in_doubles(samples: NDArray[Any], target: Fraction) -> tuple[NDArray[np.float64], float, float, int] | None:
    """Restate the problem in doubles, with no value rounded: values, h0 as head and tail, and the root's scale."""
    if samples.dtype.kind == "O":
        return None
    if samples.dtype.kind == "i":
        least, most = int(samples.min()), int(samples.max())
        if max(most, -least, math.ceil(abs(target))) * target.denominator < _EXACT_IN_DOUBLES:
            # With whole numbers the sum is exact, so a sample whose mean is h0 gives exactly 0.
            scaled = np.multiply(samples, float(target.denominator), order="C")
            return scaled, float(target.numerator), 0.0, target.denominator
        if most - least >= _EXACT_IN_DOUBLES:
            return None
        samples, target = samples - least, target - least
    if abs(target) > 1e300:
        return None
    head = float(target)
    tail = float(target - Fraction(head))
    if target != head and not math.fabs(tail) > 1e-300:
        return None
    return np.require(samples, np.float64, ["C", "W"]), head, tail, 1
