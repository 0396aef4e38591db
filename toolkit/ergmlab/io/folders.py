"""Paths, folders and globs: which files to read, and which to pass over."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ergmlab._base import progress
from ergmlab._base.wording import option, some
from ergmlab.errors import GraphFileError, InputError
from ergmlab.graphs.building.assembly import natural_key
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.io.formats import EXTENSIONS, EmptyFileError, NoGraphError, read_file
from ergmlab.io.text import split_name
from ergmlab.io.tu import tu_part

_DOCUMENT = re.compile(
    r"\..*|~\$.*|__MACOSX|(read_?me|licen[cs]e).*|(notes?|info|about|description|codebook|log|changelog)\.txt",
    re.IGNORECASE,
)
_MAX_DEPTH = 4


def identifiers(name: str) -> list[str]:
    """Return a name and each prefix of it that ends at a separator, longest first."""
    return [name, *(name[: mark.start()] for mark in reversed(list(re.finditer(r"(?<=.)[-_. /]", name))))]


def to_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or not str(path):
        raise InputError(f"expected the path of a file, got {repr(path)[:60]}; GraphSample converts graphs in memory")
    return Path(os.path.expanduser(path))


def read_paths(paths: Any, format: str | None, request: Request) -> list[RawGraphs]:
    found: list[tuple[Path, RawGraphs]] = []
    is_list = isinstance(paths, Iterable) and not isinstance(paths, str)
    given = list(map(to_path, paths if is_list else [paths]))
    if not given:
        raise InputError("the list of paths is empty; give a file, a folder or a glob")
    with progress.task("Reading graphs") as advance:
        reader = _Reader(format, request, advance)
        for path in given:
            found += reader.read(path)
    if reader.skipped:
        request.note(f"Skipped, as they hold no graph: {some(reader.skipped, 50)}")
    return _with_distinct_names(found)


def _in_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: [natural_key(part) for part in (*path.parent.parts, *split_name(path))])


def _entries(folder: Path) -> list[Path]:
    try:
        return _in_order(folder.iterdir())
    except OSError as error:
        raise GraphFileError(f"{folder}: cannot be read: {error.strerror}") from None


def _pattern(path: Path) -> str:
    return re.sub(r"\d+", "0", path.name)


class _Reader:
    def __init__(self, format: str | None, request: Request, advance: progress.Advance) -> None:
        self.format, self.request, self.advance = format, request, advance
        self.skipped: list[str] = []

    def read(self, path: Path) -> list[tuple[Path, RawGraphs]]:
        if os.path.isdir(path):
            entries = _entries(path)
        elif os.path.exists(path):
            self.advance(1)
            return [(path, part) for part in read_file(path, self.format, self.request)]
        elif not (entries := _in_order(map(Path, glob.glob(str(path), recursive=True)))):
            raise GraphFileError(f"{path}: no such file or folder, and no file matches it as a pattern")
        found = self._among(entries, 0)
        if not found:
            raise GraphFileError(
                f"{path}: no graph file was found among: {some(self.skipped, 10) or 'nothing'}; "
                f"if the files have an unusual extension, set {option('format')}"
            )
        return found

    def _among(self, entries: list[Path], depth: int) -> list[tuple[Path, RawGraphs]]:
        """Read the graph files among some entries. Subfolders are opened only if there are none."""
        visible = [path for path in entries if not _DOCUMENT.fullmatch(path.name)]
        folders = [path for path in visible if path.is_dir()]
        files = self._candidates([path for path in visible if not path.is_dir()])
        inner = [path for folder in folders for path in folder.glob("*")]
        neighbours = {name for path in (*files, *inner) for name in identifiers(path.name)}
        patterns = Counter(map(_pattern, files))
        found, used = [], set()
        for path in files:
            try:
                found += [(path, part) for part in read_file(path, self.format, self.request, neighbours)]
                used.add(path)
            except NoGraphError as error:
                # An empty g7.csv between g6.csv and g8.csv belongs to the sample.
                if isinstance(error, EmptyFileError) and patterns[_pattern(path)] > 1:
                    raise
            except GraphFileError as error:
                if patterns[_pattern(path)] == 1 < max(patterns.values()):
                    raise GraphFileError(f"{error}; if it is not a graph, name the others with a glob") from None
                raise
            self.advance(1)
        used |= {path for path in entries if (part := tu_part(path)) and part[1] == "graph_indicator"}
        if not found and depth < _MAX_DEPTH:
            for folder in folders:
                found += self._among(_entries(folder), depth + 1)
                used.add(folder)
        self.skipped += [path.name + "/" * path.is_dir() for path in entries if path not in used]
        return found

    def _candidates(self, files: list[Path]) -> list[Path]:
        data_sets = {part[0] for path in files if (part := tu_part(path)) and part[1] == "graph_indicator"}
        files = [path for path in files if not ((part := tu_part(path)) and part[0] in data_sets and part[1] != "a")]
        known = [path for path in files if split_name(path)[1] in EXTENSIONS]
        return known if known or self.format is None else files


def _with_distinct_names(found: list[tuple[Path, RawGraphs]]) -> list[RawGraphs]:
    """Where files share a graph's name, put in front of it what tells the files apart."""
    uses = Counter(name for _, part in found for name in part.names or ())
    clashing = [os.path.abspath(path) for path, part in found if any(uses[name] > 1 for name in part.names or ())]
    if len(set(clashing)) < 2:
        return [part for _, part in found]
    root = os.path.commonpath(clashing)

    def qualified(path: Path, name: str) -> str:
        relative = Path(os.path.relpath(path, root))
        if name == split_name(path)[0]:
            return (relative.with_name(name) if len(relative.parts) > 1 else relative).as_posix()
        return f"{relative.as_posix()}/{name}"

    return [
        replace(part, names=[qualified(path, name) if uses[name] > 1 else name for name in part.names or ()])
        for path, part in found
    ]
