"""Whether a table is a matrix or a list of edges."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.wording import option
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.columns import Columns, find_columns, implied_header
from ergmlab.io.edge_list import read_edge_list, says_directed
from ergmlab.io.headers import named_ends, named_header
from ergmlab.io.matrix_table import Layout, find_layout, read_matrix
from ergmlab.io.table import Table
from ergmlab.io.words import MISSING, to_labels


def read_table(table: Table, format: str | None, suggests_edges: bool, request: Request) -> RawGraphs:
    """`format` is "edgelist", "long", "matrix" or None. `suggests_edges` says that the extension is an edge list's."""
    if table.has_comments:
        request.note("Comments were skipped", table.place)
    if not table.n_rows:
        table = Table("source,target", Path(table.place))
    table.refuse_total()
    suggests_edges = suggests_edges or named_ends(implied_header(table)) is not None
    layout = find_layout(table) if format in ("matrix", None) else None
    if layout and (format == "matrix" or _is_matrix(table, layout, suggests_edges, request)):
        return read_matrix(table, layout, request)
    if format == "matrix":
        raise GraphFileError(_not_square(table))
    columns = find_columns(table, format, request)
    if format is None and not suggests_edges and request.weight is None and named_header(table) is None:
        _check_columns_are_clear(table, columns)
    raw = read_edge_list(table, columns, request)
    if format is None and raw.labels is not None and raw.labels.dtype == object:
        _check_no_label_is_missing(table, columns, raw.labels)
    return replace(raw, kind="directed") if says_directed(table, columns) else raw


def _check_columns_are_clear(table: Table, columns: Columns) -> None:
    """Without names, the columns might be those of a broken matrix or of a long table."""
    if columns.graph is not None or not columns.others:
        return
    rows, used = slice(columns.first_row, None), [columns.source, columns.target, *columns.others[:2]]
    numeric = 2 * np.isfinite(table.values[rows, used]).sum(axis=0) > table.filled[rows, used].sum(axis=0)
    choose = f'set {option("format")} to "edgelist" (source, target, weight) or "long" (graph, source, target, weight)'
    if len(columns.others) > 1 and numeric[1:3].all():
        raise GraphFileError(f"{_not_square(table)}, or {choose}")
    ids_then_pairs = numeric.tolist() == [False, True, True] and not np.isfinite(table.values[rows, 0]).any()
    cut_decimals = table.separator == "," and numeric[2:].tolist() == [True, True]
    if not columns.names and (ids_then_pairs or cut_decimals):
        raise GraphFileError(f"{table.at(columns.first_row)}: these columns need a header; add one, or {choose}")


def _check_no_label_is_missing(table: Table, columns: Columns, labels: NDArray[Any]) -> None:
    """Among numbered vertices, NA is more likely a missing end than a name."""
    if MISSING.isdisjoint("\0".join(labels).casefold().split("\0")):
        return
    present = [label for label in labels if label.casefold() not in MISSING]
    if present and to_labels(present).dtype != object:
        rows, ends = slice(columns.first_row, None), [columns.source, columns.target]
        row, end = np.argwhere(table.is_missing(rows, ends) & table.filled[rows][:, ends])[0]
        raise GraphFileError(
            f"{table.at(columns.first_row + row, ends[end])}: this end is missing; leave a lone vertex's target empty, "
            f"or set {option('format', 'long' if columns.graph is not None else 'edgelist')} if it is a label"
        )


def _not_square(table: Table) -> str:
    odd = np.flatnonzero(table.extents[1:] != table.width) + 1
    if len(odd):
        return f"{table.at(odd[0])}: {table.extents[odd[0]]} cells, where others have {table.width}; make it square"
    return f"{table.place}: {table.n_rows} rows of {table.width} cells are not a square matrix of numbers; correct it"


def _is_matrix(table: Table, layout: Layout, suggests_edges: bool, request: Request) -> bool:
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
    if ambiguous and n == 3 and request.symmetrize is None:
        # With no rule for merging, one of the two readings may be an error, and then the other is meant.
        edges = [(frozenset(row[:2]), row[2]) for row in values.tolist() if row[0] != row[1]]
        n_pairs = len(dict(edges))
        if symmetric and n_pairs < len(set(edges)) and not request.unweighted:
            return True
        if not symmetric and n_pairs == 3 and np.ptp(values.diagonal()) > 0 and not (layout.rows or layout.columns):
            return False
    if ambiguous:
        raise GraphFileError(
            f"{table.at(layout.top)}: these {n} rows of numbers could be an adjacency matrix or an edge list; "
            f'set {option("format")} to "matrix" or "edgelist"'
        )
    return False
