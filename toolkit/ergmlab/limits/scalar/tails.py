"""What is known of a base's rate function h far out. A `side` is 0 for the left and 1 for the right."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from flint import arb

from ergmlab._base.arguments import Exact
from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.refinement import Unresolved
from ergmlab._numerics.roots import sign
from ergmlab._numerics.series import magnitude
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Normal, Quartic, TruncatedNormal
from ergmlab.measures.discrete import Poisson
from ergmlab.measures.parameters import is_infinite
from ergmlab.models.finiteness.growth import Polynomial

_MAX_STEPS = 36
_FIRST_DISTANCES = (0.5309, 0.5743)  # neither round nor equal, since roots tend to be round and symmetric


def mean_at_last_tilt(law: Measure, side: int) -> Exact | None:
    """Return the exact mean at a finite end of the cgf's domain, past which h is linear, or None if there is none."""
    return None if is_infinite(law.cgf_domain[side]) else law._cgf_at_end(side, 1)


def tail_polynomial(law: Measure) -> Polynomial:
    """Return the polynomial that h follows in an open tail, up to a logarithm, or nothing if it is not known."""
    if isinstance(law, Normal | TruncatedNormal):
        parent = law if isinstance(law, Normal) else law.parent
        return {1: -parent.mean / parent.sd**2, 2: 1 / (2 * parent.sd**2)}
    return {4: Fraction(1)} if isinstance(law, Quartic) else {}


def outward_tilts(law: Measure, side: int) -> Iterator[arb]:
    """Yield exact tilts that approach one end of the cgf's domain ever faster."""
    low, high = law.domain_balls()
    start = arb(0) if low < 0 < high else ((low.max(-2) + high.min(2)) / 2).mid()
    end = (low, high)[side]
    outwards = 2 * side - 1
    unit = arb(2) ** -(magnitude(law.cgf_balls(start, 2)[2]) // 2)  # about one over the standard deviation
    distance = arb(_FIRST_DISTANCES[side])
    previous = start
    for _ in range(_MAX_STEPS):
        theta = (end - (end - start) / (1 + distance) if end.is_finite() else start + outwards * unit * distance).mid()
        if not sign(theta - previous) == outwards == sign(end - theta):
            raise Unresolved
        yield theta
        previous = theta
        # Short steps cover ordinary models, and then the exponent grows, to reach any coefficient soon.
        distance = (3 * distance if distance < 100 else distance * distance.sqrt()).mid()


def rate_slope_bounds(law: Measure, side: int, tilt: arb, mean: arb) -> tuple[list[list[Any]], list[list[Any]]]:
    """Return polynomials below h', and polynomials above it, at every u past `mean`. docs/proofs.md derives them.

    The left side is reflected onto the right: `tilt`, `mean` and the polynomials are those of -X there.
    """
    outwards = 2 * side - 1
    by_convexity: list[Any] = [tilt]
    if not is_infinite(law.cgf_domain[side]):
        return [by_convexity], [[outwards * law.cgf_domain[side]]]
    if isinstance(law, Poisson):
        return [by_convexity], [[tilt - 1, 1 / mean]]
    if isinstance(law, Quartic):
        return [by_convexity, [0, 0, 0, 4]], [[3 / mean, 0, 0, 4]]
    if isinstance(law, Normal | TruncatedNormal):
        parent = law if isinstance(law, Normal) else law.parent
        steepness = 1 / parent.sd**2
        gaussian = [-outwards * parent.mean * steepness, steepness]
        below = gaussian if law is parent else [tilt - mean * to_ball(steepness), steepness]
        return [by_convexity, below], [gaussian]
    return [by_convexity], []
