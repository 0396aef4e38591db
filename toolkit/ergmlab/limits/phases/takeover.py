"""Whether a kernel takes over from the constants at one model, for the results that speak of constants."""

from __future__ import annotations

from contextlib import suppress

from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.limits.kernels.search import best_kernel
from ergmlab.models.ergm import ERGM


def beaten_caveats(model: ERGM) -> tuple[str, ...]:
    """Say so if a kernel is found that beats every constant at a model's own coefficients.

    The search is an aside here: it is not run where each step costs a quadrature, and it raises no error.
    """
    with suppress(ConvergenceError, LimitError):
        if model.measure.is_rigorous and (found := best_kernel(model)):
            return (f"a kernel of {len(found.sizes)} blocks beats every constant here, so no constant is the limit",)
    return ()
