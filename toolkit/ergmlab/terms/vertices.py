"""The vertices that a model lives on: how many there are, and what is known about each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ergmlab._base.arguments import Number, to_integer
from ergmlab._base.caching import cached_property
from ergmlab._base.wording import some
from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.edge_table import MAX_VERTICES

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Vertices:
    """The vertices 0 to n - 1, with their attributes. Two are equal if their contents are.

    Parameters
    ----------
    n : int
    data : mapping from names to arrays, optional
        A value of each attribute for each vertex. The arrays are copied.
    """

    n: int
    data: Mapping[str, NDArray[Any]]

    def __init__(self, n: Number, data: Mapping[str, ArrayLike] | None = None) -> None:
        size = to_vertex_count(n)
        columns = {name: np.array(values) for name, values in (data or {}).items()}
        for name, column in columns.items():
            if column.shape != (size,):
                raise InputError(f"the attribute {name!r} needs one value for each of {size:,} vertices")
            column.flags.writeable = False
        object.__setattr__(self, "n", size)
        object.__setattr__(self, "data", columns)

    @classmethod
    def of(cls, graphs: GraphSample, position: int = 0) -> Vertices:
        """Return the vertices of one graph of a sample."""
        return cls(int(graphs.n_vertices[position]), graphs.vertex_data[position])

    def __getitem__(self, attribute: str) -> NDArray[Any]:
        if attribute not in self.data:
            raise InputError(f"the vertices have no attribute {attribute!r}; they have {some(self.data) or 'none'}")
        return self.data[attribute]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vertices) and self._contents == other._contents

    def __hash__(self) -> int:
        return hash(self._contents)

    def __repr__(self) -> str:
        return f"Vertices({self.n}, with {', '.join(map(str, self.data))})" if self.data else f"Vertices({self.n})"

    @cached_property
    def _contents(self) -> tuple[int, frozenset[tuple[str, str]]]:
        # As text, a missing value equals itself, which NaN does not.
        return self.n, frozenset((name, repr(column.tolist())) for name, column in self.data.items())


def to_vertex_count(value: Number) -> int:
    """Check a user's `n_vertices`."""
    n_vertices = to_integer(value, "n_vertices", minimum=1)
    if n_vertices > MAX_VERTICES:
        raise LimitError(f"n_vertices={n_vertices} is past the limit of {MAX_VERTICES:,} vertices in a graph")
    return n_vertices
