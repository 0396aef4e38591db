"""The densities that kernels can have, the phases among them, and where a constant is the cheapest way into a tail."""

from __future__ import annotations

import math
from collections import Counter
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ergmlab.errors import InputError
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.limits.constrained.entropy import triangle_range
from ergmlab.limits.constrained.entropy_map import EntropyMap
from ergmlab.limits.constrained.result import with_edges_only
from ergmlab.limits.constrained.tails import minorant_gaps
from ergmlab.measures.discrete import Bernoulli
from ergmlab.plots.canvas import axes_or_new, legend_below, literal, require_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.patches import Polygon

_NAMED_PHASES = 9  # as many as the palette has colours, beside its grey
_GREY = 7
_CONSTANT = "#cfe3f5"
_BROKEN = "#f3d9b1"
_CURVE_POINTS = 14


def plot_feasible_region(ax: Axes | None = None) -> Axes:
    """Draw the pairs of an edge and a triangle density that large graphs can have.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `ax` is no Axes.

    See Also
    --------
    triangle_range, plot_entropy_map

    Examples
    --------
    >>> el.plot_feasible_region().get_legend_handles_labels()[1]
    ['some kernel has them', 'constant kernels']
    """
    ax = axes_or_new(ax)
    _draw_region(ax, color=_CONSTANT, label="some kernel has them")
    ax.set(xlim=(0, 1), ylim=(0, 1), title="Feasible densities")
    return legend_below(ax)


def plot_entropy_map(phases: EntropyMap, ax: Axes | None = None) -> Axes:
    """Colour the feasible edge and triangle densities by the shape of the best kernel found.

    Parameters
    ----------
    phases : EntropyMap
        With at least two values on each axis.
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `phases` is no result of `entropy_map`, or has a single row or column.

    See Also
    --------
    entropy_map

    Examples
    --------
    >>> el.plot_entropy_map(el.entropy_map([0.3, 0.35], [0.01, 0.06])).get_legend_handles_labels()[1]
    ['blocks 2', 'blocks 1+1', 'constant kernels']
    """
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap

    require_result(phases, EntropyMap, "entropy_map")
    edge, rows = np.unique(phases.edge, return_index=True)
    triangle, columns = np.unique(phases.triangle, return_index=True)
    if min(len(edge), len(triangle)) < 2:
        raise InputError("a picture needs at least two edge densities and two triangle densities")
    phase = phases.phase[np.ix_(rows, columns)].T
    named = [name for name, _ in Counter(phase[phase != ""].tolist()).most_common(_NAMED_PHASES)]
    palette = colormaps["tab10"]
    colours = [*[palette(index) for index in range(10) if index != _GREY][: len(named)], palette(_GREY)]
    codes = np.select([phase == name for name in ("", *named)], [np.nan, *range(len(named))], len(named))
    ax = axes_or_new(ax)
    mesh = ax.pcolormesh(edge, triangle, codes, cmap=ListedColormap(colours), vmin=-0.5, vmax=len(named) + 0.5)
    limits = {"xlim": np.clip(ax.get_xlim(), 0, 1), "ylim": np.clip(ax.get_ylim(), 0, 1)}
    for code, label in enumerate([*(f"blocks {name}" for name in named), "other shapes"]):
        if (codes == code).any():
            ax.fill([], [], color=colours[code], label=label)
    mesh.set_clip_path(_draw_region(ax, color="none"))
    ax.set(**limits, title="Shape of the best kernel found")
    return legend_below(ax)


def plot_tail_region(motif: MotifLike = "triangle", ax: Axes | None = None) -> Axes:
    """Draw where the constant r is the cheapest way for G(n, p) to have as many copies of a motif as G(n, r).

    That is where (r^d, h_p(r)) lies on the convex minorant of x -> h_p(x^(1/d)), d being the motif's largest degree.
    Elsewhere symmetry is broken if the motif is regular, and the criterion is silent if it is not.

    Parameters
    ----------
    motif : motif
        Two of its edges must meet.
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If no two edges of the motif meet, so that the constant is always the cheapest.

    See Also
    --------
    tail_rate

    References
    ----------
    Lubetzky and Zhao, "On replica symmetry of large deviations in random graphs".

    Examples
    --------
    >>> el.plot_tail_region("triangle").get_legend_handles_labels()[1]
    ['the constant is optimal', 'symmetry is broken']
    """
    shape = with_edges_only(as_motif(motif))
    degree = shape.degrees[0]
    if degree < 2:
        raise InputError(f"no two edges of {shape} meet, so the constant is optimal for every p and r")
    # The region ends in a tip, past which the cost is convex. Points crowd towards it, where the outline turns.
    last_p = (degree - 1) / (degree - 1 + math.exp(degree / (degree - 1)))
    ps = last_p * np.sin(np.linspace(0, math.pi / 2, _CURVE_POINTS + 2)[1:-1]) ** 2
    ends = [[float(u) for u in minorant_gaps(Bernoulli(Fraction(p)), degree)[0].means] for p in ps.tolist()]
    low, high = np.array([[0, 1], *ends, [1 - 1 / degree] * 2]).T
    ax = axes_or_new(ax)
    ax.fill([0, 1, 0], [0, 1, 1], color=_CONSTANT, label="the constant is optimal")
    label = "symmetry is broken" if len(set(shape.degrees)) == 1 else "the criterion is silent"
    ax.fill_between([0, *ps, last_p], low, high, facecolor=_BROKEN, edgecolor="black", label=label)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="$p$", ylabel="$r$", aspect="equal")
    ax.set_title(f"Upper tail of {literal(shape)} in $G(n, p)$", fontsize="medium")
    return legend_below(ax)


def _draw_region(ax: Axes, *, color: str, label: str | None = None) -> Polygon:
    """Draw the feasible region and the curve of the constants, and return the region."""
    turan = 1 - 1 / np.arange(1, 30)
    edge = np.unique(np.concatenate([np.linspace(0, 1, 401), turan]))
    low, high = np.array([triangle_range(e) for e in edge.tolist()]).T
    outline = np.append(edge, edge[::-1]), np.append(low, high[::-1])
    (region,) = ax.fill(*outline, facecolor=color, edgecolor="black", linewidth=1, label=label)
    ax.plot(edge, edge**3, color="black", linestyle="--", linewidth=1, label="constant kernels")
    ax.set(xlabel="edge density", ylabel="triangle density")
    return region
