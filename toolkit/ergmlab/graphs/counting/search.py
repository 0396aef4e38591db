"""The compiled search that carries out a plan (see `plans`), on bitsets or sorted neighbour lists.

The pins are placed by backtracking, with an explicit stack: ``places[depth]`` holds the candidates that are left for
each pin. Once all are placed, the forest that remains is summed from its leaves inwards, by passing to each parent the
number of ways to place its subtree for each of its own places.

Products are taken modulo `modulus`: a prime below 2^31, or 0 for the 2^64 of the machine's own arithmetic.
"""

from typing import NamedTuple

import numpy as np
from numba import boolean, int64, njit, uint64
from numpy.typing import NDArray

from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import is_raised, lowest_bit, popcount
from ergmlab.graphs.counting.hosts import Hosts

_PROBE_COST = 2_000_000  # nanoseconds after which an estimate makes do with the descents so far
_LEAST_PROBES = 16
# To keep compilation short, helpers have no wrappers, and constants are cast: a literal compiles its own version.
_helper = njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


class Scratch(NamedTuple):
    """One thread's working memory. `places`, `values` and the short arrays have an entry for each step."""

    image: NDArray[np.int64]
    """The vertex of the graph on which each step has landed."""
    sizes: NDArray[np.int64]
    """How many places each step has."""
    limits: NDArray[np.int64]
    """From this vertex on, degrees are too small for the step."""
    places: NDArray[np.uint32]
    """The candidates of each step, with one spare row at the end."""
    values: NDArray[np.uint64]
    """For each place of a step in the forest, the ways to map its subtree."""
    taken: NDArray[np.uint64]
    """A bit for each vertex that holds a pin."""
    sums: NDArray[np.uint64]
    seen: NDArray[np.uint8]
    effort: NDArray[np.int64]
    """Rough nanoseconds spent, which `probe` reads."""

    @classmethod
    def of(cls, n_vertices: int) -> "Scratch":
        image, sizes, limits, effort = np.zeros((4, 8), np.int64)
        places, values = (np.empty((9, n_vertices + 1), dtype) for dtype in (np.uint32, np.uint64))
        taken, sums = np.zeros(n_vertices // 64 + 1, np.uint64), np.zeros(n_vertices, np.uint64)
        return cls(image, sizes, limits, places, values, taken, sums, np.zeros(n_vertices, np.uint8), effort)


class _Graph(NamedTuple):
    n: int
    width: int
    starts: NDArray[np.uint64]
    neighbours: NDArray[np.uint32]
    rows: NDArray[np.uint64]


@kernel(_nrt=False)
def search(
    hosts: Hosts,
    steps: NDArray,
    n_pins: int,
    weights: NDArray,
    choices: NDArray,
    modulus: int,
    roots: tuple[int, int],
    first_graph: int,
    totals: NDArray,
    scratch: Scratch,
    stop: NDArray,
) -> None:
    """Add up the placements whose first pin is in the range `roots`.

    A last pin with s places counts ``choices[s]`` times. A row of `totals` gets the low and high word of a graph's sum.
    """
    image, sizes, places, taken = scratch.image, scratch.sizes, scratch.places, scratch.taken
    last = n_pins - 1
    counts_last = n_pins == len(steps) and steps[last].is_bare != 0
    for row in range(len(totals)):
        base = hosts.bases[first_graph + row]
        graph = _open(hosts, first_graph + row, steps, scratch)
        total = uint64(0)
        carries = uint64(0)
        depth = 0
        sizes[0] = 0
        for root in range(max(roots[0] - base, 0), min(roots[1] - base, scratch.limits[0])):
            places[0, sizes[0]] = root
            sizes[0] += 1
        while depth or sizes[0]:
            if sizes[depth] == 0:  # no candidate is left, so take back the pin before
                depth -= 1
                _flip(taken, image[depth])
                if is_raised(stop):
                    return
                continue
            sizes[depth] -= 1
            image[depth] = places[depth, sizes[depth]]
            if depth == last:
                value = _complete(graph, steps, n_pins, weights, base, modulus, scratch)
                if is_raised(stop):
                    return
            else:
                _flip(taken, image[depth])
                listing = depth + 1 < last or not counts_last
                size = _next_pins(graph, steps, depth + 1, listing, scratch)
                if listing and size:
                    depth += 1
                    sizes[depth] = size
                    continue
                # The next pin has no place, or is the last, whose places need only be counted.
                _flip(taken, image[depth])
                value = choices[size]
                if size and len(weights):
                    value = _weighted(value, steps, last, weights, base, modulus, image)
            total += value
            carries += uint64(total < value)  # the sum wrapped round
        totals[row, 0], totals[row, 1] = total, carries


@kernel(_nrt=False)
def probe(
    hosts: Hosts,
    steps: NDArray,
    n_pins: int,
    weights: NDArray,
    graphs: NDArray,
    roots: NDArray,
    draws: NDArray,
    shares: NDArray,
    scratch: Scratch,
) -> float:
    """Estimate the nanoseconds of a search by a random descent from each root, which stands for its share (Knuth)."""
    cost, spent = 0.0, 0
    for i in range(len(roots)):
        graph = _open(hosts, graphs[i], steps, scratch)
        scratch.image[0] = roots[i]
        branches, depth = shares[i] * (roots[i] < scratch.limits[0]), 1
        while branches:
            scratch.effort[0] = 20
            if depth == n_pins:
                _complete(graph, steps, n_pins, weights, int64(0), int64(0), scratch)
                cost += branches * scratch.effort[0]
                break
            _flip(scratch.taken, scratch.image[depth - 1])
            listing = depth + 1 < len(steps) or steps[depth].is_bare == 0
            size = _next_pins(graph, steps, int64(depth), listing, scratch)
            cost += branches * scratch.effort[0]
            branches *= size * listing
            scratch.image[depth] = scratch.places[depth, int(draws[i, depth] * size)]
            depth += 1
        for pin in range(depth - 1):
            _flip(scratch.taken, scratch.image[pin])
        spent += scratch.effort[0]
        if spent > _PROBE_COST and i >= _LEAST_PROBES:
            return cost * len(roots) / (i + 1)
    return cost


@_helper
def _open(hosts: Hosts, index: int, steps: NDArray, scratch: Scratch) -> _Graph:
    """Return one graph, and note for each step where the degrees become too small for it."""
    base, n = hosts.bases[index], hosts.bases[index + 1] - hosts.bases[index]
    starts, rows = hosts.starts[base:], hosts.rows[hosts.row_starts[index] : hosts.row_starts[index + 1]]
    for step in range(len(steps)):
        enough, lacking = -1, n  # a bisection, since the vertices are sorted by degree
        while lacking - enough > 1:
            middle = (enough + lacking) >> 1
            is_enough = int64(starts[middle + 1] - starts[middle]) >= steps[step].min_degree
            enough, lacking = (middle, lacking) if is_enough else (enough, middle)
        scratch.limits[step] = lacking
    return _Graph(n, (n + 63) >> 6 if len(rows) else 0, starts, hosts.neighbours, rows)


@_helper
def _flip(bits: NDArray, vertex: int) -> None:
    bits[uint64(vertex >> 6)] ^= uint64(1) << uint64(vertex & 63)


@_helper
def _times(a: int, b: int, modulus: int) -> int:
    return a * (b % uint64(modulus)) % uint64(modulus) if modulus else a * b


@_helper
def _next_pins(graph: _Graph, steps: NDArray, step: int, listing: bool, scratch: Scratch) -> int:
    first = scratch.image[steps[step].above] + 1 if steps[step].above >= 0 else 0
    return _common(graph, steps[step].anchors, first, scratch.limits[step], step, listing, scratch)


@_helper
def _common(graph: _Graph, anchors: int, first: int, end: int, step: int, listing: bool, scratch: Scratch) -> int:
    """Count, or list as the places of `step`, the free vertices in first:end that are next to all the anchors."""
    image, places, taken, size = scratch.image, scratch.places[step], scratch.taken, 0
    if first >= end:
        return 0
    if graph.width or not anchors:
        # Intersect the anchors' rows a word at a time, masking off the bits before `first` and from `end` on.
        last = (end - 1) >> 6
        allowed = ~uint64(0) << uint64(first & 63)
        for index in range(first >> 6, last + 1):
            word = allowed & ~taken[uint64(index)]
            allowed = ~uint64(0)
            rest = anchors
            word &= allowed >> uint64(-end & 63 if index == last else 0)
            while rest:
                word &= graph.rows[uint64(image[uint64(lowest_bit(rest))] * graph.width + index)]
                rest &= rest - 1
            if not listing:
                size += popcount(word)
                continue
            while word:
                places[uint64(size)] = 64 * index + lowest_bit(word)
                word &= word - uint64(1)
                size += 1
        scratch.effort[0] += (last + 1 - (first >> 6)) * (1 + popcount(anchors)) + size * listing
        return size

    # Degrees fall as labels rise, so the anchor with the highest label has the shortest list.
    shortest, rest = 0, anchors
    while rest:
        shortest = max(shortest, image[lowest_bit(rest)])
        rest &= rest - 1
    for slot in range(_seek(graph, shortest, first), graph.starts[shortest + 1]):
        vertex = int64(graph.neighbours[slot])
        if vertex >= end:
            break
        fits = not taken[vertex >> 6] >> uint64(vertex & 63) & uint64(1)
        rest = anchors
        while fits and rest:
            anchor = image[lowest_bit(rest)]
            rest &= rest - 1
            if anchor != shortest:
                found = _seek(graph, anchor, vertex)
                fits = found < graph.starts[anchor + 1] and graph.neighbours[found] == vertex
                scratch.effort[0] += 15
        places[uint64(size)] = vertex
        size += fits
        scratch.effort[0] += 3
    return size


@_helper
def _seek(graph: _Graph, vertex: int, wanted: int) -> int:
    """Return the slot of the first neighbour of `vertex` that is at least `wanted`."""
    slot, end = graph.starts[uint64(vertex)], graph.starts[uint64(vertex + 1)]
    while slot < end:
        middle = (slot + end) >> uint64(1)
        slot, end = (middle + uint64(1), end) if graph.neighbours[middle] < wanted else (slot, middle)
    return slot


@_helper
def _weighted(
    value: int, steps: NDArray, n_pins: int, weights: NDArray, base: int, modulus: int, image: NDArray
) -> int:
    """Multiply a value by the ways to map the trees that hang from the pins."""
    for pin in range(n_pins):
        if steps[pin].weight >= 0:
            value = _times(value, weights[steps[pin].weight, base + image[pin]], modulus)
    return value


@njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _complete(
    graph: _Graph, steps: NDArray, n_pins: int, weights: NDArray, base: int, modulus: int, scratch: Scratch
) -> int:
    """Count the ways to map the rest of the motif, given all its pins. The rest may land on the pins."""
    for pin in range(n_pins - 1):
        _flip(scratch.taken, scratch.image[pin])
    product = _weighted(uint64(1), steps, n_pins, weights, base, modulus, scratch.image)
    mean_degree = int64(graph.starts[graph.n] - graph.starts[0]) // graph.n
    # In a dense graph, intersecting two rows for each place beats walking the neighbours of each neighbour.
    is_dense = graph.width > 0 and mean_degree * mean_degree > graph.n * graph.width
    for step in range(n_pins, len(steps)):
        anchors = steps[step].anchors
        is_root = steps[step].parent < 0
        is_bare = steps[step].is_bare != 0
        if is_bare and is_dense and not is_root:
            continue  # its parent counts its places, below
        places = scratch.places[step]
        values = scratch.values[step]
        size = -1  # no places yet
        if anchors or is_dense:
            size = _common(graph, anchors, int64(0), graph.n, step, not (is_bare and is_root), scratch)
        if is_bare and is_root:
            total = uint64(size)
        else:
            for i in range(size):
                values[i] = 1
            for child in range(n_pins, step):
                if steps[child].parent != step:
                    continue
                if not (is_dense and steps[child].is_bare):
                    size = _spread(graph, child, step, size, is_dense, modulus, scratch)
                    continue
                for i in range(size):
                    scratch.image[step] = places[i]
                    around = steps[child].anchors | 1 << step
                    common = _common(graph, around, int64(0), graph.n, child, boolean(False), scratch)
                    values[i] = _times(values[i], uint64(common), modulus)
            total = uint64(0)
            scratch.sizes[step] = size
            for i in range(size):
                if steps[step].weight >= 0:
                    values[i] = _times(values[i], weights[steps[step].weight, base + places[i]], modulus)
                total += values[i]
            scratch.effort[0] += 15 + 3 * size
        if is_root or size == 0:
            product = _times(product, total, modulus)
        if size == 0:
            break
    for pin in range(n_pins - 1):
        _flip(scratch.taken, scratch.image[pin])
    return product


@_helper
def _spread(graph: _Graph, child: int, step: int, size: int, is_dense: bool, modulus: int, scratch: Scratch) -> int:
    """Multiply each value of `step` by the sum of its child's over the neighbours. Return its number of places.

    A size of -1 says that `step` has no places yet: it gets those that the child reaches.
    """
    sums = scratch.sums
    seen = scratch.seen
    places = scratch.places[step]
    values = scratch.values[step]
    reached = scratch.places[8]  # the spare row
    n_reached = uint64(0)
    for i in range(scratch.sizes[child]):
        vertex, value = scratch.places[child, i], scratch.values[child, i]
        start, end = graph.starts[vertex], graph.starts[vertex + uint64(1)]
        for slot in range(start, end):
            sums[graph.neighbours[slot]] += value
        # In a sparse graph, note which sums were touched, so that only those are cleared.
        for slot in range(start, start if is_dense else end):
            other = reached[n_reached] = graph.neighbours[slot]
            n_reached += uint64(seen[other] == 0)
            seen[other] = 1
        scratch.effort[0] += 10 + (int64(end - start) >> 1 if is_dense else 3 * int64(end - start))
    if size < 0:
        size = int64(n_reached)
        for i in range(size):
            places[i], values[i] = reached[i], 1
    for i in range(size):
        values[i] = _times(values[i], sums[places[i]], modulus)
    for i in range(graph.n if is_dense else 0):
        sums[i] = 0
    for i in range(n_reached):
        sums[reached[i]] = seen[reached[i]] = 0
    return size
