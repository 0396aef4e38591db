"""Every sampler against an exact law. The tests are seeded; each comparison has a false-alarm rate of 1e-4."""

import numpy as np
import pytest
import sympy
from scipy import special, stats

import ergmlab as el
from ergmlab.exact.enumeration.statistic_table import statistic_table
from ergmlab.measures import continuous, discrete
from ergmlab.measures.from_density import FromDensity
from ergmlab.models.ergm import ERGM
from ergmlab.sampling.draws import sample, simulate

pytestmark = pytest.mark.slow

ALARM = 1e-4
SIGNS = discrete.Discrete([-1, 0, 2], ["1/2", "1/4", "1/4"])


def exact_law_pvalue(model, graphs):
    """A chi-square test of the joint law of the model's densities, with the rare values pooled."""
    table = statistic_table(model.motifs, model.n_vertices, model.measure)
    chances = special.softmax(table.log_weights + model.n_vertices**2 * table.values @ np.array(model.beta, float))
    drawn = np.column_stack([el.density(motif, graphs) for motif in model.motifs]) / np.array(table.units, float)
    row_of = {tuple(row): position for position, row in enumerate(table.totals.tolist())}
    seen = np.bincount([row_of[tuple(row)] for row in drawn.round().astype(int).tolist()], minlength=len(chances))
    order = np.argsort(chances)
    cells = np.unique(np.cumsum(chances[order]) * len(graphs) // 20, return_inverse=True)[1]
    observed, expected = (np.bincount(cells, values[order]) for values in (seen, chances * len(graphs)))
    assert len(observed) > 3
    return stats.chisquare(observed, expected).pvalue


@pytest.mark.parametrize("method", ["perfect", "gibbs"])
@pytest.mark.parametrize(
    "model",
    [
        ERGM({"edge": -0.35, "triangle": 0.25}, 7),
        ERGM({"edge": 0.5, "triangle": -1}, 7),
        ERGM({"edge": 1, "triangle": -10}, 5),
        ERGM({"edge": -2, "star2": 2}, 6),
        ERGM({"edge": -2, "star2": 2.3}, 7),
        ERGM({"edge": -0.8, "triangle": 0.9}, 8),
        ERGM({"edge": -1, "triangle": 1.6}, 7),
        ERGM({"edge": -0.2, "star2": 1, "star3": -1.2}, 6, discrete.Bernoulli("1/3")),
        ERGM({"edge": 0.1, "C4": -0.4, "K4": 0.8}, 6),
        ERGM({"paw": 0.5, "0-1,2-3": -0.3, "C5": -0.4}, 5),
        ERGM({"edge": -0.4, "star2": 0.1, "triangle": 0.15}, 4, discrete.Binomial(2, "1/2")),
    ],
    ids=repr,
)
def test_draws_follow_the_enumerated_law(model, method):
    graphs = sample(model, 5000, method, rng=1)
    assert graphs.notes[0].startswith(f"Sampled ({method})")
    assert exact_law_pvalue(model, graphs) > ALARM


@pytest.mark.parametrize(
    "model",
    [
        ERGM({"edge": 0.1, "C4": -0.3, "triangle": 0.2}, 4, SIGNS),
        ERGM({"P4": 0.15, "star3": -0.1, "0-1,2-3": -0.2}, 4, SIGNS),
        ERGM({"edge": -1.8, "star2": 1}, 4, discrete.Binomial(2, "1/2")),
        ERGM({"edge": 0.2, "star2": -0.01}, 3, discrete.Binomial(40, "1/10")),
    ],
    ids=repr,
)
def test_weighted_chains_follow_the_enumerated_law(model):
    assert exact_law_pvalue(model, sample(model, 3000, "gibbs", rng=2)) > ALARM


def test_the_law_test_rejects_a_slightly_wrong_model():
    graphs = sample(ERGM({"edge": -0.35, "triangle": 0.3}, 7), 10_000, rng=1)
    assert exact_law_pvalue(ERGM({"edge": -0.35, "triangle": 0.25}, 7), graphs) < ALARM


@pytest.mark.parametrize("method", ["auto", "gibbs"])
@pytest.mark.parametrize(("n", "star"), [(2, 0.1), (5, 0.12), (6, -1)])
def test_gaussian_draws_are_white_under_the_dense_precision_matrix(n, star, method):
    low, high = np.triu_indices(n, 1)
    incidence = np.eye(n)[low] + np.eye(n)[high]
    precision = np.eye(len(low)) / 1.5**2 - 2 * star / n * incidence @ incidence.T
    mean = np.linalg.solve(precision, np.full(len(low), 1 / 1.5**2 + 2 * 0.3))
    model = ERGM({"edge": 0.3, "star2": star}, n, continuous.Normal(1, 1.5))
    white = (sample(model, 4000, method, rng=3).to_numpy()[:, low, high] - mean) @ np.linalg.cholesky(precision)
    assert stats.kstest((white**2).sum(axis=1), stats.chi2(len(low)).cdf).pvalue > ALARM
    assert stats.kstest(white.sum(axis=1) / len(low) ** 0.5, "norm").pvalue > ALARM


x = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("base", "terms"),
    [
        (continuous.Uniform(-1, 2), {"edge": 0.3, "triangle": 0.6}),
        (continuous.Uniform(0, 1), {"edge": -1, "star2": 2}),
        (continuous.Beta("1/2", 2), {"edge": 0.3, "triangle": 3}),
        (continuous.TruncatedNormal(0, 1, 0, 2), {"edge": 0.2, "C4": -1}),
        (continuous.Normal(), {"edge": 0.3, "C4": -0.5}),
        (continuous.Gamma(2, 3), {"edge": 0.3, "triangle": -0.5}),
        (continuous.Exponential(1), {"edge": 0.2, "star2": -0.4}),
        (continuous.Laplace(0, 1), {"edge": 0.2, "star2": -0.4}),
        (continuous.Quartic(), {"edge": 0.1, "star2": 0.8}),
        (continuous.Normal().truncate(1), {"edge": 0.2, "triangle": 0.5}),
        (FromDensity(1 + x, x, (0, 1)), {"edge": -0.5, "star2": 1}),
        (discrete.Poisson(2), {"edge": 0.2, "triangle": -0.05}),
        (discrete.Poisson(2), {"edge": 0.2, "star2": -0.2}),
        (discrete.Geometric("1/2"), {"edge": 0.1, "triangle": -0.2}),
        (discrete.Poisson(2), {"edge": 0.2}),
    ],
    ids=str,
)
def test_each_base_agrees_with_reweighted_draws_from_the_base_itself(base, terms):
    a, b, c = base.sample((3, 200_000), rng=4).astype(float)
    squares = a * a + b * b + c * c
    sums = {
        "edge": 2 * (a + b + c),
        "star2": ((a + b) ** 2 + (b + c) ** 2 + (a + c) ** 2) / 3,
        "triangle": 2 * a * b * c,
        "C4": 2 * squares**2 / 9,
    }
    weights = special.softmax(sum(beta * sums[motif] for motif, beta in terms.items()))
    found = simulate(ERGM(terms, 3, base), 4000, list(sums), rng=5)
    for values, drawn, size in zip(sums.values(), 9 * found.densities.T, found.ess, strict=True):
        mean = weights @ values
        error = np.sqrt(weights**2 @ (values - mean) ** 2 + drawn.var() / size)
        assert abs(drawn.mean() - mean) < stats.norm.isf(ALARM / 2) * error


@pytest.mark.parametrize("n", [12, 60])
def test_mirror_phases_get_equal_weight(n):
    # With these coefficients a graph and its complement have the same weight.
    found = simulate(ERGM({"edge": sympy.Rational(-2 * (n - 1), n), "star2": 2}, n), 1200, ["edge"], rng=6)
    high = found.counts[:, 0] > n * (n - 1) / 4
    assert "jumps between 2 phases" in found.description
    assert found.ess[0] > 400
    assert abs(high.mean() - 0.5) < stats.norm.isf(ALARM / 2) * 0.5 / found.ess[0] ** 0.5


@pytest.mark.parametrize(
    "model",
    [
        ERGM({"edge": -2, "star2": 2.26}, 9),
        ERGM({"edge": -1.3, "star2": 2}, 7, discrete.Bernoulli("3/10")),
        ERGM({"edge": -2.3, "star2": 1.8}, 4, discrete.Binomial(2, "1/3")),
        ERGM({"edge": 0.02, "star2": 1.1}, 4, discrete.Discrete([-1, 0, 1], ["2/5", "1/4", "7/20"])),
    ],
    ids=repr,
)
def test_unequal_phases_get_their_enumerated_weights(model):
    graphs = sample(model, 4000, "gibbs", rng=7)
    assert "2 phases" in graphs.notes[0]
    assert exact_law_pvalue(model, graphs) > ALARM


@pytest.mark.parametrize(("terms", "low", "high"), [((-0.8, 0.9), 0.95, 0.98), ((-1, 1.0585), 0.11, 0.15)])
def test_a_metastable_phase_is_left(terms, low, high):
    # At the limit's tie, the zero diagonal costs the dense phase a factor exp(-2n) or so.
    found = simulate(ERGM({"edge": terms[0], "triangle": terms[1]}, 200), 40, ["edge"], rng=8)
    assert low < found.densities.min() <= found.densities.max() < high
