"""Samples of graphs from a model, and the motif counts of such samples."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ergmlab._numerics.arguments import Seed, to_choice, to_fraction, to_generator, to_integer
from ergmlab._numerics.resources import require_memory, thread_map
from ergmlab.errors import InputError
from ergmlab.graphs.counts import count
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.models.erdos_renyi import ErdosRenyi

_Kept = TypeVar("_Kept")

_BATCH_SIZE = 1 << 19


def sample(model: ErdosRenyi, n_samples: int, method: str = "auto", rng: Seed = None) -> GraphSample:
    """Draw `n_samples` independent graphs from a model.

    Examples
    --------
    >>> from ergmlab.models.erdos_renyi import ErdosRenyi
    >>> sample(ErdosRenyi(5, 1), 3, rng=0)
    GraphSample(3 graphs, 5 vertices, 30 edges)
    """
    to_choice(method, "method", ("auto", "perfect"))
    n_samples = to_integer(n_samples, "n_samples", minimum=1)
    tables = _in_batches(model, n_samples, to_generator(rng), lambda table: table, bytes_per_edge=16)
    edge_counts = np.concatenate([np.diff(table.offsets) for table in tables])
    return GraphSample.from_edges(
        EdgeTable(
            np.full(n_samples, model.n_vertices, dtype=np.int64),
            np.concatenate([[0], np.cumsum(edge_counts)]),
            np.concatenate([table.low for table in tables]),
            np.concatenate([table.high for table in tables]),
        )
    )


def sample_counts(model: ErdosRenyi, n_samples: int, motif: Motif, rng: np.random.Generator) -> NDArray[Any]:
    """Return the counts in the graphs that `sample` would draw, without keeping the graphs."""
    batches = _in_batches(model, n_samples, rng, lambda table: count(motif, GraphSample.from_edges(table)), 0)
    return np.concatenate(batches)


def graph_size(model: ErdosRenyi) -> float:
    """Return the expected number of vertices and edges, to which the cost of a draw is proportional."""
    return model.n_vertices + model.n_pairs * float(to_fraction(model.p, "p"))


def _in_batches(
    model: ErdosRenyi, n_samples: int, rng: np.random.Generator, keep: Callable[[EdgeTable], _Kept], bytes_per_edge: int
) -> list[_Kept]:
    """Draw batches whose sizes and seeds do not depend on the number of threads."""
    if not isinstance(model, ErdosRenyi):
        raise InputError(f"model must be an ErdosRenyi, got {model!r:.60}")
    from ergmlab.sampling.erdos_renyi import draw_erdos_renyi

    p = float(to_fraction(model.p, "p"))
    edges = model.n_pairs * p
    require_memory(
        n_samples * (32 + bytes_per_edge * edges) + 8 * edges,
        f"{n_samples:,} graphs from {model}",
        "draw fewer or sparser",
    )
    per_batch = math.ceil(_BATCH_SIZE / graph_size(model))
    sizes = [min(per_batch, n_samples - start) for start in range(0, n_samples, per_batch)]
    entropy = rng.integers(1 << 63, size=2).tolist()

    def draw(batch: int) -> _Kept:
        stream = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(batch,)))
        return keep(draw_erdos_renyi(model.n_vertices, p, sizes[batch], stream))

    return thread_map(draw, range(len(sizes)), "Drawing graphs")
