"""The options of one reading, and the notes that it gathers for the user."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from ergmlab._base.arguments import Number, to_choice, to_fraction, to_integer
from ergmlab._base.wording import option, some
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.edge_table import MAX_VERTICES

VerticesLike: TypeAlias = int | Iterable[Hashable]
"""The vertices of an edge list: how many there are, or their labels."""

SYMMETRIZE = ("either", "both", "mean", "sum", "upper", "lower")
THRESHOLDED = "Only weights strictly above"
"""How the note starts that marks a sample as read with a threshold. Notes follow graphs into every selection."""
_LARGEST = Fraction(sys.float_info.max)


def check_size(n_vertices: int, place: str) -> None:
    if n_vertices > MAX_VERTICES:
        raise LimitError(f"{place}: {n_vertices:,} vertices is past the limit of {MAX_VERTICES:,} in a graph")


class Request:
    """Checked options. `error` is the class to raise, which differs between files and objects."""

    def __init__(
        self,
        error: type[InputError],
        n_vertices: Any = None,
        weight: str | int | bool | None = None,
        symmetrize: str | None = None,
        threshold: Number | None = None,
    ) -> None:
        self.error = error
        self.vertex_list: list[Any] | None = None
        if isinstance(n_vertices, Iterable) and not isinstance(n_vertices, str) and getattr(n_vertices, "ndim", True):
            self.vertex_list = [str(label) for label in n_vertices]
            n_vertices = len(self.vertex_list)
            if len(set(self.vertex_list)) < n_vertices:
                raise InputError("the list of vertices given as n_vertices holds a label twice")
        self.n_vertices = None if n_vertices is None else to_integer(n_vertices, "n_vertices", minimum=1)
        check_size(self.n_vertices or 0, "n_vertices")
        self.unweighted = weight is False or str(weight) == "none"
        self.weight = None if weight is None or self.unweighted else "weight" if weight is True else str(weight)
        self.symmetrize = None if symmetrize is None else to_choice(symmetrize, "symmetrize", SYMMETRIZE)
        cut = None if threshold is None else to_fraction(threshold, "threshold")
        self.threshold = None if cut is None else float(max(-_LARGEST, min(cut, _LARGEST)))
        self.vertex_orders: dict[frozenset[Hashable], Sequence[Hashable]] = {}
        self._places: dict[str, dict[str, None]] = {}
        self._tallies: Counter[str] = Counter()

    def note(self, sentence: str, place: str | None = None) -> None:
        """Record a sentence once, with the places where it applies."""
        self._places.setdefault(sentence, {}).update({} if place is None else {os.path.basename(place): None})

    def tally(self, what: str, number: Any) -> None:
        self._tallies[what] += int(number)

    def notes(self) -> list[str]:
        placed = [f"{text} ({some(places)})." if places else f"{text}." for text, places in self._places.items()]
        return placed + [f"{what}: {number:,}." for what, number in self._tallies.items() if number]

    def weight_among(self, names: Sequence[str], place: str) -> str | None:
        """Choose the weight among a graph's numeric attributes or columns. None means that there is none."""
        if self.unweighted:
            return None
        wanted = self.weight or "weight"
        if wanted in names:
            return wanted
        alike = next((name for name in names if name.casefold() == wanted.casefold()), None)
        if alike is None and self.weight is not None:
            known = f"one of {some(map(repr, names), 20)}" if names else "nothing, as the edges carry no named numbers"
            raise self.error(f"{place}: there is no weight called {wanted!r}; set {option('weight')} to {known}")
        return alike
