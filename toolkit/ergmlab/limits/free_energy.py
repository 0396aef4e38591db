"""The limit of log Z_n / n^2, and what is proved about it.

The best constant kernel gives a lower bound, which is the limit if a rule says so (`rules`). Otherwise step kernels are
searched for a better lower bound, and models that dominate this one give an upper bound (`kernels`).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from flint import arb

from ergmlab._base.arguments import to_digits
from ergmlab._base.precision import holds_precision, working_precision
from ergmlab._base.result import Bounds, Result
from ergmlab._base.time_limit import TimeLimitReached, cpu_limit
from ergmlab._numerics.balls import bits_for, float_bounds, to_number
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.limits.kernels.search import best_kernel
from ergmlab.limits.kernels.upper_bound import upper_bound
from ergmlab.limits.real import Real
from ergmlab.limits.rules import Status, scalar_rule
from ergmlab.limits.scalar.precision import number
from ergmlab.limits.scalar.problem import ScalarProblem
from ergmlab.limits.scalar.solver import ScalarSolution, solve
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
        They are the best constants, and the limit's densities only if the status is "proved".
    local_maximizers, local_thetas
        The same for all local maximisers, the global ones included.
    is_rigorous : bool
        False if the base is known by quadrature only, so that the bounds are estimates.
    caveats : tuple of str
        Anything else that qualifies the numbers, such as a tie that is known to finitely many digits.
    method : str

    Examples
    --------
    >>> broken = el.free_energy(el.ERGM({"edge": 1, "triangle": -10}))
    >>> broken.status, broken.kernel.values.round(2).tolist()
    ('lower_bound', [[0.0, 0.88], [0.88, 0.0]])
    """

    value: Real
    bounds: tuple[Real, Real]
    status: Status
    reason: str
    kernel: StepKernel | None = None
    scalar_value: Real | None = None
    maximizers: tuple[Real, ...] = ()
    thetas: tuple[Real, ...] = ()
    local_maximizers: tuple[Real, ...] = ()
    local_thetas: tuple[Real, ...] = ()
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
            ("maximisers" if self.status == "proved" else "best constants", self.maximizers or None),
            ("tilts", self.thetas or None),
            ("local maximisers", self.local_maximizers if len(self.local_thetas) > len(self.thetas) else None),
            *(("caveat", caveat) for caveat in self.caveats),
            ("method", self.method),
        ]


@holds_precision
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

    Raises
    ------
    InputError
        If the model holds symbols, or a term that is no motif's density.
    ConvergenceError
        If a coefficient balances a tail of the base too finely for the maximum to be certified.
    LimitError
        If a finite value is past the range of a float. Pass `digits`.

    See Also
    --------
    scalar_rule : The status alone.
    regime, transition_distance, first_order_correction

    References
    ----------
    "Weighted Exponential Random graph models: Scope and large network limits", Theorems 3.4, 3.9 and 3.14.

    Examples
    --------
    >>> limit = el.free_energy(el.ERGM({"edge": -2, "star2": 2}))
    >>> limit.status, round(limit.value, 9), [round(u, 6) for u in limit.maximizers]
    ('proved', 0.009835534, [0.021248, 0.978752])
    """
    ergm = as_ergm(model)
    digits = to_digits(digits)
    problem = ScalarProblem.of(ergm)
    ruling = scalar_rule(ergm)
    if ruling.status == "infinite":
        return _divergent(ruling.reason, digits, _scalar_fields_if_quick(problem, digits))
    solution = solve(problem, digits)
    scalar = _scalar_fields(solution, digits)
    if solution.is_infinite:
        return _divergent("g is unbounded, and sup g is a lower bound (Gibbs' inequality)", digits, scalar)

    lower = upper = solution.supremum
    reason = ruling.reason
    constant = float(solution.maximizers[0].u) if solution.maximizers else math.inf
    kernel = StepKernel(constant) if math.isfinite(constant) else None
    with working_precision(2 * bits_for(digits)):
        if ruling.status == "lower_bound":
            if found := best_kernel(ergm, digits):
                lower = found.value
                kernel = found.kernel
                reason += f"; a kernel of {len(kernel.sizes)} blocks beats every constant"
            upper, source = upper_bound(ergm, digits)
            reason += f". Upper bound: {source}"
        bounds = _outwards(lower, -1, digits), _outwards(upper, 1, digits)
    value = number(lower, digits)
    return FreeEnergy(value=value, bounds=bounds, status=ruling.status, reason=reason, kernel=kernel, **scalar)


def _divergent(reason: str, digits: int | None, scalar: dict[str, Any]) -> FreeEnergy:
    infinity = to_number(arb.pos_inf(), digits)
    return FreeEnergy(value=infinity, bounds=(infinity, infinity), status="infinite", reason=reason, **scalar)


def _scalar_fields_if_quick(problem: ScalarProblem, digits: int | None) -> dict[str, Any]:
    """Return the scalar fields of a divergent model, or a caveat that says why they are left out."""
    try:
        with cpu_limit(_ASIDE_SECONDS):
            solution = solve(problem, digits)
        return _scalar_fields(solution, digits)
    except TimeLimitReached:
        why = f"it took over {_ASIDE_SECONDS} s of processor time, so a faster machine may fill in its fields"
    except (ConvergenceError, LimitError) as error:
        why = str(error)
    return {"caveats": (f"the scalar problem is unsolved: {why}",)}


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


def _outwards(ball: arb, direction: int, digits: int | None) -> Real:
    """Return one end of a ball, with enough margin to stay a bound when it is rounded and printed."""
    if not ball.is_finite():
        return to_number(direction * arb.pos_inf(), digits)
    if digits is None:
        return float_bounds(ball)[direction > 0]
    end = ball.upper() if direction > 0 else ball.lower()
    return to_number(end + direction * abs(end) / arb(10) ** (digits + 1), digits + 3)
