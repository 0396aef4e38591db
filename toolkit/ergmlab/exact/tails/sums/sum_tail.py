"""The tail of a sum of independent draws, by whichever routes reach the accuracy that is asked for.

Enumeration comes first, since it is nearly exact and gives up at once on a case that is too large. Fourier inversion
then takes more and more frequencies. If it stays wide, much mass lies near 0 or a few draws dwarf the rest, and
conditioning or a coarser enumeration is tried. Every route gives true bounds, so the narrowest result is kept.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb, fmpq

from ergmlab.exact.tails.sums.conditioning import conditioned_tail
from ergmlab.exact.tails.sums.enumerated_tail import enumerated_tail
from ergmlab.exact.tails.sums.fourier_tail import fourier_tails
from ergmlab.exact.tails.sums.iid_sum import Chance, Goal, IidSum, Verdict

METHODS = ("closed form", "convolution", "enumeration", "Fourier inversion")
"""From the most exact to the least. A result of several parts is named after the last that it uses."""

_TRIAL_FREQUENCIES = 1 << 15
_STALLED_WIDTH = 0.03
"""An inversion that is still this wide after the trial frequencies will gain little from more."""
# A listing leaves out the branches with less mass than this: first as good as none, and as a last resort more.
_FINE_CUT = 1e-19
_COARSE_CUT = 1e-11
_SHORT_SPAN = 1 << 12
"""On integers this close together, Fourier inversion is exact and quicker than enumeration."""


@dataclass(frozen=True)
class Tail:
    chance: Chance
    method: str = "closed form"
    edge: tuple[tuple[Any, int], ...] | None = None
    """After enumeration, the sample at the edge of the tail, as pairs of an atom and its count."""


def sum_tail(total: IidSum, goal: Goal, verdict: Verdict, rational: Sequence[fmpq] | None) -> Tail:
    """Return the mass of S > 0 and of the samples with S = 0 that `verdict` accepts, which on the integers is all.

    `rational` holds the masses if they are exact. The routes are tried in turn, and the narrowest result is kept.
    """
    best = Tail(arb(0, 2))

    def is_wider_than(width: float) -> bool:
        return not Goal(width).is_met(best.chance)

    def enumerated(cut: float) -> Iterator[Tail]:
        if listed := enumerated_tail(total, verdict, rational, cut, goal.rows):
            yield Tail(listed[0], "enumeration", listed[1])

    def routes() -> Iterator[Tail]:
        if not total.on_integers or total.values.max() - total.values.min() > _SHORT_SPAN:
            yield from enumerated(_FINE_CUT)
        is_conditioned = False
        for frequencies, chance in fourier_tails(total, goal):
            yield Tail(chance, "Fourier inversion")
            if frequencies >= _TRIAL_FREQUENCIES and is_wider_than(_STALLED_WIDTH) and not is_conditioned:
                is_conditioned = True
                yield Tail(conditioned_tail(total, goal), "Fourier inversion")
                if arb(best.chance).rad() * goal.frequencies < chance.rad() * frequencies:
                    break  # more frequencies would not catch up
        if goal.level is None:  # a search can step around a hard threshold instead
            # The costly last resorts, for a result that falls short of the widths that the manual gives.
            if is_wider_than(1e-4):
                yield from enumerated(_COARSE_CUT)
            if not is_conditioned and (is_wider_than(2e-3) or arb(best.chance).rad() > 2.5e-5):
                yield Tail(conditioned_tail(total, goal), "Fourier inversion")

    for tail in routes():
        best = min(best, tail, key=lambda found: arb(found.chance).rad())
        if goal.is_met(best.chance):
            break
    return best
