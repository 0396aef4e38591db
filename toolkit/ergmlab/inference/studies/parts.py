"""A long job as independent seeded parts: run by joblib, and kept on disk until the whole is done."""

from __future__ import annotations

import dataclasses
import os
import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from numpy.typing import NDArray

from ergmlab._base import progress
from ergmlab._base.resources import single_threaded
from ergmlab.sampling.jobs import stream_at

Work = Callable[[int, np.random.Generator], NDArray[np.float64]]

QUICK_SECONDS = 1.0
"""A job that ends within this time writes nothing."""
_STALE_SECONDS = 30 * 86_400


class Checkpoints:
    """The finished parts of one job. Losing them costs only time, so a disk that cannot be used is passed over."""

    def __init__(self, description: object) -> None:
        import platformdirs

        root = Path(os.environ.get("ERGMLAB_CACHE") or platformdirs.user_cache_dir("ergmlab"), "studies")
        self.folder = root / f"study-{joblib.hash((version('ergmlab'), _fields(description)))}"
        self._started = time.monotonic()
        self._unsaved: dict[int, NDArray[np.float64]] = {}

    def load(self, part: int) -> NDArray[np.float64] | None:
        try:
            return np.load(self.folder / f"{part}.npy")
        except (OSError, ValueError, EOFError):
            return None

    def save(self, part: int, rows: NDArray[np.float64]) -> None:
        self._unsaved[part] = rows
        if time.monotonic() - self._started >= QUICK_SECONDS:
            self.flush()

    def flush(self) -> None:
        with suppress(OSError):
            while self._unsaved:
                part, rows = self._unsaved.popitem()
                self.folder.mkdir(parents=True, exist_ok=True)
                np.save(draft := self.folder / f"{uuid.uuid4().hex}.npy", rows)
                draft.replace(self.folder / f"{part}.npy")

    def discard(self) -> None:
        """Remove this job's parts, and those of jobs that were abandoned long ago."""
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            for folder in self.folder.parent.glob("study-*"):
                if time.time() - folder.stat().st_mtime > _STALE_SECONDS:
                    shutil.rmtree(folder)


def run_parts(
    parts: Sequence[tuple[Work, int]], entropy: list[int], n_jobs: int, prefer: str, checkpoints: Checkpoints | None
) -> list[NDArray[np.float64]]:
    """Return `work(size, rng)` for each part. A part's stream depends on its position alone, not on who runs it."""
    done = {}
    if checkpoints:
        done = {part: rows for part in range(len(parts)) if (rows := checkpoints.load(part)) is not None}
    waiting = (joblib.delayed(_run)(part, *parts[part], entropy) for part in range(len(parts)) if part not in done)
    with progress.task("Replicates", sum(size for _, size in parts)) as advance:
        advance(sum(map(len, done.values())))
        for part, rows in joblib.Parallel(n_jobs, prefer=prefer, return_as="generator_unordered")(list(waiting)):
            done[part] = rows
            if checkpoints:
                checkpoints.save(part, rows)
            advance(len(rows))
    return [done[part] for part in range(len(parts))]


def _run(part: int, work: Work, size: int, entropy: list[int]) -> tuple[int, NDArray[np.float64]]:
    with single_threaded():
        return part, work(size, stream_at(entropy, part))


def _fields(value: Any) -> Any:
    """Reduce a description to its parameters, since what objects have cached must not change their key."""
    if dataclasses.is_dataclass(value):
        return type(value).__name__, [_fields(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        return _fields(sorted(value.items()))
    if isinstance(value, tuple | list):
        return [_fields(item) for item in value]
    if hasattr(value, "denominator"):
        return f"{value.numerator:x}/{value.denominator:x}"
    return repr(value)
