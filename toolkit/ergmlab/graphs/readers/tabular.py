"""Whether a table is a matrix or a list of edges."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ergmlab.errors import GraphFileError
from ergmlab.graphs.readers.columns import find_columns
from ergmlab.graphs.readers.edge_list import read_edge_list, says_directed
from ergmlab.graphs.readers.headers import named_header
from ergmlab.graphs.readers.matrix_table import Layout, find_layout, read_matrix
from ergmlab.graphs.readers.raw import RawGraphs
from ergmlab.graphs.readers.request import Request, option
from ergmlab.graphs.readers.table import Table


def read_table(table: Table, format: str | None, suggests_edges: bool, request: Request) -> RawGraphs:
    """`format` is "edgelist", "long", "matrix" or None. `suggests_edges` says that the extension is an edge list's."""
    if not table.n_rows:
        table = Table("source,target", Path(table.place))
    layout = find_layout(table) if format in ("matrix", None) else None
    if layout and (format == "matrix" or _is_matrix(table, layout, suggests_edges)):
        return read_matrix(table, layout, request)
    if format == "matrix":
        raise GraphFileError(_not_square(table))
    table.refuse_total()
    columns = find_columns(table, format, request)
    if format is None and not suggests_edges and len(columns.others) > 1 and request.weight is None:
        numbers = np.isfinite(table.values[columns.first_row :, 1:3]).sum(axis=0)
        numeric = (2 * numbers > table.filled[columns.first_row :, 1:3].sum(axis=0)).all()
        if numeric and named_header(table) is None and columns.graph is None:
            raise GraphFileError(
                f'{_not_square(table)}, or set {option("format")} to "edgelist" (source, target, weight) or to '
                '"long" (graph, source, target, weight)'
            )
    raw = read_edge_list(table, columns, request)
    return replace(raw, kind="directed") if says_directed(table, columns) else raw


def _not_square(table: Table) -> str:
    odd = np.flatnonzero(table.extents[1:] != table.width) + 1
    if len(odd):
        return f"{table.at(odd[0])}: {table.extents[odd[0]]} cells, where others have {table.width}; make it square"
    return f"{table.place}: {table.n_rows} rows of {table.width} cells are not a square matrix of numbers; correct it"


def _is_matrix(table: Table, layout: Layout, suggests_edges: bool) -> bool:
    values, n = layout.values, len(layout.values)
    worded = any(isinstance(label, str) for label in [*(layout.rows or ()), *(layout.columns or ())])
    if layout.labels_agree and (worded or n > 3):
        return True
    if named_header(table) is not None or n < 2:
        return False
    if n > 3:
        return not suggests_edges or np.allclose(values, values.T)
    if suggests_edges:
        return False
    # Up to three columns of numbers may also be edges.
    hollow = not np.nan_to_num(values.diagonal(), posinf=0).any()
    symmetric = bool(np.allclose(values, values.T, equal_nan=True))
    labelled = worded or layout.labels_agree
    if labelled and symmetric and (hollow or (values.diagonal() == 1).all()):
        return True
    if not (layout.rows or layout.columns):
        if (values[:, :2] != np.floor(values[:, :2])).any() and (n == 3 or symmetric):
            return True
        ambiguous = n == 3 or (hollow and symmetric)
    else:
        ambiguous = layout.labels_agree or (hollow and (symmetric or labelled))
    if ambiguous:
        raise GraphFileError(
            f"{table.at(layout.top)}: these {n} rows of numbers could be an adjacency matrix or an edge list; "
            f'set {option("format")} to "matrix" or "edgelist"'
        )
    return False
