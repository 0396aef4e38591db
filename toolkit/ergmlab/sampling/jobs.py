"""Jobs for the cores: each has its own random stream, and Ctrl-C stops them in the middle of a kernel.

Only the main thread hears Ctrl-C, and only while it runs Python. So it hands all but the shortest work to another
thread and waits. When interrupted it raises a flag, one byte that the kernels poll.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from contextvars import copy_context
from dataclasses import dataclass
from threading import Thread
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.precision import precision_released
from ergmlab._base.resources import thread_map
from ergmlab.errors import LimitError

_Outcome = TypeVar("_Outcome")

WORTH_A_THREAD = 0.01
"""Seconds of work below which starting a thread would be noticed."""
_MAX_SECONDS = 86_400
_SECONDS_TO_STOP = 0.5


@dataclass(frozen=True)
class Job:
    """The job's number, its generator, and the byte that a kernel polls to learn that it must stop."""

    index: int
    rng: np.random.Generator
    stop: NDArray[np.uint8]

    def keys(self, size: int) -> NDArray[np.uint64]:
        """Return starting counters for the kernels' generator."""
        return self.rng.bit_generator.random_raw(size)

    def require_running(self) -> None:
        """End a job that was told to stop. Call this after a kernel, whose output is then unfinished."""
        if self.stop[0]:
            raise CancelledError


def run_jobs(
    work: Callable[[Job], _Outcome], n_jobs: int, rng: np.random.Generator, seconds: float, description: str
) -> list[_Outcome]:
    """Run jobs that take about `seconds` in all. Their streams do not depend on the number of threads."""
    if seconds > _MAX_SECONDS:
        raise LimitError(
            f"{description.lower()} would take about {seconds / _MAX_SECONDS:,.1f} days, past the limit of one day; "
            "use fewer draws, fewer vertices or smaller motifs"
        )
    entropy = draw_entropy(rng)

    def run_all(stop: NDArray[np.uint8]) -> list[_Outcome]:
        def run(index: int) -> _Outcome:
            job = Job(index, stream_at(entropy, index), stop)
            job.require_running()
            return work(job)

        if seconds < WORTH_A_THREAD:
            return [run(index) for index in range(n_jobs)]
        return thread_map(run, range(n_jobs), description)

    return run_stoppably(run_all, seconds)


def run_stoppably(work: Callable[[NDArray[np.uint8]], _Outcome], seconds: float) -> _Outcome:
    """Run work of about `seconds`, and pass it the flag that Ctrl-C raises."""
    stop = np.zeros(1, np.uint8)
    if seconds < WORTH_A_THREAD:
        return work(stop)
    outcome: Future[_Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(stop))
        except BaseException as error:  # the waiting thread raises it
            outcome.set_exception(error)

    with precision_released():
        try:
            Thread(target=copy_context().run, args=(run,), daemon=True).start()
            return outcome.result()
        finally:
            stop[0] = 1
            # A compilation or a library's loop cannot poll the flag. The user need not wait for it to end.
            wait([outcome], _SECONDS_TO_STOP)


def draw_entropy(rng: np.random.Generator) -> list[int]:
    """Return the seed of a family of streams."""
    return rng.integers(1 << 63, size=2).tolist()


def stream_at(entropy: list[int], index: int) -> np.random.Generator:
    """Return one stream of a family. It depends on its position alone, not on who runs it."""
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(index,)))


def shares(total: int, size: int) -> list[int]:
    """Split a total into parts of `size` and a remainder."""
    return [min(size, total - start) for start in range(0, total, size)]
