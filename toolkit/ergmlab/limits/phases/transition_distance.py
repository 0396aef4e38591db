"""How far each coefficient of a model can move before its limit changes in kind."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from flint import arb

from ergmlab._base.arguments import to_digits
from ergmlab._base.result import Result, show
from ergmlab._numerics.balls import exact_value, to_ball
from ergmlab.graphs.motifs import Motif, as_motif
from ergmlab.limits.phases.coefficient_line import CoefficientLine
from ergmlab.limits.regime import regime
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.isolation import sign
from ergmlab.limits.scalar.solver import ScalarProblem, ScalarSolution, number, settle, solve
from ergmlab.models.ergm import ERGM, Model, as_ergm

_JUMP = "jump"
_FARTHEST = 1e100
_EXTREME_DENSITY = 0.99


@dataclass(frozen=True, kw_only=True, repr=False)
class Boundary(Result):
    """Something that happens when one motif's coefficient has moved by `shift`, to `coefficient`.

    Attributes
    ----------
    kind : str
        "jump", "metastable state appears", "metastable state vanishes", "critical point" or "divergence".
    densities : tuple
        The maximisers that tie at a jump, or the mean at which a state appears or vanishes.
    statnet : dict or None
        All of statnet's coefficients there, for a model on simple graphs with a number of vertices.
    status : {"proved", "lower_bound", "infinite"}
        Whether the scalar problem is proved to be the limit there.
    """

    motif: str
    kind: str
    coefficient: Any
    shift: Any
    densities: tuple[Any, ...]
    statnet: dict[str, float] | None
    status: str

    def _title(self) -> str:
        return f"{self.motif} {float(self.shift):+.4g}"

    def _rows(self) -> list[tuple[str, object]]:
        parts = [f"{self.kind} at {show(self.coefficient)}"]
        parts += [f"density {' and '.join(f'{float(u):.4g}' for u in self.densities)}"] * bool(self.densities)
        parts += [f"statnet {', '.join(f'{k}={v:.6g}' for k, v in self.statnet.items())}"] if self.statnet else []
        parts += ["not proved to be the limit"] * (self.status == "lower_bound")
        return [(self._title(), "; ".join(parts))]


@dataclass(frozen=True, kw_only=True, repr=False)
class TransitionDistance(Result):
    """A model's place among its phases.

    Attributes
    ----------
    verdict : str
        One sentence on whether the model is degenerate in the limit.
    distances : dict
        For each motif, the least change of its coefficient alone that makes the maximiser jump; +inf if none does,
        which is proved unless there are `caveats`.
    boundaries : tuple of Boundary
        For each motif and in each direction, the nearest boundary of each kind.
    metastable : tuple
        The local maximisers of g that are not global ones.
    """

    verdict: str
    distances: dict[str, Any]
    boundaries: tuple[Boundary, ...]
    metastable: tuple[Any, ...]
    status: str
    caveats: tuple[str, ...]
    method: str = "every fold isolated in ball arithmetic, and each jump bracketed by certified global maxima"

    def _title(self) -> str:
        return "Distance to a transition, moving one coefficient at a time"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("verdict", self.verdict),
            *(
                (name, f"no jump {'found ' * bool(self.caveats)}in either direction")
                for name, far in self.distances.items()
                if far == math.inf
            ),
            *(boundary._rows()[0] for boundary in self.boundaries),
            *(("caveat", caveat) for caveat in self.caveats),
            ("method", self.method),
        ]


class _Event(NamedTuple):
    kind: str
    shift: arb
    means: tuple[arb, ...]


def transition_distance(model: Model, digits: int | None = None) -> TransitionDistance:
    """Say whether a model is degenerate in the limit, and how far each coefficient is from a transition.

    Parameters
    ----------
    model : ERGM or ErdosRenyi
        Any motifs and any base. Its number of vertices serves only to give statnet's coefficients too.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    TransitionDistance

    Examples
    --------
    >>> found = transition_distance(ERGM({"edge": -1, "triangle": 1}))
    >>> round(found.distances["triangle"], 6), round(found.metastable[0], 6)
    (0.058499, 0.976321)
    """
    ergm, digits = as_ergm(model), to_digits(digits)
    problem, ruling = ScalarProblem.of(ergm), scalar_rule(ergm)
    if ruling.status == "infinite" or not solve(problem, digits).maximizers:
        cause = f"divergent: {ruling.reason}" if ruling.status == "infinite" else "the scalar problem has no maximiser"
        return TransitionDistance(
            verdict=cause, distances={}, boundaries=(), metastable=(), status=ruling.status, caveats=()
        )
    solution = solve(problem, digits)
    traps = regime(ergm, digits).metastable
    boundaries, distances, caveats = [], {}, list(solution.caveats)
    for motif in dict.fromkeys([as_motif("edge"), *ergm.motifs]):
        found, distances[motif.name], remarks = _boundaries(ergm, motif, digits)
        boundaries += found
        caveats += remarks
    verdict = _verdict(ergm, solution, traps)
    if ruling.status != "proved":
        verdict = f"undecided, since a kernel that is not constant may do better. Among constants: {verdict}"
    return TransitionDistance(
        verdict=verdict,
        distances=distances,
        boundaries=tuple(boundaries),
        metastable=traps,
        status=ruling.status,
        caveats=tuple(dict.fromkeys(caveats)),
    )


def _verdict(model: ERGM, solution: ScalarSolution, traps: tuple[Any, ...]) -> str:
    peaks = [float(point.u) for point in solution.maximizers]
    best, others = (" and ".join(f"{float(u):.4g}" for u in means) for means in (peaks, traps))
    if solution.is_flat:
        return "degenerate: a whole range of densities is optimal"
    if len(peaks) > 1:
        return f"degenerate: the model is on a transition, with phases at densities {best}"
    if model.base is None and any(motif.n_edges > 1 for motif in model.motifs) and peaks[0] > _EXTREME_DENSITY:
        trap = f", though a simulation can linger at {others}" if traps else ""
        return f"degenerate: the limit has density {best}, so graphs are almost complete{trap}"
    if traps:
        return f"near-degenerate: the limit has density {best}, but a simulation can be trapped at {others}"
    if solution.maximizers[0].kind == "degenerate":
        return f"near-degenerate: the model is at a critical point, with density {best}"
    return f"one phase, at density {best}, and no metastable state"


def _boundaries(model: ERGM, motif: Motif, digits: int | None) -> tuple[list[Boundary], Any, tuple[str, ...]]:
    """Return one motif's boundaries, the distance to its nearest jump, and caveats."""
    problem, terms = ScalarProblem.of(model), dict(model.terms)
    line, own = CoefficientLine(problem, motif.n_edges), terms.get(motif, 0)
    total = sum(beta for other, beta in model.terms if other.n_edges == motif.n_edges)

    def enclose() -> tuple[list[tuple[_Event, list[arb]]], list[arb]]:
        rows = [(event, [event.shift + to_ball(own), event.shift, *event.means]) for event in _nearest(line, total)]
        return rows, [ball for _, balls in rows for ball in balls]

    rows, caveats = settle(enclose, problem, digits)
    boundaries = []
    for event, balls in rows:
        coefficient, shift, *means = (number(ball, digits) for ball in balls)
        moved = ERGM({**terms, motif: exact_value(balls[0])}, model.n_vertices, model.base)
        boundaries.append(
            Boundary(
                motif=motif.name,
                kind=event.kind,
                coefficient=coefficient,
                shift=shift,
                densities=tuple(means),
                statnet=moved.to_statnet() if model.base is None and model.n_vertices else None,
                status=scalar_rule(moved).status if means else "infinite",
            )
        )
    jumps = [number(e.shift.neg(exact=True) if e.shift < 0 else e.shift, digits) for e, _ in rows if e.kind == _JUMP]
    return boundaries, min(jumps, default=math.inf), (*caveats, *line.caveats)


def _nearest(line: CoefficientLine, coefficient: Any) -> list[_Event]:
    """Return the nearest event of each kind in each direction, in order of the coefficient."""
    folds, here, (low, high) = line.folds(), to_ball(coefficient), line.finite_range()
    events = [_Event(_JUMP, tie.coefficient - here, tie.means) for tie in line.ties(folds)]
    events += [_Event("divergence", to_ball(end - coefficient), ()) for end in (low, high) if abs(end) != math.inf]
    for fold in folds:
        shift = fold.coefficient - here
        change = "vanishes" if sign(shift) == -fold.opens else "appears"
        if to_ball(low) < fold.coefficient < to_ball(high) and not abs(shift) > _FARTHEST:
            events.append(_Event(f"metastable state {change}" if fold.opens else "critical point", shift, (fold.u,)))
    farthest_first = sorted(events, key=lambda event: abs(event.shift).mid(), reverse=True)
    nearest = {(event.kind, sign(event.shift)): event for event in farthest_first}
    return sorted(nearest.values(), key=lambda event: event.shift.mid())
