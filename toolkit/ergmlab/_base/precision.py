"""The one way to set the working precision, which makes it safe for threads.

flint and mpmath each keep one precision for the whole process, and SymPy sets mpmath's whenever it evaluates a number.
So such work takes turns: a thread *holds the precision* from its outermost scope's start to its end. That scope starts
both libraries from 53 bits, whatever the user has set, and puts the user's settings back on the way out.

- `working_precision` and `mpmath_precision` scope a block.
- `holds_precision` marks a function, as a rule a public one, that computes with balls, mpmath or SymPy.
- `precision_released` surrounds every wait for worker threads, which may need a turn of their own.

flint and mpmath are imported on first use, because counting and reading graphs need neither.
"""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")

_DEFAULTS = (53, 53)  # the bits of a float, with which both libraries start


class _Turn(threading.local):
    """What the calling thread knows of its turn."""

    users_bits: tuple[int, int] | None = None
    """flint's and mpmath's precision from before the turn, or None if the thread does not hold the precision."""


_lock = threading.RLock()
_turn = _Turn()


def is_holding_precision() -> bool:
    """Tell whether the calling thread holds the precision."""
    return _turn.users_bits is not None


def working_precision(bits: int) -> AbstractContextManager[None]:
    """Return a context in which balls have `bits` bits.

    Examples
    --------
    >>> from flint import arb
    >>> with working_precision(100):
    ...     print(arb(2).sqrt().str(25, radius=False))
    1.414213562373095048801689
    """
    if _turn.users_bits is None:
        return _turn_at((bits, _DEFAULTS[1]))
    scope: AbstractContextManager[None] = _contexts()[0].workprec(bits)
    return scope


@contextmanager
def mpmath_precision(bits: int) -> Iterator[None]:
    """Give mpmath's numbers `bits` bits in this block. `balls.bits_for` turns digits into bits."""
    with precision_held(), _contexts()[1].workprec(bits):
        yield


def precision_held() -> AbstractContextManager[None]:
    """Return a context that holds the precision, and leaves it as it is if the thread holds it already."""
    return _turn_at(_DEFAULTS) if _turn.users_bits is None else nullcontext()


def holds_precision(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
    """Hold the precision throughout each call of a function. It must not be a generator."""

    @functools.wraps(function)
    def holding(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Returned:
        if _turn.users_bits is not None:
            return function(*args, **kwargs)
        # This is `_turn_at` written out: it is quicker, and leaves Ctrl-C no gap in which to skip the release.
        flint_context, mpmath_context = _contexts()
        with _lock:
            users_bits = flint_context.prec, mpmath_context.prec
            try:
                _turn.users_bits = users_bits
                if users_bits != _DEFAULTS:
                    set_bits(_DEFAULTS)
                return function(*args, **kwargs)
            finally:
                _turn.users_bits = None
                if (flint_context.prec, mpmath_context.prec) != users_bits:
                    set_bits(users_bits)

    return holding


@contextmanager
def precision_released() -> Iterator[None]:
    """Let other threads have the precision during this block, if the calling thread holds it."""
    users_bits = _turn.users_bits
    if users_bits is None:
        yield
        return
    own_bits = current_bits()
    set_bits(users_bits)
    try:
        _turn.users_bits = None
        _lock.release()
        yield
    finally:
        try:
            _lock.acquire()
        except BaseException:  # The scopes around this one must find the lock held, even after Ctrl-C.
            if not _lock._is_owned():  # type: ignore[attr-defined]
                _lock.acquire()
            raise
        finally:
            _turn.users_bits = users_bits
            set_bits(own_bits)


def callers_precision() -> AbstractContextManager[None]:
    """Return a context that holds the precision, and keeps flint's as the caller, or the user, has set it."""
    return _turn_at(None) if _turn.users_bits is None else nullcontext()


@contextmanager
def _turn_at(bits: tuple[int, int] | None) -> Iterator[None]:
    """Hold the precision, starting from these bits, or from flint's present ones."""
    _contexts()  # An import may wait for another thread, so it comes before the lock.
    with _lock:
        users_bits = current_bits()
        try:
            _turn.users_bits = users_bits
            set_bits(bits or (users_bits[0], _DEFAULTS[1]))
            yield
        finally:
            _turn.users_bits = None
            set_bits(users_bits)


def _renew_lock() -> None:
    """A forked process has only the thread that forked, so another's turn would never end there."""
    global _lock
    if not is_holding_precision():
        _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


@functools.cache
def _contexts() -> tuple[Any, Any]:
    import flint
    import mpmath

    return flint.ctx, mpmath.mp


def current_bits() -> tuple[int, int]:
    """Return flint's precision and mpmath's."""
    flint_context, mpmath_context = _contexts()
    return flint_context.prec, mpmath_context.prec


def set_bits(bits: tuple[int, int]) -> None:
    """Put back what `current_bits` returned. The calling thread holds the precision."""
    flint_context, mpmath_context = _contexts()
    flint_context.prec = bits[0]
    if mpmath_context.prec != bits[1]:  # setting it is slow, and seldom needed
        mpmath_context.prec = bits[1]
