"""What the Markov chains on simple graphs and on weighted graphs have in common."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab.graphs.motifs import Motif
from ergmlab.measures.base import Measure
from ergmlab.sampling.batches import BitBatch, WeightBatch
from ergmlab.sampling.jobs import Job

States = NDArray[Any]
"""Graphs along the first axis, in the form that a `Dynamics` works on."""

_BATCH_BYTES = 1 << 21
_BATCH_SECONDS = 0.05


class Dynamics:
    """Single-pair updates for given motifs, size and base. The coefficients come with each call, as floats.

    Attributes
    ----------
    description : str
    sweep_seconds : float
        A rough time for one update of every pair. It depends on the model alone, never on the machine.
    state_bytes : int
    """

    description: str
    sweep_seconds: float
    state_bytes: int

    def __init__(self, motifs: tuple[Motif, ...], n: int, base: Measure | None) -> None:
        self.motifs, self.n, self.base = motifs, n, base
        self.n_pairs = math.comb(n, 2)

    def batch_size(self, n_sweeps: float) -> int:
        """Return how many graphs to hold at once, if each takes `n_sweeps` to make."""
        return max(1, int(min(_BATCH_BYTES / self.state_bytes, _BATCH_SECONDS / (n_sweeps * self.sweep_seconds))))

    def states(self, matrices: NDArray[Any]) -> States:
        """Return new states from adjacency matrices [graphs, n, n]."""
        raise NotImplementedError

    def batch(self, states: States) -> BitBatch | WeightBatch:
        raise NotImplementedError

    def advance(
        self, states: States, beta: Floats, tilts: Sequence[float], n_records: int, thin: int, job: Job
    ) -> tuple[States, int]:
        """Move the states on in place. Return copies [states, n_records] taken every `thin` sweeps, and the moves made.

        Metropolis steps propose from the base at about the `tilts`, which affect speed alone.
        """
        raise NotImplementedError

    def independent(self, tilts: Floats, job: Job) -> States:
        """Return, for each tilt, a graph whose weights are independent draws from the base at that tilt."""
        raise NotImplementedError

    def mirrored(self, states: States) -> tuple[States, Floats] | None:
        """Reflect every weight in the middle of the support, if there is one. Give the base's log ratios too."""
        raise NotImplementedError

    def coupling_obstacle(self, beta: Floats) -> str | None:
        """Say why `bounds` does not apply, if it does not."""
        raise NotImplementedError

    def bounds(self, beta: Floats, keys: NDArray[np.uint64], n_sweeps: int, job: Job) -> States:
        """Return a lower and an upper bound [keys, 2] at time 0 on every chain that started `n_sweeps` before."""
        raise NotImplementedError

    def conditionals(self, matrix: Floats) -> Floats:
        """Return c[pair, k, m]: as a function of the weight x of one pair i < j, n^2 t(H_k) is const + sum c x^(m+1).

        On simple graphs the last axis has length 1, and holds the change statistics.
        """
        raise NotImplementedError
