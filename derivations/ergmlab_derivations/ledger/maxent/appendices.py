"""The tools of Appendices A to D: densities, Lemmas A.1, B.1, B.2 and C.1 to C.4, and when a sample straddles h0."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import is_standard_normal, limit_check, tends_to
from ergmlab_derivations.ledger.maxent.dense_regime import regime_samples

_BETA = (-0.2, 0.2)
_FREQUENCIES = "Independent graphs from an ERGM on m vertices, with C(m, 2) = o(log n)."
_FREQUENCY_REACH = "The check draws the frequencies of all graphs for m = 3 to 5, with log n = C(m, 2)^(3/2)."


def _densities_agree(scaled: Callable[[NDArray[np.float64], int], NDArray[np.float64]]) -> Finding:
    """At most a share C(v, 2) / m of all maps have a collision, which gives the constant in O(1/m)."""
    import networkx

    worst = 0.0
    for motif in map(el.as_motif, ("edge", "star2", "triangle", "C4")):
        v, a = motif.n_vertices, motif.automorphisms
        for m in range(4, 8):
            graphs = [graph for graph in networkx.graph_atlas_g() if len(graph) == m]
            density, copies = el.density(motif, graphs), el.count(motif, graphs)
            worst = np.maximum(
                worst, np.abs(scaled(density, a) - copies / math.perm(m, v)).max() * a * m / math.comb(v, 2)
            )
    detail = f"for four motifs in every graph on 4 to 7 vertices, the gap is at most {worst:.3f} C(v, 2) / (|Aut| m)"
    return Finding(bool(worst <= 1 + 1e-12), detail)


def _difference_is_normal(variance: Callable[[float, float], float]) -> Finding:
    rng = np.random.default_rng(101)
    first, second = rng.gamma(2000, size=20_000) / 2000, rng.poisson(3 * 5000, size=20_000) / 5000
    return is_standard_normal((first - second + 2) / math.sqrt(variance(1 / 2000, 3 / 5000)), allowance=0.003)


def _step_values() -> dict[str, float]:
    """Return t(edge) + t(triangle) - I/2 for the averages of the graphon x y over ever finer grids."""

    values = {}
    for blocks in (4, 32, 256):
        middles = (np.arange(blocks) + 0.5) / blocks
        h = np.outer(middles, middles)
        entropy = np.mean(h * np.log(h) + (1 - h) * np.log1p(-h))
        values[f"{blocks} blocks"] = (
            sum(el.density(motif, el.StepKernel(h)) for motif in ("edge", "triangle")) - entropy / 2
        )
    return values


def _graph_chances(m: int, beta: Sequence[float]) -> NDArray[np.float64]:
    """Return the edge-triangle model's chance of every graph, with one axis for each pair of vertices."""
    edge = dict(zip(combinations(range(m), 2), np.indices([2] * math.comb(m, 2)), strict=True))
    triangles = sum(edge[i, j] * edge[i, k] * edge[j, k] for i, j, k in combinations(range(m), 3))
    weights = np.exp(2 * beta[0] * sum(edge.values()) + 6 * beta[1] * triangles / m)
    return weights / weights.sum()


def _frequencies_converge(order: int, beta: Sequence[float]) -> Finding:
    """Take the largest error of the ratios, or of the differences of their logs along `order` edges, times m."""
    errors = {}
    for m in (3, 4, 5):
        n, truth = round(regime_samples(m)), _graph_chances(m, _BETA)
        ratios = np.random.default_rng(m).multinomial(n, truth.ravel()).reshape(truth.shape) / n
        ratios /= _graph_chances(m, beta)
        worst = 0.0
        for edges in combinations(range(truth.ndim), order):
            error = np.log(ratios) if edges else ratios - 1
            for edge in edges:
                error = np.diff(error, axis=edge)
            worst = np.maximum(worst, np.abs(error).max())
        errors[f"m = {m}"] = m * worst
    return tends_to(errors, 0, 1e-3)


def _frequency_claim(number: str, order: int, statement: str, remark: str = "") -> Claim:
    check = Check(
        title="in the edge-triangle model at (-1/5, 1/5), m times the largest error tends to 0",
        route="simulation",
        claimed=_BETA,
        test=partial(_frequencies_converge, order),
        control=(-0.2, 0.201),
    )
    note = f"{remark} {_FREQUENCY_REACH}".lstrip()
    return Claim(id=f"maxent:lemma-{number}", statement=statement, assumptions=_FREQUENCIES, note=note, checks=(check,))


def _straddle_chance(m: int, n: float, p: float, h0: float) -> float:
    """Return the chance that n edge counts of G(m, p) fall on both sides of an h0 that is not an integer."""
    from scipy.special import bdtrc

    above = bdtrc(math.floor(h0), math.comb(m, 2), p)
    return -math.expm1(n * math.log1p(-above)) - above**n


def _straddles(sizes: Sequence[tuple[int, float]], law: Callable[[int], tuple[float, float]]) -> Finding:
    return tends_to({f"m = {m}, n = {n:.3g}": _straddle_chance(m, n, *law(m)) for m, n in sizes}, 1, 1e-6)


def _against_half(p: float) -> Callable[[int], tuple[float, float]]:
    return lambda m: (p, math.comb(m, 2) / 2)


_SQUARE_SIZES = [(m, m * m) for m in (10, 30, 90)]
_STRADDLING = tuple(
    Check(title=title, route="exact law", claimed=law, test=partial(_straddles, sizes), control=other, refutes=bad)
    for title, sizes, law, other, bad in (
        (
            "the edge counts of m^2 graphs from G(m, 2/5) straddle the mean of G(m, 1/2)",
            _SQUARE_SIZES, _against_half(0.4), _against_half(0.5), True,
        ),
        ("those of G(m, 1/2) do", _SQUARE_SIZES, _against_half(0.5), _against_half(0.4), False),
        (
            "those of G(m, 2/5) do when log n = C(m, 2)^(3/2)",
            [(m, regime_samples(m)) for m in (3, 6, 10)], _against_half(0.4), lambda m: (0.4, m * m), False,
        ),
        (
            "those of G(6, 2/5) do as n grows",
            [(6, n) for n in (5, 20, 100)], _against_half(0.4), lambda _m: (0.4, 15.5), False,
        ),
        (
            "those of G(m, 4/m^2) straddle h0 = 1/2",
            [(m, m) for m in (10, 30, 200)], lambda m: (4 / m**2, 0.5), lambda m: (4 / m**4, 0.5), False,
        ),
    )
)  # fmt: skip

CLAIMS = (
    Claim(
        id="maxent:appendix-A",
        statement="t(H, G) / |Aut| differs by O(1/m) from the count divided by m (m - 1) ... (m - v + 1).",
        checks=(
            Check(
                title="the gap is at most C(v, 2) / (|Aut| m)",
                route="enumeration",
                claimed=lambda density, automorphisms: density / automorphisms,
                test=_densities_agree,
                control=lambda density, automorphisms: density / (automorphisms + 1),
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-A.1",
        statement="The difference of two asymptotically normal estimators is too, with the sum of their variances.",
        assumptions="They are independent, and the ratio of their rates has a finite positive limit.",
        checks=(
            Check(
                title="the mean of 2,000 exponential draws less that of 5,000 Poisson draws is normal",
                route="simulation",
                claimed=lambda first, second: first + second,
                test=_difference_is_normal,
                control=max,
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-B.1",
        statement="The empirical log Z / m^2 exceeds its mean-field value by at least -c/m, and by at most a multiple "
        "of (log(m) / m)^(1/5).",
        assumptions=_FREQUENCIES,
        verdict="unchecked",
        note="The constants are not given, so no computation at finite m can confirm or contradict the bounds.",
    ),
    Claim(
        id="maxent:lemma-B.2",
        statement="Step graphons give the same supremum of sum beta_k t(T_k, h) - I(h)/2 as all graphons.",
        note="The check is the step that the proof rests on, for one graphon: its grid averages approach its value.",
        checks=(
            limit_check(
                "for h = x y and beta = (1, 1), step graphons tend to the integral 1/4 + 1/27 + 5/8 - pi^2/24",
                "high precision",
                _step_values,
                1 / 4 + 1 / 27 + 5 / 8 - math.pi**2 / 24,
                1e-5,
            ),
        ),
    ),
    _frequency_claim(
        "C.1",
        0,
        "The frequency of every graph in the sample, divided by its probability, is within o(1/m) of 1.",
        "The proof gives any power of 1/m.",
    ),
    _frequency_claim(
        "C.2",
        1,
        "Adding an edge changes the log of a graph's frequency as it does the log of its probability, up to o(1/m).",
        "Both logs are extended multilinearly from graphs. The last display of the proof lacks a logarithm.",
    ),
    _frequency_claim(
        "C.3", 2, "The second differences of the log frequencies and of the log probabilities agree up to o(1/m)."
    ),
    Claim(
        id="maxent:lemma-C.4",
        statement="The smoothness term of (B.2) is O(m^(-1/2)) for each pair of vertices.",
        assumptions=_FREQUENCIES,
        verdict="unchecked",
        note="It is an order of growth with no constant, for a random function on 2^C(m, 2) graphs, so no size within "
        "reach can test it. Lemma C.1 and Theorem 3.7 give Theorem 3.8 without it.",
    ),
    Claim(
        id="maxent:appendix-D",
        statement="In the fixed, sparse and dense regimes, the sample has counts on both sides of h0 with a chance "
        "that tends to 1.",
        assumptions="h0 is inside the range of the count.",
        verdict="corrected",
        note="The dense argument, by the central limit theorem, covers the null only. Under an alternative a count "
        "beyond h0 is a large deviation, so n must be exponential in m^2, as it is when C(m, 2) = o(log n).",
        checks=_STRADDLING,
    ),
)
