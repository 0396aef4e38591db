"""A check of the frame of a MATLAB file. SciPy trusts its type tags, and a damaged one crashes the interpreter."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator

from ergmlab._base.resources import require_memory

_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}
_SPARSE_CLASS, _COMPLEX_FLAG = 5, 0x800


def check_mat(data: bytes, place: str) -> None:
    """Raise ValueError unless each array has the parts that its class calls for, of known types."""
    if 0 in data[:4]:  # Version 4 has no tags.
        return
    order = "<" if data[126:128] == b"IM" else ">"
    for kind, content in _elements(memoryview(data)[128:], order):
        if kind == _COMPRESSED:
            (size,) = struct.unpack(order + "4xI", zlib.decompressobj().decompress(content, 8))
            require_memory(3 * size, f"reading {place}", "save sparse matrices or fewer graphs")
            kind, content = next(_elements(memoryview(zlib.decompressobj().decompress(content, size + 8)), order))
        _check_array(kind, content, order)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    while len(data) >= 8:
        kind, size = struct.unpack_from(order + "II", data)
        if kind >> 16:  # A small element shares its first word with its size.
            yield kind & 0xFFFF, data[4 : 4 + (kind >> 16)]
            data = data[8:]
            continue
        if size > len(data) - 8:
            raise ValueError("it is cut short")
        yield kind, data[8 : 8 + size]
        data = data[8 + size + (0 if kind == _COMPRESSED else -size % 8) :]


def _check_array(kind: int, content: memoryview, order: str) -> None:
    if kind != _MATRIX:
        raise ValueError("it holds an element of an unknown type")
    parts = list(_elements(content, order))
    for part in parts:
        if part[0] not in _DATA_TYPES:
            _check_array(*part, order)
    if parts:
        (flags,) = struct.unpack(order + "I4x", parts[0][1])
        expected = 4 + 2 * (flags & 0xFF == _SPARSE_CLASS) + bool(flags & _COMPLEX_FLAG)
        if 4 <= flags & 0xFF <= 15 and [kind in _DATA_TYPES for kind, _ in parts] != [True] * expected:
            raise ValueError("an array lacks some of its parts")
