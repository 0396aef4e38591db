"""Ctrl-C and SIGTERM stop a command within two seconds, and leave nothing behind.

Either signal raises KeyboardInterrupt in the main thread, so that every ``with`` block tidies up after itself. But
Python runs a handler only between calls into compiled code, and one matrix product can take a minute. So a second
thread learns of the signal through a socket, gives the main thread a moment, and then tidies up and ends the process.
"""

from __future__ import annotations

import os
import shutil
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from ergmlab._base.whole_files import draft_folders

_GRACE_SECONDS = 1.2
_SHOW_CURSOR = "\x1b[?25h"  # a progress bar hides it
_WORDS = {signal.SIGINT: "interrupted.", signal.SIGTERM: "terminated."}


class Signals:
    """The signal that stopped the command. Ctrl-C is assumed until another is heard."""

    def __init__(self) -> None:
        self.number = signal.SIGINT
        self.was_heard = False

    @property
    def word(self) -> str:
        return _WORDS[self.number]

    @property
    def exit_status(self) -> int:
        """The shell's convention for a process that a signal ended."""
        return 128 + self.number

    def interrupt(self, number: int, _frame: FrameType | None) -> None:
        self.number = signal.Signals(number)
        self.was_heard = True
        raise KeyboardInterrupt


@contextmanager
def stopped_by_signals(signals: Signals) -> Iterator[None]:
    """Let Ctrl-C and SIGTERM stop the block, by force if it does not end soon."""
    if threading.current_thread() is not threading.main_thread():
        yield  # only the main thread may handle signals
        return
    # A shell tells a background job to ignore Ctrl-C, and that stands.
    handled = [number for number in _WORDS if signal.getsignal(number) is not signal.SIG_IGN]
    finished = threading.Event()
    listening, telling = socket.socketpair()
    telling.setblocking(False)
    threading.Thread(target=_watch, args=(listening, signals, finished), daemon=True).start()
    earlier_socket = signal.set_wakeup_fd(telling.fileno(), warn_on_full_buffer=False)
    earlier_handlers = {number: signal.signal(number, signals.interrupt) for number in handled}
    try:
        yield
    finally:
        if signals.was_heard:
            _kill_workers()
        finished.set()
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(earlier_socket)
        telling.close()


def _watch(listening: socket.socket, signals: Signals, finished: threading.Event) -> None:
    with listening:
        while heard := listening.recv(1):
            if heard[0] in _WORDS and not finished.wait(_GRACE_SECONDS):
                signals.number = signal.Signals(heard[0])
                _end_now(signals)


def _end_now(signals: Signals) -> None:
    try:
        _kill_workers()
        for folder in list(draft_folders):
            shutil.rmtree(folder, ignore_errors=True)
        opening = f"{_SHOW_CURSOR}\n" if os.isatty(2) else ""
        os.write(2, f"{opening}ergmlab: {signals.word}\n".encode())
    finally:
        os._exit(signals.exit_status)


def _kill_workers() -> None:
    """End a study's worker processes. Python's resource trackers are left to free what they hold, and then exit."""
    if "multiprocessing" not in sys.modules:
        return
    import multiprocessing

    for worker in multiprocessing.active_children():
        with suppress(OSError):
            os.kill(worker.pid, signal.SIGTERM)  # type: ignore[arg-type]
