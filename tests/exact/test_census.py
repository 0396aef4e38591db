import math
import re
import shutil
import subprocess
from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ergmlab.errors import InputError, LimitError
from ergmlab.exact.enumeration import graph_classes as classes
from ergmlab.exact.enumeration.census import MAX_SECONDS, census, tally_seconds
from ergmlab.graphs.motifs import Motif, as_motif

STARS = [f"star{k}" for k in range(2, 8)]


def brute_force(motifs, n):
    """Test every labelled graph against the image of every injection."""
    bit = {frozenset(pair): 1 << k for k, pair in enumerate(combinations(range(n), 2))}
    graphs = np.arange(1 << len(bit), dtype=np.int32)
    key = np.zeros(len(graphs), np.int64)
    for motif in map(as_motif, motifs):
        images = {
            (frozenset(to), sum(bit[frozenset((to[i], to[j]))] for i, j in motif.edges))
            for to in permutations(range(n), motif.n_vertices)
        }
        key = key * 1000 + sum((graphs & mask == mask for _, mask in images), np.int16(0))
    keys, sizes = np.unique(key, return_counts=True)
    return {
        tuple(k // 1000**place % 1000 for place in reversed(range(len(motifs)))): size
        for k, size in zip(keys.tolist(), sizes.tolist(), strict=True)
    }


def marginal(table, *columns):
    result = Counter()
    for counts, graphs in table.items():
        result[tuple(counts[column] for column in columns)] += graphs
    return result


@pytest.mark.parametrize("n", range(1, 8))
def test_agrees_with_brute_force(n):
    motifs = ["edge", "star2", "triangle", "C4", "K4"]
    assert census(motifs, n) == brute_force(motifs, n)


@st.composite
def small_motifs(draw):
    size = draw(st.integers(2, 6))
    return Motif(size, tuple(draw(st.sets(st.sampled_from(list(combinations(range(size), 2)))))))


@given(st.lists(small_motifs(), min_size=1, max_size=3), st.integers(1, 6))
def test_any_motifs_agree_with_brute_force(motifs, n):
    assert census(motifs, n) == brute_force(motifs, n)


def test_statistics_too_wide_for_one_word():
    motifs = ["P4", "P5", "P6", "C5", "bull", "house", "paw", "bowtie", "K2,3", "edge"]
    assert math.prod(as_motif(motif).max_count(6) + 1 for motif in motifs) > 2**64
    table = census(motifs, 6)
    assert list(table) == sorted(table)
    assert marginal(table, 0, 4, 8, 9) == brute_force([motifs[k] for k in (0, 4, 8, 9)], 6)


def test_published_sequences():
    # OEIS A213434 and A372170.
    assert [census(["triangle"], n)[(0,)] for n in range(1, 9)] == [1, 2, 7, 41, 388, 5789, 133501, 4682270]
    by_triangles = [5789, 6980, 6910, 4560, 3030, 2292, 1230, 780, 600, 180, 236, 60, 45, 60, 0, 0, 15, 0, 0, 0, 1]
    assert census("triangle", 6) == {(k,): graphs for k, graphs in enumerate(by_triangles) if graphs}


@pytest.mark.parametrize(
    ("motif", "n"),
    [("triangle", 10), ("C4", 9), ("star7", 9), ("P5", 9), ("C8", 8), ("0-1,1-2,2-3,3-4,4-5,5-6,2-7", 8)],
)
def test_mean_count_among_graphs_with_m_edges(motif, n):
    shape, pairs = as_motif(motif), math.comb(n, 2)
    graphs, copies = Counter(), Counter()
    for (m, count), size in census(["edge", motif], n).items():
        graphs[m] += size
        copies[m] += size * count
    assert graphs == {m: math.comb(pairs, m) for m in range(pairs + 1)}
    for m in range(shape.n_edges, pairs + 1):
        assert copies[m] == shape.max_count(n) * math.comb(pairs - shape.n_edges, m - shape.n_edges)


def test_complement_symmetry_of_goodman():
    n = 9
    table = census(["edge", "star2", "triangle"], n)
    for (m, stars, triangles), graphs in table.items():
        co_stars = n * math.comb(n - 1, 2) - 2 * (n - 2) * m + stars
        co_triangles = math.comb(n, 3) - (n - 2) * m + stars - triangles
        assert table[math.comb(n, 2) - m, co_stars, co_triangles] == graphs


@pytest.mark.skipif(not shutil.which("nauty-geng"), reason="nauty is not installed")
@pytest.mark.parametrize("n", [8, 9])
def test_agrees_with_nauty(n):
    listing = subprocess.run(["nauty-geng", "-q", str(n)], capture_output=True, check=True).stdout
    report = subprocess.run(["nauty-countg", "-q", "--eTa"], input=listing, capture_output=True, check=True).stdout
    expected = Counter()
    for found, m, triangles, group in re.findall(rb"(\d+) graphs? : e=(\d+); triang=(\d+); groupsize=(\d+)", report):
        expected[int(m), int(triangles)] += int(found) * math.factorial(n) // int(group)
    assert census(["edge", "triangle"], n) == expected


def test_classes_are_those_of_the_atlas():
    found = classes.graph_classes(5)
    graphs = [nx.from_numpy_array(found.colours[:, :, k]) for k in range(len(found))]
    atlas = [graph for graph in nx.graph_atlas_g()[:53] if len(graph) == 5]
    assert len(atlas) == len(graphs) == 34
    for graph in atlas:
        (position,) = (k for k, ours in enumerate(graphs) if nx.is_isomorphic(graph, ours))
        assert found.weights[position] * len(list(nx.vf2pp_all_isomorphisms(graph, graph))) == 120


@pytest.mark.parametrize(("n", "colours"), [(9, 2), (6, 3), (5, 4), (4, 9), (3, 60), (2, 1000), (9, 1)])
def test_classes_hold_every_labelled_graph(n, colours):
    assert classes.graph_classes(n, colours).weights.sum() == colours ** math.comb(n, 2)


def test_a_weak_fingerprint_is_caught(monkeypatch):
    classes.graph_classes(3)
    monkeypatch.setattr(classes, "_fingerprints", lambda colours: colours.sum(axis=(0, 1)))
    with pytest.raises(ArithmeticError, match="told apart"):
        classes.graph_classes.__wrapped__(4)


def test_limits():
    promised = [((as_motif(name), 1),) for name in ("edge", *STARS, "triangle", "C4")]
    assert tally_seconds(promised, 10) < MAX_SECONDS
    for n in (11, 10**9):
        with pytest.raises(LimitError, match="limit of 10 vertices"):
            census(["edge"], n)
    with pytest.raises(LimitError, match="would take about"):
        census(["P8"], 10)
    for motifs, n in ((["edge"], 0), (["edge"], 2.5), (3, 4), (["pentagram"], 4)):
        with pytest.raises(InputError):
            census(motifs, n)


def test_a_caller_cannot_spoil_the_cache():
    census(["edge"], 2).clear()
    assert census(["edge"], 2) == {(0,): 1, (1,): 1}
