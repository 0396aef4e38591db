"""Vertex attributes that a file gives as text."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from ergmlab.graphs.building.attributed import to_float
from ergmlab.graphs.building.vertex_data import VertexData, attribute_array

_NUMERIC_TYPES = ("int", "integer", "long", "short", "byte", "float", "double", "bigdecimal", "biginteger")
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_INTEGER = re.compile(r"\s*[-+]?[0-9]{1,18}\s*")


def number_or_text(text: str) -> int | float | str:
    if _INTEGER.fullmatch(text):
        return int(text)
    value = to_float(text)
    return text if math.isnan(value) and text.strip().lower() != "nan" else value


def _of_type(text: str | None, kind: str) -> Any:
    if not text:
        return None
    if kind == "boolean":
        return _TRUTH.get(text.strip().lower(), text)
    return number_or_text(text) if kind in _NUMERIC_TYPES else text


def declared_attributes(
    texts: Mapping[str, Mapping[int, str]], n_vertices: int, types: Mapping[str, str], defaults: Mapping[str, str]
) -> VertexData:
    """Convert the attributes of an XML file. `texts` gives each by name and by the vertex's position."""
    data = {}
    for name in dict.fromkeys([*texts, *defaults]):
        given = texts.get(name, {})
        kind = types.get(name, "string").lower()
        data[name] = attribute_array([_of_type(given.get(k, defaults.get(name)), kind) for k in range(n_vertices)])
    return data
