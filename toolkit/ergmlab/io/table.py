"""A text file as a table. A body of plain numbers is read by NumPy, and cut into words only to explain an error."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.assembly import natural_key
from ergmlab.io.cells import Cells, split_cells, with_separator, without_comments
from ergmlab.io.plain_numbers import read_plain
from ergmlab.io.words import MISSING, to_labels, to_numbers

TOP_ROWS = 30
"""Titles and headers lie within this many rows of the top."""
_HEAD_CHARACTERS = 400


class Table:
    """The rows and columns that hold something. `values` has each cell as a number, or NaN."""

    def __init__(self, text: str, path: Path) -> None:
        self.place = str(path)
        bare, self.comments = without_comments(text)
        self.has_comments = len(bare) < len(text)
        self.text, self.separator = with_separator(bare)
        self._head: Cells | None = None
        values = self._plain_values()
        self.values = self._numbers(self.cells) if values is None else values
        self.n_rows = len(self.values)
        self.width = self.width_of(slice(None))

    @cached_property
    def cells(self) -> Cells:
        return split_cells(self.text, self.separator, self.place)

    def _numbers(self, cells: Cells) -> NDArray[np.float64]:
        return to_numbers(cells.words, self.separator)[cells.codes]

    def _plain_values(self) -> NDArray[np.float64] | None:
        """Read a long file in which, below any header, every cell is a number and none has a leading zero."""
        text = self.text
        end = len(text) - len(text.lstrip("\n")) if text.startswith("\n") else 0
        for reach in (0, 0, _HEAD_CHARACTERS):
            end = text.find("\n", end + reach) + 1
            if not end:
                return None
        if text.count('"', 0, end) % 2:
            return None
        head = split_cells(text[:end], self.separator, self.place)
        top = self._numbers(head)
        complete = np.flatnonzero(np.isfinite(top).all(axis=1))
        if not len(complete) or head.columns[-1] >= top.shape[1]:
            return None
        start = sum(len(line) + 1 for line in text[:end].split("\n")[: head.lines[complete[0]] - 1])
        body = read_plain(text[start:].encode(), self.separator, [head.words[code] for code in head.codes[complete[0]]])
        if body is None:
            return None
        self._head = head
        return np.concatenate([top[: complete[0]], body]) if complete[0] else body

    def _holding(self, row: int) -> Cells:
        return self._head if self._head is not None and row < len(self._head.codes) else self.cells

    def row(self, row: int) -> list[str]:
        """Return a row's text, up to its last filled cell."""
        cells = self._holding(row)
        return [cells.words[code] for code in cells.codes[row, : self.extents[row]].tolist()]

    def line(self, row: int) -> int:
        return int(self._holding(row).lines[row])

    def at(self, row: int, column: int | None = None) -> str:
        """Name a line, or a cell and its text."""
        line, cells = f"{self.place}, line {self.line(row)}", self._holding(row)
        if column is None:
            return line
        return f"{line}, column {cells.columns[column] + 1} ({cells.words[cells.codes[row, column]][:40]!r})"

    @cached_property
    def filled(self) -> NDArray[np.bool_]:
        if self._head is None:
            return self.cells.codes != 0
        filled = np.ones(self.values.shape, bool)
        filled[: len(self._head.codes)] = self._head.codes != 0
        return filled

    @cached_property
    def extents(self) -> NDArray[np.int32]:
        """How far each row reaches."""
        extents = np.full(self.n_rows, self.values.shape[1], np.int32)
        short = np.flatnonzero(~self.filled[:, -1:])
        extents[short] -= self.filled[short, ::-1].argmax(axis=1) if len(short) else 0
        return extents

    def width_of(self, rows: slice) -> int:
        """Return the most common reach of some rows, the widest among equals. Rows of one cell count last."""
        extents = self.extents[rows]
        if extents.max(initial=0) < 2:
            return int(extents.max(initial=0))
        uses = np.bincount(extents)
        return int(len(uses) - 1 - uses[:1:-1].argmax())

    def is_missing(self, rows: Any, columns: Any) -> NDArray[np.bool_]:
        """Find the cells that are blank or say NA."""
        cells = self.cells
        return np.array([word.casefold() in MISSING for word in cells.words])[cells.codes[rows][:, columns]]

    def refuse_total(self) -> None:
        """A spreadsheet's last row of totals would pass for data."""
        last = self.n_rows - 1
        if last > 1 and np.isnan(self.values[last, 0]) and self.row(last)[0].casefold() in ("total", "totals", "sum"):
            codes = self.cells.codes
            # A matrix may also have a column of totals, named in its header.
            is_header = not np.isfinite(self.values[0]).any() and self.width > 3
            if not (codes[int(is_header) : last] == codes[last, 0]).any():
                raise GraphFileError(f"{self.at(last)}: this looks like a row of totals; remove it")

    def repeats_of(self, row: int) -> NDArray[np.bool_]:
        """Find the rows that equal a row of words."""
        if self._head is not None:
            return np.arange(self.n_rows) == row
        return (self.cells.codes == self.cells.codes[row]).all(axis=1)

    def words_below(self, row: int, columns: Sequence[int]) -> set[str]:
        """Return the words of some columns below a row, leaving out copies of that row and a body of plain numbers."""
        cells = self._head or self.cells
        below = cells.codes[row + 1 :]
        copies = np.flatnonzero(below[:, 0] == cells.codes[row, 0])
        below = np.delete(below, copies[(below[copies] == cells.codes[row]).all(axis=1)], axis=0)
        return {cells.words[code] for code in np.flatnonzero(np.bincount(below[:, columns].ravel())).tolist()} - {""}

    def labels(self, rows: Any, columns: Sequence[int]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the sorted labels in some cells, and each cell's position among them, or -1 for a blank."""
        if self._head is not None:
            numbers = self.values[rows][:, columns]
            if numbers.size and max(numbers.max(), -numbers.min()) < 2**53:
                whole = numbers.astype(np.int64)
                if (whole == numbers).all():
                    return ranks(whole)
        cells = self.cells
        codes = cells.codes[rows][:, columns]
        used = np.flatnonzero(np.bincount(codes.ravel())[1:]) + 1
        words = [cells.words[code] for code in used.tolist()]
        labels, position = to_labels(words), np.full(len(cells.words), -1, np.int32)
        if labels.dtype == object:
            padded = natural_key("\0".join(words))[0].split("\0")  # One call for all the labels is far quicker.
            keys = list(map("\0".join, zip(padded, words, strict=True)))
            order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
            labels, position[used[order]] = labels[order], np.arange(len(labels))
        else:
            labels, position[used] = ranks(labels)
        return labels, position[codes]

    def column(self, rows: Any, column: int) -> list[Any]:
        """Return the label in each cell of a column."""
        labels, positions = self.labels(rows, [column])
        known = [*labels.tolist(), ""]
        return [known[position] for position in positions[:, 0].tolist()]


def ranks(numbers: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the distinct integers in order, and the position of each entry among them."""
    if numbers.size and numbers.min() >= 0 and (largest := numbers.max()) < 4 * numbers.size:
        seen = np.zeros(largest + 1, bool)
        seen[numbers] = True
        return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1)[numbers]
    return np.unique(numbers, return_inverse=True)
