"""Exact parameters of laws: their checks, and comparisons that work on Fractions and SymPy expressions alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import Exact, Number, is_sympy, to_exact, to_sympy
from ergmlab.errors import InputError


def is_infinite(value: Any) -> bool:
    if isinstance(value, Fraction | int):
        return False
    if is_sympy(value):
        return bool(value.is_infinite and value.is_extended_real)
    return isinstance(value, Real) and abs(value) == math.inf


def to_extended(value: Number, name: str) -> Any:
    """Return an exact number, or a float infinity."""
    return float(value) if is_infinite(value) else to_exact(value, name)


def symbolic(value: Any) -> Any:
    """Return an exact number or an infinity in SymPy."""
    import sympy

    return sympy.S(to_sympy(value))


def tidy(value: Any) -> Exact:
    """Return the result of exact arithmetic as a Fraction if it is rational."""
    return to_exact(value, "the value")


def sign_of(value: Any) -> int | None:
    """Return the sign of an exact number, or None if it depends on symbols."""
    if not is_sympy(value):
        return int(value > 0) - int(value < 0)
    if value.is_extended_positive or value.is_extended_negative:
        return 1 if value.is_extended_positive else -1
    return 0 if value.is_zero or (value.is_number and value.equals(0)) else None


def to_positive(value: Number, name: str) -> Exact:
    exact = to_exact(value, name)
    if sign_of(exact) in (0, -1):
        raise InputError(f"{name} must be positive, got {value}")
    return exact


def to_probability(value: Number, name: str) -> Exact:
    exact = to_exact(value, name)
    if -1 in (sign_of(exact), sign_of(1 - exact)):
        raise InputError(f"{name} must lie between 0 and 1, got {value}")
    return exact


def whole_if_possible(value: Exact) -> Any:
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value


def assign(law: object, **fields: Any) -> None:
    """Store checked parameters in a frozen dataclass."""
    for name, value in fields.items():
        object.__setattr__(law, name, value)


def compare(first: Any, second: Any) -> int | None:
    """Return the sign of first - second, for exact numbers and infinities, or None if it depends on symbols."""
    if is_infinite(first) or is_infinite(second):
        ranks = [float(value) if is_infinite(value) else 0 for value in (first, second)]
        return (ranks[0] > ranks[1]) - (ranks[0] < ranks[1])
    return sign_of(first - second)


def to_interval(low: Number, high: Number) -> tuple[Any, Any]:
    """Return the exact ends of an interval, which may be infinite."""
    ends = to_extended(low, "a"), to_extended(high, "b")
    if compare(*ends) in (0, 1):
        raise InputError(f"the lower end a must be below the upper end b, got a = {low} and b = {high}")
    return ends


def to_floats(values: Any, name: str) -> NDArray[np.float64]:
    try:
        floats = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of real numbers") from None
    if np.isnan(floats).any():
        raise InputError(f"{name} must hold numbers, but it holds NaN")
    return floats


def exact_sum(terms: Sequence[Any]) -> Exact:
    if not any(map(is_sympy, terms)):
        return sum(terms, Fraction(0))
    import sympy

    return sympy.Add(*terms)


def exp(value: Any) -> Any:
    import sympy

    return sympy.exp(value)


def log(value: Any) -> Any:
    import sympy

    return sympy.log(value)
