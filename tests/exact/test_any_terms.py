"""Exact values of models with any terms and any sample space, against sums over graphs that are listed one by one."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import logsumexp, softmax

import ergmlab as el
from ergmlab.exact.any_terms import float_moments
from ergmlab.exact.enumeration.term_table import term_table, term_table_seconds
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.models.spaces import SampleSpace
from ergmlab.terms.formulas.formula import bind_formula
from ergmlab.terms.statistics import values_of
from ergmlab.terms.vertices import Vertices

DEPENDENT = "edges + gwesp(0.5, fixed=TRUE) + dsp(0:1) + isolates + gwdegree(1, fixed=TRUE) + triangle + cycle(4)"
INDEPENDENT = "edges + nodematch('side') + nodecov('age') + N(~absdiff('age'), ~log(n)) + sociality(nodes=2)"


def club(n, edges=()):
    graph = nx.empty_graph(n)
    graph.add_edges_from(edges)
    for vertex in graph:
        graph.nodes[vertex].update(side="ab"[vertex % 2], age=math.sqrt(vertex % 3))
    return graph


def all_graphs(like, values=(0, 1)):
    """Return every graph on the vertices of `like`, and their weights as an array [graphs, pairs]."""
    n = len(like)
    weights = np.array(list(product(values, repeat=math.comb(n, 2))), float)
    graph, pair = np.nonzero(weights)
    low, high = np.array(np.triu_indices(n, 1), np.int32)[:, pair]
    offsets = np.searchsorted(graph, np.arange(len(weights) + 1))
    table = EdgeTable(np.full(len(weights), n), offsets, low, high, weights[graph, pair])
    return el.GraphSample.from_edges(table, vertex_data=el.GraphSample(like).vertex_data * len(weights)), weights


def random_model(formula, like, **options):
    size = len(bind_formula(formula, like).names)
    return el.ERGM.from_formula(formula, np.random.default_rng(size).normal(0, 0.4, size), like, **options)


def exponents(model, graphs):
    return values_of(model.statistics, graphs) @ model.float_beta


PAIRS = list(combinations(range(5), 2))
PATH = [(0, 1), (1, 2), (2, 3), (3, 4)]
INCIDENCE = np.array([[vertex in pair for vertex in range(5)] for pair in PAIRS], int)
WITHIN = np.array([(i - j) % 2 == 0 for i, j in PAIRS])
SPACES = {
    None: lambda x: np.ones(len(x), bool),
    "edges": lambda x: x.sum(axis=1) == 4,
    "~degrees": lambda x: (x @ INCIDENCE == [1, 2, 2, 2, 1]).all(axis=1),
    "bipartite('side')": lambda x: x @ WITHIN == 0,
    "~edges + bipartite('side')": lambda x: (x @ WITHIN == 0) & (x.sum(axis=1) == 4),
    "blockdiag('side')": lambda x: x @ ~WITHIN == 0,
}


@pytest.mark.parametrize("constraint", SPACES)
@pytest.mark.parametrize("formula", [DEPENDENT, INDEPENDENT, f"{DEPENDENT} + nodematch('side') + nodecov('age')"])
def test_log_z_and_moments_in_every_space(formula, constraint):
    like = club(5, PATH)
    graphs, x = all_graphs(like)
    model = random_model(formula, like, constraint=constraint)
    graphs = graphs[SPACES[constraint](x)]
    assert el.log_partition(model) == pytest.approx(logsumexp(exponents(model, graphs)), rel=1e-12)
    values, chances = values_of(model.statistics, graphs), softmax(exponents(model, graphs))
    mean, covariance = float_moments(model, model.statistics)
    np.testing.assert_allclose(mean, chances @ values, atol=1e-11)
    np.testing.assert_allclose(covariance, np.cov(values.T, aweights=chances, ddof=0), atol=1e-10)


@pytest.mark.parametrize("formula", [DEPENDENT, INDEPENDENT])
def test_only_the_unobserved_pairs_of_a_large_graph_vary(formula):
    like = club(30, nx.gnp_random_graph(30, 0.2, seed=0).edges)
    unobserved = [*list(like.edges)[:3], (0, 29), (1, 28), (5, 6)]
    space = SampleSpace.around(el.GraphSample(like)).given_all_but(*np.transpose(unobserved))
    free = random_model(formula, like)
    known = set(like.edges) - set(unobserved)
    subsets = (chosen for size in range(7) for chosen in combinations(set(unobserved), size))
    graphs = el.GraphSample([club(30, [*known, *chosen]) for chosen in subsets])
    model = el.ERGM(free.terms, vertices=free.vertices, space=space)
    assert el.log_partition(model) == pytest.approx(logsumexp(exponents(model, graphs)), rel=1e-12)


def test_moments_of_motifs_and_of_a_formula():
    like = club(5)
    graphs, _ = all_graphs(like)
    model = random_model("edges + nodematch('side') + triangle", like)
    chances = softmax(exponents(model, graphs))
    densities = el.density("C4", graphs)
    found = el.model_moments(["C4"], model, "density")
    assert (*found.mean, *found.covariance[0]) == pytest.approx(
        (chances @ densities, chances @ densities**2 - (chances @ densities) ** 2)
    )
    found = el.model_moments("isolates + nodecov('age')", model)
    assert found.mean == pytest.approx(chances @ el.statistics(graphs, "isolates + nodecov('age')").values)


def test_an_offset_of_minus_infinity_forbids_pairs():
    like = club(5)
    formula = "edges + twopath + offset(nodematch('side'))"
    barred = el.ERGM.from_formula(formula, [0.3, -0.2, -math.inf], like)
    assert el.log_partition(barred) == pytest.approx(
        el.log_partition(el.ERGM.from_formula(formula, [0.3, -0.2, -50], like))
    )


def test_seven_vertices_with_attributes_give_the_known_triangle_counts():
    like = el.GraphSample(club(7))
    table = term_table(bind_formula("triangle + nodematch('side')", like).terms, Vertices.of(like))
    n_graphs = np.exp(table.log_weights).round()
    assert n_graphs.sum() == 2**21
    assert n_graphs[table.values[:, 0] == 0].sum() == 133_501  # OEIS A213434
    by_matches = np.bincount(table.values[:, 1].astype(int), n_graphs)
    assert by_matches.tolist() == [math.comb(9, k) * 2**12 for k in range(10)]
    assert len(np.unique(table.values, axis=0)) == len(table.values)


def test_the_labelled_cubic_graphs_on_eight_vertices_are_found():
    model = el.ERGM.from_formula("triangle", [0], nx.cubical_graph(), constraint="degrees")
    assert el.log_partition(model) == pytest.approx(math.log(19_355))  # OEIS A002829


@pytest.mark.parametrize(
    "formula",
    [
        "sum + transitiveweights + nonzero",
        "sum(2) + transitiveweights + nodecov('age')",
        "sum(0.5) + nodematch('side')",
    ],
)
def test_a_finite_base(formula):
    like = club(4)
    graphs, x = all_graphs(like, (0, 1, 2))
    model = random_model(formula, like, base=el.Binomial(2, "1/3"))
    expected = logsumexp(exponents(model, graphs) + stats.binom.logpmf(x, 2, 1 / 3).sum(axis=1))
    assert el.log_partition(model) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("formula", [INDEPENDENT, "gwesp(1, fixed=TRUE) + nodecov('age')"])
def test_a_bernoulli_base(formula):
    like = club(5)
    graphs, x = all_graphs(like)
    model = random_model(formula, like, base=el.Bernoulli("1/5"))
    expected = logsumexp(exponents(model, graphs) + stats.bernoulli.logpmf(x, 0.2).sum(axis=1))
    assert el.log_partition(model) == pytest.approx(expected, rel=1e-12)


def test_independent_pairs_at_any_size():
    model = el.ERGM.from_formula("edges + nodematch('side')", [-9, 2], club(20_000))
    expected = 10_000**2 * math.log1p(math.exp(-9)) + 2 * math.comb(10_000, 2) * math.log1p(math.exp(-7))
    assert el.log_partition(model) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(("square", "root"), [(0, 0), (-0.01, 0), (0, -2), (0, 3)])
def test_independent_counts(square, root):
    formula = "sum + nonzero + sum(2) + sum(0.5) + nodematch('side')"
    model = el.ERGM.from_formula(formula, [3, -1, square, root, 0.5], club(4), base=el.Poisson(2))
    k = np.arange(2000)
    shared = stats.poisson.logpmf(k, 2) - (k > 0) + square * k**2 + root * np.sqrt(k)
    assert el.log_partition(model) == pytest.approx(4 * logsumexp(shared + 3 * k) + 2 * logsumexp(shared + 3.5 * k))


def test_the_sum_of_squares_sets_the_spread_of_a_normal_base():
    def model(square):
        return el.ERGM.from_formula("sum + sum(pow=2)", [0.3, square], 5, base=el.Normal(1, 2))

    variance = float(el.Normal(1, 2).variance)
    density = stats.norm(1, math.sqrt(variance)).logpdf
    integral, _ = integrate.quad(lambda x: math.exp(0.3 * x + 0.05 * x * x + density(x)), -60, 60, points=[0, 5])
    assert el.log_partition(model(0.05)) == pytest.approx(10 * math.log(integral))
    assert el.log_partition(model(0.51 / variance)) == math.inf


@pytest.mark.parametrize(
    ("formula", "beta", "base", "status"),
    [
        ("sum + sum(2)", [5, 0.49], el.Normal(), "finite"),
        ("sum + sum(2)", [5, 0.51], el.Normal(), "infinite"),
        ("sum + sum(3)", [0, -0.01], el.Normal(), "infinite"),
        ("sum(2) + sum(4)", [9, -0.01], el.Normal(), "finite"),
        ("sum + sum(2)", [0, 0.001], el.Poisson(1), "infinite"),
        ("sum + nonzero + sum(0.5) + transitiveweights", [9, 9, 9, 9], el.Poisson(1), "finite"),
        ("sum + nodematch('side')", [0.5, 0.6], el.Exponential(1), "infinite"),
        ("sum + nodematch('side') + sum(2)", [0.5, 0.6, -0.1], el.Exponential(1), "finite"),
        ("sum + transitiveweights", [0.5, 0.4], el.Exponential(1), "finite"),
        ("sum + transitiveweights", [0.5, 0.6], el.Exponential(1), "undecided"),
    ],
)
def test_finiteness_with_the_terms_for_weights(formula, beta, base, status):
    assert el.finiteness(el.ERGM.from_formula(formula, beta, club(4), base=base)).status == status


def test_what_is_out_of_reach_is_refused_at_once():
    model = random_model("edges + gwesp(1, fixed=TRUE) + nodematch('side')", club(8))
    assert term_table_seconds(model.statistics, model.vertices) == math.inf
    with pytest.raises(el.LimitError, match="estimate_log_partition"):
        el.log_partition(model)
    with pytest.raises(el.InputError, match="floats"):
        el.log_partition(random_model(INDEPENDENT, club(4)), digits=30)
    with pytest.raises(el.InputError, match="all graphs"):
        el.free_energy(el.ERGM.from_formula("triangle", [1], club(5, PATH), constraint="edges"))
