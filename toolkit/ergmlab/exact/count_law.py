"""The exact law of a motif's count in a small random graph."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from ergmlab.exact.census import census
from ergmlab.graphs.motifs import MotifLike
from ergmlab.measures.discrete import Discrete
from ergmlab.models.erdos_renyi import ErdosRenyi


def count_law(motif: MotifLike, model: ErdosRenyi) -> Discrete:
    """Return the law of the number of copies of a motif in G(n, p), with Fractions for a rational p."""
    masses: dict[int, Any] = defaultdict(int)
    for (count, edges), graphs in census([motif, "edge"], model.n_vertices).items():
        masses[count] += graphs * model.p**edges * (1 - model.p) ** (model.n_pairs - edges)
    return Discrete(list(masses), list(masses.values()))
