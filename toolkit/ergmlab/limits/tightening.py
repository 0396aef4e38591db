"""When the bound by flag algebras is worth its second or two, beside a bound that is already known."""

from __future__ import annotations

from typing import NamedTuple

from flint import arb

from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import to_ball
from ergmlab.limits.flags.bounds import flag_bound, to_flag_vertices
from ergmlab.limits.flags.certificate import Certificate
from ergmlab.limits.kernels.enclosure import SPARE_BITS
from ergmlab.limits.kernels.problem import KernelProblem

_QUICK_SIZE = 5  # tried first: it takes a tenth of the time of 6, and may close the gap
_SOLVER_ACCURACY = 1e-8  # the conic solver cannot narrow a smaller gap


class UpperBound(NamedTuple):
    """A ball whose upper end bounds a problem's supremum, where it comes from, and its proof if it has one to save."""

    bound: arb
    source: str
    certificate: Certificate | None = None


def to_flag_size(flag_vertices: int | None) -> int | None:
    """Check a user's ``flag_vertices=``, where None means that flag algebras are not to be used."""
    return None if flag_vertices is None else to_flag_vertices(flag_vertices)


def tightened(problem: KernelProblem, lower: arb, upper: arb, source: str, flag_vertices: int | None) -> UpperBound:
    """Return the better of a known upper bound and that by flag algebras. `lower` is the best kernel's value."""
    best = UpperBound(upper, source)
    for size in sorted({min(_QUICK_SIZE, flag_vertices), flag_vertices}) if flag_vertices else ():
        if best.bound - lower < _SOLVER_ACCURACY * (1 + abs(lower)):
            break
        if certificate := flag_bound(problem, size):
            with working_precision(SPARE_BITS):
                bound = to_ball(certificate.bound)
            if bound < best.bound:
                best = UpperBound(bound, f"{certificate.reason}, with a checked certificate", certificate)
    return best
