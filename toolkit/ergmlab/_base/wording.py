"""Phrases that many messages share."""

from __future__ import annotations

from collections.abc import Iterable


def option(name: str, value: str | None = None) -> str:
    """Spell an option for users of the library and of the command line at once."""
    flag = "--" + name.replace("_", "-")
    return f"{name}= ({flag})" if value is None else f'{name}="{value}" ({flag} {value})'


def some(items: Iterable[object], most: int = 3) -> str:
    """List the first few items, and say how many are left."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def duration(seconds: float) -> str:
    """Spell a length of time in the largest unit of which it holds two."""
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s"
