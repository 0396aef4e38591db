"""Tables about a sample of graphs: the group of each graph, or its count."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.wording import option, some
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.assembly import natural_key
from ergmlab.graphs.sample import GraphSample
from ergmlab.io.folders import identifiers, to_path
from ergmlab.io.formats import EXTENSIONS
from ergmlab.io.headers import has_row_names
from ergmlab.io.table import TOP_ROWS, Table
from ergmlab.io.text import read_text, split_name
from ergmlab.io.tu import tu_part
from ergmlab.io.words import MISSING, look_alikes, simplified


def read_groups(
    sample: GraphSample, table_path: str | os.PathLike[str], column: str | None = None, having: Collection[str] = ()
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
    having : collection of str, optional
        Names of groups. They choose the column, if only one holds them all.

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
    table = _open(path)
    tu = tu_part(path)
    if tu and tu[1] == "graph_labels" and table.values.shape[1] == 1:
        rows = _join(sample.names, [f"{tu[0]}_{table.line(row)}" for row in range(table.n_rows)])
        _check_joined(table, sample.names, rows)
        chosen = 0
    else:
        rows, chosen = _rows_and_column(table, sample.names, column, having)
    members = defaultdict(list)
    for position, (name, matches) in enumerate(zip(sample.names, rows, strict=True)):
        groups = {table.cells.words[table.cells.codes[row, chosen]] for row in matches}
        if len(groups) > 1 or groups & {"", "NA", "n/a"}:
            raise GraphFileError(f"{table.at(matches[-1], chosen)}: the graph {name!r} needs exactly one group")
        members[groups.pop()].append(position)
    parts = {group: sample[members[group]] for group in sorted(members, key=natural_key)}
    if alike := look_alikes(parts):
        for part in parts.values():
            part.notes += (f"The groups {alike}.",)
    return parts


def _open(path: Path) -> Table:
    table = Table(read_text(path), path)
    if not table.n_rows:
        raise GraphFileError(f"{path}: the file is empty")
    return table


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


def _header(table: Table, stop: int, known: str | None) -> tuple[int, list[str]]:
    """Find the header above row `stop`. Return the row after it and its names, or 0 and no names.

    It is the row that holds a `known` name, or else the first full row below any titles and blank lines.
    """
    rows = range(min(stop, TOP_ROWS))
    width = table.width_of(slice(stop, None))
    widest = width if table.separator == " " else table.values.shape[1]
    full = [row for row in rows if width - 1 <= table.extents[row] <= widest]
    set_apart = [row for row in full if row and table.line(row) > table.line(row - 1) + 1]
    named = [row for row in rows if known and simplified(known) in map(simplified, table.row(row))]
    for row in [*named, *set_apart[-1:], *[row for row in full if table.extents[row] >= width], *full]:
        names = table.row(row)
        # R leaves out the name of its column of row names.
        return row + 1, ["", *names] if len(names) == width - 1 and names[0] else names
    return 0, []


def _rows_and_column(
    table: Table, names: list[str], column: str | None, having: Collection[str]
) -> tuple[list[list[int]], int]:
    cells = table.cells
    joins = [_join(names, [cells.words[code] for code in codes]) for codes in cells.codes.T.tolist()]
    scores = [(sum(map(bool, rows)), len({tuple(row) for row in rows})) for rows in joins]
    keys = [c for c, score in enumerate(scores) if score == max(scores)]
    _check_joined(table, names, joins[keys[0]])
    first = min((rows[0] for rows in joins[keys[0]]), default=0)
    header = _header(table, first, column)[1] or [str(c + 1) for c in range(table.width)]
    named = {c: name for c, name in enumerate(header[: len(joins)]) if name}
    # Row numbers fit graphs that are named by number, so a column with a name is preferred.
    key = next((c for c in keys if c in named), keys[0])
    named.pop(key, None)
    chosen = [c for c in named if column is None or simplified(str(column)) in (simplified(named[c]), str(c + 1))]
    if len(chosen) > 1:
        chosen = [c for c in chosen if set(having) <= {cells.words[code] for code in cells.codes[:, c]}]
    if len(chosen) != 1:
        raise GraphFileError(
            f"{table.place}: say which column holds the groups: set {option('column')} to one of "
            f"{some(map(repr, named.values()), 30) or 'its columns, once it has a second'}"
        )
    return joins[key], chosen[0]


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
    table = _open(to_path(path))
    first, column = _count_column(table)
    values = table.values[first:, column]
    if not len(values):
        raise GraphFileError(f"{table.place}: the file holds no counts")
    if (unreadable := ~np.isfinite(values)).any():
        raise GraphFileError(
            f"{table.at(first + int(unreadable.argmax()), column)}: this is not a count; write it in plain digits"
        )
    if (values != np.floor(values)).any():
        return values.copy()
    if np.abs(values).max() < 2**53:
        return values.astype(np.int64)
    words = [table.cells.words[code] for code in table.cells.codes[first:, column]]
    exact = [int(word) if word.isdecimal() else int(value) for word, value in zip(words, values, strict=True)]
    return np.array(exact, dtype=np.int64 if max(map(abs, exact)) < 2**63 else object)


def _count_column(table: Table) -> tuple[int, int]:
    """Return the first row of counts, and their column."""
    top = [table.row(row) for row in range(min(TOP_ROWS, table.n_rows))]
    # Titles start with a word. pandas heads a series with a blank and a 0.
    is_data = [
        words != ["", "0"]
        and (np.isfinite(table.values[row, 0]) or words[0].casefold() in MISSING - {""} or _ends_in_count(table, row))
        for row, words in enumerate(top)
    ]
    stop = is_data.index(True) if any(is_data) else len(top)
    first, header = _header(table, stop, "count")
    width = table.width_of(slice(stop, None))
    names = [simplified(name) for name in header]
    if "count" in names:
        columns = [names.index("count")]
    elif width <= 1:
        first, columns = stop, [0]
    else:
        has_index = header[:1] == [""] and has_row_names(table, first)
        columns = [c for c in range(has_index, width) if np.isfinite(table.values[first:, c]).any()]
        columns = [c for c in columns if names[c : c + 1] != ["vertices"]]
    if len(columns) != 1:
        raise GraphFileError(
            f"{table.at(max(first - 1, 0))}: expected one column of numbers, or a header that names a column 'count'"
        )
    table.refuse_total()
    return first, columns[0]


def _ends_in_count(table: Table, row: int) -> bool:
    last = table.extents[row] - 1
    return bool(last == table.extents[-1] - 1 and np.isfinite(table.values[row, last]))
