"""A function that is known in ball arithmetic, evaluated on arrays of floats to full relative accuracy.

The line is cut into dyadic panels, each with one Taylor polynomial. A panel is built when a point first falls in it,
and is halved until its polynomial converges, stays clear of zero and matches the function at both ends. The panels
depend on the function alone, so no value depends on earlier calls.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from ergmlab._base import progress
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import working_precision
from ergmlab._numerics.series import Series, magnitude

_LENGTH = 24
_TOLERANCE = 1e-13
_MAX_SPREAD = 128  # of the terms' total size over the least value, which multiplies the rounding error
_PRECISIONS = (80, 160, 400, 1200, 4000, 12000)
_HUB_RADII = (4.0, 1.0, 2.0**-2, 2.0**-3, 2.0**-5, 2.0**-8, 2.0**-16)
_CHUNK = 1 << 14
_GRID = np.vander(np.linspace(-1, 1, 33), _LENGTH, increasing=True)


class Hub(NamedTuple):
    """A point, such as a zero of the function, that gets a panel of its own, and the function's series there."""

    origin: arb
    series: Callable[[int], Series]


class _Panel(NamedTuple):
    """On [low, high), the value is 2^exponent times the polynomial in (x - centre - residue) / radius."""

    low: float
    high: float
    centre: float
    residue: float
    radius: float
    exponent: int
    coefficients: Floats


class TaylorTable:
    """Tabulate a function that is smooth between the two ends of `domain`.

    `series(ball, length)` encloses its Taylor coefficients at flint's precision, and `value(x)` rounds it to a float.
    """

    def __init__(
        self,
        series: Callable[[arb, int], Series],
        value: Callable[[float], float],
        domain: tuple[float, float],
        hubs: Iterable[Hub],
    ) -> None:
        self._series, self._value, self._domain = series, lru_cache(maxsize=4096)(value), domain
        self._rejected: set[tuple[float, float]] = set()
        self._hubs: list[_Panel] = []
        for hub in hubs:
            self._add_hub(hub)
        self._panels = [_constant(-math.inf, -math.inf, math.nan), *self._hubs]
        self._pack()

    def __call__(self, points: Floats) -> Floats:
        """Return the values at a flat array of points strictly inside the domain."""
        index = self._lows.searchsorted(points, side="right") - 1
        missing = points >= self._highs[index]
        if missing.any():
            self._cover(np.unique(points[missing]))
            index = self._lows.searchsorted(points, side="right") - 1
        values = np.empty(len(points))
        with np.errstate(over="ignore", under="ignore"):
            for start in range(0, len(points), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                values[chunk] = self._evaluate(points[chunk], index[chunk])
        return values

    def _evaluate(self, points: Floats, index: NDArray[np.intp]) -> Floats:
        step = (points - self._centres[index] - self._residues[index]) / self._radii[index]
        total = self._coefficients[-1][index]
        for row in self._coefficients[-2::-1]:
            total *= step
            total += row[index]
        return np.ldexp(total, self._exponents[index])

    def _pack(self) -> None:
        self._panels.sort(key=lambda panel: panel.low)
        columns = [np.array(column) for column in zip(*self._panels, strict=True)]
        self._lows, self._highs, self._centres, self._residues, self._radii = columns[:5]
        self._exponents, self._coefficients = columns[5].astype(np.intc), np.ascontiguousarray(columns[6].T)

    def _add_hub(self, hub: Hub) -> None:
        centre = float(hub.origin)
        if any(panel.low <= centre < panel.high for panel in self._hubs):
            return
        for radius in _HUB_RADII:
            if panel := self._fit(hub.series, centre, float(hub.origin - centre), radius):
                self._hubs.append(self._clipped(panel, centre))
                return

    def _clipped(self, panel: _Panel, point: float) -> _Panel:
        """Cut a panel back to the stretch around `point` that no hub serves."""
        low = max([panel.low, *(hub.high for hub in self._hubs if hub.high <= point)])
        return panel._replace(low=low, high=min([panel.high, *(hub.low for hub in self._hubs if hub.low > point)]))

    def _cover(self, points: Floats) -> None:
        built, done = [], 0
        with progress.task("Tabulating", len(points)) as advance:
            while done < len(points):
                point = float(points[done])
                built.append(self._clipped(self._panel_at(point), point))
                served = int(points.searchsorted(built[-1].high))
                advance(served - done)
                done = served
        self._panels += built
        self._pack()

    def _panel_at(self, point: float) -> _Panel:
        fraction, exponent = math.frexp(point)
        radius = math.ldexp(1.0, exponent - 3 - (fraction == -0.5))
        while fraction and -1000 < exponent < 1024 and radius > 4 * math.ulp(point):
            centre = (2 * math.floor(point / (2 * radius)) + 1) * radius
            if (centre, radius) not in self._rejected:
                panel = self._fit(partial(self._series, arb(centre)), centre, 0.0, radius)
                if panel := panel or self._saturated(centre, radius):
                    return panel
                self._rejected.add((centre, radius))
            radius /= 2
        return _constant(point, math.nextafter(point, math.inf), self._value(point))

    def _fit(self, series: Callable[[int], Series], centre: float, residue: float, radius: float) -> _Panel | None:
        # An end of the domain is a singularity, as a rule, so a panel near one is not worth trying.
        if not self._domain[0] < centre - 3.5 * radius < centre < centre + 3.5 * radius < self._domain[1]:
            return None
        exponent, coefficients = _scaled(series, radius)
        trimmed = np.trim_zeros(coefficients, "f")
        if len(trimmed):
            values = _GRID[:, : len(trimmed)] @ trimmed
            least = (values * np.sign(trimmed[0])).min()
            if not (
                np.abs(trimmed).sum() < _MAX_SPREAD * least and np.abs(coefficients[-2:]).max() < _TOLERANCE * least
            ):
                return None
        for end in (centre - radius, centre + radius):
            with np.errstate(over="ignore", under="ignore"):
                found = float(np.ldexp(np.polyval(coefficients[::-1], (end - centre - residue) / radius), exponent))
            if not math.isclose(found, self._value(end), rel_tol=_TOLERANCE, abs_tol=1e-322):
                return None
        return _Panel(centre - radius, centre + radius, centre, residue, radius, exponent, coefficients)

    def _saturated(self, centre: float, radius: float) -> _Panel | None:
        """Return a panel on which the function overflows or underflows throughout."""
        low, high = centre - radius, centre + radius
        if abs(centre) < 1 or not self._domain[0] < low < high < self._domain[1]:
            return None
        value = self._value(low)
        if 0 < abs(value) < math.inf or not value == self._value(centre) == self._value(high):
            return None
        with working_precision(_PRECISIONS[0]):
            vanishes = value == 0 and float(self._series(arb(centre, radius), 1)[0].abs_upper()) == 0
        return _constant(low, high, value) if value or vanishes else None


def _constant(low: float, high: float, value: float) -> _Panel:
    return _Panel(low, high, low, 0.0, high - low, 0, np.array([value] + [0.0] * (_LENGTH - 1)))


def _scaled(series: Callable[[int], Series], radius: float) -> tuple[int, Floats]:
    """Return a power of two, and the rest of each term at `radius`, as floats. They are NaN if they are of no use."""
    for precision in _PRECISIONS:
        with working_precision(precision):
            terms = [coefficient * arb(radius) ** k for k, coefficient in enumerate(series(_LENGTH))]
            nonzero = [term for term in terms if not term.is_zero()] or [arb(1)]
            if not all(term.is_finite() for term in terms):
                continue
            if max(term.abs_lower() for term in nonzero) > _MAX_SPREAD * nonzero[0].abs_upper():
                break  # the spread is too large at any precision
            if max(term.rad() for term in nonzero) < nonzero[0].abs_lower() * 2.0**-56:
                exponent = magnitude(nonzero[0])
                unit = arb(2) ** -exponent
                return max(-9999, min(exponent, 9999)), np.array([float(term * unit) for term in terms])
    return 0, np.full(_LENGTH, math.nan)
