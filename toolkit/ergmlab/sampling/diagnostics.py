"""Effective sample size and split R-hat. Traces are arrays [chains, draws, statistics]."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.sampling.sampler import Draws, Kept

SHORTEST_CHECKED_CHAIN = 8
_FIRST_LAGS = 16


@dataclass(frozen=True)
class ChainDraws(Draws[Kept]):
    """Draws with the largest R-hat of the watched statistics, if the chains are long enough to have one."""

    rhat: float | None = None


def effective_sample_size(traces: Floats) -> Floats:
    """Return each statistic's effective sample size, by Geyer's initial monotone sequence over split chains.

    Disagreement between chains lowers it. It is at most the number of draws, and 1 for a statistic that never varies.

    Examples
    --------
    >>> import numpy as np
    >>> from ergmlab.sampling.diagnostics import effective_sample_size
    >>> noise = np.random.default_rng(0).normal(size=(4, 500, 1))
    >>> round(effective_sample_size(np.repeat(noise, 10, axis=1))[0], -3)
    np.float64(2000.0)
    """
    size = traces.shape[0] * traces.shape[1]
    return np.array([size / min(size, max(1.0, _autocorrelation_time(halves))) for halves in _halves(traces)])


def split_rhat(traces: Floats) -> Floats:
    """Return the potential scale reduction: near 1 if the chains agree, and +inf if they are stuck apart."""
    found = []
    for halves in _halves(traces):
        within, pooled = _variances(halves)
        found.append(np.sqrt(pooled / within) if within > 0 else np.inf if pooled > 0 else 1.0)
    return np.array(found)


def _halves(traces: Floats) -> list[Floats]:
    """Split each chain in two, and scale each statistic so that no square overflows. Chains need four draws."""
    length = traces.shape[1] // 2
    found = []
    for values in np.moveaxis(traces[:, -2 * length :], 2, 0):
        halves = (values - values[0, 0]).reshape(-1, length)
        found.append(halves / (np.abs(halves).max() or 1))
    return found


def _variances(halves: Floats) -> tuple[float, float]:
    """Return the variance within chains, and the pooled one, which adds that between them."""
    within = float(halves.var(axis=1, ddof=1).mean())
    return within, within * (1 - 1 / halves.shape[1]) + float(halves.mean(axis=1).var(ddof=1))


def _autocorrelation_time(halves: Floats) -> float:
    """Sum the autocorrelations in pairs of lags. The true sums are positive and falling, so the rest is noise."""
    within, pooled = _variances(halves)
    if pooled == 0:
        return np.inf
    length = halves.shape[1]
    centred = halves - halves.mean(axis=1, keepdims=True)

    def pair_sums(products: Floats) -> Floats:
        correlations = 1 - (within - products / (halves.size - len(halves))) / pooled
        return correlations[: len(correlations) // 2 * 2].reshape(-1, 2).sum(axis=1)

    # Thinned chains need a few lags only, which cost less than a transform.
    lags = range(min(_FIRST_LAGS, length))
    pairs = pair_sums(np.array([np.einsum("ct,ct->", centred[:, lag:], centred[:, : length - lag]) for lag in lags]))
    if pairs.min() > 0 and length > _FIRST_LAGS:
        size = 1 << (2 * length - 1).bit_length()
        pairs = pair_sums(np.fft.irfft((np.abs(np.fft.rfft(centred, size)) ** 2).sum(axis=0))[:length])
    return float(2 * np.minimum.accumulate(np.maximum(pairs, 0)).sum() - 1)
