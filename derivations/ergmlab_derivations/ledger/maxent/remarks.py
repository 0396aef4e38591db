"""The maximum-entropy problem (2.6) to (2.8), and the unnumbered remarks of Sections 3 and 4."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np
import sympy

import ergmlab as el
from ergmlab.claims.checks import formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import drawn_triangles, limit_check, rate_agrees
from ergmlab_derivations.ledger.maxent import roots

x, lam = sympy.symbols("x lambda", real=True)
_H = np.array([-1, 0, 1, 4])


def _tilt_is_the_maximiser(power: float) -> Finding:
    """Entropy is concave, so feasible weights maximise it if its gradient is orthogonal to every feasible move."""
    weights = el.maxent_weights(_H, 0) ** power
    constraints = np.array([np.ones(len(_H)), _H])
    moves = np.linalg.svd(constraints)[2][2:]
    miss = max(np.abs(constraints @ weights - [1, 0]).max(), np.abs(moves @ (np.log(weights) + 1)).max())
    return Finding(bool(miss < 1e-14), f"the constraints and the optimality conditions are met to {miss:.1e}")


def _entropy_exceeds_alpha_by(excess: float) -> Finding:
    weights = el.maxent_weights(_H, 0)
    entropy, alpha = -weights @ np.log(weights), math.log(np.exp(-el.multiplier(_H, 0) * _H).sum()) - 1
    return Finding(bool(abs(entropy - alpha - excess) < 1e-14), f"entropy {entropy:.14f}, alpha {alpha:.14f}")


@cache
def _rejections(alternative: str) -> tuple[np.ndarray, float]:
    model = el.ErdosRenyi(5, "3/5")
    law = el.count_law("triangle", model)
    critical = el.critical_value(law, 10, alternative=alternative)
    counts = drawn_triangles(model, 400_000, seed=31).reshape(-1, 10)
    # The critical value is itself the root of a sample, which must not be rejected.
    gaps = (el.multiplier(counts, law.mean) - critical.value) * (1 if alternative == "greater" else -1)
    return gaps > 1e-9, float(critical.size)


def _tail_check(alternative: str) -> Check:
    def test(factor: float) -> Finding:
        rejected, size = _rejections(alternative)
        return rate_agrees(rejected, factor * size) if size <= 0.05 else Finding(False, f"the size is {size}")

    title = f"at 5 vertices the exact test for {alternative!r} has its stated size, of at most 5%"
    return Check(title=title, route="simulation", claimed=1.0, test=test, control=1.3)


def _log_clique_term(m: int) -> float:
    """Return the log of the complete graph's part of E[h exp(h)] for triangles in G(m, 2/m), with h0 = 4/3."""
    h = math.comb(m, 3) - 4 / 3
    return math.comb(m, 2) * math.log(2 / m) + math.log(h) + h


def _clique_bounds_the_mean(factor: float) -> Finding:
    ratios = []
    for m in (4, 5, 6, 7):
        law = el.count_law("triangle", el.ErdosRenyi(m, Fraction(2, m)))
        h, chances = np.array(law.values, dtype=float) - 4 / 3, np.array(law.probabilities, dtype=float)
        ratios.append((chances @ (h * np.exp(h)) + 4 / 3) / math.exp(_log_clique_term(m)))
    return Finding(min(ratios) >= factor, f"on 4 to 7 vertices the ratio is at least {min(ratios):.4g}")


def _bipartite_wins(beta: float) -> Finding:
    """Compare the bipartite graphon of density 1/2, which has no triangles, with every constant one."""
    u = np.linspace(0, 1, 10_001)[1:-1]
    low, high = np.append(0, u), np.append(u, 1)
    nearest = np.clip(0.5, low, high)
    # On each cell, bound the triangle term at its left end and the entropy at the point nearest to 1/2.
    constant = (beta * low**3 - (nearest * np.log(nearest) + (1 - nearest) * np.log1p(-nearest)) / 2).max()
    bipartite = math.log(2) / 4
    return Finding(bool(bipartite > constant), f"bipartite {bipartite:.5f}, any constant at most {constant:.5f}")


def _sign_of_root(sign: int) -> Finding:
    found = [
        el.population_multiplier("triangle", el.ErdosRenyi(m, "2/5"), el.ErdosRenyi(m, "1/2")).dense for m in (4, 5, 6)
    ]
    return Finding(all(sign * root > 0 for root in found), ", ".join(f"{root:.4f}" for root in found))


def _rises_with_the_largest(counts: tuple[int, ...]) -> Finding:
    found = [el.multiplier([0, 1, 2, count], 1) for count in counts]
    detail = ", ".join(f"{root:.4f} with {count}" for root, count in zip(found, counts, strict=True))
    return Finding(all(a < b for a, b in pairwise(found)), f"the root for 0, 1, 2 and h0 = 1 is {detail}")


CLAIMS = (
    Claim(
        id="maxent:equation-2.6-2.8",
        statement="The weights of greatest entropy with mean h0 are exp(-(1 + alpha + lambda h)), where lambda solves "
        "sum h exp(-lambda h) = 0 and 1 + alpha = log sum exp(-lambda h).",
        assumptions="The sample has values on both sides of h0.",
        checks=(
            Check(
                title="the tilted weights maximise the entropy",
                route="high precision",
                claimed=1,
                test=_tilt_is_the_maximiser,
                control=1 + 1e-9,
            ),
            Check(
                title="the greatest entropy is 1 + alpha",
                route="high precision",
                claimed=1,
                test=_entropy_exceeds_alpha_by,
                control=1 + 1e-9,
            ),
        ),
    ),
    Claim(
        id="maxent:section-3.1-remark-1",
        statement="The multiplier exists and is unique in all regimes, so every theorem may assume it.",
        verdict="false",
        note="This restates Lemma 3.3. The root is unique, but is missing unless the sample straddles h0.",
        checks=next(claim.checks for claim in roots.CLAIMS if claim.id == "maxent:lemma-3.3"),
    ),
    Claim(
        id="maxent:section-3.1-remark-2",
        statement="The results are proved for one-sided tests only, for technical reasons.",
        note="At a fixed number of vertices both tails are valid.",
        checks=(_tail_check("greater"), _tail_check("less")),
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
                title="a tilt by lambda = 300, a triangle coefficient of -50, makes a bipartite graphon beat constants",
                route="high precision",
                claimed=-50,
                test=_bipartite_wins,
                control=-1,
            ),
        ),
    ),
    Claim(
        id="maxent:section-4-proof-outline",
        statement="The function x exp(-lambda x) is monotone, so the roots converge.",
        verdict="corrected",
        note="It is monotone in lambda, which is what the proof needs. In x it falls beyond 1 / lambda, so a very "
        "large count is weak evidence.",
        checks=(
            Check(
                title="monotone in x: raising a count raises the root",
                route="high precision",
                claimed=(5, 6, 50),
                test=_rises_with_the_largest,
                control=(1, 2, 3),
                refutes=True,
            ),
            formula_check(
                "monotone in lambda: the derivative is minus a square",
                -((x * sympy.exp(-lam * x / 2)) ** 2),
                sympy.Derivative(x * sympy.exp(-lam * x), lam),
                {x: (-5, 5), lam: (-5, 5)},
                prove=True,
            ),
        ),
    ),
)
