"""Rule F3: a pattern of heavy edges along which the weight of a graph outgrows its improbability."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations
from typing import Any

import numpy as np

from ergmlab.graphs.densities.density import density
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.graphs.motifs import Edges, Motif, as_motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.shapes import bipartite_parts
from ergmlab.measures.parameters import compare, is_infinite, sign_of
from ergmlab.models.finiteness.growth import Growth, polynomial

Leading = tuple[int, Any]
"""(k, c) for a quantity that is c n^k (1 + o(1)) as n grows. At a given n, k is 0 and c is exact."""


@dataclass(frozen=True)
class Direction:
    """A graph with weights 1 and -1: its number of edges of each sign, and the homomorphism sums into it."""

    name: str
    edges: dict[int, Leading]
    homomorphisms: Callable[[Motif], Leading]

    def negated(self) -> Direction:
        def homomorphisms(motif: Motif) -> Leading:
            order, count = self.homomorphisms(motif)
            return order, count * (-1) ** motif.n_edges

        edges = {-way: count for way, count in self.edges.items()}
        return Direction(f"{self.name}, negated,", edges, homomorphisms)


def diverging_direction(growth: Growth, n: int | None) -> str | None:
    """Describe a direction that makes Z_n infinite, at `n` or else for all large n, if one is found."""
    for upright in _directions(growth, n):
        for direction in (upright, upright.negated()):
            if set(direction.edges) <= set(growth.open_ways) and (degree := _winning_degree(growth, direction, n)):
                return f"with weight s on {direction.name} the exponent grows like s^{degree} and outgrows the tail"
    return None


def colourings(motif: Motif, n: int) -> int:
    """Return the number of homomorphisms into the complete graph on n vertices."""
    return sum(ways * image.max_count(n) for image, ways in homomorphism_expansion(motif).items())


def _winning_degree(growth: Growth, direction: Direction, n: int | None) -> int | None:
    gains: dict[int, list[Leading]] = {}
    for motif, beta in ((as_motif("edge"), growth.edge), *growth.terms):
        order, count = direction.homomorphisms(motif)
        if count and sign_of(beta) != 0:
            scale = 2 - motif.n_vertices
            part = (order + scale, beta * count) if n is None else (0, beta * count * Fraction(n) ** scale)
            gains.setdefault(motif.n_edges, []).append(part)
    if n is not None:
        gains = {degree: parts for degree, parts in gains.items() if polynomial(parts)}
    degree = max(gains, default=0)
    # Below the top degree, the other edges must be held near 0.
    if not degree or (degree < growth.degree and not _reaches_zero(growth)):
        return None
    order = max(order for order, _ in gains[degree])
    gain = polynomial(gains[degree]).get(order, 0)
    limits = {way: growth.tail_limit(way, degree) for way in direction.edges}
    if sign_of(gain) != 1 or any(map(is_infinite, limits.values())):
        return None
    costs = polynomial((power, count * limits[way]) for way, (power, count) in direction.edges.items())
    beats = all(power < order or (power == order and compare(gain, cost) == 1) for power, cost in costs.items())
    return degree if beats else None


def _reaches_zero(growth: Growth) -> bool:
    """Every built-in law whose hull holds 0 gives at least a power of epsilon to the values within epsilon of it."""
    low, high = growth.law.support
    return growth.law.is_rigorous and compare(low, 0) in (-1, 0) and compare(high, 0) in (0, 1)


def _directions(growth: Growth, n: int | None) -> Iterator[Direction]:
    yield _small("one edge", ((0, 1),), flip=False)
    if n is None:
        yield Direction("every edge", {1: (2, Fraction(1, 2))}, lambda motif: (motif.n_vertices, 1))
    else:
        yield Direction("every edge", {1: (0, math.comb(n, 2))}, lambda motif: (0, colourings(motif, n)))
    yield Direction("the edges at one vertex", {1: (1, 1) if n is None else (0, n - 1)}, partial(_into_star, n))
    largest = min(max((motif.n_vertices for motif, _ in growth.terms), default=0), n or math.inf)
    shapes = {tuple(combinations(range(size), 2)): f"K{size}" for size in range(3, int(largest) + 1)}
    shapes |= {motif.edges: motif.name for motif, _ in growth.terms if motif.n_vertices <= largest}
    for edges, name in shapes.items():
        yield _small(f"one {name}", edges, flip=False)
        yield _small(f"one {name} (-s on one of its edges)", edges, flip=True)


def _into_star(n: int | None, motif: Motif) -> Leading:
    parts = bipartite_parts(motif)
    if not parts:
        return 0, 0
    if n is None:
        return sum(part.large for part in parts), math.prod(1 + (part.small == part.large) for part in parts)
    return 0, math.prod((n - 1) ** part.small + (n - 1) ** part.large for part in parts)


def _small(name: str, edges: Edges, *, flip: bool) -> Direction:
    counts: dict[int, Leading] = {1: (0, len(edges) - 1), -1: (0, 1)} if flip else {1: (0, len(edges))}
    return Direction(name, counts, partial(_into_small, edges, flip))


@lru_cache(maxsize=4096)
def _into_small(edges: Edges, flip: bool, motif: Motif) -> Leading:
    size = max(map(max, edges)) + 1
    weights = np.zeros((size, size))
    weights[tuple(zip(*edges, strict=True))] = 1
    weights[edges[0]] = -1 if flip else 1
    return 0, round(density(motif, StepKernel(weights + weights.T)) * size**motif.n_vertices)  # at most 8^8: exact
