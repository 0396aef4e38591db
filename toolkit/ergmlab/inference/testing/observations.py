"""What a test sees of its data: one count for each graph."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import Number, to_choice, to_fraction
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.counting.count import count
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphSample, as_sample
from ergmlab.inference.maxent.multiplier import certified_root, maxent_weights, multiplier
from ergmlab.inference.maxent.values import Tally, as_values, listed

Sizes = Literal["equal", "normalize", "ignore"]

_FEW_VALUES = 1000
"""Up to this many distinct values, a certified root takes less time than loading the compiled one."""
_LARGEST = 1e300


@dataclass(frozen=True)
class Observations:
    """One sample's values, the range that such values must lie in, and what the report should say of them."""

    values: NDArray[Any]
    ceiling: Fraction | float = math.inf
    quantity: str = "value"
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if max(self.tally.distinct[-1], -self.tally.distinct[0]) >= _LARGEST:
            raise LimitError(f"a {self.quantity} is past the limit of {_LARGEST:.0e}; rescale the data")

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.values)

    @property
    def floor(self) -> Fraction | float:
        """Counts cannot be negative; values with a negative one among them are no counts."""
        return Fraction(0) if self.tally.distinct[0] >= 0 else -math.inf

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _roots(self) -> dict[Fraction, float]:
        return {}

    def multiplier(self, h0: Fraction) -> float:
        """Return the root at h0. It is solved once, since the statistic and the weights both need it."""
        if h0 not in self._roots:
            self._roots[h0] = self._solve(h0)
        return self._roots[h0]

    def _solve(self, h0: Fraction) -> float:
        if len(self.tally.distinct) > _FEW_VALUES:
            return float(multiplier(self.values, h0))
        return float(certified_root(dict(zip(self.tally.distinct, self.tally.copies.tolist(), strict=True)), h0))

    def weights(self, h0: Fraction) -> NDArray[np.float64] | None:
        """Return the maximum-entropy weights, or None if h0 is outside the range of the values."""
        least, most = self.tally.distinct[0], self.tally.distinct[-1]
        if not least <= h0 <= most:
            return None
        if h0 in (least, most):
            tilts = np.array([value == h0 for value in self.tally.distinct], dtype=float)
        else:
            root = self.multiplier(h0)
            if math.isinf(root):
                return maxent_weights(self.values, h0)
            # Measured from the heaviest value, no exponent is positive.
            with np.errstate(over="ignore"):
                tilts = np.exp(-root * self.tally.centred(least if root > 0 else most))
        return (tilts / (tilts @ self.tally.copies))[self.tally.positions]


def as_mean(h0: Number, name: str) -> Fraction:
    """Return a mean count that a report, which holds floats, can state."""
    mean = to_fraction(h0, name)
    if abs(mean) >= _LARGEST:
        raise LimitError(f"{name} is past the limit of {_LARGEST:.0e}; rescale the counts")
    return mean


def as_data(data: Any, name: str) -> GraphSample | NDArray[Any]:
    """Return graphs as a sample, and a flat sequence of numbers as an array."""
    data = listed(data)
    if (isinstance(data, Sequence) and not isinstance(data, str)) or (
        getattr(data, "ndim", 0) == 1 and not hasattr(data, "nnz")
    ):
        first = next(iter(data), 0)
        if isinstance(first, str) or not (hasattr(first, "__len__") or hasattr(first, "vcount")):
            return as_values(data, name)
    graphs = as_sample(data)
    if not len(graphs):
        raise InputError(f"{name} holds no graphs")
    return graphs


def observe(samples: Sequence[GraphSample | NDArray[Any]], motif: Motif, sizes: str = "equal") -> list[Observations]:
    """Count the motif in each sample of graphs. Counts grow with size, so graphs of several sizes need a rule."""
    rule = to_choice(sizes, "sizes", get_args(Sizes))
    graphs = [sample for sample in samples if isinstance(sample, GraphSample)]
    if rule == "normalize" and len(graphs) < len(samples):
        raise InputError("sizes='normalize' needs graphs: counts alone do not say how large their graphs were")
    if rule == "equal" and len({n for sample in graphs for n in np.unique(sample.n_vertices).tolist()}) > 1:
        raise InputError(
            f"the graphs differ in size ({'; against '.join(map(describe_sizes, graphs))}), and counts grow with size. "
            "If isolated vertices were lost, read them with n_vertices= (--n-vertices); otherwise divide each count "
            "by the most possible with sizes='normalize' (--sizes normalize), or keep raw counts with sizes='ignore'"
        )
    return [
        _count(sample, motif, rule) if isinstance(sample, GraphSample) else Observations(sample) for sample in samples
    ]


def describe_sizes(graphs: GraphSample) -> str:
    sizes = np.unique(graphs.n_vertices).tolist()
    listed = ", ".join(map(str, sizes)) if len(sizes) <= 20 else f"{len(sizes)} sizes from {sizes[0]} to {sizes[-1]}"
    return f"{listed} vertices"


def counting_notes(graphs: GraphSample) -> tuple[str, ...]:
    return (*graphs.notes, *(["Each nonzero weight counts as one edge."] if graphs.is_weighted else []))


def _count(graphs: GraphSample, motif: Motif, rule: Sizes) -> Observations:
    counts = count(motif, graphs)
    notes = counting_notes(graphs)
    if rule != "normalize":
        # With several sizes, a graph larger than any seen could occur, so no ceiling is known.
        smallest, largest = int(graphs.n_vertices.min()), int(graphs.n_vertices.max())
        ceiling = Fraction(motif.max_count(largest)) if smallest == largest else math.inf
        return Observations(as_values(counts, "counts"), ceiling, f"{motif} count", notes)
    if graphs.n_vertices.min() < motif.n_vertices:
        raise InputError(f"a graph with {graphs.n_vertices.min()} vertices has no room for {motif}; leave it out")
    shares = [Fraction(t, motif.max_count(n)) for t, n in zip(counts.tolist(), graphs.n_vertices.tolist(), strict=True)]
    note = "Each count is divided by the count in the complete graph of the same size."
    return Observations(as_values(shares, "counts"), Fraction(1), f"{motif} share", (*notes, note))
