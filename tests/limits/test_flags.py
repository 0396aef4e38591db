"""Upper bounds by flag algebras: their tables against brute force, their values, and their certificates."""

import json
import pickle
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
import sympy
from scipy.special import entr

import ergmlab as el
from ergmlab._base.precision import working_precision
from ergmlab.graphs.motifs import EDGE, TRIANGLE
from ergmlab.limits.flags.bounds import flag_bound
from ergmlab.limits.flags.entropy import above_entropy_at_two_draws, cell_tilts, draw_probabilities
from ergmlab.limits.flags.polynomials import class_coefficients
from ergmlab.limits.flags.proof import SidorenkoTerm, is_positive_semidefinite, tables_for
from ergmlab.limits.flags.tables import pair_bit
from ergmlab.limits.kernels.problem import Constraint, KernelProblem
from ergmlab.limits.kernels.search import search_model
from ergmlab.measures.counting import COUNTING

LEVELS = [(3, 1), (4, 1), (5, 1), (6, 1), (4, 2)]


def repulsive(edge, triangle, base=None):
    return KernelProblem.of(el.ERGM({"edge": edge, "triangle": triangle}, base=base))


def with_densities(edge, triangle):
    targets = {EDGE: edge, TRIANGLE: triangle}
    return KernelProblem({}, constraints=[Constraint({(m,): 1}, "==", Fraction(x)) for m, x in targets.items()])


def law_of_classes(tables, shares, sizes):
    """Sum over every way to put the vertices in blocks."""
    law = np.zeros(tables.n_classes)
    codes = tables.labellings()
    for blocks in product(range(len(sizes)), repeat=tables.n_vertices):
        chance = np.prod(sizes[list(blocks)])
        for draw, j in product(range(tables.n_draws), range(tables.n_vertices)):
            for i in range(j):
                share = shares[blocks[i], blocks[j]]
                chance = chance * np.where(
                    codes[:, 0] >> (pair_bit(i, j) + draw * tables.n_pairs) & 1, share, 1 - share
                )
        law += chance
    return law * [len(set(row)) for row in codes.tolist()]


@pytest.mark.parametrize("level", LEVELS)
def test_the_tables_hold_in_a_kernel(level):
    tables = tables_for(*level)
    shares = np.array([[0.1, 0.9, 0.3], [0.9, 0.2, 0.6], [0.3, 0.6, 1.0]])
    sizes = np.array([0.5, 0.3, 0.2])
    law = law_of_classes(tables, shares, sizes)
    assert law.sum() == pytest.approx(1)
    kernel = el.StepKernel(3 * shares - 1, sizes)
    for names in {3: [["triangle"]], 4: [["paw"], ["edge", "edge"]], 5: [["edge", "star2"]], 6: [["C6"]]}[level[0]]:
        coefficients = class_coefficients({tuple(map(el.as_motif, names)): 1}, el.Uniform(-1, 2), tables)[0]
        assert coefficients.astype(float) @ law == pytest.approx(np.prod([el.density(name, kernel) for name in names]))
    for products in tables.flag_products():
        matrix = (law @ products.counts).reshape(len(products.flags), -1)
        assert matrix == pytest.approx(matrix.T)
        assert np.linalg.eigvalsh(matrix).min() > -1e-10
        for symmetry in products.symmetries:
            assert matrix[np.ix_(symmetry, symmetry)] == pytest.approx(matrix)


@pytest.mark.parametrize("level", LEVELS)
def test_a_context_tells_nothing_about_its_pair_in_a_constant_kernel(level):
    tables = tables_for(*level)
    law = law_of_classes(tables, np.array([[0.3]]), np.ones(1))
    pairs = np.array([counts @ law for counts in tables.contexts()])
    assert pairs.sum() == pytest.approx(tables.n_pairs)
    expected = [0.7, 0.3] if tables.n_draws == 1 else [0.49, 0.42, 0.09]
    assert np.allclose((pairs / pairs.sum(axis=0)).T, expected)


@pytest.mark.parametrize("n_cells", [1, 3, 40])
def test_any_parabola_is_moved_above_the_entropy(n_cells):
    parabolas = [list(map(Fraction, row)) for row in np.random.default_rng(1).normal(size=(30, 3)) * 5]
    with working_precision(96):
        heights = above_entropy_at_two_draws(COUNTING, cell_tilts(COUNTING, n_cells), parabolas).astype(float)
    shares = np.linspace(0, 1, 2001)
    clearance = (heights @ draw_probabilities(shares) - entr(shares) - entr(1 - shares)).min(axis=1)
    assert clearance.min() > 0
    assert n_cells < 40 or clearance.max() < 0.02


@cache
def bound_at(edge, triangle, n_vertices, n_draws=1):
    return flag_bound(repulsive(edge, triangle), n_vertices, n_draws=n_draws)


@pytest.mark.parametrize(
    ("beta", "size", "expected"),
    [
        ((1, -2), 5, 0.63463),
        ((1, -4), 5, 0.57751),
        ((0, -20), 5, 0.24553),
        ((1, -10), 5, 0.56467),
        ((3, -5), 6, 1.50069),
    ],
)
def test_values_of_an_independent_program(beta, size, expected):
    assert float(bound_at(*beta, size).bound) == pytest.approx(expected, abs=2e-5)


def test_two_draws_nearly_meet_the_bipartite_kernel():
    bipartite = np.log1p(np.exp(2)) / 4
    assert bipartite < bound_at(1, -10, 4, 2).bound < bipartite + 3e-4


@pytest.mark.parametrize("base", [None, el.Bernoulli("1/5"), el.Uniform(-1, 2), el.Binomial(3, "1/3")], ids=str)
def test_no_bound_is_below_a_kernel(base):
    rng = np.random.default_rng(2)
    for level in [(4, 1), (5, 1)] + [(4, 2)] * (base == el.Uniform(-1, 2)):
        names = rng.choice(["star2", "triangle", "C4", "paw", "diamond"], 2, replace=False)
        model = el.ERGM(
            {"edge": 1, names[0]: -round(rng.uniform(1, 4), 2), names[1]: round(rng.normal(), 2)}, base=base
        )
        certificate = flag_bound(KernelProblem.of(model), level[0], n_draws=level[1])
        assert search_model(model).candidates[0].value <= certificate.bound


@pytest.mark.parametrize("base", [None, el.Bernoulli("1/5"), el.Beta(2, 3), el.TruncatedNormal(0, 1, -1, 2)], ids=str)
def test_independent_edges_are_bounded_sharply_and_survive_a_file(base, tmp_path):
    exact = (np.log1p(np.exp(1.5)) if base is None else base.cgf(1.5)) / 2
    certificate = flag_bound(KernelProblem.of(el.ERGM({"edge": "3/4"}, base=base)), 3)
    assert exact - 1e-14 <= certificate.bound < exact + 1e-3
    certificate.save(tmp_path / "proof.json")
    assert el.Certificate.load(tmp_path / "proof.json") == certificate == pickle.loads(pickle.dumps(certificate))


def test_constraints_go_inside_the_program():
    share = 0.5 + (1 / 8 - 0.1) ** (1 / 3)
    exact = (entr(share) + entr(1 - share)) / 2
    problem = with_densities("1/2", "1/10")
    assert exact <= flag_bound(problem, 4, n_draws=2).bound < flag_bound(problem, 5).bound < np.log(2) / 2 - 0.01
    assert 0 <= flag_bound(with_densities("1/2", 0), 5).bound < 1e-4


@pytest.mark.parametrize(("edge", "triangle"), [("3/10", "1/5"), ("7/10", "1/10"), ("1/2", "-1/100")])
def test_impossible_densities_are_proved_so(edge, triangle):
    certificate = flag_bound(with_densities(edge, triangle), 5)
    assert certificate.proves_infeasible
    assert certificate.check()
    assert not replace(certificate, problem=replace(with_densities("1/2", "1/8"), entropy=False)).check()


@pytest.mark.parametrize(("edge", "triangle"), [("1/4", "1/8"), ("2/3", "2/9"), (0, 0), (1, 1)])
def test_densities_on_the_boundary_are_possible(edge, triangle):
    certificate = flag_bound(with_densities(edge, triangle), 5)
    assert not certificate.proves_infeasible
    assert certificate.bound >= 0


def test_an_inequality_binds_on_one_side_only():
    def bound(relation):
        constraint = Constraint({(EDGE,): 1}, relation, Fraction(1, 2))
        return flag_bound(KernelProblem({}, el.Bernoulli("1/10"), constraints=[constraint]), 4)

    assert float(bound(">=").bound) == pytest.approx(-el.Bernoulli("1/10").rate(0.5) / 2, abs=1e-6)
    assert float(bound("<=").bound) == pytest.approx(0, abs=1e-6)
    wrong_way = replace(bound(">="), problem=bound("<=").problem)
    negated = tuple(-multiplier for multiplier in wrong_way.proof.multipliers[0])
    assert not replace(wrong_way, proof=replace(wrong_way.proof, multipliers=(negated,))).check()


def test_where_flags_do_not_apply():
    assert flag_bound(repulsive(1, -1, el.Poisson(1))) is None
    assert flag_bound(KernelProblem.of(el.ERGM({"C7": -1}))) is None
    assert flag_bound(repulsive(1, -(10**400)), 3) is None
    with pytest.raises(el.LimitError):
        flag_bound(repulsive(1, -1), 8)


def test_an_irrational_coefficient_is_checked_but_not_saved(tmp_path):
    certificate = flag_bound(repulsive(sympy.log(3), -1), 4)
    assert certificate.check()
    with pytest.raises(el.InputError, match="rational"):
        certificate.save(tmp_path / "proof.json")
    assert not list(tmp_path.iterdir())


def test_semidefiniteness_is_exact():
    assert is_positive_semidefinite(((1, 2), (2, 4)))
    assert not is_positive_semidefinite(((1, 2), (2, 4 - Fraction(1, 10**50))))
    assert not is_positive_semidefinite(((0, 0), (0, -1)))
    assert not is_positive_semidefinite(((1, -9), (0, 1)))


def test_a_false_lemma_is_refused():
    certificate = el.check_inequality(el.t("edge") ** 4, el.t("C4")).certificate
    for motif, sign in [(TRIANGLE, 1), (el.as_motif("C4"), -1)]:
        lemma = SidorenkoTerm(motif, (), Fraction(sign))
        problem = KernelProblem({key: -value for key, value in lemma.terms}, entropy=False)
        assert not replace(certificate, problem=problem, proof=replace(certificate.proof, sidorenko=(lemma,))).check()


TAMPERINGS = {
    "bound": lambda data: data.update(bound=str(Fraction(data["bound"]) - Fraction(1, 10**9))),
    "coefficient": lambda data: data["objective"][0].update(coefficient="1001/1000"),
    "motif": lambda data: data["objective"][1].update(motifs=["K4"]),
    "base": lambda data: data.update(base={"family": "Uniform", "parameters": ["0", "9"]}),
    "unknown base": lambda data: data.update(base={"family": "eval", "parameters": []}),
    "negative square": lambda data: data["squares"][0][0].__setitem__(0, "-1"),
    "missing square": lambda data: data["squares"].pop(),
    "ragged square": lambda data: data["squares"][0][0].pop(),
    "tilts": lambda data: data.update(tilts=["0"] * len(data["tilts"])),
    "no tilts": lambda data: data.update(tilts=[]),
    "size": lambda data: data.update(n_vertices=10**9),
    "draws": lambda data: data.update(n_draws=3 - data["n_draws"]),
    "code": lambda data: data.update(bound="__import__('os')"),
    "zero denominator": lambda data: data.update(bound="1/0"),
    "no objective": lambda data: data.pop("objective"),
    "wrong shape": lambda data: data.update(constraints=[[1]]),
    "format": lambda data: data.update(format="other"),
}


@pytest.mark.parametrize("level", [(5, 1), (4, 2)])
@pytest.mark.parametrize("name", TAMPERINGS)
def test_a_tampered_file_fails(name, level, tmp_path):
    data = bound_at(1, -10, *level).to_dict()
    TAMPERINGS[name](data)
    (tmp_path / "proof.json").write_text(json.dumps(data))
    with pytest.raises(el.InputError, match="certificate"):
        el.Certificate.load(tmp_path / "proof.json")


@pytest.mark.parametrize("content", [b"", b"[]", b"\x80\x04K\x01.", b"[" * 100_000, None], ids=range(5))
def test_other_files_are_refused(content, tmp_path):
    if content is not None:
        (tmp_path / "proof.json").write_bytes(content)
    with pytest.raises(el.InputError, match="certificate"):
        el.Certificate.load(tmp_path / "proof.json")
