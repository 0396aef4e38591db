"""All stationary points of a scalar problem, at the working precision.

They are the roots of the residual 2 P'(u) - theta, so the search runs over the tilt theta and never inverts the cgf.
`window` bounds the tilts that can be roots, and those are then isolated in ball arithmetic. Where a cgf ends with a
finite slope, h goes on as a straight line, and the stationary points on that part are roots of a polynomial. A base
with one value, a Gaussian that P cancels, and a P of degree 1 have closed forms.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal

from flint import arb

from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.isolation import Cell, Root, at_least_precision, find_cells, find_roots
from ergmlab._numerics.refinement import Unresolved
from ergmlab._numerics.roots import sign
from ergmlab._numerics.series import Series, magnitude, padded
from ergmlab.limits.scalar.exact import cancels_gaussian, has_root, height_beside_atom
from ergmlab.limits.scalar.polynomials import recentred
from ergmlab.limits.scalar.problem import BallProblem, ScalarProblem
from ergmlab.limits.scalar.tails import mean_at_last_tilt
from ergmlab.limits.scalar.window import Side, explore, is_stationary_at_join, screen
from ergmlab.measures.continuous import Normal, TruncatedNormal
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete
from ergmlab.measures.parameters import compare, sign_of

_NOT_ATTAINED = "the supremum is approached as |u| grows, but not attained"
_BESIDE_ATOM = 2.0**-20  # nearer than this share of the support, a height is measured from the atom's
_SMALL_DENOMINATOR = 10**6  # a multiple root is tried as a fraction up to this


@dataclass(frozen=True, kw_only=True)
class StationaryPoint:
    """Balls around the tilt, the mean u, g(u) and the slope 2 v P''(u) of the mean-field map.

    A point of `multiplicity` above 1 has slope 1. Unless `is_resolved`, its ball may instead hold several roots, or
    none if the multiplicity is even. The slope is infinite where h is linear. Next to an atom that ends the support,
    `above_atom` is the height above g at that atom.
    """

    theta: arb
    u: arb
    value: arb
    slope: arb
    is_local_maximum: bool = True
    multiplicity: int = 1
    is_resolved: bool = True
    above_atom: arb | None = None

    @property
    def kind(self) -> Literal["maximum", "minimum", "degenerate"]:
        return "degenerate" if self.multiplicity > 1 else "maximum" if self.is_local_maximum else "minimum"


@dataclass(frozen=True, kw_only=True)
class StationaryPoints:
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


class StationarySearch:
    """Solves one problem at rising precisions. The cells that isolate its roots are found once."""

    def __init__(self, problem: ScalarProblem) -> None:
        self._problem = problem
        self._law = problem.law
        self._layout: tuple[list[Side], list[Cell]] | None = None

    def run(self) -> StationaryPoints:
        balls = BallProblem(self._problem)
        law = self._law
        if law.is_constant:
            u = law.support[0]
            point = self._exact_point(recentred(self._problem.field, u)[0], u, arb(0))
            return StationaryPoints(
                points=(point,), remark="the base has one value, so the maximiser is the end of its support"
            )
        if isinstance(law, TruncatedNormal) and not law.is_bounded and cancels_gaussian(self._problem, law.parent):
            top = balls.energy(to_ball(law.parent.mean)) - to_ball(law._mass(0)).log() / 2
            if any(map(law.is_bounded_on, (0, 1))):
                return StationaryPoints(unattained=top, remark=_NOT_ATTAINED)
            law = law.parent
        if isinstance(law, Normal) and cancels_gaussian(self._problem, law):
            point = replace(self._exact_point(0, law.mean, arb(1)), multiplicity=2)
            return StationaryPoints(points=(point,), is_flat=True, remark="g is constant, so every u is a maximiser")
        found = self._edge_only(balls) if self._problem.degree < 2 else self._search(balls)
        return replace(found, is_rigorous=found.is_rigorous and law.is_rigorous)

    def _edge_only(self, balls: BallProblem) -> StationaryPoints:
        """The supremum is cgf(2 beta_1) / 2."""
        law = self._law
        theta = self._problem.field[0]
        positions = [compare(theta, end) for end in law.cgf_domain]
        if positions == [1, -1]:  # inside the cgf's domain
            return StationaryPoints(points=(self._tilted_point(balls, to_ball(theta)),))
        if 0 not in positions:
            return StationaryPoints(unattained=_UNBOUNDED)
        side = int(positions[1] == 0)
        cgf = 0 if theta == 0 else law._cgf_at_end(side, 0)
        if cgf is None:
            return StationaryPoints(unattained=_UNBOUNDED)
        u = mean_at_last_tilt(law, side)
        if u is None:
            return StationaryPoints(unattained=to_ball(cgf) / 2, remark=_NOT_ATTAINED)
        point = StationaryPoint(theta=to_ball(theta), u=to_ball(u), value=to_ball(cgf) / 2, slope=arb(0))
        return StationaryPoints(points=(point,), is_flat=True, remark="g is constant beyond the maximiser shown")

    def _search(self, balls: BallProblem) -> StationaryPoints:
        law = self._law
        if compare(*law.cgf_domain) == 0:  # both tails are heavy, so h is 0
            falls = self._problem.degree % 2 == 0 and sign_of(self._problem.coefficients[-1]) == -1
            points = self._linear_points(balls, 1, None)
            return StationaryPoints(points=tuple(points), unattained=None if falls else _UNBOUNDED)
        if self._layout is None:
            self._layout = at_least_precision(self._lay_out)
        sides, cells = self._layout
        inner = [self._root_point(balls, root) for cell in cells for root in find_roots(balls.residual, cell)]
        left, right = (
            [] if (start := mean_at_last_tilt(law, side)) is None else self._linear_points(balls, side, to_ball(start))
            for side in (0, 1)
        )
        return StationaryPoints(
            points=(*left, *inner, *right),
            unattained=_UNBOUNDED if any(side.diverges for side in sides) else None,
            is_rigorous=all(side.is_proved for side in sides),
        )

    def _lay_out(self) -> tuple[list[Side], list[Cell]]:
        balls = BallProblem(self._problem)
        left, right = explore(balls, 0), explore(balls, 1)
        return [left, right], find_cells(balls.residual, [*left.tilts[::-1], *right.tilts], partial(screen, balls))

    def _root_point(self, balls: BallProblem, root: Root) -> StationaryPoint:
        problem, law = self._problem, self._law
        theta = root.ball
        is_resolved = root.multiplicity == 1
        if not is_resolved:  # balls cannot prove a multiple root, but SymPy can if its mean is rational
            mean = law.cgf_balls(root.core, 1)[1]
            guess = exact_value(mean).limit_denominator(_SMALL_DENOMINATOR)
            if mean.overlaps(to_ball(guess)) and has_root(problem, guess, root.multiplicity):
                theta, is_resolved = root.core, True
        point = self._tilted_point(balls, theta)
        # A ball around 0 has no correct digit, so the tilt 0 is recognised exactly.
        if is_resolved and theta.contains(0) and sign_of(recentred(problem.field, law.mean)[0]) == 0:
            field_slope = to_ball(recentred(problem.field, law.mean)[1])
            point = self._exact_point(0, law.mean, field_slope * law.cgf_balls(arb(0), 2)[2])
        return _classified(point if root.multiplicity == 1 else replace(point, slope=arb(1)), root, is_resolved)

    def _tilted_point(self, balls: BallProblem, theta: arb) -> StationaryPoint:
        cgf, u, variance = self._law.cgf_balls(theta, 2)
        if theta.is_zero():
            u = to_ball(self._law.mean)
        slope = balls.field_slope(u) * variance
        side = int(theta > 0)
        if isinstance(self._law, Bernoulli | Binomial | Discrete):
            ends = [to_ball(end) for end in self._law.support]
            if abs(u - ends[side]) < _BESIDE_ATOM * (ends[1] - ends[0]):
                at_atom, excess = height_beside_atom(self._problem, theta, side)
                return StationaryPoint(theta=theta, u=u, value=at_atom + excess, slope=slope, above_atom=excess)
        return StationaryPoint(theta=theta, u=u, value=balls.objective(theta, u, cgf), slope=slope)

    def _exact_point(self, theta: Any, u: Any, slope: arb) -> StationaryPoint:
        """Return the point at the mean of the base, where h is 0."""
        value = to_ball(recentred(self._problem.coefficients, u)[0])
        value += arb(self._law.total_mass).log() / 2
        return StationaryPoint(theta=to_ball(theta), u=to_ball(u), value=value, slope=slope)

    def _linear_points(self, balls: BallProblem, side: int, start: arb | None) -> list[StationaryPoint]:
        """Return the stationary points beyond `start`, or anywhere, on the part of h whose slope is the last tilt."""
        tilt = self._law.cgf_domain[side]
        theta = to_ball(tilt)
        cgf = to_ball(Fraction(0) if tilt == 0 else self._law._cgf_at_end(side, 0))
        residual = [to_ball(c) for c in (self._problem.field[0] - tilt, *self._problem.field[1:])]

        def expand(u: arb, length: int) -> Series:
            return padded(recentred(residual, u), length)

        reach = arb(2) ** magnitude(1 + sum(abs(c / residual[-1]) for c in residual))  # Cauchy's bound on the roots
        cells = find_cells(expand, [-reach, reach], lambda _low, _high: None)
        outwards = 2 * side - 1
        points = []
        for root in (root for cell in cells for root in find_roots(expand, cell)):
            position = outwards if start is None else sign(root.ball - start)
            if not (position or is_stationary_at_join(balls, side)):
                raise Unresolved
            if position != -outwards:
                value = balls.energy(root.ball) + (cgf - theta * root.ball) / 2
                point = StationaryPoint(theta=theta, u=root.ball, value=value, slope=root.sign * _UNBOUNDED)
                points.append(_classified(point, root, root.multiplicity == 1))
        return points


def _classified(point: StationaryPoint, root: Root, is_resolved: bool) -> StationaryPoint:
    is_peak = root.sign < 0 and root.multiplicity % 2 == 1
    return replace(point, is_local_maximum=is_peak, multiplicity=root.multiplicity, is_resolved=is_resolved)
