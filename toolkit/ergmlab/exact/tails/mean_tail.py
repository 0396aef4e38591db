"""The upper tail of the total of n draws.

The atoms lie on a lattice, so the event is that a sum of integers reaches some least value. For a small rational law
the chances are the coefficients of a polynomial's n-th power, exactly. Otherwise `sums` encloses the tail.
"""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

import numpy as np
from flint import arb, fmpq, fmpq_poly

from ergmlab._base.arguments import Exact
from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import to_ball
from ergmlab.exact.tails.centred_law import Atoms
from ergmlab.exact.tails.sums.iid_sum import ROUNDING, UNDERFLOW, Goal, IidSum, Sample
from ergmlab.exact.tails.sums.sum_tail import Tail, sum_tail

_MOST_POLYNOMIAL_BITS = 30_000_000
"""The largest power of a polynomial that is quicker than an enclosure."""
_MOST_INTEGER_SPAN = 1 << 21
"""A lattice with more steps needs too long an FFT, and is treated as real values."""
_WIDTH_ON_INTEGERS = 1e-9
"""On a lattice Fourier inversion is exact up to rounding, so a narrow result costs no more."""


def total_tail(n: int, threshold: Fraction, atoms: Atoms, goal: Goal, *, inclusive: bool) -> Tail:
    """Return the mass of the samples of n of these atoms whose total exceeds, or reaches, a threshold."""
    if not len(atoms.places):
        return Tail(fmpq(0))
    places = atoms.places - atoms.places[0]
    edge = (threshold - n * atoms.value(0)) / atoms.step
    least = math.ceil(edge) if inclusive else math.floor(edge) + 1  # the least total of places in the tail
    span = places[-1]
    if least > n * span:
        return Tail(fmpq(0))
    if least <= 0 or n == 1 or least == n * span:  # the event is that every draw reaches least / n
        return Tail(atoms.mass(places >= Fraction(least, n), n) ** n)
    rational = atoms.rational(n)
    if rational and n * span * (64 + n * max(mass.height_bits() for mass in rational)) <= _MOST_POLYNOMIAL_BITS:
        tails, denominator = _convolved(tuple(places), tuple(rational), n)
        return Tail(fmpq(tails[least], denominator), "convolution")

    def verdict(sample: Sample) -> bool:
        return bool(sum(places[atom] * count for atom, count in sample) >= least)

    if span <= _MOST_INTEGER_SPAN:
        centre, offset = divmod(least, n)  # centred values keep the sums small
        values = (places - centre).astype(float)
        total = IidSum(
            values=values, errors=0 * values, log_masses=atoms.log_masses, n=n, offset=offset, on_integers=True
        )
        return sum_tail(total, replace(goal, width=_WIDTH_ON_INTEGERS), verdict, rational)
    # Half a step lower, no sample lies on the edge.
    values = ((2 * n * places - (2 * least - 1)) / (2 * n * span)).astype(float)
    total = IidSum(values=values, errors=ROUNDING * np.abs(values) + UNDERFLOW, log_masses=atoms.log_masses, n=n)
    return sum_tail(total, goal, verdict, rational)


def poisson_tail(mean: Exact, k: int, *, upper: bool) -> arb:
    """Enclose P(N >= k), or P(N < k), for a Poisson count N. Far in the upper tail, the ball is wide."""
    with working_precision(256):
        below = to_ball(mean).gamma_upper(k, regularized=1)
        return 1 - below if upper else below


@lru_cache(maxsize=4)
def _convolved(places: tuple[int, ...], masses: tuple[fmpq, ...], n: int) -> tuple[list[int], int]:
    """Return the numerators of P(total >= k) for each k, and their denominator."""
    coefficients = [fmpq(0)] * (places[-1] + 1)
    for place, mass in zip(places, masses, strict=True):
        coefficients[place] = mass
    power = fmpq_poly(coefficients) ** n
    return list(accumulate(power.numer().coeffs()[::-1]))[::-1], power.denom()
