"""Models of densities that bound a model with other terms on weighted graphs.

Terms that count nonzero weights are bounded, and never matter. Transitive weights are at most a multiple of the total
weight. What is left gives each pair a tilt of its own, and every pair the same sum of powers of its weight.

Two models bound the tilts: those in which every pair has the least, and the greatest. If the weights have one sign, one
of the two has the larger exponent on every graph. If the pairs are independent, each needs only a finite integral at
its tilt, and the tilts that give one form an interval. In either case Z_n is finite if it is for both.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ergmlab._base.arguments import to_fraction
from ergmlab._base.arrays import Floats
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.models.ergm import ERGM
from ergmlab.terms.change import JointWeightChange
from ergmlab.terms.pair_classes import joint_kinds, pair_classes
from ergmlab.terms.term import joint_weighted_change
from ergmlab.terms.vertices import Vertices


class Comparison(NamedTuple):
    """The two models, and the coefficient of each power of a weight that is to be added to both.

    If the comparison `is_sharp`, each of the two is the exponent of some independent pair, up to a bounded amount.
    """

    models: list[ERGM]
    powers: dict[float, float]
    is_sharp: bool


def compared(model: ERGM, n: int) -> Comparison | None:
    """Return the comparison on n >= 2 vertices, or None if it does not hold."""
    densities = dict(ERGM([(key, beta) for key, beta in model.terms if isinstance(key, Motif)]).densities("a bound"))
    others = ERGM([(key, beta) for key, beta in model.terms if not isinstance(key, Motif)], n)
    vertices = model.vertices or Vertices(n)
    change = joint_weighted_change(others.statistics, vertices)
    beta = others.float_beta
    low, high = model.measure.support
    if low < 0 and (change.transitivities or any(power % 1 for power in change.powers)):
        raise InputError(
            f"transitive weights and fractional powers need weights that are not negative, unlike {model.base}"
        )
    has_only_edges = densities.keys() <= {EDGE}
    if change.products(least=2).any() or not (low >= 0 or high <= 0 or has_only_edges):
        return None
    tilts = [0.0]
    if change.has_pair_table:
        batches = (change.by_pair(*own[:2]) @ beta for own in pair_classes(joint_kinds(others.statistics, vertices)))
        tilts = [extreme(own) for own in batches if len(own) for extreme in (np.min, np.max)]
    shared = 2 * change.by_strength_power[1] @ beta
    # With a minimum, a pair adds at most its weight. Else bound each geometric mean by the arithmetic one.
    most_per_weight = [1 if affect == "min" else (n - 1) / 2 for _, _, affect in change.transitivities]
    shared += np.maximum(change.by_transitive @ beta, 0) @ most_per_weight
    # n^2 t(edge) is twice the total weight.
    edges = [
        densities.get(EDGE, Fraction(0)) + to_fraction(own + shared, "a tilt") / 2 for own in (min(tilts), max(tilts))
    ]
    models = [ERGM(densities | {EDGE: edge}, n, model.base) for edge in edges]
    return Comparison(models, powers_in(change, beta), has_only_edges and not (change.by_transitive @ beta).any())


def powers_in(change: JointWeightChange, beta: Floats) -> dict[float, float]:
    """Return the coefficients that are not 0 of the powers of one weight, apart from the powers 0 and 1."""
    coefficients = np.vstack([change.by_square, change.by_power]) @ beta
    return {power: own for power, own in zip([2.0, *change.powers], coefficients.tolist(), strict=True) if own}
