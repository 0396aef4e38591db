"""GraphML, read as a stream, so that errors have line numbers and entities are never expanded."""

from __future__ import annotations

from collections.abc import Iterator
from xml.parsers import expat

from ergmlab.errors import GraphFileError
from ergmlab.graphs.readers.attributed import Listing, from_listing
from ergmlab.graphs.readers.raw import RawGraphs
from ergmlab.graphs.readers.request import Request


def read_graphml(text: str, place: str, request: Request) -> Iterator[RawGraphs]:
    document = _Document(text, place)
    for graph in document.graphs:
        for name, default in document.defaults.items():
            graph.attributes[name] = dict.fromkeys(range(len(graph.sources)), default) | graph.attributes.get(name, {})
        yield from_listing(graph, place, request)


class _Document:
    def __init__(self, text: str, place: str) -> None:
        self.graphs: list[Listing] = []
        self.defaults: dict[str, str] = {}
        self._place = place
        self._edge_keys: dict[str, str] = {}
        self._name_key: str | None = None
        self._key: str | None = None
        self._graph: Listing | None = None
        self._directed = self._in_edge = False
        self._pieces: list[str] = []
        self._labels: list[str] = []
        body = text.lstrip()
        self._lines_above = text.count("\n", 0, len(text) - len(body))
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._refuse_entity
        try:
            parser.Parse(body, True)
        except expat.ExpatError as error:
            raise self._error(f"this is not well-formed XML ({expat.ErrorString(error.code)})") from None
        except KeyError as missing:
            raise self._error(f"this element lacks its {missing} attribute") from None

    def _error(self, cause: str) -> GraphFileError:
        return GraphFileError(f"{self._place}, line {self._parser.CurrentLineNumber + self._lines_above}: {cause}")

    def _refuse_entity(self, *_: object) -> None:
        raise self._error("XML entities are not expanded; write their text in place")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        graph = self._graph
        if tag == "edge" and graph is not None:
            directed = attributes["directed"] in ("true", "1") if "directed" in attributes else self._directed
            line = self._parser.CurrentLineNumber + self._lines_above
            graph.add_edge(attributes["source"], attributes["target"], directed, line)
            self._in_edge = True
        elif tag == "data" and self._in_edge:
            self._key = self._edge_keys.get(attributes["key"], attributes["key"])
            self._parser.CharacterDataHandler = self._pieces.append
        elif tag == "node" and graph is not None:
            graph.vertices.append(attributes["id"])
            self._labels.append(attributes["id"])
        elif tag == "data" and attributes["key"] == self._name_key and self._labels:
            self._key = "name"
            self._parser.CharacterDataHandler = self._pieces.append
        elif tag == "key" and (attributes.get("for"), attributes.get("attr.name")) == ("node", "name"):
            self._name_key = attributes["id"]  # igraph numbers its ids, and keeps the labels here.
        elif tag == "key" and attributes.get("for", "all") in ("edge", "all"):
            self._key = self._edge_keys[attributes["id"]] = attributes.get("attr.name", attributes["id"])
        elif tag == "default" and self._key is not None:
            self._parser.CharacterDataHandler = self._pieces.append
        elif tag == "graph" and graph is None:
            self._labels = []
            self._graph = Listing(labels=self._labels)
            self.graphs.append(self._graph)
            self._directed = attributes.get("edgedefault", "").lower() == "directed"
        elif tag in ("graph", "hyperedge"):
            raise self._error("nested graphs and hyperedges are not simple graphs; flatten them first")

    def _end(self, tag: str) -> None:
        if tag == "edge":
            self._in_edge = False
        elif tag in ("data", "default", "key") and self._key is not None:
            if tag == "default":
                self.defaults[self._key] = "".join(self._pieces)
            elif self._in_edge and self._graph is not None:
                self._graph.set_on_last_edge(self._key, "".join(self._pieces))
            elif tag == "data":
                self._labels[-1] = "".join(self._pieces)
            self._key = self._parser.CharacterDataHandler = None
            self._pieces.clear()
        elif tag == "graph":
            self._graph = None
