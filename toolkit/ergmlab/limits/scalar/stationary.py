"""All stationary points of a scalar problem, at the working precision."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal

from flint import arb

from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.series import Series, magnitude, padded
from ergmlab.limits.scalar.exact import beside_atom, cancels_gaussian, has_root
from ergmlab.limits.scalar.isolation import Cell, Root, Unresolved, at_least_precision, find_cells, find_roots, sign
from ergmlab.limits.scalar.problem import Enclosures, ScalarProblem, shifted
from ergmlab.limits.scalar.window import Side, explore, is_stationary_at_join, last_mean, screen
from ergmlab.measures.continuous import Normal, TruncatedNormal
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete
from ergmlab.measures.parameters import compare, sign_of

_NOT_ATTAINED = "the supremum is approached as |u| grows, but not attained"
_BESIDE_ATOM = 2.0**-20
_SMALL_DENOMINATOR = 10**6


@dataclass(frozen=True, kw_only=True)
class StationaryPoint:
    """Balls around the tilt, the mean u, g(u) and the slope 2 v P''(u) of the mean-field map.

    A point of `multiplicity` above 1 has slope 1. Unless `is_resolved`, its ball may instead hold several roots, or
    none if the multiplicity is even. The slope is infinite where h is linear. Next to an atom that ends the support,
    `lift` is the height above g at that atom.
    """

    theta: arb
    u: arb
    value: arb
    slope: arb
    is_local_maximum: bool = True
    multiplicity: int = 1
    is_resolved: bool = True
    lift: arb | None = None

    @property
    def kind(self) -> Literal["maximum", "minimum", "degenerate"]:
        return "degenerate" if self.multiplicity > 1 else "maximum" if self.is_local_maximum else "minimum"


@dataclass(frozen=True, kw_only=True)
class Survey:
    """The stationary points in order of u. If `is_flat`, the one point stands for a whole interval of maximisers.

    `unattained` is the supremum if g only approaches it at infinity. `remark` describes any such odd case.
    """

    points: tuple[StationaryPoint, ...] = ()
    unattained: arb | None = None
    is_flat: bool = False
    is_rigorous: bool = True
    remark: str = ""

    @property
    def local_maximizers(self) -> tuple[StationaryPoint, ...]:
        """Every local maximiser, the global ones included."""
        return tuple(point for point in self.points if point.is_local_maximum)


_UNBOUNDED = arb.pos_inf()


class Surveyor:
    """Surveys one problem at rising precisions. The cells that isolate its roots are found once."""

    def __init__(self, problem: ScalarProblem) -> None:
        self._problem, self._law = problem, problem.law
        self._layout: tuple[list[Side], list[Cell]] | None = None

    def survey(self) -> Survey:
        balls, law = Enclosures(self._problem), self._law
        if law.is_constant:
            u = law.support[0]
            point = self._exact_point(shifted(self._problem.field, u)[0], u, arb(0))
            return Survey(points=(point,), remark="the base has one value, so the maximiser is the end of its support")
        if isinstance(law, TruncatedNormal) and not law.is_bounded and cancels_gaussian(self._problem, law.parent):
            top = balls.energy(to_ball(law.parent.mean)) - to_ball(law._mass(0)).log() / 2
            if any(map(law.is_bounded_on, (0, 1))):
                return Survey(unattained=top, remark=_NOT_ATTAINED)
            law = law.parent
        if isinstance(law, Normal) and cancels_gaussian(self._problem, law):
            point = replace(self._exact_point(0, law.mean, arb(1)), multiplicity=2)
            return Survey(points=(point,), is_flat=True, remark="g is constant, so every u is a maximiser")
        survey = self._edge_only(balls) if self._problem.degree < 2 else self._search(balls)
        return replace(survey, is_rigorous=survey.is_rigorous and law.is_rigorous)

    def _edge_only(self, balls: Enclosures) -> Survey:
        """The supremum is cgf(2 beta_1) / 2."""
        law, theta = self._law, self._problem.field[0]
        positions = [compare(theta, end) for end in law.cgf_domain]
        if positions == [1, -1]:
            return Survey(points=(self._tilted_point(balls, to_ball(theta)),))
        side = int(positions[1] == 0)
        cgf = None if 0 not in positions else 0 if theta == 0 else law._cgf_at_end(side, 0)
        if cgf is None:
            return Survey(unattained=_UNBOUNDED)
        u = last_mean(law, side)
        if u is None:
            return Survey(unattained=to_ball(cgf) / 2, remark=_NOT_ATTAINED)
        point = StationaryPoint(theta=to_ball(theta), u=to_ball(u), value=to_ball(cgf) / 2, slope=arb(0))
        return Survey(points=(point,), is_flat=True, remark="g is constant beyond the maximiser shown")

    def _search(self, balls: Enclosures) -> Survey:
        law = self._law
        if compare(*law.cgf_domain) == 0:  # both tails are heavy, so h is 0
            falls = self._problem.degree % 2 == 0 and sign_of(self._problem.coefficients[-1]) == -1
            points = self._linear_points(balls, 1, None)
            return Survey(points=tuple(points), unattained=None if falls else _UNBOUNDED)
        sides, cells = self._layout = self._layout or at_least_precision(self._lay_out)
        inner = [self._root_point(balls, root) for cell in cells for root in find_roots(balls.excess, cell)]
        left, right = (
            [] if (start := last_mean(law, side)) is None else self._linear_points(balls, side, to_ball(start))
            for side in (0, 1)
        )
        return Survey(
            points=(*left, *inner, *right),
            unattained=_UNBOUNDED if any(side.diverges for side in sides) else None,
            is_rigorous=all(side.is_proved for side in sides),
        )

    def _lay_out(self) -> tuple[list[Side], list[Cell]]:
        balls = Enclosures(self._problem)
        left, right = explore(balls, 0), explore(balls, 1)
        return [left, right], find_cells(balls.excess, [*left.tilts[::-1], *right.tilts], partial(screen, balls))

    def _root_point(self, balls: Enclosures, root: Root) -> StationaryPoint:
        problem, law = self._problem, self._law
        theta, is_resolved = root.ball, root.multiplicity == 1
        if not is_resolved:
            guess = exact_value(law.cgf_balls(root.core, 1)[1]).limit_denominator(_SMALL_DENOMINATOR)
            if law.cgf_balls(root.core, 1)[1].overlaps(to_ball(guess)) and has_root(problem, guess, root.multiplicity):
                theta, is_resolved = root.core, True
        point = self._tilted_point(balls, theta)
        if is_resolved and theta.contains(0) and sign_of(shifted(problem.field, law.mean)[0]) == 0:
            feedback = to_ball(shifted(problem.field, law.mean)[1])
            point = self._exact_point(0, law.mean, feedback * law.cgf_balls(arb(0), 2)[2])
        return _classified(point if root.multiplicity == 1 else replace(point, slope=arb(1)), root, is_resolved)

    def _tilted_point(self, balls: Enclosures, theta: arb) -> StationaryPoint:
        cgf, u, variance = self._law.cgf_balls(theta, 2)
        if theta.is_zero():
            u = to_ball(self._law.mean)
        slope, side = balls.feedback(u) * variance, int(theta > 0)
        if isinstance(self._law, Bernoulli | Binomial | Discrete):
            ends = [to_ball(end) for end in self._law.support]
            if abs(u - ends[side]) < _BESIDE_ATOM * (ends[1] - ends[0]):
                level, lift = beside_atom(self._problem, theta, side)
                return StationaryPoint(theta=theta, u=u, value=level + lift, slope=slope, lift=lift)
        return StationaryPoint(theta=theta, u=u, value=balls.objective(theta, u, cgf), slope=slope)

    def _exact_point(self, theta: Any, u: Any, slope: arb) -> StationaryPoint:
        """Return the point at the mean of the base, where h is 0."""
        value = to_ball(shifted(self._problem.coefficients, u)[0])
        value += arb.const_log2() / 2 if self._problem.base is None else 0
        return StationaryPoint(theta=to_ball(theta), u=to_ball(u), value=value, slope=slope)

    def _linear_points(self, balls: Enclosures, side: int, start: arb | None) -> list[StationaryPoint]:
        """Return the stationary points beyond `start`, or anywhere, on the part of h whose slope is the last tilt."""
        tilt = self._law.cgf_domain[side]
        theta, cgf = to_ball(tilt), to_ball(Fraction(0) if tilt == 0 else self._law._cgf_at_end(side, 0))
        excess = [to_ball(c) for c in (self._problem.field[0] - tilt, *self._problem.field[1:])]

        def expand(u: arb, length: int) -> Series:
            return padded(shifted(excess, u), length)

        reach = arb(2) ** magnitude(1 + sum(abs(c / excess[-1]) for c in excess))  # Cauchy's bound on the roots
        cells = find_cells(expand, [-reach, reach], lambda _low, _high: None)
        points = []
        for root in (root for cell in cells for root in find_roots(expand, cell)):
            position = 2 * side - 1 if start is None else sign(root.ball - start)
            if not (position or is_stationary_at_join(balls, side)):
                raise Unresolved
            if position != 1 - 2 * side:
                value = balls.energy(root.ball) + (cgf - theta * root.ball) / 2
                point = StationaryPoint(theta=theta, u=root.ball, value=value, slope=root.sign * _UNBOUNDED)
                points.append(_classified(point, root, root.multiplicity == 1))
        return points


def _classified(point: StationaryPoint, root: Root, is_resolved: bool) -> StationaryPoint:
    is_peak = root.sign < 0 and root.multiplicity % 2 == 1
    return replace(point, is_local_maximum=is_peak, multiplicity=root.multiplicity, is_resolved=is_resolved)
