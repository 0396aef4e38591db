"""Vector multipliers of many samples at once, in floats, and the order in which a test ranks those samples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.inference.testing.calibration import Statistic

PILOT_SEED = 0x9E3779B97F4A7C15
"""A pilot run fixes the ranking. It has its own seed, so that the ranking does not change with the caller's."""

_MOST_INFINITE = 0.05
_NEGLIGIBLE, _TIE = 1e-13, 1e-8
_CACHED_VALUES, _MOST_STEPS = 1 << 16, 200


def pilot_samples(n_graphs: int) -> int:
    """Return how many samples of this size a pilot draws."""
    return min(max(200_000 // n_graphs, 20), 200)


def batch_roots(h: Floats) -> Floats:
    """Return the shortest root of sum h exp(-lambda . h) for each sample ``h[i]`` of shape [n, k], or NaN if none.

    A sample whose hull holds 0 by less than about 1e-12 of its spread counts as having none.

    Examples
    --------
    >>> batch_roots(np.array([[[-1.0], [-1], [1]], [[0], [1], [2]]])).round(6)
    array([[-0.346574],
           [      nan]])
    """
    roots = []
    for part in np.array_split(h, min(len(h), h.size // _CACHED_VALUES + 1)):
        basis = _unit_basis(part)
        roots.append((_newton(basis @ part.mT) @ basis)[:, 0])
    return np.concatenate(roots)


def one_sample_statistics(h: Floats, statistic: Statistic) -> Floats:
    """Return Q = n lambda' S lambda, or Hotelling's T^2, for each sample of offsets from h0. Either may be +inf."""
    n = h.shape[1]
    lengths = np.sqrt(np.einsum("bnk,bnk->bk", h, h))
    h = h / np.where(lengths > 0, lengths, 1)[:, None]
    if statistic == "mean":
        unit = _unit_basis(h) @ h.mT
        fitted = (unit.mean(axis=2)[:, None] @ unit)[:, 0]
        return hotelling((fitted**2).mean(axis=1), ((1 - fitted) ** 2).mean(axis=1), n - 1)
    exponents = h @ batch_roots(h)[..., None]
    return np.nan_to_num(exponents.var(axis=(1, 2)) * n * n / max(n - 1, 1), nan=np.inf)


def hotelling(explained: Floats, left: Floats, freedom: int) -> Floats:
    """Return T^2 from the shares of a sum of squares that a regression on the counts explains and leaves."""
    return np.divide(freedom * explained, left, out=np.full(len(left), np.inf), where=left > 10 * _NEGLIGIBLE)


@dataclass(frozen=True)
class Ranking:
    """Ranks samples by a statistic, and those where it is infinite by the distance of their mean.

    No finite statistic can be rarer than the infinite ones. If those are common, as with few graphs or a rare motif,
    the statistic could hardly reject, so the distance ranks every sample.
    """

    statistics: Callable[[NDArray[Any]], Floats]
    distances: Callable[[NDArray[Any]], Floats]
    infinite_share: float = 0.0

    def tails(self, observed: NDArray[Any]) -> Callable[[NDArray[Any]], NDArray[np.bool_]]:
        """Return the function that marks the samples at least as extreme as `observed`, as a calibration takes it."""
        value, distance = (score(observed[None])[0] * (1 - _TIE) - _TIE for score in (self.statistics, self.distances))

        def at_least(samples: NDArray[Any]) -> NDArray[np.bool_]:
            if self.infinite_share > _MOST_INFINITE:
                extreme = self.distances(samples) >= distance
            elif np.isinf(value):
                extreme = self.distances(samples) >= distance
                if extreme.any():
                    extreme[extreme] = np.isinf(self.statistics(samples[extreme]))
            else:
                extreme = self.statistics(samples) >= value
            return np.array([extreme, extreme])

        return at_least

    def after_pilot(self, samples: NDArray[Any]) -> Ranking:
        return Ranking(self.statistics, self.distances, float(np.isinf(self.statistics(samples)).mean()))

    @property
    def notes(self) -> tuple[str, ...]:
        if self.infinite_share <= _MOST_INFINITE:
            return ()
        return (
            f"Under the null the statistic is infinite in about {self.infinite_share:.0%} of samples, so the p-value "
            "ranks samples by the Mahalanobis distance of their mean.",
        )


def _unit_basis(h: Floats) -> Floats:
    """Return, in rows, the principal axes of each sample, scaled to give it unit second moments; or 0 if it is flat."""
    spreads, axes = np.linalg.eigh(h.mT @ h / h.shape[1])
    spreads[spreads <= _NEGLIGIBLE * spreads[:, -1:]] = np.inf
    return axes.mT / np.sqrt(spreads)[..., None]


def _newton(z: Floats) -> Floats:
    """Minimise sum exp(-lambda . z) for samples of shape [k, n]. Each drops out as soon as its fate is clear."""
    size, k, n = z.shape
    roots, active = np.full((size, 1, k), np.nan), np.arange(size)
    lam, exponents = np.zeros((size, 1, k)), np.zeros((size, 1, n))
    step = gradient = z.mean(axis=2)[:, None]
    for _ in range(_MOST_STEPS):
        change = step @ z
        fall, rise = change.max(axis=(1, 2)), np.maximum(-change.min(axis=(1, 2)), 1e-300)
        # This shortening makes the sum fall at every step, with no line search.
        length = np.where(rise < 0.5, 1, np.log1p(rise) / rise)[:, None, None]
        lam += length * step
        exponents -= length * change
        settled = np.maximum(fall, rise) < 1e-6
        roots[active[settled]] = lam[settled]
        # Outside the hull every exponent turns negative. On its boundary the steps stay long and gain nothing.
        stalled = (fall > 0.5) & ((step * gradient).sum(axis=(1, 2)) < _NEGLIGIBLE)
        going = ~(settled | stalled | (exponents.max(axis=(1, 2)) < -1e-6))
        if not going.all():
            active, z, lam, exponents = active[going], z[going], lam[going], exponents[going]
        if not len(active):
            break
        weights = np.exp(exponents)
        weights /= weights.sum(axis=2, keepdims=True)
        gradient, hessian = weights @ z.mT, (z * weights) @ z.mT
        hessian += np.eye(k) * 1e-15 * (1 + np.trace(hessian, axis1=1, axis2=2))[:, None, None]
        step = np.linalg.solve(hessian, gradient.mT).mT
    return roots
