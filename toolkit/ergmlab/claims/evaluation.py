"""Any SymPy expression as a function on values, with its sums, integrals and limits done numerically.

SymPy's closed forms of sums and integrals are consulted only inside a limit, so this is an independent check on them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

import sympy
from flint import acb, arb, ctx, fmpq
from sympy.core.relational import Relational

from ergmlab.claims.landmarks import landmark_polynomials, real_roots
from ergmlab.claims.operations import add, by_sympy, compare, is_whole, multiply, negated, operation, power
from ergmlab.claims.proof import attempt
from ergmlab.claims.quadrature import END_PRECISION, integrate, peak
from ergmlab.claims.series import MAX_TERMS, infinite_sum, total_of
from ergmlab.claims.values import (
    Imprecise,
    Undefined,
    Unresolved,
    Value,
    ball,
    real_part,
    sharpened,
    size,
    to_expression,
    two_to,
    widened,
)

Scope = Mapping[sympy.Symbol, Value]
Compiled = Callable[[Scope], Value]

_CONSTANTS: dict[Any, Callable[[], Value]] = {
    sympy.pi: acb.pi,
    sympy.E: lambda: acb(arb.const_e()),
    sympy.I: lambda: acb(0, 1),
    sympy.oo: lambda: math.inf,
    -sympy.oo: lambda: -math.inf,
}
_CLOSED_FORM_SECONDS = 3
_SIGNS = {"<": (-1,), "<=": (-1, 0), "==": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


@lru_cache(maxsize=4096)
def compiled(node: Any) -> Compiled:
    """Return a function that evaluates `node` at the precision of the call."""
    function = _compile(node)
    if node.is_Rational or node.free_symbols:
        return function
    constant = cache(lambda _precision: function({}))
    return lambda _scope: constant(ctx.prec)


def _compile(node: Any) -> Compiled:
    if node.is_Symbol:
        return lambda scope: scope[node]
    if node.is_Rational:
        ratio = fmpq(int(node.p), int(node.q))
        return lambda _scope: ratio
    if node in _CONSTANTS:
        constant = _CONSTANTS[node]
        return lambda _scope: constant()
    if node.func in _FORMS:
        return _FORMS[node.func](node)
    if not node.args or not all(isinstance(argument, sympy.Expr) for argument in node.args):
        return _opaque(node)
    function, arguments = operation(node.func, len(node.args)), [compiled(argument) for argument in node.args]
    if len(arguments) == 2:
        first, second = arguments
        return lambda scope: function(first(scope), second(scope))
    return lambda scope: function(*[argument(scope) for argument in arguments])


def _substitution(node: Any) -> Compiled:
    body, values = compiled(node.expr), dict(zip(node.variables, map(compiled, node.point), strict=True))
    return lambda scope: body({**scope, **{symbol: value(scope) for symbol, value in values.items()}})


def _derivative(node: Any) -> Compiled:
    """Take a derivative that SymPy has no rule for as the limit of a difference quotient."""
    *earlier, variable = node.variables
    inner, step = sympy.Derivative(node.expr, *earlier) if earlier else node.expr, sympy.Dummy(real=True)
    return _limit(sympy.Limit((sympy.Subs(inner, variable, variable + step) - inner) / step, step, 0, "+-"))


def _opaque(node: Any) -> Compiled:
    symbols = list(node.free_symbols)
    return lambda scope: by_sympy(
        lambda *values: node.subs(dict(zip(symbols, values, strict=True))), [scope[symbol] for symbol in symbols]
    )


def _hypergeometric(node: Any) -> Compiled:
    upper, lower, argument = [*map(compiled, node.ap)], [*map(compiled, node.bq)], compiled(node.argument)
    return lambda scope: ball(argument(scope)).hypgeom([ball(a(scope)) for a in upper], [ball(b(scope)) for b in lower])


def _condition(node: Any) -> Callable[[Scope], bool]:
    if isinstance(node, Relational):
        left, right, signs = compiled(node.lhs), compiled(node.rhs), _SIGNS[node.rel_op]
        return lambda scope: compare(left(scope), right(scope)) in signs
    if node in (sympy.true, sympy.false):
        return lambda _scope: bool(node)
    if isinstance(node, sympy.And | sympy.Or):
        parts, combine = [*map(_condition, node.args)], all if isinstance(node, sympy.And) else any
        return lambda scope: combine(part(scope) for part in parts)
    if isinstance(node, sympy.Not | sympy.ITE | sympy.Xor):
        return _condition(node.to_nnf())
    indicator = _opaque(sympy.Piecewise((1, node), (0, True)))
    return lambda scope: indicator(scope) == 1


def _piecewise(node: Any) -> Compiled:
    branches = [(compiled(value), _condition(condition)) for value, condition in node.args]

    def evaluate(scope: Scope) -> Value:
        for value, condition in branches:
            if condition(scope):
                return value(scope)
        raise Undefined("no branch of a Piecewise applies")

    return evaluate


def _outermost(node: Any) -> tuple[Any, sympy.Symbol, Compiled, Compiled]:
    """Split a sum, product or integral into its body, its outermost variable and that variable's limits."""
    *inner, (variable, low, high) = node.limits
    return node.func(node.function, *inner) if inner else node.function, variable, compiled(low), compiled(high)


def _landmarks(body: Any, variable: sympy.Symbol) -> Callable[[Scope], list[Any]]:
    polynomials = [[*map(compiled, coefficients)] for coefficients in landmark_polynomials(body, variable)]
    return lambda scope: [root for p in polynomials for root in real_roots([entry(scope) for entry in p])]


def _sum_or_product(node: Any) -> Compiled:
    body, index, low, high = _outermost(node)
    is_sum = isinstance(node, sympy.Sum)
    term = compiled(body)
    summand = term if is_sum else compiled(sympy.log(body, evaluate=False))
    landmarks = _landmarks(body, index) if node.limits[-1].has(sympy.oo, -sympy.oo) else lambda _scope: []

    def tail(scope: Scope, start: Any, step: int) -> Value:
        regular_from = max([0, *(float(step * (mark - start)) for mark in landmarks(scope))])
        return infinite_sum(lambda k: summand({**scope, index: start + step * k}), int(min(regular_from, 1e9)))

    def evaluate(scope: Scope) -> Value:
        first: Any = low(scope)
        last: Any = high(scope)
        if not all(isinstance(end, float) or is_whole(end) for end in (first, last)):
            raise Undefined("a limit of summation is not a whole number")
        if isinstance(first, float) or isinstance(last, float):
            if not isinstance(first, float):
                total = tail(scope, first, 1)
            elif not isinstance(last, float):
                total = tail(scope, last, -1)
            else:
                total = total_of([tail(scope, fmpq(0), 1), tail(scope, fmpq(-1), -1)])
            return total if is_sum else operation(sympy.exp, 1)(total)
        if abs(last - first) > MAX_TERMS:
            raise Unresolved(f"a sum has more than {MAX_TERMS:,} terms")
        # Reversed limits follow SymPy: the sum from a to b is minus the sum from b + 1 to a - 1.
        indices = range(int(first), int(last) + 1) or range(int(last) + 1, int(first))
        total = fmpq(0 if is_sum else 1)
        for k in indices:
            total = (add if is_sum else multiply)(total, term({**scope, index: fmpq(k)}))
        return total if first <= last else negated(total) if is_sum else power(total, fmpq(-1))

    return evaluate


def _integral(node: Any) -> Compiled:
    body, variable, low, high = _outermost(node)
    integrand, landmarks = compiled(body), _landmarks(body, variable)
    own = body.free_symbols
    # A narrow peak that stands on a background shows only when it is looked at alone.
    bumps = [
        compiled(bump)
        for bump in {bump for total in body.atoms(sympy.Add) for bump in total.atoms(sympy.exp)}
        if variable in bump.free_symbols <= own and not bump.exp.is_polynomial(variable)
    ]
    slopes = {wave.args[0].diff(variable) for wave in body.atoms(sympy.sin, sympy.cos, sympy.sinc)} - {0}
    slope = slopes.pop() if len(slopes) == 1 else variable
    frequency = compiled(slope) if slope.free_symbols <= own - {variable} else None

    def evaluate(scope: Scope) -> Value:
        with ctx.workprec(END_PRECISION * ctx.prec):
            start, stop = low(scope), high(scope)
            direction = compare(stop, start)
            if not direction:
                return fmpq(0)
            first, last = (real_part(end) for end in (start, stop)[::direction])
            marks = landmarks(scope)
            rate = ball(frequency(scope)) if frequency else acb(0)
            half_period = None if rate.contains(0) else arb.pi() / abs(rate)
        ends = _between(first, last, marks)
        for bump in bumps:
            height = _along(bump, scope, variable)
            ends = _between(first, last, [*ends[1:-1], *map(peak, [height] * len(ends), ends[:-1], ends[1:])])
        return multiply(fmpq(direction), integrate(_along(integrand, scope, variable), ends, half_period))

    return evaluate


def _along(function: Compiled, scope: Scope, variable: sympy.Symbol) -> Callable[[Value], Value]:
    return lambda x: function({**scope, variable: x})


def _between(first: Any, last: Any, marks: list[Any]) -> list[Any]:
    """Return the ends with the distinct marks between them, in order. The whole line is split at least once."""
    if not marks and isinstance(first, float) and isinstance(last, float):
        marks = [fmpq(0)]
    ends = [first]
    for mark in sorted(marks, key=lambda mark: arb(mark).mid()):
        if arb(ends[-1]) < arb(mark) < arb(last):
            ends.append(mark)
    return [*ends, last]


def _limit(node: Any) -> Compiled:
    body, variable, target, sides = node.args
    if target.is_infinite and body.has(sympy.Sum, sympy.Product):
        body = attempt(body.doit, _CLOSED_FORM_SECONDS) or body
    function, goal = compiled(body), compiled(target)

    def near(scope: Scope, side: int, bits: int) -> acb:
        def evaluate() -> Value:
            centre, far = goal(scope), fmpq(3 ** (bits * 2 // 3) + bits % 2)
            x = far * (1 if centre > 0 else -1) if isinstance(centre, float) else add(centre, side / far)
            return function({**scope, variable: x})

        wanted = ctx.prec
        return sharpened(evaluate, lambda value: value.rel_accuracy_bits() >= wanted, extra_bits=2 * bits)

    def one_sided(scope: Scope, side: int) -> Value:
        values = [near(scope, side, bits) for bits in (2 * ctx.prec, 3 * ctx.prec + 1, 4 * ctx.prec)]
        early, late = size(values[1] - values[0]), size(values[2] - values[1])
        if late <= (early + size(values[2])) * two_to(-ctx.prec // 2):
            return widened(values[2], late)
        # The approach is slow or unbounded. SymPy's limit is taken if the values move towards it.
        known = body.subs({symbol: to_expression(scope[symbol]) for symbol in node.free_symbols})
        place = to_expression(goal(scope))
        limit = by_sympy(lambda: sympy.limit(known, variable, place, "+" if side > 0 else "-"), [])
        gaps = [
            -value.real * math.copysign(1, limit) if isinstance(limit, float) else abs(value - limit)
            for value in values
        ]
        if gaps[0] > gaps[1] > gaps[2]:
            return limit
        raise Unresolved("a limit could not be confirmed numerically")

    def evaluate(scope: Scope) -> Value:
        first, *others = (one_sided(scope, 1 if side == "+" else -1) for side in str(sides))
        for other in others:
            if not (first == other if float in (type(first), type(other)) else ball(first).overlaps(ball(other))):
                raise Undefined("the limits from the two sides differ")
        return first

    return evaluate


def _impulse(_node: Any) -> Compiled:
    def evaluate(_scope: Scope) -> Value:
        raise Unresolved("DiracDelta has no numerical value")

    return evaluate


def value_of(constant: sympy.Expr) -> Value:
    value = compiled(constant)({})
    if isinstance(value, acb) and not value.is_finite():
        raise Imprecise("the value is lost in rounding")
    return value


_FORMS: dict[Any, Callable[[Any], Compiled]] = {
    sympy.Piecewise: _piecewise,
    sympy.Sum: _sum_or_product,
    sympy.Product: _sum_or_product,
    sympy.Integral: _integral,
    sympy.Limit: _limit,
    sympy.Subs: _substitution,
    sympy.Derivative: _derivative,
    sympy.hyper: _hypergeometric,
    sympy.DiracDelta: _impulse,
}
