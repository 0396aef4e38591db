"""The upper tail of the multiplier.

The sum of h exp(-lambda h) falls as lambda grows, so the multiplier exceeds c exactly when the sum of the independent
terms h exp(-c h) is positive. These terms can span hundreds of orders of magnitude. Atoms of which one draw outweighs
all the others are settled in closed form; the rest are scaled to at most 1, with bounds on their rounding, and go to
`sums`. A sample that floats cannot place is decided in balls, or shown to tie by a common factor of two polynomials.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from flint import arb, ctx, fmpq, fmpz_poly
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab._base.caching import cached_property
from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.refinement import doubling, refine
from ergmlab._numerics.tilting import root_ball
from ergmlab.exact.tails.centred_law import PRECISION, Atoms
from ergmlab.exact.tails.mean_tail import total_tail
from ergmlab.exact.tails.sums.iid_sum import ROUNDING, UNDERFLOW, Chance, Goal, IidSum, Sample, Tie
from ergmlab.exact.tails.sums.sum_tail import Tail, sum_tail

_MOST_ROUNDS = 8
"""Each round of settling dominant atoms can expose new ones. Stopping early costs only accuracy."""
_MOST_DEGREE = 20_000
"""Polynomials of a higher degree are too slow to compare, and the tie stays undecided."""
_LARGEST_THRESHOLD = Fraction(10**155)
"""Past every finite multiplier, since each h that is not 0 lies between 1e-150 and 1e150 in size."""

Terms: TypeAlias = tuple[tuple[Fraction, int], ...]
"""A sample, as pairs of a value of h and its count."""


@dataclass(frozen=True)
class Root:
    """The multiplier of a sample, finite and not 0, as an exact threshold."""

    terms: Terms

    def ball(self) -> arb:
        return root_ball(*zip(*self.terms, strict=True))

    @cached_property
    def enclosure(self) -> arb:
        """The root, to more bits than a float holds."""
        return refine(self.ball, doubling(PRECISION), until=lambda ball: ball.rel_accuracy_bits() >= 64).value


def multiplier_tail(n: int, threshold: Fraction | Root, atoms: Atoms, goal: Goal, *, inclusive: bool) -> Tail:
    """Return the mass of the samples of n of these atoms whose multiplier exceeds, or reaches, a threshold."""
    h = atoms.floats
    if isinstance(threshold, Root):
        is_negative = bool(threshold.enclosure < 0)
        c = float(threshold.enclosure)
    else:
        is_negative = threshold < 0
        c = float(max(-_LARGEST_THRESHOLD, min(threshold, _LARGEST_THRESHOLD)))
        if _acts_as_zero(atoms, n, abs(c)):
            return total_tail(n, Fraction(0), atoms, goal, inclusive=is_negative or (inclusive and threshold == 0))

    # The size of each term h exp(-c h) on the log scale, and a bound on its rounding error.
    log_h = np.log(np.abs(h), out=np.zeros_like(h), where=h != 0)
    log_sizes = log_h - c * h
    log_errors = 16 * ROUNDING * (1 + np.abs(log_h) + np.abs(c * h))
    settled, active = _settle_dominant(atoms, n, log_sizes, log_errors)
    if not (active & (h != 0)).any():  # what is left is the sample that equals h0 throughout, whose multiplier is 0
        return Tail(settled + (atoms.mass(active, n) ** n if is_negative else 0))

    rest = atoms.only(active)
    h, log_sizes, log_errors = h[active], log_sizes[active], log_errors[active]
    # Scale the terms so that the largest is 1. The factor 1.01 covers the rounding of the bound itself.
    top = log_sizes[h != 0].max()
    exponents = np.where(h != 0, log_sizes - top, -np.inf)
    log_errors = log_errors + 8 * ROUNDING * abs(top)
    errors = 1.01 * log_errors * np.exp(exponents + log_errors) + UNDERFLOW
    total = IidSum(values=np.sign(h) * np.exp(exponents), errors=errors, log_masses=rest.log_masses, n=n)

    def verdict(sample: Sample) -> bool | None:
        terms = tuple((value, count) for atom, count in sample if (value := rest.value(atom)))
        if not terms:
            return is_negative
        side = _side(terms, threshold)
        return None if side is None else side > 0 or (inclusive and side == 0)

    # Two samples are known to have a sum of exactly 0: the one that equals h0, and the one that set the threshold.
    known: list[tuple[Terms, bool]] = [(((Fraction(0), n),), is_negative)]
    known += [(threshold.terms, inclusive)] if isinstance(threshold, Root) else []
    ties = tuple(Tie(counts, inside) for terms, inside in known if (counts := _counts_of(rest, terms)) is not None)
    tail = sum_tail(replace(total, ties=ties), goal.after(settled), verdict, rest.rational(n))
    edge = tail.edge and tuple((rest.value(atom), count) for atom, count in tail.edge)
    return replace(tail, chance=settled + tail.chance, edge=edge)


def chance_of_some(atoms: Atoms, n: int, some: NDArray[np.bool_], others: NDArray[np.bool_]) -> Chance:
    """Return the chance that n draws hold one of `some` at least, and otherwise only `others`."""
    wanted, rest = atoms.mass(some, n), atoms.mass(others, n)
    if isinstance(wanted, fmpq) or not wanted < rest:
        return (wanted + rest) ** n - rest**n
    # The two powers nearly cancel, so take their ratio.
    return -((wanted + rest) ** n) * (-n * (wanted / rest).log1p()).expm1()


def _acts_as_zero(atoms: Atoms, n: int, c: float) -> bool:
    """Tell whether no multiplier but 0 is as small as c: the tilt moves the sum by less than any nonzero total."""
    largest = float(np.abs(atoms.floats).max())
    remainder = n * atoms.origin % atoms.step
    least_total = min(remainder, atoms.step - remainder) or atoms.step
    return c * largest < 1 and 3 * n * Fraction(c) * Fraction(largest) ** 2 < least_total


def _settle_dominant(atoms: Atoms, n: int, log_sizes: Floats, log_errors: Floats) -> tuple[Chance, NDArray[np.bool_]]:
    """Take out the atoms of which one draw fixes the sign of the sum. Return the tail's mass so far, and the others."""
    positive = atoms.floats > 0
    negative = atoms.floats < 0
    active = np.ones(len(positive), dtype=bool)
    settled = fmpq(0)
    # An atom dominates if its term, shared out among the n - 1 other draws, exceeds every term of the other sign.
    floors = log_sizes - log_errors - (math.log(n - 1) + 1e-9 if n > 1 else -math.inf)
    ceilings = log_sizes + log_errors
    for _ in range(_MOST_ROUNDS):
        forces_in = active & positive & (floors > ceilings[active & negative].max(initial=-math.inf))
        forces_out = active & negative & (floors > ceilings[active & positive].max(initial=-math.inf))
        if forces_in.any():
            active &= ~forces_in
            settled += chance_of_some(atoms, n, forces_in, active)
        elif forces_out.any():
            active &= ~forces_out
        else:
            break
    return settled, active


def _counts_of(atoms: Atoms, terms: Terms) -> NDArray[np.int64] | None:
    """Return how often a sample holds each atom, or None if it holds some other value."""
    counts = np.zeros(len(atoms.places), dtype=np.int64)
    for value, count in terms:
        atom = bisect_left(range(len(atoms.places)), value, key=atoms.value)
        if atom == len(atoms.places) or atoms.value(atom) != value:
            return None
        counts[atom] = count
    return counts


def _side(terms: Terms, threshold: Fraction | Root) -> int | None:
    """Return the sign of a sample's multiplier minus the threshold, or None if 8,192 bits do not settle it.

    A rational threshold other than 0 is no sample's multiplier, by the Lindemann-Weierstrass theorem.
    """

    def sign() -> int | None:
        if isinstance(threshold, Root):
            c = threshold.enclosure if ctx.prec == PRECISION else threshold.ball()
        else:
            c = to_ball(threshold)
        total = sum(count * to_ball(value) * (-c * to_ball(value)).exp() for value, count in terms)
        if total > 0 or total < 0:
            return 1 if total > 0 else -1
        # Balls can never show that a sum is 0, so a tie needs algebra.
        return 0 if isinstance(threshold, Root) and _share_a_root(terms, threshold.terms) else None

    return refine(sign, (PRECISION, 1024, 8192)).value


def _share_a_root(first: Terms, second: Terms) -> bool:
    """Try to prove that two samples have one multiplier. Their sums are polynomials in a power of exp(-lambda)."""
    samples = [{value: count for value, count in terms if value} for terms in (first, second)]
    if samples[0].keys() == samples[1].keys() and len({Fraction(m, samples[1][h]) for h, m in samples[0].items()}) == 1:
        return True  # one sample is the other repeated
    scale = math.lcm(*(value.denominator for sample in samples for value in sample))
    powers = [[int((value - min(sample)) * scale) for value in sample] for sample in samples]
    unit = math.gcd(*powers[0], *powers[1])
    if max(*powers[0], *powers[1]) > _MOST_DEGREE * unit:
        return False
    polynomials = [fmpz_poly(), fmpz_poly()]
    for polynomial, sample, exponents in zip(polynomials, samples, powers, strict=True):
        for exponent, (value, count) in zip(exponents, sample.items(), strict=True):
            polynomial[exponent // unit] = int(value * scale) * count
    common = polynomials[0].gcd(polynomials[1])
    # Each has one positive root at most, and it is simple, so a factor holds it exactly when it changes sign.
    return bool(common[0] * common[common.degree()] < 0)
