"""The fixed points of the mean-field map u -> cgf'(2 P'(u)), and the regime that they define."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ergmlab._base.arguments import to_digits
from ergmlab._base.result import Result
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.solver import ScalarProblem, ScalarSolution, number, solve
from ergmlab.models.ergm import Model, as_ergm

Name = Literal["subcritical", "critical", "supercritical", "undecided"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Regime(Result):
    """A model's regime, with its fixed points in increasing order.

    Attributes
    ----------
    name : {"subcritical", "critical", "supercritical", "undecided"}
        One fixed point with slope below 1; one with slope 1; several; or no proof that the scalar problem is the limit.
    fixed_points, thetas, slopes, values
        Each fixed point, its tilt, the slope of the map there, and the objective g there.
    stability : tuple of {"stable", "unstable", "marginal"}
        Whether each slope is below 1, above it, or equal to it.
    maximizers, metastable
        The global maximisers of g, and its other local maximisers, in which single-edge dynamics can be trapped.
    """

    name: Name
    reason: str
    fixed_points: tuple[Any, ...]
    thetas: tuple[Any, ...]
    slopes: tuple[Any, ...]
    values: tuple[Any, ...]
    stability: tuple[str, ...]
    maximizers: tuple[Any, ...]
    metastable: tuple[Any, ...]
    is_rigorous: bool
    caveats: tuple[str, ...]
    method: str = "every fixed point isolated in ball arithmetic"

    def _title(self) -> str:
        return f"Regime: {self.name}"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("reason", self.reason),
            ("fixed points", self.fixed_points or "none"),
            ("slopes", self.slopes or None),
            ("stability", self.stability or None),
            ("maximisers", self.maximizers or None),
            ("metastable", self.metastable or None),
            *(("caveat", caveat) for caveat in self.caveats),
            ("method", self.method),
        ]


def regime(model: Model, digits: int | None = None) -> Regime:
    """Return every fixed point of (2.13), for any base, and name the regime.

    A unique global maximiser does not make a model subcritical: any second fixed point makes it supercritical.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    Regime

    Examples
    --------
    >>> from ergmlab.models.ergm import ERGM
    >>> found = regime(ERGM({"edge": -0.8, "triangle": 0.9}))
    >>> found.name, found.stability, round(found.metastable[0], 6)
    ('supercritical', ('stable', 'unstable', 'stable'), 0.200562)
    """
    ergm, digits = as_ergm(model), to_digits(digits)
    solution, ruling = solve(ScalarProblem.of(ergm), digits), scalar_rule(ergm)
    name, reason = _classify(solution) if ruling.status == "proved" else ("undecided", ruling.reason)
    points = solution.points
    traps = [point for point in solution.local_maximizers if not any(point is best for best in solution.maximizers)]
    stability = {"maximum": "stable", "minimum": "unstable", "degenerate": "marginal"}
    return Regime(
        name=name,
        reason=reason,
        fixed_points=tuple(number(point.u, digits) for point in points),
        thetas=tuple(number(point.theta, digits) for point in points),
        slopes=tuple(number(point.slope, digits) for point in points),
        values=tuple(number(point.value, digits) for point in points),
        stability=tuple(stability[point.kind] for point in points),
        maximizers=tuple(number(point.u, digits) for point in solution.maximizers),
        metastable=tuple(number(point.u, digits) for point in traps),
        is_rigorous=solution.is_rigorous,
        caveats=solution.caveats,
    )


def _classify(solution: ScalarSolution) -> tuple[Name, str]:
    if not solution.maximizers:
        return "undecided", "the scalar problem has no maximiser"
    if solution.is_flat or len(solution.points) > 1:
        return (
            "supercritical",
            f"there are {'infinitely many' if solution.is_flat else len(solution.points)} fixed points",
        )
    if solution.points[0].kind == "degenerate":
        return "critical", "there is one fixed point, and its slope is 1"
    return "subcritical", "there is one fixed point, and its slope is below 1"
