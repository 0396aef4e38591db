"""A search for step kernels that beat every constant. The search is a heuristic, and the value found is certified."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from flint import arb

from ergmlab._base import progress
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import holds_precision, working_precision
from ergmlab._numerics.balls import bits_for, to_ball
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.limits.kernels.block_objective import BlockObjective
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.solver import ScalarProblem, solve
from ergmlab.models.ergm import ERGM, Model, as_ergm
from ergmlab.models.finiteness.growth import Growth

_USUAL_BLOCKS = 4
_MAX_MAPS = 300_000
_STARTS = 48
_MIN_STARTS = 8
_TERMS_IN_A_BATCH = 60_000
_STEPS = 250
_WARM_STEPS = 24  # from a nearby maximum, Newton's method does most of the work
_MAX_LOG_SIZE_GAP = 25
_WORTH_A_BLOCK = 1e-10
"""The relative gain for which a kernel with more blocks is preferred."""


@dataclass(frozen=True, kw_only=True)
class BestKernel:
    """A kernel and a ball around its T - I, which is a lower bound on the limit.

    `kernel` is rounded to floats. `cells` encloses its values on and above the diagonal, row by row. `state` is
    the kernel as `BlockObjective` takes it.
    """

    kernel: StepKernel
    value: arb
    cells: tuple[arb, ...]
    state: Floats


@holds_precision
def best_kernel(model: Model, digits: int | None = None) -> BestKernel | None:
    """Return the best step kernel found, if it is proved to beat every constant. This is the search's entry point.

    None means that a rule settles the limit, which costs no search, or that the search found nothing better than a
    constant, which proves nothing. The result is the same on every run.

    Examples
    --------
    >>> found = best_kernel(el.ERGM({"edge": 1, "triangle": -10}))
    >>> found.kernel.values.round(4).tolist(), round(float(found.value), 6)
    ([[0.0, 0.8808], [0.8808, 0.0]], 0.531732)
    """
    return _best_kernel(as_ergm(model), digits)


@lru_cache(maxsize=64)
def _best_kernel(model: ERGM, digits: int | None) -> BestKernel | None:
    if scalar_rule(model).status != "lower_bound":
        return None
    return kernel_above(model, solve(ScalarProblem.of(model), digits).supremum, digits)


@np.errstate(all="ignore")
def climb_from(model: ERGM, start: BestKernel) -> BestKernel:
    """Return the local maximum of T - I next to a kernel that was found for nearby coefficients."""
    objective = BlockObjective(model, len(start.kernel.sizes))
    state, _ = _climb(objective, start.state[None].copy(), objective.tilt_unit, _WARM_STEPS)
    return _certified(objective, state, None)


@np.errstate(all="ignore")  # a state that overflows is passed over
def kernel_above(model: Model, scalar_value: arb | float, digits: int | None = None) -> BestKernel | None:
    """Search kernels of up to 4 blocks, or 6 for large dense motifs, for one that is proved to beat a value."""
    ergm = as_ergm(model)
    growth = Growth.of(ergm)
    low, high = map(float, growth.law.cgf_domain)
    with working_precision(bits_for(digits) + 64):
        bar = scalar_value if isinstance(scalar_value, arb) else to_ball(scalar_value)
    if not growth.terms or growth.law.is_constant or low == high or not bar.is_finite():
        return None
    best, height = None, float(bar)
    for objective, state, value in _climbs(ergm, growth):
        if value > height + (1e-14 if best is None else _WORTH_A_BLOCK) * abs(height):
            found = _certified(objective, state, None)
            if found.value > bar:
                best, height = (objective, state, found), float(found.value)
    if best is None:
        return None
    found = best[2] if digits is None else _certified(best[0], best[1], digits)
    return found if found.value > bar else None


def _climbs(model: ERGM, growth: Growth) -> Iterator[tuple[BlockObjective, Floats, float]]:
    """Yield the highest state found for each number of blocks, and its value."""
    counts = _block_counts(growth)
    with progress.task("Searching for a better kernel", len(counts)) as advance:
        for blocks in counts:
            objective = BlockObjective(model, blocks)
            yield objective, *_climb(objective, *_starts(objective, float(to_ball(growth.edge))))
            advance(1)


def _block_counts(growth: Growth) -> list[int]:
    """A motif of least degree d may vanish on d blocks with empty insides, as a clique does."""
    most = max(_USUAL_BLOCKS, *(motif.degrees[-1] for motif, _ in growth.terms))
    size = max(motif.n_vertices for motif, _ in growth.terms)
    return [blocks for blocks in range(2, most + 1) if blocks**size <= _MAX_MAPS]


def _starts(objective: BlockObjective, edge: float) -> tuple[Floats, float]:
    """Return states to climb from, and the tilt that moves the mean by about one standard deviation."""
    law, rng = objective.law, np.random.default_rng(0)
    low, high = map(float, law.cgf_domain)
    inside = objective.central_tilt
    unit = objective.tilt_unit
    count = min(_STARTS, max(_MIN_STARTS, _TERMS_IN_A_BATCH // objective.n_monomials))
    tilts = rng.normal(size=(count, objective.n_cells)) * rng.choice([1, 3, 6], size=(count, 1)) * unit
    tilts += rng.choice([0, 2 * edge], size=(count, 1))
    logs = rng.normal(size=(count, objective.blocks)) * rng.choice([0, 1], size=(count, 1))
    # Equal blocks with one tilt inside and another between: multipartite kernels, cliques, and their signed forms.
    edge_tilt = 2 * edge / unit
    pairs = np.array([(-8, edge_tilt), (8, edge_tilt), (-8, 4), (4, -8), (edge_tilt, -8), (-3, 3), (3, -3)]) * unit
    tilts[: len(pairs)] = np.where(objective.rows == objective.columns, pairs[:, :1], pairs[:, 1:])
    logs[: len(pairs)] = 0
    if not law.is_rigorous:  # each far tilt costs a quadrature
        low, high = max(low, inside - 4 * unit), min(high, inside + 4 * unit)
    tilts = np.clip(tilts, inside + 0.9 * (low - inside), inside + 0.9 * (high - inside))
    return np.hstack([tilts, logs]), unit


def _climb(objective: BlockObjective, states: Floats, unit: float, n_steps: int = _STEPS) -> tuple[Floats, float]:
    """Follow the drifts uphill, moving tilts and sizes in turn, each with its own step. Return the highest state."""
    cells = objective.n_cells
    values, drifts = objective.evaluate(states)
    rates = np.full((2, len(states)), 0.5)
    for step in range(n_steps):
        moves_sizes = step % 3 == 2 and step > 12
        part = slice(cells, None) if moves_sizes else slice(cells)
        rate, trial = rates[int(moves_sizes)], states.copy()
        reach = 1 if moves_sizes else 2 * unit + np.abs(states[:, part]) / 2
        trial[:, part] += np.clip(rate[:, None] * np.nan_to_num(drifts[:, part]), -reach, reach)
        trial[:, cells:] = np.maximum(trial[:, cells:] - trial[:, cells:].max(axis=1)[:, None], -_MAX_LOG_SIZE_GAP)
        new_values, new_drifts = objective.evaluate(trial)
        rises = new_values > values
        states[rises], values[rises], drifts[rises] = trial[rises], new_values[rises], new_drifts[rises]
        rate[:] = np.where(rises, np.minimum(1.6 * rate, 1e6 if moves_sizes else 4), rate / 3)
        if rates.max() < 1e-9:
            break
    return _settled(objective, states[values.argmax()], values.max(), unit)


def _newton_matrix(objective: BlockObjective, state: Floats, unit: float) -> Floats:
    """Return the matrix that turns a drift into Newton's step, from central differences."""
    scales = np.ones(len(state))
    scales[: objective.n_cells] = unit + np.abs(state[: objective.n_cells])
    shifts = np.diag(1e-6 * scales)
    values, drifts = objective.evaluate(np.vstack([state + shifts, state - shifts]))
    jacobian = (drifts[: len(state)] - drifts[len(state) :]).T / 2e-6
    if not (np.isfinite(values).all() and np.isfinite(jacobian).all()):
        return np.zeros_like(shifts)
    rows = np.maximum(np.abs(jacobian).max(axis=1), 1e-300)
    return -scales[:, None] * np.linalg.pinv(jacobian / rows[:, None], rcond=1e-8) / rows


def _settled(objective: BlockObjective, state: Floats, value: float, unit: float) -> tuple[Floats, float]:
    """Finish with Newton's method, shortening each step until it does not go downhill."""
    lengths = 2.0 ** -np.arange(6)[:, None]
    for _ in range(12 if math.isfinite(value) else 0):
        step = _newton_matrix(objective, state, unit) @ objective.evaluate(state[None])[1][0]
        if not np.isfinite(step).all():
            break
        trials = state + lengths * np.clip(step, -(reach := 2 * unit + np.abs(state)), reach)
        values = objective.evaluate(trials)[0]
        level = np.flatnonzero(values >= value - 1e-14 * abs(value))
        if not len(level):
            break
        state, value = trials[level[0]], values[level[0]]
        if np.abs(step).max() < 1e-11 * (1 + np.abs(state).max()):
            break
    return state, value


def _certified(objective: BlockObjective, start: Floats, digits: int | None) -> BestKernel:
    """Refine a state to the digits asked for, while its drift shrinks, and enclose the value there."""
    wanted = bits_for(digits)
    unit = float(np.abs(start[: objective.n_cells]).max()) or 1.0
    matrix = _newton_matrix(objective, start, unit / 100).astype(object)
    with working_precision(wanted + 128):
        state = [arb(x) for x in start]
        value, drift, cells, sizes = objective.enclose(state)
        last = arb.pos_inf()
        for _ in range(0 if digits is None else wanted):
            step = matrix @ np.array(drift, dtype=object)
            length = np.abs(step).sum().mid()
            if not arb(2) ** -(wanted + 16) * unit < length < last / 2:
                break
            trial = [(x + dx).mid() for x, dx in zip(state, step, strict=True)]
            enclosed = objective.enclose(trial)
            if not enclosed[0].is_finite() or enclosed[0] < value:
                break
            state, last, (value, drift, cells, sizes) = trial, length, enclosed
    values = np.zeros((objective.blocks,) * 2)
    values[objective.rows, objective.columns] = values[objective.columns, objective.rows] = [float(u) for u in cells]
    kernel = StepKernel(values, [float(size) for size in sizes])
    return BestKernel(kernel=kernel, value=value, cells=tuple(cells), state=start)
