"""The Lagrange multiplier of the maximum-entropy problem, and its weights.

Among weights under which a sample has the mean h0, those of greatest entropy are proportional to exp(-lambda h), with
h = value - h0. The constraint makes lambda the root of sum h exp(-lambda h). That sum falls as lambda grows, so the
root is unique, and it is finite exactly when h takes both signs.

Batches are solved in doubles by a compiled routine, which returns NaN where it cannot vouch for its accuracy. Those
samples, and values that doubles would round, are solved in ball arithmetic.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb

from ergmlab._base.arguments import Number, to_digits, to_fraction
from ergmlab._base.arrays import ExactValues, Floats, Integers
from ergmlab._base.precision import holds_precision
from ergmlab._numerics.balls import certify, certify_all, to_ball
from ergmlab._numerics.tilting import root_ball
from ergmlab.errors import InputError
from ergmlab.inference.maxent.values import Tally, Values, as_values

if TYPE_CHECKING:
    from mpmath import mpf

_EXACT_IN_DOUBLES = 2**53


def multiplier(values: Values, h0: Number, digits: int | None = None) -> float | mpf | ExactValues:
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
        A number for one sample, and an array for a batch.

    Raises
    ------
    InputError
        If a value is not a finite number, or the samples of a batch differ in length.

    See Also
    --------
    maxent_weights : The weights that the root gives.
    vector_multiplier : The root for several constraints.
    multiplier_limit : Its limit as the sample grows.

    References
    ----------
    - "Maximum entropy based testing in network models".

    Examples
    --------
    >>> el.multiplier([0, 0, 0, 1], "1/2", digits=25)  # -log 3
    mpf('-1.098612288668109691395245')
    >>> el.multiplier([[0, 1, 2], [3, 4, 5]], 1)
    array([ 0., inf])
    """
    digits = to_digits(digits)
    array = as_values(values, "values")
    samples = array.reshape(-1, array.shape[-1])
    if digits is None:
        roots = float_multipliers(samples, _target(array, h0))
    else:
        target = to_fraction(h0, "h0", digits_of_h0(digits))
        roots = np.array([certified_root(Tally.of(row).as_mapping(), target, digits) for row in samples], dtype=object)
    return roots.tolist()[0] if array.ndim == 1 else roots.reshape(array.shape[:-1])


@holds_precision
def maxent_weights(values: Values, h0: Number, digits: int | None = None) -> ExactValues:
    """Return the weights of greatest entropy under which one sample has mean `h0`.

    They are proportional to exp(-lambda h). When `h0` is the sample's least or greatest value, the values equal to it
    share all the weight. Outside that range no weights exist.

    Parameters
    ----------
    values : array_like
        One sample.
    h0 : number
        The mean that the reweighted sample must have.
    digits : int, optional
        Return mpf values with this many correct digits; otherwise floats.

    Returns
    -------
    ndarray
        A weight for each value. They sum to 1.

    Raises
    ------
    InputError
        If `h0` lies outside the range of the values.

    See Also
    --------
    multiplier, maxent_primal

    Examples
    --------
    >>> el.maxent_weights([0, 0, 0, 1], "1/2").round(6)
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


def centred_sample(values: Values, h0: Number, digits: int | None = None) -> tuple[Tally, list[Fraction]]:
    """Return one sample whose range holds h0, and its distinct values less h0."""
    array = as_values(values, "values")
    if array.ndim != 1:
        raise InputError(f"values must be one sample, got an array of shape {array.shape}")
    tally = Tally.of(array)
    target = to_fraction(h0, "h0", digits_of_h0(digits))
    h = [value - target for value in tally.distinct]
    if not h[0] <= 0 <= h[-1]:
        side = "below" if h[0] > 0 else "above"
        raise InputError(f"h0 = {h0} lies {side} every value, so no weights give that mean; the multiplier is infinite")
    return tally, h


def digits_of_h0(digits: int | None) -> int:
    """Return how many digits of an irrational h0 to keep. A value close to h0 cancels the leading ones."""
    return 2 * (digits or 0) + 120


def _target(array: ExactValues, h0: Number) -> Fraction:
    target = to_fraction(h0, "h0")
    # Floats keep their binary value, so a float h0 must too, or a value 0.3 would lie below h0 = 0.3.
    if isinstance(h0, float | np.floating) and array.dtype.kind == "f" and (array != np.rint(array)).any():
        return Fraction(float(h0))
    return target


def certified_root(copies: Mapping[Any, int], target: Fraction, digits: int | None = None) -> Any:
    """Return the multiplier of the sample that holds each value as often as `copies` says."""
    h = [Fraction(value) - target for value in copies]
    return certify(lambda: root_ball(h, list(copies.values())), digits, "the multiplier")


def tallied_multipliers(h: Floats, tallies: Integers) -> Floats:
    """Return the multiplier about 0 for each row of `tallies`, which says how often each distinct h occurs."""
    from ergmlab._numerics.float_roots import tallied_roots

    roots = tallied_roots(h, tallies)
    for row in np.flatnonzero(np.isnan(roots)):
        copies: Counter[float] = Counter()
        for value, times in zip(h.tolist(), tallies[row].tolist(), strict=True):
            copies[value] += times
        roots[row] = certified_root(+copies, Fraction(0))
    return roots


def float_multipliers(samples: ExactValues, target: Fraction) -> Floats:
    """Return the multiplier of each row of a batch that `as_values` has checked, or that was drawn."""
    roots = np.full(len(samples), np.nan)
    if samples.size and (doubles := _in_doubles(samples, target)):
        from ergmlab._numerics.float_roots import float_roots

        *problem, scale = doubles
        roots = float_roots(*problem) * scale
    for row in np.flatnonzero(np.isnan(roots)):
        roots[row] = certified_root(Counter(samples[row].tolist()), target)
    return roots


def _in_doubles(samples: ExactValues, target: Fraction) -> tuple[Floats, float, float, int] | None:
    """Restate the problem in doubles with no value rounded, or return None if that cannot be done.

    The result holds the values, h0 as the sum of two doubles, and the factor by which to multiply the root.
    """
    if samples.dtype.kind == "O":  # Fractions, or integers past 64 bits
        return None
    if samples.dtype.kind == "i":
        least, most = int(samples.min()), int(samples.max())
        if max(most, -least, math.ceil(abs(target))) * target.denominator < _EXACT_IN_DOUBLES:
            # With whole numbers the sum is exact, so a sample whose mean is h0 gives exactly 0.
            scaled = np.multiply(samples, float(target.denominator), order="C")
            return scaled, float(target.numerator), 0.0, target.denominator
        if most - least >= _EXACT_IN_DOUBLES:
            return None
        samples = samples - least
        target -= least
    if abs(target) > 1e300:
        return None
    head = float(target)
    tail = float(target - Fraction(head))
    if target != head and not math.fabs(tail) > 1e-300:  # the second double has underflowed
        return None
    return np.require(samples, np.float64, ["C", "W"]), head, tail, 1
