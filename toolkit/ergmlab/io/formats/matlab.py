"""MATLAB files up to version 7, through SciPy.

SciPy trusts a file's type tags and declared sizes, and a damaged one crashes the interpreter or fills the memory. So
the frame of the file, a tree of elements that each start with a type and a length, is checked here first.
"""

from __future__ import annotations

import io
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ergmlab._base.resources import require_memory
from ergmlab.io.sources import parsing

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}
_SPARSE_CLASS, _OPAQUE_CLASS = 5, 17
_PLAIN_CLASSES = range(4, 16)  # text, sparse matrices, and numbers of each width
_COMPLEX_FLAG = 0x800


def load_matlab(data: bytes, place: str) -> dict[str, Any]:
    """Return the variables by name. The fields of a struct are variables too, with names such as ``s.A``."""
    from scipy.io import loadmat, whosmat

    with parsing(place, ".mat, .npy or .npz"):
        if 0 in data[:4]:  # Version 4 has no tags, only shapes.
            for _, shape, kind in whosmat(io.BytesIO(data)):
                if kind != "sparse" and math.prod(shape) > len(data):
                    raise ValueError("it is cut short")
        else:
            _check_frame(data, place)
        variables = loadmat(io.BytesIO(data), spmatrix=False)
        return {
            inner_name: inner
            for name, value in variables.items()
            if hasattr(value, "dtype") and not name.startswith("__")
            for inner_name, inner in _flattened(name, value)
        }


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if type(value).__name__ == "MatlabOpaque":  # A string, a table or another object, which only MATLAB can read.
        yield ("a MATLAB object" if name == "None" else name), np.empty(0)
    elif value.dtype.names:
        for position, record in enumerate(value.ravel(order="F"), 1):
            prefix = name if value.size == 1 else f"{name}({position})"
            for field in value.dtype.names:
                if hasattr(record[field], "dtype"):
                    yield from _flattened(f"{prefix}.{field}", record[field])
    elif value.dtype == object and value.size and all(getattr(item, "dtype", value.dtype).names for item in value.flat):
        for position, item in enumerate(value.ravel(order="F"), 1):
            yield from _flattened(f"{name}{{{position}}}", item)
    else:
        yield name, value


def _check_frame(data: bytes, place: str) -> None:
    """Raise ValueError unless each array has the parts that its class calls for, of known types."""
    order = "<" if data[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"IM" else ">"
    unpacked = 0
    for kind, content in _elements(memoryview(data)[_HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            (size,) = struct.unpack(order + "4xI", zlib.decompressobj().decompress(content, 8))
            unpacked += size
            require_memory(3 * unpacked, f"reading {place}", "save sparse matrices or fewer graphs")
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
        padding = 0 if kind == _COMPRESSED else -size % 8
        data = data[8 + size + padding :]


def _check_array(kind: int, content: memoryview, order: str) -> None:
    if kind != _MATRIX:
        raise ValueError("it holds an element of an unknown type")
    parts = list(_elements(content, order))
    for part in parts:
        if part[0] not in _DATA_TYPES:
            _check_array(*part, order)
    if not parts:
        return
    (flags,) = struct.unpack(order + "I4x", parts[0][1])
    array_class = flags & 0xFF
    if array_class not in (_SPARSE_CLASS, _OPAQUE_CLASS):
        shape = np.frombuffer(parts[1][1], order + "u4").tolist()
        if math.prod(shape) > len(content):
            raise ValueError(f"an array is too short for its declared shape {tuple(shape)}")
    # The parts are flags, shape, name and values, with two more for sparse indices and one for imaginary values.
    n_parts = 4 + 2 * (array_class == _SPARSE_CLASS) + bool(flags & _COMPLEX_FLAG)
    if array_class in _PLAIN_CLASSES and [kind in _DATA_TYPES for kind, _ in parts] != [True] * n_parts:
        raise ValueError("an array lacks some of its parts")
