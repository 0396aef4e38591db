"""Is this formula right?"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import sympy

from ergmlab._base.arguments import Number
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import holds_precision
from ergmlab.checking.comparison import Comparison
from ergmlab.checking.domain import Point, Where
from ergmlab.checking.evaluation.floats import Columns, NotInFloats, in_floats
from ergmlab.checking.points import SWITCHES
from ergmlab.checking.proof import Proof, are_equal, prove_relation
from ergmlab.checking.report import FormulaReport
from ergmlab.checking.scan import Scan
from ergmlab.checking.search import Effort, Search
from ergmlab.checking.sides import Formula, Side, SideLike, to_sides

_ROUGH_DIGITS = 8
_SCAN_POINTS = 1 << 14
_STEPS = (*SWITCHES, sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod)


@holds_precision
def check_formula(
    claimed: SideLike,
    reference: SideLike,
    where: Where = None,
    digits: Number = 50,
    *,
    points: int | None = None,
    prove: bool = True,
    seconds: float = 10,
) -> FormulaReport:
    """Check that two formulas are equal on a domain: search for a counterexample, then try a symbolic proof.

    Parameters
    ----------
    claimed, reference : SymPy expression, number or function
        An expression may hold unevaluated sums, products, integrals, derivatives and limits. A function gets one
        argument for each key of `where`, in that order: an int for an integer symbol, else an mpf. It is called with
        mpmath's precision already set.
    where : dict
        The range of every symbol: ``(low, high)``, which is open for a real symbol and closed for an integer one; a
        `sympy.Interval`; a `range`; or a list of values. Ends may be infinite and may hold other symbols.
    digits : int
        The sides agree at a point if their relative difference is below ``10**-digits``.
    points : int, optional
        Try at most this many points.
    prove : bool
        False skips the symbolic proof.
    seconds : float
        The time limit of the search. The proof gets 0.3 times as much again.

    Returns
    -------
    FormulaReport
        Its `status` is "proved", "agrees", "refuted" or "undecided".

    Raises
    ------
    InputError
        If a symbol has no range, the domain is empty, or a side is not one number at each point.
    LimitError
        If `digits` or `points` is past its limit.

    See Also
    --------
    check_inequality, check_rate
    formula_check : The same check, kept as part of a `Claim`.

    Examples
    --------
    >>> import sympy
    >>> x = sympy.Symbol("x")
    >>> el.check_formula(sympy.sqrt(x**2), x, where={x: (0, sympy.oo)}).status
    'proved'
    >>> el.check_formula(sympy.sqrt(x**2), x, where={x: (-2, 2)}).counterexample
    {x: -1}
    """
    effort = Effort.of(digits, points, seconds)
    (left, right), domain = to_sides({"claimed": claimed, "reference": reference}, where)

    @cache
    def proof() -> Proof:
        return prove_relation(are_equal, left, right, domain, effort.proof_seconds) if prove else Proof.NOT_FOUND

    def check(effort: Effort) -> FormulaReport:
        comparison = Comparison(left, right, domain, effort.digits, lambda outcome: outcome.kind != "equal")
        search = Search(comparison, "=", effort)
        refutation = search.run()
        if refutation is None:
            refutation = search.probe(_between_thresholds(search))
        return search.verdict(proof) if refutation is None else refutation

    if effort.digits > _ROUGH_DIGITS and any(map(_has_multiple_integral, (left, right))):
        # Few digits are enough to confirm a proof or to find a gross error, and many may be out of reach.
        rough = check(replace(effort, digits=_ROUGH_DIGITS, points=3))
        if rough.status in ("proved", "refuted"):
            return rough
    return check(effort)


def _between_thresholds(search: Search) -> list[Point]:
    """Scan formulas that switch or step. Unlike analytic ones, they can differ on a small region and nowhere else."""
    expressions = [formula.expression for formula in search.formulas]
    domain = search.comparison.domain
    if len(expressions) < 2 or search.effort.points or not domain.axes or not sympy.Tuple(*expressions).has(*_STEPS):
        return []

    def closeness(columns: Columns) -> Floats:
        left, right = (in_floats(expression, columns) for expression in expressions)
        with np.errstate(all="ignore"):
            return 1e-12 - abs(left - right) / (abs(left) + abs(right))  # negative past what rounding explains

    with suppress(NotInFloats):
        scan = Scan(domain, _SCAN_POINTS)
        scores = closeness(scan.columns)
        minima = scan.minima(closeness, scores, scan.guides(expressions))
        return scan.negative(scores) + [point for score, point in minima[:4] if score < 0]
    return []


def _has_multiple_integral(side: Side) -> bool:
    integrals = side.expression.atoms(sympy.Integral) if isinstance(side, Formula) else ()
    return any(len(integral.limits) > 1 or integral.function.has(sympy.Integral) for integral in integrals)
