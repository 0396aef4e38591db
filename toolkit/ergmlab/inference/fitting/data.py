"""Graphs as a fit sees them: the statistics S of the terms, so that a graph's weight is exp(beta . S)."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats, Integers, Mask
from ergmlab._base.caching import cached_property
from ergmlab._base.wording import option
from ergmlab.errors import InputError
from ergmlab.graphs.counting.count import count
from ergmlab.graphs.motifs import EDGE, Motif, MotifLike, as_motifs
from ergmlab.graphs.quotients import homomorphism_expansion
from ergmlab.graphs.sample import GraphSample, GraphsLike, as_sample
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.base import Measure
from ergmlab.measures.counting import as_base
from ergmlab.models.ergm import ERGM, is_simple
from ergmlab.terms.count import CountSum
from ergmlab.terms.density import Density
from ergmlab.terms.statnet import same_family_as_densities, statnet_terms
from ergmlab.terms.term import names_of

MotifTerm: TypeAlias = Density | CountSum
"""The terms that can be fitted. Each has one statistic, which on a simple graph is a sum of counts of motifs."""


@dataclass(frozen=True, eq=False)
class Data:
    """A sample with the terms and the base to be fitted to it. `observe` checks them and builds this."""

    sample: GraphSample
    terms: tuple[MotifTerm, ...]
    measure: Measure

    @property
    def names(self) -> tuple[str, ...]:
        return names_of(self.terms)

    @cached_property
    def motifs(self) -> tuple[Motif, ...]:
        """The largest motif that each term counts."""
        return tuple(next(iter(_counts(term, 1))) for term in self.terms)

    @property
    def has_only_densities(self) -> bool:
        return all(isinstance(term, Density) for term in self.terms)

    @cached_property
    def per_tilt(self) -> Floats:
        """The coefficients that tilt every weight by 1. They are all 0 if there is no edge term."""
        pairs = zip(self.terms, self.motifs, strict=True)
        return np.array([1 / _counts(term, 1)[EDGE] if motif == EDGE else 0 for term, motif in pairs], float)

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
        return is_simple(self.measure)

    @cached_property
    def weights(self) -> Floats:
        """The weights that are not 0."""
        edges = self.sample.edges
        return np.ones(len(edges.low)) if edges.weights is None else edges.weights

    @cached_property
    def distinct_weights(self) -> tuple[Floats, Integers]:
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
    def counted(self) -> tuple[Motif, ...]:
        """The `motifs`, and then the smaller ones whose copies the terms hold too."""
        return _counted(self.terms)

    @cached_property
    def counts(self) -> ExactValues:
        """The copies of each motif in `counted`, [graphs, motifs]."""
        return np.array([count(motif, self.sample).astype(object) for motif in self.counted]).T

    def count_map(self, n: int) -> ExactValues:
        """Return the exact matrix [counted, names] that turns a simple graph's `counts` into its statistics."""
        return _count_map(self.terms, n)

    @cached_property
    def values(self) -> Floats:
        """The statistics of each graph, [graphs, names]."""
        if not self.is_simple:
            return np.hstack([term.values(self.sample) for term in self.terms]).astype(float)
        values = np.zeros((len(self.sample), len(self.terms)))
        for n in self.sizes:
            values[self.of_size(n)] = self.counts[self.of_size(n)].astype(float) @ self.count_map(n).astype(float)
        return values

    @cached_property
    def total(self) -> Floats:
        return self.values.sum(axis=0)

    @cached_property
    def base_loglik(self) -> float:
        """The log of the base's mass, or density, at the observed weights. It is 0 for the counting measure."""
        values, times = self.distinct_weights
        return float((self.measure.log_density(values) + math.log(self.measure.total_mass)) @ times)

    def of_size(self, n: int) -> Mask:
        return self.sample.n_vertices == n

    def model(self, beta: Iterable[float], n: int | None = None) -> ERGM:
        keys = [term.motif if isinstance(term, Density) else term for term in self.terms]
        return ERGM(zip(keys, beta, strict=True), n, as_base(self.measure))

    def describe(self, beta: Floats) -> str:
        """Return coefficients with their names, for a message."""
        return ", ".join(f"{name} {value:.6g}" for name, value in zip(self.names, beta, strict=True))


def _counts(term: MotifTerm, n: int) -> dict[Motif, Fraction]:
    """Return what one copy of each motif adds to a term on simple graphs with n vertices, largest motif first."""
    if isinstance(term, CountSum):
        return {motif: Fraction(multiple) for motif, multiple in term.counts().items()}
    scale = Fraction(n) ** (2 - term.motif.n_vertices)
    return {motif: ways * scale for motif, ways in homomorphism_expansion(term.motif).items()}


@lru_cache(maxsize=256)
def _counted(terms: tuple[MotifTerm, ...]) -> tuple[Motif, ...]:
    by_term = [list(_counts(term, 1)) for term in terms]
    return tuple(dict.fromkeys([*(own[0] for own in by_term), *(motif for own in by_term for motif in own)]))


@lru_cache(maxsize=256)
def _count_map(terms: tuple[MotifTerm, ...], n: int) -> ExactValues:
    columns = [_counts(term, n) for term in terms]
    return np.array([[column.get(motif, Fraction(0)) for column in columns] for motif in _counted(terms)], object)


def observe(graphs: GraphsLike, motifs: Iterable[MotifLike], measure: Measure) -> Data:
    """Check that the base can give these graphs, and that the motifs make a model."""
    sample = as_sample(graphs)
    if measure.is_counting and sample.is_weighted and sample.was_thresholded:
        notes = [*sample.notes, "Each weight that was kept counts as an edge."]
        sample = GraphSample.from_edges(replace(sample.edges, weights=None), sample.names, notes)
    data = Data(sample, _as_terms(motifs, sample, measure), measure)
    if not data.terms:
        raise InputError("motifs is empty; give at least one, as in ['edge', 'triangle']")
    for motif in data.motifs:
        if data.motifs.count(motif) > 1:
            raise InputError(f"the motifs are collinear: {motif} is given twice; remove one")
    require_no_isolated_vertex(data.motifs)
    if not data.sizes or not sample.n_vertices.all():
        raise InputError("a fit needs a graph with at least 2 vertices, and none with no vertices")
    _require_support(data)
    return data


def require_no_isolated_vertex(motifs: Iterable[Motif]) -> None:
    """Refuse the motifs that no model may have."""
    ERGM(dict.fromkeys(motifs, 0))


def _as_terms(motifs: Iterable[MotifLike], sample: GraphSample, measure: Measure) -> tuple[MotifTerm, ...]:
    """Return densities, unless the names are statnet's and densities would make another model."""
    is_list = isinstance(motifs, Iterable) and not isinstance(motifs, str) and not hasattr(motifs, "is_directed")
    keys = list(motifs) if is_list else [motifs]
    counts = statnet_terms(keys)  # type: ignore[arg-type]
    if counts is None:
        return tuple(map(Density, as_motifs(keys if is_list else motifs)))  # type: ignore[arg-type]
    if not is_simple(measure):
        raise InputError(
            f"{', '.join(names_of(counts))} are statnet's counts on simple graphs; for a model of the weights, use the "
            "names of motifs, such as edge, star2 and C4"
        )
    shapes = [next(iter(term.counts())) for term in counts]
    # The scale of a density depends on the size, unless it is the edge's.
    has_one_scale = len(set(sample.n_vertices.tolist())) == 1 or shapes == [EDGE]
    return tuple(map(Density, shapes)) if has_one_scale and same_family_as_densities(counts) else counts


def _require_support(data: Data) -> None:
    measure = data.measure
    if measure.is_counting and data.sample.is_weighted:
        raise InputError(
            f"the graphs have weights other than 0 and 1, such as {data.weights[data.weights != 1][0]:g}; to fit "
            f"the weights give {option('base')}, such as Poisson(1) or Normal(); to fit the edges only, read the "
            f"graphs with {option('threshold')}, where 0 keeps every positive weight"
        )
    if measure.is_constant:
        raise InputError(f"{measure} has a single value, so every coefficient gives the same law; choose another base")
    values, times = data.distinct_weights
    outside = measure.log_density(values) == -math.inf
    if outside.any():
        value = values[outside][0]
        raise InputError(
            f"the weight {value:.10g}{' (a pair with no edge)' * bool(value == 0)} is outside the support of {measure}"
            f", as are those of {times[outside].sum():,} of the {data.n_pairs:,} pairs in all; choose a base that "
            "allows them, or rescale the weights"
        )


def remarks(data: Data) -> list[str]:
    """Return what a reader of any fit should know about these data."""
    notes = list(data.sample.notes)
    if data.n_graphs > 1:
        notes.append("The graphs are taken as independent.")
        constant = [name for name, column in zip(data.names, data.values.T, strict=True) if not np.ptp(column)]
        if constant and data.n_graphs > 2:
            notes.append(f"The count of {', '.join(constant)} is constant over the sample, unlike in the model.")
    absent = data.n_pairs - len(data.weights)
    if absent and not isinstance(data.measure, DiscreteMeasure):
        notes.append(f"{absent:,} of {data.n_pairs:,} pairs have no edge, and count as observed weights of exactly 0.")
    return notes


def dispersion_notes(data: Data, means: dict[int, Floats], covariance: Floats) -> list[str]:
    """Say so if the graphs differ far more than the model allows, given its mean statistics on each size."""
    residuals = np.concatenate([data.values[data.of_size(n)] - mean for n, mean in means.items()])
    sandwich_ratios = ((residuals @ covariance) ** 2).sum(axis=0) / covariance.diagonal()
    # Under the model each ratio is near 1, with a standard deviation of sqrt(2 / graphs) or somewhat more.
    if data.n_graphs < 5 or sandwich_ratios.max() < 1.2 + 8 / math.sqrt(data.n_graphs):
        return []
    return [
        "The graphs differ from each other more than the model allows, so it is misspecified: judged by their spread, "
        f"the standard errors are too small by a factor of up to {math.sqrt(sandwich_ratios.max()):.2g}."
    ]
