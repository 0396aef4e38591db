"""Pajek's networks (.net) and projects (.paj)."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator

from ergmlab.errors import GraphFileError, InputError
from ergmlab.graphs.building.attributed import Listing, from_listing, to_float
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request, check_size

_WORD = re.compile(r'"[^"]*"|\S+')
_EDGE_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_OTHER_OBJECTS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


def read_pajek(text: str, place: str, request: Request) -> Iterator[RawGraphs]:
    graph: Listing | None = None
    labels: list[Hashable] = []
    section, matrix_row, in_network = "", 0, True
    for line, content in enumerate([*text.split("\n"), "*network"], 1):
        words = _WORD.findall(content) if '"' in content else content.split()
        if not words or words[0][0] in "%#":
            continue
        try:
            if words[0][0] == "*":
                if section == "*matrix" and matrix_row != len(labels):
                    raise ValueError(f"the matrix has {matrix_row} rows for {len(labels)} vertices")
                section, matrix_row = words[0].lower(), 0
                if section in ("*network", "*vertices", *_OTHER_OBJECTS) and graph is not None:
                    yield from_listing(graph, place, request)
                    graph = None
                if section in ("*network", *_OTHER_OBJECTS):
                    in_network = section == "*network"
                elif section == "*vertices" and in_network:
                    n = _whole("".join(words[1:2]))
                    check_size(n, f"{place}, line {line}")
                    labels = list(range(1, n + 1))
                    graph = Listing(vertices=labels.copy(), labels=labels)
                elif in_network and (section not in _EDGE_SECTIONS or graph is None):
                    raise ValueError(f"expected *Vertices and then *Edges, *Arcs or *Matrix, got {words[0][:30]}")
            elif graph is None:
                if in_network:
                    raise ValueError("expected *Vertices")
            elif section == "*vertices":
                if not 1 <= (vertex := _whole(words[0])) <= len(labels):
                    raise ValueError(f"vertex {vertex} is not between 1 and {len(labels)}")
                labels[vertex - 1] = words[1].strip('"') if len(words) > 1 else vertex
            else:
                matrix_row += 1
                for source, target, weight in _edges(section, words, matrix_row, len(labels)):
                    graph.add_edge(source, target, not section.startswith("*edges"), line)
                    graph.attributes["weight"][len(graph.sources) - 1] = weight
        except InputError:
            raise
        except ValueError as error:
            raise GraphFileError(f"{place}, line {line}: {error}") from None


def _whole(word: str) -> int:
    if not word.isdecimal() or len(word) > 100:
        raise ValueError(f"expected a whole number, got {word[:30]!r}")
    return int(word)


def _edges(section: str, words: list[str], row: int, n: int) -> list[tuple[int, int, str]]:
    if section == "*matrix":
        if len(words) != n:
            raise ValueError(f"a row of the matrix has {len(words)} cells for {n} vertices")
        return [(row, column, word) for column, word in enumerate(words, 1) if to_float(word) != 0]
    if section.endswith("list"):
        return [(_whole(words[0]), _whole(word), "1") for word in words[1:]]
    if len(words) < 2:
        raise ValueError("an edge needs two vertices")
    # The weight is 1 unless given. Drawing options come in pairs, such as "c Blue".
    weighted = len(words) == 3 or (len(words) > 3 and not (words[2].isalpha() and len(words) % 2 == 0))
    return [(_whole(words[0]), _whole(words[1]), words[2].replace(",", ".") if weighted else "1")]
