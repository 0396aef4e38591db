"""Approximate confidence intervals for a mean count, and for a difference of two."""

from __future__ import annotations

import math

from ergmlab.inference.testing.observations import Observations


def mean_margins(data: Observations, confidence: float) -> tuple[float, float]:
    """Return how far the interval reaches below and above the sample mean.

    Counts are skewed, so each end is the farther of Student's and of Hall's skewness-corrected interval.
    """
    from scipy.special import stdtrit

    n, mean, tail = len(data), data.tally.mean, (1 - confidence) / 2
    room_below, room_above = float(mean - data.floor), float(data.ceiling - mean)
    if len(data.tally.distinct) == 1:
        # No spread to estimate: allow as much unseen mass, at either extreme, as n equal values leave plausible.
        unseen = -math.expm1(math.log(tail) / n)
        return unseen * room_below, unseen * room_above
    h = data.tally.centred(mean)
    scale = float(max(h[-1], -h[0]))
    sd = math.sqrt(data.tally.copies @ (h / scale) ** 2 / (n - 1))
    skew = float(data.tally.copies @ (h / scale / sd) ** 3) / n / math.sqrt(n)
    student = float(stdtrit(n - 1, 1 - tail))
    below, above = (max(student, _hall_quantile(student, sign * skew)) * sd * scale / math.sqrt(n) for sign in (1, -1))
    return min(float(below), room_below), min(float(above), room_above)


def difference_margins(first: Observations, second: Observations, confidence: float) -> tuple[float, float]:
    """Return the margins of the first mean less the second, by adding the two samples' margins in squares."""
    (first_below, first_above), (second_below, second_above) = (mean_margins(x, confidence) for x in (first, second))
    return math.hypot(first_below, second_above), math.hypot(first_above, second_below)


def _hall_quantile(quantile: float, skew: float) -> float:
    """Solve t + skew t^2 / 3 + skew^2 t^3 / 27 + skew / 6 = quantile, where `skew` is the skewness of the mean."""
    shifted = quantile - skew / 6
    root = math.cbrt(1 + skew * shifted)
    return 3 * shifted / (root * root + root + 1)
