"""Level checks are seeded; each has a false-alarm rate of at most 1e-4."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

import ergmlab as el
from support import DATA, MAXENT, assert_digits, assert_level, needs_data

ALTERNATIVES = ["greater", "less", "two-sided"]


def test_reference_pvalues():
    case = MAXENT["pvalue_exact_poisson"]
    counts, expected = case["inputs"]["x"], case["expected"]
    for statistic, name in [("multiplier", "exact"), ("mean", "sum_test")]:
        result = el.gof_test(counts, el.Poisson("4/3"), alternative="greater", statistic=statistic)
        assert result.method == "exact"
        assert_digits(result.pvalue, expected[name], 9)
    assert_digits(el.gof_test(counts, el.Poisson("4/3")).multiplier, expected["lambda_hat"], 15)


@pytest.mark.parametrize("h0_is_an_atom", [True, False])
@pytest.mark.parametrize("statistic", ["multiplier", "mean"])
def test_every_sample_of_a_small_law_against_brute_force(statistic, h0_is_an_atom):
    chances = dict(zip([0, 1, 2, 5], map(Fraction, ["9/20", "3/10", "1/6", "1/12"]), strict=True))
    if h0_is_an_atom:
        chances = dict(zip([0, 1, 2, 5], map(Fraction, ["1/2", "1/5", "7/30", "1/15"]), strict=True))
    law = el.Discrete(list(chances), list(chances.values()))
    assert (law.mean == 1) == h0_is_an_atom

    def rank(sample):
        root = el.multiplier(sample, law.mean)
        return (sum(sample),) if statistic == "mean" else (round(root, 10), sum(sample) * math.isinf(root))

    ranked = [(rank(sample), math.prod(map(chances.get, sample))) for sample in product(chances, repeat=3)]
    for sample in {tuple(sorted(sample)) for sample in product(chances, repeat=3)}:
        greater = float(sum(chance for other, chance in ranked if other >= rank(sample)))
        less = float(sum(chance for other, chance in ranked if other <= rank(sample)))
        for alternative, expected in zip(ALTERNATIVES, [greater, less, min(1, 2 * min(greater, less))], strict=True):
            options = {"alternative": alternative, "statistic": statistic}
            assert el.gof_test(sample, law, **options).pvalue == pytest.approx(expected, rel=1e-9)
            simulated = el.gof_test(sample, law, method="monte-carlo", rng=1, **options)
            assert abs(simulated.pvalue - expected) <= 5 * simulated.stderr + 1e-3


@pytest.mark.parametrize("n_samples", [5, 20, 200])
@pytest.mark.parametrize("model", [el.ErdosRenyi(30, "1/15"), el.ErdosRenyi(12, "1/2")], ids=["sparse", "dense"])
def test_level_under_a_model(model, n_samples):
    rng = np.random.default_rng(n_samples)
    batch = el.count("triangle", el.sample(model, 200 * n_samples, rng=rng)).reshape(200, -1)
    assert_level([el.gof_test(counts, model, n_resamples=39, rng=rng).pvalue for counts in batch])


@pytest.mark.parametrize("alternative", ["greater", "less"])
@pytest.mark.parametrize("n_samples", [10, 50])
def test_level_with_only_a_mean(n_samples, alternative):
    rng, law = np.random.default_rng(3), el.count_law("triangle", el.ErdosRenyi(8, 0.3))
    options = {"alternative": alternative, "n_resamples": 199, "rng": rng}
    pvalues = [el.gof_test(counts, law.mean, **options).pvalue for counts in law.sample((600, n_samples), rng)]
    assert_level([1 if p is None else p for p in pvalues])


def test_a_mean_alone_gives_a_pvalue_on_ordinary_samples_and_finds_a_shift():
    rng = np.random.default_rng(4)
    results = [el.gof_test(counts, "4/3", n_resamples=99, rng=rng) for counts in rng.poisson(4 / 3, (100, 100))]
    assert {result.method for result in results} == {"bootstrap"}
    assert el.gof_test(rng.poisson(2, 100), "4/3", rng=rng).pvalue < 0.01


@pytest.mark.parametrize("rare", [Fraction(1, 50), Fraction(1, 3), Fraction(9, 10)])
def test_the_bound_is_valid_on_the_least_favourable_laws(rare):
    """Two-point laws at the ends of the range make Markov's inequality tight."""
    graphs, n = [np.zeros((3, 3)), 1 - np.eye(3)], 8
    for alternative in ALTERNATIVES:
        samples = [[graphs[i < k] for i in range(n)] for k in range(n + 1)]
        pvalues = np.array([el.gof_test(sample, rare, alternative=alternative).pvalue for sample in samples])
        chances = stats.binom.pmf(np.arange(n + 1), n, float(rare))
        assert all(chances[pvalues <= level].sum() <= level for level in pvalues[pvalues < 1])
    assert pvalues.min() < 0.01


def test_no_pvalue_when_none_is_valid():
    result = el.gof_test([0] * 50, 1, statistic="multiplier")
    assert (result.pvalue, result.statistic, result.weights) == (None, -math.inf, None)
    assert "no upper limit" in repr(result)


@pytest.mark.parametrize("null", [el.Poisson(2), el.ErdosRenyi(30, "1/15"), 2])
def test_an_infinite_multiplier_is_an_ordinary_outcome(null):
    result = el.gof_test([300, 400, 500] * 30, null, statistic="multiplier", n_resamples=999, rng=0)
    assert result.statistic == math.inf
    assert 0 < result.pvalue <= 2 / 1000
    assert "outside the range" in repr(result)


def test_counts_past_64_bits():
    model = el.ErdosRenyi(3000, "1/2")
    mean = int(el.count_moments("star7", 3000, "1/2").mean)
    assert mean > 2**64
    assert el.gof_test([mean, mean + 1], model, "star7", n_resamples=3, rng=0).pvalue >= 0.5


@pytest.mark.parametrize(("law", "n"), [(el.Poisson("1/6"), 20), (el.Poisson("4/3"), 5), (el.Poisson(40), 30)])
def test_interval_covers_the_true_effect(law, n):
    batch = law.sample((500, n), rng=1)
    intervals = np.array([el.gof_test(counts, law.mean, method="bound").confidence_interval for counts in batch])
    misses = int(((intervals[:, 0] > 0) | (intervals[:, 1] < 0)).sum())
    assert stats.binom.sf(misses - 1, 500, 0.05) > 1e-4
    if law.mean == 40:
        assert np.diff(intervals).mean() < 1.15 * 2 * 1.96 * math.sqrt(40 / 30)


def test_the_reported_seed_repeats_the_run():
    first = el.gof_test([1, 2, 4], el.ErdosRenyi(22, 0.1))
    assert el.gof_test([1, 2, 4], el.ErdosRenyi(22, 0.1), rng=first.seed).to_dict() == first.to_dict()


@needs_data
def test_devils_against_erdos_renyi():
    result = el.gof_test(el.read_graphs(DATA / "animals" / "devils"), el.ErdosRenyi(22, "1/10"), rng=0)
    assert (result.h0, round(result.multiplier, 12), result.pvalue) == (1.54, 0.400092284208, 0.0002)
    assert "independent" in repr(result)
    assert result.weights @ [15, 2, 27, 3, 9, 13, 17, 5, 8, 2, 1, 0] == pytest.approx(1.54)


@pytest.mark.parametrize(
    ("data", "null", "options", "message"),
    [
        ([np.zeros((4, 4))], el.ErdosRenyi(5, 0.5), {}, "graphs of 5 vertices, but these have 4"),
        ([np.zeros((4, 4)), np.zeros((6, 6))], 1, {}, "4, 6 vertices.*normalize"),
        ([11], el.ErdosRenyi(5, 0.5), {}, "impossible"),
        ([0.5], el.Poisson(1), {}, "impossible"),
        ([1, 2], -1, {}, "cannot be -1"),
        ([], 1, {}, "at least one"),
        ([1, 2], el.Poisson(1), {"method": "bootstrap"}, "method must be"),
        ([1, 2], 1, {"method": "bootstrap"}, "each side"),
        ([1, 2], 1, {"alternative": "upper"}, "alternative"),
        ([1, 2], 1, {"motif": "nonsense", "motifs": ["triangle"]}, "not both"),
        ([1, 2], 1, {"motif": "edge", "motifs": ["triangle"]}, "not both"),
        ([1, 2], 1, {"method": "chi-square", "alternative": "less"}, "no direction"),
        ([1, 2], 1, {"sizes": "per-vertex"}, "needs graphs"),
        ([1, 2], el.ErdosRenyi(30, 0.1), {"method": "exact"}, "vertices"),
    ],
)
def test_bad_input(data, null, options, message):
    with pytest.raises(el.InputError, match=message):
        el.gof_test(data, null, **options)
