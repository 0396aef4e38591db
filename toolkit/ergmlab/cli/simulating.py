"""``ergmlab sample`` and ``ergmlab study``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ergmlab.cli import files, model_options, options, output
from ergmlab.cli.specs import parse_null, parse_spec


@click.command()
@click.option("--model", help='A model, such as "G(22,1/10)". Or describe an ERGM with --term.')
@model_options.terms
@click.option("--n-vertices", type=int, help="The number of vertices, with --term or --statnet.")
@click.option("-n", "--n-samples", type=int, default=1, help="The number of graphs.")
@click.option("--method", default="auto", help="perfect or gibbs.")
@options.seed
@files.output_option(
    "-o", "--output", "path", suffixes=(".csv", ".npz", ".g6", ".s6"), text="The file to write", required=True
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@options.as_json
def sample(
    model: str | None, n_samples: int, method: str, rng: int | None, path: Path, force: bool, as_json: bool, **ergm: Any
) -> None:
    """Draw graphs from a model into a file.

    \b
    ergmlab sample --model "G(22,1/10)" -n 12 -o null.csv
    ergmlab sample --term edge=-0.35 --term triangle=0.25 --n-vertices 30 -n 100 -o ergm.npz
    """
    from ergmlab.inference.testing.calibration import seeded
    from ergmlab.io.writing import WRITERS
    from ergmlab.sampling import draws

    if model is not None and any(ergm.values()):
        raise click.UsageError(
            "--model describes the whole model; leave out --term, --statnet, --base and --n-vertices"
        )
    if path.exists() and not force:
        raise click.UsageError(f"{path} exists; choose another name, or replace it with --force")
    source = model_options.build_model(**ergm) if model is None else parse_spec(model)
    generator, seed = seeded(rng)
    with files.written_whole(path) as draft:
        graphs = draws.sample(source, n_samples, method, generator)
        WRITERS[draft.suffix](graphs, draft)
    if as_json:
        output.print_json(
            {"path": str(path), "model": str(source), "graphs": len(graphs), "seed": seed, "notes": graphs.notes}
        )
    else:
        output.print_notes(graphs.notes)
        click.echo(output.printable(f"Wrote {graphs} from {source} to {path} (seed {seed})."))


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
@click.option("--statistic", help="multiplier or mean.  [default: multiplier]")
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
    from ergmlab.plots.studies import plot_multipliers, plot_power

    if (n_samples is None) == (power is None):
        raise click.UsageError("give either a sample size, -n, or the --power to reach")
    sources = parse_spec(truth or null), parse_null(null, motifs), motifs[0]
    if isinstance(sources[0], str):
        raise click.UsageError(
            'samples cannot be drawn from a mean alone; give a model or law, as --truth "Poisson(1)"'
        )
    given = {name: value for name, value in settings.items() if value is not None}
    given |= {"motifs": motifs} if len(motifs) > 1 else {}
    result: Any
    if n_samples is None:
        result = sample_size(*sources, power=power, **given)
    else:
        result = simulate(*sources, n_samples=n_samples, **given)
    output.print_result(result, as_json=as_json)
    if picture:
        files.save_picture(picture, lambda ax: plot_multipliers(result, ax) if n_samples else plot_power(result, ax))
