"""The number of copies of a motif, and sums of such numbers."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats
from ergmlab.graphs.motifs import EDGE, TRIANGLE, Motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.shapes import is_star
from ergmlab.terms.change import ChangeTables
from ergmlab.terms.searches import Search, copy_searches
from ergmlab.terms.term import Drawn, StructuralTerm
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample


class CountSum(StructuralTerm):
    """One statistic that adds up whole multiples of the counts of some motifs. A nonzero weight is an edge."""

    @abstractmethod
    def counts(self) -> dict[Motif, int]:
        """Return how many times the copies of each motif are counted."""

    def values(self, graphs: GraphSample) -> ExactValues:
        from ergmlab.graphs.counting.count import count  # slow to load, and a model alone does not need it

        (motif, multiple), *others = self.counts().items()
        if multiple == 1 and not others:
            return count(motif, graphs)[:, None]
        # Python's integers cannot overflow.
        total = sum(multiple * count(motif, graphs).astype(object) for motif, multiple in self.counts().items())
        exact = np.array(total, object)[:, None]
        return exact.astype(np.int64) if exact.max(initial=0) < 1 << 63 else exact

    def drawn_values(self, drawn: Drawn) -> Floats:
        parts = [multiple * drawn.count(motif).astype(float) for motif, multiple in self.counts().items()]
        return np.sum(parts, axis=0)[:, None]

    def change(self, vertices: Vertices) -> ChangeTables:
        return change_in_counts(self.counts(), vertices.n)

    def as_densities(self, n: int | None, *, is_simple: bool) -> list[dict[Motif, Fraction]] | None:
        if n is None or not is_simple or not all(all(motif.degrees) for motif in self.counts()):
            return None
        return [counts_as_densities(self.counts(), n)]


@dataclass(frozen=True)
class Count(CountSum):
    """The number of copies of a motif."""

    motif: Motif

    @property
    def names(self) -> tuple[str, ...]:
        return (self.motif.name,)

    def counts(self) -> dict[Motif, int]:
        return {self.motif: 1}


def change_in_counts(factors: Mapping[Motif, float], n: int) -> ChangeTables:
    """Return the change tables of sum_H factor_H count(H) on n vertices."""
    by_degree = np.zeros(n)
    by_search: dict[Search, float] = defaultdict(float)
    for motif, factor in factors.items():
        if motif in (EDGE, TRIANGLE) or motif.n_vertices > n or not motif.edges:
            continue
        if is_star(motif) and motif.is_connected:
            # A vertex of degree d is the centre of C(d, k) stars with k leaves, and one more edge adds C(d, k - 1).
            by_degree += factor * binomials(n, motif.n_edges - 1)
        else:
            for search, share in copy_searches(motif).items():
                by_search[search] += factor * share
    return ChangeTables(
        by_edge=factors.get(EDGE, 0.0),
        by_degree=by_degree,
        by_triangle=factors.get(TRIANGLE, 0.0) if n > 2 else 0.0,
        by_search=by_search,
    )


def counts_as_densities(multiples: Mapping[Motif, int], n: int) -> dict[Motif, Fraction]:
    """Return the c_H with sum_H c_H n^2 t(H) = sum_H multiple_H count(H) on every simple graph with n vertices.

    A density holds the count of its own motif and those of smaller quotients. So the system is triangular, and is
    solved from the largest motif down.
    """
    unsettled = defaultdict(Fraction, {motif: Fraction(multiple) for motif, multiple in multiples.items()})
    coefficients = dict.fromkeys(multiples, Fraction(0))
    while unsettled:
        largest = max(unsettled, key=lambda motif: motif.n_vertices)
        per_homomorphism = unsettled[largest] / largest.automorphisms
        for quotient, ways in homomorphism_expansion(largest).items():
            unsettled[quotient] -= per_homomorphism * ways
        del unsettled[largest]
        if per_homomorphism != 0:
            coefficients[largest] = per_homomorphism * n ** (largest.n_vertices - 2)
    return coefficients


def binomials(n: int, k: int) -> Floats:
    """Return C(d, k) for d = 0 to n - 1."""
    values = np.ones(n)
    for taken in range(k):
        values = values * (np.arange(n) - taken) / (taken + 1)
    return values
