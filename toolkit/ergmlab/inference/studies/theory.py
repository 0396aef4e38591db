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
from ergmlab.inference.studies.plan import ExactTest, LibraryTest, Plan, PrintedRule, SharedCalibration, TestOnEach
from ergmlab.inference.testing.calibration import Side, sides_of
from ergmlab.limits.multiplier_limit import multiplier_limit
from ergmlab.measures.base import Measure

_FIXED_THRESHOLDS = ("3.2", "3.4")
"""The printed tests whose threshold does not depend on the data."""


@dataclass(frozen=True)
class NormalLimit:
    """Where a statistic settles, and the variance of sqrt(n) times its error."""

    value: float
    variance: float | None


def multiplier_law(plan: Plan) -> NormalLimit | None:
    """Return the limit of the first statistic's multiplier under the truth."""
    if not plan.h0:
        return None
    truth, h0 = plan.truth.marginals[0], plan.h0[0]
    if truth.mean == h0 and not truth.mean_stderr and truth.variance:
        return NormalLimit(0.0, 1 / truth.variance)
    if isinstance(truth.source, Measure):
        limit = multiplier_limit(truth.source, h0)
    elif truth.exact_is_cheap:
        limit = multiplier_limit(truth.exact_law(), h0)
    else:
        return None
    return NormalLimit(limit.value, limit.variance)


def exact_rate(plan: Plan) -> Probability | None:
    """Return the chance of rejecting, if the laws are known and the test's threshold does not depend on the data."""
    try:
        if isinstance(plan, PrintedRule) and plan.number in _FIXED_THRESHOLDS and (truth := plan.truth.exact_law()):
            side, threshold = _printed_threshold(plan)
            return tail_probability(truth, plan.n_samples, threshold, plan.h0[0], side)
        if isinstance(plan, ExactTest | SharedCalibration):
            truth = plan.truth.exact_law()
            if truth and (null := plan.test.null.exact_law()):
                return rejection_chance(truth, null, plan.n_samples, plan.alpha, plan.alternative, plan.statistic)
    except (LimitError, ConvergenceError):
        pass
    return None


def asymptotic_rate(plan: Plan, multiplier: NormalLimit | None) -> float | None:
    """Return the rejection rate if the statistic followed its normal limit, under both the truth and the null."""
    if not isinstance(plan, PrintedRule | LibraryTest) or len(plan.h0) != 1:
        return None
    if isinstance(plan, PrintedRule) and plan.number == "3.5":  # it has no level
        return None
    if plan.compares_two:
        return plan.alpha if plan.truth == plan.null else None

    truth = plan.truth.marginals[0]
    # With only a mean as the null, both statistics are calibrated through the studentised mean.
    by_mean = isinstance(plan, TestOnEach) or (isinstance(plan, LibraryTest) and plan.statistic == "mean")
    limit = NormalLimit(float(truth.mean - plan.h0[0]), truth.variance) if by_mean else multiplier
    # The threshold rests on the null's variance if the test knows it, and else on the sample's.
    knows_null = isinstance(plan, ExactTest | SharedCalibration)
    variance = (plan.null.marginals[0] if plan.null and knows_null else truth).variance
    if limit is None or not limit.variance or not variance or math.isinf(limit.variance):
        return None

    if isinstance(plan, PrintedRule) and plan.number in _FIXED_THRESHOLDS:
        thresholds = dict([_printed_threshold(plan)])
    else:
        sides = sides_of(plan.alternative if isinstance(plan, LibraryTest) else "greater")
        stderr = math.sqrt((variance if by_mean else 1 / variance) / plan.n_samples)
        reach = upper_quantile(plan.alpha / len(sides)) * stderr
        thresholds = {side: reach if side == "greater" else -reach for side in sides}
    below = NormalDist(limit.value, math.sqrt(limit.variance / plan.n_samples)).cdf
    return sum(1 - below(edge) if side == "greater" else below(edge) for side, edge in thresholds.items())


def _printed_threshold(plan: PrintedRule) -> tuple[Side, float]:
    """Return the tail of a test with a fixed threshold, and that threshold on the scale of the raw multiplier."""
    threshold = float(plan.decide(np.zeros((1, plan.n_samples), dtype=np.int64)).threshold[0])
    if plan.number == "3.2":
        return "greater", threshold
    assert plan.truth.n_vertices is not None
    return "less", threshold / dense_scale(plan.motif, plan.truth.n_vertices)
