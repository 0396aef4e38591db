"""Where a fitted model stands as n grows. This is the only part of a fit's report that runs the limit solvers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ergmlab._base.caching import cached_property
from ergmlab.errors import ErgmlabError
from ergmlab.models.ergm import ERGM

if TYPE_CHECKING:
    from ergmlab.limits.phases.transition_distance import TransitionDistance
    from ergmlab.limits.regime import Regime


class LargeN:
    """The limits of one model, each found when it is first asked for."""

    def __init__(self, model: ERGM) -> None:
        self._model = model

    def __reduce__(self) -> tuple[type[LargeN], tuple[ERGM]]:
        return LargeN, (self._model,)

    @cached_property
    def regime(self) -> Regime:
        from ergmlab.limits.regime import regime

        return regime(self._model)

    @cached_property
    def transition_distance(self) -> TransitionDistance:
        from ergmlab.limits.phases.transition_distance import transition_distance

        return transition_distance(self._model, search_kernels=False)

    def results(self) -> dict[str, Regime | TransitionDistance | str]:
        """Return both, or why one is not available: a limit that is out of reach must not hide the fit."""
        found: dict[str, Regime | TransitionDistance | str] = {}
        for name in ("regime", "transition_distance"):
            try:
                found[name] = getattr(self, name)
            except ErgmlabError as error:
                found[name] = f"not available: {error}"
        return found

    def rows(self) -> list[tuple[str, object]]:
        regime, distance = self.results().values()
        if not isinstance(regime, str):
            regime = f"{self.regime.name} as n grows: {self.regime.reason}"
        return [
            ("regime", regime),
            ("transition", distance if isinstance(distance, str) else self.transition_distance.summary),
        ]
