"""The classical Lagrange multiplier statistic lambda' (R J^-1 R')^power lambda / n, in two models.

J is the information of one observation, and R is the Jacobian of the constraint. The power is left open, so that the
ledger can try the printed one and the right one.
"""

from __future__ import annotations

import numpy as np
import sympy

from ergmlab._base.arrays import Floats
from ergmlab_derivations.derive.small_graphs import all_graphs, edges_and_triangles, graph_chances, independent_edges

z = sympy.Symbol("z", real=True)
s2 = sympy.Symbol("s2", positive=True)


def normal_statistic(power: int) -> sympy.Expr:
    """Derive it for N(theta, s2 I) data and the constraint theta_1 = 0, under which the scaled mean z is N(0, 1)."""
    n, lam, first, second, other_mean = sympy.symbols("n lambda theta_1 theta_2 y", positive=True)
    theta = sympy.Matrix([first, second])
    loglik = -n * ((z * sympy.sqrt(s2 / n) - first) ** 2 + (other_mean - second) ** 2) / (2 * s2)
    jacobian = sympy.Matrix([first]).jacobian(theta)
    information = -sympy.hessian(loglik, theta) / n
    lagrangian = loglik + lam * first
    (multiplier,) = sympy.solve(lagrangian.diff(first).subs(first, 0), lam, check=False)
    return sympy.simplify(multiplier**2 * (jacobian * information.inv() * jacobian.T)[0] ** power / n)


def triangle_statistic(sample: Floats, power: int) -> float:
    """Return it for small graphs from the edge-triangle model, and the constraint that triangles have no effect."""
    n_samples, n_vertices, _ = sample.shape
    graphs = all_graphs(n_vertices)
    counts = edges_and_triangles(graphs)
    fitted_p = sample.sum() / (n_samples * n_vertices * (n_vertices - 1))
    chances = graph_chances(graphs, independent_edges(fitted_p))
    # At the constrained maximum the multiplier is minus the score of the triangle's coefficient.
    score = (edges_and_triangles(sample)[:, 1] - chances @ counts[:, 1]).sum()
    information = np.cov(counts.T, aweights=chances, bias=True)
    return float(score**2 * np.linalg.inv(information)[1, 1] ** power / n_samples)
