"""Graphs as their source lists them, before loops, duplicates, zeros and asymmetry are dealt with."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import offsets_of
from ergmlab.graphs.building.vertex_data import VertexData

Kind = Literal["sorted", "undirected", "directed", "listed"]
"""What a row means. "sorted" is undirected, with no pair twice and rows in order. A "listed" row is a line of an edge
list, which does not say whether it is directed, and whose vertices are only those that it mentions."""


@dataclass(frozen=True)
class RawGraphs:
    """Several graphs, end to end. Graph g owns rows ``offsets[g]:offsets[g + 1]``, on vertices counted from 0."""

    n_vertices: NDArray[Any]
    offsets: NDArray[Any]
    source: NDArray[Any]
    target: NDArray[Any]
    weights: NDArray[Any] | None
    kind: Kind
    place: str
    """The file or the argument."""
    where: Callable[[int], str]
    """Names the line or the cell behind a row."""
    names: Sequence[str] | None = None
    labels: NDArray[Any] | None = None
    """The vertex labels of all the graphs, end to end."""
    vertex_data: Sequence[VertexData] | None = None
    """The vertex attributes of each graph."""
    was_thresholded: bool = False


def label_array(labels: Sequence[Hashable]) -> NDArray[Any]:
    return np.fromiter(labels, dtype=object, count=len(labels))


def numbered(stem: str, n_graphs: int) -> list[str]:
    """Name the graphs of one file."""
    return [stem] if n_graphs == 1 else [f"{stem}_{number}" for number in range(1, n_graphs + 1)]


def joined_weights(parts: Sequence[Any]) -> NDArray[Any] | None:
    """Join the weights of several `RawGraphs` or several `EdgeTable`."""
    if all(part.weights is None for part in parts):
        return None
    return np.concatenate([np.ones(part.offsets[-1]) if part.weights is None else part.weights for part in parts])


def joined_offsets(parts: Sequence[Any]) -> NDArray[np.int64]:
    return offsets_of(np.concatenate([part.offsets[1:] - part.offsets[:-1] for part in parts]))


def join(parts: Sequence[RawGraphs]) -> RawGraphs:
    """Join the rows of parts of one kind, so that many small graphs pass through the rules at once."""
    if len(parts) == 1:
        return parts[0]
    starts = offsets_of([len(part.source) for part in parts])

    def where(row: int) -> str:
        part = int(np.searchsorted(starts, row, side="right")) - 1
        return parts[part].where(row - starts[part])

    sizes, source, target = map(np.concatenate, zip(*((p.n_vertices, p.source, p.target) for p in parts), strict=True))
    offsets, weights = joined_offsets(parts), joined_weights(parts)
    return RawGraphs(sizes, offsets, source, target, weights, parts[0].kind, parts[0].place, where)
