"""The root of sum h exp(-lambda . h) for integer rows h whose hull has 0 in its interior, enclosed in balls."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from ergmlab._base.arrays import Floats
from ergmlab._base.precision import working_precision
from ergmlab._numerics.hull import exact_product
from ergmlab.inference.maxent.vector_batch import batch_roots


def orthonormal(rows: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    """Return independent integer columns as orthonormal floats, and the matrix of Fractions that maps them there.

    They are made orthogonal before they are rounded, so nearly collinear columns lose nothing.
    """
    gram, k = exact_product(rows.T, rows), rows.shape[1]
    mixing = np.zeros((k, k), dtype=object)
    for j in range(k):
        whole, _ = fmpq_mat(gram[: j + 1, : j + 1].tolist()).inv().numer_denom()
        mixing[: j + 1, j] = [int(x) for x in whole.tolist()[j]]
    columns = exact_product(rows, mixing)
    largest = np.abs(columns).max(axis=0)
    scaled = (columns / largest).astype(float)
    lengths = np.linalg.norm(scaled, axis=0)
    return scaled / lengths, mixing / [Fraction(x) * y for x, y in zip(lengths, largest.tolist(), strict=True)]


class VectorRoot:
    """Newton's method in ball arithmetic. Each call of `enclose` goes on from where the last one stopped."""

    def __init__(self, rows: NDArray[Any]) -> None:
        tally = Counter(map(tuple, rows.tolist()))
        distinct, self.k = np.array(list(tally), dtype=object), rows.shape[1]
        terms = np.column_stack([np.ones(len(distinct), dtype=object), distinct])
        self.pairs = np.triu_indices(self.k + 1)
        products = terms[:, self.pairs[0]] * terms[:, self.pairs[1]] * np.array([*tally.values()])[:, None]
        self.rows, self.products = arb_mat(fmpz_mat(distinct.tolist())), arb_mat(fmpz_mat(products.tolist()))
        self.copies = arb_mat([[times] for times in tally.values()])
        self.reach = np.abs(distinct).max(axis=0)
        self.balanced = not products[:, 1 : self.k + 1].sum(axis=0).any()
        self.headroom = 32 + 4 * sum(x.bit_length() for x in self.reach)
        unit, mixing = orthonormal(rows)
        start = mixing @ [Fraction(x) for x in np.nan_to_num(batch_roots(unit[None])[0])]
        with working_precision(self.headroom + 64):
            self.lam = arb_mat([[arb(x.numerator) / x.denominator] for x in start]).mid()

    def enclose(self) -> list[arb]:
        """Enclose the root, so that no exponent is off by more than the current precision. NaN asks for more of it."""
        if self.balanced:
            return [arb(0)] * self.k
        tolerance = arb(2) ** -ctx.prec
        with working_precision(ctx.prec + self.headroom):
            for _ in range(200 + 2 * self.headroom):
                moments = np.empty((self.k + 1, self.k + 1), dtype=object)
                moments[self.pairs] = moments.T[self.pairs] = (self._weights(self.lam) * self.products).entries()
                inverse = arb_mat(moments[1:, 1:].tolist()).inv(nonstop=True)
                gradient = arb_mat(moments[1:, :1].tolist())
                step = inverse * gradient
                decrement = (gradient.transpose() * step)[0, 0].abs_upper().sqrt()
                # Along a move of length t in the Hessian's norm, the Hessian shrinks by at most exp(-R t), where R
                # bounds the rows in the dual norm. So the root is within 2 decrement once R decrement < 1/2.
                radii = [2 * decrement * inverse[j, j].sqrt() for j in range(self.k)]
                drift: arb = np.dot(radii, self.reach)
                if drift < tolerance:
                    return [self.lam[j, 0] + arb(0, radius.upper()) for j, radius in enumerate(radii)]
                blur = np.dot([x.rad() for x in step.entries()], self.reach)
                if not (drift.is_finite() and 16 * blur < drift.upper()):
                    break
                length = 1 if drift < 1 else self._step_length(step.mid(), moments[0, 0])
                if not length:
                    break
                self.lam = (self.lam + step.mid() * length).mid()
        return [arb.nan()] * self.k

    def _weights(self, lam: arb_mat) -> arb_mat:
        return arb_mat([[(-x).exp() for x in (self.rows * lam).entries()]])

    def _step_length(self, step: arb_mat, current: arb) -> Any:
        """Return a power of 2 at which the sum of the weights falls, and is least among its neighbours; or else 0."""

        def total(power: int) -> arb:
            return (self._weights(self.lam + step * arb(2) ** power) * self.copies)[0, 0]

        power, best = 0, total(0)
        while not best < current:
            if power < -ctx.prec:
                return 0
            power -= 1
            best = total(power)
        way = -1 if power else 1
        while (further := total(power + way)) < best:
            power, best = power + way, further
        return arb(2) ** power
