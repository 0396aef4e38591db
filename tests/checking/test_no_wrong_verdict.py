"""Claims built to fool a numerical check, each with its known truth."""

import math

import mpmath
import pytest
import sympy
from flint import acb, fmpq
from scipy import integrate
from sympy import (
    Integral,
    Interval,
    Limit,
    Max,
    Mod,
    Product,
    Rational,
    Sum,
    cos,
    exp,
    floor,
    log,
    oo,
    pi,
    sin,
    sqrt,
    zeta,
)

import ergmlab as el
from ergmlab._base.precision import working_precision
from ergmlab.checking.domain import to_domain
from ergmlab.checking.evaluation.operations import by_sympy
from ergmlab.checking.proof import Proof, are_equal, prove_relation
from ergmlab.checking.sides import Formula

x, y, a, b, c, d, q = sympy.symbols("x y a b c d q", real=True)
n, m, k, j = sympy.symbols("n m k j", integer=True)
UNIT = (0, 1)
SLOW = {"seconds": 300}
PASSES, REFUTED = {"proved", "agrees"}, {"refuted"}
NOT_PASSED, NOT_REFUTED = {"refuted", "undecided"}, {"proved", "agrees", "undecided"}


@pytest.mark.parametrize(
    ("value", "limit", "allowed"),
    [
        (0, Limit(sin(pi * x), x, oo), NOT_PASSED),
        (1, Limit(cos(2 * pi / x), x, 0), NOT_PASSED),
        (0, Limit(x - floor(x), x, oo), NOT_PASSED),
        (0, Limit(cos(x) ** (2 * n), n, oo).subs(x, 1), PASSES),
        (0, Limit(exp(-x * sin(x) ** 2), x, oo), NOT_PASSED),  # It is 1 at every multiple of pi.
        (0, Limit(sympy.tan(x) / x, x, oo), NOT_PASSED),
        (0, Limit(floor(sqrt(n)) - floor(sqrt(n - 1)), n, oo), NOT_PASSED),  # It is 1 at every square.
        (0, Limit(sympy.KroneckerDelta(Mod(n, 97), 5), n, oo), NOT_PASSED),
        (0, Limit(sin(pi * n / 3) * sin(pi * (n - 1) / 3), n, oo), NOT_PASSED),
        (0, Limit(sin(x) / x, x, oo), PASSES),
        (0, Limit(sin(x) / log(x), x, oo), PASSES),
        (0, Limit(x * sin(1 / x), x, 0), PASSES),
        (1, Limit(floor(x) / x, x, oo), PASSES),
        (1, Limit(sin(pi * sqrt(n**2 + n)) ** 2, n, oo), PASSES),
        (1, Limit(1 + (-1) ** n / n, n, oo), PASSES),
        (oo, Limit(x + sin(x), x, oo), PASSES),
        (1, Limit(sin(x) / x, x, oo), REFUTED),
        (0, Limit(1 / (1 + x ** Rational(1, 1000) / log(x) ** 100), x, oo), NOT_REFUTED),
        (1, Limit(1 / (1 + x ** Rational(1, 1000) / log(x) ** 100), x, oo), NOT_PASSED),
        (Rational(1, 2), Limit(Sum(k, (k, 1, n)) / n**2, n, oo), PASSES),
    ],
)
def test_a_limit_must_exist_along_every_sequence(value, limit, allowed):
    assert el.check_formula(value, limit, digits=20, prove=False, **SLOW).status in allowed


def test_a_limit_that_differs_by_side_does_not_pass():
    step = Limit(sympy.sign(x - a), x, 0, "+-")
    assert not el.check_formula(-sympy.sign(a), step, {a: (-1, 1)}, 15, prove=False, **SLOW)


def test_a_limit_that_fails_at_one_end_does_not_pass():
    power = Limit(x**n, n, oo)
    assert el.check_formula(0, power, {x: [0, "1/2", "-1/2", "1/3", "1/5"]}, 15, prove=False, **SLOW)
    assert not el.check_formula(0, power, {x: [0, "1/2", "-1/2", "1/3", "1/5", -1]}, 15, prove=False, **SLOW)


@pytest.mark.parametrize(
    ("difference", "order", "where", "allowed"),
    [
        (log(n), n**a, {a: UNIT}, PASSES),
        (1 - n**-a, 1, {a: UNIT}, PASSES),
        (log(n) ** 50, n ** Rational(1, 1000), None, PASSES),
        (n / (n + 10**200), 1, None, PASSES),
        (log(n) * sin(1 / log(n)), 1, None, PASSES),
        (n ** Rational(1, 1000), log(n), None, REFUTED),
        (log(log(log(n))), 1, None, REFUTED),
        (1 + log(n) / 10**30, 1, None, REFUTED),
        (n ** (a + b), n ** Rational(13, 10), {a: UNIT, b: UNIT}, REFUTED),
        (n ** (Rational(1, 10**4) - (a - Rational(2, 7)) ** 2 - (a - b) ** 2), 1, {a: UNIT, b: UNIT}, REFUTED),
        (log(n) * n ** (a - 1), 1, {a: Interval(0, 1)}, REFUTED),  # only at a = 1
        (sympy.binomial(2 * n, n), 4**n / sqrt(n), None, {"proved"}),
        (sympy.binomial(2 * n, n), 4**n / n, None, REFUTED),
        (Max(n, 10**500), 1, None, REFUTED),
        (sympy.erfc(n), exp(-(n**2)) / n, None, {"proved"}),
        (n ** (a - 1), 1, {a: UNIT}, {"proved"}),
        (n ** (5 / 7), n ** Rational(5, 7), None, NOT_REFUTED),  # The float is a little too large.
        (lambda n, a, b: mpmath.mpf(n) ** (a + b), n ** Rational(19, 10), {a: UNIT, b: UNIT}, NOT_PASSED),
        (sympy.besselj(0, n), 1 / sqrt(n), None, PASSES),
        (sympy.besselj(0, n), 1 / n, None, REFUTED),
        (sympy.besselj(0, n) * log(n), n ** Rational(-499, 1000), None, NOT_REFUTED),
        (n * sin(pi * sqrt(n**2 + 1)) * log(n), n ** Rational(1, 1000), None, NOT_REFUTED),
        (n * sin(n), 1, None, REFUTED),
        (sin(n) * n ** Rational(1, 1000), log(n), None, NOT_PASSED),
        (n * sin(pi * sqrt(n**2 + 1)), 1, None, PASSES),
        (1 + (-1) ** n, 1 / n, None, REFUTED),
        (floor(n / 3) - n / 3, 1, None, PASSES),
        (1 / (2 + sin(n)), 1, None, PASSES),
        (sympy.tan(n), 1, None, NOT_PASSED),
        (1, 1 + sin(n), None, NOT_PASSED),
        (n * sympy.KroneckerDelta(Mod(n, 97), 5), 1, None, NOT_PASSED),
        (Sum(1 / k, (k, 1, n)), log(n), None, PASSES),
        (Sum(1 / k, (k, 1, n)), 1, None, REFUTED),
        (lambda n: mpmath.log(n), n ** Rational(1, 100), None, NOT_REFUTED),
        (lambda n: 1 - mpmath.mpf(n) ** mpmath.mpf("-0.001"), 1, None, NOT_REFUTED),
        (lambda n: mpmath.root(n, 1000) / mpmath.log(n), 1, None, NOT_PASSED),
        (lambda n: mpmath.sin(n) * mpmath.log(n), 1, None, NOT_PASSED),
        (lambda n: mpmath.log(mpmath.log(n)), 1, None, NOT_PASSED),
        (lambda n: mpmath.log1p(mpmath.mpf(1) / n) - mpmath.mpf(1) / n, n**-2, None, PASSES),
        (lambda n: math.log1p(1 / n), 1 / n, None, PASSES),
    ],
    ids=lambda value: "function" if callable(value) and not isinstance(value, sympy.Basic) else None,
)
def test_a_rate_is_settled_by_its_limit(difference, order, where, allowed):
    assert el.check_rate(difference, order, n, where, points=3, **SLOW).status in allowed


EDGES = q**2 * a + 2 * q * (1 - q) * d + (1 - q) ** 2 * c
TRIANGLES = q**3 * a**3 + 3 * q * (1 - q) * d**2 * (q * a + (1 - q) * c) + (1 - q) ** 3 * c**3
BLOCKS = dict.fromkeys((a, c, d, q), UNIT)


@pytest.mark.parametrize(
    ("smaller", "larger", "where"),
    [
        (EDGES**3 / 2, TRIANGLES, BLOCKS),
        (2 * exp(-(10**9) * ((x - y) ** 2 + (x + y - Rational(7, 9)) ** 2)), 1 + x, {x: UNIT, y: UNIT}),
        (Rational(1, 10**30), (x**2 - 2) ** 2, {x: (0, 5)}),
        (log(log(x)), 4, {x: (3, oo)}),
        (sin(n), Rational(99999, 100000), {n: (1, 1000)}),
        (Sum(sin(k * x) / k, (k, 1, n)), Rational(182, 100), {n: (1, 60), x: (0, 3)}),  # Gibbs's overshoot
    ],
    ids=range(6),
)
def test_an_inequality_that_fails_on_a_thin_region_is_refuted(smaller, larger, where):
    report = el.check_inequality(smaller, larger, where, points=10, prove=False, **SLOW)
    assert report.status == "refuted"
    assert (smaller - larger).subs(report.counterexample).doit().evalf(60) > 0


def test_a_true_inequality_passes_its_scan():
    report = el.check_inequality(EDGES * (2 * EDGES - 1), TRIANGLES, BLOCKS, points=10, prove=False, **SLOW)
    assert report.status == "agrees"
    assert "163,840 in floats" in report.reason


def test_functions_get_more_points_in_place_of_a_scan():
    edges, triangles = (sympy.lambdify(list(BLOCKS), side, "mpmath") for side in (EDGES**3 / 2, TRIANGLES))
    assert el.check_inequality(edges, triangles, BLOCKS, **SLOW).status == "refuted"


def test_a_strict_inequality_does_not_pass_over_a_tangency():
    assert not el.check_inequality(0, (x**2 - 2) ** 2, {x: (0, 5)}, strict=True, prove=False, **SLOW)
    assert el.check_inequality(0, x * (5 - x), {x: (0, 5)}, strict=True, prove=False, **SLOW)


def test_formulas_that_switch_are_scanned_too():
    bump = Max(0, Rational(1, 10**8) - (x - y) ** 2 - (x + y - Rational(7, 9)) ** 2)
    assert el.check_formula(x + bump, x, {x: UNIT, y: UNIT}, **SLOW).status == "refuted"


def test_points_that_disagree_are_not_skipped():
    def limit(beta):
        return el.free_energy(el.ERGM({"edge": -beta, "star2": beta})).value

    assert not el.check_formula(limit, log(2) / 2 - b / 4, {b: (0, Rational(101, 100))}, digits=10, **SLOW)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: math.exp(x) * (1 + 1e-9 * (x > 0.9995)),
        lambda x: math.exp(x) * (x < 0.9995),
        lambda x: mpmath.exp(x) + (mpmath.rand() if x > 0.9995 else 0),
    ],
)
def test_a_function_that_is_off_near_one_end_does_not_pass(function):
    assert not el.check_formula(function, exp(x), {x: UNIT}, digits=12, **SLOW)


def test_rounding_in_doubles_refutes_no_inequality():
    assert el.check_inequality(lambda x: math.log(1 + x), x, {x: UNIT}, **SLOW).status != "refuted"


def test_a_special_function_is_trusted_only_as_far_as_it_is_right():
    s = Rational(101, 2)
    assert el.check_formula(zeta(s, 30), Sum((k + 30) ** -s, (k, 0, oo)), prove=False, **SLOW).status == "agrees"
    with working_precision(200):
        by_mpmath = by_sympy(zeta, [fmpq(101, 2), fmpq(30)])
    with working_precision(600):
        assert by_mpmath.contains(acb(fmpq(101, 2)).zeta(30))


@pytest.mark.parametrize(
    ("claimed", "reference", "where", "allowed"),
    [
        (Sum(k, (k, 3, n)), n * (n + 1) / 2 - 3, {n: (1, oo)}, REFUTED),
        (Sum(k, (k, 3, n)), n * (n + 1) / 2 - 3, {n: (2, oo)}, {"proved"}),
        (Sum(k, (k, m, n)), (n + m) * (n - m + 1) / 2, {n: (1, oo), m: (1, n)}, {"proved"}),
        (Sum(1, (j, k + 1, n), (k, 1, n)), n * (n - 1) / 2, {n: (1, 12)}, {"proved"}),
        (Sum(k, (k, 5, n)), 0, {n: (0, 4)}, {"proved"}),
        (Product(k, (k, 5, n)), 1, {n: (1, 4)}, {"proved"}),
        (Product(k, (k, 4, n)), sympy.factorial(n) / 6, {n: (1, oo)}, REFUTED),
        (2, Sum(2**k, (k, oo, 0)), None, REFUTED),
        (0, Sum(2**-k, (k, 0, -oo)), None, PASSES),
    ],
)
def test_a_reversed_range_is_empty(claimed, reference, where, allowed):
    assert el.check_formula(claimed, reference, where, points=12, **SLOW).status in allowed


@pytest.mark.parametrize(
    ("claimed", "reference"),
    [
        (Sum(1, (k, n, 10**15)), 10**15 - n + 1),
        (Sum(1, (j, k, 5), (k, 1, n)), 6 * n - n * (n + 1) / 2),
        (Product(2, (k, 3, n)), 2 ** (n - 2)),
    ],
)
def test_the_prover_alone_keeps_to_the_empty_sum(claimed, reference):
    assert (claimed.doit() - reference).simplify() == 0  # by SymPy's convention
    sides = Formula(claimed, "claimed"), Formula(reference, "reference")
    assert prove_relation(are_equal, *sides, to_domain({n: (1, oo)}, [claimed]), 60) is Proof.NOT_FOUND


@pytest.mark.parametrize("symbol", [n, sympy.Symbol("n")])
def test_sympy_does_not_rewrite_a_side(symbol):
    nested = Mod(8 * Mod(symbol, 4), 64, evaluate=False)
    assert el.check_formula(8 * Mod(symbol, 4), nested, {symbol: range(40)}, **SLOW)
    assert el.check_formula(8 * Mod(symbol, 4) ** 2, nested, {symbol: range(40)}, **SLOW).status == "refuted"


@pytest.mark.parametrize(
    ("definition", "value"),
    [
        (Integral(log(x) * x ** Rational(-999, 1000), (x, 0, 1)), -(10**6)),
        (Integral(log(1 - x) * (1 - x) ** (Rational(1, 10**21) - 1), (x, 0, 1)), -(10**42)),
        (Sum(log(k) / k ** Rational(1001, 1000), (k, 1, oo)), lambda: -mpmath.zeta(mpmath.mpf(1001) / 1000, 1, 1)),
        (
            Sum((-1) ** k * log(k) / k ** Rational(1, 1000), (k, 1, oo)),
            lambda: mpmath.diff(mpmath.altzeta, mpmath.mpf(1) / 1000),
        ),
        (
            Sum(sympy.KroneckerDelta(Mod(k, 100), 0) * Rational(9, 10) ** k, (k, 0, oo)),
            1 / (1 - Rational(9, 10) ** 100),
        ),
    ],
    ids=range(5),
)
def test_a_total_that_converges_late_is_not_refuted(definition, value):
    assert el.check_formula(definition, value, digits=15, prove=False, **SLOW).status != "refuted"


def far_peak():
    return 1 + mpmath.quad(lambda x: mpmath.exp(-((x - 2000) ** 2) * 50), [-mpmath.inf, mpmath.inf])


def peak_on_a_slope():
    return mpmath.quad(lambda x: mpmath.exp(-x) + mpmath.exp(-(10**8) * (x - 200) ** 2), [0, mpmath.inf])


def late_terms():
    return mpmath.nsum(lambda k: 2**-k + mpmath.exp(-((k - 3000) ** 2) / 10**4), [1, mpmath.inf])


def in_scipy():
    return 1 + integrate.quad(lambda x: math.exp(-((x - 2000) ** 2) * 50), -math.inf, math.inf)[0]


@pytest.mark.parametrize(
    ("function", "right"),
    [
        (far_peak, 1 + sqrt(pi / 50)),
        (peak_on_a_slope, 1 + sqrt(pi) / 10**4),
        (late_terms, 1 + 100 * sqrt(pi)),
        (in_scipy, 1 + sqrt(pi / 50)),
    ],
)
def test_a_routine_that_misses_a_peak_refutes_nothing(function, right):
    assert float(function()) == pytest.approx(1)
    report = el.check_formula(function, right, digits=12, **SLOW)
    assert (report.status, "could not be confirmed" in report.reason) == ("undecided", True)


def test_a_routine_that_is_wrong_confirms_nothing():
    assert not el.check_formula(far_peak, 1, digits=12, **SLOW)
    assert not el.check_formula(
        lambda x: mpmath.nsum(lambda k: x**k, [0, mpmath.inf]), 1 / (1 - x), {x: [-2]}, 12, **SLOW
    )


@pytest.mark.parametrize(
    ("function", "right"),
    [
        (lambda a: mpmath.quad(lambda x: mpmath.exp(-a * x**2), [-mpmath.inf, mpmath.inf]), sqrt(pi / a)),
        (lambda a: sum(mpmath.quad(lambda x: (a * x) ** p, [0, 1]) for p in (1, 2)), a / 2 + a**2 / 3),  # noqa: B023
        (lambda a: mpmath.nsum(lambda k: a**k / mpmath.factorial(k), [0, mpmath.inf]), exp(a)),
    ],
)
def test_a_routine_that_is_right_still_decides(function, right):
    assert el.check_formula(function, right, {a: [2]}, 15, **SLOW).status == "agrees"
    assert el.check_formula(function, right * (1 + Rational(1, 10**9)), {a: [2]}, 15, **SLOW).status == "refuted"
