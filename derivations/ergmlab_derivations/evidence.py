"""Checks that rest on exact probabilities or on seeded simulation."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.claims.claim import Check, Finding, Route

STANDARD_ERRORS = 4.9
"""A simulated figure may miss by this many standard errors: a false-alarm rate of 1e-6."""


def estimate_agrees(estimate: float, stderr: float, claimed: float, allowance: float = 0) -> Finding:
    """Compare a simulated figure with a claimed one. `allowance` covers the distance to a limit at the size used."""
    margin = STANDARD_ERRORS * stderr + allowance
    detail = f"simulated {estimate:.4g} (standard error {stderr:.2g}) against {claimed:.4g}, allowing {margin:.2g}"
    return Finding(bool(abs(estimate - claimed) <= margin), detail)


def rate_agrees(events: NDArray[np.bool_], claimed: float, allowance: float = 0) -> Finding:
    return estimate_agrees(events.mean(), math.sqrt(claimed * (1 - claimed) / len(events)), claimed, allowance)


def is_standard_normal(draws: NDArray[np.float64], allowance: float) -> Finding:
    """Compare the distribution functions, by the Dvoretzky-Kiefer-Wolfowitz bound at a false-alarm rate of 1e-6."""
    from scipy.special import ndtr

    gaps = ndtr(np.sort(draws)) - np.arange(len(draws)) / len(draws)
    distance = max(gaps.max(), 1 / len(draws) - gaps.min())
    margin = math.sqrt(math.log(2e6) / (2 * len(draws))) + allowance
    detail = f"{len(draws):,} replicates lie within {distance:.3f} of the normal law, allowing {margin:.3f}"
    return Finding(bool(distance <= margin), detail)


def tends_to(values: dict[str, float], claimed: float, within: float) -> Finding:
    """Find that exact values at growing sizes draw ever nearer to a claimed limit, and end `within` it."""
    gaps = [abs(value - claimed) for value in values.values()]
    listed = ", ".join(f"{value:.5g} at {size}" for size, value in values.items())
    return Finding(gaps == sorted(gaps, reverse=True) and gaps[-1] < within, f"{listed}, against {claimed:.5g}")


def limit_check(
    title: str, route: Route, values: Callable[[], dict[str, float]], claimed: float, within: float, **options: Any
) -> Check:
    """Return the check that `values` tend to `claimed`. Its control misses by three times the tolerance."""
    computed = cache(values)
    options.setdefault("control", claimed + 3 * within)
    return Check(
        title=title, route=route, claimed=claimed, test=lambda limit: tends_to(computed(), limit, within), **options
    )


def size_check(title: str, size: Callable[[], float]) -> Check:
    """Return the refutation of a nominal level of 5% by an exact size. A level of 20% would hold."""
    computed = cache(size)
    return Check(
        title=title,
        route="exact law",
        claimed=0.05,
        test=lambda level: Finding(computed() <= level, f"the exact size is {computed():.6f}"),
        control=0.2,
        refutes=True,
    )
