"""The law of a statistic of n independent counts, turned so that the tail of interest is the upper one.

A tail is first found from the law's likely atoms alone. A sample holds some other atom with a chance of at most n times
their mass, which is added to the upper bound. If that widens the result, the cut is made deeper and the tail redone.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Literal, TypeAlias

from flint import arb, fmpq

from ergmlab._base.arguments import Number, has_symbols, to_choice, to_fraction, to_integer
from ergmlab._base.precision import working_precision
from ergmlab.errors import InputError, LimitError
from ergmlab.exact.tails.centred_law import PRECISION, Atoms, centred_atoms
from ergmlab.exact.tails.mean_tail import poisson_tail, total_tail
from ergmlab.exact.tails.multiplier_tail import Root, chance_of_some, multiplier_tail
from ergmlab.exact.tails.sums.iid_sum import Goal, between
from ergmlab.exact.tails.sums.sum_tail import Tail
from ergmlab.measures.discrete import DiscreteMeasure, Poisson

MAX_SAMPLES = 10**9
FIRST_DEPTH = 64
"""Atoms of mass under exp(-64) matter only in far tails."""
LAST_DEPTH = 832
"""Atoms of mass under exp(-832) cannot add up to the smallest float."""

Statistic: TypeAlias = Literal["multiplier", "mean"]
SIGNS = {"greater": (1,), "less": (-1,), "two-sided": (-1, 1)}


@dataclass(frozen=True)
class SamplingLaw:
    """The multiplier or the mean of n draws of h = sign * (count - h0). For the mean, h0 is 0."""

    law: DiscreteMeasure
    n: int
    h0: Fraction
    sign: int
    statistic: Statistic

    def atoms(self, depth: int = FIRST_DEPTH) -> Atoms:
        return centred_atoms(self.law, self.h0, self.sign, depth)

    def beyond(self, threshold: Fraction | float | Root, goal: Goal, *, inclusive: bool = False) -> Tail:
        """Return the chance that the statistic exceeds, or reaches, a threshold. A float must be an infinity."""
        if isinstance(threshold, float):
            return self._beyond_infinity(threshold, goal, inclusive)
        if self.statistic == "mean" and isinstance(threshold, Fraction):
            return self._mean_beyond(threshold, goal, inclusive)
        if threshold == 0:  # a multiplier has the sign of the mean
            return self._mean_beyond(Fraction(0), goal, inclusive)
        lowest, highest = self._extent
        if lowest > 0 or highest < 0:  # every sample has the same infinite multiplier
            return Tail(fmpq(int(lowest > 0)))
        return self.over_law(partial(multiplier_tail, self.n, threshold, inclusive=inclusive), goal)

    def _beyond_infinity(self, infinity: float, goal: Goal, inclusive: bool) -> Tail:
        # Nothing exceeds +inf, and everything reaches -inf.
        if self.statistic == "mean" or (infinity > 0) != inclusive:
            return Tail(fmpq(int(infinity < 0)))
        if self._extent[1] < 0:
            return Tail(fmpq(0))

        def tail_of(atoms: Atoms, _goal: Goal) -> Tail:
            h = atoms.floats
            if inclusive:  # the multiplier is +inf: some h is positive, and none is negative
                return Tail(chance_of_some(atoms, self.n, h > 0, h == 0))
            # It is above -inf: some h is positive, or all are 0.
            return Tail(chance_of_some(atoms, self.n, h > 0, h <= 0) + atoms.mass(h == 0, self.n) ** self.n)

        return self.over_law(tail_of, goal)

    def over_law(self, tail_of: Callable[[Atoms, Goal], Tail], goal: Goal) -> Tail:
        """Find a tail from the likely atoms, taking in rarer ones until the rest hardly widen the result."""
        depth = FIRST_DEPTH
        with working_precision(PRECISION):
            while True:
                atoms = self.atoms(depth)
                missed = self.n * atoms.outside
                tail = tail_of(atoms, replace(goal, absolute=float(missed)))
                if missed == 0:
                    return tail
                chance = arb(tail.chance)
                # The missed mass may be a hundredth of the width, or of a float's last digit.
                tolerated = chance.rad().max(chance.mid() * 1e-16) / 100
                if missed < tolerated or depth == LAST_DEPTH:
                    return replace(tail, chance=between(chance, chance + missed))
                # Cut deeper by the factor that is lacking, and by e^16 more, in steps that share the cached atoms.
                shortfall = float((missed / tolerated).log()) + 16 if tolerated > 0 else depth
                depth = min(LAST_DEPTH, depth + FIRST_DEPTH * math.ceil(shortfall / FIRST_DEPTH))

    def _mean_beyond(self, threshold: Fraction, goal: Goal, inclusive: bool) -> Tail:
        low, high = self._extent
        if threshold > high or (threshold == high and not inclusive):
            return Tail(fmpq(0))
        if threshold < low or (threshold == low and inclusive):
            return Tail(fmpq(1))
        if isinstance(self.law, Poisson):  # the total is Poisson too
            edge = self.n * (self.sign * threshold + self.h0)
            least_above = math.ceil(edge) if inclusive == (self.sign > 0) else math.floor(edge) + 1
            chance = poisson_tail(self.n * self.law.mean, least_above, upper=self.sign > 0)
            if chance.rel_accuracy_bits() > 40:  # twelve digits, which the far upper tail loses by cancellation
                return Tail(chance)
        return self.over_law(partial(total_tail, self.n, self.n * threshold, inclusive=inclusive), goal)

    @property
    def _extent(self) -> list[Fraction | float]:
        """The least and the greatest h."""
        return sorted(self.sign * (end if end == math.inf else end - self.h0) for end in self.law.support)


def sampling_laws(
    law: DiscreteMeasure, n_samples: Number, h0: Number | None, alternative: str, statistic: str
) -> list[SamplingLaw]:
    """Check a user's arguments, and return the law for each tail that `alternative` names, the lower tail first."""
    if not isinstance(law, DiscreteMeasure):
        raise InputError(
            f"the law must be discrete, such as Poisson(mu) or Discrete(values, probabilities), got "
            f"{type(law).__name__}; count_law(motif, model) gives the law of a count under a model"
        )
    if has_symbols(law.mean, law.variance):
        raise InputError(f"the law must have numbers as parameters, but {law} holds symbols; substitute values")
    n = to_integer(n_samples, "n_samples", minimum=1)
    if n > MAX_SAMPLES:
        raise LimitError(f"n_samples is past the limit of {MAX_SAMPLES:,}; use the normal approximation")
    centre = to_fraction(law.mean if h0 is None else h0, "h0")
    if abs(centre) > 1e300:
        raise LimitError("h0 is past the limit of 1e300; rescale the values")
    signs = SIGNS[to_choice(alternative, "alternative", SIGNS)]
    if to_choice(statistic, "statistic", ("multiplier", "mean")) == "mean":
        return [SamplingLaw(law, n, Fraction(0), sign, "mean") for sign in signs]
    return [SamplingLaw(law, n, centre, sign, "multiplier") for sign in signs]
