"""How every hot loop is compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile with numba, releasing the GIL, and keep the result on disk if any of numba's folders can be written."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # both the installation and the home folder are read-only
            return njit(nogil=True, **options)(function)

    return compiled
