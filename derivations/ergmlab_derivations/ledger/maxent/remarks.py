"""The maximum-entropy problem (2.6) to (2.8), and the unnumbered remarks of Sections 3 and 4."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import sympy

import ergmlab as el
from ergmlab.claims.checks import formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import agree, agreement_check, limit_check
from ergmlab_derivations.ledger.maxent.calibrated_tests import critical_value_check, gof_checks
from ergmlab_derivations.ledger.maxent.shared import listed_law

x, lam = sympy.symbols("x lambda", real=True)
_H = np.array([-1, 0, 1, 4])
_SPARSE_H0 = 4 / 3  # the limiting mean number of triangles in G(m, 2/m)


def _tilt_is_the_maximiser(power: float) -> Finding:
    """Entropy is concave, so feasible weights maximise it if its gradient is orthogonal to every feasible move."""
    weights = el.maxent_weights(_H, 0) ** power
    constraints = np.array([np.ones(len(_H)), _H])
    moves = np.linalg.svd(constraints)[2][2:]  # a basis of the null space
    return agree([*constraints @ weights, *moves @ (np.log(weights) + 1)], [1, 0, 0, 0], 1e-14)


def _greatest_entropy() -> float:
    weights = el.maxent_weights(_H, 0)
    return -weights @ np.log(weights)


def _one_plus_alpha() -> float:
    return math.log(np.exp(-el.multiplier(_H, 0) * _H).sum())


def _convex_solution() -> list[float]:
    solution = el.maxent_primal(_H, 0)
    return [*solution.weights, solution.multiplier]


def _log_clique_term(m: int) -> float:
    """Return the log of the complete graph's part of E[h exp(h)], for triangles in G(m, 2/m)."""
    h = math.comb(m, 3) - _SPARSE_H0
    return math.comb(m, 2) * math.log(2 / m) + math.log(h) + h


def _clique_bounds_the_mean(factor: float) -> Finding:
    ratios = []
    for m in (4, 5, 6, 7):
        counts, chances = listed_law("triangle", el.ErdosRenyi(m, Fraction(2, m)))
        h = counts - _SPARSE_H0
        mean = chances @ (h * np.exp(h))
        ratios.append((mean + _SPARSE_H0) / math.exp(_log_clique_term(m)))
    return Finding(bool(min(ratios) >= factor), f"on 4 to 7 vertices the ratio is at least {min(ratios):.4g}")


def _bipartite_wins(tilt: int) -> Finding:
    """Compare the bipartite graphon of density 1/2, which has no triangles, with every constant one."""
    constant = max(el.regime(el.ERGM({"triangle": Fraction(-tilt, 6)})).values)
    bipartite = math.log(2) / 4
    return Finding(bipartite > constant, f"the bipartite graphon gives {bipartite:.5f}, and constants {constant:.5f}")


def _sign_of_root(sign: int) -> Finding:
    roots = [
        el.population_multiplier("triangle", el.ErdosRenyi(m, "2/5"), el.ErdosRenyi(m, "1/2")).dense for m in (4, 5, 6)
    ]
    return Finding(all(sign * root > 0 for root in roots), ", ".join(f"{root:.4f}" for root in roots))


def _rises_with_the_largest(counts: tuple[int, ...]) -> Finding:
    roots = [el.multiplier([0, 1, 2, count], 1) for count in counts]
    listed = ", ".join(f"{root:.4f} with {count}" for root, count in zip(roots, counts, strict=True))
    return Finding(all(a < b for a, b in pairwise(roots)), f"the root for 0, 1, 2 and h0 = 1 is {listed}")


CLAIMS = (
    Claim(
        id="maxent:equation-2.6-2.8",
        statement="The weights of greatest entropy with mean h0 are exp(-(1 + alpha + lambda h)), where lambda solves "
        "sum h exp(-lambda h) = 0 and 1 + alpha = log sum exp(-lambda h).",
        assumptions="The sample has values on both sides of h0.",
        checks=(
            Check(
                title="maxent_weights meets the constraints and the conditions for a maximum",
                route="high precision",
                claimed=1,
                test=_tilt_is_the_maximiser,
                control=1 + 1e-9,
            ),
            agreement_check(
                "the greatest entropy is 1 + alpha", "high precision", _greatest_entropy, _one_plus_alpha, 1e-14
            ),
            agreement_check(
                "a convex solver, given the problem alone, finds the same weights and multiplier",
                "high precision",
                _convex_solution,
                lambda: [*el.maxent_weights(_H, 0), el.multiplier(_H, 0)],
                1e-6,
                heavy=True,
            ),
        ),
    ),
    Claim(
        id="maxent:section-3.1-remark-2",
        statement="The results are proved for one-sided tests only, for technical reasons.",
        note="At a fixed number of vertices both tails are valid, and so is twice the smaller. "
        "The checks take four graphs from G(5, 3/5).",
        checks=(
            critical_value_check("greater", truth=0.8),
            critical_value_check("less", truth=0.4),
            *gof_checks("greater", two_sided=True),
        ),
    ),
    Claim(
        id="maxent:section-3.1-remark-3",
        statement="The results extend to every sparse rate and every fixed motif.",
        verdict="unchecked",
        note="The paper gives neither a proof nor the form of the extended results, so there is nothing to test.",
    ),
    Claim(
        id="maxent:section-3.5-sparse-remark",
        statement="In the sparse regime E[h exp(-lambda h)] diverges as the graphs grow, for every lambda < 0.",
        assumptions="The motif has at least 3 vertices.",
        note="The complete graph alone has chance exp(-O(m^2 log m)) and holds of order m^v copies, and the negative "
        "terms sum to at most h0. The checks are for triangles in G(m, 2/m), at lambda = -1.",
        checks=(
            Check(
                title="the mean is at least the complete graph's term, less h0",
                route="enumeration",
                claimed=1,
                test=_clique_bounds_the_mean,
                control=10,
            ),
            limit_check(
                "the log of that term grows as m^3 / 6",
                "high precision",
                lambda: {f"m = {m}": _log_clique_term(m) / m**3 for m in (100, 1000, 10_000)},
                1 / 6,
                1e-3,
            ),
        ),
    ),
    Claim(
        id="maxent:section-3.5-dense-remark",
        statement="In dense graphs E h <= 0 gives lambda <= 0. For lambda > 0 the best graphon may not be constant.",
        note="E h < 0 need not make the limit of lambda negative: the two models may share their limiting density.",
        checks=(
            Check(
                title="G(m, 2/5) against G(m, 1/2) has a negative root for m = 4, 5, 6",
                route="enumeration",
                claimed=-1,
                test=_sign_of_root,
                control=1,
            ),
            Check(
                title="a tilt of G(m, 1/2) by lambda = 300 on triangles makes a bipartite graphon beat constants",
                route="enclosure",
                claimed=300,
                test=_bipartite_wins,
                control=6,
            ),
        ),
    ),
    Claim(
        id="maxent:section-4-proof-outline",
        statement="The function x exp(-lambda x) is monotone, so the roots converge.",
        assumptions="Monotone means in lambda, which is how the proof of Theorem 3.3 uses it.",
        note="Section 3.3 writes it as a function of x. In x it falls beyond 1 / lambda, so a very large count is weak "
        "evidence to the multiplier.",
        checks=(
            formula_check(
                "its derivative in lambda is minus a square",
                -((x * sympy.exp(-lam * x / 2)) ** 2),
                sympy.Derivative(x * sympy.exp(-lam * x), lam),
                {x: (-5, 5), lam: (-5, 5)},
                prove=True,
            ),
            Check(
                title="it is monotone in x too, so that raising a count raises the root",
                route="high precision",
                claimed=(5, 6, 50),
                test=_rises_with_the_largest,
                control=(1, 2, 3),
                refutes=True,
            ),
        ),
    ),
)
