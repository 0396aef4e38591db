"""The certified solver of sup_u g(u), where g = P - h/2.

All stationary points are enclosed in balls (`stationary`), and the heights of the local maxima are compared. Where two
heights overlap and no symmetry makes them equal (`exact`), the work is repeated at a higher precision (`precision`).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from flint import arb

from ergmlab._base.precision import holds_precision
from ergmlab._numerics.balls import bits_for
from ergmlab._numerics.roots import sign
from ergmlab.limits.scalar.exact import has_equal_ends, is_even
from ergmlab.limits.scalar.precision import GUARD_BITS, refine_until
from ergmlab.limits.scalar.problem import ScalarProblem
from ergmlab.limits.scalar.stationary import StationaryPoint, StationaryPoints, StationarySearch


@dataclass(frozen=True, kw_only=True)
class ScalarSolution(StationaryPoints):
    """The stationary points and the supremum, which is +inf if g is unbounded.

    `maximizers` is empty if the supremum is not attained. `coincidence_digits` is None if all is decided. Otherwise a
    tie, a multiple root or a zero was only seen to hold at that many digits; the balls are enclosures either way.
    """

    supremum: arb
    maximizers: tuple[StationaryPoint, ...]
    coincidence_digits: int | None = None

    @property
    def is_infinite(self) -> bool:
        return not self.supremum.is_finite()

    @property
    def metastable(self) -> tuple[StationaryPoint, ...]:
        """The local maximisers that are not global ones."""
        return tuple(point for point in self.local_maximizers if all(point is not best for best in self.maximizers))

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a report must add to these numbers."""
        caveats = [self.remark] if self.remark else []
        if self.coincidence_digits:
            caveats.append(
                f"a tie, a multiple root or a zero holds to {self.coincidence_digits} digits but is not proved exact"
            )
        if not self.is_rigorous:
            caveats.append("the base is known by quadrature or by the class of its tail, so the bounds are estimates")
        return tuple(caveats)


@lru_cache(maxsize=256)
@holds_precision
def solve(problem: ScalarProblem, digits: int | None = None) -> ScalarSolution:
    """Enclose every stationary point and the supremum, in balls that are good for a float or for `digits` digits.

    Examples
    --------
    >>> solution = solve(ScalarProblem([(1, -1), (3, 1)]))
    >>> [(point.kind, round(float(point.u), 4)) for point in solution.points]
    [('maximum', 0.1303), ('minimum', 0.6742), ('maximum', 0.9763)]
    """
    search = StationarySearch(problem)

    def enclose() -> tuple[ScalarSolution, list[arb]]:
        solution = _ranked(problem, search.run())
        balls = [ball for point in solution.points for ball in (point.theta, point.u, point.value, point.slope)]
        return solution, [solution.supremum, *balls]

    def is_decided(solution: ScalarSolution) -> bool:
        return all(point.is_resolved for point in solution.points) and _has_no_unproved_tie(problem, solution)

    solution, coincidence_digits = refine_until(is_decided, enclose, problem, digits, bits_for(digits) + GUARD_BITS)
    return replace(solution, coincidence_digits=coincidence_digits)


def _ranked(problem: ScalarProblem, found: StationaryPoints) -> ScalarSolution:
    """Pick the local maxima that no other is proved to exceed."""
    if found.unattained is not None:
        return ScalarSolution(**vars(found), supremum=found.unattained, maximizers=())
    maxima = found.local_maximizers
    best = [point for point in maxima if not any(other.value > point.value for other in maxima)]
    supremum = best[0].value
    for point in found.points:
        if not point.value < supremum:
            supremum = supremum.max(point.value)
    return ScalarSolution(**vars(found), supremum=supremum, maximizers=tuple(_parted_beside_atoms(problem, best)))


def _parted_beside_atoms(problem: ScalarProblem, best: list[StationaryPoint]) -> list[StationaryPoint]:
    """Decide between maxima at the two ends of the support, where g is equal at the atoms, by their excess over it."""
    if len(best) != 2:
        return best
    left, right = best
    if left.above_atom is None or right.above_atom is None or (left.theta > 0) == (right.theta > 0):
        return best
    order = sign(right.above_atom - left.above_atom)
    return [best[order > 0]] if order and has_equal_ends(problem) else best


def _has_no_unproved_tie(problem: ScalarProblem, solution: ScalarSolution) -> bool:
    """Tell whether there is at most one maximiser, or a pair that are mirror images under a symmetry of g."""
    places = [index for index, point in enumerate(solution.points) if any(point is p for p in solution.maximizers)]
    return len(places) < 2 or (len(places) == 2 and sum(places) == len(solution.points) - 1 and is_even(problem))
