"""The score test of a fitted model, and the reference values behind the ledger's entries on estimation."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import ergmlab as el
from ergmlab.inference.fitting.score import score_test
from ergmlab_derivations.ledger.maxent.lagrange_multiplier import normal_statistic, s2, z
from ergmlab_derivations.ledger.weighted.estimation import proxy_limit
from support import MAXENT, WEIGHTED, assert_level


def test_printed_statistic_has_the_reference_size():
    case = MAXENT["lm_wrong_inverse"]
    for variance, size in zip((0.25, 1, 4), case["expected"]["size_as_printed"], strict=True):
        factor = float(normal_statistic(-1).subs({z: 1, s2: variance}))
        assert stats.chi2(1).sf(stats.chi2(1).isf(0.05) / factor) == pytest.approx(float(size), rel=1e-10, abs=0)


def test_printed_proxy_has_the_reference_limit():
    expected = WEIGHTED["mcmle_missing_logarithm"]["expected"]
    proxy = proxy_limit(np.array([0.2, 0.1]), np.array([0.1, 0.3]))
    assert proxy == pytest.approx(float(expected["printed_proxy_limit"]), rel=1e-12)
    assert math.log(proxy) / 25 == pytest.approx(float(expected["psi_n_difference"]), rel=1e-12)


def test_simulated_moments_give_the_closed_form():
    """Given the edges, a triangle count in G(n, p) has a variance that is left after its linear part."""
    graph, n = nx.watts_strogatz_graph(20, 8, 0.4, seed=0), 20
    p, triples = 80 / 190, math.comb(n, 3)
    variance = triples * (3 * p**4 * (1 - p) ** 2 + p**3 * (1 - p) ** 3)
    expected = (el.count("triangle", graph)[0] - triples * p**3) / math.sqrt(variance)
    result = score_test(el.fit(graph, ["edge"]), ["triangle"], "chi-square", rng=0)
    assert result.z == pytest.approx([expected], abs=0.1, rel=0.06)  # 5 standard errors of the simulation
    assert result.pvalue == pytest.approx(stats.chi2(1).sf(result.statistic))


def test_bootstrap_holds_its_level():
    pvalues = []
    for seed in range(40):
        null = el.fit(el.sample(el.ErdosRenyi(6, 0.4), 3, rng=seed), ["edge"])
        pvalues.append(score_test(null, ["triangle"], rng=seed, n_resamples=19).pvalue)
    assert_level(pvalues, 0.2)
    assert stats.binomtest(sum(p <= 0.5 for p in pvalues), 40).pvalue > 1e-4


def test_bootstrap_refits_a_simulated_fit_and_finds_a_misfit():
    null = el.fit(nx.watts_strogatz_graph(24, 6, 0.15, seed=1), ["edge", "star2"], rng=0, mc_precision=0.1)
    result = score_test(null, rng=1, n_resamples=19)
    assert (result.motifs, result.pvalue) == (("triangle", "C4"), 0.05)
    assert result.z[0] > 4
    assert "refitted" in repr(result)


def test_refusals():
    null = el.fit(nx.path_graph(3), ["edge"])
    with pytest.raises(el.InputError, match="not in the model"):
        score_test(null, ["edge"])
    with pytest.raises(el.InputError, match="constant or collinear"):
        score_test(null, ["K4"])
    with pytest.raises(el.InputError, match="maximum likelihood fit"):
        score_test(null.model)
