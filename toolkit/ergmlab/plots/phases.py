"""The phase diagram of the edge + motif family."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ergmlab.errors import InputError
from ergmlab.limits.phases.curves import PhaseCurves, phase_curves
from ergmlab.limits.phases.diagram import PhaseDiagram
from ergmlab.plots.canvas import axes_or_new, legend_below, mean_label, require_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_JUMP = "#d62728"
_GREY = "0.85"


def plot_phase_diagram(diagram: PhaseDiagram, ax: Axes | None = None) -> Axes:
    """Draw the maximiser over the plane of coefficients, with its curves, and mark where it is not the limit.

    Parameters
    ----------
    diagram : PhaseDiagram
        With at least two values on each axis.
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from ergmlab.limits.phases.diagram import phase_diagram
    >>> ax = plot_phase_diagram(phase_diagram("triangle", np.linspace(-2, 1, 50), np.linspace(0, 2, 50)))
    >>> ax.get_legend_handles_labels()[1]
    ['first-order transition', 'spinodal (metastability)', 'critical point']
    """
    from matplotlib import colormaps

    require_result(diagram, PhaseDiagram, "phase_diagram")
    (beta1, rows), (beta2, columns) = (np.unique(axis, return_index=True) for axis in (diagram.beta1, diagram.beta2))
    if min(len(beta1), len(beta2)) < 2:
        raise InputError("a picture needs at least two values of beta1 and two of beta2")
    curves = phase_curves(diagram.motif, beta1, beta2, diagram.base)
    u, status = (array[np.ix_(rows, columns)].T for array in (diagram.u, diagram.status))
    ax, finite = axes_or_new(ax), u[np.isfinite(u)]
    limits: Any = (0, 1) if diagram.base is None or not len(finite) else (finite.min(), finite.max())
    is_clipped = len(finite) and not (diagram.base is None or diagram.base.is_bounded)
    if is_clipped:  # next to a divergence, a few huge means would take all the colours
        limits = np.quantile(finite.astype(float), [0.02, 0.98])
    colours = colormaps["viridis"].with_extremes(bad=_GREY)
    mesh = ax.pcolormesh(beta1, beta2, u, cmap=colours, vmin=limits[0], vmax=limits[1], rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=f"limiting {mean_label(diagram.base)}", extend="both" if is_clipped else None)
    _draw_curves(ax, curves)
    if (unproved := status == "lower_bound").any():
        hatching = ax.contourf(beta1, beta2, unproved, levels=[0.5, 1.5], colors="none", hatches=["//"])
        hatching.set(edgecolor="0.65", linewidth=0)
        ax.fill([], [], facecolor="none", edgecolor="0.65", hatch="///", label="not proved to be the limit")
    if (status == "infinite").any():
        ax.fill([], [], color=_GREY, label="divergent: no finite limit")
    ax.set(xlim=beta1[[0, -1]], ylim=beta2[[0, -1]], xlabel=r"$\beta_1$ (edge)", ylabel=rf"$\beta_2$ ({diagram.motif})")
    ax.set_title(f"Edge + {diagram.motif}" + ("" if diagram.base is None else f"\n{diagram.base}"), fontsize="medium")
    return legend_below(ax)


def _draw_curves(ax: Axes, curves: PhaseCurves) -> None:
    from matplotlib.patheffects import withStroke

    halo = [withStroke(linewidth=2.6, foreground="white")]
    lines: list[tuple[Any, str, dict[str, Any]]] = [
        (curves.coexistence, "first-order transition", {"color": _JUMP, "linewidth": 2.2, "zorder": 3}),
        (
            curves.spinodals,
            "spinodal (metastability)",
            {"color": "black", "linewidth": 1, "linestyle": "--", "path_effects": halo},
        ),
    ]
    for family, label, style in lines:
        for index, curve in enumerate(family):
            ax.plot(curve.beta1, curve.beta2, label=None if index else label, **style)
    marks: list[tuple[Any, str, str, str]] = [
        ([p for p in curves.critical_points if not p.is_hidden], "critical point", "o", "white"),
        ([p for p in curves.critical_points if p.is_hidden], "hidden critical point", "s", "0.6"),
        (curves.triple_points, "triple point", "^", "white"),
    ]
    for points, label, marker, colour in marks:
        if points:
            places = [point.beta1 for point in points], [point.beta2 for point in points]
            ax.scatter(*places, s=45, marker=marker, color=colour, edgecolor="black", zorder=4, label=label)
