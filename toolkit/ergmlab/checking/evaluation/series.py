"""Infinite series of balls.

A series that `divergence` does not settle is added in blocks of doubling length until the terms ahead are negligible.
If they fall too slowly for that, the rest is summed by Levin's u transform, started from two places that must agree.
The error of the result is an estimate, which a comparison confirms at a second precision.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count

from flint import acb, arb, ctx, fmpq

from ergmlab._base.precision import working_precision
from ergmlab.checking.evaluation.divergence import Tail, far_behaviour, is_nothing
from ergmlab.checking.evaluation.values import (
    GUARD_BITS,
    Divergent,
    Unresolved,
    Value,
    sharpened,
    size,
    two_to,
    widened,
)

MAX_TERMS = 20_000
_FIRST_BLOCK = 32
_ACCELERATED = range(128, 1001)
"""Acceleration is tried after this many terms. Fewer may not yet follow their law, and more would not help it."""


def infinite_sum(
    term: Callable[[Value], Value], regular_from: int = 0, *, limit: int = MAX_TERMS, longest_gap: int = 12
) -> Value:
    """Return the sum of term(k) over k >= 0, from about `limit` terms.

    From `regular_from` on the terms follow one law, and fewer than `longest_gap` in a row are exceptionally small.
    """

    def sharp(k: int | fmpq | acb) -> acb:
        wanted = ctx.prec - GUARD_BITS // 2
        index = fmpq(k) if isinstance(k, int) else k
        return sharpened(lambda: term(index), lambda value: value.rel_accuracy_bits() >= wanted or is_nothing(value))

    def is_negligible(start: int, tolerance: arb) -> bool:
        """Tell whether the terms from `start` on are negligible, looking far ahead for a late peak."""
        far_ahead = (int(start * 1.5**power) + odd for power in range(1, 24) for odd in (0, 1))
        return all(size(sharp(k)) * k <= tolerance for k in (*range(start, start + longest_gap), *far_ahead))

    behaviour = far_behaviour(sharp)
    if isinstance(behaviour, float):
        return behaviour
    if behaviour is Tail.PERSISTS:
        raise Divergent("the terms of a series do not tend to 0")
    if regular_from > limit:
        raise Unresolved(f"a series needs more than {limit:,} terms")

    total = acb(0)
    absolute_total = arb(0)
    start, stop = 0, regular_from + _FIRST_BLOCK
    while stop <= 2 * limit:
        block = [sharp(k) for k in range(start, stop)]
        total = sum(block, total)
        absolute_total = sum(map(size, block), absolute_total)
        tolerance = absolute_total * two_to(GUARD_BITS // 2 - ctx.prec)
        if is_negligible(stop, tolerance):
            return widened(total, 64 * tolerance)
        is_falling = size(block[-1]) < size(block[-3])  # two apart, since odd and even terms may differ
        if stop >= _ACCELERATED.start and is_falling and not is_negligible(MAX_TERMS, tolerance):
            with suppress(Unresolved):
                return total + _slow_tail(sharp, stop)
            if stop >= _ACCELERATED.stop:
                break
        start, stop = stop, 2 * stop
    raise Unresolved("a series converges too slowly to be summed")


def _slow_tail(term: Callable[[int], acb], start: int) -> acb:
    """Accelerate from two places. Near a zero of the terms, Levin's transform converges to the partial sum there."""

    def precise(k: int) -> acb:
        with working_precision(4 * ctx.prec):
            return term(k)

    later = 3 * start + 1
    first = accelerated(map(precise, count(start)), start)
    second = sum(map(term, range(start, later)), accelerated(map(precise, count(later)), later))
    if not first.overlaps(second):
        raise Unresolved("a series is too irregular to be accelerated")
    return first


def accelerated(terms: Iterator[acb], start: int) -> acb:
    """Sum a convergent series, whose first term has index `start`, by Levin's u transform at rising order.

    The transform is a weighted mean of partial sums. Its weights alternate in sign and are large, so it runs at four
    times the working precision.
    """
    target = two_to(GUARD_BITS - ctx.prec)
    taken: list[acb] = []
    sums = [acb(0)]
    previous = acb("nan")
    for order in range(8, ctx.prec // 2, max(8, ctx.prec // 32)):
        taken += [next(terms) for _ in range(order + 1 - len(taken))]
        with working_precision(4 * ctx.prec):
            for term in taken[len(sums) - 1 :]:
                sums.append(sums[-1] + term)
            weights = [
                (-1) ** j * math.comb(order, j) * (start + j + 1) ** (order - 2) / term.mid()
                for j, term in enumerate(taken)
            ]
            estimate = sum(map(acb.__mul__, weights, sums[1:]), acb(0)) / sum(weights, acb(0))
        if size(estimate - previous) <= size(estimate) * target:
            return widened(estimate, 16 * size(estimate) * target)
        previous = estimate
    raise Unresolved("a series converges too slowly to be summed")
