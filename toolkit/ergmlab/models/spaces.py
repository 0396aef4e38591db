"""Sample spaces: the graphs among which a model chooses, where that is not all of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from ergmlab._base.arrays import Indices, Integers, Mask
from ergmlab._base.caching import cached_property

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SampleSpace:
    """The graphs that differ from a given one only on the free pairs, and keep its edge count or degrees if asked.

    Two spaces are equal if their fields are. A pair i < j is known by its key, i * n + j.

    Attributes
    ----------
    n : int
    start : array of int
        The keys of the edges of one graph in the space, in rising order.
    keeps : {None, "edges", "degrees"}
    blocks : array of int [n]
    open_blocks : symmetric array of bool [blocks, blocks]
        A pair can be free only if the blocks of its ends are open to each other. A two-mode graph has two blocks, and
        neither is open to itself.
    only : array of int, optional
        If given, the keys of the only pairs that can be free, in rising order: those that were not observed.
    """

    n: int
    start: Integers
    keeps: Literal["edges", "degrees"] | None = None
    blocks: Indices
    open_blocks: Mask
    only: Integers | None = None

    @classmethod
    def around(cls, graphs: GraphSample, position: int = 0) -> SampleSpace:
        """Return the space of all graphs on the vertices of one graph of a sample, which is its start."""
        table = graphs.edges
        n = int(table.n_vertices[position])
        rows = table.rows_of_graph(position)
        start = table.low[rows].astype(np.int64) * n + table.high[rows]
        return cls(n=n, start=start, blocks=np.zeros(n, np.intp), open_blocks=np.ones((1, 1), bool))

    def closing(self, blocks: Indices, open_blocks: Mask) -> SampleSpace:
        """Return the part of this space in which a free pair must also lie between these open blocks."""
        (own, other), joint = np.unique([self.blocks, blocks], axis=1, return_inverse=True)
        are_open = self.open_blocks[np.ix_(own, own)] & open_blocks[np.ix_(other, other)]
        return replace(self, blocks=joint.ravel(), open_blocks=are_open)

    def given_all_but(self, low: Indices, high: Indices) -> SampleSpace:
        """Return the part of this space that agrees with the start except on the pairs low < high."""
        return replace(self, only=np.unique(np.asarray(low, np.int64) * self.n + high))

    def is_free(self, low: Indices, high: Indices) -> Mask:
        """Tell which of the pairs low < high may differ from the start."""
        is_open = self.open_blocks[self.blocks[low], self.blocks[high]]
        return is_open if self.only is None else is_open & np.isin(np.asarray(low, np.int64) * self.n + high, self.only)

    @property
    def start_edges(self) -> tuple[Indices, Indices]:
        """The ends low < high of the edges of the start."""
        return np.divmod(self.start, self.n)

    @cached_property
    def fixed_edges(self) -> tuple[Indices, Indices]:
        """The ends of the edges that every graph of the space has, since their pairs are not free."""
        low, high = self.start_edges
        is_fixed = ~self.is_free(low, high)
        return low[is_fixed], high[is_fixed]

    @cached_property
    def degrees(self) -> Integers:
        """The degrees of the start."""
        return np.bincount(np.concatenate(self.start_edges), minlength=self.n)

    @cached_property
    def n_free_pairs(self) -> int:
        if self.only is not None:
            return int(self.is_free(*np.divmod(self.only, self.n)).sum())
        sizes = np.bincount(self.blocks, minlength=len(self.open_blocks))
        return int(sizes @ self.open_blocks @ sizes - sizes @ self.open_blocks.diagonal()) // 2

    @property
    def has_all_pairs_free(self) -> bool:
        return self.n_free_pairs == self.n * (self.n - 1) // 2

    @property
    def is_exchangeable(self) -> bool:
        """Whether renumbering the vertices of a graph of the space surely gives another."""
        return self.has_all_pairs_free and self.keeps != "degrees"

    @cached_property
    def signature(self) -> tuple[object, ...]:
        """A key that spaces share if they hold the same graphs and differ only in their start."""
        kept = {None: None, "edges": len(self.start), "degrees": self.degrees.tobytes()}[self.keeps]
        arrays = (*self.fixed_edges, self.blocks, self.open_blocks, self.only)
        return self.n, kept, *(None if array is None else array.tobytes() for array in arrays)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SampleSpace):
            return False
        return self.signature == other.signature and np.array_equal(self.start, other.start)

    def __hash__(self) -> int:
        return hash(self.signature)

    def __repr__(self) -> str:
        limits = {None: [], "edges": [f"{len(self.start):,} edges"], "degrees": ["fixed degrees"]}[self.keeps]
        if not self.has_all_pairs_free:
            limits.append(f"{self.n_free_pairs:,} free pairs")
        return f"SampleSpace({', '.join(limits) or 'all graphs'})"
