"""What the constrained entropy and a tail rate have in common: a value, both bounds, and a kernel."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from flint import arb

from ergmlab._base.result import Bounds, Result
from ergmlab._numerics.balls import bits_for
from ergmlab.errors import ConvergenceError, InputError
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.graphs.motifs import Motif, as_motif
from ergmlab.limits.kernels.enclosure import EnclosedKernel
from ergmlab.limits.kernels.problem import KernelProblem
from ergmlab.limits.kernels.report import Symmetry, kernel_densities, kernel_rows, polish_notes
from ergmlab.limits.kernels.search import Search
from ergmlab.limits.real import Real
from ergmlab.measures.base import Measure

if TYPE_CHECKING:
    from ergmlab.limits.flags.certificate import Certificate


@dataclass(frozen=True, kw_only=True, repr=False)
class ConstrainedOptimum(Result):
    """The fields that `ConstrainedEntropy` and `TailRate` document."""

    value: Real
    bounds: tuple[Real, Real]
    status: str
    symmetry: Symmetry
    reason: str
    method: str
    kernel: StepKernel | None = None
    densities: dict[str, Real] = field(default_factory=dict, hash=False)
    certificate: Certificate | None = field(default=None, hash=False)
    notes: tuple[str, ...] = ()

    def _rows(self) -> list[tuple[str, object]]:
        is_finite = self.status != "infinite"
        return [
            ("value", self.value),
            ("bounds", Bounds(*self.bounds) if is_finite else None),
            ("status", self.status),
            ("symmetry", self.symmetry if is_finite else None),
            ("reason", self.reason),
            *kernel_rows(self.kernel, self.densities),
            *(("note", note) for note in self.notes),
            ("method", self.method),
        ]


def kernel_fields(
    problem: KernelProblem, found: EnclosedKernel, digits: int | None, notes: Iterable[str]
) -> dict[str, Any]:
    """Return the fields that describe the best kernel."""
    estimates = () if problem.law.is_rigorous else ("the base is known by quadrature, so the bounds are estimates",)
    return {
        "kernel": found.kernel,
        "densities": kernel_densities(found, problem.motifs, digits),
        "notes": (*notes, *polish_notes(found, digits), *estimates),
    }


def bounds_meet(lower: arb, upper: arb, digits: int | None) -> bool:
    """Tell whether two bounds agree to all the digits that are shown."""
    return bool(upper.upper() - lower.lower() <= abs(lower).lower() * arb(2) ** -bits_for(digits))


def nothing_found(search: Search, wanted: str, *, exists: bool = False) -> ConvergenceError:
    """Explain a search that ended with no kernel that is proved to meet the constraints."""
    if search.candidates:
        cause = "the densities may lie on the boundary of what kernels can have, or depend on each other"
    elif exists:
        cause = "there is one, but it may need more blocks, so pass a larger blocks="
    else:
        cause = "there may be none, though that is not proved; a larger blocks= searches further"
    return ConvergenceError(f"no kernel was found that provably has {wanted}: {cause}")


def require_numbers(law: Measure) -> None:
    if law.is_symbolic:
        raise InputError(f"the parameters of {law} hold symbols; substitute numbers for them")


def with_edges_only(motif: Motif) -> Motif:
    """Drop the isolated vertices, which do not change a density."""
    if not motif.edges:
        raise InputError(f"{motif} has no edges, so its density is 1 in every kernel; leave it out")
    return as_motif(motif.edges)
