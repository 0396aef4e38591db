"""The distinct values that statistics take on small graphs, with their exact weights under a base."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import Exact, to_fraction, to_integer
from ergmlab.errors import InputError
from ergmlab.exact.enumeration.census import MAX_ENUMERATED_VERTICES, Form, require_feasible, tally, tally_seconds
from ergmlab.exact.enumeration.graph_classes import merge_equal
from ergmlab.exact.enumeration.weighted_census import weighted_seconds, weighted_tally
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif, as_motifs
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete

MAX_BASE_ATOMS = 1000


@dataclass(frozen=True, eq=False)
class StatisticTable:
    """In row r, statistic k is ``totals[r, k] * units[k]``, and the base gives it ``weights[r] / denominator``.

    The rows are distinct, in lexicographic order, and have positive weight. The totals are integers. So are the
    weights, unless the base's probabilities are SymPy expressions.
    """

    totals: NDArray[Any]
    units: tuple[Fraction, ...]
    weights: NDArray[np.object_]
    denominator: int

    @property
    def values(self) -> NDArray[np.float64]:
        """The statistics as floats, [rows, statistics]."""
        numerators, denominators = np.array([unit.as_integer_ratio() for unit in self.units], object).reshape(-1, 2).T
        return (self.totals * numerators / denominators).astype(float)

    @property
    def log_weights(self) -> NDArray[np.float64]:
        """The logarithm of each row's weight under the base."""
        exact = (w if isinstance(w, int) else to_fraction(w, "a probability of the base") for w in self.weights)
        return np.array([math.log(w.numerator) - math.log(w.denominator * self.denominator) for w in exact])


def statistic_table(
    motifs: Iterable[MotifLike], n_vertices: int, base: Measure | None = None, counts: Iterable[MotifLike] = ()
) -> StatisticTable:
    """Tabulate the homomorphism densities of `motifs`, and then the numbers of copies of `counts`, over all graphs.

    Parameters
    ----------
    motifs : list of motifs
    n_vertices : int
    base : Bernoulli, Binomial or Discrete, optional
        The law of each edge weight. None gives every simple graph the weight 1.
    counts : list of motifs, optional
        A nonzero weight is an edge.

    Returns
    -------
    StatisticTable
        Exact, with ``values`` and ``log_weights`` in floats.

    Examples
    --------
    >>> table = statistic_table(["edge"], 3, counts=["triangle"])
    >>> (table.values * [9, 1]).tolist(), table.weights.tolist()
    ([[0.0, 0.0], [2.0, 0.0], [4.0, 0.0], [6.0, 1.0]], [1, 3, 3, 1])
    """
    if not is_enumerable(base):
        raise InputError(
            f"enumeration needs a base with finitely many rational values, at most {MAX_BASE_ATOMS:,}, "
            f"got {base!r:.60}; sample the model with simulate"
        )
    return _table(as_motifs(motifs), as_motifs(counts), to_integer(n_vertices, "n_vertices", minimum=1), base)


def is_enumerable(base: Measure | None) -> bool:
    """Tell whether a base has few enough values, all rational, to be enumerated on some number of vertices."""
    if isinstance(base, Discrete):
        return base.n_atoms <= MAX_BASE_ATOMS and all(isinstance(value, int | Fraction) for value in base.values)
    return base is None or (
        isinstance(base, Bernoulli | Binomial) and isinstance(base.k, int) and base.k < MAX_BASE_ATOMS
    )


def table_seconds(mapped: Sequence[Motif], counted: Sequence[Motif], n_vertices: int, base: Measure | None) -> float:
    """Estimate the time of `statistic_table` with nothing cached. It is +inf where no time would do."""
    if n_vertices > MAX_ENUMERATED_VERTICES or not is_enumerable(base):
        return math.inf
    values, _ = _atoms(base)
    if values == [0, 1]:
        return tally_seconds(_forms(mapped, counted, base)[0], n_vertices)
    whole, _ = over_common_denominator(values)
    return weighted_seconds(mapped, counted, n_vertices, len(values), max(map(abs, whole)))


@lru_cache(maxsize=64)
def _table(mapped: tuple[Motif, ...], counted: tuple[Motif, ...], n: int, base: Measure | None) -> StatisticTable:
    if n > MAX_ENUMERATED_VERTICES:
        require_feasible(n, math.inf)
    values, probabilities = _atoms(base)
    masses, denominator = over_common_denominator(probabilities)
    n_pairs = math.comb(n, 2)
    if values == [0, 1]:
        forms, sizes = _forms(mapped, counted, base)
        totals, graphs = tally(forms, n)
        columns, weights = list(totals.T), graphs.astype(object)
        if base is not None:
            by_edges = np.array([masses[0] ** (n_pairs - m) * masses[1] ** m for m in range(n_pairs + 1)], object)
            weights *= by_edges[columns.pop()]
    else:
        require_feasible(n, table_seconds(mapped, counted, n, base))
        whole, scale = over_common_denominator(values)
        columns, atoms, graphs = weighted_tally(mapped, counted, n, whole)
        weights = math.prod((np.array(masses, object)[row] for row in atoms), start=graphs.astype(object))
        sizes = [Fraction(1, scale**motif.n_edges) for motif in mapped]
    first, weights = merge_equal(columns or [np.zeros(len(weights), np.int64)], weights)
    units = [size / n**motif.n_vertices for size, motif in zip(sizes, mapped, strict=True)]
    totals = np.array([column[first] for column in columns]).reshape(len(columns), len(first)).T
    return StatisticTable(totals, (*units, *[Fraction(1)] * len(counted)), weights, denominator**n_pairs)


def _forms(
    mapped: Sequence[Motif], counted: Sequence[Motif], base: Measure | None
) -> tuple[tuple[Form, ...], list[Fraction]]:
    """Return each statistic as a sum of counts, then the edges if the base weighs them, and the factors taken out."""
    expansions = [homomorphism_expansion(motif) for motif in mapped]
    factors = [math.gcd(*expansion.values()) for expansion in expansions]
    sums = [
        tuple((quotient, ways // factor) for quotient, ways in expansion.items())
        for expansion, factor in zip(expansions, factors, strict=True)
    ]
    plain = counted if base is None else [*counted, as_motif("edge")]
    return (*sums, *(((motif, 1),) for motif in plain)), list(map(Fraction, factors))


@lru_cache(maxsize=64)
def _atoms(base: Any) -> tuple[list[Any], list[Exact]]:
    return ([0, 1], [Fraction(1)] * 2) if base is None else base.exact_atoms()


def over_common_denominator(numbers: Sequence[Any]) -> tuple[list[Any], int]:
    if not all(isinstance(number, int | Fraction) for number in numbers):
        return list(numbers), 1
    denominator = math.lcm(*(number.denominator for number in numbers))
    return [int(number * denominator) for number in numbers], denominator
