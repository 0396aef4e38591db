"""A claim that a difference is O(order), as a ratio of the two in a variable that tends to +inf."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import sympy
from flint import arb, fmpq
from sympy.concrete.expr_with_limits import ExprWithLimits

from ergmlab._base.arguments import Number
from ergmlab._numerics.refinement import doubling, refine
from ergmlab.checking.domain import Domain, Point, Where, to_end
from ergmlab.checking.evaluation.values import Imprecise, Unresolved, ball, size, to_expression, two_to
from ergmlab.checking.sides import Formula, Function, Side, SideLike, to_sides
from ergmlab.checking.symbolic.oscillation import Separated, separate
from ergmlab.checking.symbolic.rewriting import towards, with_empty_ranges
from ergmlab.errors import InputError

_RATIO_BITS = 48
_SMALLEST_IN_DOUBLES = 1e-11
"""A smaller difference of doubles near 1 has fewer than five correct digits."""


@dataclass(frozen=True)
class RateClaim:
    """The claim, with `far` as a new variable that tends to +inf. `domain` holds the parameters."""

    difference: Side
    order: Side
    variable: sympy.Symbol
    target: sympy.Expr
    domain: Domain
    far: sympy.Dummy

    @classmethod
    def of(cls, difference: SideLike, order: SideLike, variable: sympy.Symbol, where: Where, to: Number) -> RateClaim:
        if not isinstance(variable, sympy.Symbol):
            raise InputError(f"variable must be the SymPy symbol that tends to the limit, got {variable!r}")
        if not isinstance(where, Mapping | None):
            raise InputError(f"where must be a dict such as {{x: (0, 1)}}, got {type(where).__name__}")
        target = to_end(to, "to")
        others = {key: given for key, given in (where or {}).items() if key not in (variable, variable.name)}
        sides, whole = to_sides({"difference": difference, "order": order}, {variable: (-math.inf, math.inf), **others})
        is_integer = variable in whole.integers
        if target.free_symbols or (is_integer and target.is_finite):
            raise InputError(f"to must be a number, and infinite for an integer symbol, got {to}")
        domain = Domain(whole.symbols[1:], tuple(axis for axis in whole.axes if axis.symbol != variable))
        if any(variable in axis.needs for axis in domain.axes):
            raise InputError(f"the ranges of the other symbols must not depend on {variable}; give their limits")
        far = sympy.Dummy(variable.name, positive=True, integer=is_integer or None)
        return cls(sides[0], sides[1], variable, target, domain, far)

    @property
    def is_integer(self) -> bool:
        return bool(self.far.is_integer)

    @property
    def is_closed_form(self) -> bool:
        return self.difference.is_closed_form and self.order.is_closed_form

    @property
    def uses_doubles(self) -> bool:
        return self.difference.uses_doubles or self.order.uses_doubles

    @property
    def is_symbolic(self) -> bool:
        return isinstance(self.difference, Formula) and isinstance(self.order, Formula)

    @property
    def formula(self) -> sympy.Expr:
        """The ratio in `far` and the parameters."""
        assert isinstance(self.difference, Formula)
        assert isinstance(self.order, Formula)
        return (self.difference.expression / self.order.expression).subs(self.variable, self.position(self.far))

    def position(self, far: sympy.Expr) -> sympy.Expr:
        return sympy.sign(self.target) * far if self.target.is_infinite else self.target + 1 / far

    def ratio(self, point: Point, far: fmpq) -> arb:
        there = {**point, self.variable: self.position(to_expression(far))}
        return absolute_ratio(self.difference, self.order, there, far.height_bits())

    def separated(self, point: Point) -> Separated | None:
        """Return the ratio at these parameters, with its waves set apart; None if a sum in it has no closed form."""
        ranges = [towards(self.far, sympy.oo), *self.domain.ranges]
        formula = with_empty_ranges(self.formula, ranges).subs(point, simultaneous=True)
        formula = formula if self.is_closed_form else formula.doit()
        if formula.has(ExprWithLimits, sympy.MatrixExpr, sympy.Limit, sympy.nan, sympy.zoo):
            return None
        return separate(formula, self.far, sympy.oo)


def absolute_ratio(difference: Side, order: Side | None, point: Point, size_bits: int) -> arb:
    """Return |difference / order| once it is known to 48 bits, or 0 if it vanishes at the highest precision."""
    sides = [difference] if order is None else [difference, order]
    functions = [side for side in sides if isinstance(side, Function)]
    found: list[arb] = []

    def compute() -> arb:
        top, *bottom = (side.value(point) for side in sides)
        if isinstance(top, float):
            raise Unresolved("the difference is infinite")
        if any(function.uses_doubles for function in functions) and size(top) < _SMALLEST_IN_DOUBLES:
            raise Unresolved("the difference is too small for double precision")
        if any(value == 0 for value in bottom):
            raise Unresolved("the order is 0")
        found.append(abs(ball(top) / math.prod(map(ball, bottom))))
        return found[-1]

    def is_known(ratio: arb) -> bool:
        if not functions:
            return bool(ratio.rel_accuracy_bits() >= (30 if any(side.uses_doubles for side in sides) else _RATIO_BITS))
        return len(found) > 1 and bool(abs(ratio - found[-2]) < ratio * two_to(-_RATIO_BITS))

    # A small term such as 1/n**4 that is added to 1 must not be lost at two precisions alike.
    start = 200 + 4 * size_bits
    ratio, is_settled, _ = refine(compute, doubling(start, 16 * start), until=is_known, retry_on=Imprecise)
    if is_settled:
        return ratio.mid()
    if ratio < two_to(-200):
        return arb(0)
    raise Unresolved("the ratio is lost in rounding")
