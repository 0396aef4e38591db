"""The scalar objective of a model."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from ergmlab._numerics.balls import to_ball
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.solver import ScalarProblem, ScalarSolution, solve
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import Model, as_ergm
from ergmlab.plots.canvas import axes_or_new, legend_below, mean_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATUS = {
    "proved": "the maximum is the limiting free energy",
    "lower_bound": "the maximum is only a lower bound on the free energy",
    "infinite": "the model is divergent",
}


def plot_objective(model: Model, ax: Axes | None = None) -> Axes:
    """Draw g(u) = sum_k beta_k u^(e_k) - h(u)/2, with all its stationary points.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from ergmlab.models.ergm import ERGM
    >>> plot_objective(ERGM({"edge": -1, "triangle": 1})).get_legend_handles_labels()[1]
    ['global maximum', 'metastable state', 'unstable point']
    """
    ergm = as_ergm(model)
    problem = ScalarProblem.of(ergm)
    solution = solve(problem)
    u = np.linspace(*_window(problem.law, solution), 801)
    energy = np.polynomial.polynomial.polyval(u, [float(to_ball(c)) for c in problem.coefficients])
    heights = energy - problem.law.rate(u) / 2 + (math.log(2) / 2 if ergm.base is None else 0)
    ax = axes_or_new(ax)
    ax.plot(u, heights, color="0.2")
    best = [id(point) for point in solution.maximizers]
    kinds = [0 if id(point) in best else 1 if point.is_local_maximum else 2 for point in solution.points]
    styles = [("global maximum", "#d62728"), ("metastable state", "#ff9f1c"), ("unstable point", "white")]
    for kind, (label, colour) in enumerate(styles):
        if places := [(float(p.u), float(p.value)) for p, k in zip(solution.points, kinds, strict=True) if k == kind]:
            across, up = np.transpose(places)
            ax.scatter(across, up, s=50, color=colour, edgecolor="black", zorder=3, label=label)
    levels = [float(point.value) for point in solution.points]
    if solution.maximizers and (depth := max(levels) - min(levels)) > 1e-12:  # steep sides would flatten the wells
        ax.set_ylim(max(ax.get_ylim()[0], min(levels) - depth), max(levels) + depth / 5)
    ax.set(xlabel=mean_label(ergm.base), ylabel="objective $g(u)$")
    terms = ", ".join(f"{motif} = {float(to_ball(beta)):.4g}" for motif, beta in ergm.terms)
    heading = terms + ("" if ergm.base is None else f"; {ergm.base}")
    ax.set_title(f"{heading}\n{_STATUS[scalar_rule(ergm).status]}", fontsize="medium")
    return legend_below(ax)


def _window(law: Measure, solution: ScalarSolution) -> tuple[float, float]:
    low, high = map(float, law.support)
    if law.is_bounded:
        return low, high
    means = [float(point.u) for point in solution.points] or [min(max(0, low), high)]
    spread = math.sqrt(law.cgf(0.0, derivative=2))
    margin = max((max(means) - min(means)) / 2, 3 * spread if math.isfinite(spread) else 1)
    return max(low, min(means) - margin), min(high, max(means) + margin)
