"""Homomorphism densities beside the NumPy and SciPy code that a user would write for each."""

import timing  # isort: skip

from functools import partial

import numpy as np
import scipy.sparse

from ergmlab.graphs.densities.density import density
from ergmlab.graphs.kernels.cut_norm import cut_distance, cut_norm
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.graphs.motifs import as_motif
from ergmlab.graphs.sample import GraphSample

rng = np.random.default_rng(0)


def dense(*shape):
    upper = np.triu(rng.random((*shape, shape[-1])), 1)
    return upper + upper.mT


def sparse(n, edges):
    upper = scipy.sparse.triu(scipy.sparse.random_array((n, n), density=2 * edges / n**2, rng=rng), 1)
    return (upper + upper.T).tocsr()


def four_cycles(x):
    square = x @ x
    return np.einsum("...ij,...ij", square, square) if isinstance(x, np.ndarray) else square.data @ square.data


def triangles(x):
    return np.einsum("...ij,...ij", x @ x, x) if isinstance(x, np.ndarray) else ((x @ x) * x).sum()


def four_cliques(x):
    return sum(np.vdot((scaled := x * row) @ x, scaled * row[:, None]) for row in x)


def eight_cycles(x):
    return np.trace(np.linalg.matrix_power(x, 8))


def compare(name, motif, x, by_hand):
    sample = GraphSample(x)
    assert np.allclose(density(motif, sample) * float(x.shape[-1]) ** as_motif(motif).n_vertices, by_hand(x))
    bare, converted, raw = map(
        timing.best_time, (partial(by_hand, x), partial(density, motif, sample), partial(density, motif, x))
    )
    return name, motif, bare, converted, bare / converted, raw, bare / raw


big, many, thin = dense(2000), dense(10_000, 30), sparse(200_000, 1_000_000)
timing.print_table(
    ["weighted graphs", "motif", "by hand (s)", "from a GraphSample (s)", "ratio", "from the array (s)", "ratio"],
    [
        compare("dense, 2,000 vertices", "C4", big, four_cycles),
        compare("dense, 2,000 vertices", "triangle", big, triangles),
        compare("dense, 1,000 vertices", "C8", dense(1000), eight_cycles),
        compare("dense, 300 vertices", "K4", dense(300), four_cliques),
        compare("10,000 of 30 vertices", "C4", many, four_cycles),
        compare("200,000 vertices, 1,000,000 edges", "triangle", thin, triangles),
        compare("200,000 vertices, 1,000,000 edges", "C4", thin, four_cycles),
    ],
)

rows = []
for blocks in (22, 100, 500):
    first, second = (StepKernel(dense(blocks) - 0.5) for _ in range(2))
    for name, job in (("cut norm", partial(cut_norm, first)), ("cut distance", partial(cut_distance, first, second))):
        low, high = job().bounds
        rows.append((name, blocks, timing.best_time(job, repeats=2), high / low))
timing.print_table(["random kernels", "blocks", "time (s)", "upper / lower bound"], rows)
