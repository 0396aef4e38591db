"""The mean and variance of a motif's count in G(n, p), from the ways in which two copies overlap.

The count is a sum of indicators, one for each copy in the complete graph. Two copies that share k edges have covariance
p^(2e - k) - p^(2e). The pairs of copies are grouped by the vertices and edges that they share, which is a census of the
partial maps of the motif into itself, and does not depend on n.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from ergmlab._base.arguments import Exact, Number, has_symbols, is_sympy, to_exact, to_integer, to_sympy
from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif
from ergmlab.measures.parameters import to_probability


@dataclass(frozen=True, kw_only=True, repr=False)
class CountMoments(Result):
    """The exact mean and variance of a count.

    Attributes
    ----------
    motif : str
    n_vertices, p : Fraction or SymPy expression
    mean, variance : Fraction or SymPy expression
    method : str
    """

    motif: str
    n_vertices: Exact
    p: Exact
    mean: Exact
    variance: Exact
    method: str = "exact, by summing over the overlaps of two copies"

    def _title(self) -> str:
        return f"Copies of {self.motif} in G({self.n_vertices}, {self.p})"

    def _rows(self) -> list[tuple[str, object]]:
        return [("mean", self.mean), ("variance", self.variance), ("method", self.method)]


@holds_precision
def count_moments(motif: MotifLike, n_vertices: Number, p: Number) -> CountMoments:
    """Return the exact mean and variance of the number of copies of `motif` in G(`n_vertices`, `p`).

    Parameters
    ----------
    motif : str, list of pairs, networkx graph or Motif
    n_vertices : int or SymPy expression
    p : number or SymPy expression
        The probability of an edge.

    Returns
    -------
    CountMoments
        Its `mean` and `variance` are Fractions. With symbols they are formulas, valid for every n_vertices >= 0 and
        0 <= p <= 1.

    Raises
    ------
    InputError
        If `p` is no probability, or `n_vertices` is negative or not whole.

    See Also
    --------
    count_law : The whole law, on a few vertices.
    model_moments : Means and covariances under an ERGM.

    Examples
    --------
    >>> el.count_moments("triangle", 5, "1/2").variance
    Fraction(65, 32)
    >>> import sympy
    >>> el.count_moments("triangle", *sympy.symbols("n p")).mean
    n*p**3*(n - 2)*(n - 1)/6
    """
    shape = as_motif(motif)
    n: Any = to_exact(n_vertices, "n_vertices")
    if not has_symbols(n):
        n = Fraction(to_integer(n, "n_vertices", minimum=0))
    p = to_probability(p, "p")
    if is_sympy(n) or is_sympy(p):
        import sympy

        # Factoring in plain symbols is quick, whatever the caller's expressions hold.
        plain_n, plain_p = sympy.Dummy(), sympy.Dummy()
        values = {plain_n: to_sympy(n), plain_p: to_sympy(p)}
        mean, variance = (
            sympy.factor(moment(shape, plain_n, plain_p)).xreplace(values) for moment in (expected_count, _variance)
        )
    else:
        mean, variance = expected_count(shape, n, p), _variance(shape, n, p)
    return CountMoments(motif=shape.name, n_vertices=n, p=p, mean=mean, variance=variance)


def expected_count(motif: Motif, n_vertices: Any, p: Exact) -> Exact:
    """Return the mean number of copies in G(n, p), for checked arguments."""
    return _falling(n_vertices, motif.n_vertices) * p**motif.n_edges / motif.automorphisms


def _variance(motif: Motif, n: Any, p: Exact) -> Exact:
    v = motif.n_vertices
    e = motif.n_edges
    covariances = (
        ways * _falling(n, 2 * v - shared_vertices) * (p ** (2 * e - shared_edges) - p ** (2 * e))
        for (shared_vertices, shared_edges), ways in _overlaps(motif).items()
    )
    return sum(covariances, 0 * p) / motif.automorphisms**2


def _falling(n: Any, length: int) -> Any:
    return math.prod(n - i for i in range(length))


@cache
def _overlaps(motif: Motif) -> dict[tuple[int, int], int]:
    """Count the partial one-to-one maps of the motif into itself, by the vertices mapped and the edges preserved."""
    v = motif.n_vertices
    adjacent = np.zeros((v + 1, v + 1), dtype=np.int8)  # the image v stands for "not mapped"
    for a, b in motif.edges:
        adjacent[a, b] = adjacent[b, a] = 1
    # One row for each map of the vertices so far, with the number of edges that it sends to edges.
    images = np.empty((1, 0), dtype=np.int8)
    preserved = np.zeros(1, dtype=np.int16)
    for vertex in range(v):
        is_free = np.ones((len(images), v + 1), dtype=bool)
        np.put_along_axis(is_free, images, False, axis=1)
        is_free[:, v] = True
        rows, image = np.nonzero(is_free)
        images = np.column_stack([images[rows], image.astype(np.int8)])
        preserved = preserved[rows]
        for earlier in np.flatnonzero(adjacent[vertex, :vertex]):
            preserved += adjacent[images[:, earlier], image]
    radix = motif.n_edges + 1
    n_mapped = (images < v).sum(axis=1)
    tally = np.bincount(n_mapped * radix + preserved)
    # Copies that share no edge are independent, and are left out.
    return {divmod(key, radix): ways for key, ways in enumerate(tally.tolist()) if ways and key % radix}
