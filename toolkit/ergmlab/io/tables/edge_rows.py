"""The rows of an edge list in a text file, with the names that its header or its comments give to the columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, Mask
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.edge_lists.names import is_row_names, named_ends, paired_ends
from ergmlab.graphs.building.edge_lists.rows import Rows
from ergmlab.graphs.building.request import Request
from ergmlab.io.tables.first_row import counts_columns
from ergmlab.io.tables.headers import Top, commented_names, find_top, has_row_names, row_with_names
from ergmlab.io.tables.table import Table

_DICTIONARY_ENTRY = re.compile(r"'([^']*)': (?:np\.\w+\()?([^,)}]*)")
_R_ROW_NAMES = re.compile(r'(?:"\d+"[ \t,;][^"\n]+\n){2}')
"""With no header, R still quotes its row names and not its numbers."""


def dictionary_entries(text: str) -> dict[str, str]:
    """Read the attributes that networkx writes after an edge, without evaluating them."""
    return dict(_DICTIONARY_ENTRY.findall(text))


def konect_kind(table: Table) -> str | None:
    """KONECT's first line says "sym", "asym" or "bip", and then what the weights are."""
    found = re.fullmatch(r"(a?sym|bip)\s+\w+", table.comments[0]) if table.comments else None
    return found[1] if found else None


def implied_names(table: Table) -> list[str]:
    """Name the columns of a table that has no header row, if its comments do."""
    if konect_kind(table):
        return ["source", "target", "weight", "time"][: max(table.width, 2)]
    names = commented_names(table)
    return names if named_ends(names) or paired_ends(names) else []


class TextRows(Rows):
    def __init__(self, table: Table, is_surely_edges: bool, request: Request) -> None:
        self.table = table
        self.place = table.place
        top = _top(table, is_surely_edges, request)
        if top.n_rows > top.ends_in_header:
            request.note("Title rows were skipped", table.place)
        self._name_columns(top)
        if top.ends_in_header and not (request.ends or request.header or named_ends(self.names)):
            request.note(f"The row {', '.join(self.names)[:60]!r} was taken as a header", table.place)
        if not top.ends_in_header and request.header is None and _may_be_default_header(table, top.n_rows):
            request.note(
                "A first row 0,1 was read as an edge; header=True (--header) skips pandas' header", table.place
            )

        self._rows = np.arange(top.n_rows, table.n_rows)
        # Files that were joined end to end repeat their header. But a second 0,1 is an edge.
        if top.ends_in_header and not np.isfinite(table.values[top.n_rows - 1, :2]).all():
            self._rows = self._rows[~table.repeats_of(top.n_rows - 1)[top.n_rows :]]
        self.n_rows = len(self._rows)
        # A slice gives views where an array of rows would give copies.
        self._chosen: Any = slice(top.n_rows, None) if self.n_rows == table.n_rows - top.n_rows else self._rows

    def _name_columns(self, top: Top) -> None:
        table = self.table
        names = table.row(top.n_rows - 1) if top.ends_in_header else implied_names(table)
        width = table.width_of(slice(top.n_rows, None))
        if names and names[0] and width == len(names) + 1 and self._starts_with_row_names(names, top):
            is_quoted = table.text.lstrip().startswith('"')
            self.row_names_are_guessed = not (is_quoted or named_ends(names) or paired_ends(names))
            names = ["", *names]
        if len(names) > 2 and not any(names[:2]):  # The two levels of a pandas index, as from `stack`.
            names = [*names[:2], *("" if name == "0" else name for name in names[2:])]
        elif names:
            self.has_row_names = is_row_names(names[0])
        else:
            self.has_row_names = width > 2 and _R_ROW_NAMES.match(table.text) is not None
        width = min(max(len(names), width), table.values.shape[1])
        self.names = (names + [""] * width)[:width]
        self.numbers = table.column_numbers[:width]

    def _starts_with_row_names(self, names: list[str], top: Top) -> bool:
        """A header that is one cell short means row names, as in R, unless that would make ends of fractions."""
        last = self.table.values[top.n_rows :, len(names)]
        leaves_weights_unnamed = len(names) == 2 and (last > np.floor(last)).any()
        return top.ends_in_header and not leaves_weights_unnamed and has_row_names(self.table, top.n_rows)

    def labels(self, columns: Sequence[int]) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.table.labels(self._chosen, columns)

    def values(self, column: int) -> Floats:
        return self.table.values[self._chosen, column]

    def filled(self, column: int) -> Mask:
        return self.table.filled[self._chosen, column]

    def attributes(self, column: int) -> tuple[list[Mapping[str, Any]], NDArray[Any]] | None:
        if not "".join(self.texts(0)[column:]).startswith(("{'", "{}")):
            return None
        texts, positions = self.labels([column])
        return [dictionary_entries(str(text)) for text in texts], positions[:, 0]

    def at(self, row: int, column: int | None = None) -> str:
        return self.table.at(self._rows[row], column)

    def texts(self, row: int) -> list[str]:
        return self.table.row(self._rows[row])

    def check_reach(self, column: int) -> None:
        extents = self.table.extents[self._chosen]
        width = len(self.names)
        if (is_long := extents > width).any():
            row = int(is_long.argmax())
            raise GraphFileError(
                f"{self.at(row)}: {extents[row]} cells where the other lines have {width}; give every line the "
                "same columns, and put quotes around a label that holds a space or the separator"
            )
        short = np.flatnonzero(extents <= column)
        if len(short) and (is_cut := self.table.cells.lengths[self._rows[short]] <= column).any():
            raise GraphFileError(
                f"{self.at(short[is_cut.argmax()])}: an edge needs a source and a target; to list a lone vertex, "
                "leave its target empty (7,) or give it a loop (7 7)"
            )


def _may_be_default_header(table: Table, row: int) -> bool:
    return table.separator != " " and row < table.n_rows and counts_columns(table.row(row))


def _top(table: Table, is_surely_edges: bool, request: Request) -> Top:
    if request.header is False:
        return Top(0, False)
    names = [name for name in request.ends or () if not name.isdecimal()]
    if names and (header := row_with_names(table, names)) is not None:
        return Top(header + 1, True)
    top = find_top(table, is_surely_edges or bool(request.header or implied_names(table)))
    return Top(top.n_rows + 1, True) if request.header and not top.ends_in_header else top
