"""Monte Carlo MLE beside ergmx, at the Monte Carlo error that ergmx reports, and on a large sparse graph.

ergmx runs with its defaults on one chain, and is excused the log-likelihood, which ergmlab always computes. Give
"triangles", "gwesp", "households" or "large" to run one part. The peak memory of "large" means most if it runs alone.
"""

from timing import best_time, print_table  # isort: skip

import math
import resource
import sys
import time
from collections.abc import Callable

import ergmx
import networkx as nx
import numpy as np

import ergmlab as el
from ergmlab.inference.fitting.result import Fit
from ergmlab.sampling.steps import dynamics_for, run_chains

GWESP = "gwesp(0.25, fixed=TRUE)"
HEADER = ["graph", "ergmx MC error / s.e.", "ergmlab MC error / s.e.", "ergmlab (s)", "ergmx (s)", "ratio"]


def compare(label: str, graph: object, formula: str, seeds: int) -> tuple[object, ...]:
    times, errors = [], []
    for seed in range(seeds):
        start = time.perf_counter()
        peer = ergmx.ergm(graph, formula, seed=seed, n_chains=1, eval_loglik=False)
        times.append(time.perf_counter() - start)
        errors.append(math.sqrt(peer.to_frame()["MCMC %"].max() / 100))  # the Monte Carlo share of the variance
    error = float(np.median(errors))
    sample = el.GraphSample(graph)

    def ours(seed: int) -> Fit:
        return el.fit(sample, formula=formula, rng=seed, mc_precision=error / 1.2)  # a fit stops within 1.2 of its aim

    fits = [ours(seed) for seed in range(5)]
    reached = max((fit.mc_error / fit.stderr).max() for fit in fits)
    gap = np.abs(fits[0].beta - list(peer.coef.values())) / fits[0].stderr
    assert reached <= error
    assert gap.max() < 5 * math.sqrt(2) * error
    seconds = float(np.median([best_time(lambda seed=seed: ours(seed), repeats=1) for seed in range(5)]))
    return label, error, reached, seconds, float(np.median(times)), float(np.median(times)) / seconds


def without_weights(graph: nx.Graph) -> nx.Graph:
    for *_, attributes in graph.edges(data=True):
        attributes.clear()
    return graph


def triangles() -> None:
    florence = nx.florentine_families_graph()
    florence.add_node("Pucci")
    rows = [compare("Florentine marriages", florence, "edges + triangle", 5)]
    for n, p, seeds in [(100, 0.1, 3), (100, 0.385, 3), (300, 0.05, 1)]:
        rows.append(compare(f"G({n}, {p})", nx.gnp_random_graph(n, p, seed=3), "edges + triangle", seeds))
    print_table(HEADER, rows)


def gwesp() -> None:
    pupils = f"edges + nodematch('Grade') + nodematch('Race') + nodefactor('Sex') + {GWESP}"
    rows = [
        compare("karate club", without_weights(nx.karate_club_graph()), f"edges + nodematch('club') + {GWESP}", 3),
        compare("Les Miserables", without_weights(nx.les_miserables_graph()), f"edges + {GWESP}", 1),
        compare("faux.mesa.high", ergmx.datasets.load("faux.mesa.high"), pupils, 3),
        compare("faux.magnolia.high", ergmx.datasets.load("faux.magnolia.high"), pupils, 1),
    ]
    print_table(HEADER, rows)


def households() -> None:
    graphs = [graph for graph in ergmx.datasets.load("Goeyvaerts") if graph["included"] and graph["weekday"]]
    start = time.perf_counter()
    fitted = el.fit(graphs, formula="N(~edges + kstar(2) + triangle, ~log(n))")
    row = (len(graphs), fitted.method, f"{fitted.aic:.2f}", time.perf_counter() - start)
    print_table(["households", "method", "AIC", "seconds, at first use"], [row])


def large(n: int = 20_000) -> None:
    """Fit a graph of mean degree about 6, drawn from a model with homophily and clustering."""
    people = nx.empty_graph(n)
    nx.set_node_attributes(people, {vertex: vertex % 5 for vertex in people}, "group")
    formula = f"edges + nodematch('group') + {GWESP}"
    truth = np.array([math.log(3.4 / n), 1.5, 1.2])
    model = el.ERGM.from_formula(formula, truth, like=people)
    # One long chain is enough here, and far quicker than the checks that `sample` makes.
    dynamics = dynamics_for(model.statistics, model.vertices, n_edges=3 * n)
    state = dynamics.states_of(el.GraphSample(people))
    run_chains(dynamics, truth, state, 1, np.random.default_rng(0), burn_in=300)
    graph = dynamics.batch(state).graphs
    start = time.perf_counter()
    fitted = el.fit(graph, formula=formula, rng=1, time_limit=600)
    seconds = time.perf_counter() - start
    assert (abs(fitted.beta - truth) < 4 * fitted.stderr).all()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print_table(["vertices", "edges", "seconds", "peak MB"], [(n, len(graph.edges.low), seconds, megabytes)])


PARTS: dict[str, Callable[[], None]] = {part.__name__: part for part in (large, triangles, gwesp, households)}


def main() -> None:
    for name in [name for name in sys.argv[1:] if name in PARTS] or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main()
