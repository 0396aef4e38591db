"""The kinds of evidence that claims share: two routes to a number, a simulation, a limit, and a misprint."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from ergmlab._base.arrays import Floats
from ergmlab.claims.claim import Check, Finding, Route

FALSE_ALARM_RATE = 1e-6
STANDARD_ERRORS = 4.9
"""A normal estimate misses by this many standard errors with a chance of `FALSE_ALARM_RATE`."""

Figures = ArrayLike | Sequence[object] | None
"""Whatever NumPy turns into floats, fractions and SymPy numbers too. A missing figure, None, becomes NaN."""
Estimate = tuple[Figures, Figures]
"""Simulated figures, and their standard errors."""
_Form = TypeVar("_Form")


def agree(found: Figures, expected: Figures, within: ArrayLike) -> Finding:
    """Find that figures agree one by one. A NaN agrees with nothing, and an infinity with itself."""
    first, second = np.asarray(found, dtype=float), np.asarray(expected, dtype=float)
    if first.shape != second.shape or first.size == 0:
        return Finding(False, f"found {first.size} figures against {second.size}")
    first, second, margins = (part.ravel() for part in np.broadcast_arrays(first, second, within))
    gaps = np.abs(np.subtract(first, second, out=np.zeros(len(first)), where=first != second))
    worst = np.argmax(gaps / margins)  # a NaN counts as the largest
    detail = f"{first[worst]:.12g} against {second[worst]:.12g}, allowing {margins[worst]:.2g}"
    if len(first) > 1:
        detail += f", in the worst of {len(first):,} cases"
    return Finding(bool(gaps[worst] <= margins[worst]), detail)


def agreement_check(
    title: str,
    route: Route,
    found: Callable[[], Figures],
    expected: Callable[[], Figures],
    within: float,
    *,
    heavy: bool = False,
) -> Check:
    """Return the check that two routes give the same figures. Its control misses by three times the tolerance."""
    first, second = cache(found), cache(expected)

    def test(shift: float) -> Finding:
        return agree(first(), np.asarray(second(), dtype=float) + shift, within)

    return Check(title=title, route=route, claimed=0.0, test=test, control=3 * within, heavy=heavy)


def simulation_check(
    title: str,
    simulate: Callable[[], Estimate],
    expected: Callable[[], Figures],
    allowance: float = 0,
    *,
    heavy: bool = False,
) -> Check:
    """Return the check that simulated figures are the expected ones, within their standard errors.

    `allowance` covers the distance to a limit at the size that is simulated. The control misses by three margins.
    """
    simulated, reference = cache(simulate), cache(expected)

    def test(margins_off: float) -> Finding:
        estimate, stderr = simulated()
        margin = STANDARD_ERRORS * np.asarray(stderr, dtype=float) + allowance
        return agree(estimate, np.asarray(reference(), dtype=float) + margins_off * margin, margin)

    return Check(title=title, route="simulation", claimed=0.0, test=test, control=3.0, heavy=heavy)


def share_error(share: float, n_trials: int) -> float:
    """Return the standard error of the observed share of trials, if this is the true one."""
    return math.sqrt(share * (1 - share) / n_trials)


def mean_estimate(draws: Floats) -> Estimate:
    """Return the mean of independent draws, which run down the first axis, and its standard error."""
    return draws.mean(axis=0), draws.std(axis=0) / math.sqrt(len(draws))


def normality_check(
    title: str, simulate: Callable[[], Floats], allowance: float, *, control: float, heavy: bool = False
) -> Check:
    """Return the check that draws are standard normal. The control is a standard deviation that must be told from 1.

    The Dvoretzky-Kiefer-Wolfowitz inequality bounds the distance between the distribution functions. `allowance` covers
    the distance to the limit at the size that is simulated.
    """
    simulated = cache(simulate)

    def test(sd: float) -> Finding:
        draws = np.sort(simulated())
        gaps = ndtr(draws / sd) - np.arange(len(draws)) / len(draws)
        distance = np.maximum(gaps.max(), 1 / len(draws) - gaps.min())
        margin = math.sqrt(math.log(2 / FALSE_ALARM_RATE) / (2 * len(draws))) + allowance
        detail = f"{len(draws):,} replicates lie within {distance:.3f} of the normal law, allowing {margin:.3f}"
        return Finding(bool(distance <= margin), detail)

    return Check(title=title, route="simulation", claimed=1.0, test=test, control=control, heavy=heavy)


def tends_to(values: dict[str, float], claimed: float, within: float) -> Finding:
    """Find that exact values at growing sizes draw ever nearer to a claimed limit, and end `within` it."""
    gaps = np.abs(np.array(list(values.values()), dtype=float) - claimed)
    listed = ", ".join(f"{value:.5g} at {size}" for size, value in values.items())
    return Finding(bool(np.all(np.diff(gaps) <= 0) and gaps[-1] < within), f"{listed}, against {claimed:.5g}")


def limit_check(
    title: str, route: Route, values: Callable[[], dict[str, float]], limit: float | Callable[[], float], within: float
) -> Check:
    """Return the check that `values` tend to `limit`. Its control misses by three times the tolerance.

    A limit that takes work is given as a function, which is called only when the check runs.
    """
    computed = cache(values)

    def test(shift: float) -> Finding:
        return tends_to(computed(), (limit() if callable(limit) else limit) + shift, within)

    return Check(title=title, route=route, claimed=0.0, test=test, control=3 * within)


def wrong_and_right(
    titles: tuple[str, str], route: Route, wrong: _Form, right: _Form, test: Callable[[_Form], Finding]
) -> tuple[Check, Check]:
    """Return the refutation of one form and the check of another. Each is the other's control."""
    return (
        Check(title=titles[0], route=route, claimed=wrong, test=test, control=right, refutes=True),
        Check(title=titles[1], route=route, claimed=right, test=test, control=wrong),
    )
