"""Tables by pair that show their structure.

Any function of the ends of some pairs can serve as a term's `by_pair`. If the term tells many kinds of vertex apart,
a sampler must then evaluate it on all pairs. The forms here spare that, so that large sparse graphs stay cheap.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arrays import Floats, Indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PairTable: TypeAlias = Callable[[Indices, Indices], ArrayLike]
"""Takes the ends i < j of some pairs, and gives an array [pairs, names]. So no table of all pairs need be held."""


@dataclass(frozen=True, eq=False)
class _Wrapped:
    table: PairTable

    def __call__(self, low: Indices, high: Indices) -> ArrayLike:
        return self.table(low, high)


class SumOfEnds(_Wrapped):
    """A table of the form v_i + v_j. It must also answer for i = j."""


class WithinKinds(_Wrapped):
    """A table that is 0 unless the two ends are of the same kind, by the term's `vertex_kinds`."""


@dataclass(frozen=True, eq=False)
class ByDistance:
    """One statistic: the distance between the `positions` of the two ends on a line, to a power."""

    positions: Floats
    power: float = 1.0

    def __call__(self, low: Indices, high: Indices) -> Floats:
        return abs(np.subtract(self.positions[low], self.positions[high], dtype=float))[:, None] ** self.power


@dataclass(frozen=True, eq=False)
class ByMatrix:
    """One statistic: the pair's entry above the diagonal of a matrix, dense or sparse."""

    matrix: Floats | csr_array

    def __call__(self, low: Indices, high: Indices) -> Floats:
        if not len(low):  # SciPy would answer with a sparse array
            return np.zeros((0, 1))
        return np.asarray(self.matrix[low, high], float).reshape(-1, 1)
