"""Where a target lies in the convex hull of some points, decided exactly.

The points are moved so that the target is the origin, and scaled to integers: these are the *rows*. The target is in
the relative interior unless some direction d has rows . d <= 0 with not all of them zero. The axes are tried first,
since they are easiest to read. After that, the question is whether minus the sum of the rows lies in their cone, and
a least-squares method answers it in rational arithmetic. Floats and cvxpy only suggest which rows to try first.
"""

from __future__ import annotations

import contextlib
import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

_PROBES = 48  # random directions, whose extreme rows nearly always settle an interior target
_SOLVER_ROWS = 2000  # the most that cvxpy is given
_SAFE_INTEGER = 2**62  # below this, int64 does not overflow


@dataclass(frozen=True)
class Relation:
    """Every point x has coefficients . x = constant. This fixes coordinate `column`, given the earlier ones."""

    column: int
    coefficients: tuple[int, ...]
    constant: Fraction


@dataclass(frozen=True, eq=False)
class Location:
    """The place of a target. "interior" is relative to the flat on which the `relations` hold.

    Attributes
    ----------
    direction : tuple of int, or None in the interior
        It points out of the hull: direction . (x - target) is 0 for the points x on `face`, and negative for the rest.
    face : ndarray of bool
        The points that can have weight in a mean equal to the target: all in the interior, none outside.
    """

    place: Literal["interior", "boundary", "outside"]
    direction: tuple[int, ...] | None
    face: NDArray[np.bool_]
    relations: tuple[Relation, ...]


def locate(points: NDArray[Any], target: Sequence[Fraction | int | float]) -> Location:
    """Locate `target` among the rows of `points`: integers, Fractions, or floats at their binary value.

    Examples
    --------
    >>> corners = np.array([[0, 0], [2, 0], [0, 2]])
    >>> locate(corners, [Fraction(1, 2), 1]).place
    'interior'
    >>> found = locate(corners, [1, 1])
    >>> found.place, found.direction
    ('boundary', (1, 1))
    """
    rows, scales = whole_offsets(points, target)
    relations = affine_relations(points)
    direction = _exposing_direction(rows)
    if direction is None:
        return Location("interior", None, np.ones(len(rows), dtype=bool), relations)
    face = exact_product(rows, direction) == 0
    direction = _primitive(direction * scales)
    if face.any():
        return Location("boundary", tuple(direction), face, relations)
    return Location("outside", tuple(_shortened(direction, rows, scales)), face, relations)


def affine_relations(points: NDArray[Any]) -> tuple[Relation, ...]:
    """Return one relation for each coordinate that is constant or an affine function of the earlier ones.

    Examples
    --------
    >>> relations = affine_relations(np.array([[1, 5, 3], [2, 5, 5], [4, 5, 9]]))
    >>> [(relation.coefficients, int(relation.constant)) for relation in relations]
    [((0, 1, 0), 5), ((-2, 0, 1), 1)]
    """
    first = [Fraction(x) for x in points[0].tolist()]
    rows, scales = whole_offsets(points, first)
    relations = []
    for normal in _normals(rows):
        coefficients = tuple(_primitive(normal * scales))
        constant = sum((c * x for c, x in zip(coefficients, first, strict=True)), Fraction(0))
        relations.append(Relation(int(np.flatnonzero(normal)[-1]), coefficients, constant))
    return tuple(relations)


def whole_offsets(points: NDArray[Any], target: Sequence[Fraction | int | float]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return (points - target) * scales as integers, and the positive integer scale of each column."""
    centre = [Fraction(x) for x in np.array(target, dtype=object).tolist()]
    if points.dtype.kind in "iu":
        scales = np.array([x.denominator for x in centre], dtype=object)
        shifts = np.array([int(x.numerator) for x in centre], dtype=object)
        kind = np.int64 if (_largest(points) + 1) * _largest(scales) + _largest(shifts) < _SAFE_INTEGER else object
        return points.astype(kind) * scales.astype(kind) - shifts.astype(kind), scales
    columns = []
    factors = []
    for column, origin in zip(points.T.tolist(), centre, strict=True):
        ratios = [x.as_integer_ratio() for x in column]
        scale = math.lcm(origin.denominator, *{denominator for _, denominator in ratios})
        shift = int(origin * scale)
        columns.append([numerator * (scale // denominator) - shift for numerator, denominator in ratios])
        factors.append(scale)
    rows = np.array(columns, dtype=object).T
    return rows.astype(np.int64) if _largest(rows) < _SAFE_INTEGER else rows, np.array(factors, dtype=object)


def exact_product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """Multiply integer matrices without overflow."""
    kind = np.int64 if (_largest(left) + 1) * (_largest(right) + 1) * len(right) < _SAFE_INTEGER else object
    product: NDArray[Any] = left.astype(kind, copy=False) @ right.astype(kind, copy=False)
    return product


def _largest(array: NDArray[Any]) -> int:
    return max(int(array.max()), -int(array.min()))


def _primitive(vector: Iterable[Any]) -> NDArray[Any]:
    """Scale a rational vector to coprime integers."""
    entries = [Fraction(int(x.numerator), int(x.denominator)) for x in vector]
    scale = Fraction(math.lcm(*(x.denominator for x in entries)), math.gcd(*(x.numerator for x in entries)))
    return np.array([int(x * scale) for x in entries], dtype=object)


def _normals(rows: NDArray[Any]) -> list[NDArray[Any]]:
    """Return a basis of the vectors orthogonal to every row, each ending in a positive entry at its own place."""
    basis, nullity = fmpz_mat(exact_product(rows.T, rows).tolist()).nullspace()
    normals = [_primitive(vector) for vector in basis.transpose().tolist()[:nullity]]
    return [normal if normal[np.flatnonzero(normal)[-1]] > 0 else -normal for normal in normals]


def _exposing_direction(rows: NDArray[Any]) -> NDArray[Any] | None:
    """Return d with rows . d <= 0 and as few zeros as can be, or None if all must be zero."""
    direction = _plain_direction(rows)
    if direction is None:
        direction = _solved_direction(rows)
    if direction is None:
        return None
    gaps = exact_product(rows, direction)
    face = gaps == 0
    within = _exposing_direction(rows[face]) if face.any() else None
    if within is None:
        return direction
    # Add the direction that works within the face, to a multiple of the first that keeps the other rows negative.
    steepness = max(int((exact_product(rows[~face], within) // -gaps[~face]).max()), 0) + 1
    return _primitive(steepness * direction + within)


def _shortened(direction: NDArray[Any], rows: NDArray[Any], scales: NDArray[Any]) -> NDArray[Any]:
    """Round a separating direction to small integers, if it then still separates."""
    largest = _largest(direction)
    for size in (1, 3, 10, 100, 10**4, 10**6):
        rounded = (2 * size * direction + largest) // (2 * largest)
        if size < largest and exact_product(rows, rounded * (math.lcm(*scales) // scales)).max() < 0:
            return _primitive(rounded)
    return direction


def _plain_direction(rows: NDArray[Any]) -> NDArray[Any] | None:
    """Try the directions that are easiest to read: the axes, and the relations that the target breaks."""
    axes = np.eye(rows.shape[1], dtype=np.int64).astype(object)
    candidates = [sign * d for d in (*axes, *_normals(rows - rows[0])) for sign in (1, -1)]
    spans = [exact_product(rows, d) for d in candidates]
    # One that separates strictly comes before one that touches a face.
    valid = [(gaps.max() == 0, place) for place, gaps in enumerate(spans) if gaps.min() < 0 and gaps.max() <= 0]
    return candidates[min(valid)[1]] if valid else None


def _solved_direction(rows: NDArray[Any]) -> NDArray[Any] | None:
    """Return d with rows . d <= 0 and not all zero. There is none just when minus the rows' sum is in their cone."""
    if not rows.any():
        return None
    goal = -exact_product(rows.T, np.ones(len(rows), dtype=np.int64))
    rays = _rays(rows)
    probes = np.random.default_rng(0).normal(size=(_PROBES, rays.shape[1]))
    extremes = np.unique([np.argmax(rays @ probe) for probe in probes])
    direction = _cone_residual(rows[extremes], goal, rows[:0])
    if direction is None or (gaps := exact_product(rows, direction)).max() <= 0:
        return direction
    # That direction fails on other rows. The worst of them go to the solver, which says which ones matter.
    shortlist = np.union1d(extremes, np.argsort(gaps)[-_SOLVER_ROWS:])
    return _cone_residual(rows, goal, rows[shortlist[_binding_rows(rays[shortlist])]])


def _rays(rows: NDArray[Any]) -> NDArray[np.float64]:
    """Return the rows as unit vectors, in coordinates that spread them evenly."""
    scaled = (rows / np.maximum(np.abs(rows).max(axis=0), 1)).astype(float)
    _, spreads, axes = np.linalg.svd(scaled, full_matrices=False)
    kept = spreads > 1e-14 * spreads[0]  # the rest is rounding
    rays = scaled @ (axes[kept].T / spreads[kept])
    return rays / np.maximum(np.linalg.norm(rays, axis=1, keepdims=True), 1e-300)


def _binding_rows(rays: NDArray[np.float64]) -> NDArray[np.intp]:
    """Let cvxpy seek a separating direction, and return the rows that its answer rests on, for the exact check."""
    import cvxpy as cp

    direction = cp.Variable(rays.shape[1])
    margin = cp.Variable()
    behind = rays @ direction + margin <= 0
    is_not_zero = rays.mean(axis=0) @ direction <= -1e-3
    problem = cp.Problem(cp.Maximize(margin), [behind, is_not_zero, cp.abs(direction) <= 1])
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(cp.SolverError):
        problem.solve(solver=cp.CLARABEL)
    weights = np.ones(len(rays)) if behind.dual_value is None else behind.dual_value
    return np.argsort(weights)[-4 * rays.shape[1] :]


def _cone_residual(rows: NDArray[Any], goal: NDArray[Any], likely: NDArray[Any]) -> NDArray[Any] | None:
    """Return the way to `goal` from the nearest point of the rows' cone, or None if it is in the cone.

    This is Lawson and Hanson's method in rational arithmetic. It tries the `likely` rows first, and goes on to the
    others if those do not settle the matter, so a solver's wrong answer costs time but not truth.
    """
    target = fmpq_mat(len(goal), 1, goal.tolist())
    active: list[list[int]] = []
    weights: list[fmpq] = []
    residual = target
    while any(residual.entries()):
        direction = _primitive(residual.entries())
        for pool in (likely, rows):
            if len(pool) and (gains := exact_product(pool, direction)).max() > 0:
                active.append(pool[gains.argmax()].tolist())
                weights.append(fmpq(0))
                break
        else:
            return direction
        # Move towards the least-squares weights of the active rows, and drop each row whose weight reaches 0.
        while True:
            basis = fmpq_mat(active)
            best = (basis * basis.transpose()).solve(basis * target).entries()
            step = min([w / (w - b) for w, b in zip(weights, best, strict=True) if b < 0], default=1)
            moved = [w + step * (b - w) for w, b in zip(weights, best, strict=True)]
            active = [row for row, w in zip(active, moved, strict=True) if w]
            weights = [w for w in moved if w]
            if step == 1:
                break
        residual = target - fmpq_mat(active).transpose() * fmpq_mat(len(weights), 1, weights)
    return None
