"""Laws, partition functions, moments and multipliers at finite n, against sums over every labelled graph."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations, product

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import geom, poisson

from ergmlab.errors import InputError, LimitError
from ergmlab.exact.count_law import can_enumerate, count_law
from ergmlab.exact.enumeration.statistic_table import statistic_table
from ergmlab.exact.model_moments import model_moments
from ergmlab.exact.partition import log_partition
from ergmlab.exact.population_multiplier import population_multiplier
from ergmlab.graphs.motifs import as_motif
from ergmlab.inference.critical.critical_value import critical_value
from ergmlab.measures.continuous import Exponential, Normal, Uniform
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete, Geometric, Poisson
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM
from support import MAXENT, WEIGHTED, assert_digits

pytestmark = pytest.mark.slow

SIGNS = Discrete([-1, 1], ["1/2", "1/2"])
BASES = [
    (None, {0: 1, 1: 1}),
    (Bernoulli("3/10"), {0: 0.7, 1: 0.3}),
    (Bernoulli(1), {1: 1}),
    (Bernoulli(0), {0: 1}),
    (Bernoulli(1 / sympy.pi), {0: 1 - 1 / math.pi, 1: 1 / math.pi}),
    (SIGNS, {-1: 0.5, 1: 0.5}),
    (Binomial(2, "1/4"), {0: 9 / 16, 1: 6 / 16, 2: 1 / 16}),
    (Discrete(["-1/2", 0, 0.7123456789012], [0.2, 0.3, 0.5]), {-0.5: 0.2, 0: 0.3, 0.7123456789012: 0.5}),
]


class Everything:
    """Every weighted graph on n vertices, in floats, with its statistics straight from their definitions."""

    def __init__(self, n, masses):
        pairs = list(combinations(range(n), 2))
        choices = list(product(masses, repeat=len(pairs)))
        self.n, self.x = n, np.zeros((n, n, len(choices)))
        for k, (i, j) in enumerate(pairs):
            self.x[i, j] = self.x[j, i] = [choice[k] for choice in choices]
        self.log_base = np.array([sum(math.log(masses[value]) for value in choice) for choice in choices])

    def _sum(self, motif, x, maps):
        return sum((math.prod(x[to[i], to[j]] for i, j in motif.edges) for to in maps), np.zeros(x.shape[2]))

    def density(self, motif):
        size = motif.n_vertices
        return self._sum(motif, self.x, product(range(self.n), repeat=size)) / self.n**size

    def count(self, motif):
        maps = permutations(range(self.n), motif.n_vertices)
        return self._sum(motif, 1.0 * (self.x != 0), maps) / motif.automorphisms


@pytest.mark.parametrize(("base", "masses"), BASES, ids=str)
@settings(max_examples=10)
@given(
    terms=st.dictionaries(
        st.sampled_from(["edge", "star2", "triangle", "C4", "P4", "K4", "0-1,2-3", "C5"]),
        st.fractions(-2, 2, max_denominator=7),
        max_size=3,
    ),
    n=st.sampled_from([4, 4, 4, 3, 2, 1]),
)
def test_everything_agrees_with_the_definitions(base, masses, terms, n):
    model, graphs = ERGM(terms, n, base), Everything(n, masses)
    log_weights = graphs.log_base + n**2 * sum(float(beta) * graphs.density(motif) for motif, beta in model.terms)
    log_z = logsumexp(log_weights)
    chances = np.exp(log_weights - log_z)
    assert log_partition(model) == pytest.approx(log_z, abs=1e-12)

    table = statistic_table(model.motifs, n, model.measure)
    assert len({tuple(row) for row in table.totals}) == len(table.totals)
    exponents = n**2 * table.values @ np.array(model.beta, float)
    assert logsumexp(table.log_weights + exponents) == pytest.approx(log_z, abs=1e-12)

    motifs = [as_motif("star2"), as_motif("triangle")]
    for statistic in ("count", "density"):
        values = np.array([getattr(graphs, statistic)(motif) for motif in motifs])
        moments = model_moments(motifs, model, statistic)
        centred = values - (values @ chances)[:, None]
        np.testing.assert_allclose(moments.mean, values @ chances, rtol=1e-11, atol=1e-13)
        np.testing.assert_allclose(moments.covariance, centred * chances @ centred.T, rtol=1e-9, atol=1e-13)

    law, counts = count_law("star2", model), graphs.count(motifs[0])
    assert law.values == tuple(np.unique(counts))
    expected = [chances[counts == value].sum() for value in law.values]
    np.testing.assert_allclose(np.array(law.probabilities, float), expected, rtol=1e-11)


def test_erdos_renyi_laws_are_exact():
    law = count_law("triangle", ErdosRenyi(8, 0.5))
    assert sum(p for value, p in zip(law.values, law.probabilities, strict=True) if value >= 16) == Fraction(
        12522067, 268435456
    )
    law = count_law("triangle", ErdosRenyi(6, "1/2"))
    graphs = {str(value): p * 2**15 for value, p in zip(law.values, law.probabilities, strict=True)}
    assert graphs == MAXENT["population_fixed_m"]["expected"]["graphs_by_triangle_count"]
    law = count_law("triangle", ErdosRenyi(8, "1/5"))
    above = sum(p for value, p in zip(law.values, law.probabilities, strict=True) if value > 7)
    assert_digits(above, MAXENT["no_root_probability"]["expected"]["prob_above"])
    assert count_law("C4", ErdosRenyi(5, 1)).values == (15,)
    assert count_law("C4", ErdosRenyi(5, 0)).values == count_law("C4", ErdosRenyi(3, 0.5)).values == (0,)


@pytest.mark.parametrize("name", ["triangle", "cycle4", "star2", "K4"])
def test_reference_moments(name):
    case = MAXENT[f"moments_{name}"]
    for k, row in enumerate(case["inputs"]["rows"][:2]):
        model = ErdosRenyi(row["m"], row["p"])
        law, moments = count_law(name, model), model_moments([name], model)
        assert (moments.mean[0], moments.covariance[0][0]) == (law.mean, law.variance)
        assert_digits(law.mean, case["expected"]["mean"][k])
        assert_digits(law.variance, case["expected"]["variance"][k])


def test_edge_counts_are_binomial_at_any_size():
    assert count_law("edge", ErdosRenyi(1000, 0.1)) == Binomial(499500, 0.1)
    assert count_law("edge", ErdosRenyi(3, "1/3")).probabilities == tuple(Fraction(k, 27) for k in (8, 12, 6, 1))
    law = count_law("edge", ERGM({"edge": -1}, 50))
    with mpmath.workdps(120):
        assert law.k == 1225
        assert_digits(law.p, 1 / (1 + mpmath.exp(2)), 103)


@pytest.mark.parametrize("digits", [None, 300])
@pytest.mark.parametrize("beta", [Fraction(1, 3), Fraction(-4000)])
def test_rounded_probabilities_keep_their_relative_accuracy(beta, digits):
    law = count_law("triangle", ERGM({"triangle": beta}, 4), digits)
    assert sum(law.probabilities) == 1
    with mpmath.workdps(350):
        weights = [graphs * mpmath.exp(beta * 3 * t / 2) for t, graphs in {0: 41, 1: 16, 2: 6, 4: 1}.items()]
        for p, weight in zip(law.probabilities, weights, strict=True):
            assert_digits(p, weight / sum(weights), digits or 100)


def test_rounding_keeps_a_symmetric_mean_on_its_atom():
    assert count_law("edge", ERGM.from_statnet({"edges": "-6/7", "kstar2": "1/7"}, 8)).mean == 14


def test_critical_value_under_an_ergm_null():
    law = count_law("triangle", ERGM({"edge": "-1/5", "triangle": "1/2"}, 5))
    totals = Counter()
    for draws in product(zip(law.values, map(float, law.probabilities), strict=True), repeat=3):
        totals[sum(value for value, _ in draws)] += math.prod(p for _, p in draws)
    tails = {total: sum(p for other, p in totals.items() if other > total) for total in totals}
    least = min(total for total, tail in tails.items() if tail <= 0.05)
    critical = critical_value(law, 3, statistic="mean")
    assert (critical.value, critical.size) == pytest.approx((least / 3, tails[least]))


@pytest.mark.parametrize(
    "name", [name for name in WEIGHTED if name.startswith(("exact_bernoulli", "gaussian_two_star_homomorphism"))]
)
def test_reference_log_partitions(name):
    inputs = WEIGHTED[name]["inputs"]
    base = Bernoulli(inputs["base"]["p"]) if "p" in inputs["base"] else Normal()
    for row, expected in zip(inputs["rows"], WEIGHTED[name]["expected"]["rows"], strict=True):
        terms, n = {motif: Fraction(beta) for motif, beta in inputs["beta"].items()}, row["n"]
        if inputs["convention"] == "distinct":
            terms["edge"] -= terms["two_star"] / n
        assert_digits(log_partition(ERGM(terms, n, base), digits=32), expected["log_Z"])
        if "log_Z_counting_measure" in expected:
            assert_digits(log_partition(ERGM(terms, n), digits=32), expected["log_Z_counting_measure"])


def test_reference_difference_of_free_energies():
    case = WEIGHTED["mcmle_missing_logarithm"]
    first, second = (log_partition(ERGM(case["inputs"][key], 5), digits=35) for key in ("beta", "beta_prime"))
    with mpmath.workdps(35):
        assert_digits((second - first) / 25, case["expected"]["psi_n_difference"])


def test_reference_signed_four_cycles():
    rows = WEIGHTED["counterexample_signed_four_cycle"]["expected"]["rows"]
    for n, row in zip((4, 5, 6), rows, strict=True):
        moments = model_moments(["edge", "C4"], ERGM({"edge": 0, "C4": "1/2"}, n, SIGNS), "density", digits=32)
        assert moments.mean[0] == moments.covariance[0][1] == 0
        assert_digits(moments.covariance[0][0], row["mean_square_edge_density"])


@pytest.mark.parametrize("name", ["two_star", "triangle"])
def test_reference_taylor_coefficients(name):
    """Var(hom) is a polynomial in n whose two leading coefficients give the second order of psi and of a."""
    size = 3
    points = [
        (n, model_moments([name], ErdosRenyi(n, "3/10"), "density").covariance[0][0] * n ** (2 * size))
        for n in range(1, 8)
    ]
    n = sympy.Symbol("n")
    leading = sympy.Poly(sympy.interpolate(points, n) / 2, n).all_coeffs()[:2]
    expected = WEIGHTED["correction_taylor_coefficients"]["expected"][name][1]
    assert list(map(str, leading)) == [expected["psi"], expected["a"]]


@pytest.mark.parametrize("name", ["population_dense_triangle", "population_dense_triangle_kink"])
def test_reference_population_multipliers(name):
    inputs = MAXENT[name]["inputs"]
    for m, expected in zip(inputs["m"], MAXENT[name]["expected"]["lambda_m"], strict=True):
        root = population_multiplier("triangle", ErdosRenyi(m, inputs["p"]), ErdosRenyi(m, inputs["p0"]), digits=32)
        assert_digits(root.dense, expected)


def test_reference_population_multipliers_of_ergms():
    def pair(case, m):
        return (ERGM(zip(("edge", "triangle"), case["inputs"][key], strict=True), m) for key in ("beta", "beta0"))

    exact, same_limit = MAXENT["population_ergm_exact"], MAXENT["population_same_limit"]
    for k, m in enumerate(range(4, 9)):
        model, null = pair(exact, m)
        root = population_multiplier("triangle", model, null, digits=32)
        assert_digits(root.dense, exact["expected"]["lambda_m"])
        assert_digits(root.h0, exact["expected"]["h0"][k])
        with mpmath.workdps(35):
            assert_digits(log_partition(null, digits=32) / m**2, exact["expected"]["log_Z0_over_m2"][k])
        root = population_multiplier("triangle", *pair(same_limit, m), digits=32)
        assert_digits(root.dense, same_limit["expected"]["lambda_m"][k])
    root = population_multiplier("triangle", ErdosRenyi(6, "1/2"), "32/25", digits=32)
    assert_digits(root.value, MAXENT["population_fixed_m"]["expected"]["lambda0"])


def test_population_multiplier_at_its_edges():
    model = ERGM({"triangle": 1}, 5)
    assert population_multiplier("C4", model, ERGM(model.terms, 5, Bernoulli(0.5)), digits=30).value == 0
    assert population_multiplier("C4", model, ErdosRenyi(5, 0)).dense == math.inf
    assert population_multiplier("C4", model, 15).value == -math.inf
    assert population_multiplier("edge", ErdosRenyi(5, 0.5), ERGM({"edge": 1}, 5)).dense == pytest.approx(-2)
    with pytest.raises(InputError, match="same number"):
        population_multiplier("C4", model, ErdosRenyi(6, 0.5))
    with pytest.raises(InputError, match="symbols"):
        population_multiplier("C4", model, sympy.Symbol("h"))


def test_closed_forms_at_any_size():
    n, pairs = 1000, 499500
    assert log_partition(ErdosRenyi(n, 0.25)) == pytest.approx(-pairs * math.log(0.75), rel=1e-15)
    assert log_partition(ERGM({"edge": 1, "triangle": 0}, n)) == pytest.approx(pairs * math.log1p(math.e**2))
    with mpmath.workdps(60):
        assert_digits(log_partition(ERGM({"edge": 1}, n, Poisson(2)), digits=50), pairs * 2 * mpmath.expm1(2), 50)
    assert log_partition(ERGM({"edge": "1/2"}, n, Exponential(1))) == math.inf
    assert log_partition(ERGM({"edge": "1/2"}, 1, Exponential(1))) == 0
    assert log_partition(ERGM({"star2": 1}, n, Normal()), digits=20) == math.inf


def test_shifted_gaussian_base_against_linear_algebra():
    n, b1, b2, mean, sd = 5, 0.3, -0.2, 1.5, 0.7
    pairs = [set(pair) for pair in combinations(range(n), 2)]
    precision = np.eye(len(pairs)) / sd**2 - 2 * b2 / n * np.array([[len(e & f) for f in pairs] for e in pairs])
    linear = np.full(len(pairs), 2 * b1 + mean / sd**2)
    twice = linear @ np.linalg.solve(precision, linear) - np.linalg.slogdet(precision * sd**2)[1]
    expected = (twice - len(pairs) * (mean / sd) ** 2) / 2
    assert log_partition(ERGM({"edge": b1, "star2": b2}, n, Normal(mean, sd))) == pytest.approx(expected, rel=1e-12)


def test_reference_poisson_base():
    case = WEIGHTED["poisson_two_star_finite_n_bounds"]
    assert_digits(log_partition(ERGM(case["inputs"]["beta"], 3, Poisson(2)), digits=32), case["expected"]["log_Z_3"])


@pytest.mark.parametrize(("base", "law"), [(Poisson(3), poisson(3)), (Geometric("3/4"), geom(0.75, loc=-1))])
@pytest.mark.parametrize(("star", "triangle"), [(-0.01, 0), (0, -0.02)])
def test_unbounded_bases_against_a_long_sum(base, law, star, triangle):
    x, y, z = np.ogrid[:80, :80, :80]
    exponent = 0.2 * (x + y + z) + star * ((x + y) ** 2 + (x + z) ** 2 + (y + z) ** 2) / 3 + 2 * triangle * x * y * z
    expected = logsumexp(exponent + law.logpmf(x) + law.logpmf(y) + law.logpmf(z))
    model = ERGM({"edge": 0.1, "star2": star, "triangle": triangle}, 3, base)
    assert log_partition(model) == pytest.approx(expected, rel=1e-13)


def test_huge_and_tiny_coefficients():
    assert log_partition(ERGM({"triangle": 1e300}, 6)) == 2e301
    assert log_partition(ERGM({"triangle": -1e300}, 6)) == pytest.approx(math.log(5789), rel=1e-15)
    # The empty and the complete graph tie exactly.
    assert log_partition(ERGM({"edge": -4e300, "triangle": 6e300}, 6)) == pytest.approx(math.log(2), rel=1e-15)
    with mpmath.workdps(40):
        assert_digits(log_partition(ERGM({"edge": -1e6, "triangle": 1}, 6), digits=30), 15 * mpmath.exp(-2e6))
    assert log_partition(ERGM({"triangle": 1e-200}, 6, Bernoulli(0.5))) == pytest.approx(2.5e-200, rel=1e-15, abs=0)
    assert model_moments(["edge"], ERGM({"triangle": 1e300}, 6)).covariance == ((0.0,),)
    assert_digits(log_partition(ERGM({"triangle": "1e400"}, 6), digits=30), "2e401")
    with pytest.raises(LimitError, match="digits="):
        log_partition(ERGM({"triangle": "1e400"}, 6))
    assert not can_enumerate("edge", ERGM({"triangle": 1e300}, 6))
    with pytest.raises(LimitError, match="1e-20000"):
        count_law("edge", ERGM({"triangle": 1e300}, 6))


@pytest.mark.parametrize("base", [None, SIGNS, Normal(1, 2)], ids=str)
def test_symbols_give_the_same_function(base):
    a, b = sympy.symbols("a b")
    at = {a: sympy.Rational(1, 3), b: sympy.Rational(-1, 5)}
    for terms in ({"edge": a}, {"edge": a, "star2": b}):
        numbers = {motif: beta.subs(at) for motif, beta in terms.items()}
        formula = log_partition(ERGM(terms, 4, base))
        assert_digits(formula.subs(at).evalf(35), log_partition(ERGM(numbers, 4, base), digits=35))


def test_symbolic_laws_and_moments():
    p, b = sympy.symbols("p b")
    assert sympy.expand(count_law("triangle", ErdosRenyi(5, p)).mean) == 10 * p**3
    assert model_moments(["triangle"], ErdosRenyi(5, p)).mean[0] == 10 * p**3
    model = ERGM({"triangle": b}, 4, Bernoulli(p))
    at = {b: sympy.Rational(1, 2), p: sympy.Rational(1, 3)}
    slope = (log_partition(model).diff(b) / 16).subs(at).evalf(35)
    assert_digits(model_moments(["triangle"], model, "density").mean[0].subs(at).evalf(35), slope)
    assert_digits((count_law("triangle", model).mean * 6 / 64).subs(at).evalf(35), slope)


@pytest.mark.parametrize(
    "model",
    [
        ERGM({"triangle": 1}, 11),
        ERGM({"P8": 1}, 10),
        ERGM({"triangle": 1}, 4, Uniform(0, 1)),
        ERGM({"triangle": 1}, 8, Binomial(3, 0.5)),
        ERGM({"triangle": -1}, 6, Poisson(1)),
        ERGM({"triangle": -1}, 3, Poisson(5000)),
        ERGM({"triangle": 1}, 3, Discrete([0, sympy.pi], [0.5, 0.5])),
    ],
    ids=str,
)
def test_refusals_name_the_way_out(model):
    with pytest.raises(LimitError, match="estimate_log_partition"):
        log_partition(model)
    assert not can_enumerate("edge", model)
    with pytest.raises(InputError, match="simulate"):
        count_law("edge", model)


def test_bad_models():
    for model in (ERGM({"edge": 1}), "G(5, 1/2)", [5]):
        with pytest.raises(InputError):
            log_partition(model)
        with pytest.raises(InputError):
            count_law("edge", model)


def test_can_enumerate_heeds_the_time():
    assert can_enumerate("triangle", ErdosRenyi(10, 0.5), 5)
    assert not can_enumerate("triangle", ErdosRenyi(10, 0.5), 0.1)
    assert can_enumerate("edge", ErdosRenyi(1000, 0.5), 0.1)
