"""The limit of log Z_n / n^2, and what is proved about it."""

from __future__ import annotations

import math
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal

from flint import arb, ctx

from ergmlab._base.arguments import to_digits
from ergmlab._base.result import Bounds, Result
from ergmlab._base.time_limit import time_limit
from ergmlab._numerics.balls import bits_for, float_bounds, to_number
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.limits.kernels.search import best_kernel
from ergmlab.limits.kernels.upper_bound import upper_bound
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.solver import ScalarProblem, ScalarSolution, number, solve
from ergmlab.models.ergm import Model, as_ergm

_ASIDE_SECONDS = 3
"""The scalar problem of a divergent model is an aside, which must not hold up the answer."""


@dataclass(frozen=True, kw_only=True, repr=False)
class FreeEnergy(Result):
    """The limit psi of log Z_n / n^2, and the scalar problem sup_u g(u) behind it.

    Attributes
    ----------
    value, bounds
        The best known value, and a pair that encloses psi. The upper bound may be +inf.
    status : {"proved", "lower_bound", "infinite"}
        Whether `value` is psi, is only known not to exceed it, or is +inf. `reason` names the rule.
    kernel : StepKernel or None
        A kernel that attains `value`.
    scalar_value
        sup g. None only for a divergent model whose scalar problem is out of reach.
    maximizers, thetas
        The global maximisers of g in increasing order, and their tilts h'(u), which resolve a u near an end.
    local_maximizers, local_thetas
        The same for all local maximisers, the global ones included.
    is_rigorous : bool
        False if the base is known by quadrature only, so that the bounds are estimates.
    caveats : tuple of str
        Anything else that qualifies the numbers, such as a tie that is known to finitely many digits.
    """

    value: Any
    bounds: tuple[Any, Any]
    status: Literal["proved", "lower_bound", "infinite"]
    reason: str
    kernel: StepKernel | None = None
    scalar_value: Any = None
    maximizers: tuple[Any, ...] = ()
    thetas: tuple[Any, ...] = ()
    local_maximizers: tuple[Any, ...] = ()
    local_thetas: tuple[Any, ...] = ()
    is_rigorous: bool = True
    caveats: tuple[str, ...] = ()
    method: str = "every stationary point isolated in ball arithmetic"

    def _title(self) -> str:
        return "Limiting free energy"

    def _rows(self) -> list[tuple[str, object]]:
        blocks = 0 if self.kernel is None else len(self.kernel.sizes)
        return [
            ("value", self.value),
            ("bounds", None if self.status == "infinite" else Bounds(*self.bounds)),
            ("status", self.status),
            ("reason", self.reason + " (docs/proofs.md has the rules)" * ("rule" in self.reason)),
            ("kernel", f"{blocks} blocks" if blocks > 1 else None),
            ("scalar value", None if self.scalar_value == self.value else self.scalar_value),
            ("maximisers", self.maximizers or None),
            ("tilts", self.thetas or None),
            ("local maximisers", self.local_maximizers if len(self.local_thetas) > len(self.thetas) else None),
            *(("caveat", caveat) for caveat in self.caveats),
            ("method", self.method),
        ]


def free_energy(model: Model, digits: int | None = None) -> FreeEnergy:
    """Return the limit of log Z_n / n^2 with rigorous bounds, or the best that the theory gives.

    The scalar problem sup_u [sum_k beta_k u^(e_k) - h(u)/2] is solved globally. It is always a lower bound; where no
    rule makes it the limit, step kernels are searched for a better one.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
        Its number of vertices plays no part.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    FreeEnergy

    Examples
    --------
    >>> from ergmlab.models.ergm import ERGM
    >>> limit = free_energy(ERGM({"edge": -2, "star2": 2}))
    >>> limit.status, round(limit.value, 9), [round(u, 6) for u in limit.maximizers]
    ('proved', 0.009835534, [0.021248, 0.978752])
    """
    ergm, digits = as_ergm(model), to_digits(digits)
    problem = ScalarProblem.of(ergm)
    ruling = scalar_rule(ergm)
    infinity = to_number(arb.pos_inf(), digits)
    divergent: dict[str, Any] = {"value": infinity, "bounds": (infinity, infinity), "status": "infinite"}
    try:
        with time_limit(_ASIDE_SECONDS) if ruling.status == "infinite" else nullcontext():
            solution = solve(problem, digits)
        scalar = _scalar_fields(solution, digits)
    except (ConvergenceError, LimitError) as error:
        if ruling.status != "infinite":
            raise
        return FreeEnergy(**divergent, reason=ruling.reason, caveats=(f"the scalar problem is unsolved: {error}",))
    if ruling.status == "infinite":
        return FreeEnergy(**divergent, **scalar, reason=ruling.reason)
    if solution.is_infinite:
        return FreeEnergy(
            **divergent, **scalar, reason="g is unbounded, and sup g is a lower bound (Gibbs' inequality)"
        )

    best = top = solution.supremum
    reason, peaks = ruling.reason, [float(point.u) for point in solution.maximizers]
    kernel = StepKernel(peaks[0]) if peaks and math.isfinite(peaks[0]) else None
    with ctx.workprec(2 * bits_for(digits)):
        if ruling.status == "lower_bound":
            found = best_kernel(ergm, digits)
            if found is not None and found.value > best:
                best, kernel = found.value, found.kernel
                reason += f"; a kernel of {len(kernel.sizes)} blocks beats every constant"
            ceiling, source = upper_bound(ergm, digits)
            top, reason = ceiling, f"{reason}. Upper bound: {source}"
        bounds = _outwards(best, -1, digits), _outwards(top, 1, digits)
    value = number(best, digits)
    return FreeEnergy(value=value, bounds=bounds, status=ruling.status, reason=reason, kernel=kernel, **scalar)


def _scalar_fields(solution: ScalarSolution, digits: int | None) -> dict[str, Any]:
    return {
        "scalar_value": number(solution.supremum, digits),
        "maximizers": tuple(number(point.u, digits) for point in solution.maximizers),
        "thetas": tuple(number(point.theta, digits) for point in solution.maximizers),
        "local_maximizers": tuple(number(point.u, digits) for point in solution.local_maximizers),
        "local_thetas": tuple(number(point.theta, digits) for point in solution.local_maximizers),
        "is_rigorous": solution.is_rigorous,
        "caveats": solution.caveats,
    }


def _outwards(ball: arb, direction: int, digits: int | None) -> Any:
    """Return one end of a ball, with enough margin to stay a bound when it is rounded and printed."""
    if not ball.is_finite():
        return to_number(direction * arb.pos_inf(), digits)
    if digits is None:
        return float_bounds(ball)[direction > 0]
    end = ball.upper() if direction > 0 else ball.lower()
    return to_number(end + direction * abs(end) / arb(10) ** (digits + 1), digits + 3)
