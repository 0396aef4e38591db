"""Section 3's variational formulas for the limit, held against psi_n at finite n."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.finite_sizes import (
    disjoint_edges_psi,
    enumerated_expansion,
    quartic_truncation_rate,
    two_star_ceiling,
)
from ergmlab_derivations.ledger.evidence import agree, limit_check, tends_to, wrong_and_right
from ergmlab_derivations.ledger.weighted.shared import COIN, best_constant, coin_model, proved_limit

_SIGNS = el.Discrete([-1, 1], ["1/2", "1/2"])
_SIGNED_SQUARES = el.ERGM({"C4": "1/2"}, base=_SIGNS)
_TRIANGLES = el.ERGM({"edge": "1/5", "triangle": "1/10"}, base=COIN)
_HALF = Fraction(1, 2)


def _coin_check(title: str, beta: tuple[float, float]) -> Check:
    return limit_check(
        title,
        "exact law",
        lambda: {f"n = {n}": disjoint_edges_psi(*beta, n) for n in (40, 160, 640)},
        lambda: proved_limit(coin_model(beta)),
        2e-3,
    )


def _repulsive_stars_limit(base: el.Measure) -> float:
    return proved_limit(el.ERGM({"edge": "1/2", "star2": "-1/4"}, base=base))


def _poisson_ceilings() -> dict[str, float]:
    counts = np.arange(25.0)  # Poisson(2) has less than 1e-18 beyond these
    masses = np.array([2**k / math.factorial(k) for k in range(len(counts))])
    return {f"n = {n}": two_star_ceiling(counts, masses, 0.5, -0.25, n) for n in (10, 40, 160)}


@cache
def _quartic_ceilings() -> dict[str, float]:
    grid = np.linspace(-3, 3, 41)  # the trapezoid rule converges faster than any power for this density
    return {f"n = {n}": two_star_ceiling(grid, np.exp(-(grid**4)), 0.5, 0.5, n) for n in (10, 40, 160)}


def _gaussian_psi(edge: str, star: str) -> dict[int, float]:
    return {n: el.gaussian_two_star_log_partition(n, edge, star) / n**2 for n in (100, 10**4, 10**6)}


@cache
def _mean_square_edge_density(n: int) -> float:
    moments = el.model_moments(["edge"], _SIGNED_SQUARES.with_vertices(n), "density")
    return float(moments.covariance[0][0] + moments.mean[0] ** 2)


def _has_mean_square(formula: Callable[[int], float]) -> Finding:
    sizes = 4, 5, 6
    return agree([_mean_square_edge_density(n) for n in sizes], [formula(n) for n in sizes], 1e-13)


def _signed_maximiser() -> float:
    return el.free_energy(_SIGNED_SQUARES).maximizers[-1]


def _attains_the_limit(signs: list[list[int]]) -> Finding:
    kernel = el.StepKernel(_signed_maximiser() * np.array(signs))
    return agree(el.density("C4", kernel) / 2 - kernel.rate(_SIGNS), proved_limit(_SIGNED_SQUARES), 1e-10)


def _library_promises_constants(motif: str) -> Finding:
    ruling = el.scalar_rule(el.ERGM({motif: "1/2"}, base=_SIGNS))
    return Finding(ruling.constant_limit, ruling.reason)


@cache
def _enumerated(largest: int) -> tuple[float, float]:
    return enumerated_expansion(_TRIANGLES, largest)


def _is_edge_triangle_limit(motif: str) -> Finding:
    """A motif with e edges gives the power u^e."""
    psi, _ = _enumerated(7)
    return agree(proved_limit(el.ERGM({"edge": "1/5", motif: "1/10"}, base=COIN)), psi, 1e-6)


def _is_quartic_limit(share: Fraction) -> Finding:
    """sup (P - share h) is 2 share times the scalar value for P / (2 share)."""
    coefficient = _HALF / (2 * share)
    value = 2 * share * proved_limit(el.ERGM({"edge": coefficient, "star2": coefficient}, base=el.Quartic()))
    return tends_to(_quartic_ceilings(), value, 2e-3)


def _is_admissible_everywhere(base: el.Measure) -> Finding:
    models = [el.ERGM({"edge": 3.0, "star2": star}, 5, base) for star in (-100, 0.5, 100)]
    statuses = {(el.finiteness(model).status, el.scalar_rule(model).status) for model in models}
    return Finding(statuses == {("finite", "proved")}, f"at three points, Z_5 and the limit are {sorted(statuses)}")


def _heavy_edge_diverges(star: Fraction) -> Finding:
    """Weigh the graph on 5 vertices with one edge of weight k, which has no triangle. Its 10 weights are Poisson(2)."""
    model = el.ERGM({"star2": star, "triangle": Fraction(-1)}, 5, el.Poisson(2))
    logs = [float(2 * star * k**2 / 5) + k * math.log(2) - math.lgamma(k + 1) - 20 for k in (10, 100, 1000)]
    scalar = best_constant(model)
    status = el.finiteness(model).status
    listed = ", ".join(f"{value:.6g}" for value in logs)
    grows = logs == sorted(logs) and logs[-1] > 1000
    detail = f"sup g is {scalar:.6f}, single terms of Z_5 have logs {listed}, and Z_5 is ruled {status}"
    return Finding(math.isfinite(scalar) and grows and status == "infinite", detail)


def _bipartite_beats_constants(triangle: Fraction) -> Finding:
    """The kernel that is 0 inside two equal blocks has no triangle, and the edge term alone sets it between them."""
    model = el.ERGM({"edge": Fraction(1), "triangle": triangle}, base=COIN)
    bipartite = math.log((1 + math.e**2) / 4) / 4
    scalar = best_constant(model)
    low, high = el.free_energy(model).bounds
    detail = f"it gives {bipartite:.10f}, sup g is {scalar:.10f}, and the limit lies in [{low:.10f}, {high:.10f}]"
    return Finding(scalar < bipartite <= low + 1e-9 and low <= high, detail)


def _signs_beat_constants(triangle: Fraction) -> Finding:
    """With 1 inside two equal blocks and -3 between them, t(triangle) is (1 + 3 * 9) / 4 and I is log(2) / 2."""
    model = el.ERGM({"triangle": triangle}, base=el.Discrete([-3, 1], ["1/2", "1/2"]))
    blocks = 7 * triangle - math.log(2) / 2
    scalar = best_constant(model)
    status = el.scalar_rule(model).status
    detail = f"two blocks give {blocks:.6f}, and sup g is {scalar:.6f}, which is ruled {status!r}"
    return Finding(blocks > scalar and status == "lower_bound", detail)


CLAIMS = (
    Claim(
        id="weighted:theorem-3.4",
        statement="psi_n tends to the limit over l of the supremum of T - I over kernels bounded by l.",
        assumptions="(C1), and (C2) or (C2)'. It rests on Theorem 2.1.",
        note="The sets in the proof of the lower bound are open only among bounded kernels. Restricting the base to "
        "[-L, L] and letting L grow repairs it. The checks use models whose best kernels are constants.",
        checks=(
            _coin_check("psi_n tends to the supremum, for an edge and two disjoint edges at (1, -2)", (1, -2)),
            limit_check(
                "the suprema for Poisson weights clipped at l tend to that for the whole base",
                "enclosure",
                lambda: {f"l = {level}": _repulsive_stars_limit(el.Poisson(2).truncate(level)) for level in (4, 8, 16)},
                lambda: _repulsive_stars_limit(el.Poisson(2)),
                1e-9,
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.5",
        statement="(3.6) implies (3.5), and is enough for Theorem 3.4.",
        note="(C2) also asks for a kernel with T - I >= 0, which (3.6) does not give. Bounded weights satisfy (3.6), "
        "and the check shows the theorem at work where every kernel has T - I < 0.",
        checks=(_coin_check("psi_n tends to a negative supremum, at (-1, 1/2)", (-1, 0.5)),),
    ),
    Claim(
        id="weighted:theorem-3.9",
        statement="The limit is the supremum of g over constants (3.11), and the graph approaches a maximiser (3.13).",
        assumptions="The model is admissible, no coefficient but the edge's is negative, and either no weight is "
        "negative or every other motif has an even number of edges.",
        verdict="false",
        note="(3.11) holds, and so does (3.13) outside one case: signed weights, maximisers u and -u that tie, and "
        "motifs with only even degrees. With weights +-1 and T = t(C4) / 2 the maximisers are +-0.99932, yet the edge "
        "density tends to 0.",
        checks=(
            *wrong_and_right(
                ("the squared edge density is near u^2, as (3.13) implies", "its mean is 2 (n - 1) / n^3 instead"),
                "enumeration",
                lambda _n: _signed_maximiser() ** 2,
                lambda n: 2 * (n - 1) / n**3,
                _has_mean_square,
            ),
            Check(
                title="the kernel u s(x) s(y) with balanced signs s is a maximiser too",
                route="high precision",
                claimed=[[1, -1], [-1, 1]],
                test=_attains_the_limit,
                control=[[1, 1], [1, -1]],
            ),
            *wrong_and_right(
                ("scalar_rule promises (3.13) there", "it does with two-stars, which have odd degrees"),
                "symbolic",
                "C4",
                "star2",
                _library_promises_constants,
            ),
            _coin_check("(3.11) is the limit of psi_n at (-3/2, 8/5), where g has two local maxima", (-1.5, 1.6)),
        ),
    ),
    Claim(
        id="weighted:formula-edge-triangle",
        statement="After Remark 3.12: the limit of the edge-triangle model is sup (beta_1 u + beta_2 u^2 - I(u)).",
        assumptions="beta_2 > 0, and those of Theorem 3.9.",
        verdict="corrected",
        note="A misprint. A triangle has three edges, so Theorem 3.9 gives the power u^3.",
        checks=wrong_and_right(
            ("psi_n on 2 to 7 vertices extrapolates to the limit with u^2", "it extrapolates to that with u^3"),
            "enumeration",
            "star2",
            "triangle",
            _is_edge_triangle_limit,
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
                lambda: {f"n = {n}": psi for n, psi in _gaussian_psi("1", "-2").items()},
                lambda: proved_limit(el.ERGM({"edge": 1, "star2": -2}, base=el.Normal())),
                1e-5,
            ),
            limit_check(
                "for Poisson weights, Finner's upper bound on psi_n falls to the lower bound sup g",
                "exact law",
                _poisson_ceilings,
                lambda: _repulsive_stars_limit(el.Poisson(2)),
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
                title="with two-star 1/10 and triangle -1, sup g is finite and Z_5 is infinite, as finiteness says",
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
                lambda: {f"m = l = {level}": quartic_truncation_rate(level) for level in (10, 100, 1000)},
                -0.1,
                1e-3,
            ),
            Check(
                title="finiteness and scalar_rule draw the conclusion, even for beta_2 = 100",
                route="symbolic",
                claimed=el.Quartic(),
                test=_is_admissible_everywhere,
                control=el.Normal(),
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.19",
        statement="The limit of the quartic edge-two-star model is sup (beta_1 u + beta_2 u^2 - I(u)).",
        assumptions="I is that of (2.7) and Theorem 3.14, which is half of Cramér's function h.",
        note='The remark calls I "the Cramer rate function". The checks use Finner\'s upper bound on psi_n, which has '
        "the same limit.",
        checks=wrong_and_right(
            ("it is the limit with h in place of I", "it is the limit with I = h/2"),
            "high precision",
            Fraction(1),
            _HALF,
            _is_quartic_limit,
        ),
    ),
    Claim(
        id="weighted:formula-symmetry-breaking",
        statement="Without either condition of Theorem 3.9 on signs, sup g can be strictly below the limit.",
        note="It is not in the paper, and shows that the theorem needs both conditions.",
        checks=(
            Check(
                title="with edge 1 and triangle -10, a bipartite kernel beats every constant, and free_energy finds it",
                route="enclosure",
                claimed=Fraction(-10),
                test=_bipartite_beats_constants,
                control=Fraction(-1, 4),
            ),
            Check(
                title="with weights -3 or 1 and triangle 1, two blocks do, and scalar_rule claims only a lower bound",
                route="enclosure",
                claimed=Fraction(1),
                test=_signs_beat_constants,
                control=Fraction(1, 1000),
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
                # The limit (3.19) is 0.15 here.
                lambda: {f"n = {n}": n * (psi - 0.15) for n, psi in _gaussian_psi("3/10", "1/10").items()},
                lambda: el.first_order_correction(el.ERGM({"edge": "3/10", "star2": "1/10"}, base=el.Normal())).value,
                1e-6,
            ),
            limit_check(
                "extrapolation from all graphs on up to 8 vertices tends to a, for edges and triangles",
                "enumeration",
                lambda: {f"n <= {n}": _enumerated(n)[1] for n in (4, 6, 8)},
                lambda: el.first_order_correction(_TRIANGLES).value,
                1e-5,
            ),
        ),
    ),
)
