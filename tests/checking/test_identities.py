"""No true identity is refuted, and no subtly wrong one passes."""

import mpmath
import pytest
import sympy
from sympy import Abs, Derivative, Integral, Limit, Piecewise, Product, Rational, Sum, exp, ff, log, oo, pi, sqrt

from ergmlab.checking.checker import check_formula

x, y, t, u, p, b1, b2 = sympy.symbols("x y t u p b1 b2", real=True)
n, k = sympy.symbols("n k", integer=True)
TINY = Rational(1, 10**30)
UNIT, LINE, POSITIVE = (0, 1), (-oo, oo), (0, oo)


def two_star_by_determinant(distinct):
    """log Z_n of the Gaussian edge-two-star model, from the precision matrix of the edge weights."""

    def log_partition(n, b1, b2):
        edges = [{i, j} for i in range(n) for j in range(i)]
        shared = mpmath.matrix([[0 if distinct and e == f else len(e & f) for f in edges] for e in edges])
        precision = mpmath.eye(len(edges)) - shared * (2 * b2 / n)
        return 2 * b1**2 * sum(mpmath.lu_solve(precision, [1] * len(edges))) - mpmath.log(mpmath.det(precision)) / 2

    return log_partition


def triangle_maps(n):
    return sum(len({a, b, c}) == 3 for a in range(n) for b in range(n) for c in range(n))


TOP, BULK = 1 - 4 * b2 * (n - 1) / n, 1 - 2 * b2 * (n - 2) / n
LOG_Z = b1**2 * n * (n - 1) / TOP - log(TOP) / 2 - (n - 1) * log(BULK) / 2
TWO_STAR = {n: (3, 4), b1: (-1, 1), b2: (Rational(-1, 2), n / (4 * (n - 1)))}
BERNOULLI_RATE = u * log(u / p) + (1 - u) * log((1 - u) / (1 - p))
BERNOULLI_TILT = log(u * (1 - p) / (p * (1 - u)))
LEGENDRE = u * BERNOULLI_TILT - log(1 - p + p * exp(BERNOULLI_TILT))
EXPONENTIAL_MGF = Integral(exp(t * x - x), (x, 0, oo))
POISSON_SQUARE = Sum((k - y) ** 2 * exp(-t * (k - y) - x) * x**k / sympy.factorial(k), (k, 0, oo))
NU, POISSON = x * exp(-t), {x: (0, 4), y: (0, 4), t: (-1, 1)}
TILTED_MASS = exp(t * y + NU - x)
PROXY = exp(n**2 * t) * p + 1 - p  # the ratio of two partition functions

# Each row holds a true form, a near miss of it, the reference and the domain.
PAIRS = {
    "a sign": (
        sympy.cos(x) ** 2 - sympy.sin(x) ** 2, sympy.sin(x) ** 2 - sympy.cos(x) ** 2, sympy.cos(2 * x), {x: LINE},
    ),
    "off by one": (n * (n + 1) / 2, n * (n - 1) / 2, Sum(k, (k, 1, n)), {n: (1, oo)}),
    "a geometric sum": ((1 - x ** (n + 1)) / (1 - x), (1 - x**n) / (1 - x), Sum(x**k, (k, 0, n)), {x: UNIT, n: (0, 9)}),
    "wrong only at 0": (sympy.KroneckerDelta(n, 0), 0, Sum((-1) ** k * sympy.binomial(n, k), (k, 0, n)), {n: (0, 20)}),
    "wrong only at 137": (n, Piecewise((0, sympy.Eq(n, 137)), (n, True)), sympy.floor(n + 0.5), {n: (1, oo)}),
    "a root": (Abs(x), x, sqrt(x**2), {x: (-2, 2)}),
    "a branch cut": (2 * log(Abs(x)), 2 * log(x), log(x**2), {x: (-1, 1)}),
    "past pi/2": (sympy.Min(x, pi - x), x, sympy.asin(sympy.sin(x)), {x: (0, 1.58)}),
    "1e-30": (exp(x) ** 2, exp(2 * x) * (1 + TINY), (sympy.cosh(x) + sympy.sinh(x)) ** 2, {x: UNIT}),
    "1e-30 of 1e-400": (exp(x), exp(x) * (1 + TINY), lambda x: mpmath.exp(x), {x: (-1000, -900)}),
    "a hidden term": (0, exp(-1000), sympy.sin(x) ** 2 + sympy.cos(x) ** 2 - 1, {x: UNIT}),
    "the far end": (x, x + exp(x - 1000), lambda x: x, {x: POSITIVE}),
    "cancellation": (1, 1 + TINY, lambda x: mpmath.cosh(x) ** 2 - mpmath.sinh(x) ** 2, {x: LINE}),
    "absorption": (log(1 + exp(-x)), exp(-x), lambda x: mpmath.log(1 + mpmath.exp(-x)), {x: POSITIVE}),
    "a float": (0.1 * x, 0.1000001 * x, x / 10, {x: UNIT}),
    "Basel": (pi**2 / 6, pi**2 / 6 + TINY, Sum(k**-2, (k, 1, oo)), None),
    "alternating": (log(2), -log(2), Sum((-1) ** (k + 1) / k, (k, 1, oo)), None),
    "harmonic": (oo, 1000, Sum(1 / k, (k, 1, oo)), None),
    "Wallis": (2 / pi, pi / 2, Product(1 - 1 / (4 * k**2), (k, 1, oo)), None),
    "a far peak": (sqrt(2 * pi), 0, Integral(exp(-((x - 200) ** 2) / 2), (x, -oo, oo)), None),
    "a peak on a slope": (
        1 + sqrt(pi) / 10**4, 1, Integral(exp(-(10**8) * (x - 200) ** 2) + exp(-x), (x, 0, oo)), None,
    ),
    "singular ends": (pi, pi * (1 + TINY), Integral(1 / sqrt(1 - x**2), (x, -1, 1)), None),
    "a pole inside": (oo, -2, Integral(x**-2, (x, -1, 1)), None),
    "oscillation": (pi / 2, pi / 2 + TINY, Integral(sympy.sin(x) / x, (x, 0, oo)), None),
    "a derivative": (x**x * (log(x) + 1), x**x * log(x), Derivative(x**x, x), {x: (0, 5)}),
    "a limit": (exp(x), exp(-x), Limit((1 + x / n) ** n, n, oo), {x: (-3, 3)}),
    "an mgf's domain": (Piecewise((1 / (1 - t), t < 1), (oo, True)), 1 / (1 - t), EXPONENTIAL_MGF, {t: (-3, 3)}),
    "Poisson moments": (TILTED_MASS * (NU + (NU - y) ** 2), TILTED_MASS * (x + (NU - y) ** 2), POISSON_SQUARE, POISSON),
    # The near misses below are misprints in the two papers.
    "(3.18) is Z, not psi": (LOG_Z, exp(LOG_Z) * n**2, two_star_by_determinant(False), TWO_STAR),
    "(3.17) has distinct indices": (two_star_by_determinant(False), two_star_by_determinant(True), LOG_Z, TWO_STAR),
    "triangles need u^3": (u**3, u**2, Limit(ff(n, 3) * u**3 / n**3, n, oo), {u: UNIT}),
    "I is half the rate": (BERNOULLI_RATE / 2, BERNOULLI_RATE, LEGENDRE / 2, {u: UNIT, p: UNIT}),
    "(4.3) divides by n^3": (ff(n, 3) / n**3, ff(n, 3) / 3**n, lambda n: Rational(triangle_maps(n), n**3), {n: (1, 7)}),
    "(5.3) lacks a log": (
        log(PROXY) / n**2, PROXY, lambda n, t, p: mpmath.log1p(p * mpmath.expm1(n**2 * t)) / n**2,
        {n: (2, 9), t: UNIT, p: UNIT},
    ),
    "the 4-cycle centring": (
        ff(n, 4) * p**4 / 8, sympy.binomial(n, 4) * p**4, 3 * sympy.binomial(n, 4) * p**4, {n: (4, oo), p: UNIT},
    ),
    "the error's order": (
        n ** (1 / u - 2), n ** (u - 2), n ** (y - 2) * (n ** (-1 / u)) ** (u * y - 1), {n: (2, 99), u: (1, 3), y: [4]},
    ),
    "the LM statistic": (t**2 * y / n, t**2 / (y * n), t * (1 / y) ** -1 * t / n, {t: LINE, y: POSITIVE, n: (1, oo)}),
}  # fmt: skip


@pytest.mark.parametrize("name", PAIRS)
def test_true_form_passes(name):
    right, _, reference, where = PAIRS[name]
    report = check_formula(right, reference, where, 35, points=10, prove=False, seconds=300)
    assert report.status == "agrees", report


@pytest.mark.parametrize("name", PAIRS)
def test_near_miss_is_refuted(name):
    _, wrong, reference, where = PAIRS[name]
    report = check_formula(wrong, reference, where, 35, seconds=300)
    assert report.status == "refuted", report
    assert set(report.counterexample) == set(where or {})
    assert report.claimed_value != report.reference_value
