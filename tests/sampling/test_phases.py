"""The search for phases: its bounds against enumeration and hand-built graphs, and the calls that consult it."""

import itertools
import math
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from scipy import special, stats

import ergmlab as el
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab.measures.counting import COUNTING
from ergmlab.sampling.chains import ChainSampler
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.phases import trial
from ergmlab.sampling.phases.bins import Bins
from ergmlab.sampling.phases.blocks import BlockModel
from ergmlab.sampling.phases.expectations import expectations_for
from ergmlab.sampling.phases.layout import Layout
from ergmlab.sampling.phases.search import NONE_FOUND, find_phases
from ergmlab.sampling.phases.walk import Walk
from ergmlab.sampling.sampler import Target
from ergmlab.terms.change import ChangeTables
from ergmlab.terms.term import Term

pytestmark = pytest.mark.slow

HUB = el.ERGM({"edge": -3, "star3": 8, "C4": -45}, 80)
HEAVY_HUB = el.ERGM({"star3": 0.1, "C4": -0.02}, 10, el.Poisson(0.5))
SIGNS = el.Discrete([-1, 0, 2], ["1/2", "1/4", "1/4"])


@pytest.fixture
def short_trials(monkeypatch):
    monkeypatch.setattr(trial, "_MOST_SECONDS", 0.05)


def phases_of(model):
    return find_phases(Target.of(model))


def exponent(model, matrix):
    return len(matrix) ** 2 * sum(float(beta) * el.density(motif, matrix)[0] for motif, beta in model.terms)


def blocks(sizes, weights):
    labels = np.repeat(range(len(sizes)), sizes)
    return np.array(weights, float)[labels][:, labels] * (1 - np.eye(len(labels)))


def cell_of_each_pair(layout, sizes):
    vertices = [
        (block, copy)
        for block, size in enumerate(sizes[:-1])
        for copy in range(sizes[-1] if block < layout.n_repeated else 1)
        for _ in range(size)
    ]
    block, copy = np.transpose(vertices)
    return layout.cells(block[:, None], copy[:, None], block, copy)


@pytest.mark.parametrize(("layout", "sizes"), [(Layout(3, 2), [1, 1, 0, 2]), (Layout(2, 1), [1, 2, 2])])
def test_means_on_blocks_are_those_of_a_sum_over_all_weights(layout, sizes):
    values, (low, high) = np.array([-1.0, 0, 2]), np.triu_indices(4, 1)
    chances = np.random.default_rng(0).dirichlet(np.ones(3), layout.n_cells)
    choices = np.array(list(itertools.product(range(3), repeat=6)))
    matrices = np.zeros((len(choices), 4, 4))
    matrices[:, low, high] = matrices[:, high, low] = values[choices]
    probabilities = chances[cell_of_each_pair(layout, sizes)[low, high], choices].prod(axis=1)
    model = el.ERGM(dict.fromkeys(["edge", "star3", "C4", "paw", "0-1,2-3"], 1), 4, SIGNS)
    expectations = expectations_for(model.statistics, 4, layout, False)
    moments = chances @ values[:, None] ** np.arange(1, expectations.degree + 1)
    expected = [16 * probabilities @ el.density(motif, matrices) for motif in model.motifs]
    assert expectations.means(moments[None], np.array([sizes]))[0] == pytest.approx(expected)


@pytest.mark.parametrize("sizes", [[1, 4, 1], [2, 3, 1], [2, 1, 2], [1, 2, 3], [1, 1, 4]])
def test_placements_never_get_more_than_the_entropy_of_their_mixture(sizes):
    layout, rng, (low, high) = Layout(2, 1), np.random.default_rng(1), np.triu_indices(5, 1)
    cells = cell_of_each_pair(layout, sizes)
    placed = np.array([cells[np.ix_(order, order)][low, high] for order in itertools.permutations(range(5))])
    graphs = np.array(list(itertools.product((0, 1), repeat=10)))
    for edge_chances in [*itertools.product((0.0, 1.0), repeat=4), *rng.beta(0.2, 0.2, (12, 4))]:
        chances = np.column_stack([1 - np.array(edge_chances), edge_chances])
        laws = chances[placed[:, None], graphs].prod(axis=2)
        gained = stats.entropy(laws.mean(axis=0)) - stats.entropy(laws[0])
        bound = BlockModel(layout, np.array(sizes), chances, Bins.of(COUNTING, 0.5, 0.5, 1, 1)).placement_entropy()
        assert bound <= gained + 1e-9
        if sizes[0] == sizes[2] == 1 and tuple(edge_chances) == (0, 1, 0, 0):
            assert bound == pytest.approx(math.log(5))


@pytest.mark.parametrize(
    ("motifs", "n", "base"),
    [(["edge", "star3", "C4"], 7, None), (["edge", "star2", "triangle"], 7, None), (["edge", "star2", "C4"], 4, SIGNS)],
)
def test_no_bound_exceeds_the_enumerated_value(motifs, n, base):
    rng = np.random.default_rng(2)
    for _ in range(6):
        model = el.ERGM(zip(motifs, (rng.normal(size=3) * 10 ** rng.uniform(0, 1.5)).round(2), strict=True), n, base)
        assert phases_of(model).lower_bound <= el.log_partition(model) + 1e-9


@pytest.mark.parametrize(
    ("terms", "base", "matrix", "placements"),
    [
        (dict(HUB.terms), None, blocks([1, 79], [[0, 1], [1, 0]]), 80),
        (dict(HEAVY_HUB.terms), HEAVY_HUB.base, blocks([1, 9], [[0, 16], [16, 0]]), 10),
        ({"edge": 4, "star3": -16, "triangle": 12}, None, blocks([20, 20], np.eye(2)), math.comb(39, 19)),
        ({"edge": 22, "triangle": -10}, None, blocks([12] * 5, 1 - np.eye(5)), 1),
        ({"edge": -1.5, "star3": 8, "triangle": -40}, None, blocks([8, 32], [[0, 1], [1, 0]]), math.comb(40, 8)),
        ({"star3": 0.3, "C4": -0.04}, el.Normal(), blocks([1, 11], [[0, 55], [55, 0]]), 12),
        ({"star3": -0.3, "C4": -0.04}, el.Normal(), blocks([1, 11], [[0, -55], [-55, 0]]), 12),
        ({"star3": 1e-4, "C4": -1e-9}, el.Exponential(1), blocks([1, 7], [[0, 4e5], [4e5, 0]]), 8),
    ],
)
def test_the_search_does_as_well_as_a_graph_built_by_hand(terms, base, matrix, placements):
    """On a continuous base, the graph stands for those within 1/200 of it in each weight."""
    model = el.ERGM(terms, len(matrix), base)
    weights = matrix[np.triu_indices(len(matrix), 1)]
    by_hand = exponent(model, matrix) + math.log(placements) + (base.log_density(weights).sum() if base else 0)
    is_continuous = base is not None and base is not HEAVY_HUB.base
    found = phases_of(model)
    assert found.ranked[0].blocks
    assert found.lower_bound >= (0.99 * by_hand + len(weights) * math.log(0.01) if is_continuous else by_hand - 1e-6)


def test_a_heavy_hub_that_chains_never_see_is_described(short_trials):
    for call in (el.estimate_log_partition, lambda model: el.simulate(model, 10, ["edge"])):
        with pytest.raises(el.ConvergenceError, match="hub") as caught:
            call(HEAVY_HUB)
        assert float(str(caught.value).split("at least ")[1].split(",")[0]) >= 503


def test_a_test_against_such_a_model_is_refused_too(short_trials):
    with pytest.raises(el.ConvergenceError, match="hub"):
        el.gof_test([nx.empty_graph(10), nx.path_graph(10)], HEAVY_HUB, "edge", rng=0)


def test_draws_come_from_the_heaviest_multipartite_phase():
    graphs = el.sample(el.ERGM({"edge": 22, "triangle": -10}, 60), 100, rng=1)
    assert "multipartite" in graphs.notes[0]
    # A pair within one of five parts of 12 closes 48 triangles, so its log odds are 44 - 48.
    extra = el.count("edge", graphs) - 1440
    assert extra.max() < 25
    assert extra.mean() == pytest.approx(330 * special.expit(-4), abs=1.2)  # 5 standard errors


def test_a_light_phase_that_traps_chains_is_no_reason_to_refuse():
    model = el.ERGM({"edge": 0, "triangle": -10}, 200)
    assert phases_of(model).structured
    found = el.simulate(model, 64, ["triangle"], rng=0)
    assert sampler_for(model).schedule.has_traps
    assert found.counts.min() > 500  # bipartite graphs have next to none
    assert NONE_FOUND in found.notes


@pytest.mark.parametrize(
    ("base", "terms"),
    [
        (el.Poisson(10**6), {"star2": -0.1}),
        (el.Normal(50, "1/100"), {"edge": -40, "C4": -3}),
        (el.Binomial(10**4, "1/2"), {"edge": -10, "star2": 0.002}),
    ],
    ids=str,
)
def test_constant_phases_far_from_the_base_are_those_of_the_limit(base, terms):
    means = [phase.mean_weight for phase in phases_of(el.ERGM(terms, 3000, base)).constants]
    peaks = solve(ScalarProblem.of(el.ERGM(terms, base=base))).local_maximizers
    assert means == pytest.approx([float(peak.u) for peak in peaks], rel=0.01, abs=1e-4)


def test_only_a_search_needs_a_note():
    assert el.estimate_log_partition(el.ERGM({"edge": -1, "triangle": -2}, 5), rng=0).notes == (NONE_FOUND,)
    for terms in ({"edge": -1, "triangle": 1}, {"edge": 1, "star2": -2}, {"edge": 1, "triangle": -0.3}):
        assert not sampler_for(el.ERGM(terms, 12), "gibbs").notes


@pytest.mark.parametrize("n_samples", [100, 500])
def test_chains_that_disagree_as_they_draw_are_refused(n_samples):
    walk = Walk.from_far_apart(Target.of(el.ERGM({"edge": 1, "triangle": -10}, 60)))
    untried = ChainSampler(walk, trial.Schedule(burn_in=4, thin=1))
    with pytest.raises(el.ConvergenceError, match="R-hat"):
        untried.draw(n_samples * 2, np.random.default_rng(0), lambda batch, _: None)


def test_a_small_model_with_too_many_frozen_blocks_is_enumerated(short_trials, monkeypatch):
    monkeypatch.setattr("ergmlab.sampling.phases.planted.MOST_BLOCKS", 1)
    model = el.ERGM({"edge": 30, "triangle": -300}, 7)
    found = el.estimate_log_partition(model, rng=0)
    assert found.method.startswith("enumeration")
    assert found.value == pytest.approx(12 * 60 + math.log(35))  # the copies of K(3, 4)


@dataclass(frozen=True)
class DegreeNine(Term):
    names = ("degree9",)
    is_exchangeable = True

    def values(self, graphs):
        return (graphs.to_numpy().sum(axis=2) == 9).sum(axis=1)[:, None]

    def change(self, vertices):
        return ChangeTables(by_degree=np.diff(1.0 * (np.arange(vertices.n + 1) == 9)))


def test_any_term_takes_part_through_its_values(short_trials):
    """Chains stay near the empty graph, though each union of three K10 has the exponent 30 * 40 - 135 * 8."""
    model = el.ERGM({"edge": -4, DegreeNine(): 40}, 30)
    placements = math.lgamma(31) - 3 * math.lgamma(11) - math.lgamma(4)
    assert phases_of(model).lower_bound == pytest.approx(120 + placements)
    with pytest.raises(el.ConvergenceError, match="cliques"):
        el.sample(model, 1, rng=0)
