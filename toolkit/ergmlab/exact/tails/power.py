"""The exact power of the tests that `critical_value` calibrates."""

from __future__ import annotations

from dataclasses import dataclass

from ergmlab._base.arguments import Number
from ergmlab.exact.tails.critical import CriticalValue, critical_value
from ergmlab.exact.tails.probability import Probability, chance_beyond
from ergmlab.exact.tails.sampling_law import sampling_laws
from ergmlab.measures.discrete import DiscreteMeasure


@dataclass(frozen=True, kw_only=True, repr=False)
class Power(Probability):
    """A `Probability` of rejecting, with the test's `CriticalValue` as `critical`."""

    critical: CriticalValue

    def _rows(self) -> list[tuple[str, object]]:
        return [*super()._rows(), ("critical value", self.critical.value), ("size", self.critical.size)]


def power(
    truth: DiscreteMeasure,
    null: DiscreteMeasure,
    n_samples: Number,
    alpha: Number = 0.05,
    h0: Number | None = None,
    alternative: str = "greater",
    statistic: str = "multiplier",
) -> Power:
    """Return the chance that the exact test of `null` rejects when the counts follow `truth`.

    Parameters
    ----------
    truth, null : Poisson, Discrete, Binomial, Bernoulli or Geometric
    n_samples, alpha, h0, alternative, statistic
        As in `critical_value`. h0 defaults to the mean of `null`.

    Returns
    -------
    Power
        The bounds are for the test that rejects strictly beyond ``critical.value``.

    Examples
    --------
    >>> from ergmlab import Poisson
    >>> round(power(Poisson("9/4"), Poisson("4/3"), 10).value, 6)
    0.532507
    >>> round(power(Poisson("9/4"), Poisson("4/3"), 10, statistic="mean").value, 6)
    0.65256
    """
    sampling_laws(truth, n_samples, h0, alternative, statistic)  # refuse a bad law before the search
    critical = critical_value(null, n_samples, alpha, h0, alternative, statistic)
    sides = sampling_laws(truth, n_samples, critical.h0, alternative, statistic)
    thresholds = critical.value if len(sides) == 2 else [critical.value]
    rejection = chance_beyond(sides, thresholds, f"Power of the exact test of the {statistic} ({alternative})")
    return Power(**vars(rejection), critical=critical)
