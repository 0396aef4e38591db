"""The compiled loops of the sparse chains, whose moves `dynamics` describes.

A graph is a list of edges beside a list of neighbours for each vertex. The lists of neighbours lie in one pool, each
with some room to grow; one that is full moves to the end of the pool. A chain that runs out of room returns, and its
caller loads the graph into larger arrays. A pair's field, the log odds of its edge, is always found with that edge
taken out.

Mispredicted branches would take most of the time, as lists are short and of every length. So a list is read four
entries at a time, and its spare room holds the vertex n, which stands for none.

The kernels allocate nothing, and so are compiled without reference counts. Indices are unsigned, which spares numba's
test for negative ones. All the kernels share this file, because numba's cache does not notice edits to another.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import is_raised
from ergmlab.sampling.compiling import KIND_COLUMN, SIZE_COLUMN, named_variant
from ergmlab.sampling.stream import STEP, random_word, to_index, to_uniform
from ergmlab.terms.searches import SearchKind

_kernel = kernel(_nrt=False, error_model="numpy")
# Only other kernels call these, so they need no wrappers for Python, which would take longer to compile than they do.
_part = kernel(_nrt=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)
_large_part = kernel(_nrt=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)

Unsigned = NDArray[np.uint32]

TOGGLE, MOVE, SWAP = range(3)
"""The moves for a free number of edges, for a fixed one, and for fixed degrees."""

_ONE = np.uint64(1)
_TWO = np.uint64(2)
_ABSENT, _PRESENT = np.False_, np.True_  # numba would compile a function anew for each of Python's own
_CHUNK = np.uint64(4)
_LAST_STAMP = np.uint64(0xFFFF)  # marks have 16 bits, so that they stay in the cache
_WORDS_PER_STEP = np.uint64(8)
_CLIQUES = int(SearchKind.CLIQUES)
_START, _DEGREE, _ROOM, _CLASS = map(np.uint64, range(4))  # a vertex's four entries in `Graph.vertices`
N_EDGES, N_FIXED, _POOL_USED, _STAMP = map(np.uint64, range(4))  # the entries of `Graph.counts`


class Graph(NamedTuple):
    """Entries 2k and 2k + 1 of `ends` are the ends of edge k, and the edges that may not move come first.

    Entry 2v of `marks` holds the present stamp if v is a neighbour of a pair's first end, and 2v + 1 of its second.
    """

    ends: Unsigned
    vertices: Unsigned
    pool: Unsigned
    marks: NDArray[np.uint16]
    counts: NDArray[np.uint64]


class LocalFields(NamedTuple):
    """The parts of a pair's field that depend on the graph. A table that is all 0 is empty, apart from the first two.

    `by_shared` is by the pair's own shared partners. `edge_rises` is the gain when another edge goes from s shared
    partners to s + 1, and `pair_rises` the same for any other pair.
    """

    by_degree: Floats
    by_shared: Floats
    edge_rises: Floats
    pair_rises: Floats


class Searches(NamedTuple):
    """The `search_rows` of a model, their coefficients, and scratch space."""

    rows: Integers
    weights: Floats
    path: Integers


class Pairs(NamedTuple):
    """The parts of `PairFields`, with the chance that a guided proposal is a given pair.

    A row of `by_classes` or `by_list` holds a part of the field and a part of that chance. The listed pairs with the
    lower end i are those from ``list_starts[i]`` on, and `unlisted` is the field's part for all others. A row of
    `distances` holds a factor and a power, and then the positions.
    """

    n_classes: np.uint64
    by_classes: Floats
    by_vertex: Floats
    distances: Floats
    list_starts: Integers
    list_highs: Unsigned
    by_list: Floats
    unlisted: float


class Proposals(NamedTuple):
    """The chances of a removal and of a closing proposal, and Walker's alias table of the cells for a guided one."""

    removal_share: float
    closing_share: float
    thresholds: Floats
    aliases: Unsigned
    runs: Unsigned
    members: Unsigned


@_part
def _entry(vertex: Any, column: Any) -> Any:
    return (uint64(vertex) << _TWO) + column


@_part
def _neighbours(graph: Any, vertex: Any) -> Any:
    """Return where a vertex's neighbours start and stop in the pool."""
    start = uint64(graph.vertices[_entry(vertex, _START)])
    return start, start + graph.vertices[_entry(vertex, _DEGREE)]


@_part
def _degree(graph: Any, vertex: Any) -> Any:
    return uint64(graph.vertices[_entry(vertex, _DEGREE)])


@_part
def _nobody(graph: Any) -> Any:
    return uint64(len(graph.vertices)) >> _TWO


@_part
def _append(graph: Any, vertex: Any, neighbour: Any) -> None:
    vertices, pool = graph.vertices, graph.pool
    start, stop = _neighbours(graph, vertex)
    degree = stop - start
    if degree == vertices[_entry(vertex, _ROOM)]:
        new_start = graph.counts[_POOL_USED]
        for place in range(degree):
            pool[new_start + place] = pool[start + place]
            pool[new_start + degree + place] = _nobody(graph)
        vertices[_entry(vertex, _START)] = new_start
        vertices[_entry(vertex, _ROOM)] = _TWO * degree
        graph.counts[_POOL_USED] += _TWO * degree
        stop = new_start + degree
    pool[stop] = neighbour
    vertices[_entry(vertex, _DEGREE)] = degree + _ONE


@_part
def _drop(graph: Any, vertex: Any, neighbour: Any) -> None:
    start, stop = _neighbours(graph, vertex)
    pool = graph.pool
    last = pool[stop - _ONE]
    chunk = start
    while chunk < stop:
        for offset in range(_CHUNK):
            pool[chunk + offset] = last if pool[chunk + offset] == neighbour else pool[chunk + offset]
        chunk += _CHUNK
    pool[stop - _ONE] = _nobody(graph)
    graph.vertices[_entry(vertex, _DEGREE)] = stop - start - _ONE


@_part
def _link(graph: Any, i: Any, j: Any) -> None:
    _append(graph, i, j)
    _append(graph, j, i)


@_part
def _unlink(graph: Any, i: Any, j: Any) -> None:
    _drop(graph, i, j)
    _drop(graph, j, i)


@_part
def _add_edge(graph: Any, i: Any, j: Any) -> None:
    place = _TWO * graph.counts[N_EDGES]
    graph.ends[place] = i
    graph.ends[place + _ONE] = j
    graph.counts[N_EDGES] += _ONE
    _link(graph, i, j)


@_part
def _take_edge(graph: Any, word: Any) -> Any:
    """Remove a uniform one of the edges that may move, and return its ends."""
    ends, counts = graph.ends, graph.counts
    place = _TWO * (counts[N_FIXED] + to_index(word, counts[N_EDGES] - counts[N_FIXED]))
    i = uint64(ends[place])
    j = uint64(ends[place + _ONE])
    counts[N_EDGES] -= _ONE
    ends[place] = ends[_TWO * counts[N_EDGES]]
    ends[place + _ONE] = ends[_TWO * counts[N_EDGES] + _ONE]
    _unlink(graph, i, j)
    return i, j


@_kernel
def load(graph: Any, classes: Any, low: Any, high: Any) -> None:
    """Put edges in a graph whose arrays are zeros. They take at most 2 entries of the pool each, and a vertex 5."""
    vertices = graph.vertices
    for edge in range(len(low)):
        vertices[_entry(uint64(low[edge]), _ROOM)] += 1
        vertices[_entry(uint64(high[edge]), _ROOM)] += 1
    for vertex in range(uint64(len(classes))):
        room = (vertices[_entry(vertex, _ROOM)] + 5) // 4 * 4  # whole chunks, with two spare entries or more
        vertices[_entry(vertex, _START)] = graph.counts[_POOL_USED]
        vertices[_entry(vertex, _ROOM)] = room
        vertices[_entry(vertex, _CLASS)] = classes[vertex]
        for _ in range(room):
            graph.pool[graph.counts[_POOL_USED]] = len(classes)
            graph.counts[_POOL_USED] += _ONE
    for edge in range(len(low)):
        _add_edge(graph, uint64(low[edge]), uint64(high[edge]))


@_large_part
def _write_sorted(graph: Any, cursors: Any, record: Any, first: Any) -> Any:
    """Write the edges in the order of an `EdgeTable`, from the column `first` on, and return where they stop.

    The higher ends are visited in order, and each is put at the cursor of its lower end. To avoid a branch, any other
    entry of a list is written too, to a spare last column.
    """
    n = _nobody(graph)
    for i in range(n):
        cursors[i] = first
        chunk, stop = _neighbours(graph, i)
        first += stop - chunk
        while True:
            for offset in range(_CHUNK):
                first -= uint64(graph.pool[chunk + offset] < i)
            chunk += _CHUNK
            if chunk >= stop:
                break
    spare = uint64(record.shape[1] - 1)
    for j in range(n):
        chunk, stop = _neighbours(graph, j)
        while True:
            for offset in range(_CHUNK):
                i = uint64(graph.pool[chunk + offset])
                cursor = cursors[i]
                column = cursor if i < j else spare
                record[0, column] = i
                record[1, column] = j
                cursors[i] = cursor + uint64(i < j)
            chunk += _CHUNK
            if chunk >= stop:
                break
    return first


@_part
def _new_stamp(graph: Any) -> Any:
    """Return a number that no mark holds."""
    if graph.counts[_STAMP] == _LAST_STAMP:
        graph.counts[_STAMP] = 0
        for place in range(len(graph.marks)):
            graph.marks[place] = 0
    graph.counts[_STAMP] += _ONE
    return graph.counts[_STAMP]


@_part
def _mark(graph: Any, vertex: Any, side: Any, stamp: Any) -> None:
    chunk, stop = _neighbours(graph, vertex)
    while True:
        for offset in range(_CHUNK):
            graph.marks[_TWO * graph.pool[chunk + offset] + side] = stamp
        chunk += _CHUNK
        if chunk >= stop:
            break
    graph.marks[_TWO * _nobody(graph) + side] = 0


@_part
def _n_marked(graph: Any, vertex: Any, stamp: Any) -> Any:
    """Return the partners that a vertex shares with the first end of the marked pair, and with the second."""
    with_first = with_second = uint64(0)
    chunk, stop = _neighbours(graph, vertex)
    while True:
        for offset in range(_CHUNK):
            with_first += uint64(graph.marks[_TWO * graph.pool[chunk + offset]] == stamp)
            with_second += uint64(graph.marks[_TWO * graph.pool[chunk + offset] + _ONE] == stamp)
        chunk += _CHUNK
        if chunk >= stop:
            return with_first, with_second


@_part
def _local_field(graph: Any, local: Any, i: Any, j: Any) -> Any:
    """Return the field from degrees and shared partners, or -inf if i and j are equal or adjacent.

    Return too the sum of 1 / (degree - 1) over their shared partners, to which the chance of a closing proposal is
    proportional.
    """
    stamp = _new_stamp(graph)
    _mark(graph, i, uint64(0), stamp)
    if i == j or graph.marks[_TWO * j] == stamp:
        return -math.inf, 0.0
    start, stop = _neighbours(graph, j)
    n_shared = _n_marked(graph, j, stamp)[0]
    field = local.by_degree[_degree(graph, i)] + local.by_degree[stop - start] + local.by_shared[n_shared]
    closing = 0.0
    if n_shared == 0 and len(local.pair_rises) == 0:
        return field, closing
    _mark(graph, j, _ONE, stamp)
    for place in range(start, stop):
        k = uint64(graph.pool[place])
        is_shared = graph.marks[_TWO * k] == stamp
        if is_shared:
            closing += 1 / (int64(_degree(graph, k)) - 1)
        if (is_shared and len(local.edge_rises)) or len(local.pair_rises):
            with_i, with_j = _n_marked(graph, k, stamp)
            if is_shared and len(local.edge_rises):
                field += local.edge_rises[with_i] + local.edge_rises[with_j]
            if len(local.pair_rises):
                field += local.pair_rises[with_i]
    if len(local.pair_rises):
        start, stop = _neighbours(graph, i)
        for place in range(start, stop):
            field += local.pair_rises[_n_marked(graph, uint64(graph.pool[place]), stamp)[1]]
    return field, closing


@_part
def _are_adjacent(graph: Any, i: Any, j: Any) -> bool:
    start, stop = _neighbours(graph, i)
    while start < stop and graph.pool[start] != j:
        start += _ONE
    return start < stop


@_large_part
def _searched_field(graph: Any, searches: Any, i: Any, j: Any, stop_flag: Any) -> float:
    """Return the field from the injective maps that send each search's first two vertices to i and j.

    The search is depth first. A vertex's candidates are the neighbours of an earlier neighbour's image, or all vertices
    if it has none. The rows of `path` hold, for each depth, the image and the number of candidates tried.
    """
    images, tried = searches.path[0], searches.path[1]
    images[0] = i
    images[1] = j
    field = 0.0
    for row in range(len(searches.rows)):
        search = searches.rows[row]
        depth = 2
        tried[depth] = 0
        while depth > 1 and not is_raised(stop_flag):
            anchor = depth - 1
            while anchor >= 0 and not search[depth] >> anchor & 1:
                anchor -= 1
            if anchor < 0:
                start, stop = uint64(0), _nobody(graph)
            else:
                start, stop = _neighbours(graph, uint64(images[anchor]))
            place = start + uint64(tried[depth])
            if place == stop:
                depth -= 1
                continue
            tried[depth] += 1
            vertex = int64(place) if anchor < 0 else int64(graph.pool[place])
            # The other vertices of a clique ascend, so that it is found once.
            fits = search[KIND_COLUMN] != _CLIQUES or depth == 2 or vertex > images[depth - 1]
            for earlier in range(depth):
                fits = fits and vertex != images[earlier]
                if fits and earlier < anchor and search[depth] >> earlier & 1:
                    fits = _are_adjacent(graph, uint64(images[earlier]), uint64(vertex))
            if fits and depth == search[SIZE_COLUMN] - 1:
                field += searches.weights[row]
            elif fits:
                images[depth] = vertex
                depth += 1
                tried[depth] = 0
    return field


@_part
def _pair_field(graph: Any, pairs: Any, i: Any, j: Any) -> Any:
    """Return the field's part by pair, and the chance that a guided proposal is this pair."""
    cell = graph.vertices[_entry(i, _CLASS)] * pairs.n_classes + graph.vertices[_entry(j, _CLASS)]
    field = pairs.by_classes[cell, 0]
    chance = pairs.by_classes[cell, 1]
    if len(pairs.by_vertex):
        field += pairs.by_vertex[i] + pairs.by_vertex[j]
    for row in range(len(pairs.distances)):
        distance = abs(pairs.distances[row, _TWO + i] - pairs.distances[row, _TWO + j])
        power = pairs.distances[row, 1]
        field += pairs.distances[row, 0] * (distance if power == 1 else distance**power)
    if len(pairs.list_starts):
        left = pairs.list_starts[min(i, j)]
        right = stop = pairs.list_starts[min(i, j) + _ONE]
        while left < right:
            middle = (left + right) >> 1
            if pairs.list_highs[middle] < max(i, j):
                left = middle + 1
            else:
                right = middle
        if left < stop and pairs.list_highs[left] == max(i, j):
            return field + pairs.by_list[left, 0], chance + pairs.by_list[left, 1]
        field += pairs.unlisted
    return field, chance


@_part
def _other_neighbour(graph: Any, vertex: Any, excluded: Any, word: Any) -> Any:
    """Return a uniform neighbour other than `excluded`, which must be one. If there is none, return that one."""
    start, stop = _neighbours(graph, vertex)
    found = uint64(graph.pool[start + to_index(word, stop - start - _ONE)])
    return uint64(graph.pool[stop - _ONE]) if found == excluded else found


@_part
def _any_neighbour(graph: Any, vertex: Any, word: Any) -> Any:
    start, stop = _neighbours(graph, vertex)
    return uint64(graph.pool[start + to_index(word, stop - start)])


@_part
def _propose(graph: Any, proposals: Any, is_closing: bool, counter: Any) -> Any:
    """Return a pair to join, from the words 2 to 5 of the step. Equal ends mean that there is none."""
    first_word = random_word(counter + _TWO * STEP)
    second_word = random_word(counter + uint64(3) * STEP)
    if is_closing:
        if graph.counts[N_EDGES] == 0:
            return uint64(0), uint64(0)
        place = to_index(first_word, _TWO * graph.counts[N_EDGES])
        i = uint64(graph.ends[place])
        return i, _other_neighbour(graph, uint64(graph.ends[place ^ _ONE]), i, second_word)
    cell = to_index(first_word, uint64(len(proposals.aliases)))
    alias = uint64(proposals.aliases[cell])
    cell = cell if to_uniform(second_word) < proposals.thresholds[cell] else alias
    runs = proposals.runs
    first = runs[cell, 0] + to_index(random_word(counter + uint64(4) * STEP), uint64(runs[cell, 1]))
    second = runs[cell, 2] + to_index(random_word(counter + uint64(5) * STEP), uint64(runs[cell, 3]))
    return uint64(proposals.members[first]), uint64(proposals.members[second])


@_part
def _weigh(graph: Any, local: Any, searches: Any, pairs: Any, i: Any, j: Any, stop: Any) -> Any:
    """Return a pair's field, its chance as a guided proposal, and its sum for a closing one."""
    field, chance = _pair_field(graph, pairs, i, j)
    local_field, closing = _local_field(graph, local, i, j)
    field += local_field
    if searches is not None:  # numba settles this by the type, and so compiles no search for a model without one
        field += _searched_field(graph, searches, i, j, stop) if field > -math.inf else 0.0
    return field, chance, closing


@_part
def _joining_chance(graph: Any, proposals: Any, guided: float, closing: float) -> float:
    """Return the chance that a step proposes to join a pair."""
    guided_share = 1 - proposals.removal_share - proposals.closing_share
    return guided_share * guided + proposals.closing_share * closing / max(int64(graph.counts[N_EDGES]), 1)


@_part
def _toggle(graph: Any, local: Any, searches: Any, pairs: Any, proposals: Any, counter: Any, stop: Any) -> bool:
    """Propose to add an edge or to remove one, and tell whether that was done."""
    choice = to_uniform(random_word(counter))
    is_removal = choice < proposals.removal_share
    if not is_removal:
        i, j = _propose(graph, proposals, 1 - choice < proposals.closing_share, counter)
    elif graph.counts[N_EDGES] > graph.counts[N_FIXED]:
        i, j = _take_edge(graph, random_word(counter + _TWO * STEP))
    else:
        return False
    field, guided, closing = _weigh(graph, local, searches, pairs, i, j, stop)
    # An addition is accepted with the chance back / forth, and a removal with the inverse.
    n_removable = int64(graph.counts[N_EDGES] - graph.counts[N_FIXED]) + 1
    forth = _joining_chance(graph, proposals, guided, closing) * n_removable
    back = proposals.removal_share * math.exp(field)
    uniform = to_uniform(random_word(counter + STEP))
    is_edge = uniform * back >= forth if is_removal else uniform * forth < back
    if is_edge:
        _add_edge(graph, i, j)
    return is_edge != is_removal


@_part
def _move(graph: Any, local: Any, searches: Any, pairs: Any, proposals: Any, counter: Any, stop: Any) -> bool:
    """Remove an edge, and put it back there or on a proposed pair. Tell whether it moved."""
    if graph.counts[N_EDGES] == graph.counts[N_FIXED]:
        return False
    i, j = _take_edge(graph, random_word(counter + uint64(6) * STEP))
    k, m = _propose(graph, proposals, to_uniform(random_word(counter)) < proposals.closing_share, counter)
    old_field, guided, closing = _weigh(graph, local, searches, pairs, i, j, stop)
    old_chance = _joining_chance(graph, proposals, guided, closing)
    new_field, guided, closing = _weigh(graph, local, searches, pairs, k, m, stop)
    new_chance = _joining_chance(graph, proposals, guided, closing)
    is_accepted = to_uniform(random_word(counter + STEP)) * new_chance < old_chance * math.exp(new_field - old_field)
    _add_edge(graph, k if is_accepted else i, m if is_accepted else j)
    return is_accepted and (min(i, j) != min(k, m) or max(i, j) != max(k, m))


@_large_part  # six inlined copies would compile slowly
def _weigh_for_swap(graph: Any, local: Any, searches: Any, pairs: Any, i: Any, j: Any, stop: Any) -> Any:
    """Return a pair's field, and the chance that a walk of two steps from i ends at j."""
    field, _, closing = _weigh(graph, local, searches, pairs, i, j, stop)
    return field, closing / max(int64(_degree(graph, i)), 1)


@_large_part
def _set_pair(graph: Any, i: Any, j: Any, is_edge: bool) -> None:
    if is_edge:
        _link(graph, i, j)
    else:
        _unlink(graph, i, j)


@_part
def _swap(graph: Any, local: Any, searches: Any, pairs: Any, proposals: Any, counter: Any, stop: Any) -> bool:
    """Propose that the edges a-b and c-d become a-d and c-b, and tell whether they did.

    The list of ends is not kept up. It only serves to draw vertices in proportion to their fixed degrees.
    """
    n_ends = _TWO * graph.counts[N_EDGES]
    if n_ends == 0:
        return False
    a = uint64(graph.ends[to_index(random_word(counter + _TWO * STEP), n_ends)])
    b = _any_neighbour(graph, a, random_word(counter + uint64(3) * STEP))
    word = random_word(counter + uint64(4) * STEP)
    if to_uniform(random_word(counter)) < proposals.closing_share:
        between = _other_neighbour(graph, a, b, word)
        d = _other_neighbour(graph, between, a, random_word(counter + uint64(5) * STEP)) if between != b else a
    else:
        d = uint64(graph.ends[to_index(word, n_ends)])
    c = _any_neighbour(graph, d, random_word(counter + uint64(6) * STEP))
    if d in (a, b) or c in (a, b) or _are_adjacent(graph, a, d) or _are_adjacent(graph, c, b):
        return False
    _set_pair(graph, a, b, _ABSENT)
    gain = -_weigh_for_swap(graph, local, searches, pairs, a, b, stop)[0]
    walk_forth = _weigh_for_swap(graph, local, searches, pairs, a, d, stop)[1]
    _set_pair(graph, c, d, _ABSENT)
    gain -= _weigh_for_swap(graph, local, searches, pairs, c, d, stop)[0]
    gain += _weigh_for_swap(graph, local, searches, pairs, c, b, stop)[0]
    _set_pair(graph, c, b, _PRESENT)
    gain += _weigh_for_swap(graph, local, searches, pairs, a, d, stop)[0]
    walk_back = _weigh_for_swap(graph, local, searches, pairs, a, b, stop)[1]
    # The chances of drawing d and c once a-b is chosen, and of drawing b and c once a-d is. Each lacks an edge now.
    at_random = (1 - proposals.closing_share) / int64(n_ends)
    forth = at_random + proposals.closing_share * walk_forth / (int64(_degree(graph, d)) + 1)
    back = at_random + proposals.closing_share * walk_back / int64(_degree(graph, b))
    if to_uniform(random_word(counter + STEP)) * forth < back * math.exp(gain):
        _set_pair(graph, a, d, _PRESENT)
        return True
    _set_pair(graph, c, b, _ABSENT)
    _set_pair(graph, c, d, _PRESENT)
    _set_pair(graph, a, b, _PRESENT)
    return False


@cache
def runner(move: int) -> Any:
    """Return the kernel that takes the steps `first` to `last` of a chain, or as many as it has room for.

    It writes the graph to `record` after every `interval` steps and when it ends, with the end of each in `offsets`.
    It returns the next step, the number of graphs written and the number of moves.
    """

    def run(graph: Any, local: Any, searches: Any, pairs: Any, proposals: Any, steps: Any, out: Any, stop: Any) -> Any:
        key, step, last, interval = steps
        record, offsets, cursors = out
        # Each of a step's two lists can move to a room of twice its length, which is below n.
        pool_limit = uint64(len(graph.pool)) - uint64(4) * _nobody(graph)
        edge_limit = uint64(len(graph.ends) // 2)
        n_written = n_moves = 0
        has_room = True
        while has_room and step < last:
            next_record = step + interval - step % interval
            while has_room and step < next_record:
                counter = key + uint64(step) * _WORDS_PER_STEP * STEP
                if move == TOGGLE:
                    n_moves += _toggle(graph, local, searches, pairs, proposals, counter, stop)
                elif move == MOVE:
                    n_moves += _move(graph, local, searches, pairs, proposals, counter, stop)
                else:
                    n_moves += _swap(graph, local, searches, pairs, proposals, counter, stop)
                step += 1
                has_room = graph.counts[N_EDGES] < edge_limit and graph.counts[_POOL_USED] <= pool_limit
                has_room &= not is_raised(stop)
            offsets[n_written + 1] = _write_sorted(graph, cursors, record, offsets[n_written])
            n_written += 1
        return step, n_written, n_moves

    return _kernel(named_variant(run, move))


@_kernel
def fill_fields(graph: Any, local: Any, searches: Any, low: Any, high: Any, fields: Any, stop: Any) -> None:
    """Store the part of some pairs' fields that depends on the graph."""
    for pair in range(len(low)):
        if is_raised(stop):
            return
        i = uint64(low[pair])
        j = uint64(high[pair])
        is_edge = _are_adjacent(graph, i, j)
        if is_edge:
            _unlink(graph, i, j)
        fields[pair] = _local_field(graph, local, i, j)[0]
        if searches is not None:
            fields[pair] += _searched_field(graph, searches, i, j, stop)
        if is_edge:
            _link(graph, i, j)


@_kernel
def fill_aliases(thresholds: Any, aliases: Any, order: Any) -> None:
    """Turn weights whose mean is 1 into an alias table. `order` has the light ones first, and `aliases` counts up."""
    light = 0
    heavy = len(order) - 1
    spent = -1  # a heavy entry that has given so much that it is now light
    while light < heavy or (spent >= 0 and light == heavy):
        taker = spent if spent >= 0 else int64(order[light])
        light += spent < 0
        giver = order[heavy]
        aliases[taker] = giver
        thresholds[giver] -= 1 - thresholds[taker]
        spent = -1
        if thresholds[giver] < 1:
            spent = int64(giver)
            heavy -= 1
