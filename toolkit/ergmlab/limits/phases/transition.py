"""First-order transitions of the edge + motif family."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from flint import arb, ctx

from ergmlab._base.arguments import Number, to_digits, to_exact
from ergmlab._base.result import Result, show
from ergmlab._numerics.balls import bits_for, exact_value, to_ball
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import Motif, MotifLike
from ergmlab.limits.phases.coefficient_line import CoefficientLine, Tie
from ergmlab.limits.phases.critical_points import critical_points, family_motif
from ergmlab.limits.phases.tilt_search import Findings
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.solver import ScalarProblem, number, settle
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM


@dataclass(frozen=True, kw_only=True, repr=False)
class Transition(Result):
    """Coefficients at which g has several global maximisers, and its supremum `value` there.

    Attributes
    ----------
    u_low, u_high
        The least and the greatest of the `maximizers`. There are three at a triple point.
    thetas
        Their tilts, which resolve a u next to an end of the support.
    status : {"proved", "lower_bound", "infinite"}
        Whether the scalar problem is proved to be the limit at these coefficients, as in `free_energy`.
    """

    beta1: Any
    beta2: Any
    u_low: Any
    u_high: Any
    value: Any
    maximizers: tuple[Any, ...]
    thetas: tuple[Any, ...]
    status: str
    reason: str
    caveats: tuple[str, ...]
    method: str

    def _title(self) -> str:
        return "Triple point" if len(self.maximizers) == 3 else "First-order transition"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("beta1", self.beta1),
            ("beta2", self.beta2),
            ("densities", self.maximizers),
            ("tilts", self.thetas),
            ("free energy", self.value),
            ("status", f"{self.status}: {self.reason}"),
            *(("caveat", caveat) for caveat in self.caveats),
            ("method", self.method),
        ]


def transition(
    motif: MotifLike,
    beta1: Number | None = None,
    beta2: Number | None = None,
    base: Measure | None = None,
    digits: int | None = None,
) -> Transition:
    """Given one coefficient of the edge + motif family, return the other at which the maximiser jumps.

    Parameters
    ----------
    motif : motif
    beta1, beta2 : number
        The coefficient of the edge or of the motif. Give exactly one.
    base : Measure, optional
        None is the counting measure.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    Transition
        If there is none, or there are several, `InputError` says why. `transitions` returns them all.

    Examples
    --------
    >>> jump = transition("triangle", beta1=-1)
    >>> round(jump.beta2, 9), round(jump.u_low, 6), round(jump.u_high, 6)
    (1.05849921, 0.13116, 0.984582)
    """
    found = transitions(motif, beta1, beta2, base, digits)
    if len(found) == 1:
        return found[0]
    place, free = (f"beta1 = {beta1!s:.40}", "beta2") if beta2 is None else (f"beta2 = {beta2!s:.40}", "beta1")
    if found:
        listed = show([float(getattr(jump, free)) for jump in found])
        raise InputError(f"there are several transitions at {place}, at {free} = {listed}; transitions() gives each")
    raise InputError(_why_none(family_motif(motif, base), beta1, beta2, base, place, found.caveats))


def transitions(
    motif: MotifLike,
    beta1: Number | None = None,
    beta2: Number | None = None,
    base: Measure | None = None,
    digits: int | None = None,
) -> Findings[Transition]:
    """Return every jump along the line on which one coefficient is fixed, in order. See `transition`.

    The tuple's `caveats` are empty if it is proved that there are no others.

    Examples
    --------
    >>> transitions("triangle", beta2=0.5)
    ()
    """
    shape, digits = family_motif(motif, base), to_digits(digits)
    line, fixed = _line(shape, beta1, beta2, base)

    def enclose() -> tuple[list[Tie], list[arb]]:
        ties = line.ties(line.folds())
        return ties, [ball for tie in ties for ball in tie.balls]

    ties, caveats = settle(enclose, line.rest, digits)
    caveats += line.caveats
    if line.is_mirrored:
        caveats += ("by symmetry, the phases u and -u also tie at every larger beta2",)
    with ctx.workprec(2 * bits_for(digits)):
        given = to_ball(fixed)
    method = "bracketed by two certified global maxima"
    way = 1 if beta2 is None else -1
    found = [describe(shape, base, (given, tie.coefficient)[::way], tie, digits, caveats, method) for tie in ties]
    return Findings(found, line.caveats)


def describe(
    motif: Motif,
    base: Measure | None,
    beta: tuple[arb, ...],
    tie: Tie,
    digits: int | None,
    caveats: tuple[str, ...],
    method: str,
) -> Transition:
    ruling = scalar_rule(ERGM({"edge": exact_value(beta[0]), motif: exact_value(beta[1])}, base=base))
    means = tuple(number(u, digits) for u in tie.means)
    return Transition(
        beta1=number(beta[0], digits),
        beta2=number(beta[1], digits),
        u_low=means[0],
        u_high=means[-1],
        value=number(tie.value, digits),
        maximizers=means,
        thetas=tuple(number(theta, digits) for theta in tie.thetas),
        status=ruling.status,
        reason=ruling.reason,
        caveats=caveats,
        method=method,
    )


def _line(motif: Motif, beta1: Number, beta2: Number, base: Measure | None) -> tuple[CoefficientLine, Any]:
    if (beta1 is None) == (beta2 is None):
        raise InputError("give exactly one of beta1 and beta2; the other is what is solved for")
    if beta2 is None:
        fixed = to_exact(beta1, "beta1")
        return CoefficientLine(ScalarProblem([(1, fixed)], base), motif.n_edges), fixed
    fixed = to_exact(beta2, "beta2")
    return CoefficientLine(ScalarProblem([(motif.n_edges, fixed)], base), 1), fixed


def _why_none(
    motif: Motif, beta1: Number, beta2: Number, base: Measure | None, place: str, gaps: tuple[str, ...]
) -> str:
    line, fixed = _line(motif, beta1, beta2, base)
    if beta1 is None and (ruling := scalar_rule(ERGM({motif: fixed}, base=base))).status == "infinite":
        return f"there is no transition at {place}, where the model is divergent: {ruling.reason}"
    points = critical_points(motif, base)
    listed = " and ".join(f"({show((point.beta1, point.beta2))})" for point in points if not point.is_hidden)
    if listed and line.is_mirrored:
        return (
            f"there is no single transition at {place}: by symmetry that line is itself the curve of coexistence, "
            f"from the critical point {listed} on; give beta2 instead"
        )
    opening = (
        f"no transition was found at {place} ({'; '.join(gaps)})" if gaps else f"there is no transition at {place}"
    )
    if not listed:
        known = "no critical point was found" if points.caveats else "the family has no critical point"
        return f"{opening}: with the base {base}, {known}{' but hidden ones' if points else ''}"
    return (
        f"{opening}: that line misses the curve of coexistence, which starts at the critical "
        f"point (beta1, beta2) = {listed}; choose a coefficient on the curve, which phase_curves traces"
    )
