"""The model's law, its concentration near the maximisers, and slow mixing.

This covers Definition 3.2, Theorem 3.6, Remark 3.7 and Open Problem 5.1. Most checks hold the library's maximisers
against the model of `derive.edge_count_chain`, which is solved at every size.
"""

from __future__ import annotations

import math

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive import edge_count_chain as chain
from ergmlab_derivations.derive.gaussian_spectrum import integrate_triangle
from ergmlab_derivations.derive.small_graphs import mean_densities_of_uniform_weights
from ergmlab_derivations.ledger.evidence import (
    Estimate,
    limit_check,
    mean_estimate,
    simulation_check,
    tends_to,
    wrong_and_right,
)
from ergmlab_derivations.ledger.weighted.shared import coin_model

_TRAPPED: chain.Beta = (-1.5, 1.6)  # g has one global maximum, and a second local one
_TIED: chain.Beta = (-1.5, 1.5)
_ONE_PEAK: chain.Beta = (0.0, 1.0)
_BOUNDED = "The base is bounded, and T satisfies (C1)."
_GAP_NOTE = (
    "The paper also claims it for unbounded bases, where it is unchecked: a positive gap needs compactness, and the "
    "proof swaps the events that a kernel and that its truncation lie in a set."
)


def _drawn_densities(terms: dict[str, float], base: el.Measure) -> Estimate:
    graphs = el.sample(el.ERGM(terms, 3, base), 10_000, rng=32)
    return mean_estimate(np.column_stack([el.density(motif, graphs) for motif in terms]))


def _uniform_check(motifs: str, terms: dict[str, float]) -> Check:
    return simulation_check(
        f"with uniform weights, the mean densities of {motifs} are those of (3.1)",
        lambda: _drawn_densities(terms, el.Uniform(0, 1)),
        lambda: mean_densities_of_uniform_weights(terms),
    )


def _peak(kind: str = "maximizers") -> float:
    """Return the global maximiser of g in the trapped model, or with "metastable" the other local one."""
    (point,) = getattr(el.regime(coin_model(_TRAPPED)), kind)
    return point


def _cut_distance_concentrates(kind: str) -> Finding:
    """Bound the chance of a cut distance of 1/5, through that of an edge density off by 1/10.

    Given its number of edges the graph is uniform. So Hoeffding's inequality, for each of 4^n pairs of sets, bounds the
    chance that it is 1/10 from its own density.
    """
    rates = {}
    for n in (320, 640):
        irregular = math.log(2) + n * math.log(4) - (n / 10 - 1) ** 2
        straying = chain.log_chance_of_straying(_TRAPPED, n, _peak(kind), 0.1)
        rates[n] = np.logaddexp(straying, irregular) / n**2
    listed = ", ".join(f"{rate:.3g} at n = {n}" for n, rate in rates.items())
    return Finding(max(rates.values()) < -1 / 250, f"log(chance) / n^2 is at most {listed}")


def _straying_rates() -> dict[str, float]:
    return {f"n = {n}": -chain.log_chance_of_straying(_TRAPPED, n, _peak(), 0.5) / n**2 for n in (40, 160, 640)}


def _gap_between_maxima() -> float:
    """Beyond 1/2 from the maximiser, the best constant is the other local maximiser."""
    lower, _valley, upper = el.regime(coin_model(_TRAPPED)).values
    return upper - lower


def _samples_near_the_peak(shift: float) -> Finding:
    """The largest singular value of x - u, divided by n, bounds the cut distance to the constant u."""
    model = el.ERGM({"edge": -0.5, "triangle": 1}, base=el.Uniform(0, 1))
    (peak,) = el.free_energy(model).maximizers
    distances = {}
    for n in (10, 40, 160):
        gaps = el.sample(model.with_vertices(n), 20, rng=36).to_numpy() - peak - shift
        distances[f"n = {n}"] = float(np.linalg.norm(gaps, 2, axis=(1, 2)).max()) / n
    return tends_to(distances, 0, 0.06)


def _fills_in_polynomial_time(beta: chain.Beta) -> Finding:
    peaks = el.regime(coin_model(beta)).maximizers
    if len(peaks) > 1 or peaks[0] < 0.75:
        return Finding(None, "the example needs one maximiser, above 3/4")
    logs = {n: chain.log_filling_time(beta, n) for n in (10, 20, 40, 80)}
    listed = ", ".join(f"{value:.1f} at n = {n}" for n, value in logs.items())
    detail = f"the maximiser is {peaks[0]:.6f}, and the log of the mean time to fill 3/4 of the edges is {listed}"
    is_cubic_at_most = np.diff(list(logs.values())).max() < 3 * math.log(2)
    return Finding(bool(is_cubic_at_most), detail)


def _barrier_check(title: str, beta: chain.Beta) -> Check:
    def barrier() -> float:
        left, valley, right = el.regime(coin_model(beta)).values
        return min(left, right) - valley

    def rates() -> dict[str, float]:
        return {f"n = {n}": chain.log_mixing_floor(beta, n) / n**2 for n in (80, 320, 1280)}

    return limit_check(title, "exact law", rates, barrier, 0.001)


CLAIMS = (
    Claim(
        id="weighted:definition-3.2",
        statement="The model tilts independent weights from the base by exp(n^2 T), as in (3.1).",
        note="A definition. The checks hold the graphs that sample draws against integrals over the three weights on 3 "
        "vertices.",
        checks=(
            _uniform_check("edges and triangles", {"edge": -0.5, "triangle": 2}),
            _uniform_check("two-stars and 4-cycles", {"star2": -1, "C4": 3}),
            simulation_check(
                "so they are with Gaussian weights, edge 3/10 and two-star 1/10",
                lambda: _drawn_densities({"edge": 0.3, "star2": 0.1}, el.Normal()),
                lambda: integrate_triangle("homomorphism", 0.3, 0.1)[1],
            ),
        ),
    ),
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
                claimed="maximizers",
                test=_cut_distance_concentrates,
                control="metastable",
            ),
            limit_check(
                "the edge density strays by 1/2 at the rate of the gap between the two local maxima of g",
                "exact law",
                _straying_rates,
                _gap_between_maxima,
                0.003,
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
        note="It is an informal reading of Theorem 3.6.",
        checks=(
            limit_check(
                "for an edge and two disjoint edges at (-3/2, 8/5), the mean density tends to the maximiser",
                "exact law",
                lambda: {f"n = {n}": chain.mean_density(_TRAPPED, n) for n in (40, 160, 640)},
                _peak,
                0.001,
            ),
        ),
    ),
    Claim(
        id="weighted:open-problem-5.1",
        statement='The Gibbs and Metropolis samplers are conjectured, "under general conditions", to mix (1) in '
        "polynomial time if (3.11) has a unique maximiser, and (2) in exponential time if it has several.",
        assumptions="Those of Theorem 3.9. Each step changes one edge.",
        verdict="false",
        note="This answers a conjecture, and is no error of the paper's. In (1) the conditions must exclude a second "
        "local maximum of g, which traps the chain even when the global one is unique. For fair coins with an edge and "
        "two disjoint edges at (-3/2, 8/5), mixing takes exp(0.0373 n^2) steps or more, to first order. (2) is open in "
        "general, and holds in the case checked.",
        checks=(
            *wrong_and_right(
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
