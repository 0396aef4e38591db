"""Weighted chains with terms that are not polynomials, and the time reversal of a sweep.

The tests are seeded; each comparison has a false-alarm rate of 1e-4.
"""

import itertools

import numpy as np
import pytest
from scipy import special, stats

import ergmlab as el
from ergmlab.measures.counting import COUNTING
from ergmlab.sampling.batches import WeightBatch, to_matrices
from ergmlab.sampling.diagnostics import effective_sample_size
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.steps import dynamics_for
from ergmlab.terms.formulas.formula import bind_formula
from ergmlab.terms.statistics import values_of
from ergmlab.terms.vertices import Vertices

pytestmark = pytest.mark.slow

ALARM = 1e-4
TRANSITIVE = [
    f"transitiveweights('{twopath}', '{combine}', '{affect}')"
    for twopath, combine, affect in itertools.product(["min", "geomean"], ["max", "sum"], ["min", "geomean"])
]


def new_job(seed):
    return Job(0, np.random.default_rng(seed), np.zeros(1, np.uint8))


def graphs_of(n, weights):
    return WeightBatch(to_matrices(n, np.array(weights, float)), Vertices(n, {"age": np.arange(n) / n})).graphs


def dynamics_of(formula, n, base):
    like = graphs_of(n, [np.arange(n * (n - 1) // 2)])
    return dynamics_for(bind_formula(formula, like, weighted=True).terms, Vertices.of(like), base)


def assert_has_means(dynamics, beta, nodes, log_masses, backward=False):
    """Compare each pair's mean weight and chance of 0 with a sum over all graphs whose weights are among the nodes."""
    n, n_pairs = dynamics.n, dynamics.n_pairs
    choices = np.array(list(itertools.product(range(len(nodes)), repeat=n_pairs)))
    weights = nodes[choices]
    statistics = values_of(dynamics.terms, dynamics.batch(to_matrices(n, weights)).graphs)
    chances = special.softmax(statistics @ beta + log_masses[choices].sum(axis=1))
    states = dynamics.states(np.zeros((4, n, n)))
    kept, _ = dynamics.advance(states, np.array(beta, float), (0.0,), 5100, 3, new_job(0), backward=backward)
    drawn = kept[:, 100:, *np.triu_indices(n, 1)]
    seen = np.concatenate([drawn, drawn**2, drawn == 0], axis=2)
    expected = chances @ np.hstack([weights, weights**2, weights == 0])
    errors = seen.std(axis=(0, 1)) / np.sqrt(effective_sample_size(seen))
    assert (abs(seen.mean(axis=(0, 1)) - expected) <= stats.norm.isf(ALARM / 2 / len(errors)) * errors).all()


@pytest.mark.parametrize("base", [el.Poisson(1), el.Geometric(0.6), el.Binomial(3, 0.5)], ids=str)
@pytest.mark.parametrize(
    ("formula", "beta"),
    [
        ("sum + nonzero + nodecov('age', form='nonzero')", [0.3, -2, 0.8]),
        ("sum + nonzero + sum(pow=2) + absdiff('age')", [0.9, -1, -0.2, -0.5]),
        ("sum + sum(pow=0.5) + transitiveweights", [-0.3, -0.5, 0.4]),
    ],
)
def test_counts_follow_their_law_pair_by_pair(formula, beta, base):
    nodes = np.arange(min(26.0, float(base.support[1]) + 1))  # the rest has less than 1e-6 of the mass
    assert_has_means(dynamics_of(formula, 3, base), beta, nodes, base.log_density(nodes))


@pytest.mark.parametrize("backward", [False, True])
def test_every_kind_of_transitivity_follows_its_law(backward):
    base = el.Binomial(2, 0.5)
    dynamics = dynamics_of(" + ".join(["nodecov('age')", *TRANSITIVE]), 4, base)
    beta = [-0.6, 0.5, -0.3, 0.2, -0.1, 0.3, -0.4, 0.1, 0.2]
    assert_has_means(dynamics, beta, np.arange(3.0), base.log_density(np.arange(3.0)), backward)


def test_the_sum_of_squares_sets_the_spread_of_a_normal_base():
    like = graphs_of(8, [np.arange(28)])
    model = el.ERGM.from_formula("sum + sum(pow=2)", [1, -1.5], like, base=el.Normal())
    weights = el.sample(model, 200, rng=0).to_numpy()[:, *np.triu_indices(8, 1)].ravel()
    assert stats.kstest(weights, stats.norm(1 / 4, 1 / 2).cdf).pvalue > ALARM  # the precision is 1 + 2 * 1.5


def test_conditionals_and_other_changes_add_up_to_the_differences_of_the_statistics():
    dynamics = dynamics_of(" + ".join(["sum + nonzero + sum(pow=2) + sum(pow=0.5)", *TRANSITIVE]), 6, el.Poisson(1))
    rng = np.random.default_rng(0)
    weights, new = rng.poisson(1.2, (2, 15)).astype(float)
    is_changed = np.eye(15, dtype=bool)
    after, before = (
        values_of(dynamics.terms, dynamics.batch(to_matrices(6, np.where(is_changed, value, weights))).graphs)
        for value in (new, 0)
    )
    matrix = to_matrices(6, weights[None])[0]
    polynomial = np.einsum("pkm,pm->pk", dynamics.conditionals(matrix), new[:, None] ** [1, 2])
    np.testing.assert_allclose(
        polynomial + dynamics.other_changes(matrix, new[:, None])[:, :, 0], after - before, atol=1e-9
    )


@pytest.mark.parametrize("base", [COUNTING, el.Discrete([0, 2], [0.5, 0.5])], ids=str)
def test_a_backward_sweep_is_the_time_reversal_of_a_forward_one(base):
    # From exact draws x, the pairs (x, forward x) and (backward x, x) have one law. Two forward sweeps do not.
    model = el.ERGM({"edge": 1.5, "star2": -2}, 3, None if base.is_counting else base)
    dynamics, beta = dynamics_for(model.statistics, Vertices(3), base), np.array(model.beta, float)
    graphs = to_matrices(3, float(base.support[1]) * np.array(list(itertools.product([0, 1], repeat=3))))
    chances = special.softmax(dynamics.values(dynamics.states(graphs)) @ beta)

    def flows(backward, seed):
        job = new_job(seed)
        starts = job.rng.choice(8, 20_000, p=chances)
        states = dynamics.states(graphs[starts])
        dynamics.advance(states, beta, (0.0,), 1, 1, job, backward=backward)
        ends = (dynamics.batch(states).graphs.to_numpy()[:, *np.triu_indices(3, 1)] > 0) @ [4, 2, 1]
        return np.bincount(8 * starts + ends, minlength=64).reshape(8, 8)

    def pvalue(first, second):
        table = np.array([first.ravel(), second.ravel()])
        return stats.chi2_contingency(table[:, table.sum(axis=0) >= 20]).pvalue

    assert pvalue(flows(False, 0), flows(True, 1).T) > ALARM
    assert pvalue(flows(False, 0), flows(False, 1).T) < ALARM
