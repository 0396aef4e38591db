"""Tables about a sample of graphs: the group of each graph, or its count."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import GraphFileError
from ergmlab.graphs.readers.assembly import natural_key
from ergmlab.graphs.readers.folders import identifiers, to_path
from ergmlab.graphs.readers.formats import EXTENSIONS
from ergmlab.graphs.readers.request import option, some
from ergmlab.graphs.readers.table import Table
from ergmlab.graphs.readers.text import read_text, split_name
from ergmlab.graphs.readers.tu import tu_part
from ergmlab.graphs.readers.words import simplified
from ergmlab.graphs.sample import GraphSample


def read_groups(
    sample: GraphSample, table_path: str | os.PathLike[str], column: str | None = None
) -> dict[str, GraphSample]:
    """Split a sample by a table that gives each graph's group.

    Rows are joined to graphs by identifier, never by position. An identifier is a graph's name, or a prefix of it
    that ends at ``_``, ``-``, ``.``, ``/`` or a space. In a TU data set's NAME_graph_labels.txt, line i is graph i.

    Parameters
    ----------
    sample : GraphSample
    table_path : path
    column : str, optional
        The column of groups, by name or by number from 1. Needed if there are several besides the identifiers.

    Returns
    -------
    dict
        A sample for each group, in natural order of the groups' names.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> sample = GraphSample({name: [[0, 1], [1, 0]] for name in ("m1_scan", "m2_scan", "m10_scan")})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "mice.csv")).write_text("id,diet\\nm10,lean\\nm2,fat\\nm1,lean\\n")
    ...     {group: graphs.names for group, graphs in read_groups(sample, path).items()}
    {'fat': ['m2_scan'], 'lean': ['m1_scan', 'm10_scan']}
    """
    path = to_path(table_path)
    table = Table(read_text(path), path)
    part = tu_part(path)
    if part and part[1] == "graph_labels" and table.values.shape[1] == 1:
        rows = _join(sample.names, [f"{part[0]}_{table.line(row)}" for row in range(table.n_rows)])
        _check_joined(table, sample.names, rows)
        chosen = 0
    else:
        rows, chosen = _rows_and_column(table, sample.names, column)
    members = defaultdict(list)
    for position, (name, matches) in enumerate(zip(sample.names, rows, strict=True)):
        groups = {table.cells.words[table.cells.codes[row, chosen]] for row in matches}
        if len(groups) > 1 or groups & {"", "NA", "n/a"}:
            raise GraphFileError(f"{table.at(matches[-1], chosen)}: the graph {name!r} needs exactly one group")
        members[groups.pop()].append(position)
    return {group: sample[members[group]] for group in sorted(members, key=natural_key)}


def _join(names: list[str], ids: list[str]) -> list[list[int]]:
    """Return the rows of each name: those with the longest identifier that fits it."""
    rows = defaultdict(list)
    for row, identifier in enumerate(ids):
        stem, extension = split_name(to_path(identifier)) if "." in identifier.strip("./") else ("", "")
        rows[identifier].append(row)
        if extension in EXTENSIONS:
            rows[stem].append(row)
    return [next((rows[key] for key in identifiers(name) if key in rows), []) for name in names]


def _check_joined(table: Table, names: list[str], rows: list[list[int]]) -> None:
    if missing := [repr(name) for name, matches in zip(names, rows, strict=True) if not matches]:
        raise GraphFileError(
            f"{table.place}: no row for {some(missing)}; one column must hold each graph's name, or the start of it "
            "up to a separator such as _"
        )


def _first_full_row(table: Table) -> int:
    """Pass over titles, which are narrower than the table or, if it is cut at spaces, wider."""
    if not table.n_rows:
        raise GraphFileError(f"{table.place}: the file is empty")
    fits = (table.extents >= min(table.width, 2)) & (table.extents >= table.width - 1)
    return int((fits & ((table.separator != " ") | (table.extents <= table.width))).argmax())


def _header(table: Table, row: int) -> list[str]:
    """R leaves out the name of its column of row names."""
    names = table.row(row)
    return ["", *names] if len(names) == table.width - 1 and names[0] else names


def _rows_and_column(table: Table, names: list[str], column: str | None) -> tuple[list[list[int]], int]:
    top, cells = _first_full_row(table), table.cells
    joins = [_join(names, [cells.words[code] for code in codes]) for codes in cells.codes.T.tolist()]
    # Row numbers fit graphs that are named by number, so a column with a name is preferred.
    header = _header(table, top)
    named = [c < len(header) and header[c] != "" for c in range(len(joins))]
    scores = [(sum(map(bool, rows)), named[c], len({tuple(row) for row in rows})) for c, rows in enumerate(joins)]
    key = scores.index(max(scores))
    _check_joined(table, names, joins[key])
    if any(top in rows for rows in joins[key]):
        header = [str(c + 1) for c in range(table.width)]
    others = [c for c, name in enumerate(header) if c != key and name]
    if column is not None:
        others = [c for c in others if simplified(str(column)) in (simplified(header[c]), str(c + 1))]
    if len(others) != 1:
        listed = some((repr(name) for c, name in enumerate(header) if c != key and name), 30) or "a second column"
        raise GraphFileError(
            f"{table.place}: say which column holds the groups: set {option('column')} to one of {listed}"
        )
    return joins[key], others[0]


def read_counts(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Read counts: one column of numbers, or a table with a column called ``count``.

    Parameters
    ----------
    path : path

    Returns
    -------
    numpy.ndarray
        Exact integers if every number is whole (Python integers past 64 bits), and otherwise floats.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "counts.csv")).write_text("name,vertices,count\\na,5,3\\nb,5,0\\n")
    ...     read_counts(path)
    array([3, 0])
    """
    table = Table(read_text(to_path(path)), to_path(path))
    first, column = _count_column(table)
    values = table.values[first:, column]
    if not len(values):
        raise GraphFileError(f"{table.place}: the file holds no counts")
    if (unreadable := ~np.isfinite(values)).any():
        raise GraphFileError(f"{table.at(first + int(unreadable.argmax()), column)}: this is not a count; correct it")
    if (values != np.floor(values)).any():
        return values.copy()
    if np.abs(values).max() < 2**53:
        return values.astype(np.int64)
    words = [table.cells.words[code] for code in table.cells.codes[first:, column]]
    exact = [int(word) if word.isdecimal() else int(value) for word, value in zip(words, values, strict=True)]
    return np.array(exact, dtype=np.int64 if max(map(abs, exact)) < 2**63 else object)


def _count_column(table: Table) -> tuple[int, int]:
    """Return the first row of counts, and their column."""
    _first_full_row(table)
    first = 0
    while first < table.n_rows and not np.isfinite(table.values[first, table.extents[first] - 1]):
        if np.isfinite(table.values[first]).any() or table.is_missing([first], [table.extents[first] - 1]).all():
            break
        first += 1
    header = [simplified(name) for name in _header(table, first - 1)] if first else []
    columns = [c for c in range(table.extents[first:].max(initial=1)) if header[:1] != [""] or c]
    named = [c for c in columns if header[c : c + 1] in (["count"], ["counts"])]
    if not named and len(columns) > 1:
        columns = [c for c in columns if np.isfinite(table.values[first:, c]).any()] if header else columns
    if len(named or columns) != 1:
        raise GraphFileError(
            f"{table.at(max(first - 1, 0))}: expected one column of numbers, or a header that names a column 'count'"
        )
    last = next((row for row in range(first, table.n_rows) if row == table.n_rows - 1), first)
    if table.values.shape[1] > 1 and first < table.n_rows and simplified(table.row(last)[0]) in ("total", "sum"):
        raise GraphFileError(f"{table.at(last)}: a total is not the count of a graph; remove this line")
    return first, (named or columns)[0]
