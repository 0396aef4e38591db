"""Is this inequality right?"""

from __future__ import annotations

from functools import partial
from typing import Any

import sympy
from flint import arb, ctx

from ergmlab._base.arguments import Number
from ergmlab.checking.comparison import Comparison, Outcome
from ergmlab.checking.domain import Point, Where
from ergmlab.checking.operations import compare
from ergmlab.checking.points import rounded
from ergmlab.checking.proof import is_below, proves
from ergmlab.checking.report import FormulaReport
from ergmlab.checking.search import Effort, Search
from ergmlab.checking.sides import Formula, to_sides
from ergmlab.checking.values import Undefined, ball, size
from ergmlab.errors import InputError

_STARTS = 3
_STEPS = 90
_ORDER_BITS = 1 << 18
"""More than any comparison uses, so that ordering two values rounds neither."""


def check_inequality(
    smaller: Any,
    larger: Any = None,
    where: Where = None,
    digits: Number = 50,
    *,
    strict: bool = False,
    points: int | None = None,
    prove: bool = True,
    seconds: float = 10,
) -> FormulaReport:
    """Check that ``smaller <= larger`` on a domain, or ``smaller < larger`` if `strict`.

    `smaller` may instead be a whole SymPy inequality. The other arguments and the result are those of `check_formula`.
    The search also walks downhill from the points where the margin is least, to find a narrow violation.

    Examples
    --------
    >>> x = sympy.Symbol("x")
    >>> check_inequality(sympy.exp(x) >= 1 + x, where={x: (-5, 5)}).status
    'agrees'
    >>> check_inequality(sympy.exp(x) > 1 + x, where={x: (-5, 5)}).counterexample
    {x: 0}
    """
    if larger is None:
        if smaller is True or smaller is False or smaller is sympy.true or smaller is sympy.false:
            raise InputError(f"the inequality was already evaluated to {smaller}; pass its two sides as two arguments")
        if not isinstance(smaller, sympy.Lt | sympy.Le | sympy.Gt | sympy.Ge):
            raise InputError("give two sides, smaller and larger, or one SymPy inequality such as x <= exp(x)")
        smaller, larger, strict = smaller.lts, smaller.gts, strict or "=" not in smaller.rel_op
    effort = Effort.of(digits, points, seconds)
    (left, right), domain = to_sides({"smaller": smaller, "larger": larger}, where)
    comparison = Comparison(left, right, domain, effort.digits)
    search = Search(comparison, "<" if strict else "<=", effort, partial(_violates, strict=strict))

    def proof() -> bool:
        if not (prove and isinstance(left, Formula) and isinstance(right, Formula)):
            return False
        return proves(partial(is_below, left.expression, right.expression, strict=strict), domain, 0.3 * effort.seconds)

    refutation = search.run()
    if refutation is None:
        refutation = _descend(search)
    if refutation is not None:
        return refutation
    verdict = search.verdict(proof)
    ties = [trial.point for trial, outcome in search.held if outcome.kind == "equal" and trial.typical]
    if strict and verdict.status == "agrees" and ties:
        return search.report("undecided", f"the sides are equal to {effort.digits} digits, so < cannot be told from =")
    return verdict


def _violates(outcome: Outcome, *, strict: bool) -> bool:
    left, right = outcome.values
    if outcome.kind == "equal":
        return strict and outcome.exact
    if outcome.kind != "different":
        return False
    try:
        with ctx.workprec(_ORDER_BITS):
            return left is None or right is None or compare(left, right) > 0
    except Undefined:  # A side is complex.
        return True


def _margin(outcome: Outcome) -> arb:
    left, right = outcome.values
    if outcome.kind != "different" or left is None or right is None or float in (type(left), type(right)):
        return arb.pos_inf()
    with ctx.workprec(200):
        return ((ball(right) - ball(left)).real / (size(left) + size(right) + 1)).mid()


def _descend(search: Search) -> FormulaReport | None:
    """Search along each axis in turn, with a step that doubles on success and halves on failure."""
    domain = search.comparison.domain
    axes = [axis for axis in domain.axes if axis.values is None]
    starts = [(trial, outcome) for trial, outcome in search.held if trial.typical or not search.has_typical]
    for trial, outcome in sorted(starts, key=lambda pair: _margin(pair[1]))[: _STARTS if axes else 0]:
        point: Point = trial.point
        margin, steps = _margin(outcome), {axis.symbol: (abs(point[axis.symbol]) + 1) / 4 for axis in axes}
        for axis in axes * _STEPS:
            if search.seconds_left <= search.effort.seconds / 2:
                return None
            step = steps[axis.symbol]
            value = point[axis.symbol] + step
            moved = {
                **point,
                axis.symbol: sympy.floor(value + sympy.S.Half) if axis.integer else rounded(value, abs(step) / 4),
            }
            found = search.at(moved) if moved != point and domain.holds(moved) else Outcome("nothing")
            if search.refutes(found):
                return search.refutation(moved, found)
            if _margin(found) < margin and abs(value) < 10**6:
                point, margin, steps[axis.symbol] = moved, _margin(found), 3 * step / 2
            else:
                steps[axis.symbol] = -step / 2
    return None
