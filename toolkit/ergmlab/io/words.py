"""The cells of a table as numbers or as labels."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab.graphs.building.attributed import to_float
from ergmlab.graphs.building.raw import label_array

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "inf", "+inf", "-inf", ".", "-"})

_GAPS = r"'\s"
_WITH_POINT = re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}([,{_GAPS}]\d{{3}})+)(\.\d*)?([eE][-+]?\d+)?")
_WITH_COMMA = re.compile(rf"[-+]?(\d*|[1-9]\d{{0,2}}([.{_GAPS}]\d{{3}})+)(,\d+)?([eE][-+]?\d+)?")
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]*)?([eE]\+[0-9]{1,2})?")
_SPELLED = {"TRUE": "1", "True": "1", "true": "1", "FALSE": "0", "False": "0", "false": "0"}


def to_numbers(words: Sequence[str], separator: str) -> NDArray[np.float64]:
    """Read each word as a number, or NaN. The words that can be read only one way settle 1,200 and 1.200."""
    values = np.full(len(words), np.nan)
    where = [k for k, word in enumerate(words) if not word[:1].isalpha() or word in _SPELLED]
    values[where] = _numbers(
        [_SPELLED.get(words[k]) or words[k].replace("\N{MINUS SIGN}", "-") for k in where], separator
    )
    return values


def _numbers(words: list[str], separator: str) -> NDArray[np.float64]:
    values = np.array(list(map(to_float, words)))
    unusual = any(words[k] and _read(words[k]) for k in np.flatnonzero(np.isnan(values)))
    if not unusual and not (separator == ";" and any(word[-4:-3] == "." for word in words)):
        return values
    readings = [_read(word) for word in words]
    marks = {mark for reading in readings if len(reading) == 1 for mark in reading}
    if not marks and separator == ";" and any("," in word and _read(word) for word in words):
        marks = {","}
    for k, reading in enumerate(readings):
        candidates = {value for mark, value in reading.items() if len(reading) == 1 or len(marks) != 1 or mark in marks}
        if candidates:
            values[k] = candidates.pop() if len(candidates) == 1 else np.nan
    return values


def _read(word: str) -> dict[str, float]:
    """Return the value of a word under each decimal mark that fits it."""
    readings = {}
    if _WITH_POINT.fullmatch(word):
        readings["."] = to_float(re.sub(f"[,{_GAPS}]", "", word))
    if _WITH_COMMA.fullmatch(word):
        readings[","] = to_float(re.sub(f"[.{_GAPS}]", "", word).replace(",", "."))
    return {mark: value for mark, value in readings.items() if not np.isnan(value)}


def to_labels(words: Sequence[str]) -> NDArray[Any]:
    """Keep labels as written, unless all are whole numbers: then 7, 7.0 and 7e+00 are one label. 007 is a name."""
    if all(map(_WHOLE.fullmatch, words)):
        numbers: list[Any] = [int(word) if word.isdecimal() else Decimal(word) for word in words]
        if all(number == int(number) and abs(number) < 2**62 for number in numbers):
            return np.array(list(map(int, numbers)), dtype=np.int64)
    return label_array(words)


def look_alikes(labels: Collection[str]) -> str | None:
    """Describe two labels that differ only in case, width or a final stop, as typing errors do."""
    text = "\0".join(labels) + "\0"
    plain = unicodedata.normalize("NFKC", text).casefold().replace(".\0", "\0")
    seen: dict[str, str] = {}
    for key, label in zip(plain.split("\0"), labels if plain != text else (), strict=False):
        if (other := seen.setdefault(key, label)) != label:
            return f"{other!r} and {label!r} look alike, but were kept apart"
    return None


def simplified(name: str) -> str:
    """Reduce a column's name to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", name.casefold())
