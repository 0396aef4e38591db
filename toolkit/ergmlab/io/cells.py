"""Delimited text cut into cells, however it was saved."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.resources import require_memory
from ergmlab.errors import GraphFileError

_SAMPLE_LINES = 80
_QUOTED = re.compile(r'"[^"\n]*"')
_QUOTED_CELL = re.compile(r'"((?:[^"]++|"")*+)"')
_FIRST_BYTES = np.array([(1 << 8 * k) - 1 for k in range(9)], np.uint64)
_COMPARED_BYTES = 32
_COMMENT_LINES = re.compile(r"(?:[ \t]*(?:[#%].*)?\n)*+")
_DECIMAL_COMMA = re.compile(r"(?<!\S)[-+]?[\d.]+,\d+([eE][-+]?\d+)?(?!\S)")
_PLAIN_COMMA = re.compile(r"(?<!\d),|,(?!\d)")
_SPACED_NUMBERS = re.compile(r"\s*\d+ +\d+(\s|$)")
_HASH_LABEL = re.compile(r"^[ \t]*(?!#\s)[^\s,;]++[ \t]*+[,;]?[ \t]*+\"?#\w", re.MULTILINE)
_EXCEL_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
_DICTIONARY = re.compile(r"\{(?:'[^{}\n]*)?\}(?=[ \t]*$)", re.MULTILINE)


@dataclass(frozen=True)
class Cells:
    """The rows that hold something. Cell (r, c) is ``words[codes[r, c]]``, and word 0 is the blank."""

    codes: NDArray[np.int32]
    words: list[str]
    lines: NDArray[Any]
    lengths: NDArray[Any]
    """How many cells each line had, blank ones included."""
    columns: NDArray[Any]
    """The position of each column in the file, since empty ones are left out."""


def without_comments(text: str) -> tuple[str, list[str]]:
    """Blank the comments, keeping line numbers. Also return the comments above the first row."""
    top = _COMMENT_LINES.match(text)
    above = top[0] if top else ""
    comments = [line.strip(" \t#%") for line in above.split("\n") if line.strip()]
    only_above = all(text.find(mark, len(above)) < 0 for mark in "#%`")
    if only_above and not (_HASH_LABEL.search(above) or _EXCEL_ERROR.search(above)):
        return "\n" * above.count("\n") + text[len(above) :], comments
    hashes = r"#+(?:[ \t]|$)" if _HASH_LABEL.search(text) else f"(?!{_EXCEL_ERROR.pattern})#"
    comment = rf"[ \t]*(?:{hashes}|%|```).*"
    text = re.sub(f"^{comment}", "", text, flags=re.MULTILINE)
    if "#" in text:
        text = re.sub(r"[ \t]#(?:[ \t][^\"\n]*|(?<=\d[ \t]#)[^\W\d][^\"\n,;]*)?$", "", text, flags=re.MULTILINE)
    return text, comments


def with_separator(text: str) -> tuple[str, str]:
    """Find what separates the cells; a space stands for any white space. Also return the text, ready to be cut."""
    if "}" in text:
        # networkx ends each line with a dictionary, which is one cell.
        text = _DICTIONARY.sub(lambda found: '"' + found[0].replace('"', '""') + '"', text)
    if hint := re.match(r'"?sep=([,;:| \t])"?[,;\t]*(?=\n)', text):
        return text[hint.end() :], hint[1]
    start = "\n".join(text[: 1 << 20].lstrip().split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])
    lines = list(filter(None, map(str.strip, _QUOTED.sub("q", start).split("\n"))))
    scores = {mark: sum(mark in line for line in lines) if mark in start else 0 for mark in "\t;,| "}
    if scores["\t"] and any(map(_SPACED_NUMBERS.match, lines)):
        scores["\t"] = 0
    if scores[","] and all(map(_PLAIN_COMMA.search, lines)):  # A tab or semicolon that some lines lack is in a label.
        scores |= {mark: 0 for mark in "\t;" if scores[mark] < len(lines)}
    if scores[","] and scores[" "]:
        scores[","] = sum("," in (_DECIMAL_COMMA.sub("", line) if " " in line else line) for line in lines)
    return text, next((mark for mark, score in scores.items() if 2 * score > max(scores.values())), " ")


def split_cells(text: str, separator: str, place: str) -> Cells:
    """Cut the text with array operations, so that Python meets each distinct word about once."""
    if separator == " ":
        text = text.replace("\t", " ").replace("\N{NO-BREAK SPACE}", " ")
    if quoted := '"' in text:
        # Inside quotes, a separator and a line end are written as CR and NUL, which `read_text` never returns.
        opening = r'[ \n]"' if separator == " " else rf'[{separator}\n] *+"'
        divided = rf'({opening})((?:[^"{separator}\n]++|"")*+[{separator}\n](?:[^"]++|"")*+")'
        masks = str.maketrans(separator + "\n", "\r\0")
        text = re.sub(divided, lambda cell: cell[1] + cell[2].translate(masks), "\n" + text)[1:]
    require_memory(4 * len(text) + 60 * (text.count(separator) + text.count("\n")), f"reading {place}", "split it")
    data = np.frombuffer(text.encode() + b"\n" + bytes(_COMPARED_BYTES), np.uint8)
    body = data[:-_COMPARED_BYTES]
    ends = np.flatnonzero((body == ord(separator)) | (body == ord("\n")))
    lengths = ends.copy()
    lengths[1:] -= ends[:-1] + 1
    last_cells = np.flatnonzero(body[ends] == ord("\n"))
    lines = np.arange(1, len(last_cells) + 1)
    if "\0" in text:
        lines[1:] += np.searchsorted(np.flatnonzero(body == 0), ends[last_cells[:-1]])

    twins = _twins(data, ends - lengths, lengths)
    is_own = twins == np.arange(len(twins))
    spellings = body[np.repeat(is_own, lengths + 1)].tobytes().decode().replace(separator, "\n").split("\n")[:-1]
    words = list(map(str.strip, spellings))
    for k, word in enumerate(words if quoted else ()):
        if word[:1] != '"':
            continue
        if not (inside := _QUOTED_CELL.fullmatch(word)):
            line = lines[np.searchsorted(last_cells, (twins == np.flatnonzero(is_own)[k]).argmax())]
            raise GraphFileError(f"{place}, line {line}: cannot be cut into cells; look for a stray quotation mark")
        words[k] = inside[1].replace('""', '"').replace("\r", separator).replace("\0", "\n").strip()
    index: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    cells = np.zeros(len(twins), np.int32)
    cells[is_own] = np.fromiter(map(index.__getitem__, words), np.int32, len(words))
    cells, sizes = cells[twins], last_cells + 1
    if separator == " ":  # A run of spaces is one separator.
        cells, sizes = cells[lengths > 0], np.cumsum(lengths > 0, dtype=np.intp)[last_cells]
    sizes[1:] -= sizes[:-1].copy()

    width = int(sizes.max())
    require_memory(24 * len(sizes) * width, f"reading {place}", "look for a line far longer than the others")
    codes = np.zeros((len(sizes), width), np.int32)
    codes[np.arange(width) < sizes[:, None]] = cells
    by_column: Any = codes.T.astype(bool, order="C")  # Sweeps along long rows are far quicker.
    filled, columns = np.flatnonzero(by_column.any(axis=0)), np.flatnonzero(by_column.any(axis=1))
    return Cells(codes.take(filled, 0).take(columns, 1), list(index), lines[filled], sizes[filled], columns)


def _twins(data: NDArray[np.uint8], starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """Point each cell to one with the same bytes, found by hashing. A long or unlucky cell points to itself."""
    eights = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))
    reach = range(0, min(lengths.max() + 1, _COMPARED_BYTES), 8)
    parts = [eights[starts + at] & _FIRST_BYTES.take(lengths - at, mode="clip") for at in reach]
    slots = np.zeros(len(starts), np.uint64)
    for part in parts:
        slots ^= part ^ (slots >> 32)
        slots *= 0x9E3779B97F4A7C15
    bits = len(starts).bit_length() + 1
    slots >>= 64 - bits
    own, owners = np.arange(len(starts), dtype=np.int32), np.empty(1 << bits, np.int32)
    owners[slots.view(np.int64)] = own
    twins = owners[slots.view(np.int64)]
    same = lengths < _COMPARED_BYTES
    for part in parts:
        same &= part == part.take(twins)
    return np.where(same, twins, own)
