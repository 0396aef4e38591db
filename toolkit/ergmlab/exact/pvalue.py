"""Exact one-sided p-values under a discrete law."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from flint import ctx

from ergmlab._numerics.arguments import to_choice
from ergmlab._numerics.iid_sum import Goal
from ergmlab._numerics.sum_tail import Tail
from ergmlab.exact.centred_law import PRECISION, Atoms
from ergmlab.exact.mean_tail import total_tail
from ergmlab.exact.multiplier_tail import Root
from ergmlab.exact.sampling_law import SamplingLaw, sampling_laws
from ergmlab.exact.tails import Probability, to_probability
from ergmlab.measures.discrete import DiscreteMeasure

_GOAL = Goal(width=1e-3, rows=50_000, frequencies=1 << 18)


def exact_pvalue(
    law: DiscreteMeasure, values: Sequence[Fraction], h0: Fraction, alternative: str, statistic: str = "multiplier"
) -> Probability:
    """Return the chance of a sample at least as extreme as `values`, ties included.

    Parameters
    ----------
    law : discrete law
        The null law of one count. `values` need not lie in its support.
    values : sequence of Fraction or int
    h0 : Fraction
    alternative : {"greater", "less"}
    statistic : {"multiplier", "mean"}
        Samples that tie at an infinite multiplier are ordered by their mean.

    Returns
    -------
    Probability
        Its upper bound is a valid p-value.

    Examples
    --------
    >>> from ergmlab import Poisson
    >>> round(exact_pvalue(Poisson("4/3"), [0, 1, 2, 5, 3, 1, 2, 4, 0, 3], Fraction(4, 3), "greater").value, 10)
    0.1143916558
    """
    (side,) = sampling_laws(law, len(values), h0, to_choice(alternative, "alternative", ("greater", "less")), statistic)
    terms = tuple((side.sign * (value - side.h0), count) for value, count in Counter(values).items())
    total = Fraction(sum(h * count for h, count in terms))
    if side.statistic == "mean" or total == 0:
        tail = side.beyond(total / side.n, _GOAL, inclusive=True)
    elif min(terms)[0] < 0 < max(terms)[0]:
        tail = side.beyond(Root(terms), _GOAL, inclusive=True)
    else:
        tail = _at_infinity(side, total)
    return to_probability([tail], f"Exact p-value of the {statistic} ({alternative})")


def _at_infinity(side: SamplingLaw, total: Fraction) -> Tail:
    """Return the p-value of a sample whose h have one sign, and this total."""

    def one_signed(atoms: Atoms, goal: Goal) -> Tail:
        return total_tail(side.n, abs(total), atoms.only(atoms.floats >= 0), goal, inclusive=total > 0)

    if total > 0:
        return side.over_law(one_signed, _GOAL)
    less_extreme = replace(side, sign=-side.sign).over_law(one_signed, _GOAL)
    with ctx.workprec(PRECISION):
        return replace(less_extreme, chance=1 - less_extreme.chance)
