"""The search for phases, as a fit calls it: for one group, and in the coefficients that are estimated."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab.inference.fitting.data import Data
from ergmlab.inference.fitting.groups import Group
from ergmlab.sampling.phases.phase import Phase
from ergmlab.sampling.phases.search import NONE_FOUND, Phases, has_only_constant_phases, search_phases
from ergmlab.sampling.phases.tabled import candidates_for

_ONLY_CHAINS = (
    "Only chains from the data and from graphs with no structure looked for further phases; no theorem excludes one."
)


def search_at(data: Data, group: Group, beta: Floats) -> Phases:
    """Search for the phases that a fit's own landscape does not show. A theorem can leave nothing to do."""
    if not data.is_of_motifs:
        return Phases(beta, (), _tabled_phases(data, group, beta), is_exhaustive=False)
    model = (data.terms, group.n, data.measure, beta)
    return Phases(beta, (), (), is_exhaustive=True) if has_only_constant_phases(*model) else search_phases(*model)


def heaviest_at(data: Data, group: Group, beta: Floats) -> Phase | None:
    """Return the heaviest phase of any kind that a quick search finds."""
    if data.is_of_motifs:
        return search_phases(data.terms, group.n, data.measure, beta, with_limit=False).ranked[0]
    return next(iter(_tabled_phases(data, group, beta)), None)


def search_notes(data: Data, found: Phases) -> tuple[str, ...]:
    """Return what a fit that rests on this search must say."""
    if data.is_of_motifs:
        return found.notes
    return (NONE_FOUND if data.is_simple and data.keeps != "degrees" else _ONLY_CHAINS,)


def _tabled_phases(data: Data, group: Group, beta: Floats) -> tuple[Phase, ...]:
    if not data.is_simple or group.is_completions:
        return ()
    found = candidates_for(data.all_terms, group.vertices, data.measure, group.space).phases(
        np.append(beta, data.fixed)
    )
    k = len(beta)  # what the offsets add to a bound is as fixed as the entropy
    return tuple(
        replace(
            phase, statistics=phase.statistics[:k], entropy=phase.entropy + float(phase.statistics[k:] @ data.fixed)
        )
        for phase in found
    )
