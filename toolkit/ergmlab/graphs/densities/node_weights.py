"""Users' node weights, checked and put in the order of a sample's vertices."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arrays import Floats, to_finite_floats
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphSample, as_sample

_OneSet: TypeAlias = ArrayLike | Mapping[Hashable, float]
NodeWeights: TypeAlias = _OneSet | Sequence[_OneSet]
"""Weights in the order of the vertices or by their labels: one set for all the graphs, or a set for each."""


def flat_node_weights(node_weights: Any, sample: GraphSample, graphs: Any) -> Floats:
    """Return the weights of the vertices of all the graphs, end to end. `sample` was made from `graphs`."""
    if not _has_rows(node_weights):
        if hasattr(node_weights, "keys"):
            return np.concatenate([np.empty(0), *(_by_label(node_weights, labels) for labels in sample.labels)])
        shared = to_finite_floats(node_weights, "node_weights")
        for size in np.unique(sample.n_vertices).tolist():
            to_row(shared, size)  # refuses a graph of another size
        return np.tile(shared, len(sample))
    if len(node_weights) != len(sample):
        raise InputError(f"node_weights has {len(node_weights)} rows for {len(sample)} graphs; give one, or one each")
    originals = list(graphs.values()) if isinstance(graphs, dict) else graphs
    is_listed = isinstance(originals, list | tuple) and len(originals) == len(sample)
    rows = [np.empty(0)]
    for position, (row, size) in enumerate(zip(node_weights, sample.n_vertices.tolist(), strict=True)):
        if not hasattr(row, "keys"):
            row = to_row(row, size)
            # A sample puts graphs with the same labels in one order, but each row follows its own graph's.
            if is_listed and not isinstance(originals[position], np.ndarray | list | tuple):
                row = dict(zip(as_sample(originals[position]).labels[0], row, strict=True))
        rows.append(_by_label(row, sample.labels[position]) if hasattr(row, "keys") else row)
    return np.concatenate(rows)


def to_row(weights: Any, size: int) -> Floats:
    """Return one weight for each of `size` vertices or blocks."""
    row = to_finite_floats(weights, "node_weights")
    if row.shape != (size,):
        raise InputError(f"there are {size} vertices or blocks, but their node_weights have the shape {row.shape}")
    return row


def _has_rows(weights: Any) -> bool:
    """Tell a set of weights for each graph from one set for all."""
    if isinstance(weights, list | tuple):
        return bool(weights) and (isinstance(weights[0], list | tuple | dict) or np.ndim(weights[0]) > 0)
    return isinstance(weights, np.ndarray) and weights.ndim == 2


def _by_label(weights: Any, labels: list[Any]) -> Floats:
    if missing := [label for label in labels if label not in weights]:
        raise InputError(f"node_weights has no weight for the vertex {missing[0]!r}; give one for every label")
    return to_row([weights[label] for label in labels], len(labels))
