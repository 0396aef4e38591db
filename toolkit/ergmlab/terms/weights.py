"""statnet's terms for the weights as a whole: sums of their powers, and transitive weights."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.terms.change import ChangeTables, WeightTables
from ergmlab.terms.formulas.syntax import as_text
from ergmlab.terms.partners import run_on_edges
from ergmlab.terms.term import StructuralTerm
from ergmlab.terms.vertices import Vertices

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample


@dataclass(frozen=True)
class PowerSum(StructuralTerm):
    """The sum of a power of the weights that are not 0. So the power 0 counts them."""

    power: float

    @property
    def names(self) -> tuple[str, ...]:
        return ({0: "nonzero", 1.0: "sum"}.get(self.power, f"sum{as_text(self.power)}"),)

    def values(self, graphs: GraphSample) -> Floats:
        weights = _weights(graphs)
        if self.power % 1:
            _require_no_negative(weights, self)
        return np.bincount(graphs.edges.graph_of_rows(), weights**self.power, len(graphs))[:, None].astype(float)

    def change(self, vertices: Vertices) -> ChangeTables:
        return ChangeTables(by_edge=1.0)

    def weighted_change(self, vertices: Vertices) -> WeightTables:
        if self.power == 1:
            return WeightTables(by_strength_power={1: 0.5})
        return WeightTables(by_power={self.power: 1.0})

    def as_densities(self, n: int | None, *, is_simple: bool) -> list[dict[Motif, Fraction]] | None:
        return [{EDGE: Fraction(1, 2)}] if self.power == 1 or is_simple else None


@dataclass(frozen=True)
class TransitiveWeights(StructuralTerm):
    """The sum over pairs of affect(x_ij, combine over k of twopath(x_ik, x_kj)).

    `twopath` and `affect` are "min" or "geomean", and `combine` is "max" or "sum". With the defaults, each edge adds
    its weight, up to the strength of the strongest path of two edges between its ends.
    """

    twopath: str = "min"
    combine: str = "max"
    affect: str = "min"

    @property
    def names(self) -> tuple[str, ...]:
        return (f"transitiveweights.{self.twopath}.{self.combine}.{self.affect}",)

    def values(self, graphs: GraphSample) -> Floats:
        from ergmlab.terms.partner_kernels import two_path_strengths  # loads numba

        weights = _weights(graphs)
        _require_no_negative(weights, self)
        strengths = np.zeros(len(weights))
        run_on_edges(two_path_strengths, graphs.edges, weights, self.twopath == "min", self.combine == "max", strengths)
        amounts = np.minimum(weights, strengths) if self.affect == "min" else np.sqrt(weights * strengths)
        return np.bincount(graphs.edges.graph_of_rows(), amounts, len(graphs))[:, None].astype(float)

    def change(self, vertices: Vertices) -> ChangeTables:
        partners = np.arange(vertices.n)
        strengths = np.minimum(partners, 1) if self.combine == "max" or self.affect == "min" else np.sqrt(partners)
        return ChangeTables(by_edgewise_partners=strengths)

    def weighted_change(self, vertices: Vertices) -> WeightTables:
        return WeightTables(by_transitive={(self.twopath, self.combine, self.affect): 1.0})


def _weights(graphs: GraphSample) -> Floats:
    edges = graphs.edges
    return np.ones(len(edges.low)) if edges.weights is None else edges.weights.copy()


def _require_no_negative(weights: Floats, term: StructuralTerm) -> None:
    if (weights < 0).any():
        raise InputError(f"{term} is not defined for negative weights, such as {weights.min():g}")
