"""A pilot for `compare`.

The planned groups keep the pilot's effects, and its mix of strata and covariates. Their errors are its residuals,
drawn with replacement within a group, or subject by subject, and given random signs. Residuals are first inflated to
the variance of the errors, which they fall short of in a small pilot.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ergmlab._base.arrays import Floats, Indices
from ergmlab._base.caching import cached_property
from ergmlab.errors import InputError
from ergmlab.inference.studies.pilots.evidence import Evidence
from ergmlab.inference.studies.pilots.pilot import OWN_DRAWS, SHARED_DRAWS, Pilot
from ergmlab.inference.studies.rates import PowerAt, Simulation, simulated_power
from ergmlab.inference.testing.calibration import Alternative, pvalue_from_tails, sides_of
from ergmlab.inference.testing.extremes import Scores, tail_counts
from ergmlab.inference.testing.groups.adjusted_test import AdjustedTest, mean_scores, multiplier_scores
from ergmlab.inference.testing.groups.design import Design, UntestableError, members_of
from ergmlab.inference.testing.groups.labels import Labels
from ergmlab.inference.testing.groups.measured import MeasuredGroups
from ergmlab.inference.testing.groups.rearrangements import Rearrangements
from ergmlab.inference.testing.groups.regression import Regression
from ergmlab.inference.testing.observations import Column
from ergmlab.inference.testing.resampling import replicates_in_a_batch
from ergmlab.sampling.jobs import shares

_MANY_UNITS = 100
"""With so many, the permutations are plenty, and are not counted."""


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupsPilot(Pilot):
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
        n_relabellings = permutations.n_relabellings if len(design) < _MANY_UNITS else math.inf
        # Plain groups of one size can swap their labels without changing a statistic that has no direction.
        n_tied = math.factorial(design.n_groups) if design.n_groups > 2 and design.is_plain else len(sides_of(tail))
        if n_tied / n_relabellings > self.alpha:
            return PowerAt(n_samples, 0.0, 0.0, 0.0, exact=True)
        # The multiplier is not studentised, so its permutation law differs between replicates of any size.
        if uses_multiplier or n_relabellings <= OWN_DRAWS:
            rate = self._own_rate(draw, score, permutations, tail, simulation)
        else:
            batches = []
            for size in shares(simulation.replicates, replicates_in_a_batch(SHARED_DRAWS * permutations.work)):
                values = draw(size)
                orders = permutations.draw(SHARED_DRAWS * size, rng)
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
        method = "auto" if permutations.n_relabellings <= OWN_DRAWS else "monte-carlo"
        batches = permutations.for_an_interval(method, None if method == "auto" else OWN_DRAWS, simulation.rng)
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
            # Taken evenly along the blocks and the covariates, a few units are still typical of their group.
            in_order = (own[np.lexsort([*pilot.covariates[own].T[::-1], pilot.blocks[own]])] for own in pilot.members)
            units = np.sort(np.concatenate([own[_evenly(len(own), n_samples)] for own in in_order]))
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
