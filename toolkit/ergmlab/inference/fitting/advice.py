"""What to try when a model is degenerate."""

from __future__ import annotations

from collections.abc import Iterable

from ergmlab.errors import DegeneracyError
from ergmlab.graphs.motifs import EDGE, Motif, as_motif
from ergmlab.graphs.shapes import is_star
from ergmlab.inference.fitting.data import Data
from ergmlab.terms.formulas.formula import Formula, FormulaLike
from ergmlab.terms.formulas.syntax import Call, parse, right_side, summands

_GWESP = "gwesp(0.25, fixed=TRUE)"
_GWDSP = "gwdsp(0.25, fixed=TRUE)"
_GWDEGREE = "gwdegree(0.25, fixed=TRUE)"
_TAMER = {
    **dict.fromkeys(("triangle", "triangles", "gwesp", "motif"), _GWESP),
    **dict.fromkeys(("cycle", "threetrail", "gwdsp"), _GWDSP),
    **dict.fromkeys(("kstar", "twopath", "gwdegree"), _GWDEGREE),
}


def add_advice(error: DegeneracyError, data: Data, formula: FormulaLike | None) -> None:
    """End the message with a formula in which each further triangle, partner or neighbour counts for less."""
    if not data.measure.is_counting:
        return
    if isinstance(formula, str | Formula):
        nodes = list(summands(right_side(parse(str(formula)))))
        written = [str(node) if not isinstance(node, Call) or node.arguments else node.function for node in nodes]
        tamer = [_TAMER.get(text.partition("(")[0], text) for text in written]
        if [text.replace(" ", "") for text in tamer] == [text.replace(" ", "") for text in written]:
            tamer = [text.replace("(0.25,", "(0,") for text in tamer if text != _GWDSP]
    else:
        tamer = ["edges"] * (not data.keeps) + _in_place_of(data.motifs)
    suggestion = " + ".join(dict.fromkeys(tamer)).replace('"', "'")
    error.args = (
        f"{error}. Geometric weights with a small decay seldom degenerate, least of all beside terms for the "
        f'attributes of the vertices: try formula="{suggestion}". The MPLE is given by method="mple"',
    )


def _in_place_of(motifs: Iterable[Motif]) -> list[str]:
    bipartite = (as_motif("P4"), as_motif("C4"))
    return [
        _GWDEGREE if is_star(motif) else _GWDSP if motif in bipartite else _GWESP for motif in motifs if motif != EDGE
    ]
