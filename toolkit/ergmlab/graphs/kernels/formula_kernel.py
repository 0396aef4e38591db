"""What is known of a kernel given by a formula before SymPy is loaded, since loading it takes half a second."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from ergmlab.errors import InputError
from ergmlab.graphs.weighted_motif import WeightedMotif

if TYPE_CHECKING:
    import sympy

    from ergmlab.measures.base import Measure


class FormulaKernel(ABC):
    """The base of `Kernel`, by which other code recognises one."""

    @abstractmethod
    def exact_density(self, motif: WeightedMotif) -> sympy.Expr:
        """Return a motif's homomorphism density."""


def require_base(base: object) -> None:
    if not callable(getattr(base, "rate", None)):
        raise InputError(f"base must be a probability measure such as Bernoulli(1/2), got {base!r:.60}")


def exact_rate(base: Measure, value: sympy.Expr) -> sympy.Expr:
    """Return a base's rate function at an exact value, as a formula even where the value is a number."""
    import sympy

    require_base(base)
    point = sympy.Dummy(real=True)
    return base.rate(point).subs(point, value)
