"""What all the plots share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ergmlab.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ergmlab.measures.base import Measure


def axes_or_new(ax: Axes | None) -> Axes:
    from matplotlib.axes import Axes

    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be a matplotlib Axes, got {type(ax).__name__}")
    return ax


def require_result(value: object, kind: type, source: str) -> None:
    """Refuse, before any figure is made, what the function `source` did not return."""
    if not isinstance(value, kind):
        raise InputError(f"this plots the result of {source}(), got {type(value).__name__}")


def literal(text: object) -> str:
    """Return a name in a form that matplotlib draws as it is. Between two dollar signs it would read a formula."""
    escaped = str(text).replace("$", r"\$")
    # A legend leaves out a label that starts with an underscore; an empty formula in front hides that from it.
    return f"${{}}${escaped}" if escaped.startswith("_") else escaped


def legend_below(ax: Axes) -> Axes:
    """Put the legend under the axis label, where it hides nothing."""
    from matplotlib.transforms import offset_copy

    if ax.get_legend_handles_labels()[0]:
        under = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-34, units="points")
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=under, ncols=2, frameon=False, fontsize=9)
    return ax


def mean_label(base: Measure | None) -> str:
    from ergmlab.measures.counting import as_measure

    return "edge density $u$" if as_measure(base).is_counting else "mean weight $u$"
