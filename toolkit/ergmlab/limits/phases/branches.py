"""Compiled loops over the branches of beta1 u + beta2 u^e - h(u)/2, in floats.

For a fixed beta2, the tilt theta is stationary at one beta1, its level. Between two folds the level is monotone, and
where it rises the tilts are local maxima: a stable branch. The supremum is the upper envelope of those branches.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ergmlab._base.arrays import Floats, Indices
from ergmlab._base.jit import kernel

_SUBDIVISIONS = 4
_LEAST_STIFFNESS = 1e-5


class Nodes(NamedTuple):
    """A `mean_table`, and tilts between which u^(e - 2) v is monotone, each with the panel on its right.

    `pull` is e u^(e - 1), and `gain` is the slope of the mean-field map at beta2 = 1; it turns at `turns`.
    """

    table: Floats
    edges: int
    theta: Floats
    panel: Indices
    pull: Floats
    gain: Floats
    turns: Floats


def nodes_of(table: Floats, edges: int) -> Nodes:
    """Subdivide the panels, and add every turn of the gain, so that folds are found however close together they are."""
    panel = np.arange(len(table)).repeat(_SUBDIVISIONS)
    theta = table[panel, 0] + table[panel, 1] * np.tile(np.arange(_SUBDIVISIONS) * 2 / _SUBDIVISIONS - 1, len(table))
    theta, panel = np.append(theta, table[-1, 0] + table[-1, 1]), np.append(panel, len(table) - 1)
    bends = _shape(table, edges, theta, panel)[2]
    cells = np.flatnonzero((bends[:-1] > 0) != (bends[1:] > 0))
    low, high = theta[cells], theta[cells + 1]
    for _ in range(40):
        middle = (low + high) / 2
        is_before = (_shape(table, edges, middle, panel[cells])[2] > 0) == (bends[cells] > 0)
        low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
    turns = (low + high) / 2
    theta, panel = np.insert(theta, cells + 1, turns), np.insert(panel, cells + 1, panel[cells])
    return Nodes(table, edges, theta, panel, *_shape(table, edges, theta, panel)[:2], turns)


def _shape(table: Floats, edges: int, theta: Floats, panel: Indices) -> tuple[Floats, Floats, Floats]:
    """Return the pull, the gain, and the critical condition."""
    radius, series, polynomial = table[panel, 1], table[panel, 3:].T, np.polynomial.polynomial
    step = (theta - table[panel, 0]) / radius
    u, v, third = (polynomial.polyval(step, polynomial.polyder(series, k), tensor=False) / radius**k for k in range(3))
    bend = third if edges == 2 else u * third + (edges - 2) * v * v
    return edges * u ** (edges - 1), 2 * edges * (edges - 1) * u ** (edges - 2) * v, bend


@kernel(error_model="numpy", fastmath={"contract"})
def _state(table: Floats, panel: int, edges: int, theta: float) -> tuple[float, float, float]:
    """Return u, v and u^(e - 2)."""
    step = (theta - table[panel, 0]) / table[panel, 1]
    u = v = 0.0
    for column in range(table.shape[1] - 1, 2, -1):
        v = v * step + u
        u = u * step + table[panel, column]
    power = 1.0
    for _ in range(edges - 2):
        power *= u
    return u, v / table[panel, 1], power


@kernel(error_model="numpy", fastmath={"contract"})
def _stationary(
    table: Floats, panel: int, edges: int, beta1: float, beta2: float, low: float, high: float, share: float
) -> tuple[float, float, float, float]:
    """Return theta, u, g and 1 - slope at the maximum between two tilts, by Newton's method from a share of the way."""
    theta, tolerance = low + (high - low) * min(max(share, 0.0), 1.0), 1e-8 * (high - low)
    u = v = stiffness = step = 0.0
    for _ in range(64):
        u, v, power = _state(table, panel, edges, theta)
        excess = 2 * (beta1 + edges * beta2 * power * u) - theta
        stiffness = 1 - 2 * edges * (edges - 1) * beta2 * power * v
        step = excess / stiffness
        if abs(step) <= tolerance * min(stiffness, 1.0) + 2e-16 * abs(theta):
            break
        low, high = (theta, high) if excess > 0 else (low, theta)
        theta = theta + step if low < theta + step < high else (low + high) / 2
        step = 0.0
    place, integral = (theta - table[panel, 0]) / table[panel, 1], 0.0
    for column in range(table.shape[1] - 1, 2, -1):
        integral = (integral + table[panel, column] * (1 / (column - 2))) * place
    rate = theta * u - table[panel, 2] - integral * table[panel, 1]
    return theta + step, u + v * step, (beta1 + beta2 * power * u) * u - rate / 2, stiffness


@kernel(error_model="numpy")
def _unfold(nodes: Any, beta2: float) -> tuple[Floats, Floats, Indices, Indices]:
    """Add the folds to the nodes. Return tilts, levels, panels, and the first and last node of each stable branch."""
    size = len(nodes.theta)
    theta, level = np.empty(2 * size), np.empty(2 * size)
    panel, ends = np.empty(2 * size, np.intp), np.empty(size + 2, np.intp)
    count = n_ends = 0
    for i in range(size):
        is_stable = beta2 * nodes.gain[i] < 1
        if i == 0 and is_stable:
            ends[0], n_ends = 0, 1
        if i > 0 and is_stable != (beta2 * nodes.gain[i - 1] < 1):
            low, high, pull = nodes.theta[i - 1], nodes.theta[i], 0.0
            for _ in range(50):
                theta[count] = (low + high) / 2
                u, v, power = _state(nodes.table, nodes.panel[i - 1], nodes.edges, theta[count])
                is_past = (2 * nodes.edges * (nodes.edges - 1) * beta2 * power * v < 1) == is_stable
                low, high = (low, theta[count]) if is_past else (theta[count], high)
                pull = nodes.edges * power * u
            level[count], panel[count], ends[n_ends] = theta[count] / 2 - beta2 * pull, nodes.panel[i - 1], count
            count, n_ends = count + 1, n_ends + 1
        theta[count], level[count], panel[count] = (
            nodes.theta[i],
            nodes.theta[i] / 2 - beta2 * nodes.pull[i],
            nodes.panel[i],
        )
        count += 1
    ends[n_ends] = count - 1
    return theta[:count], level[:count], panel[:count], ends[: n_ends + n_ends % 2]


@kernel(error_model="numpy")
def _on_branch(nodes: Any, curve: Any, branch: int, beta1: float, beta2: float) -> tuple[float, float, float, float]:
    theta, level, panel, ends = curve
    i, j = ends[2 * branch], ends[2 * branch + 1]
    while j - i > 1:
        i, j = ((i + j) // 2, j) if level[(i + j) // 2] <= beta1 else (i, (i + j) // 2)
    share = (beta1 - level[i]) / max(level[j] - level[i], 1e-300)
    return _stationary(nodes.table, panel[i], nodes.edges, beta1, beta2, theta[i], theta[j], share)


@kernel(error_model="numpy")
def _envelope(nodes: Any, curve: Any, beta2: float, start: float, stop: float) -> tuple[Indices, Floats]:
    """Return the branches that are highest as beta1 runs from start to stop, and the beta1 at which each hands over."""
    _, level, _, ends = curve
    n_branches = len(ends) // 2
    winners, handovers = np.zeros(n_branches, np.intp), np.full(n_branches, np.inf)
    best, count = -np.inf, 0
    for branch in range(n_branches):
        if level[ends[2 * branch]] <= start <= level[ends[2 * branch + 1]]:
            value = _on_branch(nodes, curve, branch, start, beta2)[2]
            best, winners[0] = (value, branch) if value > best else (best, winners[0])
    while count + 1 < n_branches:
        current = winners[count]
        for rival in range(current + 1, n_branches):
            low = max(start, level[ends[2 * rival]])
            high = min(stop, level[ends[2 * current + 1]], level[ends[2 * rival + 1]])
            at = high
            # The rival has the larger u, so its lead grows with beta1.
            for attempt in range(64 if low <= high else 0):
                own, other = _on_branch(nodes, curve, current, at, beta2), _on_branch(nodes, curve, rival, at, beta2)
                lead = other[2] - own[2]
                if attempt == 0 and lead < 0 and (high == stop or high < level[ends[2 * current + 1]]):
                    break
                low, high = (low, at) if lead >= 0 else (at, high)
                following = at - lead / (other[1] - own[1])
                if attempt == 63 or low == high or abs(following - at) <= 1e-15 * abs(at):
                    if at < handovers[count] and (lead >= 0 or attempt > 0 or handovers[count] == np.inf):
                        handovers[count], winners[count + 1] = at, rival
                    break
                at = following if low < following < high else (low + high) / 2
        if handovers[count] == np.inf:
            break
        start, count = handovers[count], count + 1
    return winners[: count + 1], handovers[: count + 1]


@kernel(error_model="numpy")
def fill(nodes: Any, beta1: Floats, order: Indices, beta2: Floats, u: Floats, value: Floats, rows: Indices) -> None:
    """Write the global maximiser and g in these rows, one for each beta2, except near slope 1. `order` sorts beta1."""
    for row in rows:
        curve = _unfold(nodes, beta2[row])
        theta, level, panel, ends = curve
        winners, handovers = _envelope(nodes, curve, beta2[row], beta1[order[0]], beta1[order[-1]])
        phase = i = 0
        for column in order if len(winners) else order[:0]:
            at = beta1[column]
            while at > handovers[phase]:
                phase += 1
            first, last = ends[2 * winners[phase]], ends[2 * winners[phase] + 1]
            i = max(i, first)
            while i + 1 < last and level[i + 1] <= at:
                i += 1
            share = (at - level[i]) / max(level[i + 1] - level[i], 1e-300)
            point = _stationary(nodes.table, panel[i], nodes.edges, at, beta2[row], theta[i], theta[i + 1], share)
            if point[3] > _LEAST_STIFFNESS and level[first] <= at <= level[last]:
                u[row, column], value[row, column] = point[1], point[2]


def cross_section(nodes: Nodes, beta2: float, start: float, stop: float) -> tuple[Floats, Floats, Floats]:
    """Return the tilts and levels at the ends of the stable branches, and a row (beta1, theta, theta) for each tie."""
    curve = theta, level, _, ends = _unfold(nodes, beta2)
    winners, handovers = _envelope(nodes, curve, beta2, start, stop)
    ties = [
        (at, *(_on_branch(nodes, curve, branch, at, beta2)[0] for branch in winners[index : index + 2]))
        for index, at in enumerate(handovers[:-1])
    ]
    return theta[ends], level[ends], np.array(ties).reshape(-1, 3)
