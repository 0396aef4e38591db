"""Is this difference O(1/n^2)?

The claim is made for each value of the other symbols, the parameters. They are scanned for the values at which the
ratio of the two sides grows fastest. At those, and at a few planned points, `growth` decides whether the ratio is
bounded. Every target is first moved to +inf by a change of variable.
"""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import sympy
from flint import acb, arb, fmpq

from ergmlab._base import progress
from ergmlab._base.arguments import Number
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import holds_precision
from ergmlab._base.time_limit import TimeLimitReached, time_limit
from ergmlab._numerics.refinement import doubling, refine
from ergmlab.checking import growth
from ergmlab.checking.domain import Domain, Point, Where, describe, to_end
from ergmlab.checking.evaluation.floats import Columns, NotInFloats, in_floats
from ergmlab.checking.evaluation.limits import run_of_points
from ergmlab.checking.evaluation.values import Imprecise, Unresolved, ball, size, to_expression, to_mpmath, two_to
from ergmlab.checking.growth import Growth, Samples
from ergmlab.checking.points import Trial, trials
from ergmlab.checking.proof import Proof, by_sympy_in, prove_in_cases
from ergmlab.checking.report import FormulaReport
from ergmlab.checking.scan import Scan
from ergmlab.checking.search import Effort
from ergmlab.checking.sides import Formula, Function, Side, SideLike, to_sides
from ergmlab.checking.symbolic.oscillation import LONGEST_PERIOD, Separated, may_oscillate, separate
from ergmlab.checking.symbolic.rewriting import towards, with_empty_ranges
from ergmlab.errors import InputError

_FLOAT_SPANS = ((1e2, 1e4), (1e15, 1e30))
"""The scan measures growth over each: the first survives cancellation in floats, and the second is nearer the limit."""
_RISKY_POINTS = 12
_RATIO_BITS = 48
_SMALLEST_IN_DOUBLES = 1e-11


@holds_precision
def check_rate(
    difference: SideLike,
    order: SideLike,
    variable: sympy.Symbol,
    where: Where = None,
    *,
    to: Number = math.inf,
    points: int = 8,
    prove: bool = True,
    seconds: float = 10,
) -> FormulaReport:
    """Check that ``difference = O(order)`` as `variable` tends to `to`, for each value of the other symbols.

    The claim is refuted only if the ratio of the two has an infinite limit, since growth over a finite range may stop.
    So a Python function can agree or be undecided, and is never refuted.

    Parameters
    ----------
    difference, order : SymPy expression, number or function
        A function gets `variable` first, and then the symbols of `where`.
    variable : sympy.Symbol
        It runs through the integers if it is an integer symbol or a limit of a sum, and else through the real numbers.
    where : dict, optional
        The ranges of the other symbols, as in `check_formula`. The constant in the O may depend on them.
    to : number
        The target of `variable`. A finite one is approached from above.
    points : int
        The number of planned values of the other symbols. Those that a scan finds most at risk come on top.
    prove : bool
        False never gives "proved". Limits at single values of the other symbols are still taken.
    seconds : float
        The time limit of the search. The proof gets 0.3 times as much again.

    Returns
    -------
    FormulaReport
        Its `status` is "proved", "agrees", "refuted" or "undecided".

    Raises
    ------
    InputError
        If a symbol has no range, or one that depends on `variable`.

    See Also
    --------
    check_formula, check_inequality

    Examples
    --------
    >>> import sympy
    >>> n = sympy.Symbol("n", positive=True)
    >>> error = sympy.log(1 + 1 / n) - 1 / n
    >>> el.check_rate(error, n**-2, n).status, el.check_rate(error, n**-3, n).status
    ('proved', 'refuted')
    """
    effort = Effort.of(50, points, seconds)
    claim = _RateClaim.of(difference, order, variable, where, to)
    risky = _risky_points(claim)
    planned = [trial for trial in trials(claim.domain, [], far=False, limit=effort.points) if trial not in risky]
    deadline = time.monotonic() + effort.seconds
    findings: list[_Finding] = []
    proof = Proof.NOT_FOUND
    with progress.task("Following the ratio", len(risky) + len(planned)) as advance:
        for position, trial in enumerate(risky + planned):
            # SymPy's limit takes only part of a point's share, so formulas can be offered all the time that is left.
            share = 1 if claim.is_closed_form else 1 / (len(risky + planned) - position)
            finding = _examine(claim, trial, max(0, deadline - time.monotonic()) * share)
            if finding.growth is Growth.UNBOUNDED:
                return claim.refutation(finding)
            findings.append(finding)
            advance(1)
            if prove and position + 1 == max(1, len(risky)) and any(found.by_limit for found in findings):
                began = time.monotonic()
                proof = _prove_bounded(claim, effort.proof_seconds) if claim.domain.axes else Proof.FOUND
                deadline += time.monotonic() - began
                if proof is Proof.FOUND:
                    break
    return claim.verdict(findings, proof)


@dataclass(frozen=True)
class _Finding:
    """What became of the ratio at one value of the parameters."""

    trial: Trial
    growth: Growth
    samples: Samples
    by_limit: bool = False
    doubt: str = ""
    timed_out: bool = False


@dataclass(frozen=True)
class _RateClaim:
    """The claim, with `far` as a new variable that tends to +inf. `domain` holds the parameters."""

    difference: Side
    order: Side
    variable: sympy.Symbol
    target: sympy.Expr
    domain: Domain
    far: sympy.Dummy

    @classmethod
    def of(cls, difference: SideLike, order: SideLike, variable: sympy.Symbol, where: Where, to: Number) -> _RateClaim:
        if not isinstance(variable, sympy.Symbol):
            raise InputError(f"variable must be the SymPy symbol that tends to the limit, got {variable!r}")
        if not isinstance(where, Mapping | None):
            raise InputError(f"where must be a dict such as {{x: (0, 1)}}, got {type(where).__name__}")
        target = to_end(to, "to")
        others = {key: given for key, given in (where or {}).items() if key not in (variable, variable.name)}
        sides, whole = to_sides({"difference": difference, "order": order}, {variable: (-math.inf, math.inf), **others})
        is_integer = variable in whole.integers
        if target.free_symbols or (is_integer and target.is_finite):
            raise InputError(f"to must be a number, and infinite for an integer symbol, got {to}")
        domain = Domain(whole.symbols[1:], tuple(axis for axis in whole.axes if axis.symbol != variable))
        if any(variable in axis.needs for axis in domain.axes):
            raise InputError(f"the ranges of the other symbols must not depend on {variable}; give their limits")
        far = sympy.Dummy(variable.name, positive=True, integer=is_integer or None)
        return cls(sides[0], sides[1], variable, target, domain, far)

    @property
    def is_integer(self) -> bool:
        return bool(self.far.is_integer)

    @property
    def is_closed_form(self) -> bool:
        return self.difference.is_closed_form and self.order.is_closed_form

    @property
    def uses_doubles(self) -> bool:
        return self.difference.uses_doubles or self.order.uses_doubles

    @property
    def is_symbolic(self) -> bool:
        return isinstance(self.difference, Formula) and isinstance(self.order, Formula)

    @property
    def formula(self) -> sympy.Expr:
        """The ratio in `far` and the parameters."""
        assert isinstance(self.difference, Formula)
        assert isinstance(self.order, Formula)
        return (self.difference.expression / self.order.expression).subs(self.variable, self.position(self.far))

    def position(self, far: sympy.Expr) -> sympy.Expr:
        return sympy.sign(self.target) * far if self.target.is_infinite else self.target + 1 / far

    def ratio(self, point: Point, far: fmpq) -> arb:
        there = {**point, self.variable: self.position(to_expression(far))}
        return _ratio(self.difference, self.order, there, far.height_bits())

    def separated(self, point: Point) -> Separated | None:
        """Return the ratio at these parameters, with its waves set apart; None if a sum in it has no closed form."""
        ranges = [towards(self.far, sympy.oo), *self.domain.ranges]
        formula = with_empty_ranges(self.formula, ranges).subs(point, simultaneous=True)
        formula = formula if self.is_closed_form else formula.doit()
        if formula.has(sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit, sympy.nan, sympy.zoo):
            return None
        return separate(formula, self.far, sympy.oo)

    def refutation(self, finding: _Finding) -> FormulaReport:
        samples = finding.samples
        last = self.position(sympy.Integer(samples.scales[-1]))
        value = to_mpmath(acb(samples.ratios[-1].mid()), 4)
        place = f" at {describe(finding.trial.point)}" if finding.trial.point else ""
        reason = f"the ratio is unbounded{place}: it is {value} near {self.variable} = {last.evalf(3)}"
        return replace(
            self._report(), status="refuted", reason=reason, counterexample={self.variable: last, **finding.trial.point}
        )

    def verdict(self, findings: list[_Finding], proof: Proof) -> FormulaReport:
        bounded = [finding for finding in findings if finding.growth is Growth.BOUNDED]
        report = replace(self._report(), points=len(bounded), skipped=len(findings) - len(bounded))
        if proof is Proof.FOUND:
            return replace(report, status="proved", reason="SymPy finds the ratio bounded in the limit")
        report = replace(report, timed_out=proof is Proof.TIMED_OUT or any(finding.timed_out for finding in findings))
        # A special value of the parameters at which the ratio does not exist at all is no evidence either way.
        doubts = [
            f for f in findings if f.doubt and (f.trial.is_typical or f.samples.ratios or f.timed_out or not bounded)
        ]
        if doubts:
            point = doubts[0].trial.point
            return replace(report, reason=doubts[0].doubt + (f" (at {describe(point)})" if point else ""))
        if all(finding.by_limit for finding in bounded):
            reason = "the ratio has a finite bound in the limit"
        else:
            reached = min(finding.samples.scales[-1] for finding in bounded if not finding.by_limit)
            reason = (
                f"the ratio stays bounded as far as {self.variable} = {self.position(sympy.Float(reached)).evalf(3)}"
            )
        return replace(report, status="agrees", reason=reason + f", at {len(bounded)} points" * bool(self.domain.axes))

    def _report(self) -> FormulaReport:
        return FormulaReport(
            status="undecided",
            reason="",
            claimed=self.difference.shown,
            relation="is O of",
            reference=self.order.shown,
            domain=", ".join(filter(None, [f"{self.variable} -> {self.target}", str(self.domain)])),
        )


def _ratio(difference: Side, order: Side | None, point: Point, size_bits: int) -> arb:
    """Return |difference / order| once it is known to 48 bits, or 0 if it vanishes at the highest precision."""
    sides = [difference] if order is None else [difference, order]
    functions = [side for side in sides if isinstance(side, Function)]
    found: list[arb] = []

    def compute() -> arb:
        top, *bottom = (side.value(point) for side in sides)
        if isinstance(top, float):
            raise Unresolved("the difference is infinite")
        if any(function.uses_doubles for function in functions) and size(top) < _SMALLEST_IN_DOUBLES:
            raise Unresolved("the difference is too small for double precision")
        if any(value == 0 for value in bottom):
            raise Unresolved("the order is 0")
        found.append(abs(ball(top) / math.prod(map(ball, bottom))))
        return found[-1]

    def is_known(ratio: arb) -> bool:
        if not functions:
            return bool(ratio.rel_accuracy_bits() >= (30 if any(side.uses_doubles for side in sides) else _RATIO_BITS))
        return len(found) > 1 and bool(abs(ratio - found[-2]) < ratio * two_to(-_RATIO_BITS))

    # A small term such as 1/n**4 that is added to 1 must not be lost at two precisions alike.
    start = 200 + 4 * size_bits
    ratio, is_settled, _ = refine(compute, doubling(start, 16 * start), until=is_known, retry_on=Imprecise)
    if is_settled:
        return ratio.mid()
    if ratio < two_to(-200):
        return arb(0)
    raise Unresolved("the ratio is lost in rounding")


def _risky_points(claim: _RateClaim) -> list[Trial]:
    """Return the values of the parameters at which a closed form grows fastest, and any more at which it grows."""
    if not (claim.domain.axes and claim.is_closed_form):
        return []
    formula = claim.formula
    candidates = [trial.point for trial in trials(claim.domain, [formula], far=False, limit=None)]
    with suppress(NotInFloats):
        scan = Scan(claim.domain)
        for span in _FLOAT_SPANS:
            score = partial(_decay_in_floats, formula, claim.far, span)
            candidates += [point for _, point in scan.minima(score, score(scan.columns))[:3]]
    factors = []
    for point in candidates:
        with suppress(Unresolved):
            near, far = (claim.ratio(point, *run_of_points(10**k, 1, integer=claim.is_integer)) for k in (20, 60))
            if near > 0:
                factors.append((far / near, point))
    factors.sort(key=lambda pair: pair[0].mid(), reverse=True)
    growing = [point for factor, point in factors if factor > 1.001] or [point for _, point in factors[:1]]
    # The planned points come first among the candidates, and make the simpler counterexamples.
    fastest, *others = growing or [None]
    simplest = sorted(others, key=candidates.index)[:1]
    chosen = [*simplest, fastest, *(point for point in others if point not in simplest)][:_RISKY_POINTS]
    return [Trial(point, is_typical=False) for point in chosen if point is not None]


def _decay_in_floats(formula: sympy.Expr, far: sympy.Symbol, span: tuple[float, float], columns: Columns) -> Floats:
    early, late = (in_floats(formula, {**columns, far: np.asarray(end)}) for end in span)
    with np.errstate(all="ignore"):
        return np.where(early != 0, -np.log(abs(late / early)), np.nan)


def _examine(claim: _RateClaim, trial: Trial, seconds: float) -> _Finding:
    """Decide the growth at one point: by the limit, if it comes soon enough, and failing that by the values."""
    deadline = time.monotonic() + seconds
    samples = Samples([], [])
    separated, by_limit, timed_out = _by_limit(claim, trial.point, 0.3 * seconds)
    try:
        with time_limit(max(0, deadline - time.monotonic())):
            found, doubt = _by_values(claim, trial.point, separated, by_limit, samples)
    except TimeLimitReached:
        timed_out = True
        is_bounded = by_limit is not Growth.UNBOUNDED and separated is None and len(samples.ratios) >= 8
        found = Growth.BOUNDED if is_bounded and growth.levels_off(samples) else Growth.UNKNOWN
        doubt = "" if found is Growth.BOUNDED else "the time limit was reached before the ratio settled; raise seconds"
    return _Finding(trial, found, samples, found is by_limit is not Growth.UNKNOWN, doubt, timed_out)


def _by_limit(claim: _RateClaim, point: Point, seconds: float) -> tuple[Separated | None, Growth, bool]:
    """Return the ratio in closed form, what its limit says, and whether SymPy ran out of time."""
    if not claim.is_symbolic:
        return None, Growth.UNKNOWN, False
    separated, timed_out = by_sympy_in(seconds, partial(claim.separated, point))
    if separated is None:
        return None, Growth.UNKNOWN, timed_out
    found, timed_out = by_sympy_in(seconds, partial(growth.limit_growth, separated))
    return separated, found or Growth.UNKNOWN, timed_out


def _by_values(
    claim: _RateClaim, point: Point, separated: Separated | None, by_limit: Growth, samples: Samples
) -> tuple[Growth, str]:
    """Fill `samples`, and return the growth that they and the limit show together, or the reason for doubt."""
    ratio: growth.Ratio = partial(claim.ratio, point)
    if separated is not None and not claim.is_closed_form:
        closed = partial(_closed_ratio, Formula(separated.formula, "the ratio"), claim.far)
        if _are_the_same(closed, ratio):
            ratio = closed
        else:
            separated, by_limit = None, Growth.UNKNOWN
    if separated is None and claim.is_closed_form and may_oscillate(claim.formula.subs(point), claim.far):
        return Growth.UNKNOWN, "the ratio oscillates, and SymPy could not follow it"
    is_closed_form = claim.is_closed_form or separated is not None
    # A function may oscillate unseen, and three points in a row keep that from being read as a trend.
    run = LONGEST_PERIOD if separated and separated.waves else 1 if is_closed_form else 2 if claim.is_symbolic else 3
    follow = partial(growth.follow, run=run, integer=claim.is_integer, is_closed_form=is_closed_form)
    is_quick = follow(samples, ratio)
    if separated is not None and by_limit is not Growth.UNKNOWN:
        if growth.is_borne_out(by_limit, separated, samples, is_rounded=claim.uses_doubles):
            return by_limit, ""
        if by_limit is Growth.UNBOUNDED and not (separated.waves or claim.uses_doubles):
            return Growth.UNKNOWN, "SymPy finds the ratio unbounded, but its values do not bear that out"
    if separated is not None and not separated.shows_in_samples:
        ratio, run = growth.upper_envelope(separated), 1
        samples = Samples([], [])
        is_quick = follow(samples, ratio, run=run)
    if not growth.levels_off(samples):
        if len(samples.ratios) < 5:
            return Growth.UNKNOWN, f"the ratio could not be followed: {samples.failure}"
        shown = ", ".join(str(to_mpmath(acb(value.mid()), 4)) for value in samples.ratios[-3:])
        return Growth.UNKNOWN, f"the ratio has not levelled off ({shown}), and no limit was found to decide it"
    if is_quick and not claim.uses_doubles and not growth.holds_remotely(samples, ratio, run, integer=claim.is_integer):
        return Growth.UNKNOWN, "the ratio seems to level off, but rises again far out"
    for side in (claim.difference, claim.order):
        if isinstance(side, Function) and side.named_routines:
            there = {**point, claim.variable: claim.position(sympy.Integer(samples.scales[-1]))}
            if routine := side.audit(there, 8).contradicted:
                return Growth.UNKNOWN, f"the result of {routine} could not be confirmed far out"
    return Growth.BOUNDED, ""


def _closed_ratio(formula: Formula, variable: sympy.Symbol, far: fmpq) -> arb:
    return _ratio(formula, None, {variable: to_expression(far)}, far.height_bits())


def _are_the_same(closed: growth.Ratio, original: growth.Ratio) -> bool:
    """Hold SymPy's closed form against the sums and integrals that it came from, at an odd and an even argument."""
    try:
        pairs = [(closed(fmpq(far)), original(fmpq(far))) for far in (11, 30)]
    except Unresolved:
        return False
    return all(abs(first - second) <= 1e-10 * second for first, second in pairs)


def _prove_bounded(claim: _RateClaim, seconds: float) -> Proof:
    def is_bounded(case: Point) -> bool:
        separated = claim.separated(case)
        return separated is not None and growth.limit_growth(separated) is Growth.BOUNDED

    return prove_in_cases(is_bounded, claim.domain, seconds)
