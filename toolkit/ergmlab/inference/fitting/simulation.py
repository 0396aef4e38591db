"""Graphs drawn from a fit, for its tests and its plots."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.errors import DegeneracyError
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.fitting.chains import Chains, PhaseDraws
from ergmlab.inference.fitting.groups import Group
from ergmlab.inference.fitting.independent import independent_fit
from ergmlab.inference.fitting.result import Fit
from ergmlab.inference.fitting.searching import search_at
from ergmlab.sampling.draws import sample

EFFECTIVE_DRAWS = 400
_DRAWS_TO_SETTLE = 64
"""Chains that go on from graph to graph need only a rough autocorrelation time."""


def simulated_graphs(fitted: Fit, group: Group, at_once: int, rng: np.random.Generator) -> Iterator[GraphSample]:
    """Yield independent graphs for a group from a fit, in the phase of its data, for as long as they are wanted."""
    data = fitted._data
    if data.is_of_motifs:  # an exact fit has weighed every graph, and chains from independent weights could miss some
        needs_sampler = fitted.method == "exact" and bool(search_at(data, group, fitted.beta).heavy_structured)
    else:
        needs_sampler = data.has_independent_pairs and data.is_simple
    while needs_sampler:
        yield from sample(data.model_of(fitted.beta, group), at_once, rng=rng)
    chains = Chains(data, group, independent_fit(data), rng, math.inf)
    settled(chains, fitted.beta, EFFECTIVE_DRAWS if data.is_of_motifs else _DRAWS_TO_SETTLE)
    while True:
        for batch in chains.graphs(fitted.beta, at_once):
            yield from batch


def settled(chains: Chains, beta: Floats, n_effective: int) -> PhaseDraws:
    draws = chains.settle(beta, n_effective)
    if draws is None:
        raise DegeneracyError("chains of the fitted model leave the phase of the data; choose other terms")
    return draws
