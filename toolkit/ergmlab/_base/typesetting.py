"""Values as a report shows them: as text, in HTML and in LaTeX. Users' text stays text in each."""

from __future__ import annotations

import dataclasses
import html
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from ergmlab._base.precision import holds_precision

_CELL_STYLE = "vertical-align:baseline;padding:0.3em 0.6em;text-align"
_LONG_DENOMINATOR = 10**6


@dataclasses.dataclass(frozen=True)
class Typeset:
    """A value that a notebook shows as `formula`, in LaTeX, and a terminal as `text`."""

    formula: str
    text: str = ""

    def __str__(self) -> str:
        return self.text


def show(value: object) -> str:
    """Return a value as plain text."""
    if isinstance(value, float):
        return "+inf" if value == math.inf else f"{value:.10g}"
    if hasattr(value, "_mpf_"):
        return _mpf_text(value)
    if isinstance(value, tuple | list):
        return ", ".join(map(show, value))
    return str(value)


@holds_precision
def latex(value: Any) -> str:
    """Return a number or a formula in LaTeX. A fraction too long to read becomes a decimal of six digits."""
    import sympy

    exact = sympy.sympify(value, strict=True)
    is_decimal = exact.is_Float or (exact.is_Rational and exact.q >= _LONG_DENOMINATOR)
    return str(sympy.latex(exact.evalf(6) if is_decimal else exact))


def latex_text(text: str) -> str:
    r"""Return text for use inside a formula, in a form that LaTeX and MathJax both show as it is.

    The two disagree about escapes inside ``\text{}``, so special characters are set outside it.

    Examples
    --------
    >>> print(latex_text("a_b 5%"))
    \text{a}\_\text{b 5}\%
    """
    spelled = {"\\": r"\backslash{}", "^": r"\hat{}", "~": r"\sim{}", "<": "{<}", ">": "{>}"}
    spelled |= {character: "\\" + character for character in "$%&#_{}"}
    pieces = re.split(r"([\\^~<>$%&#_{}])", text)
    return "".join(spelled.get(piece) or rf"\text{{{piece}}}" for piece in pieces if piece)


def html_table(title: str, rows: Iterable[Sequence[object]], align: str = "left") -> str:
    """Return a table for a notebook. Each row is a label and then its values, which are aligned as given."""
    caption = f'<caption style="{_CELL_STYLE}:left;caption-side:top;color:inherit"><b>{html_text(title)}</b></caption>'
    body = ""
    for label, *values in rows:
        heading = f'<th style="{_CELL_STYLE}:left;white-space:nowrap">{_html_value(label)}</th>'
        cells = "".join(f'<td style="{_CELL_STYLE}:{align}">{_html_value(value)}</td>' for value in values)
        body += f"<tr>{heading}{cells}</tr>"
    # Sphinx pages run MathJax only inside this class.
    return f'<div class="tex2jax_process" style="overflow-x:auto"><table>{caption}{body}</table></div>'


def html_text(text: str) -> str:
    """Escape text for HTML and for MathJax, which pairs no delimiters across elements."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))


def _html_value(value: object) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(_html_value, value))
    if isinstance(value, Typeset):
        return html.escape(f"${value.formula}$")
    if hasattr(value, "free_symbols"):
        return html.escape(rf"$\displaystyle {latex(value)}$")
    return html_text(show(value))


def _mpf_text(value: Any) -> str:
    """Print an mpf to the digits that it was asked for, whatever the caller's precision."""
    from mpmath import nstr

    _sign, _mantissa, _exponent, n_bits = value._mpf_
    digits = getattr(value, "digits", None) or max(15, int(n_bits * math.log10(2)))
    text = str(nstr(value, digits))
    return "+inf" if text == "inf" else text  # mpmath 1.4 drops the sign
