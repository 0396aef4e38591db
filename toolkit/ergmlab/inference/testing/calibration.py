"""From replicates of a statistic to a p-value."""

from __future__ import annotations

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ergmlab._base import progress
from ergmlab._base.arguments import Seed, to_generator, to_integer
from ergmlab.errors import LimitError
from ergmlab.inference.maxent.multiplier import multiplier

Alternative = Literal["two-sided", "greater", "less"]
Statistic = Literal["multiplier", "mean"]

BATCH_VALUES = 1 << 21
MAX_RESAMPLES = 10**9
_ROUNDING = 1e-14
_CHEAP_WORK, _BEARABLE_WORK = 1e8, 3e9


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """A p-value and its standing. With no p-value, `basis` gives the reason."""

    pvalue: float | None
    method: str
    basis: str
    stderr: float | None = None
    bounds: tuple[float, float] | None = None
    n_resamples: int | None = None


@dataclass(frozen=True)
class Scores:
    """The multipliers of some samples, and their totals, which also order those that tie at infinity."""

    multipliers: NDArray[np.float64]
    totals: NDArray[np.float64]

    @classmethod
    def of(cls, samples: NDArray[Any], h0: Fraction, statistic: Statistic = "multiplier") -> Scores:
        """Score each row. Totals are taken less a constant near n h0, so that large counts keep their last digits."""
        shift = math.floor(h0)
        totals = (samples - (shift if abs(shift) < 2**62 or samples.dtype == object else float(shift))).sum(
            axis=1, dtype=float
        )
        if statistic == "mean":
            return cls(totals, totals)
        # A value that was rounded to a float must still tie with h0.
        return cls(multiplier(samples, Fraction(float(h0)) if samples.dtype.kind == "f" else h0), totals)

    def tails(self, observed: Scores, statistic: Statistic, size: float, n_values: int) -> NDArray[np.bool_]:
        """Return two rows: which samples are at least as high as `observed`, and which at least as low.

        Rounding must not break a tie, so whatever is within the rounding error of `n_values` values of magnitude
        `size` counts on both sides. Totals that are exact need no such slack: give 0 for `n_values`.
        """
        gap, slack = self.totals - observed.totals[0], _ROUNDING * size * n_values
        by_total = np.array([gap >= -slack, gap <= slack])
        if statistic == "mean":
            return by_total
        root = observed.multipliers[0]
        if np.isinf(root):
            return np.where(self.multipliers == root, by_total, [self.multipliers > root, self.multipliers < root])
        slack = _ROUNDING * (100 * abs(root) + 1 / size)
        return np.array([self.multipliers >= root - slack, self.multipliers <= root + slack])


def seeded(rng: Seed) -> tuple[np.random.Generator, int | None]:
    """Return a generator and, unless the caller gave a generator, the seed that repeats it."""
    seed = secrets.randbits(32) if rng is None else rng
    return to_generator(seed), int(seed) if isinstance(seed, int | np.integer) else None


def resample_count(n_resamples: int | None, work_each: float) -> int:
    """Return the Monte Carlo effort. The default depends on the size of the job alone, so a seed repeats exactly."""
    if n_resamples is not None:
        if (wanted := to_integer(n_resamples, "n_resamples", minimum=1)) > MAX_RESAMPLES:
            raise LimitError(f"n_resamples is past the limit of {MAX_RESAMPLES:,}; ask for fewer")
        return wanted
    if 9999 * work_each <= _CHEAP_WORK:
        return 9999
    return 999 if 999 * work_each <= _BEARABLE_WORK else 199


def choose_tail(greater: float, less: float, alternative: Alternative) -> tuple[float, int]:
    """Return the tail that a p-value rests on, and the factor to apply to it."""
    return {"greater": (greater, 1), "less": (less, 1), "two-sided": (min(greater, less), 2)}[alternative]


def monte_carlo(
    replicate: Callable[[int], NDArray[np.bool_]],
    n_resamples: int,
    values_each: int,
    alternative: Alternative,
    method: str,
    basis: str,
) -> Calibration:
    """Calibrate by `replicate(k)`, which returns `Scores.tails` for k new samples of `values_each` values."""
    extreme = np.zeros(2, dtype=np.int64)
    per_batch = max(1, BATCH_VALUES // values_each)
    with progress.task("Resampling", n_resamples) as advance:
        for done in range(0, n_resamples, per_batch):
            size = min(per_batch, n_resamples - done)
            extreme += replicate(size).sum(axis=1)
            advance(size)
    # The observed sample counts as a replicate, which makes the level exact and the p-value positive.
    greater, less = ((extreme + 1) / (n_resamples + 1)).tolist()
    tail, factor = choose_tail(greater, less, alternative)
    stderr = factor * math.sqrt(tail * (1 - tail) / n_resamples)
    return Calibration(
        pvalue=min(1.0, factor * tail),
        stderr=max(stderr, factor / (n_resamples + 1)),
        n_resamples=n_resamples,
        method=method,
        basis=basis,
    )
