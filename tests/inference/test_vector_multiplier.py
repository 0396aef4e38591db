import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmlab.errors import InputError
from ergmlab.inference.maxent.multiplier import multiplier
from ergmlab.inference.maxent.vector_batch import one_sample_statistics
from ergmlab.inference.maxent.vector_multiplier import Tilt, vector_multiplier
from support import MAXENT, assert_digits

CASE = MAXENT["root_vector"]
X, H0, ROOT = CASE["inputs"]["x"], CASE["inputs"]["h0"], CASE["expected"]["lambda_hat"]


def test_reference_root():
    for found, expected in zip(vector_multiplier(X, H0, digits=30), ROOT, strict=True):
        assert_digits(found, expected)
    assert vector_multiplier(X, H0).tolist() == [float(x) for x in ROOT]


def test_a_thousand_digits_solve_the_equation():
    root = vector_multiplier(X, H0, digits=1000)
    with mpmath.workdps(1100):
        h = np.array(X) - np.array([5, mpmath.mpf(1.5)])
        assert max(abs(np.array([mpmath.exp(-x) for x in h @ root]) @ h)) < mpmath.mpf(10) ** -999


def test_huge_and_nearly_collinear_counts_lose_nothing():
    big = 10**20
    mixing = np.array([[big, big + 1], [big - 1, big]], dtype=object)
    root = vector_multiplier(np.array(X) @ mixing + big**3, np.array([5, Fraction(3, 2)]) @ mixing + big**3, digits=80)
    with mpmath.workdps(90):
        for found, expected in zip(mixing @ root, ROOT, strict=True):
            assert_digits(found, expected)


@pytest.mark.parametrize("gap", [Fraction(1, 3), Fraction(1, 10**12), Fraction(1, 10**300)])
def test_a_simplex_has_a_closed_form_up_to_its_boundary(gap):
    """Three points fix the weights, so the root is the log of their ratios."""
    root = vector_multiplier([[0, 0], [1, 0], [0, 1]], [gap, 1 - 2 * gap], digits=25)
    assert root[0] == 0
    with mpmath.workdps(40):
        assert_digits(root[1], mpmath.log(mpmath.mpmathify(gap / (1 - 2 * gap))), 24)


@pytest.mark.parametrize(
    ("values", "h0"),
    [([0, 0, 0, 1], "1/2"), ([10**6] * 3 + [10**6 + 1], 10**6 + 0.5), ([0, 2, 3, 10**12], 1), ([-(10**15), 1, 2], 0)],
)
def test_one_column_is_the_multiplier(values, h0):
    assert_digits(vector_multiplier([[x] for x in values], [h0], digits=40)[0], multiplier(values, h0, digits=40), 39)


@pytest.mark.parametrize(
    ("values", "h0", "message"),
    [
        (*MAXENT["root_vector_outside_hull"]["inputs"].values(), r"outside .* column 1 \+ column 2 is 2 .* least 3"),
        ([[3], [4], [5]], [2], "outside .* at least 3"),
        ([[3], [4], [5]], [3], "on the boundary .* at least 3"),
        ([[0.1, 0.2], [0.3, 0], [1, 1]], [0.2, 0.1], "on the boundary"),
        ([[1, 2], [2, 4], [4, 8]], [2, 4], r"collinear.* -2 column 1 \+ column 2 = 0. Leave out column 2"),
        ([[1, 0], [2, 0], [4, 0]], [2, 1], "column 2 is 1 there, but exactly 0"),
        ([[x, x / 3] for x in (0.1, 0.7, 1.3, 2.3)], [1, 1 / 3], "but for rounding"),
        ([1, 2, 3], [2], "shape"),
        (X, [5], "2 numbers"),
        ([[1, math.nan], [2, 3]], [1, 2], "finite"),
    ],
)
def test_errors_name_the_cause(values, h0, message):
    with pytest.raises(InputError, match=message):
        vector_multiplier(values, h0)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(1, 4), st.integers(1, 30), st.integers(0, 10**6))
def test_the_float_batch_agrees_with_the_certified_route(k, n, seed):
    rng = np.random.default_rng(seed)
    h = (rng.geometric(0.3, (n, k)) ** rng.integers(1, 3) - rng.integers(1, 5, k)) @ rng.integers(-1, 2, (k, k))
    tilt = Tilt(h, [Fraction(0)] * k)
    for statistic, exact in ("multiplier", tilt.quadratic_form()), ("mean", tilt.hotelling()):
        assert one_sample_statistics(h[None] * 1.0, statistic)[0] == pytest.approx(exact, rel=1e-8, abs=1e-9)
    if (weights := tilt.weights()) is not None:
        assert weights @ h == pytest.approx(0, abs=1e-11)
