"""n^2 times the homomorphism density of a motif, which is how the papers' models weigh it."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING

from ergmlab._base.arrays import ExactValues, Floats
from ergmlab.graphs.motifs import TRIANGLE, Motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.shapes import is_star
from ergmlab.terms.change import ChangeTables, WeightTables
from ergmlab.terms.count import change_in_counts
from ergmlab.terms.searches import map_searches
from ergmlab.terms.term import Drawn, StructuralTerm
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample


@dataclass(frozen=True)
class Density(StructuralTerm):
    """n^2 t(H), which is the number of homomorphisms from a motif H with v vertices, times n^(2 - v)."""

    motif: Motif

    @property
    def names(self) -> tuple[str, ...]:
        return (self.motif.name,)

    def values(self, graphs: GraphSample) -> ExactValues:
        from ergmlab.graphs.densities.density import density  # slow to load, and a model alone does not need it

        return (graphs.n_vertices**2 * density(self.motif, graphs))[:, None]

    def drawn_values(self, drawn: Drawn) -> Floats:
        return drawn.vertices.n**2 * drawn.density(self.motif)[:, None]

    def change(self, vertices: Vertices) -> ChangeTables:
        scale = self._scale(vertices)
        expansion = homomorphism_expansion(self.motif)
        return change_in_counts({quotient: ways * scale for quotient, ways in expansion.items()}, vertices.n)

    def weighted_change(self, vertices: Vertices) -> WeightTables:
        motif = self.motif
        scale = self._scale(vertices)
        degree = _degree_in_one_weight(motif)
        if is_star(motif) and motif.is_connected:
            return WeightTables(by_strength_power={motif.n_edges: scale}, degree=degree)
        if motif == TRIANGLE:
            return WeightTables(by_triangle=scale, degree=degree)
        if motif.degrees == (2, 2, 2, 2):
            return WeightTables(by_four_cycle=scale, degree=degree)
        by_search = {search: orbit_size * scale for search, orbit_size in map_searches(motif)}
        return WeightTables(by_search=by_search, degree=degree)

    def as_densities(self, n: int | None, *, is_simple: bool) -> list[dict[Motif, Fraction]]:
        return [{self.motif: Fraction(1)}]

    def _scale(self, vertices: Vertices) -> float:
        return float(vertices.n) ** (2 - self.motif.n_vertices)


def _degree_in_one_weight(motif: Motif) -> int:
    """Return the most edges that one map can send to a single pair, or a bound on it: the largest cut."""
    if motif.degrees[-1] == motif.n_vertices - 1:  # no two vertices of a clique can share an image
        return 1
    sides = (side for size in range(1, motif.n_vertices) for side in combinations(range(motif.n_vertices), size))
    return max(sum((i in side) != (j in side) for i, j in motif.edges) for side in sides)
