"""Files that commands write: whole, or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ergmlab.cli.stopping import unfinished_folders
from ergmlab.errors import InputError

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


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if the block succeeds.

    As if the file had been written in place, a link keeps pointing at it and it keeps its permissions.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ergmlab-") as folder:
            unfinished_folders.add(Path(folder))
            draft = Path(folder, f"draft{path.suffix.lower()}")
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def save_picture(path: Path, draw: Callable[[Any], object]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 5.5), layout="constrained")
    draw(figure.subplots())
    with written_whole(path) as draft:
        figure.savefig(draft, dpi=150)
