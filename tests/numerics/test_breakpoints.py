"""Kinks and peaks, against their places by hand."""

import math

import pytest
import sympy
from sympy import exp

from ergmlab._numerics.breakpoints import breakpoints

x = sympy.Symbol("x", real=True)


@pytest.mark.parametrize(
    ("formula", "high", "places"),
    [
        (abs(sympy.cos(x)), 4, [math.pi / 2, math.pi]),
        (abs(x**3 - 2), 4, [2 ** (1 / 3)]),
        (sympy.floor(x), 2, [0.5, 1, 1.5]),
        *((1 + x**peak * exp(-x), math.inf, [peak]) for peak in (10**4, 10**5, 3 * 10**5, 10**6, 10**7)),
    ],
)
def test_each_kink_and_peak_is_located(formula, high, places):
    assert [float(point) for point in breakpoints(formula, x, 0, high)] == pytest.approx(places, rel=1e-14)


def test_a_peak_is_located_through_a_function_that_arb_lacks():
    bump = 1 + exp(-(10**12) * (sympy.acoth(x + 2) - sympy.Rational(2, 5)) ** 2)
    assert [float(point) for point in breakpoints(bump, x, 0, 1)] == pytest.approx([1 / math.tanh(0.4) - 2], rel=1e-14)
