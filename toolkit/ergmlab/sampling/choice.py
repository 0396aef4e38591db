"""The choice of a sampler. It is cached, so that call after call on one model pays for the set-up once."""

from __future__ import annotations

from functools import lru_cache

from ergmlab._base.arguments import to_choice, to_fraction
from ergmlab._base.resources import require_memory
from ergmlab.errors import ConvergenceError
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import Model, as_ergm
from ergmlab.sampling.direct import EdgeSampler, direct_sampler
from ergmlab.sampling.perfect import perfect_sampler
from ergmlab.sampling.sampler import Sampler, Target

_COUPLING_SECONDS = {("auto", False): 5e-5, ("auto", True): 2e-3, ("perfect", False): 0.01, ("perfect", True): 0.05}
"""By method and attraction. Without attraction the bounds are loose, and can be slow where chains are fast."""
_MANY_PAIRS = 10_000
"""With this many, a failed attempt to couple costs more than a look at the phases."""
_SPACING = 3


def sampler_for(model: Model, method: str = "auto", *, spaced: bool = True) -> Sampler:
    """Return a sampler, or refuse a model whose Z_n is not known to be finite or whose chains do not mix.

    Exact samplers can miss no phase. Chains consult the search for phases, and the sampler's `notes` say what a result
    that rests on them must say. They are thinned to one autocorrelation time, which gives the most information for the
    work, or if `spaced` to three, which leaves draws that can pass for independent.
    """
    method = to_choice(method, "method", ("auto", "perfect", "gibbs"))
    sampler = _choose(model if isinstance(model, ErdosRenyi) else as_ergm(model), method)
    return sampler.thinned(_SPACING) if spaced else sampler


@lru_cache(maxsize=128)
def _choose(model: Model, method: str) -> Sampler:
    if isinstance(model, ErdosRenyi):
        return EdgeSampler(model.n_vertices, float(to_fraction(model.p, "p")))
    target = Target.of(model)
    # With independent pairs, one Gibbs sweep is an exact draw.
    if (method != "gibbs" or target.has_independent_pairs) and (direct := direct_sampler(target)):
        return direct
    if method != "perfect":
        from ergmlab.sampling.sparse.sampler import sparse_sampler

        if sparse := sparse_sampler(target):
            return sparse
    require_memory(8 * target.dynamics.state_bytes, f"sampling {model}", "use fewer vertices")
    if method != "gibbs":
        try:
            return _coupled(target, _COUPLING_SECONDS[method, target.is_attractive])
        except ConvergenceError:
            if method == "perfect":
                raise
    from ergmlab.sampling.chains import chain_sampler

    return chain_sampler(target)


def _coupled(target: Target, seconds: float) -> Sampler:
    """Return coupling from the past, which cannot succeed on a large model that has two constant phases."""
    if target.dynamics.n_pairs > _MANY_PAIRS and not target.dynamics.coupling_obstacle(target.beta):
        from ergmlab.sampling.phases.search import find_constant_phases

        phases = find_constant_phases(target)
        if len(phases.constants) > 1:
            raise ConvergenceError(
                f"coupling from the past cannot sample {target.model}: it has {phases.describe_constants()}; "
                "use method='gibbs'"
            )
    return perfect_sampler(target, seconds)
