"""The edge + motif family, whose scalar objective is beta1 u + beta2 u^e - h(u)/2."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ergmlab._base.arguments import Exact
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif
from ergmlab.limits.proved_range import family_ranges, unproved_caveats
from ergmlab.limits.scalar.problem import ScalarProblem
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM


@dataclass(frozen=True)
class Family:
    """A motif with two edges or more, and a base."""

    motif: Motif
    law: Measure

    @classmethod
    def of(cls, motif: MotifLike, base: Measure | None) -> Family:
        """Check the arguments by which a user names a family."""
        shape = as_motif(motif)
        model = ERGM({shape: 1}, base=base)
        if shape.n_edges < 2:
            raise InputError("the motif must have two edges or more, since beta1 is already the edge's coefficient")
        return cls(shape, model.measure)

    @property
    def edges(self) -> int:
        return self.motif.n_edges

    def model(self, beta1: Exact | float, beta2: Exact | float) -> ERGM:
        return ERGM({"edge": beta1, self.motif: beta2}, base=self.law)

    def problem(self, beta1: Exact | float, beta2: Exact | float) -> ScalarProblem:
        return ScalarProblem([(1, beta1), (self.edges, beta2)], self.law)

    def unproved_caveats(self, low: float = -math.inf, high: float = math.inf) -> tuple[str, ...]:
        """Say where, between two values of beta2, the constants are not proved to be the limit."""
        met = [piece for piece in family_ranges(self.motif, self.law) if piece.low < high and low < piece.high]
        return unproved_caveats(met, self.motif)
