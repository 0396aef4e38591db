"""The result of a test of several motifs, and its asymptotic p-value."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import Any

from ergmlab.inference.testing.calibration import Alternative, Calibration
from ergmlab.inference.testing.outcome import CONFIDENCE, Outcome


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class VectorOutcome(Outcome):
    """An `Outcome` for several motifs. For two samples, `n_samples`, `multiplier` and `weights` are pairs.

    Attributes
    ----------
    statistic : float
        The quadratic form Q in the multiplier, or Hotelling's T^2. The notes say why, if it is +inf.
    effect_size, confidence_interval : tuple
        One for each motif. Each interval is approximate, and is not widened for the others.
    df : int
        The number of motifs, less those that a relation fixes in both the data and the null.
    multiplier : ndarray or None
        0 for a motif that the others fix; None if no multiplier exists.
    weights : ndarray or None
        They move the sample's mean to h0, or to the pooled mean; None if that is outside the sample's hull.
    null, h0 : for one sample
    groups : for two samples
    """

    motifs: tuple[str, ...]
    effect_size: Any
    confidence_interval: Any
    df: int
    n_samples: int | tuple[int, int]
    multiplier: Any
    weights: Any
    alternative: Alternative = "two-sided"
    null: str | None = None
    h0: tuple[float, ...] | None = None
    groups: tuple[str, str] = ("first sample", "second sample")

    def _title(self) -> str:
        if self.null is None:
            return f"Two-sample test of several motifs: {self.groups[0]} against {self.groups[1]}"
        return f"Goodness of fit of several motifs to {self.null}"

    def _rows(self) -> list[tuple[str, object]]:
        effects = [
            (f"{motif} effect", f"{effect:.7g}, approximate {CONFIDENCE:.0%} interval {low:.6g} to {high:.6g}")
            for motif, effect, (low, high) in zip(self.motifs, self.effect_size, self.confidence_interval, strict=True)
        ]
        return [
            ("sample size", self.n_samples),
            ("null means h0", self.h0),
            *effects,
            ("statistic Q" if self.statistic_name == "multiplier" else "Hotelling's T^2", self.statistic),
            ("p-value", self._pvalue_text()),
            ("method", f"{self.method}: {self.basis}"),
            *(("note", note) for note in self.notes),
        ]


def chi_square(statistic: float, df: int) -> Calibration:
    from scipy.special import chdtrc

    if math.isinf(statistic):
        reason = "the statistic is infinite, which the asymptotic law does not allow for; use method='auto'"
        return Calibration(pvalue=None, method="chi-square", basis=reason)
    return Calibration(
        pvalue=max(float(chdtrc(df, statistic)), sys.float_info.min) if df else 1.0,
        method="chi-square",
        basis=f"the asymptotic law, with {df} degree{'s' * (df != 1)} of freedom; small samples reject too often",
    )
