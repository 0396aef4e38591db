"""Estimates of log Z_n against exact values. The tests are seeded; each has a false-alarm rate of 1e-4."""

import numpy as np
import pytest
from scipy import stats

import ergmlab as el
from ergmlab.exact.partition import log_partition
from ergmlab.measures.continuous import Normal
from ergmlab.measures.discrete import Binomial, Poisson
from ergmlab.models.ergm import ERGM
from ergmlab.sampling import partition
from ergmlab.sampling.partition import estimate_log_partition
from ergmlab.sampling.sampler import Target

ALARM = 1e-4


@pytest.mark.parametrize(
    "model",
    [
        ERGM({"edge": -0.35, "triangle": 0.25}, 8),
        ERGM({"edge": 1, "triangle": -10}, 6),
        *(ERGM({"edge": -2, "star2": star}, 8) for star in (2, 2.3, 2.6)),
        ERGM({"edge": -1, "triangle": 1.5}, 8),
        ERGM({"edge": -1.8, "star2": 1.2}, 4, Binomial(2, "1/2")),
        ERGM({"edge": 0.2, "star2": -0.3}, 3, Poisson(1)),
        ERGM({"edge": 1, "star2": 0.125}, 10, Normal()),
    ],
    ids=repr,
)
def test_errors_have_the_stated_size(model, monkeypatch):
    monkeypatch.setattr(partition, "_SECONDS", 0.005)
    monkeypatch.setattr(Target, "is_gaussian", False)
    exact, found = log_partition(model), [estimate_log_partition(model, rng=seed) for seed in range(20)]
    scores = np.array([(estimate.value - exact) / estimate.stderr for estimate in found])
    assert "annealed" in found[0].method
    assert ALARM / 4 < stats.chi2.cdf(scores @ scores, 20) < 1 - ALARM / 4
    assert abs(scores.sum()) < stats.norm.isf(ALARM / 4) * 20**0.5


def test_independent_edges_need_no_sampling():
    found = estimate_log_partition(ERGM({"edge": -0.5}, 10))
    assert abs(found.value - 45 * np.log1p(np.exp(-1))) <= found.stderr < 1e-10


def test_an_infinite_integral_is_refused():
    with pytest.raises(el.InputError, match="infinite"):
        estimate_log_partition(ERGM({"star2": 0.3}, 10, Normal()))
