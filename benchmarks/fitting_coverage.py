"""How often a fit's 95% intervals cover the truth, for a model with homophily and gwesp.

Graphs on 100 vertices are drawn from known coefficients, and each is fitted at the coarsest Monte Carlo precision that
a fit allows. With 1,000 graphs, the coverage has a standard error of 0.7%. Give another number to change that.
"""

from timing import print_table  # isort: skip

import sys

import networkx as nx
import numpy as np

import ergmlab as el

FORMULA = "edges + nodematch('group') + gwesp(0.25, fixed=TRUE)"
TRUTH = np.array([-4.6, 1.2, 0.8])


def main(n_graphs: int = 1000) -> None:
    people = nx.empty_graph(100)
    nx.set_node_attributes(people, {vertex: vertex % 4 for vertex in people}, "group")
    model = el.ERGM.from_formula(FORMULA, TRUTH, like=people)
    covers = []
    for seed, graph in enumerate(el.sample(model, n_graphs, rng=0)):
        try:
            low, high = el.fit(graph, formula=FORMULA, rng=seed, mc_precision=0.1).confidence_interval().T
        except el.ErgmlabError as error:
            print(f"graph {seed} has no interval: {error}")
        else:
            covers.append((low <= TRUTH) & (high >= TRUTH))
    rows = [
        (name, f"{share:.1%}", len(covers)) for name, share in zip(model.names, np.mean(covers, axis=0), strict=True)
    ]
    print_table(["term", "coverage", "fits"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
