"""The scalar objective of a model."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._base.precision import holds_precision
from ergmlab._numerics.balls import to_ball
from ergmlab.limits.kernels.search import best_kernel
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.problem import ScalarProblem, motif_coefficients
from ergmlab.limits.scalar.solver import ScalarSolution, solve
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import Model, as_ergm
from ergmlab.plots.canvas import axes_or_new, legend_below, literal, mean_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATUS = {
    "proved": "the maximum is the limiting free energy",
    "lower_bound": "the maximum is only a lower bound on the free energy",
    "infinite": "the model is divergent",
}


@holds_precision
def plot_objective(model: Model, ax: Axes | None = None) -> Axes:
    """Draw g(u) = sum_k beta_k u^(e_k) - h(u)/2, with all its stationary points.

    The title says whether its maximum is the limit. A dashed line marks a kernel that is found to do better.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
        Its number of vertices plays no part.
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If the model holds symbols, or a term that is no motif's density.

    See Also
    --------
    free_energy, regime

    Examples
    --------
    >>> el.plot_objective(el.ERGM({"edge": -1, "triangle": 1})).get_legend_handles_labels()[1]
    ['global maximum', 'metastable state', 'unstable point']
    """
    ergm = as_ergm(model)
    law = ergm.measure
    problem = ScalarProblem.of(ergm)
    solution = solve(problem)
    status = scalar_rule(ergm).status
    u = np.linspace(*_window(law, solution), 801)
    energy = np.polynomial.polynomial.polyval(u, [float(to_ball(c)) for c in problem.coefficients])
    ax = axes_or_new(ax)
    ax.plot(u, energy + (math.log(law.total_mass) - law.rate(u)) / 2, color="0.2")
    kinds = [
        (solution.maximizers, "global maximum" if status == "proved" else "best constant", "#d62728"),
        (solution.metastable, "metastable state", "#ff9f1c"),
        ([point for point in solution.points if not point.is_local_maximum], "unstable point", "white"),
    ]
    for points, label, colour in kinds:
        if points:
            places = [float(point.u) for point in points], [float(point.value) for point in points]
            ax.scatter(*places, s=50, color=colour, edgecolor="black", zorder=3, label=label)
    levels = [float(point.value) for point in solution.points]
    if better := best_kernel(ergm):
        levels.append(float(better.value))
        ax.axhline(levels[-1], color="#1f77b4", linestyle="--", label=f"a kernel of {len(better.kernel.sizes)} blocks")
    if solution.maximizers and (depth := max(levels) - min(levels)) > 1e-12:  # steep sides would flatten the wells
        ax.set_ylim(max(ax.get_ylim()[0], min(levels) - depth), max(levels) + depth / 5)
    ax.set(xlabel=mean_label(law), ylabel="objective $g(u)$")
    terms = ", ".join(f"{motif} = {float(to_ball(beta)):.4g}" for motif, beta in motif_coefficients(ergm).items())
    heading = terms if law.is_counting else f"{terms}; {law}"
    ax.set_title(f"{literal(heading)}\n{_STATUS[status]}", fontsize="medium")
    return legend_below(ax)


def _window(law: Measure, solution: ScalarSolution) -> tuple[float, float]:
    """Return a bounded support whole, or else a range that holds the stationary points with room around them."""
    low, high = map(float, law.support)
    if law.is_bounded:
        return low, high
    means = [float(point.u) for point in solution.points] or [min(max(0, low), high)]
    spread = math.sqrt(law.cgf(0.0, derivative=2))
    margin = max((max(means) - min(means)) / 2, 3 * spread if math.isfinite(spread) else 1)
    return max(low, min(means) - margin), min(high, max(means) + margin)
