"""How every result prints, renders in a notebook and turns into plain data."""

from __future__ import annotations

import dataclasses
import html
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from numbers import Integral
from typing import Any


class Result:
    """Base of the frozen result dataclasses, which are declared with ``repr=False`` and describe themselves in rows."""

    def _title(self) -> str:
        raise NotImplementedError

    def _rows(self) -> list[tuple[str, object]]:
        """Return the labelled values of the report. A row whose value is None is left out."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """Return the public fields as plain Python data. Fractions, mpf values and formulas become strings."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return {field.name: plain(getattr(self, field.name)) for field in fields if not field.name.startswith("_")}

    def __repr__(self) -> str:
        return self._text()

    def _text(self, columns: int | None = None) -> str:
        """Return the report, with long values wrapped to a screen of `columns` if that is given."""
        rows = [(label, show(value)) for label, value in self._rows() if value is not None]
        width = max((len(label) for label, _ in rows), default=0)
        lines = [self._title()]
        for label, text in rows:
            room = max(40, columns - width - 4) if columns else len(text)
            parts = (
                textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
                if len(text) > room
                else [text]
            )
            lines.append(f"  {label:<{width}}  " + f"\n{'':{width + 4}}".join(parts))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return html_table(self._title(), [row for row in self._rows() if row[1] is not None])


@dataclasses.dataclass(frozen=True)
class Bounds:
    """A row value for an enclosure. It prints rounded outwards, so the printed ends are bounds too."""

    low: Any
    high: Any

    def __str__(self) -> str:
        return f"[{_rounded(self.low, 'ROUND_FLOOR')}, {_rounded(self.high, 'ROUND_CEILING')}]"


def show(value: object) -> str:
    """Return a value as a report shows it."""
    if isinstance(value, float):
        return "+inf" if value == math.inf else f"{value:.10g}"
    if hasattr(value, "_mpf_"):
        return _mpf_text(value)
    if isinstance(value, tuple | list):
        return ", ".join(map(show, value))
    return str(value)


def plain(value: Any) -> Any:
    """Return a value as nested lists, dicts, numbers and strings."""
    if isinstance(value, Result):
        return value.to_dict()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Integral) or (isinstance(value, Fraction) and value.denominator == 1):
        return int(value)
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return show(value)


def html_table(title: str, rows: Iterable[Sequence[Any]], align: str = "left") -> str:
    """Return a table for a notebook. Each row is a label and then its values, which are aligned as given."""
    style = "vertical-align:baseline;padding:0.3em 0.6em;text-align"
    body = "".join(
        f'<tr><th style="{style}:left;white-space:nowrap">{html.escape(label)}</th>'
        + "".join(f'<td style="{style}:{align}">{html.escape(_typeset(value))}</td>' for value in values)
        + "</tr>"
        for label, *values in rows
    )
    caption = f'<caption style="{style}:left;caption-side:top;color:inherit"><b>{html.escape(title)}</b></caption>'
    # Sphinx pages run MathJax only inside this class.
    return f'<div class="tex2jax_process" style="overflow-x:auto"><table>{caption}{body}</table></div>'


def latex(value: Any) -> str:
    """Return a number or a formula in LaTeX. A fraction too long to read becomes a decimal of six digits."""
    import sympy

    exact = sympy.sympify(value, strict=True)
    return str(sympy.latex(exact.evalf(6) if exact.is_Float or (exact.is_Rational and exact.q >= 10**6) else exact))


def _typeset(value: object) -> str:
    """Return a value as a notebook shows it: like `show`, but with formulas in LaTeX."""
    if isinstance(value, tuple | list):
        return ", ".join(map(_typeset, value))
    return rf"$\displaystyle {latex(value)}$" if hasattr(value, "free_symbols") else show(value)


def _mpf_text(value: Any) -> str:
    """Print an mpf to the digits that it was asked for, whatever the caller's precision."""
    from mpmath import nstr

    return str(nstr(value, getattr(value, "digits", None) or max(15, int(value._mpf_[3] * math.log10(2)))))


def _rounded(value: Any, rounding: str) -> str:
    import decimal

    if not isinstance(value, float) or not math.isfinite(value):
        return show(value)
    return show(float(decimal.Context(prec=10, rounding=rounding).create_decimal(repr(float(value)))))
