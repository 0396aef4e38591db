"""Small graphs by brute force: every graph of a size, every map of a motif, and the edge-triangle model's law."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from ergmlab._base.arrays import Floats, Integers

Edges = Iterable[tuple[int, int]]
Beta = tuple[float, float]
"""The coefficients of the edge and triangle densities."""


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


def edge_and_triangle_densities(graphs: Floats) -> Floats:
    """Return the two homomorphism densities of each graph, as [graphs, 2]."""
    n = graphs.shape[1]
    return edges_and_triangles(graphs) * [2 / n**2, 6 / n**3]


def graph_chances(graphs: Floats, beta: Beta | Floats) -> Floats:
    """Return the chance of each of these graphs, in proportion to exp(n^2 beta . t)."""
    weights = np.exp(graphs.shape[1] ** 2 * edge_and_triangle_densities(graphs) @ beta)
    return weights / weights.sum()


def independent_edges(p: float) -> Beta:
    """Return the coefficients of G(n, p)."""
    return math.log(p / (1 - p)) / 2, 0.0


def triangle_law(n_vertices: int, p: float) -> tuple[Floats, Floats]:
    """Return the values of the triangle count in G(n, p), and their chances."""
    graphs = all_graphs(n_vertices)
    values, positions = np.unique(edges_and_triangles(graphs)[:, 1], return_inverse=True)
    return values, np.bincount(positions, graph_chances(graphs, independent_edges(p))).astype(float)


def mean_densities_of_uniform_weights(beta: Beta) -> Floats:
    """Return the mean edge and triangle densities on 3 vertices with weights in [0, 1], by Gauss-Legendre's rule."""
    nodes, masses = np.polynomial.legendre.leggauss(12)  # exact to rounding, as the integrand is entire and gentle
    graphs = to_matrices(np.array(list(itertools.product((nodes + 1) / 2, repeat=3))), 3)
    weights = np.prod(list(itertools.product(masses, repeat=3)), axis=1) * graph_chances(graphs, beta)
    return np.average(edge_and_triangle_densities(graphs), axis=0, weights=weights)


def sum_over_maps(edges: Edges, n_vertices: int, matrix: Floats, *, injective: bool = False) -> float:
    """Add up the product of a motif's edge weights over the maps of its `n_vertices` into a graph."""
    targets = range(len(matrix))
    maps = itertools.permutations(targets, n_vertices) if injective else itertools.product(targets, repeat=n_vertices)
    return math.fsum(math.prod(matrix[image[i], image[j]] for i, j in edges) for image in maps)
