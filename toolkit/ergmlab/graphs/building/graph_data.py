"""Attributes of whole graphs: single values such as a weekday, and matrices with a value for each pair."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

GraphData: TypeAlias = Mapping[str, Any]
"""The attributes of one graph by name. A matrix has its rows and columns in the order of the labels."""


def usable_attributes(given: Mapping[Any, Any], labels: Sequence[Hashable], rows: NDArray[Any]) -> dict[str, Any]:
    """Keep single values, and copies of square matrices in which vertex k takes the row and column ``rows[k]``."""
    kept = {}
    for name, value in given.items():
        if isinstance(value, Number | str | np.bool_):
            kept[str(name)] = value
        elif (matrix := _matrix(value, labels, rows)) is not None:
            kept[str(name)] = matrix
    return kept


def _matrix(value: Any, labels: Sequence[Hashable], rows: NDArray[Any]) -> Any:
    shape = (len(rows), len(rows))
    if hasattr(value, "tocsr"):
        return value.tocsr()[rows][:, rows] if value.shape == shape else None
    with suppress(TypeError, ValueError, KeyError):  # It is no square of numbers, or has other labels.
        if hasattr(value, "loc"):  # A data frame is aligned by its own labels.
            value, rows = value.loc[list(labels), list(labels)], np.arange(len(rows))
        if np.shape(value) == shape:
            matrix = np.asarray(value, dtype=float)[np.ix_(rows, rows)]
            matrix.flags.writeable = False
            return matrix
    return None
