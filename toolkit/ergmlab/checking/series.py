"""Infinite series of balls: summed directly, accelerated, or found to diverge."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count, pairwise

from flint import acb, arb, ctx, fmpq

from ergmlab.checking.operations import add
from ergmlab.checking.values import Divergent, Unresolved, Value, sharpened, size, two_to, widened

GUARD_BITS = 40
"""Sums and integrals aim at this many bits fewer than the working precision."""
MAX_TERMS = 20_000
_FAR = [fmpq(3**power + power // 13) for power in range(78, 260, 13)]
"""Whole numbers from 1e37 to 1e117, odd and even in turn."""


def total_of(parts: Sequence[Value]) -> Value:
    if {math.inf, -math.inf} <= {part for part in parts if isinstance(part, float)}:
        raise Divergent("a sum or an integral has parts that diverge to +inf and to -inf")
    return add(*parts)


def far_behaviour(f: Callable[[fmpq], acb]) -> float | str:
    """Return +inf or -inf if f keeps its sign far out and is no smaller than c/x; else "decays" or "persists"."""
    with ctx.workprec(max(ctx.prec, 600)):
        values = [f(x) for x in _FAR]
        if not all(value.is_finite() for value in values):
            raise Unresolved("a sum or an integral could not be followed far enough")
        for direction in (1, -1):
            scaled = [direction * value.real * x for value, x in zip(values, _FAR, strict=True)]
            is_real = all(value.imag.contains(0) for value in values)
            if is_real and all(later > earlier * (1 - two_to(-100)) > 0 for earlier, later in pairwise(scaled)):
                return direction * math.inf
        sizes = [value.abs_lower() for value in values]
        if max(map(size, values[-4:])) <= max(map(size, values[:4])) / 1000:
            return "decays"
        # A sine's values swing about at one size. Those of 1/log(x) fall steadily, however slowly.
        swings = any(later > earlier * (1 - two_to(-100)) > 0 for earlier, later in pairwise(sizes))
        if swings and max(sizes[-4:]) > max(sizes[:4]) * 0.6:
            return "persists"
    raise Unresolved("a sum or an integral converges too slowly, if at all")


def infinite_sum(term: Callable[[fmpq], Value], regular_from: int = 0, *, limit: int = MAX_TERMS) -> Value:
    """Return the sum of term(k) over k >= 0, from about `limit` terms. From `regular_from` on, they follow one law."""

    def sharp(k: int | fmpq) -> acb:
        wanted = ctx.prec - GUARD_BITS // 2
        return sharpened(lambda: term(fmpq(k)), lambda value: value.rel_accuracy_bits() >= wanted)

    behaviour = far_behaviour(sharp)
    if isinstance(behaviour, float):
        return behaviour
    if behaviour == "persists":
        raise Divergent("the terms of a series do not tend to 0")
    if regular_from > limit:
        raise Unresolved(f"a series needs more than {limit:,} terms")
    total, mass, done = acb(0), arb(0), 0
    stop = regular_from + 32
    while stop <= 2 * limit:
        terms = [sharp(k) for k in range(done, stop)]
        total, mass, done = sum(terms, total), sum(map(size, terms), mass), stop
        tolerance = mass * two_to(GUARD_BITS // 2 - ctx.prec)
        if _is_negligible(sharp, done, tolerance):
            return widened(total, 64 * tolerance)
        if done >= 128 and not _is_negligible(sharp, MAX_TERMS, tolerance) and size(terms[-1]) < size(terms[-3]):
            with suppress(Unresolved):
                return total + _slow_tail(sharp, done)
            if done > 1000:
                break
        stop *= 2
    raise Unresolved("a series converges too slowly to be summed")


def _is_negligible(term: Callable[[int], acb], start: int, tolerance: arb) -> bool:
    """Tell whether the terms from `start` on are negligible, looking far ahead for a late peak."""
    ahead = [*range(start, start + 12), *(int(start * 1.5**power) + odd for power in range(1, 24) for odd in (0, 1))]
    return all(size(term(k)) * k <= tolerance for k in ahead)


def _slow_tail(term: Callable[[int], acb], start: int) -> acb:
    """Accelerate from two places. Near a zero of the terms, Levin's transform converges to the partial sum there."""

    def precise(k: int) -> acb:
        with ctx.workprec(4 * ctx.prec):
            return term(k)

    later = 3 * start + 1
    first = accelerated(map(precise, count(start)), start)
    second = sum(map(term, range(start, later)), accelerated(map(precise, count(later)), later))
    if not first.overlaps(second):
        raise Unresolved("a series is too irregular to be accelerated")
    return first


def accelerated(terms: Iterator[acb], start: int) -> acb:
    """Sum a convergent series, whose first term has index `start`, by Levin's u transform at rising order."""
    target = two_to(GUARD_BITS - ctx.prec)
    taken: list[acb] = []
    sums = [acb(0)]
    previous = acb("nan")
    for order in range(8, ctx.prec // 2, max(8, ctx.prec // 32)):
        taken += [next(terms) for _ in range(order + 1 - len(taken))]
        with ctx.workprec(4 * ctx.prec):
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
