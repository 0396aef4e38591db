"""Values with ``digits=`` print their digits, and take a float's format specifications."""

import pickle

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ergmlab as el
from ergmlab._numerics.digits import with_digits

LAYOUTS = ["", "+", " ", "14", "<14", "*^+15", "014", "=+14", ",", "_", "z"]


@settings(max_examples=150)
@given(
    st.floats().filter(bool) | st.sampled_from([0.0, 0.125, 2.5, 9.9999999, 1e-5, 1e-4, 123456.5]),
    st.sampled_from(LAYOUTS),
    st.sampled_from(["", ".0", ".2", ".5", ".20"]),
    st.sampled_from("eEfFgG"),
)
def test_a_value_that_is_a_float_formats_as_that_float(value, layout, precision, kind):
    specification = layout + precision + kind
    assert format(with_digits(mpmath.mpf(value), 17), specification) == format(value, specification)


def test_the_digits_go_past_a_floats():
    value = el.Poisson(1).cgf(1, digits=25)  # e - 1
    assert str(value) == f"{value}" == f"{value:.24f}" == f"{value:.25g}" == "1.718281828459045235360287"
    assert f"{value:>28}|{value:.1%}" == "  1.718281828459045235360287|171.8%"
    assert repr(pickle.loads(pickle.dumps(value))) == "mpf('1.718281828459045235360287')"


def test_an_exponent_may_be_of_any_size():
    value = el.Poisson(1).cgf(10**20, digits=10)  # 10^20 log10(e) = 43429448190325182765.11289
    assert f"{value:.3e}" == "1.297e+43429448190325182765"


def test_an_integers_specification_is_refused():
    with pytest.raises(ValueError, match="format"):
        format(with_digits(mpmath.mpf(1), 5), "d")


def test_an_infinity_prints_alike_with_every_mpmath():
    assert str(el.Exponential(1).cgf(2, digits=20)) == "+inf"
