"""The window of tilts that holds every stationary point, with the proof that g is monotone beyond it.

Each side is treated as the right one, by reflection. Past a tilt T with mean m, h' lies between two polynomials in u.
If 2 P' is below the lower one on all of [m, inf), g falls for good; if it is above the upper one, g is unbounded.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest
from typing import Any

from flint import arb, arb_poly

from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.series import magnitude
from ergmlab.errors import ConvergenceError
from ergmlab.limits.scalar.isolation import Unresolved, sign
from ergmlab.limits.scalar.problem import Enclosures, polynomial_range, shifted
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Normal, Quartic, TruncatedNormal
from ergmlab.measures.discrete import Poisson
from ergmlab.measures.parameters import compare, is_infinite, sign_of

_MAX_RUNGS = 36
_FAR_RUNG = 4


@dataclass(frozen=True)
class Side:
    """Tilts going outwards, past the last of which no tilt is stationary, and whether g grows without bound there."""

    tilts: list[arb]
    diverges: bool
    is_proved: bool = True


def last_mean(law: Measure, side: int) -> Any:
    """Return the exact mean at a finite end of the cgf's domain, past which h is linear, or None if there is none."""
    return None if is_infinite(law.cgf_domain[side]) else law._cgf_at_end(side, 1)


def explore(balls: Enclosures, side: int) -> Side:
    """Walk outwards on one side until the rest of it is settled. P has degree 2 or more."""
    law, outwards = balls.law, 2 * side - 1
    field = _reflected(balls, outwards)
    end = law.support[side] if law.is_bounded_on(side) else last_mean(law, side)
    grows = not law.is_bounded_on(side) and sign_of(field[-1]) == 1
    tilts = []
    for rung, theta in enumerate(tilt_ladder(law, side)):
        tilts.append(theta)
        mean = balls.mean(theta)
        if end is not None:
            least, most = polynomial_range(balls.field, *(mean, to_ball(end))[::outwards])
            low, high = (theta, law.domain_balls()[side])[::outwards]
            if most < low or least > high:
                return Side(tilts, diverges=grows)
            if is_stationary_at_join(balls, side):
                if polynomial_range(balls.feedback, *(mean, to_ball(end))[::outwards])[1] <= 0:
                    return Side(tilts, diverges=grows)
                if rung >= _FAR_RUNG:
                    raise ConvergenceError("g is stationary just where h turns linear; move a coefficient slightly")
            continue
        tilt, mean = outwards * theta, outwards * mean
        lower, upper = _rate_slope_bounds(law, side, tilt, mean)
        if any(_stays_below(field, bound, mean) for bound in lower):
            return Side(tilts, diverges=False)
        if any(_stays_below(bound, field, mean, strictly=True) for bound in upper):
            return Side(tilts, diverges=True)
        if (
            grows
            and not upper
            and rung >= _FAR_RUNG
            and (rises := _extrapolate(law, side, field, tilt, mean)) is not None
        ):
            return Side(tilts, diverges=rises, is_proved=False)
    raise ConvergenceError(
        f"the model's growth balances the tail of {law} too finely to bound the objective; move the top coefficient"
    )


def is_stationary_at_join(balls: Enclosures, side: int) -> bool:
    """Tell whether g' is exactly 0 at the mean past which h is linear."""
    join = last_mean(balls.law, side)
    return join is not None and compare(shifted(balls.problem.field, join)[0], balls.law.cgf_domain[side]) == 0


def screen(balls: Enclosures, low: arb, high: arb) -> int | None:
    """Return 0 if `Enclosures.excess` has no zero between two tilts, or 1 if it is monotone, from those two alone."""
    law, side, ends = balls.law, int(low > 0), (balls.mean(low), balls.mean(high))
    least, most = polynomial_range(balls.field, *ends)
    if least > high or most < low:
        return 0
    flattest, steepest = polynomial_range(balls.feedback, *ends)
    if steepest <= 0:
        return 1
    if not isinstance(law, Quartic | TruncatedNormal):
        return None
    # In these tails 2 P' and h' can nearly cancel, so subtract them as polynomials.
    if low * high > 0 and not law.is_bounded_on(side):
        outwards = 2 * side - 1
        inner, outer = (low, high)[::outwards]
        field, means = _reflected(balls, outwards), [outwards * balls.mean(theta) for theta in (inner, outer)]
        lower, upper = _rate_slope_bounds(law, side, outwards * inner, means[0])
        for first, second in ((field, lower[-1]), (upper[0], field)):
            if polynomial_range(arb_poly(_gaps(first, second)), *means)[0] > 0:
                return 0
    if isinstance(law, TruncatedNormal) and law.is_bounded:  # truncation lowers the variance
        return 1 if steepest * to_ball(law.parent.sd**2) < 1 else None
    # Otherwise the variance is monotone on each side of the tilt 0.
    variances = [law.cgf_balls(theta, 2)[2] for theta in (low, high, arb(0).max(low).min(high).mid())]
    return 1 if all(steepest * v < 1 for v in variances) or all(flattest * v > 1 for v in variances) else None


def _reflected(balls: Enclosures, outwards: int) -> list[Any]:
    return [coefficient * outwards ** (k + 1) for k, coefficient in enumerate(balls.problem.field)]


def tilt_ladder(law: Measure, side: int) -> Iterator[arb]:
    """Yield exact tilts that approach one end of the cgf's domain ever faster. None is a round number."""
    low, high = law.domain_balls()
    start = arb(0) if low < 0 < high else ((low.max(-2) + high.min(2)) / 2).mid()
    end, outwards = (low, high)[side], 2 * side - 1
    unit = arb(2) ** -(magnitude(law.cgf_balls(start, 2)[2]) // 2)
    reach, last = arb((0.5309, 0.5743)[side]), start
    for _ in range(_MAX_RUNGS):
        theta = (end - (end - start) / (1 + reach) if end.is_finite() else start + outwards * unit * reach).mid()
        if not sign(theta - last) == outwards == sign(end - theta):
            raise Unresolved
        yield theta
        reach, last = (3 * reach if reach < 100 else reach * reach.sqrt()).mid(), theta


def _rate_slope_bounds(law: Measure, side: int, tilt: arb, mean: arb) -> tuple[list[list[Any]], list[list[Any]]]:
    """Return polynomials below h', and above it, at every u past `mean`. docs/limits.md derives them."""
    outwards = 2 * side - 1
    lower: list[list[Any]] = [[tilt]]
    if not is_infinite(law.cgf_domain[side]):
        return lower, [[outwards * law.cgf_domain[side]]]
    if isinstance(law, Poisson):
        return lower, [[tilt - 1, 1 / mean]]
    if isinstance(law, Quartic):
        return [*lower, [0, 0, 0, 4]], [[3 / mean, 0, 0, 4]]
    if isinstance(law, Normal | TruncatedNormal):
        parent = law if isinstance(law, Normal) else law.parent
        line = [-outwards * parent.mean / parent.sd**2, 1 / parent.sd**2]
        return [*lower, line if law is parent else [tilt - mean * to_ball(line[1]), line[1]]], [line]
    return lower, []


def _stays_below(first: Sequence[Any], second: Sequence[Any], start: arb, *, strictly: bool = False) -> bool:
    """Prove that one polynomial is at most another from `start` on."""
    terms = shifted(_gaps(first, second), start)
    return all(term >= 0 for term in terms) and (terms[0] > 0 or not strictly)


def _gaps(first: Sequence[Any], second: Sequence[Any]) -> list[arb]:
    """Subtract the first polynomial from the second. Exact coefficients cancel exactly."""
    return [
        _ball(b) - _ball(a) if isinstance(a, arb) or isinstance(b, arb) else to_ball(b - a)
        for a, b in zip_longest(first, second, fillvalue=0)
    ]


def _ball(value: Any) -> arb:
    return value if isinstance(value, arb) else to_ball(value)


def _extrapolate(law: Measure, side: int, field: list[Any], tilt: arb, mean: arb) -> bool | None:
    """Tell whether g rises, from the class of the tail, once the values at a far tilt agree with it. It is no proof."""
    tail, degree = law.tails[side], len(field)
    order = compare(field[-1] / degree, tail.exponential_limit(degree))
    if not mean > 0:
        return None
    if order == 1 and _stays_below([tilt], field, mean):
        return True
    gains = sum((to_ball(coefficient).max(0) * mean**k for k, coefficient in enumerate(field)), arb(0))
    share = Fraction(1) if compare(tail.power, degree) == 0 else Fraction(1, 2)
    return False if order == -1 and gains < tilt * to_ball(share) else None
