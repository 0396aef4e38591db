"""Level checks are seeded; each has a false-alarm rate of at most 1e-4."""

import numpy as np
import pytest

import ergmlab as el
from ergmlab.sampling.choice import sampler_for
from support import MAXENT, assert_digits, assert_level

MODELS = {
    "perfect": el.ERGM({"edge": -0.35, "triangle": 0.25}, 14),
    "negative": el.ERGM({"edge": 0.5, "triangle": -1.5}, 12),
    "weighted": el.ERGM({"edge": 0, "star2": -0.3}, 8, el.Poisson(1)),
}


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_both_tests_hold_their_level_on_ergm_samples(model):
    rng = np.random.default_rng(0)
    pairs = el.count("triangle", el.sample(model, 2 * 150 * 6, rng=rng)).reshape(150, 2, 6)
    assert_level([el.gof_test(a, model, n_resamples=39, rng=rng).pvalue for a, _ in pairs])
    assert_level([el.two_sample_test(a, b).pvalue for a, b in pairs])


def test_a_small_ergm_is_exact_and_agrees_with_its_sampler():
    model, counts = el.ERGM({"edge": "-1/5", "triangle": "1/2"}, 7), [2, 9, 4, 0, 7, 12]
    exact, simulated = (el.gof_test(counts, model, method=method, rng=1) for method in ("auto", "monte-carlo"))
    assert exact.method == "exact"
    assert_digits(exact.h0, MAXENT["population_ergm_exact"]["expected"]["h0"][3], 15)
    assert abs(simulated.pvalue - exact.pvalue) < 4 * simulated.stderr


def test_a_large_ergm_reports_its_estimated_mean_and_finds_a_shift():
    null = el.ERGM({"edge": -0.35, "triangle": 0.25}, 30)
    result = el.gof_test(el.sample(el.ErdosRenyi(30, 1 / 3), 10, rng=2), null, n_resamples=199, rng=3)
    assert result.h0 == pytest.approx(227.9, abs=2)
    assert result.pvalue == 2 / 200
    assert "standard error" in result.notes[-2]


def test_an_ergm_null_needs_its_size():
    with pytest.raises(el.InputError, match="n_vertices="):
        el.gof_test([1, 2], el.ERGM({"edge": 0}))


def test_psi_and_density_approach_their_limits():
    model = el.ERGM({"edge": "-1/5", "triangle": "1/5"})
    result = el.convergence(model, [6, 40], rng=4)
    small, large = result.sizes
    assert (small.psi_stderr, small.psi) == (0, el.log_partition(model.with_vertices(6)) / 36)
    corrected = result.limit + el.first_order_correction(model).value / 40
    assert abs(large.psi - corrected) < 4 * large.psi_stderr + 0.2 / 40**2
    assert abs(large.mean_weight - result.limit_weights[0]) < 4 * large.mean_weight_stderr + 0.25 / 40


def test_gaussian_sizes_are_exact_where_the_closed_form_reaches():
    (size,) = el.convergence(el.ERGM({"edge": 1, "star2": "1/8"}, base=el.Normal()), [10], rng=5).sizes
    assert size.psi == pytest.approx(1.649394281177)
    assert abs(size.mean_weight - 2 / 0.55) < 4 * size.mean_weight_stderr


def test_what_the_search_for_phases_found_reaches_tests_and_studies():
    model = MODELS["negative"]
    notes = set(sampler_for(model).notes)
    assert any("search" in note for note in notes)
    assert notes <= set(el.gof_test([9, 12], model, n_resamples=19, rng=0).notes)
    assert notes <= set(el.study(model, model, "triangle", 2, 20, rng=0, n_resamples=19).notes)
