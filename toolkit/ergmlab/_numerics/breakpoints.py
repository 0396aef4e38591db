"""The points at which a formula has a kink, a singularity or a peak, where quadrature must cut its range."""

from __future__ import annotations

from typing import Any

import sympy

from ergmlab._numerics.arguments import to_exact, to_sympy

_MAX_DEGREE = 40


def breakpoints(formula: sympy.Expr, x: sympy.Symbol, low: Any, high: Any) -> list[Any]:
    """Return exact points strictly between low and high, in increasing order."""
    interval = sympy.Interval.open(to_sympy(low), to_sympy(high))
    kinks = {node.args[0] for node in formula.atoms(sympy.Abs, sympy.sign, sympy.Heaviside)}
    kinks |= {node.lhs - node.rhs for node in formula.atoms(sympy.core.relational.Relational)}
    kinks |= {a - b for node in formula.atoms(sympy.Min, sympy.Max) for a in node.args for b in node.args}
    kinks |= {node.base for node in formula.atoms(sympy.Pow) if not (node.exp.is_Integer and node.exp > 0)}
    inner = {argument for node in formula.atoms(sympy.Function, sympy.Pow) for argument in node.args}
    inner = {part for part in inner if isinstance(part, sympy.Expr) and part.is_rational_function(x)}
    points = set()
    for part in kinks | inner | {part.diff(x) for part in inner}:
        if part.has(x):
            points |= {
                root for root in _zeros(part, x, interval) if root.is_real and interval.contains(root) == sympy.true
            }
    return [to_exact(point, "a breakpoint") for point in sorted(points)]


def _zeros(part: sympy.Expr, x: sympy.Symbol, interval: sympy.Interval) -> list[Any]:
    polynomial = part.as_numer_denom()[0].as_poly(x)
    if polynomial is None:
        if not part.has(sympy.Abs) and len(part.atoms(sympy.Function)) > 1:
            return []  # solving may take long, and quadrature refuses to converge if there is a kink after all
        try:
            solutions = sympy.solveset(part, x, interval)
        except (NotImplementedError, ValueError, TypeError):
            return []
        return list(solutions) if isinstance(solutions, sympy.FiniteSet) else []
    roots: list[Any] = []
    for factor, _ in polynomial.factor_list()[1]:
        if factor.degree() <= 2:
            roots += sympy.roots(factor)
        elif factor.degree() <= _MAX_DEGREE:
            roots += factor.nroots(n=40, maxsteps=500)
    return roots
