"""The results of the goodness-of-fit and two-sample tests."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from ergmlab._base.arguments import to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.caching import cached_property
from ergmlab._base.result import Bounds, Result, plain
from ergmlab._base.typesetting import show
from ergmlab.inference.testing.calibration import LEVEL, Alternative, Calibration, Statistic
from ergmlab.inference.testing.intervals import JUST_ABOVE_ZERO, Interval

Effect = TypeVar("Effect", float, tuple[float, ...])
Intervals = TypeVar("Intervals", Interval, tuple[Interval, ...])
Rows = list[tuple[str, object]]

_INDEPENDENCE = "The test takes the graphs as independent."
_MOST_WEIGHTS_LISTED = 12


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Outcome(Result, Generic[Effect, Intervals]):
    """What every test reports.

    Attributes
    ----------
    statistic : float
        The mean, or with ``statistic="multiplier"`` the raw multiplier, which may be infinite. For two samples, the
        first's less the second's.
    statistic_name : {"mean", "multiplier"}
    alternative : {"two-sided", "greater", "less"}
    pvalue : float or None
        Never 0. None where no valid p-value exists; `basis` then gives the reason.
    method, basis : str
        The calibration's name, and a sentence on what it rests on.
    stderr, n_resamples, seed
        The Monte Carlo error of the p-value, the replicates behind it and the seed, if it was simulated.
    bounds : pair of float or None
        An enclosure of an exact p-value. `pvalue` is its upper end.
    pvalue_by_mean : float or None
        The p-value of the test by the mean. It is `pvalue`, unless the test is by the multiplier.
    quantity : str
        What was measured on each graph.
    effect_size : float
        The mean less the null's, or the first mean less the second.
    confidence_interval : pair of float
        The effects that the test by the mean does not reject at 5%, so it holds 0 exactly when `pvalue_by_mean` is
        above 0.05. It is one-sided if the test is. It is worked out when first read.
    notes : tuple of str

    See Also
    --------
    GoodnessOfFit, TwoSample, VectorOutcome : The fields that each kind of test adds.

    Examples
    --------
    >>> result = el.gof_test([0, 1, 2, 5, 3, 1, 2, 4, 0, 3], el.Poisson("4/3"))
    >>> low, high = result.confidence_interval
    >>> round(result.pvalue, 3), low < 0 < high
    (0.063, True)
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
    pvalue_by_mean: float | None
    quantity: str
    effect_size: Effect
    notes: tuple[str, ...]
    # Inverting a test costs more than running it, and a study of thousands of tests reads only their p-values.
    _find_interval: Callable[[], Intervals]

    @cached_property
    def confidence_interval(self) -> Intervals:
        """The 95% interval for the effect."""
        return self._find_interval()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"confidence_interval": plain(self.confidence_interval)}

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the interval, and not the replicates behind it."""
        return vars(self) | {"_find_interval": partial(tuple, self.confidence_interval)}

    def _effect_text(self, effect: float, interval: Interval, kind: str = "") -> str:
        low, high = (
            f"just {'above' if end > 0 else 'below'} 0" if abs(end) == JUST_ABOVE_ZERO else f"{end:.6g}"
            for end in interval
        )
        source = "" if self.statistic_name == "mean" else ", from the test by the mean"
        return f"{effect:.7g}, {kind}{1 - LEVEL:.0%} interval {low} to {high}{source}"

    def _verdict_rows(self) -> Rows:
        return [
            ("p-value", self._pvalue_text()),
            ("method", f"{self.method}: {self.basis}"),
            *(("note", note) for note in self.notes),
        ]

    def _alternative_row(self) -> tuple[str, object]:
        return "alternative", self.alternative + " (twice the smaller tail)" * (self.alternative == "two-sided")

    def _pvalue_text(self) -> str:
        if self.pvalue is None:
            return "none"
        if self.stderr is not None:
            seed = "" if self.seed is None else f", seed {self.seed}"
            return f"{self.pvalue:.4g} (Monte Carlo error {self.stderr:.2g}, {self.n_resamples:,} resamples{seed})"
        if self.bounds is not None and self.bounds[0] < self.bounds[1] * (1 - 1e-7):  # they differ in print
            return f"{self.pvalue:.6g}, the upper end of {Bounds(*self.bounds)}"
        return f"{self.pvalue:.6g}"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GoodnessOfFit(Outcome[float, Interval]):
    """The result of `gof_test` for one motif. It has the fields of `Outcome`, and these.

    Attributes
    ----------
    null : str
    h0 : float
        The mean under the null.
    n_samples : int
    mean : float
        The mean of the sample.
    multiplier : float
        The raw multiplier at `h0`. It is infinite if no value lies on one side of `h0`.
    weights : ndarray or None
        The most even weights that move the sample's mean to `h0`; None if that is outside the sample's range.

    Examples
    --------
    >>> result = el.gof_test([0, 0, 0, 1], el.Bernoulli("1/2"))
    >>> result.mean, round(result.multiplier, 4), result.weights.round(3).tolist()
    (0.25, -1.0986, [0.167, 0.167, 0.167, 0.5])
    """

    null: str
    h0: float
    n_samples: int
    mean: float
    multiplier: float
    weights: Floats | None

    def _title(self) -> str:
        return f"Goodness of fit to {self.null}"

    def _rows(self) -> Rows:
        multiplier = show(self.multiplier)
        if math.isinf(self.multiplier):
            place = "outside the range of the data" if self.weights is None else "on the boundary of the data's range"
            multiplier += f" (h0 is {place}: no value lies {'below' if self.multiplier > 0 else 'above'} it)"
        return [
            ("sample size", self.n_samples),
            (f"mean {self.quantity}", self.mean),
            ("null mean h0", self.h0),
            ("effect", self._effect_text(self.effect_size, self.confidence_interval)),
            ("raw multiplier", multiplier),
            ("its weights", _weights_text(self.weights)),
            ("tested by", f"the {self.statistic_name}"),
            self._alternative_row(),
            *self._verdict_rows(),
        ]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TwoSample(Outcome[float, Interval]):
    """The result of `two_sample_test` for one motif. It has the fields of `Outcome`, and these.

    Attributes
    ----------
    n_samples, means : pairs
    studentised : float
        Welch's t: the difference of the means over its standard error. The test by the mean permutes this.
    multiplier : pair of float
        Each sample's raw multiplier at the pooled mean.
    weights : pair of ndarray or None
        The most even weights that move each sample to the pooled mean; None where that is outside its range.
    groups : pair of str
        What the report calls the samples.

    Examples
    --------
    >>> result = el.two_sample_test([0, 1, 2], [1, 3, 4, 12])
    >>> result.means, round(result.studentised, 3)
    ((1.0, 5.0), -1.611)
    """

    n_samples: tuple[int, int]
    means: tuple[float, float]
    studentised: float
    multiplier: tuple[float, float]
    weights: tuple[Floats | None, Floats | None]
    groups: tuple[str, str] = ("first sample", "second sample")

    def _title(self) -> str:
        return f"Two-sample test: {self.groups[0]} against {self.groups[1]}"

    def _rows(self) -> Rows:
        one_sided = " (a sample lies wholly on one side of the pooled mean)" * any(map(math.isinf, self.multiplier))
        if self.statistic_name == "mean":
            tested_by = f"the studentised difference of means, {self.studentised:.6g}"
        else:
            tested_by = f"the difference of raw multipliers, {show(self.statistic)}"
        return [
            ("sample sizes", self.n_samples),
            (f"mean {self.quantity}", self.means),
            ("effect", self._effect_text(self.effect_size, self.confidence_interval)),
            ("raw multipliers", show(self.multiplier) + one_sided),
            ("first weights", _weights_text(self.weights[0])),
            ("second weights", _weights_text(self.weights[1])),
            ("tested by", tested_by),
            self._alternative_row(),
            *self._verdict_rows(),
        ]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class VectorOutcome(Outcome[tuple[float, ...], tuple[Interval, ...]]):
    """The result of a test of several motifs. It has the fields of `Outcome`, and these.

    For two samples, `n_samples`, `multiplier` and `weights` are pairs.

    Attributes
    ----------
    motifs : tuple of str
    statistic : float
        The quadratic form that the test ranks by. The notes say why, if it is +inf.
    effect_size, confidence_interval : tuple
        One for each motif. The intervals hold together, so all hold 0 if the test by the mean does not reject.
    df : int
        The number of motifs, less those that a relation fixes in both the data and the null.
    n_samples : int
    multiplier : ndarray or None
        0 for a motif that the others fix; None if no multiplier exists.
    weights : ndarray or None
        They move the sample's mean to h0, or to the pooled mean; None if that is outside the sample's hull.
    null, h0
        For one sample: the null, and its mean of each motif.
    groups : pair of str
        For two samples: what the report calls them.

    Examples
    --------
    >>> counts = [[3, 0], [5, 1], [6, 2], [4, 1], [7, 4], [5, 0], [8, 5], [6, 1]]
    >>> result = el.gof_test(counts, [5, 1.5], motifs=["edge", "triangle"], method="chi-square")
    >>> result.effect_size, result.df
    ((0.5, 0.25), 2)
    """

    motifs: tuple[str, ...]
    df: int
    n_samples: int | tuple[int, int]
    multiplier: Floats | tuple[Floats | None, Floats | None] | None
    weights: Floats | tuple[Floats | None, Floats | None] | None
    null: str | None = None
    h0: tuple[float, ...] | None = None
    groups: tuple[str, str] = ("first sample", "second sample")

    def _title(self) -> str:
        if self.null is None:
            return f"Two-sample test of several motifs: {self.groups[0]} against {self.groups[1]}"
        return f"Goodness of fit of several motifs to {self.null}"

    def _rows(self) -> Rows:
        rows: Rows = [("sample size", self.n_samples), ("null means h0", self.h0)]
        for motif, effect, interval in zip(self.motifs, self.effect_size, self.confidence_interval, strict=True):
            rows.append((f"{motif} effect", self._effect_text(effect, interval, "simultaneous ")))
        roots = self.multiplier if isinstance(self.multiplier, tuple) else (self.multiplier,)
        weights = self.weights if isinstance(self.weights, tuple) else (self.weights,)
        for which, root, own in zip(("first ", "second ") if len(roots) == 2 else ("",), roots, weights, strict=True):
            rows.append((f"{which}multiplier", "none" if root is None else root.tolist()))
            rows.append((f"{which}weights", _weights_text(own)))
        return [*rows, ("tested by", f"{self._statistic_label()} = {show(self.statistic)}"), *self._verdict_rows()]

    def _statistic_label(self) -> str:
        if self.statistic_name == "multiplier":
            return "the multiplier's quadratic form Q"
        if self.null is None:
            return "the studentised difference of means, T^2"
        return "the mean's score statistic" if self.method == "monte-carlo" else "the mean, Hotelling's T^2"


def verdict_fields(
    calibrations: Sequence[Calibration],
    statistic: Statistic,
    alternative: Alternative,
    seed: int | None,
    notes: Sequence[str],
    n_resamples: int | None,
) -> dict[str, Any]:
    """Return the fields of an `Outcome` that describe its p-value.

    The first calibration is by the chosen statistic and the last by the mean. `n_resamples` is what was asked for.
    """
    chosen, by_mean = calibrations[0], calibrations[-1]
    unused = []
    if n_resamples is not None and chosen.n_resamples is None:
        asked = to_integer(n_resamples, "n_resamples", minimum=1)
        unused = [f"n_resamples={asked} was not used, as this p-value is not simulated."]
    all_notes = [*_disagreement(chosen, by_mean), *unused, *notes, *chosen.notes, _INDEPENDENCE]
    return {
        "pvalue": chosen.pvalue,
        "method": chosen.method,
        "basis": chosen.basis,
        "stderr": chosen.stderr,
        "bounds": chosen.bounds,
        "n_resamples": chosen.n_resamples,
        "seed": seed if chosen.n_resamples else None,
        "alternative": alternative,
        "statistic_name": statistic,
        "pvalue_by_mean": by_mean.pvalue,
        "notes": tuple(dict.fromkeys(all_notes)),
    }


def _disagreement(chosen: Calibration, by_mean: Calibration) -> list[str]:
    """Say so if the multiplier and the mean lead to different conclusions."""
    if by_mean.pvalue is None or chosen is by_mean:
        return []
    # Below 5% the multiplier can still make strong evidence look marginal.
    understates = by_mean.pvalue <= 0.001 and (chosen.pvalue or 1) > 0.01
    if understates or (by_mean.rejects and not chosen.rejects):
        return [
            f"The multiplier hides a difference that the mean finds plain: by the mean, p = {by_mean.pvalue:.2g}. "
            "A very large count is weak evidence for the multiplier."
        ]
    if chosen.rejects and not by_mean.rejects:
        return [
            f"By the mean, p = {by_mean.pvalue:.2g}, so the interval holds 0. The multiplier also responds to spread "
            "and shape, so its rejection need not show that the means differ."
        ]
    return []


def _weights_text(weights: Floats | None) -> str:
    if weights is None:
        return "none"
    if len(weights) <= _MOST_WEIGHTS_LISTED:
        return ", ".join(f"{weight:.3g}" for weight in weights)
    return f"from {weights.min():.3g} to {weights.max():.3g}, as even as {1 / np.sum(weights**2):.3g} equal ones"
