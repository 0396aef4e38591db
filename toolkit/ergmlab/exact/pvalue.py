"""Exact one-sided p-values under a discrete law."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ergmlab._numerics.arguments import to_choice
from ergmlab._numerics.iid_sum import Goal
from ergmlab._numerics.sum_tail import Tail
from ergmlab.exact.centred_law import Atoms
from ergmlab.exact.mean_tail import total_tail
from ergmlab.exact.multiplier_tail import Root, chance_of_some
from ergmlab.exact.sampling_law import sampling_laws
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
        tail = side.over_law(partial(_at_infinity, side.n, total), _GOAL)
    return to_probability([tail], f"Exact p-value of the {statistic} ({alternative})")


def _at_infinity(n: int, total: Fraction, atoms: Atoms, goal: Goal) -> Tail:
    """Return the p-value of a sample whose h have one sign, and this total."""
    h = atoms.floats
    tail = total_tail(n, total, atoms.only(h >= 0 if total > 0 else h <= 0), goal, inclusive=True)
    return tail if total > 0 else replace(tail, chance=tail.chance + chance_of_some(atoms, n, h > 0, h <= 0))
