"""Sampled graphs as files that `read_graphs` reads back whole, isolated vertices too. Graphs are numbered from 1."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ergmlab._base import progress
from ergmlab._base.arrays import Integers
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.sample import GraphSample
from ergmlab.io.formats.edge_arrays import to_edge_arrays
from ergmlab.io.formats.graph6 import encode_graph6, encode_sparse6, graph6_length

_LINES_AT_ONCE = 1 << 16
_SMALL_ARRAY = 1 << 24
"""Up to this many cells, an .npz file holds dense matrices, which are the simpler to use."""
_CELLS_PER_EDGE = 32
"""So it does for dense graphs, whose matrices have at most this many cells for each edge."""
MAX_GRAPH6_BYTES = 2 * 10**9


def _write_long_table(graphs: GraphSample, path: Path) -> None:
    table = graphs.edges
    weight_cell = "," if graphs.is_weighted else ""
    with path.open("w", encoding="utf-8") as file, progress.task("Writing graphs", len(graphs)) as advance:
        file.write("graph,source,target,weight\n" if graphs.is_weighted else "graph,source,target\n")
        for position, n in enumerate(table.n_vertices.tolist()):
            rows = table.rows_of_graph(position)
            columns = [column[rows] for column in (table.low, table.high, table.weights) if column is not None]
            line = f"{position + 1}{',{}' * len(columns)}\n"
            for start in range(0, len(columns[0]), _LINES_AT_ONCE):
                cells = [column[start : start + _LINES_AT_ONCE].tolist() for column in columns]
                file.write("".join(map(line.format, *cells)))
            degrees = np.bincount(np.concatenate(columns[:2]), minlength=n)
            isolated = np.flatnonzero(degrees == 0).tolist()
            file.write("".join(f"{position + 1},{vertex},{weight_cell}\n" for vertex in isolated))
            advance(1)


def _write_arrays(graphs: GraphSample, path: Path) -> None:
    table = graphs.edges
    n = int(table.n_vertices.max(initial=0))
    is_affordable = len(graphs) * n * n <= max(_SMALL_ARRAY, _CELLS_PER_EDGE * len(table.low))
    if is_affordable and (table.n_vertices == n).all():
        np.savez_compressed(path, graphs=graphs.to_numpy() if graphs.is_weighted else table.to_matrices(n, np.uint8))
    else:
        np.savez_compressed(path, **to_edge_arrays(table))


def _write_lines(graphs: GraphSample, path: Path, encode: Callable[[int, Integers, Integers], Iterator[bytes]]) -> None:
    if graphs.is_weighted:
        raise InputError(f"a {path.suffix} file cannot hold weights; write .csv or .npz")
    table = graphs.edges
    with path.open("wb") as file, progress.task("Writing graphs", len(graphs)) as advance:
        for position, n in enumerate(table.n_vertices.tolist()):
            rows = table.rows_of_graph(position)
            file.writelines(encode(n, table.low[rows].astype(np.int64), table.high[rows].astype(np.int64)))
            advance(1)


def _write_graph6(graphs: GraphSample, path: Path) -> None:
    n_bytes = sum(map(graph6_length, graphs.n_vertices.tolist()))
    room = min(MAX_GRAPH6_BYTES, shutil.disk_usage(path.parent).free)
    if n_bytes > room:
        raise LimitError(
            f"graph6 spends a bit on every pair, so this file would take {n_bytes / 1e9:,.1f} GB, past the limit of "
            f"{room / 1e9:,.1f} GB; write .s6, .npz or .csv, which grow only with the edges"
        )
    _write_lines(graphs, path, encode_graph6)


def _write_sparse6(graphs: GraphSample, path: Path) -> None:
    _write_lines(graphs, path, encode_sparse6)


WRITERS: dict[str, Callable[[GraphSample, Path], None]] = {
    ".csv": _write_long_table,
    ".npz": _write_arrays,
    ".g6": _write_graph6,
    ".s6": _write_sparse6,
}
