"""Every real root of a smooth function on an interval, with its multiplicity, in ball arithmetic.

The interval is cut into cells on which some derivative keeps its sign. By Rolle's theorem the roots of each derivative
then cut a cell into pieces on which the one before it is monotone, down to the function itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

from flint import arb, arb_poly, ctx

from ergmlab._numerics.refinement import Unresolved, doubling, refine
from ergmlab._numerics.roots import enclose_root, sign, split
from ergmlab._numerics.series import Series, differentiate
from ergmlab.errors import ConvergenceError

Expansion = Callable[[arb, int], Series]
"""Encloses that many Taylor coefficients of a function, at every point of a ball."""

_Found = TypeVar("_Found")
_SEARCH_BITS = 100  # at which the cells are first sought
_MAX_CELLS = 4000
_MAX_ORDER = 12  # of the derivative that is tried for a sign, and so of a root's multiplicity


@dataclass(frozen=True)
class Cell:
    """An interval with exact ends on which the derivative of this order has no zero."""

    low: arb
    high: arb
    order: int


@dataclass(frozen=True)
class Root:
    """A ball with one simple root or, if `multiplicity` is above 1, at most that many that the precision cannot part.

    `sign` is the function's just to the right. `core` is the tight ball in which a multiple root would lie.
    """

    ball: arb
    core: arb
    multiplicity: int
    sign: int


def at_least_precision(search: Callable[[], _Found]) -> _Found:
    """Run a search at no more of the working precision than it needs."""
    precisions = [*doubling(_SEARCH_BITS, ctx.prec - 1, factor=3), ctx.prec]
    return refine(search, precisions, until=lambda _found: True).value


def find_cells(expand: Expansion, points: Sequence[arb], screen: Callable[[arb, arb], int | None]) -> list[Cell]:
    """Cover the roots between the first and last of some increasing exact points.

    `screen` is a cheap first test of an interval. It returns the order of a derivative with no zero there, or None.
    """
    cells: list[Cell] = []
    pending = [(low, high, 0) for low, high in pairwise(points)][::-1]
    for _ in range(_MAX_CELLS):
        if not pending:
            return cells
        low, high, depth = pending.pop()
        order = screen(low, high)
        if order is None:
            # Higher derivatives cost more, so they are tried only where splitting has not helped.
            order = _signed_order(expand, low, high, 1 if depth < 3 else min(3 + depth // 8, _MAX_ORDER))
        if order is None:
            middle = split(low, high)
            if not low < middle < high:
                raise Unresolved
            pending += [(middle, high, depth + 1), (low, middle, depth + 1)]
        elif order:
            cells.append(Cell(low, high, order))
    raise ConvergenceError(f"the stationary points could not be told apart in {_MAX_CELLS:,} steps; rescale the model")


def find_roots(expand: Expansion, cell: Cell) -> list[Root]:
    """Return the roots in a cell, in increasing order, to the working precision."""
    roots: list[Root] = []
    for order in reversed(range(cell.order)):
        roots = list(_between_turns(_derivative(expand, order), cell, roots))
    return [root if root.multiplicity == 1 else _widened(expand, root, cell) for root in roots]


def _signed_order(expand: Expansion, low: arb, high: arb, highest: int) -> int | None:
    """Return the lowest order, up to `highest`, of a derivative that is proved to keep its sign on an interval."""
    span = low.union(high)
    over = expand(span, highest + 1)
    middle = span.mid()
    taylor = arb_poly([*expand(middle, highest), over[highest]])
    for order in range(highest + 1):
        if sign(over[order]) or sign(taylor(span - middle)):
            return order
        taylor = taylor.derivative()
    return None


def _derivative(expand: Expansion, order: int) -> Expansion:
    return (lambda x, length: differentiate(expand(x, length + order), order)) if order else expand


def _between_turns(expand: Expansion, cell: Cell, turns: list[Root]) -> Iterator[Root]:
    """Yield the roots of a function, given all those of its derivative."""
    points = [cell.low, *(turn.core for turn in turns), cell.high]
    signs = [sign(expand(point, 2)[0]) for point in points]
    if not (signs[0] and signs[-1]) or any(pair == (0, 0) for pair in pairwise(signs)):
        raise Unresolved
    for index, (left, right) in enumerate(pairwise(points)):
        if signs[index] * signs[index + 1] < 0:
            ball = enclose_root(lambda x: expand(x, 2), left.upper(), right.lower(), direction=signs[index + 1])
            yield Root(ball, ball, 1, signs[index + 1])
        elif not signs[index + 1]:
            yield replace(turns[index], multiplicity=turns[index].multiplicity + 1)


def _widened(expand: Expansion, root: Root, cell: Cell) -> Root:
    """Widen a multiple root's ball until Taylor's leading term outweighs the rest, so that no root lies outside."""
    order, centre = root.multiplicity, root.core.mid()
    *lower, leading = (abs(term) for term in expand(centre, order + 1))
    radius = root.core.rad()
    for k, term in enumerate(lower):
        if not term.is_zero():
            radius = radius.max(4 * (term.upper() / leading.lower()).root(order - k)).upper()
    ball = centre + arb(0, radius)
    if not (cell.low < ball < cell.high and 2 * abs(expand(ball, order + 1)[order]) > leading):
        raise Unresolved
    return replace(root, ball=ball)
