"""Where progress is drawn: bars in a terminal or a notebook, or an occasional line in a log."""

from __future__ import annotations

import html
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextvars import copy_context
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from rich.live import Live


class Line(NamedTuple):
    """One task as it is shown. `share` is the part that is done, if the whole is known."""

    description: str
    share: float | None
    status: str

    def __str__(self) -> str:
        return f"{self.description}: {self.status}"


class Display(ABC):
    """The place of one outermost task. It takes no room until it is first drawn."""

    quiet_seconds = 1.0
    """Work that ends sooner shows nothing."""

    @abstractmethod
    def draw(self, lines: Sequence[Line]) -> None:
        """Show the task and those inside it, in place of what was shown before."""

    @abstractmethod
    def clear(self) -> None:
        """Take away what was drawn, if that can be done."""


class TerminalBars(Display):
    def __init__(self) -> None:
        self._live: Live | None = None

    def draw(self, lines: Sequence[Line]) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        if self._live is None:
            console = Console(stderr=True)
            self._live = Live(console=console, transient=True, auto_refresh=False, redirect_stdout=False)
            self._live.start()
        bars = Table.grid(padding=(0, 2))
        for line in lines:
            bar = ProgressBar(total=None if line.share is None else 1, completed=line.share or 0, width=20)
            bars.add_row(bar, Text(str(line)))
        self._live.update(bars, refresh=True)

    def clear(self) -> None:
        if self._live is not None:
            self._live.stop()


class NotebookBars(Display):
    """Plain HTML that is updated in place, so that no widget extension is needed."""

    quiet_seconds = 2.0

    def __init__(self) -> None:
        self._cell = copy_context()  # the kernel knows from the context which cell an output belongs to
        self._output: Any = None

    def draw(self, lines: Sequence[Line]) -> None:
        from IPython.display import display

        shown = {"text/plain": "\n".join(map(str, lines)), "text/html": "".join(map(_html_bar, lines))}
        if self._output is None:
            self._output = self._cell.run(display, shown, raw=True, display_id=True)
        else:
            self._cell.run(self._output.update, shown, raw=True)

    def clear(self) -> None:
        if self._output is not None:
            self._output.update({"text/plain": ""}, raw=True)


class LogLines(Display):
    quiet_seconds = 5.0

    def __init__(self) -> None:
        self._next_line = 0.0

    def draw(self, lines: Sequence[Line]) -> None:
        if time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + self.quiet_seconds
            print("; ".join(map(str, lines)), file=sys.stderr, flush=True)

    def clear(self) -> None:
        """Leave the lines: a log keeps them."""


def interactive_display() -> Display | None:
    """Return bars if someone is watching. A script whose output is captured, and a worker process, get none."""
    multiprocessing = sys.modules.get("multiprocessing")
    if hasattr(multiprocessing, "parent_process") and multiprocessing.parent_process() is not None:  # type: ignore[union-attr]
        return None
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    if get_ipython is not None and hasattr(get_ipython(), "kernel"):
        return NotebookBars()
    return TerminalBars() if _is_terminal(sys.stderr) else None


def command_display() -> Display:
    """Return the command line's display: a batch job's log should show that it is alive too."""
    return TerminalBars() if _is_terminal(sys.stderr) else LogLines()


def _is_terminal(stream: Any) -> bool:
    try:
        return bool(stream.isatty())
    except (AttributeError, ValueError):  # there is no stream, or it is closed
        return False


def _html_bar(line: Line) -> str:
    value = "" if line.share is None else f' value="{line.share:.4f}"'
    return f"<div><progress{value}></progress> {html.escape(str(line))}</div>"
