"""The sample space that a constraint in statnet's syntax, and any infinite offsets, give to one graph of a sample."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ergmlab._base.arrays import Indices, Mask
from ergmlab._base.resources import require_memory
from ergmlab.errors import InputError
from ergmlab.models.spaces import SampleSpace
from ergmlab.terms.formulas.arguments import Arguments, Scope
from ergmlab.terms.formulas.formula import BoundFormula
from ergmlab.terms.formulas.levels import levels_of, positions_in
from ergmlab.terms.formulas.syntax import Call, Name, parse, summands
from ergmlab.terms.networks import without_covariates
from ergmlab.terms.pair_classes import joint_kinds, pair_classes
from ergmlab.terms.pairs import NodeMix
from ergmlab.terms.term import Term, joint_change
from ergmlab.terms.vertices import Vertices

_MODE_ATTRIBUTES = ("bipartite", "type", "mode")  # where networkx, igraph and tables usually keep a vertex's mode


def space_of(
    formula: BoundFormula, constraint: str | None, position: int = 0, *, is_observed: bool = True
) -> SampleSpace | None:
    """Return the sample space of one of the formula's graphs, or None if it holds all graphs.

    A constraint is a sum of ``edges``, ``degrees``, ``bipartite(attr)`` and ``blockdiag(attr)``. An observed graph must
    lie in its space. One that only lends its vertices may have edges where none can be, unless their number matters.
    """
    bars = [(term, fixed) for term, fixed in formula.offsets if any(map(math.isinf, fixed))]
    calls = _calls(constraint)
    if not calls and not bars:
        return None
    if formula.is_weighted:
        raise InputError(
            "constraints and infinite offsets are for simple graphs; leave them out, or leave out the base"
        )
    graph = formula.graphs[position]
    scope = Scope(graph, {}, is_weighted=False)
    space = SampleSpace.around(graph)
    for call in calls:
        space = _constrained(space, call, scope)
    if any(call.function == "bipartite" for call in calls):
        _refuse_mixing(formula, Vertices.of(graph))
    for term, fixed in bars:
        space = space.closing(*_unbarred(term, fixed, Vertices.of(graph)))
    low, high = space.fixed_edges
    if len(low) and (is_observed or space.keeps):
        ends = graph.labels[0][low[0]], graph.labels[0][high[0]]
        raise InputError(f"the constraint or an offset of -Inf forbids the edge {ends}, which graph {position} has")
    return replace(space, start=space.start[space.is_free(*space.start_edges)])


def _calls(constraint: str | None) -> list[Call]:
    if constraint is None:
        return []
    if not isinstance(constraint, str):
        raise InputError(f'constraint must be a text such as "edges" or "degrees", got {constraint!r:.60}')
    nodes = [node for node in summands(parse(constraint)) if node != Name(".")]  # statnet's "no constraint"
    return [node if isinstance(node, Call) else Call(str(node)) for node in nodes]


def _constrained(space: SampleSpace, call: Call, scope: Scope) -> SampleSpace:
    if call == Call("edges"):
        return replace(space, keeps=space.keeps or "edges")
    if call in (Call("degrees"), Call("nodedegrees")):
        return replace(space, keeps="degrees")
    if call.function not in ("bipartite", "blockdiag"):
        raise InputError(
            f"unknown constraint {call if call.arguments else call.function}; use edges, degrees, bipartite('mode') or "
            "blockdiag('group'), or a sum of these"
        )
    vertex_data = scope.graphs.vertex_data
    usual = [name for name in _MODE_ATTRIBUTES if name in vertex_data[0]]
    if call == Call("bipartite") and usual:
        call = Call("bipartite", (Name(usual[0]),), (None,))
    attribute = Arguments(call, ["attr"], scope).attribute()
    values = attribute.of(vertex_data)
    levels = levels_of(values)
    if call.function == "bipartite" and len(levels) != 2:
        raise InputError(f"a two-mode graph needs an attribute with two values, but {attribute} has {len(levels):,}")
    is_same = np.eye(len(levels), dtype=bool)
    return space.closing(positions_in(levels, values), ~is_same if call.function == "bipartite" else is_same)


def _refuse_mixing(formula: BoundFormula, vertices: Vertices) -> None:
    terms, _ = without_covariates([part.term for part in formula.parts], vertices)
    if any(isinstance(term, NodeMix) for term in terms):
        raise InputError(
            "on a two-mode graph statnet's nodemix tells the two ends apart, which makes other statistics than "
            "ergmlab's; give each pair of levels that you want as an edgecov"
        )


def _unbarred(term: Term, coefficients: tuple[float, ...], vertices: Vertices) -> tuple[Indices, Mask]:
    """Return the blocks, and which are open, of the pairs that add to no statistic whose coefficient is -inf."""
    refusal = InputError(
        f"the offset {term} can be infinite only as -Inf, and only for a term such as nodematch or edgecov, in which "
        "each edge adds a fixed amount that is not negative; give a large finite coefficient instead"
    )
    change = joint_change([term], vertices)
    if math.inf in coefficients or not change.has_independent_pairs:
        raise refusal
    kinds = joint_kinds([term], vertices)
    n_kinds = int(kinds.max()) + 1
    require_memory(3 * n_kinds**2, "a table of the pairs that an offset forbids", "use an attribute with fewer values")
    is_open = np.ones((n_kinds, n_kinds), bool)
    for low, high, _ in pair_classes(kinds):
        amounts = (change.by_edge + change.by_pair(low, high))[:, np.isinf(coefficients)]
        if (amounts < 0).any():
            raise refusal
        is_open[kinds[low], kinds[high]] = is_open[kinds[high], kinds[low]] = ~amounts.any(axis=1)
    return kinds, is_open
