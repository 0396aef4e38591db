"""``ergmlab entropy`` and ``ergmlab tail-rate``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from ergmlab.cli import files, model_options, options, output
from ergmlab.errors import InputError

if TYPE_CHECKING:
    from ergmlab.limits.constrained.result import ConstrainedOptimum

kernel_options = options.together(
    click.option("--digits", type=int, help="The number of correct significant digits.  [default: a float's]"),
    click.option("--blocks", type=int, help="The most blocks in a kernel.  [default: as many as pay]"),
    click.option(
        "--flag-vertices", default=6, help="The size of the graphs behind the bound by flag algebras; 0 skips it."
    ),
)


@click.command()
@click.option("--density", "densities", multiple=True, required=True, metavar="MOTIF=VALUE", help="Repeat it.")
@model_options.base
@kernel_options
@files.picture_option("Draw the best kernel in this file")
@options.as_json
def entropy(
    densities: tuple[str, ...],
    base: str | None,
    digits: int | None,
    blocks: int | None,
    flag_vertices: int,
    picture: Path | None,
    as_json: bool,
) -> None:
    """Give the entropy of the graphs that have some densities.

    \b
    ergmlab entropy --density edge=0.5 --density triangle=0.1
    ergmlab entropy --density edge=0.3 --density triangle=0.06 --plot kernel.png
    """
    from ergmlab.limits.constrained.entropy import constrained_entropy

    pairs = [(name.strip(), value) for name, _, value in (text.rpartition("=") for text in densities)]
    if not all(name for name, _ in pairs) or len(dict(pairs)) < len(pairs):
        raise InputError("write each --density once, as a motif and a value, such as --density triangle=0.1")
    law = model_options.parse_base(base)
    found = constrained_entropy(dict(pairs), law, digits=digits, blocks=blocks, flag_vertices=flag_vertices or None)
    _report(found, picture, as_json=as_json)


@click.command("tail-rate")
@options.motif
@click.option("--p", help="The p of G(n, p).")
@click.option("--base", help='The law of an edge weight, such as "Uniform(0,1)", in place of --p.')
@click.option("--density", required=True, help="The motif's density at which the tail begins.")
@click.option("--side", type=click.Choice(["upper", "lower"], case_sensitive=False), default="upper")
@kernel_options
@files.picture_option("Draw the best kernel in this file")
@options.as_json
def tail_rate(
    motif: str,
    p: str | None,
    base: str | None,
    density: str,
    side: Literal["upper", "lower"],
    digits: int | None,
    blocks: int | None,
    flag_vertices: int,
    picture: Path | None,
    as_json: bool,
) -> None:
    """Give the rate at which a tail of a motif's density dies away.

    \b
    ergmlab tail-rate --motif triangle --p 0.1 --density 1/8
    ergmlab tail-rate --motif C4 --base "Uniform(0,1)" --density 0.01 --side lower
    """
    from ergmlab.limits.constrained import tails

    if (p is None) == (base is None):
        raise InputError("give exactly one of --p and --base")
    law = model_options.parse_base(base) or p or ""
    found = tails.tail_rate(
        motif, law, density, side, digits=digits, blocks=blocks, flag_vertices=flag_vertices or None
    )
    _report(found, picture, as_json=as_json)


def _report(found: ConstrainedOptimum, picture: Path | None, *, as_json: bool) -> None:
    output.print_result(found, as_json=as_json)
    if picture:
        from ergmlab.plots.kernels import plot_kernel

        if (kernel := found.kernel) is None:
            raise InputError("the rate is infinite, so there is no kernel to draw")
        files.save_picture(picture, lambda ax: plot_kernel(kernel, ax))
