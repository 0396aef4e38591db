"""A step kernel as a picture of the unit square."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ergmlab.graphs.kernels.step_kernel import KernelLike, as_kernel
from ergmlab.plots.canvas import axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_LABELLED_SIZE = 0.14  # a smaller block has no room for three digits


def plot_kernel(kernel: KernelLike, ax: Axes | None = None) -> Axes:
    """Draw a kernel as a matrix is printed, with each block to scale and the large blocks labelled.

    Parameters
    ----------
    kernel : StepKernel, matrix or graph
        For example, ``free_energy(model).kernel``.
    ax : matplotlib.axes.Axes, optional
        A new figure if omitted.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InputError
        If `kernel` is not square and symmetric.

    Examples
    --------
    >>> [label.get_text() for label in el.plot_kernel([[0, 0.9], [0.9, 0]]).texts]
    ['0', '0.9', '0.9', '0']
    """
    steps = as_kernel(kernel)
    values = steps.values
    cuts = np.append(0, steps.sizes.cumsum())
    low, high = (0, 1) if 0 <= values.min() <= values.max() <= 1 else (min(values.min(), 0), max(values.max(), 0))
    ax = axes_or_new(ax)
    mesh = ax.pcolormesh(cuts, cuts, values, cmap="viridis", vmin=low, vmax=high, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label="$k(x, y)$")
    large = np.flatnonzero(steps.sizes > _LEAST_LABELLED_SIZE)
    centres = (cuts[:-1] + cuts[1:]) / 2
    for i in large:
        for j in large:
            colour = "black" if values[i, j] > (low + high) / 2 else "white"
            is_negligible = abs(values[i, j]) <= 1e-4 * (high - low)
            label = "0" if is_negligible else f"{values[i, j]:.3g}"
            ax.text(centres[j], centres[i], label, color=colour, ha="center", va="center")
    title = "Constant kernel" if len(values) == 1 else f"Kernel of {len(values)} blocks"
    ax.set(xlim=(0, 1), ylim=(1, 0), aspect="equal", xlabel="$y$", ylabel="$x$", title=title)
    return ax
