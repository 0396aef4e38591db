"""The root of S(lambda) = sum w h exp(-lambda h), enclosed in a ball."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from flint import arb, ctx

from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.series import magnitude

_Side = list[tuple[arb, arb]]
"""The terms of one sign, as pairs (|h|, w |h|)."""

_SEARCH_BITS = 64


def root_ball(h: Sequence[Fraction], weights: Sequence[Fraction | int | arb] | None = None) -> arb:
    """Enclose the root of sum w h exp(-lambda h), to about the current precision. Weights are positive.

    The root is +inf or -inf when the h that are not zero have one sign, and exactly 0 when sum w h is.
    """
    terms = [(x, w) for x, w in zip(h, [1] * len(h) if weights is None else weights, strict=True) if x]
    signs = {x > 0 for x, _ in terms}
    if len(signs) == 1:
        return arb.pos_inf() if True in signs else arb.neg_inf()
    if any(isinstance(w, arb) for _, w in terms):
        total = sum((to_ball(x) * _weight(w) for x, w in terms), arb(0))
    else:
        total = to_ball(sum((x * w for x, w in terms), Fraction(0)))
    if total.is_zero():
        return arb(0)
    if total < 0:
        return -_positive_root([(-x, w) for x, w in terms], -total)
    return _positive_root(terms, total)


def _weight(weight: Fraction | int | arb) -> arb:
    return weight if isinstance(weight, arb) else to_ball(weight)


def _sides(terms: Sequence[tuple[Fraction, Fraction | int | arb]]) -> tuple[_Side, _Side]:
    above: _Side = []
    below: _Side = []
    for x, weight in terms:
        size = to_ball(abs(x))
        (above if x > 0 else below).append((size, size * _weight(weight)))
    return above, below


def _imbalance(above: _Side, below: _Side, lam: arb) -> tuple[arb, arb]:
    """Return log(positive part / negative part) of S, which falls almost linearly, and its rate of fall."""
    logs, fall = [], arb(0)
    for side, rate in ((above, -lam), (below, lam)):
        parts = [mass * (rate * size).exp() for size, mass in side]
        total = sum(parts, arb(0))
        logs.append(total.log())
        fall += sum((part * size for part, (size, _) in zip(parts, side, strict=True)), arb(0)) / total
    return logs[0] - logs[1], fall


def _positive_root(terms: Sequence[tuple[Fraction, Fraction | int | arb]], total: arb) -> arb:
    """Enclose the root when S(0) = `total` is not known to be negative."""
    wanted = ctx.prec
    _, below = _sides(terms)
    start = (total / sum((mass for _, mass in below), arb(0))).log1p()
    positive, negative = [x for x, _ in terms if x > 0], [-x for x, _ in terms if x < 0]
    # The imbalance falls from `start` at a rate between these two.
    slowest, fastest = to_ball(min(positive) + min(negative)), to_ball(max(positive) + max(negative))
    bracket = (start / fastest).union(start / slowest)
    if not start > 0:
        return bracket
    low, high = (start / fastest).lower(), (start / slowest).upper()
    # A change of one unit in the last place of the root must show in the imbalance.
    lost = 24 + max(0, -magnitude(low * slowest))
    with ctx.workprec(_SEARCH_BITS + lost):
        lam = _search(*_sides(terms), low, high)
    bits = _SEARCH_BITS // 2
    while bits < wanted:
        bits = min(2 * bits - 12, wanted)
        with ctx.workprec(bits + lost):
            value, fall = _imbalance(*_sides(terms), lam)
            lam = (lam + value.mid() / fall.mid()).mid()
    with ctx.workprec(wanted + lost):
        sides = _sides(terms)
        slack = 4
        while slack < wanted:
            radius = lam * arb(2) ** (slack - wanted)
            left, right = (lam - radius).mid(), (lam + radius).mid()
            if _imbalance(*sides, left)[0] > 0 > _imbalance(*sides, right)[0]:
                return left.union(right)
            slack *= 2
    return bracket


def _search(above: _Side, below: _Side, low: arb, high: arb) -> arb:
    """Locate the root in (low, high) by Newton's method, with geometric bisection whenever that is slow."""
    lam, last_step = low, arb.pos_inf()
    tolerance = arb(2) ** (16 - _SEARCH_BITS)
    while high - low > tolerance * low:
        value, fall = _imbalance(above, below, lam)
        step = (value.mid() / fall.mid()).mid()
        if abs(step) < tolerance * lam:
            return (lam + step).mid()
        low, high = (lam, high) if step > 0 else (low, lam)
        if low < lam + step < high and 2 * abs(step) < last_step:
            lam, last_step = (lam + step).mid(), abs(step)
        else:
            lam = (low * high).sqrt().mid()
    return lam
