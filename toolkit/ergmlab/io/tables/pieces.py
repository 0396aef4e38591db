"""A long text in pieces of whole lines, so that progress moves and Ctrl-C is heard while NumPy reads it."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ergmlab._base import progress

_Piece = TypeVar("_Piece")
_PIECE_BYTES = 1 << 24
"""A piece takes under a second, and most files are one piece, which spares a copy."""


def read_in_pieces(data: bytes, read: Callable[[bytes], _Piece]) -> list[_Piece]:
    pieces = []
    start = 0
    with progress.task("Reading a table", len(data)) as advance:
        while start < len(data):
            end = data.find(b"\n", start + _PIECE_BYTES) + 1 or len(data)
            if not (piece := data[start:end]).isspace():
                pieces.append(read(piece))
            advance(end - start)
            start = end
    return pieces


def load_rows(rows: bytes, dtype: str, separator: str | None) -> NDArray[Any]:
    """Raise ValueError unless the rows have one length. As Latin-1, the bytes of UTF-8 pass through unchanged."""
    return np.loadtxt(io.BytesIO(rows), dtype, comments=None, delimiter=separator, ndmin=2, encoding="latin1")
