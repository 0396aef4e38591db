"""McKay's graph6 and sparse6: one graph a line, in characters that each hold six bits, plus 63.

A line starts with the number of vertices. In graph6 one bit for each pair follows, in the order (0,1), (0,2), (1,2),
(0,3), ... A sparse6 line starts with a colon and lists the edges. Lines of one size and length are decoded together.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Integers, offsets_of, rows_of
from ergmlab._base.resources import require_memory
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request, check_size
from ergmlab.io.sources import Source

_HEADER = re.compile(r">>(?:graph|sparse)6<<")
_SIZE = re.compile(r":?(?:~~[?-~]{6}|~[?-}][?-~]{2}|[?-}])|")
_OFFSET = 63
_CHARACTERS_AT_ONCE = 1 << 22

Edges = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
"""For each edge: its line among those decoded, and its two ends."""


def _n_vertices(prefix: str) -> int:
    n = 0
    for character in re.sub(r"^:?~{0,2}", "", prefix):
        n = 64 * n + ord(character) - _OFFSET
    return n


def graph6_length(n: int) -> int:
    """Return how many characters the pairs of n vertices take."""
    return -(-(n * (n - 1) // 2) // 6)


def looks_like_graph6(start: str) -> bool:
    """Judge the start of a text by its characters, and by the length of its first line."""
    if not re.fullmatch(r"(?::?[?-~]++\n*+)++", start):
        return False
    line, line_end, _ = start.partition("\n")
    prefix = _SIZE.findall(line[:9])[0]
    if line[0] == ":" or (line[0] == "~" and not line_end):
        return True
    is_table = all("|" in other[1:-1] for other in start.split())
    return not is_table and len(line) == len(prefix) + graph6_length(_n_vertices(prefix))


def read_graph6(text: str, source: Source, request: Request) -> list[RawGraphs]:
    place = source.place
    request.weight_among([], place)
    if not text.isascii():  # Keep one byte to a character. "!" is refused below, with its line.
        text = re.sub(r"[^\0-~]", lambda odd: " " if odd[0].isspace() else "!", text)
    texts = [line.strip() for line in _HEADER.sub("", text).split("\n")]
    lines = [number for number, line in enumerate(texts, 1) if line and line[0] != "#"]
    texts = [texts[number - 1] for number in lines]
    alike: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for graph, line in enumerate(texts):
        prefix = line[0] if "?" <= line[0] < "~" else _SIZE.findall(line[:9])[0]
        alike[prefix, len(line)].append(graph)

    sizes = np.zeros(len(texts), np.int64)
    lengths = np.zeros(len(texts), np.int64)
    decoded = []
    for (prefix, length), graphs in alike.items():
        characters = np.frombuffer("".join([texts[graph] for graph in graphs]).encode(), np.uint8)
        codes = characters.reshape(-1, length)[:, len(prefix) :] - _OFFSET
        is_invalid: Any = (codes > 63).any(axis=1) | (not prefix)
        at = f"{place}, line {lines[graphs[is_invalid.argmax()]]}"
        if is_invalid.any():
            raise GraphFileError(f"{at}: this is not graph6 or sparse6, whose characters run from ? to ~")
        n = _n_vertices(prefix)
        check_size(n, at)
        require_memory(400 * int(np.count_nonzero(codes)), f"reading {place}", "split the file")
        row, low, high = _decode_sparse6(codes, n, place) if prefix[0] == ":" else _decode_graph6(codes, n, at)
        sizes[graphs] = n
        lengths[graphs] = np.bincount(row, minlength=len(graphs))
        decoded.append((graphs, low, high))

    offsets = offsets_of(lengths)
    lows, highs = np.empty((2, offsets[-1]), np.int32)
    for graphs, low, high in decoded:
        rows = rows_of(offsets[graphs], lengths[graphs]) if len(decoded) > 1 else ...
        lows[rows] = low
        highs[rows] = high
    return [RawGraphs(sizes, offsets, lows, highs, None, "undirected", place, lambda _: place)] if texts else []


def _bits(codes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Unpack each character along a new last axis."""
    return np.unpackbits(codes[..., None] << np.uint8(2), axis=-1, count=6)


def _decode_graph6(codes: NDArray[np.uint8], n: int, at: str) -> Edges:
    if codes.shape[1] != graph6_length(n):
        raise GraphFileError(f"{at}: the line is too long or too short for a graph6 graph on {n:,} vertices")
    # Only characters that hold an edge are unpacked, so that a large sparse graph needs little memory.
    occupied = np.flatnonzero(codes)
    set_bits = np.flatnonzero(_bits(codes.ravel()[occupied]).view(bool))
    character = set_bits // 6
    position = 6 * (occupied[character] - character) + set_bits
    row, pair = np.divmod(position, max(6 * codes.shape[1], 1))
    if (is_padding := pair >= n * (n - 1) // 2).any():
        row, pair = row[~is_padding], pair[~is_padding]
    high = (0.5 + np.sqrt(0.25 + 2 * pair)).astype(np.int64)  # Inverts pair = high (high - 1) / 2 + low.
    return row, pair - offsets_of(np.arange(n))[high], high


def _vertex_bits(n: int) -> int:
    return max(1, (n - 1).bit_length())


def _decode_sparse6(codes: NDArray[np.uint8], n: int, place: str) -> Edges:
    """Each unit (b, x) adds b to the current vertex v; then x > v moves v to x, and any other x is an edge."""
    require_memory(200 * codes.size, f"reading {place}", "split the file")
    k = _vertex_bits(n)
    bits = _bits(codes).reshape(len(codes), 6 * codes.shape[1])
    n_units = bits.shape[1] // (k + 1)
    units = bits[:, : n_units * (k + 1)].reshape(len(bits), n_units, k + 1)
    x = np.zeros(units.shape[:2], np.int64)
    for digit in range(1, k + 1):
        x = 2 * x + units[:, :, digit]
    # v is the sum of the steps so far, plus all that the moves have gained over them: a running maximum.
    steps = np.cumsum(units[:, :, 0], axis=1, dtype=np.int64)
    gains = np.maximum.accumulate(np.pad(x - steps, ((0, 0), (1, 0))), axis=1)
    v = steps + gains[:, :-1]
    is_edge = (x <= v) & (v < n)
    return np.nonzero(is_edge)[0], x[is_edge], v[is_edge]


def _size_prefix(n: int) -> bytes:
    if n < 63:
        return bytes([n + _OFFSET])
    marks, n_characters = (b"~", 3) if n < 63 << 12 else (b"~~", 6)
    return marks + bytes((n >> 6 * k & 63) + _OFFSET for k in reversed(range(n_characters)))


def encode_graph6(n: int, low: Integers, high: Integers) -> Iterator[bytes]:
    """Yield a graph's line in pieces, since its length grows as n squared however few edges there are."""
    yield _size_prefix(n)
    character, bit = np.divmod(np.sort(high * (high - 1) // 2 + low), 6)
    for start in range(0, graph6_length(n), _CHARACTERS_AT_ONCE):
        piece = np.full(min(_CHARACTERS_AT_ONCE, graph6_length(n) - start), _OFFSET, np.uint8)
        edges = slice(*np.searchsorted(character, [start, start + len(piece)]))
        np.add.at(piece, character[edges] - start, (32 >> bit[edges]).astype(np.uint8))
        yield piece.tobytes()
    yield b"\n"


def encode_sparse6(n: int, low: Integers, high: Integers) -> Iterator[bytes]:
    """Yield a graph's line. The edges go in order of their higher end, with a move wherever that rises by 2 or more."""
    k = _vertex_bits(n)
    order = np.lexsort((low, high))
    low, high = low[order], high[order]
    rise = np.diff(high, prepend=0)
    moves = np.flatnonzero(rise > 1)
    step = 1 << k
    units = np.insert(low + step * (rise == 1), moves, high[moves] + step)
    bits = np.unpackbits(units.astype(">u4").view(np.uint8).reshape(-1, 4), axis=1)[:, -(k + 1) :].ravel()
    padding = np.ones(-len(bits) % 6, np.uint8)
    if n == step and len(padding) >= k and (not len(high) or high[-1] < n - 1):
        padding[0] = 0  # Ones alone would be read as a loop at the last vertex.
    codes = np.packbits(np.concatenate([bits, padding]).reshape(-1, 6), axis=1) >> 2
    yield b":" + _size_prefix(n) + (codes + _OFFSET).tobytes() + b"\n"
