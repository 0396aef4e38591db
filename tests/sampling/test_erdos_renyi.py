"""Statistical tests here are seeded; each has a false-alarm rate of 1e-4."""

import numpy as np
import pytest
from scipy import stats

import ergmlab as el

ALARM = 1e-4


@pytest.mark.parametrize("p", [0.2, 0.5, 0.85])
def test_every_labelled_graph_has_its_probability(p):
    pairs = el.sample(el.ErdosRenyi(4, p), 60_000, rng=1).to_numpy()[:, *np.triu_indices(4, 1)]
    seen = np.bincount((pairs @ 2 ** np.arange(6)).astype(int), minlength=64)
    edges = np.bitwise_count(np.arange(64))
    assert stats.chisquare(seen, 60_000 * p**edges * (1 - p) ** (6 - edges)).pvalue > ALARM


def test_a_large_sparse_graph_spreads_its_edges_evenly():
    table = el.sample(el.ErdosRenyi(1_000_000, 1e-7), 1, rng=2).edges
    assert stats.binomtest(len(table.low), 499_999_500_000, 1e-7).pvalue > ALARM
    assert (table.low < table.high).all()
    assert stats.kstest(np.concatenate([table.low, table.high]) / 1e6, "uniform").pvalue > ALARM


@pytest.mark.parametrize(("n", "p", "edges"), [(1, 0.5, 0), (2, 1, 1), (6, 0, 0), (6, 1, 15), (6, 1e-320, 0)])
def test_degenerate_models(n, p, edges):
    assert el.count("edge", el.sample(el.ErdosRenyi(n, p), 3, rng=0)).tolist() == [edges] * 3


def test_a_seed_gives_one_sample_on_any_number_of_threads(monkeypatch):
    drawn = []
    for threads in "13":
        monkeypatch.setenv("ERGMLAB_THREADS", threads)
        drawn.append(el.sample(el.ErdosRenyi(100, 0.3), 1500, rng=5).edges)
    assert np.array_equal(drawn[0].high, drawn[1].high)
    assert np.array_equal(drawn[0].offsets, drawn[1].offsets)


def test_limits_are_refused_at_once():
    with pytest.raises(el.LimitError, match="1,000,000 vertices"):
        el.ErdosRenyi(10**6 + 1, 0.5)
    with pytest.raises(el.LimitError, match="memory"):
        el.sample(el.ErdosRenyi(10**6, 0.5), 1)
