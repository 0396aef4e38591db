"""Motif profiles. The level check is seeded, and has a false-alarm rate of 1e-4."""

import json
import pickle
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import ergmlab as el
from ergmlab.cli.counting import count
from ergmlab.cli.profiling import profile
from support import assert_level

GRAPH = nx.Graph([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3), (3, 4), (4, 5)])


@pytest.mark.parametrize("induced", [False, True])
@pytest.mark.parametrize("size", [3, 4])
def test_a_profile_agrees_with_enumeration(size, induced):
    low, high = np.triu_indices(6, 1)
    chosen = np.array(list(combinations(range(15), 8)))
    stack = np.zeros((len(chosen), 6, 6))
    stack[np.arange(len(chosen))[:, None], low[chosen], high[chosen]] = 1
    every_graph = el.GraphSample(stack + stack.swapaxes(1, 2))
    found = el.motif_profile(GRAPH, el.SameEdges(), size, induced, rng=1)

    counts = np.column_stack([el.count(motif, every_graph, induced=induced) for motif in found.motifs])
    assert found.observed.tolist() == [el.count(motif, GRAPH, induced=induced)[0] for motif in found.motifs]
    assert found.expected == pytest.approx(counts.mean(axis=0), rel=1e-12)
    assert not found.expected_stderr.any()
    z_scores = (found.observed - counts.mean(axis=0)) / counts.std(axis=0)
    assert found.z_scores == pytest.approx(z_scores, rel=0.1)  # the spread of the rare K4 has an error of 3%
    # The profile standardises by its own replicates, so it may order two motifs' nearly equal distances either way.
    farthest = (abs(counts - counts.mean(axis=0)) / counts.std(axis=0)).max(axis=1)
    for z, pvalue in zip(abs(z_scores), found.pvalues, strict=True):
        assert (farthest >= 1.1 * z).mean() - 0.02 <= pvalue <= (farthest >= 0.9 * z).mean() + 0.02
    assert (found.unadjusted_pvalues <= found.pvalues).all()


def test_the_family_of_motifs_holds_its_level():
    rng = np.random.default_rng(2)
    graphs = el.sample(el.ErdosRenyi(16, 0.3), 100, rng=rng)
    profiles = [el.motif_profile(graph, el.SameDegrees(), 4, True, rng, n_resamples=39) for graph in graphs]
    assert_level([found.pvalue for found in profiles])
    assert_level([found.pvalue for found in profiles], 0.3)
    assert np.mean([found.unadjusted_pvalues.min() <= 0.3 for found in profiles]) > 0.45


def test_five_vertices_agree_with_igraph():
    igraph = pytest.importorskip("igraph")
    graph = nx.karate_club_graph()
    found = el.motif_profile([graph, graph], el.SameDegrees(), 5, True, rng=3, n_resamples=19)
    counts = igraph.Graph(list(graph.edges)).motifs_randesu(5)
    theirs = {el.as_motif(igraph.Graph.Isoclass(5, k)).name: 2 * own for k, own in enumerate(counts) if own == own}
    assert dict(zip(found.motifs, found.observed.tolist(), strict=True)) == theirs


def test_motifs_that_never_vary_and_the_plot():
    graph = nx.disjoint_union(nx.complete_graph(4), nx.random_regular_graph(3, 200, seed=1))
    found = pickle.loads(pickle.dumps(el.motif_profile(graph, el.SameDegrees(), n_resamples=39, rng=4)))
    assert (found.motifs[0], found.z_scores[0], found.pvalues[0]) == ("star3", 0, 1)
    assert (found.motifs[-1], found.z_scores[-1], found.pvalues[-1]) == ("K4", np.inf, 1 / 40)
    assert "nan" not in json.dumps(found.to_dict()) + repr(found)
    ax = el.plot_profile(found, Figure().subplots())
    heights = {round(bar.get_center()[0]): bar.get_height() for bar in ax.patches}
    assert [heights[place] for place in range(4)] == found.z_scores[:4].tolist()
    assert [text.get_text() for text in ax.texts] == ["∞"] * np.isinf(found.z_scores).sum()


def test_models_and_weights():
    graphs = el.sample(el.ErdosRenyi(12, 0.5), 3, rng=5)
    found = el.motif_profile(graphs, el.ErdosRenyi(12, "1/4"), 3, n_resamples=99, rng=6)
    assert (found.expected[1], found.pvalue) == (3 * 220 / 64, 0.01)
    graph = nx.les_miserables_graph()
    found = el.motif_profile(graph, el.ShuffledWeights(), 3, n_resamples=99, rng=7, weighted=True)
    assert (found.observed[1], found.pvalues[1]) == (el.density("triangle", graph)[0], 0.01)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": 6}, "size"),
        ({"null": 3}, "draws graphs"),
        ({"null": el.Poisson(1)}, "draws graphs"),
        ({"induced": True, "weighted": True}, "no induced form"),
        ({"null": el.ErdosRenyi(7, 0.5)}, "7 vertices"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(el.InputError, match=words):
        el.motif_profile(GRAPH, **{"null": el.SameEdges()} | options)


def test_the_commands(tmp_path):
    path, picture = str(tmp_path / "graph.graphml"), tmp_path / "profile.svg"
    nx.write_graphml(GRAPH, path)
    found = el.motif_profile(GRAPH, el.SameDegrees(), induced=True, rng=1, n_resamples=99)
    arguments = [path, "--null", "same-degrees", "--induced", "--seed", "1", "--resamples", "99"]
    assert json.loads(CliRunner().invoke(profile, [*arguments, "--json"]).stdout) == found.to_dict()
    lines = CliRunner().invoke(profile, [*arguments, "--csv", "--plot", str(picture)]).stdout.splitlines()
    assert lines[-1].startswith(f"K4,1,{found.expected[-1]},")
    assert picture.stat().st_size
    assert (
        json.loads(CliRunner().invoke(count, [path, "--motif", "star2", "--induced", "--json"]).stdout)[0]["count"] == 4
    )
