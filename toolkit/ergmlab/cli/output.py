"""Results on standard output: reports, tables, CSV and JSON."""

from __future__ import annotations

import csv
import io
import json
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from ergmlab._base.result import Result, plain
from ergmlab._base.typesetting import show

Rows = Sequence[Mapping[str, Any]]


def print_json(data: Any) -> None:
    """Print strict JSON, which has no infinities: they become the strings "inf" and "-inf"."""
    click.echo(json.dumps(plain(data), indent=2, allow_nan=False))


def print_result(result: Result, *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        click.echo("\n".join(map(printable, result._text(columns).split("\n"))))


def print_table(rows: Rows) -> None:
    """Print aligned columns, text to the left and numbers to the right."""
    columns = []
    for key in rows[0] if rows else ():
        cells = [printable(key), *(printable("-" if row[key] is None else show(row[key])) for row in rows)]
        align, width = "<" if isinstance(rows[0][key], str) else ">", max(map(len, cells))
        columns.append([f"{cell:{align}{width}}" for cell in cells])
    click.echo("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))


def print_csv(rows: Rows) -> None:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([_inert(cell) for cell in line] for line in [*rows[:1], *(row.values() for row in rows)])
    click.echo(text.getvalue(), nl=False, color=True)  # `color` keeps a name's every character


def print_latex(rows: Rows) -> None:
    """Print a tabular of numbers, with headings that are ergmlab's own."""
    headings = [{"n": "$n$", "alpha": r"$\alpha$"}.get(key, key.replace("_", " ")) for key in rows[0]]
    header, *body = (" & ".join(line) + r" \\" for line in [headings, *(map(_latex, row.values()) for row in rows)])
    opening = rf"\begin{{tabular}}{{{'r' * len(headings)}}}"
    click.echo("\n".join([opening, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}"]))


def _latex(number: Any) -> str:
    mantissa, _, exponent = show(number).replace("inf", r"\infty").partition("e")
    return "--" if number is None else f"${mantissa}" + (rf" \times 10^{{{int(exponent)}}}$" if exponent else "$")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"note: {printable(note)}", err=True)


def printable(text: str) -> str:
    """Spell out control characters, so that a file's name cannot drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
