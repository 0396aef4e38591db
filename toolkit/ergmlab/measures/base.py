"""What every base measure offers."""

from __future__ import annotations

from typing import Any

from ergmlab._numerics.arguments import Exact, Seed, to_generator


class Measure:
    """A probability law on the real line. Subclasses are frozen dataclasses with exact parameters."""

    @property
    def mean(self) -> Exact:
        raise NotImplementedError

    @property
    def variance(self) -> Exact:
        raise NotImplementedError

    @property
    def support(self) -> tuple[Any, Any]:
        raise NotImplementedError

    def sample(self, size: Any, rng: Seed = None) -> Any:
        return self._draw(size, to_generator(rng))

    def _draw(self, size: Any, rng: Any) -> Any:
        raise NotImplementedError
