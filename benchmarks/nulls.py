"""Null graphs with fixed degrees, and motif profiles, beside igraph. Each side gets one thread.

    python benchmarks/nulls.py [SECONDS for each timing]
    python benchmarks/nulls.py level [SAMPLES]    # the level on graphs of mixed sizes and densities

Both sides draw graphs that are equally far apart. The autocorrelation here is that of the edges: the share that two
successive graphs have in common, less what two independent ones have, over 1 less that. igraph's `rewire` is given the
number of trials at which its autocorrelation equals that of ergmlab's default. The lag-1 autocorrelations of the
triangle counts are printed as a check. Times are processor times, and ergmlab's include the tuning of its chain.
"""

from timing import print_table  # isort: skip


import math
import random
import sys
import time

import igraph
import networkx as nx
import numpy as np

import ergmlab as el
from ergmlab.inference.testing.observations import chosen_terms
from ergmlab.sampling.jobs import Job

REWIRED = {
    "karate club": nx.karate_club_graph,
    "G(300, m=900)": lambda: nx.gnm_random_graph(300, 900, seed=1),
    "G(2000, m=10000)": lambda: nx.gnm_random_graph(2000, 10_000, seed=1),
    "preferential, n=5000": lambda: nx.barabasi_albert_graph(5000, 3, seed=1),
    "G(50000, m=200000)": lambda: nx.gnm_random_graph(50_000, 200_000, seed=1),
    "G(200, 0.1)": lambda: nx.gnp_random_graph(200, 0.1, seed=1),
    "G(300, 0.5)": lambda: nx.gnp_random_graph(300, 0.5, seed=1),
}
PROFILED = {
    "karate club": nx.karate_club_graph,
    "Les Miserables": nx.les_miserables_graph,
    "G(300, m=900)": REWIRED["G(300, m=900)"],
    "G(2000, m=10000)": REWIRED["G(2000, m=10000)"],
    "preferential, n=1000": lambda: nx.barabasi_albert_graph(1000, 3, seed=1),
    "G(100, 0.3)": lambda: nx.gnp_random_graph(100, 0.3, seed=1),
}


def edge_autocorrelation(edge_sets):
    """Graphs half a run apart stand in for independent ones."""

    def shared(lag):
        pairs = zip(edge_sets, edge_sets[lag:], strict=False)
        return np.mean([len(first & second) / len(first) for first, second in pairs])

    baseline = shared(len(edge_sets) // 2)
    return (shared(1) - baseline) / (1 - baseline)


def matching_trials(sample, peer):
    """Return the autocorrelation of ergmlab's draws, and the trials of `rewire` that give the same."""
    n_draws = int(np.clip(200_000 / peer.ecount(), 8, 600))
    job = Job(0, np.random.default_rng(0), np.zeros(1, np.uint8))
    edges = el.SameDegrees().law_of(sample).stream()(n_draws, job).table()
    ends = zip(edges.low.reshape(n_draws, -1).tolist(), edges.high.reshape(n_draws, -1).tolist(), strict=True)
    wanted = edge_autocorrelation([set(zip(low, high, strict=True)) for low, high in ends])
    trials = peer.ecount()
    for _ in range(2):  # the autocorrelation falls about exponentially
        edge_sets = []
        for _ in range(n_draws):
            peer.rewire(trials)
            edge_sets.append(set(peer.get_edgelist()))
        trials = round(trials * math.log(wanted) / math.log(edge_autocorrelation(edge_sets)))
    return wanted, trials


def peer_run(peer, trials, measure, seconds):
    """Return the time for one graph, and what was measured."""
    values = []
    start = time.process_time()
    while time.process_time() - start < seconds or len(values) < 3:
        peer.rewire(trials)
        values.append(measure(peer))
    return (time.process_time() - start) / len(values), values


def own_time(call, n_resamples):
    call(1)  # loads the kernels
    start = time.process_time()
    call(n_resamples)
    return (time.process_time() - start) / n_resamples


def lag_one(values):
    return np.corrcoef(values[1:], values[:-1])[0, 1] if len(values) >= 100 else math.nan


def both_forms(build):
    sample = el.GraphSample(build(), weight=False)
    return sample, igraph.Graph(
        int(sample.n_vertices[0]), np.column_stack([sample.edges.low, sample.edges.high]).tolist()
    )


def main(seconds):
    random.seed(0)
    rows = []
    for name, build in REWIRED.items():
        sample, peer = both_forms(build)
        correlation, trials = matching_trials(sample, peer)
        # With the degrees fixed, the transitivity gives the triangles, and is igraph's quickest way to them.
        theirs, transitivities = peer_run(peer, trials, igraph.Graph.transitivity_undirected, seconds)
        triangles = []

        def draw(size, sample=sample, triangles=triangles):
            bound = el.SameDegrees().given(sample, chosen_terms("triangle", None))
            triangles[:] = bound.draw(size, np.random.default_rng(1)).ravel()

        ours = own_time(draw, min(max(20 * len(transitivities), 199), 9999))
        checks = ", ".join(f"{lag_one(series):.2f}".replace("nan", "too few") for series in (transitivities, triangles))
        rows.append((name, correlation, f"{1e6 * theirs:,.0f}", f"{1e6 * ours:,.1f}", theirs / ours, checks))
    columns = ["r of edges", "igraph (µs)", "ergmlab (µs)", "ratio"]
    print_table(["one rewired graph, with its triangles", *columns, "r of triangles"], rows)

    rows = []
    for name, build in PROFILED.items():
        sample, peer = both_forms(build)
        correlation, trials = matching_trials(sample, peer)
        theirs, _ = peer_run(peer, trials, lambda graph: graph.motifs_randesu(4), seconds)
        ours = own_time(
            lambda size, sample=sample: el.motif_profile(sample, el.SameDegrees(), 4, True, 1, n_resamples=size), 999
        )
        rows.append((name, correlation, f"{1e6 * theirs:,.0f}", f"{1e6 * ours:,.1f}", theirs / ours))
    print_table(["one of 999 replicates of induced 4-vertex motifs", *columns], rows)


def levels(n_samples):
    """Each sample has five graphs with independent edges, of 11 to 40 vertices and densities from 0.05 to 0.6."""
    rng = np.random.default_rng(0)
    rejections = dict.fromkeys(["mean", "multiplier"], 0)
    for _ in range(n_samples):
        halves = [np.triu(rng.random((n, n)) < rng.uniform(0.05, 0.6), 1) for n in rng.integers(11, 41, 5)]
        graphs = [half | half.T for half in halves]
        result = el.gof_test(graphs, el.SameEdges(), statistic="multiplier", n_resamples=199, rng=rng)
        rejections["multiplier"] += result.pvalue <= 0.05
        rejections["mean"] += result.pvalue_by_mean <= 0.05
    for statistic, found in rejections.items():
        print(f"SameEdges by the {statistic}: {found / n_samples:.1%} ± {math.sqrt(0.05 * 0.95 / n_samples):.1%}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["level"]:
        levels(int(sys.argv[2]) if len(sys.argv) > 2 else 10_000)
    else:
        main(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0)
