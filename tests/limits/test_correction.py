"""The 1/n correction, against the Gaussian closed form, enumeration and exact Taylor coefficients."""

import math
from fractions import Fraction

import pytest
from flint import fmpq, fmpq_series
from hypothesis import given, settings
from hypothesis import strategies as st

from ergmlab.errors import InputError
from ergmlab.exact.gaussian_two_star import gaussian_two_star_expansion
from ergmlab.graphs.motifs import as_motif
from ergmlab.limits.correction import correction_formula, first_order_correction
from ergmlab.measures.continuous import Normal, Uniform
from ergmlab.measures.discrete import Bernoulli, Discrete, Poisson
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM
from ergmlab_derivations.derive.finite_sizes import disjoint_edges_psi, enumerated_expansion
from support import WEIGHTED, assert_digits

SIGNS = Discrete([-1, 1], ["1/2", "1/2"])


def test_reference_values():
    bases = {"bernoulli": Bernoulli("1/2"), "gaussian": Normal(), "uniform": Uniform(0, 1), "poisson": Poisson(2)}
    case = WEIGHTED["correction_first_order"]
    for inputs, row in zip(case["inputs"]["rows"], case["expected"]["rows"], strict=True):
        found = first_order_correction(ERGM(inputs["beta"], base=bases[inputs["base"]["name"]]), digits=30)
        for value, name in ((found.value, "a"), (found.psi, "psi"), (found.u, "u")):
            assert_digits(value, row[name])
        assert "not proved" in repr(found)


@pytest.mark.parametrize("name", WEIGHTED["correction_taylor_coefficients"]["expected"])
def test_reference_taylor_coefficients_exactly(name):
    case = WEIGHTED["correction_taylor_coefficients"]
    motif, p, beta = as_motif(case["inputs"]["graphs"][name]), fmpq(3, 10), fmpq_series([0, 1])
    u = fmpq_series([p])
    for _ in range(8):
        tilted = p * (2 * motif.n_edges * beta * u ** (motif.n_edges - 1)).exp()
        u = tilted / (1 - p + tilted)
    a = correction_formula([(motif, beta)], u, u * (1 - u), (1 - p + tilted).log(), fmpq_series.log)
    for row in case["expected"][name]:
        assert str(a[row["order"]]) == row["a"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.fractions(-3, 3, max_denominator=20), st.fractions(-3, Fraction(249, 1000), max_denominator=1000))
def test_gaussian_closed_form(edge, star):
    found = first_order_correction(ERGM({"edge": edge, "star2": star}, base=Normal()), digits=40)
    assert_digits(found.value, gaussian_two_star_expansion(edge, star, 1, digits=45)[1], 39)


@pytest.mark.parametrize(
    "model",
    [
        ERGM({"edge": "-1/5", "star2": "1/10", "triangle": "-1/10"}),
        ERGM({"edge": "1/10", "triangle": "1/20", "paw": "1/20"}, base=Bernoulli("3/10")),
        ERGM({"C4": "1/200", "triangle": "1/100"}, base=SIGNS),
    ],
    ids=str,
)
def test_several_motifs_against_enumeration(model):
    assert first_order_correction(model).value == pytest.approx(enumerated_expansion(model)[1], rel=2e-3)


def test_a_disconnected_motif_with_a_second_peak():
    found = first_order_correction(ERGM({"edge": -1.5, "0-1,2-3": 1.6}, base=Bernoulli(0.5)))
    assert 1000 * (disjoint_edges_psi(-1.5, 1.6, 1000) - found.psi) == pytest.approx(found.value, rel=2e-3)
    assert "another local maximum" in found.caveats[0]


def test_independent_edges():
    assert first_order_correction(ErdosRenyi(9, "1/4")).value == pytest.approx(math.log(3 / 4) / 2, rel=1e-15)
    assert first_order_correction(ERGM({"edge": 0}, base=Poisson(1))).value == 0
    assert first_order_correction(ERGM({"triangle": 1}, base=Discrete([2], [1]))).value == pytest.approx(-24)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (ERGM({"edge": -2, "star2": 2}), "tie"),
        (ERGM({"edge": -1, "star2": 1}), "critical point"),
        (ERGM({"edge": 1, "triangle": -10}), "symmetry breaking"),
        (ERGM({"C4": "1/2"}, base=SIGNS), "tie"),
        (ERGM({"star2": "1/4"}, base=Normal()), "constant"),
        (ERGM({"star2": 1}, base=Poisson(1)), "infinite"),
    ],
    ids=str,
)
def test_refusals_give_the_reason(model, words):
    with pytest.raises(InputError, match=words):
        first_order_correction(model)
