"""Motifs: the small graphs whose copies are counted."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import combinations, permutations, product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ergmlab.errors import InputError, LimitError

MAX_MOTIF_VERTICES = 8

Edges: TypeAlias = tuple[tuple[int, int], ...]
MotifLike: TypeAlias = Any
"""What a user may pass for a motif: see `as_motif`."""


@dataclass(frozen=True, repr=False)
class Motif:
    """A simple graph on at most 8 vertices, up to isomorphism. `as_motif` builds one from a name or a graph.

    The vertices are renumbered in a canonical way, by falling degree, so isomorphic motifs are equal.

    Attributes
    ----------
    n_vertices : int
    edges : tuple of pairs
        Sorted pairs (i, j) with 0 <= i < j < n_vertices.

    Examples
    --------
    >>> square = Motif(4, ((0, 1), (1, 2), (2, 3), (3, 0)))
    >>> square.name, square.automorphisms, square.density, square.is_strictly_balanced
    ('C4', 8, Fraction(1, 1), True)
    """

    n_vertices: int
    edges: Edges

    def __post_init__(self) -> None:
        _require_size(self.n_vertices)
        seen = set()
        for i, j in self.edges:
            if i == j:
                raise InputError("a motif is a simple graph, but this one has a loop; remove it")
            if not {i, j} <= set(range(self.n_vertices)):
                raise InputError(f"the motif's edge {i}-{j} is not on the vertices 0 to {self.n_vertices - 1}")
            if (pair := (int(min(i, j)), int(max(i, j)))) in seen:
                raise InputError("a motif is a simple graph, but this one repeats an edge; list each edge once")
            seen.add(pair)
        object.__setattr__(self, "edges", _canonical(self.n_vertices, tuple(sorted(seen))))

    @cached_property
    def name(self) -> str:
        """The usual name, or else the edges as text. `as_motif` reads either."""
        v = self.n_vertices
        if not self.edges:
            return f"empty{v}"
        usual = (*_NAMED, f"star{v - 1}", f"K{v}", f"C{v}", f"P{v}", *(f"K{a},{v - a}" for a in range(2, v // 2 + 1)))
        for name in usual:
            size, edges = _parse(name)
            if (size, len(edges)) == (v, self.n_edges) and Motif(size, edges) == self:
                return name
        isolated = (str(vertex) for vertex, degree in enumerate(self.degrees) if degree == 0)
        return ",".join([*(f"{i}-{j}" for i, j in self.edges), *isolated])

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    @cached_property
    def degrees(self) -> tuple[int, ...]:
        """The degree of each vertex, largest first."""
        return tuple(sum(vertex in edge for edge in self.edges) for vertex in range(self.n_vertices))

    @cached_property
    def symmetries(self) -> NDArray[np.int64]:
        """The automorphisms, one in each row: vertex i goes to ``row[i]``."""
        labels, codes = _relabellings(self.n_vertices, self.edges)
        return labels[codes == codes.max()]

    @property
    def automorphisms(self) -> int:
        """The number of automorphisms, ``|Aut|``."""
        return len(self.symmetries)

    @property
    def density(self) -> Fraction:
        """Edges per vertex."""
        return Fraction(self.n_edges, self.n_vertices)

    @cached_property
    def is_strictly_balanced(self) -> bool:
        """Whether every proper subgraph has fewer edges per vertex."""
        return all(
            sum(i in subset and j in subset for i, j in self.edges) < self.density * size
            for size in range(1, self.n_vertices)
            for subset in combinations(range(self.n_vertices), size)
        )

    @cached_property
    def component(self) -> frozenset[int]:
        """The vertices that vertex 0 can reach."""
        return next(frozenset(part) for part in connected_parts(range(self.n_vertices), self.edges) if 0 in part)

    @property
    def is_connected(self) -> bool:
        return len(self.component) == self.n_vertices

    def max_count(self, n_vertices: int) -> int:
        """Return the number of copies in the complete graph on `n_vertices` vertices."""
        return math.perm(n_vertices, self.n_vertices) // self.automorphisms

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Motif({self.name!r})"


def as_motif(motif: MotifLike) -> Motif:
    """Return the motif that a name, a list of edges or a graph describes.

    Parameters
    ----------
    motif : str, list of pairs, networkx or igraph graph, or Motif
        A name in any letter case: ``edge``, ``triangle``, ``star3`` (3 leaves), ``P4``, ``C4``, ``K4`` (4 vertices
        each), ``K2,3``, ``empty3``, ``paw``, ``diamond``, ``bull``, ``bowtie``, ``house``. Or edges as text,
        ``"0-1,1-2,2-0"``, where a label on its own is an isolated vertex. A graph keeps its isolated vertices.

    Returns
    -------
    Motif

    Examples
    --------
    >>> as_motif("two-star") == as_motif("P3") == as_motif([("a", "b"), ("b", "c")])
    True
    >>> as_motif("0-1,1-2,2-0")
    Motif('triangle')
    """
    if isinstance(motif, Motif):
        return motif
    if isinstance(motif, str):
        return _from_text(motif)
    if hasattr(motif, "is_directed"):
        if motif.is_directed():
            raise InputError("a motif is undirected, but this graph is directed; convert it first")
        if hasattr(motif, "get_edgelist"):
            return Motif(motif.vcount(), motif.get_edgelist())
        return Motif(*_numbered(motif.nodes, motif.edges()))
    try:
        pairs = [(i, j) for i, j in ([pair] if isinstance(pair, str) else pair for pair in motif)]
        size, edges = _numbered((end for pair in pairs for end in pair), pairs)
    except (TypeError, ValueError):
        raise InputError(
            f"a motif is a name such as 'triangle', a list of pairs or a networkx graph, got {motif!r:.60}"
        ) from None
    return Motif(size, edges)


_NAMED = {
    "edge": "0-1",
    "triangle": "0-1,1-2,2-0",
    "paw": "0-1,1-2,2-0,0-3",
    "diamond": "0-1,1-2,2-0,0-3,1-3",
    "bull": "0-1,1-2,2-0,0-3,1-4",
    "bowtie": "0-1,1-2,2-0,0-3,3-4,4-0",
    "house": "0-1,1-2,2-3,3-0,0-4,1-4",
}
_ALIASES = {
    "edges": "edge",
    "triangles": "triangle",
    "twostar": "star2",
    "twopath": "star2",
    "wedge": "star2",
    "cherry": "star2",
    "threestar": "star3",
    "claw": "star3",
    "square": "c4",
    "fourcycle": "c4",
    "pentagon": "c5",
    "hexagon": "c6",
    "tailedtriangle": "paw",
    "butterfly": "bowtie",
}
# A pattern for the name, the vertices that it has beyond the sum of its numbers, and its edges.
_FAMILIES: tuple[tuple[str, int, Callable[..., Iterable[Any]]], ...] = (
    (r"k?star(\d+)|(\d+)stars?", 1, lambda k: ((0, leaf + 1) for leaf in range(k))),
    (r"(?:p|path)(\d+)", 0, lambda k: ((i, i + 1) for i in range(k - 1))),
    (r"(?:c|cycle)(?![012]$)(\d+)|(?![012]c)(\d+)cycles?", 0, lambda k: ((i, (i + 1) % k) for i in range(k))),
    (r"(?:k|clique|complete)(\d+)|(\d+)cliques?", 0, lambda k: combinations(range(k), 2)),
    (r"empty(\d+)", 0, lambda _: ()),
    (r"k(\d+),(\d+)", 0, lambda a, b: product(range(a), range(a, a + b))),
)


@lru_cache(maxsize=1024)
def _from_text(text: str) -> Motif:
    return Motif(*_parse(text))


def _parse(text: str) -> tuple[int, Edges]:
    items = [item.split("-") for item in re.sub(r"\s*-\s*", "-", re.sub("[,;]", " ", text)).split()]
    if "-" in text and all(len(item) <= 2 and all(map(str.isdecimal, item)) for item in items):
        labels = [label for item in items for label in item]
        if all(labels.count(item[0]) == 1 for item in items if len(item) == 1):
            return _numbered(labels, [(item[0], item[1]) for item in items if len(item) == 2])
    name = re.sub(r"[-_\s(){}]", "", re.sub(r"(?<=\d)[-_\s]+(?=\d)", ",", text.lower()))
    name = _ALIASES.get(name, name)
    if name in _NAMED:
        return _parse(_NAMED[name])
    for pattern, extra, edges in _FAMILIES:
        if len(name) < 30 and (match := re.fullmatch(pattern, name)):
            numbers = [int(number) for number in match.groups() if number]
            _require_size(sum(numbers) + extra)
            if all(numbers):
                return sum(numbers) + extra, tuple(edges(*numbers))
    raise InputError(
        f"unknown motif {text[:60]!r}; use {', '.join(_NAMED)}, a name like star2, P4, C4, K4 or K2,3, "
        "or edges like 0-1,1-2,2-0"
    )


def connected_parts(vertices: Iterable[int], pairs: Iterable[tuple[int, ...]]) -> list[set[int]]:
    """Return the vertices of each connected component of a small graph."""
    parts = [{vertex} for vertex in vertices]
    for pair in pairs:
        joined = set(pair).union(*(part for part in parts if not part.isdisjoint(pair)))
        parts = [part for part in parts if part.isdisjoint(pair)] + [joined]
    return parts


def _numbered(labels: Iterable[Hashable], pairs: Iterable[tuple[Hashable, Hashable]]) -> tuple[int, Edges]:
    number = {label: position for position, label in enumerate(dict.fromkeys(labels))}
    return len(number), tuple((number[i], number[j]) for i, j in pairs)


def _require_size(n_vertices: int) -> None:
    if n_vertices < 1:
        raise InputError("a motif needs at least one vertex")
    if n_vertices > MAX_MOTIF_VERTICES:
        raise LimitError(f"this motif has {n_vertices:,} vertices, past the limit of {MAX_MOTIF_VERTICES} in a motif")


@lru_cache(maxsize=1 << 16)
def _canonical(n_vertices: int, edges: Edges) -> Edges:
    labels, codes = _relabellings(n_vertices, edges)
    best = labels[codes.argmax()].tolist()
    return tuple(sorted((min(best[i], best[j]), max(best[i], best[j])) for i, j in edges))


def _relabellings(n_vertices: int, edges: Edges) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return every numbering of the vertices by falling degree, and a code for the set of edges that each gives."""
    ends = np.array(edges, dtype=np.int64).reshape(-1, 2)
    degrees = np.bincount(ends.ravel(), minlength=n_vertices)
    order = np.argsort(-degrees, kind="stable")
    labels = _degree_preserving(tuple(degrees[order].tolist()))[:, np.argsort(order)]
    first, second = labels[:, ends[:, 0]], labels[:, ends[:, 1]]
    return labels, (1 << (62 - 8 * np.minimum(first, second) - np.maximum(first, second))).sum(axis=1)


@cache
def _degree_preserving(degrees: tuple[int, ...]) -> NDArray[np.int64]:
    classes = [[i for i, d in enumerate(degrees) if d == degree] for degree in dict.fromkeys(degrees)]
    return np.array([sum(parts, ()) for parts in product(*map(permutations, classes))])


def as_motifs(motifs: Iterable[MotifLike]) -> tuple[Motif, ...]:
    """Return a list of motifs, checked. A name or a graph on its own is a list of one."""
    if isinstance(motifs, str | Motif) or hasattr(motifs, "is_directed"):
        return (as_motif(motifs),)
    if not isinstance(motifs, Iterable):
        raise InputError(f"motifs must be a list such as ['edge', 'triangle'], got {motifs!r:.60}")
    return tuple(map(as_motif, motifs))


EDGE = as_motif("edge")
TWO_STAR = as_motif("star2")
TRIANGLE = as_motif("triangle")
