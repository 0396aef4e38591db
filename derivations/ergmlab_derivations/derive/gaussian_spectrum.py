"""Z_n of the Gaussian edge-two-star model from its definition: by a spectrum, a determinant and an integral.

The exponent is quadratic in the edge weights, so Z_n is a Gaussian integral. Its precision matrix is the identity less
beta_2 / n times the Hessian of the two-star sum. `indices` says whether that sum runs over all indices
("homomorphism") or over "distinct" ones.
"""

from __future__ import annotations

import itertools
import math
from functools import cache

import mpmath
import numpy as np
import sympy
from flint import fmpq, fmpq_mat, fmpz_mat

from ergmlab._base.arguments import Number, to_fraction
from ergmlab._base.arrays import Floats, Integers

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
    # The sum of the squared degrees: two ends of the edge, and n - 2 other vertices.
    two_stars = 2 * (on + (n - 2) * touching) ** 2 + (n - 2) * (2 * touching + (n - 3) * apart) ** 2
    if indices == "distinct":  # take out the terms x_ij x_ij, two for each edge
        two_stars -= 2 * counts.dot([weight**2 for weight in weights])
    form = (sympy.diag(*counts).inv() * sympy.hessian(two_stars, weights)).applyfunc(sympy.cancel)
    roots = list(form.eigenvals())
    spaces = []
    for root in roots:
        # Lagrange's formula: this polynomial in the form is 1 at the root and 0 at the others.
        factors = ((form - other * sympy.eye(3)) / (root - other) for other in roots if other != root)
        projector = math.prod(factors, start=sympy.eye(3))
        dimension = sum(counts) * projector[0, 0]
        overlap = counts.dot(projector * sympy.ones(3, 1))
        spaces.append((1 - b2 * sympy.expand(root / n), sympy.factor(dimension), sympy.factor(overlap)))
    return tuple(spaces)


@cache
def derive_log_partition(indices: str) -> sympy.Expr:
    """Return log Z_n for symbolic n. Each eigenvector gives one Gaussian integral, with the tilt 2 b1 on every edge."""
    return sum(
        (2 * b1) ** 2 * overlap / (2 * eigenvalue) - dimension * sympy.log(eigenvalue) / 2
        for eigenvalue, dimension, overlap in derive_spectrum(indices)
    )


@cache
def derive_coefficient(indices: str, order: int) -> sympy.Expr:
    """Return a coefficient of psi_n = log Z_n / n^2 in powers of 1/n, by differentiating at 1/n = 0."""
    inverse = sympy.Symbol("e", positive=True)
    derivative = sympy.Integer(0)
    for term in sympy.Add.make_args(derive_log_partition(indices)):
        # Factoring lets the powers of 1/n cancel, so that 0 can be substituted with no limit taken.
        factors = (factor.subs(n, 1 / inverse) for factor in term.args)
        factored = (factor if isinstance(factor, sympy.log) else sympy.factor(factor) for factor in factors)
        derivative += sympy.Mul(inverse**2, *factored).diff(inverse, order).subs(inverse, 0)
    return derivative / sympy.factorial(order)


def spectrum_steps(indices: str) -> dict[str, sympy.Expr]:
    return {
        f"the precision matrix has an eigenvalue of multiplicity {dimension} ({indices})": eigenvalue
        for eigenvalue, dimension, _ in derive_spectrum(indices)
    }


def partition_steps(indices: str) -> dict[str, sympy.Expr]:
    label = f"one Gaussian integral for each eigenvector gives log Z_n ({indices})"
    return spectrum_steps(indices) | {label: derive_log_partition(indices)}


def limit_steps() -> dict[str, sympy.Expr]:
    return partition_steps("homomorphism") | {"log Z_n / n^2 tends to": derive_coefficient("homomorphism", 0)}


def expansion_steps() -> dict[str, sympy.Expr]:
    return limit_steps() | {"its coefficient of 1/n is": derive_coefficient("homomorphism", 1)}


@cache
def two_star_hessian(size: int, indices: str) -> Integers:
    """Return the Hessian of the two-star sum in the edge weights, assembled term by term."""
    edge = {frozenset(pair): position for position, pair in enumerate(itertools.combinations(range(size), 2))}
    terms = np.zeros((len(edge), len(edge)), dtype=int)
    for i, j, k in itertools.product(range(size), repeat=3):
        if i not in (j, k) and (j != k or indices == "homomorphism"):
            terms[edge[frozenset((i, j))], edge[frozenset((i, k))]] += 1
    return terms + terms.T


def log_partition_by_determinant(indices: str, size: int, edge: Number, star: Number) -> mpmath.mpf:
    """Return log Z_n at mpmath's precision, by exact linear algebra on the full precision matrix."""
    beta1, beta2 = (fmpq(*to_fraction(value, "beta").as_integer_ratio()) for value in (edge, star))
    hessian = fmpz_mat(two_star_hessian(size, indices).tolist())
    order = hessian.nrows()
    identity = fmpz_mat(np.eye(order, dtype=int).tolist())
    denominator = size * beta2.q
    whole = identity * denominator - hessian * beta2.p  # the precision matrix, cleared of fractions

    # The matrix is positive definite exactly if the characteristic polynomial alternates in sign.
    coefficients = whole.charpoly().coeffs()
    if any(coefficient * (-1) ** (order - power) <= 0 for power, coefficient in enumerate(coefficients)):
        return mpmath.inf
    precision = fmpq_mat(whole) / denominator
    ones = fmpq_mat(order, 1, [1] * order)
    completed_square = 2 * beta1**2 * sum(precision.solve(ones).entries())
    return _to_mpf(completed_square) - mpmath.log(_to_mpf(precision.det())) / 2


def _to_mpf(fraction: fmpq) -> mpmath.mpf:
    return mpmath.mpf(int(fraction.p)) / int(fraction.q)


def integrate_triangle(indices: str, edge: float, star: float) -> tuple[float, Floats, Floats]:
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
