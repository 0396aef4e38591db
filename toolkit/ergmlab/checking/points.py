"""The points at which a claim is tried.

Simple points, such as 1/2, make readable counterexamples. Typical points avoid special values, so that whatever
happens there happens on a whole region. Then each symbol in turn is swept through its special values, while the others
take typical ones: towards each end of its range, across the thresholds of the formulas, and through the first
integers. The corners of the domain come last.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain, count, islice, pairwise, product, zip_longest
from typing import NamedTuple

import sympy
from flint import arb

from ergmlab._base.arguments import to_fraction, to_sympy
from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import exact_value
from ergmlab._numerics.breakpoints import inner_polynomials
from ergmlab.checking.domain import Axis, Domain, Point, complexity
from ergmlab.checking.evaluation.compiler import compiled, value_of
from ergmlab.checking.evaluation.landmarks import MAX_DEGREE, Landmarks
from ergmlab.checking.evaluation.values import Unresolved, real_part
from ergmlab.errors import InputError

SWITCHES = (sympy.Piecewise, sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Heaviside, sympy.KroneckerDelta)
"""The functions that change from one formula to another at a threshold."""

_SIMPLE = [
    sympy.Rational(text)
    for text in ["1", "2", "1/2", "-1", "0", "3", "-2", "1/3", "-1/2", "1/4", "3/4", "5", "-3", "1/5", "1/10"]
]
_GAPS = (1, 2, 3, 6, 12)
"""An end is approached to within 10 to minus these powers, and an infinite end is followed to 10 to these."""
_NEAR_GAPS = _GAPS[:2]
"""An integer may count the terms of a sum or the rounds of a loop, so only closed forms are taken further than this."""
_REMOTE_GAPS = (30, 100, 1000)
_TYPICAL = 20
_EVERY_INTEGER = 40
_MOST_LANDMARKS = 24

Choice = Callable[[Axis, Point], "sympy.Expr | None"]
"""Chooses a symbol's value, given its range and the symbols that are already fixed."""
Special = Callable[[Axis, Point], Sequence[sympy.Expr]]
"""Lists a symbol's special values, given the same."""


class Trial(NamedTuple):
    point: Point
    is_typical: bool


def trials(domain: Domain, formulas: Sequence[sympy.Expr], *, far: bool, limit: int | None) -> list[Trial]:
    """Return the points in the order of trial. `far` allows very large integers."""
    axes = domain.axes
    typical = [_point(domain, _spread(axes, k)) for k in range(_TYPICAL)]
    found: dict[tuple[sympy.Expr, ...], Point] = {}
    for point in _in_order(domain, formulas, typical, far=far):
        if point is not None:
            found[tuple(point.values())] = point
        if len(found) == limit:
            break
    if not found:
        raise InputError(f"no point lies in the domain {domain}; check its ends and the symbols' own assumptions")
    is_continuous = any(axis.is_continuous for axis in axes)
    return [Trial(point, is_continuous and point in typical) for point in found.values()]


def _in_order(
    domain: Domain, formulas: Sequence[sympy.Expr], typical: list[Point | None], *, far: bool
) -> Iterator[Point | None]:
    """Yield the points of every kind, some of them twice. A kind is worked out only once it is reached."""
    axes = domain.axes
    ranks = sorted(islice(product(range(6 if len(axes) < 4 else 2), repeat=len(axes)), 4096), key=sum)
    simple = (_point(domain, _ranked(axes, rank)) for rank in ranks[: 4 + 6 * len(axes)])
    yield from (next(simple), typical[0])
    integer_gaps = _GAPS if far else _NEAR_GAPS
    to_ends = []
    # A small limit still gets a fair share of each kind, so one point near each end comes early.
    for axis, side in product(axes, (0, 1)):
        to_ends.append(_sweep(domain, axis, partial(_towards_end, side, _GAPS, integer_gaps)))
        yield from to_ends[-1][:3][-1:]
    yield from chain(typical[1:3], simple, typical[3:6])
    landmarks = _landmarks(formulas)
    sweeps = [*to_ends, *(_sweep(domain, axis, landmarks) for axis in axes)]
    sweeps += [_sweep(domain, axis, lambda fixed, _point: _simple(fixed)) for axis in axes]
    yield from chain(*zip_longest(*sweeps))
    for depth in (2, 4) if far else (2,):
        for sides in islice(product((0, 1), repeat=len(axes)), 16):
            yield _point(domain, _corner(axes, sides, depth))
    yield from typical


def remote_points(domain: Domain) -> list[Point]:
    """Return points nearer to the ends, and further out, than floats reach. log(log(x)) passes 4 only near 1e24."""
    towards = [partial(_towards_end, side, _REMOTE_GAPS, _REMOTE_GAPS) for side in (0, 1)]
    moving = [axis for axis in domain.axes if axis.values is None]
    return [point for axis in moving for special in towards for point in _sweep(domain, axis, special)]


def simpler_points(domain: Domain, point: Point) -> Iterator[Point]:
    """Yield points of the domain like this one, with one coordinate replaced by a simpler value."""
    for axis in domain.axes:
        value = point[axis.symbol]
        fixed = axis.at(point)
        assert fixed is not None
        for other in sorted({*_simple(fixed)[:8], *_shortened(value)}, key=complexity):
            moved = {**point, axis.symbol: other}
            if complexity(other) < complexity(value) and domain.holds(moved):
                yield moved


@lru_cache(maxsize=256)
def _shortened(value: sympy.Expr) -> list[sympy.Expr]:
    return [sympy.Rational(str(value.evalf(digits))) for digits in (1, 2, 3, 6)]


def _point(domain: Domain, choose: Choice) -> Point | None:
    """Fix the symbols one by one. Return None if one of them is left without a value."""
    point: Point = {}
    for axis in domain.axes:
        fixed = axis.at(point)
        value = choose(fixed, point) if fixed else None
        if fixed is None or value is None or not fixed.holds(value):
            return None
        point[axis.symbol] = value
    return point


def _ranked(axes: Sequence[Axis], ranks: Sequence[int]) -> Choice:
    """Choose for each symbol the simple value of a given rank."""
    rank = {axis.symbol: k for axis, k in zip(axes, ranks, strict=True)}
    return lambda fixed, _point: next(iter(_simple(fixed)[rank[fixed.symbol] :]), None)


def _corner(axes: Sequence[Axis], sides: Sequence[int], depth: int) -> Choice:
    """Choose for each symbol the value that lies `depth` steps towards one of its ends."""
    side = {axis.symbol: k for axis, k in zip(axes, sides, strict=True)}

    def choose(fixed: Axis, point: Point) -> sympy.Expr | None:
        steps = _towards_end(side[fixed.symbol], _GAPS, _NEAR_GAPS, fixed, point)[:depth]
        return steps[-1] if steps else None

    return choose


def _spread(axes: Sequence[Axis], k: int) -> Choice:
    """Choose the k-th point of a Kronecker sequence, which fills a cube evenly."""
    steps = {axis.symbol: math.sqrt(sympy.prime(position + 1)) for position, axis in enumerate(axes)}
    return lambda fixed, _point: _typical(fixed, (k + 1) * steps[fixed.symbol] % 1)


def _sweep(domain: Domain, moving: Axis, special: Special) -> list[Point]:
    """Take one symbol through its special values while the others take typical ones."""
    lengths: list[int] = []

    def choose(step: int, others: Choice, fixed: Axis, point: Point) -> sympy.Expr | None:
        if fixed.symbol != moving.symbol:
            return others(fixed, point)
        values = special(fixed, point)
        lengths.append(len(values))
        return values[step] if step < len(values) else None

    points = []
    for step in count():
        lengths.clear()
        point = _point(domain, partial(choose, step, _spread(domain.axes, step)))
        if point is not None:
            points.append(point)
        elif step >= max(lengths, default=8):  # Another symbol's range may be empty for a few steps.
            break
    return points


@lru_cache(maxsize=256)
def _simple(axis: Axis) -> tuple[sympy.Expr, ...]:
    """Return the simple values of a range, the simplest first."""
    if axis.values is not None:
        return axis.values
    if axis.integer:
        centre = min(max(0, axis.low), axis.high)
        nearby = (sympy.Integer(centre + step * side) for step in range(_EVERY_INTEGER) for side in (1, -1))
        return tuple(islice(filter(axis.holds, dict.fromkeys(nearby)), _EVERY_INTEGER))
    plain = [*filter(axis.holds, _SIMPLE)]
    if len(plain) < 3:
        plain += [_typical(axis, share, coarse=True) for share in (0.5, 0.25, 0.75)]
    return tuple(dict.fromkeys(plain))


@lru_cache(maxsize=4096)
def _typical(axis: Axis, share: float, *, coarse: bool = False) -> sympy.Expr | None:
    """Return the value a given share of the way through the range. Most of an infinite range's lie near its start."""
    if not axis.is_continuous:
        values = _simple(axis)[: 10 if axis.values is None else None]
        return values[int(share * len(values))] if values else None
    if axis.low == axis.high:
        return axis.low
    width = axis.high - axis.low
    if width.is_finite:
        value = axis.low + width * sympy.Rational(share)
    elif axis.low.is_finite or axis.high.is_finite:
        distance = sympy.Rational(12 ** (2 * share - 1))  # from 1/12 to 12
        value = axis.low + distance if axis.low.is_finite else axis.high - distance
    else:
        value = sympy.Rational(math.sinh(5 * share - 2.5))  # from -6 to 6
    room = min(value - axis.low, axis.high - value, 1 + abs(value))
    return rounded(value, room / (4 if coarse else 50), 10 if coarse else 7)


def rounded(value: sympy.Expr, tolerance: sympy.Expr, base: int = 10) -> sympy.Expr:
    """Round to a power of `base` below the tolerance. Sevenths are special values of few formulas."""
    width = to_fraction(tolerance, "a tolerance")
    unit = Fraction(base) ** math.floor(
        (math.log(width.numerator) - math.log(width.denominator)) / math.log(base) + 1e-9
    )
    nearest = math.floor(to_fraction(value, "a point") / unit + Fraction(1, 2)) * unit
    return to_sympy(nearest + unit / base if base == 7 and nearest.denominator == 1 else nearest)


def _towards_end(
    side: int, gaps: Sequence[int], integer_gaps: Sequence[int], axis: Axis, _point: Point
) -> list[sympy.Expr]:
    return _steps_to_end(side, tuple(gaps), tuple(integer_gaps), axis)


@lru_cache(maxsize=1024)  # A sweep asks once for each of its steps.
def _steps_to_end(side: int, gaps: Sequence[int], integer_gaps: Sequence[int], axis: Axis) -> list[sympy.Expr]:
    """Return values that approach the low end of a range if `side` is 0, and the high end if it is 1."""
    if axis.values is not None:
        return list(axis.values[-1:] if side else axis.values[:1])
    end, other = (axis.high, axis.low) if side else (axis.low, axis.high)
    inwards = -1 if side else 1
    if end.is_infinite:
        start = sympy.floor(other) if other.is_finite and abs(other) > 5 else 0
        if axis.integer:
            return [start - inwards * (sympy.Integer(10) ** gap + odd) for gap in integer_gaps for odd in (0, 1)]
        return [start - inwards * sympy.Integer(10) ** gap for gap in gaps]
    if axis.integer:
        return [*filter(axis.holds, (end + inwards * step for step in range(3)))]
    if not end.is_Rational:
        gaps = [gap for gap in gaps if gap <= 30]  # SymPy cannot order pi and a fraction much closer to it.
    width = abs(other - end)
    steps = [min(width, 1) / sympy.Integer(10) ** gap for gap in gaps if width]
    if width.is_finite and width > 20:
        steps += [width / sympy.Integer(10) ** gap for gap in gaps[:3]]
    return [*filter(axis.holds, [end, *(rounded(end + inwards * step, step / 2) for step in steps)])]


def _landmarks(formulas: Sequence[sympy.Expr]) -> Special:
    """Choose values at and beside the places where a formula switches branch, or where a power or exp peaks."""
    together = sympy.Tuple(*formulas)
    has_switch = together.has(*SWITCHES)

    @lru_cache
    def roots(symbol: sympy.Symbol) -> list[sympy.Expr]:
        lines = [p.all_coeffs() for p in inner_polynomials(together, symbol, MAX_DEGREE) if p.degree() == 1]
        return [-constant / slope for slope, constant in lines]

    @lru_cache
    def thresholds(symbol: sympy.Symbol) -> Landmarks:
        switches = [node for node in together.atoms(*SWITCHES) if node.free_symbols <= together.free_symbols]
        # Only the conditions of a Piecewise move its thresholds.
        deciding = [[pair.cond for pair in node.args] if node.is_Piecewise else [node] for node in switches]
        return Landmarks(sympy.Tuple(*sympy.ordered(chain(*deciding))), symbol, compiled)

    @lru_cache
    def numerical(axis: Axis, fixed: tuple[tuple[sympy.Symbol, sympy.Expr], ...]) -> list[sympy.Expr]:
        """Return the thresholds that are not linear, once every other symbol in them is fixed."""
        found = thresholds(axis.symbol)
        if not found.symbols <= {axis.symbol, *dict(fixed)}:
            return []
        with suppress(Unresolved), working_precision(128):
            scope = {symbol: value_of(value) for symbol, value in fixed}
            low, high = (real_part(value_of(end)) for end in (axis.low, axis.high))
            marks = found.within(scope, low, high)
            return [to_sympy(exact_value(mark).limit_denominator(10**12)) for mark in marks if isinstance(mark, arb)]
        return []

    def values(axis: Axis, point: Point) -> list[sympy.Expr]:
        if axis.values is not None:
            return []
        marks = sorted({mark for root in roots(axis.symbol) if (mark := root.xreplace(point)).is_comparable})
        marks = [mark for mark in marks if mark.is_finite and not mark.has(sympy.Sum, sympy.Integral)]
        if has_switch and not axis.integer:
            marks = sorted({*marks, *numerical(axis, tuple(point.items()))})
        if axis.integer:
            near = [sympy.floor(mark) + step for mark in marks for step in (0, 1, -1)]
        else:
            steps = [sympy.Rational(side, 10**9) for side in (1, -1)] if has_switch else []
            near = [mark + step for mark in marks for step in (0, *steps)]
            inside = [axis.low, *filter(axis.holds, marks), axis.high]
            near += [(left + right) / 2 for left, right in pairwise(inside) if (right - left).is_finite]
        return [*filter(axis.holds, near)][:_MOST_LANDMARKS]

    return values
