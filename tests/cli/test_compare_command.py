import numpy as np
import pytest

import ergmlab as el
from support import DATA, needs_data


def test_the_table_gives_the_design(run, refusal, tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "graphs").mkdir()
    upper = np.triu(rng.random((12, 8, 8)) * (rng.random((12, 8, 8)) < 0.6), 1)
    matrices = upper + upper.mT
    groups, ids, ages = list("aaaabbbbcccc"), [0, 1, 2, 3] * 3, rng.integers(20, 60, 12).tolist()
    for k, matrix in enumerate(matrices):
        np.save(tmp_path / "graphs" / f"g{k}.npy", matrix)
    rows = [f"g{k};{groups[k]};p{ids[k]};{ages[k]},5" for k in reversed(range(12))]
    (tmp_path / "table.csv").write_text("\n".join(["name;arm;person;age", *rows]))
    command = "compare", tmp_path / "graphs", "--groups", tmp_path / "table.csv", "--column", "arm"

    found = run(*command, "--subjects", "person", "--adjust", "age", "--weighted", "--json")
    expected = el.compare(matrices, groups, subjects=ids, adjust=ages, weighted=True)
    assert found["pvalue"] == pytest.approx(expected.pvalue)
    assert found["effect_size"] == pytest.approx(expected.effect_size)
    one_sample = "test", tmp_path / "graphs", "--null", "SameEdges", "--seed", 1, "--resamples", 19, "--json"
    assert run(*one_sample, "--weighted")["mean"] == pytest.approx(el.density("triangle", matrices).mean())
    assert run(*one_sample, "--formula", "kstar(2)")["mean"] == pytest.approx(el.count("star2", matrices).mean())
    assert "--truth" in refusal("study", "--null", "SameEdges", "-n", 5)
    assert "for categories use --strata" in refusal(*command, "--adjust", "person")
    assert "confounded" in refusal(*command, "--strata", "arm")


@needs_data
def test_all_the_genotypes_of_the_mice(run):
    mice = DATA / "mice"
    design = "--column", "genotype", "--strata", "sex", "--relative-to", "SameEdges"
    found = run("compare", mice, "--groups", mice / "participants.csv", *design, "--seed", 1, "--json")
    assert found["n_samples"] == [8] * 4
    assert [pair["method"] for pair in found["pairs"]] == ["exact"] * 6
