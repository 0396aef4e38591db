"""Nulls whose draws come from Markov chains, and models that are moved to each graph.

The chains here hardly move, so only the way in which they are run can make the level right. Each level check is seeded,
with a false-alarm rate of 1e-4.
"""

import itertools
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from scipy import stats

import ergmlab as el
from ergmlab.cli.specs import parse_null
from ergmlab.inference.testing import marginals, model_chains
from ergmlab.inference.testing.conditional import bound
from ergmlab.inference.testing.fixed_nulls import FixedNull
from ergmlab.inference.testing.nulls import BoundNull, Null
from ergmlab.inference.testing.observations import chosen_terms
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.phases.jumps import Jumps
from ergmlab.sampling.phases.search import find_phases
from ergmlab.sampling.sampler import Target
from support import assert_level

pytestmark = pytest.mark.slow

N_STATES = 200


@dataclass
class Drift(Null, BoundNull):
    """Each value is uniform on a circle, round which it drifts slowly one way. So the chain is not reversible."""

    start: np.ndarray
    is_chain = True

    def without_graphs(self, n_graphs, terms):
        return self

    given = without_graphs

    @property
    def means(self):
        return np.full(self.start.shape, (N_STATES - 1) / 2)

    def draw(self, size, rng):
        return rng.integers(N_STATES, size=(size, *self.start.shape))

    def chain(self, rng, *, backward):
        state = self.start.copy()

        def run(size):
            steps = rng.integers(0, 2, size=(size, *state.shape)) * (-1 if backward else 1)
            tables = (state + steps.cumsum(axis=0)) % N_STATES
            state[:] = tables[-1]
            return tables

        return run


@pytest.mark.parametrize("statistic", ["mean", "multiplier"])
def test_a_slow_chain_that_is_not_reversible(statistic):
    """A run forward from the data alone would nearly always leave them the lowest."""
    rng = np.random.default_rng(0)
    samples = rng.integers(N_STATES, size=(300, 5, 1))
    options = {"alternative": "less", "statistic": statistic, "n_resamples": 19, "rng": rng}
    pvalues = np.array([el.gof_test(values[:, 0], Drift(values), **options).pvalue for values in samples])
    for level in (0.05, 0.25, 0.5):
        assert_level(pvalues, level)
    assert (pvalues <= 0.5).mean() > 0.35


@pytest.mark.parametrize(
    "options", [{}, {"statistic": "multiplier"}, {"motifs": ["P4", "triangle"]}], ids=["mean", "multiplier", "two"]
)
def test_degrees_with_one_sweep_between_draws(options, monkeypatch):
    """Given its degrees, a draw from G(n, p) is uniform."""
    rng = np.random.default_rng(1)
    monkeypatch.setattr(bound, "_ESTIMATE_SECONDS", 0)  # the shortest separate run, whose error must not matter
    graphs = el.sample(el.ErdosRenyi(12, 0.4), 3 * 40, rng=rng)
    null = el.SameDegrees(n_sweeps=1)
    pvalues = [el.gof_test(graphs[k::40], null, n_resamples=19, rng=rng, **options).pvalue for k in range(40)]
    assert_level(pvalues, 0.2)
    assert_level(pvalues, 0.5)


def test_the_centring_is_the_same_for_all_graphs_with_these_degrees():
    first = nx.karate_club_graph()
    second = nx.double_edge_swap(first.copy(), 50, 5000, seed=2)
    terms = chosen_terms(None, ["triangle", "C4"])
    one, other = (el.SameDegrees().given(el.GraphSample(graph, weight=False), terms) for graph in (first, second))
    assert (one.h0, one.work) == (other.h0, other.work)
    assert (one.pilot() == other.pilot()).all()


def test_the_users_chain_is_run_from_a_hub():
    seen = []

    def one_flip(graph, rng):
        (matrix,) = graph.to_numpy()
        seen.append(matrix.copy())
        i, j = rng.choice(len(matrix), 2, replace=False)
        matrix[i, j] = matrix[j, i] = 1 - matrix[i, j]
        return matrix

    data = np.zeros((8, 8))
    result = el.gof_test([data], el.Simulated(one_flip, is_chain=True), "edge", "less", n_resamples=99, rng=3)
    assert (seen[0] == data).all()
    assert all((matrix == seen[1]).all() and matrix.sum() == 2 for matrix in seen[1:])
    assert result.pvalue > 0.01  # some replicates step back to the data


@pytest.mark.parametrize("with_jumps", [False, True])
def test_a_step_backward_undoes_a_step_forward(with_jumps):
    """In equilibrium, (a graph, the next) has the law of (the one before a graph, that graph)."""
    model = el.ERGM({"edge": -1.5, "star2": 1.5}, 3)
    target = Target.of(model)
    steps = model_chains.Steps(target, 1, (0.0,), Jumps(target, find_phases(target)) if with_jumps else None)
    job = Job(0, np.random.default_rng(4), np.zeros(1, np.uint8))

    def codes(states):
        return (states[:, 0, 0] // 2 + (states[:, 1, 0] & 4)).astype(int)

    def pairs(backward):
        states = target.dynamics.states(el.sample(model, 20_000, rng=job.rng).to_numpy())
        before = codes(states)
        for part in np.array_split(states, 1000 if with_jumps else 1):  # the chains of one call jump in the same way
            steps.advance(part, 1, job, backward=backward)
        return np.bincount(8 * before + codes(states), minlength=64).reshape(8, 8)

    def agreement(first, second):
        table = np.array([first.ravel(), second.ravel()])
        return stats.chi2_contingency(table[:, table.any(axis=0)]).pvalue

    forward = pairs(backward=False)
    assert agreement(forward, pairs(backward=True).T) > 1e-4
    assert agreement(forward, pairs(backward=False).T) < 1e-4


@pytest.mark.parametrize("mixes", [True, False])
def test_an_ergm_without_a_perfect_sampler(mixes, monkeypatch):
    model = el.ERGM({"edge": 0, "star2": -0.3}, 8, el.Poisson(1))
    monkeypatch.setattr(model_chains, "_can_be_sampled", lambda _: mixes)
    monkeypatch.setattr(model_chains, "_STEPS_TO_THE_HUB", 1)
    monkeypatch.setattr(marginals, "_ESTIMATE_GRAPHS", (100, 100))  # a rough mean must not matter
    rng = np.random.default_rng(5)
    graphs = el.sample(model, 2 * 80, rng=rng)
    results = [el.gof_test(graphs[k::80], model, n_resamples=19, rng=rng, weighted=True) for k in range(80)]
    assert "however well they mix" in results[0].basis
    assert any("do not mix" in note for note in results[0].notes) != mixes
    for level in (0.1, 0.5):
        assert_level([result.pvalue for result in results], level)
    heavy = [3 * (1 - np.eye(8))] * 2
    assert el.gof_test(heavy, model, alternative="greater", n_resamples=99, rng=rng, weighted=True).pvalue <= 0.05


def test_chains_do_not_start_from_graphs_that_the_model_cannot_give():
    model = el.ERGM({"edge": 0, "star2": -0.3}, 8, el.Poisson(1))
    for weight in (1, 0.5, -2):
        graphs = el.GraphSample(weight * nx.to_numpy_array(nx.cycle_graph(8)))
        assert not FixedNull(model).given(graphs, chosen_terms(None, None)).is_chain


def classrooms(sizes):
    graphs = [nx.gnp_random_graph(n, 0.3, seed=n) for n in sizes]
    for graph in graphs:
        nx.set_node_attributes(graph, {v: "ab"[v < len(graph) // 3] for v in graph}, "side")
        nx.set_node_attributes(graph, {v: v / 7 for v in graph}, "age")
    return graphs


def test_a_formula_model_is_moved_to_each_graph():
    graphs = classrooms([12, 18, 12])
    model = el.ERGM.from_formula("edges + nodematch('side')", [-1, 1], like=graphs[0])
    result = el.gof_test(graphs, model, formula="edges + nodecov('age')", n_resamples=99, rng=6)
    expected = np.zeros(2)
    for graph in graphs:
        for u, v in itertools.combinations(graph, 2):
            chance = 1 / 2 if graph.nodes[u]["side"] == graph.nodes[v]["side"] else 1 / (1 + np.e)
            expected += chance * np.array([1, (u + v) / 7]) / 3
    assert result.h0 == pytest.approx(expected, rel=0.005)
    assert "12, 18 vertices" in " ".join(result.notes)
    as_text = parse_null("formula(edges + nodematch('side'); coef=c(-1, 1))")
    assert el.gof_test(graphs, as_text, formula="edges + nodecov('age')", n_resamples=99, rng=6).h0 == result.h0
    with pytest.raises(el.InputError, match="attributes side"):
        el.gof_test(nx.path_graph(5), model)


@pytest.mark.parametrize(("constraint", "null"), [("edges", el.SameEdges()), ("degrees", el.SameDegrees())])
def test_a_constraint_keeps_each_graphs_own(constraint, null, monkeypatch):
    """With a coefficient near 0, the model is the conditional null."""
    monkeypatch.setattr(marginals, "_ESTIMATE_GRAPHS", (100, 8000))
    graphs = [nx.wheel_graph(6), nx.lollipop_graph(4, 3)]
    model = el.ERGM.from_formula("triangle", [1e-9], like=graphs[0], constraint=constraint)
    exact = el.gof_test(graphs, null, alternative="greater")
    drawn = el.gof_test(graphs, model, alternative="greater", method="monte-carlo", n_resamples=999, rng=8)
    assert drawn.h0 == pytest.approx(exact.h0, abs=0.05)
    assert abs(drawn.pvalue - exact.pvalue) < 4 * drawn.stderr


def test_a_model_without_a_size_has_an_exact_law_on_small_graphs():
    model, graphs = el.ERGM({"edge": "-1/5", "triangle": "1/2"}), [nx.wheel_graph(5), nx.wheel_graph(6)]
    first, second = (el.count_law("triangle", model.with_vertices(n)) for n in (5, 6))
    expected = sum(
        p * q
        for x, p in zip(first.values, first.probabilities, strict=True)
        for y, q in zip(second.values, second.probabilities, strict=True)
        if x + y >= 9
    )
    result = el.gof_test(graphs, model, alternative="greater")
    assert (result.method, result.pvalue) == ("exact", pytest.approx(float(expected), rel=1e-12))


@pytest.mark.parametrize("null", [el.SameEdges(), el.ErdosRenyi(15, 0.3)], ids=str)
def test_a_term_that_reads_attributes(null):
    (graph,) = classrooms([15])
    result = el.gof_test(graph, null, alternative="greater", formula="nodematch('side')", rng=7)
    n_alike = 10 + 45
    law = stats.hypergeom(105, n_alike, len(graph.edges)) if null == el.SameEdges() else stats.binom(n_alike, 0.3)
    assert result.h0 == pytest.approx(law.mean(), rel=1e-12 if null == el.SameEdges() else 0.005)
    assert abs(result.pvalue - law.sf(result.mean - 1)) < 4 * result.stderr
    assert el.gof_test(graph, el.SameBlocks("side"), formula="nodematch('side')", rng=7).pvalue == 1
