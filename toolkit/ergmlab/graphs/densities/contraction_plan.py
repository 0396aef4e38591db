"""The order in which to sum out a motif's vertices, as a list of matrix products in which none is repeated.

Summing out a vertex joins its neighbours into one tensor, at a cost of n to the power of their number plus one. The
cheapest order is found by dynamic programming over the set of vertices already summed. Each step is written with its
axes renamed in a standard way, so that a symmetric motif's equal steps are recognised and done once: a 4-cycle needs
one matrix product, not two.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

_TYPICAL_SIZE = 100  # the n at which orders are compared, so that one plan serves every size
_SUMMED = 99
"""The name of the axis that a step sums over. It sorts last, where products are fastest."""


class Factor(NamedTuple):
    """A tensor, by its position in the list of inputs and results, and the name of each of its axes."""

    tensor: int
    axes: tuple[int, ...]


@dataclass(frozen=True)
class Step:
    """The sum over the last axis of (product of `left`) times (product of `right`).

    The first `n_shared` axes of the two sides are the same. The result has those, then the other axes of each side.
    """

    left: tuple[Factor, ...]
    right: tuple[Factor, ...]
    left_axes: tuple[int, ...]
    right_axes: tuple[int, ...]
    n_shared: int

    @property
    def axes(self) -> tuple[int, ...]:
        return self.left_axes[:-1] + self.right_axes[self.n_shared : -1]


@dataclass(frozen=True)
class Plan:
    """Steps, each of which appends one tensor. The answer is the product of the tensors in `scalars`."""

    steps: tuple[Step, ...]
    scalars: tuple[int, ...]

    @property
    def width(self) -> int:
        """The most axes that a result has: the motif's treewidth."""
        return max(len(step.axes) for step in self.steps)

    def operations(self, n: int) -> int:
        """Return the number of multiplications on `n` vertices."""
        return sum(n ** (len(step.axes) + 1) for step in self.steps)

    def cells(self, n: int) -> int:
        """Return a bound on the floats held at once, beside the inputs."""
        operands = max(n ** len(step.left_axes) + n ** len(step.right_axes) for step in self.steps)
        return 2 * operands + sum(n ** len(step.axes) for step in self.steps)


@lru_cache(maxsize=4096)
def plan_contraction(inputs: tuple[Factor, ...]) -> Plan:
    """Plan the sum, over every axis, of a product of vectors and symmetric matrices."""
    scopes = tuple(factor.axes for factor in inputs)
    symmetric = {factor.tensor for factor in inputs}
    first_result = max(symmetric) + 1
    known: dict[tuple[Factor, ...], int] = {}
    steps: list[Step] = []
    factors = list(inputs)
    summed = frozenset[int]()

    def renamed(operands: list[Factor], names: dict[int, int]) -> tuple[Factor, ...]:
        moved = [(tensor, [names[axis] for axis in axes]) for tensor, axes in operands]
        return tuple(sorted(Factor(t, tuple(sorted(axes) if t in symmetric else axes)) for t, axes in moved))

    def summing(vertex: int) -> tuple[tuple[Factor, ...], list[int]]:
        """Return the standard form of the step that sums out a vertex, and the vertices that it joins."""
        operands = [factor for factor in factors if vertex in factor.axes]
        others = sorted({axis for factor in operands for axis in factor.axes} - {vertex})
        return renamed(operands, {vertex: _SUMMED} | {axis: name for name, axis in enumerate(others)}), others

    def novelty(vertex: int) -> tuple[bool, int]:
        # Work already done comes first, then work on early tensors, which a symmetric motif is likely to repeat.
        key = summing(vertex)[0]
        return key not in known, key[-1].tensor

    while choices := _cheapest(scopes, summed)[1]:
        vertex = min(choices, key=novelty)
        key, others = summing(vertex)
        if key not in known:
            known[key] = first_result + len(steps)
            steps.append(_split(key))
            # A matrix that is the same with its axes swapped matches more of the later steps.
            if len(others) == 2 and renamed(list(key), {0: 1, 1: 0, _SUMMED: _SUMMED}) == key:
                symmetric.add(known[key])
        result = Factor(known[key], tuple(others[name] for name in steps[known[key] - first_result].axes))
        factors = [factor for factor in factors if vertex not in factor.axes] + [result]
        summed |= {vertex}
    return Plan(tuple(steps), tuple(factor.tensor for factor in factors))


@lru_cache(maxsize=1 << 14)
def _cheapest(scopes: tuple[tuple[int, ...], ...], summed: frozenset[int]) -> tuple[int, tuple[int, ...]]:
    """Return the least cost of summing out the other vertices, and each vertex with which it can start."""
    costs = {}
    for vertex in sorted({axis for scope in scopes for axis in scope} - summed):
        # The step joins every vertex that can be reached from this one through summed vertices.
        reached = {vertex}
        frontier = {vertex}
        while frontier:
            found = {axis for scope in scopes if not frontier.isdisjoint(scope) for axis in scope} - reached
            reached |= found
            frontier = found & summed
        costs[vertex] = _TYPICAL_SIZE ** len(reached - summed) + _cheapest(scopes, summed | {vertex})[0]
    least = min(costs.values(), default=0)
    return least, tuple(vertex for vertex, cost in costs.items() if cost == least)


@cache
def _split(operands: tuple[Factor, ...]) -> Step:
    """Share the operands between the two sides of a matrix product so that the sides are smallest."""

    def step(on_right: tuple[bool, ...]) -> Step:
        left, right = (tuple(f for f, s in zip(operands, on_right, strict=True) if s == side) for side in (False, True))
        first, second = ({axis for factor in side for axis in factor.axes} - {_SUMMED} for side in (left, right))
        shared = sorted(first & second)
        left_axes = (*shared, *sorted(first - second), _SUMMED)
        right_axes = (*shared, *sorted(second - first), _SUMMED)
        return Step(left, right, left_axes, right_axes, len(shared))

    def passes(step: Step) -> int:
        """Return the cells that are read and written to form the two sides."""
        sides = (step.left, step.left_axes), (step.right, step.right_axes)
        return sum((2 * len(side) - 1) * _TYPICAL_SIZE ** len(axes) for side, axes in sides if side)

    return min((step((False, *rest)) for rest in product((False, True), repeat=len(operands) - 1)), key=passes)
