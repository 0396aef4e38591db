"""Calibration when the null gives only the mean h0: a bootstrap where the data allow it, else a valid bound."""

from __future__ import annotations

import math
import sys
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import to_choice
from ergmlab.errors import InputError
from ergmlab.inference.testing.calibration import Alternative, Calibration, choose_tail, monte_carlo, resample_count
from ergmlab.inference.testing.observations import Observations

MIN_ON_EACH_SIDE = 10
"""With fewer values on a side of h0, the bootstrap misses a skewed law's long tail and rejects too often."""

_STAKES = np.array([1, 7 / 8, 3 / 4, 1 / 2, 1 / 4, 1 / 8])
_SHARES = np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.1])


def calibrate_by_mean(
    data: Observations,
    h0: Fraction,
    alternative: Alternative,
    method: str,
    n_resamples: int | None,
    rng: np.random.Generator,
) -> Calibration:
    method = to_choice(method, "with only a mean as the null, method", ("auto", "bootstrap", "bound"))
    if not data.floor <= h0 <= data.ceiling:
        raise InputError(f"a {data.quantity} lies between {data.floor} and {data.ceiling}, so its mean cannot be {h0}")
    obstacle = _bootstrap_obstacle(data, h0)
    if method == "bootstrap" and obstacle:
        raise InputError(f"{obstacle}; use method='auto', or give a null model")
    if method == "bound" or obstacle:
        return _betting_bound(data, h0, alternative, obstacle)
    return _bootstrap(data, h0, alternative, n_resamples, rng)


def _bootstrap_obstacle(data: Observations, h0: Fraction) -> str | None:
    """Say why the bootstrap cannot be trusted on these data, if it cannot."""
    h, copies = data.tally.centred(h0), data.tally.copies
    below, above = copies[h < 0].sum(), copies[h > 0].sum()
    if min(below, above) >= MIN_ON_EACH_SIDE:
        return None
    return f"the bootstrap needs {MIN_ON_EACH_SIDE} values on each side of h0, not {below} below and {above} above"


def _bootstrap(
    data: Observations, h0: Fraction, alternative: Alternative, n_resamples: int | None, rng: np.random.Generator
) -> Calibration:
    """Compare the studentised mean with its law under two resampling schemes, and keep the larger p-value.

    One reweights the sample to mean h0, the other shifts it there. On skewed counts the first alone rejects up to 7%
    in the lower tail.
    """
    tally, n = data.tally, len(data)
    observed = _cosine(tally.copies[None], tally.centred(h0))

    def calibrate(h: NDArray[np.float64], weights: NDArray[Any]) -> Calibration:
        def replicate(size: int) -> NDArray[np.bool_]:
            gap = _cosine(rng.multinomial(n, weights / weights.sum(), size), h) - observed
            return np.array([gap >= -1e-11, gap <= 1e-11])

        basis = "the studentised mean, under the more cautious of two resampling schemes; the level is approximate"
        return monte_carlo(replicate, resample_count(n_resamples, len(h)), len(h), alternative, "bootstrap", basis)

    tilted = calibrate(tally.centred(h0), np.bincount(tally.positions, data.weights(h0)))
    shifted = calibrate(tally.centred(tally.mean), tally.copies)
    return max(tilted, shifted, key=lambda calibration: calibration.pvalue or 0)


def _cosine(copies: NDArray[np.int64], h: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return sum h / |h| for each resample. It rises with Student's t, but stays finite on a constant resample."""
    h = h / np.abs(h).max()
    length = np.sqrt(copies @ h**2)
    return np.divide(copies @ h, length, out=np.zeros(len(copies)), where=length > 0)


def _betting_bound(data: Observations, h0: Fraction, alternative: Alternative, obstacle: str | None) -> Calibration:
    """Return a p-value that holds for every law of mean h0 on the data's range, or none if that range is open."""
    greater, less = _bound(data, h0, data.floor), _bound(data, h0, data.ceiling)
    tail, factor = choose_tail(greater, less, alternative)
    upwards = data.tally.mean >= h0 if alternative == "two-sided" else alternative == "greater"
    cause = f"{obstacle}; " if obstacle else ""
    if (data.floor if upwards else data.ceiling) in (-math.inf, math.inf):
        return Calibration(
            pvalue=None,
            method="none",
            basis=f"{cause}with no {'lower' if upwards else 'upper'} limit on the values, one rare value could restore "
            "the mean, so no valid p-value exists. Give a null model or law in place of h0",
        )
    return Calibration(
        pvalue=min(1.0, factor * tail),
        method="bound",
        basis=f"{cause}this bound holds for every law with mean h0 and values from {data.floor} to {data.ceiling}, "
        "so it is cautious. A null model gives more power",
    )


def _bound(data: Observations, h0: Fraction, edge: Fraction | float) -> float:
    """Apply Markov's inequality to an average of the products of 1 + stake (x - h0) / (h0 - edge).

    Under the null each factor has mean 1, and none is negative as no value lies beyond the edge.
    """
    if edge in (-math.inf, math.inf):
        return 1.0
    if edge == h0:
        return 1.0 if data.tally.distinct == [h0] else sys.float_info.min
    with np.errstate(divide="ignore"):
        log_wealth = np.log1p(np.outer(_STAKES, data.tally.centred(h0) / float(h0 - edge))) @ data.tally.copies
    log_average = float(np.logaddexp.reduce(np.log(_SHARES) + log_wealth))
    return max(math.exp(-max(log_average, 0.0)), sys.float_info.min)
