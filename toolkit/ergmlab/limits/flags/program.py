"""The conic program in which cvxpy proposes a proof. Nothing here is trusted.

The unknown is the law of the graph that a kernel draws on k vertices. It must make the matrix of each type's flags
positive semidefinite, and meet the constraints. The objective is linear in it, and the bound on the entropy is concave.
The dual solution holds the numbers of the proof.

A type's matrix commutes with the type's automorphisms, so it falls into blocks, which are much cheaper to solve for.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from flint import arb
from scipy import sparse

from ergmlab._base.arrays import ExactValues, Floats, Indices, Integers
from ergmlab._base.caching import cached_property
from ergmlab._base.precision import precision_released, working_precision
from ergmlab._numerics.balls import to_ball
from ergmlab.limits.flags.entropy import above_entropy, cell_ends, cell_tilts, draw_probabilities, polygon_above_entropy
from ergmlab.limits.flags.polynomials import class_coefficients, constraint_coefficients
from ergmlab.limits.flags.proof import BITS
from ergmlab.limits.flags.tables import Tables
from ergmlab.limits.kernels.problem import KernelProblem
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import compare

if TYPE_CHECKING:
    import cvxpy

_Entropy: TypeAlias = "tuple[cvxpy.Expression, cvxpy.Constraint, list[cvxpy.Constraint]]"
"""A bound on the entropy; the condition that links it to the pairs [context, number of edges]; other conditions."""

STEPS = (0.9, 0.7)
"""How far the solver may step towards the edge of a cone. The shorter step is slower, and stalls less often."""
_PENALTY = 1e4
"""The price of missing a constraint. It caps the multipliers, so that the program has an answer even if no law fits."""
_HUGE = 1e250  # leaves the multipliers room to stay finite
N_CELLS = 256
"""With two draws, -h is replaced by a polygon with this many sides. That costs about 1e-5."""
_N_TANGENTS = 48
"""A rate function is replaced by this many tangents, unless its base has two atoms. That costs about 1e-4."""


@dataclass(frozen=True)
class Block:
    """Integer combinations, in the rows of `basis`, of the flags of one type."""

    tables: Tables
    type_index: int
    basis: Integers

    @cached_property
    def counts(self) -> sparse.csr_array:
        """The products of the combinations, in the form of `FlagProducts.counts`."""
        basis = sparse.csr_array(self.basis)
        return self.tables.flag_products()[self.type_index].counts.tocsr() @ sparse.kron(basis, basis).T

    def moments(self, probabilities: cvxpy.Expression) -> cvxpy.Expression:
        """Return the matrix of the mean products under a law on the classes."""
        entries = (self.counts.T / self.tables.n_labellings) @ probabilities
        return entries.reshape((len(self.basis), len(self.basis)), order="C")


@dataclass(frozen=True)
class Proposal:
    """The solver's numbers, with a matrix for each block.

    `heights` [context, number of edges] are those of the polynomials above the entropy, each up to a constant.
    `value` is its estimate of the bound, and `miss` the most by which its law breaks a constraint.
    """

    value: float
    matrices: list[Floats]
    multipliers: list[Floats]
    heights: Floats
    miss: float


@cache
def symmetric_blocks(tables: Tables) -> tuple[Block, ...]:
    """Split each type's flags into the joint eigenspaces of commuting automorphisms of order 2."""
    blocks = []
    for type_index, products in enumerate(tables.flag_products()):
        bases = [np.eye(len(products.flags), dtype=np.int64)]
        for swap in _commuting_swaps(products.symmetries):
            halves = (basis + sign * basis[:, swap] for basis in bases for sign in (1, -1))
            bases = [_distinct_rows(half) for half in halves if half.any()]
        blocks += [Block(tables, type_index, basis) for basis in bases]
    return tuple(blocks)


def propose(problem: KernelProblem, tables: Tables, step: float = STEPS[0]) -> Proposal | None:
    """Solve the program, or return None if the solver fails."""
    import cvxpy

    law = problem.law
    with working_precision(BITS):
        gains = _in_floats(class_coefficients(problem.objective, law, tables)[0])
        excesses = [_in_floats(constraint_coefficients(each, law, tables)) for each in problem.constraints]
    if not all(np.abs(numbers).max() < _HUGE for numbers in (gains, *excesses)):
        return None
    scale = max(np.abs(gains).max(), problem.entropy) or 1.0
    probabilities = cvxpy.Variable(tables.n_classes, nonneg=True)
    objective = (gains / scale) @ probabilities
    squares = [block.moments(probabilities) >> 0 for block in symmetric_blocks(tables)]
    conditions = [cvxpy.sum(probabilities) == 1, *squares]

    fine = cvxpy.Variable(nonneg=True)
    objective -= fine
    miss = fine / _PENALTY
    units = [np.abs(rows).max() or 1.0 for rows in excesses]
    sides = []
    for constraint, rows, unit in zip(problem.constraints, excesses, units, strict=True):
        signs = (1, -1) if constraint.relation == "==" else (1,)
        sides.append({sign: (sign * rows / unit) @ probabilities >= -miss for sign in signs})
        conditions += sides[-1].values()

    if problem.entropy:
        pairs = [counts @ probabilities for counts in tables.contexts()]
        entropy, link, others = (_entropy if tables.n_draws == 1 else _entropy_at_two_draws)(law, pairs)
        objective += entropy / (2 * tables.n_pairs * scale)
        conditions += [link, *others]
    program = cvxpy.Problem(cvxpy.Maximize(objective), conditions)
    if not solve(program, step=step):
        return None
    multipliers = [
        scale / unit * np.sum([sign * side.dual_value for sign, side in both.items()], axis=0)
        for both, unit in zip(sides, units, strict=True)
    ]
    # The link's multipliers are the slopes of the entropy in the numbers of pairs of each kind.
    heights = 2 * tables.n_pairs * scale * link.dual_value if problem.entropy else np.zeros((0, 2))
    matrices = [scale * square.dual_value for square in squares]
    return Proposal(scale * program.solution.opt_val, matrices, multipliers, heights, float(miss.value))


def solve(program: cvxpy.Problem, *, step: float = STEPS[0], tolerance: float = 1e-8) -> bool:
    """Run the solver, and tell whether it left finite numbers. However rough they are, the exact check decides."""
    import cvxpy

    settings = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tolerance)
    # By default, one short step makes Clarabel change to a scaling with which it often stalls on these programs.
    settings |= {"max_step_fraction": step, "min_switch_step_length": 1e-3}
    try:
        with precision_released(), warnings.catch_warnings(action="ignore"):
            program.solve(solver="CLARABEL", accept_unknown=True, max_threads=1, **settings)
    except cvxpy.SolverError:
        return False
    duals = (condition.dual_value for condition in program.constraints)
    # `program.value` would evaluate the entropy anew, which is -inf if a probability is a hair below 0.
    is_finite = math.isfinite(program.solution.opt_val)
    return is_finite and all(dual is not None and np.isfinite(dual).all() for dual in duals)


def _in_floats(numbers: ExactValues) -> Floats:
    """Round flint's numbers. As balls, those that are too large become infinite and raise nothing."""
    return (numbers * arb(1)).astype(float)


def _entropy(law: Measure, pairs: list[cvxpy.Expression]) -> _Entropy:
    """Return the sum over the pairs of -h(u), where u is a pair's mean weight given its context."""
    import cvxpy

    numbers = cvxpy.Variable((pairs[0].size, 2))
    link = numbers == cvxpy.vstack(pairs).T
    if compare(sum(law.end_masses), 1) == 0:  # a base with two atoms, whose h is a relative entropy
        n_all = cvxpy.sum(numbers, axis=1)
        total = 0
        for column, mass in enumerate(law.end_masses):
            log_mass = float(to_ball(mass * law.total_mass).log())
            total += cvxpy.sum(numbers[:, column] * log_mass - cvxpy.rel_entr(numbers[:, column], n_all))
        return total, link, []
    with working_precision(BITS):
        lines = above_entropy(law, cell_tilts(law, _N_TANGENTS)).astype(float)
    gains = cvxpy.Variable(pairs[0].size)
    return cvxpy.sum(gains), link, [gains[:, None] <= numbers @ lines.T]


def _entropy_at_two_draws(law: Measure, pairs: list[cvxpy.Expression]) -> _Entropy:
    """Return the most that -h can add up to, over the laws of the kernel's value that fit each context's draws."""
    import cvxpy

    with working_precision(BITS):
        corners = polygon_above_entropy(law, cell_tilts(law, N_CELLS)).astype(float)
    masses = cvxpy.Variable((pairs[0].size, len(corners)), nonneg=True)
    link = masses @ draw_probabilities(cell_ends(N_CELLS).astype(float)).T == cvxpy.vstack(pairs).T
    return cvxpy.sum(masses @ corners), link, []


def _commuting_swaps(symmetries: Indices) -> Sequence[Indices]:
    """Choose commuting permutations of order 2, those that move the fewest flags first."""
    identity = np.arange(symmetries.shape[1])
    chosen: list[Indices] = []
    for swap in sorted(symmetries, key=lambda symmetry: np.count_nonzero(symmetry != identity)):
        if (swap[swap] == identity).all() and all((swap[other] == other[swap]).all() for other in chosen):
            chosen.append(swap)
    return chosen


def _distinct_rows(rows: Integers) -> Integers:
    """Return the sign patterns of the rows that are not zero, one for each pair of opposites."""
    signs = np.sign(rows[rows.any(axis=1)])
    leading = signs[np.arange(len(signs)), np.abs(signs).argmax(axis=1)]
    return np.unique(signs * leading[:, None], axis=0)
