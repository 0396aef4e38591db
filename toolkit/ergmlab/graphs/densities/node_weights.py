"""Users' node weights, checked and put in the order of a sample's vertices."""

from __future__ import annotations

from typing import Any

import numpy as np

from ergmlab.errors import InputError
from ergmlab.graphs.densities.contraction import Array
from ergmlab.graphs.kernels.step_kernel import to_floats
from ergmlab.graphs.sample import GraphSample, as_sample


def flat_node_weights(node_weights: Any, sample: GraphSample, graphs: Any) -> Array:
    """Return the weights of the vertices of all the graphs, end to end. `sample` was made from `graphs`."""
    if not _has_rows(node_weights):
        if hasattr(node_weights, "keys"):
            return np.concatenate([np.empty(0), *(_by_label(node_weights, labels) for labels in sample.labels)])
        shared = to_floats(node_weights, "node_weights")
        for size in np.unique(sample.n_vertices).tolist():
            to_row(shared, size)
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


def to_row(weights: Any, size: int) -> Array:
    """Return one weight for each of `size` vertices or blocks."""
    row = to_floats(weights, "node_weights")
    if row.shape != (size,):
        raise InputError(f"there are {size} vertices or blocks, but their node_weights have the shape {row.shape}")
    return row


def _has_rows(weights: Any) -> bool:
    if isinstance(weights, list | tuple):
        return bool(weights) and (isinstance(weights[0], list | tuple | dict) or np.ndim(weights[0]) > 0)
    return isinstance(weights, np.ndarray) and weights.ndim == 2


def _by_label(weights: Any, labels: list[Any]) -> Array:
    if missing := [label for label in labels if label not in weights]:
        raise InputError(f"node_weights has no weight for the vertex {missing[0]!r}; give one for every label")
    return to_row([weights[label] for label in labels], len(labels))
