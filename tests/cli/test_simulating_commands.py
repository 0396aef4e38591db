import numpy as np
import pytest

import ergmlab as el
from ergmlab.cli.specs import parse_spec

PLAIN = ["G(1,1/2)", "G(3,0)", "G(3,1/2)", "G(12,1/20)"]
WEIGHTED = ["ERGM(edge=-1,n=3,base=Poisson(1))", "ERGM(edge=0,n=4,base=Normal(0,1e-3))"]


@pytest.mark.parametrize(
    ("model", "suffix"),
    [(model, suffix) for model in PLAIN for suffix in ("csv", "NPZ", "g6", "s6")]
    + [(model, suffix) for model in WEIGHTED for suffix in ("csv", "npz")],
)
@pytest.mark.parametrize("n_samples", [1, 3, 12])
def test_a_sample_reads_back_whole(run, tmp_path, model, suffix, n_samples):
    run("sample", "--model", model, "-n", n_samples, "--seed", 1, "-o", path := tmp_path / f"graphs.{suffix}")
    assert np.array_equal(el.read_graphs(path).to_numpy(), el.sample(parse_spec(model), n_samples, rng=1).to_numpy())
    assert list(tmp_path.iterdir()) == [path]


def test_nothing_is_overwritten_or_half_written(run, refusal, tmp_path):
    (path := tmp_path / "kept.g6").write_text("precious")
    assert "--force" in refusal("sample", "--model", "G(5,1/2)", "-o", path)
    assert "cannot hold weights" in refusal("sample", "--model", WEIGHTED[1], "-o", path, "--force")
    assert "does not exist" in refusal("sample", "--model", "G(5,1/2)", "-o", tmp_path / "no" / "x.csv")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("precious", [path])


def test_a_sampled_ergm_fits_itself_and_not_a_sparser_model(run, tmp_path):
    terms = ["--term", "edge=-0.35", "--term", "triangle=0.25", "--n-vertices", 14]
    run("sample", *terms, "-n", 30, "--seed", 2, "-o", path := tmp_path / "ergm.csv")
    options = ["--resamples", 199, "--seed", 3, "--json"]
    assert run("test", path, "--null", "ERGM(edge=-0.35, triangle=0.25, n=14)", *options)["pvalue"] > 0.01
    several = ["--motif", "edge", "--motif", "triangle"]
    assert run("test", path, "--null", "G(14,1/4)", *several, *options)["pvalue"] == 1 / 200


def test_models_as_text():
    assert parse_spec("ERGM(edge=-1, K2,3=1/2, base=Beta(2,3), n=9)") == el.ERGM(
        {"edge": -1, "K2,3": 0.5}, 9, el.Beta(2, 3)
    )
    assert parse_spec("statnet:edges=-2,kstar(2)=0.1,n=16") == el.ERGM.from_statnet({"edges": -2, "kstar2": 0.1}, 16)
    with pytest.raises(el.InputError, match="write a model as"):
        parse_spec("ERGM(edge=-1, triangle)")


def test_study(run, refusal, tmp_path):
    null = ["--null", "Poisson(4/3)", "--seed", 1, "--jobs", 1, "--json"]
    size = run("study", *null, "-n", 5, "--test", "3.2", "--plot", tmp_path / "multipliers.png")
    assert size["exact_rate"] == pytest.approx(0.117495983990427)
    assert len(size["multipliers"]) == 2000
    search = ["--truth", "Poisson(2)", "--power", 0.8, "--statistic", "mean", "--alternative", "greater"]
    assert run("study", *null, *search, "--plot", tmp_path / "power.svg")["n_samples"] == 25
    assert {path.name for path in tmp_path.iterdir()} == {"multipliers.png", "power.svg"}
    assert "either a sample size" in refusal("study", *null)


def test_a_name_that_the_system_refuses_is_one_line(refusal, tmp_path):
    assert "too long" in refusal("sample", "--model", "G(3,1/2)", "-o", tmp_path / f"{'a' * 300}.csv")


def test_a_study_takes_several_motifs_and_needs_something_to_draw_from(run, refusal):
    motifs = "--motif", "edge", "--motif", "triangle", "-n", 12, "--replicates", 3, "--jobs", 1
    found = run("study", "--truth", "G(6,1/2)", "--null", "7.5,2.5", *motifs, "--json")
    assert (found["motif"], found["h0"]) == ("edge and triangle", 7.5)
    assert "--truth" in refusal("study", "--null", "1", "-n", 3)
