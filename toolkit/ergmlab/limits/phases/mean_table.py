"""A base's tilted mean as short polynomials on panels of tilts, for compiled loops."""

from __future__ import annotations

import numpy as np
from numpy.polynomial import chebyshev

from ergmlab._base.arrays import Floats
from ergmlab.errors import ConvergenceError
from ergmlab.measures.base import Measure

_LENGTH = 10
_TOLERANCE = 2e-13
_MAX_PANELS = 200_000
_POINTS = -np.cos(np.linspace(0, np.pi, _LENGTH))
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_POINTS, _LENGTH - 1)).T
_TO_POWERS = np.array([np.pad(chebyshev.cheb2poly([0] * k + [1]), (0, _LENGTH - 1 - k)) for k in range(_LENGTH)])


def mean_table(law: Measure, low: float, high: float) -> Floats:
    """Return one row for each panel between two tilts, in order.

    A row holds the panel's centre, its radius, the cgf at the centre, and the coefficients of the mean in powers of
    (theta - centre) / radius. The mean is monotone and both ends of a panel are fitted, so no step in it is missed.
    """
    edges = np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), 9))
    starts, stops, rows = edges[:-1], edges[1:], []
    while len(starts):
        centres, radii = (starts + stops) / 2, (stops - starts) / 2
        means = law.cgf(centres[:, None] + radii[:, None] * _POINTS, derivative=1)
        if len(starts) > _MAX_PANELS or not np.isfinite(means).all():
            raise ConvergenceError(f"the mean of {law} cannot be tabulated for these coefficients; narrow their range")
        series = (means - means[:, :1]) @ _TO_CHEBYSHEV
        rounding = 2e-15 * np.abs(centres) * (means[:, -1] - means[:, 0]) / radii
        fits = np.abs(series[:, -2:]).sum(axis=1) <= _TOLERANCE * np.abs(means).max(axis=1) + rounding + 1e-305
        powers = series @ _TO_POWERS
        powers[:, 0] += means[:, 0]
        rows.append(np.column_stack([centres, radii, np.zeros(len(centres)), powers])[fits])
        starts, stops = np.append(starts[~fits], centres[~fits]), np.append(centres[~fits], stops[~fits])
    table = np.concatenate(rows)
    table = table[table[:, 0].argsort()]
    table[:, 2] = law.cgf(table[:, 0])
    return table
