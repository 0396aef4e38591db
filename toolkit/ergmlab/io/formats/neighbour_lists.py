"""Files that list each vertex with its neighbours: networkx's adjacency lists, LGL, and Cytoscape's SIF."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.attributed import Listing
from ergmlab.graphs.building.labels import natural_key
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.formats.relations import from_relations
from ergmlab.io.sources import Source
from ergmlab.io.tables.edge_rows import dictionary_entries
from ergmlab.io.tables.words import to_labels


class _Lists:
    """The vertices and edges met so far. None of these formats says whether its edges have a direction."""

    def __init__(self) -> None:
        self.vertices: set[str] = set()
        self.relations: defaultdict[str, Listing] = defaultdict(Listing)

    def add(self, source: str, target: str, line: int, attributes: dict[str, str], relation: str = "") -> None:
        self.vertices.update((source, target))
        self.relations[relation].add_edge(source, target, False, line, attributes)

    def graphs(self, source: Source, request: Request) -> list[RawGraphs]:
        ordered = sorted(self.vertices, key=natural_key)
        vertices = Listing(vertices=list(ordered), labels=to_labels(ordered).tolist())
        return [replace(raw, kind="listed") for raw in from_relations(vertices, self.relations, source, request)]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def read_adjacency_list(text: str, source: Source, request: Request) -> list[RawGraphs]:
    """A line has a vertex and its neighbours. In the multiline form, it has their number, and each has a line."""
    lists = _Lists()
    is_multiline = re.search(r"^[^#].* \{.*\}$", text, re.MULTILINE) is not None
    vertex = ""
    for number, line in _lines(text):
        if line.startswith("#"):
            continue
        labels, brace, attributes = line.partition(" {")
        words = re.findall(r"\([^()]*\)|\S+", labels)  # A tuple is one label.
        if is_multiline and len(words) != (1 if brace and vertex else 2):
            raise GraphFileError(f"{source.place}, line {number}: a label seems to hold a space; write GraphML instead")
        if brace and vertex:
            lists.add(vertex, words[0], number, dictionary_entries(attributes))
            continue
        vertex = words[0]
        lists.vertices.add(vertex)
        for neighbour in [] if is_multiline else words[1:]:
            lists.add(vertex, neighbour, number, {})
    if not is_multiline:
        _check_each_has_a_line(text, lists, source)
    return lists.graphs(source, request)


def _check_each_has_a_line(text: str, lists: _Lists, source: Source) -> None:
    """networkx gives every vertex one line. If its file does not, labels with spaces have been cut up."""
    n_lines = sum(not line.startswith("#") for _, line in _lines(text))
    if "\n# GMT " in text[:1000] and n_lines != len(lists.vertices):
        raise GraphFileError(
            f"{source.place}: {n_lines} lines name {len(lists.vertices)} vertices, so the labels may hold spaces; "
            "write GraphML instead"
        )


def read_lgl(text: str, source: Source, request: Request) -> list[RawGraphs]:
    """A line "# a" starts the neighbours of a, each on a line with an optional weight."""
    lists = _Lists()
    vertex = None
    for number, line in _lines(text):
        words = line.removeprefix("#").split()
        if line.startswith("#") and len(words) == 1:
            vertex = words[0]
            lists.vertices.add(vertex)
        elif vertex is None or line.startswith("#") or len(words) > 2:
            raise GraphFileError(f"{source.place}, line {number}: expected '# vertex', or a neighbour and its weight")
        else:
            lists.add(vertex, words[0], number, {"weight": words[1]} if words[1:] else {})
    return lists.graphs(source, request)


def read_sif(text: str, source: Source, request: Request) -> list[RawGraphs]:
    """A line has a vertex, a relation and its neighbours. If there are tabs, only they separate the cells."""
    lists = _Lists()
    separator = "\t" if "\t" in text else None
    for number, line in _lines(text):
        vertex, *rest = filter(None, map(str.strip, line.split(separator)))
        if len(rest) == 1:
            raise GraphFileError(f"{source.place}, line {number}: expected a vertex, a relation and other vertices")
        lists.vertices.add(vertex)
        for neighbour in rest[1:]:
            lists.add(vertex, neighbour, number, {}, rest[0])
    return lists.graphs(source, request)
