"""The compiled loops of `rewiring`. They share one file, since numba's cache misses edits to a function in another.

A sparse graph is held as `ends`, in which the entries 2k and 2k + 1 are the ends of edge k, beside a hash set of its
edges with linear probing. A dense graph is held as rows of bits. Every kernel takes the `counter` of its random stream.
Unsigned indices spare numba's test for a negative one.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import int64, njit, uint64

from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import is_raised, lowest_bit, popcount
from ergmlab.sampling.stream import STEP, random_word, to_uniform

_kernel = kernel(_nrt=False, error_model="numpy")
_inline = njit(inline="always")

_ONE = np.uint64(1)
_TO_WORD = np.uint64(6)  # vertex v is bit v & 63 of word v >> 6
_WITHIN_WORD = np.uint64(63)
_VERTEX_BITS = np.uint64(20)  # a graph has fewer than 2^20 vertices
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, which spreads consecutive keys evenly
_HALF_WORD = np.uint64(32)


@_inline
def _below(counter: Any, bound: Any) -> Any:
    """Return a uniform whole number below `bound`."""
    return uint64(int64(to_uniform(random_word(counter)) * int64(bound)))


@_inline
def _vertex_below(counter: Any, bound: Any) -> Any:
    """Do the same without floats, for a bound that is at most the number of vertices."""
    return ((random_word(counter) >> _VERTEX_BITS) * bound) >> (uint64(64) - _VERTEX_BITS)


@_inline
def _key(u: Any, v: Any) -> Any:
    """Return an edge's entry in the hash set. It is never 0, which marks a free slot."""
    return (uint64(min(u, v)) << _VERTEX_BITS) | uint64(max(u, v))


@_inline
def _home(key: Any, mask: Any) -> Any:
    return ((key * _GOLDEN) >> _HALF_WORD) & mask


@_inline
def _slot(edge_set: Any, key: Any, mask: Any) -> Any:
    """Return the slot that holds a key, or else the free one where it belongs."""
    slot = _home(key, mask)
    while min(edge_set[slot], edge_set[slot] ^ key) != 0:
        slot = (slot + _ONE) & mask
    return slot


@_inline
def _discard(edge_set: Any, key: Any, mask: Any) -> None:
    """Remove a key, and move back the later ones that the gap would cut off from their home slots."""
    gap = _slot(edge_set, key, mask)
    slot = (gap + _ONE) & mask
    while edge_set[slot] != 0:
        if (slot - _home(edge_set[slot], mask)) & mask >= (slot - gap) & mask:
            edge_set[gap] = edge_set[slot]
            gap = slot
        slot = (slot + _ONE) & mask
    edge_set[gap] = 0


@_kernel
def fill_edge_set(ends: Any, edge_set: Any) -> None:
    mask = uint64(len(edge_set) - 1)
    for edge in range(len(ends) // 2):
        key = _key(ends[2 * edge], ends[2 * edge + 1])
        edge_set[_slot(edge_set, key, mask)] = key


@_kernel
def _sort_edges(ends: Any, scratch: Any, cursors: Any, low: Any, high: Any) -> None:
    """Write the edges in the order of an `EdgeTable`, by a counting sort on the higher end and then on the lower."""
    by_low, by_high = cursors[0], cursors[1]
    for vertex in range(len(by_low)):
        by_low[vertex] = by_high[vertex] = 0
    for edge in range(len(low)):
        u, v = ends[2 * edge], ends[2 * edge + 1]
        by_low[uint64(min(u, v))] += 1
        by_high[uint64(max(u, v))] += 1
    low_start = high_start = 0
    for vertex in range(len(by_low)):
        by_low[vertex], low_start = low_start, low_start + by_low[vertex]
        by_high[vertex], high_start = high_start, high_start + by_high[vertex]
    for edge in range(len(low)):
        u, v = ends[2 * edge], ends[2 * edge + 1]
        scratch[uint64(by_high[uint64(max(u, v))])] = _key(u, v)
        by_high[uint64(max(u, v))] += 1
    for key in scratch:
        lower = key >> _VERTEX_BITS
        low[uint64(by_low[lower])] = lower
        high[uint64(by_low[lower])] = key & ((_ONE << _VERTEX_BITS) - _ONE)
        by_low[lower] += 1


@_kernel
def swap_edges(
    ends: Any, edge_set: Any, n_swaps: int, counter: Any, scratch: Any, cursors: Any, low: Any, high: Any, stop: Any
) -> int:
    """Fill each row of `low` and `high` with the graph after `n_swaps` more tries. Return the number of edges moved."""
    mask = uint64(len(edge_set) - 1)
    moved = 0
    for record in range(len(low)):
        for _ in range(n_swaps):
            if is_raised(stop):
                return moved
            first = _below(counter + STEP, len(ends))
            counter += STEP + STEP
            second = _below(counter, len(ends))
            # The edges a-b and c-d would become c-b and a-d.
            a, b, c, d = ends[first], ends[first ^ _ONE], ends[second], ends[second ^ _ONE]
            if c == b or a == d:
                continue
            slot = _slot(edge_set, _key(c, b), mask)
            if edge_set[slot] != 0 or edge_set[_slot(edge_set, _key(a, d), mask)] != 0:
                continue
            edge_set[slot] = _key(c, b)
            edge_set[_slot(edge_set, _key(a, d), mask)] = _key(a, d)
            _discard(edge_set, _key(a, b), mask)
            _discard(edge_set, _key(c, d), mask)
            ends[first] = c
            ends[second] = a
            moved += 2
        _sort_edges(ends, scratch, cursors, low[record], high[record])
    return moved


@_inline
def _tradable(rows: Any, u: Any, v: Any, word: Any) -> Any:
    """Return one word of the vertices, other than u and v, that are adjacent to just one of them."""
    own_bits = uint64(word == u >> _TO_WORD) << (u & _WITHIN_WORD) | uint64(word == v >> _TO_WORD) << (v & _WITHIN_WORD)
    return (rows[u, word] ^ rows[v, word]) & ~own_bits


@_kernel
def trade_neighbours(rows: Any, order: Any, n_rounds: int, counter: Any, kept: Any, stop: Any) -> int:
    """Fill each entry of `kept` with the graph after `n_rounds` more rounds. Return the number of edges moved."""
    n, n_words = uint64(rows.shape[0]), uint64(rows.shape[1])
    moved = 0
    for record in range(len(kept)):
        for _ in range(n_rounds):
            if is_raised(stop):
                return moved
            for place in range(_ONE, n):
                counter += STEP
                other = _vertex_below(counter, place + _ONE)
                order[place], order[other] = order[other], order[place]
            for pair in range(len(order) // 2):
                u, v = order[2 * pair], order[2 * pair + 1]
                undealt = owed_to_u = uint64(0)
                for word in range(n_words):
                    tradable = _tradable(rows, u, v, word)
                    undealt += uint64(popcount(tradable))
                    owed_to_u += uint64(popcount(tradable & rows[u, word]))
                if owed_to_u == 0 or owed_to_u == undealt:
                    continue
                for word in range(n_words):
                    # Each goes to u with the chance owed / undealt, which makes every deal equally likely.
                    waiting = tradable = _tradable(rows, u, v, word)
                    dealt_to_u = uint64(0)
                    while waiting:
                        counter += STEP
                        goes_to_u = uint64(_vertex_below(counter, undealt) < owed_to_u)
                        dealt_to_u |= waiting & -waiting & -goes_to_u
                        waiting &= waiting - _ONE
                        owed_to_u -= goes_to_u
                        undealt -= _ONE
                    changed = (rows[u, word] & tradable) ^ dealt_to_u
                    rows[u, word] ^= changed
                    rows[v, word] ^= changed
                    moved += popcount(changed)
                    while changed:
                        neighbour = (word << _TO_WORD) + uint64(lowest_bit(changed))
                        changed &= changed - _ONE
                        rows[neighbour, u >> _TO_WORD] ^= _ONE << (u & _WITHIN_WORD)
                        rows[neighbour, v >> _TO_WORD] ^= _ONE << (v & _WITHIN_WORD)
        for vertex in range(n):
            for word in range(n_words):
                kept[record, vertex, word] = rows[vertex, word]
    return moved


@_kernel
def scan_pairs(classes: Any, n_pairs: Any, n_edges: Any, left: Any, counter: Any, low: Any, high: Any) -> None:
    """Fill each row of `low` and `high` with a graph that has ``n_edges[a, b]`` edges between the classes a <= b.

    Each pair in turn is an edge with the chance (edges left) / (pairs left) of its block. To avoid a branch, every pair
    is written, and the next overwrites it unless it is an edge.
    """
    pairs_left, edges_left = left[0], left[1]
    for record in range(len(low)):
        for a in range(len(n_pairs)):
            for b in range(a, len(n_pairs)):
                pairs_left[a, b] = n_pairs[a, b]
                edges_left[a, b] = n_edges[a, b]
        filled = uint64(0)
        for u in range(len(classes)):
            for v in range(uint64(u + 1), uint64(len(classes))):
                if filled == low.shape[1]:
                    break
                first, second = uint64(min(classes[u], classes[v])), uint64(max(classes[u], classes[v]))
                counter += STEP
                is_edge = int64(_below(counter, pairs_left[first, second])) < edges_left[first, second]
                pairs_left[first, second] -= 1
                edges_left[first, second] -= is_edge
                low[record, filled] = u
                high[record, filled] = v
                filled += uint64(is_edge)


@_kernel
def scatter_edges(
    members: Any, blocks: Any, ends: Any, edge_set: Any, counter: Any, scratch: Any, cursors: Any, low: Any, high: Any
) -> None:
    """Do what `scan_pairs` does in time proportional to the edges, by drawing pairs until enough are distinct.

    `members` lists the vertices class by class. A row of `blocks` holds the start and the size of one class in that
    list, the same for the other class, and the number of edges.
    """
    mask = uint64(len(edge_set) - 1)
    for record in range(len(low)):
        for slot in range(len(edge_set)):
            edge_set[slot] = 0
        filled = 0
        for block in blocks:
            wanted = filled + 2 * block[4]
            while filled < wanted:
                u = members[uint64(block[0]) + _below(counter + STEP, block[1])]
                counter += STEP + STEP
                v = members[uint64(block[2]) + _below(counter, block[3])]
                place = _slot(edge_set, _key(u, v), mask)
                if u != v and edge_set[place] == 0:
                    edge_set[place] = _key(u, v)
                    ends[filled] = u
                    ends[filled + 1] = v
                    filled += 2
        _sort_edges(ends, scratch, cursors, low[record], high[record])
