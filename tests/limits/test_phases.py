"""Critical points, transitions, curves and diagrams, against reference values and against the certified solver."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb, ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmlab.errors import InputError, LimitError
from ergmlab.limits.free_energy import free_energy
from ergmlab.limits.phases.critical_points import critical_points
from ergmlab.limits.phases.curves import phase_curves
from ergmlab.limits.phases.diagram import phase_diagram
from ergmlab.limits.phases.far_bounds import far_bounds
from ergmlab.limits.phases.transition import transition, transitions
from ergmlab.limits.phases.transition_distance import transition_distance
from ergmlab.limits.phases.triple_points import triple_points
from ergmlab.limits.regime import regime
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab.measures.continuous import Beta, Exponential, Laplace, Normal, Quartic, TruncatedNormal, Uniform
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete, Poisson
from ergmlab.models.ergm import ERGM
from support import WEIGHTED, assert_digits

MOTIFS = {2: "star2", 3: "triangle", 4: "C4"}
LAWS = {law.__name__.lower(): law for law in (Bernoulli, Uniform, Beta, Quartic)}
LAWS |= {"truncated_normal": TruncatedNormal, "three_point": Discrete}
SPINS = Discrete([-1, 0, 1], ["1/10", "4/5", "1/10"])


def reference_rows(prefix):
    """Yield the motif, the base, the inputs and the expected values of each row of the cases with this prefix."""
    for name, case in WEIGHTED.items():
        if name.startswith(prefix):
            for row, expected in zip(case["inputs"]["rows"], case["expected"]["rows"], strict=True):
                inputs = case["inputs"] | row
                kind, *parameters = inputs["base"].values()
                yield pytest.param(MOTIFS[inputs["e"]], LAWS[kind](*parameters), inputs, expected, id=name)


def model(motif, beta1, beta2, base=None):
    return ERGM({"edge": beta1, motif: beta2}, base=base)


@pytest.mark.parametrize(("motif", "base", "inputs", "expected"), list(reference_rows("critical_point")))
def test_reference_critical_points(motif, base, inputs, expected):
    for point, row in zip(critical_points(motif, base, 35), expected.get("critical_points", [expected]), strict=True):
        for value, key in ((point.beta1, "beta_1"), (point.beta2, "beta_2"), (point.u, "u")):
            assert_digits(value, row[key])
        assert (point.status, point.is_hidden) == ("proved", False)


@pytest.mark.parametrize(("motif", "base", "inputs", "expected"), list(reference_rows("coexistence")))
def test_reference_transitions_from_either_coefficient(motif, base, inputs, expected):
    jump = transition(motif, beta1=inputs["beta_1"], base=base, digits=35)
    for name, key in (("beta2", "beta_2"), ("u_low", "u_low"), ("u_high", "u_high"), ("value", "psi")):
        assert_digits(getattr(jump, name), expected[key])
    assert transition(motif, beta2=jump.beta2, base=base).beta1 == float(Fraction(inputs["beta_1"]))


def test_reference_triple_point_by_two_routes():
    expected = WEIGHTED["triple_point_three_point"]["expected"]
    for point in (*triple_points("star2", SPINS, 35), transition("star2", beta1=0, base=SPINS, digits=35)):
        assert (point.beta1, point.value) == (0, 0)
        assert_digits(point.beta2, expected["beta_2"])
        for u, target in zip(point.maximizers, expected["maximisers"], strict=True):
            assert_digits(u, target)


def test_the_flat_ridge_ends_on_the_curve():
    expected = WEIGHTED["likelihood_flat_ridge"]["expected"]
    jump = transition("triangle", beta2=expected["ridge_end_beta_2"], digits=35)
    assert_digits(jump.u_low, "0.3", 28)  # the input has 30 digits
    assert_digits(jump.u_high, expected["ridge_end_other_maximiser"])


@pytest.mark.parametrize(("motif", "e"), [("star2", 2), ("triangle", 3), ("K4", 6)])
def test_a_closed_form_is_a_triple_root(motif, e):
    p, u = sympy.Symbol("p", positive=True), sympy.Symbol("u")
    (point,) = critical_points(motif, Bernoulli(p))
    g = point.beta1 * u + point.beta2 * u**e - (u * sympy.log(u / p) + (1 - u) * sympy.log((1 - u) / (1 - p))) / 2
    assert all(g.diff(u, k).subs({u: point.u, p: sympy.Rational(2, 7)}).equals(0) for k in (1, 2, 3))
    assert point.beta1.subs(p, sympy.S.Half) == critical_points(motif)[0].closed_form["beta1"]


def test_surds_a_tricritical_point_and_no_point():
    assert critical_points("star2", SPINS)[1].closed_form["u"] == 1 / sympy.sqrt(5)
    (point,) = critical_points("star2", Discrete([-1, 0, 1], ["1/6", "2/3", "1/6"]))
    assert (point.beta1, point.beta2, point.u) == (0, 0.75, 0)
    assert not any(critical_points("star2", base) for base in (Normal(), Poisson(1), Laplace(0, 1), Bernoulli(1)))


def test_a_hidden_critical_point_is_not_the_maximiser():
    base = Discrete([0, 1, "5/4"], ["1/20", "9/10", "1/20"])
    points = critical_points("star2", base)
    beaten = [abs(free_energy(model("star2", p.beta1, p.beta2, base)).maximizers[0] - p.u) > 0.01 for p in points]
    assert [point.is_hidden for point in points] == beaten == [False, True]


@pytest.mark.parametrize(
    "law",
    [SPINS, Binomial(4, 0.3), Uniform(-1, 2), Beta(0.5, 3), Beta(0.2, 40), Beta(30, 90), TruncatedNormal(1, 1, 0, 3)],
)
@pytest.mark.parametrize("side", [0, 1])
def test_bounds_on_far_tilts_hold_farther_out(law, side):
    outwards = 2 * side - 1
    with ctx.workprec(200):
        far = far_bounds(law, side, arb(400 * outwards))
        for tilt in (401, 500, 4000):
            _, _, variance, third = law.cgf_balls(arb(tilt * outwards), 3)
            assert not variance > far.variance
            assert not tilt * variance > far.tilt_times_variance
            assert -outwards * third / variance**2 > far.skew > 0


def test_transitions_next_to_the_critical_point_and_far_from_it():
    near = transition("star2", beta2=1 + Fraction(1, 10**30), digits=25)
    far = transition("star2", beta1=-400, digits=25)
    with mpmath.workdps(60):  # the two-star's phases solve atanh(2u - 1) = beta2 (2u - 1)
        assert_digits(near.u_high - near.u_low, mpmath.sqrt(3) / 10**15, 9)
        assert_digits(far.u_low, mpmath.exp(-800), 24)
        assert_digits(far.value, mpmath.exp(-800) / 2, 24)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"beta1": 0}, "misses the curve"),
        ({"beta2": 1}, "critical point"),
        ({"beta2": 1, "base": SPINS}, "several transitions"),
        ({"beta1": 0, "base": Uniform(-1, 1)}, "itself the curve"),
        ({"beta2": 1, "base": Normal()}, "divergent"),
        ({"beta1": -1, "base": Poisson(1)}, "no critical point"),
        ({}, "exactly one"),
        ({"beta1": 1, "beta2": 1}, "exactly one"),
    ],
)
def test_errors_name_the_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        transition("star2", **arguments)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(
    st.dictionaries(st.integers(-3, 5), st.sampled_from([1, 3, 20, 200]), min_size=2, max_size=4),
    st.sampled_from(sorted(MOTIFS)),
    st.floats(1.01, 3),
)
def test_the_diagram_jumps_at_each_certified_transition_and_nowhere_else(weights, e, factor):
    base = Discrete([Fraction(x, 4) for x in weights], [Fraction(w, sum(weights.values())) for w in weights.values()])
    beta2 = critical_points(MOTIFS[e], base)[-1].beta2 * factor
    jumps = transitions(MOTIFS[e], beta2=beta2, base=base, search_kernels=False)
    curves = phase_curves(MOTIFS[e], (-1e5, 1e5), [beta2], base).coexistence
    assert sorted(curve.beta1[0] for curve in curves) == pytest.approx([jump.beta1 for jump in jumps], abs=1e-9)
    for jump in jumps:
        sides = phase_diagram(MOTIFS[e], [jump.beta1 - 1e-9, jump.beta1 + 1e-9], [beta2], base).u[:, 0]
        assert sides == pytest.approx([jump.u_low, jump.u_high], abs=1e-5)


@pytest.mark.parametrize("e", [2, 3])
@pytest.mark.parametrize(
    "base", [None, Beta(2, 2), Uniform(-1, 2), SPINS, Poisson(2), Exponential(1), Normal(), Bernoulli(1)]
)
def test_the_diagram_has_its_stated_accuracy_on_an_unsorted_grid(base, e):
    beta1, beta2 = [0.3, -40, 2.5, -1.1, 0.3], [1.2, -3, 0, 0.1, 45]
    diagram = phase_diagram(MOTIFS[e], beta1, beta2, base)
    for (i, j), status in np.ndenumerate(diagram.status):
        if status == "infinite":
            assert free_energy(model(MOTIFS[e], beta1[i], beta2[j], base)).value == diagram.value[i, j] == math.inf
            assert math.isnan(diagram.u[i, j])
            continue
        solution = solve(ScalarProblem([(1, beta1[i]), (e, beta2[j])], base))
        assert diagram.value[i, j] == pytest.approx(float(solution.supremum), rel=1e-11, abs=1e-11)
        assert diagram.u[i, j] == pytest.approx(float(solution.maximizers[0].u), rel=1e-9, abs=1e-9)


def test_the_diagram_agrees_with_free_energy_at_hard_points():
    beta1, beta2 = [-1, -1 - 1e-7, -1e15], [1, 1 + 2e-7, -1e-3]
    diagram = phase_diagram("star2", beta1, beta2)
    for (i, j), u in np.ndenumerate(diagram.u):
        limit = free_energy(model("star2", beta1[i], beta2[j]))
        assert (u, diagram.value[i, j]) == pytest.approx((limit.maximizers[0], limit.value), abs=1e-11)
    assert phase_diagram("triangle", [1], [-10, -0.3]).status.tolist() == [["lower_bound", "proved"]]


@pytest.mark.parametrize("axis", [[], [[1, 2]], [math.nan], ["x"]])
def test_bad_grids_are_refused(axis):
    with pytest.raises(InputError, match="beta1"):
        phase_diagram("triangle", axis, [1])


def test_impossible_diagrams_are_refused():
    with pytest.raises(InputError, match="two edges"):
        phase_diagram("edge", [0], [1])
    with pytest.raises(LimitError, match="memory"):
        phase_diagram("triangle", np.zeros(10**6), np.zeros(10**6))
    with pytest.raises(LimitError, match="too large for a float"):
        phase_diagram("star2", [400], [0], Poisson(1))


def test_curves_separate_the_numbers_of_fixed_points():
    curves = phase_curves("star2", (-0.5, 0.5), (0.8, 1.2), SPINS, n_points=12)
    assert (len(curves.critical_points), len(curves.triple_points)) == (2, 1)
    outer = {(a, b) for curve in curves.subcritical_boundary for a, b in zip(curve.beta1, curve.beta2, strict=True)}
    counts = set()
    for curve in curves.spinodals:
        for a, b in zip(curve.beta1[1::3], curve.beta2[1::3], strict=True):
            sides = sorted(len(regime(model("star2", a + d, b, SPINS)).fixed_points) for d in (-1e-9, 1e-9))
            assert sides == ([1, 3] if (a, b) in outer else [3, 5])
            counts.add(sides[0])
    assert counts == {1, 3}


def test_each_boundary_changes_what_it_says():
    terms = {"edge": -2, "star2": 0.3, "triangle": 0.4, "star3": 0.2}
    found = transition_distance(ERGM(terms), search_kernels=False)
    assert {b.motif for b in found.boundaries if b.kind == "jump"} == {"star2", "triangle", "star3", "edge"}
    for boundary in found.boundaries:
        step = math.copysign(1e-9, boundary.shift)
        before, after = (regime(ERGM(terms | {boundary.motif: boundary.coefficient + d})) for d in (-step, step))
        if boundary.kind == "jump":
            assert sorted(before.maximizers + after.maximizers) == pytest.approx(boundary.densities, abs=1e-6)
            assert found.distances[boundary.motif] == abs(boundary.shift)
        else:
            assert len(after.metastable) - len(before.metastable) == (1 if "appears" in boundary.kind else -1)


def test_a_far_jump_on_an_unbounded_base_is_found():
    terms = {"edge": 5, "star2": 100, "C4": -0.001}
    assert transition_distance(ERGM(terms, base=Normal()), search_kernels=False).distances["edge"] == 5  # by symmetry


@pytest.mark.parametrize(
    ("subject", "words"),
    [
        (model("star2", -2, 2), "on a transition"),
        (model("star2", -1, 1), "critical point"),
        (model("triangle", -1, 3), "almost complete"),
        (model("triangle", -1, 1), "trapped"),
        (model("triangle", 1, -10), "undecided"),
        (model("star2", 0, 1, Poisson(1)), "divergent"),
    ],
)
def test_verdicts(subject, words):
    assert words in transition_distance(subject, search_kernels=False).verdict


def test_mirrored_spinodals_are_separate_curves():
    spinodals = phase_curves("C4", (-9, 9), (0, 2), Uniform(-1, 1), n_points=30).spinodals
    assert len(spinodals) == 4
    assert all((np.diff(curve.beta2) > 0).all() for curve in spinodals)


@pytest.mark.parametrize(
    ("values", "weights", "beta1"),
    [([-1, 0, 0.8, 1.14], [81, 100, 484, 4], -0.02), ([-1, 0, 0.6, 1.1], [121, 64, 169, 4], 0.46)],
)
def test_a_maximiser_that_changes_sides_and_returns(values, weights, beta1):
    base = Discrete(values, [Fraction(weight, sum(weights)) for weight in weights])
    tilted = np.exp(np.outer(theta := np.linspace(-40, 40, 4001), values)) * weights
    u, grid = tilted @ values / tilted.sum(axis=1), np.linspace(1, 8, 351)
    best = u[(beta1 * u + grid[:, None] * u**2 - (theta * u - np.log(tilted.sum(axis=1))) / 2).argmax(axis=1)]
    jumps = grid[:-1][np.abs(np.diff(best)) > 0.5] + 0.01
    found = transitions("star2", beta1, base=base)
    assert (len(jumps), found.caveats) == (2, ())
    assert [jump.beta2 for jump in found] == pytest.approx(jumps, abs=0.011)


def test_an_empty_answer_says_whether_it_is_a_proof():
    half_line = TruncatedNormal(0, 1, 0, math.inf)
    proved = [critical_points(motif, base) for motif in ("star2", "C4") for base in (half_line, Laplace(0, 1))]
    proved += [transitions("star2", -1, base=base) for base in (half_line, Poisson(1), Exponential(1), Uniform(-1, 1))]
    assert {repr(found) for found in proved} == {"()"}
    searched = critical_points("K4", Quartic())
    assert (searched, "not proved" in repr(searched)) == ((), True)
    with pytest.raises(InputError, match=r"no transition was found.*not proved"):
        transition("C4", 0.3, base=Quartic())


def test_a_critical_point_next_to_the_pole_of_a_cgf():
    (point,) = critical_points("triangle", Laplace(1000, 1))
    u = np.linspace(300, 400, 100_001)
    variance = 1 + (u - 1000) ** 2 + np.hypot(1, u - 1000)
    assert point.u == pytest.approx(u[(u * variance).argmax()], abs=1e-3)
    assert point.beta2 == pytest.approx(1 / (12 * (u * variance).max()))


def test_critical_points_of_narrow_bases():
    (point,) = critical_points("star2", TruncatedNormal(0.4, 0.05, 0, 1))
    assert (point.u, point.theta, point.beta2) == (0.5, 40, pytest.approx(100, rel=1e-15))
    (point,) = critical_points("triangle", Beta(50, 200))
    x = np.linspace(0, 1, 2001)[1:-1]
    weights = np.exp(np.outer(point.theta + np.array([-0.1, 0, 0.1]), x) + 49 * np.log(x) + 199 * np.log1p(-x))
    u, square = (weights @ x**k / weights.sum(axis=1) for k in (1, 2))
    gains = 12 * point.beta2 * u * (square - u**2)
    assert (gains.argmax(), gains[1]) == (1, pytest.approx(1, rel=1e-9))


def test_the_value_at_a_far_transition_keeps_its_digits():
    jump = transition("triangle", -100_000, digits=20)
    with mpmath.workdps(40):
        assert_digits(jump.value, mpmath.exp(-200_000) / 2, 19)
    assert jump.caveats == transition("triangle", -1e300).caveats == ()
