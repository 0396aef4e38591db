"""Graphs that declare their vertices and keep attributes on their edges: GraphML, GML, Pajek, networkx, igraph."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.wording import option, some
from ergmlab.graphs.building.raw import Kind, RawGraphs, label_array
from ergmlab.graphs.building.request import Request
from ergmlab.graphs.building.vertex_data import VertexData, reordered


@dataclass(kw_only=True)
class Listing:
    """One graph. Each attribute maps the position of an edge to its value."""

    vertices: list[Hashable] = field(default_factory=list)
    labels: list[Hashable] = field(default_factory=list)
    """What to call the vertices, if the ids that the edges use are not the labels."""
    vertex_data: VertexData = field(default_factory=dict)
    sources: list[Hashable] = field(default_factory=list)
    targets: list[Hashable] = field(default_factory=list)
    directed: list[bool] = field(default_factory=list)
    attributes: dict[str, dict[int, Any]] = field(default_factory=lambda: defaultdict(dict))
    lines: list[int] = field(default_factory=list)
    line_of: Callable[[int], int] = int
    """Turns an entry of `lines` into a line number, where counting lines is left until an error needs one."""

    def add_edge(self, source: Hashable, target: Hashable, directed: bool, line: int) -> None:
        self.sources.append(source)
        self.targets.append(target)
        self.directed.append(directed)
        self.lines.append(line)


def to_float(value: Any) -> float:
    """Return a number, or NaN for anything else."""
    try:
        return math.nan if isinstance(value, str) and "_" in value else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def attribute_weights(
    attributes: Mapping[str, Mapping[int, Any]], n_edges: int, place: str, request: Request
) -> NDArray[np.float64] | None:
    """Return the chosen attribute of each edge, with NaN where it is missing."""
    if not n_edges:
        return None
    numeric = [
        name
        for name, values in attributes.items()
        if name.casefold() == "weight" or any(not math.isnan(to_float(value)) for value in values.values())
    ]
    chosen = request.weight_among(numeric, place)
    unused = [repr(name) for name in numeric if name != chosen]
    if unused and request.weight is None and not request.unweighted:
        request.note(f"Numeric edge attributes not used as weights: {some(unused, 10)}; see {option('weight')}", place)
    if chosen is None:
        return None
    weights = np.full(n_edges, np.nan)
    weights[list(attributes[chosen])] = list(map(to_float, attributes[chosen].values()))
    return weights


def from_listing(graph: Listing, place: str, request: Request) -> RawGraphs:
    def where(edge: int) -> str:
        line = f", line {graph.line_of(graph.lines[edge])}" if graph.lines else ""
        return f"{place}{line}, edge ({graph.sources[edge]!r}, {graph.targets[edge]!r})"

    n, n_edges = len(graph.vertices), len(graph.sources)
    labels = graph.labels if len(set(graph.labels)) == n else graph.vertices
    order = request.vertex_orders.setdefault(frozenset(labels), labels)
    position = dict(zip(order, range(n), strict=False))
    if len(position) < n:
        raise request.error(f"{place}: the vertex {Counter(labels).most_common(1)[0][0]!r} is declared twice")
    if labels is not graph.vertices:
        position = {vertex: position[label] for vertex, label in zip(graph.vertices, labels, strict=True)}
        if len(position) < n:
            raise request.error(f"{place}: two vertices have the id {Counter(graph.vertices).most_common(1)[0][0]!r}")
    try:
        source = np.fromiter(map(position.__getitem__, graph.sources), np.int32, n_edges)
        target = np.fromiter(map(position.__getitem__, graph.targets), np.int32, n_edges)
    except KeyError as stranger:
        edge = next(k for k in range(n_edges) if stranger.args[0] in (graph.sources[k], graph.targets[k]))
        raise request.error(f"{where(edge)}: the vertex {stranger} is not declared; add it to the vertices") from None
    weights = attribute_weights(graph.attributes, n_edges, place, request)
    locate: Callable[[int], str] = where
    directed = any(graph.directed)
    if directed and not all(graph.directed):
        # An undirected edge among arcs is an arc each way.
        mutual = np.flatnonzero(~np.array(graph.directed))
        edges = np.concatenate([np.arange(n_edges), mutual])
        source, target = np.concatenate([source, target[mutual]]), np.concatenate([target, source[mutual]])
        weights, locate = None if weights is None else weights[edges], lambda row: where(edges[row])
    sizes, offsets = np.array([n]), np.array([0, len(source)])
    kind: Kind = "directed" if directed else "undirected"
    data = reordered(graph.vertex_data, np.argsort([position[v] for v in graph.vertices])) if graph.vertex_data else {}
    return RawGraphs(sizes, offsets, source, target, weights, kind, place, locate, None, label_array(order), [data])
