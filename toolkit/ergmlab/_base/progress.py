"""Progress of long work, with the time left.

Code opens a `task` and says how many steps it has done, which costs next to nothing. One background thread looks at the
open tasks a few times a second, and draws those that have lasted. So quick work shows nothing, and work that sits in a
compiled loop still shows its clock. Setting the variable ERGMLAB_PROGRESS to 0 silences all of it.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeAlias

from ergmlab._base.displays import Display, Line, interactive_display
from ergmlab._base.wording import duration

Advance: TypeAlias = Callable[[int], None]

_FRAME_SECONDS = 0.2
_IDLE_FRAMES = 25  # the thread outlives a pause between calls, so that a loop of small calls starts it once
_SETTLED_SECONDS = 1.0  # an inner task that is younger than this would only flicker


@dataclass(eq=False)
class _Task:
    description: str
    total: int | None
    done: int = 0
    started: float = field(default_factory=time.monotonic)
    inner: list[_Task] = field(default_factory=list)

    def advance(self, steps: int) -> None:
        self.done += steps

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def lines(self) -> list[Line]:
        """Describe this task, and below it the oldest of those inside it."""
        oldest = self.inner[:1]
        below = oldest[0].lines() if oldest and oldest[0].seconds > _SETTLED_SECONDS else []
        if below and not self.done and self.total == 1:
            # The inner task is the whole of this one, and knows more.
            return [below[0]._replace(description=self.description), *below[1:]]
        return [self._line(), *below]

    def _line(self) -> Line:
        elapsed = duration(self.seconds)
        if not self.total:
            return Line(self.description, None, f"{self.done:,} done, {elapsed}" if self.done else elapsed)
        share = min(1.0, self.done / self.total)
        if not share:
            return Line(self.description, share, f"0 of {self.total:,}, {elapsed}")
        left = duration(self.seconds * (1 - share) / share)
        return Line(self.description, share, f"{share:.1%}, {elapsed}, about {left} left")


class _Painter:
    """Draws each outermost task on its display, from one thread that ends when it has long had nothing to do."""

    def __init__(self) -> None:
        self._displays: dict[_Task, Display] = {}
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    @contextmanager
    def showing(self, task: _Task, display: Display) -> Iterator[None]:
        try:
            with self._lock:
                self._displays[task] = display
                if self._thread is None:
                    self._start()
            yield
        finally:
            with self._lock:
                self._displays.pop(task, None)
                display.clear()

    def _start(self) -> None:
        thread = threading.Thread(target=self._paint, name="ergmlab progress", daemon=True)
        with suppress(RuntimeError):  # the system allows no more threads, and the work matters more
            thread.start()
            self._thread = thread

    def _paint(self) -> None:
        idle_frames = 0
        while True:
            time.sleep(_FRAME_SECONDS)
            with self._lock:
                idle_frames = 0 if self._displays else idle_frames + 1
                if idle_frames > _IDLE_FRAMES:
                    self._thread = None
                    return
                # Users' threads may each have a task open. They share one screen, which the oldest gets.
                for task, display in list(self._displays.items())[:1]:
                    if task.seconds > display.quiet_seconds:
                        with suppress(OSError, ValueError):  # the stream was closed
                            display.draw(task.lines())


_painter = _Painter()
_open_task: ContextVar[_Task | None] = ContextVar("open_task", default=None)
_choose_display: ContextVar[Callable[[], Display | None]] = ContextVar("choose_display", default=interactive_display)

if hasattr(os, "register_at_fork"):
    # A forked child has the parent's lock, perhaps held, but not its thread.
    os.register_at_fork(after_in_child=lambda: _Painter.__init__(_painter))


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Advance]:
    """Open a task of `total` steps (None if unknown). The block gets a function to call with each number done."""
    opened = _Task(description, total)
    outer = _open_task.get()
    token = _open_task.set(opened)
    try:
        if outer is not None:
            outer.inner.append(opened)
            try:
                yield opened.advance
            finally:
                outer.inner.remove(opened)
        elif os.environ.get("ERGMLAB_PROGRESS") != "0" and (display := _choose_display.get()()):
            with _painter.showing(opened, display):
                yield opened.advance
        else:
            yield opened.advance
    finally:
        _open_task.reset(token)


@contextmanager
def shown_by(choose_display: Callable[[], Display | None]) -> Iterator[None]:
    """Draw each outermost task of this block on the display that `choose_display` gives."""
    token = _choose_display.set(choose_display)
    try:
        yield
    finally:
        _choose_display.reset(token)
