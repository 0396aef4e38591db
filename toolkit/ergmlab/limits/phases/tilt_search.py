"""Roots, over all tilts, of functions of a base's cumulants. docs/phases.md derives the bounds on far tilts."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from flint import arb, ctx

from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.series import apply
from ergmlab.errors import ConvergenceError
from ergmlab.limits.rules import tail_polynomial
from ergmlab.limits.scalar.isolation import Cell, Expansion, Root, at_least_precision, find_cells, find_roots
from ergmlab.limits.scalar.solver import ScalarProblem, coincidence_bits
from ergmlab.limits.scalar.window import tilt_ladder
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Beta, TruncatedNormal, Uniform
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete
from ergmlab.models.finiteness.growth import polynomial

_Item = TypeVar("_Item")
_FAR_RUNG, _LAST_RUNG = 4, 7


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


class Findings(tuple[_Item, ...]):
    """All that a search found. Unless `caveats` is empty, it is not proved that there is nothing more."""

    caveats: tuple[str, ...]

    def __new__(cls, items: Iterable[_Item] = (), caveats: tuple[str, ...] = ()) -> Findings[_Item]:
        found = super().__new__(cls, items)
        found.caveats = caveats
        return found

    def __repr__(self) -> str:
        return f"(), but {'; '.join(self.caveats)}" if self.caveats and not self else super().__repr__()


class TiltSearch:
    """Isolates a function's roots. `expansion()` builds it at the current precision, for a free term u^power.

    `is_clear` tells that it has no root in a far range of tilts, and `is_monotone` that it has at most one. On a side
    where the base gives no bounds, `is_last(side, theta)` tells that no root lies farther out. Without it, that side is
    searched a long way out, and `caveats` says so.
    """

    def __init__(
        self,
        problem: ScalarProblem,
        power: int,
        expansion: Callable[[], Expansion],
        is_clear: Test,
        is_monotone: Test | None = None,
        is_last: Callable[[int, arb], bool] | None = None,
    ) -> None:
        self._problem, self._law, self._expansion, self._is_last = problem, problem.law, expansion, is_last
        self._tests = [is_clear] if is_monotone is None else [is_clear, is_monotone]
        # From u^4 on, P keeps up with the lightest tails, so that no tilt is far enough to be clear.
        self._last_rung = _LAST_RUNG if problem.law.is_bounded or max(power, problem.degree) < 4 else _FAR_RUNG - 1
        self._cells: list[Cell] | None = None
        self.caveats: tuple[str, ...] = ()

    def roots(self) -> list[Root]:
        """Return the roots in order. A multiple one has held up to the precision at which ties are accepted."""
        self._cells = at_least_precision(self._find_cells) if self._cells is None else self._cells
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
        for rung, theta in enumerate(tilt_ladder(law, side)):
            tilts.append(theta)
            if _has_bounds(law, side):
                if (bounds := far_bounds(law, side, theta)) and self._tests[0](bounds):
                    return tilts, True
            elif self._is_last:
                if self._is_last(side, theta):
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
        """Return a mean past which the top term of 2 P - h outweighs the others. An unknown h is taken as quadratic."""
        if self._problem.degree < 3:
            return arb(0)
        law, energy = self._law, [(k, 2 * c) for k, c in enumerate(self._problem.coefficients)]
        decay = tail_polynomial(law) or {2: exact_value(2 / law.cgf_balls(next(tilt_ladder(law, 1)), 2)[2])}
        sizes = {k: abs(to_ball(c)) for k, c in polynomial([*energy, *((k, -c) for k, c in decay.items())]).items()}
        top = max(sizes, default=0)
        return 2 * max(((c / sizes[top]).root(top - k).mid() for k, c in sizes.items() if k < top), default=arb(0))

    def _screen(self, low: arb, high: arb) -> int | None:
        sides = [
            far_bounds(self._law, side, theta) for side, theta in ((0, high), (1, low)) if _has_bounds(self._law, side)
        ]
        return next((order for order, test in enumerate(self._tests) if any(b and test(b) for b in sides)), None)


def _has_bounds(law: Measure, side: int) -> bool:
    return law.is_bounded_on(side) and isinstance(
        law, Bernoulli | Binomial | Discrete | Uniform | Beta | TruncatedNormal
    )


def far_bounds(law: Any, side: int, theta: arb) -> Beyond | None:
    """Bound the cumulants of Y, the distance to an end of the support. None if the tilt is not yet far enough."""
    outwards, end = 2 * side - 1, law.support[side]
    cumulants = [value * (-outwards) ** k for k, value in enumerate(law.cgf_balls(theta, 3, origin=end))]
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
    moments = apply(lambda series: series.exp(), [arb(0), *(cumulants[k] / math.factorial(k) for k in range(1, 4))])
    ratios = [(k + 1) * moments[k + 1] / moments[k] for k in range(3)]
    if not isinstance(law, TruncatedNormal):
        far, near = (to_ball(law.a), to_ball(law.b))[::outwards] if isinstance(law, Beta) else (arb(1), arb(1))
        width = to_ball(law.support[1] - law.support[0])
        room = 1 - ratios[2] / width
        if not (tilt > 0 and room > 0 and width > 2 * gap):
            return None
        pull = gap if far >= 1 else gap * (1 + near * (1 - room) / room) / room
        skew = 2 * (width - 2 * gap) / ((near + far + 2) / tilt + width) / pull
        return Beyond(outwards, theta, means, pull / tilt, pull, skew)
    rate = tilt - outwards * to_ball((end - law.parent.mean) / law.parent.sd**2)
    first, second, third = ((rate * ratios[k]).union(k + 1) for k in range(3))
    spread, lean = first * (second - first), first * (second * (third - 3 * first) + 2 * first**2)
    if not (rate > 0 and spread > 0 and lean > 0):
        return None
    variance = spread.upper() / rate**2
    pull = variance * (rate + abs(tilt - rate))
    return Beyond(outwards, theta, means, variance, pull, rate * lean.lower() / spread.upper() ** 2)
