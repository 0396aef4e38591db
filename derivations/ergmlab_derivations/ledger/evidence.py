"""The kinds of evidence that several claims share: simulations, limits and pairs of a printed and a right form."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ergmlab as el
from ergmlab.claims.claim import Check, Finding, Route

STANDARD_ERRORS = 4.9
"""A simulated figure may miss by this many standard errors: a false-alarm rate of 1e-6."""


def drawn_triangles(model: el.ErdosRenyi | el.ERGM, n_graphs: int, seed: int) -> NDArray[np.int64]:
    """Return the triangle counts of graphs that the library draws from a model."""
    return el.simulate(model, n_graphs, ["triangle"], rng=seed).counts[:, 0]


def study_agrees(study: el.Study, claimed: float, allowance: float = 0) -> Finding:
    """Compare the rejection rate of a study with a claimed one."""
    stderr = math.sqrt(claimed * (1 - claimed) / study.replicates)
    return estimate_agrees(study.rejection_rate, stderr, claimed, allowance)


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


def series_in_inverse_size(values: Mapping[int, float]) -> NDArray[Any]:
    """Return the coefficients of the polynomial in 1/n through values at sizes n. The first extrapolates the limit."""
    return np.polynomial.polynomial.polyfit(1 / np.array(list(values)), list(values.values()), len(values) - 1)


def limit_check(
    title: str, route: Route, values: Callable[[], dict[str, float]], limit: float | Callable[[], float], within: float
) -> Check:
    """Return the check that `values` tend to `limit`. Its control misses by three times the tolerance.

    A limit that takes work is given as a function, which is called only when the check runs.
    """
    computed, claimed = cache(values), limit if callable(limit) else lambda: limit
    return Check(
        title=title,
        route=route,
        claimed=claimed,
        test=lambda value: tends_to(computed(), value(), within),
        control=lambda: claimed() + 3 * within,
    )


def printed_and_right(
    titles: tuple[str, str], route: Route, printed: Any, right: Any, test: Callable[[Any], Finding]
) -> tuple[Check, Check]:
    """Return the refutation of a printed form and the check of the right one. Each is the other's control."""
    return (
        Check(title=titles[0], route=route, claimed=printed, test=test, control=right, refutes=True),
        Check(title=titles[1], route=route, claimed=right, test=test, control=printed),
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


def tail_is_normal(samples: dict[str, tuple[Any, int]], limit: el.MultiplierLimit, factor: float) -> Finding:
    """Find that for these laws and sample sizes the multiplier's tail past one deviation tends to the normal one."""
    tails = {
        size: el.tail_probability(law, n, limit.value + math.sqrt(factor * limit.variance / n), limit.h0).value
        for size, (law, n) in samples.items()
    }
    return tends_to(tails, NormalDist().cdf(-1), 0.002)
