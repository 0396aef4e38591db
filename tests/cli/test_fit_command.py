import math

import pytest
from click.testing import CliRunner

from ergmlab.cli.fitting import fit


@pytest.fixture
def house(tmp_path):
    (path := tmp_path / "house.edgelist").write_text("a b 2\na c 1\nb d 1\nc d 3\nc e 1\nd e 1\n")
    return path


def test_fit_with_a_test_and_a_picture(run, house, tmp_path):
    arguments = ["fit", house, "--threshold", 0, "--motif", "edge", "--against", "triangle", "--seed", 1]
    found = run(*arguments, "--plot", tmp_path / "fit.png", "--json")
    assert found["statnet"][0]["estimate"] == pytest.approx(math.log(6 / 4))
    assert (found["method"], found["regime"]["name"], found["test"]["motifs"]) == ("exact", "subcritical", ["triangle"])
    assert (tmp_path / "fit.png").stat().st_size > 5000


def test_weights_need_a_base_or_a_threshold(run, refusal, house):
    assert "--threshold" in refusal("fit", house)
    assert "base Poisson" in run("fit", house, "--motif", "edge", "--base", "Poisson(1)")


@pytest.mark.parametrize("style", [[], ["--json"]])
@pytest.mark.parametrize("stage", ["inference.fitting.score.score_test", "plots.fits.plot_fit"])
def test_the_fit_is_printed_whatever_befalls_the_later_stages(house, tmp_path, monkeypatch, stage, style):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(f"ergmlab.{stage}", interrupted)
    further = ["--against", "triangle"] * ("score" in stage)
    arguments = [house, "--threshold", 0, "--motif", "edge", *further, "--plot", tmp_path / "fit.png", *style]
    result = CliRunner().invoke(fit, list(map(str, arguments)))
    assert result.exit_code != 0
    assert "0.40546" in result.stdout  # log(6 / 4)


def test_a_formula_with_attributes_targets_and_a_test(run, refusal, house, tmp_path):
    (teams := tmp_path / "teams.csv").write_text("name,team\na,x\nb,x\nc,y\nd,y\ne,y\n")
    arguments = ["fit", house, "--vertex-data", teams, "--formula"]
    found = run(*arguments, "edges", "--against-formula", "nodematch('team')", "--seed", 1, "--json")
    assert (found["names"], found["test"]["observed"]) == (["edges"], [4])
    found = run(*arguments, "edges + nodematch('team')", "--target-stats", "6,3", "--json")
    assert found["beta"] == pytest.approx([0, math.log(3)], abs=1e-7)
    assert "not both" in refusal(*arguments, "edges", "--motif", "edge")
