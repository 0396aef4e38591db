"""What the comparison of two sides at one point can show."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

from ergmlab.checking.evaluation.values import Value, size

_ALL_DIGITS = 10**6


@dataclass(frozen=True)
class Outcome:
    """The sides are "equal" to the digits asked, "different", only "close", or the point gave "nothing".

    "undefined" means that neither side has a value. A divergent side's value is None.
    """

    kind: Literal["equal", "different", "close", "nothing", "undefined"]
    values: tuple[Value | None, Value | None] = (None, None)
    digits: int = 0
    reason: str = ""
    is_exact: bool = False
    """The sides are known to be exactly equal."""
    looks_different: bool = False
    """The sides seemed to differ, and that was neither confirmed nor ruled out."""
    timed_out: bool = False

    @property
    def is_decided(self) -> bool:
        return self.kind in ("equal", "different")


def shared_digits(left: Value, right: Value) -> int:
    """Return the number of significant digits on which two finite values surely agree."""
    gap = size(left - right)
    if gap == 0:
        return _ALL_DIGITS
    ratio = gap / size(left).max(size(right))
    if not ratio.is_finite():
        return 0
    return max(0, math.floor(min(-float(ratio.upper().log()) / math.log(10), _ALL_DIGITS)))


def agree(left: Value, right: Value, digits: int) -> bool:
    """Tell whether two values share so many digits, or are the same infinity."""
    if isinstance(left, float) or isinstance(right, float):
        return type(left) is type(right) and left == right
    return shared_digits(left, right) >= digits
