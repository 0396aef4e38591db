"""Estimates of the edge-triangle model from their definitions: the Monte Carlo proxy, the MLE and the MPLE."""

from __future__ import annotations

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab_derivations.derive.small_graphs import all_graphs, densities, graph_chances, graph_numbers

_NEWTON_STEPS = 30


def proxy_limit(beta: Floats, other: Floats, n_vertices: int = 5) -> float:
    """Return what the proxy of Section 5.2 tends to: the mean of exp(n^2 (other - beta) . t) under beta."""
    graphs = all_graphs(n_vertices)
    ratios = np.exp(n_vertices**2 * densities(graphs) @ (other - beta))
    return float(graph_chances(graphs, beta) @ ratios)


def log_likelihood(graph: Floats, beta: Floats) -> float:
    (number,) = graph_numbers(graph[None])
    return float(np.log(graph_chances(all_graphs(len(graph)), beta)[number]))


def maximum_likelihood(graph: Floats) -> Floats:
    """Return the beta at which the mean densities over all graphs are this graph's, by Newton's method."""
    graphs = all_graphs(len(graph))
    statistics = densities(graphs)
    (observed,) = densities(graph[None])
    beta = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = graph_chances(graphs, beta)
        slope_of_mean = len(graph) ** 2 * np.cov(statistics.T, aweights=chances, bias=True)
        beta += np.linalg.solve(slope_of_mean, observed - chances @ statistics)
    return beta


def maximum_pseudo_likelihood(graph: Floats) -> Floats:
    """Regress each pair on what its edge adds to n^2 t: 2 for the edge, and 6/n for each common neighbour."""
    pairs = np.triu_indices(len(graph), 1)
    common_neighbours = (graph @ graph)[pairs]
    changes = np.column_stack([np.full(len(common_neighbours), 2), 6 * common_neighbours / len(graph)])
    beta = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-changes @ beta))
        information = (changes.T * chances * (1 - chances)) @ changes
        beta += np.linalg.solve(information, changes.T @ (graph[pairs] - chances))
    return beta
