"""GraphML. Unlike networkx's reader, this names the line of an error and refuses XML entities."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ergmlab.graphs.building.attributed import Listing, from_listing
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.formats.typed import Declared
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
        self._key: Attributes = {}
        self._data_key = ""
        self._element = "graph", 0
        """What the next <data> describes, and its position."""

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

    def _owners(self) -> list[Declared]:
        return [declared for owner, declared in self.declared.items() if self._key.get("for", "all") in (owner, "all")]

    def _start_key(self, key: Attributes) -> None:
        self._key = key
        for declared in self._owners():
            declared.declare(key["id"], key.get("attr.name", key["id"]), key.get("attr.type", "string"))

    def _end_default(self) -> None:
        for declared in self._owners():
            declared.defaults[declared.names[self._key["id"]]] = "".join(self.pieces)

    def _refuse_nesting(self, _attributes: Attributes) -> None:
        raise self.error("nested graphs and hyperedges are not simple graphs; flatten them first")

    def _start_graph(self, attributes: Attributes) -> None:
        if self._is_in_graph:
            self._refuse_nesting(attributes)
        self._is_in_graph = True
        self._is_directed = attributes.get("edgedefault", "").lower() == "directed"
        self._graph = Listing(line_of=self.line_of)

    def _start_node(self, attributes: Attributes) -> None:
        self._element = "node", len(self._graph.vertices)
        self._graph.vertices.append(attributes["id"])

    def _start_edge(self, attributes: Attributes) -> None:
        self._element = "edge", len(self._graph.sources)
        is_arc = attributes["directed"] in ("true", "1") if "directed" in attributes else self._is_directed
        self._graph.add_edge(attributes["source"], attributes["target"], is_arc, self.parser.CurrentLineNumber)

    def _end_element(self) -> None:
        self._element = "graph", 0

    def _start_data(self, attributes: Attributes) -> None:
        self._data_key = attributes["key"]
        self.pieces.clear()

    def _end_data(self) -> None:
        owner, position = self._element
        self.declared[owner].texts_of(self._data_key)[position] = "".join(self.pieces)

    def _end_graph(self) -> None:
        graph = self._graph
        if names := self.declared["node"].texts.get("name"):  # igraph numbers its ids, and keeps the labels here.
            graph.labels = [names.get(position, vertex) for position, vertex in enumerate(graph.vertices)]
        graph.vertex_data = self.declared["node"].take_arrays(len(graph.vertices))
        graph.attributes = self.declared["edge"].take_texts(len(graph.sources))
        graph.graph_data = {name: values.item() for name, values in self.declared["graph"].take_arrays(1).items()}
        self.graphs.append(graph)
        self._graph = Listing()
        self._is_in_graph = False
