"""What a test of several motifs sees: its options, and a table of counts with a row for each graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import to_choice
from ergmlab._numerics.hull import Relation
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motifs
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.maxent.values import as_values, listed
from ergmlab.inference.maxent.vector_multiplier import exact_table
from ergmlab.inference.testing.calibration import Statistic
from ergmlab.inference.testing.observations import Observations, as_data, observe
from ergmlab.inference.testing.outcome import INDEPENDENCE


def checked_motifs(motifs: Iterable[MotifLike], alternative: str, statistic: str) -> tuple[Motif, ...]:
    """Check the options that both tests share, and return the motifs."""
    to_choice(statistic, "statistic", get_args(Statistic))
    if alternative != "two-sided":
        raise InputError(
            f"a test of several motifs has no direction, so alternative must be 'two-sided', got {alternative!r}; "
            "for a one-sided test use motif="
        )
    shapes = as_motifs(motifs)
    if not shapes:
        raise InputError("motifs must hold at least one motif")
    return shapes


def as_vector_data(data: Any, name: str, motifs: Sequence[Motif]) -> GraphSample | NDArray[Any]:
    """Return graphs as a sample, and counts as an exact table. Here a dense 2-d array is counts, not one graph."""
    names, data = [str(motif) for motif in motifs], listed(data)
    first = data[0] if isinstance(data, list | tuple) and data else None
    is_table = isinstance(first, list | tuple | np.ndarray) and len(first) and np.ndim(first[0]) == 0
    if not (is_table or (getattr(data, "ndim", 0) == 2 and not hasattr(data, "nnz"))):
        data = as_data(data, name)
        if isinstance(data, GraphSample):
            return data
    if set(names) == set(getattr(data, "columns", ())):
        data = data[names]
    table = as_values(data, name)
    if not len(table) or table.size != len(table) * len(motifs):
        raise InputError(
            f"with motifs=, {name} must be graphs, or counts of shape [n_samples, {len(motifs)}], but its shape is "
            f"{table.shape}; put a single adjacency matrix in a list"
        )
    return exact_table(table.reshape(len(table), -1), names)


def observe_each(
    samples: Sequence[GraphSample | NDArray[Any]], motifs: Sequence[Motif], sizes: str
) -> list[tuple[Observations, ...]]:
    """Return, for each sample, the observations of each motif."""
    by_motif = [
        observe([x if isinstance(x, GraphSample) else x[:, j] for x in samples], motif, sizes)
        for j, motif in enumerate(motifs)
    ]
    return list(zip(*by_motif, strict=True))


def as_points(columns: Sequence[Observations]) -> NDArray[Any]:
    return np.column_stack([column.values for column in columns])


def data_notes(columns: Sequence[Observations], relations: Sequence[Relation], names: Sequence[str]) -> list[str]:
    """Return what the report says of the data, naming each constant or collinear motif."""
    ties = [
        f"In these data {names[tie.column]} is {'constant' if np.count_nonzero(tie.coefficients) == 1 else 'collinear'}"
        f": every graph has {tie.describe(names)}."
        for tie in relations
    ]
    return [*ties, *dict.fromkeys(note for column in columns for note in column.notes), INDEPENDENCE]
