"""The files that come with a data set and are not graphs, known by their names."""

from __future__ import annotations

import os
import re

from ergmlab.io.formats.detection import EXTENSIONS, TABLE_EXTENSIONS
from ergmlab.io.formats.tu import tu_part
from ergmlab.io.sources import Source

_DOCUMENT = re.compile(
    r"\..*|~\$.*|__MACOSX|(read[-_ ]?me|licen[cs]e).*|.*[-_.]read[-_ ]?me(\.\w+)?"
    r"|(notes?|info|about|description|codebook|legend|contents|log|changelog)\.txt"
    r"|gprops\.csv",  # Netzschleuder's properties of the whole graph
    re.IGNORECASE,
)
_KONECT_SIDE_FILES = ("meta.", "ent.", "rel.")
_VERTICES = re.compile(r"(?<![a-z])(nodes?|vertices|vertex)[-_ ]?(list|table|data|attributes)?(?![a-z])")
_EDGES = re.compile(r"(?<![a-z])(edges?|links|ties)[-_ ]?(list|table|data)?(?![a-z])")


def is_document(name: str) -> bool:
    """Tell whether a file is hidden, or is a README, a licence or the like."""
    return _DOCUMENT.fullmatch(name) is not None


def is_graph_file(file: Source) -> bool:
    """Tell whether a file has a graph's extension, or is FSL's matrix or KONECT's list of edges, which have none."""
    return file.extension in EXTENSIONS or file.name.startswith("fdt_network_matrix") or is_konect_file(file)


def is_konect_file(file: Source) -> bool:
    if not file.name.startswith("out.") or file.extension in EXTENSIONS:
        return False
    return re.match(rb"% *(a?sym|bip)", file.read_bytes()) is not None


def without_side_files(files: list[Source]) -> list[Source]:
    """Keep of a TU data set only NAME_A.txt, whose reader finds the rest, and of KONECT's only out.NAME."""
    for file in [file for file in files if "_graph_indicator" in file.name.lower()]:
        if part := tu_part(file.name):
            prefix = os.path.join(os.path.dirname(file.place), part[0] + "_")
            files = [f for f in files if not f.place.startswith(prefix) or (tu_part(f.name) or "  ")[1] == "a"]
    if any(map(is_konect_file, files)):
        files = [file for file in files if not file.name.startswith(_KONECT_SIDE_FILES)]
    return files


def vertex_files_among(files: list[Source]) -> dict[Source, Source | None]:
    """Pair each table of vertices with its edges: nodes.csv with edges.csv, or x_nodes.csv with x_links.csv.

    A table that is called just nodes or vertices, and has no such partner, maps to None: it may describe any graph.
    """
    tables = [file for file in files if file.extension in TABLE_EXTENSIONS and _VERTICES.search(file.stem.lower())]
    if not tables:
        return {}
    edge_files = {_frame(file, _EDGES): file for file in files if _EDGES.search(file.stem.lower())}
    paired: dict[Source, Source | None] = {}
    for table in tables:
        partner = edge_files.get(_frame(table, _VERTICES))
        if partner is not table and (partner is not None or _VERTICES.fullmatch(table.stem.lower())):
            paired[table] = partner
    return paired


def _frame(file: Source, word: re.Pattern[str]) -> tuple[str, str]:
    """Return a file's folder, and its stem without the word for what it lists."""
    folder = file.place.partition(", sheet ")[0] if ", sheet " in file.place else os.path.dirname(file.place)
    return folder, word.sub("*", file.stem.lower())
