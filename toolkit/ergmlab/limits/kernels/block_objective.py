"""T - I on step kernels with a given number of blocks, as a function of the cells' tilts and the blocks' sizes.

A state lists the tilts of the cells on and above the diagonal, and then the logarithms of the sizes, up to a constant.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab._numerics.balls import to_ball
from ergmlab.graphs.motifs import Motif
from ergmlab.limits.scalar.problem import motif_coefficients
from ergmlab.models.ergm import ERGM

_TINY = 1e-150  # stands for 0 where a logarithm is taken
_NEGLIGIBLE_TILT = 1e-12  # in units of one over the base's standard deviation


@lru_cache(maxsize=256)
def monomials(motif: Motif, blocks: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Expand t(H, k) in the cells' values and the blocks' sizes. Return rows of exponents, and their multiplicities."""
    rows, columns = np.triu_indices(blocks)
    cell = np.zeros((blocks, blocks), dtype=np.intp)
    cell[rows, columns] = cell[columns, rows] = range(len(rows))
    maps = np.indices((blocks,) * motif.n_vertices).reshape(motif.n_vertices, -1)
    powers = np.zeros((maps.shape[1], len(rows) + blocks), dtype=np.uint8)
    for variable in (*(cell[maps[i], maps[j]] for i, j in motif.edges), *(len(rows) + maps)):
        powers[np.arange(len(powers)), variable] += 1
    _, firsts, counts = np.unique(powers.view(f"V{powers.shape[1]}").ravel(), return_index=True, return_counts=True)
    return powers[firsts].astype(np.int64), counts


class BlockObjective:
    """Evaluates batches of states in floats, and one state in balls.

    The drift of a state is zero where it is stationary, and points uphill: for a cell it is the tilt that T puts on
    the cell less the tilt that it has, and for a block it is the gain from moving a little of every block into it.
    """

    def __init__(self, model: ERGM, blocks: int) -> None:
        self.law = model.measure
        self.blocks = blocks
        low, high = map(float, self.law.cgf_domain)
        self.central_tilt = 0 if low < 0 < high else (max(low, -2) + min(high, 2)) / 2
        self.tilt_unit = 1 / math.sqrt(self.law.cgf(self.central_tilt, derivative=2))  # moves the mean by one s.d.
        self.rows, self.columns = np.triu_indices(blocks)
        self.n_cells = len(self.rows)
        coefficients = motif_coefficients(model).items()
        self._terms = [(beta, *monomials(motif, blocks)) for motif, beta in coefficients if beta != 0]
        self._powers = np.concatenate([powers for _, powers, _ in self._terms]).astype(float)
        self._coefficients = np.concatenate([float(to_ball(beta)) * counts for beta, _, counts in self._terms])
        self._copies = np.where(self.rows == self.columns, 1, 2)
        self._ends = np.eye(blocks, dtype=int)[self.rows] + np.eye(blocks, dtype=int)[self.columns]

    @property
    def n_monomials(self) -> int:
        return len(self._powers)

    def evaluate(self, states: Floats) -> tuple[Floats, Floats]:
        """Return the value and the drift of each state. The value is -inf if it cannot be computed."""
        theta = states[:, : self.n_cells]
        logs = states[:, self.n_cells :]
        # A tilt that dies away would have the base's cgf tabulated anew at every power of 2 that it passes.
        theta = np.where(np.abs(theta) < _NEGLIGIBLE_TILT * self.tilt_unit, 0.0, theta)
        with np.errstate(all="ignore"):
            sizes = np.exp(logs - logs.max(axis=1, keepdims=True)) + _TINY
            sizes /= sizes.sum(axis=1, keepdims=True)
            u = self.law.cgf(theta, derivative=1)
            u = np.where(np.abs(u) < _TINY, _TINY, u)
            terms = np.exp(np.log(np.abs(np.hstack([u, sizes]))) @ self._powers.T) * self._coefficients
            if (u < 0).any():
                terms *= 1 - 2 * (((u < 0) @ self._powers[:, : self.n_cells].T).astype(np.int64) & 1)
            cgf = self.law.cgf(theta) + math.log(self.law.total_mass)
            values, drifts = self._assemble(theta, sizes, u, cgf, terms.sum(axis=1), terms @ self._powers)
        return np.where(np.isfinite(values) & np.isfinite(drifts).all(axis=1), values, -np.inf), drifts

    def enclose(self, state: Sequence[arb]) -> tuple[arb, list[arb], list[arb], list[arb]]:
        """Enclose the value, the drift, the cells' values and the sizes. h(u) is theta u - cgf(theta), exactly."""
        theta, lengths = state[: self.n_cells], [log.exp() for log in state[self.n_cells :]]
        sizes = [length / sum(lengths) for length in lengths]
        cgf, u = zip(*(self.law.cgf_balls(tilt, 1) for tilt in theta), strict=True)
        variables = [*u, *sizes]
        total, weighted = arb(0), [arb(0)] * len(variables)
        for beta, powers, counts in self._terms:
            coefficient = to_ball(beta)
            for row, count in zip(powers.tolist(), counts.tolist(), strict=True):
                factors = [index for index, power in enumerate(row) for _ in range(power)]
                term = math.prod((variables[index] for index in factors), start=coefficient * count)
                total += term
                for index in factors:
                    weighted[index] += term
        cgfs = [value + arb(self.law.total_mass).log() for value in cgf]
        batch = (np.array([part], dtype=object) for part in (theta, sizes, u, cgfs, total, weighted))
        values, drifts = self._assemble(*batch)
        return values[0], list(drifts[0]), list(u), sizes

    def _assemble(self, theta: Any, sizes: Any, u: Any, cgf: Any, total: Any, weighted: Any) -> tuple[Any, Any]:
        """`total` is T, and `weighted` holds each variable times the derivative of T in it."""
        areas = sizes[:, self.rows] * sizes[:, self.columns] * self._copies
        costs = areas * (theta * u - cgf) / 2
        gains = weighted[:, self.n_cells :] - costs @ self._ends
        tilts = 2 * weighted[:, : self.n_cells] / (areas * u) - theta
        return total - costs.sum(axis=1), np.hstack([tilts, gains / sizes - gains.sum(axis=1, keepdims=True)])
