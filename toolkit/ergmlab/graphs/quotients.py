"""Homomorphism numbers as sums of counts of copies."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache

from ergmlab.graphs.motifs import Motif, MotifLike, as_motif


def homomorphism_expansion(motif: MotifLike) -> dict[Motif, int]:
    """Return the coefficients in hom(H, G) = sum of coefficient * count(Q, G), for every simple graph G.

    A homomorphism merges the vertices of H into independent sets and embeds the quotient Q. So the coefficient of Q
    is |Aut(Q)| times the number of such partitions that give Q. The motif itself comes first.

    Examples
    --------
    >>> homomorphism_expansion("C4")
    {Motif('C4'): 8, Motif('star2'): 4, Motif('edge'): 2}
    """
    return dict(_expansion(as_motif(motif)))


@lru_cache(maxsize=1024)
def _expansion(motif: Motif) -> tuple[tuple[Motif, int], ...]:
    partitions: list[tuple[int, ...]] = [()]
    for vertex in range(motif.n_vertices):
        earlier = [i for i, j in motif.edges if j == vertex]
        partitions = [
            (*parts, part)
            for parts in partitions
            for part in range(max(parts, default=-1) + 2)
            if all(parts[i] != part for i in earlier)
        ]
    quotients = Counter(
        Motif(max(parts) + 1, tuple({(min(parts[i], parts[j]), max(parts[i], parts[j])) for i, j in motif.edges}))
        for parts in partitions
    )
    largest_first = sorted(quotients, key=lambda quotient: (-quotient.n_vertices, -quotient.n_edges))
    return tuple((quotient, quotients[quotient] * quotient.automorphisms) for quotient in largest_first)
