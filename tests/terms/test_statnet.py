"""statnet's names mean statnet's statistics, which are computed here from their definitions."""

import itertools
import math

import networkx as nx
import pytest

import ergmlab as el
from ergmlab.terms.statnet import same_family_as_densities, statnet_term, statnet_terms

GRAPH = nx.gnp_random_graph(7, 0.6, seed=1)


def stars(k):
    return sum(math.comb(degree, k) for _, degree in GRAPH.degree)


def cycles(k):
    return sum(len(cycle) == k for cycle in nx.simple_cycles(GRAPH))


def three_trails():
    walks = (list(itertools.pairwise(walk)) for walk in itertools.product(GRAPH, repeat=4))
    return sum(all(GRAPH.has_edge(*step) for step in w) and len(set(map(frozenset, w))) == 3 for w in walks) // 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("edges", GRAPH.number_of_edges()),
        ("kstar(1)", stars(1)),
        ("kstar1", stars(1)),
        ("KSTAR( 1 )", stars(1)),
        ("kstar(2)", stars(2)),
        ("twopath", stars(2)),
        ("kstar3", stars(3)),
        ("triangle", cycles(3)),
        ("cycle(3)", cycles(3)),
        ("cycle(4)", cycles(4)),
        ("cycle5", cycles(5)),
        ("threetrail", three_trails()),
    ],
)
def test_a_name_gives_statnets_statistic_and_model(name, value):
    assert statnet_term(name).values(el.GraphSample(GRAPH)).tolist() == [[value]]
    model = el.ERGM.from_statnet({name: "1/2"}, 7)
    exponent = 49 * sum(beta * el.density(motif, GRAPH)[0] for motif, beta in model.terms)
    assert exponent == pytest.approx(value / 2)


def test_names_for_multiples_of_one_count_add_up():
    assert el.ERGM.from_statnet({"kstar(1)": 0.5, "edges": -3}, 10).to_statnet() == {"edges": -2.0}


def test_a_model_of_counts_has_the_exact_values_of_its_densities():
    counts = el.ERGM(zip(statnet_terms(["edges", "kstar(3)"]), [-1, "1/4"], strict=True), 5)
    total = sum(n * math.exp(stars / 4 - edges) for (edges, stars), n in el.census(["edge", "star3"], 5).items())
    assert el.log_partition(counts) == pytest.approx(math.log(total), rel=1e-13)
    with pytest.raises(el.InputError, match="kstar3"):
        _ = counts.motifs  # they would not line up with its coefficients


@pytest.mark.parametrize(
    ("names", "same_family"),
    [
        (["edges", "triangle"], True),
        (["edges", "kstar(2)"], True),
        (["edges", "kstar(3)"], False),
        (["kstar2"], False),
        (["triangle", "cycle4"], False),
        (["kstar(1)"], False),
        (["edge", "kstar3"], None),
        (["triangle"], None),
        ([[(0, 1)], "C4"], None),
    ],
)
def test_a_list_is_read_as_statnets_only_if_it_is_spelled_so(names, same_family):
    terms = statnet_terms(names)
    assert (terms and same_family_as_densities(terms)) == same_family


@pytest.mark.parametrize("name", ["edges", "kstar(3)", "kstar1", "cycle(4)", "twopath", "threetrail"])
def test_statnets_names_never_stand_for_densities(name):
    with pytest.raises(el.InputError, match="from_statnet"):
        el.ERGM({name: 1}, 10)
