"""Whether a model's normalising constant Z_n is finite. docs/proofs.md proves rules F0 to F3.

On an unbounded base, Z_n is finite when the base's tails fall faster than the exponent can grow. The rules are tried in
turn: closed forms (F0), a bound by Hölder's inequality (F1), negative terms that hold the others down (F2), and a
pattern of heavy edges along which the integral diverges (F3). Every comparison is exact.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from ergmlab._base.arguments import has_symbols, to_fraction
from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result
from ergmlab.errors import InputError
from ergmlab.graphs.shapes import is_coercive, is_matching, is_star
from ergmlab.measures.continuous import Normal
from ergmlab.measures.parameters import compare
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM, Model, as_ergm, can_occur
from ergmlab.models.finiteness.comparison import compared
from ergmlab.models.finiteness.directions import diverging_direction
from ergmlab.models.finiteness.growth import Growth, polynomial


@dataclass(frozen=True, kw_only=True, repr=False)
class Finiteness(Result):
    """Whether Z_n is finite.

    Attributes
    ----------
    status : {"finite", "infinite", "undecided"}
        The first two are proved.
    reason : str
        The rule that proves it.
    """

    status: Literal["finite", "infinite", "undecided"]
    reason: str

    def _title(self) -> str:
        return "Finiteness of Z_n"

    def _rows(self) -> list[tuple[str, object]]:
        return [("status", self.status), ("reason", self.reason)]


@holds_precision
def finiteness(model: Model) -> Finiteness:
    """Decide exactly whether a model's normalising constant Z_n is finite, so that the model is a probability law.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
        The verdict is for its `n_vertices` if it has one, and otherwise for all large n.

    Returns
    -------
    Finiteness
        `status` is "finite", "infinite" or "undecided", and `reason` names the rule.

    Raises
    ------
    InputError
        If `model` is not a model.

    See Also
    --------
    gaussian_two_star_domain : The exact range for edges and two-stars on a standard normal base.

    Examples
    --------
    >>> [el.finiteness(el.ERGM({"star2": "3/10"}, n, el.Normal())).status for n in (5, 6, None)]
    ['finite', 'infinite', 'infinite']
    """
    if isinstance(model, ErdosRenyi) or as_ergm(model).measure.is_bounded:
        return _finite("the weights are bounded")
    n = model.n_vertices
    if n == 1:
        return _finite("there is no edge")
    if model.measure.is_symbolic or has_symbols(*model.beta):
        return _undecided("the weights are unbounded and the model holds symbols")
    if not model.has_only_densities:
        return _by_comparison(model)
    growth = Growth.of(model)
    if n is not None:
        growth = replace(growth, terms=tuple((motif, beta) for motif, beta in growth.terms if can_occur(motif, n)))
    return decide(growth, n)


def require_finite(model: ERGM) -> None:
    """Refuse a model unless it is proved to have a law."""
    found = finiteness(model)
    if found.status != "finite":
        verdict = "infinite, so there is no law" if found.status == "infinite" else "not known to be finite"
        raise InputError(
            f"Z_n of {model} is {verdict} ({found.reason}); bound the weights, as base.truncate(level) does, "
            "or lower the coefficients"
        )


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
    # Dropping the terms that are never positive can only raise Z_n.
    gains = replace(growth, terms=tuple(term for term in growth.terms if not growth.is_penalty(term)))
    if _holder_bound_is_finite(gains, n):
        return _finite(
            "rule F1: by Hölder's inequality, the tails of the base outweigh every term that can be positive"
        )
    if reason := _held_down(growth, gains):
        return _finite(f"rule F2: {reason}")
    if direction := diverging_direction(growth, n):
        return _infinite(f"rule F3: {direction} of {growth.law}", n)
    return _undecided("no rule bounds Z_n, and no pattern of heavy edges that was tried makes it infinite")


def _by_comparison(model: ERGM) -> Finiteness:
    n = model.n_vertices
    comparison = None if n is None else compared(model, n)
    if comparison is not None:
        statuses = {_status_with_powers(bound, comparison.powers) for bound in comparison.models}
        if statuses == {"finite"}:
            return _finite("it is so with the least tilt on every pair, and with the greatest")
        if "infinite" in statuses and comparison.is_sharp:
            return _infinite(f"the pairs are independent, and the exponent of one outgrows a tail of {model.base}", n)
    return _undecided("some terms are not densities, and no model of densities with a finite Z_n bounds them")


def _status_with_powers(model: ERGM, powers: dict[float, float]) -> str:
    """Return the status of a model of densities, once each pair adds these multiples of powers of its weight."""
    if not powers:
        return finiteness(model).status
    growth = Growth.of(model)
    are_penalties = all(own < 0 and (power % 2 == 0 or growth.weight_sign == 1) for power, own in powers.items())
    if are_penalties and finiteness(model).status == "finite":
        return "finite"
    if growth.terms:
        return "undecided"
    # The pairs are independent, so the top term of one pair's exponent decides, unless it just balances a tail.
    exponent = {to_fraction(power, "a power"): to_fraction(own, "a coefficient") for power, own in powers.items()}
    if growth.edge != 0:
        exponent[Fraction(1)] = 2 * growth.edge
    degree = max(exponent)
    orders = set()
    for way in growth.open_ways:
        leading = exponent[degree] * (way if degree % 2 == 1 else 1)
        limit = growth.law.tails[way > 0].exponential_limit(degree)
        orders.add(-1 if compare(leading, 0) == -1 else compare(leading, limit))
    return "finite" if orders == {-1} else "infinite" if 1 in orders else "undecided"


def _is_positive_definite(growth: Growth, n: int | None) -> bool:
    """Test the Gaussian precision matrix on the total weight, and on contrasts between the strengths of vertices.

    The terms of two edges are the two-star, which acts on both, and two disjoint edges, which act on the total alone.
    """
    variance = growth.law.variance
    on_total = 4 * variance * growth.energy.get(2, 0)
    on_contrasts = 2 * variance * sum(beta for motif, beta in growth.terms if is_star(motif))
    if n is None:
        return compare(on_total, 1) != 1 and compare(on_contrasts, 1) != 1
    return compare(on_total * (n - 1), n) == compare(on_contrasts * (n - 2), n) == -1


def _holder_bound_is_finite(gains: Growth, n: int | None) -> bool:
    """Rule F1: compare the top power of the bound on one pair's share of the exponent with each unbounded tail."""
    if not gains.terms:
        return gains.edge_tilt_is_finite
    share = 1 if n is None else Fraction(n - 1, n)  # below 1 at every n, so for large n a balance is enough
    top = polynomial((motif.n_edges, abs(beta) * share) for motif, beta in gains.terms)[gains.degree]
    allowed = (-1, 0) if n is None else (-1,)
    return all(compare(2 * top, gains.tail_limit(way, gains.degree)) in allowed for way in gains.open_ways)


def _held_down(growth: Growth, gains: Growth) -> str | None:
    """Rule F2: say how the negative terms keep Z_n finite, if one of the three arguments shows that they do."""
    if all(map(growth.is_concave, growth.terms)):
        return "T is at most P(t(edge)), which is bounded above"
    for is_in_family in (is_star, is_matching):
        kept = tuple(
            (motif, beta) for motif, beta in growth.terms if is_in_family(motif) or (motif, beta) in gains.terms
        )
        if all(is_in_family(motif) for motif, _ in kept) and replace(growth, terms=kept).is_tame:
            return "T is at most a mean of values of a polynomial that the tails of the base outweigh"
    for motif, beta in growth.terms:
        outgrows_gains = motif.n_edges > gains.degree and growth.is_penalty((motif, beta))
        if outgrows_gains and is_coercive(motif, signed=growth.is_signed):
            return f"the {motif} term is negative and outgrows every term that can be positive"
    return None


def _finite(why: str) -> Finiteness:
    return Finiteness(status="finite", reason=f"Z_n is finite ({why})")


def _infinite(why: str, n: int | None) -> Finiteness:
    where = "for all large n" if n is None else f"at n = {n:,}"
    return Finiteness(status="infinite", reason=f"Z_n is infinite {where} ({why})")


def _undecided(why: str) -> Finiteness:
    return Finiteness(status="undecided", reason=why)
