"""``ergmlab critical-value`` and ``ergmlab table``."""

from __future__ import annotations

import decimal
import math
import re
from typing import TYPE_CHECKING, Any

import click

from ergmlab._base import progress
from ergmlab.cli import options, output
from ergmlab.cli.specs import parse_spec
from ergmlab.errors import InputError

if TYPE_CHECKING:
    from ergmlab.exact.tails.critical import CriticalValue

_null_options = options.together(
    click.option("--null", required=True, help='A discrete law of the count, "Poisson(4/3)", or a model, "G(6,1/2)".'),
    options.motif,
    click.option("--h0", help="The multiplier's target.  [default: the null's mean]"),
    options.alternative("greater"),
    click.option(
        "--statistic",
        type=click.Choice(["multiplier", "mean"], case_sensitive=False),
        default="multiplier",
        help="The statistic in whose units the thresholds are. The test command uses the mean by default.",
    ),
    options.as_json,
)


def _law_or_model(text: str) -> Any:
    named = parse_spec(text)
    if isinstance(named, str):
        raise InputError(f'a mean alone gives no exact law; write "Poisson({text})", or a model such as "G(6,1/2)"')
    return named


def _law(text: str, motif: str) -> Any:
    from ergmlab.exact.count_law import count_law
    from ergmlab.measures.base import Measure

    named = _law_or_model(text)
    return named if isinstance(named, Measure) else count_law(motif, named)


@click.command("critical-value")
@click.option("-n", "--n-samples", required=True, help="The number of graphs in the sample.")
@click.option("--alpha", default="0.05")
@click.option("--truth", help="A law or model at which to give the exact power too.")
@click.option("--method", default="auto", help="exact, simulation, edgeworth or poisson.")
@options.resamples
@options.seed
@_null_options
def critical_value(null: str, truth: str | None, motif: str, as_json: bool, **settings: Any) -> None:
    """Give a critical value: exact with its size where the law is in reach, and else by simulation.

    \b
    ergmlab critical-value --null "Poisson(4/3)" -n 10
    ergmlab critical-value --null "G(6,1/2)" -n 10 --statistic mean --truth "G(6,0.6)"
    ergmlab critical-value --null "G(50,1/5)" -n 10 --statistic mean --method edgeworth
    """
    if truth is None:
        from ergmlab.inference.critical.critical_value import critical_value as find

        output.print_result(find(_law_or_model(null), motif=motif, **settings), as_json=as_json)
        return

    from ergmlab.exact.tails import power

    if settings.pop("method") not in ("auto", "exact"):
        raise click.UsageError("--truth gives the exact power, so it takes no other --method; `study` simulates one")
    del settings["n_resamples"], settings["rng"]
    result = power.power(_law(truth, motif), _law(null, motif), **settings)  # of the test with that critical value
    if not as_json:
        output.print_result(result.critical, as_json=False)
    output.print_result(result, as_json=as_json)


@click.command()
@click.option("-n", "--n-samples", "sizes", multiple=True, default=["5,10,20,50,100"], help="Sample sizes.")
@click.option("--alpha", "levels", multiple=True, default=["0.1,0.05,0.01"], help="Levels.")
@click.option("--format", "layout", type=click.Choice(["text", "csv", "latex"], case_sensitive=False), default="text")
@_null_options
def table(
    null: str, motif: str, sizes: tuple[str, ...], levels: tuple[str, ...], layout: str, as_json: bool, **settings: Any
) -> None:
    """Tabulate exact critical values beside the normal approximation.

    Reject strictly beyond the critical value. Text and LaTeX round it away from the null, so that the printed
    value keeps the level; CSV and JSON hold every digit and the bounds.

    \b
    ergmlab table --null "Poisson(4/3)" -n 10,20,100 --alpha 0.05,0.01 --format latex
    """
    from ergmlab._base.arguments import to_integer, to_level
    from ergmlab.exact.tails import critical

    law = _law(null, motif)
    cells = [(to_integer(n, "n", minimum=1), to_level(alpha)) for n in _listed(sizes) for alpha in _listed(levels)]
    rows = []
    with progress.task("Critical values", len(cells)) as advance:
        for n, alpha in cells:
            rows.append(_row(critical.exact_critical_value(law, n, alpha, **settings)))
            advance(1)
    statistic = settings["statistic"]
    named = [row | {"statistic": statistic} for row in rows]
    printed = [{key: _printed(key, value) for key, value in row.items() if "bound" not in key} for row in rows]
    if as_json:
        output.print_json(named)
    elif layout == "csv":
        output.print_csv(named)
    elif layout == "latex":
        output.print_latex([{key.replace("reject", statistic): row[key] for key in row} for row in printed])
    else:
        output.print_notes([f"these are critical values of the {statistic}"])
        output.print_table(printed)


def _listed(texts: tuple[str, ...]) -> list[str]:
    return re.split(r"\s*[,\s]\s*", ",".join(texts).strip(", "))


def _row(result: CriticalValue) -> dict[str, Any]:
    """Return a table's row. A two-sided test has a column for each side where a one-sided test has one."""
    sides = {"greater": ["above"], "less": ["below"], "two-sided": ["below", "above"]}[result.alternative]

    def by_side(name: str, field: Any) -> dict[str, Any]:
        values = field if len(sides) == 2 and field is not None else [field] * len(sides)
        return {f"{name}_{side}": value for side, value in zip(sides, values, strict=True)}

    # The critical value is the outer end of its bounds, so only the inner end needs a column.
    inner = by_side("inner_bound", result.bounds)
    totals = by_side("total", result.total) if result.total is not None else {}
    return {
        "n": result.n_samples,
        "alpha": float(result.alpha),
        **by_side("reject", result.value),
        **{key: ends[key.endswith("below")] for key, ends in inner.items()},
        **{key.replace("above", "at_least").replace("below", "at_most"): total for key, total in totals.items()},
        "size": result.size,
        "size_lower_bound": result.size_bounds[0],
        "size_upper_bound": result.size_bounds[1],
        **by_side("normal", result.normal_value),
        "normal_size": result.normal_size,
    }


def _printed(key: str, value: Any) -> Any:
    """Round a cell for reading. A threshold is rounded away from the null, so that it keeps the level."""
    if not isinstance(value, float) or math.isinf(value):
        return value
    if key.startswith("reject"):
        outwards = decimal.ROUND_CEILING if key.endswith("above") else decimal.ROUND_FLOOR
        return float(decimal.Context(prec=6 + len(str(int(abs(value)))), rounding=outwards).create_decimal(repr(value)))
    return float(f"{value:.3g}" if key.endswith("size") else f"{value:.7g}")
