"""Tables of cells as aligned text, and as data frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ergmlab.errors import InputError

if TYPE_CHECKING:
    import pandas


def aligned(rows: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """Return each row's first cell, and its others joined and aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(label, "  ".join(map(str.rjust, cells, widths[1:]))) for label, *cells in rows]


def data_frame(columns: Mapping[str, object]) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError:
        raise InputError("a data frame needs pandas; install it, or use to_dict()") from None
    return pandas.DataFrame(columns)
