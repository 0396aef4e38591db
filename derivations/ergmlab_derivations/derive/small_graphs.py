"""Small graphs by brute force: every graph of a size, every map of a motif, and an ERGM's law."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arrays import Floats, Integers

Edges = Iterable[tuple[int, int]]
Beta = tuple[float, float]
"""The coefficients of the edge and triangle densities."""
EDGE_AND_TRIANGLE = ("edge", "triangle")


def to_matrices(weights: Floats, n_vertices: int) -> Floats:
    """Return a symmetric matrix for each row of weights, which lists the pairs 01, 02, ..., 12, ... in order."""
    rows, columns = np.triu_indices(n_vertices, 1)
    upper = np.zeros((len(weights), n_vertices, n_vertices))
    upper[:, rows, columns] = weights
    return upper + upper.transpose(0, 2, 1)


@cache
def all_graphs(n_vertices: int) -> Floats:
    """Return every graph's matrix. The pairs of graph i are the binary digits of i, with the pair 01 first."""
    pairs = itertools.product((0.0, 1.0), repeat=math.comb(n_vertices, 2))
    return to_matrices(np.array(list(pairs)), n_vertices)


def graph_numbers(graphs: Floats) -> Integers:
    """Return the place of each graph in `all_graphs`."""
    rows, columns = np.triu_indices(graphs.shape[1], 1)
    digits = graphs[:, rows, columns].astype(np.int64)
    return digits @ 2 ** np.arange(len(rows))[::-1]


def edges_and_triangles(graphs: Floats) -> Floats:
    """Return the two counts of each graph, as [graphs, 2]. A triangle is six closed walks of length 3."""
    walks = np.trace(graphs @ graphs @ graphs, axis1=1, axis2=2)
    return np.column_stack([graphs.sum(axis=(1, 2)) / 2, walks / 6])


def densities(graphs: Floats, motifs: Iterable[str] = EDGE_AND_TRIANGLE) -> Floats:
    """Return homomorphism densities as [graphs, motifs], from powers of each matrix. Weights may be any numbers."""
    step = graphs / graphs.shape[1]
    two_steps = step @ step
    known = {
        "edge": step.sum(axis=2).mean(axis=1),
        "star2": two_steps.sum(axis=2).mean(axis=1),
        "triangle": (two_steps * step).sum(axis=(1, 2)),
        "C4": (two_steps**2).sum(axis=(1, 2)),
    }
    return np.column_stack([known[motif] for motif in motifs])


def graph_chances(graphs: Floats, beta: ArrayLike, motifs: Iterable[str] = EDGE_AND_TRIANGLE) -> Floats:
    """Return the chance of each of these graphs, in proportion to exp(n^2 beta . t)."""
    weights = np.exp(graphs.shape[1] ** 2 * densities(graphs, motifs) @ np.asarray(beta))
    return weights / weights.sum()


def independent_edges(p: float) -> Beta:
    """Return the coefficients of G(n, p)."""
    return math.log(p / (1 - p)) / 2, 0.0


def triangle_law(n_vertices: int, p: float) -> tuple[Floats, Floats]:
    """Return the values of the triangle count in G(n, p), and their chances."""
    graphs = all_graphs(n_vertices)
    values, positions = np.unique(edges_and_triangles(graphs)[:, 1], return_inverse=True)
    return values, np.bincount(positions, graph_chances(graphs, independent_edges(p))).astype(float)


def mean_densities_of_uniform_weights(terms: dict[str, float]) -> Floats:
    """Return the mean of each of a model's densities on 3 vertices with weights in [0, 1], by Gauss-Legendre's rule."""
    nodes, masses = np.polynomial.legendre.leggauss(12)  # far finer than any simulation, as the integrand is smooth
    graphs = to_matrices(np.array(list(itertools.product((nodes + 1) / 2, repeat=3))), 3)
    cell_masses = np.prod(list(itertools.product(masses, repeat=3)), axis=1)
    weights = cell_masses * graph_chances(graphs, list(terms.values()), terms)
    return np.average(densities(graphs, terms), axis=0, weights=weights)


def sum_over_maps(edges: Edges, n_vertices: int, matrix: Floats, *, injective: bool = False) -> float:
    """Add up the product of a motif's edge weights over the maps of its `n_vertices` into a graph."""
    targets = range(len(matrix))
    maps = itertools.permutations(targets, n_vertices) if injective else itertools.product(targets, repeat=n_vertices)
    return math.fsum(math.prod(matrix[image[i], image[j]] for i, j in edges) for image in maps)
