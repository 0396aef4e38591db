"""Monte Carlo MLE of edges and triangles beside ergmx, at the Monte Carlo error that ergmx reports.

ergmx runs with its defaults on one chain, and is excused the log-likelihood, which ergmlab always computes.
"""

from timing import best_time, print_table  # isort: skip

import math
import time

import ergmx
import networkx as nx
import numpy as np

import ergmlab as el
from ergmlab.inference.fitting.result import Fit

MOTIFS = ["edge", "triangle"]


def compare(label: str, graph: nx.Graph, seeds: int) -> tuple[object, ...]:
    times, errors = [], []
    for seed in range(seeds):
        start = time.perf_counter()
        peer = ergmx.ergm(graph, "edges + triangle", seed=seed, n_chains=1, eval_loglik=False)
        times.append(time.perf_counter() - start)
        errors.append(math.sqrt(peer.to_frame()["MCMC %"].max() / 100))  # the Monte Carlo share of the variance
    error = float(np.median(errors))

    def ours(seed: int) -> Fit:
        return el.fit(graph, MOTIFS, rng=seed, mc_precision=error / 1.2)  # a fit stops within 1.2 of its aim

    fits = [ours(seed).statnet for seed in range(5)]
    reached = max((fit.mc_error / fit.stderr).max() for fit in fits)
    gap = np.abs(fits[0].beta - list(peer.coef.values())) / fits[0].stderr
    assert reached <= error
    assert gap.max() < 5 * math.sqrt(2) * error
    seconds = float(np.median([best_time(lambda seed=seed: ours(seed), repeats=1) for seed in range(5)]))
    return label, error, reached, seconds, float(np.median(times)), float(np.median(times)) / seconds


def main() -> None:
    florence = nx.florentine_families_graph()
    florence.add_node("Pucci")
    rows = [compare("Florentine marriages", florence, 5)]
    for n, p, seeds in [(100, 0.1, 3), (100, 0.385, 3), (300, 0.05, 1)]:
        rows.append(compare(f"G({n}, {p})", nx.gnp_random_graph(n, p, seed=3), seeds))
    header = ["graph", "ergmx MC error / s.e.", "ergmlab MC error / s.e.", "ergmlab (s)", "ergmx (s)", "ratio"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
