"""A time limit on pure Python work, such as SymPy's, that needs no signal and so works on any thread and system."""

from __future__ import annotations

import ctypes
import sys
import threading
from types import FrameType

from mpmath import mp

from ergmlab.errors import LimitError

_RETRY_SECONDS = 0.02
_UNSAFE_FILES = (__file__, "<frozen importlib._bootstrap>")


class TimeLimitReached(LimitError):
    """The block under `time_limit` was stopped."""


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

    def __enter__(self) -> None:
        self._thread, self._caller, self._precision = threading.get_ident(), sys._getframe(1), mp.prec
        threading.Thread(target=self._watch, daemon=True).start()

    def __exit__(self, kind: type[BaseException] | None, *_details: object) -> None:
        with self._firing:
            self._finished.set()
        # A block that swallowed the interruption with a bare `except` went down a wrong path: its result is void too.
        if self._fired and (kind is None or issubclass(kind, self._interruption | Exception)):
            mp.prec = self._precision
            raise TimeLimitReached(f"the time limit of {self._seconds:.3g} s was reached") from None

    def _watch(self) -> None:
        delay = self._seconds
        while not self._finished.wait(delay):
            delay = _RETRY_SECONDS
            with self._firing:
                if not self._finished.is_set() and self._is_safe(sys._current_frames().get(self._thread)):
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
