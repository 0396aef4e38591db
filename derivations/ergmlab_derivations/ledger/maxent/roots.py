"""Existence and uniqueness of the multiplier: Lemmas 3.3, D.1 and D.2, and the argument of Appendix D."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import combinations

import numpy as np
import sympy
from scipy.special import bdtrc

import ergmlab as el
from ergmlab.claims.checks import formula_check
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.ledger.evidence import Estimate, limit_check, share_error, simulation_check, tends_to
from ergmlab_derivations.ledger.maxent.dense_regime import regime_samples
from ergmlab_derivations.ledger.maxent.shared import drawn_triangles, listed_law

_Support = tuple[int, ...]

x, lam = sympy.symbols("x lambda", real=True)
_SUPPORTS = [support for size in (1, 2, 3, 4) for support in combinations(range(-3, 4), size)]
_SPARSE_GRAPHS = el.ErdosRenyi(8, "1/5")
_H0 = 7  # the mean number of triangles in G(8, 1/2)


@cache
def _n_roots(support: _Support) -> float:
    """Count the real roots of sum x exp(-lambda x) exactly, as the positive roots of a polynomial in exp(-lambda)."""
    polynomial = sympy.Poly.from_dict({(value - support[0],): value for value in support}, x)
    if polynomial.is_zero:
        return math.inf
    return int(polynomial.count_roots(0) - (polynomial.eval(0) == 0))


def _root_exists_iff(criterion: Callable[[_Support], bool]) -> Finding:
    for support in _SUPPORTS:
        if criterion(support) != (_n_roots(support) > 0):
            return Finding(False, f"it fails on {support}")
    return Finding(True, f"Sturm sequences agree on {len(_SUPPORTS)} supports")


def _has_finite_multiplier(support: _Support) -> bool:
    return support == (0,) or math.isfinite(el.multiplier(list(support), 0))


def _most_roots(claimed: int) -> Finding:
    most = max(_n_roots(support) for support in _SUPPORTS if support != (0,))
    return Finding(most == claimed, f"at most {most} on {len(_SUPPORTS) - 1} supports, by Sturm sequences")


def _root_minimises(shift: float) -> Finding:
    h = np.array([-1, 0, 1, 4])
    root = el.multiplier(h, 0) + shift
    left, middle, right = (np.exp(-(root + step) * h).mean() for step in (-1e-4, 0, 1e-4))
    return Finding(bool(left > middle < right), f"the transform rises by {left - middle:.1e} and {right - middle:.1e}")


def _no_root_chance(n: int) -> float:
    counts, chances = listed_law("triangle", _SPARSE_GRAPHS)
    above = chances[counts > _H0].sum()
    tied = chances[counts == _H0].sum()
    return (1 - above) ** n + (above + tied) ** n - tied**n


def _share_with_no_root(n: int) -> Estimate:
    samples = drawn_triangles(_SPARSE_GRAPHS, 4000 * n, seed=33).reshape(-1, n)
    return np.isinf(el.multiplier(samples, _H0)).mean(), share_error(_no_root_chance(n), len(samples))


def _straddle_chance(m: int, n: float, p: float, h0: float) -> float:
    """Return the chance that n edge counts of G(m, p) fall on both sides of an h0 that is not an integer."""
    above = bdtrc(math.floor(h0), math.comb(m, 2), p)
    none_above = math.exp(n * math.log1p(-above))
    return 1 - none_above - above**n


def _dense_counts_straddle(sizes: dict[int, float], p: float) -> Finding:
    """Centre at the mean of G(m, 1/2). The sizes have an odd number of pairs, so that no count equals it."""
    chances = {f"m = {m}, n = {n:.3g}": _straddle_chance(m, n, p, math.comb(m, 2) / 2) for m, n in sizes.items()}
    return tends_to(chances, 1, 1e-6)


_SQUARE_SIZES: dict[int, float] = {m: m * m for m in (10, 30, 90)}

CLAIMS = (
    Claim(
        id="maxent:lemma-3.3",
        statement="In every regime the multiplier is unique whenever it exists, and it exists with a chance that tends "
        "to 1.",
        assumptions="h0 is inside the range of the count.",
        note='The statement says "exists and is unique", and its proof concludes "with probability approaching 1". The '
        "chance of no root is (1 - P(h>0))^n + (1 - P(h<0))^n - P(h=0)^n, which falls slowly under a strong "
        "alternative.",
        checks=(
            limit_check(
                "for triangles in G(8, 1/5) and h0 = 7, the chance of no root tends to 0",
                "exact law",
                lambda: {f"n = {n}": _no_root_chance(n) for n in (100, 10_000, 100_000)},
                0,
                1e-6,
            ),
            simulation_check(
                "at n = 100, multiplier is infinite as often as the formula says",
                partial(_share_with_no_root, 100),
                partial(_no_root_chance, 100),
            ),
        ),
    ),
    Claim(
        id="maxent:section-3.1-remark-1",
        statement="Lemma 3.3 holds in all three regimes, so every theorem may assume a unique multiplier.",
        note="The theorems are limits, so a root that exists with a chance tending to 1 is enough for them.",
        checks=(
            Check(
                title="multiplier is finite for exactly those samples that have a root",
                route="enumeration",
                claimed=_has_finite_multiplier,
                test=_root_exists_iff,
                control=lambda _support: True,
            ),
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
            Check(title="no second root", route="enumeration", claimed=1, test=_most_roots, control=2),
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
    Claim(
        id="maxent:appendix-D",
        statement="In the fixed, sparse and dense regimes, the sample has counts on both sides of h0 with a chance "
        "that tends to 1.",
        assumptions="h0 is inside the range of the count. The dense regime has C(m, 2) = o(log n), as in its theorems.",
        note="The dense argument, by the central limit theorem, covers the null only. Under an alternative a count "
        "beyond h0 is a large deviation, which the regime's n is large enough to see.",
        checks=(
            limit_check(
                "fixed size: the edge counts of G(6, 2/5) straddle the mean of G(6, 1/2) as n grows",
                "exact law",
                lambda: {f"n = {n}": _straddle_chance(6, n, 0.4, 7.5) for n in (5, 20, 100)},
                1,
                1e-6,
            ),
            limit_check(
                "sparse: those of m graphs from G(m, 4/m^2) straddle h0 = 1/2",
                "exact law",
                lambda: {f"m = {m}": _straddle_chance(m, m, 4 / m**2, 0.5) for m in (10, 30, 200)},
                1,
                1e-6,
            ),
            Check(
                title="dense: those of G(m, 2/5) straddle the mean of G(m, 1/2) when log n = C(m, 2)^(3/2)",
                route="exact law",
                claimed={m: regime_samples(m) for m in (3, 6, 10)},
                test=lambda sizes: _dense_counts_straddle(sizes, 0.4),
                control=_SQUARE_SIZES,
            ),
            Check(
                title="n = m^2 graphs, which are enough under the null, are enough there too",
                route="exact law",
                claimed=0.4,
                test=partial(_dense_counts_straddle, _SQUARE_SIZES),
                control=0.5,
                refutes=True,
            ),
        ),
    ),
)
