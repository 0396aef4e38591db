"""Upper bounds on the limit of psi_n, from models that dominate the given one. docs/proofs.md proves U1 to U3."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from flint import arb, ctx

from ergmlab._numerics.balls import bits_for, exact_value, to_ball
from ergmlab.errors import ConvergenceError
from ergmlab.limits.rules import curvature, scalar_rule
from ergmlab.limits.scalar import ScalarProblem, ScalarSolution, solve
from ergmlab.measures.parameters import compare
from ergmlab.models.ergm import ERGM, Model, as_ergm
from ergmlab.models.growth import Growth, Term
from ergmlab.models.shapes import is_star

_TANGENT_STEPS = 10


def upper_bound(model: Model, digits: int | None = None) -> tuple[arb, str]:
    """Return a ball whose upper end is at least limsup psi_n, and its reason. The ball is +inf if no bound is known.

    Examples
    --------
    >>> bound, reason = upper_bound(ERGM({"edge": 1, "triangle": -10}))
    >>> round(float(bound), 4), reason[:7]
    (0.8921, 'rule U2')
    """
    ergm = as_ergm(model)
    ruling = scalar_rule(ergm)
    if ruling.status == "infinite":
        return arb.pos_inf(), ruling.reason
    if ruling.status == "proved":
        return solve(ScalarProblem.of(ergm), digits).supremum, ruling.reason
    best = arb.pos_inf(), "no upper bound is known: no model with a proved limit dominates this one"
    with ctx.workprec(bits_for(digits) + 40):
        for rule in (_without_penalties, _with_weaker_penalties, _by_holder):
            with suppress(ConvergenceError):  # a bound that cannot be certified is not offered
                for bound, reason in rule(ergm, digits):
                    if bound.is_finite() and bound.upper() < best[0].upper():
                        best = bound, reason
    return best


def _model_of(growth: Growth, like: ERGM) -> ERGM:
    return ERGM([("edge", growth.edge), *growth.terms], base=like.base)


def _without_penalties(model: ERGM, digits: int | None) -> Iterator[tuple[arb, str]]:
    growth = Growth.of(model)
    choices = (growth.is_concave, lambda term: is_star(term[0]), lambda _term: False)
    for kept in dict.fromkeys(
        tuple(term for term in growth.terms if keeps(term) or not growth.is_penalty(term)) for keeps in choices
    ):
        larger = _model_of(replace(growth, terms=kept), model)
        if scalar_rule(larger).status == "proved":
            dropped = ", ".join(term[0].name for term in growth.terms if term not in kept)
            reason = f"rule U1: the limit without the terms that are never positive ({dropped})"
            yield solve(ScalarProblem.of(larger), digits).supremum, reason


def _with_weaker_penalties(model: ERGM, digits: int | None) -> Iterator[tuple[arb, str]]:
    growth = Growth.of(model)
    penalties = tuple(filter(growth.is_penalty, growth.terms))
    if not (growth.law.is_bounded and penalties):
        return
    others = tuple(term for term in growth.terms if term not in penalties)
    room = 1 - curvature(replace(growth, terms=others))
    if compare(room, 0) == 1:
        share = room / curvature(replace(growth, terms=penalties))
        weaker = replace(growth, terms=(*others, *((motif, share * beta) for motif, beta in penalties)))
        reason = "rule U2: the limit with the negative terms weakened until T - I is concave"
        yield solve(ScalarProblem.of(_model_of(weaker, model)), digits).supremum, reason


def _by_holder(model: ERGM, digits: int | None) -> Iterator[tuple[arb, str]]:
    """Any point of tangency gives a bound. The first is the scalar maximiser, and bisection then seeks the best."""
    growth = Growth.of(model)
    if not growth.has_light_tails:
        return
    concave = list(filter(growth.is_concave, growth.terms))
    reason = "rule U3: Hölder's inequality on each term that can be positive"
    if not concave:
        yield _holder_bound(model, [], Fraction(0), digits)[0], reason
        return
    reason += ", and a tangent to each negative term that is at most beta t(edge)^e"
    point = _point(solve(ScalarProblem.of(model), digits))
    bound, other = _holder_bound(model, concave, point, digits)
    yield bound, reason
    low, high = sorted((point, other))
    for _ in range(_TANGENT_STEPS if high - low > abs(point) / 10**9 else 0):
        point = Fraction(float((low + high) / 2))
        bound, other = _holder_bound(model, concave, point, digits)
        yield bound, reason
        low, high = (point, high) if other > point else (low, point)


def _holder_bound(model: ERGM, concave: list[Term], point: Fraction, digits: int | None) -> tuple[arb, Fraction]:
    """Return the bound with tangents at `point`, and the u that attains it."""
    growth = Growth.of(model)
    slope = growth.edge + sum(beta * motif.n_edges * point ** (motif.n_edges - 1) for motif, beta in concave)
    height: Any = sum((beta * (1 - motif.n_edges) * point**motif.n_edges for motif, beta in concave), Fraction(0))
    gains = [(motif.n_edges, abs(beta)) for motif, beta in growth.terms if not growth.is_penalty((motif, beta))]
    solutions = [
        solve(ScalarProblem([(1, slope), *((e, beta * way**e) for e, beta in gains)], model.base), digits)
        for way in ((-1, 1) if growth.is_signed else (growth.weight_sign,))
    ]
    highest = max(solutions, key=lambda solution: solution.supremum.upper())
    return highest.supremum + to_ball(height), _point(highest)


def _point(solution: ScalarSolution) -> Fraction:
    """Return a rational near a maximiser. It has the sign of the weights, on whose side of 0 a power is convex."""
    u = solution.maximizers[0].u
    return exact_value(u) if 0 < abs(float(u)) < math.inf and not u.contains(0) else Fraction(0)
