"""The phase diagram of the edge + motif family."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ergmlab._base.arrays import Floats, Indices, Mask
from ergmlab.errors import InputError
from ergmlab.limits.phases.curves import Curve, PhaseCurves, phase_curves
from ergmlab.limits.phases.diagram import PhaseDiagram
from ergmlab.measures.base import Measure
from ergmlab.measures.counting import as_measure
from ergmlab.plots.canvas import axes_or_new, legend_below, literal, mean_label, require_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_JUMP = "#d62728"
_DIVERGENT = "0.85"
_BROKEN = ("#f3d9b1", "#eeb088", "#dd8a7e", "#bd7691")  # for 2, 3, 4 and more blocks
_UNPROVED = "0.6"


def plot_phase_diagram(diagram: PhaseDiagram, ax: Axes | None = None) -> Axes:
    """Draw the limiting density over the plane of coefficients, with its transitions.

    A point is coloured by its density only where the constant kernel is proved to be the limit. Where a better kernel
    was found, it is tinted by that kernel's number of blocks. It is hatched where neither is known, and grey where the
    model diverges.

    Parameters
    ----------
    diagram : PhaseDiagram
        With at least two values on each axis.
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `diagram` is no result of `phase_diagram`, or has a single row or column.

    See Also
    --------
    phase_diagram, phase_curves

    Examples
    --------
    >>> import numpy as np
    >>> ax = el.plot_phase_diagram(el.phase_diagram("triangle", np.linspace(-2, 1, 50), np.linspace(0, 2, 50)))
    >>> ax.get_legend_handles_labels()[1]
    ['first-order transition', 'spinodal (metastability)', 'critical point']
    """
    require_result(diagram, PhaseDiagram, "phase_diagram")
    beta1, rows = np.unique(diagram.beta1, return_index=True)
    beta2, columns = np.unique(diagram.beta2, return_index=True)
    if min(len(beta1), len(beta2)) < 2:
        raise InputError("a picture needs at least two values of beta1 and two of beta2")
    law = as_measure(diagram.base)
    curves = phase_curves(diagram.motif, beta1, beta2, law)
    in_order = np.ix_(rows, columns)
    u = diagram.u[in_order].T
    status = diagram.status[in_order].T
    n_blocks = diagram.n_blocks[in_order].T

    ax = axes_or_new(ax)
    _draw_densities(ax, beta1, beta2, np.where(status == "proved", u, np.nan), law)
    _draw_curves(ax, curves)
    _draw_points(ax, curves)
    _draw_broken_symmetry(ax, beta1, beta2, n_blocks)
    if (is_unproved := (status == "lower_bound") & (n_blocks == 1)).any():
        hatching = ax.contourf(beta1, beta2, is_unproved, levels=[0.5, 1.5], colors="none", hatches=["//"])
        hatching.set(edgecolor=_UNPROVED, linewidth=0)
        ax.fill([], [], facecolor="none", edgecolor=_UNPROVED, hatch="///", label="symmetry unknown")
    _tint(ax, beta1, beta2, status == "infinite", _DIVERGENT, "divergent: no finite limit")
    name = literal(diagram.motif)
    ax.set(xlim=beta1[[0, -1]], ylim=beta2[[0, -1]], xlabel=r"$\beta_1$ (edge)", ylabel=rf"$\beta_2$ ({name})")
    ax.set_title(f"Edge + {name}" + ("" if law.is_counting else f"\n{literal(law)}"), fontsize="medium")
    return legend_below(ax)


def _draw_densities(ax: Axes, beta1: Floats, beta2: Floats, u: Floats, law: Measure) -> None:
    """Colour the points at which u is a number."""
    shown = u[np.isfinite(u)]
    is_clipped = len(shown) > 0 and not law.is_bounded
    if law.is_counting or not len(shown):
        low, high = 0, 1
    elif is_clipped:  # next to a divergence, a few huge means would take all the colours
        low, high = np.quantile(shown, [0.02, 0.98])
    else:
        low, high = shown.min(), shown.max()
    mesh = ax.pcolormesh(beta1, beta2, u, cmap="viridis", vmin=low, vmax=high, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label=f"limiting {mean_label(law)}", extend="both" if is_clipped else None)


def _draw_broken_symmetry(ax: Axes, beta1: Floats, beta2: Floats, n_blocks: Indices) -> None:
    """Tint the points at which a kernel beats every constant, and draw a line where the best kernel changes."""
    most = len(_BROKEN) + 1
    for count, colour in enumerate(_BROKEN, 2):
        region = np.minimum(n_blocks, most) == count
        _tint(ax, beta1, beta2, region, colour, f"symmetry broken: {count}{' or more' * (count == most)} blocks")
    if (n_blocks > 1).any():
        for count in np.unique(n_blocks[n_blocks > 1]):
            if not (region := n_blocks == count).all():
                ax.contour(beta1, beta2, region, levels=[0.5], colors=_JUMP, linewidths=1)
        ax.plot([], [], color=_JUMP, linewidth=1, label="the best kernel found changes")


def _tint(ax: Axes, beta1: Floats, beta2: Floats, region: Mask, colour: str, label: str) -> None:
    from matplotlib.colors import ListedColormap

    if region.any():
        ax.pcolormesh(beta1, beta2, np.where(region, 1, np.nan), cmap=ListedColormap([colour]), rasterized=True)
        ax.fill([], [], color=colour, label=label)


def _draw_curves(ax: Axes, curves: PhaseCurves) -> None:
    from matplotlib.patheffects import withStroke

    def draw(family: Sequence[Curve], label: str, *, proved: bool, **style: Any) -> None:
        """Draw the parts of some curves that are proved to be the limit's, or the other parts."""
        parts = [(curve, keep) for curve in family if (keep := (curve.status == "proved") == proved).any()]
        for index, (curve, keep) in enumerate(parts):
            ax.plot(np.where(keep, curve.beta1, np.nan), curve.beta2, label=None if index else label, **style)

    dashes = {"linewidth": 1, "linestyle": "--", "path_effects": [withStroke(linewidth=2.6, foreground="white")]}
    draw(curves.coexistence, "first-order transition", proved=True, color=_JUMP, linewidth=2.2, zorder=3)
    draw(curves.spinodals, "spinodal (metastability)", proved=True, color="black", **dashes)
    draw(curves.coexistence, "jump among constants only", proved=False, color="0.3", linewidth=1.4, zorder=3)
    draw(curves.spinodals, "spinodal among constants only", proved=False, color=_UNPROVED, **dashes)


def _draw_points(ax: Axes, curves: PhaseCurves) -> None:
    visible = [point for point in curves.critical_points if not point.is_hidden]
    hidden = [point for point in curves.critical_points if point.is_hidden]
    kinds: list[tuple[Sequence[Any], str, str, str]] = [
        ([p for p in visible if p.status == "proved"], "critical point", "o", "white"),
        ([p for p in visible if p.status != "proved"], "critical point among constants only", "o", _UNPROVED),
        (hidden, "hidden critical point", "s", _UNPROVED),
        ([p for p in curves.triple_points if p.status == "proved"], "triple point", "^", "white"),
        (
            [p for p in curves.triple_points if p.status != "proved"],
            "triple point among constants only",
            "^",
            _UNPROVED,
        ),
    ]
    for points, label, marker, colour in kinds:
        if points:
            places = [point.beta1 for point in points], [point.beta2 for point in points]
            ax.scatter(*places, s=45, marker=marker, color=colour, edgecolor="black", zorder=4, label=label)
