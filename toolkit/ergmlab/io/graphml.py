"""GraphML, read as a stream, so that errors have line numbers and entities are never expanded."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.attributed import Listing, from_listing
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request


def read_graphml(text: str, place: str, request: Request) -> Iterator[RawGraphs]:
    body = text.lstrip()
    lines_above = text.count("\n", 0, len(text) - len(body))
    graphs: list[Listing] = []
    graph: Listing | None = None
    edge_keys: dict[str, str] = {}
    defaults: dict[str, str] = {}
    pieces: list[str] = []
    owner = key = name_key = ""
    directed = False
    store: tuple[Any, Any] | None = None  # Where the text of the open element goes: a container, and an index in it.

    def error(cause: str) -> GraphFileError:
        return GraphFileError(f"{place}, line {parser.CurrentLineNumber + lines_above}: {cause}")

    def refuse_entity(*_: object) -> None:
        raise error("XML entities are not expanded; write their text in place")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal graph, owner, key, name_key, directed, store
        if tag == "data" and graph is not None:
            if owner == "edge":
                name = edge_keys.get(attributes["key"], attributes["key"])
                store = graph.attributes[name], len(graph.sources) - 1
            elif owner == "node" and attributes["key"] == name_key:
                store = graph.labels, -1
            pieces.clear()
        elif tag == "edge" and graph is not None:
            owner, is_arc = tag, attributes["directed"] in ("true", "1") if "directed" in attributes else directed
            graph.add_edge(attributes["source"], attributes["target"], is_arc, parser.CurrentLineNumber + lines_above)
        elif tag == "node" and graph is not None:
            owner = tag
            graph.vertices.append(attributes["id"])
            graph.labels.append(attributes["id"])
        elif tag == "key" and attributes.get("for", "all") in ("edge", "all"):
            key = edge_keys[attributes["id"]] = attributes.get("attr.name", attributes["id"])
            owner = tag
        elif tag == "key" and (attributes["for"], attributes.get("attr.name")) == ("node", "name"):
            name_key = attributes["id"]  # igraph numbers its ids, and keeps the labels here.
        elif tag == "default" and owner == "key":
            store = defaults, key
            pieces.clear()
        elif tag == "graph" and graph is None:
            graphs.append(graph := Listing())
            directed = attributes.get("edgedefault", "").lower() == "directed"
        elif tag in ("graph", "hyperedge"):
            raise error("nested graphs and hyperedges are not simple graphs; flatten them first")

    def end(tag: str) -> None:
        nonlocal graph, owner, store
        if tag == owner:
            owner = ""
        elif store and tag in ("data", "default"):
            store[0][store[1]], store = "".join(pieces), None
        elif tag == "graph":
            graph = None

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler, parser.buffer_text = pieces.append, refuse_entity, True
    try:
        parser.Parse(body, True)
    except expat.ExpatError as problem:
        raise error(f"this is not well-formed XML ({expat.ErrorString(problem.code)})") from None
    except KeyError as missing:
        raise error(f"this element lacks its {missing} attribute") from None
    for each in graphs:
        for name, default in defaults.items():
            each.attributes[name] = dict.fromkeys(range(len(each.sources)), default) | each.attributes[name]
        yield from_listing(each, place, request)
