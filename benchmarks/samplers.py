"""Effective samples per second beside ergmx, one thread each, with the means checked equal.

Both sides get one estimator of effective sample size, taken on the worst of the model's statistics. ergmx starts
from one of our draws, pays for no burn-in, and gets the best of several settings. Our times include burn-in, but not
the trial run that a model's first call makes, which has its own column. Times are CPU times.

The second table is for sparse chains, on faux.magnolia.high with homophily and gwesp, at about its fitted coefficients.
Both sides start from the data and run one chain, and each gets the best of a few settings. The last table times a chain
and the tally of the change statistics on 20,000 vertices. Pass "sparse" to run only these.
"""

import math
import sys
import time
from functools import partial

import timing  # isort: skip

import ergmx
import igraph
import numpy as np

from ergmlab.graphs.sample import GraphSample
from ergmlab.measures.continuous import Normal, Uniform
from ergmlab.measures.discrete import Poisson
from ergmlab.models.ergm import ERGM
from ergmlab.sampling.choice import sampler_for
from ergmlab.sampling.diagnostics import effective_sample_size
from ergmlab.sampling.draws import sample, simulate
from ergmlab.sampling.sparse.tally import tally_changes
from ergmlab.sampling.steps import dynamics_for, run_chains

TRIANGLE, TWO_STAR = {"edge": -0.35, "triangle": 0.25}, {"edge": -0.8, "star2": 0.6}
# Each case: the model, ergmx's reference measure, the sweeps that each of its settings gets, and the ratio to reach.
CASES = [
    *(
        (ERGM(terms, n), None, sweeps, goal)
        for terms in (TRIANGLE, TWO_STAR)
        for n, sweeps, goal in [(30, 8000, 40), (100, 1500, 100), (500, 80, 100)]
    ),
    (ERGM({"edge": 0.5, "star2": -0.2}, 50, Poisson(1)), "Poisson", 3000, 20),
    (ERGM({"edge": -0.5, "star2": 0.8}, 50, Uniform(0, 1)), "Unif(0, 1)", 3000, 20),
    (ERGM({"edge": 0.2, "star2": 0.1}, 50, Normal()), "StdNormal", 4000, 20),
]


def timed(job):
    start = time.process_time()
    return job(), time.process_time() - start


def measured(values, seconds):
    """Return the effective samples per second, and the means with their standard errors."""
    sizes = effective_sample_size(values[None].astype(float))
    return sizes.min() / seconds, values.mean(axis=0), values.std(axis=0) / np.sqrt(sizes)


def ours(model, method):
    n_samples = max(20, int(0.7 / sampler_for(model, method, spaced=False).seconds))
    found, seconds = timed(lambda: simulate(model, n_samples, model.motifs, method, rng=1))
    return measured(found.counts if model.base is None else found.densities, seconds)


def theirs(model, reference, sweeps):
    n, matrix = model.n_vertices, sample(model, 1, "gibbs", rng=2).to_numpy()[0]
    graph = igraph.Graph.Weighted_Adjacency(matrix, mode="undirected", attr="w", loops=False)
    if reference is None:
        formula, coefficients = "edges + triangle", list(model.to_statnet().values())
        settings, to_ours = [{"triadic_weight": share} for share in (0.0, 0.5)], np.eye(2)
        if model.motifs[1].name == "star2":
            formula, settings = "edges + kstar(2)", settings[:1]
    else:
        # The sum of the squared degrees is 2 (n - 2) nodecovar + 2 sum(pow=2).
        formula, settings = "sum + nodecovar + sum(pow=2)", [{"response": "w", "reference": reference}]
        to_ours = np.array([[2, 0], [0, 2 * (n - 2) / n], [0, 2 / n]]) / n**2
        coefficients = n**2 * to_ours @ np.array(model.beta, float)
    runs = []
    for options in settings:
        call = {
            "nsim": 2 * sweeps,
            "interval": math.comb(n, 2) // 2,
            "burnin": 0,
            "seed": 3,
            "output": "stats",
        } | options
        values, seconds = timed(lambda call=call: ergmx.simulate(graph, formula, coefficients, **call))
        runs.append(measured(np.asarray(values) @ to_ours, seconds))
    return max(runs, key=lambda run: run[0])


SCHOOL = "edges + nodematch('Grade') + nodematch('Race') + nodematch('Sex') + gwesp(0.25, fixed=TRUE)"
SCHOOL_BETA = [-9.79, 2.75, 0.915, 0.77, 1.81]


def best(jobs):
    return max((measured(*timed(job)) for job in jobs), key=lambda run: run[0])


def school():
    network = ergmx.datasets.load("faux.magnolia.high")
    graph = GraphSample(network)
    model = ERGM.from_formula(SCHOOL, SCHOOL_BETA, graph)
    dynamics = dynamics_for(model.statistics, model.vertices, n_edges=network.ecount())

    def our_chain(n_sweeps, thin):
        states = dynamics.states_of(graph)
        return run_chains(dynamics, SCHOOL_BETA, states, n_sweeps // thin, np.random.default_rng(1), thin=thin).values[
            0
        ]

    def their_chain(share):
        options = {"nsim": 2500, "interval": 20_000, "burnin": 0, "seed": 3, "output": "stats"}
        return np.asarray(ergmx.simulate(network, SCHOOL, SCHOOL_BETA, triadic_weight=share, **options))

    our_chain(8, 1)  # loads the compiled kernels
    speed, mean, error = best(partial(our_chain, 16_000, thin) for thin in (4, 6))
    peer, peer_mean, peer_error = best(partial(their_chain, share) for share in (0.25, 0.5))
    gap = (abs(mean - peer_mean) / np.hypot(error, peer_error)).max()
    assert gap < 5, (mean, peer_mean)
    row = ["faux.magnolia.high", f"{speed:,.0f}", f"{peer:,.1f}", speed / peer, 10, gap]
    timing.print_table(["network", "chains", "ergmx", "ratio", "goal", "gap of means (s.e.)"], [row])


def large_graph(n=20_000):
    like = igraph.Graph(n, vertex_attrs={"group": [vertex % 10 for vertex in range(n)]})
    beta = [1.1 - math.log(n), 2, 1.5]  # a mean degree near 6
    model = ERGM.from_formula("edges + nodematch('group') + gwesp(0.25, fixed=TRUE)", beta, like)
    dynamics = dynamics_for(model.statistics, model.vertices, n_edges=3 * n)
    states = dynamics.states_of(GraphSample(like))
    rng = np.random.default_rng(0)
    run_chains(dynamics, beta, states, 1, rng, burn_in=20)
    trace, seconds = timed(lambda: run_chains(dynamics, beta, states, 200, rng))
    graph = dynamics.batch(states).graphs
    tally_changes(model.statistics, model.vertices, graph)  # loads its kernel
    tally, tally_seconds = timed(lambda: tally_changes(model.statistics, model.vertices, graph))
    row = [n, len(graph.edges.low), measured(trace.values[0], seconds)[0], len(tally.copies), tally_seconds]
    timing.print_table(["vertices", "edges", "effective samples per second", "rows of the tally", "tally (s)"], [row])


def dense_models():
    rows = []
    for model, reference, sweeps, goal in CASES:
        nearby = ERGM({motif: 0.99 * beta for motif, beta in model.terms}, model.n_vertices, model.base)
        simulate(nearby, 4, model.motifs, "gibbs", rng=0)  # loads the compiled kernels
        _, trial = timed(lambda model=model: sampler_for(model, "gibbs"))
        speed, mean, error = ours(model, "gibbs")
        peer, peer_mean, peer_error = theirs(model, reference, sweeps)
        gap = (abs(mean - peer_mean) / np.hypot(error, peer_error)).max()
        assert gap < 5, (model, mean, peer_mean)
        exact = f"{ours(model, 'auto')[0]:,.0f}" if sampler_for(model).method != "gibbs" else "-"
        rows.append([model, f"{speed:,.0f}", f"{peer:,.1f}", f"{speed / peer:,.0f}", goal, gap, trial, exact])
    header = ["model", "chains", "ergmx", "ratio", "goal", "gap of means (s.e.)", "trial run (s)", "exact draws"]
    timing.print_table(header, rows)


if __name__ == "__main__":
    if sys.argv[1:] != ["sparse"]:
        dense_models()
    school()
    large_graph()
