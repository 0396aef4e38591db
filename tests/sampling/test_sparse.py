"""Sparse chains, sample spaces and tallies against enumeration.

The tests are seeded. A comparison with an exact law fails by chance with probability 1e-4, over all its pairs.
"""

import functools
import itertools

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, special, stats

import ergmlab as el
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.measures.counting import COUNTING
from ergmlab.models.spaces import SampleSpace
from ergmlab.sampling.diagnostics import effective_sample_size
from ergmlab.sampling.dynamics import RunawayError
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.phases import trial
from ergmlab.sampling.sparse import pair_fields, tally
from ergmlab.sampling.sparse.dynamics import SparseDynamics
from ergmlab.sampling.sparse.independent import IndependentEdges
from ergmlab.sampling.steps import dynamics_for, run_chains
from ergmlab.terms.formulas.formula import bind_formula
from ergmlab.terms.statistics import values_of
from ergmlab.terms.term import joint_change
from ergmlab.terms.vertices import Vertices

pytestmark = pytest.mark.slow

ALARM = 1e-4
N = 6
LOW, HIGH = np.triu_indices(N, 1)
ALL_GRAPHS = np.arange(1 << len(LOW))[:, None] >> np.arange(len(LOW)) & 1
COVARIATES = "nodematch('group') + nodecov('age') + absdiff('age') + edgecov('near')"
COVARIATE_BETA = [0.9, -0.3, -0.5, 0.8]


def new_job(seed):
    return Job(0, np.random.default_rng(seed), np.zeros(1, np.uint8))


def with_attributes(graph, seed=0, n_groups=2):
    rng = np.random.default_rng(seed)
    n = len(graph)
    nx.set_node_attributes(graph, {v: v % n_groups for v in graph}, "group")
    nx.set_node_attributes(graph, {v: v < n // 2 for v in graph}, "side")
    nx.set_node_attributes(graph, dict(enumerate(rng.normal(size=n).round(3).tolist())), "age")
    near = np.triu(rng.random((n, n)) < 2 / n, 1) * rng.integers(1, 3, (n, n))
    graph.graph["near"] = sparse.csr_array(near + near.T)
    return el.GraphSample(graph)


def small_graph(edges):
    graph = nx.empty_graph(N)
    graph.add_edges_from(edges)
    return with_attributes(graph)


def from_rows(rows, like):
    """The graphs whose pairs have the 0s and 1s of some rows."""
    n = int(like.n_vertices[0])
    low, high = np.array(np.triu_indices(n, 1), np.int32)[:, np.nonzero(rows)[1]]
    table = EdgeTable(np.full(len(rows), n), np.append(0, np.cumsum(rows.sum(axis=1))), low, high)
    data = {"vertex_data": like.vertex_data * len(rows), "graph_data": like.graph_data * len(rows)}
    return el.GraphSample.from_edges(table, **data)


@functools.cache
def statistics_of_all_graphs(formula):
    like = small_graph([])
    return values_of(bind_formula(formula, like).terms, from_rows(ALL_GRAPHS, like))


def exact_law(formula, beta, like, space):
    """The graphs of the space, as rows of 0s and 1s, and their chances. The space is checked from its definition."""
    rows = ALL_GRAPHS
    start = like.to_numpy()[0][LOW, HIGH]
    if space is not None:
        rows = rows[(rows == start)[:, ~space.is_free(LOW, HIGH)].all(axis=1)]
        kept = {
            None: np.zeros((len(LOW), 1)),
            "edges": np.ones((len(LOW), 1)),
            "degrees": np.eye(N)[LOW] + np.eye(N)[HIGH],
        }
        rows = rows[((rows - start) @ kept[space.keeps] == 0).all(axis=1)]
    return rows, special.softmax(statistics_of_all_graphs(formula)[rows @ (1 << np.arange(len(LOW)))] @ beta)


def assert_follows(graphs, rows, chances):
    """Check that the graphs are among the rows, each pair's frequency, and the whole law with rare graphs pooled."""
    drawn = graphs.to_numpy()[:, LOW, HIGH].astype(int)
    codes = 1 << np.arange(len(LOW))
    assert np.isin(drawn @ codes, rows @ codes).all()
    expected = np.clip(chances @ rows, 0, 1)
    counts = drawn.sum(axis=0)
    tails = np.minimum(stats.binom.cdf(counts, len(drawn), expected), stats.binom.sf(counts - 1, len(drawn), expected))
    assert 2 * tails.min() > ALARM / 2 / len(LOW)
    seen = np.bincount(np.searchsorted(rows @ codes, drawn @ codes), minlength=len(rows))
    order = np.argsort(chances)
    cells = np.unique(np.cumsum(chances[order]) * len(drawn) // 50, return_inverse=True)[1]
    observed, wanted = (np.bincount(cells, values[order]) for values in (seen, chances * len(drawn)))
    assert len(observed) > 2
    assert stats.chisquare(observed, wanted).pvalue > ALARM / 2


CROSSING = [(0, 3), (0, 4), (1, 4), (1, 5), (2, 5)]
MIXED = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (4, 5), (1, 4)]


def space_for(like, keeps=None, restriction=None):
    space = SampleSpace.around(like)
    if restriction == "two modes":
        space = space.closing(np.arange(N) // 3, ~np.eye(2, dtype=bool))
    elif restriction == "barred":
        space = space.closing(np.array([0, 1, 1, 1, 1, 2]), np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], bool))
    elif restriction == "unobserved":
        space = space.given_all_but(LOW[::2], HIGH[::2])
    return SampleSpace(**vars(space) | {"keeps": keeps}) if keeps or restriction else None


SPACES = [
    *itertools.product([None, "edges"], [None, "two modes", "barred", "unobserved"]),
    ("degrees", None),
    ("degrees", "two modes"),
]


@pytest.fixture(params=["one table by classes", "separate parts"])
def layout(request, monkeypatch):
    """On six vertices every term fits in the table by classes, so the second case leaves that no room."""
    if request.param == "separate parts":
        monkeypatch.setattr(pair_fields, "_MOST_CLASSES", 2)
        monkeypatch.setattr(pair_fields, "_MOST_CUT_CLASSES", 4)


def chain_draws(formula, beta, like, space, n_draws=6000):
    terms = bind_formula(formula, like).terms
    dynamics = SparseDynamics(terms, Vertices.of(like), COUNTING, space, 7)
    kept, _ = dynamics.advance(dynamics.states_of(like), np.array(beta), (), n_draws + 1, 25, new_job(1))
    return dynamics.batch(kept[:, 1:]).graphs


@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize(("keeps", "restriction"), SPACES)
def test_chains_follow_the_enumerated_law_in_every_space(keeps, restriction):
    like = small_graph(CROSSING if restriction == "two modes" else MIXED)
    space = space_for(like, keeps, restriction)
    formula = f"edges + gwesp(0.5, fixed=TRUE) + gwdsp(0.3, fixed=TRUE) + gwdegree(0.7, fixed=TRUE) + {COVARIATES}"
    beta = [-0.6, 0.5, -0.2, 0.4, *COVARIATE_BETA]
    assert_follows(chain_draws(formula, beta, like, space), *exact_law(formula, beta, like, space))


@pytest.mark.parametrize(
    ("formula", "beta"),
    [
        ("edges + triangle + kstar(2)", [-0.3, 0.9, -0.25]),
        ("edges + esp(0:1) + isolates", [-0.5, -0.7, 0.4, 1.0]),
        ("edges + cycle(4) + cycle(5) + threetrail", [0.2, 0.5, -0.3, -0.08]),
    ],
)
def test_chains_follow_the_enumerated_law_with_other_terms(formula, beta):
    like = small_graph(MIXED)
    assert_follows(chain_draws(formula, beta, like, None), *exact_law(formula, beta, like, None))


@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize("restriction", [None, "two modes", "barred", "unobserved"])
def test_independent_edges_follow_the_enumerated_law(restriction):
    like = small_graph(CROSSING if restriction == "two modes" else MIXED)
    space = space_for(like, None, restriction)
    terms, vertices = bind_formula(COVARIATES, like).terms, Vertices.of(like)
    fields = pair_fields.PairLayout(terms, vertices, joint_change(terms, vertices), space).fields(
        np.array(COVARIATE_BETA), 0.3
    )
    graphs = el.GraphSample.from_edges(IndependentEdges(fields).draw(20_000, new_job(2)))
    assert_follows(graphs, *exact_law(f"edges + {COVARIATES}", [0.3, *COVARIATE_BETA], like, space))


def test_a_chain_that_outgrows_its_arrays_keeps_its_law():
    # From the empty graph to about 1,500 edges, through many reloads. The edge count is binomial.
    like = with_attributes(nx.empty_graph(100))
    dynamics = SparseDynamics(bind_formula("edges", like).terms, Vertices(100), COUNTING, None, 1500)
    states = dynamics.states_of(like[[0] * 40])
    counts = run_chains(dynamics, [special.logit(0.3)], states, 1, np.random.default_rng(0), thin=25).values.ravel()
    assert stats.kstest((counts - 1485) / np.sqrt(1485 * 0.7), "norm").pvalue > ALARM
    assert el.GraphSample(dynamics.batch(states).graphs.to_numpy()).edges.low.tolist() == np.hstack(states)[0].tolist()


def test_a_chain_that_runs_away_is_stopped_and_left_as_it_was():
    like = with_attributes(nx.cycle_graph(1000))
    dynamics = dynamics_for(bind_formula("edges", like).terms, Vertices(1000), n_edges=1000)
    states = dynamics.states_of(like)
    with pytest.raises(RunawayError, match="denser"):
        run_chains(dynamics, [0.0], states, 100, np.random.default_rng(0))
    assert dynamics.values(states).tolist() == [[1000]]


def test_fixed_degrees_are_refused_where_swaps_may_not_connect_the_graphs():
    like = small_graph(MIXED)
    for restriction in ("barred", "unobserved"):
        with pytest.raises(el.InputError, match="may not reach"):
            dynamics_for(
                bind_formula("triangle", like).terms, Vertices(N), space=space_for(like, "degrees", restriction)
            )


def rows_of(found):
    totals = {}
    for row, is_edge, copies in zip(found.changes.round(9).tolist(), found.is_edge, found.copies, strict=True):
        totals[*row, is_edge] = totals.get((*row, is_edge), 0) + copies
    return totals


@pytest.mark.parametrize("restriction", [None, "two modes", "only some", "unobserved"])
@pytest.mark.parametrize(
    "formula",
    [
        "edges + nodematch('group') + nodefactor('side')",
        f"edges + {COVARIATES} + triangle",
        "esp(0:1) + gwdegree(0.5, fixed=TRUE) + nodematch('group') + edgecov('near')",
        "gwdsp(0.4, fixed=TRUE) + dsp(0) + cycle(4)",
        "threetrail + cycle(5) + kstar(2)",
    ],
)
def test_tallies_equal_the_differences_of_the_statistics(formula, restriction, monkeypatch):
    monkeypatch.setattr(tally, "_FEW_KINDS", 3)
    n = 24
    like = with_attributes(nx.disjoint_union(nx.gnm_random_graph(n - 4, 22, seed=1), nx.complete_graph(4)), n_groups=5)
    terms = bind_formula(formula, like).terms
    low, high = np.triu_indices(n, 1)
    space, unobserved, counted = None, None, np.ones(len(low), bool)
    if restriction == "two modes":
        space = SampleSpace.around(like).closing(np.arange(n) % 2, ~np.eye(2, dtype=bool))
        counted = (low + high) % 2 == 1
    elif restriction == "only some":
        counted = (low + high) % 3 == 0
        space = SampleSpace.around(like).given_all_but(low[counted], high[counted])
    elif restriction == "unobserved":
        counted = (low + high) % 3 > 0
        unobserved = (low * n + high)[~counted]
    row = like.to_numpy()[0][low, high].astype(int)
    flips = np.eye(len(row), dtype=int)[counted]
    rises = values_of(terms, from_rows(row | flips, like)) - values_of(terms, from_rows(row & ~flips, like))
    expected = rows_of(tally.Tally(rises.astype(float), row[counted] == 1, np.ones(len(flips))))
    for is_sparse in (True, False):
        monkeypatch.setattr(tally, "is_sparse", lambda *_, answer=is_sparse: answer)
        assert rows_of(tally.tally_changes(terms, Vertices.of(like), like, space, unobserved=unobserved)) == expected


def test_a_sampled_tally_says_so_and_estimates_the_exact_one(monkeypatch):
    like = with_attributes(nx.gnm_random_graph(400, 600, seed=0))
    arguments = bind_formula("edges + absdiff('age') + triangle", like).terms, Vertices.of(like), like
    exact = tally.tally_changes(*arguments)
    monkeypatch.setattr(tally, "_MOST_CLASSES", 40_000)
    sampled = tally.tally_changes(*arguments, rng=np.random.default_rng(0))
    assert exact.is_exact
    assert not sampled.is_exact
    # 10,000 draws of a distance whose deviation is below its mean leave an error under 1%; this allows four.
    np.testing.assert_allclose(sampled.copies @ sampled.changes, exact.copies @ exact.changes, rtol=0.04)


@pytest.mark.parametrize("constraint", ["edges", "degrees", "bipartite('side')", "edges + bipartite('side')"])
def test_samples_keep_to_their_constraint(constraint):
    like = small_graph(CROSSING if "bipartite" in constraint else MIXED)
    formula, beta = "gwesp(0.5, fixed=TRUE) + gwdsp(0.3, fixed=TRUE) + nodematch('group')", [0.4, -0.3, 0.7]
    model = el.ERGM.from_formula(formula, beta, like, constraint=constraint)
    assert_follows(el.sample(model, 3000, rng=3), *exact_law(formula, beta, like, model.space))
    with pytest.raises(el.ConvergenceError, match="cannot sample"):
        el.sample(model, 1, "perfect")


def test_a_space_of_one_graph_gives_that_graph():
    like = with_attributes(nx.empty_graph(4), n_groups=4)
    model = el.ERGM.from_formula("edges + triangle", [1, 1], like, constraint="blockdiag('group')")
    assert not el.sample(model, 3, rng=0).to_numpy().any()
    star = nx.star_graph(5)
    graphs = el.sample(el.ERGM.from_formula("triangle", [1], star, constraint="degrees"), 3, rng=0)
    assert (graphs.to_numpy() == nx.to_numpy_array(star)).all()


SCHOOL = "edges + nodematch('group') + gwesp(0.25, fixed=TRUE)"


def test_sparse_and_dense_chains_agree_on_a_school():
    like = with_attributes(nx.empty_graph(130), n_groups=5)
    model = el.ERGM.from_formula(SCHOOL, [-6, 2, 1], like)
    graphs = el.sample(model, 600, rng=0)
    assert "additions and removals" in graphs.notes[0]
    found = values_of(model.statistics, graphs)
    dense = dynamics_for(model.statistics, model.vertices)
    trace = run_chains(dense, [-6, 2, 1], dense.states_of(graphs[:2]), 400, np.random.default_rng(0), thin=4).values
    errors = found.std(axis=0) * np.sqrt(1 / len(found) + 1 / effective_sample_size(trace))
    assert (abs(found.mean(axis=0) - trace.mean(axis=(0, 1))) < stats.norm.isf(ALARM / 6) * errors).all()


@pytest.mark.parametrize("formula", [SCHOOL, "edges + nodematch('group') + absdiff('age')"])
def test_a_seed_gives_one_sparse_sample_on_any_number_of_threads(formula, monkeypatch):
    model = el.ERGM.from_formula(
        formula, [-6, 2, 1 if formula == SCHOOL else -1], with_attributes(nx.empty_graph(130), n_groups=5)
    )
    samples = []
    for n_threads in "13":
        monkeypatch.setenv("ERGMLAB_THREADS", n_threads)
        samples.append(el.sample(model, 100 if formula == SCHOOL else 3000, rng=5).edges)
    np.testing.assert_array_equal(samples[0].offsets, samples[1].offsets)
    np.testing.assert_array_equal(samples[0].high, samples[1].high)


def test_independent_edges_are_drawn_past_the_limit_of_a_table_of_all_pairs():
    n = 30_000
    graph = nx.empty_graph(n)
    nx.set_node_attributes(graph, {v: {"home": v // 3, "place": v / n} for v in graph})
    formula = "edges + nodematch('home') + absdiff('place')"
    model = el.ERGM.from_formula(formula, [-7, 6, -20], graph)
    edges, matches, _ = el.statistics(el.sample(model, 4, rng=0), formula).values.sum(axis=0)
    gaps = np.arange(1, n)
    at_home = np.array([2 * n / 3, n / 3])  # of the pairs at the gaps 1 and 2
    within = at_home @ special.expit(-1 - 20 * gaps[:2] / n)
    between = (n - gaps) @ special.expit(-7 - 20 * gaps / n) - at_home @ special.expit(-7 - 20 * gaps[:2] / n)
    for count, mean in ((matches, 4 * within), (edges - matches, 4 * between)):
        assert abs(count - mean) < stats.norm.isf(ALARM / 4) * np.sqrt(mean)


@pytest.mark.parametrize(
    ("formula", "beta", "n", "constraint"),
    [
        ("edges + nodematch('group') + triangle", [-7, 1, 0.5], 1000, None),  # the complete graph
        ("edges + nodematch('group') + kstar(2) + triangle", [-8, 1, 0.04, -1], 600, None),  # hubs or two modes
        ("edges + nodematch('group') + gwesp(2, fixed=TRUE)", [-8.5, 1, 1], 1000, None),
        ("nodematch('group') + triangle", [0.5, 1.5], 150, "edges"),  # one clique
    ],
)
def test_a_sparse_phase_that_a_hidden_one_outweighs_is_refused(formula, beta, n, constraint, monkeypatch):
    monkeypatch.setattr(trial, "_MOST_SECONDS", 0)  # give up at the first chance
    model = el.ERGM.from_formula(formula, beta, with_attributes(nx.cycle_graph(n)), constraint=constraint)
    with pytest.raises(el.ConvergenceError, match=r"degenerate|not mixed"):
        el.sample(model, 1, rng=0)
