"""The dense multiplier against reference values, and against a direct minimisation of g on a grid."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import xlogy

from ergmlab.errors import InputError
from ergmlab.limits.dense_multiplier import dense_multiplier_limit, dense_multiplier_objective
from ergmlab.measures.discrete import Poisson
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM
from support import MAXENT, assert_digits


def edge_triangle(beta):
    return ERGM(zip(("edge", "triangle"), beta, strict=True))


@pytest.mark.parametrize("name", [name for name in MAXENT if name.startswith("dense_")])
def test_reference_values(name):
    inputs, expected = MAXENT[name]["inputs"], MAXENT[name]["expected"]
    model = edge_triangle(inputs["beta"]) if "beta" in inputs else ErdosRenyi(9, inputs["p"])
    null = edge_triangle(inputs["beta0"]) if "beta0" in inputs else ErdosRenyi(9, inputs["p0"])
    motif = inputs["motif"].replace("cycle", "C")
    limit = dense_multiplier_limit(motif, model, null, digits=32)
    assert (limit.status, limit.is_kink) == ("proved", expected["kink"])
    found = [limit.value, limit.minimum, limit.smooth_candidate, *limit.maximizers]
    targets = [expected["lambda0"], expected["g_min"], expected["smooth_formula"], *expected["maximisers"]]
    for value, target in zip(found, targets, strict=True):
        assert_digits(value, target)
    assert_digits(dense_multiplier_objective(motif, model, null, limit.value, 32).value, expected["g_min"])


@pytest.mark.parametrize("seed", range(8))
def test_against_a_grid(seed):
    p, p0 = np.random.default_rng(seed).uniform([0.05, 0.2], [0.6, 0.9])
    u = np.linspace(0, 1, 100_001)
    height = -(xlogy(u, u / p) + xlogy(1 - u, (1 - u) / (1 - p))) / 2
    best = minimize_scalar(lambda lam: np.max(height + lam * (p0**3 - u**3) / 6), bracket=(-20, 20), tol=1e-7)
    limit = dense_multiplier_limit("triangle", ErdosRenyi(9, p), p0)
    assert (limit.value, limit.minimum) == (pytest.approx(best.x, abs=2e-3), pytest.approx(best.fun, abs=1e-7))


def test_a_kink_where_the_null_is_the_unstable_point():
    limit = dense_multiplier_limit("star2", ERGM({"edge": -2}), "1/2")
    assert (limit.value, limit.smooth_candidate, limit.is_kink) == (-4, -4, True)
    assert sum(limit.maximizers) == pytest.approx(1)


def test_zero_and_nearly_zero():
    model = edge_triangle(["-3/20", "1/5"])
    assert dense_multiplier_limit("triangle", model, model, digits=30).value == 0
    assert dense_multiplier_limit("C4", model, ErdosRenyi(9, "1/2")).value == 0
    assert dense_multiplier_limit("triangle", ERGM({"edge": -2, "star2": 2}), 0.3).value == 0
    tiny = dense_multiplier_limit("triangle", ErdosRenyi(9, "1/2"), Fraction(1, 2) + Fraction(1, 10**60))
    assert (tiny.value, tiny.is_kink) == (pytest.approx(-16e-60, rel=1e-14), False)
    tinier = dense_multiplier_limit("triangle", ErdosRenyi(9, "1/2"), Fraction(1, 2) + Fraction(1, 10**400), 10)
    assert (str(tinier.value), str(tinier.minimum)) == ("-1.6e-399", "-1.0e-800")


def test_a_null_beside_the_complete_graph():
    limit = dense_multiplier_limit("triangle", ErdosRenyi(9, 0.5), ERGM({"edge": 100}))
    assert (limit.value, limit.is_kink) == (-200, False)


def test_a_positive_multiplier_is_proved_as_far_as_the_spectral_bound_reaches():
    for p0, status in [(0.3, "proved"), (0.27, "proved"), (0.1, "approximation")]:
        far = dense_multiplier_limit("triangle", ErdosRenyi(9, 0.6), p0)
        assert (far.status, far.value) == (status, pytest.approx(math.log(1.5 * (1 - p0) / p0) / p0**2))
    assert "lambda > 0" in far.reason
    assert dense_multiplier_limit("triangle", ErdosRenyi(9, 0.51), 0.5).status == "proved"
    assert dense_multiplier_limit("star2", ErdosRenyi(9, 0.6), 0.3).status == "proved"


@pytest.mark.parametrize("null", [2, 0, ERGM({"edge": -2, "star2": 2}), ERGM({}, base=Poisson(1)), "half"])
def test_bad_nulls(null):
    with pytest.raises(InputError):
        dense_multiplier_limit("triangle", ErdosRenyi(9, 0.5), null)
