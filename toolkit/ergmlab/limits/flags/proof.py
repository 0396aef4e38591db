"""The bound that a proof by flags gives, in exact and ball arithmetic. This is all that a certificate trusts.

To the objective we add terms whose means are never negative: squares of flags, multiples of the constraints, and known
cases of Sidorenko's inequality. The entropy is replaced by a tangent that lies above it. The sum is linear in the law
of the graph that a kernel draws, so it is at most its largest coefficient. docs/proofs.md has the whole argument.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np
from flint import arb, fmpq, fmpq_mat
from scipy import sparse

from ergmlab._base.arrays import ExactValues
from ergmlab._base.precision import working_precision
from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import EDGE, Motif
from ergmlab.graphs.shapes import beats_edge_power
from ergmlab.limits.flags.polynomials import (
    Product,
    class_coefficients,
    collected,
    constraint_coefficients,
    to_flint,
    to_rational,
    vertices_needed,
)
from ergmlab.limits.flags.tables import contexts, flag_products
from ergmlab.limits.kernels.problem import DensityPolynomial, KernelProblem
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import sign_of

MAX_FLAG_VERTICES = 7
BITS = 96
"""The precision of every ball. It is fixed, so that checking a certificate repeats the sums that made it."""

Rows: TypeAlias = tuple[tuple[Fraction, ...], ...]


class InvalidProof(InputError):
    """A proof does not fit its problem, or one of its terms may be negative."""


@dataclass(frozen=True)
class SidorenkoTerm:
    """`weight` times the densities in `factors` times t(motif) - t(edge)^e, where the motif has e edges."""

    motif: Motif
    factors: Product
    weight: Fraction

    @property
    def terms(self) -> list[tuple[Product, Fraction]]:
        edges = (EDGE,) * self.motif.n_edges
        return [((self.motif, *self.factors), self.weight), ((*edges, *self.factors), -self.weight)]


@dataclass(frozen=True)
class FlagProof:
    """The rational numbers that make up a proof on graphs of `n_vertices` vertices, in the orders of `tables`.

    `squares` has a positive semidefinite matrix for each type, `multipliers` a row for each constraint, and `tilts` the
    slope of a tangent to the rate function for each context, or nothing if the problem has no entropy.
    """

    n_vertices: int
    squares: tuple[Rows, ...]
    multipliers: Rows = ()
    tilts: tuple[Fraction, ...] = ()
    sidorenko: tuple[SidorenkoTerm, ...] = ()


def flags_apply(problem: KernelProblem, n_vertices: int) -> bool:
    """Tell whether the base is bounded, with a rigorous cgf, and every product of densities fits on the vertices."""
    law = problem.law
    fits = max(map(vertices_needed, problem.polynomials)) <= n_vertices
    return fits and law.is_rigorous and not law.is_symbolic and law.is_bounded and not law.is_constant


def with_sidorenko(objective: DensityPolynomial, known: Sequence[SidorenkoTerm]) -> DensityPolynomial:
    """Return the objective plus these terms."""
    return collected([*objective.items(), *(term for lemma in known for term in lemma.terms)])


def proved_bound(problem: KernelProblem, proof: FlagProof) -> Fraction:
    """Return the upper bound that a proof gives on the problem's supremum, or raise `InvalidProof`."""
    size = proof.n_vertices
    law = problem.law
    _require(2 <= size <= MAX_FLAG_VERTICES, f"it must use graphs of 2 to {MAX_FLAG_VERTICES} vertices")
    for lemma in proof.sidorenko:
        is_known = beats_edge_power(lemma.motif, signed=False) and sign_of(law.support[0]) in (0, 1)
        _require(is_known and lemma.weight >= 0, f"Sidorenko's inequality does not give its term in {lemma.motif}")
    objective = with_sidorenko(problem.objective, proof.sidorenko)
    enlarged = KernelProblem(objective, law, problem.entropy, problem.constraints)
    _require(flags_apply(enlarged, size), f"flags on {size} vertices do not apply to its densities and its base")
    with working_precision(BITS):
        total = class_coefficients(objective, law, size)[0] + _squares(proof) + _constraints(problem, proof)
        if problem.entropy:
            total += _entropy_tangent(law, proof)
        return max(map(_upper_end, total))


def is_positive_semidefinite(rows: Rows) -> bool:
    """Decide it exactly: a symmetric matrix has no negative eigenvalue if det(x + M) has no negative coefficient."""
    matrix = fmpq_mat([[to_flint(entry) for entry in row] for row in rows])
    return matrix == matrix.transpose() and all(coefficient >= 0 for coefficient in (-matrix).charpoly().coeffs())


def _squares(proof: FlagProof) -> ExactValues | int:
    types = flag_products(proof.n_vertices)
    _require(len(proof.squares) == len(types), f"it needs {len(types)} matrices")
    total: ExactValues | int = 0
    for rows, products in zip(proof.squares, types, strict=True):
        _require({len(rows), *map(len, rows)} == {products.n_flags}, "a matrix has the wrong size")
        _require(is_positive_semidefinite(rows), "a matrix is not positive semidefinite")
        entries = [to_flint(entry) / math.factorial(proof.n_vertices) for row in rows for entry in row]
        total = total + _times(products.counts, entries)
    return total


def _constraints(problem: KernelProblem, proof: FlagProof) -> ExactValues | int:
    _require(len(proof.multipliers) == len(problem.constraints), "it needs multipliers for each constraint")
    total: ExactValues | int = 0
    for constraint, multipliers in zip(problem.constraints, proof.multipliers, strict=True):
        rows = constraint_coefficients(constraint, problem.law, proof.n_vertices)
        _require(len(multipliers) == len(rows), f"a constraint needs {len(rows)} multipliers")
        _require(constraint.relation == "==" or min(multipliers) >= 0, "an inequality has a negative multiplier")
        total = total + np.array([to_flint(multiplier) for multiplier in multipliers]) @ rows
    return total


def _entropy_tangent(law: Measure, proof: FlagProof) -> ExactValues:
    """Bound -I by half the mean of cgf(theta) - theta Y, for a pair of weight Y whose context has the tilt theta."""
    by_weight = contexts(proof.n_vertices)
    _require(len(proof.tilts) == by_weight[0].shape[0], f"it needs {by_weight[0].shape[0]} tilts")
    tilts = np.array([to_ball(tilt) for tilt in proof.tilts])
    cgfs = np.array([law.cgf_balls(tilt, 0)[0] for tilt in tilts]) + arb(law.total_mass).log()
    low, high = (
        _times(counts.T.tocoo(), cgfs - tilts * to_flint(weight))
        for counts, weight in zip(by_weight, law.support, strict=True)
    )
    return (low + high) / (2 * math.comb(proof.n_vertices, 2))


def _times(counts: sparse.coo_array, vector: Sequence[fmpq | arb] | ExactValues) -> ExactValues:
    """Multiply flint's numbers by a sparse matrix of integers, which SciPy cannot do."""
    total = np.full(counts.shape[0], fmpq(0))
    np.add.at(total, counts.row, counts.data.astype(object) * np.array(vector)[counts.col])
    return total


def _upper_end(value: fmpq | arb) -> Fraction:
    if isinstance(value, fmpq):
        return to_rational(value)
    _require(value.is_finite(), "one of its terms cannot be enclosed")
    return exact_value(value.upper())


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise InvalidProof(f"the certificate proves nothing: {fault}")
