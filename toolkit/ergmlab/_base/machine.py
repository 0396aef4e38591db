"""The memory and the cores that this process may use, which in a container or a batch job are not the machine's."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_MEMBERSHIP = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")

# For each version of Linux's control groups, by the controller that /proc names: the files of the limit and of the
# use, and the entry of memory.stat for cached files, which count as used but which the kernel gives back on demand.
_MEMORY_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


@cache
def usable_cores() -> int:
    """Return the number of cores, within the process's affinity and its CPU quota."""
    import joblib

    return int(joblib.cpu_count())


def free_memory() -> int:
    """Return the bytes that the process can still take, under the tightest of its limits."""
    import psutil

    return max(0, min([psutil.virtual_memory().available, *_room_under_rlimits(), *_room_in_control_groups()]))


def _room_under_rlimits() -> Iterator[int]:
    """Yield what is left under ``ulimit -v`` and ``ulimit -d``."""
    if sys.platform == "win32":
        return
    import resource

    import psutil

    used = psutil.Process().memory_info()
    for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, getattr(used, "data", 0))):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            yield limit - taken


def _room_in_control_groups() -> Iterator[int]:
    """Yield what is left in the process's control group and in each one above it, since any of them can kill it."""
    if not _MEMBERSHIP.exists():
        return
    for line in _MEMBERSHIP.read_text().splitlines():
        _, controller, path = line.split(":", 2)
        if controller not in _MEMORY_FILES:
            continue
        limit_file, use_file, cache_entry = _MEMORY_FILES[controller]
        group = PurePosixPath(path.lstrip("/"))
        for level in (group, *group.parents):
            folder = _CONTROL_GROUPS / controller / level
            with suppress(OSError, ValueError):  # this level is hidden, or its limit is "max"
                limit = int((folder / limit_file).read_text())
                used = int((folder / use_file).read_text())
                yield limit - used + _statistic(folder, cache_entry)


def _statistic(folder: Path, name: str) -> int:
    """Return an entry of a group's memory.stat, or 0 where the system keeps none."""
    with suppress(OSError, KeyError):
        entries = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        return int(entries[name])
    return 0
