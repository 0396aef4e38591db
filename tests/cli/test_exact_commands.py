import contextlib
import csv
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import ergmlab as el
from ergmlab.cli.specs import parse_spec


def test_critical_value_and_power(run):
    result = run("critical-value", "--null", "G(6,1/2)", "-n", 10, "--statistic", "mean", "--json")
    assert (result["total"], round(result["size"], 6), round(result["normal_size"], 6)) == (38, 0.049071, 0.061992)
    power = run("critical-value", "--null", "poisson:4/3", "-n", 10, "--truth", "Poisson(mu=9/4)", "--json")
    assert power["value"] == pytest.approx(0.53250651952747664)


@pytest.mark.parametrize("statistic", ["multiplier", "mean"])
def test_a_tables_rounded_thresholds_keep_the_level(run, statistic):
    arguments = ["table", "--null", "Poisson(4/3)", "-n", "3,7", "--alternative", "two-sided", "--statistic", statistic]
    header, *lines = (line.split() for line in run(*arguments).splitlines())
    exact = list(csv.DictReader(run(*arguments, "--format", "csv").splitlines()))
    assert len(lines) == len(exact) == 6
    assert {row["statistic"] for row in exact} == {statistic}
    for line, row in zip(lines, exact, strict=True):
        printed = dict(zip(header, map(float, line), strict=True))
        pair = printed["reject_below"], printed["reject_above"]
        size = el.tail_probability(el.Poisson("4/3"), int(printed["n"]), pair, None, "two-sided", statistic).value
        assert size == pytest.approx(float(row["size"]))
        assert size <= printed["alpha"]


def test_latex_table(run):
    lines = run("table", "--null", "Poisson(9/2)", "-n", 2, "--alpha", "1e-6", "--format", "latex").splitlines()
    assert (lines[0], lines[-1]) == (r"\begin{tabular}{rrrrrr}", r"\end{tabular}")
    assert "multiplier above" in lines[2]
    assert lines[4].startswith(r"$2$ & $1 \times 10^{-6}$ & $+\infty$ & $0$")


@given(st.sampled_from(["Poisson(", "G:", "Discrete(", "Normal(", "x("]), st.text("-019/.,=ae ", max_size=9))
@example("Normal(", "self=1")
def test_a_spec_is_read_or_refused(opening, arguments):
    with contextlib.suppress(el.InputError):
        assert not isinstance(parse_spec(opening + arguments + ")" * ("(" in opening)), str)


def test_help_loads_no_heavy_library():
    code = "import sys, ergmlab.cli.main; print({'numpy', 'sympy', 'rich', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
