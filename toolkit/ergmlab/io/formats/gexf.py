"""GEXF, which Gephi writes. Unlike networkx's reader, this takes every version and refuses XML entities."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from ergmlab.graphs.building.attributed import Listing, from_listing
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.formats.typed import declared_attributes
from ergmlab.io.formats.xml_stream import Attributes, XmlReader
from ergmlab.io.sources import Source


def read_gexf(text: str, source: Source, request: Request) -> list[RawGraphs]:
    reader = _GexfReader(text, source.place)
    reader.parse()
    if reader.is_dynamic:
        request.note("The graph changes in time; every edge that it ever has was read", source.place)
    return [from_listing(reader.listing(), source.place, request)]


class _GexfReader(XmlReader):
    root = "gexf"

    def __init__(self, text: str, place: str) -> None:
        super().__init__(text, place)
        self.is_dynamic = False
        self._graph = Listing(line_of=self.line_of)
        self._edge_type = "undirected"
        # Each of these is by "node" or "edge", and then by the attribute's id or title.
        self._titles: dict[str, dict[str, str]] = defaultdict(dict)
        self._defaults: dict[str, dict[str, str]] = defaultdict(dict)
        self._values: dict[str, dict[str, dict[int, str]]] = {"node": defaultdict(dict), "edge": self._graph.attributes}
        self._types: dict[str, str] = {}
        self._declared_for = "node"
        self._title = ""
        self._element: tuple[str, int] | None = None

    def on_start(self) -> dict[str, Callable[[Attributes], None]]:
        return {
            "graph": self._start_graph,
            "attributes": self._start_declarations,
            "attribute": self._start_declaration,
            "default": lambda _: self.pieces.clear(),
            "node": self._start_node,
            "edge": self._start_edge,
            "attvalue": self._start_value,
        }

    def on_end(self) -> dict[str, Callable[[], None]]:
        return {"default": self._end_default, "node": self._end_element, "edge": self._end_element}

    def _start_graph(self, attributes: Attributes) -> None:
        self._edge_type = attributes.get("defaultedgetype", "undirected")
        self.is_dynamic = attributes.get("mode") == "dynamic"

    def _start_declarations(self, attributes: Attributes) -> None:
        self._declared_for = attributes["class"]

    def _start_declaration(self, attributes: Attributes) -> None:
        self._title = attributes.get("title", attributes["id"])
        self._titles[self._declared_for][attributes["id"]] = self._title
        if self._declared_for == "node":
            self._types[self._title] = attributes.get("type", "string")

    def _end_default(self) -> None:
        self._defaults[self._declared_for][self._title] = "".join(self.pieces)

    def _start_node(self, attributes: Attributes) -> None:
        if self._element:
            raise self.error("nested graphs are not simple graphs; flatten them first")
        self._element = "node", len(self._graph.vertices)
        self._graph.vertices.append(attributes["id"])
        self._graph.labels.append(attributes.get("label") or attributes["id"])

    def _start_edge(self, attributes: Attributes) -> None:
        position = len(self._graph.sources)
        self._element = "edge", position
        is_arc = attributes.get("type", self._edge_type) == "directed"
        self._graph.add_edge(attributes["source"], attributes["target"], is_arc, self.parser.CurrentLineNumber)
        if "weight" in attributes:
            self._graph.attributes["weight"][position] = attributes["weight"]

    def _end_element(self) -> None:
        self._element = None

    def _start_value(self, attributes: Attributes) -> None:
        if self._element is None:
            return
        owner, position = self._element
        key = attributes.get("for") or attributes["id"]
        title = self._titles[owner].get(key, key)
        if self._values[owner][title].setdefault(position, attributes["value"]) != attributes["value"]:
            raise self.error(f"the attribute {title!r} changes in time; export the graph at one moment")

    def listing(self) -> Listing:
        graph = self._graph
        defaults = self._defaults["edge"]
        if "weight" in graph.attributes:  # Gephi leaves out a weight of 1, which is the format's default.
            defaults = {"weight": "1", **defaults}
        for name, default in defaults.items():
            graph.attributes[name] = dict.fromkeys(range(len(graph.sources)), default) | graph.attributes[name]
        if len(set(graph.labels)) < len(graph.labels):  # The ids become the labels, so keep these as an attribute.
            self._values["node"].setdefault("label", dict(enumerate(map(str, graph.labels))))
        n = len(graph.vertices)
        graph.vertex_data = declared_attributes(self._values["node"], n, self._types, self._defaults["node"])
        return graph
