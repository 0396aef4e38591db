"""What the search over step kernels maximises: a polynomial in densities, less the entropy cost, under constraints."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ergmlab._base.arguments import Exact
from ergmlab._base.caching import cached_property
from ergmlab.graphs.motifs import Motif
from ergmlab.limits.scalar.problem import motif_coefficients
from ergmlab.measures.base import Measure
from ergmlab.measures.counting import COUNTING
from ergmlab.models.ergm import ERGM

DensityPolynomial: TypeAlias = "Mapping[tuple[Motif, ...], Exact | int]"
"""The coefficient of each product of densities. The empty product is 1."""


@dataclass(frozen=True)
class Constraint:
    """A polynomial in densities must equal a target, or be at least or at most it."""

    polynomial: DensityPolynomial
    relation: Literal["==", ">=", "<="]
    target: Exact | int

    @property
    def sign(self) -> int:
        """The factor that turns the polynomial less its target into something that must not be negative."""
        return -1 if self.relation == "<=" else 1


@dataclass(frozen=True)
class KernelProblem:
    """Maximise `objective` - I over the kernels that meet the constraints, and whose values `law` can have as means.

    I is half the integral of the law's rate function, less (log 2) / 2 for the counting measure. It is left out if
    `entropy` is False, and the default law then stands for all kernels with values in [0, 1].
    """

    objective: DensityPolynomial
    law: Measure = COUNTING
    entropy: bool = True
    constraints: Sequence[Constraint] = ()

    @classmethod
    def of(cls, model: ERGM) -> KernelProblem:
        """Return the problem whose supremum is a model's free energy."""
        terms = motif_coefficients(model).items()
        return cls({(motif,): beta for motif, beta in terms if beta != 0}, model.measure)

    @property
    def polynomials(self) -> list[DensityPolynomial]:
        """The objective, and then the polynomial of each constraint."""
        return [self.objective, *(constraint.polynomial for constraint in self.constraints)]

    @cached_property
    def motifs(self) -> tuple[Motif, ...]:
        """Every motif that occurs, in order of first use."""
        products = (product for polynomial in self.polynomials for product in polynomial)
        return tuple(dict.fromkeys(motif for product in products for motif in product))
