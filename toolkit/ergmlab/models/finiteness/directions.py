"""Rule F3: a pattern of heavy edges along which the weight of a graph outgrows its improbability.

A direction is a graph y with weights 1 and -1. At s y, a motif with e edges adds a multiple of s^e to the exponent, and
each heavy edge costs a power of s in the log of the base's tail. If the top power of the exponent wins, Z_n is
infinite. The directions tried are one edge, all edges, a star, and small cliques and copies of the model's own motifs,
each with either sign and with one edge flipped.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ergmlab._base.arguments import Exact
from ergmlab.graphs.densities.density import density
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.graphs.motif_names import Edges
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.shapes import bipartite_parts
from ergmlab.measures.parameters import compare, is_infinite, sign_of
from ergmlab.models.finiteness.growth import Growth, polynomial


class Leading(NamedTuple):
    """A quantity that is ``factor * n^order * (1 + o(1))`` as n grows. At a given n, the order is 0 and it is exact."""

    order: int
    factor: int | Exact


@dataclass(frozen=True)
class Direction:
    """A graph with weights 1 and -1: its number of edges of each sign, and the homomorphism sums into it."""

    name: str
    edges: dict[int, Leading]
    homomorphisms: Callable[[Motif], Leading]

    def negated(self) -> Direction:
        def homomorphisms(motif: Motif) -> Leading:
            order, factor = self.homomorphisms(motif)
            return Leading(order, factor * (-1) ** motif.n_edges)

        edges = {-sign: count for sign, count in self.edges.items()}
        return Direction(f"{self.name}, negated,", edges, homomorphisms)


def diverging_direction(growth: Growth, n: int | None) -> str | None:
    """Describe a direction that makes Z_n infinite, at `n` or else for all large n, if one is found."""
    for upright in _directions(growth, n):
        for direction in (upright, upright.negated()):
            is_unbounded = set(direction.edges) <= set(growth.open_ways)
            if is_unbounded and (degree := _winning_degree(growth, direction, n)):
                return f"with weight s on {direction.name} the exponent grows like s^{degree} and outgrows the tail"
    return None


def colourings(motif: Motif, n: int) -> int:
    """Return the number of homomorphisms into the complete graph on n vertices."""
    return sum(ways * image.max_count(n) for image, ways in homomorphism_expansion(motif).items())


def _winning_degree(growth: Growth, direction: Direction, n: int | None) -> int | None:
    """Return the top power of s in the exponent, if it is proved to beat the cost of the heavy edges."""
    gains = _gains_by_degree(growth, direction, n)
    degree = max(gains, default=0)
    # Below the model's top degree, the other edges must be held near 0, or they would revive the higher terms.
    if not degree or (degree < growth.degree and not _reaches_zero(growth)):
        return None
    order = max(part.order for part in gains[degree])
    gain = polynomial(gains[degree]).get(order, 0)
    cost_per_edge = {sign: growth.tail_limit(sign, degree) for sign in direction.edges}
    if sign_of(gain) != 1 or any(map(is_infinite, cost_per_edge.values())):
        return None
    costs = polynomial((count.order, count.factor * cost_per_edge[sign]) for sign, count in direction.edges.items())
    wins = all(power < order or (power == order and compare(gain, cost) == 1) for power, cost in costs.items())
    return degree if wins else None


def _gains_by_degree(growth: Growth, direction: Direction, n: int | None) -> dict[int, list[Leading]]:
    """Return the terms' coefficients of each power of s. At a given n, a power whose coefficients cancel is dropped."""
    gains: dict[int, list[Leading]] = {}
    for motif, beta in ((EDGE, growth.edge), *growth.terms):
        order, count = direction.homomorphisms(motif)
        if count == 0 or sign_of(beta) == 0:
            continue
        scale = 2 - motif.n_vertices  # n^2 t(H) is the homomorphism sum times this power of n
        gain = Leading(order + scale, beta * count) if n is None else Leading(0, beta * count * Fraction(n) ** scale)
        gains.setdefault(motif.n_edges, []).append(gain)
    return gains if n is None else {degree: parts for degree, parts in gains.items() if polynomial(parts)}


def _reaches_zero(growth: Growth) -> bool:
    """Every built-in law whose hull holds 0 gives at least a power of epsilon to the values within epsilon of it."""
    low, high = growth.law.support
    return growth.law.is_rigorous and compare(low, 0) in (-1, 0) and compare(high, 0) in (0, 1)


def _directions(growth: Growth, n: int | None) -> Iterator[Direction]:
    yield _small("one edge", ((0, 1),), flip=False)
    all_pairs = Leading(2, Fraction(1, 2)) if n is None else Leading(0, math.comb(n, 2))
    yield Direction("every edge", {1: all_pairs}, partial(_into_complete, n))
    leaves = Leading(1, 1) if n is None else Leading(0, n - 1)
    yield Direction("the edges at one vertex", {1: leaves}, partial(_into_star, n))
    largest = max((motif.n_vertices for motif, _ in growth.terms), default=0)
    largest = min(largest, n or largest)
    shapes = {tuple(combinations(range(size), 2)): f"K{size}" for size in range(3, largest + 1)}
    shapes |= {motif.edges: motif.name for motif, _ in growth.terms if motif.n_vertices <= largest}
    for edges, name in shapes.items():
        yield _small(f"one {name}", edges, flip=False)
        yield _small(f"one {name} (-s on one of its edges)", edges, flip=True)


def _into_complete(n: int | None, motif: Motif) -> Leading:
    return Leading(motif.n_vertices, 1) if n is None else Leading(0, colourings(motif, n))


def _into_star(n: int | None, motif: Motif) -> Leading:
    """Each component sends one of its two sides to the centre, and the other side anywhere among the leaves."""
    parts = bipartite_parts(motif)
    if not parts:
        return Leading(0, 0)
    if n is None:
        return Leading(sum(part.large for part in parts), math.prod(1 + (part.small == part.large) for part in parts))
    return Leading(0, math.prod((n - 1) ** part.small + (n - 1) ** part.large for part in parts))


def _small(name: str, edges: Edges, *, flip: bool) -> Direction:
    """Return a graph that does not grow with n. With `flip`, its first edge has weight -1."""
    counts = {1: Leading(0, len(edges) - 1), -1: Leading(0, 1)} if flip else {1: Leading(0, len(edges))}
    return Direction(name, counts, partial(_into_small, edges, flip))


@lru_cache(maxsize=4096)
def _into_small(edges: Edges, flip: bool, motif: Motif) -> Leading:
    size = max(map(max, edges)) + 1
    weights = np.zeros((size, size))
    weights[tuple(zip(*edges, strict=True))] = 1
    weights[edges[0]] = -1 if flip else 1
    total = density(motif, StepKernel(weights + weights.T)) * size**motif.n_vertices
    return Leading(0, round(total))  # it is at most 8^8, so rounding recovers it exactly
