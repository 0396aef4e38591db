"""Whole curves of the edge + motif family: coexistence, the spinodals and the edge of the subcritical region."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arguments import to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.resources import require_memory
from ergmlab._base.result import Result, show
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motifs import MotifLike
from ergmlab.limits.phases.critical_points import CriticalPoint, critical_points, family_motif
from ergmlab.limits.phases.diagram import covering_table, to_axis
from ergmlab.limits.phases.transition import Transition
from ergmlab.limits.phases.triple_points import triple_points
from ergmlab.limits.rules import scalar_status_grid
from ergmlab.measures.base import Measure
from ergmlab.models.finiteness.growth import law_of

if TYPE_CHECKING:
    from ergmlab.limits.phases.branches import Nodes

_BESIDE = 1e-6  # the share of beta2 by which a curve stops short of a critical or triple point


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Curve(Result):
    """Points of one curve, in order of beta2, each with the `status` that `phase_diagram` would give.

    On a curve of coexistence, `u_low` and `u_high` are the two phases. On a spinodal, both are the mean at which a
    local maximum is born.
    """

    beta1: Floats
    beta2: Floats
    u_low: Floats
    u_high: Floats
    status: Any

    def _title(self) -> str:
        return f"Curve of {len(self.beta2)} points"

    def _rows(self) -> list[tuple[str, object]]:
        return [(name, (float(self.beta1[i]), float(self.beta2[i]))) for name, i in (("from", 0), ("to", -1))]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PhaseCurves(Result):
    """The landmarks in a window of coefficients.

    Attributes
    ----------
    coexistence, spinodals : tuple of Curve
        Where the global maximiser jumps, and where a local one is born.
    subcritical_boundary : tuple of Curve
        The parts of the spinodals that have a single fixed point on one side.
    """

    coexistence: tuple[Curve, ...]
    spinodals: tuple[Curve, ...]
    subcritical_boundary: tuple[Curve, ...]
    critical_points: tuple[CriticalPoint, ...]
    triple_points: tuple[Transition, ...]
    method: str = "curves in floats, to 1e-9 in beta1; critical and triple points certified"

    def _title(self) -> str:
        return "Phase curves"

    def _rows(self) -> list[tuple[str, object]]:
        points: dict[str, Any] = {"critical point": self.critical_points, "triple point": self.triple_points}
        return [
            ("curves of coexistence", len(self.coexistence)),
            ("spinodals", len(self.spinodals)),
            *((name, f"({show((p.beta1, p.beta2))})") for name, found in points.items() for p in found),
            ("method", self.method),
        ]


def phase_curves(
    motif: MotifLike, beta1: ArrayLike, beta2: ArrayLike, base: Measure | None = None, n_points: int = 400
) -> PhaseCurves:
    """Trace the curves of the phase diagram inside a window of coefficients.

    Parameters
    ----------
    motif : motif
    beta1, beta2 : sequences of numbers
        The window reaches from the least to the greatest of each.
    base : Measure, optional
    n_points : int
        The number of evenly spaced values of beta2. More are added beside critical and triple points.

    Returns
    -------
    PhaseCurves

    Examples
    --------
    >>> (curve,) = phase_curves("star2", (-3, 0), (0, 2)).coexistence
    >>> bool(np.allclose(curve.beta1, -curve.beta2)), round(float(curve.beta2[0]), 4)
    (True, 1.0)
    """
    from ergmlab.limits.phases.branches import nodes_of

    shape, count = family_motif(motif, base), to_integer(n_points, "n_points", minimum=2)
    require_memory(2000 * count, "these curves", "ask for fewer points")
    first, second = (np.array([x.min(), x.max()]) for x in (to_axis(beta1, "beta1"), to_axis(beta2, "beta2")))
    if first[0] == first[1]:
        raise InputError("beta1 must span a range, such as (-3, 1); for one value of beta1, use transition")
    law, critical, triple = law_of(base), critical_points(shape, base), triple_points(shape, base)
    marks = np.outer([p.beta2 for p in critical] + [p.beta2 for p in triple], [1 - _BESIDE, 1 + _BESIDE]).ravel()
    slices = np.unique(np.clip([*np.linspace(second[0], second[1], count), *marks], *second))
    slices = slices[(scalar_status_grid(shape, first, slices, base) != "infinite").all(axis=0)]
    pieces: list[dict[Any, list[Any]]] = [{}, {}, {}]
    if critical and len(slices):
        table = covering_table(shape.n_edges, base, first, slices)
        if table is None:
            raise LimitError("the window reaches tilts too far out for floats; narrow it, or use transition")
        pieces = _trace(nodes_of(table, shape.n_edges), first, slices)

    def curve(rows: Floats) -> Curve:
        across, along, means = rows[:, 0], slices[rows[:, 1].astype(int)], law.cgf(rows[:, 2:], derivative=1)
        status = scalar_status_grid(shape, across[:1], along, base)[0]
        return Curve(beta1=across, beta2=along, u_low=means[:, 0], u_high=means[:, 1], status=status)

    def inside(points: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(p for p in points if first[0] <= p.beta1 <= first[1] and second[0] <= p.beta2 <= second[1])

    ties, folds, outer = (tuple(curve(run) for rows in kind.values() for run in _runs(rows)) for kind in pieces)
    return PhaseCurves(
        coexistence=ties,
        spinodals=folds,
        subcritical_boundary=outer,
        critical_points=inside(critical),
        triple_points=inside(triple),
    )


def _trace(nodes: Nodes, window: Floats, slices: Floats) -> list[dict[Any, list[Any]]]:
    """Sort the ties, the folds and the outer folds into curves, as rows of beta1, slice and two tilts.

    A fold stays at one end of its branch and between two turns of the gain. A tie's phases keep one peak between them.
    """
    from ergmlab.limits.phases.branches import cross_section

    ties, folds, outer = (defaultdict[Any, list[Any]](list) for _ in range(3))
    for index, beta2 in enumerate(slices):
        thetas, levels, found = cross_section(nodes, beta2, *window)
        for beta1, low, high in found:
            start, stop = nodes.theta.searchsorted([low, high])
            peak = start + (beta2 * nodes.gain[start : stop + 1]).argmax()
            ties[peak].append((beta1, index, low, high))
        for position, (theta, level) in enumerate(zip(thetas, levels, strict=True)):
            if nodes.theta[0] < theta < nodes.theta[-1] and window[0] <= level <= window[1]:
                key, row = (beta2 > 0, position % 2, nodes.turns.searchsorted(theta)), (level, index, theta, theta)
                folds[key].append(row)
                if sum(min(ends) < level < max(ends) for ends in pairwise(levels)) <= 1:
                    outer[key].append(row)
    return [ties, folds, outer]


def _runs(rows: list[Any]) -> list[Floats]:
    """Cut a curve wherever it skips a slice."""
    array = np.array(rows)
    return np.split(array, np.flatnonzero(np.diff(array[:, 1]) > 1) + 1)
