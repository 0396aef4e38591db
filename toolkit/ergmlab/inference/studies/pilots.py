"""The power of a planned study whose graphs will be like those of a pilot.

One sample is drawn from the pilot with replacement. Groups keep the pilot's effects, and its mix of strata and
covariates; their errors are its residuals, drawn with replacement within a group, or subject by subject, and given
random signs. Residuals are first inflated to the variance of the errors, which they fall short of in a small pilot.

Each small replicate is ranked among its own permutations or null samples. In larger ones that law hardly differs from
one replicate to the next, so each adds a few draws to a reference that all share.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from ergmlab._base.arguments import to_choice
from ergmlab._base.arrays import ExactValues, Floats, Indices
from ergmlab._base.caching import cached_property
from ergmlab.errors import InputError
from ergmlab.graphs.sample import GraphSample, as_sample
from ergmlab.inference.studies.evidence import Evidence
from ergmlab.inference.studies.rates import PowerAt, Simulation, power_under, simulated_power
from ergmlab.inference.testing import rankings
from ergmlab.inference.testing.calibration import Alternative, Statistic, pvalue_from_tails
from ergmlab.inference.testing.extremes import Scores, tail_counts
from ergmlab.inference.testing.fixed_nulls import FixedNull
from ergmlab.inference.testing.gof import NullLike, as_null
from ergmlab.inference.testing.groups.adjusted_test import AdjustedTest, mean_scores, multiplier_scores
from ergmlab.inference.testing.groups.compare import require_direction
from ergmlab.inference.testing.groups.design import Design, UntestableError, members_of
from ergmlab.inference.testing.groups.labels import Labels
from ergmlab.inference.testing.groups.measured import MeasuredGroups, measure_groups
from ergmlab.inference.testing.groups.rearrangements import Rearrangements
from ergmlab.inference.testing.groups.regression import Regression
from ergmlab.inference.testing.marginals import Source
from ergmlab.inference.testing.nulls import Null
from ergmlab.inference.testing.observations import Column, DataLike, Tested, as_data, chosen_terms, observe
from ergmlab.inference.testing.options import checked_options
from ergmlab.inference.testing.resampling import monte_carlo_pvalues, replicates_in_a_batch
from ergmlab.measures.discrete import Discrete
from ergmlab.sampling.jobs import shares
from ergmlab.terms.term import Term

_DESIGN_OPTIONS = ("strata", "subjects", "adjust", "relative_to", "sizes")
_OWN_DRAWS = 299
"""A replicate that is ranked on its own has this many null samples, or all its permutations if they are no more."""
_SHARED_DRAWS = 5
_FEW_GRAPHS = 30
_NULL_GRAPHS = 999
"""How many null graphs are kept for each graph of the pilot."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Pilot(ABC):
    """A pilot, and the test that is planned."""

    statistic: Statistic
    alternative: Alternative
    alpha: float

    @property
    @abstractmethod
    def unit(self) -> str:
        """What `n_samples` counts."""

    @property
    @abstractmethod
    def evidence(self) -> Evidence: ...

    @abstractmethod
    def power_at(self, n_samples: int, simulation: Simulation) -> PowerAt:
        """Return the power if the truth is just like the pilot."""

    def _weigh(self, effect: float, wald: float, **freedoms: Any) -> Evidence:
        if self.alternative == ("less" if effect > 0 else "greater") and effect:
            raise InputError(f"the pilot's effect is against alternative={self.alternative!r}; choose another")
        return Evidence(wald=wald, alpha=self.alpha, is_one_sided=self.alternative != "two-sided", **freedoms)

    def _shared_rate(self, batches: Sequence[tuple[Scores, Scores]], tail: Alternative) -> float:
        """Return the share of replicates that reject. Each batch has their scores, and scores under the null."""
        observed, null = (Scores.from_rows(np.vstack([own[k].to_rows() for own in batches])) for k in (0, 1))
        return float(np.mean(monte_carlo_pvalues(tail_counts(null, observed), len(null.values), tail) <= self.alpha))


@dataclass(frozen=True, kw_only=True, eq=False)
class _OneSample(Pilot):
    """`offsets` are the pilot's values less their null means."""

    offsets: Floats
    null_variance: float | None

    unit = "graphs"

    @cached_property
    def evidence(self) -> Evidence:
        n = len(self.offsets)
        if not np.ptp(self.offsets):
            raise InputError("the pilot's values are all alike, so it shows nothing of their spread; use more graphs")
        effect, variance = float(self.offsets.mean()), float(self.offsets.var(ddof=1))
        ratio = self.null_variance / variance if self.null_variance else None
        wald = n * effect**2 / variance
        return self._weigh(
            effect, wald, n_effects=1, freedom=n - 1, n_samples=n, freedom_per_sample=1, null_variance=ratio
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class _AgainstOneLaw(_OneSample):
    """A null that is the same for every graph. The pilot's values are then a law like any other."""

    law: Discrete
    null: NullLike
    term: Term

    def power_at(self, n_samples: int, simulation: Simulation) -> PowerAt:
        options = {"statistic": self.statistic, "alternative": self.alternative}
        return power_under(self.law, self.null, self.term, n_samples, self.alpha, options, simulation)


@dataclass(frozen=True, kw_only=True, eq=False)
class _AgainstOwnNulls(_OneSample):
    """`null_offsets` is an array [draws, graphs] of what each graph's null gave, less its mean."""

    null_offsets: Floats

    def power_at(self, n_samples: int, simulation: Simulation) -> PowerAt:
        rng = simulation.rng
        score = partial(
            rankings.total_scores if self.statistic == "mean" else rankings.multiplier_scores, h0=Fraction(0)
        )

        def batch(size: int, n_draws: int) -> tuple[Scores, Scores]:
            graphs = rng.integers(len(self.offsets), size=(size, n_samples))
            draws = rng.integers(len(self.null_offsets), size=(n_draws, size, n_samples))
            return score(self.offsets[graphs]), score(self.null_offsets[draws, graphs].reshape(-1, n_samples))

        if n_samples <= _FEW_GRAPHS:
            each = (batch(1, _OWN_DRAWS) for _ in range(simulation.replicates))
            tails = np.hstack([tail_counts(null, observed) for observed, null in each])
            rate = float(np.mean(monte_carlo_pvalues(tails, _OWN_DRAWS, self.alternative) <= self.alpha))
        else:
            sizes = shares(simulation.replicates, replicates_in_a_batch(_SHARED_DRAWS * n_samples))
            rate = self._shared_rate([batch(size, _SHARED_DRAWS) for size in sizes], self.alternative)
        return simulated_power(n_samples, rate, simulation)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Groups(Pilot):
    measured: MeasuredGroups

    @property
    def unit(self) -> str:
        if self.measured.design.blocks_are_subjects:
            return "subjects"
        return f"{'subjects' if self.measured.has_subjects else 'graphs'} in each group"

    @cached_property
    def fit(self) -> AdjustedTest:
        return AdjustedTest(Regression(self.measured.design), self.measured.column)

    @cached_property
    def evidence(self) -> Evidence:
        design, regression = self.measured.design, self.fit.regression
        residuals = regression.residuals(self.fit.adjusted[None])
        if not regression.inflations.all() or np.abs(residuals).max() < 1e-9:
            raise InputError("the pilot does not show how far the values of each group spread; use more graphs")
        n_effects = design.n_groups - 1
        score = float(mean_scores(regression, self.fit.adjusted[None]).values[0])
        wald = score if n_effects > 1 else score**2 / max(1 - score**2, 1e-12)
        if design.blocks_are_subjects:
            n_samples, per_sample = float(design.n_blocks), len(design) / design.n_blocks - 1
        else:  # unequal groups show as much as equal ones of their harmonic mean size
            n_samples, per_sample = 1 / float(np.mean([1 / len(own) for own in design.members])), design.n_groups
        return self._weigh(
            self.fit.effects[0],
            wald,
            n_effects=n_effects,
            freedom=regression.freedom,
            n_samples=n_samples,
            freedom_per_sample=per_sample,
        )

    def power_at(self, n_samples: int, simulation: Simulation) -> PowerAt:
        design, pools = self._planned(n_samples)
        try:
            regression = Regression(design)
        except UntestableError:
            return PowerAt(n_samples, 0.0, 0.0, 0.0, exact=True)
        rng = simulation.rng
        effects = np.append(self.fit.effects, 0)[design.groups] / self.fit.unit

        def draw(size: int) -> Floats:
            values = np.tile(effects, (size, 1))
            for places, errors in pools:
                picks = rng.integers(2 * len(errors), size=(size, len(places)))
                values[:, places] += np.vstack([errors, -errors])[picks]
            return regression.adjusted(values)

        uses_multiplier = AdjustedTest(regression, Column(draw(1)[0])).ranks_by_multiplier(self.statistic)
        score = partial(multiplier_scores if uses_multiplier else mean_scores, regression)
        permutations = Rearrangements(design, np.arange(len(design))[:, None])
        tail: Alternative = self.alternative if design.n_groups == 2 else "greater"
        # The multiplier is not studentised, so its permutation law differs between replicates of any size.
        if uses_multiplier or (len(design) < 100 and permutations.n_relabellings <= _OWN_DRAWS):
            rate = self._own_rate(draw, score, permutations, tail, simulation)
        else:
            batches = []
            for size in shares(simulation.replicates, replicates_in_a_batch(_SHARED_DRAWS * permutations.work)):
                values = draw(size)
                orders = permutations.draw(_SHARED_DRAWS * size, rng)
                batches.append((score(values), score(values[np.arange(len(orders))[:, None] % size, orders])))
            rate = self._shared_rate(batches, tail)
        return simulated_power(n_samples, rate, simulation)

    def _own_rate(
        self,
        draw: Callable[[int], Floats],
        score: Callable[[Floats], Scores],
        permutations: Rearrangements,
        tail: Alternative,
        simulation: Simulation,
    ) -> float:
        method = "auto" if permutations.n_relabellings <= _OWN_DRAWS else "monte-carlo"
        batches = permutations.for_an_interval(method, None if method == "auto" else _OWN_DRAWS, simulation.rng)
        orders = np.vstack([permutations.observed, *(batch for batch, _ in batches)])
        is_data = np.arange(len(orders)) == 0
        each = (score(draw(1)[0][orders]) for _ in range(simulation.replicates))
        tails = np.hstack([tail_counts(scores.only(~is_data), scores.only(is_data)) for scores in each])
        return float(np.mean(pvalue_from_tails(tails, len(orders) - 1, tail) <= self.alpha))

    def _planned(self, n_samples: int) -> tuple[Design, list[tuple[Indices, Floats]]]:
        """Return the design at a new size, and its pools of errors.

        A pool has the places that it fills, [draws, units], and the errors that it draws from, [choices, units]. One
        draw is a subject's units if groups vary within subjects, and else a single unit.
        """
        pilot, regression = self.measured.design, self.fit.regression
        errors = regression.residuals(self.fit.adjusted) * regression.inflations
        if not pilot.blocks_are_subjects:
            # Sorting keeps the units in order of their blocks.
            units = np.sort(np.concatenate([own[_evenly(len(own), n_samples)] for own in pilot.members]))
            design = pilot.only(units[pilot.only(units).in_mixed_blocks()])
            return design, [
                (new[:, None], errors[old, None]) for new, old in zip(design.members, pilot.members, strict=True)
            ]

        subjects = members_of(pilot.blocks)
        chosen = _evenly(len(subjects), n_samples)
        blocks = np.repeat(np.arange(n_samples), [len(subjects[subject]) for subject in chosen])
        design = replace(pilot.only(np.concatenate([subjects[subject] for subject in chosen])), blocks=blocks)
        places = members_of(blocks)
        patterns = Labels.of(tuple(pilot.groups[own].tolist()) for own in subjects).codes
        pools = []
        for alike in members_of(patterns[chosen]):
            donors = np.flatnonzero(patterns == patterns[chosen[alike[0]]])
            pools.append((np.array([places[k] for k in alike]), np.array([errors[subjects[k]] for k in donors])))
        return design, pools


def _evenly(n_items: int, n_wanted: int) -> Indices:
    """Return positions that are spread evenly over some items, with repeats if there are too few."""
    return (2 * np.arange(n_wanted) + 1) * n_items // (2 * n_wanted)


def make_pilot(
    data: DataLike,
    null: NullLike | DataLike | None,
    motif: Tested | None,
    alpha: float,
    options: Mapping[str, Any],
    rng: np.random.Generator,
    default_alternative: Alternative = "two-sided",
) -> Pilot:
    """Check the arguments of a plan from a pilot. `default_alternative` is for one sample; groups are two-sided."""
    given = {name: value for name, value in options.items() if value is not None}
    terms = chosen_terms(motif, None, weighted=given.pop("weighted", False))
    sample = as_data(data, "the pilot", terms)
    groups = given.pop("groups", None)
    if (groups is None) == (null is None):
        raise InputError("with a pilot, give either groups=, or as the null a hypothesis or a second pilot sample")
    if groups is None and not isinstance(null, Null | Source | str) and hasattr(null, "__len__"):
        second = as_data(null, "the second pilot", terms)  # type: ignore[arg-type]
        groups = ["first"] * len(sample) + ["second"] * len(second)
        sample = _joined(sample, second)
    to_choice(given.pop("test", "gof"), "with a pilot, test", ("gof",) if groups is None else ("gof", "two-sample"))
    asked = given.pop("alternative", default_alternative if groups is None else "two-sided")
    statistic, alternative, _ = checked_options(terms, given.pop("statistic", "mean"), asked, "auto", ["auto"])
    common: dict[str, Any] = {"statistic": statistic, "alternative": alternative, "alpha": alpha}
    if unknown := set(given) - set(() if groups is None else _DESIGN_OPTIONS):
        raise InputError(
            f"{', '.join(sorted(unknown))} does not go with a pilot of {'one sample' if groups is None else 'groups'}"
        )

    if groups is None:
        return _one_sample(sample, null, terms, rng, common)  # type: ignore[arg-type]
    measured = measure_groups(sample if isinstance(sample, GraphSample) else sample[:, 0], groups, terms, **given)
    require_direction(measured.design.n_groups, alternative)
    return _Groups(**common, measured=measured)


def _joined(first: GraphSample | ExactValues, second: GraphSample | ExactValues) -> GraphSample | ExactValues:
    if isinstance(first, GraphSample) and isinstance(second, GraphSample):
        return as_sample([first, second])
    if isinstance(first, GraphSample) or isinstance(second, GraphSample):
        raise InputError("the two pilot samples must both be graphs, or both be counts")
    return np.vstack([first, second])


def _one_sample(
    sample: GraphSample | ExactValues,
    null: NullLike,
    terms: Sequence[Term],
    rng: np.random.Generator,
    common: dict[str, Any],
) -> Pilot:
    hypothesis = as_null(null, terms)
    if isinstance(hypothesis, Null):
        is_graphs = isinstance(sample, GraphSample)
        bound = hypothesis.given(sample, terms) if is_graphs else hypothesis.without_graphs(len(sample), terms)  # type: ignore[arg-type]
        column = bound.checked(observe([sample], terms, hypothesis.rule_for_sizes("equal"))[0]).columns[0]
        means, variance = bound.means[:, 0].astype(float), float(np.mean(bound.spreads**2))
    else:
        column = observe([sample], terms)[0].columns[0]
        means, variance = np.array(hypothesis, dtype=float), None
    fields = common | {"offsets": column.values.astype(float) - means, "null_variance": variance}
    if isinstance(hypothesis, Null) and not isinstance(hypothesis, FixedNull):
        draws = bound.draw(_NULL_GRAPHS, rng)[..., 0].astype(float)
        # Any error in these draws' mean would add up over a large sample, so they are centred on their own.
        return _AgainstOwnNulls(**fields, null_offsets=draws - draws.mean(axis=0))
    chances = [Fraction(times, len(column)) for times in column.tally.copies.tolist()]
    return _AgainstOneLaw(**fields, law=Discrete(column.tally.distinct, chances), null=null, term=terms[0])
