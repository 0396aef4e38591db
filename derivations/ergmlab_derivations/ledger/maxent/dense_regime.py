"""Events about the multiplier where C(m, 2) = o(log n), which no simulation can reach.

The checks take m = 5 to 8 vertices, where the law of a count is known exactly, and an n that grows fast enough. They
bound the chance that an event fails, and require that bound to vanish.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import ergmlab as el
from ergmlab._base.arrays import Floats
from ergmlab.claims.claim import Finding
from ergmlab_derivations.derive.dense_multiplier import chebyshev_bound
from ergmlab_derivations.ledger.maxent.shared import listed_law

SIZES = (5, 6, 7, 8)
DENSE = "Independent graphs from a ferromagnetic, subcritical ERGM on m vertices, with C(m, 2) = o(log n)."
REACH = (
    "No simulation reaches this regime, where m = 10 needs n >> e^45. The checks bound the chances from the exact laws "
    "for m = 5 to 8, with log n = C(m, 2)^(3/2)."
)
_NEGLIGIBLE = 1e-20

Window = Callable[[int], tuple[float, float]]
"""The ends of an interval, for each number of vertices."""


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
    """Return lambda_m, in the dense scale, which is m^(v-2) times the raw one."""
    return el.population_multiplier(setting.motif, setting.model(m), setting.h0(m)).dense


@cache
def limit_root(setting: Setting) -> float:
    """Return lambda°, the minimiser of g. The model's number of vertices plays no part."""
    return el.dense_multiplier_limit(setting.motif, setting.model(8), setting.p0).value


@cache
def _centred_law(setting: Setting, m: int) -> tuple[Floats, Floats]:
    counts, chances = listed_law(setting.motif, setting.model(m))
    dense_scale = m ** (el.as_motif(setting.motif).n_vertices - 2)
    return (counts - float(setting.h0(m))) / dense_scale, chances


def chance_outside(setting: Setting, m: int, low: float = -math.inf, high: float = math.inf) -> float:
    """Bound the chance that the dense multiplier of `regime_samples` graphs is not between `low` and `high`."""
    return chebyshev_bound(*_centred_law(setting, m), regime_samples(m), low, high)


def vanishes(bound: Callable[[int], float]) -> Finding:
    """Find that a bound on a chance falls with m, and ends negligible."""
    bounds = [bound(m) for m in SIZES]
    listed = ", ".join(f"{value:.1e} at m = {m}" for m, value in zip(SIZES, bounds, strict=True))
    return Finding(bounds == sorted(bounds, reverse=True) and bounds[-1] < _NEGLIGIBLE, listed)


def becomes_certain(fails: Callable[[int], float], occurs: Callable[[int], float]) -> Finding:
    """Decide whether an event's chance tends to 1, given upper bounds on the chances that it fails and that it occurs.

    A bound that does not vanish shows nothing, so the finding is False only if the second one vanishes.
    """
    if (found := vanishes(fails)).holds:
        return Finding(True, f"the chance that it fails is at most {found.detail}")
    if (found := vanishes(occurs)).holds:
        return Finding(False, f"the chance that it occurs is at most {found.detail}")
    return Finding(None, "neither bound vanishes")


def falls_within(setting: Setting, window: Window) -> Finding:
    """Decide whether the multiplier lies in a window with a chance that tends to 1."""

    def inside(m: int) -> float:
        low, high = window(m)
        above_low = chance_outside(setting, m, high=low) if math.isfinite(low) else 1
        below_high = chance_outside(setting, m, low=high) if math.isfinite(high) else 1
        return min(above_low, below_high)

    return becomes_certain(lambda m: chance_outside(setting, m, *window(m)), inside)
