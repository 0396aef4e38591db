"""Names for array types, and arithmetic on runs: lists of unequal length that lie end to end in one array."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
ExactValues: TypeAlias = NDArray[Any]
"""Values held without loss: int64, float64, or Python integers and Fractions in an object array."""


def offsets_of(lengths: Any) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def positions_within(lengths: NDArray[Any]) -> NDArray[np.int64]:
    """Count from 0 within each of several runs."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)


def rows_of(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """List the rows of several runs."""
    return np.repeat(starts, lengths) + positions_within(lengths)


def blocks(costs: NDArray[Any], target: int) -> list[slice]:
    """Cut a list into runs whose costs add up to less than `target`, apart from the last item of each."""
    starts = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // target, prepend=-1)).tolist()
    return list(map(slice, starts, [*starts[1:], len(costs)]))
