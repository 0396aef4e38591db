"""Inequalities between densities: published ones, their false near misses, and the command."""

import json
import pickle
from fractions import Fraction
from itertools import combinations

import pytest
import sympy
from click.testing import CliRunner

import ergmlab as el
from ergmlab.cli import inequalities as commands
from ergmlab.limits.flags.parsing import parse_inequality

edge, star, triangle, path, square, k4 = map(el.t, ["edge", "star2", "triangle", "P4", "C4", "K4"])
HAIR = sympy.Rational(1, 10**12)


def in_complement(name):
    motif = el.as_motif(name)
    subsets = (edges for size in range(motif.n_edges + 1) for edges in combinations(motif.edges, size))
    return sum((-1) ** len(edges) * el.t(el.Motif(motif.n_vertices, edges)) for edges in subsets)


TIGHT = {
    "Goodman": (edge * (2 * edge - 1), triangle),
    "Cauchy-Schwarz on degrees": (edge**2, star),
    "Cauchy-Schwarz on codegrees": (star**2, square),
    "Kruskal-Katona": (triangle**2, edge**3),
    "Moon-Moser": (triangle * (3 * triangle - 2 * edge), k4 * edge),
    "Bollobas, with floats": (4 / 3 * edge - 2 / 3, triangle),
    "the triangle is common": (0.25, triangle + in_complement("triangle")),
    "C5 is common": (Fraction(1, 16), el.t("C5") + in_complement("C5")),
    "Sidorenko for P4": (edge**3, path),
    "Sidorenko for C4": (edge**4, square),
    "a tangent": (0.74 * edge - 0.1369, star),
    "a common factor": (edge**9, edge**8),
    "a disjoint union": (edge * triangle, el.t("0-1,2-3,3-4,4-2")),
}


def assert_refuted(report):
    assert report.status == "refuted"
    assert not report
    kernel = report.kernel
    assert all(
        isinstance(entry, Fraction) and 0 <= entry <= 1 for entry in (*kernel.exact_values.flat, *kernel.exact_sizes)
    )
    point = {symbol: el.density(symbol.motif, kernel) for symbol in report.counterexample}
    assert point == report.counterexample
    excess = (report.claimed - report.reference).subs(point)
    assert excess > 0 or (excess == 0 and report.relation == "<")


@pytest.mark.parametrize("name", TIGHT)
def test_tight_inequalities_are_proved(name, tmp_path):
    report = el.check_inequality(*TIGHT[name], seconds=1000)
    assert report.status == "proved"
    report.certificate.save(tmp_path / "proof.json")
    assert el.Certificate.load(tmp_path / "proof.json").bound == 0
    assert ("Sidorenko" in report.reason) == ("Sidorenko" in name)


@pytest.mark.parametrize("name", TIGHT)
def test_their_near_misses_are_refuted(name):
    tight = el.check_inequality(*TIGHT[name], prove=False)
    assert tight.status == "undecided"
    assert_refuted(el.check_inequality(tight.claimed, tight.reference * (1 - HAIR)))
    assert_refuted(el.check_inequality(tight.claimed, tight.reference, strict=True))


@pytest.mark.parametrize(
    "claim",
    [
        triangle >= edge**3,
        edge**2 <= 10**9 * edge**3,  # it fails only in kernels that are nearly empty
        (star - 0.123) ** 2 + (edge - 0.3) ** 2 + (triangle - 0.04) ** 2 >= 1e-6,  # and this only near one point
        triangle + 0.1 >= edge / sympy.sqrt(2),
        el.t("K8") >= el.t("C8"),
    ],
    ids=str,
)
def test_false_inequalities_are_refuted(claim):
    assert_refuted(el.check_inequality(claim))


def test_a_strict_inequality_needs_a_negative_bound():
    assert el.check_inequality(edge**2 < star + 1e-3).certificate.bound < 0
    # Equality needs t(edge)^2 = 1/2, which no rational kernel has.
    assert el.check_inequality(sympy.sqrt(2) * edge < star + sympy.S.Half, flag_vertices=3).status == "undecided"


def test_undecided_gives_the_best_constant():
    report = el.check_inequality(9 * (edge - 2 / 3) / 8, k4, flag_vertices=5)
    assert (report.status, bool(report), report.certificate, report.kernel) == ("undecided", False, None, None)
    assert 0 < report.constant < 0.007
    assert el.check_inequality(report.claimed, report.reference + 1.01 * report.constant, flag_vertices=5)
    assert "need 7 vertices" in el.check_inequality(edge**2 * triangle, star).reason
    assert el.check_inequality(star**2, square, seconds=1e-9).timed_out


def test_reports_can_be_shown_and_kept():
    for report in (el.check_inequality(edge**2 <= star), el.check_inequality(edge**2 >= star)):
        assert repr(pickle.loads(pickle.dumps(report))) == repr(report)
        assert json.loads(json.dumps(report.to_dict()))["status"] == report.status
        assert r"\text{star2}" in report._repr_html_()


x = sympy.Symbol("x")


@pytest.mark.parametrize(
    "check",
    [
        lambda: el.check_inequality(edge**2, star, where={edge: (0, 1), star: (0, 1)}),
        lambda: el.check_inequality(edge**2, edge, where={"t(edge)": (0, 1)}),
        lambda: el.check_inequality(x, 1, where={x: (0, edge), edge: (0, 1)}),
        lambda: el.check_inequality(lambda value: value, 1, where={edge: (0, 1)}),
        lambda: el.check_inequality(x * edge, star),
        lambda: el.check_inequality(triangle, edge**1.5),
        lambda: el.check_inequality(triangle / edge, 1),
        lambda: el.check_inequality(edge, lambda: 1),
        lambda: el.check_inequality(edge, float("inf")),
        lambda: el.check_inequality(edge, sympy.I * star),
        lambda: el.check_inequality(edge, (1 + star) ** 10**6),
        lambda: el.check_inequality(edge, 10**400 * star),
        lambda: el.check_inequality(edge, 1, flag_vertices=8),
        lambda: el.check_formula(edge, edge, where={edge: (0, 1)}),
        lambda: el.check_formula(edge**2, star),
        lambda: el.check_rate(edge / x, 1 / x, x, where={edge: (0, 1)}),
        lambda: el.expectation(edge, edge, el.Uniform(0, 1)),
    ],
)
def test_a_density_is_never_a_free_variable(check):
    with pytest.raises(el.InputError):
        check()


def test_text_is_read_as_people_write_it():
    goodman = (edge * (2 * edge - 1), triangle, False)
    assert parse_inequality("t(edge)(2t(edge) \N{MINUS SIGN} 1) ≤ t('K3')") == goodman
    assert parse_inequality("t(0-1,1-2,2-0) >= t(edge) * (2.0 * t(edge) - 1)") == goodman
    assert parse_inequality("-t(edge)^2 > -1/2 t(K2,2)**3 - 1e-1") == (
        -(square**3) / 2 - Fraction(1, 10),
        -(edge**2),
        True,
    )


@pytest.mark.parametrize(
    "text",
    [
        *("", "t(edge)", "t(edge) = 1", "0 <= t(edge) <= 1", "t(edge)2 <= 1", "t(nothing) < 1", "1/0 < t(edge)"),
        *("__import__('os').getcwd() < 1", "9^9^9 < 1", "((((9^32)^32)^32)^32)^32 < 1", "t(edge)^0.5 < 1", "(" * 500),
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(el.InputError):
        parse_inequality(text)


def test_the_commands(tmp_path):
    def run(command, *arguments):
        result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False, standalone_mode=False)
        return result.return_value, result.stdout

    file = tmp_path / "proof.json"
    status, text = run(commands.inequality, "t(triangle) >= t(edge)^3", "--json", "--certificate", file)
    assert (status, json.loads(text)["kernel"], file.exists()) == (
        1,
        {"values": [[0, 1], [1, 0]], "sizes": ["1/2"] * 2},
        False,
    )
    assert run(commands.inequality, "-t(edge)^2 + t(star2) >= 0", "--certificate", file)[0] == 0
    status, text = run(commands.certificate, file)
    assert (status, text.splitlines()[0]) == (0, "certificate: t(edge)^2 - t(star2) <= 0")
    file.write_text(file.read_text().replace('"star2"', '"triangle"'))
    assert run(commands.certificate, file)[0] == 1
