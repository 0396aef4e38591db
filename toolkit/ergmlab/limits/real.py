"""The type of a number in a result of this layer."""

from typing import TypeAlias

from mpmath import mpf

Real: TypeAlias = float | mpf
"""A float, or an mpf if `digits` was given."""
