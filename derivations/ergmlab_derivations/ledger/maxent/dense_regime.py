"""Bounds on the multiplier's tails where C(m, 2) = o(log n), which no simulation can reach.

The multiplier exceeds c exactly when a sum of n independent terms h exp(-c h) is positive. Chebyshev's inequality
bounds that chance from the exact law of one count, however large n is.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

import ergmlab as el
from ergmlab.claims.claim import Finding

SIZES = (5, 6, 7, 8)
DENSE = "Independent graphs from a ferromagnetic, subcritical ERGM on m vertices, with C(m, 2) = o(log n)."
REACH = (
    "No simulation reaches this regime, where m = 10 needs n >> e^45. The checks bound the chances from the exact laws "
    "for m = 5 to 8, with log n = C(m, 2)^(3/2)."
)


def regime_samples(m: int) -> float:
    """Return a number of graphs that grows fast enough for the dense theorems."""
    return math.exp(math.comb(m, 2) ** 1.5)


@dataclass(frozen=True)
class Setting:
    """Graphs from G(m, p), or from the edge-triangle model with two coefficients, centred at the mean in G(m, p0)."""

    truth: str | tuple[str, str]
    p0: str = "1/2"
    motif: str = "triangle"

    def model(self, m: int) -> el.ErdosRenyi | el.ERGM:
        if isinstance(self.truth, str):
            return el.ErdosRenyi(m, self.truth)
        return el.ERGM({"edge": self.truth[0], "triangle": self.truth[1]}, m)

    def h0(self, m: int) -> Fraction:
        return el.count_law(self.motif, el.ErdosRenyi(m, self.p0)).mean


NULL = Setting("1/2")
SPARSER = Setting("2/5")
SAME_LIMIT = Setting(("-3/20", "1/5"))
"""Its edge density tends to 1/2, so lambda° is 0, yet its mean count is below the null's at every size."""


@cache
def population_root(setting: Setting, m: int) -> float:
    """Return lambda_m, in dense scale."""
    return el.population_multiplier(setting.motif, setting.model(m), setting.h0(m)).dense


@cache
def limit_root(setting: Setting) -> float:
    """Return lambda°, the minimiser of g."""
    return el.dense_multiplier_limit(setting.motif, setting.model(8), setting.p0).value


@cache
def is_critical_point(density: str) -> Finding:
    """Decide whether g is stationary at its minimiser, for triangles in G(m, density) against p0 = 1/2."""
    setting, step = Setting(density), Fraction(1, 10**6)
    root, model = Fraction(limit_root(setting)), setting.model(8)
    left, middle, right = (
        el.dense_multiplier_objective(setting.motif, model, setting.p0, root + k * step).value for k in (-1, 0, 1)
    )
    slopes = (middle - left) / step, (right - middle) / step
    detail = f"at its minimiser {float(root):.6f}, g has the one-sided slopes {slopes[0]:.4g} and {slopes[1]:.4g}"
    return Finding(max(map(abs, slopes)) < 1e-6, detail)


@cache
def _centred_law(setting: Setting, m: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    law, h0 = el.count_law(setting.motif, setting.model(m), digits=20), setting.h0(m)
    h = np.array([float(value - h0) for value in law.values]) / m ** (el.as_motif(setting.motif).n_vertices - 2)
    return h, np.array(law.probabilities, dtype=float)


def chance_outside(setting: Setting, m: int, low: float = -math.inf, high: float = math.inf) -> float:
    """Bound the chance that the dense multiplier of `regime_samples` graphs is not between `low` and `high`."""
    h, chances = _centred_law(setting, m)
    bound = 0.0
    for side, end in ((1, low), (-1, high)):
        if math.isfinite(end):
            terms = side * h * np.exp(-end * h)
            mean = float(chances @ terms)
            bound += float(chances @ (terms - mean) ** 2) / (regime_samples(m) * mean**2) if mean > 0 else 1
    return min(1.0, bound)


def becomes_certain(fails: Callable[[int], float], occurs: Callable[[int], float] = lambda _m: 1) -> Finding:
    """Decide whether an event's chance tends to 1, given upper bounds on the chances that it fails and that it occurs.

    A bound that does not vanish shows nothing, so the finding is False only if the second one vanishes.
    """
    for holds, chance, word in ((True, fails, "fails"), (False, occurs, "occurs")):
        bounds = [chance(m) for m in SIZES]
        if bounds == sorted(bounds, reverse=True) and bounds[-1] < 1e-20:
            listed = ", ".join(f"{bound:.1e} at m = {m}" for m, bound in zip(SIZES, bounds, strict=True))
            return Finding(holds, f"the chance that it {word} is at most {listed}")
    return Finding(None, "neither bound vanishes")


def falls_within(setting: Setting, window: Callable[[int], tuple[float, float]]) -> Finding:
    """Decide whether the multiplier lies in a window with a chance that tends to 1."""

    def inside(m: int) -> float:
        low, high = window(m)
        below = chance_outside(setting, m, high=low) if math.isfinite(low) else 1
        return min(below, chance_outside(setting, m, low=high) if math.isfinite(high) else 1)

    return becomes_certain(lambda m: chance_outside(setting, m, *window(m)), inside)
