"""Several relations on one set of vertices, which are several graphs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ergmlab.graphs.building.attributed import Listing, from_listing
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.sources import Source, require_room


def from_relations(
    vertices: Listing, relations: Mapping[str, Listing], source: Source, request: Request
) -> Iterator[RawGraphs]:
    """Each relation holds only edges. With several, a graph is named after the file and its relation."""
    require_room(8 * len(relations) * len(vertices.vertices), source.place)
    for name, edges in (relations or {"": Listing()}).items():
        graph = replace(edges, vertices=vertices.vertices, labels=vertices.labels, vertex_data=vertices.vertex_data)
        raw = from_listing(graph, source.place, request)
        yield replace(raw, names=[f"{source.stem}_{name}"]) if len(relations) > 1 else raw
