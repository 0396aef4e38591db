"""Double exponential quadrature on balls. It gives a value only once it has converged, and it detects divergence."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count, pairwise
from typing import Any

from flint import acb, arb, ctx, fmpq

from ergmlab.checking.operations import add
from ergmlab.checking.series import GUARD_BITS, accelerated, far_behaviour, total_of
from ergmlab.checking.values import Divergent, Unresolved, Value, radius, sharpened, size, two_to, widened

Integrand = Callable[[acb], Value]
End = Any
"""A real ball, a fraction or an infinity."""

END_PRECISION = 8
"""The ends of an integral are needed to this multiple of the precision, to approach a singularity there."""
_COARSE = 2
_LAST_STEP = 45 << _COARSE
_SPLITS = 3


class _NotConverged(Unresolved):
    pass


def integrate(f: Integrand, ends: Sequence[End], half_period: arb | None = None) -> Value:
    """Integrate over the pieces between `ends`, which increase and include every kink and singularity.

    `half_period` says that the integrand oscillates, for an infinite piece that cannot be done otherwise.
    """
    return total_of([_piece(f, low, high, half_period, _SPLITS) for low, high in pairwise(ends)])


def between(first: Any, last: Any, marks: Sequence[Any]) -> list[Any]:
    """Return the ends with the distinct marks between them, in order. The whole line is split at least once."""
    if not marks and isinstance(first, float) and isinstance(last, float):
        marks = [fmpq(0)]
    ends = [first]
    for mark in sorted(marks, key=lambda mark: arb(mark).mid()):
        if arb(ends[-1]) < arb(mark) < arb(last):
            ends.append(mark)
    return [*ends, last]


def peak(f: Integrand, low: End, high: End) -> arb:
    """Locate the largest value of |f| on a piece. Balls never underflow, so a peak is seen from any distance."""
    path = _Path(f, low, high)

    def height(t: float) -> arb:
        value = path.term(t, weighted=False)
        return value.abs_lower() if value.is_finite() else arb(0)

    best, step = max((k / 8 for k in range(-32, 33)), key=height), 1 / 8
    for _ in range(44):
        step /= 2
        best = max((best, best - step, best + step), key=height)
    return path.position(best).mid()


class _Path:
    """A piece with at least one finite end, as the image of the real line."""

    def __init__(self, f: Integrand, low: End, high: End) -> None:
        self.f, self.low, self.high = f, low, high
        self.finite = not isinstance(low, float) and not isinstance(high, float)
        with ctx.workprec(END_PRECISION * ctx.prec):
            self.length = arb(high - low) if self.finite else arb(1)
        self.negligible = arb(0)

    def anchor(self, t: float) -> tuple[End, int]:
        """Return the finite end from which the node at t is measured, and the direction into the piece."""
        return (self.high, -1) if isinstance(self.low, float) or (self.finite and t > 0) else (self.low, 1)

    def position(self, t: float) -> arb:
        end, direction = self.anchor(t)
        return end + direction * self.length * _node(t, self.finite, ctx.prec)[0]

    def at(self, t: float, offset: arb, is_sharp: Callable[[acb], bool]) -> acb:
        end, direction = self.anchor(t)
        extra = 0
        if end != 0 and offset < abs(end):
            extra = int(min(float((abs(end) / offset).log()) / math.log(2), END_PRECISION * ctx.prec))
        return sharpened(lambda: self.f(acb(end + direction * offset)), is_sharp, extra)

    def term(self, t: float, *, weighted: bool = True) -> acb:
        offset, weight = _node(t, self.finite, ctx.prec)
        weight = weight * self.length if weighted else arb(1)
        wanted = ctx.prec - GUARD_BITS

        def is_sharp(value: acb) -> bool:
            return value.rel_accuracy_bits() >= wanted or radius(value) * weight <= self.negligible

        return self.at(t, (offset * self.length).mid(), is_sharp) * weight


@lru_cache(maxsize=1 << 15)
def _node(t: float, finite: bool, _precision: int) -> tuple[arb, arb]:
    """Return a node's distance from its end, and its weight: tanh-sinh on a finite piece, else exp-sinh."""
    with ctx.workprec(ctx.prec + 80):
        stretch = arb.pi() * arb(t).cosh()
        if finite:
            offset = 1 / (1 + (arb.pi() * arb(abs(t)).sinh()).exp())
            return offset.mid(), stretch * offset * (1 - offset)
        offset = (arb.pi() / 2 * arb(t).sinh()).exp()
        return offset.mid(), stretch / 2 * offset


def _piece(f: Integrand, low: End, high: End, half_period: arb | None, splits: int) -> Value:
    path = _Path(f, low, high)
    terms = {0: path.term(0)}
    infinities = []
    for side in (-1, 1):
        if _decays(path, terms, side):
            continue
        outwards = side > 0 and not path.finite
        behaviour = _end_behaviour(path, side, outwards)
        if outwards and half_period is not None and behaviour == "decays":
            return _oscillating(path, half_period)
        if not isinstance(behaviour, float):
            if outwards and behaviour == "persists" and half_period is not None:
                raise Divergent("an integral oscillates without a limit")
            raise Unresolved("an integral converges too slowly, if at all")
        infinities.append(behaviour)
    if infinities:
        return total_of(infinities)
    try:
        return _refined(path, terms, levels=5 if splits else 8)
    except _NotConverged:
        if half_period is not None and not path.finite:
            return _oscillating(path, half_period)
        if not splits:
            raise
    middle = peak(f, low, high) if splits == _SPLITS else path.position(0).mid()
    if not abs(middle - path.anchor(-1)[0]) > path.length / 1000 or (
        path.finite and not high - middle > path.length / 1000
    ):
        middle = path.position(0).mid()
    return add(_piece(f, low, middle, None, splits - 1), _piece(f, middle, high, None, splits - 1))


def _decays(path: _Path, terms: dict[int, acb], side: int) -> bool:
    """Add coarse terms towards one end until they are negligible, passing every scale that the precision resolves."""
    far_enough = math.asinh(ctx.prec * math.log(2) / math.pi) * 2**_COARSE
    for step in range(1, _LAST_STEP):
        term = terms[side * step] = path.term(side * step / 2**_COARSE)
        if not term.is_finite():
            return False
        path.negligible = path.negligible.max(term.abs_lower() * two_to(GUARD_BITS - ctx.prec)).mid()
        if step > far_enough and size(term) <= path.negligible and size(terms[side * (step - 1)]) <= path.negligible:
            return True
    return False


def _refined(path: _Path, terms: dict[int, acb], levels: int) -> acb:
    """Halve the step until the sums agree, or the number of digits on which they agree is doubling past the goal."""
    change = arb(0)
    large = [step for step, term in terms.items() if size(term) > path.negligible] or [0]
    first, last = max(min(large) - 1, min(terms)), min(max(large) + 1, max(terms))
    total = sum(terms.values(), acb(0)) / 2**_COARSE
    mass = sum(map(size, terms.values()), arb(0)) / 2**_COARSE
    for level in range(1, levels + max(0, (ctx.prec // 256).bit_length()) + 1):
        scale = 2 ** (_COARSE + level)
        new = [path.term(step / scale) for step in range((first << level) + 1, last << level, 2)]
        previous, total = total, total / 2 + sum(new, acb(0)) / scale
        mass = mass / 2 + sum(map(size, new), arb(0)) / scale
        if not total.is_finite():
            raise Unresolved("an integrand is singular inside its interval")
        tolerance = mass * two_to(GUARD_BITS - ctx.prec) + 4 * radius(total)
        earlier, change = change, size(total.mid() - previous.mid())
        is_doubling = change * change <= earlier**3 / mass and change**3 <= tolerance**2 * mass
        if level > 1 and (change <= tolerance or is_doubling):
            return widened(total, tolerance + 4 * path.negligible)
    raise _NotConverged("the quadrature did not converge")


def _end_behaviour(path: _Path, side: int, outwards: bool) -> float | str:
    def probe(distance: fmpq) -> acb:
        offset = (arb(distance) if outwards else path.length / distance).mid()
        value = path.at(side, offset, lambda value: value.rel_accuracy_bits() > 100)
        # Near a finite end, x = end + 1/u turns the question into one about large u.
        return value if outwards else value * offset / distance

    return far_behaviour(probe)


def _oscillating(path: _Path, half_period: arb) -> acb:
    """Sum the integrals over successive half periods, with acceleration."""
    end, direction = path.anchor(0)
    nodes = _legendre(ctx.prec // 3, 3 * ctx.prec)

    def lobe(k: int) -> acb:
        with ctx.workprec(3 * ctx.prec):
            middle, half = end + direction * (k + fmpq(1, 2)) * half_period, half_period / 2
            return half * sum((weight * path.f(acb(middle + half * x)) for x, weight in nodes), acb(0))

    # Gauss's rule is used only well away from the end, where singularities lie.
    with ctx.workprec(END_PRECISION * ctx.prec):
        cuts = [end + direction * k * half_period for k in range(6)]
    pieces = [pair[::direction] for pair in pairwise(cuts)]
    *head, overlap = (_piece(path.f, low, high, None, 1) for low, high in pieces)
    return widened(add(*head, accelerated(map(lobe, count(4)), 4)), 100 * size(lobe(4) - overlap))


@lru_cache(maxsize=8)
def _legendre(degree: int, precision: int) -> list[tuple[arb, arb]]:
    with ctx.workprec(precision):
        return [arb.legendre_p_root(degree, k, weight=True) for k in range(degree)]
