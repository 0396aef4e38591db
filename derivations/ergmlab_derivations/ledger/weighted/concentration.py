"""Concentration near the maximisers, and slow mixing: Theorem 3.6, Remark 3.7 and Open Problem 5.1.

With fair coins and the motifs of one edge and of two disjoint edges, a graph's weight depends only on its number of
edges. That number has an exact law at any size, and moves as a birth-death chain when one edge is resampled at a time.
"""

from __future__ import annotations

import math
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab.limits.scalar.solver import ScalarProblem, ScalarSolution, solve
from ergmlab_derivations.derive.finite_sizes import COIN
from ergmlab_derivations.ledger.evidence import printed_and_right, tends_to

_Beta = tuple[float, float]
_Floats = NDArray[np.float64]
_TRAPPED, _TIED, _ONE_PEAK = (-1.5, 1.6), (-1.5, 1.5), (0.0, 1.0)
_BOUNDED = "The base is bounded, and T satisfies (C1)."
_GAP_NOTE = (
    "The paper also claims it for unbounded bases, where it is unchecked: a positive gap needs compactness, and the "
    "proof swaps the events that a kernel and that its truncation lie in a set."
)


def _solution(beta: _Beta) -> ScalarSolution:
    return solve(ScalarProblem(enumerate(beta, 1), COIN))


@cache
def _chain(beta: _Beta, n: int) -> tuple[_Floats, _Floats]:
    """Return the logs of the edge count's law, by detailed balance, and of a Gibbs step's chance to add an edge."""
    pairs = math.comb(n, 2)
    edges = np.arange(pairs)
    gain = 2 * beta[0] + 4 * beta[1] * (2 * edges + 1) / n**2
    up = np.log((pairs - edges) / pairs) - np.logaddexp(0, -gain)
    down = np.log((edges + 1) / pairs) - np.logaddexp(0, gain)
    weights = np.r_[0, np.cumsum(up - down)]
    return weights - np.logaddexp.reduce(weights), up


def _log_chance_of_straying(n: int, centre: float, by: float) -> float:
    law, _ = _chain(_TRAPPED, n)
    return float(np.logaddexp.reduce(law[np.abs(np.linspace(0, 1, len(law)) - centre) >= by]))


def _peak(position: int) -> float:
    return float(_solution(_TRAPPED).local_maximizers[position].u)


def _cut_distance_concentrates(position: int) -> Finding:
    """Bound the chance of a cut distance of 1/5, through that of an edge density off by 1/10.

    Given its number of edges the graph is uniform. So Hoeffding's inequality, for each of 4^n pairs of sets, bounds the
    chance that it is 1/10 from its own density.
    """
    rates = {}
    for n in (320, 640):
        irregular = math.log(2) + n * math.log(4) - (n / 10 - 1) ** 2
        rates[n] = np.logaddexp(_log_chance_of_straying(n, _peak(position), 0.1), irregular) / n**2
    detail = ", ".join(f"{rate:.3g} at n = {n}" for n, rate in rates.items())
    return Finding(max(rates.values()) < -1 / 250, f"log(chance) / n^2 is at most {detail}")


def _straying_has_the_rate(factor: float) -> Finding:
    """Beyond 1/2 from the maximiser, the best constant is the other local maximiser."""
    lower, upper = _solution(_TRAPPED).local_maximizers
    rates = {f"n = {n}": -_log_chance_of_straying(n, _peak(-1), 0.5) / n**2 for n in (40, 160, 640)}
    return tends_to(rates, factor * float(upper.value - lower.value), 0.003)


def _mean_density_tends_to_peak(position: int) -> Finding:
    laws = {n: np.exp(_chain(_TRAPPED, n)[0]) for n in (40, 160, 640)}
    means = {f"n = {n}": float(law @ np.linspace(0, 1, len(law))) for n, law in laws.items()}
    return tends_to(means, _peak(position), 0.001)


def _samples_near_the_peak(shift: float) -> Finding:
    """The largest singular value of x - u, divided by n, bounds the cut distance to the constant u."""
    model = el.ERGM({"edge": "-1/2", "triangle": 1}, base=el.Uniform(0, 1))
    (peak,) = solve(ScalarProblem.of(model)).maximizers
    distances = {}
    for n in (10, 40, 160):
        gaps = el.sample(model.with_vertices(n), 20, rng=36).to_numpy() - float(peak.u) - shift
        distances[f"n = {n}"] = float(np.linalg.norm(gaps, 2, axis=(1, 2)).max()) / n
    return tends_to(distances, 0, 0.06)


def log_filling_time(beta: _Beta, n: int) -> float:
    """Return the log of the mean number of Gibbs steps from the empty graph to 3/4 of all edges."""
    law, up = _chain(beta, n)
    waits = np.logaddexp.accumulate(law[:-1]) - law[:-1] - up
    return float(np.logaddexp.reduce(waits[: math.ceil(0.75 * len(up))]))


def _fills_in_polynomial_time(beta: _Beta) -> Finding:
    peaks = [float(point.u) for point in _solution(beta).maximizers]
    logs = {n: log_filling_time(beta, n) for n in (10, 20, 40, 80)}
    listed = ", ".join(f"{value:.1f} at n = {n}" for n, value in logs.items())
    detail = f"the maximiser is {peaks[0]:.6f}, and the log of the mean time to fill 3/4 of the edges is {listed}"
    is_cubic_at_most = bool(np.diff(list(logs.values())).max() < 3 * math.log(2))
    return Finding(is_cubic_at_most if len(peaks) == 1 and peaks[0] > 0.75 else None, detail)


def _log_mixing_floor(beta: _Beta, n: int) -> float:
    """Return the log of the bottleneck bound on the mixing time of any chain that changes one edge at a time."""
    law, _ = _chain(beta, n)
    up_to, beyond = np.logaddexp.accumulate(law)[:-1], np.logaddexp.accumulate(law[::-1])[-2::-1]
    return float((np.minimum(up_to, beyond) - law[:-1]).max()) - math.log(4)


def _mixing_follows_barrier(beta: _Beta, factor: float) -> Finding:
    left, valley, right = (float(point.value) for point in _solution(beta).points)
    rates = {f"n = {n}": _log_mixing_floor(beta, n) / n**2 for n in (80, 320, 1280)}
    return tends_to(rates, factor * (min(left, right) - valley), 0.001)


def _barrier_check(title: str, beta: _Beta) -> Check:
    return Check(title=title, route="exact law", claimed=1.0, test=partial(_mixing_follows_barrier, beta), control=1.1)


CLAIMS = (
    Claim(
        id="weighted:theorem-3.6",
        statement="The chance that the graph is at cut distance eta or more from every maximiser of T - I is at most "
        "C exp(-gamma n^2).",
        assumptions=_BOUNDED,
        note=_GAP_NOTE,
        checks=(
            Check(
                title="for an edge and two disjoint edges at (-3/2, 8/5), it holds with eta = 1/5 and gamma = 1/250",
                route="exact law",
                claimed=-1,
                test=_cut_distance_concentrates,
                control=0,
            ),
            Check(
                title="the edge density strays by 1/2 at the rate of the gap between the two local maxima of g",
                route="exact law",
                claimed=1.0,
                test=_straying_has_the_rate,
                control=1.1,
            ),
            Check(
                title="with uniform weights and triangles, 20 draws all near the maximiser in cut distance",
                route="simulation",
                claimed=0.0,
                test=_samples_near_the_peak,
                control=0.1,
                heavy=True,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.7",
        statement="As n grows, the model concentrates around the maximisers of T - I.",
        assumptions=_BOUNDED,
        note=f"It is an informal reading of Theorem 3.6. {_GAP_NOTE}",
        checks=(
            Check(
                title="for an edge and two disjoint edges at (-3/2, 8/5), the mean density tends to the maximiser",
                route="exact law",
                claimed=-1,
                test=_mean_density_tends_to_peak,
                control=0,
            ),
        ),
    ),
    Claim(
        id="weighted:open-problem-5.1",
        statement="The Gibbs and Metropolis samplers are conjectured to mix (1) in polynomial time if (3.11) has a "
        "unique maximiser, and (2) in exponential time if it has several.",
        assumptions="Those of Theorem 3.9. Each step changes one edge.",
        verdict="false",
        note="(1) is false, since a second local maximum of g traps the chain even when the global one is unique. For "
        "fair coins with an edge and two disjoint edges at (-3/2, 8/5), mixing takes exp(0.0373 n^2) steps or more, to "
        "first order. Fast mixing needs a unique local maximum. (2) is open in general, and holds in the case checked.",
        checks=(
            *printed_and_right(
                (
                    "at (-3/2, 8/5), where the maximiser is unique, the Gibbs sampler nears it in polynomial time",
                    "at (0, 1), where g has one local maximum, it does",
                ),
                "exact law",
                _TRAPPED,
                _ONE_PEAK,
                _fills_in_polynomial_time,
            ),
            _barrier_check(
                "at (-3/2, 8/5), the log of a lower bound on the mixing time, over n^2, tends to the barrier of g",
                _TRAPPED,
            ),
            _barrier_check("so it does at (-3/2, 3/2), where two maximisers tie", _TIED),
        ),
    ),
)
