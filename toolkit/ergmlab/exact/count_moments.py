"""The mean and variance of a motif's count in G(n, p), from the ways in which two copies overlap."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from ergmlab._base.arguments import Exact, Number, has_symbols, is_sympy, to_exact, to_integer, to_sympy
from ergmlab._base.result import Result
from ergmlab.graphs.motifs import Motif, as_motif
from ergmlab.measures.parameters import to_probability


@dataclass(frozen=True, kw_only=True, repr=False)
class CountMoments(Result):
    """The exact mean and variance of a count: Fractions, or SymPy expressions."""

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


def count_moments(motif: Any, n_vertices: Number, p: Number) -> CountMoments:
    """Return the exact mean and variance of the number of copies of `motif` in G(`n_vertices`, `p`).

    Either argument may hold SymPy symbols; the formulas are then valid for every n_vertices >= 0 and 0 <= p <= 1.

    Examples
    --------
    >>> count_moments("triangle", 5, "1/2").variance
    Fraction(65, 32)
    >>> import sympy
    >>> count_moments("triangle", *sympy.symbols("n p")).mean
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
    return _falling(n_vertices, motif.n_vertices) * p**motif.n_edges / motif.automorphisms


def _variance(motif: Motif, n: Any, p: Exact) -> Exact:
    v, e = motif.n_vertices, motif.n_edges
    covariances = (
        ways * _falling(n, 2 * v - vertices) * (p ** (2 * e - edges) - p ** (2 * e))
        for (vertices, edges), ways in _overlaps(motif).items()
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
    images, preserved = np.empty((1, 0), dtype=np.int8), np.zeros(1, dtype=np.int16)
    for vertex in range(v):
        free = np.ones((len(images), v + 1), dtype=bool)
        np.put_along_axis(free, images, False, axis=1)
        free[:, v] = True
        rows, image = np.nonzero(free)
        images, preserved = np.column_stack([images[rows], image.astype(np.int8)]), preserved[rows]
        for earlier in np.flatnonzero(adjacent[vertex, :vertex]):
            preserved += adjacent[images[:, earlier], image]
    width = motif.n_edges + 1
    tally = np.bincount((images < v).sum(axis=1) * width + preserved)
    return {divmod(key, width): ways for key, ways in enumerate(tally.tolist()) if ways and key % width}
