"""One bound null from several, each for some of the graphs, as when a model is moved to graphs of several sizes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ergmlab._base.arrays import ExactValues, Floats, Indices
from ergmlab._base.caching import cached_property
from ergmlab.inference.testing.enumerated import Outcomes
from ergmlab.inference.testing.nulls import BoundNull, Draw
from ergmlab.measures.discrete import Discrete, DiscreteMeasure


@dataclass(frozen=True, eq=False)
class Joined(BoundNull):
    """Independent parts of a sample. ``positions[k]`` holds the graphs of ``parts[k]``, and `note` says why."""

    note: str
    parts: Sequence[BoundNull]
    positions: Sequence[Indices]

    def _in_order(self, tables: Iterable[ExactValues]) -> ExactValues:
        """Join arrays whose second last axis runs over the graphs of each part."""
        return np.concatenate(list(tables), axis=-2)[..., np.argsort(np.concatenate(self.positions)), :]

    @cached_property
    def means(self) -> ExactValues:
        return self._in_order(part.means for part in self.parts)

    @cached_property
    def spreads(self) -> Floats:
        return self._in_order(part.spreads for part in self.parts)

    def draw(self, size: int, rng: np.random.Generator) -> ExactValues:
        return self._in_order(part.draw(size, rng) for part in self.parts)

    def chain(self, rng: np.random.Generator, *, backward: bool) -> Draw:
        runs = [part.chain(rng, backward=backward) for part in self.parts]
        return lambda size: self._in_order(run(size) for run in runs)

    @property
    def is_chain(self) -> bool:
        return any(part.is_chain for part in self.parts)

    def for_one_test(self, rng: np.random.Generator) -> Joined:
        return replace(self, parts=[part.for_one_test(rng) for part in self.parts])

    def exact_law(self, *, required: bool = False) -> DiscreteMeasure | None:
        return self.parts[0].exact_law(required=required) if len(self.parts) == 1 else None

    def outcomes(self, *, required: bool = False) -> list[Outcomes] | None:
        laws: dict[int, Outcomes] = {}
        for part, positions in zip(self.parts, self.positions, strict=True):
            law = part.exact_law(required=required) if len(self.parts) > 1 else None
            if not isinstance(law, Discrete):
                return None
            laws |= dict.fromkeys(positions.tolist(), Outcomes.of_law(law))
        return [laws[position] for position in sorted(laws)]

    @property
    def work(self) -> float:
        return sum(part.work for part in self.parts)

    @property
    def _shares(self) -> list[Fraction]:
        return [Fraction(len(own), sum(map(len, self.positions))) for own in self.positions]

    @property
    def exact_h0(self) -> list[Fraction | None]:
        columns = zip(*(part.exact_h0 for part in self.parts), strict=True)
        return [None if None in column else np.dot(column, np.array(self._shares)) for column in columns]

    @property
    def mean_stderr(self) -> Floats:
        """The parts' separate runs share a seed, so their errors are added as if they were alike."""
        return np.array(self._shares, float) @ np.array([part.mean_stderr for part in self.parts])

    @property
    def basis(self) -> str:
        if len(self.parts) == 1:
            return self.parts[0].basis
        level = "right as far as its chains mix" if self.rests_on_mixing else "exact"
        return f"draws from the model on each graph's own vertices; the level is {level}"

    @property
    def rests_on_mixing(self) -> bool:
        return any(part.rests_on_mixing for part in self.parts)

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.mean_stderr.any():
            return (self.note,)
        errors = ", ".join(f"{error:.2g}" for error in self.mean_stderr)
        return (
            *self.sampling_notes,
            f"The null means are simulated, with standard errors {errors}, which do not affect the level.",
        )

    @property
    def sampling_notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.note, *(note for part in self.parts for note in part.sampling_notes)]))
