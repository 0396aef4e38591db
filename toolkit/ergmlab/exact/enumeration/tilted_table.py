"""A model's weights on the table of its statistics: exact where they can be, else in balls.

A graph's weight is its weight under the base, which the table holds exactly, times exp(the model's exponent). Rows that
share the model's own statistics share that factor, and form a level. So exact sums are taken within each level first,
and only one exponential is needed for each. The exponentials are taken relative to the largest, so that no size of
coefficient loses digits.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from ergmlab._base.arguments import Exact, has_symbols, to_fraction, to_sympy
from ergmlab._base.arrays import Indices
from ergmlab._base.caching import cached_property
from ergmlab._numerics.balls import to_ball
from ergmlab.errors import LimitError
from ergmlab.exact.enumeration.statistic_table import StatisticTable, over_common_denominator, statistic_table
from ergmlab.exact.model_parts import model_parts
from ergmlab.graphs.motifs import Motif
from ergmlab.models.ergm import Model

MAX_SYMBOLIC_TERMS = 50_000


def tilted_table(model: Model, densities: Sequence[Motif] = (), counts: Sequence[Motif] = ()) -> TiltedTable:
    """Tabulate a model's own densities, then `densities` and `counts`."""
    own, n, measure = model_parts(model)
    table = statistic_table([*own, *densities], n, measure, counts)
    slopes = [beta * (n**2 * unit) for beta, unit in zip(own.values(), table.units, strict=False)]
    return TiltedTable(table, slopes)


@dataclass(frozen=True, eq=False)
class TiltedTable:
    """A table whose first columns of totals, times `slopes`, add up to a model's exponent."""

    table: StatisticTable
    slopes: list[Exact]

    @cached_property
    def is_symbolic(self) -> bool:
        """Whether the coefficients or the base's probabilities hold symbols."""
        weights = self.table.weights
        return has_symbols(*self.slopes) or (not isinstance(weights[0], int) and has_symbols(*weights))

    @property
    def is_exact(self) -> bool:
        """Whether `factors` are exact numbers or expressions, and not balls."""
        return self.is_symbolic or not self.slopes

    @cached_property
    def starts(self) -> Indices:
        """The first row of each level. The rows are sorted, so those of one level are together."""
        own = self.table.totals[:, : len(self.slopes)]
        differs_from_previous = (own[1:] != own[:-1]).any(axis=1)
        return np.flatnonzero(np.r_[True, differs_from_previous])

    @cached_property
    def peak(self) -> int:
        """A level with the largest exponent, on which `factors` is 1. With symbols, just the first level."""
        if self.is_exact:
            return 0
        slopes, _ = over_common_denominator([to_fraction(slope, "a coefficient") for slope in self.slopes])
        return int(np.argmax(self._level_totals @ np.array(slopes, object)))

    def exponent(self, level: int) -> Exact:
        """Return the model's exponent on one level."""
        totals = self._level_totals[level]
        return sum((slope * total for slope, total in zip(self.slopes, totals, strict=True)), Fraction(0))

    def factors(self) -> NDArray[np.object_]:
        """Return exp(exponent) on each level: exactly, or else relative to the peak, in balls."""
        if not self.slopes:
            return np.array([1], object)
        if self.is_symbolic:
            return self._symbolic_factors()
        from_peak = self._level_totals - self._level_totals[self.peak]
        # Rational slopes are summed in integers, so exponents that cancel do so exactly, however large they are.
        is_rational = np.array([isinstance(slope, Fraction) for slope in self.slopes])
        slopes = np.array(self.slopes, object)
        numerators, denominator = over_common_denominator(slopes[is_rational].tolist())
        rational_part = from_peak[:, is_rational] @ np.array(numerators, object) / arb(denominator)
        irrational_part = from_peak[:, ~is_rational] @ _to_balls(slopes[~is_rational])
        return np.exp(rational_part + irrational_part)

    def by_level(self, values: int | NDArray[np.object_] = 1) -> NDArray[np.object_]:
        """Return the exact sum of base weight times `values` over each level."""
        return np.add.reduceat(self.table.weights * values, self.starts)

    def weigh(self, weights: NDArray[np.object_], factors: NDArray[np.object_]) -> NDArray[np.object_]:
        """Multiply exact weights by `factors`."""
        can_multiply = self.is_exact or isinstance(weights[0], int)  # a ball takes no SymPy constant as a factor
        return (weights if can_multiply else _to_balls(weights)) * factors

    def add(self, summands: Iterable[Any]) -> Any:
        """Add numbers of the kind that `weigh` returns."""
        if not self.is_symbolic:
            return sum(summands, Fraction(0) if self.is_exact else arb(0))
        import sympy

        return sympy.Add(*summands)  # `sum` would take quadratic time

    def _symbolic_factors(self) -> NDArray[np.object_]:
        import sympy

        if len(self.table.weights) > MAX_SYMBOLIC_TERMS:
            raise LimitError(
                f"this expression has {len(self.table.weights):,} terms, past the limit of "
                f"{MAX_SYMBOLIC_TERMS:,}; give numbers in place of the symbols"
            )
        return np.array([sympy.exp(to_sympy(self.exponent(level))) for level in range(len(self.starts))], object)

    @cached_property
    def _level_totals(self) -> NDArray[np.object_]:
        return self.table.totals[self.starts, : len(self.slopes)].astype(object)


def _to_balls(numbers: NDArray[np.object_]) -> NDArray[np.object_]:
    return np.array([to_ball(number) for number in numbers], object)
