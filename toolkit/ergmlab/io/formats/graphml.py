"""GraphML. Unlike networkx's reader, this names the line of an error and refuses XML entities."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from ergmlab.graphs.building.attributed import Listing, from_listing
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.formats.typed import declared_attributes
from ergmlab.io.formats.xml_stream import Attributes, XmlReader
from ergmlab.io.sources import Source


def read_graphml(text: str, source: Source, request: Request) -> Iterator[RawGraphs]:
    reader = _GraphmlReader(text, source.place)
    reader.parse()
    return (from_listing(graph, source.place, request) for graph in reader.graphs)


class _GraphmlReader(XmlReader):
    root = "graphml"

    def __init__(self, text: str, place: str) -> None:
        super().__init__(text, place)
        self.graphs: list[Listing] = []
        self._graph = Listing()
        self._is_in_graph = False
        self._is_directed = False
        # A <key> declares an attribute. Each of these is by "node" or "edge", and then by the key's id or name.
        self._names: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        self._types: dict[str, str] = {}
        self._key: Attributes = {}
        self._vertex_texts: dict[str, dict[int, str]] = defaultdict(dict)
        # The open <node> or <edge>: the names of its keys, where its values go, and its position.
        self._element: tuple[dict[str, str], dict[str, dict[int, Any]], int] | None = None
        self._data_key = ""

    def on_start(self) -> dict[str, Callable[[Attributes], None]]:
        return {
            "key": self._start_key,
            "default": lambda _: self.pieces.clear(),
            "graph": self._start_graph,
            "node": self._start_node,
            "edge": self._start_edge,
            "data": self._start_data,
            "hyperedge": self._refuse_nesting,
        }

    def on_end(self) -> dict[str, Callable[[], None]]:
        return {
            "default": self._end_default,
            "graph": self._end_graph,
            "node": self._end_element,
            "edge": self._end_element,
            "data": self._end_data,
        }

    def _owners(self) -> list[str]:
        return [owner for owner in self._names if self._key.get("for", "all") in (owner, "all")]

    def _start_key(self, key: Attributes) -> None:
        self._key = key
        name = key.get("attr.name", key["id"])
        for owner in self._owners():
            self._names[owner][key["id"]] = name
        if "node" in self._owners():
            self._types[name] = key.get("attr.type", "string")

    def _end_default(self) -> None:
        for owner in self._owners():
            self._defaults[owner][self._names[owner][self._key["id"]]] = "".join(self.pieces)

    def _refuse_nesting(self, _attributes: Attributes) -> None:
        raise self.error("nested graphs and hyperedges are not simple graphs; flatten them first")

    def _start_graph(self, attributes: Attributes) -> None:
        if self._is_in_graph:
            self._refuse_nesting(attributes)
        self._is_in_graph = True
        self._is_directed = attributes.get("edgedefault", "").lower() == "directed"
        self._graph = Listing(line_of=self.line_of)
        self._vertex_texts = defaultdict(dict)

    def _start_node(self, attributes: Attributes) -> None:
        self._element = self._names["node"], self._vertex_texts, len(self._graph.vertices)
        self._graph.vertices.append(attributes["id"])

    def _start_edge(self, attributes: Attributes) -> None:
        graph = self._graph
        self._element = self._names["edge"], graph.attributes, len(graph.sources)
        graph.sources.append(attributes["source"])
        graph.targets.append(attributes["target"])
        graph.directed.append(
            attributes["directed"] in ("true", "1") if "directed" in attributes else self._is_directed
        )
        graph.lines.append(self.parser.CurrentLineNumber)

    def _end_element(self) -> None:
        self._element = None

    def _start_data(self, attributes: Attributes) -> None:
        self._data_key = attributes["key"]
        self.pieces.clear()

    def _end_data(self) -> None:
        if self._element:
            names, values, position = self._element
            values[names.get(self._data_key, self._data_key)][position] = "".join(self.pieces)

    def _end_graph(self) -> None:
        graph = self._graph
        for name, default in self._defaults["edge"].items():
            graph.attributes[name] = dict.fromkeys(range(len(graph.sources)), default) | graph.attributes[name]
        if names := self._vertex_texts.get("name"):  # igraph numbers its ids, and keeps the labels here.
            graph.labels = [names.get(position, vertex) for position, vertex in enumerate(graph.vertices)]
        n = len(graph.vertices)
        graph.vertex_data = declared_attributes(self._vertex_texts, n, self._types, self._defaults["node"])
        self.graphs.append(graph)
        self._graph = Listing()
        self._is_in_graph = False
