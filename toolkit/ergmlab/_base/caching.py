"""A `cached_property` with no lock.

On Python 3.11 the standard one keeps a lock, shared by all instances, while it computes. A thread that has that lock
and waits for the precision would deadlock with one that holds the precision and reads the property. Python 3.12 dropped
the lock; as there, two threads may both compute a value.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """A property that is computed on first use, and then kept in the instance."""

        def __init__(self, func: Callable[[Any], Any]) -> None:
            super().__init__(func)
            self.lock = nullcontext()
