"""Sampled graphs as files that `read_graphs` reads back whole, isolated vertices too. Graphs are numbered from 1."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ergmlab._base import progress
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphSample


def _long_table(graphs: GraphSample, path: Path) -> None:
    table, weighted = graphs.edges, graphs.is_weighted
    with path.open("w", encoding="utf-8") as file, progress.task("Writing graphs", len(graphs)) as advance:
        file.write(f"graph,source,target{',weight' * weighted}\n")
        for position, n in enumerate(table.n_vertices.tolist()):
            rows = slice(*table.offsets[position : position + 2])
            columns = [column[rows] for column in (table.low, table.high, table.weights) if column is not None]
            line = f"{position + 1}{',{}' * len(columns)}\n"
            file.write("".join(map(line.format, *(column.tolist() for column in columns))))
            isolated = np.flatnonzero(np.bincount(np.concatenate(columns[:2]), minlength=n) == 0)
            file.write("".join(f"{position + 1},{vertex},{',' * weighted}\n" for vertex in isolated.tolist()))
            advance(1)


def _matrices(graphs: GraphSample, path: Path) -> None:
    matrices = graphs.to_numpy()
    np.savez_compressed(path, graphs=matrices if graphs.is_weighted else matrices.astype(np.uint8))


def _one_a_line(graphs: GraphSample, path: Path) -> None:
    import networkx

    if graphs.is_weighted:
        raise InputError(f"a {path.suffix} file cannot hold weights; write .csv or .npz")
    encode = networkx.to_graph6_bytes if path.suffix == ".g6" else networkx.to_sparse6_bytes
    with path.open("wb") as file:
        file.writelines(encode(graph.to_networkx()[0], header=False) for graph in graphs)


WRITERS: dict[str, Callable[[GraphSample, Path], None]] = {
    ".csv": _long_table,
    ".npz": _matrices,
    ".g6": _one_a_line,
    ".s6": _one_a_line,
}
