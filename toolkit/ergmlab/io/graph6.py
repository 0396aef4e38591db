"""McKay's graph6 and sparse6: one graph a line. Lines of one size are decoded together."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import offsets_of, rows_of
from ergmlab._base.resources import require_memory
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request, check_size

_HEADER = re.compile(r">>(?:graph|sparse)6<<")
_SIZE = re.compile(r":?(?:~~[?-~]{6}|~[?-}][?-~]{2}|[?-}])|")

Edges = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""For each edge: its line among those decoded, and its two ends."""


def read_graph6(text: str, place: str, request: Request) -> list[RawGraphs]:
    request.weight_among([], place)
    text = text if text.isascii() else re.sub(r"[^\0-~]", lambda odd: " " if odd[0].isspace() else "!", text)
    texts = [line.strip() for line in _HEADER.sub("", text).split("\n")]
    lines = [number for number, line in enumerate(texts, 1) if line and line[0] != "#"]
    texts = [texts[number - 1] for number in lines]
    alike: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for graph, line in enumerate(texts):
        alike[line[0] if "?" <= line[0] < "~" else _SIZE.findall(line[:9])[0], len(line)].append(graph)
    sizes, lengths = np.zeros(len(texts), np.int64), np.zeros(len(texts), np.int64)
    decoded = []
    for (prefix, length), graphs in alike.items():
        codes = np.frombuffer("".join([texts[graph] for graph in graphs]).encode(), np.uint8)
        codes = codes.reshape(-1, length)[:, len(prefix) :] - 63
        invalid: Any = (codes > 63).any(axis=1) | (not prefix)
        at = f"{place}, line {lines[graphs[invalid.argmax()]]}"
        if invalid.any():
            raise GraphFileError(f"{at}: this is not graph6 or sparse6, whose characters run from ? to ~")
        n = 0
        for character in re.sub(r"^:?~{0,2}", "", prefix):
            n = 64 * n + ord(character) - 63
        check_size(n, at)
        require_memory(30 * codes.size + 60 * np.bitwise_count(codes).sum(), f"reading {place}", "split the file")
        bits = np.unpackbits(codes[..., None] << np.uint8(2), axis=2, count=6).reshape(len(graphs), 6 * codes[0].size)
        row, low, high = _sparse6(bits, n) if prefix[0] == ":" else _graph6(bits, n, at)
        sizes[graphs], lengths[graphs] = n, np.bincount(row, minlength=len(graphs))
        decoded.append((graphs, low, high))
    offsets = offsets_of(lengths)
    source, target = np.empty((2, offsets[-1]), np.int32)
    for graphs, low, high in decoded:
        rows = rows_of(offsets[graphs], lengths[graphs]) if len(decoded) > 1 else ...
        source[rows], target[rows] = low, high
    return [RawGraphs(sizes, offsets, source, target, None, "undirected", place, lambda _: place)] if texts else []


def _graph6(bits: NDArray[np.uint8], n: int, at: str) -> Edges:
    n_pairs = n * (n - 1) // 2
    if not 0 <= bits.shape[1] - n_pairs < 6:
        raise GraphFileError(f"{at}: the line is too long or too short for a graph6 graph on {n:,} vertices")
    row, pair = np.divmod(np.flatnonzero(bits[:, :n_pairs].astype(bool)), max(n_pairs, 1))
    firsts = offsets_of(np.arange(n))
    high = (0.5 + np.sqrt(0.25 + 2 * pair)).astype(np.int64)
    return row, pair - firsts[high], high


def _sparse6(bits: NDArray[np.uint8], n: int) -> Edges:
    """Each unit (b, x) adds b to the current vertex v; then x > v moves v to x, and any other x is an edge."""
    k = max(1, (n - 1).bit_length())
    n_units = bits.shape[1] // (k + 1)
    units = bits[:, : n_units * (k + 1)].reshape(len(bits), n_units, k + 1)
    x = np.zeros(units.shape[:2], np.int64)
    for digit in range(1, k + 1):
        x = 2 * x + units[:, :, digit]
    steps = np.cumsum(units[:, :, 0], axis=1, dtype=np.int64)
    jumps = np.maximum.accumulate(np.pad(x - steps, ((0, 0), (1, 0))), axis=1)
    v = steps + jumps[:, :-1]
    is_edge = (x <= v) & (v < n)
    return np.nonzero(is_edge)[0], x[is_edge], v[is_edge]
