"""How results show a kernel and the bounds that come with it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

from flint import arb

from ergmlab._base.precision import working_precision
from ergmlab._base.typesetting import show
from ergmlab._numerics.balls import bits_for, float_bounds, to_number
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.limits.kernels.enclosure import SPARE_BITS, EnclosedKernel
from ergmlab.limits.real import Real
from ergmlab.limits.scalar.precision import number

Symmetry: TypeAlias = Literal["constant", "broken", "unknown"]
"""A constant kernel is proved optimal; or every constant is proved not to be; or neither is proved."""

_MOST_BLOCKS_SHOWN = 8


def kernel_densities(found: EnclosedKernel, motifs: Iterable[Motif], digits: int | None) -> dict[str, Real]:
    """Return the densities of the edge and of some motifs in a kernel, by name."""
    shapes = list(dict.fromkeys([EDGE, *motifs]))
    with working_precision(bits_for(digits) + SPARE_BITS):
        return {motif.name: number(t, digits) for motif, t in zip(shapes, found.densities(shapes), strict=True)}


def kernel_rows(kernel: StepKernel | None, densities: Mapping[str, Real]) -> list[tuple[str, object]]:
    """Return the rows of a report that show a kernel: one for each block, with its size and its values."""
    if kernel is None:
        return []
    n_blocks = len(kernel.sizes)
    rows: list[tuple[str, object]] = [("kernel", describe_kernel(kernel))]
    for block in range(min(n_blocks, _MOST_BLOCKS_SHOWN) if n_blocks > 1 else 0):
        values = ", ".join(f"{value:.6g}" for value in kernel.values[block])
        rows.append((f"block {block + 1}", f"size {kernel.sizes[block]:.6g}; values {values}"))
    return [*rows, ("densities", ", ".join(f"{name} {show(t)}" for name, t in densities.items()) or None)]


def describe_kernel(kernel: StepKernel) -> str:
    return f"the constant {kernel.values[0, 0]:.10g}" if len(kernel.sizes) == 1 else f"{len(kernel.sizes)} blocks"


def polish_notes(found: EnclosedKernel, digits: int | None) -> tuple[str, ...]:
    """Say so if a kernel falls short of the digits that were asked for."""
    if digits is None or found.is_stationary:
        return ()
    return ("the kernel could not be polished: the value is its own, but a nearby kernel may be slightly better",)


def outward_bounds(lower: arb, upper: arb, digits: int | None) -> tuple[Real, Real]:
    """Return the outer ends of two balls, with enough margin to stay bounds when they are rounded and printed."""
    with working_precision(2 * bits_for(digits)):
        return _outer_end(lower, -1, digits), _outer_end(upper, 1, digits)


def _outer_end(ball: arb, direction: int, digits: int | None) -> Real:
    if not ball.is_finite():
        return to_number(direction * arb.pos_inf(), digits)
    if digits is None:
        return float_bounds(ball)[direction > 0]
    end = ball.upper() if direction > 0 else ball.lower()
    return to_number(end + direction * abs(end) / arb(10) ** (digits + 1), digits + 3)
