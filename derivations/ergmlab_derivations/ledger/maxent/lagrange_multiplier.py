"""The classical Lagrange multiplier test of section 2.2."""

from __future__ import annotations

from functools import cache
from itertools import combinations, product

import numpy as np
import sympy

import ergmlab as el
from ergmlab.claims.checks import Lazy, formula_check
from ergmlab.claims.claim import Check, Claim, Finding

z, s2 = sympy.Symbol("z", real=True), sympy.Symbol("s2", positive=True)
_WHERE = {z: (1, 3), s2: (2, 5)}
_PRINTED, _RIGHT = -1, 1
"""The power of R J^-1 R' in the quadratic form."""


def normal_statistic(power: int) -> sympy.Expr:
    """Derive the statistic for N(theta, s2 I) data and r = theta_1. The standardised mean z is N(0, 1) if r = 0."""
    n, lam, first, second, other = sympy.symbols("n lambda theta_1 theta_2 y", positive=True)
    theta = sympy.Matrix([first, second])
    loglik = -n * ((z * sympy.sqrt(s2 / n) - first) ** 2 + (other - second) ** 2) / (2 * s2)
    jacobian, information = sympy.Matrix([first]).jacobian(theta), -sympy.hessian(loglik, theta) / n
    (multiplier,) = sympy.solve((loglik + lam * first).diff(first).subs(first, 0), lam, check=False)
    return sympy.simplify(multiplier**2 * (jacobian * information.inv() * jacobian.T)[0] ** power / n)


@cache
def _nested_ergms() -> tuple[float, float, float]:
    """Return lambda^2 / n and R J^-1 R' from all graphs on 4 vertices, and the library's statistic for some of them."""
    graphs = np.zeros((64, 4, 4))
    for graph, present in zip(graphs, product((0, 1), repeat=6), strict=True):
        for (i, j), value in zip(combinations(range(4), 2), present, strict=True):
            graph[i, j] = graph[j, i] = value
    counts = np.array([graphs.sum(axis=(1, 2)) / 2, np.trace(graphs @ graphs @ graphs, axis1=1, axis2=2) / 6])
    chosen = [7, 11, 23, 38, 52, 56, 62]
    p = counts[0, chosen].mean() / 6
    chances = p ** counts[0] * (1 - p) ** (6 - counts[0])
    score = (counts[1, chosen] - counts[1] @ chances).sum()
    middle = np.linalg.inv(np.cov(counts, aweights=chances, ddof=0))[1, 1]
    return (
        score**2 / len(chosen),
        middle,
        el.score_test(el.fit(graphs[chosen], ["edge"]), ["triangle"], "chi-square").statistic,
    )


def _library_uses(power: int) -> Finding:
    square, middle, statistic = _nested_ergms()
    derived = square * middle**power
    return Finding(bool(np.isclose(derived, statistic, rtol=1e-10)), f"{derived:.9g} against {statistic:.9g}")


CLAIMS = (
    Claim(
        id="maxent:section-2.2",
        statement="Under the null, lambda' (R J^-1 R')^-1 lambda / n tends to chi-square with q degrees of freedom.",
        assumptions="A regular likelihood with information J for one observation, and q constraints with Jacobian R.",
        verdict="false",
        note="It inverts once too often. (R J^-1 R')^-1 is the covariance of lambda / sqrt(n), so the statistic is "
        "lambda' (R J^-1 R') lambda / n. For N(theta, s2 I) data the printed one is a chi-square over s2^2: at a "
        "nominal 5%, its size is 0.624 for s2 = 1/4 and 4.5e-15 for s2 = 4.",
        checks=(
            formula_check(
                "for normal data the printed statistic is the square of a standard normal",
                Lazy(lambda: normal_statistic(_PRINTED)),
                z**2,
                _WHERE,
                refutes=True,
            ),
            formula_check("the corrected one is", Lazy(lambda: normal_statistic(_RIGHT)), z**2, _WHERE, prove=True),
            Check(
                title="for triangles against edges on 4 vertices, the corrected form is the statistic of score_test",
                route="enumeration",
                claimed=_RIGHT,
                test=_library_uses,
                control=_PRINTED,
            ),
        ),
    ),
)
