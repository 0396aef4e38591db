"""A base's tilted mean u(theta) as short polynomials on panels of tilts, for compiled loops.

The mean is interpolated at Chebyshev points on each panel, and a panel is halved until its last two Chebyshev
coefficients are negligible. The mean is monotone and both ends of a panel are fitted, so no step in it is missed.
"""

from __future__ import annotations

import math
from itertools import product

import numpy as np
from numpy.polynomial import chebyshev

from ergmlab._base.arrays import Floats
from ergmlab.errors import ConvergenceError
from ergmlab.limits.phases.family import Family
from ergmlab.limits.scalar.solver import solve
from ergmlab.limits.scalar.tails import mean_at_last_tilt
from ergmlab.measures.base import Measure

_LENGTH = 10
_TOLERANCE = 2e-13  # relative; it leaves two digits for the diagram's own arithmetic
_MAX_PANELS = 200_000
_LARGEST_TILT = 1e12  # beyond this, a float cannot place a tilt well enough
_LARGEST_POWER = 1e250  # of u, so that its products stay finite
_POINTS = -np.cos(np.linspace(0, np.pi, _LENGTH))
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_POINTS, _LENGTH - 1)).T
_TO_POWERS = np.array([np.pad(chebyshev.cheb2poly([0] * k + [1]), (0, _LENGTH - 1 - k)) for k in range(_LENGTH)])


def covering_table(family: Family, beta1: Floats, beta2: Floats) -> Floats | None:
    """Tabulate the tilts that are stationary anywhere in the rectangle around some coefficients, if floats can."""
    law = family.law
    if any(mean_at_last_tilt(law, side) is not None for side in (0, 1)):  # h has a linear part, which no tilt reaches
        return None
    tilts = _extreme_tilts(family, beta1, beta2)
    if tilts is None:
        return None
    low = float(tilts.min())
    high = float(tilts.max())
    size = max(-low, high)
    room = low - float(law.cgf_domain[0]), float(law.cgf_domain[1]) - high
    if not (size < _LARGEST_TILT and min(room) > size / _LARGEST_TILT):
        return None
    left, right = (min(abs(end) / 1000 + 1e-9, gap / 2) for end, gap in zip((low, high), room, strict=True))
    return mean_table(law, low - left, high + right)


def _extreme_tilts(family: Family, beta1: Floats, beta2: Floats) -> Floats | None:
    """The stationarity equation is linear in the coefficients, so the corners of the rectangle bound its roots."""
    law = family.law
    edges = family.edges
    corners = set(product((float(beta1.min()), float(beta1.max())), (float(beta2.min()), float(beta2.max()))))
    if law.is_bounded:  # a stationary tilt is 2 P'(u), which is extreme at an end of the support or at 0
        means = np.array([-math.inf, 0, math.inf]).clip(float(law.support[0]), float(law.support[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array([2 * a + 2 * edges * b * means ** (edges - 1) for a, b in corners])
    solutions = [solve(family.problem(a, b)) for a, b in corners]
    points = [point for solution in solutions for point in solution.points]
    if any(solution.is_flat or not solution.maximizers for solution in solutions):
        return None
    if any(abs(point.u) ** edges > _LARGEST_POWER for point in points):
        return None
    return np.array([float(point.theta) for point in points])


def mean_table(law: Measure, low: float, high: float) -> Floats:
    """Return one row for each panel between two tilts, in order.

    A row holds the panel's centre, its radius, the cgf at the centre, and the coefficients of the mean in powers of
    (theta - centre) / radius.
    """
    cuts = np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), 9))  # even near 0, and geometric far out
    starts = cuts[:-1]
    stops = cuts[1:]
    rows = []
    while len(starts):
        centres = (starts + stops) / 2
        radii = (stops - starts) / 2
        means = law.cgf(centres[:, None] + radii[:, None] * _POINTS, derivative=1)
        if len(starts) > _MAX_PANELS or not np.isfinite(means).all():
            raise ConvergenceError(f"the mean of {law} cannot be tabulated for these coefficients; narrow their range")
        series = (means - means[:, :1]) @ _TO_CHEBYSHEV
        rounding = 2e-15 * np.abs(centres) * (means[:, -1] - means[:, 0]) / radii  # of the tilts themselves
        fits = np.abs(series[:, -2:]).sum(axis=1) <= _TOLERANCE * np.abs(means).max(axis=1) + rounding + 1e-305
        powers = series @ _TO_POWERS
        powers[:, 0] += means[:, 0]
        rows.append(np.column_stack([centres, radii, np.zeros(len(centres)), powers])[fits])
        starts = np.append(starts[~fits], centres[~fits])
        stops = np.append(centres[~fits], stops[~fits])
    table = np.concatenate(rows)
    table = table[table[:, 0].argsort()]
    table[:, 2] = law.cgf(table[:, 0])
    return table
