"""The one rule for a table that speaks against its plain reading as source, target and weight.

Where neither the user nor a known header names the ends, they are taken to be the first two columns. A table in which
other columns could be the ends is searched for evidence against that. If there is any, the table is refused with its
first rows and the option that settles it. No other reading is ever chosen in its place.

The main evidence is overlap. Both ends of an edge are drawn from one set of vertices, so the two columns share many of
their labels, whereas a column of times or of row numbers shares few with its neighbour. The overlap of two columns is
their Jaccard index: the share of the labels in either that are in both.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats, Mask, offsets_of
from ergmlab._base.wording import option
from ergmlab.graphs.building.edge_lists.names import NEVER_WEIGHTS, is_weight_name
from ergmlab.graphs.building.edge_lists.roles import Roles
from ergmlab.graphs.building.edge_lists.rows import Rows
from ergmlab.graphs.building.labels import ranks, simplified
from ergmlab.graphs.building.request import Request

# Small whole weights overlap numbered vertices by chance, so other columns must win by a wide margin.
_MARGIN = 2
_LEAST_OVERLAP = 0.3
_MOST_COLUMNS = 4
"""How many other columns are examined."""
_FEW_ROWS = 3
"""So few rows prove nothing against a format or an extension which says that they are an edge list."""
_MANY_ROWS = 30
"""Evidence from a file this long is no chance."""
_MANY_FILES = 0.25
"""Nor is evidence from this share of the files."""


def check_ends(rows: Rows, roles: Roles, ends: NDArray[Any], format: str | None, request: Request) -> None:
    """Refuse the plain reading if the table speaks against it. `ends` has its two labels in each row, as numbers."""
    is_declared = format is not None or rows.has_edge_list_extension
    if roles.ends_by == "name" or rows.n_rows < 2 or (is_declared and rows.n_rows <= _FEW_ROWS):
        return
    for evidence, holds in _evidence(rows, roles, ends, is_declared, request):
        if _is_decisive(holds, rows):
            source, target = rows.numbers[roles.source], rows.numbers[roles.target]
            advice = (
                f"if they are, set ends=({source}, {target}) (--ends {source} {target}), and otherwise name the right "
                f"two; or set {option('format', 'long')} if the first column names the graph"
            )
            _refuse(
                rows,
                f"columns {source} and {target} may not be the ends of the edges, as {evidence}; {advice}",
                request,
            )


def _is_decisive(holds: Any, rows: Rows) -> bool:
    """Among many small files of one layout a few look odd by chance, and the others vouch for them."""
    if rows.graphs is None or not np.any(holds):
        return bool(np.any(holds))
    is_long = np.bincount(rows.graphs[1]) >= _MANY_ROWS
    return bool(np.mean(holds) >= _MANY_FILES or np.any(holds & is_long))


def check_zeros(rows: Rows, column: int, deletes_edge: Mask, request: Request) -> None:
    """Refuse to delete edges for their zeros in a column that nobody has called a weight."""
    if deletes_edge.any() and not (is_weight_name(rows.names[column]) or request.drops_weak_edges):
        name = rows.called(column)
        _refuse(
            rows,
            f"column {name!r} is not named as a weight, and its zeros would delete edges; set {option('weight', name)} "
            f"if it is one, {option('weight', 'none')} to ignore it, or {option('ends')} if it holds an end",
            request,
            int(deletes_edge.argmax()),
        )


def _refuse(rows: Rows, reason: str, request: Request, row: int = 0) -> NoReturn:
    raise request.error(f"{rows.at(row)}: {reason}. The table starts:{rows.preview()}")


def _evidence(
    rows: Rows, roles: Roles, ends: NDArray[Any], is_declared: bool, request: Request
) -> Iterator[tuple[str, Any]]:
    """Yield each kind of evidence, and whether it holds, for the table or for each of its graphs."""
    plain = [roles.source, roles.target]
    candidates = roles.others[:_MOST_COLUMNS]
    if candidates and roles.ends_by == "position" and rows.graphs is None and _cannot_lose(ends):
        candidates = []
    others = [column for column in candidates if _may_hold_ends(rows, column, request)]
    if rows.row_names_are_guessed:
        others.append(0)
    is_wide = bool(roles.others) or rows.has_row_names
    yield "they hold only 0 and 1, like the columns of a two-mode table", _holds_only_bits(rows, plain, is_wide)
    if rows.row_names_are_guessed:
        yield "the first line may be a title", rows.is_numeric(roles.source) != rows.is_numeric(roles.target)
    if is_wide and min(plain) <= 1 and roles.graph is None and rows.graphs is None:
        yield "each row describes one thing, named in the first column", _describes_things(rows, roles)
    if others:
        columns = _Columns(rows, plain + others)
        yield "the first column counts the rows", columns.first_counts_rows()
        _plain_pair, *other_pairs = combinations(range(2 + len(others)), 2)
        for pair in other_pairs:
            first, second = sorted(rows.numbers[(plain + others)[k]] for k in pair)
            yield f"columns {first} and {second} look more like a pair of ends", columns.look_more_like_ends(*pair)
            if roles.ends_by == "twin names" and second < rows.numbers[roles.source]:
                yield f"columns {first} and {second} look like ends too", columns.overlap(*pair) >= _LEAST_OVERLAP
    is_explained = is_declared or request.weight is not None or roles.graph is not None
    if roles.ends_by == "position" and roles.others and not is_explained:
        yield "no header says what the columns are", _needs_header(rows, roles)


def _cannot_lose(ends: NDArray[Any]) -> bool:
    """Spare a long, ordinary list the comparison: no pair beats ends that overlap by half, repeat, and have no loop."""
    holds = np.zeros((2, ends.max() + 2), bool)
    holds[0, ends[:, 0]] = True
    holds[1, ends[:, 1]] = True
    overlaps_widely = _MARGIN * holds.all(axis=0).sum() >= holds.any(axis=0).sum()
    return bool(overlaps_widely and holds[0].sum() < len(ends) and (ends[:, 0] != ends[:, 1]).all())


def _may_hold_ends(rows: Rows, column: int, request: Request) -> bool:
    name = rows.called(column)
    if is_weight_name(name) or simplified(name) in (simplified(request.weight or "weight"), *NEVER_WEIGHTS):
        return False
    values = rows.values(column)
    return not (values > np.floor(values)).any() and rows.attributes(column) is None


def _holds_only_bits(rows: Rows, plain: list[int], is_wide: bool) -> bool:
    if rows.n_rows <= 2 or rows.values(plain[0])[0] not in (0, 1):
        return False
    source, target = map(rows.values, plain)
    if not (((source == 0) | (source == 1)).all() and ((target == 0) | (target == 1)).all()):
        return False
    # Two vertices have only four ordered pairs, so a longer list with loops is hardly a graph.
    return (is_wide and rows.has_header) or (rows.n_rows > 4 and bool((source == target).any()))


def _describes_things(rows: Rows, roles: Roles) -> bool:
    """In a table of people or of events, distinct names stand beside numbers, or numbers beside distinct names."""
    if not rows.has_header or rows.is_numeric(0) == rows.is_numeric(1):
        return False
    if rows.is_numeric(0) and roles.source != 0:  # Row numbers, or the ids of the edges.
        return False
    return len(rows.labels([0])[0]) == rows.n_rows


def _needs_header(rows: Rows, roles: Roles) -> bool:
    """More than three columns of numbers may be a broken matrix or a long table, as may a name before two numbers."""
    numeric = [rows.is_numeric(column) for column in (roles.source, roles.target, *roles.others[:2])]
    if len(numeric) == 4:
        may_be_cut_decimals = numeric[2] and numeric[3] and not rows.has_header  # as in a,b,0,5
        return (numeric[1] and numeric[2]) or may_be_cut_decimals
    return not rows.has_header and numeric == [False, True, True] and not np.isfinite(rows.values(roles.source)).any()


class _Columns:
    """Some columns as labels, compared within each graph. Columns 0 and 1 are the ends of the plain reading."""

    def __init__(self, rows: Rows, columns: list[int]) -> None:
        labels, cells = rows.labels(columns)
        graph = np.zeros(rows.n_rows, np.intp) if rows.graphs is None else rows.graphs[1]
        self._lengths = np.bincount(graph)
        self._starts = offsets_of(self._lengths)[:-1]
        self._cells = cells.T
        self._first_values = rows.values(columns[0])
        self._has_numeric_target = rows.is_numeric(columns[1])
        if rows.graphs is None:
            self._owner = np.zeros(len(labels) + 1, np.intp)
        else:  # The same label in two graphs counts as two.
            stride = len(labels) + 1
            keys, self._cells = ranks(graph * stride + cells.T + 1)
            self._owner = keys // stride
        # holds[c, k] says whether column c has label k, and owner[k] is the graph of that label.
        self._holds = np.zeros((len(columns), len(self._owner)), bool)
        for holds, column in zip(self._holds, self._cells, strict=True):
            holds[column] = True

    def _n_labels(self, held: Mask) -> NDArray[Any]:
        return np.bincount(self._owner[held], minlength=len(self._lengths))

    def _n_rows(self, chosen: Mask) -> NDArray[Any]:
        return np.add.reduceat(chosen, self._starts, dtype=np.intp)

    def overlap(self, first: int, second: int) -> Floats:
        one, other = self._holds[first], self._holds[second]
        return self._n_labels(one & other) / self._n_labels(one | other)

    def _n_loops(self, first: int, second: int) -> NDArray[Any]:
        return self._n_rows(self._cells[first] == self._cells[second])

    def first_counts_rows(self) -> Mask:
        """Find where the first column holds 0, 1, 2, ... or 1, 2, 3, ... once each, in any order."""
        counts = self._n_labels(self._holds[0]) == self._lengths
        if not counts.any():
            return counts
        least = np.minimum.reduceat(self._first_values, self._starts)
        most = np.maximum.reduceat(self._first_values, self._starts)
        counts &= ((least == 0) | (least == 1)) & (most - least == self._lengths - 1)
        # So does that of a path or a cycle, in which each edge starts where the one before it ended.
        breaks = np.append(False, self._cells[0, 1:] != self._cells[1, :-1])
        breaks[self._starts] = False
        return counts & (self._n_rows(breaks) > 0)

    def look_more_like_ends(self, first: int, second: int) -> Mask:
        """Find where two other columns overlap more than the first two, by more than whole weights do by chance."""
        overlap = self.overlap(first, second)
        plain_overlap = self.overlap(0, 1)
        overlaps = (overlap >= _LEAST_OVERLAP) & (overlap >= plain_overlap)
        if not overlaps.any():
            return overlaps
        # Ends are seldom equal, while an end and an unrelated number often are.
        loops = self._n_loops(first, second)
        plain_loops = self._n_loops(0, 1)
        n_sources = self._n_labels(self._holds[0])
        is_flawed = (plain_loops > 0) | (self._n_distinct_pairs() < self._lengths)
        wins = is_flawed & (overlap > _MARGIN * plain_overlap) & (loops <= plain_loops)
        if first > 0 or not self._has_numeric_target:
            # A plain reading that gives a simple graph is doubted only if its ends share no label, unless as a star.
            wins |= (loops == 0) & (plain_overlap == 0) & (n_sources > 1)
            may_be_row_names = n_sources == self._lengths
            wins |= (loops == 0) & (may_be_row_names | (plain_loops > 0))
        return overlaps & wins

    def _n_distinct_pairs(self) -> NDArray[Any]:
        """Count the distinct (source, target) of the plain reading."""
        stride = len(self._owner)
        source, target = self._cells[:2].astype(np.int64) % stride  # A blank, -1, comes last.
        pairs = np.unique(source * stride + target)
        return np.bincount(self._owner[pairs // stride], minlength=len(self._lengths))
