"""``ergmlab test`` and ``ergmlab compare``."""

from __future__ import annotations

from typing import Any

import click

from ergmlab.cli import options, output
from ergmlab.cli.specs import parse_null

_test_options = options.together(
    options.motifs("Repeat it to test several at once."),
    options.alternative("two-sided"),
    click.option(
        "--statistic",
        type=click.Choice(["mean", "multiplier"], case_sensitive=False),
        default="mean",
        help="What to test by. The report shows the multiplier either way.",
    ),
    click.option(
        "--method", default="auto", help="exact or monte-carlo; for a null that is a number, bootstrap or bound."
    ),
    options.resamples,
    options.seed,
    click.option(
        "--sizes",
        type=click.Choice(["equal", "normalize", "per-vertex", "ignore"], case_sensitive=False),
        default="equal",
        help="For graphs of several sizes: refuse; divide counts by the most possible (dense graphs) or by the "
        "vertices (sparse ones); or keep raw counts.",
    ),
    click.option("--counts", "are_counts", is_flag=True, help="The files hold counts, one a line, in place of graphs."),
    options.as_json,
    options.reads_graphs,
)


def _load(paths: tuple[str, ...], read: options.Reader, are_counts: bool, motifs: tuple[str, ...]) -> Any:
    from ergmlab.io.counts import read_counts

    if are_counts and len(motifs) > 1:
        raise click.UsageError("--counts reads one column, so it goes with one --motif; give the graphs instead")
    return [value for path in paths for value in read_counts(path)] if are_counts else read(paths)


@click.command()
@click.argument("paths", nargs=-1, required=True)
@options.null
@_test_options
def test(
    paths: tuple[str, ...],
    null: str,
    motifs: tuple[str, ...],
    read: options.Reader,
    are_counts: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Test a sample of graphs against a null.

    \b
    ergmlab test graphs/ --null "G(22,1/10)" --motif triangle
    ergmlab test graphs/ --null 23.1,1.54 --motif edge --motif triangle
    """
    from ergmlab.inference.testing.gof import gof_test

    hypothesis = parse_null(null, motifs)
    data = _load(paths, read, are_counts, motifs)
    output.print_result(gof_test(data, hypothesis, motifs=motifs, **settings), as_json=as_json)


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--groups", "table", help="A table that gives each graph's group, joined by the graph's name.")
@click.option("--column", help="The table's column of groups, if there is a choice.")
@click.option("--between", nargs=2, metavar="A B", help="The two groups to compare, if there are more.")
@_test_options
def compare(
    paths: tuple[str, ...],
    table: str | None,
    column: str | None,
    between: tuple[str, ...] | None,
    motifs: tuple[str, ...],
    read: options.Reader,
    are_counts: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Test whether two samples of graphs differ in their counts.

    Give two paths, or one path and a table of groups.

    \b
    ergmlab compare before/ after/
    ergmlab compare mice/ --groups participants.csv --between B6 BTBR
    """
    from dataclasses import replace

    from ergmlab.inference.testing.two_sample import two_sample_test
    from ergmlab.io.groups import read_groups

    labels: tuple[str, ...]
    if table is None:
        if len(paths) != 2 or column or between:
            raise click.UsageError("give two paths (quote a glob), or one path with --groups TABLE")
        labels, samples = paths, [_load((path,), read, are_counts, motifs) for path in paths]
    elif are_counts:
        raise click.UsageError("--groups is joined to graphs by name, so it cannot go with --counts; give two files")
    else:
        groups = read_groups(read(paths), table, column, having=between or ())
        labels = between or tuple(groups)
        if len(set(labels)) != 2 or not set(labels) <= set(groups):
            raise click.UsageError(f"choose two of the groups {', '.join(groups)} with --between A B")
        samples = [groups[label] for label in labels]
    result = two_sample_test(samples[0], samples[1], motifs=motifs, **settings)
    output.print_result(replace(result, groups=(labels[0], labels[1])), as_json=as_json)
