"""Simulated sizes are seeded and allowed four standard errors: a false-alarm rate of 6e-5 each."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import ergmlab as el
from ergmlab.inference.maxent.printed_rules import fixed_size_rule, sparse_rule
from support import MAXENT, assert_digits


def test_reference_test_31():
    expected = MAXENT["test31_small"]["expected"]
    result = el.printed_test("3.1", [0, 1, 2, 5], h0=1)
    assert_digits(result.statistic, expected["lambda_hat"], 14)
    assert_digits(result.threshold, expected["threshold"], 14)
    assert result.reject is True
    empirical = el.Discrete([0, 1, 2, 5], ["1/4"] * 4)
    assert_digits(el.multiplier_limit(empirical, 1, digits=30).variance, expected["sandwich_variance"])


def test_reference_thresholds_of_test_32():
    case = MAXENT["test32_size_exact"]
    for row, threshold in zip(case["inputs"]["rows"], case["expected"]["threshold"], strict=True):
        assert_digits(el.printed_test("3.2", [1] * row["n"], h0=row["mu0"]).threshold, threshold, 14)
    assert el.printed_test(3.2, [0, 3], c=2).h0 == 4 / 3


def test_reference_test_33():
    inputs, expected = MAXENT["test33_small"]["inputs"], MAXENT["test33_small"]["expected"]
    result = el.printed_test("3.3", inputs["x"], inputs["y"], h0="4/3")
    sigma = result.threshold / stats.norm.isf(0.025)
    assert_digits(sigma, expected["sigma_hat"], 14)
    assert_digits(result.statistic / sigma, expected["z_statistic"], 14)
    assert result.reject is False


def assert_size(rejections, size, stderr):
    size = float(size)
    assert abs(rejections.mean() - size) < 4 * math.hypot(float(stderr), math.sqrt(size / len(rejections)))


def test_reference_sizes_of_test_31():
    case = MAXENT["test31_size"]
    for row, *expected in zip(case["inputs"]["rows"], *case["expected"].values(), strict=True):
        law = el.Poisson("4/3") if "Poisson" in row["law"] else el.count_law("triangle", el.ErdosRenyi(8, "3/10"))
        batch = law.sample((50_000, row["n"]), rng=row["n"])
        assert_size(fixed_size_rule(batch, h0=law.mean, alpha=0.05).reject, *expected)


def test_reference_sizes_of_test_32_on_graphs():
    case, batches = MAXENT["test32_size_real_graphs"], {}
    for m, replicates in [(50, 4000), (200, 1000)]:
        graphs = el.sample(el.ErdosRenyi(m, Fraction(2, m)), 100 * replicates, rng=m)
        batches[m] = el.count("triangle", graphs).reshape(-1, 100)
    for row, *expected in zip(case["inputs"]["rows"], *case["expected"].values(), strict=True):
        assert_size(sparse_rule(batches[row["m"]], h0=Fraction(row["h0"]), alpha=0.05).reject, *expected)


@pytest.mark.parametrize(
    ("number", "samples"), [("3.1", [[5, 5, 5]]), ("3.3", [[2, 3], [4, 5]]), ("3.3", [[2, 3], [0, 5]])]
)
def test_degenerate_samples_do_not_reject_and_say_why(number, samples):
    result = el.printed_test(number, *samples, h0=1)
    assert not result.reject
    assert not np.isnan(result.statistic)
    assert "cannot reject" in result.note


@pytest.mark.parametrize(
    ("number", "samples", "constants"),
    [("3.9", [[1]], {"h0": 1}), ("3.1", [[1, 2]], {}), ("3.3", [[1]], {"h0": 1}), ("3.2", [[1]], {"h0": 0})],
)
def test_bad_input(number, samples, constants):
    with pytest.raises(el.InputError):
        el.printed_test(number, *samples, **constants)


def test_dense_tests_scale_the_multiplier():
    first, second = (el.sample(el.ErdosRenyi(9, p), 60, rng=1) for p in (0.45, 0.55))
    h0 = math.comb(9, 4) * Fraction(4, 5) ** 4  # the printed centring, a third of the mean in G(9, 4/5)
    roots = [81 * el.multiplier(el.count("C4", graphs), h0) for graphs in (first, second)]
    lower = el.printed_test("3.4", first, motif="C4", h0=h0, c=4)
    assert (lower.statistic, lower.threshold, lower.reject) == (pytest.approx(roots[0]), -0.25, True)
    assert not el.printed_test("3.4", el.count("C4", second), motif="C4", n_vertices=9, h0=20, c=4).reject
    both = el.printed_test("3.5", first, second, motif="C4", epsilon=0.2, c=2)
    assert (both.statistic, both.threshold) == (pytest.approx(roots[1] - roots[0]), 2 / 81)


def test_test_35_is_undefined_far_from_its_centring():
    first, second = (el.sample(el.ErdosRenyi(20, 0.5), 50, rng=seed) for seed in (1, 2))
    result = el.printed_test("3.5", first, second, epsilon=0.1, c=1)
    assert (result.reject, "inf - inf" in result.note) == (False, True)
    with pytest.raises(el.InputError, match="n_vertices="):
        el.printed_test("3.5", [1], [2], epsilon=0.1, c=1)
