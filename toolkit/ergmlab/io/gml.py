"""GML. Unlike networkx's reader, this takes duplicate edges and missing labels, and evaluates nothing."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from itertools import islice

from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.attributed import Listing, from_listing
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request

_TOKEN = re.compile(r'\s*+([^\s\[\]"#][^\s\[\]"]*+|"[^"]*+"|#.*|\S)')


def read_gml(text: str, place: str, request: Request) -> Iterator[RawGraphs]:
    def line_of(token: int) -> int:
        return 1 + text.count("\n", 0, next(islice(_TOKEN.finditer(text), token, None)).start(1))

    text = text.rstrip()
    graph = Listing(line_of=line_of)
    blocks: list[tuple[str, int, dict[str, str]]] = []  # Each open block's name and start, and its parent's fields.
    fields: dict[str, str] = {}
    tokens = enumerate(_TOKEN.findall(text))
    for at, key in tokens:
        if key == "]" and blocks:
            name, opened, outer = blocks.pop()
            try:
                if name == "edge" and len(blocks) == 1:
                    graph.add_edge(fields.pop("source"), fields.pop("target"), False, opened)
                    for field, value in fields.items():
                        if field not in ("id", "key"):
                            graph.attributes[field][len(graph.sources) - 1] = value
                elif name == "node" and len(blocks) == 1:
                    graph.vertices.append(fields["id"])
                    graph.labels.append(fields.get("label") or fields.get("name") or fields["id"])
            except KeyError as missing:
                raise GraphFileError(f"{place}, line {line_of(opened)}: this {name} lacks its {missing}") from None
            if not blocks:
                if name == "graph":
                    graph.directed = [fields.get("directed", "0") != "0"]
                    yield from_listing(graph, place, request)
                graph = Listing(line_of=line_of)
            fields = outer
        elif key[0] != "#":
            _, value = next(tokens, (0, "]"))
            if value in ("]", '"') or not (key.isidentifier() or key.isalnum()):
                raise GraphFileError(f"{place}, line {line_of(at)}: expected a GML key and its value, got {key[:30]!r}")
            if value == "[":
                blocks.append((key.lower(), at, fields))
                fields = {}
            else:
                fields[key] = html.unescape(value[1:-1]) if value[0] == '"' else value
    if blocks:
        name, opened, _ = blocks[-1]
        raise GraphFileError(f"{place}, line {line_of(opened)}: this {name!r} block never ends; it may be cut short")
