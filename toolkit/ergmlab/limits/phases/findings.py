"""What a search found, together with what it could not rule out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


class Findings(tuple[_Item, ...]):
    """A tuple of results. Unless its `caveats` are empty, it is not proved that there is nothing more to find."""

    caveats: tuple[str, ...]

    def __new__(cls, items: Iterable[_Item] = (), caveats: Iterable[str] = ()) -> Findings[_Item]:
        found = super().__new__(cls, items)
        found.caveats = tuple(dict.fromkeys(caveats))
        return found

    def __repr__(self) -> str:
        return super().__repr__() + (f", but {'; '.join(self.caveats)}" if self.caveats else "")
