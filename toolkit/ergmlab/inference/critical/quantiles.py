"""Upper quantiles of a law that is known only by draws from it, or by its cumulants."""

from __future__ import annotations

import math
from fractions import Fraction
from statistics import NormalDist

import numpy as np
from scipy import special

from ergmlab._base.arrays import Floats

_MISS = 0.025  # the chance that each end of an interval is on the wrong side


def simulated_quantile(draws: Floats, alpha: Fraction) -> tuple[float, tuple[float, float]]:
    """Return a threshold that one more draw exceeds with chance at most alpha, and an interval for the exact one.

    The number of draws below the exact quantile is binomial, or fewer, and the number up to it is that or more. So two
    order statistics enclose it, whatever the law, atoms included.
    """
    size = len(draws)
    ordered = np.concatenate([[-np.inf], np.sort(draws), [np.inf]])  # so that rank k is at position k
    rank = math.ceil((size + 1) * (1 - alpha))
    at_most = special.bdtr(np.arange(size + 1), size, float(1 - alpha))
    lowest = int(np.searchsorted(at_most, _MISS, side="right"))
    highest = int(np.searchsorted(at_most, 1 - _MISS)) + 1
    return float(ordered[rank]), (float(ordered[min(lowest, rank)]), float(ordered[max(highest, rank)]))


def cornish_fisher(skewness: float, excess_kurtosis: float, alpha: Fraction) -> tuple[float, float]:
    """Return the standardised upper quantile from the inverted Edgeworth series, and the size of its last terms."""
    z = -NormalDist().inv_cdf(float(alpha))
    first_order = (z**2 - 1) * skewness / 6
    from_kurtosis = (z**3 - 3 * z) * excess_kurtosis / 24
    from_skewness = -(2 * z**3 - 5 * z) * skewness**2 / 36
    return z + first_order + from_kurtosis + from_skewness, abs(from_kurtosis) + abs(from_skewness)
