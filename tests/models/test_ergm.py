from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import ergmlab as el

MOTIFS = ["edge", "star2", "star3", "triangle", "C4", "P4", "K4", "0-1,2-3"]
models = st.builds(
    el.ERGM,
    st.dictionaries(st.sampled_from(MOTIFS), st.fractions(-3, 3, max_denominator=50).filter(bool), min_size=1),
    st.integers(4, 9),
)


def test_statnet_coefficients_in_symbols():
    b1, b2, b3 = sympy.symbols("b1:4")
    converted = el.ERGM({"edge": b1, "star2": b2, "triangle": b3}, 10).to_statnet()
    assert converted == {"edges": 2 * b1 + b2 / 5, "kstar2": b2 / 5, "triangle": 3 * b3 / 5}


@given(models)
def test_both_conventions_give_a_graph_the_same_exponent(model):
    graph = el.sample(el.ErdosRenyi(model.n_vertices, 0.6), 1, rng=0)
    by_density = model.n_vertices**2 * sum(beta * el.density(motif, graph)[0] for motif, beta in model.terms)
    by_count = sum(theta * el.count(name, graph)[0] for name, theta in model.to_statnet().items())
    assert by_count == pytest.approx(by_density, rel=1e-12, abs=1e-10)


@given(models)
def test_statnet_round_trip_is_exact(model):
    restored = el.ERGM.from_statnet(model.count_coefficients(), model.n_vertices)
    assert {motif: beta for motif, beta in restored.terms if beta} == dict(model.terms)


def test_a_float_coefficient_is_its_decimal():
    assert el.ERGM({"edge": 0.1}).beta == (Fraction(1, 10),)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: el.ERGM({"star2": 1, "P3": 2}), "twice"),
        (lambda: el.ERGM([1, 2]), "coefficient for each motif"),
        (lambda: el.ERGM({"edge": 1}, base="poisson"), "base measure"),
        (lambda: el.ERGM({"edge": 1}).to_statnet(), "n_vertices="),
        (lambda: el.ERGM({"edge": 1}, 5, el.Poisson(1)).to_statnet(), "base=None"),
    ],
)
def test_bad_models(build, message):
    with pytest.raises(el.InputError, match=message):
        build()
