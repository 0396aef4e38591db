"""The edge-triangle model's limit, by scans and grids.

On the constant graphon u the objective is L(u) = beta_1 u + beta_2 u^3 - I(u)/2, with I(u) = u log u + (1-u) log(1-u).
Its stationary points are the fixed points of the mean-field map.
"""

from __future__ import annotations

import itertools
from typing import TypeVar

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr

from ergmlab._base.arrays import Floats
from ergmlab_derivations.derive.small_graphs import Beta

_Density = TypeVar("_Density", float, Floats)


def entropy(u: _Density) -> _Density:
    """Return -I(u)."""
    return entr(u) + entr(1 - u)


def objective(beta: Beta, u: float) -> float:
    return beta[0] * u + beta[1] * u**3 + entropy(u) / 2


def mean_field_map(beta: Beta, u: complex) -> complex:
    """Return the chance that an edge is on, given that every other is on with chance u."""
    return 1 / (1 + np.exp(-2 * (beta[0] + 3 * beta[1] * u**2)))


def fixed_points(beta: Beta) -> list[tuple[float, float]]:
    """Return each fixed point of the map, in increasing order, with the map's slope there."""

    def excess(u: float) -> float:
        return mean_field_map(beta, u).real - u

    cells = itertools.pairwise(np.linspace(0, 1, 200))
    roots = [brentq(excess, low, high, xtol=1e-15) for low, high in cells if (excess(low) > 0) != (excess(high) > 0)]
    step = 1e-30  # an imaginary step gives the slope with no cancellation
    return [(root, mean_field_map(beta, root + step * 1j).imag / step) for root in roots]


def best_constant(beta: Beta) -> float:
    """Return the maximum of L."""
    return max(objective(beta, u) for u, _ in fixed_points(beta))


def best_two_blocks(beta: Beta, grid_size: int) -> float:
    """Return the greatest T - I/2 among graphons with two equal blocks and values on a grid."""
    first, between, second = np.meshgrid(*[np.linspace(0, 1, grid_size)] * 3, sparse=True)
    edge = (first + 2 * between + second) / 4
    triangle = (first**3 + second**3 + 3 * between**2 * (first + second)) / 8
    mean_entropy = (entropy(first) + 2 * entropy(between) + entropy(second)) / 4
    return float((beta[0] * edge + beta[1] * triangle + mean_entropy / 2).max())


def jump(beta1: float, bracket: tuple[float, float]) -> tuple[float, float, float]:
    """Return the beta_2 at which two maxima of L tie, and both maximisers. L must have two all along the bracket."""

    def maximisers(beta2: float) -> tuple[float, float]:
        low, _minimum, high = (u for u, _ in fixed_points((beta1, beta2)))
        return low, high

    def gap(beta2: float) -> float:
        low, high = maximisers(beta2)
        return objective((beta1, beta2), high) - objective((beta1, beta2), low)

    beta2 = brentq(gap, *bracket, xtol=1e-14)
    return beta2, *maximisers(beta2)
