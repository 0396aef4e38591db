"""How far to raise the precision for a scalar problem, and how its balls are reported.

No ball can prove that two numbers are equal. So a tie, a multiple root or a zero that no symmetry explains is pursued
to a precision far past the length of the inputs. If it still holds there it is accepted, and a caveat gives the digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, TypeVar

from flint import arb, ctx

from ergmlab._base.arguments import is_sympy
from ergmlab._numerics.balls import bits_for, is_settled, to_number
from ergmlab._numerics.refinement import Unresolved, refine
from ergmlab._numerics.roots import sign
from ergmlab._numerics.series import magnitude
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.limits.real import Real
from ergmlab.limits.scalar.problem import ScalarProblem

_Found = TypeVar("_Found")
GUARD_BITS = 40
_COINCIDENCE_BITS = 1200  # past the smallest float
_QUADRATURE_BITS = 200  # in place of that, where each bit costs a quadrature
_MAX_SPARE_BITS = 1 << 14


def refined(
    enclose: Callable[[], tuple[_Found, Sequence[arb]]], problem: ScalarProblem, digits: int | None
) -> tuple[_Found, tuple[str, ...]]:
    """Return what `enclose` finds once the balls that it lists are tight, and the caveats on them."""
    start = 3 * (bits_for(digits) + 24) // 2  # a jump is bracketed to two thirds of the working precision
    found, zero_digits = refine_until(lambda _found: True, enclose, problem, digits, start)
    caveats = []
    if not problem.law.is_rigorous:
        caveats.append("the base is known by quadrature, so nothing is proved")
    if zero_digits:
        caveats.append(f"a value shown as 0 holds 0 at {zero_digits} digits, but is not proved exact")
    return found, tuple(caveats)


def refine_until(
    is_decided: Callable[[_Found], bool],
    enclose: Callable[[], tuple[_Found, Sequence[arb]]],
    problem: ScalarProblem,
    digits: int | None,
    start: int,
) -> tuple[_Found, int | None]:
    """Raise the precision until all is decided, or a coincidence has held long enough: then say to how many digits."""
    wanted = bits_for(digits)
    spare = _MAX_SPARE_BITS if problem.law.is_rigorous else 0
    enough = coincidence_bits(problem, wanted)
    limit = 4 * (enough + spare)
    is_coincidence = False

    def precisions() -> Iterator[int]:
        bits = start
        while bits <= limit:
            yield bits
            bits = min(3 * bits, enough) if bits < enough else 2 * bits

    def is_done(outcome: tuple[_Found, Sequence[arb]]) -> bool:
        nonlocal enough, is_coincidence
        found, balls = outcome
        loose = [ball for ball in balls if not is_settled(ball, wanted, as_float=digits is None)]
        if not loose and is_decided(found):
            return True
        # Beside an atom, heights differ by as little as the smallest mean or slope.
        depth = max((-magnitude(ball) for ball in balls if sign(ball)), default=0)
        enough = max(enough, min(3 * (depth + wanted), spare))
        looks_like_zero = all(ball.contains(0) and ball.rad() < arb(2) ** -wanted for ball in loose)
        is_coincidence = ctx.prec >= enough and looks_like_zero
        return is_coincidence

    with suppress(Unresolved):
        last = refine(enclose, precisions(), until=is_done)
        if last.is_settled:
            return last.value[0], int((last.bits - GUARD_BITS) * math.log10(2)) if is_coincidence else None
    raise ConvergenceError(f"the stationary points could not be certified in {limit:,} bits; rescale the model")


def number(ball: arb, digits: int | None) -> Real:
    """Return a ball of a solution as a float, or to `digits` digits. One that still holds 0 stands for 0."""
    value = to_number(ball if sign(ball) else arb(0), digits)
    if digits is None and ball.is_finite() and math.isinf(value):
        raise LimitError(f"the value {ball.str(5, radius=False)} is finite but past the range of a float; pass digits=")
    return value


def current_digits() -> int:
    """Return the digits that match flint's current precision."""
    return math.ceil(ctx.prec * math.log10(2))


def coincidence_bits(problem: ScalarProblem, wanted: int) -> int:
    """Return the precision at which to stop parting two values. Long inputs can come closer to a tie."""
    inputs = list(problem.coefficients)
    for parameter in problem.law.__getstate__().values():
        inputs += parameter if isinstance(parameter, tuple) else [parameter]
    longest = max(map(_bit_length, inputs))
    if not problem.law.is_rigorous:
        return max(_QUADRATURE_BITS, 2 * wanted + GUARD_BITS, 2 * longest)
    return max(_COINCIDENCE_BITS, 2 * wanted + GUARD_BITS, 4 * longest)


def _bit_length(value: Any) -> int:
    if is_sympy(value):
        return max((_bit_length(Fraction(x.p, x.q)) for x in value.atoms() if x.is_Rational), default=0)
    return max(abs(value.numerator), value.denominator).bit_length() if isinstance(value, Fraction | int) else 0
