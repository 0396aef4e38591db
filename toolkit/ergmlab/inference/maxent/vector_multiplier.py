"""The multiplier of the maximum-entropy problem with several constraints, and its weights.

The root of sum h exp(-lambda . h) exists exactly when h0 is interior to the convex hull of the rows. That is decided
first, in rational arithmetic, along with any relations that tie the columns. The remaining columns are scaled to
integers, and `vector_root` encloses their root in balls.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq_mat

from ergmlab._base.arguments import Number, to_digits, to_fraction
from ergmlab._base.arrays import ExactValues, Floats
from ergmlab._base.caching import cached_property
from ergmlab._base.linear_forms import linear_equation, linear_form, number_text
from ergmlab._base.precision import holds_precision, working_precision
from ergmlab._numerics.balls import bits_for, certify_all, exact_value
from ergmlab._numerics.hull import (
    Location,
    Relation,
    affine_relations,
    exact_product,
    locate,
    whole_offsets,
)
from ergmlab.errors import InputError
from ergmlab.inference.maxent.multiplier import digits_of_h0
from ergmlab.inference.maxent.values import Values, as_values
from ergmlab.inference.maxent.vector_root import VectorRoot, orthonormal

_ZERO_BITS = 2000
"""No ball can show that an entry is 0, so one that this many further bits (600 digits) leave open is given as 0."""


def vector_multiplier(values: Values, h0: Sequence[Number], digits: int | None = None) -> ExactValues:
    """Return the vector lambda that solves sum_i h_i exp(-lambda . h_i) = 0, with h_i = values[i] - h0.

    It exists, and is unique, exactly when `h0` is interior to the convex hull of the rows. Otherwise the error names
    a direction in which the rows do not surround `h0`, or the relation that ties their columns.

    Parameters
    ----------
    values : array_like, shape (n_samples, k)
        A float means the decimal that it prints as.
    h0 : sequence of k numbers
    digits : int, optional
        Return mpf values with this many correct digits; otherwise floats, right to the last place. An entry that
        600 further digits cannot tell from 0 is given as 0.

    Returns
    -------
    ndarray, shape (k,)

    Raises
    ------
    InputError
        If no multiplier exists, or if it is not unique.

    See Also
    --------
    multiplier : The root for one constraint, which may be infinite.
    gof_test : With ``motifs=``, a test that also covers samples with no root.

    Examples
    --------
    >>> el.vector_multiplier([[0, 0], [1, 0], [0, 1]], ["1/2", "1/4"]).round(6)  # -log 2, 0
    array([-0.693147,  0.      ])
    >>> el.vector_multiplier([[0, 3], [3, 0], [3, 3]], [1, 1])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ergmlab.errors.InputError: no multiplier exists, ... column 1 + column 2 is 2 there, but at least 3 in every row...
    """
    digits = to_digits(digits)
    table = as_values(values, "values")
    if table.ndim != 2 or not len(table):
        raise InputError(f"values must have shape [n_samples, k], got {table.shape}; for one constraint use multiplier")
    names = [f"column {j + 1}" for j in range(table.shape[1])]
    tilt = Tilt(exact_table(table, names), as_target(h0, len(names), digits_of_h0(digits)))
    if not tilt.has_multiplier:
        raise InputError(
            f"no multiplier exists, as {tilt.obstacle('h0', names)}. The tests with motifs= still give a p-value"
        )
    if relations := tilt.location.relations:
        equations = " and ".join(linear_equation(each.coefficients, each.constant, names) for each in relations)
        raise InputError(
            f"the multiplier is not unique, as columns are constant or collinear: every row has {equations}. "
            f"Leave out {', '.join(names[relation.column] for relation in relations)}"
        )
    return tilt.root(digits)


def as_target(h0: Any, k: int, digits: int = 120) -> list[Fraction]:
    """Return the k means that a user gave, exactly."""
    entries = np.atleast_1d(np.asarray(h0, dtype=object))
    if entries.shape != (k,) or isinstance(h0, Mapping):
        raise InputError(f"h0 must be a sequence of {k} numbers, one for each column or motif, got {h0!r:.60}")
    return [to_fraction(entry, "each entry of h0", digits) for entry in entries]


def exact_table(table: ExactValues, names: Sequence[str]) -> ExactValues:
    """Return a table as integers or Fractions. Refuse floats whose columns only rounding keeps from a relation."""
    if table.dtype.kind != "f":
        return table
    if (table == np.rint(table)).all() and np.abs(table).max() < 2**62:
        return table.astype(np.int64)
    exact = as_values(table.astype(object), "values")
    kept = free_columns(len(names), affine_relations(exact))
    if kept:  # a further relation that holds up to rounding shows as a singular value of that size
        scaled = table[:, kept] / np.abs(table[:, kept]).max(axis=0)
        _, spreads, axes = np.linalg.svd(scaled - scaled[0], full_matrices=False)
        if spreads[-1] < 1e-15 * math.sqrt(len(table)):
            tied = ", ".join(names[j] for j, share in zip(kept, axes[-1], strict=True) if abs(share) > 1e-6)
            raise InputError(f"but for rounding, these are constant or collinear: {tied}. Leave one out")
    return exact


def free_columns(k: int, relations: Sequence[Relation]) -> list[int]:
    return sorted(set(range(k)) - {relation.column for relation in relations})


@dataclass(frozen=True, eq=False)
class Tilt:
    """The reweighting of greatest entropy that moves the mean of some exact points to a target."""

    points: ExactValues
    target: Sequence[Fraction]

    @cached_property
    def location(self) -> Location:
        return locate(self.points, self.target)

    @property
    def has_multiplier(self) -> bool:
        return self.location.place == "interior"

    @cached_property
    def columns(self) -> list[int]:
        """The columns that no relation fixes."""
        return free_columns(len(self.target), self.location.relations)

    @property
    def df(self) -> int:
        """The number of constraints, less the relations that the target obeys as well."""
        target = np.array(self.target)
        return len(target) - sum(target @ tie.coefficients == tie.constant for tie in self.location.relations)

    @cached_property
    def offsets(self) -> tuple[ExactValues, ExactValues]:
        """The free columns less the target, as integers, and the scales that make them so."""
        rows, scales = whole_offsets(self.points, self.target)
        return rows[:, self.columns], scales[self.columns]

    def unit_offsets(self) -> Floats:
        """Return the offsets in coordinates in which their matrix of second moments is the identity."""
        if not self.columns:
            return np.zeros((len(self.points), 1))
        return orthonormal(self.offsets[0])[0] * math.sqrt(len(self.points))

    @holds_precision
    def root(self, digits: int | None = None) -> ExactValues:
        """Return the multiplier of an interior target, with 0 for each column that the others fix."""
        root = np.zeros(len(self.target), dtype=float if digits is None else object)

        def enclose() -> list[arb]:
            exhausted = ctx.prec > bits_for(digits) + _ZERO_BITS + 2 * self._solver.headroom
            balls = zip(self._solver.enclose(), self.offsets[1].tolist(), strict=True)
            return [arb(0) if exhausted and x.is_finite() and x.contains(0) else x * scale for x, scale in balls]

        if self.columns:
            root[self.columns] = certify_all(enclose, digits, "the multiplier")
        return root + 0.0 if digits is None else root

    def weights(self) -> Floats | None:
        """Return the weights. On the boundary one face has them all, and outside the hull there are none."""
        if self.location.place == "outside":
            return None
        weights = np.zeros(len(self.points))
        on_face = self if self.has_multiplier else Tilt(self.points[self.location.face], self.target)
        weights[self.location.face] = np.exp(on_face.exponents.min() - on_face.exponents)
        return weights / weights.sum()

    def quadratic_form(self) -> float:
        """Return n lambda' S lambda, where S is the sample covariance; +inf if there is no multiplier."""
        n = len(self.points)
        return float(self.exponents.var() * n * n / max(n - 1, 1)) if self.has_multiplier else math.inf

    @holds_precision
    def hotelling(self) -> float:
        """Return n d' S^-1 d, where d is the mean less the target; +inf if the target breaks a relation."""
        if self.df > len(self.columns):
            return math.inf
        if not self.columns:
            return 0.0
        rows = self.offsets[0]
        n = len(self.points)
        totals = fmpq_mat(rows.astype(object).sum(axis=0, keepdims=True).tolist())
        scatter = n * fmpq_mat(exact_product(rows.T, rows).tolist()) - totals.transpose() * totals
        return float(arb((n - 1) * (totals * scatter.solve(totals.transpose()))[0, 0]))

    def obstacle(self, target_name: str, names: Sequence[str]) -> str:
        """Say how the points fail to surround a target that is not interior."""
        direction = np.array(self.location.direction, dtype=object)
        # Turn the separating form so that it is printed with a positive first coefficient.
        upper = direction[np.flatnonzero(direction)[0]] > 0
        form = direction if upper else -direction
        heights = self.points.astype(object) @ form
        limit = "exactly" if heights.min() == heights.max() else "at most" if upper else "at least"
        place = "outside" if self.location.place == "outside" else "on the boundary of"
        return (
            f"{target_name} is {place} the convex hull of the data: {linear_form(form.tolist(), names)} is "
            f"{number_text(form @ np.array(self.target))} there, {'but' if place == 'outside' else 'and'} {limit} "
            f"{number_text(Fraction(heights.max() if upper else heights.min()))} in every row"
        )

    @cached_property
    def _solver(self) -> VectorRoot:
        return VectorRoot(self.offsets[0])

    @cached_property
    @holds_precision
    def exponents(self) -> Floats:
        """Return lambda . h for each point, summed exactly since its terms can cancel."""
        if not self.columns:
            return np.zeros(len(self.points))
        self.root()
        with working_precision(bits_for(None)):
            root = [exact_value(ball) for ball in self._solver.enclose()]
        whole, (scale,) = whole_offsets(np.array(root)[:, None], [0])
        return (exact_product(self.offsets[0], whole[:, 0]).astype(object) / scale).astype(float)
