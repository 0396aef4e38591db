"""A scan of the domain in floats, for the points at which a claim is most likely to fail.

A score, such as the margin of an inequality, is computed at 2**17 points spread evenly, and at a quarter as many
that crowd towards the ends of the ranges. A random local search then goes downhill from the lowest, and from the
zeros and extremes of the expressions inside the formulas, where narrow peaks lie. Each range is the image of a whole
line of logits, so a step means the same beside an end as in the middle. The seed is fixed, and a scan only proposes
points: the caller confirms them in balls.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice

import numpy as np
import sympy
from sympy.core.relational import Relational

from ergmlab._base.arrays import Floats
from ergmlab.checking.domain import Axis, Domain, Point
from ergmlab.checking.evaluation.floats import Columns, in_floats

Score = Callable[[Columns], Floats]

SCAN_POINTS = 1 << 17
_LARGEST_LOGIT = 27.0
"""This comes within 2e-12 of a finite end, which floats still resolve."""
_BANDS = 12
_STARTS = 12
_ROUNDS = 36
_STEPS_PER_ROUND = 24
_GUIDES = 4
_SHAPES = (np.abs, np.positive, np.negative)
"""These are least where an expression is 0, least and greatest."""
_GUIDE_POINTS = 2048


class Scan:
    """One set of points of a domain, on which several scores can be tried. Its methods may raise `NotInFloats`."""

    def __init__(self, domain: Domain, size: int = SCAN_POINTS) -> None:
        self._domain = domain
        self._rng = np.random.default_rng(0)
        shares = self._rng.random((len(domain.axes), size))
        shares[0] = (np.arange(size) + shares[0]) / size  # One point in each cell leaves no gap along the first axis.
        crowded = self._rng.random((len(domain.axes), size // 4))
        # Logits five times as large reach the ends. Half of the coordinates stay, so that faces get points too.
        stretch = self._rng.choice([1.0, 5.0], crowded.shape)
        self._logits = np.hstack([_logit(shares), _logit(crowded) * stretch]).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
        self.size = self._logits.shape[1]
        self.columns = self._columns(self._logits)

    def points(self) -> Iterator[Point]:
        """Yield the points in random order, for sides that must be evaluated one point at a time."""
        return self._exact(self._logits[:, self._rng.permutation(self.size)])

    def negative(self, scores: Floats) -> list[Point]:
        """Return the lowest point with a negative score in each band of distance from the middle of the domain.

        Rounding makes false alarms near the ends, and by bands they cannot crowd out a true one further in.
        """
        scores = np.broadcast_to(scores, self.size)
        found = np.flatnonzero(scores < 0)
        by_distance = found[np.argsort(np.abs(self._logits[:, found]).max(axis=0))]
        lowest = [band[np.argmin(scores[band])] for band in np.array_split(by_distance, _BANDS) if band.size]
        return list(self._exact(self._logits[:, lowest]))

    def minima(self, score: Score, scores: Floats, guides: Floats | None = None) -> list[tuple[float, Point]]:
        """Return local minima of `score` with their values, the lowest first. `scores` holds it at every point."""
        starts = self._starts(np.broadcast_to(scores, self.size))
        logits, values = self._descend(score, starts if guides is None else np.hstack([starts, guides]))
        order = [k for k in np.argsort(values) if values[k] < np.inf]
        return [(float(values[k]), point) for k in order for point in self._exact(logits[:, [k]])]

    def guides(self, formulas: Sequence[sympy.Expr]) -> Floats:
        """Return the logits of points at which an expression inside the formulas is 0, least or greatest."""
        sample = self._logits[:, self._rng.integers(self.size, size=_GUIDE_POINTS)]
        found = [sample[:, :0]]
        for inner in islice(_inner_expressions(formulas), _GUIDES):
            starts = [sample[:, np.argsort(self._scored(_shaped(inner, [shape]), sample))[:2]] for shape in _SHAPES]
            found.append(self._descend(_shaped(inner, _SHAPES), np.hstack(starts))[0])
        return np.hstack(found)

    def _starts(self, scores: Floats) -> Floats:
        """Take the lowest points of all, and the lowest of small random samples, which lie in other valleys."""
        scores = np.nan_to_num(scores, nan=np.inf)
        lowest = np.argpartition(scores, _STARTS)[:_STARTS]
        samples = self._rng.integers(scores.size, size=(_STARTS, 128))
        return self._logits[:, [*lowest, *samples[np.arange(_STARTS), scores[samples].argmin(axis=1)]]]

    def _descend(self, score: Score, logits: Floats) -> tuple[Floats, Floats]:
        """Try random steps from each point and keep the best. The steps follow the length of the last that gained."""
        n_axes, n_points = logits.shape
        each = np.arange(n_points)
        values = self._scored(score, logits)
        reach = np.full(n_points, 0.5)
        for _ in range(_ROUNDS):
            lengths = reach[:, None] * 10 ** self._rng.uniform(-1, 0.5, (n_points, _STEPS_PER_ROUND))
            steps = lengths * self._rng.standard_normal((n_axes, *lengths.shape))
            tried = (logits[:, :, None] + steps).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
            tried_values = self._scored(score, tried.reshape(n_axes, -1)).reshape(lengths.shape)
            best = tried_values.argmin(axis=1)
            gains = tried_values[each, best] < values
            logits = np.where(gains, tried[:, each, best], logits)
            values = np.where(gains, tried_values[each, best], values)
            reach = np.where(gains, lengths[each, best], reach / 5)
        return logits, values

    def _scored(self, score: Score, logits: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = np.broadcast_to(score(self._columns(logits)), logits.shape[1])
        return np.where(np.isnan(values), np.inf, values)

    def _columns(self, logits: Floats) -> dict[sympy.Symbol, Floats]:
        columns: dict[sympy.Symbol, Floats] = {}
        with np.errstate(all="ignore"):
            for axis, row in zip(self._domain.axes, logits, strict=True):
                columns[axis.symbol] = _along(axis, row, columns)
        return columns

    def _exact(self, logits: Floats) -> Iterator[Point]:
        """Yield the points with these logits as exact numbers, leaving out any that rounding put outside the domain."""
        columns = self._columns(logits)
        for k in range(logits.shape[1]):
            if not all(np.isfinite(column[k]) for column in columns.values()):
                continue
            point: Point = {}
            for axis in self._domain.axes:
                value = float(columns[axis.symbol][k])
                if axis.values is None:
                    point[axis.symbol] = sympy.Integer(value) if axis.integer else sympy.Rational(repr(value))
                else:
                    listed = [option.xreplace(point) for option in axis.values]
                    point[axis.symbol] = listed[np.argmin([abs(float(option) - value) for option in listed])]
            if self._domain.holds(point):
                yield point


def _logit(shares: Floats) -> Floats:
    return np.log(shares / (1 - shares))


def _shaped(formula: sympy.Expr, shapes: Sequence[np.ufunc]) -> Score:
    """Score equal runs of the points by each shape of a formula in turn, so that one descent serves them all."""

    def score(columns: Columns) -> Floats:
        runs = in_floats(formula, columns).reshape(len(shapes), -1)
        return np.concatenate([shape(run) for shape, run in zip(shapes, runs, strict=True)])

    return score


def _along(axis: Axis, logits: Floats, earlier: Columns) -> Floats:
    """Map logits onto a range, whose ends may depend on the earlier symbols. An empty range gives NaN."""
    shares = 1 / (1 + np.exp(-logits))
    if axis.values is not None:
        options = np.array([np.broadcast_to(in_floats(value, earlier), logits.shape) for value in axis.values])
        return options[(shares * len(options)).astype(int), np.arange(logits.size)]
    low = np.maximum(in_floats(axis.low, earlier), 0 if axis.symbol.is_nonnegative else -np.inf)
    high = np.minimum(in_floats(axis.high, earlier), 0 if axis.symbol.is_nonpositive else np.inf)
    # Half of an endless range's points lie within 1 of its start, or within 30 if they are integers.
    scale = 30 if axis.integer else 1
    if axis.integer:
        low, high = np.ceil(low), np.floor(high) + 1
    if np.isfinite(low).any() and np.isfinite(high).any():
        values = np.where(low <= high, low + (high - low) * shares, np.nan)
    elif np.isfinite(low).any():
        values = low + scale * np.exp(1.5 * logits)
    elif np.isfinite(high).any():
        values = high - scale * np.exp(1.5 * logits)
    else:
        values = scale * np.sinh(1.5 * logits)
    return np.floor(values) if axis.integer else values


def _inner_expressions(formulas: Sequence[sympy.Expr]) -> Iterator[sympy.Expr]:
    """Yield the expressions whose zeros and extremes can make a narrow feature: the most intricate first."""
    together = sympy.Tuple(*formulas)
    found = set()
    for node in sympy.preorder_traversal(together):
        if isinstance(node, Relational | sympy.Max | sympy.Min):
            found |= {left - right for left, right in combinations(node.args, 2)}
        elif isinstance(node, sympy.exp | sympy.Abs | sympy.sign | sympy.Heaviside | sympy.sech):
            found.add(node.args[0])
        elif node.is_Pow and node.exp.is_negative:
            found.add(node.base)
    usable = [inner for inner in found if inner.has(sympy.Add) and set() < inner.free_symbols <= together.free_symbols]
    return reversed(list(sympy.ordered(usable)))
