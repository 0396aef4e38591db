"""The TU collection's data sets: NAME_A.txt lists the edges, and NAME_graph_indicator.txt each vertex's graph."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import offsets_of, positions_within
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.table import Table
from ergmlab.io.text import read_text

_PART = re.compile(
    r"(.+)_(A|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))(\.(?:txt|csv)(?:\.gz)?)", re.IGNORECASE
)


def tu_part(path: Path) -> tuple[str, str] | None:
    """Return the data set's name and the part that the file holds, if its name is that of a TU file."""
    found = _PART.fullmatch(path.name)
    return (found[1], found[2].lower()) if found else None


def tu_sibling(path: Path, part: str) -> Path | None:
    """Find another part of the data set that a file belongs to."""
    own = tu_part(path)
    return next((other for other in path.parent.glob("*") if tu_part(other) == (own[0], part)), None) if own else None


def read_tu(path: Path, request: Request) -> RawGraphs:
    edge_path, indicator_path = tu_sibling(path, "a"), tu_sibling(path, "graph_indicator")
    if edge_path is None or indicator_path is None:
        raise GraphFileError(f"{path}: a TU data set needs NAME_A.txt and NAME_graph_indicator.txt in one folder")
    request.weight_among([], str(edge_path))
    _, ids = _numbers(indicator_path, 1, 2**53)
    edges, ends = _numbers(edge_path, 2, len(ids))
    numbers, graph, sizes = np.unique(ids[:, 0], return_inverse=True, return_counts=True)
    position = np.empty(len(graph), np.int32)
    position[np.argsort(graph, kind="stable")] = positions_within(sizes)
    source, target = ends[:, 0] - 1, ends[:, 1] - 1
    if (across := graph[source] != graph[target]).any():
        raise GraphFileError(f"{edges.at(across.argmax())}: by {indicator_path.name}, this edge joins two graphs")
    order = np.argsort(graph[source], kind="stable")
    offsets = offsets_of(np.bincount(graph[source], minlength=len(sizes)))
    source, target = position[source[order]], position[target[order]]
    names = [f"{edge_path.name.rpartition('_')[0]}_{number}" for number in numbers.tolist()]
    place = edges.place
    return RawGraphs(sizes, offsets, source, target, None, "undirected", place, lambda k: edges.at(order[k]), names)


def _numbers(path: Path, width: int, largest: int) -> tuple[Table, NDArray[Any]]:
    table = Table(read_text(path), path)
    values = table.values if table.n_rows else np.zeros((0, width))
    valid = ((values >= 1) & (values <= largest) & (values == np.floor(values)))[:, :width].all(axis=1)
    if not (valid := valid & (table.extents == width)).all():
        wanted = "one graph id, from 1 up" if width == 1 else f"two vertices from 1 to {largest:,}"
        raise GraphFileError(f"{table.at(valid.argmin())}: each line of this TU file must hold {wanted}")
    return table, values.astype(np.int64)
