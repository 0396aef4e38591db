"""The exact and the asymptotic values that a study is held against, where they exist."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.exact.tails.probability import Probability, tail_probability
from ergmlab.exact.tails.pvalue import rejection_chance
from ergmlab.inference.maxent.printed_rules import dense_scale, upper_quantile
from ergmlab.inference.studies.plan import Plan
from ergmlab.inference.testing.nulls import Null
from ergmlab.limits.multiplier_limit import multiplier_limit


@dataclass(frozen=True)
class NormalLimit:
    """Where a statistic settles, and the variance of sqrt(n) times its error."""

    value: float
    variance: float | None


def multiplier_law(plan: Plan, truth: Null) -> NormalLimit | None:
    if truth.mean == plan.h0 and not truth.mean_stderr and (variance := truth.variance):
        return NormalLimit(0.0, 1 / variance)
    if not (truth.exact_is_cheap or truth.law):
        return None
    limit = multiplier_limit(truth.law or truth.exact_law(), plan.h0)
    return NormalLimit(limit.value, limit.variance)


def exact_rate(plan: Plan, truth: Null, null: Null | None) -> Probability | None:
    if plan.motifs or not truth.exact_is_cheap:
        return None
    try:
        if plan.test in ("3.2", "3.4"):
            side, threshold = _printed_threshold(plan, truth)
            return tail_probability(truth.exact_law(), plan.n_samples, threshold, plan.h0, side)
        if plan.test != "gof" or null is None or not null.exact_is_cheap:
            return None
        alternative = plan.options.get("alternative", "two-sided")
        return rejection_chance(
            truth.exact_law(), null.exact_law(), plan.n_samples, plan.alpha, alternative, plan.statistic
        )
    except (LimitError, ConvergenceError):
        return None


def asymptotic_rate(plan: Plan, truth: Null, null: Null | None, limit: NormalLimit | None) -> float | None:
    """Return the rejection rate if the statistic followed its normal limit, under both the truth and the null."""
    if callable(plan.test) or plan.motifs or plan.test == "3.5":
        return None
    if plan.compares_two:
        return plan.alpha if plan.truth == plan.null else None
    by_mean = plan.statistic == "mean" or plan.kind == "each"
    if by_mean:
        limit = NormalLimit(float(truth.mean - plan.h0), truth.variance)
    spread = (null if null and plan.test == "gof" else truth).variance
    if limit is None or not limit.variance or not spread or math.isinf(limit.variance):
        return None
    if plan.test in ("3.2", "3.4"):
        thresholds = dict([_printed_threshold(plan, truth)])
    else:
        sides = ("greater",) if plan.test == "3.1" else plan.sides
        reach = upper_quantile(plan.alpha / len(sides)) * math.sqrt(
            (spread if by_mean else 1 / spread) / plan.n_samples
        )
        thresholds = {side: reach if side == "greater" else -reach for side in sides}
    below = NormalDist(limit.value, math.sqrt(limit.variance / plan.n_samples)).cdf
    return sum(1 - below(edge) if side == "greater" else below(edge) for side, edge in thresholds.items())


def _printed_threshold(plan: Plan, truth: Null) -> tuple[str, float]:
    """Return the tail and the raw threshold of a printed test whose threshold does not depend on the data."""
    decisions = plan.printed()(np.zeros((1, plan.n_samples), dtype=np.int64))
    threshold = float(decisions.threshold[0])
    if plan.test == "3.2":
        return "greater", threshold
    assert truth.n_vertices is not None
    return "less", threshold / dense_scale(plan.motif, truth.n_vertices)
