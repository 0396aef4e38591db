"""The result of a goodness-of-fit or two-sample test."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.result import Bounds, Result, show
from ergmlab.inference.testing.calibration import Alternative, Statistic

CONFIDENCE = 0.95
INDEPENDENCE = "The test takes the graphs as independent."


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Outcome(Result):
    """What both tests report.

    Attributes
    ----------
    statistic : float
        The raw multiplier, which may be infinite, or the mean; for two samples, the first's less the second's.
    pvalue : float or None
        Never 0. None where no valid p-value exists; `basis` then gives the reason.
    method, basis : str
        The calibration's name, and a sentence on what it rests on.
    stderr, n_resamples, seed
        The Monte Carlo error of the p-value, the replicates behind it and the seed, if it was simulated.
    bounds : pair of float or None
        An enclosure of an exact p-value. `pvalue` is its upper end.
    effect_size : float
        The mean count less the null's, or the first mean less the second.
    confidence_interval : pair of float
        An approximate 95% interval for the effect. It does not use the null, so it can disagree with the p-value.
    """

    statistic: float
    pvalue: float | None
    method: str
    basis: str
    stderr: float | None
    bounds: tuple[float, float] | None
    n_resamples: int | None
    seed: int | None
    alternative: Alternative
    statistic_name: Statistic
    quantity: str
    effect_size: float
    confidence_interval: tuple[float, float]
    notes: tuple[str, ...]

    def _verdict_rows(self, labels: dict[str, str], why_infinite: str) -> list[tuple[str, object]]:
        low, high = self.confidence_interval
        statistic = show(self.statistic) + (f" ({why_infinite})" if math.isinf(self.statistic) else "")
        return [
            ("effect", f"{self.effect_size:.7g}, approximate {CONFIDENCE:.0%} interval {low:.6g} to {high:.6g}"),
            ("statistic", f"{labels[self.statistic_name]} = {statistic}"),
            ("alternative", self.alternative + " (twice the smaller tail)" * (self.alternative == "two-sided")),
            ("p-value", self._pvalue_text()),
            ("method", f"{self.method}: {self.basis}"),
            *(("note", note) for note in self.notes),
        ]

    def _pvalue_text(self) -> str:
        if self.pvalue is None:
            return "none"
        if self.stderr is not None:
            seed = "" if self.seed is None else f", seed {self.seed}"
            return f"{self.pvalue:.4g} (Monte Carlo error {self.stderr:.2g}, {self.n_resamples:,} resamples{seed})"
        if self.bounds is not None and self.bounds[0] < self.bounds[1] * (1 - 1e-7):
            return f"{self.pvalue:.6g}, the upper end of {Bounds(*self.bounds)}"
        return f"{self.pvalue:.6g}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GoodnessOfFit(Outcome):
    """An `Outcome` for one sample. `weights` move its mean to h0; None if h0 is outside its range."""

    null: str
    h0: float
    n_samples: int
    mean: float
    weights: NDArray[np.float64] | None

    def _title(self) -> str:
        return f"Goodness of fit to {self.null}"

    def _rows(self) -> list[tuple[str, object]]:
        place = "outside the range of the data" if self.weights is None else "on the boundary of the data's range"
        side = "below" if self.statistic > 0 else "above"
        return [
            ("sample size", self.n_samples),
            (f"mean {self.quantity}", self.mean),
            ("null mean h0", self.h0),
            *self._verdict_rows(
                {"multiplier": "raw multiplier", "mean": "mean"}, f"h0 is {place}: no value lies {side} it"
            ),
        ]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TwoSample(Outcome):
    """An `Outcome` for two samples. `weights` move each to the pooled mean; None where that is outside its range."""

    n_samples: tuple[int, int]
    means: tuple[float, float]
    weights: tuple[NDArray[np.float64] | None, NDArray[np.float64] | None]
    groups: tuple[str, str] = ("first sample", "second sample")

    def _title(self) -> str:
        return f"Two-sample test: {self.groups[0]} against {self.groups[1]}"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("sample sizes", self.n_samples),
            (f"mean {self.quantity}", self.means),
            *self._verdict_rows(
                {"multiplier": "difference of raw multipliers", "mean": "difference of means"},
                "a sample lies wholly on one side of the pooled mean",
            ),
        ]
