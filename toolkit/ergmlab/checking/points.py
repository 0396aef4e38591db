"""The points at which a claim is tried: simple ones first, then typical ones, the edges and the landmarks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, count, islice, pairwise, product, zip_longest
from typing import NamedTuple

import sympy
from flint import arb, ctx

from ergmlab._base.arguments import to_sympy
from ergmlab._numerics.balls import exact_value
from ergmlab._numerics.breakpoints import inner_polynomials
from ergmlab.checking.domain import Axis, Domain, Point
from ergmlab.checking.evaluation import compiled, value_of
from ergmlab.checking.landmarks import Landmarks
from ergmlab.checking.values import Unresolved, real_part
from ergmlab.errors import InputError

_SIMPLE = [
    sympy.Rational(text)
    for text in ["1", "2", "1/2", "-1", "0", "3", "-2", "1/3", "-1/2", "1/4", "3/4", "5", "-3", "1/5", "1/10"]
]
_GAPS = (1, 2, 3, 6, 12)
"""An end is approached to within 10 to minus these powers, and an infinite end is followed to 10 to these."""
_TYPICAL = 20
_EVERY_INTEGER = 40
_SWITCHES = (sympy.Piecewise, sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Heaviside, sympy.KroneckerDelta)

Choice = Callable[[Axis, Point], "sympy.Expr | None"]


class Trial(NamedTuple):
    """A typical point avoids special values, so that whatever happens there happens on a whole region."""

    point: Point
    typical: bool


def trials(domain: Domain, formulas: Sequence[sympy.Expr], *, cheap: bool, limit: int | None) -> list[Trial]:
    """Return the points in the order of trial. Only `cheap` formulas are tried at very large integers."""
    axes = domain.axes
    ranks = sorted(islice(product(range(6 if len(axes) < 4 else 2), repeat=len(axes)), 4096), key=sum)
    simple = [_walk(domain, _ranked(axes, rank)) for rank in ranks[: 4 + 6 * len(axes)]]
    typical = [_walk(domain, _spread(axes, k)) for k in range(_TYPICAL)]
    ladders = [_ladder(domain, axis, _edge(side, cheap)) for axis in axes for side in (0, 1)]
    ladders += [_ladder(domain, axis, _landmarks(formulas)) for axis in axes]
    ladders += [_ladder(domain, axis, lambda fixed, _point: _simple(fixed)) for axis in axes]
    corners = [
        _walk(domain, _corner(axes, sides, depth))
        for depth in ((2, 4) if cheap else (2,))
        for sides in islice(product((0, 1), repeat=len(axes)), 16)
    ]
    special = [point for rung in zip_longest(*ladders) for point in rung] + corners
    # Small counts get a fair share of each kind. The outermost rungs come early for that reason.
    outer = [ladder[min(2, len(ladder) - 1)] for ladder in ladders[: 2 * len(axes)] if ladder]
    order = [*simple[:1], *typical[:1], *outer, *typical[1:3], *simple, *typical[3:6], *special, *typical]
    is_continuous = any(axis.continuous for axis in axes)
    found = {tuple(point.values()): point for point in order if point is not None}
    if not found:
        raise InputError(f"no point lies in the domain {domain}; check its ends and the symbols' own assumptions")
    return [Trial(point, is_continuous and point in typical) for point in islice(found.values(), limit)]


def simpler_points(domain: Domain, point: Point) -> Iterator[Point]:
    """Yield points of the domain like this one, with one coordinate replaced by a simpler value."""
    for axis in domain.axes:
        value, fixed = point[axis.symbol], axis.at(point)
        assert fixed is not None
        shorter = [sympy.Rational(str(value.evalf(digits))) for digits in (1, 2, 3)]
        for other in sorted({*_simple(fixed)[:8], *shorter}, key=complexity):
            moved = {**point, axis.symbol: other}
            if complexity(other) < complexity(value) and domain.holds(moved):
                yield moved


def complexity(value: sympy.Expr) -> tuple[float, bool]:
    return (abs(value.p) + value.q if value.is_Rational else 100, bool(value < 0))


def _walk(domain: Domain, choose: Choice) -> Point | None:
    point: Point = {}
    for axis in domain.axes:
        fixed = axis.at(point)
        value = choose(fixed, point) if fixed else None
        if fixed is None or value is None or not fixed.holds(value):
            return None
        point[axis.symbol] = value
    return point


def _ranked(axes: Sequence[Axis], ranks: Sequence[int]) -> Choice:
    rank = {axis.symbol: k for axis, k in zip(axes, ranks, strict=True)}
    return lambda fixed, _point: next(iter(_simple(fixed)[rank[fixed.symbol] :]), None)


def _corner(axes: Sequence[Axis], sides: Sequence[int], depth: int) -> Choice:
    side = {axis.symbol: k for axis, k in zip(axes, sides, strict=True)}
    return lambda fixed, point: next(iter(_edge(side[fixed.symbol], False)(fixed, point)[:depth][::-1]), None)


def _spread(axes: Sequence[Axis], k: int) -> Choice:
    """Choose the k-th point of a Kronecker sequence, which fills a cube evenly."""
    steps = {axis.symbol: math.sqrt(sympy.prime(position + 1)) for position, axis in enumerate(axes)}
    return lambda fixed, _point: _typical(fixed, (k + 1) * steps[fixed.symbol] % 1)


def _ladder(domain: Domain, moving: Axis, values: Callable[[Axis, Point], Sequence[sympy.Expr]]) -> list[Point]:
    """Take one symbol through its special values while the others take typical ones."""
    points = []
    for rung in count():
        others = _spread(domain.axes, rung)
        lengths = []

        def choose(fixed: Axis, point: Point, rung: int = rung, others: Choice = others) -> sympy.Expr | None:
            if fixed.symbol != moving.symbol:
                return others(fixed, point)
            special = values(fixed, point)
            lengths.append(len(special))  # noqa: B023
            return special[rung] if rung < len(special) else None

        point = _walk(domain, choose)
        if point is not None:
            points.append(point)
        elif rung >= max(lengths, default=8):
            break
    return points


@lru_cache(maxsize=256)
def _simple(axis: Axis) -> tuple[sympy.Expr, ...]:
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


def _typical(axis: Axis, share: float, *, coarse: bool = False) -> sympy.Expr | None:
    """Return the value a given share of the way through the range. Most of an infinite range's lie near its start."""
    if not axis.continuous:
        values = _simple(axis)[: 10 if axis.values is None else None]
        return values[int(share * len(values))] if values else None
    if axis.low == axis.high:
        return axis.low
    width = axis.high - axis.low
    if width.is_finite:
        value = axis.low + width * sympy.Rational(share)
    elif axis.low.is_finite or axis.high.is_finite:
        distance = sympy.Rational(12 ** (2 * share - 1))
        value = axis.low + distance if axis.low.is_finite else axis.high - distance
    else:
        value = sympy.Rational(math.sinh(5 * share - 2.5))
    room = min(value - axis.low, axis.high - value, 1 + abs(value))
    return rounded(value, room / (4 if coarse else 50), 10 if coarse else 7)


def rounded(value: sympy.Expr, tolerance: sympy.Expr, base: int = 10) -> sympy.Expr:
    """Round to a power of `base`. Sevenths are special values of few formulas."""
    unit = sympy.Integer(base) ** math.floor(float(sympy.log(tolerance, evaluate=False).evalf()) / math.log(base))
    nearest = sympy.floor(value / unit + sympy.S.Half) * unit
    return nearest + unit / base if base == 7 and nearest.is_Integer else nearest


def _edge(side: int, cheap: bool) -> Callable[[Axis, Point], list[sympy.Expr]]:
    def values(axis: Axis, _point: Point) -> list[sympy.Expr]:
        if axis.values is not None:
            return [*axis.values[:: -1 if side else 1][:1]]
        end, other, inwards = (axis.high, axis.low, -1) if side else (axis.low, axis.high, 1)
        if end.is_infinite:
            start = sympy.floor(other) if other.is_finite and abs(other) > 5 else 0
            gaps = _GAPS if cheap or not axis.integer else _GAPS[:2]
            odd = (0, 1) if axis.integer else (0,)
            return [start - inwards * (sympy.Integer(10) ** gap + extra) for gap in gaps for extra in odd]
        if axis.integer:
            return [*filter(axis.holds, (end + inwards * step for step in range(3)))]
        width = abs(other - end)
        steps = [min(width, 1) / sympy.Integer(10) ** gap for gap in _GAPS if width]
        if width.is_finite and width > 20:
            steps += [width / sympy.Integer(10) ** gap for gap in _GAPS[:3]]
        return [*filter(axis.holds, [end, *(rounded(end + inwards * step, step / 2) for step in steps)])]

    return values


def _landmarks(formulas: Sequence[sympy.Expr]) -> Callable[[Axis, Point], list[sympy.Expr]]:
    """Choose values at and beside the places where a formula switches branch, or where a power or exp peaks."""
    together = sympy.Tuple(*formulas)
    has_switch = together.has(*_SWITCHES)

    @lru_cache
    def roots(symbol: sympy.Symbol) -> list[sympy.Expr]:
        lines = [p.all_coeffs() for p in inner_polynomials(together, symbol, 8) if p.degree() == 1]
        return [-constant / slope for slope, constant in lines]

    @lru_cache
    def thresholds(symbol: sympy.Symbol) -> Landmarks:
        switches = [node for node in together.atoms(*_SWITCHES) if node.free_symbols <= together.free_symbols]
        # Only the conditions of a Piecewise move its thresholds.
        deciding = [[pair.cond for pair in node.args] if node.is_Piecewise else [node] for node in switches]
        return Landmarks(sympy.Tuple(*sympy.ordered(chain(*deciding))), symbol, compiled)

    @lru_cache
    def numerical(axis: Axis, fixed: tuple[tuple[sympy.Symbol, sympy.Expr], ...]) -> list[sympy.Expr]:
        """Return the thresholds that are not linear, once every other symbol in them is fixed."""
        found = thresholds(axis.symbol)
        if not found.symbols <= {axis.symbol, *dict(fixed)}:
            return []
        with suppress(Unresolved), ctx.workprec(128):
            scope = {symbol: value_of(value) for symbol, value in fixed}
            low, high = (real_part(value_of(end)) for end in (axis.low, axis.high))
            marks = found.of_polynomials(scope) + found.of_curves(scope, low, high)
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
        return [*filter(axis.holds, near)][:24]

    return values
