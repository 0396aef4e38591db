"""Sweeps over weighted graphs, held as symmetric matrices x.

An update takes the weight x_ij out of the matrix, writes the exponent as a polynomial in it, draws a new weight from
the base's law times exp(that polynomial), and puts it in. The strengths of the vertices, and for 4-cycles one row of
x^2, are kept in step, so that stars cost O(1) for each update, and triangles and 4-cycles O(n).

Parts that are not polynomials come in by a Metropolis step, whose proposal is that draw. The number of nonzero weights
is an exception on bases with atoms, where it only changes the mass at 0 and is drawn exactly.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

from numba import njit, uint64

from ergmlab._base.arrays import Floats, Integers
from ergmlab._base.jit import kernel
from ergmlab.graphs.counting.bits import is_raised
from ergmlab.sampling.compiling import SIZE_COLUMN, named_variant
from ergmlab.sampling.stream import STEP, random_word, to_uniform

_kernel = kernel(_nrt=False, error_model="numpy")
_summing = kernel(_nrt=False, fastmath={"reassoc", "contract"})  # sums may be reordered, and so vectorised
_inline = njit(inline="always")

# The ways to draw a weight.
METROPOLIS, ATOMS, NORMAL, UNIFORM, POISSON, GEOMETRIC, GAMMA = range(7)
# Bases on the whole numbers, where half the Metropolis proposals are steps of 1.
STEPPED_POISSON, STEPPED_GEOMETRIC = -1, -2


class Exponent(NamedTuple):
    """The parts of `WeightTables`, times the coefficients.

    The tables by pair run row by row, and are empty if they are all 0. A row of `powers` holds a power and its
    coefficient. A row of `transitive` tells whether twopath is min, combine is max and affect is min, and then holds
    the coefficient.
    """

    by_strength_power: Floats
    triangle: float
    four_cycle: float
    searches: Integers
    search_weights: Floats
    by_pair: Floats
    square: float
    nonzero: float
    by_nonzero_pair: Floats
    powers: Floats
    transitive: Floats


class Workspace(NamedTuple):
    """Scratch space. `two_paths` is the current row of x^2, and the last three hold a search's state at each depth."""

    strengths: Floats
    two_paths: Floats
    polynomial: Floats
    images: Integers
    powers: Integers
    products: Floats


@_summing
def _dot(matrix: Any, i: int, j: int) -> float:
    total = 0.0
    for k in range(matrix.shape[1]):
        total += matrix[i, k] * matrix[j, k]
    return total


@_summing
def _add_four_cycles(x: Any, i: int, j: int, coefficient: float, two_paths: Any, polynomial: Any) -> None:
    """Add the closed walks of length 4 that use the pair once, twice and four times. Both arrays have x_ij = 0."""
    three_paths = squares = 0.0
    for k in range(len(x)):
        three_paths += two_paths[k] * x[j, k]
        squares += x[j, k] * x[j, k]
    polynomial[1] += 8 * coefficient * three_paths
    polynomial[2] += 4 * coefficient * (two_paths[i] + squares)
    polynomial[4] += 2 * coefficient


@_kernel
def _shift_two_paths(x: Any, i: int, j: int, weight: float, sign: float, two_paths: Any) -> None:
    """Add a weight x_ij to row i of x^2, or with sign -1 take it out. The matrix holds 0 there during the call."""
    for k in range(len(x)):
        two_paths[k] += sign * weight * x[j, k]
    two_paths[i] += sign * weight * weight


@_kernel
def _add_maps(x: Any, i: int, j: int, search: Any, coefficient: float, work: Any, stop: Any) -> None:
    """Sum over the maps that send a search's first edge to (i, j), depth first.

    A map that uses the pair k times is met once for each, so it gives 1/k of its product each time.
    """
    images, powers, products, polynomial = work.images, work.powers, work.products, work.polynomial
    images[0] = i
    images[1] = j
    images[2] = -1
    powers[1] = 1
    products[1] = coefficient
    depth = 2
    while depth > 1:
        images[depth] += 1
        vertex = images[depth]
        if vertex == len(x):
            if is_raised(stop):
                return
            depth -= 1
            continue
        power = powers[depth - 1]
        product = products[depth - 1]
        for earlier in range(depth):
            if search[depth] >> earlier & 1:
                other = images[earlier]
                if (vertex == i and other == j) or (vertex == j and other == i):
                    power += 1
                else:
                    product *= x[other, vertex]
        if depth == search[SIZE_COLUMN] - 1:
            polynomial[power] += product if power == 1 else product / power
        elif product != 0:
            powers[depth] = power
            products[depth] = product
            depth += 1
            images[depth] = -1


@_kernel
def _add_high_powers(by_strength_power: Any, strength: float, polynomial: Any) -> None:
    """Add (strength + x_ij)^k for each k past 2, by the binomial theorem."""
    for k in range(3, len(by_strength_power)):
        term = by_strength_power[k]
        for power in range(k, 0, -1):
            polynomial[power] += term
            term *= strength * power / (k - power + 1)


@_kernel
def _start_row(x: Any, i: int, two_paths: Any) -> None:
    for k in range(len(x)):
        two_paths[k] = _dot(x, i, k)


@_summing
def _sum_rows(x: Any, strengths: Any) -> None:
    for i in range(len(x)):
        total = 0.0
        for j in range(len(x)):
            total += x[i, j]
        strengths[i] = total


@_inline
def _take_weight(x: Any, i: int, j: int, pair: int, exponent: Any, work: Any) -> float:
    """Take x_ij out and return it. Write the exponent's edges, two-stars and triangles as a polynomial in it."""
    by_power, triangle, by_pair = exponent.by_strength_power, exponent.triangle, exponent.by_pair
    strengths, polynomial = work.strengths, work.polynomial
    old = x[i, j]
    x[i, j] = x[j, i] = 0.0
    strengths[i] -= old
    strengths[j] -= old
    polynomial[1] = 2 * (by_power[1] + by_power[2] * (strengths[i] + strengths[j]))
    polynomial[2] = 2 * by_power[2] + exponent.square
    if len(by_pair):
        polynomial[1] += by_pair[pair]
    if triangle != 0:
        polynomial[1] += 6 * triangle * _dot(x, i, j)
    return old


@_inline
def _add_high_parts(x: Any, i: int, j: int, old: float, exponent: Any, work: Any, stop: Any) -> None:
    """Finish the polynomial of `_take_weight` with stars of three or more leaves, 4-cycles and searches."""
    by_power, four_cycle, searches = exponent.by_strength_power, exponent.four_cycle, exponent.searches
    strengths, two_paths, polynomial = work.strengths, work.two_paths, work.polynomial
    for power in range(3, len(polynomial)):
        polynomial[power] = 0.0
    _add_high_powers(by_power, strengths[i], polynomial)
    _add_high_powers(by_power, strengths[j], polynomial)
    if four_cycle != 0:
        _shift_two_paths(x, i, j, old, -1.0, two_paths)
        _add_four_cycles(x, i, j, four_cycle, two_paths, polynomial)
    for row in range(len(searches)):
        _add_maps(x, i, j, searches[row], exponent.search_weights[row], work, stop)


@_inline
def _put_weight(x: Any, i: int, j: int, new: float, strengths: Any) -> None:
    """Undo `_take_weight`, with a new weight."""
    x[i, j] = x[j, i] = new
    strengths[i] += new
    strengths[j] += new


@_inline
def _evaluate(polynomial: Any, weight: float) -> float:
    total = 0.0
    for power in range(len(polynomial) - 1, 0, -1):
        total = (total + polynomial[power]) * weight
    return total


@_kernel
def _draw_atom(polynomial: Any, nonzero: float, law: Any, uniform: float) -> float:
    """Invert the distribution function, which keeps ordered chains in order. The law's last row is scratch."""
    top = -math.inf
    for atom in range(law.shape[1]):
        law[2, atom] = law[1, atom] + _evaluate(polynomial, law[0, atom]) + nonzero * (law[0, atom] != 0)
        top = max(top, law[2, atom])
    total = 0.0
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
    mass_up = mass_down = math.exp(up * math.log(mean) - mean - math.lgamma(up + 1) if up else -mean)
    uniform -= mass_up
    while uniform > 0 and mass_up + mass_down > 1e-20:  # rounding can leave a little that no atom takes
        mass_down *= down / mean
        down -= 1
        if uniform <= mass_down:
            return down
        up += 1
        mass_up *= mean / up
        uniform -= mass_down + mass_up
    return up


@_kernel
def _draw_tilted(family: int, first: float, second: float, tilt: float, uniform: float, variate: float) -> float:
    """Draw from a tilt of the base, whose two parameters are given. A gamma law takes a standard `variate`."""
    if family == UNIFORM:  # an exponential law, cut off, that decays away from the favoured end
        decay = abs(tilt) * (second - first)
        share = uniform if decay < 1e-17 else -math.log1p(uniform * math.expm1(-decay)) / decay
        return first + share * (second - first) if tilt < 0 else second - share * (second - first)
    if family == POISSON:
        return _draw_poisson(math.exp(first + tilt), uniform)
    if family == GEOMETRIC:
        return math.log(uniform) / (first + tilt) // 1
    return variate / (second - tilt)


@_kernel
def _draw_with_zeros(family: int, log_rate: float, nonzero: float, uniform: float, second_uniform: float) -> float:
    """Draw from a tilted Poisson or geometric law with the mass of each nonzero value multiplied by e^nonzero."""
    rate = math.exp(log_rate)
    log_odds = rate + math.log(-math.expm1(-rate)) if family == POISSON else log_rate - math.log1p(-rate)
    chance = 1 / (1 + math.exp(-log_odds - nonzero))
    if uniform >= chance:
        return 0.0
    if family == GEOMETRIC:
        return 1 + math.log(second_uniform) / log_rate // 1
    # A Poisson process that is known to have a point: draw the time of the first, and count those after it.
    first_time = -math.log1p(uniform / chance * math.expm1(-rate))
    return 1 + _draw_poisson(max(rate - first_time, 1e-300), second_uniform)


@_inline
def _along(first: float, second: float, takes_min: float) -> float:
    return min(first, second) if takes_min else math.sqrt(first * second)


@_inline
def _combined(first: float, second: float, takes_max: float) -> float:
    return max(first, second) if takes_max else first + second


@_kernel
def _two_path_strength(x: Any, i: int, j: int, kind: Any) -> float:
    strength = 0.0
    for k in range(len(x)):
        strength = _combined(strength, _along(x[i, k], x[j, k], kind[0]), kind[1])
    return strength


@_kernel
def _transitive_gain(x: Any, i: int, j: int, old: float, new: float, kind: Any) -> float:
    """Return the rise in a transitive statistic when x_ij goes from old to new. The matrix holds 0 there."""
    strength = _two_path_strength(x, i, j, kind)
    gain = _along(new, strength, kind[2]) - _along(old, strength, kind[2])
    for k in range(len(x)):
        if x[i, k] == 0 or x[j, k] == 0:
            continue
        for end, middle in ((i, j), (j, i)):  # the pair (end, k) has a path through the other end
            others = _two_path_strength(x, end, k, kind)
            after = _combined(others, _along(new, x[middle, k], kind[0]), kind[1])
            before = _combined(others, _along(old, x[middle, k], kind[0]), kind[1])
            gain += _along(x[end, k], after, kind[2]) - _along(x[end, k], before, kind[2])
    return gain


@_kernel
def _other_gain(x: Any, i: int, j: int, old: float, new: float, nonzero: float, powers: Any, transitive: Any) -> float:
    """Return the rise in the parts that are not polynomials, when x_ij goes from old to new."""
    if new == old:
        return 0.0
    gain = nonzero * (int(new != 0) - int(old != 0))
    for row in range(len(powers)):
        gain += powers[row, 1] * (new ** powers[row, 0] - old ** powers[row, 0])
    for row in range(len(transitive)):
        gain += transitive[row, 3] * _transitive_gain(x, i, j, old, new, transitive[row])
    return gain


@_inline
def _nonzero_field(exponent: Any, pair: int) -> float:
    return exponent.nonzero + (exponent.by_nonzero_pair[pair] if len(exponent.by_nonzero_pair) else 0.0)


@_inline
def _accepts(gain: float, uniform: float) -> bool:
    return uniform < 1 + gain or uniform < math.exp(gain)  # 1 + gain <= e^gain spares most exponentials


@_inline
def _draw_conditional(family: int, law: Any, polynomial: Any, nonzero: float, uniform: float, variate: float) -> float:
    """Draw from the base times exp(the polynomial). Only a base with few atoms heeds `nonzero`."""
    if family == NORMAL:
        precision = law[0, 1] - 2 * polynomial[2]
        return (law[0, 0] * law[0, 1] + polynomial[1]) / precision + variate / math.sqrt(precision)
    if family == ATOMS:
        return _draw_atom(polynomial, nonzero, law, uniform)
    return _draw_tilted(family, law[0, 0], law[0, 1], polynomial[1], uniform, variate)


@_kernel
def _draw_with_other_parts(
    x: Any, i: int, j: int, pair: int, old: float, noise: Any, exponent: Any, polynomial: Any, family: int, law: Any
) -> float:
    """Return the next weight where the exponent is no polynomial. This uses the two counters after that in `noise`."""
    new, tilt, uniform, counter = noise
    second_uniform = to_uniform(random_word(counter + STEP))
    nonzero = _nonzero_field(exponent, pair)
    gain = 0.0
    if family < METROPOLIS and uniform < 0.5:
        new = old + 1 if uniform < 0.25 else old - 1
        if new < 0:
            return old
        upward_ratio = law[0, 0] - (math.log(max(old, new)) if family == STEPPED_POISSON else 0.0)
        gain = _evaluate(polynomial, new) - _evaluate(polynomial, old) + upward_ratio * (new - old)
    elif family <= METROPOLIS:
        gain = _evaluate(polynomial, new) - _evaluate(polynomial, old) - tilt * (new - old)
    else:
        if family in (POISSON, GEOMETRIC):
            new = _draw_with_zeros(family, law[0, 0] + polynomial[1], nonzero, uniform, second_uniform)
        else:
            new = _draw_conditional(family, law, polynomial, nonzero, uniform, new)
        nonzero = 0.0  # it was drawn exactly, or else the base has no atom at 0
    gain += _other_gain(x, i, j, old, new, nonzero, exponent.powers, exponent.transitive)
    return new if _accepts(gain, to_uniform(random_word(counter + STEP + STEP))) else old


@_kernel
def _quadratic_row(
    x: Any, i: int, strengths: Any, linear: float, star: float, triangle: float, proposals: Any, counter: Any
) -> int:
    """Update the pairs (i, j > i) of a model of edges, two-stars and triangles, with no polynomial in memory."""
    moves = 0
    strength = strengths[i]
    for step in range(len(proposals)):
        j = uint64(i + 1 + step)
        old = x[i, j]
        new = proposals[step]
        slope = linear + star * (strength + (strengths[j] + new - old))  # of the chord from the old weight to the new
        if triangle != 0:
            slope += triangle * _dot(x, i, i + 1 + step)
        counter += STEP
        if _accepts(slope * (new - old), to_uniform(random_word(counter))):
            x[i, j] = x[j, i] = new
            strength += new - old
            strengths[j] += new - old
            moves += new != old
    strengths[i] = strength
    return moves


@cache
def sweeper(is_quadratic_metropolis: bool, has_high_parts: bool, has_other_parts: bool, is_backward: bool) -> Any:
    """Return the kernel that runs sweeps `first` to `last`, stores each state after every `thin`, and counts moves.

    `noise` has a tilt for each sweep and a draw for each update: a proposal at that tilt, or a standard variate. Only
    the loop that the model needs is compiled: `_quadratic_row`, or the general one with or without `_add_high_parts`
    and `_draw_with_other_parts`.
    """

    def sweep(
        states: Any,
        kept: Any,
        sweeps: Any,
        keys: Any,
        exponent: Any,
        work: Any,
        family: int,
        law: Any,
        noise: Any,
        stop: Any,
    ) -> int:
        first, last, thin = sweeps
        tilts, draws = noise
        strengths, two_paths, polynomial = work.strengths, work.two_paths, work.polynomial
        moves = used = 0
        for chain in range(len(states)):
            x = states[chain]
            counter = keys[chain]
            for done in range(first, last):
                _sum_rows(x, strengths)  # afresh, so that rounding errors do not pile up
                tilt = tilts[done - first]
                for row in range(len(x) - 1):
                    i = len(x) - 2 - row if is_backward else row
                    if is_raised(stop):
                        return moves
                    if is_quadratic_metropolis:
                        proposals = draws[used : used + len(x) - 1 - i]
                        linear = 2 * exponent.by_strength_power[1] - tilt
                        star = 2 * exponent.by_strength_power[2]
                        moves += _quadratic_row(
                            x, i, strengths, linear, star, 6 * exponent.triangle, proposals, counter
                        )
                        used += len(proposals)
                        counter += uint64(len(proposals)) * STEP
                        continue
                    if has_high_parts and exponent.four_cycle != 0:
                        _start_row(x, i, two_paths)
                    for column in range(i + 1, len(x)):
                        j = len(x) + i - column if is_backward else column
                        pair = i * len(x) + j - (i + 1) * (i + 2) // 2
                        old = _take_weight(x, i, j, pair, exponent, work)
                        if has_high_parts:
                            _add_high_parts(x, i, j, old, exponent, work, stop)
                        counter += STEP
                        uniform = to_uniform(random_word(counter))
                        new = draws[used] if len(draws) else 0.0
                        used += 1
                        if has_other_parts:
                            proposal = (new, tilt, uniform, counter)
                            new = _draw_with_other_parts(
                                x, i, j, pair, old, proposal, exponent, polynomial, family, law
                            )
                            counter += STEP + STEP
                        elif family == METROPOLIS:
                            gain = _evaluate(polynomial, new) - _evaluate(polynomial, old) - tilt * (new - old)
                            if not _accepts(gain, uniform):
                                new = old
                        else:
                            new = _draw_conditional(family, law, polynomial, 0.0, uniform, new)
                        if has_high_parts and exponent.four_cycle != 0:
                            _shift_two_paths(x, i, j, new, 1.0, two_paths)
                        _put_weight(x, i, j, new, strengths)
                        moves += new != old
                if (done + 1) % thin == 0:
                    copy = kept[chain, done // thin]
                    for i in range(len(x)):
                        for j in range(len(x)):
                            copy[i, j] = x[i, j]
        return moves

    return _kernel(named_variant(sweep, is_quadratic_metropolis, has_high_parts, has_other_parts, is_backward))


@_kernel
def fill_conditionals(x: Any, exponent: Any, work: Any, found: Any, stop: Any) -> None:
    """Store the polynomial of each pair i < j, from the first power up."""
    _sum_rows(x, work.strengths)
    pair = 0
    for i in range(len(x) - 1):
        if is_raised(stop):
            return
        if exponent.four_cycle != 0:
            _start_row(x, i, work.two_paths)
        for j in range(i + 1, len(x)):
            old = _take_weight(x, i, j, pair, exponent, work)
            _add_high_parts(x, i, j, old, exponent, work, stop)
            if exponent.four_cycle != 0:
                _shift_two_paths(x, i, j, old, 1.0, work.two_paths)
            _put_weight(x, i, j, old, work.strengths)
            for power in range(found.shape[1]):
                found[pair, power] = work.polynomial[power + 1]
            pair += 1


@_kernel
def fill_other_changes(x: Any, exponent: Any, weights: Any, found: Any, stop: Any) -> None:
    """Store the rise in the parts that are not polynomials, as each pair i < j goes from 0 to each of its `weights`."""
    pair = 0
    for i in range(len(x) - 1):
        for j in range(i + 1, len(x)):
            if is_raised(stop):
                return
            old = x[i, j]
            x[i, j] = x[j, i] = 0.0
            nonzero = _nonzero_field(exponent, pair)
            for place in range(weights.shape[1]):
                new = weights[pair, place]
                found[pair, place] = _other_gain(x, i, j, 0.0, new, nonzero, exponent.powers, exponent.transitive)
            x[i, j] = x[j, i] = old
            pair += 1
