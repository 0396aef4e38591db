"""How every result prints, renders in a notebook and turns into plain data."""

from __future__ import annotations

import dataclasses
import decimal
import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping
from fractions import Fraction
from numbers import Integral
from typing import Any

from ergmlab._base.typesetting import html_table, show

_NARROWEST_COLUMN = 40
_LONGEST_INTEGER_BITS = 14_000  # Python neither prints nor parses an integer of over 4,300 digits by default


class Result(ABC):
    """Base of the frozen result dataclasses, which are declared with ``repr=False`` and describe themselves in rows."""

    @abstractmethod
    def _title(self) -> str:
        """Return the first line of the report."""

    @abstractmethod
    def _rows(self) -> list[tuple[str, object]]:
        """Return the labelled values of the report. A row whose value is None is left out."""

    def to_dict(self) -> dict[str, Any]:
        """Return the public fields as data that strict JSON can hold.

        Fractions, mpf values and formulas become strings. So do infinities and NaN: "inf", "-inf" and "nan".
        """
        names = [field.name for field in dataclasses.fields(self)]  # type: ignore[arg-type]
        return {name: plain(getattr(self, name)) for name in names if not name.startswith("_")}

    def __repr__(self) -> str:
        return self._text()

    def _text(self, columns: int | None = None) -> str:
        """Return the report, with long values wrapped to a screen of `columns` if that is given."""
        rows = [(label, show(value)) for label, value in self._rows() if value is not None]
        label_width = max((len(label) for label, _ in rows), default=0)
        indent = " " * (label_width + 4)
        room = max(_NARROWEST_COLUMN, columns - len(indent)) if columns else math.inf
        lines = [self._title()]
        for label, text in rows:
            if len(text) > room:
                parts = textwrap.wrap(text, int(room), break_long_words=False, break_on_hyphens=False)
                text = f"\n{indent}".join(parts)
            lines.append(f"  {label:<{label_width}}  {text}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return html_table(self._title(), [(label, value) for label, value in self._rows() if value is not None])


@dataclasses.dataclass(frozen=True)
class Bounds:
    """A row value for an enclosure. It prints rounded outwards, so the printed ends are bounds too."""

    low: object
    high: object

    def __str__(self) -> str:
        return f"[{_rounded(self.low, decimal.ROUND_FLOOR)}, {_rounded(self.high, decimal.ROUND_CEILING)}]"


def plain(value: Any) -> Any:
    """Return a value as the nested lists, dicts, finite numbers and strings of strict JSON."""
    if isinstance(value, Result):
        return value.to_dict()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Integral) or (isinstance(value, Fraction) and value.denominator == 1):
        whole = int(value)
        return whole if whole.bit_length() <= _LONGEST_INTEGER_BITS else f"{decimal.Decimal(whole):f}"
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return show(value)


def _rounded(value: object, rounding: str) -> str:
    """Round a float in one direction, to the ten digits that `show` prints."""
    if not isinstance(value, float) or not math.isfinite(value):
        return show(value)
    context = decimal.Context(prec=10, rounding=rounding)
    return show(float(context.create_decimal(repr(float(value)))))
