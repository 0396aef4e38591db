"""What happens to a scalar problem as the coefficient of one power u^k runs over the whole line.

Each tilt is stationary for one coefficient. That curve turns at its folds, where a local maximum is born or dies, and
the folds cut the tilts into branches. The supremum is convex in the coefficient, with slope u^k, and has a corner
wherever the global maximiser changes branch.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from itertools import pairwise
from typing import Any

from flint import arb, arb_poly, ctx

from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.series import Series, apply, padded
from ergmlab.errors import ConvergenceError
from ergmlab.limits.phases.critical_points import has_no_critical_point
from ergmlab.limits.phases.tilt_search import Beyond, TiltSearch
from ergmlab.limits.rules import tail_polynomial
from ergmlab.limits.scalar.exact import is_mirrored
from ergmlab.limits.scalar.isolation import Expansion, Unresolved, sign
from ergmlab.limits.scalar.problem import Enclosures, mean_series, polynomial_range, raised
from ergmlab.limits.scalar.solver import ScalarProblem, StationaryPoint
from ergmlab.limits.scalar.stationary import Surveyor
from ergmlab.measures.continuous import Normal
from ergmlab.measures.parameters import compare, is_infinite, sign_of

_MAX_STEPS = 400
_PATIENCE = 6
_MAX_RECHECKS = 150


@dataclass(frozen=True)
class Fold:
    """A stationary point with slope 1. A local maximum is born there as the coefficient moves in the direction `opens`.

    At a critical point, where the curve does not turn, `opens` is 0.
    """

    coefficient: arb
    theta: arb
    u: arb
    opens: int


@dataclass(frozen=True)
class Tie:
    """A coefficient at which the maximiser jumps, with the supremum and the maximisers there, in order."""

    coefficient: arb
    value: arb
    means: tuple[arb, ...]
    thetas: tuple[arb, ...]

    @property
    def balls(self) -> list[arb]:
        return [self.coefficient, self.value, *self.means, *self.thetas]


@dataclass(frozen=True)
class _Probe:
    """The local maximisers at an exact coefficient, by branch, and the branch that is proved highest."""

    at: arb
    peaks: dict[int, StationaryPoint]
    branch: int

    @property
    def best(self) -> StationaryPoint:
        return self.peaks[self.branch]


class CoefficientLine:
    """The problems that differ from a given one in the coefficient of u^power. Balls are at the current precision."""

    def __init__(self, problem: ScalarProblem, power: int) -> None:
        self.power, self.law = power, problem.law
        self.rest = ScalarProblem([(k, c) for k, c in enumerate(problem.coefficients) if k != power], problem.base)
        self._is_centred = is_centred = power % 2 == 0 and compare(-self.law.support[0], self.law.support[1]) == 0
        self.is_mirrored = is_centred and is_mirrored(self.rest)
        # An even power ties u with -u, and so the maximiser can change sides, unless the rest favours one side.
        odd_signs = set(map(sign_of, self.rest.coefficients[1::2])) - {0}
        is_biased = is_centred and len(odd_signs) == 1 and is_mirrored(ScalarProblem([], problem.base))
        self._side = (odd_signs.pop() or 0) if is_biased else int(self.is_mirrored)
        self._can_cross = not (power % 2 or self._side) and [compare(end, 0) for end in self.law.support] == [-1, 1]
        self._rechecks, self._gaps = 0, list[str]()
        # With no other term but the edge, the slope of `_fold_condition` is the critical condition over v^2.
        is_monotone = partial(has_no_critical_point, power) if power > 1 and self.rest.degree < 2 else None
        self._search = TiltSearch(self.rest, power, self._fold_condition, self._has_no_fold, is_monotone)

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why the folds and ties that were found are not proved to be all."""
        return (*self._search.caveats, *dict.fromkeys(self._gaps))

    def at(self, coefficient: Any) -> ScalarProblem:
        return ScalarProblem([*enumerate(self.rest.coefficients), (self.power, coefficient)], self.rest.base)

    def finite_range(self) -> tuple[Any, Any]:
        """Return the coefficients past which this term outgrows a tail of the base, so that g is unbounded."""
        ends: list[Any] = [-math.inf, math.inf]
        for side, tail in enumerate(self.law.tails):
            limit, direction = tail.exponential_limit(self.power), (2 * side - 1) ** self.power
            if self.power >= self.rest.degree and not is_infinite(limit):
                nearer = min if direction > 0 else max
                ends[direction > 0] = nearer(ends[direction > 0], direction * limit * Fraction(1, 2))
        return ends[0], ends[1]

    def folds(self) -> list[Fold]:
        """Return the folds in order of u. Those outside `finite_range` may be left out."""
        law, k = self.law, self.power
        if law.is_constant or compare(*law.cgf_domain) == 0 or all(map(self._is_concave, self.finite_range())):
            return []
        if isinstance(law, Normal) and max(k, self.rest.degree) == 2:
            return []
        balls, folds = Enclosures(self.rest), []
        for root in self._search.roots():
            theta = root.core
            _, u, variance = law.cgf_balls(theta, 2)
            opens = root.multiplicity % 2 * root.sign * (1 if k == 1 else sign(u) ** k)
            if k == 1 or sign(u):
                folds.append(Fold((theta - balls.field(u)) / (2 * k * u ** (k - 1)), theta, u, opens))
            elif k == 2:  # u = 0 is stationary for every coefficient, and another branch crosses it
                folds.append(Fold((1 / variance - balls.feedback(u)) / 4, theta, u, opens=0))
        return folds

    def ties(self, folds: list[Fold]) -> list[Tie]:
        """Return every jump of the global maximiser, in order."""
        turns = [fold for fold in folds if fold.opens]
        if not turns:
            return []
        first = min((fold.coefficient for fold in turns), key=lambda c: abs(c).mid())
        gaps = [abs(fold.coefficient - first) for fold in turns]
        step = min([1 + abs(first).mid(), *(gap.mid() for gap in gaps if sign(gap))])
        start, (low, high) = first + step * 0.3719, map(to_ball, self.finite_range())
        if not low < start < high:
            step, near_low, near_high = arb(1), low.max(high.min(0) - 1), high.min(low.max(0) + 1)
            start = near_low + (near_high - near_low) * 0.6283
        self._rechecks, self._gaps = 0, []
        middle = self._probe(start, turns) if low < start < high else None
        if middle is None:
            return []
        left, right = (list(self._march(middle, step, direction, turns)) for direction in (-1, 1))
        return [tie for pair in pairwise([*left[::-1], middle, *right]) for tie in self._corners(*pair, step, turns)]

    def _is_concave(self, coefficient: Any) -> bool:
        """Prove term by term that g is concave at a coefficient, which may be infinite."""
        law, terms = self.law, dict(enumerate(self.rest.coefficients)) | {self.power: coefficient}
        room = {2: tail_polynomial(law).get(2, 0) * Fraction(1, 2)}  # truncation lowers a Gaussian's variance
        ways = [way for way, end in zip((-1, 1), law.support, strict=True) if compare(end, 0) == way]
        return all(compare(c, room.get(k, 0)) in (0, -(way**k)) for k, c in terms.items() for way in ways if k > 1)

    def _fold_condition(self) -> Expansion:
        balls, k = Enclosures(self.rest), self.power

        def expand(theta: arb, length: int) -> Series:
            """Expand u (1 - slope) / v + (k - 1) (2 P' - theta), without its factor u if k is 1."""
            mean = mean_series(self.law, theta, length + 1)
            stiffness = arb_poly(apply(lambda v: 1 / v, padded(mean.derivative().coeffs(), length)))
            stiffness -= balls.feedback(mean.truncate(length))
            total = stiffness if k == 1 else mean * stiffness + (k - 1) * arb_poly(balls.excess(theta, length))
            return padded(total.coeffs(), length)

        return expand

    def _has_no_fold(self, far: Beyond) -> bool:
        balls = Enclosures(self.rest)
        room = 1 - far.variance * polynomial_range(balls.feedback, *far.means)[1].max(0)
        if self.power == 1 or not room > 0:
            return bool(room > 0)
        inner, outer = (far.outwards * u for u in far.means[:: far.outwards])
        least, most = (far.outwards * end for end in polynomial_range(balls.field, *far.means)[:: far.outwards])
        if outer <= 0:
            return bool(far.outwards * far.theta > most)
        return bool(inner * room > (self.power - 1) * (far.pull + far.variance * (-least).max(0)))

    def _probe(self, at: arb, turns: list[Fold]) -> _Probe | None:
        """Return None if g has no maximiser. Of two mirror images, the positive one stands for both."""
        survey = Surveyor(self.at(exact_value(at))).survey()
        if survey.unattained is not None:
            return None
        peaks = {}
        for point in survey.points:
            sides = [sign(point.theta - fold.theta) for fold in turns]
            if not (point.is_resolved and all(sides)):
                raise Unresolved
            if point.is_local_maximum and not (self.is_mirrored and point.u < 0):
                peaks[sides.count(1)] = point
        branch = max(peaks, key=lambda index: peaks[index].value.mid())
        if not all(peaks[branch].value > point.value for index, point in peaks.items() if index != branch):
            raise Unresolved
        return _Probe(at.mid(), peaks, branch)

    def _march(self, probe: _Probe, step: arb, direction: int, turns: list[Fold]) -> Iterator[_Probe]:
        """Move the coefficient until u^power, which is monotone in it, is past all that other branches can reach."""
        limit, patience, is_odd = to_ball(self.finite_range()[direction > 0]), _PATIENCE, self.power % 2
        for _ in range(_MAX_STEPS):
            u = probe.best.u
            side = 1 if is_odd else sign(u) or self._side or 1
            own = [index for index, fold in enumerate(turns) if is_odd or sign(fold.u) == side]
            is_last = all((index < probe.branch) == (direction * side > 0) for index in own)
            if direction > 0:
                is_clear = abs(u) > -side * to_ball(self.law.support[side < 0])
            else:
                is_clear = all(abs(fold.u) > abs(u) for fold in turns if sign(fold.u) != side)
            if is_last and (is_clear or not self._can_cross):
                return
            if patience <= 0:
                self._gaps.append(f"no jump was sought past {float(probe.at):.6g} in the coefficient of u^{self.power}")
                return
            is_cramped = limit.is_finite() and abs(limit - probe.at) < 2 * step
            # Next to a divergence, a probe is slow. Between two ends that are equally far from 0, none is ever clear.
            patience -= 3 if is_cramped else is_last and self._is_centred and direction > 0
            at = limit - (limit - probe.at) / 7 if is_cramped else probe.at + direction * step
            following = self._probe(at, turns)
            if following is None:
                return
            yield (probe := following)
            step = (7.13 * step).max(step.sqrt() / 3).mid()
        raise ConvergenceError("the last phase could not be reached; rescale the model")

    def _stays(self, low: _Probe, high: _Probe, turns: list[Fold]) -> bool:
        """Prove that between two probes on one branch, the maximiser does not visit the other side of 0 and return.

        The supremum is above its tangents. That over the other side is convex too, and so below its chord.
        """
        u, slope = high.best.u, self._slope(low)
        if not (self._can_cross and slope < self._slope(high)) or all(abs(fold.u) > abs(u) for fold in turns):
            return True
        at_zero = -self.law.rate_series(Fraction(0), 1)[0] / 2
        first, last = (
            reduce(arb.max, [peak.value for peak in probe.peaks.values() if not peak.u * u > 0], at_zero)
            for probe in (low, high)
        )
        shift = self._crossing(low, high) - low.at
        return bool(low.best.value + shift * slope > first + (last - first) * shift / (high.at - low.at))

    def _crossing(self, low: _Probe, high: _Probe) -> arb:
        """Return the coefficient at which the tangents to the supremum at two probes cross."""
        rise = low.best.value - high.best.value + (high.at - low.at) * self._slope(high)
        return low.at + rise / (self._slope(high) - self._slope(low))

    def _corners(self, low: _Probe, high: _Probe, scale: arb, turns: list[Fold]) -> list[Tie]:
        """Close in on the corners between two probes. The tangents at the ends cross nearer to one, quadratically."""
        if low.branch == high.branch:
            if self._stays(low, high, turns):
                return []
            self._rechecks += 1
            if self._rechecks > _MAX_RECHECKS:
                self._gaps.append("u and -u so nearly tie that a pair of jumps between them is not ruled out")
                return []
            middle = self._probe(low.at + (high.at - low.at) * 0.4871, turns)
            if middle is None:
                raise Unresolved
            return self._corners(low, middle, scale, turns) + self._corners(middle, high, scale, turns)
        for _ in range(_MAX_STEPS):
            width = high.at - low.at
            margin = (abs(low.at) + abs(high.at) + scale) * arb(2) ** (-2 * ctx.prec // 3)
            if width < 5 * margin:
                return [self._tie(low, high, len(turns))]
            crossing = self._crossing(low, high)
            if not crossing.rad() < width:
                raise Unresolved
            # Aim just past the crossing, towards the farther end: an exact tie decides nothing.
            probe = self._probe(crossing + (margin if 2 * crossing < low.at + high.at else -margin), turns)
            if probe is None or not low.at < probe.at < high.at:
                raise Unresolved
            if probe.branch not in (low.branch, high.branch):
                return self._corners(low, probe, scale, turns) + self._corners(probe, high, scale, turns)
            low, high = (probe, high) if probe.branch == low.branch else (low, probe)
        raise ConvergenceError("the transition could not be bracketed; rescale the model")

    def _slope(self, probe: _Probe) -> arb:
        return raised(probe.best.u, self.power)

    def _tie(self, low: _Probe, high: _Probe, n_turns: int) -> Tie:
        """Along a branch everything is monotone, so the two probes enclose the tie."""
        branches = sorted((low.branch, high.branch))
        if not all(branch in probe.peaks for branch in branches for probe in (low, high)):
            raise Unresolved
        at = low.at.union(high.at)
        pairs = [(low.peaks[branch], high.peaks[branch]) for branch in branches]
        means, thetas = [a.u.union(b.u) for a, b in pairs], [a.theta.union(b.theta) for a, b in pairs]
        value = min((a.value + (at - low.at) * raised(a.u.union(b.u), self.power) for a, b in pairs), key=arb.rad)
        if self.is_mirrored:
            means, thetas = ([*(-x for x in half[::-1] if x > 0), *half] for half in (means, thetas))
        if low.at < 0 < high.at and sum(branches) == n_turns and is_mirrored(self.rest):
            at = arb(0)
        return Tie(at, value, tuple(means), tuple(thetas))
