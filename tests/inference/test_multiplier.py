import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ergmlab as el
from support import MAXENT, assert_digits

ROOT_CASES = [
    "root_basic",
    "root_huge_spread",
    "root_huge_spread_negative",
    "root_beyond_2_53",
    "root_barely_straddling",
    "root_near_zero",
]


def bisected_root(values, h0):
    """Plain geometric bisection on the defining sum, at a precision that swamps any cancellation."""
    h = [Fraction(value) - Fraction(h0) for value in values]
    if sum(h) == 0:
        return 0
    if min(h) >= 0 or max(h) <= 0:
        return math.copysign(math.inf, sum(h) > 0 or -1)
    sign = 1 if sum(h) > 0 else -1
    with mpmath.workdps(700):
        h = [sign * mpmath.mpf(x.numerator) / x.denominator for x in h]
        low, high = mpmath.mpf(10) ** -700, 2000 / -min(h)
        for _ in range(70):
            middle = mpmath.sqrt(low * high)
            low, high = (middle, high) if sum(x * mpmath.exp(-middle * x) for x in h) > 0 else (low, middle)
        return sign * float(low)


@pytest.mark.parametrize("name", ROOT_CASES)
def test_reference_roots(name):
    inputs, expected = MAXENT[name]["inputs"], MAXENT[name]["expected"]["lambda_hat"]
    assert_digits(el.multiplier(inputs["x"], inputs["h0"], digits=30), expected)
    assert_digits(el.multiplier([int(x) for x in inputs["x"]], inputs["h0"]), expected, 14)


def test_reference_batch_is_not_monotone_in_the_largest_count():
    case = MAXENT["root_not_monotone"]
    for root, expected in zip(
        el.multiplier(case["inputs"]["samples"], 1, 30), case["expected"]["lambda_hat"], strict=True
    ):
        assert_digits(root, expected)


@pytest.mark.parametrize("digits", [None, 20])
def test_samples_without_a_root(digits):
    case = MAXENT["root_none"]
    samples = [sample["x"] for sample in case["inputs"]["samples"]]
    assert el.multiplier(samples, 1, digits).tolist() == [math.inf, math.inf, -math.inf, 0]
    for sample, weights in zip(samples[1:], case["expected"]["limit_weights"][1:], strict=True):
        expected = [float(Fraction(weight)) for weight in weights]
        assert el.maxent_weights(sample, 1, digits).astype(float) == pytest.approx(expected, rel=1e-15)
        assert el.maxent_primal(sample, 1).weights == pytest.approx(expected, rel=1e-15)
    with pytest.raises(el.InputError, match="below every value"):
        el.maxent_weights(samples[0], 1)


def test_reference_weights_by_both_routes():
    expected = MAXENT["root_basic"]["expected"]
    for weight, reference in zip(el.maxent_weights([0, 1, 2, 5], 1, digits=30), expected["weights"], strict=True):
        assert_digits(weight, reference)
    assert_digits(el.maxent_primal([0, 1, 2, 5], 1).entropy, expected["entropy"], 8)


@pytest.mark.parametrize("size", [3, 30, 1000])
def test_primal_problem_agrees_with_the_root(size):
    values = np.random.default_rng(size).gamma(2, 1e6, size)
    h0 = float(np.quantile(values, 0.4))
    primal = el.maxent_primal(values, h0)
    assert primal.multiplier == pytest.approx(el.multiplier(values, h0), rel=1e-4)
    assert primal.weights == pytest.approx(el.maxent_weights(values, h0), abs=1e-5)


def test_primal_problem_refuses_what_the_solver_cannot_resolve():
    with pytest.raises(el.ConvergenceError):
        el.maxent_primal([1, 2, 3, 6], "1.000000000000000000000000000001")


magnitudes = st.builds(
    lambda m, e: m * 10.0**e, st.floats(-9, 9).filter(lambda m: abs(m) > 0.1), st.integers(-150, 150)
)


@given(st.lists(magnitudes, min_size=1, max_size=5))
def test_floats_over_the_whole_range(values):
    assert el.multiplier(np.array(values), 0) == pytest.approx(bisected_root(values, 0), rel=1e-13, abs=0)


@given(
    st.lists(st.integers(0, 9), min_size=2, max_size=8), st.fractions(0, 9, max_denominator=10**20), st.integers(0, 70)
)
def test_shifted_counts(counts, h0, bits):
    expected = bisected_root(counts, h0)
    assert el.multiplier([x + 2**bits for x in counts], h0 + 2**bits) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("h0", ["4/3", 1.3333333333333333, "1/1000000"])
@pytest.mark.parametrize("draw", ["poisson", "gamma", "pareto"])
def test_batch_agrees_with_certified_roots(draw, h0):
    batch = getattr(np.random.default_rng(1), draw)(4 / 3, size=(2, 20, 24))
    exact = np.vectorize(Fraction, otypes=[object])(batch.astype(object))
    target = Fraction(h0) if draw != "poisson" and isinstance(h0, float) else h0
    expected = el.multiplier(exact, target, digits=17).astype(float)
    np.testing.assert_allclose(el.multiplier(batch, h0), expected, rtol=1e-13)


def test_thousands_of_digits_leave_the_callers_precision_alone():
    with mpmath.workdps(7):
        root = el.multiplier([10**6, 10**6, 10**6, 10**6 + 1], "1000000.5", digits=3000)
        assert mpmath.mp.dps == 7
    with mpmath.workdps(3020):
        assert_digits(root, -mpmath.log(3), 3000)


def test_a_float_equal_to_h0_is_a_tie():
    assert el.multiplier([0.3, 0.5], 0.3) == math.inf
    assert el.multiplier([0.3, 0.5], 0.3, digits=10) == math.inf


@pytest.mark.parametrize(
    ("values", "h0", "message"),
    [
        ([], 1, "at least one"),
        ([1, math.nan], 1, "entry 1 is nan"),
        ([[1, 2], [3]], 1, "one length"),
        ([1, None], 1, "real number"),
        ([1, 2], "__import__('os')", "finite number"),
        ([1, 2], math.inf, "finite number"),
        ([1, 2], "1e999999999", "limit"),
    ],
)
def test_bad_input(values, h0, message):
    with pytest.raises(el.InputError, match=message):
        el.multiplier(values, h0)
