"""Linear forms and rational numbers as text, for messages about a convex hull."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Context
from fractions import Fraction


def linear_form(coefficients: Sequence[int], names: Sequence[str]) -> str:
    """Write out a sum with at least one term.

    Examples
    --------
    >>> linear_form([2, 0, -1], ["edge", "two-star", "triangle"])
    '2 edge - triangle'
    """
    text = ""
    for coefficient, name in zip(coefficients, names, strict=True):
        if coefficient:
            factor = "" if abs(coefficient) == 1 else f"{number_text(Fraction(abs(coefficient)))} "
            text += f" {'-' if coefficient < 0 else '+'} {factor}{name}"
    return text[3:] if text.startswith(" +") else "-" + text[3:]


def linear_equation(coefficients: Sequence[int], constant: Fraction, names: Sequence[str]) -> str:
    """Write out an equation such as "2 edge - triangle = 1/2"."""
    return f"{linear_form(coefficients, names)} = {number_text(constant)}"


def number_text(value: Fraction) -> str:
    """Write a short rational exactly, and a long one to ten digits."""
    if abs(value.numerator) < 10**15 and value.denominator < 1000:
        return str(value)
    return f"{Context(prec=10).divide(value.numerator, value.denominator):g}"
