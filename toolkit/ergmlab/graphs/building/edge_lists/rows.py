"""What the reader of edge lists asks of a table."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, Mask


class Rows(ABC):
    """The rows below a table's header. Rows and columns are counted from 0."""

    place: str
    n_rows: int
    names: list[str]
    """One name for each column, blank where it has none."""
    numbers: list[int]
    """The number by which the user knows each column."""
    has_row_names: bool = False
    """Whether the first column only names the rows."""
    row_names_are_guessed: bool = False
    """Whether the header that shows them could also be a title."""
    has_edge_list_extension: bool = False
    graphs: tuple[list[str], NDArray[Any]] | None = None
    """The names of the graphs and the graph of each row, where no column gives them."""

    @property
    def has_header(self) -> bool:
        return any(self.names)

    def called(self, column: int) -> str:
        """Return a column's name, or else its number."""
        return self.names[column] or str(self.numbers[column])

    @abstractmethod
    def labels(self, columns: Sequence[int]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the sorted labels in some columns, and each cell's position among them, or -1 for a blank."""

    @abstractmethod
    def values(self, column: int) -> Floats:
        """Return each cell of a column as a number, or NaN."""

    @abstractmethod
    def filled(self, column: int) -> Mask:
        """Find the cells of a column that are not blank."""

    @abstractmethod
    def attributes(self, column: int) -> tuple[list[Mapping[str, Any]], NDArray[Any]] | None:
        """If a column holds networkx's dictionaries, return them, and each row's position among them or -1."""

    @abstractmethod
    def at(self, row: int, column: int | None = None) -> str:
        """Name a row or a cell, for a message."""

    @abstractmethod
    def texts(self, row: int) -> list[str]:
        """Return the cells of a row as they are written."""

    def check_reach(self, column: int) -> None:  # noqa: B027
        """Refuse rows that stop before this column. Only lines of text can."""

    def is_numeric(self, column: int) -> bool:
        """Tell whether most of a column's cells are numbers."""
        return bool(2 * np.count_nonzero(np.isfinite(self.values(column))) > np.count_nonzero(self.filled(column)))

    def preview(self, first_row: int = 0) -> str:
        """Show the first rows, in aligned columns under their numbers and names."""
        shown = [[f"({number})" for number in self.numbers], *([self.names] if self.has_header else [])]
        shown += map(self.texts, range(first_row, min(first_row + 3, self.n_rows)))
        return "".join("\n  " + "".join(f"{cell[:22]:<11} " for cell in row[:8]).rstrip() for row in shown)
