"""Level checks are seeded; each has a false-alarm rate of at most 1e-4."""

import json
import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ergmlab as el
from support import DATA, assert_level, needs_data

samples = st.lists(st.integers(0, 6), min_size=1, max_size=5)


@given(samples, samples, st.sampled_from([1, Fraction(1, 10), 10**30]))
def test_multiplier_against_listing_every_split(a, b, scale):
    pooled, h0 = a + b, Fraction(sum(a + b), len(a + b))

    def rank(first):
        second = [x for i, x in enumerate(pooled) if i not in first]
        gap = el.multiplier([pooled[i] for i in first], h0) - el.multiplier(second, h0)
        return round(gap, 10), -sum(second) * math.isinf(gap)

    ranks = [rank(first) for first in combinations(range(len(pooled)), len(a))]
    result = el.two_sample_test(
        [x * scale for x in a], [x * scale for x in b], alternative="greater", statistic="multiplier"
    )
    assert result.pvalue == sum(other >= ranks[0] for other in ranks) / len(ranks)
    assert result.statistic * scale == pytest.approx(ranks[0][0], abs=1e-9)


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
def test_mean_against_scipy(alternative):
    a, b = np.random.default_rng(0).gamma(2, size=(2, 7))
    expected = stats.permutation_test((a, b), lambda x, y: x.mean() - y.mean(), alternative=alternative).pvalue
    assert el.two_sample_test(a, b, alternative=alternative, statistic="mean").pvalue == pytest.approx(expected)


def test_tied_samples_of_any_size_are_exact():
    result = el.two_sample_test([0] * 150 + [1] * 50, [0] * 270 + [1] * 30, alternative="greater")
    assert result.method == "exact"
    assert result.pvalue == pytest.approx(stats.hypergeom.sf(49, 500, 80, 200), rel=1e-12)


@pytest.mark.parametrize("statistic", ["multiplier", "mean"])
def test_random_permutations_agree_with_all_of_them(statistic):
    a, b = np.random.default_rng(1).poisson([[3], [4]], (2, 25))
    exact = el.two_sample_test(a, b, statistic=statistic, method="exact")
    simulated = el.two_sample_test(a, b, statistic=statistic, method="monte-carlo", rng=0)
    assert abs(simulated.pvalue - exact.pvalue) < 4 * simulated.stderr


@pytest.mark.parametrize("n_samples", [5, 20, 200])
@pytest.mark.parametrize("model", [el.ErdosRenyi(30, "1/15"), el.ErdosRenyi(20, "1/2")], ids=["sparse", "dense"])
def test_level(model, n_samples):
    rng = np.random.default_rng(n_samples)
    batch = el.count("triangle", el.sample(model, 300 * n_samples, rng=rng)).reshape(150, 2, -1)
    assert_level([el.two_sample_test(a, b, n_resamples=199, rng=rng).pvalue for a, b in batch])


def test_no_replicate_as_extreme_is_not_zero():
    result = el.two_sample_test(
        range(100, 140), range(40), alternative="greater", statistic="multiplier", n_resamples=999, rng=0
    )
    assert (result.statistic, result.pvalue) == (math.inf, 1 / 1000)


def test_constant_samples():
    result = el.two_sample_test([0, 0, 0], [0, 0])
    assert (result.statistic, result.pvalue) == (0, 1)
    assert result.confidence_interval[0] < 0 < result.confidence_interval[1]


def test_graphs_of_different_sizes_need_a_rule():
    small, large = ([1 - np.eye(n)] * 4 for n in (4, 6))
    with pytest.raises(el.InputError, match="4 vertices; against 6 vertices"):
        el.two_sample_test(small, large)
    assert el.two_sample_test(small, large, sizes="normalize").pvalue == 1
    assert el.two_sample_test(small, large, sizes="ignore").pvalue == 2 / 70


@needs_data
def test_all_pairs_of_mouse_strains():
    facts = json.loads((DATA / "facts.json").read_text())["mice"]
    for pair, expected in facts["exact_two_sided_permutation_p_mean_triangles"].items():
        a, b = ([m["triangles"] for m in facts["per_graph"] if m["genotype"] == name] for name in pair.split(" vs "))
        assert el.two_sample_test(a, b, statistic="mean").pvalue == float(Fraction(expected))
