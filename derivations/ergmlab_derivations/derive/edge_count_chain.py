"""A model that is solved at every size: fair coins, with the motifs of one edge and of two disjoint edges.

The second density is t(edge)^2, so a graph's weight depends only on its number of edges. That number has an exact law,
and moves as a birth-death chain when the Gibbs sampler redraws one pair at a time.
"""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from ergmlab._base.arrays import Floats

Beta = tuple[float, float]
"""The coefficients of the two densities."""


@cache
def _log_steps(beta: Beta, n: int) -> tuple[Floats, Floats]:
    """Return the logs of the chances that a step goes from k edges to k + 1, and from k + 1 to k."""
    pairs = math.comb(n, 2)
    edges = np.arange(pairs)
    gain = 2 * beta[0] + 4 * beta[1] * (2 * edges + 1) / n**2  # what one more edge adds to n^2 T
    up = np.log((pairs - edges) / pairs) - np.logaddexp(0, -gain)
    down = np.log((edges + 1) / pairs) - np.logaddexp(0, gain)
    return up, down


@cache
def log_law(beta: Beta, n: int) -> Floats:
    """Return the log of the chance of each number of edges, by detailed balance."""
    up, down = _log_steps(beta, n)
    weights = np.append(0, np.cumsum(up - down))
    return weights - np.logaddexp.reduce(weights)


def mean_density(beta: Beta, n: int) -> float:
    law = np.exp(log_law(beta, n))
    return float(law @ np.linspace(0, 1, len(law)))


def log_chance_of_straying(beta: Beta, n: int, centre: float, distance: float) -> float:
    """Return the log of the chance that the share of pairs with an edge is at least `distance` from `centre`."""
    law = log_law(beta, n)
    is_far = np.abs(np.linspace(0, 1, len(law)) - centre) >= distance
    return float(np.logaddexp.reduce(law[is_far]))


def log_filling_time(beta: Beta, n: int) -> float:
    """Return the log of the mean number of steps from the empty graph to 3/4 of all edges."""
    law = log_law(beta, n)[:-1]
    up, _ = _log_steps(beta, n)
    # The mean wait to go from k to k + 1 is P(at most k) / (P(k) up(k)).
    waits = np.logaddexp.accumulate(law) - law - up
    return float(np.logaddexp.reduce(waits[: math.ceil(0.75 * len(up))]))


def log_mixing_floor(beta: Beta, n: int) -> float:
    """Return the log of the bottleneck bound on the mixing time of any chain that changes one edge at a time."""
    law = log_law(beta, n)
    at_most = np.logaddexp.accumulate(law)[:-1]
    above = np.logaddexp.accumulate(law[::-1])[-2::-1]
    # To leave the lighter side of k, the chain must pass through k edges.
    return float((np.minimum(at_most, above) - law[:-1]).max()) - math.log(4)
