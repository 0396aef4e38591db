"""Exact proofs that a polynomial in densities is at most 0, where some kernels make it exactly 0.

Such a proof has no room for rounding. Its matrices must vanish on the flags' densities in those kernels, and each graph
that the kernels draw must get a coefficient of exactly 0. So we use facial reduction. We solve for the proof with the
widest margin; if that is 0, we read the null spaces and the tight graphs off the solution, make them rational, impose
them and solve again. Once there is a margin we round, and put the tight coefficients right by exact linear algebra.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import scipy.linalg
from flint import fmpq, fmpq_mat, fmpz_mat

from ergmlab._base.arrays import ExactValues, Floats, Indices, Integers, Mask
from ergmlab.limits.flags.bounds import joined_blocks
from ergmlab.limits.flags.polynomials import class_coefficients
from ergmlab.limits.flags.program import Block, solve, symmetric_blocks
from ergmlab.limits.flags.proof import FlagProof, InvalidProof, proved_bound
from ergmlab.limits.flags.tables import SingleDraws
from ergmlab.limits.kernels.problem import KernelProblem

_FEW_EDGES = (1, 2)  # enough for the usual proofs by the Cauchy-Schwarz inequality
_CLEARANCES = (1e4, 1.0)
"""A direction is kept if the proof uses it this many times more than the law does. Keeping few is right more often."""
_MAX_REDUCTIONS = 6
_SOLVER_TOLERANCE = 1e-11  # more than the solver can give, so that it goes as far as it can
_NO_MARGIN = 1e-8
_HOPELESS = 1e-4  # where the true margin is 0, the solver can be out by a few millionths
_DENOMINATORS = (4, 12, 60, 300, 3000)
"""The entries of a null space are tried as fractions with denominators up to each of these in turn."""
_LARGEST_ENTRY = 10**5  # of a basis; the products of larger ones could overflow 64 bits
_GRIDS = (12, 720, 720 * 10**3, 720 * 10**7)
"""The matrices are rounded to multiples of one over each of these in turn, since a coarse proof is easier to read."""


@dataclass(frozen=True)
class _Face:
    """The combinations of flags that a proof may use, and the graphs whose coefficients must be exactly 0."""

    blocks: tuple[Block, ...]
    is_tight: Mask


@dataclass(frozen=True)
class _Solution:
    """A proof on a face, whose eigenvalues and slacks are at least `margin`, and the law that stops it doing better."""

    margin: float
    matrices: list[Floats]
    slacks: Floats
    moments: list[Floats]
    probabilities: Floats


def exact_proof(problem: KernelProblem, n_vertices: int) -> FlagProof | None:
    """Return a checked proof that the objective is at most 0, or None. Its coefficients are rational, not all 0."""
    tables = SingleDraws(n_vertices)
    gains = class_coefficients(problem.objective, problem.law, tables)[0]
    tight_law = _tight_constants(gains, tables)
    for clearance in _CLEARANCES:
        for blocks in _starting_blocks(tables):
            face = _without(blocks, tight_law)
            if face.blocks and (proof := _by_facial_reduction(problem, gains, face, clearance)):
                return proof
    return None


def _tight_constants(gains: ExactValues, tables: SingleDraws) -> ExactValues:
    """Return a positive combination, in integers, of the laws of some constant kernels whose objective is 0.

    If all constants are tight, as is common, their null spaces are too ill-conditioned to be read off in floats. A
    law is a polynomial of degree C(k, 2) in the constant, so one constant more than that spans them all.
    """
    codes = tables.labellings()
    n_edges = np.bitwise_count(codes[:, 0]).astype(object)
    n_graphs = np.array([len(set(row)) for row in codes.tolist()], dtype=object)
    odds = [(0, 1), (1, 0), *((present, 1) for present in range(1, tables.n_pairs))]
    laws = [n_graphs * present**n_edges * absent ** (tables.n_pairs - n_edges) for present, absent in odds]
    return sum((law for law in laws if gains @ law == 0), np.zeros(len(codes), dtype=object))


def _without(blocks: tuple[Block, ...], tight_law: ExactValues) -> _Face:
    """Keep the combinations of flags that vanish under a law whose objective is 0. No proof can use any other."""
    kept = []
    for block in blocks:
        size = len(block.basis)
        moments = fmpz_mat([tight_law.tolist()]) * fmpz_mat(block.counts.toarray().tolist())
        null_space, nullity = fmpz_mat(size, size, moments.entries()).nullspace()
        if nullity:
            vectors = np.array(null_space.transpose().tolist()[:nullity], dtype=object)
            basis = np.array([row // math.gcd(*map(int, row)) for row in vectors @ block.basis.astype(object)])
            kept.append(replace(block, basis=basis.astype(np.int64)) if abs(basis).max() <= _LARGEST_ENTRY else block)
    return _Face(tuple(kept), tight_law > 0)


def _starting_blocks(tables: SingleDraws) -> Iterator[tuple[Block, ...]]:
    """Yield the densities of subgraphs with few edges, which make the null spaces plainer, and last all flags."""
    for most_edges in _FEW_EDGES:
        blocks = []
        for block in symmetric_blocks(tables):
            products = tables.flag_products()[block.type_index]
            n_edges = np.bitwise_count(products.flags >> math.comb(products.n_shared, 2))  # without the type's
            basis = block.basis[~block.basis[:, n_edges > most_edges].any(axis=1)] @ tables.subgraph_counts(products)
            blocks += [replace(block, basis=basis)] if len(basis) else []
        yield tuple(blocks)
    yield symmetric_blocks(tables)


def _by_facial_reduction(problem: KernelProblem, gains: ExactValues, face: _Face, clearance: float) -> FlagProof | None:
    tables = face.blocks[0].tables
    unit = max(abs(gains))
    for _ in range(_MAX_REDUCTIONS):
        solution = _widest_margin((gains / unit).astype(float), face)
        if solution is None or solution.margin < -_HOPELESS:
            return None
        if solution.margin > _NO_MARGIN:
            for grid in _GRIDS:
                matrices = [unit * matrix for matrix in _rounded(solution, face, gains / unit, grid)]
                proof = FlagProof(tables.n_vertices, joined_blocks(face.blocks, matrices, tables))
                if _proves(proof, problem):
                    return proof
        smaller = _reduced(face, solution, clearance)
        if _dimension(smaller) == _dimension(face) or not smaller.blocks:
            return None
        face = smaller
    return None


def _proves(proof: FlagProof, problem: KernelProblem) -> bool:
    try:
        return proved_bound(problem, proof) <= 0
    except InvalidProof:
        return False


def _dimension(face: _Face) -> int:
    return sum(len(block.basis) for block in face.blocks) + int(np.count_nonzero(~face.is_tight))


def _widest_margin(gains: Floats, face: _Face) -> _Solution | None:
    """Solve for the law, and read the proof off the dual. A tight graph's probability may have either sign."""
    import cvxpy

    probabilities = cvxpy.Variable(len(gains))
    # Combinations are scaled to unit length, or else one with large integers would swamp the others.
    scales = [np.outer(lengths, lengths) for lengths in (np.linalg.norm(block.basis, axis=1) for block in face.blocks)]
    moments = [block.moments(probabilities) / scale for block, scale in zip(face.blocks, scales, strict=True)]
    squares = [matrix >> 0 for matrix in moments]
    loose = cvxpy.multiply(~face.is_tight, probabilities)
    conditions = [cvxpy.sum(loose) + sum(map(cvxpy.trace, moments)) == 1, *squares]
    if not face.is_tight.all():
        conditions.append(probabilities[~face.is_tight] >= 0)
    program = cvxpy.Problem(cvxpy.Maximize(gains @ probabilities), conditions)
    if not solve(program, tolerance=_SOLVER_TOLERANCE):
        return None
    margin = -program.solution.opt_val
    slacks = np.zeros(len(gains))
    if not face.is_tight.all():
        slacks[~face.is_tight] = conditions[-1].dual_value + margin
    matrices = [square.dual_value + margin * np.eye(square.shape[0]) for square in squares]
    return _Solution(margin, matrices, slacks, [matrix.value for matrix in moments], probabilities.value)


def _reduced(face: _Face, solution: _Solution, clearance: float) -> _Face:
    """Drop what the law uses. The solver ends with each product of a slack and its probability near 0."""
    blocks = []
    for block, matrix, moments in zip(face.blocks, solution.matrices, solution.moments, strict=True):
        eigenvalues, eigenvectors = np.linalg.eigh(matrix)
        is_kept = eigenvalues > clearance * np.einsum("ij,ik,kj->j", eigenvectors, moments, eigenvectors)
        if is_kept.any():
            kept = eigenvectors[:, is_kept].T / np.linalg.norm(block.basis, axis=1)
            basis = block.basis if is_kept.all() else _integer_basis(kept @ block.basis)
            blocks.append(block if basis is None else replace(block, basis=basis))
    return _Face(tuple(blocks), face.is_tight | (solution.slacks < clearance * solution.probabilities))


def _integer_basis(rows: Floats) -> Integers | None:
    """Return integer rows that span nearly the same space, if its echelon form is near to simple fractions."""
    echelon = np.linalg.solve(rows[:, _independent_columns(rows)], rows)
    for most in _DENOMINATORS:
        fractions = np.array([[Fraction(entry).limit_denominator(most) for entry in row] for row in echelon])
        # Any number is within about 1 / most^2 of such a fraction, so only a much closer one means something.
        if np.abs(fractions.astype(float) - echelon).max() < 0.1 / most**2:
            whole = np.array([row * math.lcm(*(entry.denominator for entry in row)) for row in fractions])
            return whole.astype(np.int64) if np.abs(whole).max() <= _LARGEST_ENTRY else None
    return None


def _independent_columns(matrix: Floats) -> Indices:
    triangle, order = scipy.linalg.qr(matrix, mode="r", pivoting=True)
    pivots = np.abs(triangle.diagonal())
    return order[: np.count_nonzero(pivots > 1e-10 * pivots.max(initial=0))]


def _rounded(solution: _Solution, face: _Face, gains: ExactValues, grid: int) -> list[fmpq_mat]:
    """Round the matrices to a grid, and then move a few entries so that each tight graph's coefficient is 0."""
    entries, weights, columns = [], [], []
    for block, matrix in zip(face.blocks, solution.matrices, strict=True):
        squared_lengths = (block.basis**2).sum(axis=1)
        counts = block.counts[face.is_tight].toarray().reshape(-1, *matrix.shape)
        for i, j in zip(*np.triu_indices(len(matrix)), strict=True):
            length = math.sqrt(squared_lengths[i]) * math.sqrt(squared_lengths[j])
            steps = grid * round(length)
            entries.append(fmpq(round(matrix[i, j] / length * steps), steps))
            columns.append(counts[:, i, j] * (1 if i == j else 2))
            weights.append(1 / length)
    equations = np.column_stack(columns)
    values = np.array(entries)
    scaled = equations * np.array(weights)
    if len(moved := _independent_columns(scaled)):
        rows = _independent_columns(scaled[:, moved].T)
        wanted = -gains[face.is_tight][rows] * face.blocks[0].tables.n_labellings
        misses = fmpq_mat(wanted[:, None].tolist()) - fmpq_mat(equations[rows].tolist()) * fmpq_mat(
            len(values), 1, entries
        )
        values[moved] += fmpq_mat(equations[np.ix_(rows, moved)].tolist()).solve(misses).entries()
    matrices = []
    for block in face.blocks:
        upper = np.triu_indices(len(block.basis))
        matrix = np.empty((len(block.basis),) * 2, dtype=object)
        matrix[upper] = matrix.T[upper] = values[: len(upper[0])]
        values = values[len(upper[0]) :]
        matrices.append(fmpq_mat(matrix.tolist()))
    return matrices
