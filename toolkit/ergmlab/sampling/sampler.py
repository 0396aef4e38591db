"""What every sampler offers, and a model in the form that samplers read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arguments import to_fraction
from ergmlab._base.arrays import Floats
from ergmlab.errors import InputError, LimitError
from ergmlab.exact.enumeration.tilted_table import model_parts
from ergmlab.graphs.motifs import EDGE
from ergmlab.models.ergm import ERGM, Model, as_ergm
from ergmlab.sampling.batches import Batch
from ergmlab.sampling.dynamics import Dynamics
from ergmlab.sampling.jobs import Job, run_jobs, shares
from ergmlab.sampling.steps import dynamics_for

Kept = TypeVar("Kept")
Keep = Callable[[Batch, Job], Kept]

_LARGEST_COEFFICIENT = 1e100


@dataclass(frozen=True)
class Target:
    """A model with a size, numbers for parameters and a finite Z_n, without the terms that vanish."""

    model: ERGM
    n: int

    @classmethod
    def of(cls, model: Model) -> Target:
        ergm = as_ergm(model)
        ergm.require_vertices("sampling")
        terms, n, base = model_parts(ergm)
        if base is not None and base.is_symbolic:
            raise InputError(f"sampling needs numbers, but {base} holds symbols; substitute values for them")
        for motif, beta in terms.items():
            if abs(to_fraction(beta, f"the coefficient of {motif}")) > _LARGEST_COEFFICIENT:
                raise LimitError(f"the coefficient of {motif} is past a sampler's limit of {_LARGEST_COEFFICIENT:g}")
        if base is not None and not base.is_bounded:
            from ergmlab.models.finiteness.verdict import finiteness

            found = finiteness(ergm)
            if found.status != "finite":
                verdict = "infinite, so there is no law" if found.status == "infinite" else "not known to be finite"
                raise InputError(
                    f"Z_n of {ergm} is {verdict} ({found.reason}); bound the weights, as base.truncate(level) does, "
                    "or lower the coefficients"
                )
        return cls(ERGM({} if base is not None and base.is_constant else terms, n, base), n)

    @cached_property
    def beta(self) -> Floats:
        return np.array([float(to_fraction(beta, "a coefficient")) for beta in self.model.beta])

    @property
    def has_independent_pairs(self) -> bool:
        return set(self.model.motifs) <= {EDGE}

    @property
    def is_attractive(self) -> bool:
        """Whether more weight on one pair never lowers another's, so that the two extremes bound every chain."""
        base, terms = self.model.base, zip(self.model.motifs, self.beta, strict=True)
        return bool(base is None or base.support[0] >= 0) and all(beta >= 0 for motif, beta in terms if motif != EDGE)

    @property
    def dynamics(self) -> Dynamics:
        return dynamics_for(self.model.motifs, self.n, self.model.base)

    def exponent(self, batch: Batch) -> Floats:
        """Return n^2 T of each graph."""
        return self.n**2 * (batch.densities(self.model.motifs) * self.beta).sum(axis=1)


@dataclass(frozen=True)
class Draws(Generic[Kept]):
    """What was kept of each batch. If the draws come from chains, `chains[c]` holds the positions of chain c's."""

    kept: list[Kept]
    chains: NDArray[np.intp] | None = None
    acceptance_rate: float | None = None


class Sampler:
    """Draws from one model. The set-up is done once, and depends on no user's seed.

    Attributes
    ----------
    method : {"direct", "perfect", "gibbs"}
        The first two give exact, independent draws.
    description : str
    seconds : float
        A rough time for one draw, which depends on the model alone.
    stored_bytes, working_bytes : float
        The size of one graph as a list of edges, and the memory that one thread needs.
    """

    method: str
    description: str
    seconds: float
    stored_bytes: float
    working_bytes: float
    batch_size: int

    def draw(self, n_samples: int, rng: np.random.Generator, keep: Keep[Kept]) -> Draws[Kept]:
        """Draw in batches, and hold only what `keep` makes of each."""
        sizes = shares(n_samples, self.batch_size)

        def run(job: Job) -> Kept:
            return keep(self._batch(sizes[job.index], job), job)

        return Draws(run_jobs(run, len(sizes), rng, n_samples * self.seconds, "Drawing graphs"))

    def thinned(self, factor: int) -> Sampler:
        """Return a sampler whose draws are `factor` times as far apart, if they come from chains."""
        return self

    def _batch(self, size: int, job: Job) -> Batch:
        raise NotImplementedError
