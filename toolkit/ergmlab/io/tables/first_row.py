"""A first row that has the form of an edge, but may be something else.

A row such as ``0,1`` or ``giver,taker`` is an edge unless the rows below speak against that. If they do, the file is
refused with its first rows, and the option `header` settles it.
"""

from __future__ import annotations

import re

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.edge_lists.names import named_ends, paired_ends
from ergmlab.io.tables.table import TOP_ROWS, Table

_FEWEST_EDGES = 5
"""Fewer rows than this have no pattern for the first to break."""
_NEARBY_LETTERS = 3
"""Vertices that start u, v may go on to s and t, as x, y may to w."""


def shape(word: str) -> str:
    """Labels of one family, such as a and b or v1 and v12, have one shape."""
    return "?" if len(word) == 1 else re.sub(r"\d+", "0", word.casefold())


def counts_columns(words: list[str]) -> bool:
    """Tell whether these are 0, 1, 2, ..., as pandas calls the columns that have no names."""
    return words == list(map(str, range(len(words))))


def is_the_only_repeat(ends: Floats) -> bool:
    """Tell whether the first pair comes again, in a list that repeats no other."""
    if np.count_nonzero((ends == ends[0]).all(axis=1)) != 2:
        return False
    pairs = np.sort(ends[1:, 0] + 1j * ends[1:, 1])  # Complex numbers sort as pairs.
    return bool((pairs[1:] != pairs[:-1]).all())


def check_is_edge(table: Table, row: int) -> None:
    """Refuse to read a row as the first edge, if the table speaks against that."""
    has_numbers = np.isfinite(table.values[row]).any()
    if reason := (_against_numbers if has_numbers else _against_words)(table, row):
        shown = [table.separator.join(table.row(k))[:80] for k in range(row, min(row + 4, table.n_rows))]
        raise GraphFileError(
            f"{table.at(row)}: this could be a header or an edge, as {reason}; set header=True (--header) if it is "
            "no edge, or header=False (--no-header) if it is one. The table starts:\n  " + "\n  ".join(shown)
        )


def _against_numbers(table: Table, row: int) -> str | None:
    n, m = table.values[row, :2]
    ends = table.values[row + 1 :, :2]
    if np.isnan(n) and np.isfinite(ends).all():
        return "its first cell is no number, unlike those below"
    if m == len(ends) > 3 and table.extents[row] == 2 and (ends <= n).all() and (ends != m).all():
        return "it fits as the numbers of vertices and edges"
    words = table.row(row)
    if len(words) == table.width and counts_columns(words) and (oddity := _unlike_edges_below(table, row)):
        return f"it is pandas' default header and {oddity}"
    return None


def _unlike_edges_below(table: Table, row: int) -> str | None:
    """Say what sets a row 0,1 or 0,1,2 apart. A real list starts so because it takes its vertices in order."""
    below = table.values[row + 1 :]
    if table.width > 2:
        spellings = [table.row(k)[-1] for k in range(row + 1, min(table.n_rows, TOP_ROWS))]
        if len(spellings) > 1 and table.separator != " " and not any(word.isdecimal() for word in spellings):
            return "the weights below are of another type"
    # pandas seldom writes spaces, whereas networkx and igraph always do.
    if len(below) < _FEWEST_EDGES or table.separator == " ":
        return None
    ends = below[:, :2]
    if ends[0, 0] == 1 and (np.diff(ends[:, 0]) > 0).all():  # A path, or a column of row numbers.
        return None
    if table.width > 2 and is_the_only_repeat(table.values[row:, :2]):
        return "no other pair is listed twice"
    if table.width > 2 and not (below[:, 2] <= 2).any():
        return "every weight below is larger"
    if (ends[0] > 2).all() or not _is_in_order(table.values[row : row + TOP_ROWS, :2]):
        return "the edges below do not follow on from it"
    # In a path or a tree, vertex 0 may well have just this edge. Among cycles that is rare.
    if not (ends == 0).any() and len(ends) > len(np.unique(ends)):
        return "no other edge has the vertex 0"
    return None


def _is_in_order(ends: Floats) -> bool:
    """Tell whether the edges are grouped by one end, or their vertices are numbered as they first appear."""
    is_grouped = any(np.count_nonzero(np.diff(end)) < len(np.unique(end)) for end in ends.T)
    return is_grouped or bool((np.diff(np.maximum.accumulate(ends.max(axis=1))) <= 2).all())


def _against_words(table: Table, row: int) -> str | None:
    words = table.row(row)
    if len(words) != table.width:
        return None
    labels = table.words_below(row, [0, 1])
    is_reused = not labels.isdisjoint(words[:2])
    if is_reused and named_ends(words):
        return "its words are both column names and labels"
    if len(words[0]) == 1 and paired_ends(words):  # A list on the letters from a would not start with i, j.
        earliest = min((ord(label.casefold()[0]) for label in labels if label.isalpha()), default=ord("z"))
        if earliest < ord(words[0].casefold()[0]) - _NEARBY_LETTERS:
            return "its letters are both column names and labels"
    if is_reused:
        return None
    shapes = set(map(shape, table.words_below(row, range(table.width))))
    return "its words occur nowhere else" if shapes.isdisjoint(map(shape, words)) else None
