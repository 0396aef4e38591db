"""Do two samples of graphs come from one law?"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, get_args

import numpy as np

from ergmlab._base.arguments import Seed, to_choice
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.inference.maxent.values import Tally, as_values
from ergmlab.inference.testing.calibration import Alternative, Statistic, seeded
from ergmlab.inference.testing.intervals import difference_margins
from ergmlab.inference.testing.observations import Sizes, as_data, observe
from ergmlab.inference.testing.outcome import CONFIDENCE, INDEPENDENCE, TwoSample
from ergmlab.inference.testing.permutation import Splits
from ergmlab.inference.vector.outcome import VectorOutcome
from ergmlab.inference.vector.two_sample import vector_two_sample_test


def two_sample_test(
    a: Any,
    b: Any,
    motif: MotifLike = "triangle",
    alternative: Alternative = "two-sided",
    statistic: Statistic = "multiplier",
    method: str = "auto",
    rng: Seed = None,
    *,
    n_resamples: int | None = None,
    sizes: Sizes = "equal",
    motifs: Iterable[MotifLike] | None = None,
) -> TwoSample | VectorOutcome:
    """Test whether two samples of graphs have the same law, by permuting their motif counts.

    The level is exact at every sample size.

    Parameters
    ----------
    a, b : graphs, or sequences of their counts
    motif : motif
    alternative : {"two-sided", "greater", "less"}
        "greater" means more copies in `a`. Two-sided is twice the smaller tail.
    statistic : {"multiplier", "mean"}
        The difference of the two multipliers at the pooled mean, or of the two means.
    method : {"auto", "exact", "monte-carlo"}
        All permutations, or random ones. "auto" takes all when that is cheap.
    rng : int or numpy.random.Generator, optional
    n_resamples : int, optional
        How many random permutations to draw; 9,999 unless the samples are very large.
    sizes : {"equal", "normalize", "ignore"}
        For graphs of several sizes: refuse, divide each count by the most possible, or compare the raw counts.
    motifs : list of motifs, optional
        In place of `motif`, compare several at once. Counts then have shape [n_samples, k], the statistic is a
        quadratic form in the difference, and ``method="chi-square"`` gives its asymptotic p-value.

    Returns
    -------
    TwoSample, or VectorOutcome with `motifs`

    Examples
    --------
    >>> two_sample_test([0, 1, 2], [1, 3, 4, 12], statistic="mean").pvalue == 6 / 35
    True
    """
    if motifs is not None:
        return vector_two_sample_test(a, b, motifs, alternative, statistic, method, rng, n_resamples, sizes)
    alternative = to_choice(alternative, "alternative", get_args(Alternative))
    statistic = to_choice(statistic, "statistic", get_args(Statistic))
    method = to_choice(method, "method", ("auto", "exact", "monte-carlo"))
    generator, seed = seeded(rng)
    first, second = observe([as_data(a, "a"), as_data(b, "b")], as_motif(motif), sizes)
    alike = first.values.dtype == second.values.dtype
    joined = np.concatenate([x.values if alike else x.tally.exact_values() for x in (first, second)])
    pooled = Tally.of(as_values(joined, "values"))

    calibration = Splits.of_counts(pooled, len(first), statistic).calibrate(alternative, method, n_resamples, generator)

    effect: Fraction = first.tally.mean - second.tally.mean
    below, above = difference_margins(first, second, CONFIDENCE)
    by_multiplier = statistic == "multiplier"
    return TwoSample(
        **vars(calibration),
        statistic=first.multiplier(pooled.mean) - second.multiplier(pooled.mean) if by_multiplier else float(effect),
        seed=seed if calibration.n_resamples else None,
        alternative=alternative,
        statistic_name=statistic,
        quantity=first.quantity,
        effect_size=float(effect),
        confidence_interval=(float(effect) - below, float(effect) + above),
        notes=tuple(dict.fromkeys((*first.notes, *second.notes, INDEPENDENCE))),
        n_samples=(len(first), len(second)),
        means=(float(first.tally.mean), float(second.tally.mean)),
        weights=(first.weights(pooled.mean), second.weights(pooled.mean)),
    )
