"""Vector multipliers of many samples at once, in floats, for the replicates of a test.

The root of sum h exp(-lambda . h) minimises the convex function sum exp(-lambda . h). Each sample is first put in
coordinates in which its second moments are the identity, which drops collinear directions and makes the first Newton
step the sample's mean. Newton's method then runs on all the samples together. Where 0 is not interior to the hull of
a sample there is no minimum, which shows in how the steps behave.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

from ergmlab._base.arrays import Floats

_NEGLIGIBLE = 1e-13
"""A share of a sum of squares that rounding alone can produce."""
_CACHED_VALUES = 1 << 16
"""This many values fit the processor's cache."""
_MOST_STEPS = 200
_LAST_STEP = 1e-6
"""Newton's method squares its error, so a step this short leaves about 1e-12."""


def batch_roots(h: Floats) -> Floats:
    """Return the shortest root of sum h exp(-lambda . h) for each sample ``h[i]`` of shape [n, k], or NaN if none.

    A sample whose hull holds 0 by less than about 1e-12 of its spread counts as having none.

    Examples
    --------
    >>> import numpy as np
    >>> batch_roots(np.array([[[-1.0], [-1], [1]], [[0], [1], [2]]])).round(6)
    array([[-0.346574],
           [      nan]])
    """
    roots = []
    for part in np.array_split(h, min(len(h), h.size // _CACHED_VALUES + 1)):
        basis = _unit_basis(part)
        roots.append((_newton(basis @ part.mT) @ basis)[:, 0])
    return np.concatenate(roots)


def one_sample_statistics(h: Floats, statistic: Literal["mean", "multiplier"]) -> Floats:
    """Return Q = n lambda' S lambda, or Hotelling's T^2, for each sample of offsets from h0. Either may be +inf."""
    n = h.shape[1]
    lengths = np.sqrt(np.einsum("bnk,bnk->bk", h, h))
    h = h / np.where(lengths > 0, lengths, 1)[:, None]
    if statistic == "mean":
        # Regress the constant 1 on the offsets: the nearer their mean is to 0, the less of it they explain.
        unit = _unit_basis(h) @ h.mT
        fitted = (unit.mean(axis=2)[:, None] @ unit)[:, 0]
        return hotelling((fitted**2).mean(axis=1), ((1 - fitted) ** 2).mean(axis=1), n - 1)
    exponents = h @ batch_roots(h)[..., None]
    return np.nan_to_num(exponents.var(axis=(1, 2)) * n * n / max(n - 1, 1), nan=np.inf)


def hotelling(explained: Floats, left: Floats, freedom: int) -> Floats:
    """Return T^2 from the shares of a sum of squares that a regression on the counts explains and leaves."""
    return np.divide(freedom * explained, left, out=np.full(len(left), np.inf), where=left > 10 * _NEGLIGIBLE)


def _unit_basis(h: Floats) -> Floats:
    """Return, in rows, the principal axes of each sample, scaled to give it unit second moments; or 0 if it is flat."""
    spreads, axes = np.linalg.eigh(h.mT @ h / h.shape[1])
    spreads[spreads <= _NEGLIGIBLE * spreads[:, -1:]] = np.inf
    return axes.mT / np.sqrt(spreads)[..., None]


def _newton(points: Floats) -> Floats:
    """Minimise sum exp(-lambda . z) for each sample of shape [k, n]. Each drops out as soon as its fate is clear."""
    size, k, n = points.shape
    roots = np.full((size, 1, k), np.nan)
    active = np.arange(size)
    estimate = np.zeros((size, 1, k))
    exponents = np.zeros((size, 1, n))
    step = gradient = points.mean(axis=2)[:, None]
    for _ in range(_MOST_STEPS):
        # The most by which a full step lowers an exponent, and the most by which it raises one.
        change = step @ points
        fall = change.max(axis=(1, 2))
        rise = np.maximum(-change.min(axis=(1, 2)), 1e-300)
        # This shortening makes the sum fall at every step, with no line search.
        length = np.where(rise < 0.5, 1, np.log1p(rise) / rise)[:, None, None]
        estimate += length * step
        exponents -= length * change

        settled = np.maximum(fall, rise) < _LAST_STEP
        roots[active[settled]] = estimate[settled]
        # On the boundary of the hull the steps stay long and gain nothing. Outside it every exponent turns negative.
        on_boundary = (fall > 0.5) & ((step * gradient).sum(axis=(1, 2)) < _NEGLIGIBLE)
        outside = exponents.max(axis=(1, 2)) < -_LAST_STEP
        going = ~(settled | on_boundary | outside)
        if not going.all():
            active, points, estimate, exponents = (array[going] for array in (active, points, estimate, exponents))
        if not len(active):
            break

        weights = np.exp(exponents)
        weights /= weights.sum(axis=2, keepdims=True)
        gradient = weights @ points.mT
        hessian = (points * weights) @ points.mT
        # A direction that was dropped as flat has no curvature, and a tiny ridge keeps the system solvable.
        hessian += np.eye(k) * 1e-15 * (1 + np.trace(hessian, axis1=1, axis2=2))[:, None, None]
        step = np.linalg.solve(hessian, gradient.mT).mT
    return roots
