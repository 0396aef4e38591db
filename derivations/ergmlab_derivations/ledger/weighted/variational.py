"""Section 3's variational formulas for the limit, held against psi_n at finite n."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab_derivations.derive.finite_sizes import (
    COIN,
    disjoint_edges_psi,
    enumerated_expansion,
    two_star_ceiling,
)
from ergmlab_derivations.ledger.evidence import limit_check, printed_and_right, tends_to

_SIGNED_SQUARES = el.ERGM({"C4": "1/2"}, base=el.Discrete([-1, 1], ["1/2", "1/2"]))
_TRIANGLES = el.ERGM({"edge": "1/5", "triangle": "1/10"}, base=COIN)
_HALF = Fraction(1, 2)


def supremum(coefficients: dict[int, Any], base: el.Measure) -> float:
    """Return sup [P(u) - h(u)/2], given the coefficient of each power of u."""
    return float(solve(ScalarProblem(coefficients.items(), base)).supremum)


def _coin_check(title: str, edge: float, pair: float) -> Check:
    return limit_check(
        title,
        "exact law",
        lambda: {f"n = {n}": disjoint_edges_psi(edge, pair, n) for n in (40, 160, 640)},
        partial(supremum, {1: edge, 2: pair}, COIN),
        2e-3,
    )


def _poisson_ceilings() -> dict[str, float]:
    counts = np.arange(25.0)
    masses = np.cumprod(np.r_[1, 2 / counts[1:]], dtype=np.float64)
    return {f"n = {n}": two_star_ceiling(counts, masses, 0.5, -0.25, n) for n in (10, 40, 160)}


@cache
def _quartic_ceilings() -> dict[str, float]:
    grid = np.linspace(-3, 3, 41)  # the trapezoid rule converges faster than any power for this density
    return {f"n = {n}": two_star_ceiling(grid, np.exp(-(grid**4)), 0.5, 0.5, n) for n in (10, 40, 160)}


def _gaussian_psi(edge: str, star: str) -> dict[str, float]:

    return {f"n = {n}": el.gaussian_two_star_log_partition(n, edge, star) / n**2 for n in (100, 10**4, 10**6)}


@cache
def _mean_square_edge_density(n: int) -> float:

    moments = el.model_moments(["edge"], _SIGNED_SQUARES.with_vertices(n), "density")
    return float(moments.covariance[0][0] + moments.mean[0] ** 2)


def _has_mean_square(formula: Callable[[int], float]) -> Finding:
    exact = {n: _mean_square_edge_density(n) for n in (4, 5, 6)}
    listed = ", ".join(f"{value:.5g} at n = {n} against {formula(n):.5g}" for n, value in exact.items())
    return Finding(all(math.isclose(value, formula(n), rel_tol=1e-12) for n, value in exact.items()), listed)


def _near_constants(_n: int) -> float:
    return float(solve(ScalarProblem.of(_SIGNED_SQUARES)).maximizers[0].u) ** 2


def _attains_scalar_value(signs: list[list[int]]) -> Finding:

    problem = ScalarProblem.of(_SIGNED_SQUARES)
    solution = solve(problem)
    kernel = el.StepKernel(float(solution.maximizers[0].u) * np.array(signs))
    value, scalar = el.density("C4", kernel) / 2 - kernel.rate(problem.law), float(solution.supremum)
    return Finding(math.isclose(value, scalar, rel_tol=1e-10), f"T - I is {value:.12g}, and sup g is {scalar:.12g}")


def _is_edge_triangle_limit(power: int) -> Finding:
    value, exact = supremum({1: "1/5", power: "1/10"}, COIN), enumerated_expansion(_TRIANGLES)[0]
    return Finding(abs(value - exact) < 1e-6, f"{value:.8f} against {exact:.8f}, extrapolated from n = 2 to 7")


def _is_quartic_limit(share: Fraction) -> Finding:
    """sup (P - share h) is 2 share times the scalar value for P / (2 share)."""
    value = 2 * share * supremum({1: _HALF / (2 * share), 2: _HALF / (2 * share)}, el.Quartic())
    return tends_to(_quartic_ceilings(), value, 2e-3)


def _truncation_rates() -> dict[str, float]:
    """Chernoff's bound on the left side of (3.22), over its multiplier m, at beta = (1/2, 1/2) and epsilon = 1/10.

    With g the part of x that is cut off, m |T(x) - T(x^l)| is at most the mean of (m |g| + x^2 + m^2 g^2) / 2.
    """
    from scipy.special import logsumexp

    rates = {}
    for m in (10, 100, 1000):
        x = np.arange(-200 * m, 200 * m + 1) / 50
        cut = np.maximum(np.abs(x) - m, 0)
        log_mean = logsumexp(x + 2 * x**2 + m * cut + (m * cut) ** 2 - x**4) - logsumexp(-(x**4))
        rates[f"m = l = {m}"] = (log_mean / 2 - m / 10) / m
    return rates


def _heavy_edge_diverges(star: Fraction) -> Finding:
    """Weigh the graph on 5 vertices with one edge of weight k, which has no triangle."""
    logs = [float(2 * star * k**2 / 5) + k * math.log(2) - math.lgamma(k + 1) - 20 for k in (10, 100, 1000)]
    scalar = supremum({2: star, 3: -1}, el.Poisson(2))
    detail = f"sup g is {scalar:.6f}, and single terms of Z_5 have logs {', '.join(f'{x:.6g}' for x in logs)}"
    return Finding(math.isfinite(scalar) and logs == sorted(logs) and logs[-1] > 1000, detail)


def _bipartite_beats_constants(triangle: int) -> Finding:
    value, scalar = math.log((1 + math.e**2) / 4) / 4, supremum({1: 1, 3: triangle}, COIN)
    return Finding(value > scalar, f"the bipartite kernel gives {value:.10f}, and sup g is {scalar:.10f}")


def _correction(model: el.ERGM) -> float:

    return el.first_order_correction(model).value


CLAIMS = (
    Claim(
        id="weighted:theorem-3.4",
        statement="psi_n tends to the limit over l of the supremum of T - I over kernels bounded by l.",
        assumptions="(C1), and (C2) or (C2)'. It rests on Theorem 2.1.",
        note="The sets in the proof of the lower bound are open only among bounded kernels. Restricting the base to "
        "[-L, L] and letting L grow repairs it. The checks use models whose best kernels are constants.",
        checks=(
            _coin_check("psi_n tends to the supremum, for an edge and two disjoint edges at (1, -2)", 1, -2),
            limit_check(
                "the suprema for Poisson weights clipped at l tend to that for the whole base",
                "enclosure",
                lambda: {
                    f"l = {cut}": supremum({1: "1/2", 2: "-1/4"}, el.Poisson(2).truncate(cut)) for cut in (4, 8, 16)
                },
                lambda: supremum({1: "1/2", 2: "-1/4"}, el.Poisson(2)),
                1e-9,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.5",
        statement="(3.6) implies (3.5), and is enough for Theorem 3.4.",
        note="(C2) also asks for a kernel with T - I >= 0, which (3.6) does not give. Bounded weights satisfy (3.6), "
        "and the check shows the theorem at work where every kernel has T - I < 0.",
        checks=(_coin_check("psi_n tends to a negative supremum, at (-1, 1/2)", -1, 0.5),),
    ),
    Claim(
        id="weighted:theorem-3.9",
        statement="The limit is the supremum of g over constants (3.11), and the graph approaches a maximiser (3.13).",
        assumptions="The model is admissible, no coefficient but the edge's is negative, and either no weight is "
        "negative or every other motif has an even number of edges.",
        verdict="false",
        note="(3.11) holds. (3.13) fails for signed weights when u and -u tie and every motif has only even degrees: "
        "with weights +-1 and T = t(C4) / 2 the maximisers are +-0.99932, yet the edge density tends to 0.",
        checks=(
            *printed_and_right(
                ("the squared edge density is near u^2, as (3.13) implies", "its mean is 2 (n - 1) / n^3 instead"),
                "enumeration",
                _near_constants,
                lambda n: 2 * (n - 1) / n**3,
                _has_mean_square,
            ),
            Check(
                title="the kernel u s(x) s(y) with balanced signs s is a maximiser too",
                route="high precision",
                claimed=[[1, -1], [-1, 1]],
                test=_attains_scalar_value,
                control=[[1, 1], [1, -1]],
            ),
            _coin_check("(3.11) is the limit of psi_n at (-3/2, 8/5), where g has two local maxima", -1.5, 1.6),
        ),
    ),
    Claim(
        id="weighted:formula-edge-triangle",
        statement="After Remark 3.12: the limit of the edge-triangle model is sup (beta_1 u + beta_2 u^2 - I(u)).",
        assumptions="beta_2 > 0, and those of Theorem 3.9.",
        verdict="corrected",
        note="A triangle has three edges, so the power is u^3.",
        checks=printed_and_right(
            ("the limit has u^2", "the limit has u^3"), "enumeration", 2, 3, _is_edge_triangle_limit
        ),
    ),
    Claim(
        id="weighted:theorem-3.14",
        statement="If every motif is a star, the limit is sup g for coefficients of any sign, and the graph approaches "
        "a constant.",
        assumptions="The model is admissible.",
        note="Finner's inequality gives the value without admissibility, which can fail for Gaussian weights.",
        checks=(
            limit_check(
                "the exact Gaussian psi_n at (1, -2) tends to sup g",
                "exact law",
                partial(_gaussian_psi, "1", "-2"),
                lambda: supremum({1: 1, 2: -2}, el.Normal()),
                1e-5,
            ),
            limit_check(
                "for Poisson weights, Finner's upper bound on psi_n falls to the lower bound sup g",
                "exact law",
                _poisson_ceilings,
                lambda: supremum({1: "1/2", 2: "-1/4"}, el.Poisson(2)),
                1e-3,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.17",
        statement="Models with Poisson weights are left for later work.",
        verdict="open",
        note="The edge-two-star model is settled: Z_n is infinite for beta_2 > 0, and the limit is sup g for "
        "beta_2 < 0. For other motifs, a finite sup g does not even make Z_n finite.",
        checks=(
            Check(
                title="with two-star 1/10 and triangle -1, sup g is finite and Z_5 is infinite",
                route="exact law",
                claimed=Fraction(1, 10),
                test=_heavy_edge_diverges,
                control=Fraction(-1, 10),
            ),
        ),
    ),
    Claim(
        id="weighted:theorem-3.18",
        statement="With the density exp(-x^4), the edge-two-star model satisfies (C2)' for all coefficients.",
        note="(3.21) sums over distinct indices and the proof over all, and one bound in it needs max(beta_2, 0). "
        "Hölder's inequality with a Chernoff bound repairs it, for every motif with fewer than 4 edges.",
        checks=(
            limit_check(
                "Chernoff's bound on (3.22) falls like -epsilon m, for any multiplier m",
                "high precision",
                _truncation_rates,
                -0.1,
                1e-3,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.19",
        statement="The limit of the quartic edge-two-star model is sup (beta_1 u + beta_2 u^2 - I(u)), where I is "
        "Cramér's rate function.",
        verdict="corrected",
        note="I is half of Cramér's function, since n^2 counts each edge twice. The checks use Finner's upper bound on "
        "psi_n, which has the same limit.",
        checks=printed_and_right(
            ("I is Cramér's function", "I is half of it"), "high precision", Fraction(1), _HALF, _is_quartic_limit
        ),
    ),
    Claim(
        id="weighted:formula-symmetry-breaking",
        statement="With a negative triangle coefficient, sup g can be strictly below the limit.",
        checks=(
            Check(
                title="at (1, -10) a bipartite kernel beats every constant",
                route="enclosure",
                claimed=-10,
                test=_bipartite_beats_constants,
                control=Fraction(-1, 4),
            ),
        ),
    ),
    Claim(
        id="weighted:formula-first-order-correction",
        statement="psi_n = psi + a/n + o(1/n), with the a of first_order_correction.",
        assumptions="The only maximising kernel is a constant, at which the mean-field map has slope below 1.",
        verdict="conjecture",
        note="It is not in the paper. It is derived from the fluctuations about the maximiser, and not proved.",
        checks=(
            limit_check(
                "n (psi_n - psi) of the Gaussian closed form tends to a",
                "exact law",
                lambda: {size: int(size[4:]) * (psi - 0.15) for size, psi in _gaussian_psi("3/10", "1/10").items()},
                lambda: _correction(el.ERGM({"edge": "3/10", "star2": "1/10"}, base=el.Normal())),
                1e-6,
            ),
            limit_check(
                "extrapolation from all graphs on up to 8 vertices tends to a, for edges and triangles",
                "enumeration",
                lambda: {f"n <= {n}": enumerated_expansion(_TRIANGLES, n)[1] for n in (4, 6, 8)},
                partial(_correction, _TRIANGLES),
                1e-5,
            ),
        ),
    ),
)
