import json
import math
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from ergmlab.errors import InputError
from ergmlab.graphs.counting.count import count
from ergmlab.inference.testing.gof import gof_test
from ergmlab.inference.testing.two_sample import two_sample_test
from ergmlab.measures.discrete import Poisson
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM
from ergmlab.sampling.draws import sample
from support import MAXENT, assert_level

pytestmark = pytest.mark.slow

MOTIFS, NULL, MEANS = ["edge", "triangle"], ErdosRenyi(8, "3/10"), ["8.4", "1.512"]
X = np.array(MAXENT["root_vector"]["inputs"]["x"])

gof_by_multiplier = partial(gof_test, statistic="multiplier")


def draw(model, replicates, n, seed, motifs=MOTIFS):
    graphs = sample(model, replicates * n, rng=seed)
    return np.column_stack([count(motif, graphs) for motif in motifs]).reshape(replicates, n, -1)


def scipy_root(h):
    return optimize.root(lambda lam: special.softmax(-h @ lam) @ h, np.zeros(h.shape[1]), tol=1e-13).x


def test_reference_statistic_and_report():
    expected = MAXENT["root_vector"]["expected"]
    result = gof_by_multiplier(X, [5, "3/2"], motifs=MOTIFS, method="chi-square")
    assert result.statistic == pytest.approx(float(expected["Q"]), rel=1e-14)
    assert result.pvalue == pytest.approx(float(expected["chi2_2_pvalue"]), rel=1e-13)
    assert result.weights @ X == pytest.approx([5, 1.5], rel=1e-14)
    assert "asymptotic" in repr(result)
    assert json.loads(json.dumps(result.to_dict()))["effect_size"] == [0.5, 0.25]
    swapped = pd.DataFrame(X[:, ::-1], columns=MOTIFS[::-1])
    assert gof_by_multiplier(swapped, [5, "3/2"], motifs=MOTIFS, method="chi-square").statistic == result.statistic


def test_two_sample_statistics_match_their_definitions():
    a, b = draw(NULL, 1, 40, 1)[0], draw(NULL, 1, 60, 2)[0]
    pooled = np.vstack([a, b])
    d = scipy_root(a - pooled.mean(axis=0)) - scipy_root(b - pooled.mean(axis=0))
    result = two_sample_test(a, b, motifs=MOTIFS, statistic="multiplier", method="chi-square")
    assert result.statistic == pytest.approx(24 * d @ np.cov(pooled.T) @ d, rel=1e-9)
    assert result.multiplier[0] - result.multiplier[1] == pytest.approx(d, rel=1e-9)
    gap, within = a.mean(axis=0) - b.mean(axis=0), np.cov(a.T) / 40 + np.cov(b.T) / 60
    by_mean = two_sample_test(a, b, motifs=MOTIFS, statistic="mean", method="chi-square")
    assert by_mean.statistic == pytest.approx(gap @ np.linalg.solve(within, gap), rel=1e-12)


@pytest.mark.parametrize("n_first", [4, 5])
def test_all_permutations_match_brute_force(n_first):
    pooled = np.vstack([X, X[:2]])

    def welch(first):
        a, b = pooled[list(first)], np.delete(pooled, first, axis=0)
        gap = a.mean(axis=0) - b.mean(axis=0)
        return gap @ np.linalg.solve(np.cov(a.T) / len(a) + np.cov(b.T) / len(b), gap)

    scores = np.array([welch(first) for first in combinations(range(10), n_first)])
    result = two_sample_test(pooled[:n_first], pooled[n_first:], motifs=MOTIFS)
    assert (result.method, result.pvalue) == ("exact", np.mean(scores >= scores[0] - 1e-12))
    assert result.statistic == pytest.approx(scores[0])


def test_monte_carlo_pvalue_matches_a_plain_simulation():
    """The false-alarm rate is 1e-4."""
    data, *replicates = draw(NULL, 1001, 60, 3) - np.array([8.4, 1.512])
    observed, *others = (60 * np.var(h @ scipy_root(h), ddof=1) for h in (data, *replicates))
    result = gof_by_multiplier(np.rint(data + np.array([8.4, 1.512])), NULL, motifs=MOTIFS, rng=4)
    assert result.statistic == pytest.approx(observed)
    assert abs(result.pvalue - np.mean(np.array(others) >= observed)) < 3.9 * math.sqrt(11) * result.stderr
    assert (
        gof_by_multiplier(np.rint(data + np.array([8.4, 1.512])), NULL, motifs=MOTIFS, rng=result.seed).pvalue
        == result.pvalue
    )


@pytest.mark.parametrize(("n", "statistic"), [(4, "multiplier"), (20, "multiplier"), (50, "multiplier"), (10, "mean")])
def test_level_under_a_model(n, statistic):
    """The whole law of the p-value is uniform, at a false-alarm rate of 1e-4."""
    rng = np.random.default_rng(n)
    options = {"statistic": statistic, "rng": rng, "n_resamples": 39}
    pvalues = [gof_test(x, NULL, motifs=MOTIFS, **options).pvalue for x in draw(NULL, 200, n, rng)]
    assert_level(pvalues)
    assert stats.kstest(np.array(pvalues) - rng.random(200) / 40, "uniform").pvalue > 1e-4


@pytest.mark.parametrize("n_vertices", [6, 12])
def test_level_under_an_ergm_with_exact_or_estimated_means(n_vertices):
    model, rng = ERGM({"edge": -0.35, "triangle": 0.25}, n_vertices), np.random.default_rng(11)
    samples = draw(model, 100, 15, rng)
    results = [gof_test(x, model, motifs=MOTIFS, rng=rng, n_resamples=19) for x in samples]
    assert_level([result.pvalue for result in results])
    assert ("separate run" in repr(results[0])) == (n_vertices == 12)
    assert results[0].h0 == pytest.approx(samples.mean(axis=(0, 1)), rel=0.2)
    assert gof_test(samples[0] + [0, 4], model, motifs=MOTIFS, rng=1, n_resamples=199).pvalue < 0.05


def test_level_of_two_samples_and_of_the_bootstrap():
    rng = np.random.default_rng(6)
    samples, options = draw(NULL, 200, 60, rng), {"rng": rng, "n_resamples": 39}
    assert_level([two_sample_test(x[:20], x[20:], motifs=MOTIFS, **options).pvalue for x in samples])
    results = [gof_test(x, MEANS, motifs=MOTIFS, **options) for x in samples]
    assert sum(result.method == "bootstrap" for result in results) > 190
    assert_level([result.pvalue or 1 for result in results])


@pytest.mark.parametrize("n", [3, 30])
def test_a_sample_with_no_root_is_most_extreme(n):
    far = sample(ErdosRenyi(8, "4/5"), n, rng=7)
    result = gof_by_multiplier(far, NULL, motifs=MOTIFS, rng=8, n_resamples=999)
    assert (result.statistic, result.pvalue, result.weights, result.multiplier) == (math.inf, 0.001, None, None)
    assert "outside the convex hull" in result.notes[0]
    assert gof_by_multiplier(far, NULL, motifs=MOTIFS, method="chi-square").pvalue is None
    bound = gof_by_multiplier(far, MEANS, motifs=MOTIFS)
    assert bound.method == "bound"
    assert 0 < bound.pvalue < 0.01
    assert gof_test(np.zeros((n, 2)), MEANS, motifs=MOTIFS).pvalue is None


def test_a_rare_motif_does_not_cost_the_test_its_power():
    """Most null samples hold no K4 and so have no root, while these data have one."""
    motifs = ["edge", "K4"]
    data = draw(ErdosRenyi(8, "1/5"), 1, 30, 9, motifs)[0]
    data[:6, 1] = 1
    result = gof_by_multiplier(data, ErdosRenyi(8, "1/5"), motifs=motifs, rng=1, n_resamples=999)
    assert math.isfinite(result.statistic)
    assert result.pvalue < 0.01


def test_constant_and_collinear_motifs_are_named_and_change_nothing():
    a, b = draw(NULL, 2, 30, 10)
    wide = [np.column_stack([x, 2 * x[:, 0], np.full(30, 7)]) for x in (a, b)]
    plain, result = (
        two_sample_test(a, b, motifs=MOTIFS, rng=1, n_resamples=499),
        two_sample_test(*wide, motifs=[*MOTIFS, "star2", "K4"], rng=1, n_resamples=499),
    )
    assert (result.statistic, result.pvalue, result.df) == (plain.statistic, plain.pvalue, 2)
    assert "star2 is collinear: every graph has -2 edge + star2 = 0" in repr(result)
    assert "K4 is constant" in repr(result)
    assert two_sample_test([[1, 1]] * 3, [[1, 1]] * 2, motifs=MOTIFS).pvalue == 1


@pytest.mark.parametrize(
    ("data", "null", "options", "message"),
    [
        (X, NULL, {"alternative": "greater"}, "no direction"),
        (X, NULL, {"method": "bootstrap"}, "method"),
        (X, [5, 1.5], {"method": "bootstrap"}, "10 values on each side"),
        (X, Poisson(1), {}, "law of one count"),
        (X, 5, {}, "2 numbers"),
        (X.T, NULL, {}, r"\[n_samples, 2\]"),
        (X * 10, NULL, {}, "impossible"),
        (np.zeros((3, 5, 5)), NULL, {}, "8 vertices"),
    ],
)
def test_bad_input(data, null, options, message):
    with pytest.raises(InputError, match=message):
        gof_test(data, null, motifs=MOTIFS, **options)
