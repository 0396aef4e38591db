"""The exact normalising constant of a model on n vertices."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from flint import arb

from ergmlab._numerics.arguments import MAX_DIGITS, Exact, has_symbols, to_digits, to_sympy
from ergmlab._numerics.balls import certify, to_ball, with_digits
from ergmlab.errors import LimitError
from ergmlab.exact.census import MAX_ENUMERATED_VERTICES, MAX_SECONDS
from ergmlab.exact.statistic_table import MAX_BASE_ATOMS, is_enumerable, table_seconds
from ergmlab.exact.tilted_table import TiltedTable, model_parts, tilted_table
from ergmlab.graphs.motifs import as_motif
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM, Model, as_ergm


def log_partition(model: Model, digits: int | None = None) -> Any:
    """Return log Z_n exactly, by a closed form or by enumeration.

    Closed forms cover the edge term alone on any base, and edges with two-stars on a normal base, at every n.
    Enumeration covers plain models and finite discrete bases on at most 10 vertices (see `census`).

    Parameters
    ----------
    model : ERGM or ErdosRenyi
        With no base, Z_n sums the weights of all simple graphs. G(n, p) is such a model, with Z_n = (1 - p)^-C(n, 2).
    digits : int, optional
        The number of correct significant digits. A float if omitted.

    Returns
    -------
    float, mpf or SymPy expression
        An expression if the model holds symbols; +inf where Z_n diverges.

    Raises
    ------
    LimitError
        If there is no exact route. `estimate_log_partition` then gives an estimate with its standard error.

    Examples
    --------
    >>> import sympy
    >>> log_partition(ERGM({"triangle": sympy.Symbol("b")}, n_vertices=3))
    log(exp(2*b) + 7)
    >>> log_partition(ERGM({"edge": "1/5", "triangle": "1/10"}, n_vertices=4), digits=20)
    mpf('5.6194242877053137519')
    """
    model, digits = as_ergm(model), to_digits(digits)
    terms, n, base = model_parts(model)
    edge, star = as_motif("edge"), as_motif("star2")
    if terms.keys() <= {edge}:
        if base is None:
            return _enumerated(tilted_table(ERGM(terms, 2)), digits, copies=math.comb(n, 2))
        return _independent_weights(base, 2 * terms.get(edge, Fraction(0)), math.comb(n, 2), digits)
    if is_enumerable(base):
        if (seconds := table_seconds([*terms], [], n, base)) > MAX_SECONDS:
            limit = f"{MAX_ENUMERATED_VERTICES} vertices" if math.isinf(seconds) else f"{MAX_SECONDS} s"
            raise _no_route(f"enumerating its graphs on {n:,} vertices is past the limit of {limit}")
        return _enumerated(tilted_table(model), digits)
    from ergmlab.measures.continuous import Normal

    if isinstance(base, Normal) and terms.keys() <= {edge, star}:
        return _gaussian(base, terms.get(edge, Fraction(0)), terms[star], n, digits)
    raise _no_route(f"enumeration has a limit of {MAX_BASE_ATOMS:,} rational values in a base")


def _enumerated(tilted: TiltedTable, digits: int | None, copies: int = 1) -> Any:
    """Return `copies` times the logarithm of a table's total weight."""
    weights, denominator = tilted.by_level(), Fraction(tilted.table.denominator)
    if tilted.is_symbolic:
        import sympy

        return copies * sympy.log(tilted.add(weights / denominator * tilted.factors()))

    def enclose() -> arb:
        # The peak is kept apart, so that a sum barely above it keeps its relative accuracy.
        terms = tilted.weigh(weights, tilted.factors())
        rest = sum(np.delete(terms, tilted.peak), arb(0)) / terms[tilted.peak]
        peak = to_ball(tilted.exponent(tilted.peak)) + to_ball(weights[tilted.peak] / denominator).log()
        return copies * (peak + rest.log1p())

    return _in_range(certify(enclose, digits, "log Z_n"))


def _independent_weights(base: Measure, tilt: Exact, n_pairs: int, digits: int | None) -> Any:
    if has_symbols(tilt) or base.is_symbolic:
        return n_pairs * base.cgf(to_sympy(tilt))
    value = mpmath.fmul(n_pairs, base.cgf(tilt, digits=min((digits or 17) + 3, MAX_DIGITS)), exact=True)
    if digits is not None:
        return with_digits(value, digits)
    return _in_range(float(value)) if mpmath.isfinite(value) else math.inf


def _gaussian(base: Measure, edge: Exact, star: Exact, n: int, digits: int | None) -> Any:
    """Write each weight as mean + sd z, which leaves a constant and a model of the same kind in standard normal z."""
    import sympy

    from ergmlab._numerics.formulas import evaluate
    from ergmlab.exact.gaussian_two_star import gaussian_two_star_log_partition

    mean, variance, b1, b2 = map(to_sympy, (base.mean, base.variance, edge, star))
    constant = b1 * mean * n * (n - 1) + b2 * (mean * (n - 1)) ** 2
    linear = sympy.Dummy(real=True)
    formula = constant + gaussian_two_star_log_partition(n, linear, b2 * variance)
    formula = formula.xreplace({linear: sympy.sqrt(variance) * (b1 + 2 * b2 * mean * (n - 1) / n)})
    if has_symbols(mean, variance, b1, b2):
        return formula
    value = evaluate(formula, {}, digits, "log Z_n")
    return value if formula is sympy.oo else _in_range(value)


def _in_range(finite: Any) -> Any:
    if isinstance(finite, float) and math.isinf(finite):
        raise LimitError("log Z_n is finite but too large for a float; pass digits= to get it as an mpf")
    return finite


def _no_route(reason: str) -> LimitError:
    return LimitError(f"this model's log Z_n has no closed form, and {reason}; use estimate_log_partition")
