"""Any SymPy expression as a function on values, with its sums, integrals and limits done numerically.

SymPy's closed forms of sums and integrals are consulted only inside a limit, so this is an independent check on them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import sympy
from flint import acb, arb, ctx, fmpq
from sympy.core.relational import Relational

from ergmlab._numerics.symbolic_attempts import attempt
from ergmlab.checking.landmarks import Landmarks
from ergmlab.checking.long_sums import is_smooth, pure_waves, smooth_sum
from ergmlab.checking.operations import add, by_sympy, compare, is_whole, multiply, negated, operation, power
from ergmlab.checking.quadrature import END_PRECISION, between, integrate
from ergmlab.checking.series import MAX_TERMS, infinite_sum, total_of
from ergmlab.checking.values import (
    Compiled,
    Imprecise,
    Scope,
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

_CONSTANTS: dict[Any, Callable[[], Value]] = {
    sympy.pi: acb.pi,
    sympy.E: lambda: acb(arb.const_e()),
    sympy.I: lambda: acb(0, 1),
    sympy.oo: lambda: math.inf,
    -sympy.oo: lambda: -math.inf,
}
_CLOSED_FORM_SECONDS = 3
_FEW_TERMS = 1024
"""Past about this many terms, an integral is the faster route to a sum."""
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


def _sum_or_product(node: Any) -> Compiled:
    body, index, low, high = _outermost(node)
    is_sum = isinstance(node, sympy.Sum)
    term = compiled(body)
    addend = body if is_sum else sympy.log(body, evaluate=False)
    landmarks = cache(lambda: Landmarks(body, index, compiled))
    waves = cache(lambda: pure_waves(addend, index))

    def marks_from(scope: Scope, start: Any, step: int, length: int | float) -> list[Any]:
        """Return the landmarks as numbers of steps from the start."""
        with ctx.workprec(END_PRECISION * ctx.prec):
            ends = sorted([start, start + step * length if length < math.inf else step * length], key=float)
            marks = landmarks().of_polynomials(scope) + landmarks().of_curves(scope, *ends)
        return [step * (mark - start) for mark in marks]

    def by_integral(scope: Scope, start: Any, step: int, length: int | float) -> Value:
        summand, marks = compiled(addend), marks_from(scope, start, step, length)
        return smooth_sum(lambda k: summand({**scope, index: start + step * k}), length, marks)

    def tail(scope: Scope, start: Any, step: int) -> Value:
        regular_from = max([0, *map(float, marks_from(scope, start, step, math.inf))])

        def by_terms(part: Any, limit: int = MAX_TERMS) -> Value:
            summand = compiled(part)
            return infinite_sum(
                lambda k: summand({**scope, index: start + step * k}), int(min(regular_from, 1e9)), limit=limit
            )

        routes = [lambda: by_terms(addend)]
        if is_smooth(addend, index):
            routes[:0] = [lambda: by_terms(addend, _FEW_TERMS), lambda: by_integral(scope, start, step, math.inf)]
        elif waves():
            routes.append(lambda: acb(add(*(ball(by_terms(wave)) for wave in waves()))))
        for route in routes[:-1]:
            try:
                return route()
            except Undefined:
                raise
            except Unresolved:
                continue
        return routes[-1]()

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
        if last - first > MAX_TERMS and is_sum and is_smooth(body, index):
            return by_integral(scope, first, 1, int(last - first))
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
    integrand, landmarks = compiled(body), Landmarks(body, variable, compiled)
    own = body.free_symbols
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
            marks = landmarks.of_polynomials(scope) + landmarks.of_curves(scope, first, last)
            rate = ball(frequency(scope)) if frequency else acb(0)
            half_period = None if rate.contains(0) else arb.pi() / abs(rate)
        ends = between(first, last, marks)
        return multiply(fmpq(direction), integrate(_along(integrand, scope, variable), ends, half_period))

    return evaluate


def _along(function: Compiled, scope: Scope, variable: sympy.Symbol) -> Callable[[Value], Value]:
    return lambda x: function({**scope, variable: x})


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
