"""Symbolic proofs that use what the domain says of each symbol. Callers confirm them numerically."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import sympy

from ergmlab._numerics.symbolic_attempts import attempt
from ergmlab.checking.domain import Axis, Domain, Point

_MAX_CASES = 64


def proves(statement: Callable[[Point], bool], domain: Domain, seconds: float) -> bool:
    """Try `statement` on symbols that carry only their signs, then on each part of the domain in turn."""

    def work() -> bool:
        signed = _signed(domain)
        if statement(signed):
            return True
        cases: list[Point] = [{}]
        for axis in domain.axes:
            cases = [{**case, axis.symbol: value} for case in cases for value in _parts(axis, case)]
            if len(cases) > _MAX_CASES:
                return False
        return bool(domain.axes) and all(map(statement, cases))

    return attempt(work, seconds) is True


def are_equal(left: sympy.Expr, right: sympy.Expr, case: Point) -> bool:
    if left == right:
        return True
    left, right = left.subs(case, simultaneous=True), right.subs(case, simultaneous=True)
    if left == right or sympy.expand(left - right) == 0:
        return True
    left, right = left.doit(), right.doit()
    return left == right or any(form == 0 for form in _forms(left - right))


def is_below(smaller: sympy.Expr, larger: sympy.Expr, case: Point, *, strict: bool) -> bool:
    margin = (larger - smaller).subs(case, simultaneous=True).doit()
    return any(form.is_extended_positive if strict else form.is_extended_nonnegative for form in _forms(margin))


def _forms(expression: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield equal forms of an expression, the cheap ones first."""
    yield expression
    yield sympy.factor(sympy.together(sympy.expand_func(expression)))
    yield sympy.expand(expression.replace(sympy.log, lambda argument: sympy.log(sympy.factor(argument))))
    yield sympy.simplify(expression)
    yield sympy.simplify(sympy.expand(expression.rewrite(sympy.exp)))


def _signed(domain: Domain) -> Point:
    signed: Point = {}
    for axis in domain.axes:
        facts = {"real": True, **({"integer": True} if axis.integer else {})}
        ends = [end.xreplace(signed) for end in axis.values or (axis.low, axis.high)]
        lows, highs = (ends, ends) if axis.values else (ends[:1], ends[1:])
        for name, strict, bounds, is_open in (
            ("nonnegative", "positive", lows, not (axis.values or axis.low_closed)),
            ("nonpositive", "negative", highs, not (axis.values or axis.high_closed)),
        ):
            if all(getattr(end, f"is_extended_{name}") for end in bounds):
                facts[strict if is_open or all(end.is_nonzero for end in bounds) else name] = True
        signed[axis.symbol] = sympy.Dummy(axis.symbol.name, **{**axis.symbol.assumptions0, **facts})
    return signed


def _parts(axis: Axis, case: Point) -> list[sympy.Expr]:
    """Return expressions that between them take every value of a range, and whose form shows its ends."""
    if axis.values is not None:
        return [value.xreplace(case) for value in axis.values]
    if not axis.needs:
        axis = axis.at({}) or axis
    low, high = axis.low.xreplace(case), axis.high.xreplace(case)
    if low.is_infinite and high.is_infinite:
        return [sympy.Dummy(**{**axis.symbol.assumptions0, "integer" if axis.integer else "real": True})]
    if axis.integer:
        if (high - low).is_Integer and high - low < _MAX_CASES:
            return [low + k for k in range(high - low + 1)]
        step = sympy.Dummy(integer=True, nonnegative=True)
        return [sympy.floor(high) - step if low.is_infinite else sympy.ceiling(low) + step]
    t = sympy.Dummy(positive=True)
    inside = high - t if low.is_infinite else low + t if high.is_infinite else (low + high * t) / (1 + t)
    return [inside, *([low] if axis.low_closed else []), *([high] if axis.high_closed else [])]
