"""Delimited text cut into cells, however it was saved."""

from __future__ import annotations

import csv
import io
import re
from array import array
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._numerics.resources import require_memory
from ergmlab.errors import GraphFileError

_SAMPLE_LINES = 80
_QUOTED = re.compile(r'"[^"]*"')
_COMMENT_LINES = re.compile(r"(?:[ \t]*(?:[#%].*)?\n)*+")
_DECIMAL_COMMA = re.compile(r"(?<!\S)[-+]?[\d.]+,\d+([eE][-+]?\d+)?(?!\S)")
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
    if hint := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        return text[hint.end() :], hint[1]
    start = text[: 1 << 20].lstrip().split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [bare for line in start if (bare := _QUOTED.sub("q", line).strip())]
    scores = {mark: sum(mark in line for line in lines) for mark in "\t;,| "}
    if scores["\t"] and any(map(_SPACED_NUMBERS.match, lines)):
        scores["\t"] = 0
    if scores[","] and scores[" "]:
        scores[","] = sum("," in (_DECIMAL_COMMA.sub("", line) if " " in line else line) for line in lines)
    return text, next((mark for mark, score in scores.items() if 2 * score > max(scores.values())), " ")


def split_cells(text: str, separator: str, place: str) -> Cells:
    if separator == " ":
        text = text.replace("\t", " ").replace("\N{NO-BREAK SPACE}", " ")
    elif '" ' in text:
        text = re.sub(rf'" +(?={re.escape(separator)})', '"', text)
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="\n")
    rows = (line.rstrip(" \n") + "\n" for line in stream) if " \n" in text or text.endswith(" ") else stream
    index: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
    flat, lengths, lines = array("i"), array("i"), array("i", [0])
    try:
        reader = csv.reader(rows, delimiter=separator, skipinitialspace=True, strict=True)
        for row in reader:
            flat.extend(map(index.__getitem__, row))
            lengths.append(len(row))
            lines.append(reader.line_num)
    except (csv.Error, ValueError) as error:
        raise GraphFileError(
            f"{place}, line {lines[-1] + 1}: cannot be cut into cells ({error}); look for a stray quotation mark"
        ) from None

    sizes, cells, words = np.asarray(lengths), np.asarray(flat), list(index)
    if any(word != word.strip() for word in words):
        index = defaultdict(count().__next__)
        cells, words = np.array([index[word.strip()] for word in words], np.int32)[cells], list(index)
    width = int(sizes.max(initial=0))
    require_memory(24 * len(sizes) * width, f"reading {place}", "look for a line far longer than the others")
    codes = np.zeros((len(sizes), width), np.int32)
    codes[np.arange(width) < sizes[:, None]] = cells
    filled, columns = codes.any(axis=1), np.flatnonzero(codes.any(axis=0))
    return Cells(codes[filled][:, columns], words, np.asarray(lines)[:-1][filled] + 1, sizes[filled], columns)
