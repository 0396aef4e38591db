"""The global maximiser of the edge + motif family on a grid of coefficients."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergmlab._base import progress
from ergmlab._base.arrays import Floats
from ergmlab._base.resources import require_memory, thread_map
from ergmlab._base.result import Result, show
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.kernels.step_kernel import to_floats
from ergmlab.graphs.motifs import Motif, MotifLike
from ergmlab.limits.phases.critical_points import family_motif
from ergmlab.limits.phases.mean_table import mean_table
from ergmlab.limits.rules import scalar_status_grid
from ergmlab.limits.scalar.solver import ScalarProblem, number, solve
from ergmlab.limits.scalar.window import last_mean
from ergmlab.measures.base import Measure
from ergmlab.models.finiteness.growth import law_of

_LARGEST_TILT = 1e12
_LARGEST_POWER = 1e250
_POINTS_PER_JOB = 1 << 18
_BYTES_PER_POINT = 140


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class PhaseDiagram(Result):
    """The scalar problem on a grid. Each array is indexed [beta1, beta2], in the order in which those were given.

    Attributes
    ----------
    u, value
        The global maximiser of g, and g there. Where the limit is infinite they are NaN and +inf.
    status
        "proved" where `value` is the limit, "lower_bound" where it is only known not to exceed it, or "infinite".
    """

    motif: Motif
    base: Measure | None
    beta1: Floats
    beta2: Floats
    u: Floats
    value: Floats
    status: NDArray[Any]
    method: str = "the upper envelope of all branches, in floats: u to 1e-9, the value to 1e-11 (relative above 1)"

    def _title(self) -> str:
        return f"Phase diagram of edge + {self.motif}"

    def _rows(self) -> list[tuple[str, object]]:
        axes = {"beta1": self.beta1, "beta2": self.beta2}
        counts = {name: int((self.status == name).sum()) for name in ("proved", "lower_bound", "infinite")}
        return [
            ("base", self.base),
            *((name, f"{len(x)} from {show(float(x.min()))} to {show(float(x.max()))}") for name, x in axes.items()),
            ("status", [f"{count:,} {name}" for name, count in counts.items() if count]),
            ("method", self.method),
        ]


def phase_diagram(motif: MotifLike, beta1: ArrayLike, beta2: ArrayLike, base: Measure | None = None) -> PhaseDiagram:
    """Return the global maximiser of beta1 u + beta2 u^e - h(u)/2 at every pair of coefficients.

    The work is in floats. A point within about 1e-12 of a transition may get either phase. Points next to a critical
    point, where floats lose digits, go to the certified solver.

    Parameters
    ----------
    motif : motif
    beta1, beta2 : sequences of numbers
        The coefficients of the edge and of the motif, in any order and at any spacing.
    base : Measure, optional
        None is the counting measure.

    Returns
    -------
    PhaseDiagram

    Examples
    --------
    >>> phase_diagram("triangle", [-1], [1.0584992, 1.0584993]).u.round(6)
    array([[0.13116 , 0.984582]])
    """
    shape, first, second = family_motif(motif, base), to_axis(beta1, "beta1"), to_axis(beta2, "beta2")
    require_memory(_BYTES_PER_POINT * len(first) * len(second), "this phase diagram", "use a coarser grid")
    status = scalar_status_grid(shape, first, second, base)
    if base is None or base.is_bounded:
        u, value = _from_table(shape.n_edges, base, first, second)
    else:
        u, value = np.full(status.shape, math.nan), np.full(status.shape, math.inf)
        for rows, columns in _finite_blocks(status):
            block = np.ix_(rows, np.array(columns))
            u[block], value[block] = _from_table(shape.n_edges, base, first[rows], second[columns])
    left = np.argwhere(np.isnan(value))
    with progress.task("Solving single points", len(left)) as advance:
        for i, j in left:
            u[i, j], value[i, j] = _certified(shape.n_edges, base, first[i], second[j])
            status[i, j] = "infinite" if value[i, j] == math.inf else status[i, j]
            advance(1)
    return PhaseDiagram(motif=shape, base=base, beta1=first, beta2=second, u=u, value=value, status=status)


def covering_table(edges: int, base: Measure | None, beta1: Floats, beta2: Floats) -> Floats | None:
    """Tabulate the tilts that are stationary anywhere in the rectangle around some coefficients, if floats can.

    The stationarity equation is linear in the coefficients, so the corners of the rectangle bound its roots.
    """
    law = law_of(base)
    if any(last_mean(law, side) is not None for side in (0, 1)):
        return None
    corners = set(product((float(beta1.min()), float(beta1.max())), (float(beta2.min()), float(beta2.max()))))
    if law.is_bounded:
        means = np.array([-math.inf, 0, math.inf]).clip(float(law.support[0]), float(law.support[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            tilts = np.array([2 * a + 2 * edges * b * means ** (edges - 1) for a, b in corners])
    else:
        solutions = [solve(ScalarProblem([(1, a), (edges, b)], base)) for a, b in corners]
        if any(solution.is_flat or not solution.maximizers for solution in solutions):
            return None
        if any(abs(point.u) ** edges > _LARGEST_POWER for solution in solutions for point in solution.points):
            return None
        tilts = np.array([float(point.theta) for solution in solutions for point in solution.points])
    low, high = float(tilts.min()), float(tilts.max())
    room = low - float(law.cgf_domain[0]), float(law.cgf_domain[1]) - high
    if not (max(-low, high) < _LARGEST_TILT and min(room) > 1e-12 * max(-low, high)):
        return None
    left, right = (min(abs(end) / 1000 + 1e-9, gap / 2) for end, gap in zip((low, high), room, strict=True))
    return mean_table(law, low - left, high + right)


def to_axis(coefficients: ArrayLike, name: str) -> Floats:
    axis = np.atleast_1d(to_floats(coefficients, name)).copy()
    if axis.ndim != 1 or not len(axis):
        raise InputError(f"{name} must be one axis of the grid, with at least one number; got the shape {axis.shape}")
    return axis


def _certified(edges: int, base: Measure | None, beta1: float, beta2: float) -> tuple[float, float]:
    solution = solve(ScalarProblem([(1, beta1), (edges, beta2)], base))
    try:
        u = number(solution.maximizers[0].u, None) if solution.maximizers else math.nan
        return u, number(solution.supremum, None)
    except LimitError:
        raise LimitError(
            f"at ({beta1:g}, {beta2:g}) the limit is finite but too large for a float; narrow the grid"
        ) from None


def _finite_blocks(status: NDArray[np.str_]) -> list[tuple[NDArray[np.intp], list[int]]]:
    """Group the columns by the rows in which they are finite."""
    is_finite, groups = (status != "infinite").T, defaultdict(list)
    for column in np.flatnonzero(is_finite.any(axis=1)).tolist():
        groups[is_finite[column].tobytes()].append(column)
    return [(np.flatnonzero(is_finite[columns[0]]), columns) for columns in groups.values()]


def _from_table(edges: int, base: Measure | None, beta1: Floats, beta2: Floats) -> tuple[Floats, Floats]:
    """Return u and g, which are NaN at the points that the table does not serve."""
    from ergmlab.limits.phases.branches import fill, nodes_of

    if base is not None and base.is_constant:
        only = np.full((len(beta1), len(beta2)), float(base.support[0]))
        return only, beta1[:, None] * only + beta2 * only**edges
    u, value = np.full((2, len(beta2), len(beta1)), math.nan)
    order, pending = beta1.argsort(), [beta2.argsort()]
    while pending:
        rows = pending.pop()
        table = covering_table(edges, base, beta1, beta2[rows])
        if table is None:  # one extreme beta2 should not send all the others down the slow road
            pending += np.array_split(rows, 2) if len(rows) > 1 else []
            continue
        work = partial(fill, nodes_of(table, edges), beta1, order, beta2, u, value)
        thread_map(work, np.array_split(rows, math.ceil(len(rows) * len(beta1) / _POINTS_PER_JOB)), "Phase diagram")
    if base is None:
        value += math.log(2) / 2
    return u.clip(*map(float, law_of(base).support), out=u).T, value.T
