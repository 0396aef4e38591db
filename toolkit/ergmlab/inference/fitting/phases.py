"""The phases of a model on n vertices, which a chain started in one of them would never find by itself.

Independent weights of mean u give log Z_n >= beta . S(u) - C(n, 2) h(u), by Gibbs' inequality. Each peak of this
landscape is a phase, and its height is about the log of the phase's weight.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import DegeneracyError
from ergmlab.inference.fitting.data import Data, expansion, quotients
from ergmlab.inference.fitting.newton import Cumulants, distance
from ergmlab.measures.base import Measure
from ergmlab.models.finiteness.directions import colourings
from ergmlab.sampling.tilts import tilt_for_mean

BARRIER = 6.0
"""A dip of this many units of log weight keeps chains on one side."""
IMPLAUSIBLE = 4.0
"""Data this many standard deviations from a phase are not in it."""


@dataclass(frozen=True, eq=False)
class Phase:
    """A peak of the landscape, the range of mean weights that belongs to it, and the peaks beyond a barrier."""

    peak: int
    low: float
    high: float
    rivals: list[int]


@dataclass(frozen=True, eq=False)
class Landscape:
    """Mean weights u on a grid, with their tilts, the statistics S(u) and the costs C(n, 2) h(u)."""

    tilts: Floats
    u: Floats
    statistics: Floats
    cost: Floats

    @classmethod
    def of(cls, data: Data, n: int) -> Landscape:
        tilts, u, rate = _grid_for(data)
        shapes, ways = quotients(data.motifs), expansion(data.motifs).astype(float)
        most = np.array([float(shape.max_count(n)) for shape in shapes])
        if data.is_simple:
            maps = most * u[:, None] ** [shape.n_edges for shape in shapes] @ ways
        else:  # the variances of the weights are left out: they add terms of a lower order in n
            maps = u[:, None] ** [motif.n_edges for motif in data.motifs] * (most @ ways)
        return cls(tilts, u, maps * float(n) ** np.array(data.powers), math.comb(n, 2) * rate)

    def heights(self, beta: Floats) -> Floats:
        return self.statistics @ beta - self.cost

    def phase(self, beta: Floats, mean_weight: float, proposal: Floats | None = None) -> Phase:
        """Return the phase uphill from a mean weight. Its rivals are peaks at `proposal`, if that is given."""
        heights = self.heights(beta)
        start = int(np.abs(self.u - mean_weight).argmin())
        peaks = _peaks(heights)
        rising = start + 1 < len(heights) and heights[start + 1] > heights[start]
        own = min(p for p in peaks if p > start) if rising else max((p for p in peaks if p <= start), default=0)
        low, high, rivals = -math.inf, math.inf, []
        for peak in peaks if proposal is None else _peaks(self.heights(proposal)):
            first, last = sorted((own, peak))
            dip = first + int(heights[first : last + 1].argmin())
            if last - first > 2 and max(heights[own], heights[peak]) - heights[dip] > BARRIER:
                rivals.append(peak)
                low, high = (max(low, self.u[dip]), high) if peak < own else (low, min(high, self.u[dip]))
        return Phase(own, low, high, rivals)

    def log_odds(self, beta: Floats, phase: Phase) -> Floats:
        """Return the log weight of each rival against the phase."""
        heights = self.heights(beta)
        return heights[phase.rivals] - heights[phase.peak]

    def chief_rival(self, beta: Floats, phase: Phase, within: Cumulants) -> tuple[float, float] | None:
        """Return the mean weight and the probability of a rival that adds 1% to a variance, if there is one."""
        for rival, log_odds in sorted(zip(phase.rivals, self.log_odds(beta, phase), strict=True), key=lambda r: -r[1]):
            gap = distance(self.statistics[rival] - within.mean, within.covariance)
            if log_odds + 2 * math.log(gap) > math.log(0.01):
                return float(self.u[rival]), math.exp(-np.logaddexp(0, -log_odds))
        return None


@lru_cache(maxsize=16)
def tilt_grid(base: Measure | None, centre: float) -> tuple[Floats, Floats, Floats]:
    """Return tilts that are close together near the mean `centre`, their means u, and the rate function h(u)."""
    if base is None:
        tilts = np.linspace(-20, 20, 801)
        u = 1 / (1 + np.exp(-tilts))
        return tilts, u, tilts * u - np.logaddexp(0, tilts)
    middle = tilt_for_mean(base, centre)
    steps = np.sinh(np.linspace(-6, 6, 481)) / math.sqrt(base.cgf(middle, derivative=2))
    room = np.where(steps < 0, middle - float(base.cgf_domain[0]), float(base.cgf_domain[1]) - middle)
    tilts = middle + steps / (1 + np.abs(steps) / room)
    with np.errstate(over="ignore", invalid="ignore"):
        u = base.cgf(tilts, derivative=1)
        rate = tilts * u - base.cgf(tilts)
    kept = (np.abs(u) < 1e6 * (abs(centre) + 1)) & np.isfinite(rate)
    kept[1:] &= np.diff(np.where(kept, u, 0)) > 1e-11 * np.abs(np.where(kept, u, 0)[1:])
    return tilts[kept], u[kept], rate[kept]


def judge_phases(
    data: Data, beta: Floats, own_weight: float, rival: tuple[float, float], gap: Floats, covariance: Floats
) -> str:
    """Refuse a fit whose data lie between two phases; if they lie in one, return a note.

    `gap` is the observed total less its mean in the phase nearest to the data, where its `covariance` is taken.
    """
    kind = "density" if data.is_simple else "mean weight"
    phases = (
        f"two phases, one of {kind} {own_weight:.3g} and one of {kind} {rival[0]:.3g}, the second with a probability "
        f"of about {rival[1]:.2g}"
    )
    apart = distance(gap, covariance)
    if apart <= IMPLAUSIBLE:
        return (
            f"The fitted model is degenerate: it has {phases}. The data lie in the first, {apart:.1f} standard "
            "deviations from its mean. Simulation from this model can give graphs unlike the data."
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        worst = int(np.nan_to_num(np.abs(gap) / np.sqrt(covariance.diagonal())).argmax())
    raise DegeneracyError(
        f"no fit: the model is degenerate. At the estimate, {coefficient_text(data, beta)}, it has {phases}, "
        f"and the data ({kind} {data.mean_weight:.3g}) lie between them, with too {'many' if gap[worst] > 0 else 'few'}"
        f" copies of {data.names[worst]} for the first ({apart:.3g} standard deviations away). No graph that it gives "
        "looks like the data; choose other motifs",
        beta,
    )


def require_no_blocks(data: Data, beta: Floats, n: int, ceiling: float) -> None:
    """Refuse a plain model in which graphs made of independent sets outweigh all that the chains saw, `ceiling`."""
    if not data.is_simple or all(value >= 0 or m.n_edges == 1 for m, value in zip(data.motifs, beta, strict=True)):
        return
    _, u, rate = _grid_for(data)
    shapes, theta = quotients(data.motifs), data.count_map(n).astype(float) @ beta
    for blocks in range(2, min(n, max(motif.n_vertices for motif in data.motifs))):
        # Each vertex picks a block at random, and only pairs in different blocks can be edges.
        kept = [shape.max_count(n) * colourings(shape, blocks) / blocks**shape.n_vertices for shape in shapes]
        energy = (u[:, None] ** [shape.n_edges for shape in shapes] * kept) @ theta
        if (energy - math.comb(n, 2) * (rate + (rate[0] - rate) / blocks)).max() > ceiling:
            raise DegeneracyError(
                f"no fit: the model is degenerate. At the estimate, {coefficient_text(data, beta)}, it has two phases: "
                f"graphs like the data, and heavier ones that split into {blocks} blocks; choose other motifs",
                beta,
            )


def coefficient_text(data: Data, beta: Floats) -> str:
    return ", ".join(f"{name} {value:.6g}" for name, value in zip(data.names, beta, strict=True))


def _grid_for(data: Data) -> tuple[Floats, Floats, Floats]:
    """The counting measure's grid has no centre, so all plain fits share one entry of the cache."""
    return tilt_grid(data.base, data.mean_weight if data.base else 0.5)


def _peaks(heights: Floats) -> list[int]:
    padded = np.concatenate([[-math.inf], heights, [-math.inf]])
    return list(np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:])).tolist())
