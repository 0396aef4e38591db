"""The ERGM's mean-field equations and free energy, (2.11) to (2.20), and the dense multiplier of Theorem 3.7."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding, Route
from ergmlab_derivations.ledger.evidence import series_in_inverse_size
from ergmlab_derivations.ledger.maxent.dense_regime import (
    SPARSER,
    Setting,
    is_critical_point,
    limit_root,
    population_root,
)

_KINKED = "1/10"


def _edge_triangle(beta: tuple[Any, Any]) -> el.ERGM:
    return el.ERGM({"edge": beta[0], "triangle": beta[1]})


def _number_check(
    title: str, route: Route, claimed: Callable[[], float], derived: Callable[[], float], within: float
) -> Check:
    """Compare two routes to a number. The control is a near miss."""
    reference = cache(derived)

    def test(value: Callable[[], float]) -> Finding:
        found = value()
        return Finding(bool(abs(found - reference()) <= within), f"{found:.10g} against {reference():.10g}")

    return Check(title=title, route=route, claimed=claimed, test=test, control=lambda: claimed() + 3 * within)


def _edge_probability(factor: int) -> Finding:
    """Sum the weights of the 64 graphs on 4 vertices, and compare each probability with G(4, p)'s."""
    import sympy

    x = sympy.Symbol("x", positive=True)  # exp(beta_1)
    edges = [graph.bit_count() for graph in range(64)]
    total, p = sum(x ** (2 * k) for k in edges), x**factor / (1 + x**factor)
    agree = all(sympy.cancel(x ** (2 * k) / total - p**k * (1 - p) ** (6 - k)) == 0 for k in set(edges))
    return Finding(agree, "every graph on 4 vertices, as a rational function of exp(beta_1)")


def _map(beta: tuple[float, float], a: Any) -> Any:
    """The chance that an edge is on, given that every other is on with chance a: (2.12)."""
    return 1 / (1 + np.exp(-2 * (beta[0] + 3 * beta[1] * a**2)))


def _scanned_roots(beta: tuple[float, float]) -> list[tuple[float, float]]:
    """Return each fixed point of the map with its slope, by a scan and a complex-step derivative."""
    from scipy.optimize import brentq

    cells = [(a, b) for a, b in pairwise(np.linspace(0, 1, 200)) if (_map(beta, a) > a) != (_map(beta, b) > b)]
    roots = [brentq(lambda a: _map(beta, a) - a, *cell, xtol=1e-15) for cell in cells]
    return [(root, _map(beta, root + 1e-30j).imag / 1e-30) for root in roots]


def _map_matches(beta: tuple[float, float]) -> Finding:
    found, scanned = el.regime(_edge_triangle((-1, 1))), _scanned_roots(beta)
    certified = list(zip(found.fixed_points, found.slopes, strict=True))
    agree = len(scanned) == len(certified) and np.allclose(scanned, certified, rtol=1e-10, atol=0)
    return Finding(bool(agree), f"the map's fixed points and slopes are {np.round(scanned, 6).tolist()}")


def _regimes_match(names: tuple[str, ...]) -> Finding:
    betas = (-0.2, 0.2), (-1, 1), (-0.8, 0.9)
    by_definition = [
        "subcritical" if len(r) == 1 and r[0][1] < 1 else "supercritical" for r in map(_scanned_roots, betas)
    ]
    certified = [el.regime(_edge_triangle(beta)).name for beta in betas]
    return Finding(list(names) == by_definition == certified, f"at {betas}: {', '.join(certified)}")


def _solutions_satisfy(slope_limit: float) -> Finding:
    """Take every solution of (2.14) at beta = (-1, 1), and test (2.13) with this limit on the slope."""
    found = el.regime(_edge_triangle((-1, 1)))
    pairs = list(zip(found.fixed_points, found.slopes, strict=True))
    solve_both = all(
        math.isclose(6 * p**2 - 2, math.log(p / (1 - p))) and math.isclose(_map((-1, 1), p), p) for p, _ in pairs
    )
    steepest = max(found.slopes)
    return Finding(
        solve_both and steepest <= slope_limit, f"all three are fixed points, and one has slope {steepest:.6f}"
    )


def _extrapolated(value_at: Callable[[int], float]) -> float:
    """Extrapolate exact values on 4 to 8 vertices, as a polynomial in 1/m."""
    return float(series_in_inverse_size({m: value_at(m) for m in range(4, 9)})[0])


def _enumerated_limit(beta: tuple[Any, Any]) -> float:
    return _extrapolated(lambda m: el.log_partition(_edge_triangle(beta).with_vertices(m)) / m**2)


def _bipartite_graphs_fit(limit: Callable[[], float]) -> Finding:
    """The 2^(m^2 / 4) graphs inside one complete bipartite graph have no triangle, so each has weight 1."""
    value, floor = limit(), math.log(2) / 4
    return Finding(value >= floor, f"{value:.6f} against the {floor:.6f} that bipartite graphs alone give")


def _kernels_stay_below(value: Callable[[], float]) -> Finding:
    """Evaluate T - I/2 at beta = (-1, 1) on every kernel with two equal blocks and values on a grid."""
    from scipy.special import entr

    a, b, c = np.meshgrid(*[np.linspace(0, 1, 78)] * 3, sparse=True)
    first, between, second = (entr(x) + entr(1 - x) for x in (a, b, c))
    objective = -(a + 2 * b + c) / 4 + (a**3 + c**3 + 3 * b**2 * (a + c)) / 8 + (first + 2 * between + second) / 8
    best, claimed = float(objective.max()), value()
    return Finding(
        0 <= claimed - best < 1e-4, f"the best of {objective.size:,} kernels gives {best:.7f}, against {claimed:.7f}"
    )


def _grid_minimiser() -> float:
    """Minimise g for triangles in G(m, 1/10) against p0 = 1/2, with the inner maximum taken over a grid."""
    from scipy.optimize import minimize_scalar
    from scipy.special import rel_entr

    u = np.linspace(0, 1, 50_001)
    height, shortfall = -(rel_entr(u, 0.1) + rel_entr(1 - u, 0.9)) / 2, (0.5**3 - u**3) / 6
    return float(minimize_scalar(lambda lam: np.max(height + lam * shortfall), bracket=(-20, 0), tol=1e-9).x)


def _scalar_value(beta: tuple[Any, Any]) -> float:
    return float(max(el.regime(_edge_triangle(beta)).values))


_ENUMERATED = _number_check(
    "at beta = (-1/5, 1/5), exact values of psi_m on 4 to 8 vertices extrapolate to the certified limit",
    "enumeration",
    lambda: el.free_energy(_edge_triangle((-0.2, 0.2))).value,
    lambda: _enumerated_limit((-0.2, 0.2)),
    1e-4,
)

CLAIMS = (
    Claim(
        id="maxent:equation-2.11",
        statement="With the edge term alone, the ERGM is G(m, p) with p = exp(2 beta_1) / (1 + exp(2 beta_1)).",
        checks=(Check(title="p = expit(2 beta_1)", route="symbolic", claimed=2, test=_edge_probability, control=1),),
    ),
    Claim(
        id="maxent:equation-2.12",
        statement="The mean-field map is phi = expit(2 Phi), with Phi(a) = sum_k beta_k e_k a^(e_k - 1).",
        checks=(
            Check(
                title="at beta = (-1, 1) its fixed points and slopes are those of the certified stationary points",
                route="enclosure",
                claimed=(-1, 1),
                test=_map_matches,
                control=(-1, 1.000001),
            ),
        ),
    ),
    Claim(
        id="maxent:equation-2.13",
        statement="A model is subcritical if phi(p) = p has a single solution, and phi' < 1 there.",
        note="A definition. A unique global maximiser is not enough: beta = (-0.8, 0.9) has one, and three roots.",
        checks=(
            Check(
                title="a scan of the map and the certified roots give the same regimes",
                route="enclosure",
                claimed=("subcritical", "supercritical", "supercritical"),
                test=_regimes_match,
                control=("subcritical", "supercritical", "subcritical"),
            ),
        ),
    ),
    Claim(
        id="maxent:equation-2.14",
        statement="2 Phi(p) = logit p is equivalent to (2.13).",
        verdict="corrected",
        note="It is equivalent to phi(p) = p alone, and drops the condition phi'(p) <= 1.",
        checks=(
            Check(
                title="at beta = (-1, 1), every solution has slope at most 1",
                route="enclosure",
                claimed=1,
                test=_solutions_satisfy,
                control=2,
                refutes=True,
            ),
            Check(
                title="every solution is a fixed point, of any slope",
                route="enclosure",
                claimed=math.inf,
                test=_solutions_satisfy,
                control=1,
            ),
        ),
    ),
    Claim(
        id="maxent:equation-2.18",
        statement="The free energy is the supremum of T - I/2 over graphons.",
        note="The theorem is cited. The check covers graphons with two blocks.",
        checks=(
            Check(
                title="at beta = (-1, 1), two-block graphons come up to the certified limit and never pass it",
                route="enumeration",
                claimed=lambda: el.free_energy(_edge_triangle((-1, 1))).value,
                test=_kernels_stay_below,
                control=lambda: el.regime(_edge_triangle((-1, 1))).values[-1],
            ),
        ),
    ),
    Claim(
        id="maxent:equation-2.19",
        statement="psi_m = log Z_m / m^2 tends to that supremum.",
        note="The theorem is cited. Enumeration reaches small m only, so the check is an extrapolation.",
        checks=(_ENUMERATED,),
    ),
    Claim(
        id="maxent:equation-2.20",
        statement="The limit of log Z_m / m^2 is the maximum over u of sum_k beta_k u^(e_k) - I(u)/2.",
        verdict="corrected",
        note="It needs a condition such as beta_k >= 0 for k >= 2. Otherwise the maximum is only a lower bound.",
        checks=(
            Check(
                title="at beta = (0, -50) the maximum is the limit",
                route="enclosure",
                claimed=lambda: _scalar_value((0, -50)),
                test=_bipartite_graphs_fit,
                control=lambda: math.log(2) / 4,
                refutes=True,
            ),
            _ENUMERATED,
        ),
    ),
    Claim(
        id="maxent:theorem-3.7",
        statement="g of (3.12) is strictly convex with a unique critical point lambda°, and lambda_m tends to lambda°.",
        assumptions="A ferromagnetic, subcritical ERGM. Constants are sure to attain the supremum for lambda <= 0.",
        verdict="corrected",
        note="g may have no critical point: lambda° is its minimiser, which is often a kink.",
        checks=(
            Check(
                title="for triangles in G(m, 1/10) against p0 = 1/2, g is stationary at its minimum",
                route="enclosure",
                claimed=_KINKED,
                test=is_critical_point,
                control="2/5",
                refutes=True,
            ),
            _number_check(
                "that kink minimises g on a grid",
                "enclosure",
                lambda: limit_root(Setting(_KINKED)),
                _grid_minimiser,
                1e-6,
            ),
            _number_check(
                "for p = 2/5, exact values of lambda_m on 4 to 8 vertices extrapolate to lambda°",
                "enumeration",
                lambda: limit_root(SPARSER),
                lambda: _extrapolated(lambda m: population_root(SPARSER, m)),
                2e-3,
            ),
        ),
    ),
)
