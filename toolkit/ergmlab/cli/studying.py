"""``ergmlab study``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ergmlab.cli import files, options, output
from ergmlab.cli.specs import parse_null, parse_spec


@click.command()
@click.option("--truth", help="The model or law that the samples come from.  [default: the null]")
@options.null
@options.motifs("Repeat it for a test of several at once.")
@click.option("-n", "--n-samples", type=int, help="The number of graphs in a sample.")
@click.option("--power", help="In place of -n: find the sample size that has this power.")
@click.option("--replicates", type=int, default=2000)
@click.option("--alpha", default="0.05")
@click.option("--test", default="gof", help="gof, two-sample, or a printed test from 3.1 to 3.5.")
@options.alternative(None)
@click.option("--statistic", help="mean or multiplier.  [default: mean]")
@click.option("--method", help="The test's calibration.  [default: auto]")
@options.resamples
@click.option("--h0", help="A printed test's centring.  [default: the null's mean]")
@click.option("--c", help="A printed test's constant c.")
@click.option("--epsilon", help="The constant of Test 3.5.")
@options.seed
@click.option("--jobs", "n_jobs", type=int, default=-1, help="The number of workers; -1 takes every core.")
@files.picture_option("Draw the multipliers, or with --power the power curve")
@options.as_json
def study(
    truth: str | None,
    null: str,
    motifs: tuple[str, ...],
    n_samples: int | None,
    power: str | None,
    picture: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Simulate a test's size or power.

    An interrupted study resumes when it is repeated with the same seed.

    \b
    ergmlab study --null "G(200,1/100)" -n 100 --test 3.2 --h0 4/3
    ergmlab study --null "Poisson(4/3)" --truth "Poisson(2)" --power 0.8
    """
    from ergmlab.inference.studies.sample_size import sample_size
    from ergmlab.inference.studies.study import study as simulate
    from ergmlab.inference.testing.nulls import Null

    if (n_samples is None) == (power is None):
        raise click.UsageError("give either a sample size, -n, or the --power to reach")
    hypothesis = parse_null(null, motifs)
    if truth is None and isinstance(hypothesis, Null):
        raise click.UsageError(f'{null} is bound to each graph; say where the graphs come from, as --truth "G(20,0.2)"')
    source = parse_spec(truth or null)
    if isinstance(source, str):
        raise click.UsageError(
            'samples cannot be drawn from a mean alone; give a model or law, as --truth "Poisson(1)"'
        )
    given = {name: value for name, value in settings.items() if value is not None}
    given |= {"motifs": motifs} if len(motifs) > 1 else {}
    result: Any
    if n_samples is not None:
        result = simulate(source, hypothesis, motifs[0], n_samples, **given)
    elif power is not None:
        result = sample_size(source, hypothesis, motifs[0], power, **given)
    output.print_result(result, as_json=as_json)
    if picture:
        from ergmlab.plots.studies import plot_multipliers, plot_power

        files.save_picture(picture, lambda ax: plot_multipliers(result, ax) if n_samples else plot_power(result, ax))
