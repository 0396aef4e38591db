"""The fixed points of the mean-field map u -> cgf'(2 P'(u)), and the regime that they define."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ergmlab._base.arguments import to_digits
from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result
from ergmlab.limits.real import Real
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.precision import number
from ergmlab.limits.scalar.problem import ScalarProblem
from ergmlab.limits.scalar.solver import ScalarSolution, solve
from ergmlab.models.ergm import Model

Name = Literal["subcritical", "critical", "supercritical", "undecided"]

_STABILITY = {"maximum": "stable", "minimum": "unstable", "degenerate": "marginal"}
_AMONG_CONSTANTS = (
    "the maximisers and their stability are among constant kernels only; free_energy looks for a better kernel"
)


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
        Only constant kernels are compared, so they are the limit's own only if the regime is not "undecided".
    reason, method : str
    is_rigorous : bool
        False if the base is known by quadrature only.
    caveats : tuple of str

    Examples
    --------
    >>> el.regime(el.ERGM({"edge": -1, "star2": 1})).name
    'critical'
    """

    name: Name
    reason: str
    fixed_points: tuple[Real, ...]
    thetas: tuple[Real, ...]
    slopes: tuple[Real, ...]
    values: tuple[Real, ...]
    stability: tuple[str, ...]
    maximizers: tuple[Real, ...]
    metastable: tuple[Real, ...]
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


@holds_precision
def regime(model: Model, digits: int | None = None) -> Regime:
    """Return every fixed point of the mean-field map u -> cgf'(2 P'(u)), and name the regime.

    A unique global maximiser does not make a model subcritical: any second fixed point makes it supercritical.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
        Any base. Its number of vertices plays no part.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    Regime

    Raises
    ------
    InputError
        If the model holds symbols, or a term that is no motif's density.

    See Also
    --------
    transition_distance : How far each coefficient is from another regime.

    References
    ----------
    "Maximum entropy based testing in network models", equation (2.13), for simple graphs.

    Examples
    --------
    >>> found = el.regime(el.ERGM({"edge": -0.8, "triangle": 0.9}))
    >>> found.name, found.stability, round(found.metastable[0], 6)
    ('supercritical', ('stable', 'unstable', 'stable'), 0.200562)
    """
    digits = to_digits(digits)
    solution = solve(ScalarProblem.of(model), digits)
    ruling = scalar_rule(model)
    name, reason = _classify(solution) if ruling.status == "proved" else ("undecided", ruling.reason)
    points = solution.points
    return Regime(
        name=name,
        reason=reason,
        fixed_points=tuple(number(point.u, digits) for point in points),
        thetas=tuple(number(point.theta, digits) for point in points),
        slopes=tuple(number(point.slope, digits) for point in points),
        values=tuple(number(point.value, digits) for point in points),
        stability=tuple(_STABILITY[point.kind] for point in points),
        maximizers=tuple(number(point.u, digits) for point in solution.maximizers),
        metastable=tuple(number(point.u, digits) for point in solution.metastable),
        is_rigorous=solution.is_rigorous,
        caveats=solution.caveats + ((_AMONG_CONSTANTS,) if ruling.status == "lower_bound" else ()),
    )


def _classify(solution: ScalarSolution) -> tuple[Name, str]:
    if not solution.maximizers:
        return "undecided", "the scalar problem has no maximiser"
    if solution.is_flat:
        return "supercritical", "there are infinitely many fixed points"
    if len(solution.points) > 1:
        return "supercritical", f"there are {len(solution.points)} fixed points"
    if solution.points[0].kind == "degenerate":
        return "critical", "there is one fixed point, and its slope is 1"
    return "subcritical", "there is one fixed point, and its slope is below 1"
