"""Tests and studies on rounded, huge, long and lazily given samples."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import ergmlab as el
from ergmlab.errors import InputError, LimitError
from ergmlab.exact.tails.pvalue import rejection_chance
from ergmlab.inference.maxent.multiplier import tallied_multipliers

COUNTS = [0, 1, 2, 5, 3, 1, 2, 4, 0, 3]
POISSON = el.Poisson("4/3")
THIRDS = el.Discrete([0, "1/3", "2/3"], ["1/3"] * 3)


@pytest.mark.parametrize("method", ["exact", "monte-carlo"])
def test_floats_stand_for_the_atoms_that_they_round(method):
    whole = el.gof_test([1, 2, 2, 2], el.Discrete([0, 1, 2], ["1/3"] * 3), statistic="multiplier", method=method, rng=1)
    rounded = el.gof_test([1 / 3, 2 / 3, 2 / 3, 2 / 3], THIRDS, statistic="multiplier", method=method, rng=1)
    assert (rounded.multiplier, rounded.pvalue) == (math.inf, whole.pvalue)


@pytest.mark.parametrize("statistic", ["mean", "multiplier"])
@pytest.mark.parametrize("method", ["exact", "monte-carlo"])
def test_rounding_breaks_no_tie_in_a_study(method, statistic):
    laws = THIRDS, el.Discrete([0, 1, 2], ["1/3"] * 3)
    rounded, whole = (el.study(law, law, "edge", 6, 5000, rng=1, method=method, statistic=statistic) for law in laws)
    assert rounded.rejection_rate == whole.rejection_rate


def test_a_printed_test_reads_a_decimal_that_equals_h0_as_equal():
    assert el.printed_test("3.2", [0.3, 0.5], h0=0.3).statistic == math.inf


def test_small_counts_beside_huge_ones_still_decide_a_permutation():
    pooled = [10**18, 1, 2, 0, 2, 3, 5, 10**18]
    as_low = sum(sum(first) <= sum(pooled[:4]) for first in itertools.combinations(pooled, 4))
    assert el.two_sample_test(pooled[:4], pooled[4:], statistic="mean", alternative="less").pvalue == as_low / 70


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.dictionaries(st.integers(-(10**6), 10**6), st.integers(0, 50), min_size=1, max_size=6))
def test_tallied_roots_are_those_of_the_listed_sample(tally):
    h, copies = np.array([*tally, 7]), np.array([*tally.values(), 1])
    expected = float(el.multiplier(np.repeat(h, copies), 0, digits=20))
    assert tallied_multipliers(h.astype(float), copies[None])[0] == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("statistic", ["mean", "multiplier"])
def test_long_samples_of_zeros_and_ones_give_fishers_test(statistic):
    """False alarms: 6e-5 each."""
    a, b = np.arange(100_000) < 30_200, np.arange(100_000) < 30_000
    result = el.two_sample_test(a, b, alternative="greater", statistic=statistic, rng=1)
    assert abs(result.pvalue - stats.hypergeom.sf(30_199, 200_000, 60_200, 100_000)) < 4 * result.stderr


def test_many_distinct_values_get_the_certified_root_and_weights():
    values = np.random.default_rng(1).integers(10**6, size=1500)
    result = el.gof_test(values, 480_000, n_resamples=9, rng=1)
    assert result.multiplier == pytest.approx(float(el.multiplier(values, 480_000, digits=20)), rel=1e-13)
    np.testing.assert_allclose(result.weights, el.maxent_weights(values, 480_000), rtol=1e-12)


@pytest.mark.parametrize("form", [iter, lambda x: dict(enumerate(x)).values(), lambda x: np.array(x, np.float16)])
def test_any_form_of_counts_gives_one_result(form):
    assert el.gof_test(form(COUNTS), POISSON).pvalue == el.gof_test(COUNTS, POISSON).pvalue
    assert el.multiplier(form(COUNTS), 1) == el.multiplier(COUNTS, 1)


def test_a_law_too_wide_for_exact_tails_is_simulated():
    counts, law = [10**12 + 300_000 * k for k in range(-5, 9)], el.Poisson(10**12)
    assert el.gof_test(counts, law, statistic="multiplier", rng=1).method == "monte-carlo"
    low, high = el.gof_test(counts, law).confidence_interval  # a Poisson total is exact at any mean
    assert low < 0 < high
    with pytest.raises(LimitError):
        el.gof_test(counts, law, statistic="multiplier", method="exact")


def test_a_model_caps_the_interval_of_bare_counts():
    assert el.gof_test([10, 10], el.ErdosRenyi(5, 1)).confidence_interval[1] == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda: el.gof_test([10**400, 1], POISSON),
        lambda: el.gof_test(COUNTS, el.Poisson(10**400)),
        lambda: el.two_sample_test([10**400, 1], COUNTS),
        lambda: el.two_sample_test(COUNTS, COUNTS, method="monte-carlo", n_resamples=10**30),
        lambda: el.printed_test("3.2", COUNTS, h0=1, alpha="1e-400"),
        lambda: el.study(POISSON, 10**400, "edge", 3, 3),
    ],
)
def test_numbers_past_a_limit_are_refused(call):
    with pytest.raises(LimitError):
        call()


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
@pytest.mark.parametrize("masses", [("1/2", "1/4", "1/4"), ("98/100", "1/100", "1/100"), ("1/10", "1/10", "4/5")])
def test_the_exact_rate_is_that_of_the_p_values_even_where_infinite_roots_are_common(masses, alternative):
    null, truth = el.Discrete([0, 1, 3], masses), el.Discrete([0, 1, 2, 3], ["1/4"] * 4)
    samples = list(itertools.product(range(4), repeat=3))
    pvalues = {
        key: el.gof_test(key, null, alternative=alternative, statistic="multiplier").pvalue
        for key in {tuple(sorted(x)) for x in samples}
    }
    rejected = sum(pvalues[tuple(sorted(sample))] <= 0.1 for sample in samples)
    assert rejection_chance(truth, null, 3, 0.1, alternative, "multiplier").exact == Fraction(rejected, 64)


def test_a_study_of_several_motifs_has_its_level_and_power():
    """False alarms: below 1e-3."""
    null, motifs = el.ErdosRenyi(6, "1/2"), ["edge", "triangle"]
    size, power = (el.study(x, null, "edge", 10, 40, rng=1, motifs=motifs) for x in (null, el.ErdosRenyi(6, "4/5")))
    assert size.rejection_rate <= 0.2 < 0.6 <= power.rejection_rate
    with pytest.raises(InputError, match="models in place of laws"):
        el.study(POISSON, null, "edge", 10, 40, motifs=motifs)


def test_a_users_test_may_return_a_result_but_not_a_decision():
    def rate(test):
        return el.study(el.Poisson(3), POISSON, "edge", 5, 20, rng=1, test=test).rejection_rate

    assert rate(lambda x: el.gof_test(x, POISSON, statistic="mean")) == rate(
        lambda x: stats.poisson.sf(x.sum() - 1, 20 / 3) * 2 if x.sum() > 7 else 1
    )
    with pytest.raises(InputError, match="must return a p-value"):
        rate(lambda x: bool(x.mean() > 2))


@pytest.mark.parametrize("steps", [[0, 1, 3], [0, 0, 3], [0, 3, 3]])
def test_large_counts_given_as_floats_tie_with_equal_draws(steps):
    law, counts = el.Discrete([10**9, 10**9 + 1, 10**9 + 3], ["1/3"] * 3), 10**9 + np.array(steps)
    whole, floats = (el.gof_test(x, law, method="monte-carlo", rng=1) for x in (counts, counts.astype(float)))
    assert floats.pvalue == whole.pvalue
