"""The certified solver of sup_u g(u), where g = P - h/2.

- ``ScalarProblem.of(model)``, or ``ScalarProblem([(edge count, exact coefficient), ...], base)``, is a frozen problem.
- ``solve(problem, digits=None)`` returns a `ScalarSolution`: every `StationaryPoint` in order of u, the global
  maximisers among them, and the supremum. All are balls, good for a float or for `digits` digits; `number` reads one.
- ``local_maximizers(model)`` returns the points at which a sampler can be trapped. Solutions are cached.

Stationary points solve theta = 2 P'(u) with u = cgf'(theta), so the search runs over theta and never inverts the cgf.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, ctx

from ergmlab._numerics.arguments import is_sympy
from ergmlab._numerics.balls import bits_for, is_settled, to_number
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.limits.isolation import Unresolved, sign
from ergmlab.limits.scalar_exact import is_mirrored
from ergmlab.limits.scalar_problem import ScalarProblem
from ergmlab.limits.stationary import StationaryPoint, Survey, Surveyor
from ergmlab.models.ergm import Model

__all__ = ["ScalarProblem", "ScalarSolution", "StationaryPoint", "local_maximizers", "number", "solve"]

_GUARD_BITS = 40
_COINCIDENCE_BITS = 1200  # past the smallest float
_QUADRATURE_BITS = 200
_MAX_SPARE_BITS = 1 << 16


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
    def local_maximizers(self) -> tuple[StationaryPoint, ...]:
        """Every local maximiser, the global ones included."""
        return tuple(point for point in self.points if point.is_local_maximum)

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
    surveyor, wanted = Surveyor(problem), bits_for(digits)
    precision, enough = wanted + _GUARD_BITS, coincidence_bits(problem, wanted)
    limit = 2 * enough + _MAX_SPARE_BITS if problem.law.is_rigorous else 4 * enough
    while precision <= limit:
        try:
            with ctx.workprec(precision):
                solution, tie_is_open = _ranked(problem, surveyor.survey())
                balls = [
                    solution.supremum,
                    *(ball for p in solution.points for ball in (p.theta, p.u, p.value, p.slope)),
                ]
                loose = [ball for ball in balls if not is_settled(ball, wanted, as_float=digits is None)]
                if not (loose or tie_is_open or any(not point.is_resolved for point in solution.points)):
                    return solution
                enough = max(enough, _edge_bits(problem, solution))
                if precision >= enough and all(ball.contains(0) and ball.rad() < arb(2) ** -wanted for ball in loose):
                    return replace(solution, coincidence_digits=int((precision - _GUARD_BITS) * math.log10(2)))
        except Unresolved:
            pass
        precision = min(3 * precision, enough) if precision < enough else 2 * precision
    raise ConvergenceError(f"the stationary points could not be certified in {limit:,} bits; rescale the model")


def local_maximizers(model: Model) -> tuple[StationaryPoint, ...]:
    """Return the local maximisers of a model's scalar problem. ``float(point.u)`` and so on are right to a float."""
    return solve(ScalarProblem.of(model)).local_maximizers


def number(ball: arb, digits: int | None) -> Any:
    """Return a ball of a solution as a float, or to `digits` digits. One that still holds 0 stands for 0."""
    value = to_number(ball if sign(ball) else arb(0), digits)
    if digits is None and ball.is_finite() and math.isinf(value):
        raise LimitError(f"the value {ball.str(5, radius=False)} is finite but past the range of a float; pass digits=")
    return value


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


def _edge_bits(problem: ScalarProblem, solution: ScalarSolution) -> int:
    """Beside an atom, heights differ by as little as the tilted variance, which falls like exp(-|theta|)."""
    slopes = [abs(point.slope) for point in solution.local_maximizers if sign(point.slope)]
    depth = max((-float(slope.log()) for slope in slopes), default=0) if problem.law.is_rigorous else 0
    return int(min(max(3 * depth, 0), _MAX_SPARE_BITS))


def _ranked(problem: ScalarProblem, survey: Survey) -> tuple[ScalarSolution, bool]:
    """Pick the highest points, and tell whether a tie among them is still open."""
    if survey.unattained is not None:
        return ScalarSolution(**vars(survey), supremum=survey.unattained, maximizers=()), False
    peaks = [index for index, point in enumerate(survey.points) if point.is_local_maximum]
    best = [i for i in peaks if not any(survey.points[j].value > survey.points[i].value for j in peaks)]
    supremum = survey.points[best[0]].value
    for point in survey.points:
        if not point.value < supremum:
            supremum = supremum.max(point.value)
    is_decided = len(best) == 1 or (len(best) == 2 and sum(best) == len(survey.points) - 1 and is_mirrored(problem))
    maximizers = tuple(survey.points[index] for index in best)
    return ScalarSolution(**vars(survey), supremum=supremum, maximizers=maximizers), not is_decided
