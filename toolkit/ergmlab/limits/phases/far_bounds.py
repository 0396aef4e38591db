"""Bounds on a base's cumulants that hold from some tilt outwards, so that a search over all tilts can stop there.

Y is the distance to the end of the support. Its law concentrates at 0 as the tilt grows, and each ratio of its
successive moments falls. docs/proofs.md, under "Far tilts", turns that into bounds for three kinds of end.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from flint import arb

from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.series import apply
from ergmlab.measures.base import Measure
from ergmlab.measures.continuous import Beta, TruncatedNormal, Uniform
from ergmlab.measures.discrete import Bernoulli, Binomial, Discrete

_Bounds = tuple[arb, arb, arb]
"""The last three fields of `FarBounds`."""


@dataclass(frozen=True)
class FarBounds:
    """Bounds that hold from the tilt `theta` outwards, which is to the right if `outwards` is 1 and the left if -1.

    The mean lies between `means`, v is at most `variance`, |theta| v is at most `tilt_times_variance`, and the third
    cumulant points inwards, with a size of at least `skew` v^2.
    """

    outwards: int
    theta: arb
    means: tuple[arb, arb]
    variance: arb
    tilt_times_variance: arb
    skew: arb

    @property
    def outward_means(self) -> list[arb]:
        """The inner and the outer mean, with the left side reflected onto the right."""
        return [self.outwards * u for u in self.means[:: self.outwards]]


def has_far_bounds(law: Measure, side: int) -> bool:
    is_known = isinstance(law, Bernoulli | Binomial | Discrete | Uniform | Beta | TruncatedNormal)
    return is_known and law.is_bounded_on(side)


def has_no_critical_point(edges: int, far: FarBounds) -> bool:
    """Tell whether u kappa_3 + (e - 2) v^2 keeps its sign at far tilts."""
    inner, outer = far.outward_means
    return bool(far.skew > 0 and (edges == 2 or outer <= 0 or inner * far.skew > edges - 2))


def far_bounds(law: Measure, side: int, theta: arb) -> FarBounds | None:
    """Bound the cumulants on a side that `has_far_bounds`. None if the tilt is not yet far enough."""
    outwards = 2 * side - 1
    end = law.support[side]
    cumulants = [value * (-outwards) ** k for k, value in enumerate(law.cgf_balls(theta, 3, origin=end))]  # of Y
    if isinstance(law, Bernoulli | Binomial | Discrete):
        bounds = _at_atom(law, side, theta, cumulants[1])
    elif isinstance(law, TruncatedNormal):
        bounds = _at_gaussian_cut(law, side, outwards * theta, _moment_ratios(cumulants))
    else:
        bounds = _at_power_law(law, side, outwards * theta, cumulants[1], _moment_ratios(cumulants))
    means = (to_ball(end) - outwards * cumulants[1], to_ball(end))[::outwards]
    return None if bounds is None else FarBounds(outwards, theta, means, *bounds)


def _moment_ratios(cumulants: list[arb]) -> list[arb]:
    """Return E Y^(k + 1) / E Y^k for k = 0, 1, 2."""
    cgf = [arb(0), *(cumulants[k] / math.factorial(k) for k in range(1, 4))]
    mgf = apply(lambda series: series.exp(), cgf)
    return [(k + 1) * mgf[k + 1] / mgf[k] for k in range(3)]


def _at_atom(law: Measure, side: int, theta: arb, mean: arb) -> _Bounds | None:
    """Y is 0 or at least `spacing`, and its mean is `mean`."""
    spacing = to_ball(abs(law.support[side] - law.values[(1, -2)[side]]) if isinstance(law, Discrete) else 1)
    if not spacing > 3 * mean:
        return None
    variance = mean * to_ball(law.support[1] - law.support[0])
    return variance, variance * abs(theta).max(2 / spacing), (spacing - 3 * mean) / variance


def _at_power_law(law: Measure, side: int, tilt: arb, mean: arb, ratios: list[arb]) -> _Bounds | None:
    """The base is a beta law, with the shape `near` at this end and `far` at the other."""
    shapes = [to_ball(law.a), to_ball(law.b)] if isinstance(law, Beta) else [arb(1), arb(1)]
    near = shapes[side]
    far = shapes[1 - side]
    width = to_ball(law.support[1] - law.support[0])
    room = 1 - ratios[2] / width
    if not (tilt > 0 and room > 0 and width > 2 * mean):
        return None
    tilt_times_variance = mean if far >= 1 else mean * (1 + near * (1 - room) / room) / room
    skew = 2 * (width - 2 * mean) / ((near + far + 2) / tilt + width) / tilt_times_variance
    return tilt_times_variance / tilt, tilt_times_variance, skew


def _at_gaussian_cut(law: TruncatedNormal, side: int, tilt: arb, ratios: list[arb]) -> _Bounds | None:
    """Y is nearly exponential, with this `rate`. The ratios of rate Y lie between their values now and 1, 2 and 3."""
    rate = tilt - (2 * side - 1) * to_ball((law.support[side] - law.parent.mean) / law.parent.sd**2)
    first, second, third = ((rate * ratios[k]).union(k + 1) for k in range(3))
    scaled_variance = first * (second - first)
    scaled_third_cumulant = first * (second * (third - 3 * first) + 2 * first**2)
    if not (rate > 0 and scaled_variance > 0 and scaled_third_cumulant > 0):
        return None
    variance = scaled_variance.upper() / rate**2
    skew = rate * scaled_third_cumulant.lower() / scaled_variance.upper() ** 2
    return variance, variance * (rate + abs(tilt - rate)), skew
