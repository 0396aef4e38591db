"""The tail of a sum of independent draws, by whichever route reaches the accuracy that is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq

from ergmlab._numerics.enumerated_tail import enumerated_tail
from ergmlab._numerics.fourier_tail import fourier_tail
from ergmlab._numerics.iid_sum import Chance, Goal, IidSum, Sample, Verdict

METHODS = ("closed form", "convolution", "enumeration", "Fourier inversion")
"""From the most exact to the least. A result of several parts is named after the last that it uses."""


@dataclass(frozen=True)
class Tail:
    chance: Chance
    method: str = "closed form"
    edge: tuple[tuple[Any, int], ...] | None = None
    """After enumeration, the sample at the edge of the tail, as pairs of an atom and its count."""


def sum_tail(
    total: IidSum, goal: Goal, verdict: Verdict, rational: Sequence[fmpq] | None, ties: Sequence[Sample] = ()
) -> Tail:
    """Return the mass of S > 0 and of the samples with S = 0 that `verdict` accepts, which on the integers is all.

    `ties` lists distinct samples that are known to have S = 0, and `rational` the masses if they are exact.
    """
    if not total.on_integers:
        listed = enumerated_tail(total, verdict, rational, cut=1e-19, most=60_000)
        if listed and goal.is_met(listed[0]):
            return Tail(listed[0], "enumeration", listed[1])
    ties_in, ties_out = (
        sum((total.mass_of(tie) for tie in ties if verdict(tie) is side), arb(0)) for side in (True, False)
    )
    chance = fourier_tail(total, goal, ties_in, ties_out)
    if not goal.is_met(chance) and chance.rad() > 1e-4 * chance.mid():
        listed = enumerated_tail(total, verdict, rational, cut=1e-11, most=400_000)
        if listed and arb(listed[0]).rad() < chance.rad():
            return Tail(listed[0], "enumeration", listed[1])
    return Tail(chance, "Fourier inversion")
