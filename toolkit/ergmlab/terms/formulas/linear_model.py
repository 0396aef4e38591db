"""The linear models of N(), such as ``~ log(n) + weekday``, turned into columns as R's model.matrix does.

A model is a sum of products of variables. A number gives one column. A category gives a column for each level but the
first, or for every level where no earlier product stands in for the first.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, product
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ergmlab._base.arrays import Floats, Integers, Mask
from ergmlab._base.wording import some
from ergmlab.errors import InputError, LimitError
from ergmlab.terms.attributes import require_attribute, without_gaps
from ergmlab.terms.formulas.expressions import FACTORS, Vector, as_numbers, value_of
from ergmlab.terms.formulas.levels import Levels, levels_of, positions_in
from ergmlab.terms.formulas.syntax import Call, Constant, Node, is_call, names_in

_MAX_PRODUCTS = 1000
_GraphData: TypeAlias = Sequence[Mapping[str, Any]]
_Product: TypeAlias = frozenset[Node]
"""Variables that are multiplied. The empty product is the intercept."""


class Factor(NamedTuple):
    """A variable's value, or if `level` is given, whether it is that one of its `levels`."""

    variable: Node
    level: str | None = None
    levels: Levels = ()


@dataclass(frozen=True)
class Design:
    """Columns that are each a product of factors. A graph outside the `subset` has a row of zeros."""

    columns: tuple[tuple[Factor, ...], ...]
    subset: Node | None = None

    @property
    def names(self) -> list[str]:
        return [":".join(f"{own.variable}{own.level or ''}" for own in column) or "1" for column in self.columns]

    @property
    def variables(self) -> frozenset[str]:
        """The attributes of graphs that the design reads, apart from their size."""
        nodes = [self.subset or Constant(None), *(own.variable for column in self.columns for own in column)]
        return frozenset().union(*map(names_in, nodes)) - {"n"}

    def rows(self, sizes: Integers, graph_data: _GraphData) -> Floats:
        """Return an array [graphs, columns]."""
        is_kept, graphs = _Graphs(sizes, graph_data).subset(self.subset)
        rows = np.zeros((len(sizes), len(self.columns)))
        if is_kept.any():
            for position, column in enumerate(self.columns):
                rows[is_kept, position] = np.prod([graphs.numbers(factor) for factor in column], axis=0)
        return rows


def design_of(model: Node, subset: Node | None, sizes: Integers, graph_data: _GraphData) -> tuple[Design, list[Node]]:
    """Return the design of a linear model over some graphs, which fix its levels, and the offsets that it holds."""
    is_kept, graphs = _Graphs(sizes, graph_data).subset(subset)
    if not is_kept.any():
        raise InputError(f"subset={subset} keeps no graph")
    variables: list[Node] = []
    products = _expanded(model, [frozenset()], variables)
    offsets = [node for node in variables if isinstance(node, Call) and is_call(node, "offset", 1)]
    if any(len(own) > 1 and own.intersection(offsets) for own in products):
        raise InputError("an offset cannot be part of a product")
    products = sorted((own for own in products if own.isdisjoint(offsets)), key=len)
    levels = {node: graphs.levels(node) for node in variables if any(node in own for own in products)}
    lacks_intercept = frozenset() not in products
    columns: list[tuple[Factor, ...]] = []
    for position, own in enumerate(products):
        choices = []
        for node in filter(own.__contains__, variables):
            # The first level is left out if the rest of the product is in the model. With no intercept, the first
            # category takes its place.
            is_covered = len(own) == 1 or any(own - {node} <= earlier for earlier in products[:position])
            kept = levels[node][1:] if is_covered and not lacks_intercept else levels[node]
            lacks_intercept = lacks_intercept and not levels[node]
            choices.append([Factor(node, level, levels[node]) for level in kept] or [Factor(node)])
        columns += [column[::-1] for column in product(*reversed(choices))]  # the first variable runs fastest
    design = Design(tuple(columns), subset)
    design.rows(sizes, graph_data)  # refuses what is not finite
    return design, [offset.arguments[0] for offset in offsets]


def _expanded(node: Node, earlier: list[_Product], variables: list[Node]) -> list[_Product]:
    """Return the products of ``earlier + node``, and list the variables in the order in which they first appear."""
    if node in (Constant(0), Constant(1)):
        others = [own for own in earlier if own]
        return [frozenset(), *others] if node == Constant(1) else others
    if isinstance(node, Constant):
        raise InputError(f"{node} is not a variable; write names without quotes, and arithmetic inside I(...)")
    if isinstance(node, Call) and node.function in ("+", "("):
        for argument in node.arguments:
            earlier = _expanded(argument, earlier, variables)
        return earlier
    if isinstance(node, Call) and node.function == "-":
        kept = _expanded(node.arguments[0], earlier, variables) if len(node.arguments) == 2 else earlier
        dropped = _expanded(node.arguments[-1], [], variables)
        return [own for own in kept if own not in dropped]
    if isinstance(node, Call) and node.function in (":", "*"):
        left, right = (_expanded(argument, [], variables) for argument in node.arguments)
        if len(left) * len(right) > _MAX_PRODUCTS:
            raise LimitError(f"{node} is past the limit of {_MAX_PRODUCTS:,} products")
        crossed = [one | other for one in left for other in right]
        return list(dict.fromkeys([*earlier, *(left + right if node.function == "*" else []), *crossed]))
    if isinstance(node, Call) and node.function in ("^", "/", "%in%"):
        raise InputError(f"in a linear model, {node} is not arithmetic; write I({node}) for that, or products with :")
    if node not in variables:
        variables.append(node)
    return list(dict.fromkeys([*earlier, frozenset([node])]))


@dataclass(frozen=True)
class _Graphs:
    """The covariates of some graphs. `n` is always the number of vertices."""

    sizes: Integers
    data: _GraphData

    def subset(self, condition: Node | None) -> tuple[Mask, _Graphs]:
        if condition is None:
            return np.ones(len(self.sizes), bool), self
        is_kept = self._values(condition)
        if is_kept.dtype != bool:
            raise InputError(f"subset={condition} must be TRUE or FALSE for each graph")
        return is_kept, _Graphs(self.sizes[is_kept], list(compress(self.data, is_kept)))

    def levels(self, variable: Node) -> Levels:
        """Return the levels of a category, and nothing for a number."""
        values = self._values(variable)
        if any(is_call(variable, name) for name in FACTORS) or values.dtype == object:
            if len(levels := levels_of(values)) < 2:
                raise InputError(f"{variable} has the one level {levels[0]!r} in these graphs; leave it out")
            return levels
        return ("FALSE", "TRUE") if values.dtype == bool else ()

    def numbers(self, factor: Factor) -> Floats:
        values = self._values(factor.variable)
        if factor.level is None:
            numbers = as_numbers(values, factor.variable)
            if not np.isfinite(numbers).all():
                raise InputError(f"{factor.variable} is not a finite number for every graph")
            return numbers
        positions = positions_in(factor.levels, values)
        if (positions < 0).any():
            raise InputError(f"{factor.variable} has a value that is not one of its levels ({some(factor.levels, 10)})")
        return np.asarray(positions == factor.levels.index(factor.level), float)

    def _values(self, variable: Node) -> Vector:
        values = value_of(variable, self._column)
        if len(values) not in (1, len(self.sizes)):
            raise InputError(f"{variable} must give one value for each of {len(self.sizes):,} graphs")
        return np.broadcast_to(values, len(self.sizes))

    def _column(self, name: str) -> Vector:
        if name == "n":
            return self.sizes
        require_attribute(self.data, name, "graph", f"Give a value for each graph with el.Formula(text, {name}=[...])")
        values = np.fromiter((data[name] for data in self.data), object, len(self.data))
        if any(hasattr(value, "shape") and value.shape for value in values):
            raise InputError(f"{name} is a matrix, but a covariate of N() needs one value for each graph")
        return without_gaps(values, f"the graph attribute {name!r}")
