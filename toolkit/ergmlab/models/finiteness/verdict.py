"""Whether a model's normalising constant Z_n is finite. docs/proofs.md proves rules F0 to F3."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from ergmlab._base.arguments import has_symbols
from ergmlab._base.result import Result
from ergmlab.graphs.shapes import is_coercive, is_matching, is_star
from ergmlab.measures.continuous import Normal
from ergmlab.measures.parameters import compare
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model, as_ergm
from ergmlab.models.finiteness.directions import colourings, diverging_direction
from ergmlab.models.finiteness.growth import Growth, polynomial


@dataclass(frozen=True, kw_only=True, repr=False)
class Finiteness(Result):
    """Whether Z_n is finite, and the rule that proves it."""

    status: Literal["finite", "infinite", "undecided"]
    reason: str

    def _title(self) -> str:
        return "Finiteness of Z_n"

    def _rows(self) -> list[tuple[str, object]]:
        return [("status", self.status), ("reason", self.reason)]


def finiteness(model: Model) -> Finiteness:
    """Decide exactly whether Z_n is finite: at the model's `n_vertices` if it has one, and otherwise for all large n.

    Returns
    -------
    Finiteness
        `status` is "finite", "infinite" or "undecided", and `reason` names the rule.

    Examples
    --------
    >>> from ergmlab.models.ergm import ERGM
    >>> [finiteness(ERGM({"star2": "3/10"}, n, Normal())).status for n in (5, 6, None)]
    ['finite', 'infinite', 'infinite']
    """
    if isinstance(model, ErdosRenyi):
        return _BOUNDED
    ergm = as_ergm(model)
    growth, n = Growth.of(ergm), ergm.n_vertices
    if growth.law.is_bounded:
        return _BOUNDED
    if n is not None and n < 2:
        return _finite("there is no edge")
    if growth.law.is_symbolic or has_symbols(*ergm.beta):
        return Finiteness(status="undecided", reason="the weights are unbounded and the model holds symbols")
    if n is not None:
        seen = tuple(term for term in growth.terms if term[0].n_vertices <= n or colourings(term[0], n))
        growth = replace(growth, terms=seen)
    return decide(growth, n)


def decide(growth: Growth, n: int | None) -> Finiteness:
    """Apply the rules in turn, at `n` vertices or for all large n."""
    if not growth.terms:
        if growth.edge_tilt_is_finite:
            return _finite("rule F0: the edges are independent, and the cgf is finite at 2 beta_1")
        return _infinite(f"rule F0: the cgf of {growth.law} is infinite at 2 beta_1 = {2 * growth.edge}", n)
    if isinstance(growth.law, Normal) and growth.degree == 2:
        if _is_positive_definite(growth, n):
            return _finite("rule F0: the exponent is a negative definite quadratic form (Theorem 3.15)")
        return _infinite("rule F0: the exponent is a quadratic form that is not negative definite (Theorem 3.15)", n)
    gains = replace(growth, terms=tuple(term for term in growth.terms if not growth.is_penalty(term)))
    if _holder_bound_is_finite(gains, n):
        return _finite(
            "rule F1: by Hölder's inequality, the tails of the base outweigh every term that can be positive"
        )
    if all(map(growth.is_concave, growth.terms)):
        return _finite("rule F2: T is at most P(t(edge)), which is bounded above")
    for family in (is_star, is_matching):
        kept = replace(growth, terms=tuple(term for term in growth.terms if family(term[0]) or term in gains.terms))
        if all(family(motif) for motif, _ in kept.terms) and kept.is_tame:
            return _finite("rule F2: T is at most a mean of values of a polynomial that the tails of the base outweigh")
    for motif, beta in growth.terms:
        if (
            motif.n_edges > gains.degree
            and growth.is_penalty((motif, beta))
            and is_coercive(motif, signed=growth.is_signed)
        ):
            return _finite(f"rule F2: the {motif} term is negative and outgrows every term that can be positive")
    if direction := diverging_direction(growth, n):
        return _infinite(f"rule F3: {direction} of {growth.law}", n)
    return Finiteness(
        status="undecided",
        reason="no rule bounds Z_n, and no pattern of heavy edges that was tried makes it infinite",
    )


def _is_positive_definite(growth: Growth, n: int | None) -> bool:
    """The precision matrix has one eigenvalue for the total weight and one for the contrasts between degrees."""
    stars = sum(beta for motif, beta in growth.terms if is_star(motif))
    total, contrast = 4 * growth.law.variance * growth.energy.get(2, 0), 2 * growth.law.variance * stars
    if n is None:
        return compare(total, 1) != 1 and compare(contrast, 1) != 1
    return compare(total * (n - 1), n) == compare(contrast * (n - 2), n) == -1


def _holder_bound_is_finite(gains: Growth, n: int | None) -> bool:
    if not gains.terms:
        return gains.edge_tilt_is_finite
    share = 1 if n is None else Fraction(n - 1, n)  # below 1 at every n, so for large n a balance is enough
    top = polynomial((motif.n_edges, abs(beta) * share) for motif, beta in gains.terms)[gains.degree]
    allowed = (-1, 0) if n is None else (-1,)
    return all(compare(2 * top, gains.tail_limit(way, gains.degree)) in allowed for way in gains.open_ways)


def _finite(why: str) -> Finiteness:
    return Finiteness(status="finite", reason=f"Z_n is finite ({why})")


def _infinite(why: str, n: int | None) -> Finiteness:
    where = "for all large n" if n is None else f"at n = {n:,}"
    return Finiteness(status="infinite", reason=f"Z_n is infinite {where} ({why})")


_BOUNDED = _finite("the weights are bounded")
