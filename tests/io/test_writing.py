"""The files that ``ergmlab sample`` writes."""

import json
import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from ergmlab.errors import GraphFileError, LimitError
from ergmlab.graphs.sample import GraphSample
from ergmlab.io.reading import read_graphs
from ergmlab.io.writing import WRITERS

RELEASED = Path(__file__).parent / "written_by_0.1.0"
EXPECTED = json.loads((RELEASED / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_the_first_release_read_as_they_did_and_are_written_alike(tmp_path, name):
    sample = read_graphs(RELEASED / name)
    assert {"names": sample.names, "matrices": sample.to_numpy().tolist()} == EXPECTED[name]
    WRITERS[Path(name).suffix](sample, tmp_path / name)
    if name.endswith(".npz"):
        np.testing.assert_array_equal(
            np.load(tmp_path / name)["graphs"], np.load(RELEASED / name)["graphs"], strict=True
        )
    else:
        assert (tmp_path / name).read_text() == (RELEASED / name).read_text()


@pytest.mark.parametrize(("suffix", "encode"), [(".g6", nx.to_graph6_bytes), (".s6", nx.to_sparse6_bytes)])
def test_lines_are_those_of_networkx(tmp_path, suffix, encode):
    sizes = (1, 2, 3, 4, 7, 8, 16, 17, 62, 63, 64)
    graphs = [
        nx.gnp_random_graph(n, min(degree / n, 1), seed) for n in sizes for degree in (0, 1, 4) for seed in range(4)
    ]
    WRITERS[suffix](GraphSample(graphs), path := tmp_path / f"g{suffix}")
    assert path.read_bytes() == b"".join(encode(graph, header=False) for graph in graphs)


def sparse_graph(n, weight=1):
    return GraphSample([(k, (7 * k + 3) % n, weight) for k in range(0, n, 10)], n_vertices=n, ends=(1, 2))


@pytest.mark.parametrize(("suffix", "weight"), [(".csv", 0.5), (".npz", 0.5), (".npz", 1), (".s6", 1), (".g6", 1)])
def test_a_sparse_graph_is_written_without_its_matrix(tmp_path, suffix, weight):
    graph = sparse_graph(12_000, weight)
    tracemalloc.start()
    WRITERS[suffix](graph, path := tmp_path / f"g{suffix}")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000**2 / 10
    again = read_graphs(path).edges
    for name in ("n_vertices", "low", "high", "weights"):
        np.testing.assert_array_equal(getattr(again, name), getattr(graph.edges, name))


def test_a_huge_graph6_file_is_refused_before_it_is_opened(tmp_path):
    with pytest.raises(LimitError, match=r"\.s6"):
        WRITERS[".g6"](sparse_graph(200_000), tmp_path / "g.g6")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("change", [{"high": [3]}, {"offsets": [0, 2]}, {"low": [0.5]}, {"weights": [1, 2]}])
def test_edge_arrays_that_do_not_fit_are_refused(tmp_path, change):
    np.savez(tmp_path / "g.npz", **{"n_vertices": [3], "offsets": [0, 1], "low": [0], "high": [2], **change})
    with pytest.raises(GraphFileError, match="do not fit"):
        read_graphs(tmp_path / "g.npz")
