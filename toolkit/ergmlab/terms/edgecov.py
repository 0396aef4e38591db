"""The sum over edges of a covariate that has a value for each pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.errors import InputError
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.terms.attributes import require_attribute
from ergmlab.terms.pair_tables import ByMatrix, PairTable
from ergmlab.terms.pairs import PairTerm
from ergmlab.terms.term import Drawn
from ergmlab.terms.vertices import Vertices, digest

if TYPE_CHECKING:
    from ergmlab.graphs.building.graph_data import GraphData
    from ergmlab.graphs.sample import GraphSample

_ROUNDING = 1e-10  # a matrix of correlations or distances is often symmetric only to rounding


@dataclass(frozen=True)
class EdgeCov(PairTerm):
    """The covariate is `matrix` for every graph, or else each graph's own attribute `key`. Either may be sparse."""

    key: str
    label: str
    matrix: Any = field(default=None, compare=False, repr=False)
    _digest: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_digest", digest(self.matrix))

    @property
    def names(self) -> tuple[str, ...]:
        return (self._name("edgecov", self.label),)

    @property
    def attributes(self) -> frozenset[str]:
        return frozenset([self.key] if self.matrix is None else [])

    def values(self, graphs: GraphSample) -> Floats:
        edges = graphs.edges
        if self.matrix is not None and (graphs.n_vertices == self.matrix.shape[0]).all():
            return self._values_with(self.matrix, edges)
        amounts = np.zeros(len(edges.low))
        for graph, matrix in enumerate(self.matrices(graphs.graph_data, graphs.n_vertices.tolist())):
            rows = edges.rows_of_graph(graph)
            amounts[rows] = _entries(matrix, edges.low[rows], edges.high[rows])
        return self._totals(edges, [(0, amounts)])

    def drawn_values(self, drawn: Drawn) -> Floats:
        return self._values_with(self._matrix_for(drawn.vertices), drawn.graphs.edges)

    def pair_table(self, vertices: Vertices) -> PairTable:
        return ByMatrix(self._matrix_for(vertices))

    def matrices(self, graph_data: Sequence[GraphData], sizes: list[int]) -> list[Any]:
        """Return the covariate of each of some graphs."""
        if self.matrix is None:
            advice = f"Give a matrix with el.Formula(text, {self.key}=matrix)"
            require_attribute(graph_data, self.key, "graph", advice)
        found = [data[self.key] if self.matrix is None else self.matrix for data in graph_data]
        for matrix, n in zip(found, sizes, strict=True):
            if np.shape(matrix) != (n, n):
                raise InputError(f"{self.key} must be a matrix with a row and a column for each of {n:,} vertices")
        return found

    def _matrix_for(self, vertices: Vertices) -> Any:
        return self.matrices([vertices.graph_data], [vertices.n])[0]

    def _values_with(self, matrix: Any, edges: EdgeTable) -> Floats:
        return self._totals(edges, [(0, _entries(matrix, edges.low, edges.high))])


def require_symmetric(matrix: Any, name: str) -> None:
    """Check that a covariate has one finite value for each pair. Its diagonal is never read."""
    if hasattr(matrix, "tocsr"):
        low, high = matrix.nonzero()
        upper, lower = _entries(matrix, low, high)[low != high], _entries(matrix, high, low)[low != high]
    else:
        is_above = ~np.tri(len(matrix), dtype=bool)
        upper, lower = matrix[is_above], matrix.T[is_above]
    if not (np.isfinite(upper).all() and np.isfinite(lower).all()):
        raise InputError(f"{name} needs a finite value for every pair, but an entry is missing or infinite")
    if (abs(upper - lower) > _ROUNDING * abs(upper).max(initial=0)).any():
        raise InputError(
            f"{name} is not symmetric, and a pair has no direction; give one value for both, such as (x + x.T) / 2. "
            "statnet would read only the upper triangle"
        )


def _entries(matrix: Any, rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
    return ByMatrix(matrix)(rows, columns)[:, 0]
