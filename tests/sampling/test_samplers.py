"""Choice of method, refusals, diagnostics, threads and change statistics."""

import itertools
import os
import signal
import threading
import time

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import ergmlab as el
from ergmlab.graphs.motifs import as_motif
from ergmlab.measures.continuous import Exponential, Normal, Uniform
from ergmlab.measures.counting import as_measure
from ergmlab.measures.discrete import Bernoulli, Poisson
from ergmlab.models.ergm import ERGM
from ergmlab.sampling import perfect
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.diagnostics import effective_sample_size, split_rhat
from ergmlab.sampling.draws import graph_size, sample, sample_statistics, simulate
from ergmlab.sampling.sampler import Target
from ergmlab.sampling.steps import dynamics_for, run_chains
from ergmlab.terms.count import Count
from ergmlab.terms.density import Density
from ergmlab.terms.vertices import Vertices

EDGE_TRIANGLE = {"edge": -0.35, "triangle": 0.25}
MOTIFS = tuple(map(as_motif, ["edge", "star3", "triangle", "C4", "K4", "K5", "paw", "0-1,2-3", "C5"]))


@settings(max_examples=6, deadline=None, derandomize=True)
@given(n=st.integers(2, 8), seed=st.integers(0, 99), base=st.sampled_from([None, Uniform(-1, 1)]))
def test_conditionals_are_differences_of_densities(n, seed, base):
    require_conditionals(MOTIFS, n, np.random.default_rng(seed), base)


def test_conditionals_hold_across_words():
    require_conditionals((*MOTIFS[:5], MOTIFS[6]), 70, np.random.default_rng(0), None)


def require_conditionals(motifs, n, rng, base):
    half = np.triu(rng.uniform(-1, 1, (n, n)) if base else rng.random((n, n)) < 0.7, 1).astype(float)
    polynomials = dynamics_for(tuple(map(Density, motifs)), Vertices(n), as_measure(base)).conditionals(half + half.T)
    pair, weight = rng.integers(len(polynomials)), 1.7 if base else 1
    i, j = list(itertools.combinations(range(n), 2))[pair]
    graphs = np.array([half + half.T] * 2)
    graphs[:, i, j] = graphs[:, j, i] = 0, weight
    changes = [n**2 * np.diff(el.density(motif, graphs))[0] for motif in motifs]
    assert polynomials[pair] @ weight ** np.arange(1, polynomials.shape[2] + 1) == pytest.approx(changes, abs=1e-9)


@pytest.mark.parametrize("model", [ERGM(EDGE_TRIANGLE, 70), ERGM({"edge": 0.1}, 9, Poisson(1)), el.ErdosRenyi(9, 0.4)])
def test_statistics_are_those_of_the_graphs_with_the_same_seed(model):
    motifs = ["edge", "star3", "triangle", "C4", "0-1,2", "0-1,2-3"]
    graphs, found = sample(model, 20, rng=1), simulate(model, 20, motifs, rng=1)
    for motif, counts, densities in zip(motifs, found.counts.T, found.densities.T, strict=True):
        assert counts.tolist() == el.count(motif, graphs).tolist()
        assert densities == pytest.approx(el.density(motif, graphs), rel=1e-12)
    assert (
        sample_statistics(model, 20, [Count(as_motif("C4"))], np.random.default_rng(1)) == found.counts[:, [3]]
    ).all()
    assert found.ess.tolist() == [20] * 6
    assert graph_size(model) > 0


@pytest.mark.parametrize("method", ["perfect", "gibbs"])
@pytest.mark.parametrize(("n", "mean", "slack"), [(30, 227.9, 0.5), (100, 9030, 10)])
def test_mean_triangles_are_those_that_other_packages_find(n, mean, slack, method):
    found = simulate(ERGM(EDGE_TRIANGLE, n), 90_000 // n, ["triangle"], method, rng=2)
    assert abs(found.counts.mean() - mean) < 4 * found.counts.std() / found.ess[0] ** 0.5 + slack


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (ERGM({"edge": -6}, 50_000), "direct"),
        (ERGM({"edge": 1, "triangle": 0}, 5, Bernoulli(0.3)), "direct"),
        (ERGM({"triangle": 1}, 2), "direct"),
        (ERGM({"star2": 1}, 1, Uniform(0, 1)), "direct"),
        (ERGM({"triangle": 1}, 4, Bernoulli(1)), "direct"),
        (ERGM({"edge": 1, "star2": 0.1}, 5, Normal()), "direct"),
        (ERGM({"edge": -2, "star2": 2}, 6), "perfect"),
        (ERGM({"star2": -1}, 2), "direct"),
        (ERGM({"star2": -1}, 3), "perfect"),
        (ERGM({"edge": 1, "star2": 0.1}, 5, Uniform(0, 1)), "gibbs"),
    ],
    ids=str,
)
def test_the_default_is_exact_wherever_it_can_be(model, method):
    assert sample(model, 1, rng=0).notes[0].startswith(f"Sampled ({method})")
    assert simulate(model, 3, ["edge"], rng=0).method == method


@pytest.mark.parametrize(
    ("model", "method", "n_samples"),
    [
        (ERGM(EDGE_TRIANGLE, 30), "perfect", 3001),
        (ERGM(EDGE_TRIANGLE, 30), "gibbs", 3001),
        (ERGM({"edge": -2, "star2": 2}, 20), "gibbs", 301),
        (ERGM({"edge": 0.5, "star2": -0.2}, 20, Poisson(1)), "gibbs", 301),
    ],
)
def test_a_seed_gives_one_sample_on_any_number_of_threads(monkeypatch, model, method, n_samples):
    drawn = []
    for threads in "13":
        monkeypatch.setenv("ERGMLAB_THREADS", threads)
        drawn.append(sample(model, n_samples, method, rng=5).to_numpy())
    assert len(drawn[0]) == n_samples
    assert np.array_equal(*drawn)


@pytest.mark.parametrize(
    ("model", "method", "error", "reason"),
    [
        (ERGM({"star2": 0.3}, 10, Normal()), "auto", el.InputError, "is infinite"),
        (ERGM({"star2": 0.001}, 10, Poisson(1)), "gibbs", el.InputError, "is infinite"),
        (ERGM({"edge": 0.5}, 10, Exponential(1)), "auto", el.InputError, "is infinite"),
        (ERGM({"edge": 0.5, "triangle": -1}, 5, Exponential(1)), "auto", el.InputError, "not known to be finite"),
        (ERGM(EDGE_TRIANGLE), "auto", el.InputError, "n_vertices"),
        (ERGM({"triangle": sympy.Symbol("b")}, 5), "auto", el.InputError, "symbols"),
        (ERGM(EDGE_TRIANGLE, 5), "exact", el.InputError, "method"),
        (ERGM(EDGE_TRIANGLE, 20_001), "auto", el.LimitError, "20,000 vertices"),
        (ERGM({"edge": 1}, 20_001, Normal()), "auto", el.LimitError, "20,000 vertices"),
        (ERGM({"C8": 0.01}, 300), "auto", el.LimitError, "days"),
        (ERGM({"edge": -2, "star2": 2}, 200), "perfect", el.ConvergenceError, "2 phases"),
        (ERGM({"star2": 1}, 5, Uniform(0, 1)), "perfect", el.ConvergenceError, "at most 32 values"),
    ],
    ids=str,
)
def test_refusals_give_the_reason(model, method, error, reason):
    with pytest.raises(error, match=reason):
        sample(model, 1, method, rng=0)


def test_symmetry_breaking_of_weights_is_refused(monkeypatch):
    monkeypatch.setattr("ergmlab.sampling.phases.trial._MOST_SECONDS", 0.5)
    with pytest.raises(el.ConvergenceError, match="symmetry breaking"):
        sample(ERGM({"edge": 1, "triangle": -10}, 60, el.Binomial(2, "1/2")), 1, rng=0)


def test_a_draw_that_does_not_couple_fails_the_call():
    sampler = perfect.PerfectSampler(Target.of(ERGM({"edge": -2, "star2": 2}, 20)), horizon=2)
    with pytest.raises(el.ConvergenceError, match="did not couple"):
        sampler.draw(3, np.random.default_rng(0), lambda batch, _: batch)


def test_a_chain_that_does_not_move_is_flagged():
    found = simulate(ERGM({"edge": -50, "triangle": 1}, 10), 100, ["edge"], "gibbs", rng=0)
    assert (found.acceptance_rate, found.ess[0]) == (0, pytest.approx(1))
    assert "stuck" in repr(found)
    assert "never varied" in found.to_dict()["notes"][1]


def test_diagnostics_of_an_autoregression():
    traces = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(4, 20_000, 1)), axis=1)
    assert effective_sample_size(traces)[0] == pytest.approx(80_000 / 19, rel=0.15)
    assert split_rhat(traces)[0] < 1.01
    traces[0] += 5
    assert effective_sample_size(traces)[0] < 20
    assert split_rhat(traces)[0] > 1.3


def test_chains_continue_from_their_states():
    dynamics = dynamics_for(ERGM({"edge": 0, "star2": 0}).statistics, Vertices(40))
    states = dynamics.states(np.array([np.zeros((40, 40)), 1 - np.eye(40)]))
    trace = run_chains(dynamics, [-2, 2], states, 50, np.random.default_rng(0), burn_in=5)
    assert trace.values[0, :, 0].max() < 0.1 * 40**2 < 0.9 * 40**2 < trace.values[1, :, 0].min()
    assert split_rhat(trace.values)[0] > 5
    assert dynamics.batch(states).values(dynamics.terms) == pytest.approx(trace.values[:, -1])


def test_ctrl_c_stops_a_kernel():
    model = ERGM(EDGE_TRIANGLE, 30)
    endless = sampler_for(model, "gibbs").thinned(10**8)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        endless.draw(4, np.random.default_rng(0), lambda batch, _: batch)
    assert time.process_time() - start < 2
