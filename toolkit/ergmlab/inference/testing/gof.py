"""Does a sample of graphs hold as many copies of a motif as a null expects?"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any, get_args

import numpy as np

from ergmlab._base.arguments import Number, Seed, to_choice
from ergmlab.errors import InputError, LimitError
from ergmlab.exact.tails.pvalue import exact_pvalue
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.maxent.values import as_values
from ergmlab.inference.testing.calibration import (
    Alternative,
    Calibration,
    Scores,
    Statistic,
    monte_carlo,
    resample_count,
    seeded,
)
from ergmlab.inference.testing.intervals import mean_margins
from ergmlab.inference.testing.mean_only import calibrate_by_mean
from ergmlab.inference.testing.nulls import Null, Source, as_null, require_model_size
from ergmlab.inference.testing.observations import Observations, Sizes, as_data, as_mean, observe
from ergmlab.inference.testing.outcome import CONFIDENCE, INDEPENDENCE, GoodnessOfFit
from ergmlab.models.ergm import Model


def gof_test(
    data: Any,
    null: Source | Number,
    motif: MotifLike = "triangle",
    alternative: Alternative = "two-sided",
    statistic: Statistic = "multiplier",
    method: str = "auto",
    rng: Seed = None,
    *,
    n_resamples: int | None = None,
    sizes: Sizes = "equal",
    motifs: Iterable[MotifLike] | None = None,
) -> Any:
    """Test whether the motif counts of a sample of graphs fit a null.

    Under a model or a law the level is right at every sample size, and h0 is the null's mean at its own size.

    Parameters
    ----------
    data : graphs, or a sequence of their counts
    null : model, law or number
        A number is the mean count h0, with nothing else assumed.
    motif : motif
    alternative : {"two-sided", "greater", "less"}
        "greater" means more copies than the null expects. Two-sided is twice the smaller tail.
    statistic : {"multiplier", "mean"}
    method : str
        For a model or a law, "exact" or "monte-carlo"; "auto" takes the exact law when it is cheap. For a number,
        "bootstrap" or "bound"; "auto" takes the bootstrap when 10 values lie on each side of h0.
    rng : int or numpy.random.Generator, optional
    n_resamples : int, optional
        The number of Monte Carlo replicates; by default 9,999, or 999 or 199 where each is costly.
    sizes : {"equal", "normalize", "ignore"}
        For graphs of several sizes: refuse, divide each count by the most possible, or keep the raw counts.
    motifs : list of motifs, optional
        Test several motifs at once, in place of `motif`. Counts are then an array [graphs, motifs], and a null that is
        not a model is a mean for each motif. "chi-square" is then a further `method`.

    Returns
    -------
    GoodnessOfFit, or VectorOutcome with `motifs`

    Examples
    --------
    >>> from ergmlab.measures.discrete import Poisson
    >>> result = gof_test([0, 1, 2, 5, 3, 1, 2, 4, 0, 3], Poisson("4/3"), alternative="greater")
    >>> result.method, round(result.statistic, 6), round(result.pvalue, 3)
    ('exact', 0.348713, 0.114)
    """
    if hasattr(null, "model"):
        raise InputError("to test a fit on its own data use score_test(fit), which refits; for new data pass fit.model")
    if motifs is not None:
        from ergmlab.inference.vector.gof import vector_gof_test

        return vector_gof_test(
            data, null, motifs, alternative, statistic, method, rng, n_resamples=n_resamples, sizes=sizes
        )
    alternative = to_choice(alternative, "alternative", get_args(Alternative))
    statistic = to_choice(statistic, "statistic", get_args(Statistic))
    generator, seed = seeded(rng)
    shape, sample = as_motif(motif), as_data(data, "data")
    if isinstance(null, Model):
        require_model_size(sample if isinstance(sample, GraphSample) else None, null, sizes)
    (observed,) = observe([sample], shape, sizes)

    law = as_null(null, shape) if isinstance(null, Source) else None
    if law:
        observed = replace(observed, values=law.unrounded(observed.values))
        law.require_possible(observed)
        if law.n_vertices:
            observed = replace(observed, ceiling=Fraction(shape.max_count(law.n_vertices)), quantity=f"{shape} count")
        h0, name, calibration = law.mean, law.name, None
        try:
            if law.chooses_exact(method):
                calibration = _exact(observed, law, alternative, statistic)
        except LimitError:
            if method == "exact":
                raise
        calibration = calibration or _simulated(observed, law, alternative, statistic, n_resamples, generator)
    else:
        h0, name = as_mean(null, "the null, unless it is a model or a law,"), f"a mean of {null}"
        calibration = calibrate_by_mean(observed, h0, alternative, method, n_resamples, generator)

    effect = float(observed.tally.mean - h0)
    below, above = (
        math.hypot(margin, 2 * law.mean_stderr if law else 0) for margin in mean_margins(observed, CONFIDENCE)
    )
    return GoodnessOfFit(
        **vars(calibration),
        statistic=observed.multiplier(h0) if statistic == "multiplier" else float(observed.tally.mean),
        seed=seed if calibration.n_resamples else None,
        alternative=alternative,
        statistic_name=statistic,
        quantity=observed.quantity,
        effect_size=effect,
        confidence_interval=(effect - below, effect + above),
        notes=(*observed.notes, *(law.notes if law else ()), INDEPENDENCE),
        null=name,
        h0=float(h0),
        n_samples=len(observed),
        mean=float(observed.tally.mean),
        weights=observed.weights(h0),
    )


def _exact(data: Observations, null: Null, alternative: Alternative, statistic: Statistic) -> Calibration:
    law, values = null.exact_law(), data.tally.exact_values()

    def tail(side: Any) -> tuple[float, float]:
        return exact_pvalue(law, values, null.mean, side, statistic).bounds

    if alternative == "two-sided":
        nearer, farther = ("greater", "less") if data.tally.mean >= null.mean else ("less", "greater")
        ends = tail(nearer)
        # The two tails sum to at least 1, so one below a half is the smaller.
        if ends[1] > 0.5:
            ends = np.minimum(ends, tail(farther)).tolist()
        low, high = (min(1.0, 2 * end) for end in ends)
    else:
        low, high = tail(alternative)
    return Calibration(
        pvalue=max(high, sys.float_info.min),
        bounds=(low, high),
        method="exact",
        basis=f"the law of the statistic under {null.name}, with rigorous bounds",
    )


def _simulated(
    data: Observations,
    null: Null,
    alternative: Alternative,
    statistic: Statistic,
    n_resamples: int | None,
    rng: np.random.Generator,
) -> Calibration:
    n, h0 = len(data), null.mean

    # The data take the form that the draws have, so that equal samples get equal scores.
    values = as_values(data.tally.exact_values(), "data") if null.whole_numbers else data.values.astype(float)
    observed = Scores.of(values[None], h0, statistic)
    size = float(np.abs(data.tally.centred(h0)).max()) or 1.0
    return monte_carlo(
        lambda count: Scores.of(null.draw(count * n, rng).reshape(count, n), h0, statistic).tails(
            observed, statistic, size, n
        ),
        resample_count(n_resamples, n * null.work),
        n,
        alternative,
        method="monte-carlo",
        basis=null.basis,
    )
