"""Graphs drawn from a fit, for its tests and its plots."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import DegeneracyError
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.chains import Chains, PhaseDraws
from ergmlab.inference.fitting.hidden import search_at
from ergmlab.inference.fitting.result import Fit
from ergmlab.sampling.draws import sample

EFFECTIVE_DRAWS = 400


def simulated_graphs(fitted: Fit, n: int, at_once: int, rng: np.random.Generator) -> Iterator[GraphSample]:
    """Yield independent graphs on n vertices from a fit, in the phase of its data, for as long as they are wanted."""
    chains = Chains(fitted._data, n, rng, math.inf)
    # An exact fit has weighed every graph, and chains from independent weights could miss some that matter.
    if fitted.method == "exact" and search_at(chains, fitted.beta).heavy_structured:
        while True:
            yield from sample(fitted.model.with_vertices(n), at_once, rng=rng)
    settled(chains, fitted.beta, EFFECTIVE_DRAWS)
    while True:
        for batch in chains.graphs(fitted.beta, at_once):
            yield from batch


def settled(chains: Chains, beta: Floats, n_effective: int) -> PhaseDraws:
    draws = chains.settle(beta, n_effective)
    if draws is None:
        raise DegeneracyError("chains of the fitted model leave the phase of the data; choose other motifs")
    return draws
