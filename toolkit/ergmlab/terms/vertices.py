"""The vertices that a model lives on: how many there are, and what is known about each."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from hashlib import sha256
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
    graph_data : mapping, optional
        Attributes of the graph as a whole: single values, or matrices with an entry for each pair.
    """

    n: int
    data: Mapping[str, NDArray[Any]]
    graph_data: Mapping[str, Any]

    def __init__(
        self, n: Number, data: Mapping[str, ArrayLike] | None = None, graph_data: Mapping[str, Any] | None = None
    ) -> None:
        size = to_vertex_count(n)
        columns = {name: np.array(values) for name, values in (data or {}).items()}
        for name, column in columns.items():
            if column.shape != (size,):
                raise InputError(f"the attribute {name!r} needs one value for each of {size:,} vertices")
            column.flags.writeable = False
        object.__setattr__(self, "n", size)
        object.__setattr__(self, "data", columns)
        object.__setattr__(self, "graph_data", dict(graph_data or {}))

    @classmethod
    def of(cls, graphs: GraphSample, position: int = 0, *, only: Collection[str] | None = None) -> Vertices:
        """Return the vertices of one graph of a sample, with all attributes or `only` some."""
        data, graph_data = graphs.vertex_data[position], graphs.graph_data[position]
        return cls(int(graphs.n_vertices[position]), _among(data, only), _among(graph_data, only))

    def with_only(self, attributes: Collection[str] | None) -> Vertices:
        """Return the same vertices with only these attributes. None keeps all."""
        return Vertices(self.n, _among(self.data, attributes), _among(self.graph_data, attributes))

    @property
    def has_attributes(self) -> bool:
        return bool(self.data or self.graph_data)

    def __getitem__(self, attribute: str) -> NDArray[Any]:
        if attribute not in self.data:
            raise InputError(f"the vertices have no attribute {attribute!r}; they have {some(self.data) or 'none'}")
        return self.data[attribute]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vertices) and self._contents == other._contents

    def __hash__(self) -> int:
        return hash(self._contents)

    def __repr__(self) -> str:
        names = ", ".join(map(str, [*self.data, *self.graph_data]))
        return f"Vertices({self.n}, with {names})" if names else f"Vertices({self.n})"

    @cached_property
    def _contents(self) -> tuple[object, ...]:
        # As text, a missing value equals itself, which NaN does not.
        of_vertices = frozenset((name, repr(column.tolist())) for name, column in self.data.items())
        return self.n, of_vertices, frozenset((name, digest(value)) for name, value in self.graph_data.items())


def _among(attributes: Mapping[str, Any], names: Collection[str] | None) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if names is None or name in names}


def digest(value: Any) -> str:
    """Return a text that is the same for equal single values, or for equal matrices, dense or sparse."""
    if not np.ndim(value):
        return repr(value)
    arrays = [*value.nonzero(), value.data] if hasattr(value, "tocsr") else [value]
    return sha256(b"".join(np.asarray(array, float).tobytes() for array in arrays)).hexdigest()


def to_vertex_count(value: Number) -> int:
    """Check a user's `n_vertices`."""
    n_vertices = to_integer(value, "n_vertices", minimum=1)
    if n_vertices > MAX_VERTICES:
        raise LimitError(f"n_vertices={n_vertices} is past the limit of {MAX_VERTICES:,} vertices in a graph")
    return n_vertices
