"""Is this formula right?"""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from typing import Any

import sympy

from ergmlab._base.arguments import Number
from ergmlab.checking.comparison import Comparison
from ergmlab.checking.domain import Where
from ergmlab.checking.proof import are_equal, proves
from ergmlab.checking.report import FormulaReport
from ergmlab.checking.search import Effort, Search
from ergmlab.checking.sides import Formula, Side, to_sides

_ROUGH_DIGITS = 8


def check_formula(
    claimed: Any,
    reference: Any,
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

    Examples
    --------
    >>> import sympy
    >>> x = sympy.Symbol("x")
    >>> check_formula(sympy.sqrt(x**2), x, where={x: (0, sympy.oo)}).status
    'proved'
    >>> check_formula(sympy.sqrt(x**2), x, where={x: (-2, 2)}).counterexample
    {x: -1}
    """
    effort = Effort.of(digits, points, seconds)
    (left, right), domain = to_sides({"claimed": claimed, "reference": reference}, where)

    @cache
    def proof() -> bool:
        if not (prove and isinstance(left, Formula) and isinstance(right, Formula)):
            return False
        return proves(partial(are_equal, left.expression, right.expression), domain, 0.3 * effort.seconds)

    def check(effort: Effort) -> FormulaReport:
        comparison = Comparison(left, right, domain, effort.digits)
        search = Search(comparison, "=", effort, lambda outcome: outcome.kind == "different")
        refutation = search.run()
        return search.verdict(proof) if refutation is None else refutation

    if effort.digits > _ROUGH_DIGITS and any(map(_has_multiple_integral, (left, right))):
        # Few digits are enough to confirm a proof or to find a gross error, and many may be out of reach.
        rough = check(replace(effort, digits=_ROUGH_DIGITS, points=3))
        if rough.status in ("proved", "refuted"):
            return rough
    return check(effort)


def _has_multiple_integral(side: Side) -> bool:
    integrals = side.expression.atoms(sympy.Integral) if isinstance(side, Formula) else ()
    return any(len(integral.limits) > 1 or integral.function.has(sympy.Integral) for integral in integrals)
