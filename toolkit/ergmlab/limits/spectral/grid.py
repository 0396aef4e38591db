"""Rule S6 on a grid of two coefficients, at a cost that follows the edge of the proved region and not its area.

The grid is cut into rectangles. One is proved whole if its four corners pass against a single constant. One whose
corners all fail on their own is left unproved, which is always safe. The others are cut into quarters.
"""

from __future__ import annotations

from itertools import pairwise, product

import numpy as np

from ergmlab._base.arrays import Floats, Mask
from ergmlab.limits.spectral.bound import SpectralFamily

_FIRST_CUTS = 25  # along each axis
_ROUNDS = 5  # enough for 400 points on an axis; on a finer grid, a thin rim of the region is left unproved


def proved_points(family: SpectralFamily, beta1: Floats, beta2: Floats) -> Mask:
    """Mark the pairs of an edge's and a motif's coefficient, as [beta1, beta2], at which the constant is proved."""
    (first, rows), (second, columns) = (np.unique(axis, return_inverse=True) for axis in (beta1, beta2))
    is_proved = np.zeros((len(first), len(second)), dtype=bool)
    is_tried = is_proved.copy()
    # A rectangle is a pair of spans, and a span is the first and the last index along an axis.
    rectangles = list(product(_spans(0, len(first) - 1, _FIRST_CUTS), _spans(0, len(second) - 1, _FIRST_CUTS)))
    for _ in range(_ROUNDS):
        if not rectangles:
            break
        i, j = np.array([list(product(*spans)) for spans in rectangles]).T  # each is [corners, rectangles]
        new = np.unique(np.column_stack([i.ravel(), j.ravel()])[~(is_tried | is_proved)[i, j].ravel()], axis=0).T
        is_proved[*new] = family.proves_constant(np.column_stack([first[new[0]], second[new[1]]]))
        is_tried[*new] = True
        has_more_points = np.maximum(np.ptp(i, axis=0), np.ptp(j, axis=0)) > 1
        is_whole = has_more_points & is_proved[i, j].all(axis=0)
        is_whole[is_whole] = family.proves_hulls(np.stack([first[i], second[j]], axis=2)[:, is_whole])
        is_cut = has_more_points & ~is_whole & is_proved[i, j].any(axis=0)
        for index in np.flatnonzero(is_whole):
            (top, bottom), (left, right) = rectangles[index]
            is_proved[top : bottom + 1, left : right + 1] = True
        cut = (rectangles[index] for index in np.flatnonzero(is_cut))
        rectangles = [part for down, across in cut for part in product(_spans(*down, 2), _spans(*across, 2))]
    return is_proved[np.ix_(rows, columns)]


def _spans(first: int, last: int, count: int) -> list[tuple[int, int]]:
    """Cut a span into at most `count`, which share their ends."""
    ends = sorted({first + (last - first) * k // count for k in range(count + 1)})
    return list(pairwise(ends)) or [(first, last)]
