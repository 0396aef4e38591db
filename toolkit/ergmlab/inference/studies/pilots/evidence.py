"""How uncertain a pilot leaves the power of a larger study.

A pilot's effect is only an estimate, and power is steep in the effect. In normal theory Wald's statistic has a
noncentral F law, whose noncentrality grows in proportion to the sample. Inverting that law gives a 95% interval for
the pilot's noncentrality, and its ends give the least and the greatest power that the pilot leaves plausible (Taylor
and Muller, 1995). This is an approximation for counts.
"""

from __future__ import annotations

import bisect
import math
from dataclasses import dataclass

from ergmlab._base.caching import cached_property

_TAIL = 0.025
_LARGEST_WALD = 1e4
"""SciPy's noncentral F law is reliable up to about here, where any sample has full power."""
_MOST_SAMPLES = 10**9


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What a pilot shows of its effects, and the test that is planned.

    Attributes
    ----------
    wald : float
        Wald's statistic in the pilot: for one effect, the square of t.
    n_effects, freedom : int
        Its degrees of freedom.
    n_samples : float
        The pilot's size, on the scale of the planned `n_samples`.
    freedom_per_sample : float
        What one more graph in each group adds to `freedom`.
    alpha : float
    is_one_sided : bool
    null_variance : float, optional
        If the test's threshold rests on a null's variance: its ratio to the pilot's.
    """

    wald: float
    n_effects: int
    freedom: int
    n_samples: float
    freedom_per_sample: float
    alpha: float
    is_one_sided: bool
    null_variance: float | None = None

    @cached_property
    def noncentralities(self) -> tuple[float, float]:
        """A 95% interval for the noncentrality of a sample of the pilot's size."""
        from scipy.optimize import brentq
        from scipy.special import ncfdtr

        wald = min(self.wald, _LARGEST_WALD)

        def end(chance_below: float) -> float:
            def excess(noncentrality: float) -> float:
                below = float(ncfdtr(self.n_effects, self.freedom, noncentrality, wald / self.n_effects))
                return (0.0 if math.isnan(below) else below) - chance_below  # NaN comes from far in the lower tail

            # Even with one degree of freedom, the upper end is under six times the statistic, plus a little.
            return float(brentq(excess, 0, 10 * wald + 100)) if excess(0) > 0 else 0.0

        # A pilot whose means happen to be alike does not rule out an effect of two standard errors.
        return end(1 - _TAIL), max(end(_TAIL), 4.0)

    def power_range(self, n_samples: int) -> tuple[float, float]:
        low, high = self.noncentralities
        return self._power(low, n_samples), self._power(high, n_samples)

    def size_range(self, power: float) -> tuple[int, int | None]:
        """Return the sizes that reach a power at both ends of the interval. The second is None if no size does."""
        low, high = self.noncentralities
        return self._size(high, power) or _MOST_SAMPLES, self._size(low, power)

    def likeliest_size(self, power: float) -> int | None:
        return self._size(min(self.wald, _LARGEST_WALD), power)

    def _size(self, noncentrality: float, power: float) -> int | None:
        sizes = range(1, _MOST_SAMPLES)
        place = bisect.bisect_left(sizes, power, key=lambda n: self._power(noncentrality, n))
        return sizes[place] if noncentrality and place < len(sizes) else None

    def _power(self, noncentrality: float, n_samples: int) -> float:
        from scipy.special import fdtri, ncfdtr

        if not noncentrality:
            return self.alpha
        freedom = self.freedom + self.freedom_per_sample * (n_samples - self.n_samples)
        if self.null_variance is not None:
            freedom = 1e6  # the test does not estimate a variance
        if freedom < 1:
            return 0.0
        level = min(self.alpha * (1 + self.is_one_sided), 0.999)
        threshold = fdtri(self.n_effects, freedom, 1 - level) * (self.null_variance or 1.0)
        scaled = min(noncentrality * n_samples / self.n_samples, 100 * _LARGEST_WALD)
        missed = float(ncfdtr(self.n_effects, freedom, scaled, threshold))
        return 1.0 if math.isnan(missed) else 1 - missed
