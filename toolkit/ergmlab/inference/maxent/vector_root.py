"""The root of sum h exp(-lambda . h) for integer rows h whose hull has 0 in its interior, enclosed in balls.

Newton's method starts from the root in floats, and minimises the convex sum of the weights exp(-lambda . h). The
gradient and the Hessian are moments of the weights, all found by one product with a fixed integer matrix. The sum's
Hessian changes slowly, so a small Newton decrement proves that the root is near, and gives the radii of the balls.
"""

from __future__ import annotations

from collections import Counter
from fractions import Fraction

import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat, fmpz_mat

from ergmlab._base.arrays import ExactValues, Floats
from ergmlab._base.precision import working_precision
from ergmlab._numerics.hull import exact_product
from ergmlab.inference.maxent.vector_batch import batch_roots


def orthonormal(rows: ExactValues) -> tuple[Floats, ExactValues]:
    """Return independent integer columns as orthonormal floats, and the matrix of Fractions that maps them there.

    They are made orthogonal before they are rounded, so nearly collinear columns lose nothing.
    """
    k = rows.shape[1]
    gram = exact_product(rows.T, rows)
    mixing = np.zeros((k, k), dtype=object)
    for j in range(k):
        # The last row of the inverse Gram matrix makes column j orthogonal to those before it.
        whole, _ = fmpq_mat(gram[: j + 1, : j + 1].tolist()).inv().numer_denom()
        mixing[: j + 1, j] = [int(x) for x in whole.tolist()[j]]
    columns = exact_product(rows, mixing)
    largest = np.abs(columns).max(axis=0)
    scaled = (columns / largest).astype(float)
    lengths = np.linalg.norm(scaled, axis=0)
    return scaled / lengths, mixing / [Fraction(x) * y for x, y in zip(lengths, largest.tolist(), strict=True)]


class VectorRoot:
    """Newton's method in ball arithmetic. Each call of `enclose` goes on from where the last one stopped."""

    def __init__(self, rows: ExactValues) -> None:
        self.k = rows.shape[1]
        tally = Counter(map(tuple, rows.tolist()))
        distinct = np.array(list(tally), dtype=object)
        self.rows = arb_mat(fmpz_mat(distinct.tolist()))
        self.copies = arb_mat([[times] for times in tally.values()])

        # The products of pairs among (1, h_1, ..., h_k). Weighted, they sum to the function, its gradient and Hessian.
        factors = np.column_stack([np.ones(len(distinct), dtype=object), distinct])
        self.pairs = np.triu_indices(self.k + 1)
        products = factors[:, self.pairs[0]] * factors[:, self.pairs[1]] * np.array([*tally.values()])[:, None]
        self.products = arb_mat(fmpz_mat(products.tolist()))
        self.has_mean_zero = not products[:, 1 : self.k + 1].sum(axis=0).any()

        self.largest = np.abs(distinct).max(axis=0)
        # Extra bits for what inverting the Hessian of nearly collinear integer columns can cancel.
        self.headroom = 32 + 4 * sum(x.bit_length() for x in self.largest)
        unit, mixing = orthonormal(rows)
        start = mixing @ [Fraction(x) for x in np.nan_to_num(batch_roots(unit[None])[0])]
        with working_precision(self.headroom + 64):
            self.estimate = arb_mat([[arb(x.numerator) / x.denominator] for x in start]).mid()

    def enclose(self) -> list[arb]:
        """Enclose the root, so that no exponent is off by more than the current precision. NaN asks for more of it."""
        if self.has_mean_zero:
            return [arb(0)] * self.k
        tolerance = arb(2) ** -ctx.prec
        with working_precision(ctx.prec + self.headroom):
            for _ in range(200 + 2 * self.headroom):
                moments = np.empty((self.k + 1, self.k + 1), dtype=object)
                moments[self.pairs] = moments.T[self.pairs] = (self._weights(self.estimate) * self.products).entries()
                inverse = arb_mat(moments[1:, 1:].tolist()).inv(nonstop=True)
                gradient = arb_mat(moments[1:, :1].tolist())
                step = inverse * gradient
                decrement = (gradient.transpose() * step)[0, 0].abs_upper().sqrt()
                # Along a move of length t in the Hessian's norm, the Hessian shrinks by at most exp(-R t), where R
                # bounds the rows in the dual norm. So the root is within 2 decrement once R decrement < 1/2.
                radii = [2 * decrement * inverse[j, j].sqrt() for j in range(self.k)]
                exponent_error: arb = np.dot(radii, self.largest)  # the most by which an exponent can be off
                if exponent_error < tolerance:
                    return [self.estimate[j, 0] + arb(0, radius.upper()) for j, radius in enumerate(radii)]
                step_error = np.dot([x.rad() for x in step.entries()], self.largest)
                if not (
                    exponent_error.is_finite() and 16 * step_error < exponent_error.upper()
                ):  # rounding swamps the step
                    break
                length = 1 if exponent_error < 1 else self._step_length(step.mid(), moments[0, 0])
                if not length:
                    break
                self.estimate = (self.estimate + step.mid() * length).mid()
        return [arb.nan()] * self.k

    def _weights(self, lam: arb_mat) -> arb_mat:
        return arb_mat([[(-x).exp() for x in (self.rows * lam).entries()]])

    def _step_length(self, step: arb_mat, current: arb) -> arb | int:
        """Return a power of 2 at which the sum of the weights falls, and is least among its neighbours; or else 0."""

        def total(power: int) -> arb:
            return (self._weights(self.estimate + step * arb(2) ** power) * self.copies)[0, 0]

        power = 0
        best = total(power)
        while not best < current:
            if power < -ctx.prec:
                return 0
            power -= 1
            best = total(power)
        way = -1 if power else 1  # go on halving a step that was too long, and else try doubling it
        while (further := total(power + way)) < best:
            power += way
            best = further
        return arb(2) ** power
