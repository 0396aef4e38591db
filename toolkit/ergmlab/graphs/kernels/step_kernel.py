"""Step kernels: symmetric functions on the unit square that are constant on blocks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ergmlab._base.arguments import Number
from ergmlab._base.arrays import Floats, to_finite_floats
from ergmlab._base.typesetting import html_table
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphsLike, as_sample

if TYPE_CHECKING:
    from ergmlab.measures.base import Measure

_ROUNDING = 1e-12
"""The asymmetry of values, relative to the largest, that is taken for rounding."""
_SIZE_ROUNDING = 1e-9
"""Sizes that were typed to ten digits may miss a sum of 1 by this much."""
_MOST_BLOCKS_SHOWN = 8


@dataclass(frozen=True, init=False, eq=False)
class StepKernel:
    """The kernel that equals ``values[i, j]`` on block i times block j, where the blocks cut up [0, 1] in order.

    Parameters
    ----------
    values : symmetric matrix, or a number for a constant kernel
        Unlike a graph's, its diagonal counts.
    sizes : sequence, optional
        The lengths of the blocks, which are positive and sum to 1. Equal if omitted.

    Raises
    ------
    InputError
        If the values are not symmetric, or the sizes are not positive or do not sum to 1.

    See Also
    --------
    density, cut_distance, plot_kernel

    Examples
    --------
    >>> el.StepKernel([[0, 1], [1, 0]], sizes=["1/4", "3/4"]).degrees
    array([0.75, 0.25])
    """

    values: Floats
    sizes: Floats

    def __init__(
        self, values: ArrayLike | Number | Sequence[Sequence[Number]], sizes: ArrayLike | Sequence[Number] | None = None
    ) -> None:
        matrix = to_finite_floats(values, "values")
        if matrix.ndim == 0:
            matrix = matrix.reshape(1, 1)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
            raise InputError(f"values must be a square matrix with at least one block, got the shape {matrix.shape}")
        gaps = np.abs(matrix / 2 - matrix.T / 2)  # halved, so that the largest floats do not overflow
        if gaps.max() > _ROUNDING * np.abs(matrix).max():
            i, j = np.unravel_index(gaps.argmax(), gaps.shape)
            raise InputError(
                f"values must be symmetric, but [{i}, {j}] is {matrix[i, j]} and [{j}, {i}] is {matrix[j, i]}"
            )
        lengths = np.full(len(matrix), 1 / len(matrix)) if sizes is None else to_finite_floats(sizes, "sizes")
        if lengths.shape != (len(matrix),):
            raise InputError(f"sizes must hold one length for each of the {len(matrix)} blocks, got {lengths.shape}")
        if lengths.min() <= 0:
            raise InputError(f"sizes must be positive, got {lengths.min()}; leave an empty block out")
        total = math.fsum(lengths)
        if abs(total - 1) > _SIZE_ROUNDING:
            raise InputError(f"sizes must sum to 1, but they sum to {total}; divide them by their sum")
        exactly_symmetric = np.triu(matrix) + np.triu(matrix, 1).T
        for name, array in (("values", exactly_symmetric), ("sizes", lengths / total)):
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @classmethod
    def from_graph(cls, graph: GraphsLike) -> StepKernel:
        """Return the kernel of one graph: a block for each vertex, the edge weights as values, and a zero diagonal."""
        sample = as_sample(graph)
        if len(sample) != 1:
            raise InputError(f"a kernel is made from one graph, got {len(sample)}; select one with sample[i]")
        return cls(sample.to_numpy()[0])

    @property
    def degrees(self) -> Floats:
        """The integral of k(x, y) over y, for x in each block."""
        return self.values @ self.sizes

    def rate(self, base: Measure) -> float:
        """Return the rate functional I(k): half the integral of h(k(x, y)), where h is ``base.rate``.

        A graph on n vertices with independent weights from `base` is near k with probability about exp(-n^2 I(k)).
        The half is there because each edge covers two cells. I is +inf if a value is out of the base's reach.

        Examples
        --------
        >>> el.StepKernel([[0, 2], [2, 0]]).rate(el.Normal())
        0.5
        """
        if not callable(getattr(base, "rate", None)):
            raise InputError(f"base must be a probability measure such as Bernoulli(1/2), got {base!r:.60}")
        levels, positions = np.unique(self.values, return_inverse=True)
        try:
            rates = np.asarray(base.rate(levels), dtype=float)
        except TypeError:
            raise InputError(f"the parameters of {base} hold symbols; substitute numbers for them") from None
        return float(self.sizes @ rates[positions] @ self.sizes) / 2

    def tolist(self) -> dict[str, Any]:
        """Return the values and sizes as plain lists, as a result's ``to_dict`` shows a kernel."""
        return {"values": self.values.tolist(), "sizes": self.sizes.tolist()}

    def _repr_html_(self) -> str:
        shown = slice(_MOST_BLOCKS_SHOWN)
        sizes = [f"{size:.4g}" for size in self.sizes[shown]]
        rows = [(size, *(f"{x:.6g}" for x in row)) for size, row in zip(sizes, self.values[shown, shown], strict=True)]
        part = f" (the first {len(sizes)} of {len(self.sizes):,} blocks)" if len(sizes) < len(self.sizes) else ""
        return html_table(f"Step kernel{part}", [("block size", *sizes), *rows], "right")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StepKernel) and self.tolist() == other.tolist()

    def __hash__(self) -> int:
        return hash((self.values + 0.0).tobytes())  # adding 0 turns -0.0 into 0.0


KernelLike: TypeAlias = "StepKernel | float | GraphsLike"
"""What a user may pass for a kernel: see `as_kernel`."""


def as_kernel(kernel: Any) -> StepKernel:
    """Return a kernel unchanged, a number or a matrix (with its diagonal) as a kernel, and a graph as its kernel."""
    if isinstance(kernel, StepKernel):
        return kernel
    return StepKernel(kernel) if isinstance(kernel, Real | list | tuple | np.ndarray) else StepKernel.from_graph(kernel)
