from itertools import combinations

import pytest

from support import DATA, needs_data


@pytest.fixture
def folder(tmp_path):
    """Six graphs on 7 vertices: cliques of 2 to 7, in two folders."""
    for size in range(2, 8):
        path = tmp_path / "graphs" / ("small" if size < 5 else "large") / f"g{size}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("from,to\n" + "".join(f"{a},{b}\n" for a, b in combinations(range(size), 2)))
    rows = [f"g{size},{'low' if size < 5 else 'high'},{'ab'[size % 2]}\n" for size in (7, 2, 5, 3, 6, 4)]
    (tmp_path / "groups.csv").write_text("id,level,batch\n" + "".join(rows))
    return tmp_path


def test_count(run, folder):
    rows = run("count", folder / "graphs" / "small", "--motif", "triangle", "--json")
    assert rows == [{"name": f"g{n}", "vertices": n, "count": t} for n, t in [(2, 0), (3, 1), (4, 4)]]
    lines = run("count", folder / "graphs" / "small", "--motif", "edge", "--motif", "C4").splitlines()
    assert (lines[0].split(), lines[-1].split()) == (["name", "vertices", "edge", "C4"], ["total", "9", "10", "3"])


def test_a_files_name_stays_text(run, tmp_path):
    (tmp_path / "=1+1\x1b.csv").write_text("from,to\na,b\n")
    assert run("count", tmp_path, "--csv").splitlines()[1].startswith("'=1+1")
    assert "\x1b" not in run("count", tmp_path)


def test_counts_printed_as_csv_can_be_tested(run, folder):
    (folder / "counts.csv").write_text(run("count", folder / "graphs" / "large", "--csv"))
    null = ["--null", "G(7,1/2)", "--json"]
    from_counts = run("test", folder / "counts.csv", "--counts", *null)
    from_graphs = run("test", folder / "graphs" / "large", "--n-vertices", 7, *null)
    assert from_counts["pvalue"] == from_graphs["pvalue"] < 1e-4
    assert (from_graphs["multiplier"], from_graphs["method"], from_graphs["h0"]) == ("inf", "exact", 35 / 8)


def test_compare_by_paths_and_by_groups(run, folder):
    graphs, options = folder / "graphs", ["--n-vertices", 7, "--alternative", "greater", "--json"]
    by_paths = run("compare", graphs / "large", graphs / "small", *options)
    by_groups = run("compare", graphs, "--groups", folder / "groups.csv", "--between", "high", "low", *options)
    assert by_paths["pvalue"] == by_groups["pvalue"] == 1 / 20
    assert by_groups["groups"] == ["high", "low"]


def test_refusals_name_the_cause(refusal, folder):
    graphs, groups = folder / "graphs", folder / "groups.csv"
    assert "nowhere" in refusal("count", folder / "nowhere")
    assert "unknown motif" in refusal("count", graphs, "--motif", "blob")
    assert "--null" in refusal("test", graphs)
    assert "--n-vertices" in refusal("test", graphs, "--null", "G(7,1/2)")
    assert "cannot read" in refusal("test", graphs, "--null", "__import__('os')")
    assert "takes (n_vertices, p)" in refusal("test", graphs, "--null", "G(7)")
    assert "two paths" in refusal("compare", graphs)
    assert "'level', 'batch'" in refusal("compare", graphs, "--groups", groups)
    assert "high, low" in refusal("compare", graphs, "--groups", groups, "--column", "level", "--between", "x", "low")


@needs_data
def test_mouse_connectomes(run):
    mice = DATA / "mice"
    assert sum(row["count"] for row in run("count", mice, "--json")) == 72_726_224
    groups = ["--groups", mice / "participants.csv", "--between", "B6", "BTBR"]
    assert "p = 4/12870" in run("compare", mice, *groups)
    # Welch's interval is (91,835, 811,277).
    found = run("compare", mice / "edgelists", *groups[:-1], "CAST", "--json")
    assert found["pvalue"] == pytest.approx(0.005, abs=5e-4)
    assert 0 < found["confidence_interval"][0] < found["effect_size"] < found["confidence_interval"][1] < 900_000


@needs_data
def test_the_devils_have_too_many_triangles(run):
    command = "test", DATA / "animals" / "devils", "--null", "G(22,1/10)", "--seed", 1
    assert run(*command, "--json")["pvalue"] == 0.0002
    assert "hides a difference" in run(*command, "--statistic", "multiplier")
