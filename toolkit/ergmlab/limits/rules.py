"""Whether the scalar value sup g is the limit of psi_n. docs/proofs.md proves rules S0 to S5."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergmlab._base.arguments import Exact, to_exact
from ergmlab._base.result import Result
from ergmlab.errors import InputError
from ergmlab.graphs.kernels.step_kernel import to_floats
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.graphs.shapes import is_matching, is_star
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab.limits.scalar.window import last_mean
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Normal, Quartic, TruncatedNormal
from ergmlab.measures.parameters import compare, is_infinite, sign_of
from ergmlab.models.ergm import ERGM, Model, as_ergm
from ergmlab.models.finiteness.growth import Growth, Polynomial, polynomial
from ergmlab.models.finiteness.verdict import decide

_OF_PAPER = 'of "Weighted Exponential Random graph models"'
_TAME = "the tails of the base outweigh the model's terms"
_NEAR = 1e-13
"""A grid point this close to a boundary, relatively, is decided on its own."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Ruling(Result):
    """What the scalar value is. `constant_limit` says that graphs are proved to approach constants in cut distance."""

    status: Literal["proved", "lower_bound", "infinite"]
    reason: str
    constant_limit: bool = False

    def _title(self) -> str:
        return "The scalar value as the limit"

    def _rows(self) -> list[tuple[str, object]]:
        return [("status", self.status), ("reason", self.reason), ("constant limit proved", self.constant_limit)]


def scalar_rule(model: Model) -> Ruling:
    """Say whether sup g is proved to be the limit of psi_n, is only a lower bound, or whether the limit is infinite.

    Examples
    --------
    >>> [scalar_rule(ERGM({"edge": 1, "triangle": beta})).status for beta in (2, "-33/100", "-1/3")]
    ['proved', 'proved', 'lower_bound']
    """
    problem = ScalarProblem.of(model)
    growth = Growth.of(as_ergm(model))
    ruling = _rule(growth)
    if ruling.constant_limit and _ignores_vertex_signs(growth):
        means = [point.u for point in solve(problem, None).maximizers]
        if any(first.overlaps(-second) for i, first in enumerate(means) for second in means[:i]):
            remark = "u and -u tie and every degree is even, so the kernels u s(x) s(y) with signs s are maximisers too"
            return replace(ruling, constant_limit=False, reason=f"{ruling.reason}; but (3.13) fails: {remark}")
    return ruling


def scalar_status_grid(
    motif: MotifLike, beta1: ArrayLike, beta2: ArrayLike, base: Measure | None = None
) -> NDArray[np.str_]:
    """Return the status of `scalar_rule` for edge + motif at every pair of coefficients, as [len(beta1), len(beta2)].

    Each axis is cut where the ruling can change, and one model of each region is decided exactly.

    Examples
    --------
    >>> scalar_status_grid("star2", [0, 1], [0.2, 0.25, 0.3], Normal()).tolist()
    [['proved', 'proved', 'infinite'], ['proved', 'infinite', 'infinite']]
    """
    shape = as_motif(motif)
    family = ERGM([("edge", 0), (shape, 1)], base=base)
    ScalarProblem.of(family)  # refuses symbols
    unit = Growth.of(family)
    first_cuts = [0, *(end / 2 for end in unit.law.cgf_domain), tail_polynomial(unit.law).get(1, Fraction(0)) / 2]
    reaches = [unit.tail_limit(way, shape.n_edges) / Fraction(2) for way in unit.open_ways]
    if unit.law.is_bounded and not unit.law.is_constant:
        reaches.append(1 / curvature(unit))
    firsts, rows = _regions(beta1, first_cuts, "beta1")
    seconds, columns = _regions(beta2, [0, *reaches, *(-reach for reach in reaches)], "beta2")
    table = [[_rule(Growth.of(ERGM([("edge", a), (shape, b)], base=base))).status for b in seconds] for a in firsts]
    return np.array(table, dtype="U11").reshape(len(firsts), len(seconds))[:, columns][rows]


def curvature(growth: Growth) -> Exact:
    """Bound the second derivative of T as a share of that of I, for a bounded base. Rule S5 needs it below 1."""
    low, high = growth.law.support
    size = high if compare(high, -low) == 1 else -low
    edges = [(motif.n_edges, abs(beta)) for motif, beta in growth.terms]
    return (high - low) ** 2 * Fraction(1, 2) * sum(beta * e * (e - 1) * size ** (e - 2) for e, beta in edges)


def _rule(growth: Growth) -> Ruling:
    law, terms = growth.law, growth.terms
    if law.is_constant:
        return _proved("the base has one value, so there is one graph", growth)
    if not law.is_bounded and (finite := decide(growth, None)).status == "infinite":
        return Ruling(status="infinite", reason=finite.reason)
    if not terms:
        return _proved("the edges are independent (rule F0), so the limit is half the cgf at 2 beta_1", growth)
    if any(_is_unbounded(growth, way) for way in growth.open_ways):
        why = f"P(u) outgrows h(u)/2 for {law}, so sup g is infinite, and it is a lower bound on the limit (rule S0)"
        return Ruling(status="infinite", reason=why)
    gate = "bounded weights" if law.is_bounded else "admissible by rule S1"
    if growth.has_light_tails and all(map(growth.is_convex, terms)):
        why = {
            1: "no weight is negative, nor any coefficient but the edge's",
            0: "every motif but the edge has an even number of edges and a positive coefficient",
            -1: "once the weights are negated, none is negative, nor any coefficient but the edge's",
        }[growth.weight_sign]
        return _proved(f"Theorem 3.9 {_OF_PAPER} (rule S2; {gate}): {why}", growth)
    only_stars = all(is_star(motif) for motif, _ in terms)
    if only_stars and growth.is_tame:
        return _proved(f"Theorem 3.14 {_OF_PAPER} (rule S3): every motif is a star, and {_TAME}", growth)
    if all(is_matching(motif) for motif, _ in terms) and growth.is_tame:
        return _proved(f"rule S3: every motif is a matching, and {_TAME}", growth)
    if all(map(growth.is_concave, terms)):
        return _proved("rule S4: every term but the edge's is negative, and its density is at least t(edge)^e", growth)
    if law.is_bounded and compare(curvature(growth), 1) == -1:
        return _proved("rule S5: the coefficients are so small that T - I is strictly concave (a contraction)", growth)
    if only_stars and isinstance(law, Normal) and growth.degree == 2:
        return Ruling(status="proved", reason="Theorem 3.15: g is constant, and the closed form tends to its value")
    return Ruling(status="lower_bound", reason=f"sup g is only a lower bound: {'; '.join(_failures(growth))}")


def _proved(reason: str, growth: Growth) -> Ruling:
    """Concentration needs a strictly convex h, and a maximiser at a tilt inside the cgf's domain."""
    law = growth.law
    is_steep = all(last_mean(law, side) is None and sign_of(law.cgf_domain[side]) != 0 for side in (0, 1))
    if not growth.terms:
        is_steep = [compare(2 * growth.edge, end) for end in law.cgf_domain] == [1, -1]
    return Ruling(status="proved", reason=reason, constant_limit=is_steep)


def _failures(growth: Growth) -> list[str]:
    law, failures = growth.law, []
    if not growth.has_light_tails:
        failures.append(f"the tails of {law} are too heavy for {growth.degree} edges in a motif, so rule S1 fails")
    if blocking := next((term for term in growth.terms if not growth.is_convex(term)), None):
        odd = growth.pull(blocking) == 1
        fault = "an odd number of edges with signed weights" if odd else "a negative coefficient"
        negated = " once the weights are negated" if growth.weight_sign == -1 else ""
        failures.append(f"{blocking[0]} has {fault}{negated}, so Theorem 3.9 does not apply")
    other = next((motif for motif, _ in growth.terms if not is_star(motif)), None)
    failures.append(f"{other} is no star (Theorem 3.14, rule S3)" if other else "P balances a tail (rule S3)")
    loose = next(term[0] for term in growth.terms if not growth.is_concave(term))
    failures.append(f"the {loose} term is not proved to be negative and at most beta t(edge)^e (rule S4)")
    if law.is_bounded:
        failures.append("the coefficients are too large for the contraction of rule S5")
    elif decide(growth, None).status == "undecided":
        failures.append("Z_n itself is not proved finite")
    return failures


def tail_polynomial(law: Measure) -> Polynomial:
    """Return the polynomial that h follows in an open tail, up to a logarithm, or nothing if it is not known."""
    if isinstance(law, Normal | TruncatedNormal):
        parent = law if isinstance(law, Normal) else law.parent
        return {1: -parent.mean / parent.sd**2, 2: 1 / (2 * parent.sd**2)}
    return {4: Fraction(1)} if isinstance(law, Quartic) else {}


def _is_unbounded(growth: Growth, way: int) -> bool:
    """Prove that g has no upper bound in one direction. Where the top terms balance, the next ones decide."""
    order, decay = growth.against_tail(growth.energy, way), tail_polynomial(growth.law)
    if order != 0 or not decay:
        return order == 1
    rest = polynomial([*growth.energy.items(), *((power, -value / 2) for power, value in decay.items())])
    return bool(rest) and sign_of(rest[max(rest)] * way ** max(rest)) == 1


def _ignores_vertex_signs(growth: Growth) -> bool:
    """Tell whether the terms are all positive, and unchanged when x_ij becomes s_i s_j x_ij for signs s."""
    return (
        growth.is_signed
        and bool(growth.terms)
        and all(growth.is_convex(term) and not any(d % 2 for d in term[0].degrees) for term in growth.terms)
    )


def _regions(axis: ArrayLike, cuts: list[Any], name: str) -> tuple[list[Exact], NDArray[np.intp]]:
    """Return one exact value from each region of an axis, and the region of each point."""
    points, given = to_floats(axis, name), np.asarray(axis)
    if points.ndim != 1:
        raise InputError(f"{name} must be a sequence of coefficients, got an array of shape {points.shape}")
    ends = np.sort([float(cut) for cut in cuts if not is_infinite(cut)])
    labels = np.searchsorted(ends, points)
    alone: dict[Exact, int] = {}
    tolerance = max(_NEAR, 4 * np.finfo(given.dtype).eps) if given.dtype.kind == "f" else _NEAR
    for index in np.flatnonzero(np.isclose(points[:, None], ends, rtol=tolerance, atol=0).any(axis=1)):
        labels[index] = alone.setdefault(to_exact(given[index], name), len(ends) + 1 + len(alone))
    _, firsts, regions = np.unique(labels, return_index=True, return_inverse=True)
    return [to_exact(given[index], name) for index in firsts], regions
