"""GML. Unlike networkx's reader, this takes duplicate edges and missing labels, and evaluates nothing."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from ergmlab.errors import GraphFileError
from ergmlab.graphs.readers.attributed import Listing, from_listing
from ergmlab.graphs.readers.raw import RawGraphs
from ergmlab.graphs.readers.request import Request

_ITEM = re.compile(r'(\s*+)(?:#.*|(\])|(\w++)(\s*+)("[^"]*"|\[|[^\s\[\]"]+)|(\S+))')


def read_gml(text: str, place: str, request: Request) -> Iterator[RawGraphs]:
    graph, labels, directed = Listing(), list[str](), False
    blocks: list[str] = []
    fields: dict[str, str] = {}
    line = opened = 1
    for item in _ITEM.finditer(text.rstrip()):
        space, closes, key, gap, value, stray = item.groups()
        line += space.count("\n")
        if stray or (closes and not blocks):
            raise GraphFileError(
                f"{place}, line {line}: expected a GML key and its value, got {item[0].strip()[:30]!r}"
            )
        if value == "[":
            blocks.append(key.lower())
            if len(blocks) == 2:
                fields, opened = {}, line
        elif key and len(blocks) == 2:
            fields[key] = html.unescape(value[1:-1]) if value[0] == '"' else value
        elif key == "directed" and blocks == ["graph"]:
            directed = value != "0"
        elif closes:
            try:
                if blocks == ["graph", "edge"]:
                    graph.add_edge(fields.pop("source"), fields.pop("target"), False, opened)
                    for name in fields.keys() - {"id", "key"}:
                        graph.set_on_last_edge(name, fields[name])
                elif blocks == ["graph", "node"]:
                    graph.vertices.append(fields["id"])
                    labels.append(fields.get("label") or fields.get("name") or fields["id"])
            except KeyError as missing:
                raise GraphFileError(f"{place}, line {opened}: this {blocks[1]} lacks its {missing}") from None
            if blocks == ["graph"]:
                graph.labels, graph.directed = labels, [directed]
                yield from_listing(graph, place, request)
                graph, labels, directed = Listing(), [], False
            blocks.pop()
        if key:
            line += gap.count("\n") + value.count("\n")
    if blocks:
        raise GraphFileError(f"{place}, line {line}: the file ends inside a {blocks[-1]!r} block; it may be cut short")
