"""Where the data of an edge list start: the titles above them, and the header if there is one.

A row is passed over only on evidence that it is not an edge: it holds known column names, or words above a column of
numbers, or it has another width than the rows below. A row that could be either is an error.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import digits

import numpy as np

from ergmlab._base.arrays import Mask
from ergmlab._base.wording import option
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.edge_lists.names import named_ends, paired_ends
from ergmlab.graphs.building.labels import MISSING, simplified
from ergmlab.io.tables.table import TOP_ROWS, Table

_COLUMN_WORDS = re.compile(
    r"(who|whom|person|friend|actor|partner|user|author|gene|protein|node|vertex|name|id)(id|name)?"
)
_LAST_ROWS = 200
"""Whether a column holds numbers is judged on this many rows from the end, far from any title."""


@dataclass(frozen=True)
class Top:
    """The rows above the first edge."""

    n_rows: int
    ends_in_header: bool


def named_header(table: Table) -> int | None:
    """Find a row that names a source and a target column, and is not an edge between vertices of those names."""
    for row in range(min(TOP_ROWS, table.n_rows)):
        is_number = np.isfinite(table.values[row])
        if is_number.all():
            break
        names = table.row(row)
        if ends := named_ends(names):
            heads_numbers = (np.isfinite(table.values[-1]) & ~is_number)[: len(names)]
            if "weight" in map(simplified, names) or np.delete(heads_numbers, ends).any():
                return row
            labels = table.words_below(row, ends).union(*(table.row(above)[:2] for above in range(row)))
            return None if any(names[end] in labels for end in ends) else row
    return None


def row_with_names(table: Table, names: Sequence[str]) -> int | None:
    """Find the first row that holds all of these names."""
    wanted = set(map(simplified, names))
    rows = range(min(TOP_ROWS, table.n_rows))
    return next((row for row in rows if wanted <= set(map(simplified, table.row(row)))), None)


def has_row_names(table: Table, first_row: int) -> bool:
    """Tell whether the first column could name the rows. R's row names are distinct, and in any order."""
    n_rows = table.n_rows - first_row
    if n_rows < 1 or not table.filled[first_row:, 0].all():
        return False
    return len(table.labels(slice(first_row, None), [0])[0]) == n_rows


def find_top(table: Table, is_surely_edges: bool) -> Top:
    """`is_surely_edges` says that the user has set the format, and so wants a doubtful row read as an edge."""
    if (header := named_header(table)) is not None:
        return Top(header + 1, True)
    top = Top(0, False)
    if table.n_rows < 2 or table.width < 2:
        return top
    last_rows = slice(max(1, table.n_rows - _LAST_ROWS), None)
    is_numeric = 2 * np.isfinite(table.values[last_rows]).sum(axis=0) > table.filled[last_rows].sum(axis=0)
    for row in range(min(TOP_ROWS, table.n_rows - 1)):
        words = table.row(row)
        if _is_default_header(table, row, is_numeric) or is_r_header(table, row):
            return Top(row + 1, True)
        if _is_edge(table, row, is_numeric, is_surely_edges or top.ends_in_header):
            break
        labels = table.words_below(row, [0, 1])
        is_text = ~np.isfinite(table.values[row, : len(words)]) & [word.casefold() not in MISSING for word in words]
        heads_numbers = bool((is_text & is_numeric[: len(words)]).any())
        if len(words) == table.width:
            may_be_edge = is_surely_edges or row > top.n_rows or top.ends_in_header
            if heads_numbers or _is_header_of_words(table, row, labels, may_be_edge):
                top = Top(row + 1, True)
        elif _heads_row_names(table, row, labels, heads_numbers):
            top = Top(row + 1, True)
        elif not top.ends_in_header and (heads_numbers or _is_title(table, row, labels)):
            top = Top(row + 1, False)
    return top


def is_r_header(table: Table, row: int) -> bool:
    """Tell whether a row is one cell short above row names, and is quoted as R quotes or names a pair of ends."""
    words = table.row(row)
    if not len(words) == table.width - 1 > 1 or row + 1 >= table.n_rows or np.isfinite(table.values[row]).any():
        return False
    quoted = f'"{words[0]}"{table.separator}"{words[1]}"'
    is_quoted = row == 0 and table.text.lstrip().startswith(quoted)
    is_pair = paired_ends(words) is not None and not table.words_below(row, [0, 1]).intersection(words)
    return (is_quoted or (is_pair and _shape(words[0]) != "?")) and has_row_names(table, row + 1)


def _heads_row_names(table: Table, row: int, labels: set[str], heads_numbers: bool) -> bool:
    """Tell whether a row of any words is a header that is one cell short, and not an edge that lacks its weight."""
    words = table.row(row)
    if not len(words) == table.width - 1 > 1 or not _is_followed_closely(table, row):
        return False
    is_like_an_edge = not heads_numbers and {_shape(word) for word in words[:2]} <= set(map(_shape, labels))
    return not is_like_an_edge and has_row_names(table, row + 1)


def _is_followed_closely(table: Table, row: int) -> bool:
    """Tell whether no blank line sets a row apart, other than one that follows every row."""
    is_double_spaced = (
        table.line(row + 1) > table.line(row) + 1 and table.line(table.n_rows - 1) >= 2 * table.n_rows - 1
    )
    return table.line(row + 1) == table.line(row) + 1 or is_double_spaced


def _is_edge(table: Table, row: int, is_numeric: Mask, is_sure: bool) -> bool:
    """Tell whether a row has numbers where the rows below do, or labels that occur again."""
    words = table.row(row)
    is_regular = len(words) == table.width
    is_number = np.isfinite(table.values[row, : len(words)])
    if not (row or is_sure) and _may_be_pandas_header(table):
        raise _header_or_edge(table, row, "start pandas' default header", "save with header=False")
    if not (row or is_sure) and _may_give_sizes(table):
        raise _header_or_edge(table, row, "fit as the numbers of vertices and edges", "remove the line")
    if is_number.all() or (is_regular and (is_number & is_numeric[: len(words)]).any()):
        if not (is_number[0] or is_sure) and np.isfinite(table.values[row + 1 :, :2]).all():
            raise _header_or_edge(table, row, "differ from the numbers below", "start the line with #")
        return True
    if table.words_below(row, [0, 1]).intersection(words[:2]):
        if is_regular and row == 0 and named_ends(words) and not is_sure:
            raise _header_or_edge(table, row, "are column names and also labels", "rename the columns")
        return True
    return False


def _is_default_header(table: Table, row: int, is_numeric: Mask) -> bool:
    """pandas and R leave the corner above their row names blank, and pandas numbers its columns from 0."""
    words = table.row(row)
    if len(words) != table.width:
        return False
    counted = [str(column) for column in range(len(words))]
    if words[0] == "":
        return len(words) > 2 and (words[1:] == counted[:-1] or not np.isfinite(table.values[row]).any())
    return words == counted and not is_numeric[:2].any() and not table.words_below(row, [0, 1]).intersection(words)


def _may_be_pandas_header(table: Table) -> bool:
    """Tell whether a first row 0,1 or 0,1,2 stands out from the edges below it."""
    if table.separator == " " or table.n_rows < 6 or table.row(0) != ["0", "1", "2"][: table.width]:
        return False
    below = table.values[1:]
    if table.width == 3:
        has_fractions = np.mean(below[:, 2] != np.floor(below[:, 2])) > 0.9
        if has_fractions or all(table.row(row)[-1].endswith(".0") for row in range(1, 6)):
            return True
    ends = below[:, :2]
    # In a path or a tree, vertex 0 may well have one edge. Among many cycles that is rare.
    has_many_cycles = len(ends) >= 1.5 * len(np.unique(ends))
    return bool(not (ends == 0).any() and (has_many_cycles or (ends > 2).all()))


def _may_give_sizes(table: Table) -> bool:
    """Tell whether the first row is "n m" above m edges on n vertices, none of which is called m."""
    n, m = table.values[0, :2]
    below = table.values[1:, :2]
    return bool(m == len(below) > 3 and table.extents[0] == 2 and (below <= n).all() and (below != m).all())


def _shape(word: str) -> str:
    """Labels of one family, such as a and b or v1 and v12, have one shape."""
    return "?" if len(word) == 1 else re.sub(r"\d+", "0", word.casefold())


def _is_title(table: Table, row: int, labels: set[str]) -> bool:
    """Judge a row of another width than the edges, above labels that are words."""
    words = table.row(row)
    if not _is_followed_closely(table, row):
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


def _is_header_of_words(table: Table, row: int, labels: set[str], may_be_edge: bool) -> bool:
    """Judge a row of words that occur nowhere else, above labels that are words."""
    words = table.row(row)
    if paired_ends(words):  # But v1 and v2 are labels among v3 and v4.
        return words[0].rstrip(digits) not in {label.rstrip(digits) for label in labels}
    if {_shape(word) for word in words[:2]} & set(map(_shape, labels)):
        return False
    uses = np.bincount(table.cells.codes[row + 1 :, :2].ravel())
    most_labels_repeat = 2 * np.count_nonzero(uses > 1) > np.count_nonzero(uses)
    has_weights = np.isfinite(table.values[-1, 2:]).any()
    sounds_like_names = any(_COLUMN_WORDS.fullmatch(simplified(word)) for word in words[:2])
    if (sounds_like_names and not may_be_edge) or (most_labels_repeat and not (may_be_edge or has_weights)):
        raise _header_or_edge(table, row, "occur nowhere else", f"name the two columns with {option('ends')}")
    return False


def _header_or_edge(table: Table, row: int, reason: str, if_header: str) -> GraphFileError:
    first, second = table.row(row)[:2]
    return GraphFileError(
        f"{table.at(row)}: {first!r} and {second!r} {reason}, so this could be a header or an edge; {if_header}, or "
        f"set {option('format', 'edgelist')} to read it as an edge"
    )


def header_above(table: Table, first_data_row: int, known_name: str | None = None) -> tuple[int, list[str]]:
    """Find the header of a table that is no edge list. Return the row after it and its names, or 0 and no names.

    It is the row that holds a `known_name`, or else the first full row below any titles and blank lines.
    """
    rows = range(min(first_data_row, TOP_ROWS))
    width = table.width_of(slice(first_data_row, None))
    widest = width if table.separator == " " else table.values.shape[1]
    named = [row for row in rows if known_name and simplified(known_name) in map(simplified, table.row(row))]
    nearly_full = [row for row in rows if width - 1 <= table.extents[row] <= widest]
    full = [row for row in nearly_full if table.extents[row] >= width]
    below_a_gap = [row for row in nearly_full if row and table.line(row) > table.line(row - 1) + 1]
    for row in [*named, *below_a_gap[-1:], *full, *nearly_full]:
        names = table.row(row)
        # R leaves out the name of its column of row names.
        return row + 1, ["", *names] if len(names) == width - 1 and names[0] else names
    return 0, []


def commented_names(table: Table) -> list[str]:
    """Return the names in the last comment above a table, where numpy.savetxt, SNAP and Netzschleuder put them."""
    names = re.split(r"[\s,;|]+", table.comments[-1]) if table.comments else []
    return names if len(names) == table.width else []
