"""What each column of an edge list holds."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ergmlab._base.wording import option
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.request import Request
from ergmlab.io.headers import (
    GRAPH_NAMES,
    find_role,
    has_row_names,
    named_ends,
    paired_ends,
    rows_above_data,
)
from ergmlab.io.table import Table
from ergmlab.io.words import simplified

NEVER_WEIGHTS = ("id", "label", "type", "key", "index", "edge", "edgeid", "timeset")


@dataclass(frozen=True, kw_only=True)
class Columns:
    first_row: int
    names: list[str]
    """One name for each column, blank where it has none. Empty if there is no header."""
    source: int
    target: int
    graph: int | None
    others: list[int]
    """The columns that may hold the weight."""


def find_columns(table: Table, format: str | None, request: Request) -> Columns:
    """`format` is "edgelist", "long", or None if the user has not said."""
    first_row, has_header = rows_above_data(table, format is not None)
    names = table.row(first_row - 1) if has_header else implied_header(table)
    if first_row > has_header:
        request.note("Title rows were skipped", table.place)
    width = table.width_of(slice(first_row, None))
    if names and names[0] and width == len(names) + 1 and has_row_names(table, first_row):
        names = ["", *names]
    width = max(len(names), width)
    names += [""] * (width - len(names)) if names else []
    has_index = bool(names) and simplified(names[0]) in ("", "unnamed0")
    free = list(range(has_index, width))
    may_be_long = len(free) > 2 or {"source", "target"} & set(map(simplified, names))
    graph = find_role(names, GRAPH_NAMES) if may_be_long and format != "edgelist" else None
    ends = named_ends(names)
    if ends is None and has_header:
        request.note(f"The row {', '.join(names)[:60]!r} was taken as a header", table.place)
    if ends is None and not (format == "long" and graph is None):
        ends = paired_ends(names)
    rest = [column for column in free if column != graph and column not in (ends or ())]
    if graph is None and format == "long" and rest:
        graph = rest.pop(0)
    weight = simplified(request.weight or "weight")
    if ends is None:
        unweighted = [column for column in rest if not names or simplified(names[column]) != weight]
        if len(unweighted) < 2 or (graph is None and format == "long"):
            raise GraphFileError(f"{table.at(0)}: an edge list needs a source and a target column")
        ends = unweighted[0], unweighted[1]
    if graph is None and format is None:
        leading = [c for c in rest if c < min(ends) and simplified(names[c]) not in (weight, "weight", "type", "label")]
        graph = _unnamed_graph_column(table, first_row, names, leading)
    others = [column for column in rest if column != graph and column not in ends]
    return Columns(first_row=first_row, names=names, source=ends[0], target=ends[1], graph=graph, others=others)


def konect_kind(table: Table) -> str | None:
    """KONECT's first line says "sym", "asym" or "bip", and then what the weights are."""
    found = re.fullmatch(r"(a?sym|bip)\s+\w+", table.comments[0]) if table.comments else None
    return found[1] if found else None


def implied_header(table: Table) -> list[str]:
    """Name the columns of a table with no header row. numpy.savetxt and SNAP write theirs as a comment."""
    if konect_kind(table) == "bip":
        raise GraphFileError(
            f"{table.place}, line 1: each side of this bipartite graph numbers its vertices from 1; "
            "give the two sides different labels, and remove this line"
        )
    # R quotes its row names, and not its numbers.
    if re.match(r'"1"[ \t,;][^"\n]+\n"2"[ \t,;]', table.text) and (table.width == 3 or table.n_rows > table.width):
        return [""] * table.width
    if konect_kind(table):
        return ["source", "target", "weight", "time"][: table.width]
    names = re.split(r"[\s,;|]+", table.comments[-1]) if table.comments else []
    return names if len(names) == table.width and (named_ends(names) or paired_ends(names)) else []


def _unnamed_graph_column(table: Table, first_row: int, names: list[str], leading: list[int]) -> int | None:
    """A column of repeated values ahead of the two ends may say which graph each row belongs to."""
    for column in leading:
        values = table.column(slice(first_row, None), column)
        if 1 < len(set(values)) < len(values):
            if simplified(names[column]) in ("id", "name"):
                return column
            raise GraphFileError(
                f"{table.at(max(first_row - 1, 0))}: the column {names[column]!r} may tell several graphs apart; set "
                f"{option('format', 'long')} if it does, or {option('format', 'edgelist')} if this is one graph"
            )
    return None
