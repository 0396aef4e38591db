"""The counting measure on simple graphs, which users ask for with ``base=None``."""

from __future__ import annotations

from ergmlab._base.arguments import Exact
from ergmlab.errors import InputError
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Bernoulli


class CountingMeasure(Bernoulli):
    """Mass 1 on "no edge" and mass 1 on "edge".

    As a law it is a fair coin, and its cgf, rate function and draws are the coin's. Only `total_mass` differs, so that
    log Z_n gains log 2 for each pair of vertices.
    """

    is_counting = True
    total_mass = 2

    def _tilt(self, theta: Exact) -> Measure:
        return Bernoulli(self.p).tilt(theta)

    def __repr__(self) -> str:
        return "the counting measure"


COUNTING = CountingMeasure("1/2")


def as_measure(base: Measure | None) -> Measure:
    """Return the measure that a user's ``base=`` stands for. Past this door, no code meets None."""
    if base is None:
        return COUNTING
    if not isinstance(base, Measure):
        raise InputError(f"base must be None or a base measure such as Poisson(1), got {base!r:.60}")
    return base


def as_base(measure: Measure) -> Measure | None:
    """Return a measure as users write it, for the ``base`` field of a model or a result."""
    return None if measure.is_counting else measure
