"""One file: which format it is in, and its graphs."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from ergmlab._base.wording import option
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.raw import RawGraphs, numbered
from ergmlab.graphs.building.request import Request
from ergmlab.io.array_files import STACK_AXES, read_arrays, read_matrix_market
from ergmlab.io.gml import read_gml
from ergmlab.io.graph6 import read_graph6
from ergmlab.io.graphml import read_graphml
from ergmlab.io.headers import named_header
from ergmlab.io.pajek import read_pajek
from ergmlab.io.table import Table
from ergmlab.io.tabular import read_table
from ergmlab.io.text import read_bytes, read_text, split_name
from ergmlab.io.tu import read_tu, tu_sibling

_TEXT_READERS = {
    "graphml": read_graphml,
    "gml": read_gml,
    "pajek": read_pajek,
    "graph6": read_graph6,
    "sparse6": read_graph6,
    "mtx": read_matrix_market,
}
_TABLES = ("edgelist", "long", "matrix")
_ARRAYS = ("npy", "npz", "mat", *STACK_AXES)
FORMATS = (*_TABLES, *_TEXT_READERS, "tu", *_ARRAYS)

_EDGE_LIST_EXTENSIONS = (".edgelist", ".edges", ".edge", ".el", ".ncol")
EXTENSIONS: dict[str, str | None] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".ssv", ".dat", ".adj", *_EDGE_LIST_EXTENSIONS)),
    **{f".{name}": name for name in ("graphml", "gml", "pajek", "graph6", "sparse6", "mtx", "npy", "npz", "mat")},
    **dict.fromkeys((".xml", ".graphmlz"), "graphml"),
    ".net": "pajek",
    ".paj": "pajek",
    ".g6": "graph6",
    ".s6": "sparse6",
    ".mm": "mtx",
}
"""The format that each extension stands for; None where the content decides."""

_NOT_READ = "this format is not read; export GraphML or an edge list"
_EXPORT_FIRST = {
    **dict.fromkeys((".rda", ".rdata", ".rds"), "R's own files are not read; save the matrix with write.csv"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), "workbooks are not read; save the sheet as CSV"),
    **dict.fromkeys((".pkl", ".pickle", ".gpickle", ".pt"), "pickles are never loaded; save the graphs as GraphML"),
    **dict.fromkeys((".gexf", ".gdf", ".dot", ".gv", ".json", ".adjlist", ".lgl", ".sif", ".dl"), _NOT_READ),
    ".zip": "archives are not read; unpack it and give the folder",
}
_SIGNATURES = {
    "graphml": r"\A\s*<(\?xml|graphml|!)",
    "mtx": r"\A\s*%+\s*matrixmarket",
    "pajek": r"^\*vertices\s+\d",
    "gml": r"^\s*graph\s*\[",
    "graph6": r"\A\s*>>(graph|sparse)6<<",
    "adjlist": r"\A#.*\n# GMT ",
}
_TABLES_ABOUT_GRAPHS = ("participants", "subjects", "groups", "labels", "metadata", "covariates", "nodes", "vertices")


class NoGraphError(GraphFileError):
    """A file holds something other than graphs, so a folder's reader skips it."""


class EmptyFileError(NoGraphError):
    """A file holds nothing, which may stand for an edgeless graph."""


def read_file(path: Path, format: str | None, request: Request, neighbours: Collection[str] = ()) -> list[RawGraphs]:
    """`neighbours` holds the identifiers of the other files of a folder, which a table of groups would list."""
    stem, extension = split_name(path)
    if format is None and extension in _EXPORT_FIRST:
        raise GraphFileError(f"{path}: {_EXPORT_FIRST[extension]}")
    format = format or EXTENSIONS.get(extension)
    if format == "tu" or (format is None and tu_sibling(path, "graph_indicator")):
        parts = [read_tu(path, request)]
    elif format in _ARRAYS:
        parts = list(read_arrays(read_bytes(path), str(path), stem, STACK_AXES.get(format or ""), request))
    else:
        parts = _read_text_file(path, format, request, neighbours)
    total = sum(len(part.n_vertices) for part in parts)
    if not total:
        raise GraphFileError(f"{path}: the file holds no graph; if it is in another format, set {option('format')}")
    if all(part.names for part in parts):
        return parts
    names = iter(numbered(stem, total))
    return [replace(part, names=[next(names) for _ in range(len(part.n_vertices))]) for part in parts]


def _read_text_file(path: Path, format: str | None, request: Request, neighbours: Collection[str]) -> list[RawGraphs]:
    text = read_text(path)
    stem, extension = split_name(path)
    if format is None:
        signed = (name for name, pattern in _SIGNATURES.items() if re.search(pattern, text[:1000], re.I | re.M))
        format = next(signed, None)
    if format == "adjlist":
        raise GraphFileError(f"{path}, line 2: this is how networkx starts an adjacency list; {_NOT_READ}")
    if format in _TEXT_READERS:
        return list(_TEXT_READERS[format](text, str(path), request))
    table = Table(text, path)
    if not table.n_rows and request.n_vertices is None and not table.comments:
        raise EmptyFileError(f"{path}: the file is empty; if it is an edgeless graph, give {option('n_vertices')}")
    if neighbours and _describes_graphs(table, stem, neighbours):
        raise NoGraphError(f"{path}: this is a table about the graphs")
    return [read_table(table, format, extension in _EDGE_LIST_EXTENSIONS, request)]


def _describes_graphs(table: Table, stem: str, neighbours: Collection[str]) -> bool:
    if named_header(table) is not None:
        return False
    if stem.casefold() in _TABLES_ABOUT_GRAPHS:
        return True
    if not 1 < table.n_rows <= 10 * len(neighbours):
        return False
    for column in np.flatnonzero(np.isnan(table.values).all(axis=0)).tolist():
        ids = table.column(slice(1, None), column)
        if len(set(ids)) == len(ids) and 2 * sum(name in neighbours for name in ids) > min(len(ids), len(neighbours)):
            return True
    return False
