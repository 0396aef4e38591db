"""Limits on the time of pure Python work, such as SymPy's, that need no signal and so work on any thread and system.

A watcher thread sleeps until the time is up, and then asks the interpreter to raise an exception in the working thread.
The block holds the precision, so waiting for another thread's turn does not count against it.
"""

from __future__ import annotations

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from types import FrameType

from ergmlab._base import precision
from ergmlab.errors import LimitError

_RETRY_SECONDS = 0.02  # between tries to stop a block that is at an unsafe place, or has swallowed the interruption
_UNSAFE_FILES = (__file__, "<frozen importlib._bootstrap>")


class TimeLimitReached(LimitError):
    """The block under `time_limit` or `cpu_limit` was stopped."""


class time_limit:
    """Stop the block after `seconds` of wall time, and raise `TimeLimitReached` from the ``with`` statement.

    Inside the block the interruption is a private `BaseException`, so neither ``except Exception`` nor the handler of
    an inner limit catches it. A single call into C code, or an import, is left to finish first.

    Examples
    --------
    >>> try:
    ...     with time_limit(0.01):
    ...         while True:
    ...             pass
    ... except TimeLimitReached as error:
    ...     print(error)
    the time limit of 0.01 s was reached
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = min(seconds, threading.TIMEOUT_MAX)
        self._interruption = type("Interruption", (BaseException,), {})
        self._finished = threading.Event()
        self._firing = threading.Lock()
        self._fired = False

    def _clock(self) -> Callable[[], float]:
        """Return the clock of the calling thread, in a form that the watcher can read."""
        return time.monotonic

    def __enter__(self) -> None:
        self._thread = threading.get_ident()
        self._caller = sys._getframe(1)
        with ExitStack() as stack:
            stack.enter_context(precision.precision_held())
            # Stopped code may not get to undo its own change of precision.
            stack.callback(precision.set_bits, precision.current_bits())
            clock = self._clock()
            threading.Thread(target=self._watch, args=(clock, clock() + self._seconds), daemon=True).start()
            self._cleanup = stack.pop_all()

    def __exit__(self, kind: type[BaseException] | None, *_details: object) -> None:
        try:
            with self._firing:
                self._finished.set()
        finally:
            self._cleanup.close()
        # A block that swallowed the interruption with a bare `except` went down a wrong path: its result is void too.
        if self._fired and (kind is None or issubclass(kind, self._interruption | Exception)):
            raise TimeLimitReached(f"the time limit of {self._seconds:.3g} s was reached") from None

    def _watch(self, clock: Callable[[], float], deadline: float) -> None:
        delay = self._seconds
        while not self._finished.wait(delay):
            with self._firing:
                if self._finished.is_set():
                    return
                remaining = deadline - clock()
                delay = max(remaining, _RETRY_SECONDS)
                if remaining <= 0 and self._is_safe(sys._current_frames().get(self._thread)):
                    self._fired = True
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(self._thread), ctypes.py_object(self._interruption)
                    )

    def _is_safe(self, frame: FrameType | None) -> bool:
        """Tell whether the block can stop here: not half way through an import, or a limit's own bookkeeping."""
        while frame is not None and frame is not self._caller:
            if frame.f_code.co_filename in _UNSAFE_FILES:
                return False
            frame = frame.f_back
        return True


class cpu_limit(time_limit):
    """A `time_limit` on processor time, so that a busy machine gets as much work done in it as an idle one."""

    def _clock(self) -> Callable[[], float]:
        if hasattr(time, "pthread_getcpuclockid"):
            return partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
        return time.process_time  # On Windows and macOS, no thread can read another's clock.
