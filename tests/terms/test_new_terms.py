"""A new term is one class. The terms here are known to nothing else, and every sampler must get their laws right.

The statistical tests are seeded, and each has a false-alarm rate of about 1e-4.
"""

import itertools
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import special, stats

import ergmlab as el
from ergmlab.measures.counting import COUNTING
from ergmlab.sampling.batches import BitBatch, WeightBatch, to_bits, to_matrices
from ergmlab.sampling.sampler import Target
from ergmlab.sampling.steps import dynamics_for, run_chains
from ergmlab.terms.change import ChangeTables, WeightTables
from ergmlab.terms.count import Count
from ergmlab.terms.density import Density
from ergmlab.terms.term import Term
from ergmlab.terms.vertices import Vertices

ALARM = 1e-4
PUPILS = Vertices(5, {"age": [7, 7, 8, 9, 12]})


@dataclass(frozen=True)
class Alike(Term):
    """Two statistics: the weight on pairs with equal values of an attribute, and the weighted sum of the gaps."""

    attribute: str
    names = ("match", "gap")
    is_exchangeable = False

    def values(self, graphs):
        gaps = np.array([abs(own[self.attribute][:, None] - own[self.attribute]) for own in graphs.vertex_data])
        return np.column_stack([(graphs.to_numpy() * part).sum(axis=(1, 2)) / 2 for part in (gaps == 0, gaps)])

    def change(self, vertices):
        x = vertices[self.attribute]
        return ChangeTables(by_pair=lambda i, j: np.column_stack([x[i] == x[j], abs(x[i] - x[j])]))

    def weighted_change(self, vertices):
        return WeightTables(by_pair=self.change(vertices).by_pair)


@dataclass(frozen=True)
class GeometricDegrees(Term):
    names = ("gwdegree",)
    is_exchangeable = True

    def values(self, graphs):
        return (1 - 0.5 ** graphs.to_numpy().sum(axis=2)).sum(axis=1)[:, None]

    def change(self, vertices):
        return ChangeTables(by_degree=0.5 ** np.arange(1, vertices.n + 1))


@dataclass(frozen=True)
class GeometricPartners(Term):
    names = ("gwesp", "gwdsp")
    is_exchangeable = True

    def values(self, graphs):
        x = graphs.to_numpy()
        worth = np.triu(1 - 0.4 ** (x @ x), 1)
        return np.column_stack([(worth * x).sum(axis=(1, 2)), worth.sum(axis=(1, 2))])

    def change(self, vertices):
        worth = 1 - 0.4 ** np.arange(vertices.n)
        return ChangeTables(by_edgewise_partners=np.outer(worth, [1, 0]), by_dyadwise_partners=np.outer(worth, [0, 1]))


def sample_of(weights, vertices):
    return WeightBatch(to_matrices(vertices.n, np.array(weights, float)), vertices).graphs


def assert_enumerated_law(model, graphs):
    """Compare each pair's mean weight, and the law of the whole labelled graph, with a sum over all graphs."""
    n = model.n_vertices
    low, high = np.triu_indices(n, 1)
    n_values = model.measure.n_atoms
    every = np.array(list(itertools.product(range(n_values), repeat=len(low))))
    everyone = sample_of(every, model.vertices or Vertices(n))
    values = np.hstack([term.values(everyone) for term in model.statistics]).astype(float)
    chances = special.softmax(values @ np.array(model.beta, float) + model.measure.log_density(every).sum(axis=1))
    drawn = graphs.to_numpy()[:, low, high].astype(int)

    means = chances @ every
    errors = np.sqrt((chances @ every**2 - means**2) / len(drawn))
    assert (abs(drawn.mean(axis=0) - means) < stats.norm.isf(ALARM / 4 / len(low)) * errors).all()

    seen = np.bincount(np.ravel_multi_index(drawn.T, [n_values] * len(low)), minlength=len(every))
    order = np.argsort(chances)
    cells = np.unique(np.cumsum(chances[order]) * len(drawn) // 20, return_inverse=True)[1]
    observed, expected = (np.bincount(cells, column[order]) for column in (seen, chances * len(drawn)))
    assert stats.chisquare(observed, expected).pvalue > ALARM / 2


ALIKE = {"edge": 0.1, Alike("age"): (1.2, -0.3)}
MONOTONE = ALIKE | {GeometricDegrees(): -0.8, "triangle": 0.2}
EVERYTHING = MONOTONE | {GeometricPartners(): (0.5, -0.4)}
FOUR = Vertices(4, {"age": [7, 7, 8, 11]})


@pytest.mark.parametrize(
    ("model", "asked", "used"),
    [
        (el.ERGM(ALIKE, vertices=PUPILS), "auto", "direct"),
        (el.ERGM(ALIKE, base=el.Bernoulli("1/4"), vertices=PUPILS), "auto", "direct"),
        (el.ERGM(ALIKE, base=el.Binomial(2, "1/2"), vertices=FOUR), "auto", "direct"),
        (el.ERGM(MONOTONE, vertices=PUPILS), "auto", "perfect"),
        (el.ERGM(MONOTONE | {GeometricDegrees(): 1.5}, vertices=PUPILS), "perfect", "perfect"),
        (el.ERGM(ALIKE | {"star2": 0.1}, base=el.Binomial(2, "1/2"), vertices=FOUR), "auto", "perfect"),
        (el.ERGM(EVERYTHING, vertices=PUPILS), "auto", "gibbs"),
        (el.ERGM({GeometricPartners(): (0.7, -0.3)}, 5), "auto", "gibbs"),
        (el.ERGM(ALIKE | {"star2": -0.2}, base=el.Binomial(2, "1/2"), vertices=FOUR), "auto", "gibbs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "+".join(value.names),
)
def test_draws_follow_the_enumerated_law_pair_by_pair(model, asked, used):
    graphs = el.sample(model, 5000, asked, rng=1)
    assert graphs.notes[0].startswith(f"Sampled ({used})")
    assert_enumerated_law(model, graphs)
    if model.vertices:
        assert graphs[-1].vertex_data[0]["age"].tolist() == model.vertices["age"].tolist()


def test_a_table_by_pair_overrules_a_claim_of_exchangeability():
    class Mistaken(Alike):
        is_exchangeable = True

    assert not Target.of(el.ERGM({Mistaken("age"): (1, 1)}, vertices=PUPILS)).is_exchangeable


def test_the_comparison_sees_relabelled_draws():
    model = el.ERGM(ALIKE, vertices=PUPILS)
    stack = to_bits(el.sample(model, 5000, rng=1).to_numpy() != 0)
    relabelled = el.GraphSample.from_edges(BitBatch(stack, PUPILS).table(np.random.default_rng(0)))
    with pytest.raises(AssertionError):
        assert_enumerated_law(model, relabelled)


@pytest.mark.parametrize("n", [3, 7, 70])
def test_change_statistics_are_differences_of_values(n):
    rng = np.random.default_rng(n)
    vertices = Vertices(n, {"age": rng.integers(3, size=n)})
    counted = [Count(el.as_motif(name)) for name in ("star3", "paw", "0-1,2")]
    terms = (Alike("age"), GeometricDegrees(), GeometricPartners(), Density(el.as_motif("C4")), *counted)
    weights = rng.random(n * (n - 1) // 2) < 0.4
    pairs = rng.permutation(len(weights))[:12]
    flipped = weights ^ (np.arange(len(weights)) == pairs[:, None])
    values = np.hstack([term.values(sample_of([weights, *flipped], vertices)) for term in terms]).astype(float)
    differences = (values[1:] - values[0]) * np.where(weights[pairs], -1, 1)[:, None]
    changes = dynamics_for(terms, vertices, COUNTING).conditionals(to_matrices(n, weights[None])[0])
    np.testing.assert_allclose(changes[pairs, :, 0], differences, atol=1e-9)


def test_metropolis_chains_use_the_table_by_pair():
    base = el.Beta(2, 2)
    beta = np.array([2.0, -1.0])
    dynamics = dynamics_for((Alike("age"),), FOUR, base)
    states = dynamics.states(np.tile(0.5 - np.eye(4) / 2, (3000, 1, 1)))
    run_chains(dynamics, beta, states, 1, np.random.default_rng(2), burn_in=40)
    low, high = np.triu_indices(4, 1)
    for i, j, tilt in zip(low, high, Alike("age").change(FOUR).by_pair(low, high) @ beta, strict=True):
        mean, variance = (base.cgf(tilt, derivative=order) for order in (1, 2))
        assert abs(states[:, i, j].mean() - mean) < stats.norm.isf(ALARM / 12) * (variance / 3000) ** 0.5


def test_an_unbounded_base_needs_every_pair_to_have_a_law():
    base = el.Exponential(1)
    graphs = el.sample(el.ERGM({Alike("age"): (0.5, -1)}, base=base, vertices=FOUR), 4000, rng=3)
    assert stats.kstest(graphs.to_numpy()[:, 0, 1], stats.expon(scale=2).cdf).pvalue > ALARM
    with pytest.raises(el.InputError, match="is infinite"):
        el.sample(el.ERGM({Alike("age"): (1.5, -1)}, base=base, vertices=FOUR), 1)


@pytest.mark.parametrize(
    "call",
    [
        el.free_energy,
        el.ERGM.to_statnet,
        lambda model: el.count_law("triangle", model),
        lambda model: el.population_multiplier("edge", model, 3),
    ],
)
def test_exact_laws_and_limits_refuse_other_terms_by_name(call):
    with pytest.raises(el.InputError, match="gwdegree"):
        call(el.ERGM({"edge": 1, GeometricDegrees(): 1}, 5))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: el.ERGM({Alike("age"): 1}), "takes 2 coefficients"),
        (lambda: el.ERGM([(Alike(["age"]), (1, 1))]), "hashable"),
        (lambda: el.ERGM(ALIKE, 6, vertices=PUPILS), "agree with n_vertices"),
        (lambda: el.sample(el.ERGM(ALIKE, 5), 1), "no attribute 'age'"),
        (lambda: el.sample(el.ERGM(ALIKE, vertices=Vertices(3, {"age": [1, 2, np.nan]})), 1), "lacks a value"),
        (lambda: el.sample(el.ERGM({GeometricDegrees(): 1}, 5, el.Uniform(0, 1)), 1), "gwdegree is for simple graphs"),
        (lambda: el.sample(el.ERGM(EVERYTHING, vertices=PUPILS), 1, "perfect"), "not monotone"),
        (lambda: Vertices(3, {"age": [1, 2]}), "one value for each"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(el.ErgmlabError, match=message):
        build()


def test_a_model_with_vertices_is_a_value():
    model = el.ERGM(EVERYTHING, vertices=PUPILS)
    assert pickle.loads(pickle.dumps(model)) == model == el.ERGM(model.terms, vertices=Vertices(5, PUPILS.data))
    assert model != el.ERGM(EVERYTHING, vertices=Vertices(5, {"age": [7, 7, 8, 9, 13]}))
    assert model.names == ("edge", "match", "gap", "gwdegree", "triangle", "gwesp", "gwdsp")


def test_a_name_stays_text_in_latex():
    class Odd(GeometricDegrees):
        names = (r"a$b}\input{x}",)

    typeset = el.ERGM({Odd(): 1})._repr_latex_()
    assert r"\input" not in typeset
    assert typeset.replace(r"\$", "").count("$") == 2
