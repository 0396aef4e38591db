"""The options that describe a model: in the papers' coefficients, in statnet's, or by a formula."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from ergmlab.cli import options
from ergmlab.cli.specs import parse_law, split_numbers
from ergmlab.errors import InputError

if TYPE_CHECKING:
    from ergmlab.graphs.sample import GraphSample
    from ergmlab.measures.base import Measure
    from ergmlab.models.ergm import ERGM
    from ergmlab.terms.formulas.formula import Formula

base = click.option("--base", help='The law of an edge weight, such as "Poisson(4/3)".  [default: simple graphs]')
_of_motifs = options.together(
    click.option("--term", "terms", multiple=True, metavar="MOTIF=BETA", help="A density's coefficient. Repeat it."),
    click.option("--statnet", multiple=True, metavar="TERM=THETA", help="A count's coefficient, as statnet gives it."),
    base,
)
_formula = options.together(
    click.option("--formula", help="Terms in statnet's syntax, such as \"edges + nodematch('Grade')\"."),
    click.option("--matrix", "matrices", multiple=True, metavar="NAME=FILE", help="The covariate of edgecov(NAME)."),
    click.option("--graph-data", metavar="FILE", help="A table with a row for each graph, for the covariates of N()."),
    click.option("--offset-coef", metavar="NUMBERS", help="The coefficient of each offset, with commas between."),
)
constraint = click.option("--constraint", help="What the graphs keep: edges, degrees or \"bipartite('mode')\".")
terms = options.together(
    _of_motifs,
    _formula,
    click.option("--coef", metavar="NUMBERS", help="The formula's coefficients, with commas between."),
    click.option("--like", metavar="FILE", help="The graph whose vertices and attributes the formula reads."),
    click.option("--vertex-data", metavar="FILE", help="A table of attributes for the vertices of --like."),
    click.option("--position", type=int, help="Which graph of --like the model is for, from 0."),
    constraint,
)
"""The options that `build_model` reads, apart from --n-vertices."""


@dataclass(frozen=True)
class FormulaOptions:
    """A formula and the files that it needs, as they were typed. `text` is None if --formula was left out."""

    text: str | None
    matrices: Sequence[str] = ()
    graph_data: str | None = None
    offset_coef: str | None = None

    def __post_init__(self) -> None:
        if self.text is None and (self.matrices or self.graph_data or self.offset_coef):
            raise InputError("--matrix, --graph-data and --offset-coef belong to a formula; give --formula too")

    def on(self, graphs: GraphSample) -> Formula:
        """Return the formula, with the values that the files hold for these graphs."""
        from ergmlab.io.reading import read_graphs
        from ergmlab.terms.formulas.formula import Formula, graph_covariates

        text = self.text or ""
        values: dict[str, Any] = {}
        for given in self.matrices:
            name, _, path = given.partition("=")
            if not path:
                raise InputError("write --matrix as a name and a file, such as --matrix distance=distances.csv")
            values[name.strip()] = read_graphs(path)
        if self.graph_data is not None:
            wanted = [name for name in graph_covariates(text) if name not in graphs.graph_data[0]]
            values |= {name: _column(self.graph_data, name, graphs) for name in wanted}
        fixed = None if self.offset_coef is None else split_numbers(self.offset_coef)
        return Formula(text, offset_coef=fixed, **values)


def takes_formula(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --formula and the options that go with it, and pass the command their `FormulaOptions` as `formula`."""

    @functools.wraps(command)
    def with_formula(**arguments: Any) -> Any:
        given = (arguments.pop(name) for name in ("formula", "matrices", "graph_data", "offset_coef"))
        formula = FormulaOptions(*given)
        return command(formula=formula, **arguments)

    return _formula(with_formula)


def parse_base(text: str | None) -> Measure | None:
    """Return the measure that --base names, or None if the option was left out."""
    return None if text is None else parse_law(text, "--base")


def build_model(
    terms: Sequence[str], statnet: Sequence[str], base: str | None, n_vertices: int | None, **of_formula: Any
) -> ERGM:
    """Return the model that the options in `terms` describe, for a command that has its own number of vertices."""
    from ergmlab.models.ergm import ERGM

    if given := [name for name, value in of_formula.items() if value not in (None, ())]:
        if "formula" not in given or terms or statnet:
            raise InputError("give the model either by --term, by --statnet, or by --formula with --coef and --like")
        return _formula_model(base=base, n_vertices=n_vertices, **of_formula)
    if bool(terms) == bool(statnet):
        raise InputError(
            "give the model either as --term edge=-1 --term triangle=1, or as --statnet edges=-2 ..."
            + (", or as --formula with --coef" if of_formula else "")
        )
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

    return _of_motifs(click.option("--n-vertices", type=int, help="The number of vertices.")(with_model))


def _formula_model(
    *,
    formula: str,
    matrices: Sequence[str],
    graph_data: str | None,
    offset_coef: str | None,
    coef: str | None,
    like: str | None,
    vertex_data: str | None,
    position: int | None,
    constraint: str | None,
    base: str | None,
    n_vertices: int | None,
) -> ERGM:
    from ergmlab.io.reading import read_graphs
    from ergmlab.models.ergm import ERGM, graph_without_edges
    from ergmlab.terms.vertices import Vertices

    if coef is None:
        raise InputError("give the formula's coefficients, as in --coef -6.3,2,1.4")
    if like is not None:
        graphs = read_graphs(like, n_vertices=n_vertices, vertex_data=vertex_data)
    elif n_vertices is None or vertex_data or constraint:
        raise InputError("give a graph with --like; without attributes or a constraint, --n-vertices is enough")
    else:
        graphs = graph_without_edges(Vertices(n_vertices))
    terms = FormulaOptions(formula, matrices, graph_data, offset_coef).on(graphs)
    law = parse_base(base)
    return ERGM.from_formula(terms, split_numbers(coef), graphs, base=law, constraint=constraint, position=position)


def _column(table: str, name: str, graphs: GraphSample) -> list[Any]:
    """Return a covariate of each graph: as numbers or as TRUE and FALSE if all are such, and else as text."""
    import numpy as np

    from ergmlab.io.groups import read_labels, read_numbers

    labels = read_labels(graphs.names, table, name)
    if {label.upper() for label in labels} <= {"TRUE", "FALSE"}:
        return [label.upper() == "TRUE" for label in labels]
    numbers = read_numbers(graphs.names, table, name)
    return labels if np.isnan(numbers).any() else list(numbers)


def _pairs(texts: Sequence[str], option: str) -> list[tuple[str, str]]:
    pairs = [(name.strip(), value) for name, _, value in (text.rpartition("=") for text in texts)]
    if not all(name for name, _ in pairs):
        raise InputError(f"write each {option} as a name and a coefficient, such as {option} triangle=0.2")
    return pairs
