"""Exact draws that need no chain: independent pairs, and the Gaussian edge-two-star model."""

from __future__ import annotations

import math

import numpy as np

from ergmlab._base.arguments import to_fraction
from ergmlab._base.arrays import Floats
from ergmlab.graphs.motifs import EDGE, TWO_STAR
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Normal
from ergmlab.sampling.batches import Batch, EdgeBatch, WeightBatch, to_matrices
from ergmlab.sampling.jobs import Job
from ergmlab.sampling.sampler import Sampler, Target
from ergmlab.sampling.steps import is_gaussian, is_simple, require_dense_size
from ergmlab.sampling.tilts import log_odds, tilted_draws

_SPARSE_BATCH = 1 << 19
_DENSE_BATCH = 1 << 18


class EdgeSampler(Sampler):
    """G(n, p)."""

    method, description = "direct", "exact independent draws, with independent edges"

    def __init__(self, n: int, p: float) -> None:
        self._n, self._p = n, p
        edges = math.comb(n, 2) * p
        self.seconds, self.stored_bytes, self.working_bytes = 1e-8 * (n + edges), 16 + 8 * edges, 8 * edges
        self.batch_size = math.ceil(_SPARSE_BATCH / (n + edges))

    def _batch(self, size: int, job: Job) -> Batch:
        from ergmlab.sampling.erdos_renyi import draw_erdos_renyi

        return EdgeBatch(draw_erdos_renyi(self._n, self._p, size, job.rng))


class _DenseSampler(Sampler):
    method = "direct"

    def __init__(self, n: int) -> None:
        require_dense_size(n)
        self._n, self._n_pairs = n, math.comb(n, 2)
        self.seconds, self.stored_bytes, self.working_bytes = 2e-8 * n * n, 8 * n * n, 40 * n * n
        self.batch_size = math.ceil(_DENSE_BATCH / n**2)

    def _batch(self, size: int, job: Job) -> Batch:
        return WeightBatch(to_matrices(self._n, self._weights(size, job.rng)))

    def _weights(self, size: int, rng: np.random.Generator) -> Floats:
        raise NotImplementedError


class _TiltSampler(_DenseSampler):
    description = "exact independent draws, with independent weights from the tilted base"

    def __init__(self, n: int, base: Measure, tilt: float) -> None:
        super().__init__(n)
        self._base, self._tilt = base, tilt

    def _weights(self, size: int, rng: np.random.Generator) -> Floats:
        return tilted_draws(self._base, np.full(size, self._tilt), self._n_pairs, rng)


class _GaussianSampler(_DenseSampler):
    """The precision matrix has three eigenspaces: constants, sums a_i + a_j, and the rest. Scale noise in each."""

    description = "exact independent draws from the multivariate normal law"

    def __init__(self, target: Target, base: Normal) -> None:
        super().__init__(n := target.n)
        terms = dict(target.model.terms)
        edge, star, mean, variance = (
            to_fraction(value, "a parameter")
            for value in (terms.get(EDGE, 0), terms[TWO_STAR], base.mean, base.variance)
        )
        constant, additive = 1 - 4 * star * variance * (n - 1) / n, 1 - 2 * star * variance * (n - 2) / n
        self._mean, self._sd = float((mean + 2 * edge * variance) / constant), math.sqrt(variance)
        self._constant, self._additive = float(constant) ** -0.5, (float(additive) ** -0.5 - 1) / max(n - 2, 1)

    def _weights(self, size: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((size, self._n_pairs))
        noise -= (level := noise.mean(axis=1, keepdims=True))
        sums, (low, high) = self._additive * to_matrices(self._n, noise).sum(axis=1), np.triu_indices(self._n, 1)
        return self._mean + self._sd * (noise + sums[:, low] + sums[:, high] + self._constant * level)


def direct_sampler(target: Target) -> Sampler | None:
    base = target.model.base
    if target.has_independent_pairs:
        tilt = 2 * float(target.beta.sum())
        if base is None or is_simple(base) or target.n == 1:
            odds = tilt + (log_odds(base) if is_simple(base) else 0)
            return EdgeSampler(target.n, float(np.exp(-np.logaddexp(0, -odds))))
        return _TiltSampler(target.n, base, tilt)
    return (
        _GaussianSampler(target, base) if isinstance(base, Normal) and is_gaussian(target.model.motifs, base) else None
    )
