"""Roots, over all tilts, of functions of a base's cumulants. docs/phases.md derives the bounds on far tilts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from flint import arb, arb_poly, ctx

from ergmlab._numerics.balls import bits_for, is_settled, to_ball
from ergmlab._numerics.series import apply, magnitude
from ergmlab.errors import ConvergenceError
from ergmlab.limits.isolation import Cell, Expansion, Root, Unresolved, find_cells, find_roots
from ergmlab.limits.scalar import ScalarProblem, coincidence_bits
from ergmlab.limits.scalar_window import _ladder
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Beta, TruncatedNormal, Uniform
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete

_Found = TypeVar("_Found")
_SEARCH_BITS = 100
_FAR_RUNG, _LAST_RUNG = 4, 7
_MAX_SPARE_BITS = 1 << 14


@dataclass(frozen=True)
class Beyond:
    """Bounds that hold from the tilt `theta` outwards, which is to the right if `outwards` is 1 and the left if -1.

    The mean lies between `means`, v is at most `variance`, |theta| v is at most `pull`, and the third cumulant points
    inwards, with a size of at least `skew` v^2.
    """

    outwards: int
    theta: arb
    means: tuple[arb, arb]
    variance: arb
    pull: arb
    skew: arb


Test = Callable[[Beyond], bool]


class TiltSearch:
    """Isolates a function's roots. `expansion()` builds it at the current precision, for a free term u^power.

    `is_clear` tells that it has no root in a far range of tilts, and `is_monotone` that it has at most one. A side on
    which the base gives no bounds is searched a long way out, and then `caveats` says so.
    """

    def __init__(
        self,
        problem: ScalarProblem,
        power: int,
        expansion: Callable[[], Expansion],
        is_clear: Test,
        is_monotone: Test | None = None,
    ) -> None:
        self._problem, self._law, self._expansion = problem, problem.law, expansion
        self._tests = [is_clear] if is_monotone is None else [is_clear, is_monotone]
        # From u^4 on, P keeps up with the lightest tails, so that no tilt is far enough to be clear.
        self._last_rung = _LAST_RUNG if problem.law.is_bounded or max(power, problem.degree) < 4 else _FAR_RUNG - 1
        self._cells: list[Cell] | None = None
        self._search_bits = _SEARCH_BITS
        self.caveats: tuple[str, ...] = ()

    def roots(self) -> list[Root]:
        """Return the roots in order. A multiple one has held up to the precision at which ties are accepted."""
        while self._cells is None:
            try:
                with ctx.workprec(min(self._search_bits, ctx.prec)):
                    self._cells = self._find_cells()
            except Unresolved:
                if self._search_bits >= ctx.prec:
                    raise
                self._search_bits *= 3
        roots = []
        for cell in self._cells:
            found = find_roots(self._expansion(), cell)
            if any(root.multiplicity > 1 for root in found):
                with ctx.workprec(max(ctx.prec, coincidence_bits(self._problem, 0))):
                    found = find_roots(self._expansion(), cell)
            roots += found
        return roots

    def _find_cells(self) -> list[Cell]:
        (left, left_is_proved), (right, right_is_proved) = self._walk(0), self._walk(1)
        if not (left_is_proved and right_is_proved):
            reach = f"{float(left[-1]):.3g} to {float(right[-1]):.3g}"
            self.caveats = (f"tilts from {reach} were searched; that nothing lies beyond them is not proved",)
        return find_cells(self._expansion(), [*left[::-1], *right], self._screen)

    def _walk(self, side: int) -> tuple[list[arb], bool]:
        law, tilts, last_variance = self._law, [], arb.pos_inf()
        for rung, theta in enumerate(_ladder(law, side)):
            tilts.append(theta)
            if _has_bounds(law, side):
                if (bounds := _beyond(law, side, theta)) and self._tests[0](bounds):
                    return tilts, True
            elif rung >= _FAR_RUNG - 1:
                _, u, variance, third = law.cgf_balls(theta, 3)
                outwards = 2 * side - 1
                local = Beyond(
                    outwards, theta, (u, u), variance, abs(theta) * variance, -outwards * third / variance**2
                )
                is_far = rung >= min(_FAR_RUNG, self._last_rung) and (
                    law.is_bounded_on(side) or abs(u) > self._polynomial_reach()
                )
                if is_far and (self._tests[0](local) or not variance < last_variance or rung >= self._last_rung):
                    return tilts, False
                last_variance = variance
        raise ConvergenceError(f"the far tilts of {law} could not be bounded; rescale the model")

    def _polynomial_reach(self) -> arb:
        """Return a mean past which the top term of P outweighs the others, and a quadratic h."""
        *lower, top = (abs(to_ball(coefficient)) for coefficient in self._problem.coefficients)
        if len(lower) < 3:
            return arb(0)
        lower[2] += 1 / self._law.cgf_balls(next(_ladder(self._law, 1)), 2)[2]
        return 2 * max((c.upper() / top).root(len(lower) - k).mid() for k, c in enumerate(lower) if c > 0)

    def _screen(self, low: arb, high: arb) -> int | None:
        sides = [
            _beyond(self._law, side, theta) for side, theta in ((0, high), (1, low)) if _has_bounds(self._law, side)
        ]
        return next((order for order, test in enumerate(self._tests) if any(b and test(b) for b in sides)), None)


def mean_series(law: Measure, theta: arb, length: int) -> arb_poly:
    """Return that many Taylor coefficients of the tilted mean."""
    return arb_poly([cumulant / math.factorial(k) for k, cumulant in enumerate(law.cgf_balls(theta, length)[1:])])


def settle(
    enclose: Callable[[], tuple[_Found, Sequence[arb]]], problem: ScalarProblem, digits: int | None
) -> tuple[_Found, tuple[str, ...]]:
    """Raise the precision until the balls behind an answer are tight, or are zeros as far as `solve` would look."""
    wanted = bits_for(digits)
    precision, enough = 3 * (wanted + 24) // 2, coincidence_bits(problem, wanted)
    while precision <= 4 * enough + _MAX_SPARE_BITS * problem.law.is_rigorous:
        try:
            with ctx.workprec(precision):
                found, balls = enclose()
                loose = [ball for ball in balls if not is_settled(ball, wanted, as_float=digits is None)]
                caveats = () if problem.law.is_rigorous else ("the base is known by quadrature, so nothing is proved",)
                if not loose:
                    return found, caveats
                # Beside an atom, a height can be as small as the smallest mean.
                depth = max((-magnitude(ball) for ball in balls if ball.rel_accuracy_bits() > 0), default=0)
                enough = max(enough, min(3 * (depth + wanted), _MAX_SPARE_BITS) * problem.law.is_rigorous)
                places = enough // 6
                if precision >= enough and all(ball.contains(0) and abs(ball) < arb(10) ** -places for ball in loose):
                    return found, (*caveats, f"a value shown as 0 is proved only to be below 1e-{places}")
        except Unresolved:
            pass
        precision = min(3 * precision, enough) if precision < enough else 2 * precision
    raise ConvergenceError(f"the phases could not be told apart in {precision // 2:,} bits; rescale the model")


def _has_bounds(law: Measure, side: int) -> bool:
    return law.is_bounded_on(side) and isinstance(
        law, Bernoulli | Binomial | Discrete | Uniform | Beta | TruncatedNormal
    )


def _beyond(law: Any, side: int, theta: arb) -> Beyond | None:
    """Bound the cumulants of Y, the distance to an end of the support. None if the tilt is not yet far enough."""
    outwards, end = 2 * side - 1, law.support[side]
    cumulants = [value * (-outwards) ** k for k, value in enumerate(law.cgf_balls(theta, 4, origin=end))]
    gap, tilt = cumulants[1], outwards * theta
    means = (to_ball(end) - outwards * gap, to_ball(end))[::outwards]
    if isinstance(law, Bernoulli | Binomial | Discrete):
        step = to_ball(abs(end - law.values[(1, -2)[side]]) if isinstance(law, Discrete) else 1)
        variance = gap * to_ball(law.support[1] - law.support[0])
        if not step > 3 * gap:
            return None
        return Beyond(
            outwards, theta, means, variance, variance * abs(theta).max(2 / step), (step - 3 * gap) / variance
        )
    moments = apply(lambda series: series.exp(), [arb(0), *(cumulants[k] / math.factorial(k) for k in range(1, 5))])
    ratios = [(k + 1) * moments[k + 1] / moments[k] for k in range(4)]
    if isinstance(law, TruncatedNormal):
        rate = tilt - outwards * to_ball((end - law.parent.mean) / law.parent.sd**2)
        scaled = [(rate * ratios[k]).union(k + 1) for k in range(3)]
    else:
        far, near = (to_ball(law.a), to_ball(law.b))[::outwards] if isinstance(law, Beta) else (arb(1), arb(1))
        rate, width = tilt, to_ball(law.support[1] - law.support[0])
        scaled = [
            (k + near) / (1 - ratios[k + 1] / width).union(1 + (k + near + far) / (rate * width)) for k in range(3)
        ]
    first, second, third = scaled
    spread, lean = first * (second - first), first * (second * (third - 3 * first) + 2 * first**2)
    if not (rate > 0 and spread > 0 and lean > 0):
        return None
    variance = spread.upper() / rate**2
    pull = variance * (rate + abs(tilt - rate))
    return Beyond(outwards, theta, means, variance, pull, rate * lean.lower() / spread.upper() ** 2)
