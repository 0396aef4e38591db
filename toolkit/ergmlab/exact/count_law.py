"""The exact law of a motif's count in a small random graph."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb

from ergmlab._base.arguments import has_symbols, to_digits, to_fraction
from ergmlab._base.precision import holds_precision, working_precision
from ergmlab._numerics.balls import bits_for, exact_value, to_ball
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, MAX_SECONDS
from ergmlab.exact.enumeration.statistic_table import is_enumerable, table_seconds
from ergmlab.exact.enumeration.tilted_table import TiltedTable, tilted_table
from ergmlab.exact.model_parts import model_parts
from ergmlab.graphs.motifs import EDGE, Motif, MotifLike, as_motif
from ergmlab.measures.discrete import Binomial, Discrete
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM, Model, as_ergm

LAW_DIGITS = 100
_MOST_DECADES = 20_000  # a probability below 10^-this makes Fractions too long to work with
_SPARE_BITS = 128


@holds_precision
def count_law(motif: MotifLike, model: Model, digits: int | None = None) -> Discrete | Binomial:
    """Return the law of the number of copies of a motif, by enumerating every graph.

    Parameters
    ----------
    motif : str, list of pairs, networkx graph or Motif
    model : ErdosRenyi or ERGM
        On at most 10 vertices (see `census`). An ERGM is plain or has a finite discrete base, where a nonzero weight is
        an edge.
    digits : int, optional
        The accuracy of probabilities that are irrational, 100 digits by default.

    Returns
    -------
    Discrete
        For G(n, p) the probabilities are exact: Fractions for a rational p, polynomials for a symbol. Under an ERGM
        they are Fractions that sum to 1, each within a relative 10^-digits of the truth, and no possible value is left
        out. So the chance of any event in N draws is right to a relative 2 N 10^-digits, far below a float's last bit.
    Binomial
        For the edges of more than 10 vertices, when they are independent.

    Raises
    ------
    InputError
        If the model has no number of vertices, its base cannot be enumerated, or a term is not a motif density.
    LimitError
        If the enumeration would take more than a minute, or a probability is below 1e-20000.

    See Also
    --------
    count_moments : The mean and variance in G(n, p), for any n.
    tail_probability, critical_value : Exact tests from this law.

    Examples
    --------
    >>> law = el.count_law("triangle", el.ErdosRenyi(4, "1/2"))
    >>> law.values, [int(64 * p) for p in law.probabilities]
    ((0, 1, 2, 4), [41, 16, 6, 1])
    """
    model_parts(model)  # refuses a bad model before the cache tries to hash it
    return _law(as_motif(motif), model, to_digits(digits) or LAW_DIGITS)


@holds_precision
def can_enumerate(motif: MotifLike, model: Model, seconds: float = MAX_SECONDS) -> bool:
    """Tell whether `count_law` would answer within about `seconds`. Neither the machine nor any cache affects this.

    Examples
    --------
    >>> can_enumerate("triangle", ErdosRenyi(9, 0.5), 1), can_enumerate("triangle", ErdosRenyi(11, 0.5))
    (True, False)
    """
    shape = as_motif(motif)
    if not isinstance(model, ErdosRenyi) and not as_ergm(model).has_only_densities:
        return False
    densities, n, measure = model_parts(model)
    if not is_enumerable(measure):
        return False
    enumerated = 2 if _is_binomial(shape, model) else n
    largest_weight = max(abs(end) for end in measure.support)
    exponent_range = sum(
        2 * enumerated**2 * abs(to_fraction(beta, "a coefficient")) * largest_weight**term.n_edges
        for term, beta in densities.items()
        if not has_symbols(beta)
    )
    is_quick = table_seconds([*densities], [shape], enumerated, measure) <= min(seconds, MAX_SECONDS)
    return is_quick and exponent_range < _MOST_DECADES


@lru_cache(maxsize=256)
def _law(motif: Motif, model: Model, digits: int) -> Discrete | Binomial:
    _, n, measure = model_parts(model)
    if _is_binomial(motif, model):
        n_pairs = math.comb(n, 2)
        if isinstance(model, ErdosRenyi):
            return Binomial(n_pairs, model.p)
        # The chance of an edge is raised to powers up to n_pairs, which multiply its error by as much.
        one_pair = _law(motif, ERGM(model_parts(model).densities, 2, measure), digits + len(str(n_pairs)))
        return Binomial(n_pairs, one_pair.mean)
    tilted = tilted_table(model, counts=[motif])
    if not tilted.is_exact:
        return _rounded_law(tilted, bits_for(digits))
    values, masses = _masses(tilted)
    # An untilted probability law has a known total. Summing would leave a polynomial that only expands to 1.
    is_base_law = not tilted.slopes and not measure.is_counting
    return _normalised(values, masses, tilted.table.denominator if is_base_law else tilted.add(masses))


def enclosed_law(tilted: TiltedTable) -> tuple[list[int], list[Any]]:
    """Return the values of a table's last column, and their probabilities: all Fractions, or else all balls."""
    values, masses = _masses(tilted)
    if tilted.is_exact and not all(isinstance(mass, Fraction) for mass in masses):
        masses = list(map(to_ball, masses))
    total = sum(masses)
    masses = [mass / total for mass in masses]
    if not tilted.is_exact and any(mass < arb(10) ** -_MOST_DECADES for mass in masses):
        raise LimitError(
            f"a count's probability under this model is past the limit of 1e-{_MOST_DECADES}; use smaller coefficients"
        )
    return values, masses


def _is_binomial(motif: Motif, model: Model) -> bool:
    """Tell whether the count is of independent edges, on too many vertices to enumerate."""
    densities, n, _ = model_parts(model)
    return n > MAX_ENUMERATED_VERTICES and {motif, *densities} == {EDGE}


def _masses(tilted: TiltedTable) -> tuple[list[int], list[Any]]:
    """Return the values of a table's last column, and the model's total weight on each."""
    counts = tilted.table.totals[:, -1].astype(np.int64)
    factors = np.repeat(tilted.factors(), np.diff(tilted.starts, append=len(counts)))
    order = np.argsort(counts)
    values, starts = np.unique(counts[order], return_index=True)
    groups = np.split(tilted.weigh(tilted.table.weights, factors)[order], starts[1:])
    return values.tolist(), [tilted.add(group) for group in groups]


def _rounded_law(tilted: TiltedTable, bits: int) -> Discrete:
    """Round each mass on its own, from far more bits, so that equal masses stay equal and a symmetric law symmetric."""
    with working_precision(bits + _SPARE_BITS):
        values, balls = enclosed_law(tilted)
    if min(ball.rel_accuracy_bits() for ball in balls) < bits:
        raise ConvergenceError("the model's coefficients cancel too far to be evaluated; give them as fractions")
    with working_precision(bits):
        masses = [exact_value(+ball) for ball in balls]  # unary plus rounds to the working precision
    return _normalised(values, masses, sum(masses))


def _normalised(values: list[int], masses: list[Any], total: Any) -> Discrete:
    probabilities = [mass / total for mass in masses] if len(values) > 1 else [Fraction(1)]
    return Discrete.of_exact(tuple(values), tuple(probabilities))
