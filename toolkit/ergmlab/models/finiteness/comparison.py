"""Models of densities that bound a model whose other terms only give each pair a tilt of its own.

They are the two in which every pair has the least, and the greatest, of those tilts. If the weights have one sign, one
of the two has the larger exponent on every graph. If the pairs are independent, each needs only a finite cgf at its
tilt, and a cgf is finite on an interval. In either case Z_n is finite if it is for both.
"""

from __future__ import annotations

import numpy as np

from ergmlab._base.arguments import to_fraction
from ergmlab._base.resources import require_memory
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.models.ergm import ERGM
from ergmlab.terms.term import joint_weighted_change
from ergmlab.terms.vertices import Vertices


def bounding_models(model: ERGM, n: int) -> list[ERGM]:
    """Return the two models on n >= 2 vertices, or none if the comparison does not hold."""
    densities = dict(ERGM([(key, beta) for key, beta in model.terms if isinstance(key, Motif)]).densities("a bound"))
    others = ERGM([(key, beta) for key, beta in model.terms if not isinstance(key, Motif)], n)
    change = joint_weighted_change(others.statistics, model.vertices or Vertices(n))
    low, high = model.measure.support
    has_one_sign = low >= 0 or high <= 0
    if not change.has_independent_pairs or not (has_one_sign or densities.keys() <= {EDGE}):
        return []
    beta = np.array([float(to_fraction(value, "a coefficient")) for value in others.beta])
    require_memory(8 * n * n * (1 + len(beta)), "a table of all pairs", "use fewer vertices")
    tilts = (change.by_pair(*np.triu_indices(n, 1)) + 2 * change.by_strength_power[1]) @ beta
    # n^2 t(edge) is twice the total weight.
    edges = [densities.get(EDGE, 0) + to_fraction(tilt, "a tilt") / 2 for tilt in (tilts.min(), tilts.max())]
    return [ERGM(densities | {EDGE: edge}, n, model.base) for edge in edges]
