"""The tilted base in floats. Its cumulants, draws and log ratios are safe to take in several threads."""

from __future__ import annotations

import math
from functools import lru_cache
from threading import Lock

import numpy as np
from flint import arb, ctx

from ergmlab._base.arguments import to_fraction
from ergmlab._base.arrays import Floats
from ergmlab.measures.base import Measure

_precision = Lock()  # flint's precision belongs to the whole process


@lru_cache(maxsize=1024)
def cumulants(base: Measure | None, tilt: float) -> tuple[float, float, float]:
    """Return the log of a weight's total mass at a tilt, its mean and its variance. None is the counting measure."""
    if base is None:
        total = float(np.logaddexp(0, tilt))
        return total, math.exp(tilt - total), math.exp(tilt - 2 * total)
    with _precision, ctx.workprec(64):
        total, mean, variance = map(float, base.cgf_balls(arb(tilt), 2))
    return total, mean, max(variance, 0.0)


def tilt_for_mean(base: Measure | None, mean: float) -> float:
    """Return the tilt of the base that has this mean, or 0 at an end of the support, where none has."""
    if base is None:
        return math.log(mean / (1 - mean)) if 0 < mean < 1 else 0.0
    tilt = float(base.rate(mean, derivative=1))
    return tilt if math.isfinite(tilt) else 0.0


def tilted_draws(base: Measure, tilts: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Return `size` independent draws in a row for each tilt."""
    draws = np.empty((len(tilts), size))
    for tilt in np.unique(tilts):
        rows = tilts == tilt
        with _precision:
            draws[rows] = base.draw_tilted(np.array(tilt), (rows.sum(), size), rng)  # one tilt is twice as fast
    return draws


def log_ratios(base: Measure, new: Floats, old: Floats) -> Floats:
    """Return each row's log density ratio, or -inf if a weight lies where the density is 0 or infinite."""
    with _precision, np.errstate(invalid="ignore"):
        ratios = (base.log_density(new) - base.log_density(old)).sum(axis=1)
    return np.where(np.isfinite(ratios), ratios, -np.inf)


def log_odds(base: Measure | None) -> float:
    """Return the log odds of a base on 0 and 1, without rounding a probability that is near either end."""
    if base is None:
        return 0.0
    odds = to_fraction(base.end_masses[1], "the base") / to_fraction(base.end_masses[0], "the base")
    return math.log(odds.numerator) - math.log(odds.denominator)
