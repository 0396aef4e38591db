import csv
import json

import pytest
from click.testing import CliRunner

from ergmlab.cli import files, kernels, limits
from ergmlab.limits.phases.transition import transition

MODEL = ("--term", "edge=-1", "--term", "triangle=1")


def test_limit_gives_the_value_and_the_distance(run):
    report = run("limit", *MODEL, "--digits", 20, "--json")
    assert (report["status"], report["regime"]["name"]) == ("proved", "supercritical")
    assert report["transition_distance"]["distances"]["triangle"].startswith("0.05849920951953729")


def test_limit_answers_in_statnet_coefficients(run):
    arguments = ("limit", "--statnet", "edges=-1.67", "--statnet", "triangle=0.155", "--n-vertices", 16)
    report = run(*arguments, "--json")
    (jump,) = (row for row in report["transition_distance"]["boundaries"] if row["kind"] == "jump")
    beta2 = transition("triangle", beta1=-0.835).beta2
    assert jump["statnet"] == pytest.approx({"edges": -1.67, "triangle": 6 * beta2 / 16})
    assert "poor guide" in run(*arguments)


def test_limit_says_how_far_the_proof_reaches(run):
    report = run("limit", "--term", "edge=1", "--term", "triangle=-0.3")
    assert [line.split()[0] for line in report.splitlines() if "no jump" in line] == ["edge"]
    assert "-3.302451275" in report
    assert "only from -2.95" in report


def test_the_result_is_printed_before_its_picture(tmp_path, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(files, "save_picture", fail)
    picture = ("--plot", str(tmp_path / "g.png"))
    assert "Limiting free energy" in CliRunner().invoke(limits.limit, [*MODEL, *picture]).stdout
    assert "beta1,beta2" in CliRunner().invoke(limits.phase, ["--csv", *picture]).stdout


def test_a_divergent_model_is_an_answer(run):
    report = run("limit", "--term", "star2=1", "--base", "Poisson(4/3)", "--json")
    assert (report["status"], report["value"]) == ("infinite", "inf")


def test_phase_lists_the_jump_and_the_grid(run):
    _, none = run("phase", "--motif", "star2", "--curve", "--beta1", "-2,0", "--n-vertices", 30, "--json")
    crossing, jump = run("phase", "--curve", "--beta1", "-1", "--n-vertices", 30, "--json")
    expected = {"beta2": 1.05849920952, "u_low": 0.131159558684, "u_high": 0.984581703285, "value": 0.0655212747122}
    assert {key: jump[key] for key in expected} == pytest.approx(expected, abs=1e-11)
    assert (jump["statnet_edges"], none["statnet_edges"], none["status"]) == (-2, None, "no jump")
    assert (crossing["beta2"], crossing["status"]) == (pytest.approx(-216.427127), "lower_bound")
    grid = ("phase", "--motif", "star2", "--base", "Normal(0,1)", "--beta1", "1", "--beta2", "1/8:3/8:2")
    finite, divergent = csv.DictReader(run(*grid, "--csv").splitlines())
    assert (float(finite["value"]), divergent["u"], divergent["status"]) == (pytest.approx(2), "", "infinite")


def test_a_picture_is_written_whole_or_not_at_all(run, refusal, tmp_path):
    picture = tmp_path / "phases.png"
    run("phase", "--beta1", "-2:0:20", "--beta2", "0:2:20", "--plot", picture)
    content = picture.read_bytes()
    assert content.startswith(b"\x89PNG")
    assert "two values" in refusal("phase", "--beta1", "1", "--plot", picture)
    assert "does not exist" in refusal("limit", *MODEL, "--plot", tmp_path / "missing" / "g.png")
    assert (list(tmp_path.iterdir()), picture.read_bytes()) == ([picture], content)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("limit",), "--term"),
        (("limit", "--term", "edge"), "name and a coefficient"),
        (("limit", "--statnet", "edges=1"), "--n-vertices"),
        (("limit", *MODEL, "--base", "G(5,1/2)"), "one edge weight"),
        (("limit", *MODEL, "--plot", "g.txt"), ".png"),
        (("phase", "--beta1", "0:1:2:3"), "LOW:HIGH"),
        (("phase", "--beta1", "0:1:1e15"), "memory"),
        (("phase", "--beta2", "1e999"), "too large"),
    ],
)
def test_bad_input_is_one_line(refusal, arguments, words):
    assert words in refusal(*arguments)


def test_entropy_and_tail_rate(tmp_path):
    def report(command, arguments):
        return json.loads(CliRunner().invoke(command, [*arguments.split(), "--json"], catch_exceptions=False).stdout)

    found = report(kernels.entropy, f"--density edge=1/2 --density triangle=0.1 --plot {tmp_path / 'k.png'}")
    assert (found["status"], found["value"]) == ("proved", pytest.approx(0.255378532))
    assert (tmp_path / "k.png").read_bytes().startswith(b"\x89PNG")
    found = report(kernels.tail_rate, "--p 0.1 --density 1/8 --flag-vertices 0 --blocks 2")
    assert (found["symmetry"], found["value"]) == ("broken", pytest.approx(0.252994792))
    assert "cap of 2 blocks" in found["notes"][0]
