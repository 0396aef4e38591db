"""Shared timing for the benchmarks. Import this first: it holds every library to one thread."""

import os
import time
from collections.abc import Callable, Sequence

for variable in ("ERGMLAB_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ[variable] = "1"


def best_time(job: Callable[[], object], *, repeats: int = 5, budget: float = 3.0) -> float:
    """Return the least wall time of up to `repeats` runs, starting no new run after `budget` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, as docs/benchmarks.md holds them."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print()
