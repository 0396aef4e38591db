"""Zip files, tar files and workbooks, opened in memory as folders. A member's name is only ever a name."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from ergmlab._base import progress
from ergmlab._base.resources import require_memory
from ergmlab.errors import GraphFileError, LimitError
from ergmlab.io.sources import Member, Source, parsing, require_room
from ergmlab.io.tables.cells import rows_as_text

if TYPE_CHECKING:
    import zipfile

_MAX_FOLDER_DEPTH = 32
_MAX_SHEET_ROWS = 1 << 20  # Excel's own limit


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\3\4", b"PK\5\6"))


def open_zip(data: bytes, place: str) -> zipfile.ZipFile:
    """Open a zip file whose members all fit in memory. `zipfile` never reads past a member's declared size."""
    import zipfile

    with parsing(place, "zip"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    # It does unpack the rarer methods, bzip2 and LZMA, without a bound.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise GraphFileError(f"{place}: this zip file uses an unusual compression; unpack it and give the folder")
    total = sum(member.file_size for member in archive.infolist())
    require_memory(2 * total, f"unpacking {place}", "unpack it and read some of its files")
    return archive


def open_archive(source: Source, data: bytes) -> Member | None:
    """Return the folder that an archive or a workbook stands for, or None if the data are neither."""
    if data[257:262] == b"ustar" and b"\0" in data[:263]:
        return _tar_folder(source, data)
    if not is_zip(data):
        return None
    archive = open_zip(data, source.place)
    names = archive.namelist()
    if names and all(name.endswith(".npy") for name in names) and source.extension != ".zip":
        return None  # NumPy's .npz
    if "xl/workbook.xml" in names:
        require_room(sum(member.file_size for member in archive.infolist()), source.place)
        return _workbook_folder(source, data)
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise GraphFileError(f"{source.place}: of office files only .xlsx is read; save the sheet as .xlsx or CSV")
    files = [member for member in archive.infolist() if not member.is_dir()]
    return _folder(source, ((member.filename, partial(archive.open, member)) for member in files))


def _tar_folder(source: Source, data: bytes) -> Member:
    import tarfile

    with parsing(source.place, "tar"):
        archive = tarfile.TarFile(fileobj=io.BytesIO(data))
        files = [member for member in archive if member.isfile()]  # Links are never followed.
    require_room(sum(member.size for member in files), source.place)
    return _folder(source, ((member.name, partial(archive.extractfile, member)) for member in files))


def _folder(source: Source, files: Iterable[tuple[str, Callable[[], Any]]]) -> Member:
    root = Member(source.place, source.name)
    for path, open_member in files:
        *folders, name = [part for part in re.split(r"[/\\]", path) if part.strip(".")] or ["unnamed"]
        parent = root
        for folder in folders[:_MAX_FOLDER_DEPTH]:
            parent = parent.children.setdefault(folder + "/", Member(f"{parent.place}/{folder}", folder, None, parent))
        if name in parent.children:
            raise GraphFileError(f"{source.place}: two members are called {path!r}; unpack it and give the folder")
        parent.children[name] = Member(f"{parent.place}/{name}", name, open_member, parent)
    return root


class Sheet(Member):
    """A sheet of a workbook, as text with tabs between its cells."""

    __slots__ = ()
    separator = "\t"


def _workbook_folder(source: Source, data: bytes) -> Member:
    """Each sheet that holds something is a file. openpyxl refuses XML entities, as defusedxml is installed."""
    import openpyxl

    with parsing(source.place, "Excel"):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        texts = {sheet.title: rows_as_text(_sheet_rows(sheet, source.place)) for sheet in book.worksheets}
    texts = {title: text for title, text in texts.items() if text.strip()}
    root = Member(source.place, source.name)
    for title, text in texts.items():
        name = source.stem if len(texts) == 1 else title
        content = partial(io.BytesIO, text.encode())
        root.children[title] = Sheet(f"{source.place}, sheet {title}", f"{name}.txt", content, root)
    return root


def _sheet_rows(sheet: Any, place: str) -> Iterable[tuple[Any, ...]]:
    declared_rows = sheet.max_row
    sheet.reset_dimensions()  # openpyxl would stop at the size that the file declares, which some writers get wrong.
    n_characters = n_checked = 0
    with progress.task("Reading a sheet", declared_rows) as advance:
        for number, row in enumerate(sheet.iter_rows(values_only=True)):
            if number == _MAX_SHEET_ROWS:
                raise LimitError(f"{place}: a sheet is past the limit of {_MAX_SHEET_ROWS:,} rows")
            # A small file can repeat one long text many times, or put a cell far to the right in every row.
            n_characters += len(row) + sum(len(cell) for cell in row if isinstance(cell, str))
            if n_characters > 2 * n_checked:
                require_room(2 * n_characters, place)
                n_checked = n_characters
            advance(1)
            yield row
