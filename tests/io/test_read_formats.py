"""Graph formats and array files, held against the libraries that write them."""

import io
import pickle
import random

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from ergmlab.errors import ErgmlabError, GraphFileError, LimitError
from ergmlab.io.reading import read_graphs

GRAPH = nx.Graph(nx.karate_club_graph().subgraph(range(12)))
GRAPH.add_node(12)
MATRIX = nx.to_numpy_array(GRAPH)
STACK = np.stack([MATRIX, 0 * MATRIX, 2 * MATRIX])

WRITERS = {
    "nx.graphml": lambda path: nx.write_graphml(GRAPH, path),
    "nx.GraphML.gz": lambda path: nx.write_graphml(GRAPH, path),
    "nx.gml": lambda path: nx.write_gml(GRAPH, path),
    "nx.net": lambda path: nx.write_pajek(nx.relabel_nodes(nx.from_numpy_array(MATRIX), "v {}".format), path),
    "arcs.graphml": lambda path: nx.write_graphml(nx.DiGraph(GRAPH), path),
    "arcs.gml": lambda path: nx.write_gml(nx.MultiDiGraph(GRAPH), path),
    "ig.graphml": lambda path: igraph.Graph.Weighted_Adjacency(MATRIX, "undirected").write_graphml(path),
    "ig.graphmlz": lambda path: igraph.Graph.Weighted_Adjacency(MATRIX, "undirected").write_graphmlz(path),
    "ig.gml": lambda path: igraph.Graph.Weighted_Adjacency(MATRIX, "undirected").write_gml(path),
    "ig.net": lambda path: igraph.Graph.Weighted_Adjacency(MATRIX, "undirected").write_pajek(path),
    "dense.npy": lambda path: np.save(path, MATRIX.astype(np.uint8)),
    "dense.npz": lambda path: np.savez_compressed(path, A=MATRIX, ages=np.arange(13)),
    "sparse.npz": lambda path: scipy.sparse.save_npz(path, scipy.sparse.csr_array(MATRIX)),
    "dense.mat": lambda path: scipy.io.savemat(path, {"A": MATRIX, "n": 13, "about": "a club"}),
    "sparse.mat": lambda path: scipy.io.savemat(path, {"A": scipy.sparse.csc_array(MATRIX)}),
    "dense.mtx": lambda path: scipy.io.mmwrite(path, MATRIX),
    "sparse.mtx": lambda path: scipy.io.mmwrite(path, scipy.sparse.coo_array(MATRIX)),
    "savetxt.txt": lambda path: np.savetxt(path, MATRIX),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


@pytest.fixture(scope="module")
def read(folder):
    def read(name, content, **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_graphs(folder / name, **options)

    return read


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_back_the_matrix(folder, name):
    WRITERS[name](str(folder / name))
    sample = read_graphs(folder / name)
    np.testing.assert_array_equal(sample.to_numpy(), [MATRIX])
    assert sample.names == [name.split(".")[0]]


@pytest.mark.parametrize("name", ["nx.graphml", "nx.gml", "nx.net", "sparse.mtx"])
def test_text_formats_are_recognised_by_content_however_they_were_saved(folder, read, name):
    WRITERS[name](str(folder / name))
    text = "\n" + (folder / name).read_text().replace("\n", "\r\n\r\n")
    np.testing.assert_array_equal(read("saved.txt", text.encode("utf-16")).to_numpy(), [MATRIX])


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_raises_only_our_own_errors(folder, read, name):
    WRITERS[name](str(folder / name))
    data, rng, refused = (folder / name).read_bytes(), random.Random(1), 0
    for _ in range(25):
        cut = rng.randrange(len(data))
        damaged = data[:cut] + rng.choice([b"", b"x" + data[cut + 1 :], b"9" + data[cut:], data[cut + 7 :]])
        try:
            read(name, damaged)
        except ErgmlabError:
            refused += 1
    assert refused


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 4, 7, 8, 16, 63, 70]), st.floats(0, 1), st.booleans()), min_size=1))
def test_graph6_and_sparse6_agree_with_networkx(read, recipes):
    graphs = [nx.gnp_random_graph(n, p / (1 + n // 20), seed=k) for k, (n, p, _) in enumerate(recipes)]
    writers = [nx.to_sparse6_bytes if sparse else nx.to_graph6_bytes for _, _, sparse in recipes]
    sample = read("all.g6", b"".join(write(g, header=len(g) == 8) for write, g in zip(writers, graphs, strict=True)))
    for got, expected in zip(sample.to_networkx(), graphs, strict=True):
        assert (len(got), sorted(got.edges)) == (len(expected), sorted(expected.edges))


def test_stacks(folder):
    np.save(folder / "first.npy", STACK)
    scipy.io.savemat(folder / "last.mat", {"A": np.moveaxis(STACK, 0, 2)})
    cells = np.empty((1, 3), object)
    cells[0] = list(STACK)
    scipy.io.savemat(folder / "cells.mat", {"A": cells})
    np.savez(folder / "each.npz", *STACK)
    for name in ("first.npy", "last.mat", "cells.mat", "each.npz"):
        sample = read_graphs(folder / name)
        np.testing.assert_array_equal(sample.to_numpy(), STACK)
        assert len(set(sample.names)) == 3


def test_a_cube_needs_its_sample_axis(folder):
    cube = STACK[:, :3, :3]
    np.save(folder / "cube.npy", cube.T)
    with pytest.raises(GraphFileError, match="sample axis"):
        read_graphs(folder / "cube.npy")
    np.testing.assert_array_equal(read_graphs(folder / "cube.npy", format="stack-last").to_numpy(), cube)
    np.savez(folder / "cube.npz", graphs=cube, names=["a", "b", "c"])
    sample = read_graphs(folder / "cube.npz")
    assert (sample.names, sample.to_numpy().tolist()) == (["a", "b", "c"], cube.tolist())


def graphml(body, head=""):
    return f'<graphml>{head}\n<graph edgedefault="undirected"><node id="a"/><node id="b"/>\n{body}</graph></graphml>'


def test_graphml_defaults_duplicates_and_several_graphs(read):
    key = '<key id="w" for="edge" attr.name="weight"><default>2</default></key>'
    body = '<edge source="a" target="b"/><edge source="b" target="a"><data key="w">2.0</data></edge>'
    sample = read("two.graphml", graphml(body + '</graph><graph><node id="z"/>', key))
    assert (sample.names, sample.labels, sample.edges.weights.tolist()) == (
        ["two_1", "two_2"],
        [["a", "b"], ["z"]],
        [2],
    )


def test_igraph_keeps_its_labels_in_graphml(folder):
    igraph.Graph.Formula("ann-bob-cy").write_graphml(str(folder / "named.graphml"))
    assert read_graphs(folder / "named.graphml").labels == [["ann", "bob", "cy"]]


@pytest.mark.parametrize("options", [{"do_compression": True}, {"format": "4"}, {}])
def test_matlab_versions_and_other_variables(folder, options):
    others = {} if "format" in options else {"s": {"a": 1, "b": "x"}, "z": np.array([1j, 2]), "e": [], "t": ""}
    scipy.io.savemat(folder / "v.mat", {"A": MATRIX, **others}, **options)
    np.testing.assert_array_equal(read_graphs(folder / "v.mat").to_numpy(), [MATRIX])


def test_a_damaged_matlab_tag_does_not_reach_scipy(folder, read):
    scipy.io.savemat(folder / "tag.mat", {"A": MATRIX})
    data = (folder / "tag.mat").read_bytes()
    with pytest.raises(GraphFileError, match="unknown type"):
        read("tag.mat", data[:176] + b"\xee" + data[177:])


def test_pajek_lists_and_matrices(read):
    sample = read(
        "p.paj",
        "*Network a\n*Vertices 4\n*Arcs\n1 2 3\n2 1 3\n*Edgeslist\n3 1 2\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n"
        '*Network b\n*vertices 2\n1 "x y"\n2 z\n*Matrix\n0 5\n5 0\n',
    )
    assert (sample.labels, sample.edges.weights.tolist()) == ([[1, 2, 3, 4], ["x y", "z"]], [3, 1, 1, 5])


def npy_header(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return stream.getvalue()


MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.graphml", graphml('<edge source="a" target="c"/>'), "line 3.*not declared"),
        ("a.graphml", graphml('<edge source="a" target="b" directed="true"/>'), "line 3.*--symmetrize"),
        ("a.graphml", graphml('<edge source="a" target="b"><data key="weight">NaN</data></edge>'), "line 3.*NaN"),
        ("a.graphml", graphml('<edge source="a"'), "line 3.*XML"),
        ("a.graphml", '<!DOCTYPE g [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' + graphml("&b;"), "entities"),
        ("a.gml", "graph [ directed 1 node [ id 1 ] node [ id 2 ]\nedge [ source 1 target 2 ] ]", "line 2.*asymmetric"),
        ("a.gml", "graph [\nnode [ id 1 ]", "cut short"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "line 3"),
        ("a.g6", "C~\nC~~\n", "line 2"),
        ("a.g6", "C~\nCé\n", "line 2"),
        ("a.mtx", MARKET + "2 2 1\n1 2 1\n", r"cell \[1, 2\].*asymmetric"),
        ("a.mtx", MARKET + "2 2 99999999999\n1 2 1\n", "too short"),
        ("a.npy", npy_header((90000, 90000)), "too short"),
        ("a.npy", pickle.dumps(MATRIX), "never loaded"),
        ("a.pkl", pickle.dumps(MATRIX), "never loaded"),
        ("a.dot", "graph {\n  0 -- 1;\n}\n", "not read"),
        ("a.rda", b"RDX2", "write.csv"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, name, content, message):
    with pytest.raises(GraphFileError, match=f"{name}.*{message}"):
        read(name, content)


def test_pickled_arrays_are_not_loaded(folder):
    np.savez(folder / "objects.npz", A=MATRIX.astype(object))
    with pytest.raises(GraphFileError, match="pickled"):
        read_graphs(folder / "objects.npz")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("big.net", "*Vertices 99999999999999\n"),
        ("big.s6", ":~~~~~~~~\n"),
        ("big.mtx", MARKET + "2000000 2000000 0\n"),
        ("big.npy", npy_header((10**7, 10**7))),
    ],
)
def test_declared_sizes_past_the_limit_are_refused(read, name, content):
    with pytest.raises(LimitError, match="1,000,000"):
        read(name, content)
