"""Edge lists, and long tables that hold the edges of many graphs."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import offsets_of
from ergmlab._base.wording import option
from ergmlab.errors import GraphFileError
from ergmlab.graphs.building.attributed import attribute_weights
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.columns import NEVER_WEIGHTS, Columns, konect_kind
from ergmlab.io.table import Table, ranks
from ergmlab.io.words import look_alikes, simplified

_ENTRY = re.compile(r"'([^']*)': (?:np\.\w+\()?([^,)}]*)")
_LONE = "to list a lone vertex, leave its target empty (7,) or give it a loop (7 7)"


def read_edge_list(table: Table, columns: Columns, request: Request) -> RawGraphs:
    rows = np.arange(columns.first_row, table.n_rows)
    if columns.names and columns.first_row:
        rows = rows[~table.repeats_of(columns.first_row - 1)[rows]]
    _check_widths(table, columns, rows)
    everything = slice(columns.first_row, None) if len(rows) == table.n_rows - columns.first_row else rows
    labels, ends = table.labels(everything, [columns.source, columns.target])
    if labels.dtype == object and (alike := look_alikes(labels.tolist())):
        request.note(f"The labels {alike}", table.place)
    is_edge = (ends[:, 0] >= 0) & (ends[:, 1] >= 0)
    names, sizes, offsets = None, np.array([len(labels)]), np.array([0, np.count_nonzero(is_edge)])
    if columns.graph is not None:
        names, graph = _graph_ids(table, rows, columns.graph)
        labels, ends, sizes = _own_vertices(labels, ends, graph, len(names))
        order = np.argsort(graph, kind="stable")
        rows, ends, is_edge = rows[order], ends[order], is_edge[order]
        offsets = offsets_of(np.bincount(graph[order][is_edge], minlength=len(names)))
    lone = rows[~is_edge]
    if len(lone):
        rows, ends = rows[is_edge], ends[is_edge]
    weights, weight_column = _weights(table, columns, rows, request)
    if len(lone):
        _check_lone(table, columns, lone)
        request.tally("Lone vertices listed", table.filled[lone, columns.source].sum())

    def where(edge: int) -> str:
        unreadable = weights is not None and not np.isfinite(weights[edge])
        return table.at(rows[edge], weight_column if unreadable else None)

    return RawGraphs(sizes, offsets, ends[:, 0], ends[:, 1], weights, "listed", table.place, where, names, labels)


def says_directed(table: Table, columns: Columns) -> bool:
    """KONECT and SNAP say so in their first comment, and Gephi in a column."""
    if konect_kind(table) == "asym" or "".join(table.comments[:1]).startswith("Directed graph"):
        return True
    kinds = [column for column in columns.others if columns.names and simplified(columns.names[column]) == "type"]
    return bool(kinds) and "directed" in map(str.casefold, table.words_below(max(columns.first_row - 1, 0), kinds))


def _check_widths(table: Table, columns: Columns, rows: NDArray[Any]) -> None:
    last = max(columns.source, columns.target, columns.graph or 0, *columns.others)
    extents = table.extents[rows]
    if (extents > last + 1).any():
        row = rows[(extents > last + 1).argmax()]
        raise GraphFileError(
            f"{table.at(row)}: {table.extents[row]} cells where the other lines have {last + 1}; give every line the "
            "same columns, and put quotes around a label that holds a space or the separator"
        )
    needed = max(columns.source, columns.target, columns.graph or 0)
    short = rows[extents <= needed]
    if len(short) and (cut := table.cells.lengths[short] <= needed).any():
        raise GraphFileError(f"{table.at(short[cut.argmax()])}: an edge needs a source and a target; {_LONE}")


def _check_lone(table: Table, columns: Columns, rows: NDArray[Any]) -> None:
    """A row that lacks an end lists a lone vertex, or with a graph id alone a graph, and has no weight."""
    weights = [c for c, name in enumerate(columns.names) if simplified(name) == "weight"] or _third(columns)
    broken = table.filled[rows, columns.target] | np.nan_to_num(table.values[rows][:, weights]).any(axis=1)
    if broken.any():
        raise GraphFileError(
            f"{table.at(rows[broken.argmax()])}: this edge lacks an end; fill it in or remove the line"
        )


def _third(columns: Columns) -> list[int]:
    """Return the column that follows the two ends, if there is one, passing over ids and types."""
    after = [c for c in columns.others if c > max(columns.source, columns.target)]
    return [c for c in after if not columns.names or simplified(columns.names[c]) not in NEVER_WEIGHTS][:1]


def _graph_ids(table: Table, rows: NDArray[Any], column: int) -> tuple[list[str], NDArray[Any]]:
    ids, graph = table.labels(rows, [column])
    if (graph < 0).any():
        raise GraphFileError(f"{table.at(rows[(graph < 0).argmax()])}: the graph id is blank; give one on every line")
    if not len(ids):
        raise GraphFileError(f"{table.place}: the table has a header but no rows, so it holds no graph")
    return [str(name) for name in ids], graph[:, 0].astype(np.int64)


def _own_vertices(
    labels: NDArray[Any], ends: NDArray[Any], graph: NDArray[Any], n_graphs: int
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Give each graph of a long table the vertices that its own rows mention."""
    stride, present = max(len(labels), 1), ends >= 0
    vertices, positions = ranks((graph[:, None] * stride + ends)[present])
    sizes = np.bincount(vertices // stride, minlength=n_graphs)
    own = np.zeros(ends.shape, np.int64)
    own[present] = positions
    return labels[vertices % stride], own - offsets_of(sizes)[graph, None], sizes


def _weights(
    table: Table, columns: Columns, rows: NDArray[Any], request: Request
) -> tuple[NDArray[Any] | None, int | None]:
    if request.unweighted or not len(rows):
        return None, None
    if not columns.names and columns.others and table.row(rows[0])[-1].startswith("{"):
        return _dictionary_weights(table, rows, columns.others[-1], request), columns.others[-1]
    named = {columns.names[c] if columns.names and columns.names[c] else str(c + 1): c for c in columns.others}
    if len(named) < len(columns.others):
        raise GraphFileError(f"{table.at(max(columns.first_row - 1, 0))}: two columns have one name; rename one")
    if request.weight == "weight" and not columns.names and named:
        column = columns.others[0]
        return table.values[rows, column], column
    numeric = [
        name for name, c in named.items() if name.casefold() == "weight" or np.isfinite(table.values[rows, c]).any()
    ]
    chosen = request.weight_among(numeric, table.place)
    if chosen is None:
        chosen = next((name for name in numeric if named[name] in _third(columns)), None)
        if not columns.names and named and chosen != next(iter(named)):
            raise GraphFileError(
                f"{table.at(rows[0], columns.others[0])}: not a number; set {option('weight', 'none')} to "
                f"ignore this column, or {option('format', 'long')} if the columns are graph, source and target"
            )
        if chosen is not None and columns.names:
            request.note(f"The column {chosen!r} was read as the weight", table.place)
    if unused := [repr(name) for name in named if name != chosen]:
        request.note(f"Columns not used: {', '.join(unused)}", table.place)
    return (None, None) if chosen is None else (table.values[rows, named[chosen]], named[chosen])


def _dictionary_weights(table: Table, rows: NDArray[Any], column: int, request: Request) -> NDArray[Any] | None:
    """Read the attributes that networkx writes, without evaluating them."""
    texts, text_of_edge = table.labels(rows, [column])
    attributes: dict[str, dict[int, Any]] = {}
    for position, text in enumerate(texts):
        for name, value in _ENTRY.findall(str(text)):
            attributes.setdefault(name, {})[position] = value
    weights = attribute_weights(attributes, len(texts) + 1, table.place, request)
    return None if weights is None else weights[text_of_edge[:, 0]]
