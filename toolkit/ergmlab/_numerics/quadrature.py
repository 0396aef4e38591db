"""Integrals of a density times exp(theta x), to any precision, wherever the tilt puts the mass.

Each piece between breakpoints is mapped to a line by a double exponential, which tames singular ends and long tails. The
trapezoid rule on that line is refined only where the tilted density counts or has a local maximum, so it finds and follows
a sharp peak. The radii of the results are estimates, from the last halving of the step.
"""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import arb, ctx

from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab._numerics.breakpoints import breakpoints
from ergmlab._numerics.formulas import ball_function
from ergmlab._numerics.series import magnitude, power_sums, undefined
from ergmlab._numerics.taylor_table import Floats
from ergmlab.errors import ConvergenceError, InputError

_REACH = 11  # of the mapped variable: about exp(-60000) from a finite end
_MAX_LEVEL = 4000
_NODES_PER_BIT = 150
_MAX_KEPT_NODES = 200_000
_SUBCELLS = 64
_NOTHING = arb(-1) * arb(2) ** 100_000  # stands for the log of a zero weight


class _Node(NamedTuple):
    x: arb
    log_weight: arb
    log_stretch: float


_Key = tuple[int, int]
"""A piece, and a multiple of the step."""


class _Rule(NamedTuple):
    """The nodes that count at one level, each with its tilted log weight less that of the heaviest."""

    level: int
    nodes: dict[_Key, tuple[_Node, arb]]
    heaviest: _Node


class TiltedIntegral:
    """The integrals of a nonnegative formula in x, times powers and exponentials, between two exact or infinite ends."""

    def __init__(self, density: sympy.Expr, x: sympy.Symbol, low: Any, high: Any) -> None:
        self._density = ball_function(density, (x,))
        cuts = breakpoints(density, x, low, high) or ([0] if (low, high) == (-math.inf, math.inf) else [])
        self._pieces = list(pairwise([low, *cuts, high]))
        self._nodes: dict[tuple[int, int, int, int], _Node] = {}
        self._totals: dict[int, arb] = {}

    def sums(self, theta: arb, length: int) -> tuple[Fraction, list[arb]]:
        """Return a point a near the peak, and the integrals with (x - a)^k exp(theta (x - a)) for k below `length`."""
        _, anchor, sums = self._converge(theta, length)
        return anchor, sums[:length]

    def total(self) -> arb:
        if ctx.prec not in self._totals:
            self._totals[ctx.prec] = self.sums(arb(0), 1)[1][0]
        return self._totals[ctx.prec]

    def hull(self) -> tuple[Any, Any]:
        """Return the ends of the range, less the outer pieces on which the density vanishes."""
        with ctx.workprec(128):
            alive = [
                ends
                for piece, ends in enumerate(self._pieces)
                if any(self._node(piece, j, 1).log_weight is not _NOTHING for j in range(-6, 7))
            ]
        return alive[0][0], alive[-1][1]

    def _converge(self, theta: arb, length: int) -> tuple[_Rule, Fraction, list[arb]]:
        wanted = ctx.prec
        if len(self._nodes) > _MAX_KEPT_NODES:
            self._nodes.clear()
        with ctx.workprec(-(-(wanted + 24 + 2 * max(0, magnitude(theta))) // 128) * 128):
            keys = {(piece, j) for piece in range(len(self._pieces)) for j in range(-6, 7)}
            for level in range(1, _MAX_LEVEL):
                rule, seeds, is_resolved = self._rule(theta, level, keys, length - 1, wanted)
                if (rule.heaviest.log_weight + theta * rule.heaviest.x).rad() > 2**-10:
                    return rule, Fraction(0), undefined(length)
                if is_resolved and level > 2 and (sums := _sums_if_converged(rule, length, wanted)):
                    return rule, exact_value(rule.heaviest.x), sums
                keys = {(piece, 2 * j + shift) for piece, j in seeds for shift in range(-2, 3)}
                if len(keys) > _NODES_PER_BIT * (wanted + 4 * length):
                    break
        raise ConvergenceError(
            "the quadrature of this density does not converge: it oscillates, or has a kink or a singularity that was "
            "not found. Mark such points by writing the density as a sympy.Piecewise."
        )

    def _rule(self, theta: arb, level: int, keys: set[_Key], power: int, bits: int) -> tuple[_Rule, set[_Key], bool]:
        """Grow `keys` until all that counts is surrounded. Also return where to refine, and if the peak is resolved."""
        nodes = {key: self._node(*key, level) for key in keys}
        scores = {key: (node.log_weight + theta * node.x).mid() for key, node in nodes.items()}
        peak = max(scores, key=scores.__getitem__)
        heaviest, top = nodes[peak], scores[peak]
        if heaviest.log_weight is _NOTHING:
            raise InputError(
                "the density is 0 wherever it was evaluated, so it does not integrate to a positive number"
            )
        log_spacing, cutoff = heaviest.log_stretch - level * math.log(2), -(bits * math.log(2) + 12)

        def counts(key: _Key) -> bool:
            drop = float(scores[key] - top)
            if drop > cutoff or not power:
                return drop > cutoff
            distance = (nodes[key].x - heaviest.x).abs_upper()
            return drop + power * max(0.0, float(distance.log()) - log_spacing) > cutoff

        significant, seeds, waiting = set(), set(), list(keys)
        while waiting:
            key = piece, j = waiting.pop()
            sides = [side for side in ((piece, j - 1), (piece, j + 1)) if side in nodes]
            is_summit = all(scores[key] > scores[side] for side in sides)
            if counts(key):
                significant.add(key)
            elif not is_summit:
                continue
            seeds.add(key)
            for side in ((piece, j - 1), (piece, j + 1)):
                if side not in nodes:
                    nodes[side] = self._node(*side, level)
                    scores[side] = (nodes[side].log_weight + theta * nodes[side].x).mid()
                    waiting.append(side)
        is_resolved = all(
            scores[key] - scores[key[0], key[1] + shift] < 2
            for key in seeds
            for shift in (-1, 1)
            if key == peak
            or (key not in significant and scores[key] >= max(scores[key[0], key[1] + s] for s in (-1, 1)))
        ) and all(scores[key] <= top for key in seeds)
        base = heaviest.log_weight.mid()
        kept = {
            key: (nodes[key], nodes[key].log_weight - base + theta * (nodes[key].x - heaviest.x.mid()))
            for key in significant
        }
        return _Rule(level, kept, heaviest), seeds, is_resolved

    def _node(self, piece: int, j: int, level: int) -> _Node:
        halvings = min(level, (j & -j).bit_length() - 1) if j else level
        key = piece, j >> halvings, level - halvings, ctx.prec
        if key not in self._nodes:
            self._nodes[key] = self._new_node(*self._pieces[piece], arb((j, -level)))
        return self._nodes[key]

    def _new_node(self, low: Any, high: Any, t: arb) -> _Node:
        if abs(t) > _REACH:
            raise InputError(
                f"the density does not integrate: it falls too slowly, or blows up, at {high if t > 0 else low}"
            )
        wanted, extra = ctx.prec, 32
        for _ in range(4):
            with ctx.workprec(wanted + extra):
                end, offset, stretch = _mapped(low, high, t)
                x = to_ball(end) + offset
                value = self._density(x)
                if value.is_zero() or (value.is_finite() and value.rel_accuracy_bits() >= wanted):
                    break
            extra = 2 * extra + wanted + 3 * abs(magnitude(offset))
        if not value.is_finite() or value < 0:
            fault = "negative" if value < 0 else "not a finite real number"
            raise InputError(f"a density must be real and nonnegative, but this one is {fault} at {float(x):.6g}")
        return _Node(x, (value * stretch).log() if value > 0 else _NOTHING, float(stretch.log()))

    def draw(self, theta: float, size: int, rng: np.random.Generator) -> Floats:
        """Draw from the tilted density by inverting its distribution function, which is interpolated between nodes."""
        from scipy.interpolate import CubicSpline

        for precision in (64, 512, 4096):
            with ctx.workprec(precision):
                rule, _, sums = self._converge(arb(theta), 1)
            if sums[0].is_finite():
                break
        pieces, starts, cell_masses = [], [], []
        step = 2.0**-rule.level
        for (piece, _), run in groupby(enumerate(sorted(rule.nodes)), lambda item: (item[1][0], item[1][1] - item[0])):
            keys = [key for _, key in run]
            if len(keys) > 1:
                cells = np.arange((len(keys) - 1) * _SUBCELLS) / _SUBCELLS
                spline = CubicSpline(range(len(keys)), [math.exp(float(rule.nodes[key][1])) for key in keys])
                cell_masses.append(np.maximum(spline(cells + 0.5 / _SUBCELLS), 0))
                starts.append(keys[0][1] / 2**rule.level + step * cells)
                pieces.append(np.full(len(cells), piece))
        masses = np.concatenate(cell_masses)
        chosen = rng.choice(len(masses), size, p=masses / masses.sum())
        t = np.concatenate(starts)[chosen] + step / _SUBCELLS * rng.random(size)
        low, high = np.array(self._pieces, dtype=float)[np.concatenate(pieces)[chosen]].T
        with np.errstate(all="ignore"):
            growth = np.exp(np.sinh(t))
            finite = np.where(t < 0, low + (high - low) / (1 + growth**-2), high - (high - low) / (1 + growth**2))
            return np.where(np.isinf(high), low + growth, np.where(np.isinf(low), high - 1 / growth, finite))


def _mapped(low: Any, high: Any, t: arb) -> tuple[Any, arb, arb]:
    """Return the point of a piece that t stands for, as an end and the offset from it, and dx/dt."""
    sinh, cosh = t.sinh_cosh()
    if high == math.inf:
        return low, sinh.exp(), sinh.exp() * cosh
    if low == -math.inf:
        return high, -(-sinh).exp(), (-sinh).exp() * cosh
    share = 1 / (1 + (2 * abs(sinh)).exp())
    gap = to_ball(high - low) * share
    return (low, gap, 2 * gap * (1 - share) * cosh) if t < 0 else (high, -gap, 2 * gap * (1 - share) * cosh)


def _sums_if_converged(rule: _Rule, length: int, bits: int) -> list[arb] | None:
    """Compare the sums over even and odd nodes. A halving of the step nearly squares their relative difference."""
    anchor, halves = rule.heaviest.x.mid(), []
    for parity in (0, 1):
        chosen = [entry for (_, j), entry in rule.nodes.items() if j % 2 == parity]
        weights, offsets = [score.exp() for _, score in chosen], [node.x - anchor for node, _ in chosen]
        halves.append(power_sums(weights, offsets, length))
    sums = [even + odd for even, odd in zip(*halves, strict=True)]
    # An odd moment may vanish, so it is judged on the scale of the even ones.
    spread = (
        (sums[2] / sums[0]).sqrt() if length > 2 else arb(rule.heaviest.log_stretch - rule.level * math.log(2)).exp()
    )
    scales = [abs(total) + (sums[k - 1] * spread if k % 2 else 0) for k, total in enumerate(sums)]
    allowed = arb(2) ** -(7 * bits // 10)
    if not all(abs((even - odd).mid()) < scale * allowed for even, odd, scale in zip(*halves, scales, strict=True)):
        return None
    factor = rule.heaviest.log_weight.mid().exp() * arb(2) ** -rule.level
    return [
        (total + arb(0, (scale * arb(2) ** -bits).upper())) * factor for total, scale in zip(sums, scales, strict=True)
    ]
