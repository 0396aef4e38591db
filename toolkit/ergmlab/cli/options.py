"""Options that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import click

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample

Reader: TypeAlias = "Callable[[Sequence[str]], GraphSample]"

_MOTIF_HELP = "A name (edge, triangle, star2, C4, K4, ...) or edges: 0-1,1-2."

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
motif = click.option("--motif", default="triangle", help=_MOTIF_HELP)
seed = click.option("--seed", "rng", type=click.IntRange(min=0), help="Repeat a run exactly.")

resamples = click.option("--resamples", "n_resamples", type=int, help="Monte Carlo replicates.  [default: up to 9999]")
null = click.option(
    "--null",
    required=True,
    help='SameEdges, SameDegrees, "SameBlocks(Grade)" or ShuffledWeights; a model, "G(22,1/10)" or '
    '"ERGM(edge=-1,triangle=1/2,n=22)"; a law of the count, "Poisson(4/3)"; or its mean.',
)


def motifs(text: str, default: Sequence[str] = ("triangle",)) -> Callable[..., Any]:
    return click.option("--motif", "motifs", multiple=True, default=default, help=f"{_MOTIF_HELP} {text}")


def alternative(default: str | None) -> Callable[..., Any]:
    choices = click.Choice(["two-sided", "greater", "less"], case_sensitive=False)
    return click.option("--alternative", type=choices, default=default, help="greater: more copies of the motif.")


def together(*decorators: Callable[..., Any]) -> Callable[..., Any]:
    """Return one decorator that applies these, listed in the order in which help shows them."""
    return lambda command: functools.reduce(lambda wrapped, decorate: decorate(wrapped), reversed(decorators), command)


_READING: dict[str, dict[str, Any]] = {
    "format": {"help": "The files' format, if their names and contents do not settle it."},
    "ends": {
        "help": "The two columns that hold an edge's ends: names, or numbers from 1.",
        "nargs": 2,
        "metavar": "A B",
    },
    "header": {"help": "Whether an edge list's first row names its columns.", "default": None},
    "separator": {"help": "What separates the cells of a table: one character, tab or space."},
    "n_vertices": {"help": "The number of vertices, so that edge lists keep their isolated ones.", "type": int},
    "vertex_data": {"help": "A table with a row for each vertex, joined by label.", "metavar": "FILE"},
    "weight": {"help": "The column or attribute that holds the edge weights, or none."},
    "symmetrize": {"help": "How to read directed input: either, both, mean, sum, upper or lower."},
    "missing": {"help": "keep: read NA as a pair that was not observed, which only fit allows for."},
    "threshold": {"help": "Keep only the edges with a weight above this."},
    "keep": {"help": "Keep the strongest edges, this share of each graph's pairs: 0.1 for 10%.", "metavar": "SHARE"},
}


def reads_graphs(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of `read_graphs`, and pass the command a function `read` that applies them to paths."""

    @functools.wraps(command)
    def with_reader(**arguments: Any) -> Any:
        from ergmlab.io.reading import read_graphs

        reading = {name: arguments.pop(name) for name in _READING}
        return command(read=lambda paths: read_graphs(list(paths), **reading), **arguments)

    flags = {name: "--" + name.replace("_", "-") for name in _READING} | {"header": "--header/--no-header"}
    options = [click.option(flags[name], **settings) for name, settings in _READING.items()]
    return together(*options)(with_reader)
