"""The time limit stops any Python loop, and leaves nothing behind."""

import contextlib
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from mpmath import mp

from ergmlab._base.time_limit import TimeLimitReached, cpu_limit, time_limit


def spin(seconds=20.0):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def test_except_exception_does_not_swallow_it():
    reached = []
    with pytest.raises(TimeLimitReached), time_limit(0.02):  # noqa: PT012
        with contextlib.suppress(Exception):
            spin()
        reached.append(True)
    assert not reached


def test_a_block_that_swallows_everything_still_fails():
    with pytest.raises(TimeLimitReached), time_limit(0.02), contextlib.suppress(BaseException):
        spin()


def test_an_outer_limit_passes_the_handler_of_an_inner_one():
    with pytest.raises(TimeLimitReached, match=r"0\.02 s"), time_limit(0.02):  # noqa: SIM117
        with contextlib.suppress(TimeLimitReached), time_limit(30):
            spin()


def test_an_inner_limit_leaves_the_outer_block_running():
    with time_limit(30), pytest.raises(TimeLimitReached, match=r"0\.02 s"), time_limit(0.02):
        spin()


def test_it_works_off_the_main_thread_and_restores_the_precision():
    def work():
        with time_limit(0.02):
            mp.prec = 999
            spin()

    before = mp.prec, signal.getsignal(signal.SIGINT)
    with ThreadPoolExecutor(1) as pool:
        assert isinstance(pool.submit(work).exception(), TimeLimitReached)
    assert (mp.prec, signal.getsignal(signal.SIGINT)) == before


def test_nothing_fires_after_a_block_that_ends_near_its_limit():
    stopped = 0
    for step in range(60):
        try:
            with time_limit(0.001):
                spin(step / 5000)
        except TimeLimitReached:
            stopped += 1
    spin(0.05)
    assert stopped


def test_a_processor_limit_counts_work_and_not_waiting():
    with cpu_limit(0.05):
        for _ in range(15):
            time.sleep(0.01)
    with pytest.raises(TimeLimitReached), cpu_limit(0.02):
        spin()
