"""Sweeps over weighted graphs. Given the other weights, one weight has the base's law times exp(a polynomial)."""

from __future__ import annotations

import math
from typing import Any

from numba import njit, uint64

from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import is_raised
from ergmlab.sampling.stream import STEP, random_word, to_uniform

_kernel = kernel(_nrt=False, error_model="numpy")
_summing = kernel(_nrt=False, fastmath={"reassoc", "contract"})
_inline = njit(inline="always")

METROPOLIS, QUADRATIC_METROPOLIS, ATOMS, NORMAL, UNIFORM, POISSON, GEOMETRIC, GAMMA = range(8)
_SIZE = 9


@_summing
def _dot(matrix: Any, i: int, j: int) -> float:
    total = 0.0
    for k in range(matrix.shape[1]):
        total += matrix[i, k] * matrix[j, k]
    return total


@_summing
def _add_cycles(x: Any, i: int, j: int, cycle: float, walks: Any, poly: Any) -> None:
    """Add the terms of tr(x^4). `walks` is row i of x^2, as it would be with x_ij = 0."""
    paths = squares = 0.0
    for k in range(len(x)):
        paths += walks[k] * x[j, k]
        squares += x[j, k] * x[j, k]
    poly[1] += 8 * cycle * paths
    poly[2] += 4 * cycle * (walks[i] + squares)
    poly[4] += 2 * cycle


@_kernel
def _shift_walks(x: Any, i: int, j: int, change: float, walks: Any) -> None:
    """Keep row i of x^2 in step with a change of x_ij to or from 0. The matrix holds 0 there during the call."""
    for k in range(len(x)):
        walks[k] += change * x[j, k]


@_kernel
def _add_maps(x: Any, i: int, j: int, plan: Any, weight: float, scratch: Any, poly: Any) -> None:
    """Sum over the maps that send the plan's first edge to (i, j). One that uses the pair k times is met k times."""
    images, powers, products = scratch
    images[0], images[1], images[2] = i, j, -1
    powers[1], products[1] = 1, weight
    depth = 2
    while depth > 1:
        images[depth] += 1
        vertex = images[depth]
        if vertex == len(x):
            depth -= 1
            continue
        power, product = powers[depth - 1], products[depth - 1]
        for earlier in range(depth):
            if plan[depth] >> earlier & 1:
                other = images[earlier]
                if (vertex == i and other == j) or (vertex == j and other == i):
                    power += 1
                else:
                    product *= x[other, vertex]
        if depth == plan[_SIZE] - 1:
            poly[power] += product if power == 1 else product / power
        elif product != 0:
            powers[depth], products[depth] = power, product
            depth += 1
            images[depth] = -1


@_kernel
def _add_stars(stars: Any, degree: float, poly: Any) -> None:
    for k in range(3, len(stars)):
        term = stars[k]
        for power in range(k, 0, -1):
            poly[power] += term
            term *= degree * power / (k - power + 1)


@_kernel
def _start_row(x: Any, i: int, walks: Any) -> None:
    for k in range(len(x)):
        walks[k] = _dot(x, i, k)


@_summing
def _sum_rows(x: Any, degrees: Any) -> None:
    for i in range(len(x)):
        total = 0.0
        for j in range(len(x)):
            total += x[i, j]
        degrees[i] = total


@_inline
def _lift(x: Any, i: int, j: int, terms: Any, work: Any) -> None:
    """Set x_ij to 0, and write the exponent as a polynomial in x_ij."""
    stars, triangle, cycle, plans, weights = terms
    degrees, walks, poly, scratch = work
    old = x[i, j]
    x[i, j] = x[j, i] = 0.0
    degrees[i] -= old
    degrees[j] -= old
    poly[1] = 2 * (stars[1] + stars[2] * (degrees[i] + degrees[j]))
    poly[2] = 2 * stars[2]
    if triangle != 0:
        poly[1] += 6 * triangle * _dot(x, i, j)
    if len(poly) > 3:
        for power in range(3, len(poly)):
            poly[power] = 0.0
        _add_stars(stars, degrees[i], poly)
        _add_stars(stars, degrees[j], poly)
        if cycle != 0:
            _shift_walks(x, i, j, -old, walks)
            walks[i] -= old * old
            _add_cycles(x, i, j, cycle, walks, poly)
        for row in range(len(plans)):
            _add_maps(x, i, j, plans[row], weights[row], scratch, poly)


@_inline
def _lay(x: Any, i: int, j: int, new: float, terms: Any, work: Any) -> None:
    degrees, walks = work[0], work[1]
    if terms[2] != 0:
        _shift_walks(x, i, j, new, walks)
        walks[i] += new * new
    x[i, j] = x[j, i] = new
    degrees[i] += new
    degrees[j] += new


@_inline
def _value(poly: Any, weight: float) -> float:
    total = 0.0
    for power in range(len(poly) - 1, 0, -1):
        total = (total + poly[power]) * weight
    return total


@_kernel
def _draw_atom(poly: Any, law: Any, uniform: float) -> float:
    """Invert the distribution function, which keeps ordered chains in order. The law's last row is scratch."""
    top, total = -math.inf, 0.0
    for atom in range(law.shape[1]):
        law[2, atom] = law[1, atom] + _value(poly, law[0, atom])
        top = max(top, law[2, atom])
    for atom in range(law.shape[1]):
        total += math.exp(law[2, atom] - top)
        law[2, atom] = total
    atom = 0
    while atom < law.shape[1] - 1 and law[2, atom] < uniform * total:
        atom += 1
    return law[0, atom]


@_kernel
def _draw_poisson(mean: float, uniform: float) -> float:
    """Spend the uniform on the atoms, outwards from the mode."""
    up = down = mean // 1
    above = below = math.exp(up * math.log(mean) - mean - math.lgamma(up + 1) if up else -mean)
    uniform -= above
    while uniform > 0 and above + below > 1e-20:
        below *= down / mean
        down -= 1
        if uniform <= below:
            return down
        up += 1
        above *= mean / up
        uniform -= below + above
    return up


@_kernel
def _draw_tilted(family: int, first: float, second: float, tilt: float, uniform: float, noise: float) -> float:
    if family == UNIFORM:
        decay = abs(tilt) * (second - first)
        share = uniform if decay < 1e-17 else -math.log1p(uniform * math.expm1(-decay)) / decay
        return first + share * (second - first) if tilt < 0 else second - share * (second - first)
    if family == POISSON:
        return _draw_poisson(math.exp(first + tilt), uniform)
    if family == GEOMETRIC:
        return math.log(uniform) / (first + tilt) // 1
    return noise / (second - tilt)


@_inline
def _accepts(gain: float, uniform: float) -> bool:
    return uniform < 1 + gain or uniform < math.exp(gain)


@_kernel
def _quadratic_row(
    x: Any, i: int, degrees: Any, edge: float, star: float, triangle: float, proposals: Any, counter: Any
) -> int:
    """Update the pairs (i, j > i) of a model of edges, two-stars and triangles, with no polynomial in memory."""
    moves, degree = 0, degrees[i]
    for at in range(len(proposals)):
        j = uint64(i + 1 + at)
        old, new = x[i, j], proposals[at]
        slope = edge + star * (degree + (degrees[j] + new - old))
        if triangle != 0:
            slope += triangle * _dot(x, i, i + 1 + at)
        counter += STEP
        if _accepts(slope * (new - old), to_uniform(random_word(counter))):
            x[i, j] = x[j, i] = new
            degree += new - old
            degrees[j] += new - old
            moves += new != old
    degrees[i] = degree
    return moves


@_kernel
def sweep(
    states: Any, kept: Any, clock: Any, keys: Any, terms: Any, work: Any, family: int, law: Any, noise: Any, stop: Any
) -> int:
    """Run sweeps `first` to `last` on each state, storing it after every `thin`, and count the changes of weight.

    `noise` has a tilt for each sweep and a draw for each update: a proposal at that tilt, or a standard variate.
    """
    first, last, thin = clock
    tilts, draws = noise
    poly, moves, used = work[2], 0, 0
    for chain in range(len(states)):
        x, counter = states[chain], keys[chain]
        for done in range(first, last):
            _sum_rows(x, work[0])
            tilt = tilts[done - first]
            for i in range(len(x) - 1):
                if family == QUADRATIC_METROPOLIS and not is_raised(stop):
                    row, edge, star = draws[used : used + len(x) - 1 - i], terms[0][1], terms[0][2]
                    moves += _quadratic_row(x, i, work[0], 2 * edge - tilt, 2 * star, 6 * terms[1], row, counter)
                    used, counter = used + len(row), counter + uint64(len(row)) * STEP
                    continue
                if terms[2] != 0:
                    _start_row(x, i, work[1])
                for j in range(i + 1, len(x)):
                    if is_raised(stop):
                        return moves
                    old = x[i, j]
                    _lift(x, i, j, terms, work)
                    counter += STEP
                    uniform, new = to_uniform(random_word(counter)), draws[used] if len(draws) else 0.0
                    used += 1
                    if family == METROPOLIS:
                        gain = _value(poly, new) - _value(poly, old) - tilt * (new - old)
                        if not _accepts(gain, uniform):
                            new = old
                    elif family == NORMAL:
                        precision = law[0, 1] - 2 * poly[2]
                        new = (law[0, 0] * law[0, 1] + poly[1]) / precision + new / math.sqrt(precision)
                    elif family == ATOMS:
                        new = _draw_atom(poly, law, uniform)
                    else:
                        new = _draw_tilted(family, law[0, 0], law[0, 1], poly[1], uniform, new)
                    _lay(x, i, j, new, terms, work)
                    moves += new != old
            if (done + 1) % thin == 0:
                copy = kept[chain, done // thin]
                for i in range(len(x)):
                    for j in range(len(x)):
                        copy[i, j] = x[i, j]
    return moves


@_kernel
def fill_conditionals(x: Any, terms: Any, work: Any, found: Any) -> None:
    _sum_rows(x, work[0])
    pair = 0
    for i in range(len(x) - 1):
        if terms[2] != 0:
            _start_row(x, i, work[1])
        for j in range(i + 1, len(x)):
            old = x[i, j]
            _lift(x, i, j, terms, work)
            _lay(x, i, j, old, terms, work)
            for power in range(found.shape[1]):
                found[pair, power] = work[2][power + 1]
            pair += 1
