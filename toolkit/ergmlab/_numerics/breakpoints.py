"""Where a formula may have a kink, a pole or a peak: at the zeros and turning points of the expressions inside it.

Those of a polynomial are its roots. Those of any other curve are found by a scan for changes of sign.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, pairwise

import sympy
from flint import arb, ctx
from sympy.core.relational import Relational

from ergmlab._base.arguments import Exact, to_exact, to_fraction, to_sympy
from ergmlab._base.precision import working_precision
from ergmlab._numerics.ball_formulas import ball_function
from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.formulas import EnclosedConstant
from ergmlab._numerics.roots import locate_root
from ergmlab.errors import InputError

Curve = Callable[[arb], arb]

_MAX_DEGREE = 40  # a polynomial of higher degree is scanned like any other curve
_SCAN_BITS = 128
_CELLS = 96  # of the first scan; a second has eight times as many


def inner_polynomials(formula: sympy.Basic, x: sympy.Symbol, max_degree: int) -> list[sympy.Poly]:
    """Return the polynomials in x inside a formula, and their derivatives."""
    parts = [part for part in _inner(formula, x) if _is_polynomial(part, x, max_degree)]
    found = (p for part in dict.fromkeys(parts) for p in (sympy.Poly(part, x), sympy.Poly(part, x).diff(x)))
    return [p for p in dict.fromkeys(found) if 1 <= p.degree() <= max_degree]


def inner_curves(formula: sympy.Basic, x: sympy.Symbol, max_degree: int) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """Return the other expressions in x inside a formula, each with its slope."""
    real = sympy.Dummy(real=True)
    curves = []
    for part in dict.fromkeys(_inner(formula, x)):
        if not _is_polynomial(part, x, max_degree) and not part.has(sympy.Sum, sympy.Integral, sympy.Limit):
            slope = part.xreplace({x: real}).diff(real).replace(sympy.DiracDelta, lambda *_: sympy.S.Zero)
            curves.append((part, sympy.S.One if slope.has(sympy.Derivative) else slope.xreplace({real: x})))
    return curves


def _inner(node: sympy.Basic, x: sympy.Symbol) -> Iterator[sympy.Expr]:
    """Yield what stands inside a function, a denominator, a root or a condition, and the products in a sum."""
    if not node.has(x):
        return
    if node.is_Add:  # A narrow peak that stands on a background shows only when it is looked at alone.
        yield from (term for term in node.args if term.is_Mul and sum(factor.has(x) for factor in term.args) > 1)
    parts = []
    if isinstance(node, Relational | sympy.Max | sympy.Min | sympy.KroneckerDelta):
        parts = [left - right for left, right in combinations(node.args, 2)]
    elif isinstance(node, sympy.floor | sympy.ceiling | sympy.frac):
        parts = [sympy.sin(sympy.pi * node.args[0])]
    elif isinstance(node, sympy.Mod):
        parts = [sympy.sin(sympy.pi * node.args[0] / node.args[1])]
    elif isinstance(node, sympy.Function) or (node.is_Pow and not _is_whole_power(node)):
        parts = node.args
    for part in parts:
        yield from _factors(part, x)
    for argument in node.args:
        yield from _inner(argument, x)


def _factors(part: sympy.Basic, x: sympy.Symbol) -> Iterator[sympy.Expr]:
    """Yield an expression and its factors, without constants and powers, which move no zero and would blur them."""
    if not isinstance(part, sympy.Expr) or not part.has(x) or part.has(sympy.oo, -sympy.oo):
        return
    varying = part.as_independent(x, as_Add=False)[1]
    if varying.is_Pow and varying.exp.is_Rational:
        yield from _factors(varying.base, x)
        return
    yield varying
    if varying.is_Mul:
        for factor in varying.args:
            yield from _factors(factor, x)


def _is_whole_power(power: sympy.Pow) -> bool:
    return bool(power.exp.is_Integer and power.exp > 0)


def _is_polynomial(part: sympy.Expr, x: sympy.Symbol, max_degree: int) -> bool:
    powers = (power.exp for power in part.atoms(sympy.Pow) if power.has(x))
    return not part.has(sympy.Piecewise) and bool(part.is_polynomial(x)) and all(p <= max_degree for p in powers)


def crossings(curve: Curve, slope: Curve, low: arb, high: arb) -> tuple[list[arb], list[tuple[arb, arb]]]:
    """Return a curve's turning points, and a bracket around each zero. A curve that winds without end gives none."""
    with working_precision(_SCAN_BITS):
        for cells in (_CELLS, 8 * _CELLS):
            grid = _grid(low, high, cells)
            brackets = _sign_changes(slope, grid)
            if len(brackets) <= cells // 8:  # with more turns than this, two may hide in one cell
                break
        else:
            return [], []
        turns = [root(slope, *bracket) for bracket in brackets]
        # Between turning points the curve is monotone, so two close zeros are told apart.
        return turns, _sign_changes(curve, sorted([*grid, *(turn.mid() for turn in turns)]))


def blurred(turn: arb) -> arb:
    """Return the ball within which another point cannot be told from a turning point that `crossings` found."""
    return turn * arb(1, 1e-30) + arb(0, 1e-30)


def _grid(low: arb, high: arb, cells: int) -> list[arb]:
    """Spread points over a range, and crowd them towards its ends. An infinite range is covered scale by scale."""
    if not (low.is_finite() or high.is_finite()):
        return _grid(low, arb(0), cells) + _grid(arb(0), high, cells)
    shares = [arb(2 * k + 1) / (2 * cells) for k in range(cells)]
    if low.is_finite() and high.is_finite():
        tiny = [arb(8) ** -k for k in range(3, 16)]
        points = [low + (high - low) * share for share in (*shares, *tiny, *(1 - gap for gap in tiny))]
    else:
        # The logs of the distances from the finite end: dense from -6 to 6, and thinning out to about 40 each way.
        gaps = [(9 * (2 * share - 1)).sinh() / 120 + 6 * (2 * share - 1) for share in shares]
        points = [low + gap.exp() if low.is_finite() else high - gap.exp() for gap in gaps]
    return sorted(point.mid() for point in points)


def _sign_changes(f: Curve, points: Sequence[arb]) -> list[tuple[arb, arb]]:
    signed = [(point, value > 0) for point in points if (value := f(point)) > 0 or value < 0]
    return [(left, right) for (left, before), (right, after) in pairwise(signed) if before != after]


def root(f: Curve, low: arb, high: arb) -> arb:
    """Narrow a bracket around a change of sign, which may be a jump or a pole, to the working precision."""
    direction = 1 if f(high) > 0 else -1
    found = locate_root(lambda x: (f(x), None), low, high, direction=direction, floor=abs(low) + abs(high))
    return found.point + arb(0, found.margin)


def breakpoints(formula: sympy.Expr, x: sympy.Symbol, low: Exact | float, high: Exact | float) -> list[Exact]:
    """Return, for a formula in x alone, exact points strictly between low and high, in increasing order."""
    points: list[Exact] = []
    for polynomial in inner_polynomials(formula, x, _MAX_DEGREE):
        for factor, _ in polynomial.factor_list()[1]:
            points += _exact_roots(factor, x)
    peaks: list[Exact] = []
    with working_precision(_SCAN_BITS):
        for curve, slope in inner_curves(formula, x, _MAX_DEGREE):
            turns, zeros = crossings(_on_balls(curve, x), _on_balls(slope, x), to_ball(low), to_ball(high))
            peaks += map(exact_value, turns)
            points += [_exact_zero(curve, x, *map(exact_value, bracket)) for bracket in zeros]
        kept = [low, high]
        for point in points + peaks:  # of two that nearly coincide, the first is the more exact
            ball = blurred(to_ball(point)) if point in peaks else to_ball(point) * arb(1, 1e-35)
            if to_ball(low) < ball < to_ball(high) and not any(ball.overlaps(to_ball(other)) for other in kept):
                kept.append(point)
        return sorted(kept[2:], key=lambda point: to_ball(point).mid())


def _on_balls(curve: sympy.Expr, x: sympy.Symbol) -> Curve:
    try:
        return ball_function(curve, (x,), may_estimate=True)
    except InputError:  # A curve that cannot be evaluated at all marks nothing.
        return lambda _point: arb.nan()


def _exact_roots(factor: sympy.Poly, x: sympy.Symbol) -> list[Exact]:
    """Return the real roots of an irreducible polynomial, each of which is a change of sign."""
    if factor.degree() <= 2:
        return [to_exact(point, "a breakpoint") for point in sympy.roots(factor) if point.is_real]
    rough = [to_fraction(point, "a breakpoint") for point in factor.nroots(n=40, maxsteps=500) if point.is_real]
    return [
        _named_zero(factor.as_expr(), x, point - abs(point) / 10**30, point + abs(point) / 10**30) for point in rough
    ]


def _exact_zero(curve: sympy.Expr, x: sympy.Symbol, low: Fraction, high: Fraction) -> Exact:
    """Return the zero in a bracket: as a fraction if it is a simple one, and else as a named constant."""
    simple = exact_value(_zero(curve, x, low, high)).limit_denominator(10**6)
    if low < simple < high and curve.subs(x, to_sympy(simple)) == 0:
        return simple
    return _named_zero(curve, x, low, high)


def _named_zero(curve: sympy.Expr, x: sympy.Symbol, low: Fraction, high: Fraction) -> EnclosedConstant:
    bracketed = curve, x, low, high
    return EnclosedConstant(f"root_near({float(_zero(*bracketed)):.6g})", _zero, bracketed)


def _zero(curve: sympy.Expr, x: sympy.Symbol, low: Fraction, high: Fraction) -> arb:
    # The precision is rounded up, so that nearby precisions share one cached result.
    return _zero_at(math.ceil(ctx.prec / 256) * 256, curve, x, low, high)


@lru_cache(maxsize=1024)
def _zero_at(precision: int, curve: sympy.Expr, x: sympy.Symbol, low: Fraction, high: Fraction) -> arb:
    with working_precision(precision + 64):
        return root(_on_balls(curve, x), to_ball(low), to_ball(high))
