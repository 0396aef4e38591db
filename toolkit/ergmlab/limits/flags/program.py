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
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ergmlab._base.arrays import Floats, Indices, Integers
from ergmlab._base.caching import cached_property
from ergmlab._base.precision import precision_released, working_precision
from ergmlab.limits.flags.polynomials import class_coefficients, constraint_coefficients
from ergmlab.limits.flags.proof import BITS
from ergmlab.limits.flags.tables import contexts, flag_products, n_graphs
from ergmlab.limits.kernels.problem import KernelProblem
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import compare

if TYPE_CHECKING:
    import cvxpy

STEPS = (0.9, 0.7)
"""How far the solver may step towards the edge of a cone. The shorter step is slower, and stalls less often."""
_PENALTY = 1e4
"""The price of missing a constraint. It caps the multipliers, so that the program has an answer even if no law fits."""
_N_TANGENTS = 48
"""A rate function is replaced by this many tangents, unless its base has two atoms. That costs about 1e-4."""


@dataclass(frozen=True)
class Block:
    """Integer combinations, in the rows of `basis`, of the flags of one type."""

    n_vertices: int
    type_index: int
    basis: Integers

    @cached_property
    def counts(self) -> sparse.csr_array:
        """The products of the combinations, in the form of `FlagProducts.counts`."""
        basis = sparse.csr_array(self.basis)
        return flag_products(self.n_vertices)[self.type_index].counts.tocsr() @ sparse.kron(basis, basis).T

    def moments(self, probabilities: cvxpy.Expression) -> cvxpy.Expression:
        """Return the matrix of the mean products under a law on the classes."""
        entries = (self.counts.T / math.factorial(self.n_vertices)) @ probabilities
        return entries.reshape((len(self.basis), len(self.basis)), order="C")


@dataclass(frozen=True)
class Proposal:
    """The solver's numbers, with a matrix for each block.

    `value` is its estimate of the bound, and `miss` the most by which its law breaks a constraint.
    """

    value: float
    matrices: list[Floats]
    multipliers: list[Floats]
    tilts: Floats
    miss: float


@cache
def symmetric_blocks(n_vertices: int) -> tuple[Block, ...]:
    """Split each type's flags into the joint eigenspaces of commuting automorphisms of order 2."""
    blocks = []
    for type_index, products in enumerate(flag_products(n_vertices)):
        bases = [np.eye(products.n_flags, dtype=np.int64)]
        for swap in _commuting_swaps(products.symmetries):
            bases = [_distinct_rows(basis + sign * basis[:, swap]) for basis in bases for sign in (1, -1)]
        blocks += [Block(n_vertices, type_index, basis) for basis in bases if len(basis)]
    return tuple(blocks)


def propose(problem: KernelProblem, n_vertices: int, step: float = STEPS[0]) -> Proposal | None:
    """Solve the program, or return None if the solver fails."""
    import cvxpy

    law = problem.law
    with working_precision(BITS):
        gains = class_coefficients(problem.objective, law, n_vertices)[0].astype(float)
        excesses = [constraint_coefficients(each, law, n_vertices).astype(float) for each in problem.constraints]
    scale = max(np.abs(gains).max(), problem.entropy) or 1.0
    probabilities = cvxpy.Variable(n_graphs(n_vertices), nonneg=True)
    objective = (gains / scale) @ probabilities
    squares = [block.moments(probabilities) >> 0 for block in symmetric_blocks(n_vertices)]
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
        entropy, link, others = _entropy(law, probabilities, n_vertices)
        objective += (entropy + math.log(law.total_mass) / 2) / scale
        conditions += [link, *others]
    program = cvxpy.Problem(cvxpy.Maximize(objective), conditions)
    if not solve(program, step=step):
        return None
    multipliers = [
        scale / unit * sum(sign * side.dual_value for sign, side in both.items())
        for both, unit in zip(sides, units, strict=True)
    ]
    tilts = np.zeros(0)
    if problem.entropy:
        # The link's multiplier is the slope of -h / 2 in the share of high weights, for each of the pairs.
        low, high = map(float, law.support)
        tilts = -2 * math.comb(n_vertices, 2) * scale * link.dual_value / (high - low)
    matrices = [scale * square.dual_value for square in squares]
    return Proposal(scale * program.solution.opt_val, matrices, multipliers, tilts, float(miss.value))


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


def _entropy(
    law: Measure, probabilities: cvxpy.Variable, n_vertices: int
) -> tuple[cvxpy.Expression, cvxpy.Constraint, list[cvxpy.Constraint]]:
    """Return the mean of -h(u) / 2, where u is a pair's mean weight given its context, and the conditions it needs.

    The first condition links the law to the expected number of pairs in each context that have the high weight.
    """
    import cvxpy

    low_counts, high_counts = contexts(n_vertices)
    n_all = (low_counts + high_counts) @ probabilities
    n_high = cvxpy.Variable(high_counts.shape[0])
    link = n_high == high_counts @ probabilities
    n_low = n_all - n_high
    n_cells = 2 * math.comb(n_vertices, 2)
    if compare(sum(law.end_masses), 1) == 0:
        total = 0
        for number, mass in zip((n_low, n_high), law.end_masses, strict=True):
            total += cvxpy.sum(number * math.log(mass) - cvxpy.rel_entr(number, n_all))
        return total / n_cells, link, []
    gains = cvxpy.Variable(high_counts.shape[0])
    below_tangents = gains[:, None] <= cvxpy.vstack([n_low, n_high]).T @ _tangents(law)
    return cvxpy.sum(gains) / n_cells, link, [below_tangents]


def _tangents(law: Measure) -> Floats:
    """Return the heights [end of the support, tangent] of tangents to -h, which crowd where h curves most."""
    ends = np.array([float(end) for end in law.support])
    shares = np.sin(np.pi / 2 * (np.arange(_N_TANGENTS) + 0.5) / _N_TANGENTS) ** 2
    tilts = np.append(law.rate(ends[0] + shares * (ends[1] - ends[0]), derivative=1), 0.0)
    return law.cgf(tilts) - ends[:, None] * tilts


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
