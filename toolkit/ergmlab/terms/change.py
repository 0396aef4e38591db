"""How statistics change with one pair of vertices, as tables that a sampler can run from.

A change statistic is the rise in a statistic when the pair (i, j) becomes an edge, with all other pairs as they are.
For the terms in use it is a sum of a few parts: one that depends on the pair alone, one on the degrees of its ends, one
on numbers of shared partners, and one that must be searched for. A term gives the parts that it has. Since the parts
are linear in the statistic, the tables of several terms join side by side, and a model's coefficients turn them into
tables of the log odds of an edge.

The last axis of every table runs over the term's names. A term with one name may leave that axis out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arrays import Floats, Indices
from ergmlab.errors import InputError
from ergmlab.terms.pair_tables import PairTable
from ergmlab.terms.searches import Search

Transitivity: TypeAlias = tuple[str, str, str]
"""The functions (twopath, combine, affect): "min" or "geomean", then "max" or "sum", then "min" or "geomean"."""

_Key = TypeVar("_Key")


@dataclass(frozen=True, kw_only=True, eq=False)
class ChangeTables:
    """The parts of a term's change statistic on simple graphs. A part that is left out is 0.

    A shared partner of two vertices is a vertex adjacent to both.

    Attributes
    ----------
    by_edge : array [names]
        The same change for every pair.
    by_pair : function
        A change that depends on which pair it is, as for a covariate. See `pair_tables`.
    by_degree : array [n, names]
        Row d is the change when one vertex goes from degree d to d + 1. Both ends of the pair add theirs.
    by_triangle : array [names]
        The change for each shared partner of the pair.
    by_edgewise_partners : array [n, names]
        For a sum over edges: row s is what an edge with s shared partners adds to it.
    by_dyadwise_partners : array [n, names]
        For a sum over all pairs: row s is what a pair with s shared partners adds to it.
    by_search : mapping from Search to array [names]
        The change for each thing that a search finds around the pair.
    """

    by_edge: ArrayLike = 0.0
    by_pair: PairTable | None = None
    by_degree: ArrayLike = 0.0
    by_triangle: ArrayLike = 0.0
    by_edgewise_partners: ArrayLike = 0.0
    by_dyadwise_partners: ArrayLike = 0.0
    by_search: Mapping[Search, ArrayLike] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class WeightTables:
    """A term on weighted graphs, as a sum of parts. Most are polynomials in any one weight x_ij.

    Attributes
    ----------
    by_pair : function
        The coefficient of x_ij, for each pair.
    by_strength_power : mapping from int to array [names]
        For each power k, the coefficient of the sum over vertices of strength^k. A vertex's strength is the sum of its
        weights, so the power 1 gives twice the total weight.
    by_triangle, by_four_cycle : array [names]
        The coefficients of the traces of x^3 and x^4.
    by_search : mapping from Search to array [names]
        The coefficient of the sum, over the maps that a search finds, of the product of their weights.
    by_power : mapping from float to array [names]
        For each power p, the coefficient of the sum of x_ij^p over the pairs with x_ij != 0. So 0 counts the edges.
    by_nonzero_pair : function
        The coefficient of [x_ij != 0], for each pair.
    by_transitive : mapping from Transitivity to array [names]
        The coefficient of the sum over pairs of affect(x_ij, combine over k of twopath(x_ik, x_kj)).
    degree : int
        A bound on the degree of the polynomial.
    """

    by_pair: PairTable | None = None
    by_strength_power: Mapping[int, ArrayLike] = field(default_factory=dict)
    by_triangle: ArrayLike = 0.0
    by_four_cycle: ArrayLike = 0.0
    by_search: Mapping[Search, ArrayLike] = field(default_factory=dict)
    by_power: Mapping[float, ArrayLike] = field(default_factory=dict)
    by_nonzero_pair: PairTable | None = None
    by_transitive: Mapping[Transitivity, ArrayLike] = field(default_factory=dict)
    degree: int = 1


class _Joint:
    """What the joint tables on simple and on weighted graphs share. Each has a column for every name of every term."""

    def __init__(self, tables: Sequence[ChangeTables | WeightTables], names: Sequence[Sequence[str]]) -> None:
        self._names = names
        self.pair_tables = [table.by_pair for table in tables]
        self.n_columns = sum(map(len, names))
        self.has_pair_table = any(self.pair_tables)
        self.by_triangle = self._join([table.by_triangle for table in tables])
        self.searches = list(dict.fromkeys(search for table in tables for search in table.by_search))
        self.by_search = self._join_rows([table.by_search for table in tables], self.searches)

    def by_pair(self, low: Indices, high: Indices) -> Floats:
        """Return an array [pairs, columns] for the pairs with these ends."""
        return self.evaluate(self.pair_tables, low, high)

    def evaluate(self, tables: Sequence[PairTable | None], low: Indices, high: Indices) -> Floats:
        """Return an array [pairs, columns] from a table for each term. None stands for zeros."""
        return self._join([table(low, high) if table else 0.0 for table in tables], len(low))

    def _join(self, parts: Sequence[ArrayLike], *n_rows: int) -> Floats:
        """Lay one part of each term side by side."""
        columns = [np.zeros((*n_rows, 0))]
        for part, names in zip(parts, self._names, strict=True):
            table = np.asarray(part, float)
            shape = (*n_rows, len(names))
            if len(names) == 1 and table.shape == n_rows:
                table = table[..., None]
            if table.shape not in ((), shape) or not np.isfinite(table).all():
                raise InputError(
                    f"the term {', '.join(names)} needs a change table of finite numbers with the shape {shape}; "
                    "check that no vertex lacks a value that it uses"
                )
            columns.append(np.broadcast_to(table, shape))
        return np.concatenate(columns, axis=-1)

    def _join_rows(self, parts: Sequence[Mapping[_Key, ArrayLike]], keys: Sequence[_Key]) -> Floats:
        rows = [self._join([part.get(key, 0.0) for part in parts]) for key in keys]
        return np.reshape(rows, (len(keys), self.n_columns))


class JointChange(_Joint):
    """The `ChangeTables` of several terms as full arrays. Row r of `by_search` belongs to ``searches[r]``."""

    def __init__(self, tables: Sequence[ChangeTables], names: Sequence[Sequence[str]], n: int) -> None:
        super().__init__(tables, names)
        self.by_edge = self._join([table.by_edge for table in tables])
        self.by_degree = self._join([table.by_degree for table in tables], n)
        self.by_edgewise_partners = self._join([table.by_edgewise_partners for table in tables], n)
        self.by_dyadwise_partners = self._join([table.by_dyadwise_partners for table in tables], n)
        self.has_partner_tables = bool(self.by_edgewise_partners.any() or self.by_dyadwise_partners.any())

    @property
    def has_independent_pairs(self) -> bool:
        """Whether no pair's change depends on the rest of the graph."""
        return not (self.by_degree.any() or self.by_triangle.any() or self.has_partner_tables or self.searches)

    def is_attractive(self, beta: Floats) -> bool:
        """Tell whether the tables show that an edge never lowers the odds of another."""
        steps = np.vstack([np.diff(self.by_degree[:-1], axis=0), self.by_triangle, self.by_search])
        rounding = 1e-12 * (abs(steps) @ abs(beta))  # densities that add up to a count cancel only to rounding
        return not self.has_partner_tables and bool((steps @ beta >= -rounding).all())


class JointWeightChange(_Joint):
    """The `WeightTables` of several terms as full arrays.

    Row k of `by_strength_power` belongs to the power k. The powers 0 and 2 of the weights are `by_nonzero` and
    `by_square`, and the rows of `by_power` belong to the other `powers`. Those of `by_transitive` belong to
    `transitivities`.
    """

    def __init__(self, tables: Sequence[WeightTables], names: Sequence[Sequence[str]]) -> None:
        super().__init__(tables, names)
        top_power = max([2, *(power for table in tables for power in table.by_strength_power)])
        self.by_strength_power = self._join_rows([table.by_strength_power for table in tables], range(top_power + 1))
        self.by_four_cycle = self._join([table.by_four_cycle for table in tables])
        by_power = [table.by_power for table in tables]
        self.by_nonzero, linear, self.by_square = self._join_rows(by_power, [0.0, 1.0, 2.0])
        self.by_strength_power[1] += linear / 2
        self.powers = sorted({power for part in by_power for power in part} - {0, 1, 2})
        self.by_power = self._join_rows(by_power, self.powers)
        self._nonzero_tables = [table.by_nonzero_pair for table in tables]
        self.has_nonzero_pair_table = any(self._nonzero_tables)
        self.transitivities = list(dict.fromkeys(kind for table in tables for kind in table.by_transitive))
        self.by_transitive = self._join_rows([table.by_transitive for table in tables], self.transitivities)
        self.degree = max([2 if self.by_square.any() else 1, *(table.degree for table in tables)])

    def by_nonzero_pair(self, low: Indices, high: Indices) -> Floats:
        """Return an array [pairs, columns] for the pairs with these ends. It leaves out `by_nonzero`."""
        return self.evaluate(self._nonzero_tables, low, high)

    @property
    def is_polynomial(self) -> bool:
        """Whether every statistic is a polynomial in the weights."""
        return not (self.by_nonzero.any() or self.has_nonzero_pair_table or self.powers or self.transitivities)

    @property
    def is_sum_over_pairs(self) -> bool:
        """Whether no pair's law depends on the rest of the graph."""
        return not (self.products(least=2).any() or self.transitivities)

    @property
    def has_independent_pairs(self) -> bool:
        """Whether every statistic is linear in the weights, so that each weight is a draw from a tilt of the base."""
        return self.is_sum_over_pairs and self.is_polynomial and not self.by_square.any()

    def is_attractive(self, beta: Floats) -> bool:
        """Tell whether, among weights that are not negative, more on one pair never lowers another's."""
        return not self.transitivities and bool((self.products(least=2) @ beta >= 0).all())

    def products(self, least: int) -> Floats:
        """Return the rows of all the parts that multiply at least this many weights, which is 2 or 3."""
        searched = np.array([search.n_edges >= least for search in self.searches], bool)
        return np.vstack(
            [self.by_strength_power[least:], self.by_triangle, self.by_four_cycle, self.by_search[searched]]
        )
