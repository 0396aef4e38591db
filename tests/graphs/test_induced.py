"""Induced copies, against a look at every set of vertices."""

from collections import Counter
from itertools import combinations

import networkx as nx
import pytest

import ergmlab as el
from ergmlab.graphs.counting import count as counting
from ergmlab.graphs.counting import induced_search
from ergmlab.graphs.counting.induced import connected_motifs

GRAPHS = [
    nx.gnp_random_graph(10, 0.35, seed=1),
    nx.empty_graph(8),
    nx.gnp_random_graph(9, 0.7, seed=2),
    nx.path_graph(2),
]


def spanned(graph, size):
    return Counter(el.as_motif(graph.subgraph(subset)) for subset in combinations(graph, size))


@pytest.mark.parametrize("size", range(1, 9))
def test_counts_agree_with_every_set_of_vertices(size):
    tallies, sample = [spanned(graph, size) for graph in GRAPHS], el.GraphSample(GRAPHS)
    found = sorted(set().union(*tallies), key=lambda motif: motif.edges)
    for motif in [*found[:: 1 if size < 5 else 4], el.as_motif(nx.star_graph(size - 1))]:
        assert el.count(motif, sample, induced=True).tolist() == [tally[motif] for tally in tallies], motif


@pytest.mark.parametrize("motif", ["C6", "K3,3"])
def test_the_search_in_shares_agrees_with_inclusion_and_exclusion(motif, monkeypatch):
    graphs = el.GraphSample([nx.gnp_random_graph(n, 0.5, seed=n) for n in (23, 14)])
    monkeypatch.setattr(induced_search, "_JOB_SECONDS", 1e-5)
    searched = el.count(motif, graphs, induced=True)
    monkeypatch.setattr(counting, "_QUICK_SEARCH_SECONDS", 0)
    assert searched.tolist() == el.count(motif, graphs, induced=True).tolist()
    assert searched[0] > 0


def test_counts_past_64_bits_are_exact():
    n = 100_000
    table = el.GraphSample([(0, 1)], n_vertices=n)
    (found,) = el.count("empty5", table, induced=True)
    assert found == el.as_motif("empty5").max_count(n) - el.as_motif("empty3").max_count(n - 2) > 2**63


def test_a_search_of_years_is_refused():
    with pytest.raises(el.LimitError, match="days"):
        el.count("C8", el.sample(el.ErdosRenyi(900, 0.3), 1, rng=0), induced=True)


def test_the_numbers_of_connected_motifs():
    assert [len(connected_motifs(size)) for size in (3, 4, 5)] == [2, 6, 21]  # OEIS A001349
