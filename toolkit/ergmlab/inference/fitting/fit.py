"""From graphs to a fitted model."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, get_args

from ergmlab._base.arguments import Number, Seed, to_choice, to_fraction, to_level
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motifs import MotifLike
from ergmlab.inference.fitting.data import observe
from ergmlab.inference.fitting.exact import fit_exact, has_exact_route
from ergmlab.inference.fitting.existence import require_inside_bounds, require_no_extreme
from ergmlab.inference.fitting.result import Fit, Method
from ergmlab.inference.testing.calibration import seeded
from ergmlab.measures.base import Measure

_FINEST_PRECISION = 1e-9


def fit(
    graphs: Any,
    motifs: Iterable[MotifLike],
    base: Measure | None = None,
    method: Method | Literal["auto"] = "auto",
    rng: Seed = None,
    *,
    mc_precision: Number | None = None,
    time_limit: Number = 120,
) -> Fit:
    """Estimate beta in the model with weight exp(n^2 sum_k beta_k t(H_k, x)) against a base.

    Parameters
    ----------
    graphs : one graph, or a sample of independent ones
        Their sizes may differ.
    motifs : list of motifs
    base : Measure, optional
        The law of one edge weight. With None, the weights must be 0 and 1.
    method : {"auto", "exact", "mcmle", "mple", "limit"}
        "auto" is "exact" where a closed form or enumeration gives Z_n, and else "mcmle", the Monte Carlo MLE. "mple"
        maximises the pseudo-likelihood. "limit" puts the limit in place of log Z_n / n^2, and so finds a ridge.
    rng : int or numpy.random.Generator, optional
    mc_precision : float, optional
        The Monte Carlo error to aim for, as a share of the standard error: by default from 0.01 for a small job to
        0.1 for a large one. A larger value counts as 0.1.
    time_limit : float
        Seconds after which simulation gives up.

    Returns
    -------
    Fit

    Raises
    ------
    NoEstimateError
        If the data are on the boundary of the convex hull of the statistics, or the motifs are collinear.
    DegeneracyError
        If the best model has two phases with the data between them.
    ConvergenceError
        If the Monte Carlo search does not settle in time. The message gives a diagnosis.

    Examples
    --------
    >>> import networkx as nx
    >>> fitted = fit(nx.house_graph(), ["edge", "triangle"])
    >>> fitted.method, fitted.statnet.beta.round(4).tolist()
    ('exact', [2.4055, -1.9452])
    """
    chosen = to_choice(method, "method", ("auto", *get_args(Method)))
    generator, seed = seeded(rng)
    precision = None if mc_precision is None else min(float(to_level(mc_precision, "mc_precision")), 0.1)
    if precision is not None and precision < _FINEST_PRECISION:
        raise LimitError(f"mc_precision is past the limit of {_FINEST_PRECISION:g}, which takes 1e18 draws; raise it")
    seconds = to_fraction(time_limit, "time_limit")
    if seconds <= 0:
        raise InputError(f"time_limit must be a positive number of seconds, got {time_limit}")
    data = observe(graphs, motifs, base)
    require_no_extreme(data)
    if chosen == "exact" or (chosen == "auto" and has_exact_route(data)):
        return fit_exact(data)
    require_inside_bounds(data)
    if chosen == "limit":
        from ergmlab.inference.fitting.limit import fit_limit

        return fit_limit(data)
    from ergmlab.inference.fitting.monte_carlo import fit_monte_carlo
    from ergmlab.inference.fitting.pseudo import fit_pseudo

    deadline = time.monotonic() + (float(seconds) if seconds < 10**9 else math.inf)
    if chosen == "mple":
        return replace(fit_pseudo(data, generator, deadline), seed=seed)
    return replace(fit_monte_carlo(data, generator, deadline, precision), seed=seed)
