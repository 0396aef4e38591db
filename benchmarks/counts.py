"""Motif counts beside igraph, NumPy, scipy.sparse and ergmx, one thread each, with the results checked equal.

`python benchmarks/counts.py` runs everything. Words pick rows: `python benchmarks/counts.py K4 "G(30,"`.
Each peer starts from its own form of the graphs, already loaded. Every peer that can do a job tries a hundredth of the
sample, and those within 2x of the fastest do it all.
"""

import timing  # isort: skip

import statistics
import sys
import tracemalloc
from functools import lru_cache, partial

import ergmx
import igraph
import numpy as np
from scipy import sparse

from ergmlab.graphs.counting.count import count
from ergmlab.graphs.edge_table import EdgeTable
from ergmlab.graphs.sample import GraphSample

RNG = np.random.default_rng(2)
SAMPLES = [(10_000, 30, 0.3), (1_000, 200, 0.3), (10_000, 1000, 0.002), (1, 2000, 0.1)]


def erdos_renyi(n_graphs, n, p):
    low, high = (ends.astype(np.int32) for ends in np.triu_indices(n, 1))
    total = n_graphs * len(low)
    positions = np.cumsum(RNG.geometric(p, int(1.05 * total * p) + 1000)) - 1
    graph, pair = np.divmod(positions[positions < total], len(low))
    offsets = np.searchsorted(graph, np.arange(n_graphs + 1))
    return GraphSample.from_edges(EdgeTable(np.full(n_graphs, n), offsets, low[pair], high[pair]))


def one_large(n, m, skew):
    """Draw both ends of m edges, vertex i with a chance that falls as i^-skew."""
    ends = RNG.permutation(n)[(n * RNG.random((2, m)) ** (1 / (1 - skew))).astype(int)]
    codes = np.sort((ends.min(axis=0) * n + ends.max(axis=0))[ends[0] != ends[1]])
    low, high = (part.astype(np.int32) for part in np.divmod(codes[np.diff(codes, prepend=-1) > 0], n))
    return GraphSample.from_edges(EdgeTable(np.array([n]), np.array([0, len(low)]), low, high))


def to_igraph(sample):
    table = sample.edges
    edges = np.split(np.column_stack([table.low, table.high]), table.offsets[1:-1])
    return [igraph.Graph(n, pairs.tolist()) for n, pairs in zip(table.n_vertices.tolist(), edges, strict=True)]


def to_dense(sample):
    """Return stacks of matrices, each small enough for the processor's cache."""
    matrices = sample.to_numpy().astype(np.float32)
    return np.array_split(matrices, min(len(matrices), matrices.size // 30_000 + 1))


def to_sparse(sample):
    """Return block-diagonal matrices of about 30,000 edges: the upper triangle, the whole, and the number of blocks."""
    step, loaded = max(1, 30_000 * len(sample) // len(sample.edges.low)), []
    for start in range(0, len(sample), step):
        table = sample[start : start + step].edges
        n_graphs, n = len(table.n_vertices), int(table.n_vertices[0])
        shift = np.repeat(n * np.arange(n_graphs, dtype=np.int32), np.diff(table.offsets))
        entries = np.ones(len(shift), np.int32), (table.low + shift, table.high + shift)
        upper = sparse.csr_array(entries, shape=(n_graphs * n, n_graphs * n))
        loaded.append((upper, upper + upper.T, n_graphs))
    return loaded


def igraph_triangles(graph):
    degrees = np.array(graph.degree())
    return round(graph.transitivity_undirected(mode="zero") * (degrees @ (degrees - 1)) / 6)


def igraph_four_cycles(graph):
    induced = graph.motifs_randesu(4)
    return induced[8] + induced[9] + 3 * induced[10]


def dense_triangles(a):
    return np.einsum("gij,gij->gi", square(a), a).sum(axis=1, dtype=float) / 6


def square(a):
    return a @ a if a.shape[1] < 100 else a @ a.mT  # the second form lets BLAS do half the work


def dense_four_cycles(a):
    walks = square(a)
    degrees = np.einsum("gii->gi", walks).astype(float)
    closed = np.einsum("gij,gij->gi", walks, walks).sum(axis=1, dtype=float)
    return (closed - (degrees * (2 * degrees - 1)).sum(axis=1)) / 8


def dense_four_cliques(a):
    """Count the triangles among each vertex's later neighbours: cut out of one matrix, or masked in a stack."""
    total = np.zeros(len(a))
    for vertex in range(a.shape[1] - 3):
        later, rest = a[:, vertex, vertex + 1 :], a[:, vertex + 1 :, vertex + 1 :]
        if len(a) == 1:
            chosen = later[0].nonzero()[0] + (vertex + 1)
            among = a[0].take(chosen, 0).take(chosen, 1)
            total += np.vdot(among @ among, among) / 6  # exact while a neighbourhood has under 2^24 / 6 triangles
        else:
            total += dense_triangles(rest * later[:, None, :] * later[:, :, None])
    return total


def sparse_triangles(block):
    upper, _, n_graphs = block
    return (upper @ upper).multiply(upper).sum(axis=1).reshape(n_graphs, -1).sum(axis=1)


def sparse_four_cycles(block):
    _, whole, n_graphs = block
    walks, degrees = whole @ whole, np.diff(whole.indptr).astype(np.int64)
    walks.data **= 2
    return (walks.sum(axis=1) - degrees * (2 * degrees - 1)).reshape(n_graphs, -1).sum(axis=1) // 8


def sparse_four_cliques(block):
    upper, _, n_graphs = block
    low, high = upper.nonzero()
    apexes = upper[low].multiply(upper[high])
    return np.bincount(low // (upper.shape[0] // n_graphs), (apexes @ upper).multiply(apexes).sum(axis=1), n_graphs)


def ergmx_term(term, graph):
    return next(iter(ergmx.summary_stats(graph, term).values()))


PEERS = {
    "igraph": (
        to_igraph,
        {"triangle": igraph_triangles, "C4": igraph_four_cycles, "K4": lambda graph: len(graph.cliques(4, 4))},
    ),
    "NumPy": (to_dense, {"triangle": dense_triangles, "C4": dense_four_cycles, "K4": dense_four_cliques}),
    "scipy.sparse": (to_sparse, {"triangle": sparse_triangles, "C4": sparse_four_cycles, "K4": sparse_four_cliques}),
    "ergmx": (to_igraph, {"triangle": partial(ergmx_term, "triangle"), "C4": partial(ergmx_term, "cycle(4)")}),
}


@lru_cache(maxsize=6)
def loaded_by(load, sample):
    return load(sample)


def time_peer(peer, motif, sample):
    load, methods = PEERS[peer]
    loaded, found = loaded_by(load, sample), []
    seconds = timing.best_time(lambda: found.append([methods[motif](piece) for piece in loaded]), budget=0.2)
    assert np.array_equal(np.hstack(found[0]), count(motif, sample)), f"{peer} disagrees on {motif}"
    return seconds


def fastest_peer(motif, sample, trial_sample):
    n, m = int(sample.n_vertices[0]), len(sample.edges.low) / len(sample)
    able = [peer for peer, (_, methods) in PEERS.items() if motif in methods]
    if len(sample) * n * n > 1e9:  # 40 GB of matrices
        able.remove("NumPy")
    if motif == "C4" and m > 5000:  # these two list the cycles one by one, which is far too slow here
        able = [peer for peer in able if peer not in ("igraph", "ergmx")]
    if len(sample) > 1:
        trial = {peer: time_peer(peer, motif, trial_sample) for peer in able}
        able = [peer for peer in able if trial[peer] < 2 * min(trial.values())]
    return min((time_peer(peer, motif, sample), peer) for peer in able)


def time_ours(motif, sample):
    """Return the time of the first count on a loaded sample, and of a repeat. Compilation is not in either."""
    first = timing.best_time(lambda: count(motif, GraphSample.from_edges(sample.edges)), budget=0.5)
    return first, timing.best_time(lambda: count(motif, sample), budget=0.5)


def picked(*labels):
    return all(word in " ".join(labels) for word in sys.argv[1:])


def against_peers():
    rows = []
    for n_graphs, n, p in SAMPLES:
        label = f"{n_graphs:,} x G({n}, {p})"
        motifs = [motif for motif in ("triangle", "C4", "K4") if picked(label, motif)]
        if not motifs:
            continue
        sample = erdos_renyi(n_graphs, n, p)
        trial_sample = sample[: n_graphs // 100]
        for motif in motifs:
            seconds, peer = fastest_peer(motif, sample, trial_sample)
            first, repeat = time_ours(motif, sample)
            rows.append([label, motif, peer, seconds, first, repeat, seconds / first])
    if rows:
        rows.append(["geometric mean", *[""] * 5, statistics.geometric_mean(row[-1] for row in rows)])
        timing.print_table(["graphs", "motif", "fastest peer", "peer (s)", "first (s)", "repeat (s)", "ratio"], rows)


def at_scale():
    jobs = [
        ("1,000,000 vertices, 5,000,000 edges", partial(one_large, 10**6, 5 * 10**6, 0), ["triangle", "C4", "P4"]),
        ("the same, skewed degrees", partial(one_large, 10**6, 5 * 10**6, 0.7), ["triangle", "C4", "K4"]),
        ("100,000 x G(200, 0.01)", partial(erdos_renyi, 100_000, 200, 0.01), ["triangle", "star2", "C4"]),
        ("1,000,000 x G(22, 0.1)", partial(erdos_renyi, 10**6, 22, 0.1), ["triangle", "star2", "C4"]),
        ("133,632 x G(8, 0.5)", partial(erdos_renyi, 133_632, 8, 0.5), ["P4", "C5", "C8", "K4,4"]),
        ("1 x G(300, 0.6)", partial(erdos_renyi, 1, 300, 0.6), ["K5", "C6", "K3,3", "P7"]),
    ]
    rows = []
    for label, draw, all_motifs in jobs:
        motifs = [motif for motif in all_motifs if picked("scale", label, motif)]
        sample = draw() if motifs else None
        for motif in motifs:
            count(motif, sample[:1])  # compiles
            tracemalloc.start()
            total, megabytes = sum(count(motif, sample).tolist()), tracemalloc.get_traced_memory()[1] >> 20
            tracemalloc.stop()
            rows.append(
                [label, motif, f"{total:,}", timing.best_time(partial(count, motif, sample), budget=0.5), megabytes]
            )
    if rows:
        timing.print_table(["graphs", "motif", "copies", "time (s)", "working memory (MB)"], rows)


if __name__ == "__main__":
    against_peers()
    at_scale()
