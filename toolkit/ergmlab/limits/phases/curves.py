"""Whole curves of the edge + motif family: coexistence, the spinodals and the edge of the subcritical region.

The window is cut into slices of fixed beta2. Each slice gives its ties and folds in floats (`branches`), and those of
neighbouring slices are joined into curves by what stays the same along one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergmlab._base import progress
from ergmlab._base.arguments import to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import holds_precision
from ergmlab._base.resources import require_memory
from ergmlab._base.result import Result
from ergmlab._base.typesetting import show
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motifs import MotifLike
from ergmlab.limits.phases.critical_points import CriticalPoint, scalar_critical_points
from ergmlab.limits.phases.diagram import to_axis
from ergmlab.limits.phases.family import Family
from ergmlab.limits.phases.mean_table import covering_table
from ergmlab.limits.phases.transition import Transition
from ergmlab.limits.phases.triple_points import scalar_triple_points
from ergmlab.limits.proved_range import scalar_status_grid
from ergmlab.measures.base import Measure

_BESIDE = 1e-6  # the share of beta2 by which a curve stops short of a critical or triple point
_BYTES_PER_SLICE = 2000
_Point = TypeVar("_Point", CriticalPoint, Transition)
_Traces = dict[Hashable, list[tuple[float, int, float, float]]]
"""For each curve, rows of beta1, the number of the slice, and two tilts."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Curve(Result):
    """Points of one curve, in order of beta2, each with the `status` that `phase_diagram` would give.

    On a curve of coexistence, `u_low` and `u_high` are the two phases. On a spinodal, both are the mean at which a
    local maximum is born. Only where the status is "proved" is the curve known to be the limit's.
    """

    beta1: Floats
    beta2: Floats
    u_low: Floats
    u_high: Floats
    status: NDArray[np.str_]

    def _title(self) -> str:
        return f"Curve of {len(self.beta2)} points"

    def _rows(self) -> list[tuple[str, object]]:
        n_unproved = int((self.status != "proved").sum())
        return [
            *((name, (float(self.beta1[i]), float(self.beta2[i]))) for name, i in (("from", 0), ("to", -1))),
            ("caveat", f"at {n_unproved} points, constants are not proved to be the limit" if n_unproved else None),
        ]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PhaseCurves(Result):
    """The curves and special points of the constant kernels, in a window of coefficients.

    Attributes
    ----------
    coexistence, spinodals : tuple of Curve
        Where the global maximiser jumps, and where a local one is born. A curve has the arrays `beta1`, `beta2`,
        `u_low`, `u_high` and `status`.
    subcritical_boundary : tuple of Curve
        The parts of the spinodals that have a single fixed point on one side.
    critical_points : tuple of CriticalPoint
    triple_points : tuple of Transition
    caveats : tuple of str
        Why the limit may have other curves or points in the window.
    method : str

    Examples
    --------
    >>> curves = el.phase_curves("triangle", (-2, 2), (-5, 0))
    >>> curves.coexistence, len(curves.caveats)
    ((), 1)
    """

    coexistence: tuple[Curve, ...]
    spinodals: tuple[Curve, ...]
    subcritical_boundary: tuple[Curve, ...]
    critical_points: tuple[CriticalPoint, ...]
    triple_points: tuple[Transition, ...]
    caveats: tuple[str, ...] = ()
    method: str = "curves in floats, to 1e-9 in beta1; critical and triple points certified"

    def _title(self) -> str:
        return "Phase curves"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("curves of coexistence", len(self.coexistence)),
            ("spinodals", len(self.spinodals)),
            *(("critical point", f"({show((p.beta1, p.beta2))})") for p in self.critical_points),
            *(("triple point", f"({show((p.beta1, p.beta2))})") for p in self.triple_points),
            *(("caveat", caveat) for caveat in self.caveats),
            ("method", self.method),
        ]


@dataclass
class _Traced:
    ties: _Traces = field(default_factory=lambda: defaultdict(list))
    folds: _Traces = field(default_factory=lambda: defaultdict(list))
    outer_folds: _Traces = field(default_factory=lambda: defaultdict(list))


@holds_precision
def phase_curves(
    motif: MotifLike, beta1: ArrayLike, beta2: ArrayLike, base: Measure | None = None, n_points: int = 400
) -> PhaseCurves:
    """Trace the curves between constant phases of the edge + motif family, inside a window of coefficients.

    Parameters
    ----------
    motif : motif
        It has two edges or more.
    beta1, beta2 : sequences of numbers
        The window reaches from the least to the greatest of each.
    base : Measure, optional
        None is the counting measure.
    n_points : int
        The number of evenly spaced values of beta2. More are added beside critical and triple points.

    Returns
    -------
    PhaseCurves
        Its `caveats` name any part of the window in which kernels that are not constant may add curves.

    Raises
    ------
    InputError
        If `beta1` spans no range.
    LimitError
        If the window reaches too far out for floats.

    See Also
    --------
    transition : One certified point of a curve.
    plot_phase_diagram : The curves, drawn.

    Examples
    --------
    >>> import numpy as np
    >>> (curve,) = el.phase_curves("star2", (-3, 0), (0, 2)).coexistence
    >>> bool(np.allclose(curve.beta1, -curve.beta2)), round(float(curve.beta2[0]), 4)
    (True, 1.0)
    """
    family = Family.of(motif, base)
    n_slices = to_integer(n_points, "n_points", minimum=2)
    require_memory(_BYTES_PER_SLICE * n_slices, "these curves", "ask for fewer points")
    across, along = (np.array([x.min(), x.max()]) for x in (to_axis(beta1, "beta1"), to_axis(beta2, "beta2")))
    if across[0] == across[1]:
        raise InputError("beta1 must span a range, such as (-3, 1); for one value of beta1, use transition")
    critical = scalar_critical_points(family, None)
    triple = scalar_triple_points(family, None)
    special = [point.beta2 for point in critical] + [point.beta2 for point in triple]
    beside_special = np.outer(special, [1 - _BESIDE, 1 + _BESIDE]).ravel()
    slices = np.unique(np.clip([*np.linspace(along[0], along[1], n_slices), *beside_special], *along))
    slices = slices[(scalar_status_grid(family.motif, across, slices, family.law) != "infinite").all(axis=0)]
    traced = _trace(family, across, slices) if critical and len(slices) else _Traced()

    def inside(points: Iterable[_Point]) -> tuple[_Point, ...]:
        return tuple(p for p in points if across[0] <= p.beta1 <= across[1] and along[0] <= p.beta2 <= along[1])

    return PhaseCurves(
        coexistence=_curves(family, slices, traced.ties),
        spinodals=_curves(family, slices, traced.folds),
        subcritical_boundary=_curves(family, slices, traced.outer_folds),
        critical_points=inside(critical),
        triple_points=inside(triple),
        caveats=(*triple.caveats, *family.unproved_caveats(*along)),
    )


def _trace(family: Family, window: Floats, slices: Floats) -> _Traced:
    """Sort the ties and the folds of every slice into curves."""
    from ergmlab.limits.phases.branches import cross_section, nodes_of  # loads numba

    table = covering_table(family, window, slices)
    if table is None:
        raise LimitError("the window reaches tilts too far out for floats; narrow it, or use transition")
    nodes = nodes_of(table, family.edges)
    traced = _Traced()
    with progress.task("Tracing curves", len(slices)) as advance:
        for index, beta2 in enumerate(slices):
            section = cross_section(nodes, beta2, *window)
            for beta1, low, high in section.ties:
                # Along one curve, the two phases keep the same steepest tilt between them.
                start, stop = nodes.theta.searchsorted([low, high])
                steepest = start + (beta2 * nodes.unit_slope[start : stop + 1]).argmax()
                traced.ties[steepest].append((beta1, index, low, high))
            for position, (theta, beta1) in enumerate(zip(section.end_thetas, section.end_beta1, strict=True)):
                is_fold = nodes.theta[0] < theta < nodes.theta[-1]  # and not an end of the table
                if is_fold and window[0] <= beta1 <= window[1]:
                    # Along one spinodal, a fold stays at the same end of its branch, between the same two turns.
                    key = beta2 > 0, position % 2, nodes.turns.searchsorted(theta)
                    traced.folds[key].append((beta1, index, theta, theta))
                    n_other_fixed_points = sum(min(ends) < beta1 < max(ends) for ends in pairwise(section.end_beta1))
                    if n_other_fixed_points <= 1:
                        traced.outer_folds[key].append((beta1, index, theta, theta))
            advance(1)
    return traced


def _curves(family: Family, slices: Floats, traces: _Traces) -> tuple[Curve, ...]:
    """Turn traces into curves, cutting each wherever it skips a slice."""
    curves = []
    for trace in map(np.array, traces.values()):
        for rows in np.split(trace, np.flatnonzero(np.diff(trace[:, 1]) > 1) + 1):
            beta1 = rows[:, 0]
            beta2 = slices[rows[:, 1].astype(int)]
            u_low, u_high = family.law.cgf(rows[:, 2:], derivative=1).T
            status = scalar_status_grid(family.motif, beta1[:1], beta2, family.law)[0]
            curves.append(Curve(beta1=beta1, beta2=beta2, u_low=u_low, u_high=u_high, status=status))
    return tuple(curves)
