"""The estimator that puts the limit psi in place of psi_n, and the ridge on which it is flat.

A large graph looks like a constant u, so its densities are near u^(e_k). The limiting likelihood is then the same for
all coefficients that make u the maximiser of the scalar problem. These lie on the plane 2 P'(u) = h'(u).
"""

from __future__ import annotations

import math

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import DegeneracyError, InputError, NoEstimateError
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.result import Fit
from ergmlab.inference.fitting.ridge import Ridge
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab.measures.base import Measure
from ergmlab.sampling.phases.constants import tilt_grid


def fit_limit(data: Data) -> Fit:
    """Read the constant u from the smallest motif's density, and give that motif the coefficient that makes u best."""
    if not data.has_only_densities:
        raise InputError(
            "the limit is one of densities; use the names of motifs, such as edge and star3, not statnet's"
        )
    scale = float(sum(m * n**2 for n, m in data.sizes.items()))
    densities = data.total / scale
    edges = np.array([motif.n_edges for motif in data.motifs])
    first = int(edges.argmin())
    u = math.copysign(abs(densities[first]) ** (1 / edges[first]), densities[first])
    tilt, curvature = (float(data.measure.rate(u, derivative=order)) for order in (1, 2))
    normal = 2 * edges * u ** (edges - 1.0)
    if not (math.isfinite(tilt) and normal[first]):
        raise NoEstimateError(
            f"the limit has no estimate: no coefficients give the constant {u:.6g} that the {data.names[first]} "
            "density calls for; use method='auto'"
        )
    beta = np.where(np.arange(len(edges)) == first, tilt / normal[first], 0.0)
    model = data.model(beta)
    solution = solve(ScalarProblem.of(model))
    ruling = scalar_rule(model)
    if not any(math.isclose(float(point.u), u, rel_tol=1e-6, abs_tol=1e-12) for point in solution.maximizers):
        raise DegeneracyError(
            f"no fit: the limit never has the observed {data.names[first]} density, which lies between two phases or "
            f"past the last; at {data.describe(beta)} it is only a stationary point. Use method='auto'",
            beta,
        )
    notes = ["psi_n differs from its limit by about 1/n, so the bias is of the order of the standard error."]
    if ruling.status != "proved":
        notes.append(f"The scalar problem is not proved to be the limit here: {ruling.reason}.")
    variance = 2 * (curvature - (edges[first] - 1) * tilt / (u or 1)) / scale
    ridge = None if len(edges) == 1 else _ridge(data, u, tilt, normal, math.sqrt(variance), densities - u**edges)
    if ridge:
        notes.insert(0, "The coefficients are not identified: beta is one point of the ridge, with all but one at 0.")
    return Fit.of(
        data,
        notes,
        method="limit",
        basis="the scalar variational problem stands in for log Z_n / n^2",
        beta=beta,
        covariance=None if ridge else np.array([[variance / normal[0] ** 2]]),
        loglik=float(beta @ data.total - scale * float(solution.supremum) + data.base_loglik),
        ridge=ridge,
    )


def ridge_end(law: Measure, u: float, n_edges: int) -> float:
    """Return the coefficient of a motif at which, along the ridge through u, another constant ties with u.

    It is the least ratio of what the rate function and u^e gain over their tangents at u.
    """
    from scipy.optimize import minimize_scalar

    level, tilt = law.rate(u), law.rate(u, derivative=1)

    def ratio(v: Floats) -> Floats:
        gain = v**n_edges - u**n_edges - n_edges * u ** (n_edges - 1) * (v - u)
        usable = (gain > 0) & (np.abs(v - u) > 1e-5 * abs(u))
        return np.where(usable, (law.rate(v) - level - tilt * (v - u)) / np.where(usable, 2 * gain, 1), 1e300)

    grid = tilt_grid(law, float(tilt))[1]
    best = int(ratio(grid).argmin())
    around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    return float(minimize_scalar(lambda v: ratio(np.array([v]))[0], bounds=around, options={"xatol": 1e-10}).fun)


def _ridge(data: Data, u: float, tilt: float, normal: Floats, stderr: float, excess: Floats) -> Ridge:
    plane = " + ".join(f"{weight:.6g} {name}" for weight, name in zip(normal, data.names, strict=True))
    text = f"the limit is flat along {plane} = {tilt:.6g} (standard error {stderr:.2g})"
    smaller, *others = sorted(data.motifs, key=lambda motif: motif.n_edges)
    end = None
    if len(others) == 1 and smaller.n_edges == 1 and data.measure.is_bounded:
        end = ridge_end(data.measure, u, others[0].n_edges)
        text += f", up to a second phase at {others[0]} = {end:.6g}"
    worst = int(np.abs(excess).argmax())
    text += (
        f". That holds for graphs that look like the constant {u:.6g}. The observed t({data.names[worst]}) differs "
        f"from that by {excess[worst]:+.3g}, which tips the ridge towards an end; only finite-n methods can use it"
    )
    return Ridge(u=u, normal=normal, level=tilt, stderr=stderr, end=end, excess=excess, description=text)
