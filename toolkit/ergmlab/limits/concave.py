"""A second route to the scalar value of a concave problem: one convex program over laws, with no cgf in it."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.result import Result
from ergmlab._numerics.balls import to_ball
from ergmlab.errors import ConvergenceError, InputError, LimitError
from ergmlab.limits.scalar.solver import ScalarProblem, StationaryPoint, number, solve
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Discrete
from ergmlab.models.ergm import Model

_TOLERANCE = 1e-6
_DEVIATIONS = 30
_MAX_ATOMS = 20_000


@dataclass(frozen=True, kw_only=True, repr=False)
class ConcaveCheck(Result):
    """cvxpy's estimates of sup g and of its maximiser, beside the certified value that they were checked against."""

    value: float
    maximizer: float
    certified_value: float
    method: str = "cvxpy, on the base's atoms or on quadrature nodes"

    def _title(self) -> str:
        return "Scalar value by convex optimisation"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("estimate", self.value),
            ("maximiser", self.maximizer),
            ("certified value", self.certified_value),
            ("method", self.method),
        ]


def concave_scalar_value(model: Model) -> ConcaveCheck:
    """Maximise P(mean of w) - KL(w, base)/2 over laws w with cvxpy, and check the answer against the certified one.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
        Each power of u above the first must be concave on the support, as an even one with a negative coefficient is.

    Returns
    -------
    ConcaveCheck
        Only if the routes agree to 1e-6 (relative above 1); otherwise `ConvergenceError` is raised.

    Examples
    --------
    >>> from ergmlab.models.ergm import ERGM
    >>> round(concave_scalar_value(ERGM({"edge": 1, "triangle": -10})).maximizer, 3)
    0.231
    """
    problem = ScalarProblem.of(model)
    law, powers = problem.law, [float(to_ball(coefficient)) for coefficient in problem.coefficients]
    for k, coefficient in enumerate(powers[2:], 2):
        if coefficient > 0 or (coefficient and k % 2 and law.support[0] < 0):
            raise InputError(
                f"the term in u^{k} is not concave on the support; use free_energy, which needs no concavity"
            )
    solution = solve(problem)
    if not solution.maximizers:
        raise InputError("the scalar problem has no maximiser; free_energy gives its supremum")
    import cvxpy

    points, log_masses = _nodes(law, solution.maximizers[0])
    weights, u = cvxpy.Variable(len(points), nonneg=True), cvxpy.Variable()
    energy = sum(c * (u if k == 1 else cvxpy.power(u, k)) for k, c in enumerate(powers) if c)
    entropy = cvxpy.sum(cvxpy.entr(weights)) + log_masses @ weights + (math.log(2) if problem.base is None else 0)
    program = cvxpy.Problem(cvxpy.Maximize(energy + entropy / 2), [cvxpy.sum(weights) == 1, points @ weights == u])
    certified = number(solution.supremum, None)
    try:
        with warnings.catch_warnings(action="ignore"):  # the comparison below decides, not the solver's status
            value = float(program.solve(solver="CLARABEL"))
    except cvxpy.SolverError:
        value = math.nan
    if not abs(value - certified) <= _TOLERANCE * max(1, abs(certified)):
        raise ConvergenceError(
            f"cvxpy gives {value:.9g}, but the certified value is {certified:.9g}; trust free_energy"
        )
    return ConcaveCheck(value=value, maximizer=float(u.value), certified_value=certified)


def _nodes(law: Measure, peak: StationaryPoint) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return points and log masses that stand for the base. The maximiser only says where to cut its tails."""
    centre, reach = float(peak.u), _DEVIATIONS * math.sqrt(law.cgf_balls(peak.theta, 2)[2])
    low, high = max(float(law.support[0]), centre - reach), min(float(law.support[1]), centre + reach)
    if isinstance(law, Discrete):
        points, log_widths = np.array(law.values, dtype=float), np.zeros(1)
    elif not high - low < (_MAX_ATOMS if isinstance(law, DiscreteMeasure) else math.inf):
        raise LimitError(f"the tilted base is too wide for {_MAX_ATOMS:,} points; use free_energy")
    elif isinstance(law, DiscreteMeasure):
        points, log_widths = np.arange(math.floor(low) - _DEVIATIONS, high + _DEVIATIONS, dtype=float), np.zeros(1)
    else:  # the tanh-sinh rule on two panels, which meet at the mean, where a density may have a corner
        steps, spacing = np.linspace(-3.2, 3.2, 161, retstep=True)
        shares = 1 / (1 + np.exp(-np.pi * np.sinh(steps)))
        middle = float(law.mean) if low < float(law.mean) < high else centre
        points = np.concatenate([low + (middle - low) * shares, high - (high - middle) * shares])
        density = spacing * np.pi * np.cosh(steps) * shares * shares[::-1]
        log_widths = np.log(np.concatenate([(middle - low) * density, (high - middle) * density]))
    log_masses = law.log_density(points) + log_widths
    return points[np.isfinite(log_masses)], log_masses[np.isfinite(log_masses)]
