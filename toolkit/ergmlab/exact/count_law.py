"""The exact law of a motif's count in a small random graph."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb

from ergmlab._base.arguments import has_symbols, to_digits, to_fraction
from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import bits_for, exact_value, to_ball
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, MAX_SECONDS
from ergmlab.exact.enumeration.statistic_table import is_enumerable, table_seconds
from ergmlab.exact.enumeration.tilted_table import TiltedTable, model_parts, tilted_table
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif
from ergmlab.measures.discrete import Binomial, Discrete
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model

LAW_DIGITS = 100
_MOST_DECADES = 20_000


def count_law(motif: MotifLike, model: Model, digits: int | None = None) -> Any:
    """Return the law of the number of copies of a motif, by enumerating every graph.

    Parameters
    ----------
    motif : motif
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

    Examples
    --------
    >>> law = count_law("triangle", ErdosRenyi(4, "1/2"))
    >>> law.values, [int(64 * p) for p in law.probabilities]
    ((0, 1, 2, 4), [41, 16, 6, 1])
    """
    model_parts(model)
    return _law(as_motif(motif), model, to_digits(digits) or LAW_DIGITS)


def can_enumerate(motif: MotifLike, model: Model, seconds: float = MAX_SECONDS) -> bool:
    """Tell whether `count_law` would answer within about `seconds`. Neither the machine nor any cache affects this.

    Examples
    --------
    >>> can_enumerate("triangle", ErdosRenyi(9, 0.5), 1), can_enumerate("triangle", ErdosRenyi(11, 0.5))
    (True, False)
    """
    shape = as_motif(motif)
    terms, n, base = model_parts(model)
    if not is_enumerable(base):
        return False
    largest = 1 if base is None else max(map(abs, base.support))
    size = 2 if _is_binomial(shape, model) else n
    spread = sum(
        2 * size**2 * abs(to_fraction(beta, "a coefficient")) * largest**term.n_edges
        for term, beta in terms.items()
        if not has_symbols(beta)
    )
    return spread < _MOST_DECADES and table_seconds([*terms], [shape], size, base) <= min(seconds, MAX_SECONDS)


@lru_cache(maxsize=256)
def _law(motif: Motif, model: Model, digits: int) -> Any:
    if _is_binomial(motif, model):
        assert model.n_vertices is not None
        n_pairs = math.comb(model.n_vertices, 2)
        if isinstance(model, ErdosRenyi):
            return Binomial(n_pairs, model.p)
        return Binomial(n_pairs, _law(motif, model.with_vertices(2), digits + len(str(n_pairs))).mean)
    tilted = tilted_table(model, counts=[motif])
    if not tilted.is_exact:
        return _rounded_law(tilted, bits_for(digits))
    values, masses = _masses(tilted)
    total = tilted.add(masses) if tilted.slopes or model_parts(model)[2] is None else tilted.table.denominator
    return _normalised(values, masses, total)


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
    terms, n, _ = model_parts(model)
    return n > MAX_ENUMERATED_VERTICES and {motif, *terms} == {as_motif("edge")}


def _masses(tilted: TiltedTable) -> tuple[list[int], list[Any]]:
    counts = tilted.table.totals[:, -1].astype(np.int64)
    factors = np.repeat(tilted.factors(), np.diff(tilted.starts, append=len(counts)))
    order = np.argsort(counts)
    values, starts = np.unique(counts[order], return_index=True)
    groups = np.split(tilted.weigh(tilted.table.weights, factors)[order], starts[1:])
    return values.tolist(), [tilted.add(group) for group in groups]


def _rounded_law(tilted: TiltedTable, bits: int) -> Discrete:
    """Round each mass on its own, from far more bits, so that equal masses stay equal and a symmetric law symmetric."""
    with working_precision(bits + 128):
        values, balls = enclosed_law(tilted)
    if min(ball.rel_accuracy_bits() for ball in balls) < bits:
        raise ConvergenceError("the model's coefficients cancel too far to be evaluated; give them as fractions")
    with working_precision(bits):
        masses = [exact_value(+ball) for ball in balls]
    return _normalised(values, masses, sum(masses))


def _normalised(values: list[int], masses: list[Any], total: Any) -> Discrete:
    probabilities = [mass / total for mass in masses] if len(values) > 1 else [Fraction(1)]
    return Discrete.of_exact(tuple(values), tuple(probabilities))
