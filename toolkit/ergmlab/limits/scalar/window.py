"""The window of tilts that holds every stationary point, with the proof that g is monotone beyond it.

We walk outwards through ever farther tilts T, with means m. If the mean has an end on that side, the walk stops once
the field 2 P' cannot meet any tilt past T between m and that end. Otherwise h' lies between two polynomials for u >= m.
If the field is below the lower one on all of [m, inf), g falls for good; if it is above the upper one, g is unbounded.
The left side is treated as the right one, by reflection.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from flint import arb, arb_poly

from ergmlab._base.arguments import Exact
from ergmlab._numerics.balls import to_ball
from ergmlab.errors import ConvergenceError
from ergmlab.limits.scalar.polynomials import difference, polynomial_range, recentred, stays_below
from ergmlab.limits.scalar.problem import BallProblem
from ergmlab.limits.scalar.tails import mean_at_last_tilt, outward_tilts, rate_slope_bounds
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Quartic, TruncatedNormal
from ergmlab.measures.parameters import compare, sign_of

_STEPS_TO_TAIL = 4  # by then the tilt is some 40 times the base's own scale


@dataclass(frozen=True)
class Side:
    """Tilts going outwards, past the last of which no tilt is stationary, and whether g grows without bound there."""

    tilts: list[arb]
    diverges: bool
    is_proved: bool = True


def explore(balls: BallProblem, side: int) -> Side:
    """Walk outwards on one side until the rest of it is settled. P has degree 2 or more."""
    law = balls.law
    outwards = 2 * side - 1
    field = _reflected_field(balls, outwards)
    last_mean = law.support[side] if law.is_bounded_on(side) else mean_at_last_tilt(law, side)
    field_grows = not law.is_bounded_on(side) and sign_of(field[-1]) == 1
    tilts = []
    for step, theta in enumerate(outward_tilts(law, side)):
        tilts.append(theta)
        is_in_tail = step >= _STEPS_TO_TAIL
        if last_mean is not None:
            if _has_no_root_beyond(balls, side, theta, last_mean):
                return Side(tilts, diverges=field_grows)
            if is_in_tail and is_stationary_at_join(balls, side):
                raise ConvergenceError("g is stationary just where h turns linear; move a coefficient slightly")
            continue
        tilt = outwards * theta
        mean = outwards * balls.mean(theta)
        lower, upper = rate_slope_bounds(law, side, tilt, mean)
        if any(stays_below(field, bound, mean) for bound in lower):
            return Side(tilts, diverges=False)
        if any(stays_below(bound, field, mean, strictly=True) for bound in upper):
            return Side(tilts, diverges=True)
        if field_grows and is_in_tail and not upper:
            rises = _extrapolate(law, side, field, tilt, mean)
            if rises is not None:
                return Side(tilts, diverges=rises, is_proved=False)
    raise ConvergenceError(
        f"the model's growth balances the tail of {law} too finely to bound the objective; move the top coefficient"
    )


def is_stationary_at_join(balls: BallProblem, side: int) -> bool:
    """Tell whether g' is exactly 0 at the mean past which h is linear."""
    join = mean_at_last_tilt(balls.law, side)
    return join is not None and compare(recentred(balls.problem.field, join)[0], balls.law.cgf_domain[side]) == 0


def screen(balls: BallProblem, low: arb, high: arb) -> int | None:
    """Return 0 if the residual has no zero between two tilts, or 1 if it is monotone, from those two alone."""
    law = balls.law
    means = balls.mean(low), balls.mean(high)
    least, most = polynomial_range(balls.field, *means)
    if least > high or most < low:
        return 0
    flattest, steepest = polynomial_range(balls.field_slope, *means)
    if steepest <= 0:
        return 1
    if not isinstance(law, Quartic | TruncatedNormal):
        return None
    if low * high > 0 and not law.is_bounded_on(int(low > 0)) and _misses_rate_slope(balls, low, high):
        return 0
    # The residual's slope is 2 v P'' - 1, so bounds on the variance v can fix its sign.
    if isinstance(law, TruncatedNormal) and law.is_bounded:  # truncation lowers the variance
        return 1 if steepest * to_ball(law.parent.sd**2) < 1 else None
    nearest_to_zero = arb(0).max(low).min(high).mid()  # the variance is monotone on each side of the tilt 0
    variances = [law.cgf_balls(theta, 2)[2] for theta in (low, high, nearest_to_zero)]
    return 1 if all(steepest * v < 1 for v in variances) or all(flattest * v > 1 for v in variances) else None


def _has_no_root_beyond(balls: BallProblem, side: int, theta: arb, last_mean: Exact) -> bool:
    """Prove that no tilt past `theta` is stationary, on a side where the mean stops at `last_mean`."""
    in_order = slice(None, None, 2 * side - 1)
    means = (balls.mean(theta), to_ball(last_mean))[in_order]
    low, high = (theta, balls.law.domain_balls()[side])[in_order]
    least, most = polynomial_range(balls.field, *means)
    if most < low or least > high:
        return True
    # A root at the very end hides from that test. It is the only one if the residual is monotone.
    return is_stationary_at_join(balls, side) and bool(polynomial_range(balls.field_slope, *means)[1] <= 0)


def _misses_rate_slope(balls: BallProblem, low: arb, high: arb) -> bool:
    """Prove that 2 P' differs from h' between two tilts in an open tail. They can nearly cancel, so subtract first."""
    side = int(low > 0)
    outwards = 2 * side - 1
    inner, outer = (low, high)[::outwards]
    field = _reflected_field(balls, outwards)
    means = [outwards * balls.mean(theta) for theta in (inner, outer)]
    lower, upper = rate_slope_bounds(balls.law, side, outwards * inner, means[0])
    gaps = difference(lower[-1], field), difference(field, upper[0])
    return any(polynomial_range(arb_poly(gap), *means)[0] > 0 for gap in gaps)


def _reflected_field(balls: BallProblem, outwards: int) -> list[Exact]:
    return [coefficient * outwards ** (k + 1) for k, coefficient in enumerate(balls.problem.field)]


def _extrapolate(law: Measure, side: int, field: list[Exact], tilt: arb, mean: arb) -> bool | None:
    """Tell whether g rises, from the class of the tail, once the values at a far tilt agree with it. It is no proof."""
    if not mean > 0:
        return None
    tail = law.tails[side]
    degree = len(field)
    against_tail = compare(field[-1] / degree, tail.exponential_limit(degree))
    if against_tail == 1 and stays_below([tilt], field, mean):
        return True
    positive_part = sum((to_ball(coefficient).max(0) * mean**k for k, coefficient in enumerate(field)), arb(0))
    share = Fraction(1) if compare(tail.power, degree) == 0 else Fraction(1, 2)  # a lighter tail should win by a margin
    return False if against_tail == -1 and positive_part < tilt * to_ball(share) else None
