"""The plot of a motif profile."""

from __future__ import annotations

from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np

from ergmlab.graphs.motifs import Motif, as_motif
from ergmlab.inference.testing.calibration import LEVEL
from ergmlab.inference.testing.profile import MotifProfile
from ergmlab.plots.canvas import axes_or_new, legend_below, literal, require_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.offsetbox import DrawingArea

_MOST_NAMED = 6  # with more motifs, there is no room for their names
_WIDEST_LINEAR_SCALE = 30


def plot_profile(profile: MotifProfile, ax: Axes | None = None) -> Axes:
    """Draw each motif's z-score as a bar, above a picture of the motif.

    Bars are filled where the family-wise p-value is at most 0.05. If some z-score is past 30, the scale is logarithmic
    away from 0. An infinite one is drawn as long as the longest, and marked.

    Parameters
    ----------
    profile : MotifProfile
    ax : matplotlib.axes.Axes, optional
        Where to draw. A new figure is made if it is omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `profile` is not a result of `motif_profile`.

    See Also
    --------
    motif_profile

    Examples
    --------
    >>> import networkx as nx
    >>> profile = el.motif_profile(nx.karate_club_graph(), el.SameDegrees(), n_resamples=199, rng=1)
    >>> el.plot_profile(profile).get_ylabel()
    'z-score of the copies'
    """
    from matplotlib.offsetbox import AnnotationBbox

    require_result(profile, MotifProfile, "motif_profile")
    ax = axes_or_new(ax)
    places = np.arange(len(profile.motifs))
    is_infinite = np.isinf(profile.z_scores)
    longest = abs(profile.z_scores[~is_infinite]).max(initial=3)
    heights = profile.z_scores.clip(-longest, longest)
    is_significant = profile.pvalues <= LEVEL
    for chosen, fill, sign in ((is_significant, "C0", "≤"), (~is_significant, "white", ">")):
        if chosen.any():
            ax.bar(places[chosen], heights[chosen], color=fill, edgecolor="C0", label=f"family-wise p {sign} {LEVEL}")
    for place in places[is_infinite]:
        ax.text(place, heights[place], "∞", ha="center", va="bottom" if heights[place] > 0 else "top")
    ax.axhline(0, color="black", linewidth=0.8)
    if longest > _WIDEST_LINEAR_SCALE:
        ax.set_yscale("symlog", linthresh=3)

    # The pictures stand between the axis and the names.
    has_names = len(places) <= _MOST_NAMED
    side = 20 if has_names else 14
    for place, name in enumerate(profile.motifs):
        picture = _picture(as_motif(name), side)
        ax.add_artist(
            AnnotationBbox(
                picture,
                (place, 0),
                (0, -3 - side / 2),
                xycoords=("data", "axes fraction"),
                boxcoords="offset points",
                frameon=False,
            )
        )
    ax.set_xticks(places, profile.motifs if has_names else [""] * len(places))
    ax.tick_params(axis="x", length=0, pad=side + 5)
    ax.set(ylabel=f"z-score of the {profile.quantity}", title=f"Motifs against {literal(profile.null)}")
    return legend_below(ax)


def _picture(motif: Motif, side: float) -> DrawingArea:
    """Draw a motif with its vertices on a circle, in a square of `side` points."""
    from matplotlib.lines import Line2D
    from matplotlib.offsetbox import DrawingArea

    # Take the order round the circle in which the edges are shortest, so that a cycle looks like one.
    angles = 2 * np.pi * np.array(list(permutations(range(motif.n_vertices)))) / motif.n_vertices
    layouts = np.exp(1j * (angles + np.pi / 2))
    lengths = sum(abs(layouts[:, i] - layouts[:, j]) for i, j in motif.edges)
    points = side * (0.5 + 0.5j + 0.42 * layouts[np.argmin(np.round(lengths, 9))])
    picture = DrawingArea(side, side)
    for edge in motif.edges:
        ends = points[list(edge)]
        picture.add_artist(Line2D(ends.real, ends.imag, color="black", linewidth=0.7, marker="o", markersize=side / 12))
    return picture
