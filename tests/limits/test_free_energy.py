"""Free energies and regimes against reference values, closed forms, cvxpy and a brute-force search."""

import importlib
import json
import math
from fractions import Fraction
from pathlib import Path

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmlab.errors import InputError, LimitError
from ergmlab.limits.concave import concave_scalar_value
from ergmlab.limits.free_energy import free_energy
from ergmlab.limits.regime import regime
from ergmlab.measures.continuous import Beta, Exponential, Gamma, Laplace, Normal, Quartic, TruncatedNormal, Uniform
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete, Geometric, Poisson
from ergmlab.measures.from_density import FromDensity
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM
from support import MAXENT, WEIGHTED, assert_digits

LAWS = {
    **{law.__name__.lower(): law for law in (Bernoulli, Binomial, Poisson, Uniform, Beta, Exponential, Gamma, Quartic)},
    "gaussian": Normal,
    "truncated_normal": TruncatedNormal,
    "three_point": Discrete,
    "two_point": Discrete,
    "geometric": lambda p, _support: Geometric(p),
    "laplace": lambda scale: Laplace(0, scale),
}
MOTIFS = {"two_star": "star2", "three_star": "star3", "four_cycle": "C4", "two_disjoint_edges": [(0, 1), (2, 3)]}
ROWS = [
    pytest.param(inputs, expected, id=f"{name}-{position}")
    for name, case in WEIGHTED.items()
    if name.startswith(("free_energy", "negative_two_star"))
    for position, (inputs, expected) in enumerate(zip(case["inputs"]["rows"], case["expected"]["rows"], strict=True))
]


def model_of(inputs):
    name, *parameters = inputs["base"].values()
    return ERGM([(MOTIFS.get(key, key), beta) for key, beta in inputs["beta"].items()], base=LAWS[name](*parameters))


def assert_all(values, expected):
    for value, target in zip(values, expected, strict=True):
        assert_digits(value, target)


def reference(name):
    return model_of(WEIGHTED[name]["inputs"]), WEIGHTED[name]["expected"]


@pytest.mark.parametrize(("inputs", "expected"), ROWS)
def test_reference_free_energies(inputs, expected):
    limit, rounded = free_energy(model_of(inputs), digits=32), free_energy(model_of(inputs))
    assert (limit.status, limit.caveats, len(limit.local_maximizers)) == ("proved", (), expected["local_maxima"])
    assert_all([limit.value, *limit.maximizers], [expected["psi"], *expected["maximisers"]])
    assert_all([*limit.thetas, *limit.bounds], [*expected["theta"], expected["psi"], expected["psi"]])
    assert rounded.bounds[0] <= limit.value <= rounded.bounds[1]
    assert limit.bounds[0] <= limit.value <= limit.bounds[1]
    assert rounded.value == pytest.approx(float(expected["psi"]), rel=3e-16)


@pytest.mark.parametrize("name", ["subcritical", "three_roots", "tangent", "critical"])
def test_reference_fixed_points(name):
    case = MAXENT[f"meanfield_{name}"]
    model = ERGM(zip(("edge", "triangle"), map(sympy.sympify, case["inputs"]["beta"]), strict=True))
    found, expected = regime(model, digits=32), case["expected"]
    assert (found.name, found.caveats) == (name if "critical" in name else "supercritical", ())
    assert_all(found.fixed_points + found.slopes, expected["roots"] + expected["phi_prime"])
    assert_all([*found.values, free_energy(model, 32).value], [*expected["objective"], expected["free_energy"]])


def test_reference_metastable_states():
    model, expected = reference("metastable_bernoulli_triangle")
    found = regime(model, digits=32)
    keys = ["local_maximum_u", "local_minimum_u", "maximiser", "local_maximum_value", "local_minimum_value", "psi"]
    assert_all(found.fixed_points + found.values, [expected[key] for key in keys])
    assert_digits(free_energy(ERGM(model.terms), 32).value, expected["psi_counting_measure"])
    model, expected = reference("counterexample_slow_mixing")
    found = regime(model, digits=32)
    assert_all(found.metastable + found.maximizers, [expected["local_maximum_u"], expected["maximiser"]])


def test_reference_symmetry_breaking():
    model, expected = reference("symmetry_breaking_bernoulli_triangle")
    limit = free_energy(model, digits=30)
    assert (limit.status, len(limit.kernel.sizes), regime(model).name) == ("lower_bound", 2, "undecided")
    keys = ["two_block_value", "scalar_value", "scalar_maximiser"]
    assert_all([limit.value, limit.scalar_value, *limit.maximizers], [expected[key] for key in keys])
    assert limit.bounds[0] <= limit.value < limit.bounds[1] < math.inf


def test_reference_counterexamples():
    model, expected = reference("counterexample_finite_scalar_infinite_Z")
    limit = free_energy(model, digits=32)
    assert (limit.status, limit.value) == ("infinite", math.inf)
    assert_all([limit.scalar_value, *limit.maximizers], [expected["scalar_value"], expected["scalar_maximiser"]])
    model, expected = reference("counterexample_signed_four_cycle")
    limit = free_energy(model, digits=32)
    assert_all([limit.value, *limit.maximizers], [expected["psi"], *expected["maximisers"]])
    assert free_energy(reference("counterexample_gaussian_boundary")[0]).status == "infinite"


def test_reference_flat_ridge():
    case = WEIGHTED["likelihood_flat_ridge"]
    for inputs, expected in zip(case["inputs"]["rows"], case["expected"]["rows"], strict=True):
        edge = sympy.log(sympy.Rational(3, 7)) / 2 - sympy.Rational(inputs["beta_2"]) * 27 / 100
        limit = free_energy(ERGM({"edge": edge, "triangle": inputs["beta_2"]}, base=Bernoulli(0.5)), 32)
        assert_all(limit.maximizers, [expected["maximiser"]])


def test_random_models_against_brute_force(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    search = importlib.import_module("random_models")
    names = sorted(set(search.BASES) - {"FromDensity", "Quartic"})
    assert not [(name, seed) for name in names for seed in (3000, 3001, 3002) if search.faults(name, seed)]


@pytest.mark.parametrize("exponent", [9, 40, 500])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_near_tie_has_one_winner(exponent, side):
    limit = free_energy(ERGM({"edge": -2 + Fraction(side, 10**exponent), "star2": 2}))
    assert (limit.maximizers, limit.caveats) == ((limit.local_maximizers[side > 0],), ())


def test_ties_are_proved_by_symmetry_or_carry_their_digits():
    for base, edge in [(None, -4), (Uniform(0, 1), -4), (TruncatedNormal(0, 1, 0, 1), -3.75), (Quartic(), 0)]:
        limit = free_energy(ERGM({"edge": edge, "star2": 4}, base=base))
        assert (len(limit.maximizers), limit.caveats) == (2, ())
    limit = free_energy(ERGM({"edge": -4.5, "star2": 4}, base=Uniform(0, 1).tilt(1)))  # a symmetry in disguise
    assert len(limit.maximizers) == 2
    assert "not proved exact" in limit.caveats[0]


@pytest.mark.parametrize(("shift", "name"), [(-1, "subcritical"), (0, "critical"), (1, "supercritical")])
def test_the_critical_point_is_told_from_its_neighbours(shift, name):
    beta = 1 + Fraction(shift, 10**30)
    assert regime(ERGM({"edge": -beta, "star2": beta})).name == name


def test_a_fivefold_root_is_critical():
    found = regime(ERGM({"star2": "3/4"}, base=Discrete([-1, 0, 1], ["1/6", "2/3", "1/6"])))
    assert (found.name, found.fixed_points, found.slopes, found.values) == ("critical", (0,), (1,), (0,))


def test_maximizers_beside_an_end():
    limit = free_energy(ERGM({"edge": -1000, "triangle": 1000}), digits=20)
    assert (limit.local_thetas, limit.thetas) == ((-2000, 4000), (-2000,))
    with mpmath.workdps(30):
        assert_digits(limit.value, mpmath.exp(-2000) / 2, 19)
    assert free_energy(ERGM({"edge": -1e200, "triangle": 3e200})).thetas == (1.6e201,)
    assert free_energy(ERGM({"edge": 1e30, "star2": -1}, base=Exponential(1))).maximizers == (5e29,)
    with pytest.raises(LimitError, match="digits="):
        free_energy(ERGM({"edge": 1e200}, base=Normal()))


def test_independent_edges():
    assert free_energy(ERGM({})).value == math.log(2) / 2
    limit = free_energy(ErdosRenyi(10, "1/4"))
    assert (limit.maximizers, limit.value) == ((0.25,), pytest.approx(-math.log(0.75) / 2, rel=1e-15))
    assert free_energy(ERGM({}, base=Quartic()), digits=40).bounds == (0, 0)
    assert free_energy(ERGM({"edge": 1, "triangle": -2}, base=Discrete([2], [1]))).value == -14
    assert json.loads(json.dumps(limit.to_dict()))["status"] in repr(limit)


@pytest.mark.parametrize(
    ("terms", "base"),
    [
        ({"edge": 0.5}, Exponential(1)),
        ({"star2": 1e-200}, Poisson(2)),
        ({"edge": -1e300, "star2": 1e-300}, Gamma(2, 1)),
        ({"triangle": -1e-9}, Normal()),
        ({"edge": 1, "C4": 0.5}, Quartic()),
        ({"edge": -5, "K8": 1}, Geometric(0.5)),
    ],
)
def test_divergence(terms, base):
    limit = free_energy(ERGM(terms, base=base))
    assert (limit.status, limit.value, limit.bounds) == ("infinite", math.inf, (math.inf, math.inf))


def test_a_gaussian_tail_cancelled_exactly():
    flat = free_energy(ERGM({"star2": 0.25}, base=Normal()))
    assert (flat.value, flat.caveats) == (0, ("g is constant, so every u is a maximiser",))
    half = free_energy(ERGM({"star2": 0.25}, base=TruncatedNormal(0, 1, 0, math.inf)))
    assert (half.scalar_value, half.maximizers) == (math.log(2) / 2, ())


def test_a_density_is_reported_as_not_rigorous():
    x = sympy.Symbol("x")
    terms = {"edge": 1, "triangle": 1}
    limit = free_energy(ERGM(terms, base=FromDensity(x * (1 - x), x, (0, 1))))
    assert (limit.is_rigorous, limit.value) == (False, free_energy(ERGM(terms, base=Beta(2, 2))).value)
    # Past the mean 3/2 of this heavy tail h is 0, so g is P there.
    for edge in (6, 3):
        heavy = free_energy(ERGM({"edge": edge, "star2": -1}, base=FromDensity(x**-4, x, (1, sympy.oo))))
        assert (heavy.scalar_value, heavy.maximizers) == (edge**2 / 4, (edge / 2,))


def test_tails_that_nearly_cancel():
    half = free_energy(ERGM({"edge": 1, "star2": 0.2499}, base=TruncatedNormal(0, 1, 0, math.inf)))
    assert half.value == pytest.approx(2500 + math.log(2) / 2, rel=1e-15)
    # Far out, the quartic law's h' is 4 u^3 + 1/u.
    (u,) = free_energy(ERGM({"edge": 1, "C4": 0.499}, base=Quartic())).maximizers
    assert 0.008 * u**3 + 1 / u == pytest.approx(2, rel=1e-3)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.fractions(-50, 50, max_denominator=99), st.fractions(-9, Fraction(24, 99), max_denominator=99))
def test_gaussian_closed_form(edge, star):
    low, high = free_energy(ERGM({"edge": edge, "star2": star}, base=Normal())).bounds
    assert low <= edge**2 / (1 - 4 * star) <= high <= low * (1 + 1e-15)


@pytest.mark.parametrize("base", [None, Poisson(2), Beta(2, 2), Gamma(3, 2), Laplace(), Quartic()], ids=str)
def test_cvxpy_agrees_on_concave_problems(base):
    model = ERGM({"edge": 1, "star2": -0.5, "C4": -0.1}, base=base)
    check, limit = concave_scalar_value(model), free_energy(model)
    assert check.value == pytest.approx(limit.value, abs=1e-6)
    assert check.maximizer == pytest.approx(limit.maximizers[0], abs=1e-3)


def test_bad_input():
    for call in (
        lambda: free_energy(ERGM({"edge": sympy.Symbol("b")})),
        lambda: regime("triangle"),
        lambda: free_energy(ERGM({}), digits=0),
        lambda: concave_scalar_value(ERGM({"triangle": 1})),
    ):
        with pytest.raises(InputError):
            call()


@pytest.mark.parametrize("size", [10**5, 10**300])
def test_level_atoms_are_told_apart_however_close_the_maxima(size):
    # g is 0 at both ends, and a maximum lies exp(-|theta|) / 2 above its end.
    sparse = free_energy(ERGM({"edge": -size, "triangle": size}), digits=20)
    dense = free_energy(ERGM({"edge": -2 * size, "star2": 3 * size, "star3": -size}, base=Binomial(1, "1/2")))
    assert (len(sparse.maximizers), sparse.caveats, dense.maximizers, dense.caveats) == (1, (), (1,), ())
    with mpmath.workdps(400):
        assert abs(2 * sparse.value / mpmath.exp(-2 * size) - 1) < 1e-19


def test_a_kernel_search_where_the_cgf_ends_at_zero():
    x = sympy.Symbol("x")
    limit = free_energy(ERGM({"edge": -1, "triangle": -3}, base=FromDensity(1 / (1 + x) ** 3, x, (0, sympy.oo))))
    theta, u = limit.thetas[0], limit.maximizers[0]
    mass, first = (
        mpmath.quad(lambda y, k=k: 2 * y**k * mpmath.exp(theta * y) / (1 + y) ** 3, [0, 1, 40]) for k in (0, 1)
    )
    assert (u, theta) == (pytest.approx(first / mass), pytest.approx(-2 - 18 * u**2))
    assert limit.scalar_value == pytest.approx(-u - 3 * u**3 - (theta * u - math.log(mass)) / 2)
    assert limit.status == "lower_bound"
