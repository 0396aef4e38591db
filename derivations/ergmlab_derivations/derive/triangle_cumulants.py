"""Cumulants of edges and triangles in G(n, p), by listing small graphs, and the expansions that rest on them.

A joint cumulant of counts is a sum over clusters of copies that are linked by shared edges. Up to order 3, a cluster of
triangles has at most 5 vertices. So the cumulant is a polynomial in n of degree at most 5, and its values on 0 to 5
vertices settle it. No overlap is counted here.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np
import sympy

from ergmlab_derivations.derive.small_graphs import all_graphs, edges_and_triangles

n, p, beta, z, skewness, kurtosis = sympy.symbols("n p beta z gamma_1 gamma_2")
_LARGEST_CLUSTER = 5


@cache
def cumulant(n_edge_factors: int, n_triangle_factors: int) -> sympy.Expr:
    """Return a joint cumulant of order at most 3, in which each count appears so many times."""
    # Newton's formula writes a polynomial through its forward differences at 0.
    values = [_on_vertices(size, n_edge_factors, n_triangle_factors) for size in range(_LARGEST_CLUSTER + 1)]
    total = sympy.S.Zero
    for order in range(_LARGEST_CLUSTER + 1):
        difference: sympy.Poly = sum((-1) ** (order - k) * math.comb(order, k) * values[k] for k in range(order + 1))
        total += difference.as_expr() * sympy.expand_func(sympy.binomial(n, order))
    return sympy.factor(total)


def _on_vertices(size: int, n_edge_factors: int, n_triangle_factors: int) -> sympy.Poly:
    """Up to order 3, a cumulant is the mean, or the mean of the product of the centred counts."""
    if size < 2:
        return sympy.Poly(0, p)
    rows, times = np.unique(edges_and_triangles(all_graphs(size)).round().astype(int), axis=0, return_counts=True)
    chance = sympy.Poly(p, p)
    masses = [
        int(number) * chance**edges * (1 - chance) ** (math.comb(size, 2) - edges)
        for (edges, _), number in zip(rows.tolist(), times, strict=True)
    ]

    def mean(values: list[sympy.Poly] | list[int]) -> sympy.Poly:
        return sum(mass * value for mass, value in zip(masses, values, strict=True))

    edge_mean, triangle_mean = (mean(column) for column in rows.T.tolist())
    if n_edge_factors + n_triangle_factors == 1:
        return edge_mean if n_edge_factors else triangle_mean
    return mean(
        [(e - edge_mean) ** n_edge_factors * (t - triangle_mean) ** n_triangle_factors for e, t in rows.tolist()]
    )


def cumulant_steps() -> dict[str, sympy.Expr]:
    return {
        "the covariance of edges and triangles is": cumulant(1, 1),
        "the variance of triangles is": cumulant(0, 2),
        "their third cumulant is": cumulant(0, 3),
    }


@cache
def free_energy_series() -> sympy.Expr:
    """Return psi_n to third order for the triangle model, whose exponent is 6 beta / n times the triangles."""
    terms = ((6 * beta / n) ** k / math.factorial(k) * cumulant(0, k).subs(p, sympy.S.Half) / n**2 for k in (1, 2, 3))
    return (n - 1) / (2 * n) * sympy.log(2) + sum(map(sympy.factor, terms))


@cache
def stein_chen_bound() -> sympy.Expr:
    """Return the bound on the triangle count's distance to Poisson, for positively related indicators of mean p^3."""
    mean = cumulant(0, 1)
    return (1 - sympy.exp(-mean)) * sympy.factor(cumulant(0, 2) / mean - 1 + 2 * p**3)


@cache
def cornish_fisher_quantile() -> sympy.Expr:
    """Solve F(x) = Phi(z) for x, order by order, where F is the Edgeworth series with its first two corrections."""
    x, small, first, second = sympy.symbols("x epsilon x_1 x_2")
    hermite = [sympy.hermite_prob(k, x) for k in range(6)]
    correction = small * skewness / 6 * hermite[2] + small**2 * (
        kurtosis / 24 * hermite[3] + skewness**2 / 72 * hermite[5]
    )
    step = small * first + small**2 * second
    # Both sides are divided by the normal density at z. To second order, Phi then gains step - z step^2 / 2.
    gap = sympy.expand(step - z * step**2 / 2 - (1 - z * step) * correction.subs(x, z + step))
    (shift,) = sympy.solve([gap.coeff(small, 1), gap.coeff(small, 2)], [first, second], dict=True)
    return z + sympy.expand(shift[first] + shift[second])
