"""What a plan needs of a pilot: the power at each size if the truth is like it, and how far that is in doubt.

Each small replicate is ranked among its own permutations or null samples. In larger ones that law hardly differs from
one replicate to the next, so each adds a few draws to a reference that all share.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ergmlab.errors import InputError
from ergmlab.inference.studies.pilots.evidence import Evidence
from ergmlab.inference.studies.rates import PowerAt, Simulation
from ergmlab.inference.testing.calibration import Alternative, Statistic
from ergmlab.inference.testing.extremes import Scores, tail_counts
from ergmlab.inference.testing.resampling import monte_carlo_pvalues

OWN_DRAWS = 299
"""A replicate that is ranked on its own has this many null samples, or all its permutations if they are no more."""
SHARED_DRAWS = 5
"""What each replicate adds to a shared reference, whose error is then small beside that of the replicates."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Pilot(ABC):
    """A pilot, and the test that is planned."""

    statistic: Statistic
    alternative: Alternative
    alpha: float

    @property
    @abstractmethod
    def unit(self) -> str:
        """What `n_samples` counts."""

    @property
    @abstractmethod
    def evidence(self) -> Evidence: ...

    @abstractmethod
    def power_at(self, n_samples: int, simulation: Simulation) -> PowerAt:
        """Return the power if the truth is just like the pilot."""

    def _weigh(self, effect: float, wald: float, **freedoms: Any) -> Evidence:
        if self.alternative == ("less" if effect > 0 else "greater") and effect:
            raise InputError(f"the pilot's effect is against alternative={self.alternative!r}; choose another")
        return Evidence(wald=wald, alpha=self.alpha, is_one_sided=self.alternative != "two-sided", **freedoms)

    def _shared_rate(self, batches: Sequence[tuple[Scores, Scores]], tail: Alternative) -> float:
        """Return the share of replicates that reject. Each batch has their scores, and scores under the null."""
        observed, null = (Scores.from_rows(np.vstack([own[k].to_rows() for own in batches])) for k in (0, 1))
        return float(np.mean(monte_carlo_pvalues(tail_counts(null, observed), len(null.values), tail) <= self.alpha))
