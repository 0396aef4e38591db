"""Graphs that are already in memory. Other libraries' objects are recognised by their methods, never imported."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Number
from typing import Any, Protocol, TypeAlias

import numpy as np

from ergmlab.graphs.building.attributed import Listing, from_listing
from ergmlab.graphs.building.matrices import (
    check_square,
    from_labelled,
    from_sparse,
    from_stack,
    is_symmetric,
    real_array,
)
from ergmlab.graphs.building.raw import RawGraphs, numbered
from ergmlab.graphs.building.request import Request
from ergmlab.graphs.building.vertex_data import attribute_array, from_records
from ergmlab.graphs.edge_table import EdgeTable

_MAX_NESTING = 4


class NetworkxGraph(Protocol):
    def is_multigraph(self) -> bool: ...


class IgraphGraph(Protocol):
    def get_edgelist(self) -> Any: ...


class SparseMatrix(Protocol):
    def tocoo(self) -> Any: ...


class Array(Protocol):
    """A NumPy array, a data frame, or anything else that NumPy converts."""

    def __array__(self) -> Any: ...


GraphObject: TypeAlias = NetworkxGraph | IgraphGraph | SparseMatrix | Array | Iterable[Iterable[Hashable]]
"""One graph or one stack of graphs. The last form is a matrix as nested lists, or a list of pairs."""


def from_objects(graphs: Any, place: str, request: Request, depth: int = 0) -> Iterator[RawGraphs]:
    if isinstance(table := getattr(graphs, "edges", None), EdgeTable):
        arrays = table.n_vertices, table.offsets, table.low, table.high, table.weights
        held = graphs._contents
        for note in held.notes:
            request.note(note.removesuffix("."))
        about = held.names, held.labels, held.vertex_data, held.was_thresholded
        yield RawGraphs(*arrays, "sorted", place, lambda _: place, *about)
    elif hasattr(graphs, "is_multigraph"):
        yield from_listing(_networkx_listing(graphs), place, request)
    elif hasattr(graphs, "get_edgelist"):
        yield from_listing(_igraph_listing(graphs), place, request)
    elif hasattr(graphs, "tocoo"):
        # In SciPy, a cell that is stored twice means the sum.
        check_square(graphs.shape, place, request)
        rows = graphs.tocsr(copy=True)
        rows.sum_duplicates()
        yield from_sparse(rows.tocoo(), place, request)
    elif hasattr(graphs, "columns") and hasattr(graphs, "index"):
        rows, columns = list(graphs.index), list(graphs.columns)
        values = real_array(graphs.to_numpy(), place, request)
        yield from_labelled(values, rows, columns, place, request, lambda _, i, j: f"{place}[{rows[i]}, {columns[j]}]")
    elif isinstance(graphs, str | bytes | os.PathLike):
        raise request.error(f"{place} is text or a path, not a graph; read files with read_graphs(path)")
    elif hasattr(graphs, "__array__") and not (np.ndim(graphs) == 1 and np.asarray(graphs).dtype == object):
        yield _from_array(graphs, place, request)
    elif isinstance(graphs, Mapping) and depth == 0:
        for name, graph in graphs.items():
            for part in from_objects(graph, f"{place}[{name!r}]", request, 1):
                yield replace(part, names=numbered(str(name), len(part.n_vertices)))
    elif isinstance(graphs, Iterable) and not isinstance(graphs, Mapping) and depth < _MAX_NESTING:
        yield from _from_list(list(graphs), place, request, depth)
    else:
        raise request.error(
            f"{place} must be a networkx or igraph graph, a dense or sparse matrix, a 3-d array or a list of these, "
            f"got {type(graphs).__name__}"
        )


def _from_list(items: list[Any], place: str, request: Request, depth: int) -> Iterator[RawGraphs]:
    first = items[0] if items else None
    is_row = isinstance(first, list | tuple) or (isinstance(first, np.ndarray) and first.ndim == 1)
    if is_row and first is not None and len(first) and isinstance(first[0], Number | np.bool_ | None):
        yield _from_array(items, place, request)
    elif all(type(x) is np.ndarray and x.ndim == 2 for x in items) and len({(x.shape, x.dtype) for x in items}) == 1:
        yield from_stack(real_array(items, place, request), place, request)
    else:
        for position, item in enumerate(items):
            yield from from_objects(item, f"{place}[{position}]", request, depth + 1)


def _from_array(array: Any, place: str, request: Request) -> RawGraphs:
    values = real_array(array, place, request)
    if values.ndim != 3:
        return from_stack(values[None], place, request)
    if values.shape[0] == values.shape[1] != values.shape[2]:
        request.note("The graphs lie along the last axis of the array", place)
        values = np.moveaxis(values, 2, 0)
    elif len(set(values.shape)) == 1 and not is_symmetric(values) and is_symmetric(values.T):
        raise request.error(
            f"{place}: an array of shape {values.shape} has its graphs on the first axis, but only its slices along "
            "the last are symmetric; settle the sample axis with list(array) or numpy.moveaxis(array, 2, 0)"
        )
    return from_stack(values, place, request)


def _networkx_listing(graph: Any) -> Listing:
    listing = Listing(vertices=list(graph), directed=[graph.is_directed()])
    listing.vertex_data = from_records(data for _, data in graph.nodes(data=True))
    for position, (source, target, data) in enumerate(graph.edges(data=True)):
        listing.sources.append(source)
        listing.targets.append(target)
        for name in data:
            listing.attributes[str(name)][position] = data[name]
    return listing


def _igraph_listing(graph: Any) -> Listing:
    edges = graph.get_edgelist()
    return Listing(
        vertices=list(range(graph.vcount())),
        labels=graph.vs["name"] if "name" in graph.vertex_attributes() else [],
        vertex_data={name: attribute_array(graph.vs[name]) for name in graph.vertex_attributes()},
        sources=[edge[0] for edge in edges],
        targets=[edge[1] for edge in edges],
        directed=[graph.is_directed()],
        attributes={name: dict(enumerate(graph.es[name])) for name in graph.edge_attributes()},
    )
