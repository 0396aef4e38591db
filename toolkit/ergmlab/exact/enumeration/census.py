"""The joint counts of motifs over all labelled graphs on a few vertices.

A last vertex is joined in every way to one graph of each smaller isomorphism class. A copy of a motif is there when its
inner edges are in the smaller graph and its link, the neighbours that it gives the last vertex, is among those joined.
So one sum over subsets turns the copies with each link into the counts for every way of joining.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, permutations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergmlab._base import progress
from ergmlab._base.arguments import to_integer
from ergmlab._base.resources import require_memory
from ergmlab.errors import LimitError
from ergmlab.exact.enumeration.graph_classes import (
    Graphs,
    block_size,
    extensions,
    graph_classes,
    labelled,
    merge_equal,
    n_classes,
)
from ergmlab.graphs.motifs import Motif, MotifLike, as_motifs

MAX_ENUMERATED_VERTICES = 10
MAX_SECONDS = 60

Form: TypeAlias = tuple[tuple[Motif, int], ...]
"""A statistic that is a sum of counts, each with a positive multiple."""
_Word: TypeAlias = list[tuple[Form, int]]
"""Statistics packed as the digits of one integer, each with its radix, the most significant first."""

_DENSE_RANGE = 1 << 22
_PENDING_ROWS = 1 << 22


def census(motifs: Iterable[MotifLike], n_vertices: int) -> dict[tuple[int, ...], int]:
    """Count the labelled graphs on `n_vertices` vertices by their numbers of copies of each motif.

    Parameters
    ----------
    motifs : list of motifs
    n_vertices : int
        At most 10. Any motifs work up to 8 vertices, and edges, stars, triangles and 4-cycles up to 10. Other jobs run
        if their time, which is estimated first, is under a minute.

    Returns
    -------
    dict
        The number of graphs for each tuple of counts that occurs, in increasing order. They sum to 2^C(n, 2).

    Examples
    --------
    >>> census(["edge", "triangle"], 3)
    {(0, 0): 1, (1, 0): 3, (2, 0): 3, (3, 1): 1}
    >>> census(["triangle"], 8)[(0,)]
    4682270
    """
    forms = tuple(((motif, 1),) for motif in as_motifs(motifs))
    totals, graphs = tally(forms, to_integer(n_vertices, "n_vertices", minimum=1))
    require_memory(len(graphs) * (200 + 50 * len(forms)), "this census", "use fewer motifs")
    return dict(zip(map(tuple, totals.tolist()), graphs.tolist(), strict=True))


def require_feasible(n_vertices: int, seconds: float) -> None:
    """Refuse an enumeration that is past the limit on vertices or on time."""
    if n_vertices > MAX_ENUMERATED_VERTICES:
        raise LimitError(
            f"n_vertices={n_vertices} is past the limit of {MAX_ENUMERATED_VERTICES} vertices for enumeration; "
            "sample the model with simulate"
        )
    if seconds > MAX_SECONDS:
        raise LimitError(
            f"enumerating this on {n_vertices} vertices would take about {seconds:.3g} s, past the limit of "
            f"{MAX_SECONDS} s; use fewer vertices or smaller motifs, or sample the model with simulate"
        )


def tally_seconds(forms: Sequence[Form], n_vertices: int) -> float:
    """Estimate the time of `tally` with nothing cached. It depends on the job alone, so every machine decides alike."""
    if n_vertices > MAX_ENUMERATED_VERTICES:
        return math.inf
    words = _pack(forms, n_vertices)
    copies = sum(motif.max_count(n_vertices) for form in forms for motif, _ in form)
    per_link = 6 if _is_dense(words) else 30 if len(words) == 1 else 50 * len(words)
    return 1e-9 * n_classes(n_vertices - 1) * (1500 + copies + per_link * 2 ** (n_vertices - 1))


@lru_cache(maxsize=128)
def tally(forms: tuple[Form, ...], n_vertices: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the distinct rows of values of `forms`, in increasing order, and the number of graphs that give each."""
    if n_vertices > 8:
        require_feasible(n_vertices, tally_seconds(forms, n_vertices))
    words = _pack(forms, n_vertices)
    most_rows = min(n_classes(n_vertices), math.prod(map(_range, words)))
    require_memory(8 * most_rows * (len(forms) + 4 * len(words) + 4), "this census", "use fewer motifs")
    with progress.task(f"Enumerating graphs on {n_vertices} vertices", n_classes(n_vertices - 1)) as advance:

        def parts() -> Iterable[tuple[list[NDArray[Any]], NDArray[np.int64]]]:
            for block in graph_classes(n_vertices - 1).blocks(block_size(n_vertices, 2)):
                kept, shares = extensions(block, 2)
                yield [_packed_values(word, block).take(kept) for word in words], shares
                advance(len(block))

        keys, shares = _add_up(parts(), _range(words[0])) if _is_dense(words) else merge_parts(parts())
    digits = [
        np.unravel_index(key, [1, *(radix for _, radix in word)])[1:] for key, word in zip(keys, words, strict=True)
    ]
    totals = np.array([column for columns in digits for column in columns], np.int64).reshape(len(forms), len(shares))
    return totals.T, labelled(shares, n_vertices)


def merge_parts(parts: Iterable[tuple[list[NDArray[Any]], NDArray[Any]]]) -> tuple[list[NDArray[Any]], NDArray[Any]]:
    """Merge the equal rows of a stream of (columns, weights), in memory proportional to the result."""

    def merged(held: list[list[NDArray[Any]]]) -> list[NDArray[Any]]:
        *columns, weights = map(np.concatenate, zip(*held, strict=True))
        first, totals = merge_equal(columns, weights)
        return [*(column.take(first) for column in columns), totals]

    held: list[list[NDArray[Any]]] = []
    for columns, weights in parts:
        held.append(merged([[*columns, weights]]))
        if sum(len(part[0]) for part in held[1:]) > max(_PENDING_ROWS, len(held[0][0])):
            held = [merged(held)]
    *columns, weights = merged(held)
    return columns, weights


def absent_pairs(present: NDArray[Any]) -> NDArray[np.int64]:
    """Return, for each graph of ``present[i, j, graph]``, a mask of the pairs that are not edges."""
    high, low = np.tril_indices(len(present), -1)
    return ~np.einsum("p,pg->g", _pair_bit(low, high), present[high, low])


def count_copies(copies: NDArray[np.int64], absent: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return how many of the masks `copies` lie in each graph."""
    counts = np.zeros(len(absent), np.int64)
    step = min(255, 1 + (1 << 16) // (len(absent) + 1))
    for start in range(0, len(copies), step):
        counts += (copies[start : start + step, None] & absent == 0).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return counts


@lru_cache(maxsize=1024)
def copy_masks(motif: Motif, n_vertices: int) -> NDArray[np.int64]:
    """Return the edges of each copy of a motif in the complete graph, as masks in increasing order."""
    size = motif.n_vertices
    ends = np.array(motif.edges, np.intp).reshape(-1, 2)
    placed = _permutations(size)[:, ends]
    low, high = placed.min(axis=2), placed.max(axis=2)
    _, distinct = np.unique(_pair_bit(low, high).sum(axis=1), return_index=True)
    subsets = np.array(list(combinations(range(n_vertices), size)), np.int64).reshape(-1, size)
    return np.sort(_pair_bit(subsets[:, low[distinct]], subsets[:, high[distinct]]).sum(axis=2), axis=None)


@lru_cache(maxsize=8)
def _permutations(size: int) -> NDArray[np.int64]:
    return np.array(list(permutations(range(size))))


def _pair_bit(low: NDArray[Any], high: NDArray[Any]) -> NDArray[np.int64]:
    return 1 << (high * (high - 1) // 2 + low)


@lru_cache(maxsize=1024)
def _copies_by_link(motif: Motif, n_vertices: int) -> list[tuple[int, NDArray[np.int64]]]:
    links, inner = np.divmod(copy_masks(motif, n_vertices), 1 << math.comb(n_vertices - 1, 2))
    distinct, starts = np.unique(links, return_index=True)
    return list(zip(distinct.tolist(), np.split(inner, starts)[1:], strict=True))


def _packed_values(word: _Word, graphs: Graphs) -> NDArray[Any]:
    """Return the value of a word for every link, in rows, and every graph, in columns."""
    old = len(graphs.colours)
    absent = absent_pairs(graphs.colours)
    values = np.zeros((1 << old, len(graphs)), np.min_scalar_type(-_range(word)))
    place = _range(word)
    for form, radix in word:
        place //= radix
        for motif, multiple in form:
            for link, inner in _copies_by_link(motif, old + 1):
                values[link] += place * multiple * (count_copies(inner, absent) if inner[-1] else len(inner))
    for vertex in range(old):
        halves = values.reshape(-1, 2, len(graphs) << vertex)
        halves[:, 1] += halves[:, 0]
    return values


def _pack(forms: Sequence[Form], n_vertices: int) -> list[_Word]:
    words: list[_Word] = [[]]
    for form in forms:
        radix = 1 + sum(multiple * motif.max_count(n_vertices) for motif, multiple in form)
        if _range(words[-1]) * radix >= 1 << 63:
            words.append([])
        words[-1].append((form, radix))
    return words


def _range(word: _Word) -> int:
    return math.prod(radix for _, radix in word)


def _is_dense(words: list[_Word]) -> bool:
    return len(words) == 1 and _range(words[0]) <= _DENSE_RANGE


def _add_up(
    parts: Iterable[tuple[list[NDArray[Any]], NDArray[np.int64]]], size: int
) -> tuple[list[NDArray[Any]], NDArray[np.int64]]:
    """Do the job of `merge_parts` without sorting, for one column of integers below `size`."""
    totals = np.zeros(size, np.int64)
    for (keys,), weights in parts:
        np.add.at(totals, keys.astype(np.intp), weights)
    found = np.flatnonzero(totals)
    return [found], totals[found]
