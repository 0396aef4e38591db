"""The roots, over all tilts, of a function of a base's cumulants.

We walk outwards on each side until bounds on the cumulants prove that no root lies farther out, and isolate the roots
in between in ball arithmetic. Where a base gives no such bounds, the walk goes a long way, and a caveat says how far.
"""

from __future__ import annotations

from collections.abc import Callable

from flint import arb, ctx

from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.isolation import Cell, Expansion, Root, at_least_precision, find_cells, find_roots
from ergmlab.errors import ConvergenceError
from ergmlab.limits.phases.far_bounds import FarBounds, far_bounds, has_far_bounds
from ergmlab.limits.scalar.precision import coincidence_bits
from ergmlab.limits.scalar.problem import ScalarProblem
from ergmlab.limits.scalar.tails import outward_tilts, tail_polynomial
from ergmlab.models.finiteness.growth import polynomial

FarTest = Callable[[FarBounds], bool]

# Steps of `outward_tilts` on a side with no bounds. They reach about 15, 45 and 60,000 times the base's own scale.
_FEWEST_STEPS = 3
_USUAL_STEPS = 4
_MOST_STEPS = 7


class TiltSearch:
    """Isolates the roots of one function, at any precision. The cells that hold them are found once.

    Parameters
    ----------
    problem, power
        The fixed part of P, and the power of u whose coefficient is free.
    expansion
        Builds the function at the current precision.
    has_no_root, is_monotone
        Prove that of the function, in a far range of tilts.
    is_past_roots
        On a side where the base gives no bounds, proves from the side and a tilt that no root lies farther out.
    """

    def __init__(
        self,
        problem: ScalarProblem,
        power: int,
        expansion: Callable[[], Expansion],
        has_no_root: FarTest,
        is_monotone: FarTest | None = None,
        is_past_roots: Callable[[int, arb], bool] | None = None,
    ) -> None:
        self._problem = problem
        self._law = problem.law
        self._expansion = expansion
        self._has_no_root = has_no_root
        self._is_monotone = is_monotone
        self._is_past_roots = is_past_roots
        # From u^4 on, P keeps up with the lightest tails, so that no tilt is far enough to be clear of roots.
        keeps_up = not self._law.is_bounded and max(power, problem.degree) >= 4
        self._last_step = _FEWEST_STEPS if keeps_up else _MOST_STEPS
        self._cells: list[Cell] | None = None
        self.caveats: tuple[str, ...] = ()

    def roots(self) -> list[Root]:
        """Return the roots in order. A multiple one has held up to the precision at which ties are accepted."""
        if self._cells is None:
            self._cells = at_least_precision(self._find_cells)
        roots = []
        for cell in self._cells:
            found = find_roots(self._expansion(), cell)
            if any(root.multiplicity > 1 for root in found):
                with working_precision(max(ctx.prec, coincidence_bits(self._problem, 0))):
                    found = find_roots(self._expansion(), cell)
            roots += found
        return roots

    def _find_cells(self) -> list[Cell]:
        left, left_is_proved = self._walk(0)
        right, right_is_proved = self._walk(1)
        if not (left_is_proved and right_is_proved):
            reach = f"{float(left[-1]):.3g} to {float(right[-1]):.3g}"
            self.caveats = (f"tilts from {reach} were searched; that nothing lies beyond them is not proved",)
        return find_cells(self._expansion(), [*left[::-1], *right], self._screen)

    def _walk(self, side: int) -> tuple[list[arb], bool]:
        """Return the tilts passed on one side, and whether it is proved that no root lies beyond them."""
        law = self._law
        outwards = 2 * side - 1
        tilts = []
        last_variance = arb.pos_inf()
        for step, theta in enumerate(outward_tilts(law, side)):
            tilts.append(theta)
            if has_far_bounds(law, side):
                if (bounds := far_bounds(law, side, theta)) and self._has_no_root(bounds):
                    return tilts, True
            elif self._is_past_roots:
                if self._is_past_roots(side, theta):
                    return tilts, True
            elif step >= _FEWEST_STEPS:
                # With no bounds, the cumulants at this tilt stand in for them. That is a guide, and no proof.
                _, u, variance, third = law.cgf_balls(theta, 3)
                skew = -outwards * third / variance**2
                here = FarBounds(outwards, theta, (u, u), variance, abs(theta) * variance, skew)
                is_far = step >= min(_USUAL_STEPS, self._last_step) and (
                    law.is_bounded_on(side) or abs(u) > self._polynomial_reach()
                )
                if is_far and (self._has_no_root(here) or not variance < last_variance or step >= self._last_step):
                    return tilts, False
                last_variance = variance
        raise ConvergenceError(f"the far tilts of {law} could not be bounded; rescale the model")

    def _polynomial_reach(self) -> arb:
        """Return a mean past which the top term of 2 P - h outweighs the others. An unknown h is taken as quadratic."""
        if self._problem.degree < 3:
            return arb(0)
        law = self._law
        rate = tail_polynomial(law) or {2: exact_value(2 / law.cgf_balls(next(outward_tilts(law, 1)), 2)[2])}
        terms = [(k, 2 * c) for k, c in enumerate(self._problem.coefficients)] + [(k, -c) for k, c in rate.items()]
        sizes = {k: abs(to_ball(c)) for k, c in polynomial(terms).items()}
        top = max(sizes, default=0)
        # Fujiwara's bound on the roots of a polynomial.
        return 2 * max(((c / sizes[top]).root(top - k).mid() for k, c in sizes.items() if k < top), default=arb(0))

    def _screen(self, low: arb, high: arb) -> int | None:
        """Return 0 if far bounds leave no root between two tilts, or 1 if they make the function monotone there."""
        starts = [(side, theta) for side, theta in ((0, high), (1, low)) if has_far_bounds(self._law, side)]
        known = [bounds for side, theta in starts if (bounds := far_bounds(self._law, side, theta))]
        if any(map(self._has_no_root, known)):
            return 0
        return 1 if self._is_monotone and any(map(self._is_monotone, known)) else None
