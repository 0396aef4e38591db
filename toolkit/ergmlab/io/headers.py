"""Where the data of an edge list start: the titles above them, and the header if there is one."""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.wording import option
from ergmlab.errors import GraphFileError
from ergmlab.io.table import TOP_ROWS, Table
from ergmlab.io.words import MISSING, simplified

GRAPH_NAMES = ("graph", "network", "net", "g", "sample", "subject", "participant", "replicate", "snapshot")
_SOURCES = ("source", "from", "src", "sender", "origin", "ego", "tail", "start")
_TARGETS = ("target", "to", "dst", "dest", "destination", "tgt", "receiver", "recipient", "alter", "head", "end")
_SHORT_PAIRS = (("u", "v"), ("i", "j"), ("x", "y"), ("row", "col"), ("row", "column"))
_SECOND = {"1": "2", "a": "b", "i": "j"}
_ROLE = re.compile(r"(?:node|vertex)?(.+?)(?:node|vertex)?(?:id|name|label|index|idx|number|no)?")


def find_role(names: list[str], roles: tuple[str, ...]) -> int | None:
    """Find the column with the first of these roles. "FromNodeId" has the role "from"."""
    known = [found[1] if (found := _ROLE.fullmatch(simplified(name))) else "" for name in names]
    return next((known.index(role) for role in roles if role in known), None)


def named_ends(names: list[str]) -> tuple[int, int] | None:
    source, target = find_role(names, _SOURCES), find_role(names, _TARGETS)
    return None if source is None or target is None else (source, target)


def paired_ends(names: list[str]) -> tuple[int, int] | None:
    """Find names such as u and v, or node1 and node2, which could also be labels."""
    known = [simplified(name) for name in names]
    twins = [(name, name[:-1] + _SECOND[name[-1]]) for name in known if re.fullmatch(r"\D+[1ai]", name)]
    pairs = (pair for pair in (*_SHORT_PAIRS, *twins) if set(pair) <= set(known))
    return next(((known.index(first), known.index(second)) for first, second in pairs), None)


def named_header(table: Table) -> int | None:
    """Find a row that names a source and a target column, and is not an edge between vertices of those names."""
    for row in range(min(TOP_ROWS, table.n_rows)):
        if np.isfinite(table.values[row]).all():
            break
        names = table.row(row)
        if ends := named_ends(names):
            labels = table.words_below(row, ends).union(*(table.row(above)[:2] for above in range(row)))
            heads_numbers = np.isfinite(table.values[-1, : len(names)]) > np.isfinite(table.values[row, : len(names)])
            is_edge = any(names[end] in labels for end in ends) and not np.delete(heads_numbers, ends).any()
            return row if "weight" in map(simplified, names) or not is_edge else None
    return None


def has_row_names(table: Table, first_row: int) -> bool:
    first = table.values[first_row:, 0]
    return bool(len(first) and np.isfinite(first).all() and (first[1:] > first[:-1]).all())


def rows_above_data(table: Table, sure_of_format: bool) -> tuple[int, bool]:
    """Count the rows above the first edge, and tell whether the last of them is a header.

    A row is passed over only on evidence that it, or a later row, is not an edge.
    """
    if (header := named_header(table)) is not None:
        return header + 1, True
    if table.n_rows < 2 or table.width < 2:
        return 0, False
    numeric = 2 * np.isfinite(table.values[-200:][1:]).sum(axis=0) > table.filled[-200:][1:].sum(axis=0)
    above, has_header = 0, False
    for row in range(min(TOP_ROWS, table.n_rows - 1)):
        words = table.row(row)
        if _is_default_header(table, row, words, numeric):
            return row + 1, True
        if words == ["0", "1", "2"] and not (row or sure_of_format) and _fractional_weights(table):
            raise _header_or_edge(table, row, "start pandas' default header", "save with header=False")
        regular = len(words) == table.width
        numbers = np.isfinite(table.values[row, : len(words)])
        if numbers.all() or (regular and (numbers & numeric[: len(words)]).any()):
            if not (numbers[0] or has_header or sure_of_format) and np.isfinite(table.values[row + 1 :, :2]).all():
                raise _header_or_edge(table, row, "differ from the numbers below", "start the line with #")
            break
        labels = table.words_below(row, [0, 1])
        if labels.intersection(words[:2]):
            if regular and row == 0 and named_ends(words) and not sure_of_format:
                raise _header_or_edge(table, row, "are column names and also labels", "rename the columns")
            break
        text = ~numbers & [word.casefold() not in MISSING for word in words]
        heads_numbers = bool((text & numeric[: len(words)]).any())
        if regular or (len(words) == table.width - 1 > 1 and has_row_names(table, row + 1)):
            if heads_numbers or _is_header_of_words(table, row, labels, sure_of_format or row > above or has_header):
                above, has_header = row + 1, True
        elif not has_header and (heads_numbers or _is_title(table, row, labels)):
            above = row + 1
    return above, has_header


def _is_default_header(table: Table, row: int, words: list[str], numeric: NDArray[np.bool_]) -> bool:
    """pandas and R leave the corner above their row names blank, and pandas numbers its columns from 0."""
    if len(words) != table.width:
        return False
    counted = [str(column) for column in range(len(words))]
    if words[0] == "":
        return len(words) > 2 and (words[1:] == counted[:-1] or not np.isfinite(table.values[row]).any())
    return words == counted and not numeric[:2].any() and not table.words_below(row, [0, 1]).intersection(words)


def _fractional_weights(table: Table) -> bool:
    """Tell whether the first row has a whole weight, above ten or more rows that nearly all have another kind."""
    below = table.values[1:, 2]
    return bool(table.separator != " " and len(below) >= 10 and np.mean(below != np.floor(below)) > 0.9)


def _shape(word: str) -> str:
    """Labels of one family, such as a and b or v1 and v12, have one shape."""
    return "?" if len(word) == 1 else re.sub(r"\d+", "0", word.casefold())


def _is_title(table: Table, row: int, labels: set[str]) -> bool:
    """Judge a row of another width than the edges, above labels that are words."""
    words = table.row(row)
    if table.line(row + 1) > table.line(row) + 1 and table.line(table.n_rows - 1) < 2 * table.n_rows - 1:
        return True
    if len(words) > table.width + 1:
        return table.separator == " " and not labels.intersection(words)
    if len(words) > 1 or _shape(words[0]) in map(_shape, labels):
        return False
    if table.cells.lengths[row] == 1 or (" " in words[0] and not any(" " in label for label in labels)):
        return True
    if named_ends(table.row(row + 1)) or paired_ends(table.row(row + 1)):
        return True
    raise GraphFileError(
        f"{table.at(row)}: {words[0]!r} could be a title or a lone vertex; add the header source,target below a title "
        "or above a vertex"
    )


def _is_header_of_words(table: Table, row: int, labels: set[str], take_as_edge: bool) -> bool:
    """Judge a row of words that occur nowhere else, above labels that are words."""
    words = table.row(row)
    if {_shape(word) for word in words[:2]} & set(map(_shape, labels)):
        return False
    if paired_ends(words):
        return True
    uses = np.bincount(table.cells.codes[row + 1 :, :2].ravel())
    has_weights = np.isfinite(table.values[-1, 2:]).any()
    if not (take_as_edge or has_weights) and 2 * np.count_nonzero(uses > 1) > np.count_nonzero(uses):
        raise _header_or_edge(table, row, "occur nowhere else", "call the columns source and target")
    return False


def _header_or_edge(table: Table, row: int, reason: str, if_header: str) -> GraphFileError:
    first, second = table.row(row)[:2]
    return GraphFileError(
        f"{table.at(row)}: {first!r} and {second!r} {reason}, so this could be a header or an edge; {if_header}, or "
        f"set {option('format', 'edgelist')} to read it as an edge"
    )
