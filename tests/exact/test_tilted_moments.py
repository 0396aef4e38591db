import mpmath
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import ergmlab as el
from ergmlab_derivations.derive.poisson_tilts import moment_series
from support import MAXENT, assert_digits


def test_reference_moments():
    case = MAXENT["poisson_tilted_moments"]
    for row, moments in zip(case["inputs"]["rows"], case["expected"]["moments"], strict=True):
        for order, expected in enumerate(moments):
            assert_digits(el.poisson_tilted_moment(order, row["mu"], row["h0"], row["lambda"], digits=30), expected)
            assert_digits(el.poisson_tilted_moment(order, row["mu"], row["h0"], row["lambda"]), expected, 15)


@given(st.integers(0, 30), st.integers(1, 300), st.integers(-50, 300), st.integers(-20, 50).filter(bool))
def test_any_order_agrees_with_the_defining_series(order, mu, h0, lam):

    with mpmath.workdps(150):
        expected = moment_series(order, *(mpmath.mpf(tenths) / 10 for tenths in (mu, h0, lam)))
    assert_digits(el.poisson_tilted_moment(order, mu / 10, h0 / 10, lam / 10, digits=50), expected, 50)


def test_exact_zeros_are_found():
    assert el.poisson_tilted_moment(1, "4/3", "4/3", 0, digits=30) == 0
    assert el.poisson_tilted_moment(1, 2, "4/3", sympy.log(sympy.Rational(3, 2))) == 0


@pytest.mark.parametrize(
    "arguments", [(-1, 1, 1, 0), (1.5, 1, 1, 0), (1, -1, 1, 0), (10**6, 1, 1, 0), (1, 1, 1, 0, 10**5)]
)
def test_bad_arguments(arguments):
    with pytest.raises(el.InputError):
        el.poisson_tilted_moment(*arguments)
