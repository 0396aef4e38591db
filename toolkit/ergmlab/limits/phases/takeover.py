"""Coefficients at which a kernel that is not constant is known to beat every constant.

Where no rule proves the constant, the kernel search is run at a far coefficient. A kernel found there has a value that
is linear in the coefficient, so it is followed back to where it ties with the best constant, improved there, and
followed back again. Every coefficient reported is one at which the kernel is proved to be ahead, in ball arithmetic.
A better kernel may take over sooner, and finding none proves nothing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ergmlab._base import progress
from ergmlab._base.arrays import Floats, Mask
from ergmlab._base.caching import cached_property
from ergmlab._base.result import Result
from ergmlab._numerics.balls import to_ball
from ergmlab.errors import ConvergenceError, LimitError
from ergmlab.graphs.densities.density import density
from ergmlab.graphs.kernels.step_kernel import StepKernel
from ergmlab.graphs.motifs import Motif, as_motif
from ergmlab.limits.kernels.climb import Climber
from ergmlab.limits.kernels.enclosure import EnclosedKernel, enclose
from ergmlab.limits.kernels.problem import KernelProblem
from ergmlab.limits.kernels.search import best_kernel
from ergmlab.limits.proved_range import StatusRange, family_ranges
from ergmlab.limits.scalar.polynomials import power_of
from ergmlab.limits.scalar.problem import ScalarProblem, motif_coefficients, with_coefficient
from ergmlab.limits.scalar.solver import ScalarSolution, solve
from ergmlab.measures.base import Measure
from ergmlab.models.ergm import ERGM

_PROBE_DISTANCES = (1000, 3)  # far first, since most kernels that win go on winning
_EDGE_PROBE_DISTANCES = (8, 2, 1)  # but a far edge coefficient only fills or empties the graph
_MAX_ROUNDS = 12
_MARGIN = 1e-9  # stay this share of the coefficient past a tie, so that the lead can be proved
_MAP_ROWS = 17
_MAP_ROUNDS = 5  # a picture needs three digits
_ROWS_PER_SEARCH = 4  # on the other rows of a map, only the last row's kernel is tried


@dataclass(frozen=True, kw_only=True, repr=False)
class Takeover(Result):
    """A coefficient at which a step kernel is proved to beat every constant, the nearest that a search found.

    Attributes
    ----------
    motif : str
        The motif whose coefficient moves.
    coefficient : float
        Its value there.
    kernel : StepKernel
    value : float
        The kernel's value, which is a lower bound on the limit.
    edge_density, constant_density : float
        The mean of the kernel, and the best constant.
    """

    motif: str
    coefficient: float
    kernel: StepKernel
    value: float
    edge_density: float
    constant_density: float

    @property
    def sentence(self) -> str:
        return (
            f"a kernel of {len(self.kernel.sizes)} blocks beats every constant at {self.motif} = "
            f"{self.coefficient:.8g}, with edge density {self.edge_density:.4g} against {self.constant_density:.4g}"
        )

    def _title(self) -> str:
        return "A kernel takes over from the constants"

    def _rows(self) -> list[tuple[str, object]]:
        return [("found", self.sentence), ("value", self.value)]


@dataclass(frozen=True)
class _Win:
    """A kernel that beats the constants when one motif has this coefficient."""

    model: ERGM
    motif: Motif
    coefficient: float
    found: EnclosedKernel

    @cached_property
    def slope(self) -> float:
        """The derivative of the kernel's value in the coefficient."""
        return float(density(self.motif, self.found.kernel))

    def value_at(self, coefficient: float) -> float:
        return float(self.found.value) + (coefficient - self.coefficient) * self.slope


def beaten_caveats(model: ERGM) -> tuple[str, ...]:
    """Say so if a kernel is found that beats every constant at a model's own coefficients."""
    found = _search(model)
    if found is None:
        return ()
    blocks = len(found.kernel.sizes)
    return (f"a kernel of {blocks} blocks beats every constant here, so no constant is the limit",)


def takeovers(model: ERGM, motif: Motif, unproved: StatusRange) -> list[Takeover]:
    """Search a range of one coefficient outwards from the model's own, for the nearest takeover in each direction."""
    own = float(to_ball(motif_coefficients(model).get(motif, 0)))
    start = min(max(own, unproved.low), unproved.high)
    if start == own and (found := _search(model)):
        return [_described(_Win(model, motif, own, found))]
    steps = _EDGE_PROBE_DISTANCES if motif.n_edges == 1 else _PROBE_DISTANCES
    nearest = []
    for direction, end in ((-1, unproved.low), (1, unproved.high)):
        reach = 0.99 * abs(end - start)  # the end itself belongs to the next range
        distances = dict.fromkeys(min(step * max(1, abs(start)), reach) for step in steps)
        for distance in filter(None, distances):
            probe = start + direction * distance
            if math.isfinite(probe) and (found := _search(with_coefficient(model, motif, probe))):
                *_, last = _towards(start, _Win(model, motif, probe, found))
                nearest.append(_described(last))
                break
    return nearest


def beaten_points(motif: Motif, law: Measure, beta1: Floats, beta2: Floats, constant_value: Floats) -> Mask:
    """Mark the points of an edge + motif grid at which a kernel, found on one of a few rows, beats the constants."""
    is_beaten = np.zeros(constant_value.shape, dtype=bool)
    rounding = 1e-9 * (1 + np.abs(constant_value))
    for unproved in (piece for piece in family_ranges(motif, law) if piece.status == "lower_bound"):
        inside = beta2[(unproved.low < beta2) & (beta2 < unproved.high)]
        for far in {float(end) for end in (inside.min(initial=0), inside.max(initial=0)) if end}:
            start = min(max(0, unproved.low), unproved.high)
            for edge, win in _wins_by_row(motif, law, beta1, start, far):
                edge_density = float(density("edge", win.found.kernel))
                value = np.add.outer((beta1 - edge) * edge_density, (beta2 - win.coefficient) * win.slope)
                is_beaten |= value + float(win.found.value) > constant_value + rounding
    return is_beaten


def _wins_by_row(motif: Motif, law: Measure, beta1: Floats, start: float, far: float) -> Iterator[tuple[float, _Win]]:
    """Yield kernels that win between `far` and `start` in beta2, each with its beta1."""
    rows = np.unique(np.linspace(beta1.min(), beta1.max(), _MAP_ROWS)).tolist()
    found = None
    with progress.task("Searching for kernels", len(rows)) as advance:
        for index, edge in enumerate(rows):
            model = ERGM({as_motif("edge"): edge, motif: far}, base=law)
            found = found and _improved(model, found)
            if found is None and index % _ROWS_PER_SEARCH == 0:
                found = _search(model)
            if found is not None:
                yield from ((edge, win) for win in islice(_towards(start, _Win(model, motif, far, found)), _MAP_ROUNDS))
            advance(1)


def _search(model: ERGM) -> EnclosedKernel | None:
    """Run the kernel search as an aside: not where each step costs a quadrature, and never to raise an error."""
    if model.measure.is_rigorous:
        with suppress(ConvergenceError, LimitError):
            return best_kernel(model)
    return None


def _improved(model: ERGM, start: EnclosedKernel) -> EnclosedKernel | None:
    """Climb from a kernel of a nearby model, and return the result if it is proved to beat the constants."""
    with suppress(ConvergenceError, LimitError):
        problem = KernelProblem.of(model)
        candidate = Climber(problem).climb(start.blocks)
        found = candidate and enclose(problem, candidate)
        if found and found.value > solve(ScalarProblem.of(model)).supremum:
            return found
    return None


def _towards(start: float, win: _Win) -> Iterator[_Win]:
    """Yield a win, and then wins at coefficients ever nearer to `start`."""
    yield win
    for _ in range(_MAX_ROUNDS):
        try:
            tie = _tie(start, win)
        except (ConvergenceError, LimitError):
            return
        margin = _MARGIN * max(1, abs(tie))
        if not abs(win.coefficient - tie) > 2 * margin:
            return
        coefficient = tie + math.copysign(margin, win.coefficient - tie)
        found = _improved(with_coefficient(win.model, win.motif, coefficient), win.found)
        if found is None:
            return
        win = _Win(win.model, win.motif, coefficient, found)
        yield win


def _tie(start: float, win: _Win) -> float:
    """Return the coefficient nearest to `start` at which a fixed kernel draws level with the best constant.

    The kernel's lead is linear less convex, and so concave. Newton's method from behind therefore never overshoots.
    """
    coefficient = start
    for _ in range(60):
        constants = _constants(win, coefficient)
        if not constants.maximizers:
            return win.coefficient
        lead = win.value_at(coefficient) - float(constants.supremum)
        gain = win.slope - float(power_of(constants.maximizers[0].u, win.motif.n_edges))
        if not (lead < 0 and gain * (win.coefficient - coefficient) > 0):
            break
        coefficient -= lead / gain
        if abs(lead / gain) < _MARGIN / 100 * max(1, abs(coefficient)):
            break
    return coefficient


def _constants(win: _Win, coefficient: float) -> ScalarSolution:
    return solve(ScalarProblem.of(with_coefficient(win.model, win.motif, coefficient)))


def _described(win: _Win) -> Takeover:
    return Takeover(
        motif=win.motif.name,
        coefficient=win.coefficient,
        kernel=win.found.kernel,
        value=float(win.found.value),
        edge_density=float(density("edge", win.found.kernel)),
        constant_density=float(_constants(win, win.coefficient).maximizers[0].u),
    )
