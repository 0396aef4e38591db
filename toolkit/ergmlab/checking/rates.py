"""Is this difference O(1/n^2)?"""

from __future__ import annotations

import math
import time
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy
from flint import acb, arb, ctx

from ergmlab._base.arguments import Number
from ergmlab._base.time_limit import TimeLimitReached, time_limit
from ergmlab.checking.domain import Domain, Point, Where, to_end
from ergmlab.checking.points import trials
from ergmlab.checking.proof import proves
from ergmlab.checking.report import FormulaReport, describe
from ergmlab.checking.search import Effort
from ergmlab.checking.sides import Formula, Side, to_sides
from ergmlab.checking.values import Unresolved, ball, size, to_mpmath, two_to
from ergmlab.errors import InputError

_RUNGS = 12
_MAX_RUNGS = 40
_QUICK_SECONDS = 0.02
"""Past the first `_RUNGS`, the ladder is climbed only while a rung costs less than this."""
_WINDOW = 4
"""Each rung is the largest ratio over this many neighbouring values, so that an oscillation is not read as a trend."""


def check_rate(
    difference: Any,
    order: Any,
    variable: sympy.Symbol,
    where: Where = None,
    *,
    to: Number = math.inf,
    points: int = 8,
    prove: bool = True,
    seconds: float = 10,
) -> FormulaReport:
    """Check that ``difference = O(order)`` as `variable` tends to `to`, for each value of the other symbols.

    A finite `to` is approached from above. A function gets `variable` first, and then the symbols of `where`.
    A closed form is followed out to 1e120; a function, a sum or an integral to 1e12, or as far as time allows.
    The claim is refuted if the ratio of the two grows steadily there, even as slowly as a logarithm.

    Examples
    --------
    >>> n = sympy.Symbol("n", positive=True)
    >>> error = sympy.log(1 + 1 / n) - 1 / n
    >>> check_rate(error, n**-2, n).status, check_rate(error, n**-3, n).status
    ('proved', 'refuted')
    """
    if not isinstance(variable, sympy.Symbol):
        raise InputError(f"variable must be the SymPy symbol that tends to the limit, got {variable!r}")
    effort, target = Effort.of(50, points, seconds), to_end(to, "to")
    if target.free_symbols or (variable.is_integer and target.is_finite):
        raise InputError(f"to must be a number, and infinite for an integer symbol, got {to}")
    others = {key: given for key, given in (where or {}).items() if key not in (variable, variable.name)}
    sides, whole = to_sides({"difference": difference, "order": order}, {variable: (-math.inf, math.inf), **others})
    domain = Domain(whole.symbols[1:], tuple(axis for axis in whole.axes if axis.symbol != variable))
    if any(variable in axis.needs for axis in domain.axes):
        raise InputError(f"the ranges of the other symbols must not depend on {variable}; give their limits")
    report = FormulaReport(
        status="undecided",
        reason="",
        claimed=sides[0].shown,
        relation="is O of",
        reference=sides[1].shown,
        domain=", ".join(filter(None, [f"{variable} -> {target}", str(domain)])),
    )
    is_closed = all(side.cheap for side in sides)
    ladder = _ladder(target, is_closed, variable in whole.integers)
    planned = trials(domain, [], cheap=False, limit=effort.points)
    bounded, doubt = 0, ""
    for trial in planned:
        ratios, failure = _ratios(sides, variable, trial.point, ladder, effort.seconds / len(planned))
        trend = _trend(ratios, is_closed)
        if trend == "grows":
            point = {variable: ladder[len(ratios) - 1][0], **trial.point}
            shown = ", ".join(str(to_mpmath(acb(ratio.mid()), 4)) for ratio in ratios[-3:])
            reason = f"the ratio keeps growing ({shown}) up to {describe({variable: point[variable].evalf(3)})}"
            return replace(report, status="refuted", reason=reason, counterexample=point)
        bounded += trend == "bounded"
        if trend != "bounded" and (trial.typical or len(planned) == 1 or len(ratios) > 4):
            doubt = failure or "the ratio has not settled"
    if bounded and prove and _proves_bounded(sides, variable, target, domain, 0.3 * effort.seconds):
        return replace(report, status="proved", reason="SymPy finds the ratio bounded in the limit", points=bounded)
    if doubt or not bounded:
        return replace(report, reason=doubt or "no ratio could be computed")
    reason = "the ratio stays bounded as far as it was followed" + f", at {bounded} points" * bool(domain.axes)
    return replace(report, status="agrees", reason=reason, points=bounded, skipped=len(planned) - bounded)


def _ladder(target: sympy.Expr, is_closed: bool, integer: bool) -> list[list[sympy.Expr]]:
    base, step = sympy.Integer(10**10 if is_closed else 2), 1 if integer else sympy.Rational(5, 7)
    rungs = _RUNGS if is_closed else _MAX_RUNGS
    far = [[base**rung + k * step for k in range(_WINDOW if is_closed else 2)] for rung in range(1, rungs + 1)]
    return [[sympy.sign(target) * x if target.is_infinite else target + 1 / x for x in window] for window in far]


def _ratios(
    sides: list[Side], variable: sympy.Symbol, point: Point, ladder: list[list[sympy.Expr]], seconds: float
) -> tuple[list[arb], str]:
    """Return the ratio at each rung until one fails, and the reason for that. Early rungs may have no value."""
    ratios: list[arb] = []
    failure = ""
    try:
        with time_limit(seconds):
            for rung, window in enumerate(ladder):
                start = time.process_time()
                try:
                    ratios.append(max(_ratio(sides, {**point, variable: x}) for x in window))
                except Unresolved as error:
                    failure = f"no value at {describe({**point, variable: window[0]})}: {error}"
                    if rung > 2:
                        break
                    ratios = [arb("nan")] * (rung + 1)
                if rung + 1 >= _RUNGS and time.process_time() - start > _QUICK_SECONDS:
                    break
    except TimeLimitReached:
        failure = "the time limit was reached before the ratio settled; raise seconds"
    return ratios, failure


def _ratio(sides: list[Side], point: Point) -> arb:
    """Return |difference / order| once two precisions agree on it, or 0 if it vanishes at the highest."""
    previous = None
    for bits in (200, 400, 1600, 6400) if not all(side.cheap for side in sides) else (800, 1600, 6400, 25600):
        with ctx.workprec(bits):
            difference, order = (side.value(point) for side in sides)
            if isinstance(difference, float):
                raise Unresolved("the difference is infinite")
            ratio = abs(ball(difference) / ball(order))
            if any(side.uses_doubles for side in sides if not isinstance(side, Formula)) and size(difference) < 1e-11:
                raise Unresolved("the difference is too small for double precision")
            if previous is not None and ratio > 0 and abs(ratio - previous) < ratio * two_to(-40):
                return ratio.mid()
            previous = ratio
    if ratio < two_to(-200):
        return arb(0)
    raise Unresolved("the ratio is lost in rounding")


def _trend(ratios: list[arb], is_closed: bool) -> str:
    """Read the last rungs. On a geometric ladder a logarithm rises by equal steps, and a convergent ratio by less."""
    last = ratios[-5:]
    if len(last) < 5 or not all(ratio.is_finite() for ratio in last):
        return "unknown"
    rises = [later - earlier for earlier, later in pairwise(last)]
    if all(rise > ratio * 1e-9 for rise, ratio in zip(rises, last, strict=False)):
        shrinkage = [later / earlier for earlier, later in pairwise(rises)]
        # A ratio that has yet to level off, as n/(n + 500) at n = 64, rises by factors that keep falling.
        steady = is_closed or shrinkage[-1] > 0.97 * shrinkage[-2] or shrinkage[-1] - 1 > 0.9 * (shrinkage[0] - 1) > 0
        if min(shrinkage) > (0.8 if is_closed else 0.98) and steady and (is_closed or len(ratios) >= 8):
            return "grows"
        return "bounded" if max(shrinkage[1:]) < 0.8 else "unknown"
    earlier = max(ratio for ratio in ratios[:-2] if ratio.is_finite())
    return "bounded" if max(last[-2:]) <= 1.5 * earlier and not min(rises[-2:]) > last[-1] / 20 else "unknown"


def _proves_bounded(
    sides: list[Side], variable: sympy.Symbol, target: sympy.Expr, domain: Domain, seconds: float
) -> bool:
    difference, order = sides
    if not (isinstance(difference, Formula) and isinstance(order, Formula)):
        return False

    def has_limit(case: Point) -> bool:
        ratio = (difference.expression / order.expression).subs(case, simultaneous=True).doit()
        limit = sympy.limit(ratio, variable, target)
        return bool(limit.is_finite) and not limit.has(sympy.Limit)

    return proves(has_limit, domain, seconds)
