"""The critical value that the normal limit suggests. It is an approximation, kept to show its real size."""

from __future__ import annotations

import math
from fractions import Fraction
from statistics import NormalDist

import numpy as np
from flint import arb

from ergmlab._numerics.iid_sum import log_sum_exp
from ergmlab._numerics.tilting import root_ball
from ergmlab.exact.sampling_law import LAST_DEPTH, SamplingLaw


def normal_threshold(side: SamplingLaw, alpha: Fraction) -> float | None:
    """Return the upper alpha point of the statistic's normal limit, or None if it has no such limit."""
    z = -NormalDist().inv_cdf(float(alpha)) / math.sqrt(side.n)
    mean, sd = side.sign * float(side.law.mean - side.h0), math.sqrt(side.law.variance)
    if side.statistic == "mean":
        return mean + z * sd
    if abs(mean) <= 1e-15 * sd:
        return z / sd if sd else None
    atoms = side.atoms(LAST_DEPTH)
    h, log_masses = atoms.floats[atoms.floats != 0], atoms.log_masses[atoms.floats != 0]
    if not h.min(initial=0) < 0 < h.max(initial=0):
        return None
    limit = float(root_ball([Fraction(x) for x in h], [arb(x).exp() for x in log_masses]))
    log_squares = log_masses + 2 * np.log(np.abs(h))
    log_spread, log_slope = log_sum_exp(log_squares - 2 * limit * h), log_sum_exp(log_squares - limit * h)
    # The variance is infinite, or out of reach, if the rarest atoms that were kept still count in it.
    rarest = (log_squares - 2 * limit * h)[log_masses < 32 - LAST_DEPTH]
    if (atoms.outside != 0 and rarest.max(initial=-math.inf) > log_spread - 20) or log_spread / 2 - log_slope > 700:
        return None
    return limit + z * math.exp(log_spread / 2 - log_slope)
