"""Continuity and jumps of the limit and of its maximiser, and the two lemmas on rate functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import combinations, product

import numpy as np
from scipy.special import logsumexp

import ergmlab as el
from ergmlab.claims.claim import Check, Claim, Finding
from ergmlab_derivations.derive.kernel_calculus import critical_point_steps
from ergmlab_derivations.derive.mean_field import jump
from ergmlab_derivations.ledger.evidence import agree, agreement_check, tends_to
from ergmlab_derivations.ledger.weighted.shared import COIN

_STEPS = tuple(Fraction(1, 10**k) for k in (1, 3, 6))


def _quartic(edge: Fraction | int, star: Fraction | int) -> el.FreeEnergy:
    """The quartic edge-two-star model has two maximisers on the ray beta_1 = 0, beta_2 > 0.7397."""
    return el.free_energy(el.ERGM({"edge": edge, "star2": star}, base=el.Quartic()))


def _value(limit: el.FreeEnergy) -> float:
    return limit.value


def _least_maximiser(limit: el.FreeEnergy) -> float:
    return limit.maximizers[0]


def _has_no_jump(quantity: Callable[[el.FreeEnergy], float], star: Fraction | int) -> Finding:
    """Follow a quantity as beta_1 falls to 0."""
    at_zero = quantity(_quartic(0, star))
    return tends_to({f"step {step}": quantity(_quartic(step, star)) - at_zero for step in _STEPS}, 0, 1e-5)


def _peaks_check(title: str, terms: dict[str, str], counts: tuple[int, int], control: tuple[int, int]) -> Check:
    def has_peaks(claimed: tuple[int, int]) -> Finding:
        limit = el.free_energy(el.ERGM(terms, base=COIN))
        found = len(limit.maximizers), len(limit.local_maximizers)
        return Finding(found == claimed, f"{found[0]} global and {found[1]} local maximisers")

    return Check(title=title, route="enclosure", claimed=counts, test=has_peaks, control=control)


def _is_lipschitz(constant: float) -> Finding:
    values = {beta: _quartic(*beta).value for beta in product((-1, 0, 1), (Fraction(1, 2), Fraction(1)))}
    steepest = max(abs(values[a] - values[b]) / math.dist(a, b) for a, b in combinations(values, 2))
    return Finding(steepest <= constant, f"the steepest chord has slope {steepest:.4f}")


def _library_jump() -> list[float]:
    found = el.transition("triangle", beta1=-1, base=COIN)
    return [found.beta2, found.u_low, found.u_high]


def _library_critical_point() -> list[float]:
    (point,) = el.critical_points("triangle", COIN)
    return [point.u, point.beta2, point.beta1]


def _clipping_costs_at_most(share: float) -> Finding:
    law = el.Poisson(2)
    ratios = []
    for level in (2, 4, 8):
        clipped = law.truncate(level)
        x = np.append(np.linspace(0, level, 41), float(clipped.mean))
        epsilon = -math.log(sum(math.exp(-2) * 2**k / math.factorial(k) for k in range(level + 1)))
        ratios.append(np.max(law.rate(x) - clipped.rate(x)) / epsilon)
    worst = np.max(ratios)
    return Finding(bool(worst <= share), f"h - h_l reaches {worst:.3f} of epsilon, at l = 2, 4 and 8")


def _rate_is_the_finite_transform(law: el.Measure) -> Finding:
    """Maximise theta x - log M(theta) over a grid of tilts, with M from the trapezoid rule."""
    weights = np.linspace(-24, 24, 481)
    tilts = np.linspace(-15, 15, 1201)
    log_density = law.log_density(weights)
    cgf = logsumexp(np.outer(tilts, weights) + log_density, axis=1) - logsumexp(log_density)
    x = np.linspace(-1.5, 1.5, 7)
    return agree(law.rate(x), np.max(np.outer(x, tilts) - cgf, axis=1), 1e-4)


CLAIMS = (
    Claim(
        id="weighted:remark-3.10",
        statement="The scalar problem may have one maximiser or several.",
        note="One global maximiser does not make a sampler fast: a second local one traps it.",
        checks=(
            _peaks_check(
                "edge-two-star at (-2, 2) has two global maximisers", {"edge": "-2", "star2": "2"}, (2, 2), (1, 2)
            ),
            _peaks_check(
                "edge-triangle at (-0.8, 0.9) has one global maximiser and two local ones",
                {"edge": "-0.8", "triangle": "0.9"},
                (1, 2),
                (1, 1),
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
                claimed=_value,
                test=lambda quantity: _has_no_jump(quantity, 1),
                control=_least_maximiser,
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
        id="weighted:formula-edge-triangle-jump",
        statement="After Remark 3.12: with fair coins and beta_1 below a threshold, the edge-triangle model's "
        "maximiser jumps as beta_2 grows, and there are two maximisers at the jump.",
        note="The result is cited. The threshold is log(2)/2 - 3/4.",
        steps=critical_point_steps,
        checks=(
            agreement_check(
                "at beta_1 = -1, transition gives the beta_2 at which two maxima tie, and both maximisers",
                "enclosure",
                _library_jump,
                lambda: jump(-1, (0.9, 1.2)),
                1e-10,
            ),
            agreement_check(
                "critical_points gives the derived threshold",
                "enclosure",
                _library_critical_point,
                lambda: list(critical_point_steps().values())[1:],
                1e-12,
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
                test=lambda star: _has_no_jump(_least_maximiser, star),
                control=Fraction(1),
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
                title=f"h of {law} is a maximum of finitely many lines on [-1.5, 1.5], and so convex and continuous",
                route="high precision",
                claimed=law,
                test=_rate_is_the_finite_transform,
                control=el.Uniform(-1, 1),
            )
            for law in (el.Normal(), el.Quartic())
        ),
    ),
)
