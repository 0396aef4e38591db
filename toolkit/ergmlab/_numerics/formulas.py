"""Closed forms as numbers, and numbers with no closed form as SymPy constants."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import sympy
from flint import arb

from ergmlab._base.arguments import Exact, has_symbols, to_sympy
from ergmlab._base.precision import holds_precision
from ergmlab._numerics.balls import certify, to_ball


class EnclosedConstant(sympy.AtomicExpr):
    """A real constant with no closed form. SymPy evaluates it through `enclose`, which returns a ball around it."""

    is_number = is_real = is_commutative = True

    def __new__(cls, name: str, enclose: Callable[..., arb], arguments: tuple[Any, ...]) -> Any:
        constant = super().__new__(cls)
        constant.name = name
        constant.enclose = enclose
        constant.arguments = arguments
        return constant

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.enclose, self.arguments

    def _hashable_content(self) -> tuple[str, ...]:
        return self.name, repr(self.arguments)

    def to_ball(self) -> arb:
        """Enclose the constant at the working precision."""
        return self.enclose(*self.arguments)

    def _eval_evalf(self, precision: int) -> sympy.Float:
        value = certify(self.to_ball, math.ceil(precision * math.log10(2)), self.name)
        return sympy.Float(value, precision=precision)

    def _sympystr(self, _printer: object) -> str:
        return str(self.name)

    _latex = _sympystr


@holds_precision
def evaluate(formula: sympy.Expr, values: dict[sympy.Symbol, Exact], digits: int | None, what: str) -> Any:
    """Return a closed form at `values`: an expression if they hold symbols, else a float or `digits` digits."""
    substituted = formula.xreplace({symbol: to_sympy(value) for symbol, value in values.items()})
    if has_symbols(*values.values()):
        return substituted
    # Substituting first lets SymPy cancel exactly, and so find the zeros that no ball can certify.
    return certify(lambda: to_ball(substituted), digits, what)
