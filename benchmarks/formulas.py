"""A formula's statistics beside ergmx's, and the time to list every graph of small models. Needs ergmx and igraph."""

import random
import sys

import ergmx
import igraph
import numpy as np

import ergmlab as el
from ergmlab.exact.enumeration import term_table
from timing import best_time, print_table

FORMULA = (
    "edges + kstar(2) + triangle + gwesp(0.25, fixed=TRUE) + gwdsp(0.25, fixed=TRUE) + gwdegree(0.5, fixed=TRUE)"
    " + nodematch('group') + nodefactor('group') + nodecov('age') + absdiff('age')"
)
SMALL_MODELS = [
    (7, "edges + nodematch('group') + gwesp(0.5, fixed=TRUE)", None),
    (7, "edges + nodematch('group') + absdiff('age') + gwesp(0.5, fixed=TRUE) + gwdegree(0.5, fixed=TRUE)", None),
    (7, "edges + nodematch('group') + K4", None),
    (9, "nodematch('group') + triangle", "degrees"),
]


def random_graph(n: int, n_edges: int) -> igraph.Graph:
    graph = igraph.Graph.Erdos_Renyi(n, m=n_edges)
    graph.vs["group"] = ["abc"[vertex % 3] for vertex in range(n)]
    graph.vs["age"] = [random.uniform(20, 60) for _ in range(n)]
    return graph


def statistics_row(n_graphs: int, n: int) -> tuple[object, ...]:
    """Each library starts from its own form of the data."""
    graphs = [random_graph(n, 3 * n) for _ in range(n_graphs)]
    sample = el.GraphSample(graphs)
    theirs = [list(ergmx.summary_stats(graph, FORMULA).values()) for graph in graphs]
    if not np.allclose(el.statistics(sample, FORMULA).values, theirs):
        sys.exit(f"the statistics on {n} vertices differ from ergmx's")
    seconds = best_time(lambda: el.statistics(sample, FORMULA))
    peer_seconds = best_time(lambda: [ergmx.summary_stats(graph, FORMULA) for graph in graphs])
    return f"{n_graphs:,}", f"{n:,}", seconds, peer_seconds, peer_seconds / seconds


def listing_row(n: int, formula: str, constraint: str | None) -> tuple[object, ...]:
    model = el.ERGM.from_formula(
        formula, [0.1] * (formula.count("+") + 1), random_graph(n, 2 * n), constraint=constraint
    )

    def job() -> None:
        term_table._table.cache_clear()
        el.log_partition(model)

    return n, formula, constraint or "", best_time(job, repeats=2)


def main() -> None:
    random.seed(0)
    rows = [statistics_row(*size) for size in ((1, 200), (1, 20_000), (1000, 10))]
    print_table(("graphs", "vertices", "ergmlab (s)", "ergmx (s)", "ratio"), rows)
    print_table(("vertices", "formula", "constraint", "log Z (s)"), [listing_row(*model) for model in SMALL_MODELS])


if __name__ == "__main__":
    main()
