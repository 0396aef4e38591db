"""The number of copies of a motif."""

from __future__ import annotations

from dataclasses import dataclass

from ergmlab._base.arrays import ExactValues
from ergmlab.graphs.counting.count import count
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.terms.term import Term


@dataclass(frozen=True)
class Count(Term):
    """The number of copies of a motif."""

    motif: Motif

    @property
    def names(self) -> tuple[str, ...]:
        return (self.motif.name,)

    @property
    def is_exchangeable(self) -> bool:
        return True

    def values(self, graphs: GraphSample) -> ExactValues:
        return count(self.motif, graphs)[:, None]
