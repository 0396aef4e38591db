"""The refusal of a model on an unbounded base whose Z_n is not proved finite."""

from __future__ import annotations

import numpy as np

from ergmlab._base.arguments import to_fraction
from ergmlab._base.resources import require_memory
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.models.ergm import ERGM
from ergmlab.models.finiteness.verdict import finiteness
from ergmlab.terms.term import joint_weighted_change
from ergmlab.terms.vertices import Vertices

_ADVICE = "bound the weights, as base.truncate(level) does, or lower the coefficients"


def require_finite(model: ERGM) -> None:
    """Refuse a model with a size and numbers for coefficients, unless it is proved to have a law."""
    if not model.has_only_densities:
        if not _is_finite_by_comparison(model):
            raise InputError(f"Z_n of {model} is not known to be finite; {_ADVICE}")
        return
    found = finiteness(model)
    if found.status != "finite":
        verdict = "infinite, so there is no law" if found.status == "infinite" else "not known to be finite"
        raise InputError(f"Z_n of {model} is {verdict} ({found.reason}); {_ADVICE}")


def _is_finite_by_comparison(model: ERGM) -> bool:
    """Prove Z_n finite where the terms other than densities only give each pair a tilt of its own.

    Compare with the two models in which every pair has the least and the greatest of those tilts. If the weights have
    one sign, one of the two has the larger exponent on every graph. If the pairs are independent, each needs only a
    finite cgf at its tilt, and the cgf is finite on an interval.
    """
    n = model.require_vertices("finiteness")
    if n == 1:
        return True
    densities = {key: beta for key, beta in model.terms if isinstance(key, Motif)}
    others = ERGM([(key, beta) for key, beta in model.terms if not isinstance(key, Motif)], n)
    change = joint_weighted_change(others.statistics, model.vertices or Vertices(n))
    low, high = model.measure.support
    has_one_sign = low >= 0 or high <= 0
    if not change.has_independent_pairs or not (has_one_sign or densities.keys() <= {EDGE}):
        return False
    beta = np.array([float(to_fraction(value, "a coefficient")) for value in others.beta])
    require_memory(8 * n * n * (1 + len(beta)), "a table of all pairs", "use fewer vertices")
    tilts = (change.by_pair(*np.triu_indices(n, 1)) + 2 * change.by_strength_power[1]) @ beta
    # n^2 t(edge) is twice the total weight.
    edges = [densities.get(EDGE, 0) + to_fraction(tilt, "a tilt") / 2 for tilt in (tilts.min(), tilts.max())]
    return all(finiteness(ERGM(densities | {EDGE: edge}, n, model.base)).status == "finite" for edge in edges)
