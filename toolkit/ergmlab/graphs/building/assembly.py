"""From the raw graphs of every source to one table, with its names and vertex labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import offsets_of, positions_within
from ergmlab._base.resources import require_memory
from ergmlab._base.wording import option, some
from ergmlab.graphs.building.raw import RawGraphs, join, joined_offsets, joined_weights, label_array
from ergmlab.graphs.building.request import Request, check_size
from ergmlab.graphs.building.rules import simplify
from ergmlab.graphs.building.vertex_data import VertexData
from ergmlab.graphs.edge_table import EdgeTable

_DIGITS = re.compile(r"([0-9]+)")


def natural_key(text: str) -> tuple[str, str]:
    """Order text as people do: g2 comes before g10."""
    parts = _DIGITS.split(text.casefold())
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    return "".join(parts), text


@dataclass(frozen=True)
class Contents:
    """All that a sample holds. None stands for positions as names or labels, and for no vertex data."""

    edges: EdgeTable
    names: Sequence[str] | None = None
    notes: Sequence[str] = ()
    labels: NDArray[Any] | None = None
    vertex_data: Sequence[VertexData] | None = None
    was_thresholded: bool = False


def assemble(parts: Sequence[RawGraphs], request: Request) -> Contents:
    """Apply the rules and the user's options to the graphs of every source, and join them."""
    if not parts:
        nothing = np.zeros(0, np.int32)
        return Contents(EdgeTable(np.zeros(0, np.int64), np.zeros(1, np.int64), nothing, nothing))
    parts = _sized(parts, request)
    runs = groupby(parts, lambda part: (part.kind, part.weights is not None and part.weights.dtype == np.float32))
    tables = [simplify(join(list(run)), request) for _, run in runs]
    table = tables[0]
    if len(tables) > 1:
        sizes, low, high = map(np.concatenate, zip(*((t.n_vertices, t.low, t.high) for t in tables), strict=True))
        table = EdgeTable(sizes, joined_offsets(tables), low, high, joined_weights(tables))
    if len(table.n_vertices) and (least := table.n_vertices.min()) < (most := table.n_vertices.max()):
        request.note(f"The graphs differ in size, from {least:,} to {most:,} vertices")

    names: list[str] | None = None
    if any(part.names is not None for part in parts):
        names = []
        for part in parts:
            names += part.names or map(str, range(len(names), len(names) + len(part.n_vertices)))
    labels = None
    if any(part.labels is not None for part in parts):
        require_memory(24 * int(table.n_vertices.sum()), "labelling the vertices", "read fewer graphs at a time")
        labels = np.concatenate([positions_within(p.n_vertices) if p.labels is None else p.labels for p in parts])
    vertex_data = None
    if any(part.vertex_data for part in parts):
        vertex_data = [data for part in parts for data in part.vertex_data or [{}] * len(part.n_vertices)]
    return Contents(table, names, request.notes(), labels, vertex_data, _was_thresholded(parts, request))


def _was_thresholded(parts: Sequence[RawGraphs], request: Request) -> bool:
    """A join counts as thresholded only if that is true of all its weights, since a fit may then ignore them."""
    if request.threshold is not None:
        return True
    has_other_weights = any(p.weights is not None and not p.was_thresholded and (p.weights != 1).any() for p in parts)
    return any(part.was_thresholded for part in parts) and not has_other_weights


def _sized(parts: Sequence[RawGraphs], request: Request) -> Sequence[RawGraphs]:
    """Check each graph's size, and give edge lists the isolated vertices that `n_vertices` asks for."""
    n = request.n_vertices
    lists = [part for part in parts if part.kind == "listed"]
    for part in parts:
        check_size(int(part.n_vertices.max(initial=0)), part.place)
        if n is None:
            continue
        wrong = part.n_vertices[part.n_vertices > n if part.kind == "listed" else part.n_vertices != n]
        if len(wrong):
            raise request.error(
                f"{part.place}: a graph has {wrong[0]:,} vertices, but {option('n_vertices')} is {n:,}; "
                "that option only adds isolated vertices to edge lists"
            )
    if n is None or not lists:
        for part in lists:
            sentence = f"The vertices were inferred from the labels; {option('n_vertices')} adds isolated ones"
            request.note(sentence, part.place)
        return parts
    require_memory(32 * n * sum(len(part.n_vertices) for part in lists), "labelling the vertices", "lower n_vertices")
    roster = _roster(lists, n, request)
    return [_padded(part, roster, n, request) if part.kind == "listed" else part for part in parts]


def _roster(lists: Sequence[RawGraphs], n: int, request: Request) -> NDArray[Any] | None:
    """Return the n labels that all the edge lists share, or None if each has labels of its own."""
    if request.vertex_list is not None:
        return label_array(request.vertex_list)
    labels = np.concatenate([part.labels for part in lists])
    if labels.dtype != object:
        first = int(labels.min(initial=1) > 0)
        return np.arange(first, first + n)
    known = sorted(set(map(str, labels)), key=natural_key)
    return label_array(known + _unnamed(n - len(known))) if len(known) <= n else None


def _unnamed(number: int) -> list[str]:
    return [f"(isolated {k})" for k in range(1, number + 1)]


def _padded(part: RawGraphs, roster: NDArray[Any] | None, n: int, request: Request) -> RawGraphs:
    assert part.labels is not None
    firsts, sizes = offsets_of(part.n_vertices), np.full(len(part.n_vertices), n)
    if roster is None:
        each = [[*own, *_unnamed(n - len(own))] for own in np.split(part.labels, firsts[1:-1])]
        return replace(part, n_vertices=sizes, labels=label_array([label for own in each for label in own]))
    if roster.dtype == object:
        index = {label: position for position, label in enumerate(roster)}
        positions = np.array([index.get(str(label), -1) for label in part.labels], dtype=np.int64)
    else:
        positions = part.labels - roster[0]
    strangers = (positions < 0) | (positions >= n)
    if strangers.any():
        raise request.error(
            f"{part.place}: {option('n_vertices')} allows the labels {some(roster[:2])} to {roster[-1]}, which leaves "
            f"out {some(part.labels[strangers])}; correct it, or give it the list of labels, or list the lone vertices"
        )
    first = np.repeat(firsts[:-1], np.diff(part.offsets))
    source, target = positions[first + part.source], positions[first + part.target]
    return replace(part, n_vertices=sizes, source=source, target=target, labels=np.tile(roster, len(sizes)))
