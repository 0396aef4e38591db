"""Whether an infinite sum or integral diverges, judged from its terms far out.

A term that keeps its sign and is no smaller than c/x gives an infinite total. The term is sampled from 1e37 to 1e117.
That alone would be fooled by log(x) / x**1.001, which falls below 1/x only near 1e3960, so the finding must also hold
at astronomical arguments, which balls reach at no cost.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum
from itertools import pairwise

from flint import acb, arb, ctx, fmpq

from ergmlab._base.precision import working_precision
from ergmlab.checking.evaluation.operations import add
from ergmlab.checking.evaluation.values import Divergent, Unresolved, Value, astronomical, size, two_to

_FAR = [fmpq(3**power + power // 13) for power in range(78, 260, 13)]
"""Whole numbers from 1e37 to 1e117, odd and even in turn, and evenly spaced on the log scale."""
_FAR_BITS = 600
"""Enough to hold those numbers exactly, with 200 bits to spare."""


class Tail(Enum):
    """What the terms do, if their total is not infinite for their size and sign alone."""

    DECAYS = "they tend to 0"
    PERSISTS = "they swing about, and do not tend to 0"


def total_of(parts: Sequence[Value]) -> Value:
    """Add the parts of one sum or integral."""
    if {math.inf, -math.inf} <= {part for part in parts if isinstance(part, float)}:
        raise Divergent("a sum or an integral has parts that diverge to +inf and to -inf")
    return add(*parts)


def is_nothing(value: acb) -> bool:
    """Tell whether a term is as small as x**(2**k) is far out, where no precision gives it digits or shows it fall."""
    return bool(size(value) < two_to(-(2**64)))


def far_behaviour(term: Callable[[fmpq | acb], acb]) -> float | Tail:
    """Return +inf or -inf if the total of `term` is that, and otherwise what the term does far out."""
    with working_precision(max(ctx.prec, _FAR_BITS)):
        values = [term(x) for x in _FAR]
        if not all(value.is_finite() for value in values):
            raise Unresolved("a sum or an integral could not be followed far enough")
        if all(value.imag.contains(0) for value in values):
            for direction in (1, -1):
                scaled = [direction * value.real * x for value, x in zip(values, _FAR, strict=True)]
                if all(map(_holds_up, scaled, scaled[1:])) and _lasts(lambda x: term(x) * x, scaled):
                    return direction * math.inf
        if max(map(size, values[-4:])) <= max(map(size, values[:4])) / 1000 or all(map(is_nothing, values)):
            return Tail.DECAYS
        # A sine's values swing about at one size. Those of 1/log(x) fall steadily, however slowly.
        sizes = [value.abs_lower() for value in values]
        swings = any(map(_holds_up, sizes, sizes[1:]))
        if swings and max(sizes[-4:]) > max(sizes[:4]) * 0.6 and _lasts(term, sizes, unless_seen_to_fall=True):
            return Tail.PERSISTS
    raise Unresolved("a sum or an integral converges too slowly, if at all")


def _holds_up(earlier: arb, later: arb) -> bool:
    """Tell whether a positive quantity has not fallen, except by a correction that is negligible this far out."""
    return bool(later > earlier * (1 - two_to(-100)) > 0)


def _lasts(quantity: Callable[[acb], acb], sizes: Sequence[arb], *, unless_seen_to_fall: bool = False) -> bool:
    """Tell whether a quantity with these sizes at the far points stays as large for ever."""
    beyond = []
    for x in astronomical():
        with suppress(Unresolved):
            beyond.append(quantity(x))
    if any(value.is_finite() and size(value) < max(sizes) / 2 for value in beyond):
        return False
    if unless_seen_to_fall or any(value.abs_lower() > 0 for value in beyond if value.is_finite()):
        return True
    return _has_no_falling_power(sizes)


def _has_no_falling_power(sizes: Sequence[arb]) -> bool:
    """Tell whether the sizes at the far points clearly follow a power of x that is 0 or more."""
    rises = [later / earlier for earlier, later in pairwise(sizes)]
    if rises[-1] > rises[-2] > rises[-3]:  # faster than any power
        return True
    early, late = (fitted_power(_FAR[:stop], sizes[:stop]) for stop in (-4, None))
    return bool(abs(late) < two_to(-90) or abs(late - early) < late / 10)


def fitted_power(points: Sequence[int | fmpq], sizes: Sequence[arb]) -> arb:
    """Return the a for which c * log(x)**p * x**a passes through the last three sizes, for some c and p."""
    logs = [arb(x).log() for x in points[-3:]]
    (u1, u2), (v1, v2), (w1, w2) = (
        [later - earlier for earlier, later in pairwise(column)]
        for column in (logs, [log.log() for log in logs], [value.log() for value in sizes[-3:]])
    )
    return (w1 * v2 - w2 * v1) / (u1 * v2 - u2 * v1)  # Cramer's rule for w = a * u + p * v
