"""Exact values, in floats, of models whose terms need not be densities.

If the pairs are independent, log Z is a sum over pairs, and those with the same attributes add the same amount. So it
costs little at any size. Other models are enumerated.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp, softmax

from ergmlab._base.arguments import has_symbols
from ergmlab._base.arrays import Floats
from ergmlab.errors import InputError, LimitError
from ergmlab.exact.enumeration.census import MAX_SECONDS
from ergmlab.exact.enumeration.statistic_table import atoms_of, is_enumerable
from ergmlab.exact.enumeration.term_table import MAX_LISTED_GRAPHS, term_table, term_table_seconds
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM, graph_without_edges, is_simple
from ergmlab.models.spaces import SampleSpace
from ergmlab.terms.pair_classes import joint_kinds, pair_classes
from ergmlab.terms.term import Term, joint_change, joint_weighted_change
from ergmlab.terms.vertices import Vertices

FLOAT_DIGITS = 10
"""The digits that may be asked of a value that is computed in floats."""
_MOST_CLASSES = 1 << 30  # about a minute
_JOB = "an exact value at finite n"


def float_log_partition(model: ERGM) -> float:
    """Return log Z_n of a model with any terms and any sample space."""
    vertices = _checked_vertices(model)
    summed = _over_simple_pairs(model, vertices) if is_simple(model.measure) else _over_weighted_pairs(model, vertices)
    if summed is not None:
        return summed
    if term_table_seconds(model.statistics, vertices, model.measure, model.space) > MAX_SECONDS:
        raise LimitError(
            "this model's log Z_n has no closed form, and listing its graphs is past the limit of "
            f"{MAX_LISTED_GRAPHS:,} graphs or {MAX_SECONDS} s; use estimate_log_partition"
        )
    table = term_table(model.statistics, vertices, model.measure, model.space)
    return _log_sum(table.log_weights + table.values @ model.float_beta)


def log_law(model: ERGM, terms: Sequence[Term]) -> tuple[Floats, Floats]:
    """Return the rows [rows, names] that the statistics of `terms` can take, and the log of a weight for each.

    The weights are proportional to the probabilities. A row may come more than once.
    """
    vertices = _checked_vertices(model)
    table = term_table([*model.statistics, *terms], vertices, model.measure, model.space)
    own, asked = np.hsplit(table.values, [len(model.names)])
    return asked, table.log_weights + own @ model.float_beta


def float_moments(model: ERGM, terms: Sequence[Term]) -> tuple[Floats, Floats]:
    """Return the means and the covariance matrix of some terms' statistics under a model, by enumeration."""
    values, log_weights = log_law(model, terms)
    probabilities = softmax(log_weights)
    likeliest = values[probabilities.argmax()]  # measured from it, a statistic that cannot vary has a variance of 0
    shift = probabilities @ (values - likeliest)
    centred = values - likeliest - shift
    return likeliest + shift, (centred.T * probabilities) @ centred


def require_float_digits(digits: int | None) -> None:
    """Refuse more digits than floats can promise."""
    if digits is not None and digits > FLOAT_DIGITS:
        raise LimitError(
            f"a model with a sample space, or with terms that are not counts of motifs, is computed in floats, so "
            f"digits={digits} is past the limit of {FLOAT_DIGITS}"
        )


def _checked_vertices(model: ERGM) -> Vertices:
    n = model.require_vertices(_JOB)
    if has_symbols(*model.beta) or model.measure.is_symbolic:
        raise InputError(f"{_JOB} can hold symbols only for a model of motifs on all graphs; substitute numbers")
    return model.vertices or Vertices(n)


def _log_sum(exponents: Floats) -> float:
    return float(logsumexp(exponents))


def _exponent_without_edges(model: ERGM, vertices: Vertices) -> float:
    """Return the exponent of the empty graph. Change tables give only differences from it."""
    empty = graph_without_edges(vertices)
    return float(np.hstack([[], *(term.values(empty)[0] for term in model.statistics)]) @ model.float_beta)


def _kinds(model: ERGM, vertices: Vertices, *others: np.ndarray) -> np.ndarray:
    kinds = joint_kinds(model.statistics, vertices, *others)
    if math.comb(int(kinds.max()) + 2, 2) > _MOST_CLASSES:
        raise LimitError(f"these attributes make more than the limit of {_MOST_CLASSES:,} kinds of pair; round them")
    return kinds


def _over_simple_pairs(model: ERGM, vertices: Vertices) -> float | None:
    """Return log Z_n as a sum over the pairs of a simple graph, or None if they are not independent."""
    model = model.without_zeros()
    change = joint_change(model.statistics, vertices)
    space = model.space or SampleSpace.around(graph_without_edges(vertices))
    if space.keeps or not change.has_independent_pairs:
        return None
    beta = model.float_beta
    log_absent, log_present = model.measure.log_density([0, 1]) + math.log(model.measure.total_mass)
    if model.measure.is_counting:
        log_absent = log_present = 0.0

    def log_odds(low: np.ndarray, high: np.ndarray) -> Floats:
        return np.asarray((change.by_edge + change.by_pair(low, high)) @ beta + log_present - log_absent)

    parts = [_exponent_without_edges(model, vertices), math.comb(vertices.n, 2) * log_absent]
    parts.append(log_odds(*space.fixed_edges).sum())
    if space.only is None:
        classes = pair_classes(_kinds(model, vertices, space.blocks), (1 << 20) // max(len(beta), 4))
    else:
        classes = [(*np.divmod(space.only, vertices.n), np.ones(len(space.only)))]
    for low, high, sizes in classes:
        parts.append((sizes * space.is_free(low, high)) @ np.logaddexp(0, log_odds(low, high)))
    return math.fsum(parts)
