"""The one loop that repeats a computation at rising precision until its result is good enough."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from ergmlab._base.precision import holds_precision, working_precision

_Value = TypeVar("_Value")


class Unresolved(Exception):
    """The working precision is too low to go on."""


class Refined(NamedTuple, Generic[_Value]):
    """The last value computed, whether it was good enough, and the precision that it was computed at."""

    value: _Value
    is_settled: bool
    bits: int


@holds_precision
def refine(
    compute: Callable[[], _Value],
    precisions: Iterable[int],
    *,
    until: Callable[[_Value], object] = lambda value: value is not None,
    retry_on: type[Exception] | tuple[type[Exception], ...] = Unresolved,
) -> Refined[_Value]:
    """Run `compute` at each of the `precisions` in turn, and stop at the first value for which `until` holds.

    `until` runs at the same precision. `precisions` is read one step at a time, so a generator can choose each step
    from what the last one found. An exception in `retry_on` leads to the next precision, or is raised at the last.

    Examples
    --------
    >>> from flint import arb
    >>> found = refine(lambda: (1 + arb(10) ** -30).log(), doubling(64), until=lambda ball: ball > 0)
    >>> found.is_settled, found.bits
    (True, 128)
    """
    last: Refined[_Value] | Exception | None = None
    for bits in precisions:
        try:
            with working_precision(bits):
                value = compute()
                last = Refined(value, bool(until(value)), bits)
        except retry_on as error:
            last = error
            continue
        if last.is_settled:
            break
    if not isinstance(last, Refined):
        raise last or Unresolved("there is no precision to try")
    return last


def doubling(start: int, limit: float = math.inf, *, factor: int = 2) -> Iterator[int]:
    """Yield start, start * factor, and so on, while they are at most `limit`."""
    while start <= limit:
        yield start
        start *= factor
