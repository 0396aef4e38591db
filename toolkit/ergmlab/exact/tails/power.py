"""The exact power of the tests that `critical_value` calibrates."""

from __future__ import annotations

from dataclasses import dataclass

from ergmlab._base.arguments import Number
from ergmlab._base.precision import holds_precision
from ergmlab.exact.tails.critical import CriticalValue, exact_critical_value
from ergmlab.exact.tails.probability import Probability, chance_beyond
from ergmlab.exact.tails.sampling_law import sampling_laws
from ergmlab.measures.discrete import DiscreteMeasure


@dataclass(frozen=True, kw_only=True, repr=False)
class Power(Probability):
    """The result of `power`: a `Probability` of rejecting.

    Attributes
    ----------
    critical : CriticalValue
        Where the test rejects, and its size.

    Examples
    --------
    >>> found = el.power(el.Poisson("9/4"), el.Poisson("4/3"), 10)
    >>> round(found.value, 3), found.critical.total
    (0.653, 21)
    """

    critical: CriticalValue

    def _rows(self) -> list[tuple[str, object]]:
        return [*super()._rows(), ("critical value", self.critical.value), ("size", self.critical.size)]


@holds_precision
def power(
    truth: DiscreteMeasure,
    null: DiscreteMeasure,
    n_samples: Number,
    alpha: Number = 0.05,
    h0: Number | None = None,
    alternative: str = "greater",
    statistic: str | None = None,
) -> Power:
    """Return the chance that the exact test of `null` rejects under `truth`. `ergmlab.power` has the arguments."""
    if statistic is None:
        statistic = "mean" if h0 is None else "multiplier"
    sampling_laws(truth, n_samples, h0, alternative, statistic)  # refuse a bad law before the search
    critical = exact_critical_value(null, n_samples, alpha, h0, alternative, statistic)
    sides = sampling_laws(truth, n_samples, critical.h0, alternative, statistic)
    thresholds = critical.value if isinstance(critical.value, tuple) else [critical.value]
    rejection = chance_beyond(sides, thresholds, f"Power of the exact test of the {statistic} ({alternative})")
    return Power(**vars(rejection), critical=critical)
