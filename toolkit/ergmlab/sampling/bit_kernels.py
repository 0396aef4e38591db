"""Sweeps over simple graphs whose adjacency rows are 64-bit words.

A pair's field is the log odds of its edge, given all the others, and the gain of a flip is the rise in the exponent.
A flip is made with chance min(1, e^gain, (1 + r) / (1 + e^-gain)), which is reversible for every r >= 0; r = 0 is the
heat bath. A sweep takes the pairs in the order (i, i + shift), in which neighbouring updates share no vertex, so that
the processor overlaps them.

The kernels allocate nothing, and so are compiled without reference counts. Each is compiled only for the kinds of
table that the model has. Indices are unsigned, which spares numba's test for negative ones. All the kernels share this
file, because numba's cache does not notice edits to a function in another.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import int64, njit, uint64
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import is_raised, lowest_bit, popcount
from ergmlab.sampling.compiling import KIND_COLUMN, SIZE_COLUMN, named_variant
from ergmlab.sampling.stream import STEP, random_word, to_uniform
from ergmlab.terms.searches import SearchKind

_kernel = kernel(_nrt=False, error_model="numpy")
_inline = njit(inline="always")

RELAXATION = 0.4
"""A chain flips a pair up to 1.4 times as often as the heat bath would. That offsets the inertia of its neighbours."""

_ONE = np.uint64(1)
_TO_WORD = np.uint64(6)  # vertex v is bit v & 63 of word v >> 6
_WITHIN_WORD = np.uint64(63)
_CELL_BITS = 11  # a table of 2^11 cells fits the fastest cache
_TO_CELL = np.uint64(64 - _CELL_BITS)
_CLIQUES = int(SearchKind.CLIQUES)
_FOUR_CYCLES = int(SearchKind.FOUR_CYCLES)
_EDGE_VALUE, _EDGE_RISE, _PAIR_RISE = range(3)


class Variant(NamedTuple):
    """The kinds of table that a kernel is compiled for, and the words in a row, or 0 to read that from the arrays."""

    has_degrees: bool
    has_triangles: bool
    has_pairs: bool
    has_partners: bool
    has_searches: bool
    fixed_words: int


class LocalTerms(NamedTuple):
    """The parts of the field that need a walk around the pair, with scratch space for a search.

    `by_partners` has a row for each number of shared partners: what an edge with that many adds to the exponent, and
    the rise when an edge, or any pair, gains one more. The last is 0 unless `counts_all_pairs`.
    """

    searches: Integers
    search_weights: Floats
    by_partners: Floats
    counts_all_pairs: bool
    candidates: NDArray[np.uint64]
    images: NDArray[np.uint64]


@cache
def threshold_table(relaxation: float) -> Floats:
    """Return the centre and radius of `_threshold` over each cell of uniforms, so that few updates need a logarithm."""
    ends = [_threshold.py_func(cell / 2**_CELL_BITS, relaxation) for cell in range(1, 2**_CELL_BITS)]
    centres = np.add(ends[1:], ends[:-1]) / 2
    radii = np.diff(ends) * 0.501  # a little over half, to allow for rounding
    unbounded = [0, math.inf]
    return np.vstack([unbounded, np.column_stack([centres, radii]), unbounded])


def chance_table(gains: Floats) -> NDArray[np.uint64]:
    """Return the chance of a flip with each gain, as a bound that a random word must be under."""
    odds = np.exp(np.minimum(gains, 40))  # past e^40 a flip is certain in floats
    chances = odds * np.minimum(1, (1 + RELAXATION) / (1 + odds))
    return (np.minimum(chances, 1 - 2.0**-53) * 2.0**64).astype(np.uint64)


@_kernel
def _threshold(uniform: float, relaxation: float) -> float:
    """Return the gain above which this uniform makes a flip: the inverse of the chance of a flip."""
    return math.log(uniform / min(1.0, 1 + relaxation - uniform))


@_inline
def _passes(gain: float, word: Any, thresholds: Any, relaxation: float) -> Any:
    """Return 1 if the gain is above the random word's threshold, and else 0."""
    margin = gain - thresholds[word >> _TO_CELL, 0]
    if abs(margin) <= thresholds[word >> _TO_CELL, 1]:  # too close for the table to decide
        margin = gain - _threshold(to_uniform(word), relaxation)
    return uint64(margin > 0)


@_inline
def _bit(rows: Any, i: Any, j: Any) -> Any:
    return (rows[i, j >> _TO_WORD] >> (j & _WITHIN_WORD)) & _ONE


@_inline
def _flip(rows: Any, i: Any, j: Any, flips: Any) -> None:
    """Flip a pair if `flips` is 1. There is no branch, since the processor could not predict one."""
    rows[i, j >> _TO_WORD] ^= flips << (j & _WITHIN_WORD)
    rows[j, i >> _TO_WORD] ^= flips << (i & _WITHIN_WORD)


@_inline
def _shared_partners(rows: Any, i: Any, j: Any, n_words: int) -> Any:
    total = 0
    for word in range(n_words):
        total += popcount(rows[i, word] & rows[j, word])
    return uint64(total)


@_kernel
def _count_degrees(rows: Any, degrees: Any) -> None:
    for i in range(len(rows)):
        degrees[i] = _shared_partners(rows, i, i, rows.shape[1])


@_kernel
def _three_paths(rows: Any, i: Any, j: Any) -> int:
    """Count the paths i - k - l - j, each of which the pair closes into a 4-cycle."""
    total = 0
    is_edge = int64(_bit(rows, i, j))  # if so, i itself is a shared partner of k and j
    for word in range(rows.shape[1]):
        neighbours = rows[i, word]
        while neighbours:
            k = uint64(64 * word + lowest_bit(neighbours))
            neighbours &= neighbours - _ONE
            if k != j:
                total += int64(_shared_partners(rows, k, j, rows.shape[1])) - is_edge
    return total


@_kernel
def _pair_gain(rows: Any, i: Any, j: Any, by_partners: Any) -> float:
    """Return the gain from j becoming a shared partner of i and each other neighbour k of j, as pairs."""
    total = 0.0
    is_edge = _bit(rows, i, j)  # if so, j is counted already
    for word in range(rows.shape[1]):
        neighbours = rows[j, word]
        while neighbours:
            k = uint64(64 * word + lowest_bit(neighbours))
            neighbours &= neighbours - _ONE
            if k != i:
                total += by_partners[_shared_partners(rows, i, k, rows.shape[1]) - is_edge, _PAIR_RISE]
    return total


@_inline
def _partner_field(rows: Any, i: Any, j: Any, n_words: int, local: Any) -> float:
    """Return the field from shared partners: the new edge's own value, and what it does to the pairs at its ends."""
    by_partners = local.by_partners
    is_edge = _bit(rows, i, j)
    field = 0.0
    n_shared = uint64(0)
    for word in range(n_words):
        shared = rows[i, word] & rows[j, word]
        while shared:  # each shared partner k has two edges that gain a partner
            k = uint64(64 * word + lowest_bit(shared))
            shared &= shared - _ONE
            n_shared += _ONE
            field += by_partners[_shared_partners(rows, i, k, n_words) - is_edge, _EDGE_RISE]
            field += by_partners[_shared_partners(rows, j, k, n_words) - is_edge, _EDGE_RISE]
    if local.counts_all_pairs:
        field += _pair_gain(rows, i, j, by_partners) + _pair_gain(rows, j, i, by_partners)
    return field + by_partners[n_shared, _EDGE_VALUE]


@_kernel
def _extensions(rows: Any, i: Any, j: Any, search: Any, candidates: Any, images: Any, stop: Any) -> float:
    """Count the injective maps that send a search's first two vertices to i and j. A clique's others ascend.

    The search is depth first. ``candidates[depth]`` holds the images of that vertex which are yet to be tried.
    """
    n, n_words = rows.shape
    images[0] = i
    images[1] = j
    total = 0.0
    depth = 2
    is_new = True  # this depth was reached from above, so its candidates must be found
    while depth > 1:
        free = candidates[depth]
        if is_new and search[KIND_COLUMN] == _CLIQUES and depth > 2:
            for word in range(n_words):
                free[word] = candidates[depth - 1, word] & rows[images[depth - 1], word]
        elif is_new:
            for word in range(n_words):
                allowed = ~uint64(0) >> uint64(max(0, 64 * word + 64 - n))  # the bits that stand for vertices
                for earlier in range(depth):
                    if search[depth] >> earlier & 1:
                        allowed &= rows[images[earlier], word]
                free[word] = allowed
            for earlier in range(depth):
                free[images[earlier] >> _TO_WORD] &= ~(_ONE << (images[earlier] & _WITHIN_WORD))
        is_new = False
        for word in range(n_words):
            if depth == search[SIZE_COLUMN] - 1:  # every candidate for the last vertex completes a map
                total += popcount(free[word])
            elif free[word]:
                images[depth] = 64 * word + lowest_bit(free[word])
                free[word] &= free[word] - _ONE
                is_new = not is_raised(stop)
                break
        depth += 1 if is_new else -1
    return total


@_kernel
def _searched_field(rows: Any, i: Any, j: Any, local: Any, stop: Any) -> tuple[float, float]:
    """Return the parts of the field that come from searches with positive and with negative coefficients."""
    searches = local.searches
    rising = falling = 0.0
    for row in range(len(searches)):
        if searches[row, KIND_COLUMN] == _FOUR_CYCLES:
            found = float(_three_paths(rows, i, j))
        else:
            found = _extensions(rows, i, j, searches[row], local.candidates, local.images, stop)
        part = local.search_weights[row] * found
        rising += max(part, 0.0)
        falling += min(part, 0.0)
    return rising, falling


@_inline
def _has_layout(width: int, n_words: int, by_degree: Any, by_shared: Any, thresholds: Any) -> bool:
    """Always true. Testing it tells the compiler the strides, which takes the multiplications out of indexing."""
    return width == n_words and by_degree.shape[1] == 2 and by_shared.shape[1] == 2 and thresholds.shape[1] == 2


@cache
def sweeper(variant: Variant, is_tabled: bool, is_backward: bool) -> Any:
    """Return the kernel that advances each state, stores it after every `thin` sweeps, and counts the flips.

    Two tables hold the gain of a flip, by a degree or the number of shared partners, and by the pair's present value.
    If `is_tabled`, that number or the sum of the two degrees decides alone, and `thresholds` is a `chance_table` by it.
    Otherwise it is a `threshold_table`.
    """
    has_degrees, has_triangles, has_pairs, has_partners, has_searches, fixed_words = variant

    def sweep(
        states: Any, kept: Any, thin: int, keys: Any, tables: Any, local: Any, thresholds: Any, degrees: Any, stop: Any
    ) -> Any:
        n = uint64(states.shape[1])
        n_words = fixed_words or states.shape[2]
        by_degree, by_shared, by_pair = tables
        n_flips = uint64(0)
        if not _has_layout(states.shape[2], n_words, by_degree, by_shared, thresholds):
            return n_flips
        for chain in range(len(states)):
            rows = states[chain]
            counter = keys[chain]
            if has_degrees:
                _count_degrees(rows, degrees)
            for done in range(kept.shape[1] * thin):
                pair = uint64(0)
                for turn in range(_ONE, n):
                    if is_raised(stop):
                        return n_flips
                    shift = n - turn if is_backward else turn
                    for place in range(n - shift):
                        i = n - shift - _ONE - place if is_backward else place
                        j = i + shift
                        old = _bit(rows, i, j)
                        counter += STEP
                        if is_tabled:
                            level = _shared_partners(rows, i, j, n_words) if has_triangles else degrees[i] + degrees[j]
                            flips = uint64(random_word(counter) < thresholds[level, old])
                        else:
                            gain = by_shared[_shared_partners(rows, i, j, n_words), old] if has_triangles else 0.0
                            if has_degrees:
                                gain += by_degree[degrees[i], old] + by_degree[degrees[j], old]
                            # The other parts give the field, which a flip gains if it adds the edge, and else loses.
                            if has_pairs:
                                gain += (1 - 2.0 * old) * by_pair[pair]
                                pair += _ONE
                            if has_partners:
                                gain += (1 - 2.0 * old) * _partner_field(rows, i, j, n_words, local)
                            if has_searches:
                                rising, falling = _searched_field(rows, i, j, local, stop)
                                gain += (1 - 2.0 * old) * (rising + falling)
                            flips = _passes(gain, random_word(counter), thresholds, RELAXATION)
                        _flip(rows, i, j, flips)
                        n_flips += flips
                        if has_degrees:
                            change = (old ^ flips) - old  # a loss wraps round, and wraps back in the sums
                            degrees[i] += change
                            degrees[j] += change
                if (done + 1) % thin == 0:
                    copy = kept[chain, done // thin]
                    for i in range(n):
                        for word in range(n_words):
                            copy[i, word] = rows[i, word]
        return n_flips

    return _kernel(named_variant(sweep, *variant, is_tabled, is_backward))


@cache
def coupler(variant: Variant) -> Any:
    """Return the kernel that runs a lower and an upper bound on all heat-bath chains, from `n_sweeps` ago until now.

    The tables hold the rising and the falling part of the field. A bound takes its falling part from the other bound.
    A key is the counter at time 0, so a longer run replays the same randomness over the sweeps of a shorter one.
    """
    has_degrees, has_triangles, has_pairs, _, has_searches, fixed_words = variant

    def couple(
        bounds: Any, n_sweeps: int, keys: Any, tables: Any, local: Any, thresholds: Any, degrees: Any, stop: Any
    ) -> None:
        n = uint64(bounds.shape[2])
        n_words = fixed_words or bounds.shape[3]
        by_degree, by_shared, by_pair = tables
        if not _has_layout(bounds.shape[3], n_words, by_degree, by_shared, thresholds):
            return

        def field_parts(rows: Any, side: int, i: Any, j: Any, pair: Any) -> Any:
            old = _bit(rows, i, j)
            rising, falling = _searched_field(rows, i, j, local, stop) if has_searches else (0.0, 0.0)
            if has_pairs:
                rising += by_pair[pair]
            if has_triangles:
                shared = _shared_partners(rows, i, j, n_words)
                rising += by_shared[shared, 0]
                falling += by_shared[shared, 1]
            if has_degrees:
                first = degrees[side, i] - old
                second = degrees[side, j] - old
                rising += by_degree[first, 0] + by_degree[second, 0]
                falling += by_degree[first, 1] + by_degree[second, 1]
            return old, rising, falling

        def put(rows: Any, side: int, i: Any, j: Any, old: Any, new: Any) -> None:
            _flip(rows, i, j, old ^ new)
            if has_degrees:
                degrees[side, i] += new - old
                degrees[side, j] += new - old

        for draw in range(len(bounds)):
            lower = bounds[draw, 0]
            upper = bounds[draw, 1]
            if has_degrees:
                _count_degrees(lower, degrees[0])
                _count_degrees(upper, degrees[1])
            counter = keys[draw] - uint64(n_sweeps) * (n * (n - _ONE) >> _ONE) * STEP
            have_met = False  # once they have, only the lower bound is moved
            for _ in range(n_sweeps):
                are_apart = uint64(0)
                pair = uint64(0)
                for shift in range(_ONE, n):
                    if is_raised(stop):
                        return
                    for i in range(n - shift):
                        j = i + shift
                        counter += STEP
                        word = random_word(counter)
                        old, rising, falling = field_parts(lower, 0, i, j, pair)
                        if have_met:
                            new = _passes(rising + falling, word, thresholds, 0.0)
                        else:
                            old_above, rising_above, falling_above = field_parts(upper, 1, i, j, pair)
                            new = _passes(rising + falling_above, word, thresholds, 0.0)
                            new_above = _passes(rising_above + falling, word, thresholds, 0.0)
                            put(upper, 1, i, j, old_above, new_above)
                            are_apart |= new ^ new_above
                        put(lower, 0, i, j, old, new)
                        pair += _ONE
                have_met = are_apart == 0
            if have_met:
                for i in range(n):
                    for word_index in range(n_words):
                        upper[i, word_index] = lower[i, word_index]

    return _kernel(named_variant(couple, *variant))


@cache
def field_adder(has_searches: bool, has_partners: bool) -> Any:
    """Return the kernel that adds the local terms' part to the field of each pair i < j, taken row by row."""

    def add_fields(rows: Any, local: Any, fields: Any, stop: Any) -> None:
        pair = 0
        for i in range(len(rows)):
            if is_raised(stop):
                return
            for j in range(i + 1, len(rows)):
                if has_searches:
                    rising, falling = _searched_field(rows, uint64(i), uint64(j), local, stop)
                    fields[pair] += rising + falling
                if has_partners:
                    fields[pair] += _partner_field(rows, uint64(i), uint64(j), rows.shape[1], local)
                pair += 1

    return _kernel(named_variant(add_fields, has_searches, has_partners))


@_kernel
def count_triangles(stack: Any, counts: Any) -> None:
    """Count each triangle k < j < i at its two highest vertices, so that only the words up to j's matter."""
    n_words = stack.shape[2]
    for graph in range(len(stack)):
        rows = stack[graph]
        total = 0
        for i in range(len(rows)):
            for word in range((i >> 6) + 1):
                below_i = rows[i, word] & ((_ONE << uint64(i & 63)) - _ONE if word == i >> 6 else ~uint64(0))
                unvisited = below_i
                while unvisited:
                    j = uint64(64 * word + lowest_bit(unvisited))
                    unvisited &= unvisited - _ONE
                    total += popcount((below_i ^ unvisited) & rows[j, word])
                    if n_words > 1:
                        total += int64(_shared_partners(rows, i, j, word))
        counts[graph] = total


@_kernel
def list_edges(stack: Any, orders: Any, low: Any, high: Any) -> None:
    """List the edges in order, with vertex ``orders[graph, a]`` renamed a.

    To avoid a branch, every pair is written, and the next overwrites it unless it is an edge. So the lists need one
    spare place.
    """
    filled = uint64(0)
    for graph in range(len(stack)):
        rows = stack[graph]
        order = orders[graph]
        for a in range(len(rows)):
            for b in range(a + 1, len(rows)):
                low[filled] = a
                high[filled] = b
                filled += _bit(rows, uint64(order[a]), uint64(order[uint64(b)]))


@_kernel
def toss_coins(stack: Any, chances: Any, keys: Any) -> None:
    """Fill empty graphs with independent edges."""
    for graph in range(len(stack)):
        rows = stack[graph]
        counter = keys[graph]
        for i in range(uint64(len(rows))):
            for j in range(i):
                counter += STEP
                _flip(rows, i, j, uint64(to_uniform(random_word(counter)) < chances[graph]))
