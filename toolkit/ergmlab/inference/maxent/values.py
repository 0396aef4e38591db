"""Observed values as arrays that lose nothing: integers, doubles or Fractions.

Counts can pass 2^53, where doubles skip integers, and a test must know exactly which values tie with each other and
with h0. So values are kept as they were given, and rounded only after h0 has been taken off.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arguments import Number, to_fraction
from ergmlab._base.arrays import ExactValues, Floats, Integers
from ergmlab._base.caching import cached_property
from ergmlab.errors import InputError, LimitError

Values: TypeAlias = "ArrayLike | Iterable[Number]"
"""Numbers as a user may give them: an array, a column of a data frame, a list, or any other iterable."""

LARGEST_VALUE = 1e300
"""Reports hold floats, so a value and the sum of a sample must stay below the largest float."""


def as_mean(h0: Number, name: str) -> Fraction:
    """Return a mean count that a report can state."""
    mean = to_fraction(h0, name)
    if abs(mean) >= LARGEST_VALUE:
        raise LimitError(f"{name} is past the limit of {LARGEST_VALUE:.0e}; rescale the counts")
    return mean


def listed(values: Any) -> Any:
    """Return what can be walked but not indexed as a list, and anything else as it is."""
    return list(values) if isinstance(values, Iterator | ValuesView) else values


def as_values(values: Any, name: str) -> ExactValues:
    """Return finite real values, with samples along the last axis, as int64, float64 or Fractions."""
    values = listed(values)
    if np.ma.is_masked(values):
        raise InputError(f"{name} holds masked entries; drop them first")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be numbers, in samples of one length") from None
    if array.ndim == 0 or array.shape[-1] == 0:
        raise InputError(f"{name} must be a sequence of at least one number")
    if array.dtype.kind == "f":
        largest = float(max(array.max(initial=0), -array.min(initial=0)))
        if not math.isfinite(largest):
            place = tuple(np.argwhere(~(np.abs(array) <= np.finfo(float).max))[0].tolist())
            raise InputError(f"{name} must be finite, but entry {', '.join(map(str, place))} is {array[place]}")
        # NumPy rounds a list's large integers when it holds a float too.
        if largest < 2.0**53 or hasattr(values, "dtype"):
            return array.astype(np.float64, copy=False)
    elif np.can_cast(array.dtype, np.int64):
        return array.astype(np.int64, copy=False)
    exact = np.vectorize(lambda value: to_fraction(value, f"each of the {name}"), otypes=[object])
    fractions: ExactValues = exact(np.asarray(values, dtype=object))
    # Below 2^62, the difference of two values cannot overflow.
    if all(value.denominator == 1 and abs(value) < 2**62 for value in fractions.flat):
        return fractions.astype(np.int64)
    return fractions


@dataclass(frozen=True)
class Tally:
    """One sample as its distinct values, exact and increasing. A float means the decimal that it prints as."""

    distinct: list[Fraction]
    copies: Integers
    positions: Integers
    """For each entry of the sample, its place in `distinct`."""

    @classmethod
    def of(cls, sample: ExactValues) -> Tally:
        distinct, positions, copies = np.unique(sample, return_inverse=True, return_counts=True)
        exact = [Fraction(Decimal(repr(x)) if isinstance(x, float) else x) for x in distinct.tolist()]
        return cls(exact, copies, positions)

    @cached_property
    def mean(self) -> Fraction:
        numerators, denominator = self._over_one_denominator
        return Fraction(sum(map(operator.mul, numerators, self.copies.tolist())), denominator * len(self.positions))

    def centred(self, centre: Fraction) -> Floats:
        """Return the distinct values less `centre`, rounded only after the subtraction."""
        numerators, denominator = self.whole_offsets(centre)
        return np.array([numerator / denominator for numerator in numerators])

    def whole_offsets(self, centre: Fraction) -> tuple[list[int], int]:
        """Return the distinct values less `centre`, as numerators and their common denominator."""
        numerators, denominator = self._over_one_denominator
        common = math.lcm(denominator, centre.denominator)
        factor = common // denominator
        shift = int(centre * common)
        return [numerator * factor - shift for numerator in numerators], common

    @cached_property
    def _over_one_denominator(self) -> tuple[list[int], int]:
        denominator = math.lcm(*{value.denominator for value in self.distinct})
        return [value.numerator * (denominator // value.denominator) for value in self.distinct], denominator

    def as_mapping(self) -> dict[Fraction, int]:
        """Return how often each value occurs."""
        return dict(zip(self.distinct, self.copies.tolist(), strict=True))

    def exact_values(self) -> list[Fraction]:
        return [self.distinct[position] for position in self.positions.tolist()]
