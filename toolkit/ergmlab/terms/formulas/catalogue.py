"""statnet's terms by name: the parameters of each, in statnet's order, and how to build it from its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from ergmlab.errors import InputError, LimitError
from ergmlab.graphs.motif_names import MAX_MOTIF_VERTICES
from ergmlab.graphs.motifs import as_motif
from ergmlab.terms.attributes import Attribute
from ergmlab.terms.degrees import DegreeTerm, LargeStars
from ergmlab.terms.formulas.arguments import Arguments
from ergmlab.terms.formulas.covariates import edge_covariate
from ergmlab.terms.formulas.syntax import as_text
from ergmlab.terms.pairs import AbsDiff, Form, NodeCov, NodeFactor, NodeMatch, NodeMix, Sociality
from ergmlab.terms.partners import PartnerTerm
from ergmlab.terms.scores import Between, Geometric
from ergmlab.terms.statnet import statnet_term
from ergmlab.terms.term import Term
from ergmlab.terms.weights import PowerSum, TransitiveWeights

MAX_MIXED_LEVELS = 200

_Builder: TypeAlias = Callable[..., Sequence[Term]]
_Decorator: TypeAlias = Callable[[_Builder], _Builder]


class Entry(NamedTuple):
    """How to build a term. `parameters` holds their names, with spaces between."""

    parameters: str
    build: Callable[[Arguments], Sequence[Term]]


ON_SIMPLE_GRAPHS: dict[str, Entry] = {}
ON_WEIGHTED_GRAPHS: dict[str, Entry] = {}


def _listed(catalogue: dict[str, Entry], names: str, parameters: str = "", **settings: str) -> _Decorator:
    """List a builder under some names. It will be called with the arguments and the `settings`."""

    def listed(build: _Builder) -> _Builder:
        catalogue.update(dict.fromkeys(names.split(), Entry(parameters, partial(build, **settings))))
        return build

    return listed


_simple = partial(_listed, ON_SIMPLE_GRAPHS)
_weighted = partial(_listed, ON_WEIGHTED_GRAPHS)


def _of_pairs(names: str, parameters: str) -> _Decorator:
    """List a builder for both kinds of graph. On weighted ones it takes ``form=`` too."""
    return lambda build: _simple(names, parameters)(_weighted(names, f"{parameters} form")(build))


# Counts of motifs


@_simple("edges", name="edges")
@_simple("twopath", name="twopath")
@_simple("triangle triangles", "attr diff levels", name="triangle")
@_simple("threetrail threepath", "keep levels", name="threetrail")
def _count(arguments: Arguments, name: str) -> list[Term]:
    arguments.refuse("attr", "diff", "keep", "levels")
    return [statnet_term(name)]


@_simple("kstar", "k attr levels")
def _kstar(arguments: Arguments) -> list[Term]:
    arguments.refuse("attr", "levels")
    leaves = arguments.whole_numbers("k", 1)
    return [statnet_term(f"kstar{k}") if k < MAX_MOTIF_VERTICES else LargeStars(k) for k in leaves]


@_simple("cycle", "k semi")
def _cycle(arguments: Arguments) -> list[Term]:
    arguments.flag("semi")  # without directions, a semicycle is a cycle
    return [replace(statnet_term(f"C{k}"), name=f"cycle{k}") for k in arguments.whole_numbers("k", 3)]


@_simple("motif", "motif")
def _motif(arguments: Arguments) -> list[Term]:
    return [statnet_term(as_motif(arguments.text("motif")))]


# Degrees and shared partners


@_simple("degree", "d by homophily levels")
def _degree(arguments: Arguments) -> list[Term]:
    arguments.refuse("by", "homophily", "levels")
    return [DegreeTerm(tuple(Between(f"degree{d}", d, d) for d in arguments.whole_numbers("d", 0)))]


@_simple("isolates")
def _isolates(_: Arguments) -> list[Term]:
    return [DegreeTerm((Between("isolates", 0, 0),))]


@_simple("concurrent", "by levels")
def _concurrent(arguments: Arguments) -> list[Term]:
    arguments.refuse("by", "levels")
    return [DegreeTerm((Between("concurrent", 2, math.inf),))]


@_simple("gwdegree", "decay fixed attr cutoff levels")
def _gwdegree(arguments: Arguments) -> list[Term]:
    arguments.refuse("attr", "levels")
    return [DegreeTerm((_geometric("gwdeg", arguments),))]


@_simple("esp", "d type", over="edges")
@_simple("dsp", "d type", over="pairs")
@_simple("nsp", "d type", over="non-edges")
def _partners(arguments: Arguments, over: Literal["edges", "pairs", "non-edges"]) -> list[Term]:
    _require_undirected_type(arguments)
    return [PartnerTerm(tuple(Between(f"{arguments.term}{d}", d, d) for d in arguments.whole_numbers("d", 0)), over)]


@_simple("gwesp", "decay fixed cutoff type alpha", over="edges")
@_simple("gwdsp", "decay fixed cutoff type alpha", over="pairs")
@_simple("gwnsp", "decay fixed cutoff type alpha", over="non-edges")
def _weighted_partners(arguments: Arguments, over: Literal["edges", "pairs", "non-edges"]) -> list[Term]:
    _require_undirected_type(arguments)
    if "alpha" in arguments:
        raise InputError("alpha= is the old name of decay=; write decay=")
    return [PartnerTerm((_geometric(arguments.term, arguments),), over)]


def _geometric(name: str, arguments: Arguments) -> Geometric:
    """Read a decay. ``cutoff=`` bears only on one that is estimated."""
    if not arguments.flag("fixed"):
        example = f"{arguments.term}({arguments.node('decay') if 'decay' in arguments else 0.5}, fixed=TRUE)"
        raise InputError(
            f"without fixed=TRUE statnet estimates the decay, and ergmlab has no estimated decays; write {example}"
        )
    decay = arguments.number("decay")
    if decay < 0:
        raise InputError("the decay must not be negative")
    return Geometric(f"{name}.fixed.{as_text(decay)}", decay)


def _require_undirected_type(arguments: Arguments) -> None:
    if "type" in arguments and arguments.text("type") not in ("OTP", "UTP"):  # statnet's default, and its own name
        raise InputError("type= chooses among directed paths, and ergmlab has no directed graphs; leave it out")


# Vertices and pairs


def _form(arguments: Arguments) -> Form:
    if not arguments.scope.is_weighted:
        return None
    return "sum" if arguments.choice("form", "sum", "nonzero") == "sum" else "nonzero"


@_of_pairs("nodecov nodemain", "attr")
def _nodecov(arguments: Arguments) -> list[Term]:
    attributes = [Attribute((part,)) for part in arguments.attribute().parts]  # several give a statistic each
    for attribute in attributes:
        attribute.numbers(arguments.scope.graphs.vertex_data)
    return [NodeCov(attribute, form=_form(arguments)) for attribute in attributes]


@_of_pairs("absdiff", "attr pow")
def _absdiff(arguments: Arguments) -> list[Term]:
    attribute = arguments.attribute()
    attribute.numbers(arguments.scope.graphs.vertex_data)
    return [AbsDiff(attribute, _power(arguments), form=_form(arguments))]


@_of_pairs("nodefactor", "attr base levels")
def _nodefactor(arguments: Arguments) -> list[Term]:
    attribute = arguments.attribute()
    return [NodeFactor(attribute, *arguments.levels(attribute, omit_first=True), form=_form(arguments))]


@_of_pairs("nodematch match", "attr diff keep levels")
def _nodematch(arguments: Arguments) -> list[Term]:
    attribute = arguments.attribute()
    levels, left_out = arguments.levels(attribute)
    is_by_level = arguments.flag("diff")
    return [
        NodeMatch(attribute, levels if is_by_level or left_out else (), left_out, is_by_level, form=_form(arguments))
    ]


@_of_pairs("nodemix", "attr base b1levels b2levels levels levels2")
def _nodemix(arguments: Arguments) -> list[Term]:
    arguments.refuse("b1levels", "b2levels")
    attribute = arguments.attribute()
    levels, left_out = arguments.levels(attribute)
    if len(levels) > MAX_MIXED_LEVELS:
        raise LimitError(f"{attribute} has {len(levels):,} levels, past the limit of {MAX_MIXED_LEVELS}; pick some")
    # statnet goes down each column of the table of levels, as far as the diagonal.
    cells = {f"{levels[a]}.{levels[b]}": (a, b) for b in range(len(levels)) for a in range(b + 1)}
    if len(cells) < math.comb(len(levels) + 1, 2):
        raise InputError(f"two pairs of levels of {attribute} would have one name; take the dots out of its values")
    picked = arguments.pick("levels2", tuple(cells), omit_first=True)
    return [NodeMix(attribute, levels, left_out, tuple(cells[name] for name in picked), form=_form(arguments))]


@_of_pairs("sociality", "attr base levels nodes")
def _sociality(arguments: Arguments) -> list[Term]:
    arguments.refuse("attr", "levels")
    numbers = tuple(str(vertex + 1) for vertex in range(arguments.scope.graphs.n_vertices.max()))
    picked = arguments.pick("nodes", numbers, omit_first=True)
    return [Sociality(tuple(int(number) - 1 for number in picked), form=_form(arguments))]


@_of_pairs("edgecov", "x attrname")
def _edgecov(arguments: Arguments) -> list[Term]:
    return [edge_covariate(arguments, _form(arguments))]


# Weights


@_weighted("sum", "pow")
def _sum(arguments: Arguments) -> list[Term]:
    return [PowerSum(_power(arguments))]


@_weighted("nonzero edges")
def _nonzero(_: Arguments) -> list[Term]:
    return [PowerSum(0)]


@_weighted("transitiveweights", "twopath combine affect")
def _transitive_weights(arguments: Arguments) -> list[Term]:
    twopath = arguments.choice("twopath", "min", "geomean")
    combine = arguments.choice("combine", "max", "sum")
    return [TransitiveWeights(twopath, combine, arguments.choice("affect", "min", "geomean"))]


def _power(arguments: Arguments) -> float:
    power = arguments.number("pow", 1.0)
    if power <= 0:
        raise InputError("pow= must be positive")
    return power
