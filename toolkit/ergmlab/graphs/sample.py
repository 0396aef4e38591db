"""A sample of simple undirected graphs, converted once and counted many times."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import Number
from ergmlab._base.arrays import offsets_of, positions_within, rows_of
from ergmlab._base.resources import require_memory
from ergmlab.errors import InputError
from ergmlab.graphs.building.assembly import Contents, assemble
from ergmlab.graphs.building.objects import GraphObject, from_objects
from ergmlab.graphs.building.request import Request, VerticesLike
from ergmlab.graphs.building.vertex_data import VertexData
from ergmlab.graphs.edge_table import EdgeTable

if TYPE_CHECKING:
    import networkx


class GraphSample:
    """One or more simple undirected graphs, with or without edge weights.

    Loops are dropped, duplicate edges are merged, and a weight of 0 is no edge. A missing weight, conflicting weights
    and asymmetry are errors. The data are copied, and the sample never changes.

    Parameters
    ----------
    graphs
        A networkx or igraph graph, a dense or sparse matrix, a labelled data frame, a 3-d array, another sample, a
        list of any of these, or a dict of them by name.
    n_vertices, weight, symmetrize, threshold : optional
        As in `read_graphs`.

    Attributes
    ----------
    edges : EdgeTable
        The edges of all the graphs, in read-only arrays.
    notes : tuple of str
        What was inferred, merged, dropped or skipped on the way in.

    Examples
    --------
    >>> sample = GraphSample([[0, 2, 0], [1, 0, 3], [0, 3, 0]], symmetrize="mean")
    >>> sample
    GraphSample(1 graph, 3 vertices, 2 weighted edges)
    >>> sample.edges.weights
    array([1.5, 3. ])
    """

    edges: EdgeTable
    notes: tuple[str, ...]
    was_thresholded: bool

    def __init__(
        self,
        graphs: GraphsLike,
        *,
        n_vertices: VerticesLike | None = None,
        weight: str | bool | None = None,
        symmetrize: str | None = None,
        threshold: Number | None = None,
    ) -> None:
        request = Request(InputError, n_vertices, weight, symmetrize, threshold)
        self._hold(assemble(list(from_objects(graphs, "graphs", request)), request))

    @classmethod
    def from_edges(
        cls,
        table: EdgeTable,
        names: Sequence[str] | None = None,
        notes: Sequence[str] = (),
        labels: NDArray[Any] | None = None,
        *,
        vertex_data: Sequence[VertexData] | None = None,
        was_thresholded: bool = False,
    ) -> GraphSample:
        """Wrap a table that keeps the promises of `EdgeTable`. Nothing is checked or copied.

        `labels` holds the vertex labels of all the graphs, end to end. `vertex_data` has one mapping for each graph,
        which may be the same one many times.
        """
        return cls.holding(Contents(table, names, notes, labels, vertex_data, was_thresholded))

    @classmethod
    def holding(cls, contents: Contents) -> GraphSample:
        """Wrap what a reader has assembled."""
        sample = cls.__new__(cls)
        sample._hold(contents)
        return sample

    def _hold(self, contents: Contents) -> None:
        table = contents.edges
        for array in (table.n_vertices, table.offsets, table.low, table.high, table.weights):
            if array is not None:
                array.flags.writeable = False
        self.edges = table
        self.notes = tuple(contents.notes)
        self.was_thresholded = contents.was_thresholded
        self._contents = contents

    @cached_property
    def vertex_data(self) -> list[dict[str, NDArray[Any]]]:
        """The vertex attributes of each graph: ``vertex_data[i]["Grade"]`` is an array in the order of ``labels[i]``.

        Numbers are held as integers or floats, with NaN where one is missing. Text is held as objects, with None.
        """
        held = self._contents.vertex_data or [{}] * len(self)
        return [{name: _read_only(values) for name, values in data.items()} for data in held]

    @cached_property
    def names(self) -> list[str]:
        """The name of each graph: its file's stem, its id in a table, or else its position."""
        return [str(name) for name in (range(len(self)) if self._contents.names is None else self._contents.names)]

    @cached_property
    def labels(self) -> list[list[Any]]:
        """The vertex labels of each graph, in the order of its rows in `to_numpy`."""
        flat = positions_within(self.n_vertices) if self._contents.labels is None else self._contents.labels
        return [flat[start:stop].tolist() for start, stop in pairwise(self._first_vertices)]

    @cached_property
    def _first_vertices(self) -> NDArray[np.int64]:
        return offsets_of(self.n_vertices)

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
        sizes, lengths = table.n_vertices[chosen], table.offsets[chosen + 1] - table.offsets[chosen]
        rows = rows_of(table.offsets[chosen], lengths)
        weights = None if table.weights is None or (table.weights[rows] == 1).all() else table.weights[rows]
        selected = EdgeTable(sizes, offsets_of(lengths), table.low[rows], table.high[rows], weights)
        names = [str(i) if self._contents.names is None else self._contents.names[i] for i in chosen.tolist()]
        labels = (
            None
            if self._contents.labels is None
            else self._contents.labels[rows_of(self._first_vertices[chosen], sizes)]
        )
        data = self._contents.vertex_data and [self._contents.vertex_data[i] for i in chosen.tolist()]
        return GraphSample.holding(Contents(selected, names, self.notes, labels, data, self.was_thresholded))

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
        graphs = f"{len(self):,} graph{'s' * (len(self) != 1)}"
        edges = f"{len(self.edges.low):,} {'weighted ' * self.is_weighted}edge{'s' * (len(self.edges.low) != 1)}"
        return f"GraphSample({graphs}, {' to '.join(f'{n:,}' for n in sizes)} vertices, {edges})"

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
        """Return a list of networkx graphs on the vertex labels, with a ``weight`` on each edge if weighted."""
        import networkx

        table, graphs = self.edges, []
        for position, name in enumerate(self.names):
            rows = slice(*table.offsets[position : position + 2])
            labels = self.labels[position]
            graph = networkx.Graph(name=name)
            graph.add_nodes_from(labels)
            for attribute, values in self.vertex_data[position].items():
                networkx.set_node_attributes(graph, dict(zip(labels, values.tolist(), strict=True)), attribute)
            ends = [[labels[vertex] for vertex in end[rows].tolist()] for end in (table.low, table.high)]
            if table.weights is None:
                graph.add_edges_from(zip(*ends, strict=True))
            else:
                graph.add_weighted_edges_from(zip(*ends, table.weights[rows].tolist(), strict=True))
            graphs.append(graph)
        return graphs


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view


GraphsLike: TypeAlias = GraphSample | GraphObject | Iterable["GraphsLike"] | Mapping[Any, "GraphsLike"]
"""Whatever `GraphSample` converts: graphs of other libraries, matrices, tables of edges, and collections of these."""


def as_sample(graphs: GraphsLike) -> GraphSample:
    """Return `graphs` as a sample. A `GraphSample` comes back unchanged."""
    return graphs if isinstance(graphs, GraphSample) else GraphSample(graphs)
