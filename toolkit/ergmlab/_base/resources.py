"""The machine's memory and cores."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from ergmlab._base import progress
from ergmlab.errors import LimitError

_Job = TypeVar("_Job")
_Outcome = TypeVar("_Outcome")

_ALWAYS_FITS = 1 << 26
_alone = ContextVar("single_threaded", default=False)


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    """Refuse a job, before it starts, if it needs more memory than the machine has free."""
    if n_bytes <= _ALWAYS_FITS:
        return
    import psutil

    available = psutil.virtual_memory().available
    if n_bytes > available:
        needed = f"about {n_bytes / 1e9:,.1f} GB" if n_bytes < 1e18 else "more than a billion GB"
        raise LimitError(f"{job} needs {needed}, past the memory limit ({available / 1e9:,.1f} GB free); {advice}")


def n_threads() -> int:
    """Return how many threads to use: ERGMLAB_THREADS if it is set, else the cores open to this process."""
    if _alone.get():
        return 1
    setting = os.environ.get("ERGMLAB_THREADS", "")
    if setting.isdecimal():
        return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this block to its own thread, because its caller shares out the cores."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def thread_map(work: Callable[[_Job], _Outcome], jobs: Sequence[_Job], description: str) -> list[_Outcome]:
    """Run jobs that release the GIL across the cores, in order and with progress. Ctrl-C acts between jobs."""
    outcomes = []
    workers = min(n_threads(), len(jobs))
    pool = ThreadPoolExecutor(workers) if workers > 1 else None
    try:
        with progress.task(description, len(jobs)) as advance:
            for outcome in pool.map(work, jobs) if pool else map(work, jobs):
                outcomes.append(outcome)
                advance(1)
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return outcomes
