"""The layout of an .npz file for sparse graphs: the arrays of an `EdgeTable`, under their own names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request, check_size
from ergmlab.graphs.edge_table import EdgeTable

_INTEGER_ARRAYS = ("n_vertices", "offsets", "low", "high")


def to_edge_arrays(table: EdgeTable) -> dict[str, Any]:
    return {name: array for name in (*_INTEGER_ARRAYS, "weights") if (array := getattr(table, name)) is not None}


def holds_edge_arrays(variables: Mapping[str, Any]) -> bool:
    return all(name in variables for name in _INTEGER_ARRAYS)


def from_edge_arrays(variables: Mapping[str, NDArray[Any]], place: str, request: Request) -> RawGraphs:
    damaged = GraphFileError(f"{place}: the arrays {', '.join(_INTEGER_ARRAYS)} and weights do not fit each other")
    if any(variables[name].ndim != 1 or variables[name].dtype.kind not in "iu" for name in _INTEGER_ARRAYS):
        raise damaged
    sizes, offsets, low, high = (variables[name].astype(np.int64) for name in _INTEGER_ARRAYS)
    weights = variables.get("weights")
    check_size(int(sizes.max(initial=0)), place)
    if len(offsets) != len(sizes) + 1 or offsets[0] != 0 or not offsets[-1] == len(low) == len(high):
        raise damaged
    if (offsets < 0).any() or (np.diff(offsets) < 0).any() or (sizes < 0).any():
        raise damaged
    if weights is not None and (weights.shape != low.shape or weights.dtype.kind not in "biuf"):
        raise damaged
    if ((np.minimum(low, high) < 0) | (np.maximum(low, high) >= np.repeat(sizes, np.diff(offsets)))).any():
        raise damaged
    request.weight_among(["weight"], place)
    return RawGraphs(sizes, offsets, low, high, weights, "undirected", place, lambda row: f"{place}, edge {row}")
