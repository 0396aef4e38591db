"""Confidence intervals that stop where another phase takes over.

Within the phase of the data the log-likelihood is nearly quadratic, and its profile gives Wald's interval. But Wald's
interval can reach coefficients at which another phase outweighs that one, and the likelihood falls off a cliff. So the
search for phases is made at each end. A phase's lower bound on log Z_n is linear in the coefficients, and so shows a
half-space to lie outside the likelihood region. The end is found again in what is left of Wald's ellipsoid.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import ErgmlabError
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.domain import is_finite
from ergmlab.inference.fitting.searching import heaviest_at

_MOST_CUTS = 5


@dataclass(frozen=True, eq=False)
class Profile:
    """A maximum likelihood fit, with log Z_n and the mean statistics there in the group of the largest graphs."""

    data: Data
    beta: Floats
    covariance: Floats
    log_z: float
    mean: Floats
    _found: dict[tuple[bytes, float], float] = field(default_factory=dict)

    def reach(self, contrast: Floats, z: float) -> float:
        """Return the share of Wald's margin by which contrast . beta can rise within the likelihood region."""
        key = (contrast / np.abs(contrast).max()).round(12).tobytes(), z
        if key not in self._found:
            self._found[key] = self._reach(contrast, z)
        return self._found[key]

    def _reach(self, contrast: Floats, z: float) -> float:
        # In these coordinates Wald's ellipsoid is the unit ball.
        root = z * np.linalg.cholesky(self.covariance)
        aim = contrast @ root / np.linalg.norm(contrast @ root)
        point = aim
        normals: list[Floats] = []
        levels: list[float] = []
        while len(levels) < _MOST_CUTS and (cut := self._cut(root @ point, z**2 / 2)):
            normals.append(cut[0] @ root)
            levels.append(cut[1])
            point = _furthest(aim, np.array(normals), np.array(levels))
        return float(aim @ point) if levels else 1.0

    def _cut(self, change: Floats, allowed: float) -> tuple[Floats, float] | None:
        """If the likelihood surely falls by twice what is allowed, return a half-space normal . change <= level."""
        data = self.data
        group = data.groups[-1]
        beta = self.beta + change
        if not is_finite(data, beta):
            return None
        try:
            heaviest = heaviest_at(data, group, beta)
        except ErgmlabError:
            return None
        if heaviest is None:
            return None
        # By convexity, the graphs of other groups can only add to the fall.
        normal = group.copies * (heaviest.statistics - self.mean)
        at_estimate = min(0.0, group.copies * (heaviest.bound(self.beta) - self.log_z))
        return (normal, allowed - at_estimate) if at_estimate + normal @ change > 2 * allowed else None


def _furthest(aim: Floats, normals: Floats, levels: Floats) -> Floats:
    """Maximise aim . x over the unit ball with normals @ x <= levels, trying each set of active constraints."""
    lengths = np.linalg.norm(normals, axis=1)
    normals, levels = normals / lengths[:, None], levels / lengths
    best = np.zeros(len(aim))
    for size in range(1, min(len(aim), len(levels)) + 1):
        for active in map(list, combinations(range(len(levels)), size)):
            solver = np.linalg.pinv(normals[active])
            point = solver @ levels[active]
            along = aim - solver @ (normals[active] @ aim)
            if point @ point < 1 and np.linalg.norm(along) > 1e-9:
                point = point + along * math.sqrt((1 - point @ point) / (along @ along))
            if point @ point <= 1 + 1e-9 and (normals @ point <= levels + 1e-9).all() and aim @ point > aim @ best:
                best = point
    return best
