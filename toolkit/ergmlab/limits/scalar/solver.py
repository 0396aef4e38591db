"""The certified solver of sup_u g(u), where g = P - h/2.

- ``ScalarProblem.of(model)``, or ``ScalarProblem([(edge count, exact coefficient), ...], base)``, is a frozen problem.
- ``solve(problem, digits=None)`` returns a `ScalarSolution`: every `StationaryPoint` in order of u, the global
  maximisers among them, and the supremum. All are balls, good for a float or for `digits` digits; `number` reads one.

Stationary points solve theta = 2 P'(u) with u = cgf'(theta), so the search runs over theta and never inverts the cgf.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeVar

from flint import arb, ctx

from ergmlab._base.arguments import is_sympy
from ergmlab._numerics.balls import bits_for, is_settled, to_number
from ergmlab._numerics.series import magnitude
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.limits.scalar.exact import has_level_ends, is_mirrored
from ergmlab.limits.scalar.isolation import Unresolved, sign
from ergmlab.limits.scalar.problem import ScalarProblem
from ergmlab.limits.scalar.stationary import StationaryPoint, Survey, Surveyor

_Found = TypeVar("_Found")
_GUARD_BITS = 40
_COINCIDENCE_BITS = 1200  # past the smallest float
_QUADRATURE_BITS = 200
_MAX_SPARE_BITS = 1 << 14


@dataclass(frozen=True, kw_only=True)
class ScalarSolution(Survey):
    """A `Survey` with its supremum, which is +inf if g is unbounded. `maximizers` is empty if it is not attained.

    `coincidence_digits` is None if all is decided. Otherwise a tie, a multiple root or a zero was not proved, and was
    only seen to hold at that many digits; the balls are enclosures either way.
    """

    supremum: arb
    maximizers: tuple[StationaryPoint, ...]
    coincidence_digits: int | None = None

    @property
    def is_infinite(self) -> bool:
        return not self.supremum.is_finite()

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a report must add to these numbers."""
        coincidence = (
            f"a tie, a multiple root or a zero holds to {self.coincidence_digits} digits but is not proved exact"
        )
        unproved = "the base is known by quadrature or by the class of its tail, so the bounds are estimates"
        applies = {self.remark: self.remark, coincidence: self.coincidence_digits, unproved: not self.is_rigorous}
        return tuple(text for text, holds in applies.items() if holds)


@lru_cache(maxsize=256)
def solve(problem: ScalarProblem, digits: int | None = None) -> ScalarSolution:
    """Enclose every stationary point and the supremum, raising the precision until near ties come apart.

    Examples
    --------
    >>> solution = solve(ScalarProblem([(1, -1), (3, 1)]))
    >>> [(point.kind, round(number(point.u, None), 4)) for point in solution.points]
    [('maximum', 0.1303), ('minimum', 0.6742), ('maximum', 0.9763)]
    """
    surveyor = Surveyor(problem)

    def enclose() -> tuple[tuple[ScalarSolution, bool], list[arb]]:
        solution, _ = found = _ranked(problem, surveyor.survey())
        return found, [solution.supremum, *(ball for p in solution.points for ball in (p.theta, p.u, p.value, p.slope))]

    (solution, _), places = _refine(enclose, problem, digits, bits_for(digits) + _GUARD_BITS, lambda found: found[1])
    return replace(solution, coincidence_digits=places)


def settle(
    enclose: Callable[[], tuple[_Found, Sequence[arb]]], problem: ScalarProblem, digits: int | None
) -> tuple[_Found, tuple[str, ...]]:
    """Return what `enclose` finds once the balls behind it are tight, with caveats. Ties keep 2/3 of the precision."""
    found, places = _refine(enclose, problem, digits, 3 * (bits_for(digits) + 24) // 2, lambda _found: True)
    caveats = () if problem.law.is_rigorous else ("the base is known by quadrature, so nothing is proved",)
    return found, caveats + (f"a value shown as 0 holds 0 at {places} digits, but is not proved exact",) * bool(places)


def _refine(
    enclose: Callable[[], tuple[_Found, Sequence[arb]]],
    problem: ScalarProblem,
    digits: int | None,
    precision: int,
    is_decided: Callable[[_Found], bool],
) -> tuple[_Found, int | None]:
    """Raise the precision until all is decided, or a coincidence has held long enough: then say to how many digits."""
    wanted, spare = bits_for(digits), _MAX_SPARE_BITS * problem.law.is_rigorous
    enough = coincidence_bits(problem, wanted)
    limit = 4 * (enough + spare)
    while precision <= limit:
        with suppress(Unresolved), ctx.workprec(precision):
            found, balls = enclose()
            loose = [ball for ball in balls if not is_settled(ball, wanted, as_float=digits is None)]
            if not loose and is_decided(found):
                return found, None
            # Beside an atom, heights differ by as little as the smallest mean or slope.
            depth = max((-magnitude(ball) for ball in balls if sign(ball)), default=0)
            enough = max(enough, min(3 * (depth + wanted), spare))
            if precision >= enough and all(ball.contains(0) and ball.rad() < arb(2) ** -wanted for ball in loose):
                return found, int((precision - _GUARD_BITS) * math.log10(2))
        precision = min(3 * precision, enough) if precision < enough else 2 * precision
    raise ConvergenceError(f"the stationary points could not be certified in {limit:,} bits; rescale the model")


def number(ball: arb, digits: int | None) -> Any:
    """Return a ball of a solution as a float, or to `digits` digits. One that still holds 0 stands for 0."""
    value = to_number(ball if sign(ball) else arb(0), digits)
    if digits is None and ball.is_finite() and math.isinf(value):
        raise LimitError(f"the value {ball.str(5, radius=False)} is finite but past the range of a float; pass digits=")
    return value


def current_digits() -> int:
    """Return the digits that match flint's current precision."""
    return math.ceil(ctx.prec * math.log10(2))


def coincidence_bits(problem: ScalarProblem, wanted: int) -> int:
    """Return the precision at which to stop parting two values. Long inputs can come closer to a tie."""
    parameters = [
        p for value in problem.law.__getstate__().values() for p in (value if isinstance(value, tuple) else [value])
    ]
    longest = max(map(_bit_length, (*problem.coefficients, *parameters)))
    if not problem.law.is_rigorous:
        return max(_QUADRATURE_BITS, 2 * wanted + _GUARD_BITS, 2 * longest)
    return max(_COINCIDENCE_BITS, 2 * wanted + _GUARD_BITS, 4 * longest)


def _bit_length(value: Any) -> int:
    if is_sympy(value):
        return max((_bit_length(Fraction(x.p, x.q)) for x in value.atoms() if x.is_Rational), default=0)
    return max(abs(value.numerator), value.denominator).bit_length() if isinstance(value, Fraction | int) else 0


def _ranked(problem: ScalarProblem, survey: Survey) -> tuple[ScalarSolution, bool]:
    """Pick the highest points, and tell whether every tie and multiple root is proved."""
    is_resolved = all(point.is_resolved for point in survey.points)
    if survey.unattained is not None:
        return ScalarSolution(**vars(survey), supremum=survey.unattained, maximizers=()), is_resolved
    peaks = [index for index, point in enumerate(survey.points) if point.is_local_maximum]
    best = [i for i in peaks if not any(survey.points[j].value > survey.points[i].value for j in peaks)]
    supremum = survey.points[best[0]].value
    for point in survey.points:
        if not point.value < supremum:
            supremum = supremum.max(point.value)
    lifts = {survey.points[index].theta > 0: lift for index in best if (lift := survey.points[index].lift) is not None}
    if len(best) == len(lifts) == 2 and (order := sign(lifts[True] - lifts[False])) and has_level_ends(problem):
        best = [best[order > 0]]
    is_decided = len(best) == 1 or (len(best) == 2 and sum(best) == len(survey.points) - 1 and is_mirrored(problem))
    maximizers = tuple(survey.points[index] for index in best)
    return ScalarSolution(**vars(survey), supremum=supremum, maximizers=maximizers), is_decided and is_resolved
