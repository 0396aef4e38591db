"""Z_n of the Gaussian edge-two-star model from its definition: by a spectrum, a determinant and an integral."""

from __future__ import annotations

import itertools
import math
from functools import cache
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import fmpq, fmpq_mat, fmpz_mat

from ergmlab._base.arguments import to_fraction

n = sympy.Symbol("n", integer=True, positive=True)
b1, b2 = sympy.symbols("beta_1 beta_2", real=True)


@cache
def derive_spectrum(indices: str) -> tuple[tuple[sympy.Expr, sympy.Expr, sympy.Expr], ...]:
    """Return the eigenvalue, the dimension and |P 1|^2 for each eigenspace of the precision matrix, with projector P.

    Relabelling carries any edge to any other, so the diagonal of each projector P is constant, and the dimension is
    C(n, 2) times one diagonal entry. That entry can be found among the weightings that look the same from the edge
    {1, 2}: they have one value on it, one on the edges that touch it and one on the rest. There the form is 3 by 3.
    """
    on, touching, apart = weights = sympy.symbols("on touching apart")
    counts = sympy.Matrix([1, 2 * (n - 2), (n - 2) * (n - 3) / 2])
    two_stars = 2 * (on + (n - 2) * touching) ** 2 + (n - 2) * (2 * touching + (n - 3) * apart) ** 2
    if indices == "distinct":  # take out the terms x_ij x_ij, two for each edge
        two_stars -= 2 * counts.dot([weight**2 for weight in weights])
    form = (sympy.diag(*counts).inv() * sympy.hessian(two_stars, weights)).applyfunc(sympy.cancel)
    roots = list(form.eigenvals())
    spaces = []
    for root in roots:
        factors = ((form - other * sympy.eye(3)) / (root - other) for other in roots if other != root)
        projector = math.prod(factors, start=sympy.eye(3))
        dimension, overlap = sum(counts) * projector[0, 0], counts.dot(projector * sympy.ones(3, 1))
        spaces.append((1 - b2 * sympy.expand(root / n), sympy.factor(dimension), sympy.factor(overlap)))
    return tuple(spaces)


def derive_log_partition(indices: str) -> sympy.Expr:
    """Return log Z_n for symbolic n. Each eigenvector gives one Gaussian integral, with the tilt 2 b1 on every edge."""
    return sum(
        (2 * b1) ** 2 * overlap / (2 * eigenvalue) - dimension * sympy.log(eigenvalue) / 2
        for eigenvalue, dimension, overlap in derive_spectrum(indices)
    )


@cache
def two_star_hessian(size: int, indices: str) -> np.ndarray:
    """Return the Hessian of the two-star sum in the edge weights, assembled term by term."""
    edge = {frozenset(pair): position for position, pair in enumerate(itertools.combinations(range(size), 2))}
    terms = np.zeros((len(edge), len(edge)), dtype=int)
    for i, j, k in itertools.product(range(size), repeat=3):
        if i not in (j, k) and (j != k or indices == "homomorphism"):
            terms[edge[frozenset((i, j))], edge[frozenset((i, k))]] += 1
    return terms + terms.T


def log_partition_by_determinant(indices: str, size: int, edge: Any, star: Any) -> Any:
    """Return log Z_n at mpmath's precision, by exact linear algebra on the full precision matrix."""
    tilt, slope = (fmpq(*to_fraction(value, "beta").as_integer_ratio()) for value in (edge, star))
    hessian = two_star_hessian(size, indices)
    order = len(hessian)
    # The matrix is positive definite exactly if the characteristic polynomial alternates in sign.
    integers = fmpz_mat(np.eye(order, dtype=int).tolist()) * (size * slope.q) - fmpz_mat(hessian.tolist()) * slope.p
    coefficients = integers.charpoly().coeffs()
    if any(coefficient * (-1) ** (order - power) <= 0 for power, coefficient in enumerate(coefficients)):
        return mpmath.inf
    precision = fmpq_mat(integers) / (size * slope.q)
    shift = 2 * tilt**2 * sum(precision.solve(fmpq_mat(order, 1, [1] * order)).entries())
    determinant = precision.det()
    return mpmath.mpf(int(shift.p)) / int(shift.q) - mpmath.log(mpmath.mpf(int(determinant.p)) / int(determinant.q)) / 2


def integrate_triangle(indices: str, edge: float, star: float) -> tuple[float, np.ndarray, np.ndarray]:
    """Return log Z_3, and the mean and covariance of the two densities, by the trapezoid rule over the three weights.

    The rule is exact to rounding while the tilted law has a spread near 1 and a mean near 0.
    """
    step = 0.5
    x, y, z = (axis.ravel() for axis in np.meshgrid(*[np.arange(-14, 14, step)] * 3))
    two_stars = 2 * (x * y + y * z + z * x) + (2 * (x * x + y * y + z * z) if indices == "homomorphism" else 0)
    densities = np.array([2 * (x + y + z) / 9, two_stars / 27])
    mass = np.exp(9 * (edge * densities[0] + star * densities[1]) - (x * x + y * y + z * z) / 2)
    log_z = math.log(mass.sum() * (step / math.sqrt(2 * math.pi)) ** 3)
    return log_z, densities @ mass / mass.sum(), np.cov(densities, aweights=mass, bias=True)
