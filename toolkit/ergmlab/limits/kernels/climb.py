"""The local maximum next to one step kernel, by SciPy's L-BFGS-B, or by SLSQP if there are constraints.

The optimiser moves each cell in its `coordinates`, and each block by the square root of its size, so that a block can
shrink to nothing. All gradients are exact.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ergmlab._base.arrays import Floats
from ergmlab._numerics.balls import to_ball
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.limits.kernels.blocks import BlockProblem, Blocks
from ergmlab.limits.kernels.expansion import TINY
from ergmlab.limits.kernels.problem import KernelProblem

_MAX_STEPS = 150
_TOLERANCE = 1e-11  # on the gain of one step
_FEASIBLE = 1e-8  # the share of its target by which a constraint may be missed in floats
_ALIKE = 1e-5  # two blocks are merged on trial if that changes the kernel by this share, in mean square
_WORTH_A_BLOCK = 1e-9  # the relative gain for which more blocks are preferred
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Candidate(Blocks):
    """Where a climb ended, in floats. Nothing about it is proved. `multipliers` are the constraints', by Lagrange."""

    values: Floats
    value: float
    multipliers: Floats

    @property
    def kernel(self) -> StepKernel:
        return StepKernel(self.values, self.sizes)

    def beats(self, other: Candidate) -> bool:
        """Tell whether this is higher by more than an optimiser's error."""
        return self.value > other.value + _WORTH_A_BLOCK * abs(other.value) + _ROUNDING


class Climber:
    """Climbs one problem from any start."""

    def __init__(self, problem: KernelProblem) -> None:
        self.problem = problem
        self._by_blocks: dict[int, BlockProblem] = {}
        constraints = problem.constraints
        # The optimiser's tolerance is absolute, so each constraint is measured against its target.
        self._scales = np.array([c.sign / (abs(float(to_ball(c.target))) or 1) for c in constraints])
        self._is_equality = np.array([constraint.relation == "==" for constraint in constraints], dtype=bool)

    def on(self, n_blocks: int) -> BlockProblem:
        if n_blocks not in self._by_blocks:
            self._by_blocks[n_blocks] = BlockProblem(self.problem, n_blocks)
        return self._by_blocks[n_blocks]

    @np.errstate(all="ignore")
    def climb(self, start: Blocks) -> Candidate | None:
        """Return the local maximum, or None if the optimiser overflowed or could not meet the constraints."""
        blocks = self.on(len(start))
        landscape = _Landscape(blocks)
        point = np.concatenate([blocks.coordinate.positions(start.tilts[blocks.upper_triangle]), np.sqrt(start.sizes)])
        point, multipliers = self._optimise(landscape, point)
        rows = landscape(point)[0]
        slack = rows[1:] * self._scales
        if not np.isfinite(rows).all() or (np.where(self._is_equality, np.abs(slack), -slack) > _FEASIBLE).any():
            return None
        cells = blocks.coordinate.at(point[: blocks.n_cells])
        sizes = point[blocks.n_cells :] ** 2 + TINY
        # To first order, this is the value once the constraints are met exactly.
        value = float(rows[0] + multipliers @ rows[1:])
        tilts, values = cells.tilts[blocks.cells], cells.values[blocks.cells]
        return Candidate(tilts, sizes / sizes.sum(), values, value, multipliers)

    def simplified(self, candidate: Candidate) -> Candidate:
        """Merge blocks that are alike, and drop those that are empty, as long as that costs nothing."""
        while (start := _with_one_block_fewer(candidate)) is not None:
            simpler = self.climb(start)
            if simpler is None or candidate.beats(simpler):
                break
            candidate = simpler
        return candidate

    def _optimise(self, landscape: _Landscape, point: Floats) -> tuple[Floats, Floats]:
        from scipy.optimize import minimize

        blocks = landscape.blocks
        reach = blocks.coordinate.reach
        bounds = None if reach is None else [(-reach, reach)] * blocks.n_cells + [(None, None)] * blocks.n_blocks
        multipliers = np.zeros(len(self._scales))
        if not self.problem.constraints:
            options = {"maxiter": _MAX_STEPS, "ftol": _TOLERANCE / 100, "gtol": _TOLERANCE * 100, "maxcor": 20}
            found = minimize(landscape.depth, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
            return found.x, multipliers
        kinds = {"eq": np.flatnonzero(self._is_equality), "ineq": np.flatnonzero(~self._is_equality)}
        constraints = [
            {
                "type": kind,
                "fun": lambda x, chosen=chosen: (landscape(x)[0][1:] * self._scales)[chosen],
                "jac": lambda x, chosen=chosen: (landscape(x)[1][1:] * self._scales[:, None])[chosen],
            }
            for kind, chosen in kinds.items()
            if len(chosen)
        ]
        found = minimize(
            lambda x: landscape.depth(x)[0],
            point,
            jac=lambda x: landscape.depth(x)[1],
            method="SLSQP",
            bounds=bounds,
            constraints=constraints,
            options={"maxiter": _MAX_STEPS, "ftol": _TOLERANCE},
        )
        multipliers[np.concatenate(list(kinds.values()))] = found.multipliers[: len(multipliers)]
        return found.x, multipliers * self._scales


class _Landscape:
    """A problem's rows and their gradients at a point of the optimiser. The last point is remembered."""

    def __init__(self, blocks: BlockProblem) -> None:
        self.blocks = blocks
        self._key = b""
        self._last = np.zeros(0), np.zeros(0)

    def __call__(self, point: Floats) -> tuple[Floats, Floats]:
        if (key := point.tobytes()) != self._key:
            self._key = key
            self._last = self._evaluate(point)
        return self._last

    def depth(self, point: Floats) -> tuple[float, Floats]:
        """Return minus the objective and its gradient, since SciPy minimises."""
        rows, gradients = self(point)
        return -rows[0], -gradients[0]

    def _evaluate(self, point: Floats) -> tuple[Floats, Floats]:
        blocks = self.blocks
        roots = point[blocks.n_cells :]
        total = roots @ roots
        if not 0 < total + point.sum() ** 2 < np.inf:  # the optimiser has overflowed
            n_rows = len(blocks.problem.polynomials)
            return np.full(n_rows, -np.inf), np.zeros((n_rows, len(point)))
        cells = blocks.coordinate.at(point[: blocks.n_cells])
        sizes = roots * roots / total
        rows, gradients = blocks.in_floats(cells.values, cells.costs, sizes)
        in_cells = gradients[:, : blocks.n_cells]
        in_sizes = gradients[:, blocks.n_cells :]
        if blocks.problem.entropy:
            in_cells[0] -= blocks.areas(sizes) * cells.tilts / 2
        in_cells *= cells.slopes
        in_sizes -= (in_sizes @ sizes)[:, None]  # the sizes keep their sum
        in_sizes *= roots * (2 / total)
        return rows, gradients


def _with_one_block_fewer(candidate: Candidate) -> Blocks | None:
    """Return the kernel with its two most similar blocks merged, if that hardly changes it."""
    values, sizes = candidate.values, candidate.sizes
    if len(sizes) == 1:
        return None
    with np.errstate(all="ignore"):
        changes = (values[:, None] - values) ** 2 @ sizes * np.minimum.outer(sizes, sizes)
        np.fill_diagonal(changes, np.inf)
        if not changes.min() <= _ALIKE * (sizes @ values**2 @ sizes):
            return None
    smaller, larger = sorted(divmod(int(changes.argmin()), len(sizes)), key=lambda block: sizes[block])
    merged = sizes.copy()
    merged[larger] += merged[smaller]
    kept = np.arange(len(sizes)) != smaller
    return Blocks(candidate.tilts[np.ix_(kept, kept)], merged[kept])
