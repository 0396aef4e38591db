"""Which row of an edge list is its header, and what each column holds."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from ergmlab.errors import GraphFileError
from ergmlab.graphs.readers.request import Request, option
from ergmlab.graphs.readers.table import TOP_ROWS, Table
from ergmlab.graphs.readers.words import MISSING, simplified

_SOURCES = ("source", "from", "src", "sender", "origin", "ego", "tail", "start")
_TARGETS = ("target", "to", "dst", "dest", "destination", "tgt", "receiver", "recipient", "alter", "head", "end")
_SHORT_PAIRS = (("u", "v"), ("i", "j"), ("x", "y"), ("row", "col"), ("row", "column"))
_GRAPHS = ("graph", "network", "net", "g", "sample", "subject", "participant", "replicate", "snapshot")
_NEVER_WEIGHTS = ("", "id", "label", "type", "key", "index", "edge", "timeset", "unnamed0")
_AFFIXES = re.compile(r"^(?:node|vertex)(?=\D\D)|(?<=.)(?:node|vertex)?(?:id|name|label|index|idx|number|no)?$")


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


def _role(name: str) -> str:
    return _AFFIXES.sub("", simplified(name), count=2)


def _find(names: list[str], roles: tuple[str, ...]) -> int | None:
    known = [_role(name) for name in names]
    return next((known.index(role) for role in roles if role in known), None)


def _named_ends(names: list[str]) -> tuple[int, int] | None:
    source, target = _find(names, _SOURCES), _find(names, _TARGETS)
    return None if source is None or target is None else (source, target)


def _paired_ends(names: list[str]) -> tuple[int, int] | None:
    """Find names such as u and v, or node1 and node2, which could also be labels."""
    known = [simplified(name) for name in names]
    twins = [
        (name, name[:-1] + {"1": "2", "a": "b", "i": "j"}[name[-1]]) for name in known if re.match(r"\D+[1ai]$", name)
    ]
    pairs = (pair for pair in (*_SHORT_PAIRS, *twins) if set(pair) <= set(known))
    return next(((known.index(first), known.index(second)) for first, second in pairs), None)


def named_header(table: Table) -> int | None:
    """Find a row that names a source and a target column."""
    for row in range(min(TOP_ROWS, table.n_rows)):
        if np.isfinite(table.values[row]).all():
            break
        names = table.row(row)
        if ends := _named_ends(names):
            described = "weight" in map(simplified, names) or _find(names, _GRAPHS) is not None
            if described or not {names[end] for end in ends} <= table.words_below(row, ends) | _above(table, row):
                recurs = any(names[end] in table.words_below(row, ends) for end in ends)
                return row if described or not recurs or _find(names, _SOURCES[:1]) is not None else None
    return None


def _above(table: Table, row: int) -> set[str]:
    return {word for earlier in range(row) for word in table.row(earlier)}


def _stem(word: str) -> str:
    return "?" if len(word) == 1 else re.sub(r"\d+", "0", word.casefold())


def _top_rows(table: Table, sure_of_format: bool) -> tuple[int, bool]:
    """Count the rows above the data of a table with no familiar header, and tell whether the last is a header."""
    numeric = 2 * np.isfinite(table.values[-200:][table.n_rows > 1 :]).sum(axis=0) > table.filled[-200:][1:].sum(axis=0)
    numeric_labels = bool(numeric[:2].all() and not np.isnan(table.values[-1, :1]).any())
    for row in range(min(TOP_ROWS, table.n_rows - 1)):
        words, numbers = table.row(row), np.isfinite(table.values[row])
        if words[0] == "" and len(words) == table.width > 2:
            return row + 1, True
        if numbers[: len(words)].all():
            return row, False
        below = table.words_below(row, list(range(min(2, table.values.shape[1]))))
        if any(word in below for word in words[:2]):
            return row, False
        texts = [word.casefold() not in MISSING and not number for word, number in zip(words, numbers, strict=False)]
        heads_numbers = any(text and column for text, column in zip(texts, numeric, strict=False))
        if len(words) > 1 and not numbers.any() and _may_be_header(table, row, words):
            if heads_numbers and not (len(words) > 2 and numbers[2]):
                return row + 1, True
            if _is_header_of_words(table, row, words, below, sure_of_format):
                return row + 1, True
        set_apart = table.line(row + 1) > table.line(row) + 1
        irregular = len(words) != table.width
        if not (
            (numeric_labels and texts[0] and (irregular or set_apart or not numbers[:2].any()))
            or (irregular and set_apart)
            or _is_bare(table, row)
        ):
            return row, False
    return min(TOP_ROWS, max(table.n_rows - 1, 0)), False


def _is_bare(table: Table, row: int) -> bool:
    return len(table.row(row)) == 1 and table.width > 1 and table.cells.lengths[row] == 1


def _may_be_header(table: Table, row: int, words: list[str]) -> bool:
    """A header is as wide as the data, or one short above row names, and no other header follows it."""
    next_is_words = not np.isfinite(table.values[row + 1]).any() and np.isfinite(table.values[-1]).any()
    fits = len(words) == table.width or (len(words) == table.width - 1 and _has_row_names(table, row + 1))
    return fits and not (next_is_words and table.extents[row + 1] == table.width)


def _is_header_of_words(table: Table, row: int, words: list[str], below: set[str], sure_of_format: bool) -> bool:
    """Judge a first row of words above other words, none of which it shares."""
    if np.isfinite(table.values[-1, 2:]).any() and len(words) == table.width:
        return False
    if {_stem(word) for word in words[:2]} & set(map(_stem, below)):
        return False
    if _paired_ends(words):
        return True
    uses = Counter(table.cells.codes[row + 1 :, :2].ravel().tolist())
    if not sure_of_format and 2 * sum(number > 1 for number in uses.values()) > len(uses):
        raise GraphFileError(
            f"{table.at(row)}: {words[0]!r} and {words[1]!r} occur nowhere else, so this could be a header or an edge; "
            f"call the columns source and target, or set {option('format', 'edgelist')} to read it as an edge"
        )
    return False


def _has_row_names(table: Table, first_row: int) -> bool:
    first = table.values[first_row:, 0]
    return bool(len(first) and (np.diff(first) > 0).all() and (first == np.floor(first)).all())


def find_columns(table: Table, layout: str | None, request: Request) -> Columns:
    """`layout` is "edgelist", "long", or None if the user has not said."""
    header = named_header(table)
    first_row, has_header = _top_rows(table, layout is not None) if header is None else (header + 1, True)
    names = table.row(first_row - 1) if has_header else _commented_header(table)
    if first_row > has_header:
        request.note("Title rows were skipped", table.place)
    width = int(table.extents[first_row:].max(initial=0))
    if names and names[0] and width == len(names) + 1 == table.width and _has_row_names(table, first_row):
        names = ["", *names]
    width = max(len(names), table.width if width else 0, 2 + (layout == "long"))
    names += [""] * (width - len(names)) if names else []
    free = [
        column for column in range(width) if not names or column > 0 or simplified(names[0]) not in ("", "unnamed0")
    ]
    graph = None if layout == "edgelist" or len(free) < 3 else _find(names, _GRAPHS)
    ends = _named_ends(names) or (None if layout == "long" and graph is None else _paired_ends(names))
    if ends is None and has_header:
        request.note(f"The row {', '.join(names)[:60]!r} was taken as a header", table.place)
    rest = [column for column in free if column != graph and column not in (ends or ())]
    if graph is None and layout == "long" and rest:
        graph = rest.pop(0)
    if ends is None:
        rest.sort(
            key=lambda column: bool(names) and simplified(names[column]) == simplified(request.weight or "weight")
        )
        if len(rest) < 2:
            raise GraphFileError(f"{table.at(0)}: an edge list needs a source and a target column")
        ends, rest = (rest[0], rest[1]), sorted(rest[2:])
    if graph is None and layout is None:
        graph = _unnamed_graph_column(
            table, first_row, names, [column for column in rest if column < min(ends)], request
        )
    others = [column for column in rest if column != graph]
    return Columns(first_row=first_row, names=names, source=ends[0], target=ends[1], graph=graph, others=others)


def may_be_weight(name: str) -> bool:
    return simplified(name) not in _NEVER_WEIGHTS[1:]


def _commented_header(table: Table) -> list[str]:
    """numpy.savetxt writes its header as a comment."""
    names = re.split(r"[\s,;|]+", table.comments[-1]) if table.comments else []
    return names if len(names) == table.width and (_named_ends(names) or _paired_ends(names)) else []


def _unnamed_graph_column(
    table: Table, first_row: int, names: list[str], leading: list[int], request: Request
) -> int | None:
    """A column of repeated values ahead of the two ends may say which graph each row belongs to."""
    for column in leading:
        name = simplified(names[column])
        if (
            name in ("weight", "type", "label", simplified(request.weight or "weight"))
            or column >= table.values.shape[1]
        ):
            continue
        values = table.column(slice(first_row, None), column)
        if 1 < len(set(values)) < len(values):
            if name in ("id", "name"):
                return column
            raise GraphFileError(
                f"{table.at(max(first_row - 1, 0))}: the column {names[column]!r} may tell several graphs apart; set "
                f"{option('format', 'long')} if it does, or {option('format', 'edgelist')} if this is one graph"
            )
    return None
