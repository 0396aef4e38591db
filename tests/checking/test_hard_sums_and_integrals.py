"""Waves, long sums, kinks and peaks on a background, against textbook values."""

import pytest
import sympy
from sympy import Integral, Rational, Sum, cos, exp, factorial, log, oo, pi, sin, zeta

from ergmlab.checking.checker import check_formula

pytestmark = pytest.mark.slow

x, k, a = sympy.symbols("x k a")
OPTIONS = {"digits": 35, "prove": False, "seconds": 300}


@pytest.mark.parametrize(
    ("definition", "value", "where"),
    [
        (Sum(sin(k) / k, (k, 1, oo)), (pi - 1) / 2, None),
        (Sum((k - Rational(301, 2)) / k**3, (k, 1, oo)), zeta(2) - Rational(301, 2) * zeta(3), None),
        (Sum(sympy.harmonic(k) / k**2, (k, 1, oo)), 2 * zeta(3), None),
        (Sum(k**3, (k, 1, 10**6)), (10**6 * (10**6 + 1) // 2) ** 2, None),
        (Sum(1 / k**2 + exp(-a) * a**k / factorial(k), (k, 1, oo)), zeta(2) + 1 - exp(-a), {a: [2000]}),
        (Sum(exp(-k) + exp(-a) * a**k / factorial(k), (k, 0, oo)), 1 / (1 - exp(-1)) + 1, {a: [10**6]}),
        (Integral(abs(sin(x)), (x, 0, 10)), 7 + cos(10), None),
        (Integral(abs(exp(x) - 2), (x, 0, 1)), 4 * log(2) + sympy.E - 5, None),
        (Integral(exp(-x) + x**a * exp(-x) / sympy.gamma(a + 1), (x, 0, oo)), 2, {a: [10**6]}),
    ],
)
def test_the_value_agrees_and_a_near_miss_is_refuted(definition, value, where):
    assert check_formula(definition, value, where, **OPTIONS).status == "agrees"
    assert check_formula(definition, value * (1 + Rational(1, 10**30)), where, **OPTIONS).status == "refuted"


@pytest.mark.parametrize(
    ("definition", "value"),
    [
        (Sum(cos(k / 100) / k**2, (k, 1, oo)), pi**2 / 6 - pi / 200 + Rational(1, 40000)),
        (Sum(1 / k**2 + exp(-(10**6) * (k - Rational(200001, 2)) ** 2), (k, 1, oo)), zeta(2)),
    ],
)
def test_a_sum_that_defeats_acceleration_refutes_nothing(definition, value):
    assert check_formula(definition, value, **OPTIONS).status != "refuted"
