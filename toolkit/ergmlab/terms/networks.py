"""ergm.multi's N(): a term whose coefficient in each graph is a linear function of that graph's covariates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ergmlab._base.arrays import Floats, Indices
from ergmlab.graphs.motifs import Motif
from ergmlab.terms.change import ChangeTables, WeightTables
from ergmlab.terms.formulas.linear_model import Design
from ergmlab.terms.pair_tables import SumOfEnds, WithinKinds
from ergmlab.terms.term import Drawn, Term, names_of
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample

_Tables = TypeVar("_Tables", ChangeTables, WeightTables)


@dataclass(frozen=True)
class TimesCovariates(Term):
    """Each statistic of a term times each column of a design, with the columns running fastest."""

    term: Term
    design: Design
    labels: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.labels

    @property
    def is_exchangeable(self) -> bool:
        return self.term.is_exchangeable

    @property
    def attributes(self) -> frozenset[str] | None:
        own = self.term.attributes
        return None if own is None else own | self.design.variables

    def values(self, graphs: GraphSample) -> Floats:
        rows = self.design.rows(graphs.n_vertices, graphs.graph_data)
        return (np.asarray(self.term.values(graphs), float)[:, :, None] * rows[:, None, :]).reshape(len(graphs), -1)

    def drawn_values(self, drawn: Drawn) -> Floats:
        return self.term.drawn_values(drawn) @ self.factors(drawn.vertices)

    def change(self, vertices: Vertices) -> ChangeTables:
        return _times(self.term.change(vertices), self.factors(vertices))

    def weighted_change(self, vertices: Vertices) -> WeightTables:
        return _times(self.term.weighted_change(vertices), self.factors(vertices))

    def vertex_kinds(self, vertices: Vertices) -> Indices:
        return self.term.vertex_kinds(vertices)

    def as_densities(self, n: int | None, *, is_simple: bool) -> list[dict[Motif, Fraction]] | None:
        own = self.term.as_densities(n, is_simple=is_simple)
        if own is None or n is None or self.design.variables:
            return None
        row = list(map(Fraction, self.design.rows(np.array([n]), [{}])[0].tolist()))
        return [{motif: share * factor for motif, share in shares.items()} for shares in own for factor in row]

    def factors(self, vertices: Vertices) -> Floats:
        """Return the matrix [the inner term's names, names] that turns its statistics into these."""
        row = self.design.rows(np.array([vertices.n]), [vertices.graph_data])
        return np.kron(np.eye(len(self.term.names)), row).astype(float)


def without_covariates(terms: Sequence[Term], vertices: Vertices) -> tuple[tuple[Term, ...], Floats]:
    """Return the distinct terms inside any N(), and the matrix that turns their statistics into those of `terms`.

    On given vertices the covariates are constants, so tables of the inner terms serve every value of them.
    """
    inner = tuple(dict.fromkeys(term.term if isinstance(term, TimesCovariates) else term for term in terms))
    first_rows = dict(zip(inner, np.cumsum([0, *(len(term.names) for term in inner)]).tolist(), strict=False))
    matrix = np.zeros((len(names_of(inner)), len(names_of(terms))))
    column = 0
    for term in terms:
        own, block = (term.term, term.factors(vertices)) if isinstance(term, TimesCovariates) else (term, None)
        block = np.eye(len(term.names)) if block is None else block
        matrix[first_rows[own] : first_rows[own] + len(block), column : column + len(term.names)] = block
        column += len(term.names)
    return inner, matrix


def _times(tables: _Tables, factors: Floats) -> _Tables:
    """Multiply the last axis of every table by a matrix."""

    def times(part: Any, n_axes: int) -> Any:
        if part is None:
            return None
        if callable(part):
            structure = type(part) if isinstance(part, SumOfEnds | WithinKinds) else lambda table: table
            return structure(lambda low, high: times(part(low, high), 2))
        if isinstance(part, Mapping):
            return {key: times(own, 1) for key, own in part.items()}
        table = np.asarray(part, float)
        if not table.ndim:  # one number stands for a whole table
            return table * factors.sum(axis=0) if table else 0.0
        return (table if table.ndim == n_axes else table[..., None]) @ factors

    parts = {field.name: getattr(tables, field.name) for field in fields(tables) if field.name.startswith("by_")}
    has_rows = ("by_degree", "by_edgewise_partners", "by_dyadwise_partners")
    return replace(tables, **{name: times(part, 1 + (name in has_rows)) for name, part in parts.items()})
