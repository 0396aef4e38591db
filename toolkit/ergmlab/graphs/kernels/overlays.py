"""Ways to lay one step kernel over another. Each is a measure-preserving map, so each bounds the cut distance."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.graphs.kernels.cut_bounds import Form, enumerate_cut
from ergmlab.graphs.kernels.step_kernel import StepKernel

Orders: TypeAlias = tuple[Sequence[int], Sequence[int]]
"""The order in which each of two kernels lays its blocks along [0, 1]."""

# These limits keep a search to about a second. They affect only how good the upper bound is.
_SCORED_EXACTLY = 12  # past this many pieces, the spectral norm stands in for the cut norm
_MAX_TRIALS = 1500
_TRIAL_WORK = 10**7  # multiplications for all the trials together
_MATCHED_BLOCKS = 300  # the most blocks for quadratic assignment


def merge_twins(kernel: StepKernel) -> StepKernel:
    """Return a rearrangement of a kernel in which blocks with equal rows are one block."""
    first: dict[bytes, int] = {}
    twin = [first.setdefault(row.tobytes(), block) for block, row in enumerate(kernel.values)]
    kept = list(first.values())
    if len(kept) == len(twin):
        return kernel
    return StepKernel(kernel.values[np.ix_(kept, kept)], np.bincount(twin, kernel.sizes)[kept])


def common_blocks(first: Floats, second: Floats) -> tuple[list[int], list[int], Floats]:
    """Cut [0, 1] by two lists of lengths. Return, for each piece, its block in each list and its length."""
    # In whole numbers, so that equal ends meet exactly and rounding leaves no slivers.
    left, right = (list(itertools.accumulate(_whole_numbers(sizes))) for sizes in (first, second))
    left, right = [end * right[-1] for end in left], [end * left[-1] for end in right]
    ends = sorted({*left, *right})
    lengths = [(end - start) / ends[-1] for start, end in itertools.pairwise([0, *ends])]
    return [bisect_left(left, end) for end in ends], [bisect_left(right, end) for end in ends], np.array(lengths)


def difference(first: StepKernel, second: StepKernel, orders: Orders | None = None) -> tuple[Floats, Floats]:
    """Return the values and the block lengths of first - second, with their blocks in these orders."""
    left, right = map(np.asarray, orders or (range(len(first.sizes)), range(len(second.sizes))))
    i, j, lengths = common_blocks(first.sizes[left], second.sizes[right])
    return first.values[np.ix_(left[i], left[i])] - second.values[np.ix_(right[j], right[j])], lengths


def crossed_difference(first: StepKernel, second: StepKernel) -> tuple[Floats, Floats]:
    """Return the same when every block of one kernel is shared out among all the blocks of the other."""
    values = np.kron(first.values, np.ones_like(second.values)) - np.kron(np.ones_like(first.values), second.values)
    return values, np.outer(first.sizes, second.sizes).ravel()


def best_orders(first: StepKernel, second: StepKernel, form: Form) -> Orders:
    """Search for orders of the blocks that bring two kernels close: all of them if few, else by exchanges."""

    def score(orders: Orders) -> float:
        values, lengths = difference(first, second, orders)
        if pieces <= _SCORED_EXACTLY:
            return enumerate_cut(values * np.outer(lengths, lengths), form)
        return float(np.abs(np.linalg.eigvalsh(values * np.sqrt(np.outer(lengths, lengths)))).max())

    sizes = len(first.sizes), len(second.sizes)
    # With equal blocks on both sides, only their relative order matters.
    is_uniform = sizes[0] == sizes[1] and not np.ptp(np.r_[first.sizes, second.sizes])
    pieces = sizes[0] if is_uniform else sum(sizes) - 1
    lefts = [tuple(range(sizes[0]))] if is_uniform else itertools.permutations(range(sizes[0]))
    if math.factorial(sizes[1]) * (1 if is_uniform else math.factorial(sizes[0])) <= _MAX_TRIALS:
        return min(itertools.product(lefts, itertools.permutations(range(sizes[1]))), key=score)

    least, best = min(((score(orders), orders) for orders in _guesses(first, second)), key=lambda pair: pair[0])
    rng = np.random.default_rng(0)
    for _ in range(min(_MAX_TRIALS, _TRIAL_WORK // pieces**3)):
        if least == 0:
            break
        trial = list(best[0]), list(best[1])
        order = trial[rng.integers(2)]
        i, j = rng.integers(len(order), size=2)
        order[i], order[j] = order[j], order[i]
        if (value := score(trial)) < least:
            least, best = value, trial
    return best


def _guesses(first: StepKernel, second: StepKernel) -> Iterator[Orders]:
    """Yield orders to start from: as given, by degree, and as graph matching suggests."""
    yield range(len(first.sizes)), range(len(second.sizes))
    yield _by_degree(first), _by_degree(second)
    if len(first.sizes) == len(second.sizes) <= _MATCHED_BLOCKS:
        from scipy.optimize import quadratic_assignment

        rng = np.random.default_rng(0)
        for start in ["barycenter"] + ["randomized"] * min(20, _MATCHED_BLOCKS // len(first.sizes)):
            options = {"maximize": True, "P0": start, "rng": rng}
            yield range(len(first.sizes)), quadratic_assignment(first.values, second.values, options=options).col_ind


def _by_degree(kernel: StepKernel) -> list[int]:
    """Sort blocks by degree, with ties broken by other numbers that do not depend on the labels."""
    degrees, weighted = kernel.degrees, kernel.values * kernel.sizes
    keys = [kernel.sizes, kernel.values.diagonal(), weighted @ (weighted @ degrees**2), weighted @ degrees, degrees]
    return np.lexsort(np.round(keys, 13)).tolist()


def _whole_numbers(sizes: Floats) -> list[int]:
    """Return integers in exactly the same proportions. Every denominator of a float is a power of 2."""
    ratios = [size.as_integer_ratio() for size in sizes.tolist()]
    common = max(denominator for _, denominator in ratios)
    return [numerator * (common // denominator) for numerator, denominator in ratios]
