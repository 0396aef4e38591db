"""The tilted base in floats. The base at tilt theta has its density multiplied by e^(theta x), and is normalised."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

from ergmlab._base.arguments import to_fraction
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import working_precision
from ergmlab._base.resources import require_running
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import is_simple

_BITS = 64  # a float's 53, and a few to spare
_BLOCK = 1 << 17


@lru_cache(maxsize=1024)
def cumulants(measure: Measure, tilt: float) -> tuple[float, float, float]:
    """Return the log of the base's total mass after multiplying by e^(tilt x), and the tilted mean and variance."""
    if measure.is_counting:
        log_mass = float(np.logaddexp(0, tilt))
        return log_mass, math.exp(tilt - log_mass), math.exp(tilt - 2 * log_mass)
    with working_precision(_BITS):
        log_mass, mean, variance = map(float, measure.cgf_balls(arb(tilt), 2))
    return log_mass, mean, max(variance, 0.0)


def tilt_for_mean(measure: Measure, mean: float) -> float:
    """Return the tilt of the base that has this mean, or 0 at an end of the support, where none has."""
    if measure.is_counting:
        return math.log(mean / (1 - mean)) if 0 < mean < 1 else 0.0
    tilt = float(measure.rate(mean, derivative=1))
    return tilt if math.isfinite(tilt) else 0.0


def tilted_draws(measure: Measure, tilts: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Return `size` independent draws in a row for each tilt."""
    draws = np.empty((len(tilts), size))
    for tilt in np.unique(tilts):  # drawing at one tilt is twice as fast as at an array of them
        rows = tilts == tilt
        draws[rows] = _draws_in_blocks(measure, np.array(tilt), (rows.sum(), size), rng)
    return draws


def draws_by_pair(measure: Measure, tilts: Floats, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    """Return independent draws [graphs, pairs], at one tilt or at a tilt for each pair."""
    if is_simple(measure):
        return (rng.random(shape) < to_chances(tilts + log_odds(measure))).astype(float)
    return _draws_in_blocks(measure, tilts, shape, rng)


def _draws_in_blocks(measure: Measure, tilts: Floats, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    """Draw at one tilt, or at one for each column. Long rows are drawn in parts, between which Ctrl-C can act."""
    if shape[1] <= _BLOCK:
        each = np.broadcast_to(tilts, shape) if tilts.ndim else tilts
        return np.asarray(measure.draw_tilted(each, shape, rng), float)
    draws = np.empty(shape)
    for start in range(0, shape[1], _BLOCK):
        require_running()
        block = draws[:, start : start + _BLOCK]
        own_tilts = tilts[start : start + _BLOCK] if tilts.ndim else tilts
        block[:] = _draws_in_blocks(measure, own_tilts, block.shape, rng)
    return draws


def log_ratios(measure: Measure, new: Floats, old: Floats) -> Floats:
    """Return each row's log density ratio, or -inf if a weight lies where the density is 0 or infinite."""
    with np.errstate(invalid="ignore"):
        ratios = (measure.log_density(new) - measure.log_density(old)).sum(axis=1)
    return np.where(np.isfinite(ratios), ratios, -np.inf)


def log_odds(measure: Measure) -> float:
    """Return the log odds of a base on 0 and 1, without rounding a probability that is near either end."""
    if measure.is_counting:
        return 0.0
    no_edge, edge = (to_fraction(mass, "the base") for mass in measure.end_masses)
    odds = edge / no_edge
    return math.log(odds.numerator) - math.log(odds.denominator)


def to_chances(log_odds: ArrayLike) -> Floats:
    """Return the probabilities that have these log odds, without overflow."""
    return np.exp(-np.logaddexp(0, np.negative(log_odds)))
