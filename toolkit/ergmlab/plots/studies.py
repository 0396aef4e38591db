"""Simulation studies beside their exact values and limits."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from ergmlab._base.arguments import to_choice
from ergmlab.errors import InputError
from ergmlab.inference.studies.convergence import Convergence
from ergmlab.inference.studies.sample_size import SampleSize
from ergmlab.inference.studies.study import Study
from ergmlab.plots.canvas import axes_or_new, legend_below, require_result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_multipliers(study: Study, ax: Axes | None = None) -> Axes:
    """Draw the distribution function of a study's multipliers, beside that of their normal limit.

    Infinite multipliers show as gaps below 1 and above 0.
    """
    from scipy.special import ndtr

    require_result(study, Study, "study")
    ax, values = axes_or_new(ax), np.sort(study.multipliers)
    finite = np.isfinite(values)
    label = f"{study.replicates:,} replicates" + ("" if finite.all() else f", {1 - finite.mean():.1%} infinite")
    ax.step(values[finite], (np.flatnonzero(finite) + 1) / len(values), where="post", label=label)
    if study.limit is not None and study.limit_variance and math.isfinite(study.limit_variance):
        z = np.linspace(-3.5, 3.5, 201)
        ax.plot(
            study.limit + z * math.sqrt(study.limit_variance / study.n_samples), ndtr(z), "--", label="normal limit"
        )
    title = f"Samples of {study.n_samples:,} from {study.truth}"
    ax.set(xlabel=r"raw multiplier $\hat\lambda$", ylabel="cumulative probability", ylim=(-0.02, 1.02), title=title)
    return legend_below(ax)


def plot_rejection_rates(studies: Iterable[Study] | Study, ax: Axes | None = None) -> Axes:
    """Draw studies of one test over sample sizes: simulated rates with 95% intervals, and exact and asymptotic ones."""
    studies = list(studies) if isinstance(studies, Iterable) else [studies]
    if not studies:
        raise InputError("give at least one study")
    for study in studies:
        require_result(study, Study, "study")
    ax, ordered = axes_or_new(ax), sorted(studies, key=lambda study: study.n_samples)
    sizes = [study.n_samples for study in ordered]
    _intervals(
        ax, [(study.n_samples, study.rejection_rate, *study.interval) for study in ordered], "simulated, 95% interval"
    )
    for name, style in (("exact", "x-"), ("asymptotic", "--")):
        rates = np.array([getattr(study, f"{name}_rate") for study in ordered], dtype=float)
        if np.isfinite(rates).any():
            ax.plot(sizes, rates, style, label=name)
    ax.axhline(ordered[0].alpha, color="0.5", linestyle=":", label="nominal level")
    ax.set(xscale="log", xlabel="graphs in a sample", ylabel="rejection rate", title=ordered[0].test, ylim=(0, None))
    ticks = sizes[:: math.ceil(len(sizes) / 8)]
    ax.set_xticks(ticks, [f"{size:,}" for size in ticks])
    ax.set_xticks([], minor=True)
    return legend_below(ax)


def plot_power(search: SampleSize, ax: Axes | None = None) -> Axes:
    """Draw the power at each size that `sample_size` tried."""
    require_result(search, SampleSize, "sample_size")
    ax = axes_or_new(ax)
    for exact, label in ((True, "exact power"), (False, "simulated, 95% interval")):
        _intervals(ax, [point[:4] for point in search.curve if point.exact == exact], label)
    ax.axhline(search.target, color="0.5", linestyle=":", label="target")
    ax.axvline(search.n_samples, color="0.5", linestyle="--", label=f"{search.n_samples:,} graphs")
    ax.set(xlabel="graphs in a sample", ylabel="power", ylim=(0, 1.02), title="Power against sample size")
    return legend_below(ax)


def plot_convergence(result: Convergence, ax: Axes | None = None, quantity: Literal["psi", "weight"] = "psi") -> Axes:
    """Draw psi_n, or the mean edge weight, against 1/n, so that the limit lies on the left edge."""
    require_result(result, Convergence, "convergence")
    of_psi = to_choice(quantity, "quantity", ("psi", "weight")) == "psi"
    ax = axes_or_new(ax)
    points = [(1 / size.n_vertices, *(size[1:3] if of_psi else size[3:])) for size in result.sizes]
    _intervals(ax, [(x, y, y, y) for x, y, error in points if not error], "exact")
    _intervals(
        ax, [(x, y, y - 2 * error, y + 2 * error) for x, y, error in points if error], "simulated, 2 standard errors"
    )
    label = "limit" if result.status == "proved" else "lower bound on the limit"
    for position, limit in enumerate([result.limit] if of_psi else result.limit_weights):
        ax.axhline(limit, color="0.5", linestyle="--", label=None if position else label)
    ylabel = r"$\psi_n = \log Z_n / n^2$" if of_psi else "mean edge weight"
    ax.set(xlim=(0, None), xlabel="1 / number of vertices", ylabel=ylabel, title=result.model)
    return legend_below(ax)


def _intervals(ax: Axes, points: Sequence[Sequence[float]], label: str) -> None:
    if points:
        x, y, low, high = np.array(points).T
        ax.errorbar(x, y, np.abs([y - low, high - y]), fmt="o", markersize=4, label=label)
