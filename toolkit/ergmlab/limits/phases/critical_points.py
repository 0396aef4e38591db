"""The critical points of the edge + motif family: the ends of its curves of coexistence."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from flint import arb

from ergmlab._base.arguments import to_digits
from ergmlab._base.result import Result
from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.series import Series, padded
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import Motif, MotifLike, as_motif
from ergmlab.limits.phases.critical_forms import closed_form, coin_form, spinodal
from ergmlab.limits.phases.tilt_search import Beyond, Findings, TiltSearch
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.isolation import Unresolved, sign
from ergmlab.limits.scalar.problem import mean_series
from ergmlab.limits.scalar.solver import ScalarProblem, number, settle, solve
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Gamma, Laplace, Normal, Quartic, TruncatedNormal
from ergmlab.measures.discrete import Bernoulli, Binomial, Geometric, Poisson
from ergmlab.models.ergm import ERGM

_NUDGE = Fraction(1, 2**60)
_NAMES = ("beta1", "beta2", "u", "theta")


@dataclass(frozen=True, kw_only=True, repr=False)
class CriticalPoint(Result):
    """Coefficients at which two maxima of g and the minimum between them merge, at the mean `u` and tilt `theta`.

    Attributes
    ----------
    closed_form : dict or None
        SymPy expressions for "beta1", "beta2", "u" and "theta", where they were found.
    is_hidden : bool
        True if g is higher elsewhere, so that the point concerns metastable states only.
    status : {"proved", "lower_bound", "infinite"}
        Whether the scalar problem is proved to be the limit at these coefficients, as in `free_energy`.
    """

    beta1: Any
    beta2: Any
    u: Any
    theta: Any
    closed_form: dict[str, Any] | None
    is_hidden: bool
    status: str
    reason: str
    caveats: tuple[str, ...]
    method: str

    def _title(self) -> str:
        return "Critical point" + (", hidden beneath another phase" if self.is_hidden else "")

    def _rows(self) -> list[tuple[str, object]]:
        forms = self.closed_form and [f"{name} = {self.closed_form[name]}" for name in _NAMES[:3]]
        return [
            *((name, getattr(self, name)) for name in _NAMES[:3]),
            ("closed form", forms),
            ("status", f"{self.status}: {self.reason}"),
            *(("caveat", caveat) for caveat in self.caveats),
            ("method", self.method),
        ]


def critical_points(
    motif: MotifLike, base: Measure | None = None, digits: int | None = None
) -> Findings[CriticalPoint]:
    """Return every critical point of beta1 u + beta2 u^e - h(u)/2, in order of u. There may be none, or several.

    Parameters
    ----------
    motif : motif
        It has e edges, two or more.
    base : Measure, optional
        None is the counting measure. A Bernoulli or binomial base may hold symbols.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    tuple of CriticalPoint
        Its `caveats` are empty if it is proved that there are no others.

    Examples
    --------
    >>> (point,) = critical_points("triangle")
    >>> point.beta2, point.closed_form["beta1"]
    (0.5625, -3/4 + log(2)/2)
    """
    shape, digits = family_motif(motif, base), to_digits(digits)
    if isinstance(base, Bernoulli | Binomial) and base.is_symbolic:
        form = coin_form(base, shape.n_edges)
        ruling = scalar_rule(ERGM({shape: 1}))
        notes: dict[str, Any] = {"status": ruling.status, "reason": ruling.reason, "caveats": ("for 0 < p < 1",)}
        return Findings([CriticalPoint(**form, **notes, closed_form=form, is_hidden=False, method="closed form")])
    return _critical_points(shape, base, digits)


def family_motif(motif: MotifLike, base: Measure | None) -> Motif:
    """Check the arguments that name an edge + motif family."""
    shape = as_motif(motif)
    ERGM({shape: 1}, base=base)
    if shape.n_edges < 2:
        raise InputError("the motif must have two edges or more, since beta1 is already the edge's coefficient")
    return shape


def has_no_critical_point(edges: int, far: Beyond) -> bool:
    """Tell whether u kappa_3 + (e - 2) v^2 keeps its sign at far tilts."""
    inner, outer = (far.outwards * u for u in far.means[:: far.outwards])
    return bool(far.skew > 0 and (edges == 2 or outer <= 0 or inner * far.skew > edges - 2))


@lru_cache(maxsize=64)
def _critical_points(motif: Motif, base: Measure | None, digits: int | None) -> Findings[CriticalPoint]:
    problem, edges = ScalarProblem([], base), motif.n_edges
    law = problem.law
    is_monotone = isinstance(law, Poisson | Geometric | Gamma | Normal) or (
        edges == 2 and isinstance(law, TruncatedNormal) and not law.is_bounded
    )
    if is_monotone or law.is_constant or law.cgf_domain[0] == law.cgf_domain[1]:
        return Findings()  # |u^(e - 2) v| has no strict local maximum

    def is_last(side: int, theta: arb) -> bool:
        return edges == 2 or sign(law.cgf_balls(theta, 1)[1]) == 2 * side - 1

    spreads = isinstance(law, Laplace | TruncatedNormal)  # outwards on an open side, the variance never falls
    condition, is_clear = partial(_condition, law, edges), partial(has_no_critical_point, edges)
    search = TiltSearch(problem, edges, lambda: condition, is_clear, is_last=is_last if spreads else None)

    def enclose() -> tuple[list[tuple[Any, list[arb]]], list[arb]]:
        if isinstance(law, Bernoulli | Binomial):
            candidates: list[tuple[Any, arb]] = [(coin_form(law, edges), arb(0))]
        else:
            candidates = [(closed_form(law, edges, theta), theta) for theta in _peaks(law, edges, search)]
        rows = [(form, _balls(law, edges, form, theta)) for form, theta in candidates]
        return rows, [ball for _, balls in rows for ball in balls]

    rows, caveats = settle(enclose, problem, digits)
    points = []
    for form, balls in rows:
        # On a bounded base, g is concave up to the critical point that is nearest to beta2 = 0 on its side.
        rivals = [other[1] for _, other in rows if other is not balls and other[1] * balls[1] > 0]
        is_first = law.is_bounded and all(abs(rival) > abs(balls[1]) for rival in rivals)
        model = _just_before(motif, base, *map(exact_value, balls[1:]))
        ruling = scalar_rule(model)
        points.append(
            CriticalPoint(
                **{name: number(ball, digits) for name, ball in zip(_NAMES, balls, strict=True)},
                closed_form=form,
                is_hidden=not is_first and _is_beaten(model, balls[3]),
                status=ruling.status,
                reason=ruling.reason,
                caveats=(*search.caveats, *caveats),
                method="closed form" if form else "every root of the critical condition isolated in ball arithmetic",
            )
        )
    return Findings(points, search.caveats)


def _condition(law: Measure, edges: int, theta: arb, length: int) -> Series:
    """Expand u kappa_3 + (e - 2) v^2, or kappa_3 if e is 2. It vanishes where u^(e - 2) v turns."""
    mean = mean_series(law, theta, length + 2)
    variance = mean.derivative()
    third = variance.derivative()
    return padded((third if edges == 2 else mean * third + (edges - 2) * variance * variance).coeffs(), length)


def _peaks(law: Measure, edges: int, search: TiltSearch) -> list[arb]:
    """Return the tilts at which |u^(e - 2) v| has a local maximum."""
    if edges == 2 and isinstance(law, Quartic):  # the GHS inequality: v is greatest where the tilted law is symmetric
        return [arb(0)]
    if edges == 2 and isinstance(law, TruncatedNormal):  # likewise
        return [to_ball(((law.a + law.b) / 2 - law.parent.mean) / law.parent.sd**2)]
    peaks = []
    for root in search.roots():
        side = 1 if edges == 2 else sign(law.cgf_balls(root.core, 1)[1])
        if not side:
            raise Unresolved
        if root.multiplicity % 2 and root.sign == -side:
            peaks.append(root.core)
    return peaks


def _balls(law: Measure, edges: int, form: dict[str, Any] | None, theta: arb) -> list[arb]:
    if form:
        return [to_ball(form[name]) for name in _NAMES]
    _, u, variance = law.cgf_balls(theta, 2)
    return [*spinodal(edges, theta, u, variance), u, theta]


def _just_before(motif: Motif, base: Measure | None, beta2: Fraction, u: Fraction, theta: Fraction) -> ERGM:
    """Return a model next to the critical one, in which the same tilt is a strict local maximum."""
    beta2 *= 1 - _NUDGE
    return ERGM({"edge": theta / 2 - motif.n_edges * beta2 * u ** (motif.n_edges - 1), motif: beta2}, base=base)


def _is_beaten(model: ERGM, theta: arb) -> bool:
    solution = solve(ScalarProblem.of(model))
    if solution.is_infinite:
        return True
    own = min(solution.points, key=lambda point: abs(point.theta - theta).mid())
    return bool(solution.supremum - own.value > 2.0**-50 * abs(own.value))
