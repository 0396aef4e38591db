"""``ergmlab profile``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ergmlab.cli import files, options, output
from ergmlab.cli.specs import parse_null

_COLUMNS = {
    "motif": "motifs",
    "observed": "observed",
    "expected": "expected",
    "expected_stderr": "expected_stderr",
    "std": "std",
    "z_score": "z_scores",
    "pvalue": "pvalues",
    "unadjusted_pvalue": "unadjusted_pvalues",
}


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--null", required=True, help='SameEdges, SameDegrees, "SameBlocks(Grade)", ShuffledWeights, or a model.')
@click.option("--size", type=click.IntRange(3, 5), default=4, help="The motifs' number of vertices.")
@click.option("--induced", is_flag=True, help="Count only the copies that have no further edge among their vertices.")
@click.option("--weighted", is_flag=True, help="Measure weighted densities in place of counts.")
@options.resamples
@options.seed
@files.picture_option("Draw the z-scores")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.as_json
@options.reads_graphs
def profile(
    paths: tuple[str, ...],
    null: str,
    picture: Path | None,
    read: options.Reader,
    as_csv: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Compare every connected motif of one size with a null.

    The counts of several graphs are added up. The p-values allow for the number of motifs.

    \b
    ergmlab profile graphs/ --null SameDegrees --size 4 --induced --plot profile.png
    """
    from ergmlab.inference.testing.profile import motif_profile

    hypothesis: Any = parse_null(null)
    result = motif_profile(read(paths), hypothesis, **settings)
    if as_csv and not as_json:
        rows = zip(*(getattr(result, field) for field in _COLUMNS.values()), strict=True)
        output.print_notes(result.notes)
        output.print_csv([dict(zip(_COLUMNS, row, strict=True)) for row in rows])
    else:
        output.print_result(result, as_json=as_json)
    if picture:
        from ergmlab.plots.profiles import plot_profile

        files.save_picture(picture, lambda ax: plot_profile(result, ax))
