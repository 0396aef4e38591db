"""Sweeps over simple graphs whose adjacency rows are 64-bit words.

A pair's field is the log odds of its edge, given all the others. A sweep takes the pairs in the order (i, i + shift),
in which neighbouring updates share no vertex, so that the processor overlaps them. The kernels allocate nothing, and
so are compiled without reference counts. Each is compiled for the kinds of term that the model has.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import int64, njit, uint64

from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import is_raised, lowest_bit, popcount
from ergmlab.sampling.stream import STEP, random_word, to_uniform

_kernel = kernel(_nrt=False, error_model="numpy")
_inline = njit(inline="always")

_ONE, _SIX, _LAST = np.uint64(1), np.uint64(6), np.uint64(63)
_CELL_BITS = 11
_TO_CELL = np.uint64(64 - _CELL_BITS)
_MOTIF, _SIZE, _ORBIT, _CLIQUE, _CYCLE = 8, 9, 10, -1, -2
RELAXATION = 0.4
"""A chain flips a pair up to 1.4 times as often as the heat bath would, which offsets the pull of its neighbours."""


@cache
def cut_table(relaxation: float) -> Any:
    """Return the centre and radius of `_cut` over each cell of uniforms, so that few updates need a logarithm."""
    ends = [_cut.py_func(cell / 2**_CELL_BITS, relaxation) for cell in range(1, 2**_CELL_BITS)]
    inner = np.column_stack([np.add(ends[1:], ends[:-1]) / 2, np.diff(ends) * 0.501])
    return np.vstack([[0, math.inf], inner, [0, math.inf]])


def chance_table(gains: Any) -> Any:
    """Return the chances that `_cut` inverts, as thresholds for a random word."""
    odds = np.exp(np.minimum(gains, 40))
    return (np.minimum(odds * np.minimum(1, (1 + RELAXATION) / (1 + odds)), 1 - 2.0**-53) * 2.0**64).astype(np.uint64)


@_kernel
def _cut(uniform: float, relaxation: float) -> float:
    """Invert the chance min(1, e^x, (1 + relaxation) / (1 + e^-x)) of a move that gains x, which is reversible."""
    return math.log(uniform / min(1.0, 1 + relaxation - uniform))


@_inline
def _passes(gain: float, word: Any, cuts: Any, relaxation: float) -> Any:
    margin = gain - cuts[word >> _TO_CELL, 0]
    if abs(margin) <= cuts[word >> _TO_CELL, 1]:
        margin = gain - _cut(to_uniform(word), relaxation)
    return uint64(margin > 0)


@_inline
def _bit(rows: Any, i: Any, j: Any) -> Any:
    return (rows[i, j >> _SIX] >> (j & _LAST)) & _ONE


@_inline
def _flip(rows: Any, i: Any, j: Any, flips: Any) -> None:
    rows[i, j >> _SIX] ^= flips << (j & _LAST)
    rows[j, i >> _SIX] ^= flips << (i & _LAST)


@_inline
def _common(rows: Any, i: Any, j: Any, n_words: int) -> Any:
    total = 0
    for word in range(n_words):
        total += popcount(rows[i, word] & rows[j, word])
    return uint64(total)


@_kernel
def _count_degrees(rows: Any, degrees: Any) -> None:
    for i in range(len(rows)):
        degrees[i] = _common(rows, i, i, rows.shape[1])


@_kernel
def _three_paths(rows: Any, i: Any, j: Any) -> int:
    total, old = 0, int64(_bit(rows, i, j))
    for word in range(rows.shape[1]):
        left = rows[i, word]
        while left:
            k = uint64(64 * word + lowest_bit(left))
            left &= left - _ONE
            if k != j:
                total += int64(_common(rows, k, j, rows.shape[1])) - old
    return total


@_kernel
def _extensions(rows: Any, i: Any, j: Any, plan: Any, candidates: Any, images: Any) -> float:
    """Count the injective maps that send the plan's first two vertices to i and j. A clique's others ascend."""
    n, n_words = rows.shape
    images[0], images[1] = i, j
    total, depth, is_new = 0.0, 2, True
    while depth > 1:
        free = candidates[depth]
        if is_new and plan[_ORBIT] == _CLIQUE and depth > 2:
            for word in range(n_words):
                free[word] = candidates[depth - 1, word] & rows[images[depth - 1], word]
        elif is_new:
            for word in range(n_words):
                allowed = ~uint64(0) >> uint64(max(0, 64 * word + 64 - n))
                for earlier in range(depth):
                    if plan[depth] >> earlier & 1:
                        allowed &= rows[images[earlier], word]
                free[word] = allowed
            for earlier in range(depth):
                free[images[earlier] >> _SIX] &= ~(_ONE << (images[earlier] & _LAST))
        is_new = False
        for word in range(n_words):
            if depth == plan[_SIZE] - 1:
                total += popcount(free[word])
            elif free[word]:
                images[depth] = 64 * word + lowest_bit(free[word])
                free[word] &= free[word] - _ONE
                is_new = True
                break
        depth += 1 if is_new else -1
    return total


@_kernel
def _searched(rows: Any, i: Any, j: Any, search: Any) -> tuple[float, float]:
    """Return the parts of the field that come from searched motifs with positive and with negative coefficients."""
    plans, weights, candidates, images = search
    rising = falling = 0.0
    for row in range(len(plans)):
        if plans[row, _ORBIT] == _CYCLE:
            change = weights[row] * _three_paths(rows, i, j)
        else:
            change = weights[row] * _extensions(rows, i, j, plans[row], candidates, images)
        rising, falling = rising + max(change, 0.0), falling + min(change, 0.0)
    return rising, falling


@_inline
def _has_layout(width: int, n_words: int, by_degree: Any, by_common: Any, cuts: Any) -> bool:
    """Always true. Testing it tells the compiler the strides, which takes the multiplications out of indexing."""
    return width == n_words and by_degree.shape[1] == 2 and by_common.shape[1] == 2 and cuts.shape[1] == 2


def _compiled(function: Callable[..., Any], *variant: int) -> Any:
    """Give each variant its own name, and so its own symbols and cache files."""
    function.__qualname__ = "_".join([function.__name__, *(str(int(part)) for part in variant)])
    return _kernel(function)


@cache
def sweeper(has_stars: bool, has_triangle: bool, has_search: bool, fixed_words: int, is_tabled: bool) -> Any:
    """Return the kernel that advances each state, stores it after every `thin` sweeps, and counts the flips.

    The tables hold the gain of a flip, by the pair's present value and by a degree or the number of common neighbours.
    If `is_tabled`, that number or the sum of the two degrees decides alone, and `cuts` is a `chance_table` by it.
    """

    def sweep(
        states: Any, kept: Any, thin: int, keys: Any, tables: Any, search: Any, cuts: Any, degrees: Any, stop: Any
    ) -> Any:
        n, n_words = uint64(states.shape[1]), fixed_words or states.shape[2]
        by_degree, by_common = tables
        n_flips = uint64(0)
        if not _has_layout(states.shape[2], n_words, by_degree, by_common, cuts):
            return n_flips
        for chain in range(len(states)):
            rows, counter = states[chain], keys[chain]
            _count_degrees(rows, degrees)
            for done in range(kept.shape[1] * thin):
                for shift in range(_ONE, n):
                    if is_raised(stop):
                        return n_flips
                    for i in range(n - shift):
                        j = i + shift
                        old = _bit(rows, i, j)
                        counter += STEP
                        if is_tabled:
                            level = _common(rows, i, j, n_words) if has_triangle else degrees[i] + degrees[j]
                            flips = uint64(random_word(counter) < cuts[level, old])
                        else:
                            gain = by_common[_common(rows, i, j, n_words), old] if has_triangle else 0.0
                            if has_stars:
                                gain += by_degree[degrees[i], old] + by_degree[degrees[j], old]
                            if has_search:
                                if is_raised(stop):
                                    return n_flips
                                rising, falling = _searched(rows, i, j, search)
                                gain += (1 - 2.0 * old) * (rising + falling)
                            flips = _passes(gain, random_word(counter), cuts, RELAXATION)
                        _flip(rows, i, j, flips)
                        n_flips += flips
                        if has_stars:
                            change = (old ^ flips) - old
                            degrees[i] += change
                            degrees[j] += change
                if (done + 1) % thin == 0:
                    copy = kept[chain, done // thin]
                    for i in range(n):
                        for word in range(n_words):
                            copy[i, word] = rows[i, word]
        return n_flips

    return _compiled(sweep, has_stars, has_triangle, has_search, fixed_words, is_tabled)


@cache
def coupler(has_stars: bool, has_triangle: bool, has_search: bool, fixed_words: int) -> Any:
    """Return the kernel that runs a lower and an upper bound on all heat-bath chains, from `n_sweeps` ago until now.

    The tables hold the rising and the falling part of the field. A bound takes its falling part from the other bound.
    A key is the counter at time 0, so a longer run replays the same randomness over the sweeps of a shorter one.
    """

    def couple(
        bounds: Any, n_sweeps: int, keys: Any, tables: Any, search: Any, cuts: Any, degrees: Any, stop: Any
    ) -> None:
        n, n_words = uint64(bounds.shape[2]), fixed_words or bounds.shape[3]
        by_degree, by_common = tables
        if not _has_layout(bounds.shape[3], n_words, by_degree, by_common, cuts):
            return

        def parts(rows: Any, side: int, i: Any, j: Any) -> Any:
            old = _bit(rows, i, j)
            rising, falling = _searched(rows, i, j, search) if has_search else (0.0, 0.0)
            if has_triangle:
                common = _common(rows, i, j, n_words)
                rising, falling = rising + by_common[common, 0], falling + by_common[common, 1]
            if has_stars:
                first, second = degrees[side, i] - old, degrees[side, j] - old
                rising += by_degree[first, 0] + by_degree[second, 0]
                falling += by_degree[first, 1] + by_degree[second, 1]
            return old, rising, falling

        def put(rows: Any, side: int, i: Any, j: Any, old: Any, new: Any) -> None:
            _flip(rows, i, j, old ^ new)
            if has_stars:
                degrees[side, i] += new - old
                degrees[side, j] += new - old

        for draw in range(len(bounds)):
            lower, upper = bounds[draw, 0], bounds[draw, 1]
            _count_degrees(lower, degrees[0])
            _count_degrees(upper, degrees[1])
            counter = keys[draw] - uint64(n_sweeps) * (n * (n - _ONE) >> _ONE) * STEP
            have_met = False
            for _ in range(n_sweeps):
                apart = uint64(0)
                for shift in range(_ONE, n):
                    for i in range(n - shift):
                        if is_raised(stop):
                            return
                        j = i + shift
                        counter += STEP
                        word = random_word(counter)
                        old, rising, falling = parts(lower, 0, i, j)
                        if have_met:
                            new = _passes(rising + falling, word, cuts, 0.0)
                        else:
                            old_above, rising_above, falling_above = parts(upper, 1, i, j)
                            new = _passes(rising + falling_above, word, cuts, 0.0)
                            above = _passes(rising_above + falling, word, cuts, 0.0)
                            put(upper, 1, i, j, old_above, above)
                            apart |= new ^ above
                        put(lower, 0, i, j, old, new)
                have_met = apart == 0
            if have_met:
                for i in range(n):
                    for word_index in range(n_words):
                        upper[i, word_index] = lower[i, word_index]

    return _compiled(couple, has_stars, has_triangle, has_search, fixed_words)


@_kernel
def searched_fields(rows: Any, search: Any, fields: Any) -> None:
    """Add the searched motifs' part to the field of each pair i < j."""
    pair = 0
    for i in range(len(rows)):
        for j in range(i + 1, len(rows)):
            rising, falling = _searched(rows, uint64(i), uint64(j), search)
            fields[pair] += rising + falling
            pair += 1


@_kernel
def count_triangles(stack: Any, counts: Any) -> None:
    n_words = stack.shape[2]
    for graph in range(len(stack)):
        rows, total = stack[graph], 0
        for i in range(len(rows)):
            # Each triangle is counted at its two highest vertices, so only words up to the lower of those matter.
            for word in range((i >> 6) + 1):
                left = rows[i, word] & ((_ONE << uint64(i & 63)) - _ONE if word == i >> 6 else ~uint64(0))
                below = left
                while left:
                    j = uint64(64 * word + lowest_bit(left))
                    left &= left - _ONE
                    total += popcount((below ^ left) & rows[j, word])
                    if n_words > 1:
                        total += int64(_common(rows, i, j, word))
        counts[graph] = total


@_kernel
def list_edges(stack: Any, orders: Any, low: Any, high: Any) -> None:
    """List the edges in order, with vertex ``orders[graph, a]`` renamed a. The lists have one spare place."""
    filled = uint64(0)
    for graph in range(len(stack)):
        rows, order = stack[graph], orders[graph]
        for a in range(len(rows)):
            for b in range(a + 1, len(rows)):
                low[filled], high[filled] = a, b
                filled += _bit(rows, uint64(order[a]), uint64(order[uint64(b)]))


@_kernel
def toss_coins(stack: Any, chances: Any, keys: Any) -> None:
    """Fill empty graphs with independent edges."""
    for graph in range(len(stack)):
        rows, counter = stack[graph], keys[graph]
        for i in range(uint64(len(rows))):
            for j in range(i):
                counter += STEP
                _flip(rows, i, j, uint64(to_uniform(random_word(counter)) < chances[graph]))
