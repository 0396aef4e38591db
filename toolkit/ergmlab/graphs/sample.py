"""A sample of simple undirected graphs, converted once and counted many times."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._numerics.resources import require_memory
from ergmlab.errors import InputError
from ergmlab.graphs.edge_table import EdgeTable

if TYPE_CHECKING:
    import networkx


class GraphSample:
    edges: EdgeTable
    notes: tuple[str, ...]
    cache: dict[Any, Any]

    def __init__(self, graphs: Any) -> None:
        import networkx

        single = isinstance(graphs, networkx.Graph) or getattr(graphs, "ndim", 0) == 2
        matrices = [
            networkx.to_numpy_array(graph) if isinstance(graph, networkx.Graph) else np.asarray(graph, float)
            for graph in ([graphs] if single else graphs)
        ]
        pairs = [np.nonzero(np.triu(matrix, 1)) for matrix in matrices]
        low, high = np.concatenate(pairs, axis=1).astype(np.int32)
        weights = np.concatenate([matrix[pair] for matrix, pair in zip(matrices, pairs, strict=True)])
        sizes, offsets = np.array([len(matrix) for matrix in matrices]), np.cumsum([0, *(len(i) for i, _ in pairs)])
        self._hold(EdgeTable(sizes, offsets, low, high, None if (weights == 1).all() else weights), None, ())

    @classmethod
    def from_edges(cls, table: EdgeTable, names: Sequence[str] | None = None, notes: Sequence[str] = ()) -> GraphSample:
        """Wrap a table that keeps the promises of `EdgeTable`. Nothing is checked or copied."""
        sample = cls.__new__(cls)
        sample._hold(table, names, notes)
        return sample

    def _hold(self, table: EdgeTable, names: Sequence[str] | None, notes: Sequence[str]) -> None:
        for array in (table.n_vertices, table.offsets, table.low, table.high, table.weights):
            if array is not None:
                array.flags.writeable = False
        self.edges = table
        self.notes = tuple(notes)
        self.cache = {}
        self._names: Sequence[object] = range(len(table.n_vertices)) if names is None else names

    @cached_property
    def names(self) -> list[str]:
        """The name of each graph: its file's stem, its id in a table, or else its position."""
        return [str(name) for name in self._names]

    @property
    def n_vertices(self) -> NDArray[np.int64]:
        """The number of vertices of each graph."""
        return self.edges.n_vertices

    @property
    def is_weighted(self) -> bool:
        """Whether some edge has a weight other than 1."""
        return self.edges.weights is not None

    def __len__(self) -> int:
        return len(self.n_vertices)

    def __iter__(self) -> Iterator[GraphSample]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> GraphSample:
        """Select by a position, a slice, a list of positions or a mask. The result is always a sample."""
        chosen = self._positions(key)
        table = self.edges
        starts = table.offsets[chosen]
        lengths = table.offsets[chosen + 1] - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        rows = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
        weights = None if table.weights is None or (table.weights[rows] == 1).all() else table.weights[rows]
        selected = EdgeTable(table.n_vertices[chosen], offsets, table.low[rows], table.high[rows], weights)
        return GraphSample.from_edges(selected, [str(self._names[i]) for i in chosen.tolist()], self.notes)

    def _positions(self, key: Any) -> NDArray[np.int64]:
        if isinstance(key, slice):
            return np.arange(*key.indices(len(self)))
        index = np.atleast_1d(key)
        if index.dtype == bool and index.shape == (len(self),):
            return np.flatnonzero(index)
        if index.ndim != 1 or (index.size and index.dtype.kind not in "iu"):
            raise InputError(f"select graphs by position, by a list of positions or by a mask of length {len(self)}")
        if ((index < -len(self)) | (index >= len(self))).any():
            raise IndexError(f"position out of range for a sample of {len(self)} graphs")
        return index.astype(np.int64) % max(len(self), 1)

    def __repr__(self) -> str:
        sizes = dict.fromkeys((self.n_vertices.min(), self.n_vertices.max()) if len(self) else (0,))
        return (
            f"GraphSample({len(self):,} graph{'s' * (len(self) != 1)}, {' to '.join(f'{n:,}' for n in sizes)} vertices, "
            f"{len(self.edges.low):,} {'weighted ' * self.is_weighted}edges)"
        )

    def to_numpy(self) -> NDArray[np.float64]:
        """Return the weighted adjacency matrices, as an array of shape (graphs, vertices, vertices)."""
        sizes = np.unique(self.n_vertices).tolist()
        if len(sizes) > 1:
            raise InputError(
                f"the graphs have {sizes[0]} to {sizes[-1]} vertices, so they do not fit one array; "
                "select one size with sample[sample.n_vertices == n], or use to_networkx()"
            )
        n, table = max(sizes, default=0), self.edges
        require_memory(8 * len(self) * n * n, "a dense array of these graphs", "use to_networkx() or .edges")
        matrices = np.zeros((len(self), n, n))
        graph = np.repeat(np.arange(len(self)), np.diff(table.offsets))
        weights = 1 if table.weights is None else table.weights
        matrices[graph, table.low, table.high] = matrices[graph, table.high, table.low] = weights
        return matrices

    def to_networkx(self) -> list[networkx.Graph]:
        """Return a list of networkx graphs on the vertices 0, 1, ..., with a ``weight`` on each edge if weighted."""
        import networkx

        table, graphs = self.edges, []
        for position, name in enumerate(self.names):
            rows = slice(*table.offsets[position : position + 2])
            graph = networkx.empty_graph(int(table.n_vertices[position]))
            graph.name = name
            ends = table.low[rows].tolist(), table.high[rows].tolist()
            if table.weights is None:
                graph.add_edges_from(zip(*ends, strict=True))
            else:
                graph.add_weighted_edges_from(zip(*ends, table.weights[rows].tolist(), strict=True))
            graphs.append(graph)
        return graphs


def as_sample(graphs: Any) -> GraphSample:
    """Return `graphs` as a sample. A `GraphSample` comes back unchanged, with its cache."""
    return graphs if isinstance(graphs, GraphSample) else GraphSample(graphs)
