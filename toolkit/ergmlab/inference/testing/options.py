"""The options of a test, checked once for the tests and for studies of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

from ergmlab._base.arguments import to_choice
from ergmlab.errors import InputError
from ergmlab.inference.testing.calibration import Alternative, Statistic
from ergmlab.terms.term import Term, names_of

DRAWN_METHODS = ("auto", "exact", "monte-carlo", "chi-square")
"""For a null that can be drawn from, and for two samples."""
MEAN_ONLY_METHODS = ("auto", "bootstrap", "bound", "chi-square")


def checked_options(
    terms: Sequence[Term], statistic: str, alternative: str, method: str, methods: Sequence[str]
) -> tuple[Statistic, Alternative, str]:
    """Return the statistic, the alternative and the method, if they go with each other and with the terms."""
    chosen_statistic: Statistic = to_choice(statistic, "statistic", get_args(Statistic))
    chosen_alternative: Alternative = to_choice(alternative, "alternative", get_args(Alternative))
    method = to_choice(method, "for this test and null, method", methods)
    if alternative != "two-sided" and len(names_of(terms)) > 1:
        raise InputError(
            f"a test of several motifs has no direction, so alternative must be 'two-sided', got {alternative!r}; "
            "for a one-sided test use motif="
        )
    if alternative != "two-sided" and method == "chi-square":
        raise InputError(f"method='chi-square' has no direction, so it does not go with alternative={alternative!r}")
    return chosen_statistic, chosen_alternative, method
