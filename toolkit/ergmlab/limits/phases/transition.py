"""First-order transitions of the edge + motif family, along a line on which one coefficient is fixed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from flint import arb

from ergmlab._base.arguments import Number, to_digits, to_exact
from ergmlab._base.precision import holds_precision, working_precision
from ergmlab._base.result import Result
from ergmlab._base.typesetting import show
from ergmlab._numerics.balls import bits_for, exact_value, to_ball
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.limits.phases.coefficient_line import CoefficientLine
from ergmlab.limits.phases.critical_points import scalar_critical_points
from ergmlab.limits.phases.family import Family
from ergmlab.limits.phases.findings import Findings
from ergmlab.limits.phases.jumps import JumpSearch, Tie
from ergmlab.limits.phases.takeover import beaten_caveats, takeovers
from ergmlab.limits.proved_range import status_ranges, unproved_caveats
from ergmlab.limits.real import Real
from ergmlab.limits.rules import Status, scalar_rule
from ergmlab.limits.scalar.precision import number, refined
from ergmlab.limits.scalar.problem import ScalarProblem
from ergmlab.measures.base import Measure


@dataclass(frozen=True, kw_only=True, repr=False)
class Transition(Result):
    """Coefficients at which the scalar objective g has several global maximisers.

    Attributes
    ----------
    beta1, beta2 : float or mpf
        The coefficients of the edge and of the motif.
    maximizers, u_low, u_high
        The densities that tie, and the least and the greatest of them. There are three at a triple point.
    thetas
        Their tilts, which resolve a u next to an end of the support.
    value : float or mpf
        The supremum of g there.
    status : {"proved", "lower_bound", "infinite"}
        Only if it is "proved" is this known to be a transition of the limit. `reason` names the rule.
    caveats : tuple of str
        What qualifies this point, such as a kernel that beats every constant there.
    notes : tuple of str
        Where else on the line a transition is not ruled out.
    method : str

    Examples
    --------
    >>> el.transition("star2", beta1=-2).beta2
    2.0
    """

    beta1: Real
    beta2: Real
    u_low: Real
    u_high: Real
    value: Real
    maximizers: tuple[Real, ...]
    thetas: tuple[Real, ...]
    status: Status
    reason: str
    caveats: tuple[str, ...]
    method: str
    notes: tuple[str, ...] = ()

    def _title(self) -> str:
        kind = "Triple point" if len(self.maximizers) == 3 else "First-order transition"
        return kind if self.status == "proved" else f"{kind} among constant kernels only"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("beta1", self.beta1),
            ("beta2", self.beta2),
            ("densities", self.maximizers),
            ("tilts", self.thetas),
            ("free energy" if self.status == "proved" else "scalar value", self.value),
            ("status", f"{self.status}: {self.reason}"),
            *(("caveat", caveat) for caveat in self.caveats),
            *(("note", note) for note in self.notes),
            ("method", self.method),
        ]


@holds_precision
def transition(
    motif: MotifLike,
    beta1: Number | None = None,
    beta2: Number | None = None,
    base: Measure | None = None,
    digits: int | None = None,
) -> Transition:
    """Given one coefficient of the edge + motif family, return the other at which the best constant kernel jumps.

    Parameters
    ----------
    motif : motif
        It has two edges or more.
    beta1, beta2 : number
        The coefficient of the edge or of the motif. Give exactly one.
    base : Measure, optional
        None is the counting measure.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    Transition
        Its `notes` name any part of the line on which kernels that are not constant may have transitions too.

    Raises
    ------
    InputError
        If the best constant does not jump on that line, or jumps several times. The message says what is known.

    See Also
    --------
    transitions : All the jumps on the line.
    transition_distance : The nearest jumps of a model with any motifs.

    Examples
    --------
    >>> jump = el.transition("triangle", beta1=-1)
    >>> round(jump.beta2, 9), round(jump.u_low, 6), round(jump.u_high, 6)
    (1.05849921, 0.13116, 0.984582)
    """
    line = _Line(Family.of(motif, base), beta1, beta2)
    found = line.jumps(to_digits(digits))
    if len(found) == 1:
        return replace(found[0], notes=line.unproved_caveats())
    if found:
        listed = show([float(getattr(jump, line.free_name)) for jump in found])
        raise InputError(
            f"there are several transitions at {line.place}, at {line.free_name} = {listed}; transitions() gives each"
        )
    raise InputError(line.why_none(found.caveats))


@holds_precision
def transitions(
    motif: MotifLike,
    beta1: Number | None = None,
    beta2: Number | None = None,
    base: Measure | None = None,
    digits: int | None = None,
    *,
    search_kernels: bool = True,
) -> Findings[Transition]:
    """Return every jump of the best constant kernel along the line on which one coefficient is fixed.

    Parameters
    ----------
    motif : motif
        It has two edges or more.
    beta1, beta2 : number
        The coefficient of the edge or of the motif. Give exactly one.
    base : Measure, optional
        None is the counting measure.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.
    search_kernels : bool
        Where constants are not proved to be the limit, look for a kernel that takes over from them.

    Returns
    -------
    tuple of Transition
        In order of the other coefficient. The tuple has `caveats`, which are empty only if it is proved that the limit
        has no other jump. They say where the proof stops, and where a better kernel was found.

    Raises
    ------
    InputError
        Unless exactly one coefficient is given.

    See Also
    --------
    transition : The one jump on a line.

    Examples
    --------
    >>> el.transitions("triangle", beta2=0.5)
    ()
    >>> el.transitions("triangle", beta1=1).caveats[-1]
    'a kernel of 2 blocks beats every constant at triangle = -3.3024513, with edge density 0.4387 against 0.3604'
    """
    line = _Line(Family.of(motif, base), beta1, beta2)
    found = line.jumps(to_digits(digits))
    caveats = [*found.caveats, *line.symmetry_caveats(), *line.unproved_caveats()]
    return Findings(found, [*caveats, *(line.takeover_caveats() if search_kernels else ())])


def describe(
    family: Family, beta1: arb, beta2: arb, tie: Tie, digits: int | None, caveats: Iterable[str], method: str
) -> Transition:
    """Turn a tie in balls into a result."""
    model = family.model(exact_value(beta1), exact_value(beta2))
    ruling = scalar_rule(model)
    means = tuple(number(u, digits) for u in tie.means)
    return Transition(
        beta1=number(beta1, digits),
        beta2=number(beta2, digits),
        u_low=means[0],
        u_high=means[-1],
        value=number(tie.value, digits),
        maximizers=means,
        thetas=tuple(number(theta, digits) for theta in tie.thetas),
        status=ruling.status,
        reason=ruling.reason,
        caveats=(*caveats, *beaten_caveats(model)),
        method=method,
    )


class _Line:
    """The models of a family in which one coefficient is fixed. `origin` is the one whose free coefficient is 0."""

    def __init__(self, family: Family, beta1: Number | None, beta2: Number | None) -> None:
        self.family = family
        if beta1 is not None and beta2 is None:
            self.fixed = to_exact(beta1, "beta1")
            self.place = f"beta1 = {beta1!s:.40}"
            self.free_name = "beta2"
            self.free_motif = family.motif
            self.origin = family.model(self.fixed, 0)
        elif beta2 is not None and beta1 is None:
            self.fixed = to_exact(beta2, "beta2")
            self.place = f"beta2 = {beta2!s:.40}"
            self.free_name = "beta1"
            self.free_motif = as_motif("edge")
            self.origin = family.model(0, self.fixed)
        else:
            raise InputError("give exactly one of beta1 and beta2; the other is what is solved for")
        self.scalar = CoefficientLine(ScalarProblem.of(self.origin), self.free_motif.n_edges)
        self.ranges = status_ranges(self.origin, self.free_motif)

    def jumps(self, digits: int | None) -> Findings[Transition]:
        """Return the jumps of the best constant. The caveats concern this search alone."""

        def enclose() -> tuple[JumpSearch, list[arb]]:
            search = JumpSearch(self.scalar)
            return search, [ball for tie in search.ties for ball in tie.balls]

        search, caveats = refined(enclose, self.scalar.rest, digits)
        caveats += tuple(dict.fromkeys(search.caveats))
        if self.scalar.is_even:
            caveats += ("by symmetry, the phases u and -u also tie at every larger beta2",)
        with working_precision(2 * bits_for(digits)):
            fixed = to_ball(self.fixed)
        found = []
        for tie in search.ties:
            beta1, beta2 = (fixed, tie.coefficient) if self.free_name == "beta2" else (tie.coefficient, fixed)
            method = "bracketed by two certified global maxima"
            found.append(describe(self.family, beta1, beta2, tie, digits, caveats, method))
        return Findings(found, search.caveats)

    def unproved_caveats(self) -> tuple[str, ...]:
        return unproved_caveats(self.ranges, self.free_motif)

    def takeover_caveats(self) -> list[str]:
        unproved = [piece for piece in self.ranges if piece.status == "lower_bound"]
        return [found.sentence for piece in unproved for found in takeovers(self.origin, self.free_motif, piece)]

    def symmetry_caveats(self) -> list[str]:
        """On a line where g is even, u and -u part without a jump, and then coexist."""
        if not (self.scalar.is_even and (ends := self._critical_points())):
            return []
        return [f"by symmetry that line is itself the curve of coexistence, from the critical point {ends} on"]

    def why_none(self, search_caveats: tuple[str, ...]) -> str:
        """Explain a line with no jump, and claim no more than is proved."""
        ruling = scalar_rule(self.origin)
        if self.free_name == "beta1" and ruling.status == "infinite":
            return f"there is no transition at {self.place}, where the model is divergent: {ruling.reason}"
        unproved = [*self.unproved_caveats(), *self.takeover_caveats()]
        if symmetry := self.symmetry_caveats():
            claim = f"there is no single transition at {self.place}: {symmetry[0]}; give beta2 instead"
        elif search_caveats:
            claim = f"no transition was found at {self.place} ({'; '.join(search_caveats)}): {self._what_it_misses()}"
        elif unproved:
            claim = f"the best constant kernel does not jump at {self.place}: {self._what_it_misses()}"
        else:
            claim = f"there is no transition at {self.place}: {self._what_it_misses()}"
        return f"{claim}. But {'; '.join(unproved)}" if unproved else claim

    def _critical_points(self) -> str:
        points = scalar_critical_points(self.family, None)
        return " and ".join(f"({show((point.beta1, point.beta2))})" for point in points if not point.is_hidden)

    def _what_it_misses(self) -> str:
        if ends := self._critical_points():
            return (
                f"that line misses the curve of coexistence, which starts at the critical point (beta1, beta2) = "
                f"{ends}; choose a coefficient on the curve, which phase_curves traces"
            )
        points = scalar_critical_points(self.family, None)
        known = "no critical point was found" if points.caveats else "the scalar problem has no critical point"
        return f"with the base {self.family.law}, {known}{' but hidden ones' if points else ''}"
