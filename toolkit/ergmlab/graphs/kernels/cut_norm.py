"""The cut norm of a step kernel, and the cut distance between two.

The cut norm is a maximum over unions of blocks, which `cut_bounds` encloses. The cut distance is an infimum over all
rearrangements, which no finite search covers. So any rearrangement gives an upper bound (`overlays` looks for a good
one), and the lower bound comes from quantities that no rearrangement changes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from ergmlab._base.arguments import to_choice
from ergmlab._base.arrays import Floats
from ergmlab._base.resources import require_memory
from ergmlab._base.result import Bounds, Result
from ergmlab.errors import LimitError
from ergmlab.graphs.densities.density import density
from ergmlab.graphs.kernels.cut_bounds import Enclosure, Form, enclose_cut, rounding
from ergmlab.graphs.kernels.overlays import best_orders, common_blocks, crossed_difference, difference, merge_twins
from ergmlab.graphs.kernels.step_kernel import KernelLike, StepKernel, as_kernel

_MAX_BLOCKS = 5000
_CROSSED_BLOCKS = 100  # the most pieces into which two kernels' blocks are crossed
_BYTES_PER_CELL = 80  # ten matrices of floats
_DEFINITIONS = {
    "sets": "sets: the supremum of |integral over A x B|",
    "signs": "signs: the supremum of |integral against phi(x) psi(y)|, with |phi|, |psi| <= 1",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class CutBounds(Result):
    """A cut norm or a cut distance.

    Attributes
    ----------
    bounds : (float, float)
        They enclose the true value, with an allowance for rounding.
    value : float or None
        The value if the bounds differ by rounding alone, else None.
    form : {"sets", "signs"}
        The definition used. The second is between 1 and 4 times the first.
    quantity : str
        What was bounded: the cut norm, the cut distance or the labelled cut distance.
    method : str
        How each bound was found.
    """

    quantity: str
    bounds: tuple[float, float]
    value: float | None
    form: Form
    method: str

    def _title(self) -> str:
        return self.quantity.capitalize()

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("value", self.value),
            ("bounds", Bounds(*self.bounds)),
            ("form", _DEFINITIONS[self.form]),
            ("method", self.method),
        ]


def cut_norm(kernel: KernelLike, form: Form = "sets") -> CutBounds:
    """Return the cut norm of a step kernel: exact up to 22 distinct blocks, and otherwise bounds.

    Parameters
    ----------
    kernel : StepKernel, symmetric matrix or graph
        A matrix keeps its diagonal, and a graph has a block for each vertex.
    form : {"sets", "signs"}
        ``"sets"`` is the supremum of ``|integral of k over A x B|``. ``"signs"`` is that of
        ``|integral of k phi psi|`` with ``|phi|, |psi| <= 1``, which is (2.2) in "Weighted Exponential Random graph
        models: Scope and large network limits". That paper takes them as equal, but the second can be 4 times
        the first.

    Returns
    -------
    CutBounds
        The bounds, and the value if they meet.

    Raises
    ------
    LimitError
        If the kernel has more than 5,000 blocks.

    See Also
    --------
    cut_distance

    Examples
    --------
    >>> board = el.StepKernel([[1, -1], [-1, 1]])
    >>> el.cut_norm(board).value, el.cut_norm(board, form="signs").value
    (0.25, 1.0)
    """
    form = to_choice(form, "form", get_args(Form))
    (scaled,), scale = _scaled(kernel)
    return _result("cut norm", _norm(scaled.values, scaled.sizes, form), scale, form, scaled)


def cut_distance(k1: KernelLike, k2: KernelLike, form: Form = "sets", *, labelled: bool = False) -> CutBounds:
    """Return bounds on the cut distance: the infimum of the cut norm of k1 - k2 over all rearrangements of [0, 1].

    The upper bound is the norm under the best rearrangement found. A rearrangement may split blocks, so that is not
    the infimum in general. The lower bound comes from quantities that no rearrangement changes.

    Parameters
    ----------
    k1, k2 : StepKernel, symmetric matrix, graph or number
        Their blocks may differ in number and size.
    form : {"sets", "signs"}
        As in `cut_norm`.
    labelled : bool
        If True, rearrange nothing: return the cut norm of k1 - k2.

    Returns
    -------
    CutBounds
        The bounds, and the value if they meet.

    Raises
    ------
    LimitError
        If a kernel has more than 5,000 blocks.

    See Also
    --------
    cut_norm

    Examples
    --------
    >>> left, right = el.StepKernel([[1, 0], [0, 0]]), el.StepKernel([[0, 0], [0, 1]])
    >>> el.cut_distance(left, right).value, el.cut_distance(left, right, labelled=True).value
    (0.0, 0.25)
    >>> el.cut_distance(el.StepKernel([[0, 1], [1, 0]]), 0.5).value
    0.125
    """
    form = to_choice(form, "form", get_args(Form))
    (first, second), scale = _scaled(k1, k2)
    if labelled:
        return _result("labelled cut distance", _norm(*difference(first, second), form), scale, form, first, second)
    left, right = merge_twins(first), merge_twins(second)
    if min(len(left.sizes), len(right.sizes)) == 1:  # a constant is the same under every rearrangement
        return _result("cut distance", _norm(*difference(left, right), form), scale, form, first, second)
    high = min(
        _norm(*difference(left, right, best_orders(left, right, form)), form).high,
        _norm(*difference(first, second), form, solver=False).high,
    )
    if len(left.sizes) * len(right.sizes) <= _CROSSED_BLOCKS:
        high = min(high, _norm(*crossed_difference(left, right), form, solver=False).high)
    low, argument = max(_lower_bounds(left, right, form)) if high else (0.0, "zero")
    enclosure = Enclosure(low, high, f"lower: {argument}; upper: the best rearrangement found")
    return _result("cut distance", enclosure, scale, form, first, second)


def _lower_bounds(first: StepKernel, second: StepKernel, form: Form) -> Iterator[tuple[float, str]]:
    # Take B = [0, 1]: the norm is at least the positive or negative part of the gap between the degree functions.
    # Those parts are convex in the gap, so they are least when both functions are sorted.
    left, right = np.argsort(first.degrees), np.argsort(second.degrees)
    i, j, lengths = common_blocks(first.sizes[left], second.sizes[right])
    gaps = (first.degrees[left[i]] - second.degrees[right[j]]) * lengths
    spread = np.abs(gaps).sum()
    yield (spread + abs(gaps.sum())) / 2 if form == "sets" else spread, "the distributions of degrees"

    # The triangle inequality through a constant.
    for level in {density("edge", first), density("edge", second)}:
        one, other = (_norm(kernel.values - level, kernel.sizes, form, solver=False) for kernel in (first, second))
        yield max(one.low - other.high, other.low - one.high), "the distances to a constant"

    # The counting lemma: for values in [0, 1], densities differ by at most (edges of the motif) x (distance over sets).
    least = min(first.values.min(), second.values.min())
    most = max(first.values.max(), second.values.max())
    for origin, end in ((least, most), (most, least)):
        pair = [StepKernel((kernel.values - origin) / (end - origin), kernel.sizes) for kernel in (first, second)]
        for motif, n_edges in (("triangle", 3), ("C4", 4)):
            gap = abs(density(motif, pair[0]) - density(motif, pair[1]))
            yield (most - least) * gap / n_edges, f"the counting lemma for {motif}"


def _norm(values: Floats, sizes: Floats, form: Form, *, solver: bool = True) -> Enclosure:
    kernel = merge_twins(StepKernel(values, sizes))
    return enclose_cut(kernel.values * np.outer(kernel.sizes, kernel.sizes), form, solver=solver)


def _scaled(*arguments: KernelLike) -> tuple[list[StepKernel], float]:
    """Divide kernels by a power of 2, which is exact, so that their values lie in (-2, 2)."""
    kernels = [as_kernel(argument) for argument in arguments]
    blocks = [len(kernel.sizes) for kernel in kernels]
    if max(blocks) > _MAX_BLOCKS:
        raise LimitError(f"a kernel has {max(blocks):,} blocks, past the limit of {_MAX_BLOCKS:,} for the cut norm")
    require_memory(_BYTES_PER_CELL * sum(blocks) ** 2, "the cut norm", "average the kernel over larger blocks")
    scale = math.ldexp(0.5, math.frexp(max(np.abs(kernel.values).max() for kernel in kernels))[1])
    return [StepKernel(kernel.values / scale, kernel.sizes) for kernel in kernels], scale


def _result(quantity: str, enclosure: Enclosure, scale: float, form: Form, *kernels: StepKernel) -> CutBounds:
    low, high, method = enclosure
    # Lengths and degrees are rounded in proportion to the kernels, however small their difference is.
    mass = sum(float(kernel.sizes @ np.abs(kernel.values) @ kernel.sizes) for kernel in kernels)
    slack = rounding(sum(len(kernel.sizes) for kernel in kernels), mass)
    middle = (low + high) / 2 if low > 0 else 0.0
    # An exact norm was widened by the allowance on each side, once there and once here.
    value = float(f"{middle * scale:.14g}") if high - low <= 4 * slack else None
    bounds = float(max(0.0, low - slack) * scale), float((high + slack) * scale)
    return CutBounds(quantity=quantity, bounds=bounds, value=value, form=form, method=method)
