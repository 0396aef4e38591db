"""Continuity of the limit and of its maximiser in the coefficients, and the two lemmas on rate functions."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab.limits.scalar.solver import ScalarProblem, ScalarSolution, solve
from ergmlab_derivations.derive.finite_sizes import COIN
from ergmlab_derivations.ledger.evidence import tends_to

_STEPS = tuple(Fraction(1, 10**k) for k in (1, 3, 6))


def _quartic(edge: Any, star: Any) -> ScalarSolution:
    """The quartic edge-two-star model has two maximisers on the ray beta_1 = 0, beta_2 > 0.7397."""
    return solve(ScalarProblem([(1, edge), (2, star)], el.Quartic()))


def _has_no_jump(quantity: str, star: Any) -> Finding:
    def read(edge: Fraction) -> float:
        return float(getattr(_quartic(edge, star).maximizers[0], quantity))

    return tends_to({f"step {step}": read(step) - read(Fraction(0)) for step in _STEPS}, 0, 1e-5)


def _has_peaks(counts: tuple[int, int], coefficients: dict[int, Any]) -> Finding:
    solution = solve(ScalarProblem(coefficients.items(), COIN))
    found = len(solution.maximizers), len(solution.local_maximizers)
    return Finding(found == counts, f"{found[0]} global and {found[1]} local maximisers")


def _is_lipschitz(constant: float) -> Finding:
    grid = product((-1, 0, 1), (Fraction(1, 2), Fraction(1)))
    values = {beta: float(_quartic(*beta).supremum) for beta in grid}
    steepest = max(abs(values[a] - values[b]) / math.dist(a, b) for a, b in combinations(values, 2))
    return Finding(steepest <= constant, f"the steepest chord has slope {steepest:.4f}")


def _clipping_costs_at_most(share: float) -> Finding:
    law, ratios = el.Poisson(2), []
    for level in (2, 4, 8):
        clipped = law.truncate(level)
        x = np.append(np.linspace(0, level, 41), float(clipped.mean))
        epsilon = -math.log(sum(math.exp(-2) * 2**k / math.factorial(k) for k in range(level + 1)))
        ratios.append(np.max(law.rate(x) - clipped.rate(x)) / epsilon)
    return Finding(bool(max(ratios) <= share), f"h - h_l reaches {max(ratios):.3f} of epsilon, at l = 2, 4 and 8")


def _rate_is_the_finite_transform(law: el.Measure) -> Finding:
    """Maximise theta x - log M(theta) over a grid of tilts, with M from the trapezoid rule."""
    from scipy.special import logsumexp

    x, grid = np.linspace(-1.5, 1.5, 7), np.linspace(-24, 24, 481)
    theta, logs = np.linspace(-15, 15, 1201), law.log_density(grid)
    cgf = logsumexp(theta[:, None] * grid + logs, axis=1) - logsumexp(logs)
    gap = np.max(np.abs(law.rate(x) - np.max(x[:, None] * theta - cgf, axis=1)))
    return Finding(bool(gap < 1e-4), f"on [-1.5, 1.5], h is within {gap:.1e} of a maximum of finitely many lines")


CLAIMS = (
    Claim(
        id="weighted:remark-3.10",
        statement="The scalar problem may have one maximiser or several.",
        note="One global maximiser does not make a sampler fast: a second local one traps it.",
        checks=(
            Check(
                title="edge-two-star at (-2, 2) has two global maximisers",
                route="enclosure",
                claimed=(2, 2),
                test=lambda counts: _has_peaks(counts, {1: -2, 2: 2}),
                control=(1, 2),
            ),
            Check(
                title="edge-triangle at (-0.8, 0.9) has one global maximiser and two local ones",
                route="enclosure",
                claimed=(1, 2),
                test=lambda counts: _has_peaks(counts, {1: "-0.8", 3: "0.9"}),
                control=(1, 1),
            ),
        ),
    ),
    Claim(
        id="weighted:theorem-3.11",
        statement="The limit is continuous in the coefficients.",
        assumptions="Those of Theorem 3.9 on an open set, with even motifs, full support and g falling to -inf.",
        note="psi is a supremum of linear functions, so it is convex, and continuous where it is finite nearby.",
        checks=(
            Check(
                title="the quartic edge-two-star limit has no jump at the transition (0, 1), where u has one",
                route="enclosure",
                claimed="value",
                test=lambda quantity: _has_no_jump(quantity, 1),
                control="u",
            ),
        ),
    ),
    Claim(
        id="weighted:remark-3.12",
        statement="The limit is uniformly continuous on compact sets of coefficients.",
        note="Its gradient is (u, u^2), and |u| < 1.12 on the set that is checked, which gives the constant 1.7.",
        checks=(
            Check(
                title="the quartic edge-two-star limit is Lipschitz on [-1, 1] x [1/2, 1]",
                route="enclosure",
                claimed=1.7,
                test=_is_lipschitz,
                control=0.9,
            ),
        ),
    ),
    Claim(
        id="weighted:theorem-3.13",
        statement="Where the maximiser is unique, it moves continuously with the coefficients.",
        assumptions="Those of Theorem 3.11.",
        note="Uniqueness at the point itself is enough.",
        checks=(
            Check(
                title="the quartic maximiser has no jump at (0, 1/2), where it is unique",
                route="enclosure",
                claimed=Fraction(1, 2),
                test=lambda star: _has_no_jump("u", star),
                control=1,
            ),
        ),
    ),
    Claim(
        id="weighted:lemma-6.1",
        statement="For large l, h <= h_l + epsilon everywhere, with h_l the rate function of the base clipped at l.",
        assumptions="The cgf is finite everywhere.",
        note="The proof needs M bounded below. A bound on the ratio M_l / M avoids that, and gives epsilon = "
        "-log min(q[-l, inf), q(-inf, l]) for every base.",
        checks=(
            Check(
                title="that epsilon is enough for Poisson weights",
                route="high precision",
                claimed=1,
                test=_clipping_costs_at_most,
                control=0,
            ),
        ),
    ),
    Claim(
        id="weighted:lemma-6.2",
        statement="The rate function is finite and continuous on the whole line.",
        assumptions="The support is the whole line, and the moment generating function is finite.",
        checks=tuple(
            Check(
                title=f"h of {law} is a finite Legendre transform, and so convex and continuous",
                route="high precision",
                claimed=law,
                test=_rate_is_the_finite_transform,
                control=el.Uniform(-1, 1),
            )
            for law in (el.Normal(), el.Quartic())
        ),
    ),
)
