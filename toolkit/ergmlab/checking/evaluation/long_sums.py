"""Sums with too many terms to add.

The sum of a smooth term is its integral, plus a correction at each end that Gregory's formula gives from the finite
differences of the terms there. A term with sines and cosines is split into complex exponentials, each of which
Levin's transform can sum.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import sympy
from flint import acb, arb, ctx, fmpq

from ergmlab._base.precision import working_precision
from ergmlab.checking.evaluation.quadrature import between, integrate, peak
from ergmlab.checking.evaluation.values import GUARD_BITS, Real, Unresolved, Value, ball, size, two_to, widened

_WAVES = (sympy.sin, sympy.cos)
_SMOOTH = (
    *(sympy.exp, sympy.log, sympy.atan, sympy.sinh, sympy.cosh, sympy.tanh, sympy.erf, sympy.erfc),
    *(sympy.gamma, sympy.loggamma, sympy.factorial, sympy.binomial, sympy.rf, sympy.ff, sympy.beta, sympy.harmonic),
)


def is_smooth(term: sympy.Expr, index: sympy.Symbol) -> bool:
    """Tell whether a term has values between the integers, with no kink or wave that the integers would not see."""
    functions = [node for node in term.atoms(sympy.Function) if node.has(index)]
    is_plain = not term.has(sympy.I, sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit)
    return is_plain and all(isinstance(node, _SMOOTH) for node in functions)


def pure_waves(term: sympy.Expr, index: sympy.Symbol) -> list[sympy.Expr]:
    """Split a term that holds sines and cosines of multiples of the index into terms of one frequency each."""
    waves = [wave for wave in term.atoms(*_WAVES) if wave.has(index) and not wave.args[0].diff(index).has(index)]
    if not waves:
        return []
    exponentials = term.xreplace({wave: wave.rewrite(sympy.exp) for wave in waves})
    return list(sympy.Add.make_args(sympy.expand(exponentials, power_exp=False, power_base=False, log=False)))


def smooth_sum(term: Callable[[Value], Value], last: int | float, marks: Sequence[Real]) -> Value:
    """Sum from 0 to last, which may be +inf: the ends term by term, and the rest by Gregory's formula.

    The term must vary slowly on the rest, which is checked at its peaks and at `marks`.
    """
    is_finite = not isinstance(last, float)
    margin = 4 * ctx.prec  # this far from a pole at 0, the differences of a term reach the precision before they grow
    low, high = margin, last - margin
    if high - low < 2 * margin:
        raise Unresolved("a sum is too short to be replaced by an integral")

    def real_term(k: Value) -> Value:
        value = ball(term(k))
        if value.is_finite() and not value.imag.contains(0):  # (-1)^k, say, winds between the integers
            raise Unresolved("a sum is too long to add, and its terms change sign")
        return value

    ends = between(fmpq(low), fmpq(high) if is_finite else high, marks)
    ends = between(ends[0], ends[-1], [*ends[1:-1], *(peak(real_term, *piece) for piece in pairwise(ends))])
    integral = integrate(real_term, ends)
    if isinstance(integral, float):
        return integral
    upper = range(int(high) + 1, int(last) + 1) if is_finite else ()
    outer = [ball(term(fmpq(k))) for k in (*range(low), *upper)]
    tolerance = sum(map(size, outer), size(integral)) * two_to(GUARD_BITS - ctx.prec)
    for inside in ends[1:-1]:  # This raises if the term varies too fast there for its integral to match its sum.
        _differences(term, arb(inside).mid().fmpq(), 0, tolerance)
    total = sum(outer, integral) + _end_correction(term, low, 1, tolerance)
    if is_finite:
        total += _end_correction(term, int(high), -1, tolerance)
    return widened(ball(total), 8 * tolerance)


def _end_correction(term: Callable[[Value], Value], end: int, step: int, tolerance: arb) -> acb:
    """Return what the sum has more than the integral at one end, from the differences of the terms there."""
    differences = _differences(term, fmpq(end), step, tolerance)
    weights = [fmpq(1)]  # the series of x / log(1 + x)
    for order in range(1, len(differences) + 1):
        weights.append(sum(weights[order - j] * fmpq((-1) ** (j + 1), j + 1) for j in range(1, order + 1)))
    return sum((step**order * value * weights[order + 1] for order, value in enumerate(differences)), acb(0))


def _differences(term: Callable[[Value], Value], start: fmpq, step: int, tolerance: arb) -> list[acb]:
    """Return differences of rising order until they are negligible: forward, backward, or central if `step` is 0."""
    values: dict[fmpq, acb] = {}
    found: list[acb] = []
    with working_precision(3 * ctx.prec):
        for order in range(ctx.prec // 3):
            central = (order + 1) // 2 * (-1) ** order  # 0, -1, 1, -2, 2, ...
            node = start + (step * order if step else central)
            values[node] = ball(term(node))
            signed = ((-1) ** (order - j) * math.comb(order, j) * values[k] for j, k in enumerate(sorted(values)))
            found.append(sum(signed, acb(0)))
            if order > 2 and all(size(value) <= tolerance for value in found[-3:]):
                return found
    raise Unresolved("a series is too long to add, and too irregular to be replaced by an integral")
