"""The options that describe a model: in the papers' coefficients, or in statnet's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from ergmlab.cli import options
from ergmlab.cli.specs import parse_law
from ergmlab.errors import InputError

if TYPE_CHECKING:
    from ergmlab.measures.base import Measure
    from ergmlab.models.ergm import ERGM

base = click.option("--base", help='The law of an edge weight, such as "Poisson(4/3)".  [default: simple graphs]')
terms = options.together(
    click.option("--term", "terms", multiple=True, metavar="MOTIF=BETA", help="A density's coefficient. Repeat it."),
    click.option("--statnet", multiple=True, metavar="TERM=THETA", help="A count's coefficient, as statnet gives it."),
    base,
)


def parse_base(text: str | None) -> Measure | None:
    """Return the measure that --base names, or None if the option was left out."""
    return None if text is None else parse_law(text, "--base")


def build_model(terms: Sequence[str], statnet: Sequence[str], base: str | None, n_vertices: int | None) -> ERGM:
    """Return the model that the options in `terms` describe, for a command that has its own number of vertices."""
    from ergmlab.models.ergm import ERGM

    if bool(terms) == bool(statnet):
        raise InputError("give the model either as --term edge=-1 --term triangle=1, or as --statnet edges=-2 ...")
    if terms:
        return ERGM(_pairs(terms, "--term"), n_vertices, parse_base(base))
    if base is not None:
        raise InputError("statnet's coefficients describe simple graphs; leave out --base, or use --term")
    if n_vertices is None:
        raise InputError("statnet's coefficients depend on the size of the network; give --n-vertices")
    return ERGM.from_statnet(_pairs(statnet, "--statnet"), n_vertices)


def takes_model(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --term, --statnet, --base and --n-vertices, and pass the command the `model` that they describe."""

    @functools.wraps(command)
    def with_model(**arguments: Any) -> Any:
        model = build_model(*(arguments.pop(name) for name in ("terms", "statnet", "base", "n_vertices")))
        return command(model=model, **arguments)

    return terms(click.option("--n-vertices", type=int, help="The number of vertices.")(with_model))


def _pairs(texts: Sequence[str], option: str) -> list[tuple[str, str]]:
    pairs = [(name.strip(), value) for name, _, value in (text.rpartition("=") for text in texts)]
    if not all(name for name, _ in pairs):
        raise InputError(f"write each {option} as a name and a coefficient, such as {option} triangle=0.2")
    return pairs
