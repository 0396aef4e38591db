"""What the kernels of all the chains share: the rows in which they read searches, and the names of their variants."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ergmlab._base.arrays import Integers
from ergmlab.graphs.motifs import MAX_MOTIF_VERTICES
from ergmlab.terms.searches import Search

SIZE_COLUMN = MAX_MOTIF_VERTICES
KIND_COLUMN = MAX_MOTIF_VERTICES + 1
"""Where a row of `search_rows` holds the number of vertices, and the kind of search."""


def search_rows(searches: Sequence[Search]) -> Integers:
    """Return searches as the kernels read them: the masks of earlier neighbours, padded, then the size and the kind."""
    rows = np.zeros((len(searches), KIND_COLUMN + 1), np.int64)
    for row, search in zip(rows, searches, strict=True):
        row[: search.n_vertices] = search.earlier_neighbours
        row[SIZE_COLUMN] = search.n_vertices
        row[KIND_COLUMN] = search.kind
    return rows


def named_variant(function: Callable[..., Any], *variant: int) -> Callable[..., Any]:
    """Give each variant of a kernel its own name, and so its own symbols and cache files."""
    function.__qualname__ = "_".join([function.__name__, *(str(int(part)) for part in variant)])
    return function
