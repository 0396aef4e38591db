"""Lists of all the graphs that a conditional null allows, from which small graphs get their exact laws."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, Integers, Mask, offsets_of
from ergmlab.graphs.edge_table import EdgeTable

Ends: TypeAlias = NDArray[np.signedinteger]
"""One end of each of some pairs."""


def n_arrangements(n_places: int, weights: Floats, most: int) -> int:
    """Count the distinct ways to put the weights in some of the places. Any number above `most` stands for more."""
    total = 1
    for copies in np.unique(weights, return_counts=True)[1].tolist():
        if min(copies, n_places - copies) > most.bit_length() or total > most:
            return most + 1
        total *= math.comb(n_places, copies)
        n_places -= copies
    return total


def arrangements(n_places: int, weights: Floats) -> Floats:
    """List those ways, as an array [ways, places] with 0 in the empty places."""
    rows = np.zeros((1, n_places))
    for value, copies in zip(*np.unique(weights, return_counts=True), strict=True):
        empty = np.nonzero(rows == 0)[1].reshape(len(rows), -1)
        choices = np.array(list(combinations(range(empty.shape[1]), copies)))
        rows = rows.repeat(len(choices), axis=0)
        np.put_along_axis(rows, empty[:, choices].reshape(len(rows), copies), value, axis=1)
    return rows


def every_combination(parts: Sequence[Floats]) -> Floats:
    """Lay one row of each array side by side, in every way."""
    rows = np.empty((1, 0))
    for part in parts:
        rows = np.hstack([rows.repeat(len(part), axis=0), np.tile(part, (len(rows), 1))])
    return rows


def graphs_with_degrees(degrees: Integers, most: int) -> Mask | None:
    """List the graphs with these degrees as an array [graphs, pairs], or return None if the list grows past `most`.

    The pairs are decided in order. A partial graph is dropped once a vertex has too few pairs left to reach its degree.
    """
    n = len(degrees)
    chosen = np.zeros((1, math.comb(n, 2)), bool)
    lacking = degrees[None].astype(np.int8)
    undecided = np.full(n, n - 1)
    for pair, (u, v) in enumerate(combinations(range(n), 2)):
        undecided[[u, v]] -= 1
        without = np.flatnonzero((lacking[:, u] <= undecided[u]) & (lacking[:, v] <= undecided[v]))
        with_edge = np.flatnonzero((lacking[:, u] > 0) & (lacking[:, v] > 0))
        if len(without) + len(with_edge) > most:
            return None
        survivors = np.concatenate([without, with_edge])
        chosen, lacking = chosen[survivors], lacking[survivors]
        chosen[len(without) :, pair] = True
        lacking[len(without) :, [u, v]] -= 1
    return chosen


def table_of_pairs(n: int, low: Ends, high: Ends, values: Floats | Mask) -> EdgeTable:
    """Return the graphs that have, on the sorted pairs (low, high), the weights in the rows of `values`."""
    graphs, pairs = np.nonzero(values)
    offsets = offsets_of(np.count_nonzero(values, axis=1))
    table = EdgeTable(np.full(len(values), n), offsets, low[pairs].astype(np.int32), high[pairs].astype(np.int32))
    weights = values[graphs, pairs].astype(float)
    return table if (weights == 1).all() else replace(table, weights=weights)
