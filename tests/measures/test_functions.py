"""The cgf and the rate function of the named laws, against reference values, mpmath and each other."""

import math
import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from ergmlab._numerics.balls import to_ball
from ergmlab.errors import InputError, LimitError
from ergmlab.measures import continuous as c
from ergmlab.measures import discrete as d
from support import WEIGHTED, assert_digits

REFERENCE_BASES = {
    "bernoulli": d.Bernoulli,
    "binomial": lambda trials, p: d.Binomial(trials, p),
    "poisson": lambda mean: d.Poisson(mean),
    "geometric": lambda p, support: d.Geometric(p),
    "three_point": d.Discrete,
    "gaussian": lambda mu, sigma: c.Normal(mu, sigma),
    "exponential": c.Exponential,
    "gamma": c.Gamma,
    "laplace": c.Laplace,
    "uniform": lambda low, high: c.Uniform(low, high),
    "beta": c.Beta,
    "truncated_normal": lambda mu, sigma, low, high: c.TruncatedNormal(mu, sigma, low, high),
    "quartic": c.Quartic,
}


def reference_base(spec):
    return REFERENCE_BASES[spec["name"]](**{key: value for key, value in spec.items() if key != "name"})


def random_laws(seed):
    rng = np.random.default_rng(seed)
    p, s, t, m = (Fraction(int(k), 100) for k in rng.integers([2, 20, 20, -200], [98, 500, 500, 200]))
    return [
        *(d.Bernoulli(p), d.Binomial(7, p), d.Poisson(s), d.Geometric(p)),
        *(d.Discrete([m, m + s, m + s + t], [p / 3, 1 - p, 2 * p / 3]), c.Uniform(m, m + s), c.Beta(s, t)),
        *(
            c.Normal(m, s),
            c.TruncatedNormal(m, s, -1, t),
            c.Exponential(s),
            c.Gamma(s, t),
            c.Laplace(m, s),
            c.Quartic(),
        ),
    ]


LAWS = random_laws(1)
every_law = pytest.mark.parametrize("law", LAWS, ids=repr)


def rows(name):
    return zip(WEIGHTED[name]["inputs"]["rows"], WEIGHTED[name]["expected"]["rows"], strict=True)


@pytest.mark.parametrize("name", ["cramer_discrete", "cramer_continuous_closed_form", "cramer_continuous_numerical"])
def test_reference_rates(name):
    for given_row, expected in rows(name):
        law = reference_base(given_row["base"])
        for u, values in zip(given_row["u"], expected["values"], strict=True):
            assert_digits(law.rate(u, digits=32), values["h"])
            if values["theta"] is not None:
                assert_digits(law.rate(u, digits=32, derivative=1), values["theta"])


def test_reference_cgfs():
    for given_row, expected in rows("cgf_extreme_arguments"):
        assert_digits(reference_base(given_row["base"]).cgf(given_row["theta"], digits=32), expected["Lambda"])
    for given_row, expected in rows("quartic_normaliser_and_mgf"):
        assert_digits(c.Quartic().cgf(given_row["theta"], digits=32), expected["log_M"])
    expected = WEIGHTED["quartic_normaliser_and_mgf"]["expected"]
    assert_digits(c.Quartic().moment(2, digits=32), expected["variance"])
    assert_digits(c.Quartic().density_formula(sympy.S.Zero).evalf(35), expected["C_4"])


@pytest.mark.parametrize("law", random_laws(2) + random_laws(3), ids=repr)
def test_legendre_identity_to_50_digits(law):
    for theta in (Fraction(-1, 7), Fraction(1, 10**9), Fraction(1, 60)):
        x = law.cgf(theta, digits=90, derivative=1)
        with mpmath.workdps(90):
            assert_digits(law.rate(x, digits=52), mpmath.mpmathify(theta) * x - law.cgf(theta, digits=90), 50)
            assert_digits(law.rate(x, digits=52, derivative=2), 1 / law.cgf(theta, digits=60, derivative=2), 50)


def assert_floats(function, points, derivative):
    found = function(np.array(points), derivative=derivative)
    for point, value in zip(points, found, strict=True):
        expected = float(function(Fraction(point), digits=50, derivative=derivative))
        assert value == pytest.approx(expected, rel=1e-12, abs=1e-320), point


@every_law
def test_floats_match_50_digits_at_the_mean_the_ends_and_far_out(law):
    rng = np.random.default_rng(5)
    gaps = [1e-14, 1e-7, 0.01, *rng.random(2)]
    low, high = (max(-1e9, min(float(end), 1e9)) for end in law.support)
    xs = [float(law.mean) + sign * gap for sign in (-1, 1) for gap in gaps]
    assert_floats(law.rate, [*xs, low + 1e-12, high - 1e-6, low + 1e-3], 0)
    assert_floats(law.rate, xs, 1)
    edge = min(float(law.cgf_domain[1]), 600) * (1 - 1e-12)
    for derivative in (0, 1, 2):
        assert_floats(law.cgf, [0.0, 1e-200, -1e-9, -700.3, -1e7, edge, *rng.normal(size=3)], derivative)


@every_law
def test_formulas_match_numbers_and_are_infinite_outside(law):
    t = sympy.Symbol("t")
    cgf, rate = law.cgf(t), law.rate(t)
    for point in map(sympy.Rational, ("-9", "-1/7", "0", "1/3", "1", "7")):
        assert float(cgf.subs(t, point).evalf(30)) == pytest.approx(law.cgf(point), rel=1e-13)
        assert float(rate.subs(t, point).evalf(30)) == pytest.approx(law.rate(point), rel=1e-13)


@given(st.sampled_from(LAWS), st.floats(-30, 30), st.floats(-12, 1), st.floats(-1, 1))
def test_a_ball_of_tilts_encloses_each_of_its_points(law, centre, log_radius, position):
    centre = centre if law.cgf_domain == (-math.inf, math.inf) else centre / 1000
    with ctx.workprec(80):
        radius = 10**log_radius
        wide = law.cgf_balls(arb(centre, radius), 4)
        inside = law.cgf_balls((arb(centre) + arb(position) * radius).mid(), 4)
    assert all(ball.overlaps(point) for ball, point in zip(wide, inside, strict=True))
    assert log_radius > -3 or all(ball.is_finite() for ball in wide)


def test_balls_resolve_the_edge_of_the_support():
    with ctx.workprec(64):
        _, gap, variance = c.Uniform(0, 1).cgf_balls(arb(1e300), 2, origin=1)
        assert abs(gap * 1e300 + 1) < 1e-15
        assert abs(variance * 1e300 * 1e300 - 1) < 1e-15
        assert d.Bernoulli("1/2").cgf_balls(arb(5000, 1000), 2)[2] < arb(-3990).exp()
        assert not c.Exponential(1).cgf_balls(arb(1, 0.1), 0)[0].is_finite()


@pytest.mark.parametrize("theta", [1500, 10**5, 10**12])
def test_laplaces_method_for_the_quartic_matches_quadrature(theta):
    with mpmath.workdps(55):
        peak = mpmath.cbrt(mpmath.mpf(theta) / 4)
        mass = mpmath.quad(lambda z: mpmath.exp(-6 * z**2 - 4 * z**3 / peak**2 - (z / peak) ** 4), [-6, -2, 0, 2, 6])
        expected = 3 * peak**4 + mpmath.log(2 * mass / peak / mpmath.gamma(0.25))
    assert_digits(c.Quartic().cgf(theta, digits=42), expected, 40)


@every_law
def test_exact_moments_match_the_series(law):
    with ctx.workprec(120):
        _, mean, variance, third = law.cgf_balls(arb(0), 3)
        for ball, exact in ((mean, law.mean), (variance, law.variance), (third, law.moment(3, central=True))):
            assert abs(ball - to_ball(exact)) < 1e-25
    assert law.rate(law.mean, digits=20) == 0


def test_exact_zeros_atoms_and_infinite_arguments():
    assert c.Normal(1, 1).cgf(-2, digits=30) == c.Uniform(0, 1).cgf(0, digits=30, derivative=3) == 0
    rates = d.Discrete([0.3, 0.7], [0.25, 0.75]).rate([0.3, 0.7, 0.2])
    np.testing.assert_allclose(rates, [math.log(4), -math.log(0.75), math.inf], rtol=1e-12)
    assert d.Bernoulli(0.5).cgf([-math.inf, math.inf]).tolist() == [-math.log(2), math.inf]
    assert d.Poisson(2).cgf(np.arange(1, 7) * 1e6).tolist() == [math.inf] * 6
    assert d.Bernoulli(1).rate([0, 1, 2, 0.5, 1]).tolist() == [math.inf, 0, math.inf, math.inf, 0]
    assert d.Bernoulli(1).cgf([0, 1, 2, 3, 4]).tolist() == [0, 1, 2, 3, 4]


def test_condition_2_4_holds_for_bounded_and_quartic_laws_only():
    assert [law.lighter_than_gaussian for law in LAWS] == [law.is_bounded or law == c.Quartic() for law in LAWS]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: d.Bernoulli(1.5), "between 0 and 1"),
        (lambda: d.Binomial(2.5, 0.5), "whole number"),
        (lambda: d.Poisson(0), "mu must be positive"),
        (lambda: d.Discrete([0, 1], [0.5, 0.4]), "sum to 1"),
        (lambda: d.Discrete([0, 1], [1]), "one length"),
        (lambda: c.Uniform(1, 1), "below the upper end"),
        (lambda: c.Normal(0, -1), "sd must be positive"),
        (lambda: c.Exponential(1).tilt(1), "strictly between"),
        (lambda: c.Normal().rate([0.0, math.nan]), "NaN"),
        (lambda: c.Normal().cgf(1j), "real number"),
        (lambda: d.Poisson(sympy.Symbol("mu")).sample(3), "holds symbols"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_a_sample_too_large_for_memory_is_refused():
    with pytest.raises(LimitError):
        c.Normal().sample(10**13)


def test_the_solver_survives_a_law_with_almost_no_variance():
    rare = Fraction(1, 10**200)
    law = d.Discrete([0, 1, 2], [rare, 1 - 2 * rare, rare])
    # The atom at 0 has no weight to speak of under a positive tilt.
    assert law.rate(1.25) == pytest.approx(d.Bernoulli(rare).rate(0.25), rel=1e-14)


def test_rational_discrete_laws_load_no_slow_library():
    code = (
        "import sys; from ergmlab.measures.discrete import *\n"
        "for law in Poisson(2), Geometric(0.5), Binomial(3, 0.1), Discrete([0, 2], [0.5, 0.5]):\n"
        "    law.variance, law.sample(2), law.atoms(0, 2), law.mass_outside(0, 1)\n"
        "print({'sympy', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@given(
    st.lists(
        st.tuples(st.integers(-2000, 2000), st.sampled_from([0, 1, 5, 30, 300])),
        min_size=3,
        max_size=6,
        unique_by=lambda atom: atom[0],
    ),
    st.integers(1, 99),
)
def test_the_solved_tilt_has_the_mean_asked_for_on_lopsided_laws(atoms, percent):
    weights = [Fraction(1, 10**exponent) for _, exponent in atoms]
    law = d.Discrete([value for value, _ in atoms], [weight / sum(weights) for weight in weights])
    x = law.values[0] + Fraction(percent, 101) * (law.values[-1] - law.values[0])
    theta = law.rate(x, digits=30, derivative=1)
    assert law.cgf(theta, derivative=1) == pytest.approx(float(x), abs=1e-12)


def test_a_beta_law_with_large_parameters_matches_mpmath():
    with mpmath.workdps(50):
        expected = mpmath.log(mpmath.hyp1f1(mpmath.mpf("1.349"), mpmath.mpf("137.872"), 144))
    assert_digits(c.Beta(1.349, 136.523).cgf(144, digits=42), expected, 40)
