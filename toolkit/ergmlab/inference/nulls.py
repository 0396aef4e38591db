"""A null model or law, as a test needs it: its mean, its exact law if that is in reach, and draws of counts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._numerics.arguments import to_fraction
from ergmlab.errors import InputError
from ergmlab.exact.count_law import can_enumerate, count_law
from ergmlab.exact.count_moments import expected_count
from ergmlab.graphs.motifs import Motif
from ergmlab.graphs.sample import GraphSample
from ergmlab.inference.observations import Observations, describe_sizes
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import DiscreteMeasure
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.sampling.draws import graph_size, sample_counts


@dataclass(frozen=True, kw_only=True)
class Null:
    """The law of one count under the null. `work` is the cost of a draw, in units of one random number."""

    name: str
    mean: Fraction
    support: tuple[Any, Any]
    draw: Callable[[int, np.random.Generator], NDArray[Any]]
    work: float
    exact_law: Callable[[], DiscreteMeasure]
    exact_is_cheap: bool
    whole_numbers: bool

    def require_possible(self, data: Observations) -> None:
        for value in data.tally.distinct:
            if not self.support[0] <= value <= self.support[1] or (self.whole_numbers and value.denominator != 1):
                shown = value if value.denominator == 1 else float(value)
                raise InputError(
                    f"the {data.quantity} {shown} is impossible under {self.name}, so that null is refuted outright "
                    "or does not describe these data"
                )


def as_null(null: ErdosRenyi | Measure, motif: Motif) -> Null:
    if isinstance(null, Measure):
        return _from_law(null)
    p, most = to_fraction(null.p, "p"), motif.max_count(null.n_vertices)
    return Null(
        name=str(null),
        mean=expected_count(motif, Fraction(null.n_vertices), p),
        support=(most * (p == 1), most * (p > 0 or not motif.n_edges)),
        draw=lambda size, rng: sample_counts(null, size, motif, rng),
        work=graph_size(null),
        exact_law=lambda: count_law(motif, null),
        exact_is_cheap=can_enumerate(motif, null, 5),
        whole_numbers=True,
    )


def require_model_size(graphs: GraphSample, model: ErdosRenyi) -> None:
    if (graphs.n_vertices != model.n_vertices).any():
        lost = graphs.n_vertices.max() <= model.n_vertices
        way_out = (
            f"if the files omit isolated vertices, read them with n_vertices={model.n_vertices} (--n-vertices)"
            if lost
            else "give the null the graphs' size"
        )
        raise InputError(
            f"the null {model} is for graphs of {model.n_vertices} vertices, but these have {describe_sizes(graphs)}; "
            f"{way_out}. Graphs that truly differ in size can be tested against a mean share h0 with sizes='normalize'"
        )


def _from_law(law: Measure) -> Null:
    discrete = law if isinstance(law, DiscreteMeasure) else None

    def exact_law() -> DiscreteMeasure:
        if discrete is None:
            raise InputError(f"exact p-values need a discrete law, and {law} is not one; use method='auto'")
        return discrete

    return Null(
        name=str(law),
        mean=to_fraction(law.mean, "the null's mean"),
        support=law.support,
        draw=law.sample,
        work=1,
        exact_law=exact_law,
        exact_is_cheap=discrete is not None,
        whole_numbers=discrete is not None and all(x.denominator == 1 for x in getattr(discrete, "values", ())),
    )
