"""psi_n = log Z_n / n^2, and bounds on it, at finite n and without any variational formula."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import gammaln, logsumexp

import ergmlab as el
from ergmlab._base.arrays import Floats


def series_in_inverse_size(values: Mapping[int, float]) -> Floats:
    """Return the coefficients of the polynomial in 1/n through values at sizes n. The first extrapolates the limit."""
    inverse_sizes = 1 / np.array(list(values))
    return np.polynomial.polynomial.polyfit(inverse_sizes, list(values.values()), len(values) - 1).astype(float)


def enumerated_expansion(model: el.ERGM, largest: int = 7) -> tuple[float, float]:
    """Return psi and a in psi_n = psi + a/n + ..., from the library's sums over all graphs up to a size."""
    values = {n: el.log_partition(model.with_vertices(n)) / n**2 for n in range(2, largest + 1)}
    psi, a, *_ = series_in_inverse_size(values)
    return float(psi), float(a)


def disjoint_edges_psi(edge: float, pair: float, n: int) -> float:
    """Return psi_n for fair coins with the edge and two disjoint edges, whose density is t(edge)^2."""
    pairs = math.comb(n, 2)
    count = np.arange(pairs + 1)
    log_chances = gammaln(pairs + 1) - gammaln(count + 1) - gammaln(pairs - count + 1) - pairs * math.log(2)
    density = 2 * count / n**2
    return float(logsumexp(log_chances + n**2 * (edge * density + pair * density**2))) / n**2


def two_star_ceiling(values: Floats, masses: Floats, edge: float, star: float, n: int) -> float:
    """Return an upper bound on psi_n of the edge-two-star model, for weights on evenly spaced `values`.

    Each edge lies in two stars, so Finner's inequality gives log E exp(2n P(S/n)) / (2n), where S is the sum of the
    n - 1 weights at one vertex and P(u) = edge u + star u^2.
    """
    law = np.ones(1)
    for _ in range(n - 1):
        law = np.convolve(law, masses / masses.sum())
    degree = np.linspace(values[0], values[-1], len(law)) * (n - 1) / n
    exponents = 2 * n * (edge * degree + star * degree**2)
    occurs = law > 0  # the far tails underflow
    return float(logsumexp(exponents[occurs] + np.log(law[occurs]))) / (2 * n)


def quartic_truncation_rate(level: int) -> float:
    """Bound the left side of (3.22), divided by the level of the clipping, at beta = (1/2, 1/2) and epsilon = 1/10.

    This is Chernoff's bound, with the level as its multiplier m. With g the part of a weight x that is clipped off,
    m |T(x) - T(x clipped)| is at most the mean of (m |g| + x^2 + m^2 g^2) / 2.
    """
    x = np.arange(-200 * level, 200 * level + 1) / 50  # to four times the level, where the integrand has long died
    clipped_off = np.maximum(np.abs(x) - level, 0)
    exponent = x + 2 * x**2 + level * clipped_off + (level * clipped_off) ** 2
    log_mean = logsumexp(exponent - x**4) - logsumexp(-(x**4))
    return float(log_mean / 2 - level / 10) / level
