"""Calibration when the null gives only the vector of means: a bootstrap where the data allow it, else a bound."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import InputError
from ergmlab.inference.maxent.vector_batch import Ranking, one_sample_statistics
from ergmlab.inference.maxent.vector_multiplier import Tilt
from ergmlab.inference.testing.calibration import Calibration, Statistic, monte_carlo, resample_count
from ergmlab.inference.testing.mean_only import MIN_ON_EACH_SIDE, calibrate_by_mean
from ergmlab.inference.testing.observations import Observations


def calibrate_by_means(
    columns: Sequence[Observations],
    tilt: Tilt,
    names: Sequence[str],
    statistic: Statistic,
    method: str,
    n_resamples: int | None,
    rng: np.random.Generator,
) -> Calibration:
    bounds = [
        calibrate_by_mean(column, mean, "two-sided", "bound", None, rng).pvalue
        for column, mean in zip(columns, tilt.target, strict=True)
    ]
    obstacle = None if method == "bound" else _bootstrap_obstacle(tilt, names)
    if method == "bootstrap" and obstacle:
        raise InputError(f"{obstacle}; use method='auto', or give a null model")
    if method == "bound" or obstacle:
        return _union_bound(bounds, f"{obstacle}; " if obstacle else "")
    return _bootstrap(tilt, statistic, n_resamples, rng)


def _bootstrap_obstacle(tilt: Tilt, names: Sequence[str]) -> str | None:
    """Say why the bootstrap cannot be trusted on these data, if it cannot."""
    if tilt.location.place != "interior" or not tilt.columns:
        return "the bootstrap needs graphs on all sides of h0"
    views = {f"in {names[j]}": offsets for j, offsets in zip(tilt.columns, tilt.offsets[0].T, strict=True)}
    if tilt.exponents.any():
        views["along the multiplier"] = tilt.exponents
    for where, offsets in views.items():
        below, above = (offsets < 0).sum(), (offsets > 0).sum()
        if min(below, above) < MIN_ON_EACH_SIDE:
            return f"the bootstrap needs {MIN_ON_EACH_SIDE} values on each side of h0, not {below} and {above} {where}"
    return None


def _bootstrap(tilt: Tilt, statistic: Statistic, n_resamples: int | None, rng: np.random.Generator) -> Calibration:
    """Resample the data reweighted to mean h0, and also shifted there, and keep the larger p-value."""
    unit = tilt.unit_offsets()
    ranking = Ranking(partial(one_sample_statistics, statistic=statistic), lambda h: (h.sum(axis=1) ** 2).sum(axis=1))
    tails, n = ranking.tails(unit), len(unit)

    def calibrate(rows: Floats, weights: Floats | None) -> Calibration:
        return monte_carlo(
            lambda size: tails(rng.choice(rows, (size, n), p=weights)),
            resample_count(n_resamples, 4 * unit.size),
            unit.size,
            "greater",
            method="bootstrap",
            basis="the more cautious of two resampling schemes; the level is approximate",
        )

    tilted, shifted = calibrate(unit, tilt.weights()), calibrate(unit - unit.mean(axis=0), None)
    return max(tilted, shifted, key=lambda calibration: calibration.pvalue or 0)


def _union_bound(bounds: Sequence[float | None], cause: str) -> Calibration:
    """Combine each motif's bound by Bonferroni's inequality. One with no bound counts as 1."""
    pvalue = min(1.0, len(bounds) * min(bound or 1.0 for bound in bounds))
    # A bound of 1 would read as a perfect fit, however far h0 is from the data.
    if pvalue == 1:
        reason = f"{cause}the bound that holds for every law with mean h0 says nothing here. Give a null model"
        return Calibration(pvalue=None, method="none", basis=reason)
    return Calibration(
        pvalue=pvalue,
        method="bound",
        basis=f"{cause}this bound, {len(bounds)} times the least of the motifs' own, holds for every law with mean h0, "
        "so it is cautious. A null model gives more power",
    )
