"""The fast path: rows in which every cell is a number, spelled so that the number loses nothing as a label."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ergmlab.io.tables.pieces import load_rows, read_in_pieces

_CACHED_BYTES = 1 << 20
"""So much text stays in the processor's cache while its spelling is checked."""


def read_plain(body: bytes, separator: str, first_row: Sequence[str]) -> NDArray[np.float64] | None:
    """Return the numbers, or None if the rows are not plain or not all as wide as the first."""
    try:
        pieces = read_in_pieces(body, lambda rows: _read(rows, separator, first_row))
        values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    except ValueError:
        return None
    return values if values.shape[1] == len(first_row) else None


def _read(rows: bytes, separator: str, first_row: Sequence[str]) -> NDArray[np.float64]:
    # The parts overlap, so that no spelling is cut in two.
    parts = (rows[max(start - 2, 0) : start + _CACHED_BYTES] for start in range(0, len(rows), _CACHED_BYTES))
    if not (_is_plain(b" " + rows[:2], separator) and all(_is_plain(part, separator) for part in parts)):
        raise ValueError("some cell is not a plain number")
    # NumPy reads integers three times as fast as floats, so first try the columns that start with one.
    # It refuses a fraction there (from version 2.3 on; earlier ones cut it short).
    whole = [word.lstrip("-").isdecimal() for word in first_row]
    if len(whole) > 1 and first_row[-1].endswith(".0"):  # Whole weights are often written as floats.
        with suppress(ValueError):
            return _load(rows.replace(b".0\n", b"\n"), separator, [*whole[:-1], True])
    with suppress(ValueError):
        return _load(rows, separator, whole)
    return _load(rows, separator, [False])


def _load(rows: bytes, separator: str, integers: list[bool]) -> NDArray[np.float64]:
    types = ["i8" if whole else "f8" for whole in integers]
    mixed = len(set(types)) > 1
    values = load_rows(rows, ",".join(types) if mixed else types[0], separator.strip(" ") or None)
    if mixed:
        return np.hstack([values[field] for field in values.dtype.names or ()], dtype=np.float64)
    return values.astype(np.float64, copy=False)


@cache
def _outlines(separator: str) -> bytes:
    """Return the table that keeps of each byte only its part in a number's spelling."""
    shapes = {"0": "0", ".": ".", "+": "+", "-": "-", "e": "e", "E": "e"}
    shapes |= dict.fromkeys("123456789", "1") | dict.fromkeys(" \t\n" + separator, " ")
    return "".join(shapes.get(chr(byte), "x") for byte in range(256)).encode()


def _is_plain(body: bytes, separator: str) -> bool:
    """Refuse words, and also 007, +7 and 7e1, which as labels are not the numbers that they spell."""
    outline = body.translate(_outlines(separator))
    if b"x" in outline or (b"+" in outline and b" +" in outline):
        return False
    if b"e" in outline and (b"e0" in outline or b"e1" in outline):
        return False
    shape = np.frombuffer(outline, np.uint8)
    starts_with_zero = (shape[:-2] == ord(" ")) & (shape[1:-1] == ord("0"))
    has_more_digits = shape[2:] | 1 == ord("1")  # "0" and "1" differ in their last bit.
    return not (starts_with_zero & has_more_digits).any()
