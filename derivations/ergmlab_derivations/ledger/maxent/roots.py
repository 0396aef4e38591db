"""Existence and uniqueness of the multiplier: Lemmas 3.3, D.1 and D.2."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import sympy

import ergmlab as el
from ergmlab.claims.checks import formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import drawn_triangles, rate_agrees

x, lam = sympy.symbols("x lambda", real=True)
_SUPPORTS = [support for size in (1, 2, 3, 4) for support in combinations(range(-3, 4), size)]


@cache
def _n_roots(support: tuple[int, ...]) -> float:
    """Count the real roots of sum x exp(-lambda x) exactly, as the positive roots of a polynomial in exp(-lambda)."""
    polynomial = sympy.Poly.from_dict({(value - support[0],): value for value in support}, x)
    return np.inf if polynomial.is_zero else int(polynomial.count_roots(0) - (polynomial.eval(0) == 0))


def _root_exists_iff(criterion: Callable[[Sequence[int]], bool]) -> Finding:
    wrong = [support for support in _SUPPORTS if criterion(support) != (_n_roots(support) > 0)]
    return Finding(
        not wrong, f"fails on {wrong[0]}" if wrong else f"Sturm sequences agree on {len(_SUPPORTS)} supports"
    )


def _most_roots(claimed: int) -> Finding:
    most = max(_n_roots(support) for support in _SUPPORTS if support != (0,))
    return Finding(most == claimed, f"at most {most} on {len(_SUPPORTS) - 1} supports, by Sturm sequences")


def _root_minimises(shift: float) -> Finding:
    h = np.array([-1, 0, 1, 4])
    left, middle, right = (np.exp(-(el.multiplier(h, 0) + shift + step) * h).mean() for step in (-1e-4, 0, 1e-4))
    return Finding(bool(left > middle < right), f"the transform rises by {left - middle:.1e} and {right - middle:.1e}")


def _no_root_chance() -> float:
    law = el.count_law("triangle", el.ErdosRenyi(8, "1/5"))
    chances = dict(zip(law.values, law.probabilities, strict=True))
    above, tied = sum(chance for total, chance in chances.items() if total > 7), chances[7]
    return float((1 - above) ** 100 + (above + tied) ** 100 - tied**100)


def _no_root_in_simulation(factor: float) -> Finding:
    counts = drawn_triangles(el.ErdosRenyi(8, "1/5"), 400_000, seed=33)
    return rate_agrees(np.isinf(el.multiplier(counts.reshape(-1, 100), 7)), factor * _no_root_chance())


_UNIQUE = Check(title="no second root", route="enumeration", claimed=1, test=_most_roots, control=2)

CLAIMS = (
    Claim(
        id="maxent:lemma-3.3",
        statement="In every regime the multiplier exists and is unique.",
        verdict="false",
        note="It is unique, but exists only if the sample has values on both sides of h0. The chance that it does not "
        "is (1 - P(h>0))^n + (1 - P(h<0))^n - P(h=0)^n, which is near 1 under a strong alternative.",
        checks=(
            Check(
                title="100 graphs from G(8, 1/5) always give a root at h0 = 7 triangles",
                route="exact law",
                claimed=0.0,
                test=lambda chance: Finding(
                    abs(_no_root_chance() - chance) < 1e-4, f"P(no root) = {_no_root_chance():.6f}"
                ),
                control=0.9808,
                refutes=True,
            ),
            Check(
                title="the chance of no root follows the formula",
                route="simulation",
                claimed=1.0,
                test=_no_root_in_simulation,
                control=0.97,
            ),
            _UNIQUE,
        ),
    ),
    Claim(
        id="maxent:lemma-D.1",
        statement="E[X exp(-lambda X)] has at most one root, which minimises the Laplace transform of X.",
        assumptions="X is not always 0, and its Laplace transform is finite on an open interval.",
        steps=lambda: {
            "each term of the Laplace transform has the slope": sympy.exp(-lam * x).diff(lam),
            "and is convex, with the second derivative": sympy.exp(-lam * x).diff(lam, 2),
        },
        checks=(
            formula_check(
                "each term falls in lambda at the rate x^2 exp(-lambda x)",
                -(x**2) * sympy.exp(-lam * x),
                sympy.Derivative(x * sympy.exp(-lam * x), lam),
                {x: (-5, 5), lam: (-5, 5)},
                prove=True,
            ),
            _UNIQUE,
            Check(
                title="the root is the minimiser", route="high precision", claimed=0, test=_root_minimises, control=1e-3
            ),
        ),
    ),
    Claim(
        id="maxent:lemma-D.2",
        statement="E[X exp(-lambda X)] has a root exactly when X takes both signs, or is always 0.",
        assumptions="X has finite support.",
        checks=(
            Check(
                title="the criterion decides existence",
                route="enumeration",
                claimed=lambda support: min(support) < 0 < max(support) or support == (0,),
                test=_root_exists_iff,
                control=lambda support: min(support) <= 0 <= max(support),
            ),
        ),
    ),
)
