"""Graphs as a fit sees them: the statistics S_k = n^2 t(H_k), so that a graph's weight is exp(beta . S)."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab._base.wording import option
from ergmlab.errors import InputError
from ergmlab.graphs.building.request import THRESHOLDED
from ergmlab.graphs.counting.count import count
from ergmlab.graphs.densities.density import density
from ergmlab.graphs.motifs import Motif, MotifLike, as_motifs
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.sample import GraphSample, as_sample
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM
from ergmlab.sampling.steps import is_simple


@dataclass(frozen=True, eq=False)
class Data:
    """A sample with the motifs and the base to be fitted to it. `observe` checks them and builds this."""

    sample: GraphSample
    motifs: tuple[Motif, ...]
    base: Measure | None

    @cached_property
    def sizes(self) -> dict[int, int]:
        """The number of graphs of each size. A graph with no pair of vertices says nothing, and is left out."""
        sizes, copies = np.unique(self.sample.n_vertices, return_counts=True)
        return {n: m for n, m in zip(sizes.tolist(), copies.tolist(), strict=True) if n > 1}

    @cached_property
    def n_graphs(self) -> int:
        return sum(self.sizes.values())

    @cached_property
    def n_pairs(self) -> int:
        return sum(math.comb(n, 2) * m for n, m in self.sizes.items())

    @cached_property
    def is_simple(self) -> bool:
        """Whether the base allows the weights 0 and 1 only."""
        return is_simple(self.base)

    @cached_property
    def weights(self) -> Floats:
        """The weights that are not 0."""
        edges = self.sample.edges
        return np.ones(len(edges.low)) if edges.weights is None else edges.weights

    @cached_property
    def distinct_weights(self) -> tuple[Floats, NDArray[np.int64]]:
        """Each weight that occurs, 0 included, and the number of pairs that have it."""
        values, times = np.unique(self.weights, return_counts=True)
        absent = self.n_pairs - len(self.weights)
        return (np.append(values, 0), np.append(times, absent)) if absent else (values, times)

    @cached_property
    def mean_weight(self) -> float:
        return float(self.weights.sum()) / self.n_pairs

    @cached_property
    def weight_variance(self) -> float:
        values, times = self.distinct_weights
        return float(np.average((values - self.mean_weight) ** 2, weights=times))

    @cached_property
    def counts(self) -> NDArray[np.object_]:
        """The copies of each of the motifs' `quotients`, [graphs, quotients]."""
        return np.array([count(shape, self.sample).astype(object) for shape in quotients(self.motifs)]).T

    @cached_property
    def values(self) -> Floats:
        """The statistics of each graph, [graphs, motifs]."""
        n = self.sample.n_vertices.astype(float)[:, None]
        if not self.is_simple:
            return n**2 * np.array([density(motif, self.sample) for motif in self.motifs]).T
        return (self.counts @ expansion(self.motifs)).astype(float) * n ** np.array(self.powers)

    @property
    def powers(self) -> list[int]:
        """The power of n by which each homomorphism number is multiplied to give its statistic."""
        return [2 - motif.n_vertices for motif in self.motifs]

    @cached_property
    def total(self) -> Floats:
        return self.values.sum(axis=0)

    @cached_property
    def base_loglik(self) -> float:
        """The log-probability, or log-density, of the weights under the base. It is 0 for the counting measure."""
        values, times = self.distinct_weights
        return 0.0 if self.base is None else float(self.base.log_density(values) @ times)

    @property
    def names(self) -> list[str]:
        return [motif.name for motif in self.motifs]

    def of_size(self, n: int) -> NDArray[np.bool_]:
        return self.sample.n_vertices == n

    def count_map(self, n: int) -> NDArray[np.object_]:
        """Return the exact matrix that turns a simple graph's `counts` into its statistics."""
        return expansion(self.motifs) * np.array([Fraction(n) ** power for power in self.powers])

    def model(self, beta: Iterable[Any], n: int | None = None) -> ERGM:
        return ERGM(zip(self.motifs, beta, strict=True), n, self.base)


@lru_cache(maxsize=256)
def quotients(motifs: tuple[Motif, ...]) -> tuple[Motif, ...]:
    """Return the motifs, and then the other shapes whose copies their densities hold."""
    return tuple(dict.fromkeys([*motifs, *(shape for motif in motifs for shape in homomorphism_expansion(motif))]))


@lru_cache(maxsize=256)
def expansion(motifs: tuple[Motif, ...]) -> NDArray[np.object_]:
    """Return the homomorphisms that one copy of each quotient gives each motif, [quotients, motifs]."""
    ways = [homomorphism_expansion(motif) for motif in motifs]
    return np.array([[row.get(shape, 0) for row in ways] for shape in quotients(motifs)], dtype=object)


def observe(graphs: Any, motifs: Iterable[MotifLike], base: Measure | None) -> Data:
    """Check that the base can give these graphs, and that the motifs make a model."""
    sample = as_sample(graphs)
    if base is None and sample.is_weighted and any(note.startswith(THRESHOLDED) for note in sample.notes):
        notes = [*sample.notes, "Each weight that was kept counts as an edge."]
        sample = GraphSample.from_edges(replace(sample.edges, weights=None), sample.names, notes)
    data = Data(sample, as_motifs(motifs), base)
    if not data.motifs:
        raise InputError("motifs is empty; give at least one, as in ['edge', 'triangle']")
    for motif in data.motifs:
        if data.motifs.count(motif) > 1:
            raise InputError(f"the motifs are collinear: {motif} is given twice; remove one")
    data.model([0] * len(data.motifs))
    if not data.sizes or not data.sample.n_vertices.all():
        raise InputError("a fit needs a graph with at least 2 vertices, and none with no vertices")
    values, times = data.distinct_weights
    if base is None:
        if data.sample.is_weighted:
            raise InputError(
                f"the graphs have weights other than 0 and 1, such as {data.weights[data.weights != 1][0]:g}; to fit "
                f"the weights give {option('base')}, such as Poisson(1) or Normal(); to fit the edges only, read the "
                f"graphs with {option('threshold')}, where 0 keeps every positive weight"
            )
        return data
    if base.is_constant:
        raise InputError(f"{base} has a single value, so every coefficient gives the same law; choose another base")
    if (outside := base.log_density(values) == -math.inf).any():
        value = values[outside][0]
        raise InputError(
            f"the weight {value:.10g}{' (a pair with no edge)' * bool(value == 0)} is outside the support of {base}, "
            f"as are those of {times[outside].sum():,} of the {data.n_pairs:,} pairs in all; choose a base that allows "
            "them, or rescale the weights"
        )
    return data


def remarks(data: Data) -> list[str]:
    """Return what a reader of any fit should know about these data."""
    notes = list(data.sample.notes)
    if data.n_graphs > 1:
        notes.append("The graphs are taken as independent.")
        constant = [name for name, column in zip(data.names, data.values.T, strict=True) if not np.ptp(column)]
        if constant and data.n_graphs > 2:
            notes.append(f"The count of {', '.join(constant)} is constant over the sample, unlike in the model.")
    absent = data.n_pairs - len(data.weights)
    if absent and not (data.base is None or isinstance(data.base, DiscreteMeasure)):
        notes.append(f"{absent:,} of {data.n_pairs:,} pairs have no edge, and count as observed weights of exactly 0.")
    return notes


def dispersion_notes(data: Data, means: dict[int, Floats], covariance: Floats) -> list[str]:
    """Say so if the graphs differ far more than the model allows, given its mean statistics on each size."""
    residuals = np.concatenate([data.values[data.of_size(n)] - mean for n, mean in means.items()])
    ratios = ((residuals @ covariance) ** 2).sum(axis=0) / covariance.diagonal()
    if data.n_graphs < 5 or ratios.max() < 1.2 + 8 / math.sqrt(data.n_graphs):
        return []
    return [
        "The graphs differ from each other more than the model allows, so it is misspecified: judged by their spread, "
        f"the standard errors are too small by a factor of up to {math.sqrt(ratios.max()):.2g}."
    ]
