"""A first row that could be a header or an edge, and tables too long to read in one piece."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from ergmlab._base import progress
from ergmlab.cli import counting
from ergmlab.errors import GraphFileError, InputError
from ergmlab.io.reading import read_graphs
from ergmlab.io.tables import pieces

KARATE = list(nx.karate_club_graph().edges(data="weight"))
SPARSE = list(nx.gnm_random_graph(15, 20, seed=2).edges)


def edges(sample, position=0):
    return {frozenset((u, v)): w for u, v, w in sample.to_networkx()[position].edges(data="weight", default=1)}


def truth(rows):
    return {frozenset(row[:2]): row[2] if len(row) > 2 else 1 for row in rows}


def read(content, **options):
    return read_graphs(io.StringIO(content), **options)


def saved(rows, header=True):
    return pd.DataFrame(rows).to_csv(index=False, header=header)


@pytest.mark.parametrize(
    "rows",
    [
        KARATE,
        [row[:2] for row in KARATE],
        [("a", 5), ("b", 5), ("b", 6)],
        [(f"v{u}", f"v{v}", w) for u, v, w in KARATE],
    ],
)
def test_the_default_header_of_pandas_is_known_where_it_can_be_no_edge(rows):
    assert edges(read(saved(rows))).keys() in (truth(rows).keys(), {frozenset(map(str, row)) for row in rows})
    assert sum(edges(read(saved(rows))).values()) == sum(truth(rows).values())


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        ([(u + 1, v + 1) for u, v in SPARSE], True),
        ([(9, 12), *(edge for edge in SPARSE if edge not in ((0, 1), (9, 12)))], True),
        ([(0, 2, 0.5), (1, 2, 1.0), (2, 3, 1.5)], True),
        ([(u, v, w + 10) for u, v, w in KARATE[1:]], True),
        (KARATE[:8], True),
        ([("ann", "bob"), ("cy", "dee")], ["giver", "taker"]),
        ([("a", "i"), ("j", "c"), ("a", "c")], ["i", "j"]),
    ],
)
def test_a_doubtful_header_is_shown_with_the_option_that_settles_it(rows, header):
    with pytest.raises(GraphFileError, match=f"(?s)line 1.*--header.*--no-header.*{rows[0][0]},{rows[0][1]}"):
        read(saved(rows, header))
    assert edges(read(saved(rows, header), header=True)) == truth(rows)
    assert edges(read(saved(rows, False), header=False)) == truth(rows)


@pytest.mark.parametrize(
    "rows",
    [
        *(list(make(8).edges) for make in (nx.path_graph, nx.cycle_graph, nx.star_graph, nx.complete_graph)),
        [(0, 1, 2), *KARATE[1:]],
        [(0, 1), (1, 2), (2, 3), (1, 3)],
        [("i", "j"), ("j", "k"), ("k", "i")],
        [("x", "y"), ("y", "z"), ("z", "w")],
        [("a", "b"), ("c", "d")],
    ],
)
def test_an_ordinary_first_edge_is_read(rows):
    assert edges(read(saved(rows, False))) == truth(rows)


def test_an_undecidable_first_row_is_an_edge_with_a_note():
    content = saved([row[:2] for row in KARATE[1:]])
    assert content == saved([row[:2] for row in KARATE], header=False)
    assert len(edges(read(content))) == 78
    assert "header=True" in " ".join(read(content).notes)


def test_names_above_weights_are_a_header_though_they_are_labels_too():
    assert edges(read("i,j,w\ni,k,2\nj,k,3\n")) == truth([("i", "k", 2), ("j", "k", 3)])


@pytest.mark.parametrize("n_files", [3, 12])
def test_one_file_shows_that_its_whole_folder_has_the_default_header(tmp_path, n_files):
    graphs = [list(nx.gnm_random_graph(6, 9, seed).edges) for seed in range(n_files)]
    for k, rows in enumerate(graphs):
        (tmp_path / f"g{k}.csv").write_text(saved(rows))
    with pytest.raises(GraphFileError, match=r"default header.*--header"):
        read_graphs(tmp_path)
    sample = read_graphs(tmp_path, header=True)
    assert [edges(sample, k) for k in range(n_files)] == list(map(truth, graphs))


def test_the_option_on_the_command_line_and_its_type():
    def count(*flags):
        return CliRunner().invoke(counting.count, ["-", "--motif", "edge", "--csv", *flags], input="ann,bob\ncy,dee\n")

    assert count().exit_code != 0
    assert [count(flag).stdout.split(",")[-1].strip() for flag in ("--header", "--no-header")] == ["1", "2"]
    with pytest.raises(InputError, match="True or False"):
        read("1 2\n", header=0)


def test_zeros_among_unnamed_weights_need_the_column_to_be_named():
    rows = [(u, v, 0 if k % 20 == 5 else w / 2) for k, (u, v, w) in enumerate(KARATE)]
    with pytest.raises(GraphFileError, match=r"line 6.*zeros would delete.*--weight 3"):
        read(saved(rows, False))
    assert edges(read(saved(rows, False), weight=3)) == truth([row for row in rows if row[2]])


def test_other_ordinary_exports():
    named = [(f"Ann {u}x", f"Ann {v}x", w) for u, v, w in KARATE]
    table = pd.DataFrame(named, columns=["Person A", "Person B", "scenes"])
    assert edges(read(table.to_csv())) == edges(read(table.to_json(orient="records"))) == truth(named)
    stacked = nx.to_pandas_adjacency(nx.karate_club_graph()).stack()
    assert edges(read(stacked[stacked > 0].to_csv())) == truth(KARATE)
    assert edges(read(saved(list(nx.karate_club_graph().edges(data=True))))) == truth(KARATE)


@pytest.mark.parametrize("line", ["{},{},2.0\n", "v{},v{},2\n"])
def test_a_long_table_is_read_in_pieces_with_progress(monkeypatch, line):
    pairs = np.random.default_rng(0).integers(0, 500, (3000, 2)).tolist()
    content = "".join(line.format(*pair) for pair in pairs) + line.format(7, 123456789).replace("2.0", "2.5")
    whole = edges(read(content))
    steps = []
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 4000)
    monkeypatch.setattr(progress._Task, "advance", lambda _, done: steps.append(done))
    assert edges(read(content)) == whole
    assert sum(step > 4000 for step in steps) >= 5
