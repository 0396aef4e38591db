"""The Erdős-Rényi model G(n, p)."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from ergmlab._base.arguments import Exact, Number, has_symbols, to_exact, to_fraction, to_integer
from ergmlab._base.result import latex
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.edge_table import MAX_VERTICES


@dataclass(frozen=True, init=False, repr=False)
class ErdosRenyi:
    """Graphs on `n_vertices` vertices in which each pair is an edge with probability `p`, independently.

    Examples
    --------
    >>> ErdosRenyi(22, 0.1)
    ErdosRenyi(22, 1/10)
    """

    n_vertices: int
    p: Exact

    def __init__(self, n_vertices: int, p: Number) -> None:
        object.__setattr__(self, "n_vertices", to_vertex_count(n_vertices))
        object.__setattr__(self, "p", to_edge_probability(p))

    @property
    def n_pairs(self) -> int:
        return self.n_vertices * (self.n_vertices - 1) // 2

    def require_vertices(self, job: str) -> int:
        """Return the size, which unlike an ERGM's is always known."""
        return self.n_vertices

    def __repr__(self) -> str:
        short = not isinstance(self.p, Fraction) or self.p.denominator < 10**6
        return f"ErdosRenyi({self.n_vertices}, {self.p if short else float(self.p)})"

    def _repr_latex_(self) -> str:
        return f"$G({self.n_vertices}, {latex(self.p)})$"


def to_vertex_count(value: Number) -> int:
    n_vertices = to_integer(value, "n_vertices", minimum=1)
    if n_vertices > MAX_VERTICES:
        raise LimitError(f"n_vertices={n_vertices} is past the limit of {MAX_VERTICES:,} vertices in a graph")
    return n_vertices


def to_edge_probability(value: Number) -> Exact:
    p = to_exact(value, "p")
    if not has_symbols(p) and not 0 <= to_fraction(p, "p") <= 1:
        raise InputError(f"p must lie between 0 and 1, got {value}")
    return p
