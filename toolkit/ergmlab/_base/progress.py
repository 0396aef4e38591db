"""Progress of long work. The library reports it here; the command line chooses how to draw it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("progress_display", default=None)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a task of `total` steps (None if unknown). The block gets a function to call with each number done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda _steps: None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send the tasks opened in this block to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
