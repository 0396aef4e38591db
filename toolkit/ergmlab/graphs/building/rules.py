"""The one set of rules for loops, missing values, duplicates, asymmetry, zeros and thresholds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ergmlab._base.arrays import offsets_of
from ergmlab._base.wording import option
from ergmlab.graphs.building.raw import RawGraphs
from ergmlab.graphs.building.request import THRESHOLDED, Request
from ergmlab.graphs.edge_table import EdgeTable

TOLERANCE = 1e-9
"""Two weights of one pair that differ by less than this share of the larger are the same weight, rounded."""
_SINGLE_TOLERANCE = 1e-6
_CHOOSE = f'set {option("symmetrize")} to "either" (the larger weight), "both" (the smaller), "mean" or "sum"'
_ONE_HALF = 'set symmetrize= (--symmetrize) to "upper" or "lower" if only one half of a matrix is filled'

Array = NDArray[Any]


def simplify(raw: RawGraphs, request: Request) -> EdgeTable:
    """Make simple undirected graphs, or name the row that stands in the way."""
    used = _used_rows(raw, request)
    offsets, low, high, weights = _select(used, raw.offsets, raw.source, raw.target, raw.weights)
    if weights is not None:
        weights = (weights != 0 if request.unweighted else weights).astype(np.float64, copy=False)
    if raw.kind != "sorted":
        offsets, low, high, weights = _merge(raw, used, offsets, low, high, weights, request)

    threshold = request.threshold
    if weights is not None or threshold is not None:
        weights = np.ones(len(low)) if weights is None else weights
        kept = weights != 0
        request.tally("Pairs of weight 0, which are not edges", len(kept) - np.count_nonzero(kept))
        if threshold is not None:
            above = weights.astype(np.float32) > threshold if _is_single(raw) else weights > threshold
            request.note(f"{THRESHOLDED} {threshold:g} were kept")
            request.tally("Edges dropped by the threshold", np.count_nonzero(kept & ~above))
            kept &= above
        offsets, low, high, weights = _select(kept, offsets, low, high, weights)
    if weights is not None:
        request.tally("Edges of negative weight", np.count_nonzero(weights < 0))
        weights = None if (weights == 1).all() else weights
    low, high = low.astype(np.int32, copy=False), high.astype(np.int32, copy=False)
    return EdgeTable(raw.n_vertices.astype(np.int64), offsets.astype(np.int64), low, high, weights)


def _is_single(raw: RawGraphs) -> bool:
    return raw.weights is not None and raw.weights.dtype == np.float32


def _select(
    kept: Array, offsets: Array, low: Array, high: Array, weights: Array | None
) -> tuple[Array, Array, Array, Array | None]:
    if kept.all():
        return offsets, low, high, weights
    rows = np.flatnonzero(kept)
    return np.searchsorted(rows, offsets), low[rows], high[rows], None if weights is None else weights[rows]


def _used_rows(raw: RawGraphs, request: Request) -> Array:
    """Leave out loops and the half of a matrix that is to be ignored, and refuse a missing weight in the rest."""
    used = raw.source != raw.target
    request.tally("Self-loops and diagonal cells dropped", len(used) - np.count_nonzero(used))
    if request.symmetrize in ("upper", "lower") and raw.kind in ("directed", "listed"):
        used = raw.source < raw.target if request.symmetrize == "upper" else raw.source > raw.target
        request.note(f"Only the {request.symmetrize} half of each matrix was read")
    if raw.weights is not None:
        missing = used & ~np.isfinite(raw.weights)
        if missing.any():
            half = f", or {_ONE_HALF}" if raw.kind == "directed" else f", or ignore weights: {option('weight', 'none')}"
            raise request.error(
                f"{raw.where(int(missing.argmax()))}: the weight is missing, NaN, infinite or not a plain number; "
                f"write a number there (0 for no edge){half}"
            )
    return used


def _merge(
    raw: RawGraphs, used: Array, offsets: Array, source: Array, target: Array, weights: Array | None, request: Request
) -> tuple[Array, Array, Array, Array | None]:
    """Leave one row for each pair, in order."""
    halved = request.symmetrize in ("upper", "lower")
    rule = None if halved else request.symmetrize
    firsts = offsets_of(raw.n_vertices)
    shift = int(raw.n_vertices.max(initial=1)).bit_length()
    pairs = np.repeat(firsts[:-1], np.diff(offsets))
    pairs += np.minimum(source, target)
    pairs <<= shift
    pairs |= np.maximum(source, target)

    def rows_of(pair: int) -> Array:
        return np.flatnonzero(used)[pairs == pair]

    merger = _Merger(raw, request, rule, rows_of)
    if raw.kind == "directed" and not halved:
        keys, weights = merger.arcs(pairs, source > target, weights)
    elif raw.kind == "listed" and rule and not _only_repeats(pairs, source > target, weights):
        request.note("Since symmetrize is set, each line was read as one direction, and a missing direction as 0")
        keys, weights = merger.arcs(pairs, source > target, weights)
    else:
        keys, weights = merger.repeats(pairs, weights, 0)
    low = keys >> shift
    offsets = np.searchsorted(low, firsts)
    low -= np.repeat(firsts[:-1], np.diff(offsets))
    return offsets, low, keys & ((1 << shift) - 1), weights


def _only_repeats(pairs: Array, backward: Array, weights: Array | None) -> bool:
    """Tell whether a list holds no pair in both directions, but some pair twice: then it is not a list of arcs."""
    if weights is None:
        return False
    n_pairs, n_arcs = (len(_run_starts(np.sort(keys))) for keys in (pairs, 2 * pairs + backward))
    return n_pairs == n_arcs < len(pairs)


def _run_starts(keys: Array) -> Array:
    return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)])


class _Merger:
    """Combines the weights that several rows give to one pair."""

    def __init__(self, raw: RawGraphs, request: Request, rule: str | None, rows_of: Callable[[int], Array]) -> None:
        self.raw, self.request, self.rule, self.rows_of = raw, request, rule, rows_of

    def repeats(self, keys: Array, weights: Array | None, direction_bits: int) -> tuple[Array, Array | None]:
        if (keys[1:] > keys[:-1]).all():
            return keys, weights
        if weights is None:
            keys = np.sort(keys)
        else:
            order = np.argsort(keys)
            keys, weights = keys[order], weights[order]
        starts = _run_starts(keys)
        if len(starts) == len(keys):
            return keys, weights
        self.request.tally("Duplicate or reversed edges merged", len(keys) - len(starts))
        if weights is None and self.rule != "sum":
            return keys[starts], None
        weights = np.ones(len(keys)) if weights is None else weights
        return keys[starts], self._combine(keys[starts] >> direction_bits, weights, starts, "is listed again")

    def arcs(self, pairs: Array, backward: Array, weights: Array | None) -> tuple[Array, Array]:
        keys, weights = self.repeats(2 * pairs + backward, weights, 1)
        starts = _run_starts(keys >> 1)
        both_ways = np.zeros((len(starts), 2))
        pair = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(keys)))
        both_ways[pair, keys & 1] = 1 if weights is None else weights
        if self.rule:
            unequal = np.count_nonzero(both_ways[:, 0] != both_ways[:, 1])
            self.request.tally(f'Pairs whose two directions differ, combined by the rule "{self.rule}"', unequal)
        pairs = keys[starts] >> 1
        return pairs, self._combine(pairs, both_ways.ravel(), 2 * np.arange(len(starts)), "is asymmetric")

    @np.errstate(over="ignore", invalid="ignore")
    def _combine(self, pairs: Array, weights: Array, starts: Array, trouble: str) -> Array:
        lengths = np.diff(starts, append=len(weights))
        if self.rule in ("sum", "mean"):
            totals = np.add.reduceat(weights, starts)
            if not np.isfinite(totals).all():
                row = self.rows_of(pairs[np.isfinite(totals).argmin()])[0]
                raise self.request.error(f"{self.raw.where(row)}: the sum of this pair's weights overflows; rescale")
            return totals if self.rule == "sum" else totals / lengths
        if self.rule:
            size = (np.maximum if self.rule == "either" else np.minimum).reduceat(np.abs(weights), starts)
            return np.where(np.logical_or.reduceat(weights == np.repeat(size, lengths), starts), size, -size)
        least, most = np.minimum.reduceat(weights, starts), np.maximum.reduceat(weights, starts)
        tolerance = _SINGLE_TOLERANCE if _is_single(self.raw) else TOLERANCE
        clash = most - least > tolerance * np.maximum(most, -least)
        if clash.any():
            first = clash.argmax()
            rows = self.rows_of(pairs[first])
            other = f"see {self.raw.where(rows[-1])}" if len(rows) > 1 else "the other direction is absent"
            raise self.request.error(
                f"{self.raw.where(rows[0])}: this pair {trouble}, with the conflicting weights {most[first]:.12g} and "
                f"{least[first]:.12g} ({other}); {_CHOOSE}" + (f"; or {_ONE_HALF}" * (self.raw.kind == "directed"))
            )
        self.request.tally(f"Pairs whose weights differ by rounding (under {tolerance:g})", (most > least).sum())
        return least + (most - least) / 2
