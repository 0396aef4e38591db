"""The Erdős-Rényi model G(n, p)."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from ergmlab._base.arguments import Exact, Number
from ergmlab._base.typesetting import latex
from ergmlab.measures.parameters import to_probability
from ergmlab.terms.vertices import to_vertex_count

_LONGEST_DENOMINATOR = 10**6


@dataclass(frozen=True, init=False, repr=False)
class ErdosRenyi:
    """Graphs on `n_vertices` vertices in which each pair is an edge with probability `p`, independently.

    Parameters
    ----------
    n_vertices : int
    p : number, text such as "1/10", or SymPy expression
        Between 0 and 1. It is kept exactly, and a float means the decimal that it prints as.

    Attributes
    ----------
    n_vertices : int
    p : Fraction or SymPy expression

    Raises
    ------
    InputError
        If `p` is no probability, or `n_vertices` is no positive integer.

    See Also
    --------
    ERGM : Models in which the edges depend on each other.
    sample, count_distribution

    Examples
    --------
    >>> el.ErdosRenyi(22, 0.1)
    ErdosRenyi(22, 1/10)
    """

    n_vertices: int
    p: Exact

    def __init__(self, n_vertices: int, p: Number) -> None:
        object.__setattr__(self, "n_vertices", to_vertex_count(n_vertices))
        object.__setattr__(self, "p", to_probability(p, "p"))

    @property
    def n_pairs(self) -> int:
        """The number of pairs of vertices."""
        return self.n_vertices * (self.n_vertices - 1) // 2

    @property
    def is_exchangeable(self) -> bool:
        """Whether renumbering the vertices leaves the law as it is, which it does."""
        return True

    def require_vertices(self, job: str) -> int:
        """Return the size, which unlike an ERGM's is always known."""
        return self.n_vertices

    def __repr__(self) -> str:
        return f"ErdosRenyi({self.n_vertices}, {short_text(self.p)})"

    def _repr_latex_(self) -> str:
        return f"$G({self.n_vertices}, {latex(self.p)})$"


def short_text(value: Exact) -> str:
    """Return a parameter as a model prints it: a fraction too long to read becomes a decimal."""
    is_long = isinstance(value, Fraction) and value.denominator >= _LONGEST_DENOMINATOR
    return str(float(value) if is_long else value)
