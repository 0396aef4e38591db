"""Critical values past enumeration, held against exact ones where both exist."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import ergmlab as el
from ergmlab.inference.critical.quantiles import simulated_quantile

SMALL = el.ErdosRenyi(8, "2/5")


def test_a_small_model_is_exact():
    assert el.critical_value(SMALL, 5, motif="C4").value == el.critical_value(el.count_law("C4", SMALL), 5).value


@pytest.mark.parametrize("statistic", ["mean", "multiplier"])
def test_simulated_intervals_hold_the_exact_values(statistic):
    settings = {"statistic": statistic, "alternative": "two-sided", "alpha": 0.2}
    exact = el.critical_value(SMALL, 10, **settings)
    found = [
        el.critical_value(SMALL, 10, method="simulation", n_resamples=499, rng=seed, **settings) for seed in range(30)
    ]
    ends = np.array([cut.interval for cut in found])
    misses = ((ends[..., 0] > np.add(exact.value, 1e-9)) | (ends[..., 1] < np.subtract(exact.value, 1e-9))).sum()
    assert stats.binom.sf(misses - 1, 60, 0.05) > 1e-4  # the false-alarm rate
    assert np.isfinite(ends).all()


def test_the_ranks_of_an_interval_cover_at_least_95_percent_and_no_more_than_needed():
    value, (low, high) = simulated_quantile(np.arange(1.0, 1000), Fraction(1, 20))
    below = stats.binom(999, 0.95)
    assert value == 950
    assert below.cdf(low - 1) <= 0.025 < below.cdf(low)
    assert below.sf(high - 1) <= 0.025 < below.sf(high - 2)


@pytest.mark.parametrize("motif", ["edge", "triangle", "C4"])
def test_the_edgeworth_value_is_within_a_fiftieth_of_a_deviation_or_one_copy(motif):
    settings = {"statistic": "mean", "alternative": "two-sided", "motif": motif}
    exact = el.critical_value(SMALL, 20, **settings)
    found = el.critical_value(SMALL, 20, method="edgeworth", **settings)
    deviation = (float(el.count_moments(motif, 8, "2/5").variance) / 20) ** 0.5
    assert found.value == pytest.approx(exact.value, abs=max(deviation / 50, 1.001 / 20))
    assert "Approximate" in repr(found)


def test_the_edgeworth_series_is_refused_for_rare_clumped_copies():
    with pytest.raises(el.ConvergenceError, match="simulation"):
        el.critical_value(el.ErdosRenyi(30, "1/8"), 3, statistic="mean", motif="diamond", method="edgeworth")


@pytest.mark.parametrize("statistic", ["mean", "multiplier"])
def test_the_poisson_route_proves_its_size(statistic):
    model = el.ErdosRenyi(9, "1/12")
    found = el.critical_value(model, 10, 0.2, statistic=statistic, method="poisson")
    size = el.tail_probability(el.count_law("triangle", model), 10, found.value, statistic=statistic).value
    assert found.size_bounds[0] <= size <= found.size_bounds[1] <= 0.2 + 1e-15
    with pytest.raises(el.ConvergenceError, match="nothing of alpha"):
        el.critical_value(el.ErdosRenyi(30, "1/5"), 10, statistic=statistic, method="poisson")


def test_a_conditional_null_agrees_with_its_test():
    graphs = el.sample(el.ErdosRenyi(14, "3/10"), 6, rng=1)
    cut = el.critical_value(el.SameEdges(), like=graphs, statistic="mean", alpha=0.5, n_resamples=999, rng=1)
    test = el.gof_test(graphs, el.SameEdges(), alternative="greater", n_resamples=999, rng=1)
    assert (test.mean > cut.value) == (test.pvalue <= 0.5)
    assert cut.value == pytest.approx(test.h0, abs=0.5)


def test_a_mean_needs_a_sample():
    counts = el.Poisson(4).sample(200, rng=1)
    exact = el.critical_value(el.Poisson(4), 200, statistic="mean").value
    assert el.critical_value(4, like=counts, statistic="mean").value == pytest.approx(exact, abs=0.04)
    for null in (4, el.SameEdges()):
        with pytest.raises(el.InputError, match="like="):
            el.critical_value(null, 10)
