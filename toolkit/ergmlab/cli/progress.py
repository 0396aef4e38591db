"""Progress on standard error: bars in a terminal, an occasional line elsewhere. Quick work shows nothing."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ergmlab._base.progress import Advance

_QUIET_SECONDS, _LINE_SECONDS, _FRAME_SECONDS = 1.0, 5.0, 0.1


@dataclass
class _Task:
    description: str
    total: int | None
    done: int = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, steps: int) -> None:
        self.done += steps

    def __str__(self) -> str:
        share = f"{self.done / self.total:.0%}" if self.total else f"{self.done:,}"
        return f"{self.description}: {share}, {time.monotonic() - self.started:.0f} s"


class ProgressDisplay:
    """Shows the open tasks from a thread that lives as long as the outermost one."""

    def __init__(self) -> None:
        self._tasks: list[_Task] = []

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[Advance]:
        finished = threading.Event()
        painter = None if self._tasks else threading.Thread(target=self._paint, args=(finished,), daemon=True)
        task = _Task(description, total)
        self._tasks.append(task)
        try:
            if painter:
                painter.start()
            yield task.advance
        finally:
            finished.set()
            if painter:
                painter.join()
            self._tasks.pop()

    def _paint(self, finished: threading.Event) -> None:
        if not sys.stderr.isatty():
            while not finished.wait(_LINE_SECONDS):
                print(self._tasks[0], file=sys.stderr, flush=True)
        elif not finished.wait(_QUIET_SECONDS):
            self._paint_bars(finished)

    def _paint_bars(self, finished: threading.Event) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        with Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as live:
            while not finished.wait(_FRAME_SECONDS):
                bars = Table.grid(padding=(0, 2))
                for task in [task for task in self._tasks if time.monotonic() - task.started > _QUIET_SECONDS]:
                    bars.add_row(ProgressBar(task.total, task.done, width=30), Text(str(task)))
                live.update(bars, refresh=True)
