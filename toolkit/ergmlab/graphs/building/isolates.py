"""The isolated vertices that an edge list cannot show, restored from the option `n_vertices`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import positions_within
from ergmlab._base.resources import require_memory
from ergmlab._base.wording import option, some
from ergmlab.graphs.building.labels import label_array, natural_key
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request, check_size


def with_isolates(parts: Sequence[RawGraphs], request: Request) -> Sequence[RawGraphs]:
    """Check each graph's size, and give edge lists the isolated vertices that `n_vertices` asks for."""
    for part in parts:
        _check_sizes(part, request)
    n = request.n_vertices
    lists = [part for part in parts if part.lacks_isolates]
    if n is None or not lists:
        for part in lists:
            sentence = f"The vertices were inferred from the labels; {option('n_vertices')} adds isolated ones"
            request.note(sentence, part.place)
        return parts
    require_memory(32 * n * sum(map(len, lists)), "labelling the vertices", "lower n_vertices")
    shared = _shared_labels(lists, n, request)
    if shared is None:
        return [_padded_alone(part, n) if part.lacks_isolates else part for part in parts]
    return [_on_shared_labels(part, shared, request) if part.lacks_isolates else part for part in parts]


def _check_sizes(part: RawGraphs, request: Request) -> None:
    check_size(int(part.n_vertices.max(initial=0)), part.place)
    n = request.n_vertices
    if n is None:
        return
    wrong = part.n_vertices > n if part.lacks_isolates else part.n_vertices != n
    if wrong.any():
        first = int(wrong.argmax())
        graph = f"the graph {part.names[first]!r}" if part.names else "a graph"
        raise request.error(
            f"{part.place}: {graph} has {part.n_vertices[first]:,} vertices, but {option('n_vertices')} is {n:,}; "
            "that option only adds isolated vertices to edge lists"
        )


def _shared_labels(lists: Sequence[RawGraphs], n: int, request: Request) -> NDArray[Any] | None:
    """Return the n labels that all the edge lists share, or None if each has labels of its own."""
    if request.vertex_list is not None:
        return label_array(request.vertex_list)
    labels = np.concatenate([part.labels_or_positions() for part in lists])
    if labels.dtype != object:
        first = int(labels.min(initial=1) > 0)
        return np.arange(first, first + n)
    known = sorted(set(map(str, labels)), key=natural_key)
    return label_array(known + _unnamed(n - len(known))) if len(known) <= n else None


def _unnamed(number: int) -> list[str]:
    return [f"(isolated {k})" for k in range(1, number + 1)]


def _padded_alone(part: RawGraphs, n: int) -> RawGraphs:
    labels = [label for own in part.labels_by_graph() for label in own + _unnamed(n - len(own))]
    return part.on_vertices(np.full(len(part), n), label_array(labels), positions_within(part.n_vertices))


def _on_shared_labels(part: RawGraphs, shared: NDArray[Any], request: Request) -> RawGraphs:
    own = part.labels_or_positions()
    if shared.dtype == object:
        index = {label: position for position, label in enumerate(shared)}
        positions = np.array([index.get(str(label), -1) for label in own], dtype=np.int64)
    else:
        positions = own - shared[0]
    left_out = (positions < 0) | (positions >= len(shared))
    if left_out.any():
        raise request.error(
            f"{part.place}: {option('n_vertices')} allows the labels {some(shared[:2])} to {shared[-1]}, which leaves "
            f"out {some(own[left_out])}; correct it, or give it the list of labels, or list the lone vertices"
        )
    return part.on_vertices(np.full(len(part), len(shared)), np.tile(shared, len(part)), positions)
