"""NumPy, MATLAB and Matrix Market files. Declared sizes are checked first, and no pickle is loaded."""

from __future__ import annotations

import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.resources import require_memory
from ergmlab._base.wording import option, some
from ergmlab.errors import ErgmlabError, GraphFileError
from ergmlab.graphs.building.assembly import natural_key
from ergmlab.graphs.building.matrices import check_square, from_sparse, from_stack, real_array
from ergmlab.graphs.building.objects import from_objects
from ergmlab.graphs.building.raw import RawGraphs, numbered
from ergmlab.graphs.building.request import Request, check_size
from ergmlab.io.mat_check import check_mat

STACK_AXES = {"stack-first": 0, "stack-last": 2}


@contextmanager
def _parsing(place: str, kind: str) -> Iterator[None]:
    """These libraries raise almost any class of error on a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ErgmlabError:
        raise
    except Exception as error:
        raise GraphFileError(f"{place}: this is not a readable {kind} file ({str(error)[:200]})") from None


def read_arrays(data: bytes, place: str, stem: str, axis: int | None, request: Request) -> Iterator[RawGraphs]:
    """Read every square matrix and stack of a .npy, .npz or .mat file."""
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        with _parsing(place, ".npy"):
            array = _load_npy(io.BytesIO(data), len(data), place)
        yield from _graphs_in(array, place, axis, request)
        return
    variables = _load_npz(data, place) if data.startswith(b"PK") else _load_mat(data, place)
    found = sorted((name for name, value in variables.items() if _holds_graphs(value)), key=natural_key)
    chosen = ["graphs"] if "graphs" in found or np.shape(variables.get("graphs", ()))[1:] == (1, 1) else found
    if not chosen:
        shapes = some((f"{name} {np.shape(value)}" for name, value in variables.items()), 10)
        raise GraphFileError(f"{place}: no variable is a square matrix or a stack of them ({shapes})")
    if skipped := [name for name in variables if name not in (*chosen, "names")]:
        request.note(f"Variables skipped: {some(skipped, 10)}", place)
    for name in chosen:
        own_axis = 0 if axis is None and name == "graphs" and data.startswith(b"PK") else axis
        for part in _graphs_in(variables[name], f"{place}, variable {name}", own_axis, request):
            names = variables.get("names", np.empty(0))
            if len(chosen) > 1 and variables[name].dtype != object:
                yield replace(part, names=numbered(f"{stem}_{name}", len(part.n_vertices)))
            elif np.shape(names) == part.n_vertices.shape and names.dtype.kind == "U":
                yield replace(part, names=names.tolist())
            else:
                yield part


def _holds_graphs(value: Any) -> bool:
    if value.dtype == object:
        return value.size > 0 and all(np.ndim(item) == 2 and _holds_graphs(item) for item in value.flat)
    shape = value.shape
    square = len(shape) in (2, 3) and (shape[0] == shape[1] > 1 or shape[-2] == shape[-1] > 1)
    return square and value.dtype.kind in "biufc"


def _graphs_in(array: Any, place: str, axis: int | None, request: Request) -> Iterator[RawGraphs]:
    if array.dtype == object:
        for position, item in enumerate(array.ravel(order="F"), 1):
            yield from _graphs_in(item, f"{place}, item {position}", axis, request)
        return
    if hasattr(array, "check_format"):
        with _parsing(place, "sparse matrix"):
            array.check_format()
            if (np.diff(array.indptr) < 0).any():
                raise ValueError("its index pointers decrease")
    if array.ndim == 3 and axis is not None:
        yield from_stack(real_array(np.moveaxis(array, axis, 0), place, request), place, request)
    elif array.ndim == 3 and len(set(array.shape)) == 1 and len(array) > 1:
        raise GraphFileError(
            f"{place}: the shape {array.shape} does not say which is the sample axis; "
            f'set {option("format")} to "stack-first" or "stack-last"'
        )
    else:
        yield from from_objects(array, place, request)


def _load_npy(stream: IO[bytes], n_bytes: int, place: str) -> NDArray[Any]:
    formats = np.lib.format
    read_header = (
        formats.read_array_header_1_0 if formats.read_magic(stream) == (1, 0) else formats.read_array_header_2_0
    )
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise GraphFileError(f"{place}: this holds pickled objects, which are never loaded; save plain numeric arrays")
    if len(shape) > 1:
        check_size(shape[1], place)
    if math.prod(shape) * max(dtype.itemsize, 1) > n_bytes:
        raise GraphFileError(f"{place}: the file is too short for its declared shape {shape}")
    require_memory(n_bytes, f"reading {place}", "save sparse matrices or fewer graphs")
    stream.seek(0)
    return formats.read_array(stream, allow_pickle=False)


def _load_npz(data: bytes, place: str) -> dict[str, Any]:
    with _parsing(place, ".npz"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        arrays = {
            member.filename.removesuffix(".npy"): _load_npy(archive.open(member), member.file_size, place)
            for member in archive.infolist()
        }
        if not {"format", "shape", "data"} <= arrays.keys():
            return arrays
        from scipy.sparse import load_npz

        check_size(int(arrays["shape"].max()), place)
        return {"graphs": load_npz(io.BytesIO(data))}


def _load_mat(data: bytes, place: str) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    if data.startswith(b"MATLAB 7.3"):
        raise GraphFileError(f"{place}: MATLAB's version 7.3 is not read; save the file with the flag -v7")
    with _parsing(place, ".mat, .npy or .npz"):
        check_mat(data, place)
        declared = whosmat(io.BytesIO(data))
        for _, shape, kind in declared:
            check_size(min(shape[:2]), place)
            require_memory(0 if kind == "sparse" else 8 * math.prod(shape), f"reading {place}", "save sparse matrices")
        variables = loadmat(io.BytesIO(data), spmatrix=False)
    return {name: variables[name] for name, *_ in declared if hasattr(variables.get(name), "dtype")}


def read_matrix_market(text: str, place: str, request: Request) -> list[RawGraphs]:
    from scipy.io import mminfo, mmread

    text = text.replace("\N{NO-BREAK SPACE}", " ")
    data = re.sub(r"\A\s*%+\s*matrixmarket", "%%MatrixMarket", text, flags=re.IGNORECASE).encode() + b"\n"
    with _parsing(place, "Matrix Market"):
        n_rows, n_columns, n_entries, *_ = mminfo(io.BytesIO(data))
        check_square((n_rows, n_columns), place, request)
        if n_entries > 2 * len(data):
            raise GraphFileError(f"{place}: the file is too short for the {n_entries:,} entries that it declares")
        matrix = mmread(io.BytesIO(data), spmatrix=False)
    if isinstance(matrix, np.ndarray):
        return list(from_objects(matrix, place, request))
    return [from_sparse(matrix, place, request, first_index=1)]
