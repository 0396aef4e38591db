"""The exact normalising constant of a model on n vertices."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from flint import arb, ctx

from ergmlab._base.arguments import MAX_DIGITS, Exact, has_symbols, to_digits, to_sympy
from ergmlab._numerics.balls import certify, to_ball, to_number, with_digits
from ergmlab.errors import LimitError
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, MAX_SECONDS
from ergmlab.exact.enumeration.statistic_table import MAX_BASE_ATOMS, is_enumerable, table_seconds
from ergmlab.exact.enumeration.tilted_table import TiltedTable, model_parts, tilted_table
from ergmlab.exact.enumeration.truncation import can_truncate, truncation
from ergmlab.graphs.motifs import Motif, as_motif
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM, Model, as_ergm

_TOO_MANY_VALUES = f"its base is past the limit of {MAX_BASE_ATOMS:,} rational values for enumeration"


def log_partition(model: Model, digits: int | None = None) -> Any:
    """Return log Z_n exactly, by a closed form or by enumeration.

    Closed forms cover the edge term alone on any base, and edges with two-stars on a normal base, at every n.
    Enumeration covers plain models and finite discrete bases on at most 10 vertices (see `census`), and Poisson and
    geometric bases on 3 or 4 vertices if no coefficient but the edge's is positive.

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
            return _enumerated(ERGM(terms, 2), digits, copies=math.comb(n, 2))
        return _independent_weights(base, 2 * terms.get(edge, Fraction(0)), math.comb(n, 2), digits)
    if is_enumerable(base):
        return _enumerated(model, digits)
    if can_truncate(terms, base):
        return _in_range(certify(lambda: _truncated(terms, n, base), digits, "log Z_n"))
    from ergmlab.measures.continuous import Normal

    if isinstance(base, Normal) and terms.keys() <= {edge, star}:
        return _gaussian(base, terms.get(edge, Fraction(0)), terms[star], n, digits)
    from ergmlab.models.finiteness.verdict import finiteness

    if finiteness(model).status == "infinite":
        return to_number(arb.pos_inf(), digits)
    raise _no_route(_TOO_MANY_VALUES)


def _table(model: ERGM) -> TiltedTable:
    terms, n, base = model_parts(model)
    if (seconds := table_seconds([*terms], [], n, base)) > MAX_SECONDS:
        limit = f"{MAX_ENUMERATED_VERTICES} vertices" if math.isinf(seconds) else f"{MAX_SECONDS} s"
        raise _no_route(f"enumerating its graphs on {n:,} vertices is past the limit of {limit}")
    return tilted_table(model)


def _enumerated(model: ERGM, digits: int | None, copies: int = 1) -> Any:
    """Return log Z_n of `copies` independent copies of a model."""
    tilted = _table(model)
    if tilted.is_symbolic:
        import sympy

        return copies * sympy.log(tilted.add(tilted.by_level() * tilted.factors() / Fraction(tilted.table.denominator)))
    return _in_range(certify(lambda: copies * _log_total(tilted), digits, "log Z_n"))


def _log_total(tilted: TiltedTable) -> arb:
    """Keep the peak apart, so that a sum barely above it keeps its relative accuracy."""
    weights, peak = tilted.by_level(), tilted.peak
    terms = tilted.weigh(weights, tilted.factors())
    rest = sum(np.delete(terms, peak), arb(0)) / terms[peak]
    log_weight = to_ball(weights[peak] / Fraction(tilted.table.denominator)).log()
    return to_ball(tilted.exponent(peak)) + log_weight + rest.log1p()


def _truncated(terms: dict[Motif, Exact], n: int, base: Any) -> arb:
    cut = truncation(terms, n, base, ctx.prec - 16)
    if cut is None:
        raise _no_route(_TOO_MANY_VALUES)
    given, log_chance, rest = cut
    log_kept = _log_total(_table(ERGM(terms, n, given))) + log_chance
    return log_kept.union(log_kept + rest / log_kept.exp())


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
