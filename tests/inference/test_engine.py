"""The shared engine: its rule for ties, its default statistic, and a null that is written as one class.

Level checks are seeded; each has a false-alarm rate of at most 1e-4.
"""

import math
import pickle
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ergmlab as el
from ergmlab._base import progress
from ergmlab.graphs.motifs import as_motif
from ergmlab.inference.testing.extremes import Scores, tail_counts
from ergmlab.inference.testing.gof import fit_to_null
from ergmlab.inference.testing.nulls import BoundNull, Null
from ergmlab.terms.density import Density
from support import DATA, assert_level, needs_data

POISSON = el.Poisson("4/3")
pairs = st.lists(st.tuples(st.sampled_from([-math.inf, -1, 0, 0.3, math.inf]), st.integers(-2, 2)), min_size=1)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(pairs, pairs, st.booleans())
def test_tail_counts_against_comparing_every_pair(reference, observed, weighted):
    def scores(listed, rounding):
        values, seconds = np.array(listed).T
        return Scores(values * rounding, at_infinity=Scores(seconds))

    def key(pair):
        return pair[0], pair[1] * math.isinf(pair[0])

    ways = np.arange(1, len(reference) + 1) if weighted else np.ones(len(reference), int)
    as_high = [ways @ [key(other) >= key(own) for other in reference] for own in observed]
    as_low = [ways @ [key(other) <= key(own) for other in reference] for own in observed]
    found = tail_counts(scores(reference, 1 + 1e-13), scores(observed, 1), ways if weighted else None)
    assert found.tolist() == [as_high, as_low]


def test_the_pvalue_falls_as_the_counts_grow():
    pvalues = [el.gof_test([0] + [c] * 19, POISSON).pvalue for c in (3, 5, 20, 200)]
    assert 1e-3 > pvalues[0] > pvalues[1] > pvalues[2] >= pvalues[3] > 0


def test_the_default_sees_counts_that_are_large_and_spread_out():
    """Against Poisson(4/3), the multiplier rejects twelve geometric counts with mean 8 only 30% of the time."""
    truth = el.Geometric("1/9")
    assert truth.mean == 8
    assert el.power(truth, POISSON, 12, alternative="two-sided").value > 0.999
    assert el.study(truth, POISSON, "triangle", 12, 200, rng=0).rejection_rate > 0.99
    assert el.sample_size(truth, POISSON).n_samples <= 3
    assert el.power(truth, POISSON, 3, h0="4/3").critical.statistic == "multiplier"


def test_one_huge_count_is_not_lost_among_several_motifs():
    """Hotelling's T^2 would let that count inflate its own standard error."""
    null, motifs = el.ErdosRenyi(12, "1/5"), ["edge", "triangle"]
    graphs = [*el.sample(null, 9, rng=1).to_numpy(), 1 - np.eye(12)]
    assert el.gof_test(graphs, null, motifs=motifs, n_resamples=999, rng=0).pvalue == 1 / 1000


@pytest.mark.parametrize("method", ["exact", "monte-carlo"])
def test_a_report_says_when_the_multiplier_hides_a_difference(method):
    hidden, seen = (
        el.gof_test([0] + [c] * 19, POISSON, statistic="multiplier", method=method, rng=0) for c in (200, 3)
    )
    assert hidden.pvalue > 0.5 > 0.001 > hidden.pvalue_by_mean
    assert "hides a difference" in hidden.notes[0]
    assert "hides" not in repr(seen)


def test_two_samples_say_when_the_multiplier_sees_only_a_difference_in_spread():
    narrow, wide = [100, 101, 102, 103] * 3, [0, 50, 150, 180] * 9
    result = el.two_sample_test(narrow, wide, statistic="multiplier")
    assert result.pvalue < 0.05 < result.pvalue_by_mean
    assert "responds to spread" in result.notes[0]


@pytest.mark.parametrize("statistic", ["mean", "multiplier"])
@pytest.mark.parametrize("null", [el.ErdosRenyi(6, "1/2"), el.ErdosRenyi(12, "1/4"), el.Poisson(3), 3])
def test_a_list_of_one_motif_is_that_motif(null, statistic):
    options = {"statistic": statistic, "alternative": "greater", "n_resamples": 199, "rng": 1}
    a, b = np.array([[4, 1, 7, 2, 5], [0, 2, 2, 1, 3]])
    for test, others in ((el.gof_test, null), (el.two_sample_test, b)):
        single = test(a, others, motif="triangle", **options).to_dict()
        assert test(a[:, None], others, motifs=["triangle"], **options).to_dict() == single


def test_every_report_shows_the_multiplier_and_survives_pickling():
    table = np.random.default_rng(0).poisson(3, (30, 2))
    results = [
        el.gof_test(table[:, 0], el.Poisson(3)),
        el.two_sample_test(*table.T, n_resamples=99),
        el.gof_test(table, [3, 3], motifs=["edge", "triangle"], n_resamples=99),
        el.two_sample_test(table[:12], table[12:], motifs=["edge", "triangle"], n_resamples=99),
    ]
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert "multiplier" in repr(copy)
        assert "weights" in repr(copy)
        assert copy.to_dict() == result.to_dict()


def test_the_bootstrap_names_its_risk():
    counts = np.random.default_rng(0).poisson(4, 50)
    result = el.gof_test(counts, "4.72", n_resamples=99, rng=0)
    assert result.method == "bootstrap"
    assert "rare, far values" in repr(result)


@dataclass
class OwnDensity(Null, BoundNull):
    """Each graph is G(n, p) with a p of its own, known in advance."""

    chances: list
    models = terms = ()

    def given(self, graphs, terms):
        self.models = [el.ErdosRenyi(n, p) for n, p in zip(graphs.n_vertices.tolist(), self.chances, strict=True)]
        self.terms = terms
        return self

    @property
    def means(self):
        return np.array([[el.count_moments(x.motif, m.n_vertices, m.p).mean for x in self.terms] for m in self.models])

    def draw(self, size, rng):
        samples = [el.sample(model, size, rng=rng) for model in self.models]
        return np.stack([np.hstack([term.values(graphs) for term in self.terms]) for graphs in samples], axis=1)


@pytest.mark.parametrize("motifs", [["triangle"], ["edge", "triangle"]])
@pytest.mark.parametrize("statistic", ["mean", "multiplier"])
def test_a_null_for_each_graph_needs_only_means_and_draws(motifs, statistic):
    rng, chances = np.random.default_rng(0), [Fraction(1, 5), Fraction(1, 2), Fraction(3, 4)]
    pools = [el.sample(el.ErdosRenyi(n, p), 25, rng=rng) for n, p in zip((12, 7, 9), chances, strict=True)]

    def test(graphs):
        return el.gof_test(graphs, OwnDensity(chances), motifs=motifs, statistic=statistic, n_resamples=39, rng=rng)

    results = [test(list(graphs)) for graphs in zip(*pools, strict=True)]
    assert_level([result.pvalue for result in results])
    assert np.atleast_1d(results[0].h0)[-1] == pytest.approx((220 / 125 + 35 / 8 + 84 * 27 / 64) / 3)
    complete = test([1 - np.eye(n) for n in (12, 7, 9)])
    assert complete.pvalue <= 0.05
    assert np.ravel(complete.confidence_interval)[-2] <= np.ravel(complete.effect_size)[-1]
    with pytest.raises(el.InputError, match="needs the graphs"):
        el.gof_test([1, 2, 3], OwnDensity(chances))


def test_the_engine_takes_any_term():
    """The edge density is the edge count on another scale, so with the same draws it has the same p-value."""
    null = el.ErdosRenyi(40, "1/4")
    graphs = el.sample(null, 4, rng=3)
    by_count = el.gof_test(graphs, null, "edge", method="monte-carlo", n_resamples=199, rng=1)
    by_density = fit_to_null(graphs, null, [Density(as_motif("edge"))], "two-sided", "mean", "auto", 1, 199, "equal")
    assert by_density.pvalue == by_count.pvalue
    assert by_density.mean == pytest.approx(2 * by_count.mean)


def test_a_costly_test_reports_its_progress_in_many_steps(monkeypatch):
    class Costly(OwnDensity):
        work = 1e6

    steps = []

    @contextmanager
    def task(description, total=None):
        yield steps.append if description == "Resampling" else lambda _steps: None

    monkeypatch.setattr(progress, "task", task)
    result = el.gof_test([1 - np.eye(4)], Costly([0.5]), rng=0)
    assert sum(steps) == result.n_resamples == 999
    assert len(steps) >= 40


def test_sparse_graphs_of_several_sizes_are_not_sent_to_normalize():
    rings = [np.roll(np.eye(n), 1, 0) + np.roll(np.eye(n), -1, 0) for n in (6, 6, 12, 24)]
    for call in (lambda: el.two_sample_test(rings[:2], rings[2:]), lambda: el.gof_test(rings, el.ErdosRenyi(6, 0.4))):
        with pytest.raises(el.InputError, match=r"sparse.*per-vertex") as refusal:
            call()
        assert "normalize" not in str(refusal.value)
    assert el.two_sample_test(rings[:2], rings[2:], "edge", sizes="per-vertex").means == (1, 1)
    assert "dense graphs only" in repr(el.two_sample_test(rings[:2], rings[2:], "edge", sizes="normalize"))


@needs_data
def test_mutagens_have_more_rings_by_atom():
    graphs = el.read_graphs(DATA / "mutag")
    labels = np.loadtxt(next((DATA / "mutag").rglob("*graph_labels.txt")))
    groups = graphs[labels == 1], graphs[labels != 1]
    with pytest.raises(el.InputError, match="These graphs are sparse"):
        el.two_sample_test(*groups, "C6")
    assert el.two_sample_test(*groups, "C6", sizes="per-vertex", rng=0).confidence_interval[0] > 0
    assert "dense graphs only" in el.two_sample_test(*groups, "C6", sizes="normalize", rng=0).notes[-2]
