"""A model's terms against the signs and tails of its base, compared exactly.

T is the sum of the coefficients times the densities, so that the exponent is n^2 T. On the constant kernel u it is a
polynomial P(u). A way is a direction along the real line, 1 or -1. `compare` and `sign_of` give None where they cannot
decide, so each test here is true only when it is proved.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ergmlab._base.arguments import Exact
from ergmlab._base.caching import cached_property
from ergmlab.graphs.motifs import EDGE
from ergmlab.graphs.shapes import beats_edge_power
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import compare, is_infinite, sign_of
from ergmlab.models.ergm import ERGM, DensityTerm

Polynomial = dict[int, Exact]


def polynomial(terms: Iterable[tuple[int, Any]]) -> Polynomial:
    """Add up pairs of a power and a coefficient, and drop the powers that cancel."""
    sums: Polynomial = {}
    for power, coefficient in terms:
        sums[power] = sums.get(power, 0) + coefficient
    return {power: total for power, total in sums.items() if sign_of(total) != 0}


@dataclass(frozen=True)
class Growth:
    """The edge coefficient, the other terms that are not zero, and the base as a probability measure."""

    edge: Exact
    terms: tuple[DensityTerm, ...]
    law: Measure

    @classmethod
    def of(cls, model: ERGM) -> Growth:
        densities = dict(model.densities("the theory of large graphs"))
        edge = densities.pop(EDGE, Fraction(0))
        terms = tuple((motif, beta) for motif, beta in densities.items() if sign_of(beta) != 0)
        return cls(edge, terms, model.measure)

    @cached_property
    def weight_sign(self) -> int:
        """1 if no weight is negative, -1 if none is positive, and 0 if they take both signs."""
        low, high = self.law.support
        if compare(low, 0) in (0, 1):
            return 1
        return -1 if compare(high, 0) in (-1, 0) else 0

    @property
    def is_signed(self) -> bool:
        """Whether the weights may take both signs."""
        return self.weight_sign == 0

    @property
    def open_ways(self) -> tuple[int, ...]:
        """The signs of the directions in which the support has no end."""
        return tuple(way for way in (-1, 1) if not self.law.is_bounded_on(way > 0))

    @cached_property
    def energy(self) -> Polynomial:
        """P, the value of T on constant kernels."""
        return polynomial([(1, self.edge), *((motif.n_edges, beta) for motif, beta in self.terms)])

    @property
    def degree(self) -> int:
        """The most edges in a motif, which is above the degree of P if coefficients cancel."""
        return max((motif.n_edges for motif, _ in self.terms), default=1)

    def effective_sign(self, term: DensityTerm) -> int | None:
        """Return the sign of a coefficient, once weights that are never positive have been negated."""
        motif, beta = term
        return sign_of(beta * (self.weight_sign or 1) ** motif.n_edges)

    def is_penalty(self, term: DensityTerm) -> bool:
        """Prove that a term is never positive."""
        return self.effective_sign(term) == -1 and (not self.is_signed or beats_edge_power(term[0], signed=True))

    def is_concave(self, term: DensityTerm) -> bool:
        """Prove that a term is at most beta t(edge)^e, which is concave in t(edge)."""
        return self.effective_sign(term) == -1 and beats_edge_power(term[0], signed=self.is_signed)

    def is_convex(self, term: DensityTerm) -> bool:
        """Prove that a term is at most the mean of beta x_ij^e."""
        return self.effective_sign(term) == 1 and (not self.is_signed or term[0].n_edges % 2 == 0)

    def tail_limit(self, way: int, power: int) -> Any:
        """Return the supremum of the c for which exp(c |X|^power) has a finite mean in one direction."""
        return self.law.tails[way > 0].exponential_limit(power)

    def against_tail(self, energy: Polynomial, way: int) -> int | None:
        """Return 1 if the top term of 2 `energy` outgrows a tail, 0 if they balance, and -1 if it falls short."""
        degree = max(energy, default=0)
        leading = 2 * energy.get(degree, 0) * way**degree
        return -1 if sign_of(leading) in (-1, 0) else compare(leading, self.tail_limit(way, degree))

    @property
    def is_tame(self) -> bool:
        """Whether the top term of 2 P falls short of both tails."""
        return all(self.against_tail(self.energy, way) == -1 for way in self.open_ways)

    @property
    def has_light_tails(self) -> bool:
        """Whether exp(c |X|^e) has a finite mean for every c, with e the most edges in a motif."""
        return all(is_infinite(self.tail_limit(way, self.degree)) for way in self.open_ways)

    @property
    def edge_tilt_is_finite(self) -> bool:
        """Whether the cgf is finite at twice the edge coefficient."""
        theta = 2 * self.edge
        positions = [compare(theta, end) for end in self.law.cgf_domain]
        is_inside = positions == [1, -1]
        if is_inside or sign_of(theta) == 0:
            return True
        # At an end of its domain, a cgf may be finite or not.
        return 0 in positions and self.law._cgf_at_end(positions.index(0), 0) is not None
