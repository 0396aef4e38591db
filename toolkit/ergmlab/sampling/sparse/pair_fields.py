"""The part of an edge's log odds that depends on the pair alone, held without a table of all pairs.

It is a sum of four parts. Terms that tell few kinds of vertex apart share one table by the classes of the two ends. A
term of the form v_i + v_j keeps a value for each vertex, and a distance keeps a position for each. Any other term lists
the pairs on which it may be nonzero, which at worst are all of them. A pair that is not free has the log odds -inf.

To say where edges are likely, the classes are cut further by those values and positions. The pairs between two such
classes make a cell, and their log odds have a common bound.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ergmlab._base.arrays import Floats, Indices, Integers, Mask, offsets_of, rows_of
from ergmlab._base.caching import cached_property
from ergmlab._base.resources import require_memory
from ergmlab.models.spaces import SampleSpace
from ergmlab.terms.change import JointChange
from ergmlab.terms.pair_classes import joint_kinds, pair_classes
from ergmlab.terms.pair_tables import ByDistance, ByMatrix, PairTable, SumOfEnds, WithinKinds
from ergmlab.terms.term import Term
from ergmlab.terms.vertices import Vertices

_MOST_CLASSES = 256  # a larger table by the classes of both ends would not stay in the processor's cache
_MOST_CUT_CLASSES = 512
_FEW_KINDS = 16  # with more, a value for each vertex is cheaper than further classes
_BIN_WIDTH = 0.25  # in log odds, so that a bound is at most about e^0.5 times too high
_BYTES_PER_LISTED_PAIR = 160


class PairLayout:
    """Which terms go in which part. It does not depend on the coefficients.

    Attributes
    ----------
    classes : array [n]
    listed : array
        The keys i * n + j of the listed pairs, in rising order.
    are_all_free_listed : bool
        Whether the pairs that are not listed are all barred.
    """

    def __init__(
        self, terms: Sequence[Term], vertices: Vertices, change: JointChange, space: SampleSpace | None
    ) -> None:
        self.n = n = vertices.n
        self.space = space
        self._vertices = vertices
        self._change = change
        has_many_blocks = space is not None and len(space.open_blocks) > _MOST_CLASSES
        self.are_all_free_listed = has_many_blocks or (space is not None and space.only is not None)
        self.classes = np.zeros(n, np.intp)
        if space is not None and not self.are_all_free_listed:
            self.classes = joint_kinds((), vertices, space.blocks)

        tables = {position: table for position, table in enumerate(change.pair_tables) if table}
        kinds = {position: terms[position].vertex_kinds(vertices) for position in tables}
        by_class: list[int] = []
        by_vertex: list[int] = []
        by_distance: list[int] = []
        by_list: list[int] = []
        # A term with no other compact form has the first claim on the classes.
        for position in sorted(tables, key=lambda own: (_has_vertex_form(tables[own]), kinds[own].max())):
            table = tables[position]
            finer = joint_kinds((), vertices, self.classes, kinds[position])
            if finer.max() < _MOST_CLASSES and not (_has_vertex_form(table) and kinds[position].max() >= _FEW_KINDS):
                self.classes = finer
                by_class.append(position)
            elif _has_vertex_form(table):
                (by_vertex if isinstance(table, SumOfEnds) else by_distance).append(position)
            else:
                by_list.append(position)

        if space is not None and self.are_all_free_listed:
            self.listed = _free_pairs(space)
        else:
            lists = [possibly_nonzero(tables[position], kinds[position]) for position in by_list]
            self.listed = np.unique(np.concatenate([np.empty(0, np.int64), *lists]))
        _require_room(len(self.listed), change.n_columns)
        self._listed_changes = self._evaluate(by_list, *np.divmod(self.listed, n))
        self._vertex_changes = self._evaluate(by_vertex, np.arange(n), np.arange(n)) / 2 if by_vertex else None
        first_columns = offsets_of([len(term.names) for term in terms])
        self._distances = [
            (table, first_columns[position])
            for position in by_distance
            if isinstance(table := tables[position], ByDistance)
        ]
        (self._examples,) = pair_classes(self.classes)
        self._class_changes = self._evaluate(by_class, self._examples.low, self._examples.high)

    def fields(self, beta: Floats, constant: float) -> PairFields:
        """Return the log odds at some coefficients, with a `constant` added for every pair."""
        low, high, _ = self._examples
        fields = self._class_changes @ beta + constant
        if self.space is not None and not self.are_all_free_listed:
            fields[~self.space.is_free(low, high)] = -np.inf
        table = np.full((self.classes.max() + 1,) * 2, -np.inf)
        table[self.classes[low], self.classes[high]] = table[self.classes[high], self.classes[low]] = fields
        by_vertex = np.zeros(self.n) if self._vertex_changes is None else self._vertex_changes @ beta
        distances = [(own, float(beta[column])) for own, column in self._distances if beta[column]]
        classes = self._cut_classes(by_vertex, distances)
        coarse = self.classes[np.unique(classes, return_index=True)[1]]
        by_list = self._listed_changes @ beta
        return PairFields(self, classes, table[np.ix_(coarse, coarse)], by_vertex, distances, by_list)

    def _evaluate(self, positions: list[int], low: Indices, high: Indices) -> Floats:
        """Return the changes [pairs, columns] of the terms at some positions, with zeros for the others."""
        tables = [table if position in positions else None for position, table in enumerate(self._change.pair_tables)]
        return self._change.evaluate(tables, low, high)

    def _cut_classes(self, by_vertex: Floats, distances: list[tuple[ByDistance, float]]) -> Indices:
        """Cut the classes by bins of each vertex's value and positions, as finely as there is room for."""
        spans = [(by_vertex, np.ptp(by_vertex))]
        spans += [(own.positions, abs(factor) * np.ptp(own.positions) ** own.power) for own, factor in distances]
        wide = [(values, span) for values, span in spans if span > _BIN_WIDTH]
        classes = self.classes
        for done, (values, span) in enumerate(wide):
            room = (_MOST_CUT_CLASSES / (classes.max() + 1)) ** (1 / (len(wide) - done))
            n_bins = int(min(room, span / _BIN_WIDTH + 1))
            bins = np.minimum((values - values.min()) / np.ptp(values) * n_bins, n_bins - 1)
            classes = joint_kinds((), self._vertices, classes, bins.astype(np.intp))
        return classes


@dataclass(frozen=True)
class Cells:
    """Sets of pairs: those with one end in each of two runs of `members`, which lists the vertices class by class.

    A row of `runs` holds the start and the length of one run, and then of the other. `bounds` is at least the log odds
    of each of the cell's pairs that is not listed.
    """

    members: Indices
    runs: Integers
    first_class: Indices
    second_class: Indices
    n_pairs: Integers
    bounds: Floats


@dataclass(frozen=True, eq=False)
class PairFields:
    """The four parts at given coefficients. `by_list` follows the layout's listed pairs."""

    layout: PairLayout
    classes: Indices
    by_classes: Floats
    by_vertex: Floats
    distances: list[tuple[ByDistance, float]]
    by_list: Floats

    def unlisted(self, low: Indices, high: Indices) -> Floats:
        """Return the log odds of some pairs, without the part that a list gives."""
        fields = self.by_classes[self.classes[low], self.classes[high]] + self.by_vertex[low] + self.by_vertex[high]
        for table, factor in self.distances:
            fields += factor * table(low, high)[:, 0]
        return fields

    @cached_property
    def of_listed(self) -> Floats:
        """The whole log odds of the listed pairs."""
        return self.unlisted(*np.divmod(self.layout.listed, self.layout.n)) + self.by_list

    @cached_property
    def cells(self) -> Cells:
        """The cells that may have a free pair which is not listed."""
        members = np.argsort(self.classes, kind="stable")
        sizes = np.bincount(self.classes)
        starts = offsets_of(sizes)[:-1]
        is_open = np.isfinite(self.by_classes) & (not self.layout.are_all_free_listed)
        is_open[np.diag_indices(len(sizes))] &= sizes > 1
        first, second = np.nonzero(np.triu(is_open))
        highest = np.maximum.reduceat(self.by_vertex[members], starts)
        bounds = self.by_classes[first, second] + highest[first] + highest[second]
        for table, factor in self.distances:
            left = np.minimum.reduceat(table.positions[members], starts).astype(float)
            right = np.maximum.reduceat(table.positions[members], starts).astype(float)
            nearest = np.maximum(np.maximum(left[first] - right[second], left[second] - right[first]), 0)
            farthest = np.maximum(right[first] - left[second], right[second] - left[first])
            bounds += np.maximum(factor * nearest**table.power, factor * farthest**table.power)
        n_pairs = np.where(first == second, sizes[first] * (sizes[first] - 1) // 2, sizes[first] * sizes[second])
        runs = np.column_stack([starts[first], sizes[first], starts[second], sizes[second]])
        return Cells(members, runs, first, second, n_pairs, bounds)


def to_keys(first: Indices, second: Indices, n: int) -> Integers:
    """Return the key i * n + j of each pair i < j, whichever end comes first."""
    return np.minimum(first, second).astype(np.int64) * n + np.maximum(first, second)


def is_among(keys: Integers, listed: Integers) -> Mask:
    """Tell which keys are in a sorted list."""
    if not len(listed):
        return np.zeros(len(keys), bool)
    return listed.take(np.searchsorted(listed, keys), mode="clip") == keys


def _has_vertex_form(table: PairTable) -> bool:
    return isinstance(table, SumOfEnds) or (isinstance(table, ByDistance) and table.power > 0)


def possibly_nonzero(table: PairTable, kinds: Indices) -> Integers:
    """Return the pairs outside which a table is 0: all of them, unless its form shows fewer."""
    if isinstance(table, ByMatrix):
        rows, columns = table.matrix.nonzero()
        _require_room(len(rows) // 2)
        return to_keys(rows, columns, len(kinds))[rows < columns]
    labels = kinds if isinstance(table, WithinKinds) else np.zeros_like(kinds)
    same = np.arange(labels.max() + 1)
    return _pairs_between(labels, same, same)


def _free_pairs(space: SampleSpace) -> Integers:
    if space.only is not None:
        return space.only[space.is_free(*np.divmod(space.only, space.n))]
    _require_room(space.n_free_pairs)
    return np.sort(_pairs_between(space.blocks, *np.nonzero(np.triu(space.open_blocks))))


def _pairs_between(labels: Indices, first: Indices, second: Indices) -> Integers:
    """Return the keys of the pairs with one end labelled ``first[k]`` and the other ``second[k]``, for any k."""
    sizes = np.bincount(labels, minlength=second.max(initial=0) + 1)
    _require_room(math.ceil(sizes[first] @ (sizes[second] / (1 + (first == second)))))
    members = np.argsort(labels, kind="stable")
    bounds = offsets_of(sizes)
    places = rows_of(bounds[first], sizes[first])
    partner_label = np.repeat(second, sizes[first])
    first_partner = np.maximum(bounds[partner_label], places + 1)  # within one label, only the later members
    n_partners = bounds[partner_label + 1] - first_partner
    return to_keys(members[np.repeat(places, n_partners)], members[rows_of(first_partner, n_partners)], len(labels))


def _require_room(n_pairs: int, n_columns: int = 1) -> None:
    advice = "use fewer vertices, attributes with fewer levels, or a sparse matrix"
    require_memory((_BYTES_PER_LISTED_PAIR + 16 * n_columns) * n_pairs, f"a table of {n_pairs:,} pairs", advice)
