"""The exact normalising constant of a model on n vertices, by a closed form where there is one, else by enumeration."""

from __future__ import annotations

import math
from fractions import Fraction

import mpmath
import numpy as np
from flint import arb, ctx

from ergmlab._base.arguments import MAX_DIGITS, Exact, has_symbols, to_digits, to_sympy
from ergmlab._base.precision import holds_precision
from ergmlab._numerics.balls import certify, to_ball, to_number
from ergmlab._numerics.digits import with_digits
from ergmlab.errors import LimitError
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, MAX_SECONDS
from ergmlab.exact.enumeration.statistic_table import MAX_BASE_ATOMS, is_enumerable, table_seconds
from ergmlab.exact.enumeration.tilted_table import TiltedTable, tilted_table
from ergmlab.exact.enumeration.truncation import can_truncate, truncation
from ergmlab.exact.model_parts import model_parts
from ergmlab.exact.values import Evaluated, within_floats
from ergmlab.graphs.motifs import EDGE, TWO_STAR, Motif
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Geometric, Poisson
from ergmlab.models.ergm import ERGM, Model, as_ergm

_NAME = "log Z_n"
_TOO_MANY_VALUES = f"its base is past the limit of {MAX_BASE_ATOMS:,} rational values for enumeration"


@holds_precision
def log_partition(model: Model, digits: int | None = None) -> Evaluated:
    """Return log Z_n exactly, by a closed form or by enumeration.

    Z_n is the total weight of all graphs on n vertices, by which a graph's weight is divided to give its probability.
    Closed forms cover the edge term alone on any base, and edges with two-stars on a normal base, at every n.
    Enumeration covers plain models and finite discrete bases on at most 10 vertices (see `census`), and Poisson and
    geometric bases on 3 or 4 vertices if no coefficient but the edge's is positive.

    A model with other terms, or with a sample space, is computed in floats: at any size if its pairs are independent,
    and otherwise by listing its graphs, which reaches 7 vertices with attributes and 9 without.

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
    InputError
        If the model has no number of vertices, or has both symbols and terms that are not motif densities.
    LimitError
        If there is no exact route, or the value is finite but too large for a float.

    See Also
    --------
    estimate_log_partition : An estimate with its standard error, where there is no exact route.
    free_energy : The limit of log Z_n / n^2.

    Examples
    --------
    >>> import sympy
    >>> el.log_partition(el.ERGM({"triangle": sympy.Symbol("b")}, n_vertices=3))
    log(exp(2*b) + 7)
    >>> el.log_partition(el.ERGM({"edge": "1/5", "triangle": "1/10"}, n_vertices=4), digits=20)
    mpf('5.6194242877053137519')
    """
    ergm = as_ergm(model)
    digits = to_digits(digits)
    if not ergm.has_only_densities:
        return _of_any_terms(ergm, digits)
    densities, n, measure = model_parts(ergm)
    edge = densities.get(EDGE, Fraction(0))
    if densities.keys() <= {EDGE}:
        if measure.is_counting:
            return _enumerated(ERGM(densities, 2), digits, copies=math.comb(n, 2))
        return _independent_weights(measure, 2 * edge, math.comb(n, 2), digits)
    if is_enumerable(measure):
        return _enumerated(ergm, digits)
    if isinstance(measure, Poisson | Geometric) and can_truncate(densities, measure):
        return within_floats(certify(lambda: _truncated(densities, n, measure), digits, _NAME), _NAME)
    # The continuous laws are slow to load, and no route above needs them.
    from ergmlab.measures.continuous import Normal
    from ergmlab.models.finiteness.verdict import finiteness

    if isinstance(measure, Normal) and densities.keys() <= {EDGE, TWO_STAR}:
        return _gaussian(measure, edge, densities[TWO_STAR], n, digits)
    if finiteness(ergm).status == "infinite":
        return to_number(arb.pos_inf(), digits)
    raise _no_route(_TOO_MANY_VALUES)


def _of_any_terms(model: ERGM, digits: int | None) -> Evaluated:
    from ergmlab.exact.any_terms import float_log_partition, refuse_digits  # models of motifs need not load it

    refuse_digits(digits)
    return float_log_partition(model)


def _feasible_table(model: ERGM) -> TiltedTable:
    densities, n, measure = model_parts(model)
    seconds = table_seconds([*densities], [], n, measure)
    if seconds > MAX_SECONDS:
        limit = f"{MAX_ENUMERATED_VERTICES} vertices" if math.isinf(seconds) else f"{MAX_SECONDS} s"
        raise _no_route(f"enumerating its graphs on {n:,} vertices is past the limit of {limit}")
    return tilted_table(model)


def _enumerated(model: ERGM, digits: int | None, copies: int = 1) -> Evaluated:
    """Return log Z_n of `copies` independent copies of a model."""
    tilted = _feasible_table(model)
    if tilted.is_symbolic:
        import sympy

        return copies * sympy.log(tilted.add(tilted.by_level() * tilted.factors() / Fraction(tilted.table.denominator)))
    return within_floats(certify(lambda: copies * _log_total(tilted), digits, _NAME), _NAME)


def _log_total(tilted: TiltedTable) -> arb:
    """Keep the peak apart, so that a sum barely above it keeps its relative accuracy."""
    base_weights = tilted.by_level()
    peak = tilted.peak
    weights = tilted.weigh(base_weights, tilted.factors())
    rest_over_peak = sum(np.delete(weights, peak), arb(0)) / weights[peak]
    log_base_weight = to_ball(base_weights[peak] / Fraction(tilted.table.denominator)).log()
    return to_ball(tilted.exponent(peak)) + log_base_weight + rest_over_peak.log1p()


def _truncated(densities: dict[Motif, Exact], n: int, measure: Poisson | Geometric) -> arb:
    """Enclose log Z_n between the sum over weights below a cut, and that sum with the bound on the rest."""
    cut = truncation(densities, n, measure, ctx.prec - 16)  # `certify` works with more than 16 bits to spare
    if cut is None:
        raise _no_route(_TOO_MANY_VALUES)
    log_kept = _log_total(_feasible_table(ERGM(densities, n, cut.base))) + cut.log_chance
    return log_kept.union(log_kept + cut.rest / log_kept.exp())  # log(1 + x) <= x


def _independent_weights(measure: Measure, tilt: Exact, n_pairs: int, digits: int | None) -> Evaluated:
    """Return the number of pairs times the base's cgf."""
    if has_symbols(tilt) or measure.is_symbolic:
        return n_pairs * measure.cgf(to_sympy(tilt))
    guarded_digits = min((digits or 17) + 3, MAX_DIGITS)  # a float needs 17
    value = mpmath.fmul(n_pairs, measure.cgf(tilt, digits=guarded_digits), exact=True)
    if digits is not None:
        return with_digits(value, digits)
    return within_floats(float(value), _NAME) if mpmath.isfinite(value) else math.inf


def _gaussian(normal: Measure, edge: Exact, star: Exact, n: int, digits: int | None) -> Evaluated:
    """Write each weight as mean + sd z, which leaves a constant and a model of the same kind in standard normal z."""
    import sympy

    from ergmlab._numerics.formulas import evaluate
    from ergmlab.exact.gaussian_two_star import gaussian_two_star_log_partition

    mean, variance, b1, b2 = map(to_sympy, (normal.mean, normal.variance, edge, star))
    constant = b1 * mean * n * (n - 1) + b2 * (mean * (n - 1)) ** 2
    # A symbol stands in for the new edge coefficient, so that the closed form comes back unrounded.
    linear = sympy.Dummy(real=True)
    formula = constant + gaussian_two_star_log_partition(n, linear, b2 * variance)
    formula = formula.xreplace({linear: sympy.sqrt(variance) * (b1 + 2 * b2 * mean * (n - 1) / n)})
    if has_symbols(mean, variance, b1, b2):
        return formula
    value = evaluate(formula, {}, digits, _NAME)
    return value if formula is sympy.oo else within_floats(value, _NAME)


def _no_route(reason: str) -> LimitError:
    return LimitError(f"this model's log Z_n has no closed form, and {reason}; use estimate_log_partition")
