"""Is this inequality right?

An inequality can fail on a thin region that no planned point meets. So after those points it is scanned in floats, the
worst points of the scan are confirmed in balls, and a descent in balls starts from the least margins.
"""

from __future__ import annotations

from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import sympy

from ergmlab._base.arguments import Number
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import holds_precision, working_precision
from ergmlab.checking.checker import check_formula, default_digits
from ergmlab.checking.comparison import Comparison
from ergmlab.checking.descent import Descent, margin
from ergmlab.checking.domain import Point, Where, describe
from ergmlab.checking.evaluation.floats import Columns, NotInFloats, in_floats
from ergmlab.checking.evaluation.operations import compare, is_quick_anywhere
from ergmlab.checking.evaluation.values import Undefined, Unresolved, Value, ball
from ergmlab.checking.outcome import Outcome, agree
from ergmlab.checking.points import remote_points
from ergmlab.checking.proof import Proof, is_below, prove_relation
from ergmlab.checking.report import FormulaReport
from ergmlab.checking.scan import Scan
from ergmlab.checking.search import Effort, Search, to_seconds
from ergmlab.checking.sides import SideLike, to_sides
from ergmlab.checking.statements import Link, StatementLike, check_each, read_sides, read_statement
from ergmlab.errors import InputError
from ergmlab.limits.flags.symbols import has_densities

if TYPE_CHECKING:
    from ergmlab.limits.flags.report import DensityReport

_DESCENTS = 3
_MINIMA = 4
"""So many of the scan's local minima are confirmed in balls, for each of its two measures of the margin."""
_SLOW_POINTS = 400
"""Sides that cannot be scanned in floats get this many more points for each symbol past the first."""
_TIE_IN_DOUBLES = 14
"""Doubles that share this many digits are as equal as doubles can be."""
_ORDER_BITS = 1 << 18
"""More than any comparison uses, so that ordering two values rounds neither."""


@holds_precision
def check_inequality(
    smaller: SideLike | StatementLike,
    larger: SideLike | None = None,
    where: Where = None,
    digits: Number | None = None,
    *,
    strict: bool = False,
    points: int | None = None,
    prove: bool = True,
    seconds: float = 10,
    flag_vertices: int = 6,
) -> FormulaReport | DensityReport:
    """Check that ``smaller <= larger`` on a domain: search for a counterexample, then try a symbolic proof.

    Sides that are polynomials in the densities of `t` take no `where`: they are compared in all kernels at once.

    Parameters
    ----------
    smaller, larger : SymPy expression, LaTeX, number or function
        The two sides, as in `check_formula`. `smaller` may instead be a whole inequality or a chain of them, with no
        `larger`: in LaTeX, or as SymPy relations in a list or joined by `And`.
    where : dict
        The range of every symbol, as in `check_formula`.
    digits : int, optional
        Sides that share this many digits count as equal. The default is as in `check_formula`.
    strict : bool
        Check ``smaller < larger``.
    points : int, optional
        Try at most this many of the planned points. The scan in floats and the points that it suggests come on top.
    prove : bool
        False skips the symbolic proof.
    seconds : float
        The time limit of the search. The proof gets 0.3 times as much again.
    flag_vertices : int
        For densities, the size of the largest graphs in a proof by flag algebras, up to 7.

    Returns
    -------
    FormulaReport
        Its `status` is "proved", "agrees", "refuted" or "undecided".
    DensityReport
        For densities. It is "proved" with a `certificate`, "refuted" with a `kernel`, or "undecided".

    Raises
    ------
    InputError
        If a symbol has no range, or a side is not one number at each point.

    See Also
    --------
    check_formula, check_rate, t

    Examples
    --------
    >>> import sympy
    >>> x = sympy.Symbol("x")
    >>> el.check_inequality(sympy.exp(x) >= 1 + x, where={x: (-5, 5)}).status
    'agrees'
    >>> el.check_inequality(sympy.exp(x) > 1 + x, where={x: (-5, 5)}).counterexample
    {x: 0}
    """
    if larger is None:
        links, where = read_statement(smaller, where)
        if all(link.relation == "=" for link in links):
            raise InputError("the statement holds no inequality; use check_formula")
    else:
        (smaller, larger), where = read_sides({"smaller": smaller, "larger": larger}, where)
        links = [Link(smaller, "<=", larger)]
    links = [link._replace(relation="<") if strict and link.relation == "<=" else link for link in links]
    seconds = to_seconds(seconds)
    if len(links) == 1 and has_densities(links[0].left, links[0].right) and not where:
        from ergmlab.limits.flags.inequalities import check_density_inequality

        left, relation, right = links[0]
        return check_density_inequality(
            left, right, strict=relation == "<", prove=prove, seconds=seconds, flag_vertices=flag_vertices
        )

    def check(link: Link, seconds: float) -> FormulaReport:
        if link.relation == "=":
            return check_formula(link.left, link.right, where, digits, points=points, prove=prove, seconds=seconds)
        return _check_link(link, where, digits, points, seconds, prove=prove)

    return check_each([partial(check, link) for link in links], seconds, "link")


def _check_link(
    link: Link, where: Where, digits: Number | None, points: int | None, seconds: float, *, prove: bool
) -> FormulaReport:
    strict = link.relation == "<"
    (left, right), domain = to_sides({"smaller": link.left, "larger": link.right}, where)
    effort = Effort.of(default_digits(left, right) if digits is None else digits, points, seconds)
    comparison = Comparison(left, right, domain, effort.digits, partial(_violates, strict=strict))
    search = Search(comparison, "<" if strict else "<=", effort)

    @cache
    def proof() -> Proof:
        relation = partial(is_below, strict=strict)
        return prove_relation(relation, left, right, domain, effort.proof_seconds) if prove else Proof.NOT_FOUND

    # A refutation is false in a condition, so these steps cannot be chained with `or`.
    for step in (Search.run, _scan):
        if (refutation := step(search)) is not None:
            return refutation
    verdict = search.verdict(proof)
    if verdict.status == "proved":
        return verdict
    ties = [trial.point for trial, outcome in search.held if outcome.kind == "equal" and trial.is_typical]
    for descent in _descents(search):
        descent.walk()
        if search.refutes(descent.outcome):
            return search.refutation(descent.point, descent.outcome)
        if strict and descent.touches_zero():
            ties.append(descent.point)
    if strict and verdict and ties:
        near = describe({symbol: value.evalf(6) for symbol, value in ties[0].items()})
        return search.report("undecided", f"the sides meet near {near}, so < cannot be told from =")
    if strict and verdict and not domain.axes and search.held[0][1].kind == "equal":
        return search.report("undecided", f"the sides are equal to {effort.digits} digits, so < cannot be told from =")
    return search.verdict(proof)


def _violates(outcome: Outcome, *, strict: bool) -> bool:
    left, right = outcome.values
    if outcome.kind == "equal":
        return strict and outcome.is_exact
    if left is None or right is None:
        return True
    with working_precision(_ORDER_BITS):
        if outcome.kind == "close" and not strict and agree(left, right, _TIE_IN_DOUBLES):
            return False
        try:
            return compare(left, right) > 0
        except Undefined:  # A side is complex.
            return True
        except Unresolved:  # Their order is unknown.
            return not outcome.is_decided


def _scan(search: Search) -> FormulaReport | None:
    """Try the points that a scan suggests, and those too remote for floats."""
    domain = search.comparison.domain
    if not domain.axes:
        return None
    try:
        suggested = _suggested_in_floats(search)
    except NotInFloats:
        suggested = _suggested_one_by_one(search)
    if search.comparison.is_rigorous and all(is_quick_anywhere(formula.expression) for formula in search.formulas):
        suggested += remote_points(domain)
    return search.probe(suggested)


def _suggested_in_floats(search: Search) -> list[Point]:
    expressions = [formula.expression for formula in search.formulas]
    if len(expressions) < 2:
        raise NotInFloats
    scan = Scan(search.comparison.domain)

    def sides(columns: Columns) -> list[Floats]:
        return [in_floats(expression, columns) for expression in expressions]

    def scaled_margin(floor: float, left: Floats, right: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return (right - left) / (abs(left) + abs(right) + floor)

    def score(floor: float, columns: Columns) -> Floats:
        return scaled_margin(floor, *sides(columns))

    scanned = sides(scan.columns)
    guides = scan.guides(expressions)
    suggested = []
    # The relative margin sees violations among tiny values. The other still has a slope when one side is 0.
    for floor in (1.0, 0.0):
        scores = scaled_margin(floor, *scanned)
        minima = scan.minima(partial(score, floor), scores, guides)
        suggested += scan.negative(scores) + [point for _, point in minima[:_MINIMA]]
    search.scanned = scan.size
    return suggested


def _suggested_one_by_one(search: Search) -> list[Point]:
    """Look for a violation at low precision, for a tenth of the time limit."""
    comparison = search.comparison
    count = _SLOW_POINTS * (len(comparison.domain.axes) - 1)
    if not count or search.effort.points is not None:
        return []
    try:
        points = Scan(comparison.domain, count).points()
    except NotInFloats:
        return []
    stop_at = search.seconds_left - search.effort.seconds / 10

    def seems_to_fail(point: Point) -> bool:
        if search.seconds_left < stop_at:
            return False
        values = search.rough_values(point)
        return values is not None and _is_above(*values)

    return list(islice(filter(seems_to_fail, points), _MINIMA))


def _is_above(left: Value, right: Value) -> bool:
    try:
        return bool((ball(left) - ball(right)).real > 0) and not agree(left, right, 6)
    except Unresolved:
        return False


def _descents(search: Search) -> list[Descent]:
    """Start from the least margins: among typical points, and among those that the scan took to a minimum."""
    bits = search.comparison.bits
    ranked = sorted((pair for pair in search.held if pair[1].kind == "different"), key=lambda p: margin(p[1], bits))
    typical = [(trial, outcome) for trial, outcome in ranked if trial.is_typical or not search.has_typical]
    if not search.scanned:
        return [Descent(search, trial.point, outcome, sympy.Rational(1, 4)) for trial, outcome in typical[:_DESCENTS]]
    return [
        *(Descent(search, trial.point, outcome, sympy.Rational(1, 4)) for trial, outcome in typical[:1]),
        *(Descent(search, trial.point, outcome, sympy.Rational(1, 10**6)) for trial, outcome in ranked[:2]),
    ]
