"""What a test does with graphs of several sizes. Counts grow with size, so it needs a rule from the user."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab._base.wording import option
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphSample

Sizes: TypeAlias = Literal["equal", "normalize", "per-vertex", "ignore"]

_SPARSE_GROWTH = 1.5
"""Edges grow like n in sparse graphs and like n^2 in dense ones. This exponent lies halfway."""
_SPARSE_DENSITY = 0.1
"""Below this density graphs count as sparse, even if their sizes are too alike to show how the edges grow."""


def require_one_size(samples: Sequence[GraphSample]) -> None:
    if len({n for sample in samples for n in np.unique(sample.n_vertices).tolist()}) > 1:
        raise InputError(
            f"the graphs differ in size ({'; against '.join(map(describe_sizes, samples))}), and counts grow with "
            f"size. If isolated vertices were lost, read them with {option('n_vertices')}. Otherwise it is best to "
            "measure each graph against its own null: compare(..., relative_to=SameEdges()) for groups (--relative-to "
            f"SameEdges), or SameEdges() as the null of one sample. {advice_on_sizes(samples)}"
        )


def are_apart(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Tell whether two ranges of sizes have none in common."""
    return first[1] < second[0] or second[1] < first[0]


def describe_sizes(graphs: GraphSample) -> str:
    sizes = np.unique(graphs.n_vertices).tolist()
    listed = ", ".join(map(str, sizes)) if len(sizes) <= 20 else f"{len(sizes)} sizes from {sizes[0]} to {sizes[-1]}"
    return f"{listed} vertices"


def advice_on_sizes(samples: Sequence[GraphSample]) -> str:
    """Name the rules for several sizes that suit these graphs."""
    n_vertices, n_edges = _vertices_and_edges(samples)
    n_pairs = (n_vertices * (n_vertices - 1) / 2).sum()
    raw = f"keep the raw counts with {option('sizes', 'ignore')}"
    per_vertex = f"divide each count by the number of vertices with {option('sizes', 'per-vertex')}"
    if thins_out(samples) or 0 < n_edges.sum() < _SPARSE_DENSITY * n_pairs:
        return f"These graphs are sparse, so {per_vertex}, or {raw}"
    return (
        "For dense graphs, whose density does not fall with size, divide each count by the most possible with "
        f"{option('sizes', 'normalize')}; for sparse ones {per_vertex}; or {raw}"
    )


def thins_out(samples: Sequence[GraphSample]) -> bool:
    """Tell whether the larger graphs are the less dense, by the slope of log edges on log vertices."""
    n_vertices, n_edges = _vertices_and_edges(samples)
    log_sizes = np.log(n_vertices[n_edges > 0])
    if len(np.unique(log_sizes)) < 2:
        return False
    slope = np.polyfit(log_sizes, np.log(n_edges[n_edges > 0]), 1)[0]
    return bool(slope < _SPARSE_GROWTH)


def notes_on_sizes(samples: Sequence[GraphSample], rule: Sizes) -> list[str]:
    """Say what a rule did to the counts, and where it does not suit the graphs."""
    if rule == "per-vertex":
        return ["Each count is divided by its graph's number of vertices."]
    if rule != "normalize":
        return []
    notes = ["Each count is divided by the count in the complete graph of the same size."]
    if thins_out(samples):
        notes.append(
            "Caution: that suits dense graphs only. Here the density falls with size, so small graphs get the large "
            f"shares, and the result reflects size more than the motif. Use {option('sizes', 'per-vertex')}."
        )
    return notes


def _vertices_and_edges(samples: Sequence[GraphSample]) -> tuple[Floats, Floats]:
    n_vertices = np.concatenate([sample.n_vertices for sample in samples])
    n_edges = np.concatenate([np.diff(sample.edges.offsets) for sample in samples])
    return n_vertices.astype(float), n_edges.astype(float)
