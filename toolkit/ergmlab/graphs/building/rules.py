"""The one set of rules that turns raw graphs into simple ones, whatever their source.

In order: loops are dropped, missing weights are refused, the rows of each pair are merged, zeros are dropped, and then
so are the edges that `threshold` and `keep` leave out.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from ergmlab._base.arrays import Floats, Mask
from ergmlab._base.wording import option
from ergmlab.graphs.building.merging import ONE_HALF_ADVICE, Edges, merge
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import Request
from ergmlab.graphs.edge_table import EdgeTable


def simplify(raw: RawGraphs, request: Request) -> EdgeTable:
    """Make simple undirected graphs, or name the row that stands in the way."""
    used = _used_rows(raw, request)
    edges = Edges(raw.offsets, raw.source, raw.target, raw.weights).select(used)
    if edges.weights is not None:
        weights = edges.weights != 0 if request.unweighted else edges.weights
        edges = edges._replace(weights=weights.astype(np.float64, copy=False))
    if raw.kind != "sorted":
        edges = merge(raw, used, edges, request)
    if edges.weights is not None:
        is_edge = edges.weights != 0
        request.tally("Pairs of weight 0, which are not edges", np.count_nonzero(~is_edge))
        edges = edges.select(is_edge)
    if request.threshold is not None:
        edges = edges.select(_above(edges, request.threshold, raw, request))
    if request.keep is not None:
        edges = edges.select(_strongest(edges, request.keep, raw, request))
    if edges.weights is not None:
        request.tally("Edges of negative weight", np.count_nonzero(edges.weights < 0))
    return EdgeTable(
        n_vertices=raw.n_vertices.astype(np.int64),
        offsets=edges.offsets.astype(np.int64),
        low=edges.source.astype(np.int32, copy=False),
        high=edges.target.astype(np.int32, copy=False),
        weights=None if edges.weights is None or (edges.weights == 1).all() else edges.weights,
    )


def _used_rows(raw: RawGraphs, request: Request) -> Mask:
    """Leave out loops and the half of a matrix that is to be ignored, and refuse a missing weight in the rest."""
    used = request.reads(raw.kind, raw.source, raw.target)
    request.tally("Self-loops and diagonal cells dropped", np.count_nonzero(raw.source == raw.target))
    if request.symmetrize in ("upper", "lower") and raw.kind in ("directed", "listed"):
        request.note(f"Only the {request.symmetrize} half of each matrix was read")
    if raw.weights is not None and (missing := used & ~np.isfinite(raw.weights)).any():
        advice = ONE_HALF_ADVICE if raw.kind == "directed" else f"ignore weights: {option('weight', 'none')}"
        if not request.keeps_missing:
            advice += f"; to fit a model to a graph with unobserved pairs, set {option('missing', 'keep')}"
        raise request.error(
            f"{raw.where(int(missing.argmax()))}: the weight is missing, NaN, infinite or not a plain number; "
            f"write a number there (0 for no edge), or {advice}"
        )
    return used


def _weights(edges: Edges) -> Floats:
    return np.ones(len(edges.source)) if edges.weights is None else edges.weights


def _above(edges: Edges, threshold: float, raw: RawGraphs, request: Request) -> Mask:
    # In single precision 0.1 is above the double 0.1, so the comparison is made in the data's own precision.
    weights = _weights(edges).astype(np.float32) if raw.is_single_precision else _weights(edges)
    above = weights > threshold
    request.note(f"Only weights strictly above {threshold:g} were kept")
    request.tally("Edges dropped by the threshold", np.count_nonzero(~above))
    return above


def _strongest(edges: Edges, share: Fraction, raw: RawGraphs, request: Request) -> Mask:
    """Mark the edges of largest weight, as many in each graph as `share` of its pairs, to the nearest whole number.

    Edges that tie with the weakest of them stay too, since choosing among them would depend on the vertices' order.
    """
    weights = _weights(edges)
    kept = np.ones(len(weights), bool)
    request.note(f"Only the strongest {float(100 * share):g}% of the pairs in each graph were kept")
    for graph, n in enumerate(raw.n_vertices.tolist()):
        rows = slice(edges.offsets[graph], edges.offsets[graph + 1])
        own = weights[rows]
        wanted = int(share * (n * (n - 1) // 2) + Fraction(1, 2))
        if len(own) <= wanted:
            request.tally("Graphs with fewer edges than that share, which were kept whole", len(own) < wanted)
            continue
        if wanted and own.min() == own.max():
            raise request.error(
                f"{raw.place}: all the edges of a graph have the same weight, so none is strongest; "
                f"drop {option('keep')}, or name the weights with {option('weight')}"
            )
        weakest = np.partition(own, -wanted)[-wanted] if wanted else np.inf
        kept[rows] = own >= weakest
        request.tally("Further edges kept because they tie with the weakest", np.count_nonzero(kept[rows]) - wanted)
    request.tally("Edges dropped as too weak", np.count_nonzero(~kept))
    return kept
