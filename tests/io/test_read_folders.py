"""Folders, globs and the public data sets."""

import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

from ergmlab.errors import GraphFileError, InputError
from ergmlab.graphs.sample import GraphSample
from ergmlab.io.files import FileReader
from ergmlab.io.reading import read_graphs
from support import DATA, needs_data


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_folder_is_read_in_natural_order_and_lists_what_it_skips(tmp_path):
    strays = {"README.txt": "Two words\n", "who.csv": "id,diet\ng2,fat\ng10,lean\n", "out.png": "x", "empty.txt": ""}
    fill(tmp_path, {"g10.csv": "1,2\n", "g2.csv": "1,2\n2,3\n", "G3.CSV": "source,target\n", **strays})
    sample = read_graphs(tmp_path)
    assert (sample.names, np.diff(sample.edges.offsets).tolist()) == (["g2", "G3", "g10"], [2, 0, 1])
    assert all(name in " ".join(sample.notes) for name in strays)
    assert read_graphs(tmp_path / "g*.csv").names == ["g2", "g10"]
    assert read_graphs([tmp_path / "g10.csv", str(tmp_path / "g2.csv")]).names == ["g10", "g2"]


def test_a_broken_or_empty_member_of_a_series_is_not_skipped(tmp_path):
    fill(tmp_path, {"g1.txt": "1 2\n", "g2.txt": "", "g3.txt": "0 1\n"})
    with pytest.raises(GraphFileError, match=r"g2.txt.*--n-vertices"):
        read_graphs(tmp_path)
    sample = read_graphs(tmp_path, n_vertices=3)
    assert sample.to_numpy()[:, 1].tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]
    fill(tmp_path, {"g4.graphml": "<graphml><graph>"})
    with pytest.raises(GraphFileError, match=r"g4.graphml, line 1"):
        read_graphs(tmp_path, n_vertices=3)


def test_files_with_one_name_are_told_apart(tmp_path):
    fill(tmp_path, {"s1/net.csv": "1,2\n", "s2/net.csv": "1,2\n"})
    assert read_graphs(tmp_path).names == ["s1/net", "s2/net"]


def test_vertices_are_aligned_by_label(tmp_path):
    gml = 'graph [ node [ id 0 label "{}" ] node [ id 1 label "b" ] node [ id 2 label "{}" ] '
    gml += "edge [ source {} target 1 ] ]"
    files = {"1.gml": gml.format("a", "c", 0), "2.gml": gml.format("c", "a", 2), "3.csv": "c,c\nb,a\n"}
    matrices = read_graphs(fill(tmp_path, files | {"4.csv": ",c,b,a\nc,0,0,0\nb,0,0,1\na,0,1,0\n"})).to_numpy()
    assert matrices.tolist() == 4 * [[[0, 1, 0], [1, 0, 0], [0, 0, 0]]]


def test_a_tu_data_set(tmp_path):
    fill(tmp_path, {"D_A.txt": "5, 6\n1, 2\n2, 1\n", "D_graph_indicator.txt": "1\n1\n1\n2\n3\n3\n"})
    for path in (tmp_path, tmp_path / "D_A.txt"):
        sample = read_graphs(path)
        assert (sample.names, sample.n_vertices.tolist()) == (["D_1", "D_2", "D_3"], [3, 1, 2])
        assert [list(graph.edges) for graph in sample.to_networkx()] == [[(0, 1)], [], [(0, 1)]]
    for line in ("3, 4", "6, 7"):
        with pytest.raises(GraphFileError, match=r"D_A.txt, line 2"):
            read_graphs(fill(tmp_path, {"D_A.txt": f"1, 2\n{line}\n"}))


def test_bad_paths_and_options(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv", [], 3, "", "a\0b"):
        with pytest.raises(InputError):
            read_graphs(path)
    for options in ({"format": "xls"}, {"symmetrize": "max"}, {"threshold": "nan"}, {"n_vertices": 2.5}):
        with pytest.raises(InputError, match=next(iter(options))):
            read_graphs(fill(tmp_path, {"g.txt": "1 2\n"}), **options)


def test_edge_lists_need_no_slow_import(tmp_path):
    script = "import sys, ergmlab.io.reading as r; r.read_graphs(sys.argv[1]); print(*sys.modules)"
    folder = fill(tmp_path, {"g.txt": "1 2\n"})
    loaded = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "networkx", "scipy", "numba"} & set(loaded.split())


@needs_data
@pytest.mark.parametrize(
    ("path", "key", "options"),
    [
        *((name, [name], {}) for name in ("mice", "mutag", "florentine", "animals/devils", "animals/raccoons")),
        *((name, [name], {"weight": "value"}) for name in ("lesmis", "lesmis/two_attributes")),
        *((f"graph6/{name}.g6", [f"graph6/{name}"], {}) for name in ("graph8c", "sr251256")),
        ("lending", ["lending", "edge_if_either_direction"], {"symmetrize": "either"}),
        ("lending", ["lending", "edge_if_both_directions"], {"symmetrize": "both"}),
    ],
)
def test_public_data_sets(path, key, options):
    facts = json.loads((DATA / "facts.json").read_text())
    for part in key:
        facts = facts[part]
    sample = read_graphs(DATA / path, **options)
    found = dict.fromkeys(("isolates", "two_stars", "triangles", "total_weight"), 0)
    for n in set(sample.n_vertices.tolist()):
        weights = sample[sample.n_vertices == n].to_numpy()
        adjacency = (weights != 0).astype(float)
        degrees = adjacency.sum(axis=2)
        found["isolates"] += (degrees == 0).sum()
        found["two_stars"] += (degrees * (degrees - 1)).sum() / 2
        found["triangles"] += (adjacency @ adjacency * adjacency).sum() / 6
        found["total_weight"] += round(weights.sum() / 2, 6)
    found |= {"graphs": len(sample), "vertices": sample.n_vertices.sum(), "edges": len(sample.edges.low)}
    assert {name: found[name] for name in found if name in facts} == {
        name: facts[name] for name in found if name in facts
    }


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{} {}\n"),
        ("", "{},{},{}\r\n"),
        ("# target source\n", "{} {}\n"),
        ("", "v{}\tv{}\t{}.25\n"),
        ("", "n{} n{} {{}}\n"),
        ("", "{} {} {{'weight': {}}}\n"),
        ("target,source,weight\n", "a{},a{},{}\n"),
    ],
)
def test_a_series_of_small_files_reads_as_each_does_alone(tmp_path, monkeypatch, header, line):
    rng = np.random.default_rng(0)
    for k in range(12):
        edges = nx.gnm_random_graph(9, 14 + k, k).edges
        fill(tmp_path, {f"g{k}.txt": header + "".join(line.format(u + k, v + k, rng.integers(1, 4)) for u, v in edges)})
    fill(tmp_path, {"g5.txt": "0 1 1 0\n1 0 1 0\n1 1 0 0\n0 0 0 0\n"})
    alone = GraphSample([read_graphs(tmp_path / f"g{k}.txt") for k in range(12)])
    read_alone = []
    read = FileReader.read
    monkeypatch.setattr(FileReader, "read", lambda *arguments: read_alone.append(1) or read(*arguments))
    together = read_graphs(tmp_path)
    assert (len(read_alone), together.names, together.labels) == (1, alone.names, alone.labels)
    for name in ("offsets", "low", "high", "weights"):
        np.testing.assert_array_equal(getattr(together.edges, name), getattr(alone.edges, name))


def test_a_series_is_doubted_as_a_whole_and_its_errors_name_the_file(tmp_path):
    fill(tmp_path, {f"g{k}.txt": "20 11 12\n20 12 13\n40 11 13\n60 13 14\n80 11 12\n" for k in range(9)})
    with pytest.raises(GraphFileError, match=r"g0.txt.*--ends"):
        read_graphs(tmp_path)
    assert read_graphs(tmp_path, ends=(2, 3)).labels == [[11, 12, 13, 14]] * 9
    fill(tmp_path, {f"g{k}.txt": f"1 2 0.5\n2 3 1.5\n3 4 2.5\n1 4 3.5\n2 1 {0.5 + (k == 7)}\n" for k in range(9)})
    with pytest.raises(GraphFileError, match=r"g7.txt, line 1.*g7.txt, line 5"):
        read_graphs(tmp_path)


def test_a_table_of_vertices_in_the_folder_is_no_graph(tmp_path):
    fill(tmp_path, {"a_edges.csv": "1,2\n", "a_nodes.csv": "id,x\n1,5\n2,6\n3,7\n", "b_edges.csv": "1,2\n"})
    sample = read_graphs(tmp_path)
    assert (sample.n_vertices.tolist(), sample.vertex_data[0]["x"].tolist()) == ([3, 2], [5, 6, 7])
    (tmp_path / "a_nodes.csv").rename(tmp_path / "people.csv")
    assert read_graphs(tmp_path, vertex_data=tmp_path / "people.csv").n_vertices.tolist() == [3, 3]
