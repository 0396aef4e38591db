"""psi_n and bounds on it at finite n, reached without any variational formula."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

import ergmlab as el
from ergmlab_derivations.ledger.evidence import series_in_inverse_size

COIN = el.Bernoulli(Fraction(1, 2))
TWO_EDGES = "0-1,2-3"


def disjoint_edges_psi(edge: float, pair: float, n: int) -> float:
    """Return psi_n for fair coins with the edge and two disjoint edges, whose density is t(edge)^2."""
    from scipy.special import gammaln, logsumexp

    pairs = math.comb(n, 2)
    count = np.arange(pairs + 1)
    log_chances = gammaln(pairs + 1) - gammaln(count + 1) - gammaln(pairs - count + 1) - pairs * math.log(2)
    density = 2 * count / n**2
    return float(logsumexp(log_chances + n**2 * (edge * density + pair * density**2))) / n**2


def two_star_ceiling(
    values: NDArray[np.float64], masses: NDArray[np.float64], edge: float, star: float, n: int
) -> float:
    """Return Finner's bound log E exp(2n P(S/n)) / (2n) on psi_n, where S sums n - 1 weights on an even lattice."""
    from scipy.special import logsumexp

    law = np.ones(1)
    for _ in range(n - 1):
        law = np.convolve(law, masses / masses.sum())
    degree = np.linspace(values[0], values[-1], len(law)) * (n - 1) / n
    return float(logsumexp(2 * n * (edge * degree + star * degree**2)[law > 0] + np.log(law[law > 0]))) / (2 * n)


@cache
def enumerated_expansion(model: el.ERGM, largest: int = 7) -> tuple[float, float]:
    """Return psi and a, from the polynomial in 1/n through the exact psi_n at n = 2 to `largest`."""

    values = {n: el.log_partition(model.with_vertices(n)) / n**2 for n in range(2, largest + 1)}
    psi, a, *_ = series_in_inverse_size(values)
    return float(psi), float(a)
