"""n^2 times the homomorphism density of a motif, which is how the papers' models weigh it."""

from __future__ import annotations

from dataclasses import dataclass

from ergmlab._base.arrays import ExactValues
from ergmlab.graphs.densities.density import density
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.terms.term import Term


@dataclass(frozen=True)
class Density(Term):
    """n^2 times the homomorphism density of a motif, which is how the papers' models weigh it."""

    motif: Motif

    @property
    def names(self) -> tuple[str, ...]:
        return (self.motif.name,)

    @property
    def is_exchangeable(self) -> bool:
        return True

    def values(self, graphs: GraphSample) -> ExactValues:
        return (graphs.n_vertices**2 * density(self.motif, graphs))[:, None]
