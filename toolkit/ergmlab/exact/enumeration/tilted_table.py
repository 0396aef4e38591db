"""A model's weights on the table of its statistics: exact where they can be, else in balls."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from ergmlab._base.arguments import Exact, has_symbols, to_fraction, to_sympy
from ergmlab._base.caching import cached_property
from ergmlab._numerics.balls import to_ball
from ergmlab.errors import LimitError
from ergmlab.exact.enumeration.statistic_table import StatisticTable, over_common_denominator, statistic_table
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Bernoulli
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model, as_ergm

MAX_SYMBOLIC_TERMS = 50_000


def model_parts(model: Model) -> tuple[dict[Motif, Exact], int, Measure | None]:
    """Return the terms that can be nonzero, the number of vertices and the base. G(n, p) is a base with no terms."""
    if isinstance(model, ErdosRenyi):
        return {}, model.n_vertices, Bernoulli(model.p)
    n = as_ergm(model).require_vertices("an exact value at finite n")

    def fits(motif: Motif) -> bool:
        return motif.n_vertices <= n or any(image.n_vertices <= n for image in homomorphism_expansion(motif))

    return (
        {motif: beta for motif, beta in model.densities("an exact value") if beta != 0 and fits(motif)},
        n,
        model.base,
    )


def tilted_table(model: Model, densities: Sequence[Motif] = (), counts: Sequence[Motif] = ()) -> TiltedTable:
    """Tabulate a model's own densities, then `densities` and `counts`."""
    terms, n, base = model_parts(model)
    table = statistic_table([*terms, *densities], n, base, counts)
    return TiltedTable(table, [beta * (n**2 * unit) for beta, unit in zip(terms.values(), table.units, strict=False)])


@dataclass(frozen=True, eq=False)
class TiltedTable:
    """A table whose first totals, times `slopes`, add up to a model's exponent. Rows that share them form a level."""

    table: StatisticTable
    slopes: list[Exact]

    @cached_property
    def is_symbolic(self) -> bool:
        weights = self.table.weights
        return has_symbols(*self.slopes) or (not isinstance(weights[0], int) and has_symbols(*weights))

    @property
    def is_exact(self) -> bool:
        """Whether `factors` are exact numbers or expressions, and not balls."""
        return self.is_symbolic or not self.slopes

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The first row of each level."""
        own = self.table.totals[:, : len(self.slopes)]
        return np.flatnonzero(np.r_[True, (own[1:] != own[:-1]).any(axis=1)])

    @cached_property
    def peak(self) -> int:
        """A level with the largest exponent, on which `factors` is 1. With symbols, just the first level."""
        if self.is_exact:
            return 0
        slopes, _ = over_common_denominator([to_fraction(slope, "a coefficient") for slope in self.slopes])
        return int(np.argmax(self._levels @ np.array(slopes, object)))

    def exponent(self, level: int) -> Exact:
        return sum((slope * total for slope, total in zip(self.slopes, self._levels[level], strict=True)), Fraction(0))

    def factors(self) -> NDArray[np.object_]:
        """Return exp(exponent) on each level: exactly, or else relative to the peak, in balls."""
        if not self.slopes:
            return np.array([1], object)
        if self.is_symbolic:
            import sympy

            if len(self.table.weights) > MAX_SYMBOLIC_TERMS:
                raise LimitError(
                    f"this expression has {len(self.table.weights):,} terms, past the limit of "
                    f"{MAX_SYMBOLIC_TERMS:,}; give numbers in place of the symbols"
                )
            return np.array([sympy.exp(to_sympy(self.exponent(level))) for level in range(len(self.starts))], object)
        steps = self._levels - self._levels[self.peak]
        # Rational slopes are summed in integers, so exponents that cancel do so exactly, however large they are.
        rational = np.array([isinstance(slope, Fraction) for slope in self.slopes])
        slopes = np.array(self.slopes, object)
        whole, denominator = over_common_denominator(slopes[rational].tolist())
        exponents = steps[:, rational] @ np.array(whole, object) / arb(denominator)
        return np.exp(exponents + steps[:, ~rational] @ _to_balls(slopes[~rational]))

    def by_level(self, values: Any = 1) -> NDArray[np.object_]:
        """Return the exact sum of base weight times `values` over each level."""
        return np.add.reduceat(self.table.weights * values, self.starts)

    def weigh(self, weights: NDArray[np.object_], factors: NDArray[np.object_]) -> NDArray[np.object_]:
        """Multiply exact weights by `factors`."""
        return (weights if self.is_exact or isinstance(weights[0], int) else _to_balls(weights)) * factors

    def add(self, terms: Iterable[Any]) -> Any:
        if not self.is_symbolic:
            return sum(terms, Fraction(0) if self.is_exact else arb(0))
        import sympy

        return sympy.Add(*terms)

    @cached_property
    def _levels(self) -> NDArray[np.object_]:
        return self.table.totals[self.starts, : len(self.slopes)].astype(object)


def _to_balls(numbers: NDArray[np.object_]) -> NDArray[np.object_]:
    return np.array([to_ball(number) for number in numbers], object)
