"""The statistics of graphs drawn from a model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ergmlab._base.arrays import ExactValues
from ergmlab.models.ergm import Model
from ergmlab.sampling.draws import sample, sample_counts
from ergmlab.terms.count import Count
from ergmlab.terms.term import Term


def sample_statistics(model: Model, size: int, terms: Sequence[Term], rng: np.random.Generator) -> ExactValues:
    if len(terms) == 1 and isinstance(terms[0], Count):
        return sample_counts(model, size, terms[0].motif, rng)[:, None]
    graphs = sample(model, size, rng=rng)
    return np.hstack([term.values(graphs) for term in terms])
