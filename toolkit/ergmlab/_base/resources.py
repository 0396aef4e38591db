"""Sharing out memory and threads, so that a job that cannot fit is refused and Ctrl-C stops one that has begun.

Only the main thread hears Ctrl-C, and only between calls into compiled code. So long work runs on other threads while
the caller waits, and a stop flag, one byte that compiled loops poll, tells them when the caller has given up. Work
that is started from such a thread shares its flag.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ergmlab._base import progress
from ergmlab._base.machine import free_memory, usable_cores
from ergmlab._base.precision import precision_released
from ergmlab.errors import LimitError

StopFlag: TypeAlias = NDArray[np.uint8]

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")

_ALWAYS_FITS = 1 << 26  # asking the system would cost more than a job of 64 MB does
_DAY = 86_400
_is_single_threaded = ContextVar("is_single_threaded", default=False)
_stop_flag: ContextVar[StopFlag | None] = ContextVar("stop_flag", default=None)


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    """Refuse a job, before it starts, if it needs more memory than the process can get."""
    if n_bytes <= _ALWAYS_FITS:
        return
    available = free_memory()
    if n_bytes > available:
        needed = f"about {n_bytes / 1e9:,.1f} GB" if n_bytes < 1e18 else "more than a billion GB"
        raise LimitError(f"{job} needs {needed}, past the memory limit ({available / 1e9:,.1f} GB free); {advice}")


def require_within_a_day(seconds: float, job: str, advice: str) -> None:
    """Refuse a job, before it starts, if it is estimated to take more than a day."""
    if seconds > _DAY:
        raise LimitError(f"{job} would take about {seconds / _DAY:,.1f} days, past the limit of one day; {advice}")


def n_threads() -> int:
    """Return how many threads to use: ERGMLAB_THREADS if it is set, else the cores open to this process."""
    if _is_single_threaded.get():
        return 1
    setting = os.environ.get("ERGMLAB_THREADS", "")
    return max(1, int(setting)) if setting.isdecimal() else usable_cores()


def memory_on_threads(each: float, n_jobs: int) -> float:
    """Return the bytes that jobs take on all the threads. Counting the cores takes a moment, so small jobs skip it."""
    most = each * min(n_jobs, os.cpu_count() or 1)
    return most if most <= _ALWAYS_FITS else each * min(n_jobs, n_threads())


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this block to its own thread, because its caller shares out the cores."""
    token = _is_single_threaded.set(True)
    try:
        yield
    finally:
        _is_single_threaded.reset(token)


def thread_map(work: Callable[[_Job], _Outcome], jobs: Sequence[_Job], description: str) -> list[_Outcome]:
    """Run jobs that release the GIL across the cores, with progress, and return their outcomes in order."""
    n_workers = min(n_threads(), len(jobs)) if len(jobs) > 1 else 1
    outcomes = []
    with progress.task(description, len(jobs)) as advance:
        if n_workers == 1:
            for job in jobs:
                require_running()
                outcomes.append(work(job))
                advance(1)
            return outcomes
        with _workers(n_workers) as (pool, context):
            for future in [pool.submit(context.copy().run, work, job) for job in jobs]:
                outcomes.append(future.result())
                advance(1)
                require_running()
    return outcomes


def run_interruptibly(work: Callable[[StopFlag], _Outcome]) -> _Outcome:
    """Run work that stays long in compiled code. It must return soon after its flag's one byte becomes 1."""
    shared = _stop_flag.get()
    if shared is not None:
        return work(shared)  # this is already a worker, and another thread listens for Ctrl-C
    with _workers(1) as (pool, context):
        return pool.submit(lambda: context.run(lambda: run_interruptibly(work))).result()


def require_running() -> None:
    """Raise CancelledError on a worker thread whose caller has given up. Long loops call this between steps."""
    stop = _stop_flag.get()
    if stop is not None and stop[0]:
        raise CancelledError


@contextmanager
def _workers(n_workers: int) -> Iterator[tuple[ThreadPoolExecutor, Context]]:
    """Give a pool, and the context to run its jobs in. Leaving the block stops the jobs that remain."""
    context = copy_context()
    own_flag = np.zeros(1, np.uint8)
    if _stop_flag.get() is None:
        context.run(_stop_flag.set, own_flag)
    pool = ThreadPoolExecutor(n_workers)
    with precision_released():
        try:
            yield pool, context
        finally:
            own_flag[0] = 1
            pool.shutdown(cancel_futures=True)
