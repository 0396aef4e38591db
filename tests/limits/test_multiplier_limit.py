import math
from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import ergmlab as el
from support import MAXENT, assert_digits


def test_reference_poisson_limits():
    case = MAXENT["sparse_variance"]
    mu, h0 = sympy.symbols("mu h0", positive=True)
    formula = el.multiplier_limit(el.Poisson(mu), h0).variance
    for row, root, variance in zip(case["inputs"]["rows"], *case["expected"].values(), strict=True):
        limit = el.multiplier_limit(el.Poisson(row["mu"]), row["h0"], digits=30)
        assert_digits(limit.value, root)
        assert_digits(limit.variance, variance)
        assert_digits(str(formula.subs({mu: Fraction(row["mu"]), h0: Fraction(row["h0"])}).evalf(40)), variance)


def test_reference_limit_on_six_vertices():
    limit = el.multiplier_limit(el.count_law("triangle", el.ErdosRenyi(6, "1/2")), "32/25", digits=30)
    assert_digits(limit.value, MAXENT["population_fixed_m"]["expected"]["lambda0"])
    assert_digits(limit.variance, MAXENT["population_fixed_m"]["expected"]["sigma2"])


@given(st.lists(st.integers(0, 30), min_size=2, max_size=9, unique=True), st.integers(1, 99))
def test_a_uniform_law_has_its_samples_root_and_sandwich(values, percent):
    h0 = min(values) + Fraction(percent, 100) * (max(values) - min(values))
    limit = el.multiplier_limit(el.Discrete(values, [Fraction(1, len(values))] * len(values)), h0, digits=40)
    root = el.multiplier(values, h0, digits=50)
    assert_digits(limit.value, root, 40)
    with mpmath.workdps(60):
        h = [mpmath.mpmathify(value - h0) for value in values]
        once, twice = (sum(x * x * mpmath.exp(-k * root * x) for x in h) / len(h) for k in (1, 2))
        assert_digits(limit.variance, twice / once**2, 39)


def test_normal_law_in_symbols_and_numbers():
    h0 = sympy.Symbol("h0", real=True)
    symbolic, numeric = el.multiplier_limit(el.Normal(), h0), el.multiplier_limit(el.Normal(), 1)
    assert sympy.simplify(symbolic.variance - (1 + h0**2) * sympy.exp(h0**2)) == 0
    assert (numeric.value, numeric.variance) == (-1, pytest.approx(2 * math.e))


@pytest.mark.parametrize(
    ("law", "h0", "value", "variance"),
    [
        (el.Poisson(2), 0, math.inf, None),
        (el.Binomial(3, 0.5), 3, -math.inf, None),
        (el.Discrete([2], [1]), 2, 0, 0),
        (el.Exponential(1), 2, -0.5, math.inf),
        (el.Exponential(1), 4, -0.75, math.inf),
    ],
)
def test_no_normal_limit(law, h0, value, variance):
    limit = el.multiplier_limit(law, h0)
    assert (limit.value, limit.variance) == (value, variance)
