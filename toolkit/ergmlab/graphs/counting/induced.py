"""Induced copies: the sets of vertices that span a motif, with no further edge among them.

By inclusion and exclusion over the motif's missing edges, they are a signed sum of the copies of the motifs that hold
it, on the same vertices. That is the way for a motif that has few such supergraphs. For the others, `induced_search`
visits each induced copy.
"""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from itertools import combinations

import numpy as np

from ergmlab.graphs.motifs import Motif

_ALWAYS_EXPANDED_VERTICES = 5
"""A motif of this size has at most 34 supergraphs. One with 6 vertices has up to 156, and one with 8 up to 12,346."""
_FEW_MISSING_EDGES = 2


def has_few_supergraphs(motif: Motif) -> bool:
    n_missing = len(_missing_edges(motif))
    return motif.n_vertices <= _ALWAYS_EXPANDED_VERTICES or n_missing <= _FEW_MISSING_EDGES


@lru_cache(maxsize=256)
def induced_expansion(motif: Motif) -> dict[Motif, int]:
    """Return the c_G for which, in every graph, the induced copies of the motif number sum_G c_G copies(G)."""
    coefficients = {}
    ways = {motif: 1}  # for each supergraph, the sets of `n_added` missing edges that give it
    for n_added in range(len(_missing_edges(motif)) + 1):
        ordered_ways: Counter[Motif] = Counter()
        for larger, times in ways.items():
            coefficients[larger] = (-1) ** n_added * (times * larger.automorphisms // motif.automorphisms)
            for pair in _missing_edges(larger):
                ordered_ways[Motif(motif.n_vertices, (*larger.edges, pair))] += times
        ways = {larger: times // (n_added + 1) for larger, times in ordered_ways.items()}  # any edge may come last
    return coefficients


def connected_motifs(n_vertices: int) -> tuple[Motif, ...]:
    """Return every connected motif of one size, those with fewer edges first."""
    motifs = (motif for motif in induced_expansion(Motif(n_vertices, ())) if motif.is_connected)
    return tuple(sorted(motifs, key=lambda motif: (motif.n_edges, np.negative(motif.degrees).tolist(), motif.edges)))


def _missing_edges(motif: Motif) -> list[tuple[int, int]]:
    return [pair for pair in combinations(range(motif.n_vertices), 2) if pair not in motif.edges]
