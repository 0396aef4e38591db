"""Tails, critical values, power and p-values against reference values, closed forms and simulation."""

import json
import math
import subprocess
import sys
from fractions import Fraction
from itertools import combinations

import mpmath
import numpy as np
import pytest
from scipy import stats

from ergmlab.errors import InputError, LimitError
from ergmlab.exact.tails.power import power
from ergmlab.exact.tails.probability import tail_probability
from ergmlab.exact.tails.pvalue import exact_pvalue
from ergmlab.inference.critical.critical_value import critical_value
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete, Geometric, Poisson
from support import MAXENT, assert_digits

SPARSE = Poisson("4/3")


def case(name):
    return MAXENT[name]["inputs"], MAXENT[name]["expected"]


def assert_encloses(result, expected, width):
    low, high = result.bounds
    assert low <= mpmath.mpf(expected) <= high
    assert low <= result.value <= high
    assert high - low <= width * high


def law_of(graphs_by_count):
    total = sum(graphs_by_count.values())
    return Discrete(list(graphs_by_count), [Fraction(graphs, total) for graphs in graphs_by_count.values()])


def test_sizes_of_the_printed_test_at_small_n():
    inputs, expected = case("test32_size_exact")
    columns = (inputs["rows"], expected["threshold"], expected["size"], expected["prob_lambda_plus_inf"])
    for row, threshold, size, infinite in zip(*columns, strict=True):
        tail = tail_probability(Poisson(row["mu0"]), row["n"], threshold)
        assert_encloses(tail, size, 1e-9)
        assert_digits(tail.value, size, 12)
        assert_encloses(tail_probability(Poisson(row["mu0"]), row["n"], 1e300), infinite, 1e-14)


def test_sizes_of_the_printed_test_at_large_n():
    inputs, expected = case("test32_size_bracket")
    for row, (low, high) in zip(inputs["rows"], expected["size_bracket"], strict=True):
        threshold = stats.norm.isf(0.05) / math.sqrt(Fraction(row["mu0"]) * row["n"])
        bounds = tail_probability(Poisson(row["mu0"]), row["n"], threshold).bounds
        assert max(bounds[0], float(low)) <= min(bounds[1], float(high))
        assert bounds[1] - bounds[0] < 1e-5


@pytest.mark.parametrize("name", ["critical_poisson_4_3_n10", "critical_poisson_1_6_n20"])
def test_small_critical_values_are_the_root_of_a_sample(name):
    inputs, expected = case(name)
    law, n = Poisson(inputs["mu0"]), inputs["n"]
    cut = critical_value(law, n)
    assert_encloses(cut, expected["critical_value"], 1e-13)
    assert_digits(cut.size, expected["prob_greater"], 12)
    assert [value for value, count in cut.sample.items() for _ in range(count)] == expected["atom_sample"]
    assert_encloses(tail_probability(law, n, cut.value), expected["prob_greater"], 1e-9)
    pvalue = exact_pvalue(law, expected["atom_sample"], law.mean, "greater")
    assert_encloses(pvalue, expected["prob_greater_or_equal"], 1e-9)


def test_large_critical_values_meet_the_reference_brackets():
    inputs, expected = case("critical_poisson_bracket")
    for n, (low, high) in zip(inputs["n"], expected["critical_bracket"], strict=True):
        cut = critical_value(SPARSE, n)
        assert max(cut.bounds[0], float(low)) <= min(cut.bounds[1], float(high))
        assert cut.bounds[1] - cut.bounds[0] < float(high) - float(low)
        assert 0.0499 < cut.size <= tail_probability(SPARSE, n, cut.value).bounds[1] <= 0.05


def test_power_of_both_statistics():
    inputs, expected = case("power_multiplier_vs_sum")
    for statistic, key in (("multiplier", "multiplier"), ("mean", "sum")):
        for mu, value in zip(inputs["mu"], expected[f"{key}_power"], strict=True):
            result = power(Poisson(mu), SPARSE, 10, statistic=statistic)
            assert_encloses(result, value, 1e-3)
            assert_digits(result.value, value, 9)
            assert_digits(result.critical.size, expected[f"{key}_size"], 11)


def test_reference_pvalues():
    inputs, expected = case("pvalue_exact_poisson")
    for statistic, key in (("multiplier", "exact"), ("mean", "sum_test")):
        assert_encloses(exact_pvalue(SPARSE, inputs["x"], SPARSE.mean, "greater", statistic), expected[key], 1e-9)


def test_triangles_on_five_vertices_give_fractions():
    inputs, expected = case("tails_exact_graph_law")
    law = law_of(inputs["graphs_by_triangle_count"])
    assert_digits(tail_probability(law, 10, 0.4).exact, expected["prob_greater_than_0.4"])
    assert_digits(tail_probability(law, 10, -0.4, alternative="less").exact, expected["prob_less_than_-0.4"])
    assert_digits(1 - tail_probability(law, 10, -math.inf).exact, expected["prob_minus_inf"])


def test_least_total_of_triangles_on_six_vertices():
    masks = np.arange(1 << 15)
    bit = {pair: 1 << i for i, pair in enumerate(combinations(range(6), 2))}
    triples = [sum(bit[pair] for pair in combinations(triple, 2)) for triple in combinations(range(6), 3)]
    law = law_of(dict(enumerate(np.bincount(sum(masks & triple == triple for triple in triples)).tolist())))
    one, ten = (critical_value(law, n, statistic="mean") for n in (1, 10))
    assert (one.total, one.exact_size) == (8, Fraction(1197, 32768))
    assert (ten.total, ten.value, round(ten.size, 6), round(ten.normal_size, 6)) == (38, 3.7, 0.049071, 0.061992)


@pytest.mark.parametrize(
    ("mu", "n", "z"),
    [("4/3", 1000, 12), ("4/3", 1000, 33), ("4/3", 1000, -27), ("1e-3", 10**6, 2), ("1e-3", 7, 900), (10**4, 100, -3)],
)
def test_poisson_totals_keep_their_relative_accuracy(mu, n, z):
    mean = Fraction(mu) * n
    total = round(mean + z * math.sqrt(mean))
    terms = range(total + 1, total + 20_000) if z > 0 else range(max(0, total - 20_000), total)
    expected = np.exp(np.logaddexp.reduce(stats.poisson.logpmf(terms, float(mean))))
    tail = tail_probability(Poisson(mu), n, Fraction(total, n), None, "greater" if z > 0 else "less", "mean")
    assert tail.value == pytest.approx(expected, rel=1e-8, abs=0)
    assert tail.bounds[1] - tail.bounds[0] < 1e-6 * tail.value


@pytest.mark.parametrize(("n", "c"), [(10**6, 0.004), (10**4, 0.5), (4000, 1.5), (50, -0.2)])
def test_two_point_multiplier_is_a_binomial_tail(n, c):
    # With k ones, the multiplier at h0 = 1/3 is log(2 k / (n - k)).
    expected = stats.binom.sf(math.floor(n / (1 + 2 * math.exp(-c))), n, 1 / 3)
    tail = tail_probability(Bernoulli("1/3"), n, c)
    assert tail.value == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "total"), [(1000, 3200), (1000, 8000), (10**6, 3_004_000), (3, 500)])
def test_geometric_totals_are_negative_binomial(n, total):
    tail = tail_probability(Geometric("1/4"), n, Fraction(total, n), statistic="mean")
    assert tail.value == pytest.approx(stats.nbinom.sf(total, n, 0.25), rel=1e-8, abs=0)
    assert tail.bounds[1] - tail.bounds[0] < 1e-5 * tail.value


def test_a_total_that_rests_on_the_count_of_a_huge_value():
    # The mean is 1e6 + 9.4905, so with exactly one huge value the other 999 decide, by a total above 9490.5.
    law = Discrete([*range(20), 10**9], [Fraction(999, 20_000)] * 20 + [Fraction(1, 1000)])
    expected = stats.binom.sf(1, 1000, 1e-3) + stats.binom.pmf(1, 1000, 1e-3) / 2
    assert_encloses(tail_probability(law, 1000, law.mean, statistic="mean"), expected, 1e-4)


def test_a_tail_that_rests_on_one_rare_count():
    # One count above 30 outweighs all the others unless one of them is nearly as rare.
    tail = tail_probability(Geometric("1/2"), 1000, -1, h0=30)
    assert tail.value == pytest.approx(1000 / 2**31, rel=1e-4)
    assert tail.bounds[1] - tail.bounds[0] < 1e-4 * tail.value


def test_a_tail_below_the_floats_is_not_called_zero():
    for statistic, threshold in (("multiplier", 2), ("mean", 9)):
        low, high = tail_probability(SPARSE, 10_000, threshold, statistic=statistic).bounds
        assert low == 0 < high < 1e-290
    assert tail_probability(SPARSE, 10, 0, alternative="less", statistic="mean").bounds == (0, 0)


@pytest.mark.parametrize(
    ("law", "n", "threshold", "h0", "alternative"),
    [
        (SPARSE, 10, -0.45, None, "less"),
        (Poisson(1), 30, -0.1, None, "greater"),
        (Geometric("1/4"), 40, -0.12, None, "less"),
        (Geometric("1/2"), 60, -0.3, 4, "greater"),
        (Poisson(10**4), 12, 0.004, None, "greater"),
        (Binomial(1000, "1/7"), 25, 0.02, 142, "greater"),
    ],
)
def test_simulation_agrees(law, n, threshold, h0, alternative):
    """A case fails by chance with probability 1e-6."""
    h = law.sample((50_000, n), rng=5) - float(law.mean if h0 is None else h0)
    sums = (h * np.exp(-threshold * h)).sum(axis=1)
    hits = int((sums > 0).sum() if alternative == "greater" else (sums < 0).sum())
    tail = tail_probability(law, n, threshold, h0, alternative)
    assert stats.binomtest(hits, len(sums), tail.value).pvalue > 1e-6
    assert tail.bounds[1] - tail.bounds[0] < 1e-4


def test_infinite_and_degenerate_critical_values():
    cut = critical_value(SPARSE, 2)
    assert (cut.value, cut.size, cut.bounds) == (math.inf, 0, (math.inf, math.inf))
    assert critical_value(SPARSE, 3, alternative="less").value == -math.inf
    assert critical_value(SPARSE, 20, h0=-1).value == math.inf
    assert critical_value(SPARSE, 20, h0=40).value == -math.inf
    for statistic, value in (("multiplier", 0), ("mean", 3)):
        cut = critical_value(Discrete([3], [1]), 5, alternative="two-sided", statistic=statistic)
        assert (cut.value, cut.size) == ((value, value), 0)


def test_a_size_that_equals_alpha_is_attained():
    cut = critical_value(Bernoulli("1/2"), 5, "1/32")
    assert (cut.exact_size, cut.sample) == (Fraction(1, 32), {0: 1, 1: 4})
    assert critical_value(Bernoulli("1/2"), 5, "6/32", statistic="mean").total == 4


def test_a_level_near_one_is_resolved():
    cut = critical_value(SPARSE, 100, "0.999999")
    assert cut.bounds[1] - cut.bounds[0] < 1e-3 * abs(cut.value)


def test_a_small_pvalue_at_minus_infinity_keeps_its_digits():
    law = Discrete([-3, 0, 2], [1 - Fraction(1, 10**30), Fraction(1, 2 * 10**30), Fraction(1, 2 * 10**30)])
    assert exact_pvalue(law, [0] * 500, Fraction(1), "greater").value == pytest.approx(250e-30, rel=1e-12, abs=0)


def test_two_sided_is_each_tail_at_half_the_level():
    pair = critical_value(SPARSE, 12, 0.1, alternative="two-sided")
    lower, upper = (critical_value(SPARSE, 12, alternative=side) for side in ("less", "greater"))
    assert (pair.value, pair.bounds) == ((lower.value, upper.value), (lower.bounds, upper.bounds))
    assert pair.size == pytest.approx(lower.size + upper.size)
    assert tail_probability(SPARSE, 12, pair.value, alternative="two-sided").value == pair.size
    assert json.loads(json.dumps(pair.to_dict()))["normal_value"] == list(pair.normal_value)
    assert f"multiplier < {lower.value!r} or multiplier > {upper.value!r}" in repr(pair)


def test_normal_approximation_away_from_the_mean():
    mu, h0, n = 2, 1, 400
    excess = (mu - h0) ** 2 / mu
    expected = math.log(mu / h0) + stats.norm.isf(0.05) * math.sqrt((1 + excess) * math.exp(excess) / mu / n)
    assert critical_value(Poisson(mu), n, h0=h0).normal_value == pytest.approx(expected, rel=1e-10)
    assert critical_value(Geometric("1/2"), 4, h0=5).normal_value is None  # its variance is infinite


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tail_probability(1.5, 10, 0), InputError, "must be discrete"),
        (lambda: tail_probability(SPARSE, 0, 0), InputError, "at least 1"),
        (lambda: tail_probability(SPARSE, 10, math.nan), InputError, "finite number"),
        (lambda: tail_probability(SPARSE, 10, 0.3, alternative="two-sided"), InputError, "a pair"),
        (lambda: tail_probability(SPARSE, 10, 0.3, statistic="median"), InputError, "statistic"),
        (lambda: critical_value(SPARSE, 10, alpha=5), InputError, "between 0 and 1"),
        (lambda: critical_value(SPARSE, 10, alpha="1e-400"), LimitError, "limit"),
        (lambda: critical_value(SPARSE, 10**12), LimitError, "limit"),
        (lambda: critical_value(Poisson(10**15), 10), LimitError, "spreads over"),
        (lambda: tail_probability(Discrete([0, 10**400], [0.5, 0.5]), 3, 1), LimitError, "rescale"),
    ],
)
def test_bad_input_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_slow_libraries_stay_unloaded():
    script = (
        "import sys, ergmlab as el; repr(el.critical_value(el.Poisson('4/3'), 5));"
        "assert not {'sympy', 'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("threshold", ["+-inf", "--inf"])
def test_an_infinite_threshold_has_one_sign_at_most(threshold):
    with pytest.raises(InputError, match="threshold"):
        tail_probability(Poisson(2), 5, threshold)
