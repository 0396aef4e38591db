"""Files that commands write: whole, or not at all."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import click

from ergmlab._base.whole_files import written_whole

_PICTURES = (".png", ".pdf", ".svg")


def output_option(*names: str, suffixes: Collection[str], text: str, required: bool = False) -> Callable[..., Any]:
    """Return an option for a file to write, which is checked before any work is done."""

    def checked(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path is not None and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"the name must end in one of {', '.join(suffixes)}, got {path.name!r}")
        if path is not None and not path.parent.is_dir():
            raise click.BadParameter(f"the folder {path.parent} does not exist")
        return path

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(*names, type=kind, callback=checked, required=required, help=f"{text} ({', '.join(suffixes)}).")


def picture_option(text: str) -> Callable[..., Any]:
    return output_option("--plot", "picture", suffixes=_PICTURES, text=text)


def save_picture(path: Path, draw: Callable[[Any], object]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5.5), layout="constrained")
    draw(figure.subplots())
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=150)
