"""Points of the edge + motif family at which three phases coexist."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial, reduce
from itertools import pairwise, product

import numpy as np
from flint import arb, ctx

from ergmlab._base.arguments import to_digits
from ergmlab._base.arrays import Floats
from ergmlab._numerics.balls import exact_value
from ergmlab.errors import ConvergenceError
from ergmlab.graphs.motifs import Motif, MotifLike
from ergmlab.limits.phases.coefficient_line import Tie
from ergmlab.limits.phases.critical_points import CriticalPoint, critical_points, family_motif
from ergmlab.limits.phases.diagram import covering_table
from ergmlab.limits.phases.transition import Transition, describe
from ergmlab.limits.rules import scalar_status_grid
from ergmlab.limits.scalar.exact import is_mirrored
from ergmlab.limits.scalar.isolation import Unresolved
from ergmlab.limits.scalar.problem import raised
from ergmlab.limits.scalar.solver import ScalarProblem, StationaryPoint, settle
from ergmlab.limits.scalar.stationary import Surveyor
from ergmlab.measures.base import Measure

_REACH = 64
_N_SLICES = 300
_Seed = tuple[float, float, list[float]]


def triple_points(motif: MotifLike, base: Measure | None = None, digits: int | None = None) -> tuple[Transition, ...]:
    """Return the points at which two curves of coexistence merge into one, in order of beta2.

    Each is certified. They are located by a scan in floats, up to 64 times the largest critical beta2, which does not
    prove that there are no others. The arguments are those of `critical_points`.

    Examples
    --------
    >>> from ergmlab.measures.discrete import Discrete
    >>> (point,) = triple_points("star2", Discrete([-1, 0, 1], [0.1, 0.8, 0.1]))
    >>> point.beta1, round(point.beta2, 9), round(point.u_high, 6)
    (0.0, 1.082412512, 0.794033)
    """
    return _triple_points(family_motif(motif, base), base, to_digits(digits))


@lru_cache(maxsize=16)
def _triple_points(motif: Motif, base: Measure | None, digits: int | None) -> tuple[Transition, ...]:
    problem, points = ScalarProblem([], base), []
    for way in (-1, 1):
        ends = [point for point in critical_points(motif, base) if way * point.beta2 > 0]
        for seed in _seeds(motif, problem, ends) if len(ends) > 1 else ():
            (beta1, tie), caveats = settle(partial(_enclose, motif.n_edges, base, seed), problem, digits)
            method = "an interval Newton step on three certified maxima"
            points.append(describe(motif, base, (beta1, tie.coefficient), tie, digits, caveats, method))
    return tuple(sorted(points, key=lambda point: (point.beta2, point.beta1)))


def _seeds(motif: Motif, problem: ScalarProblem, ends: list[CriticalPoint]) -> Iterator[_Seed]:
    """Yield approximate coefficients, and three tilts, wherever a phase is squeezed out between its neighbours."""
    from ergmlab.limits.phases.branches import cross_section, nodes_of

    edges, sizes = motif.n_edges, sorted((point.beta2 for point in ends), key=abs)
    slices = sizes[0] * (1 + np.geomspace(1e-6, _REACH * sizes[-1] / sizes[0], _N_SLICES))
    slices = np.append(slices, np.array(sizes) * (1 + 1e-6))
    slices = np.sort(slices[scalar_status_grid(motif, [0], slices, problem.base)[0] != "infinite"])
    if not len(slices):
        return
    reach = max(abs(point.theta) + edges * abs(slices).max() * abs(2 * point.u) ** (edges - 1) for point in ends)
    if problem.law.is_bounded:
        reach += edges * abs(slices).max() * max(abs(float(end)) for end in problem.law.support) ** (edges - 1)
    table = covering_table(edges, problem.base, np.array([-reach, reach]), slices)
    if table is None:
        raise ConvergenceError("the scan for triple points reaches tilts too far out for floats; rescale the base")
    nodes = nodes_of(table, edges)

    def squeezed(near: float, far: float, before: Floats, after: Floats) -> Iterator[_Seed]:
        gaps = [(low, high) for _, low, high in after]
        merging = [(a, b) for a, b in pairwise(before) if any(x < sum(a[1:]) / 2 < sum(b[1:]) / 2 < y for x, y in gaps)]
        if merging and abs(far - near) < 1e-9 * abs(near):
            yield from ((a[0], near, [a[1], a[2], b[2]]) for a, b in merging)
        elif merging:
            middle = (near + far) / 2
            between = cross_section(nodes, middle, -reach, reach)[2]
            yield from squeezed(near, middle, before, between)
            yield from squeezed(middle, far, between, after)

    sections = [(beta2, cross_section(nodes, beta2, -reach, reach)[2]) for beta2 in slices]
    for (near, before), (far, after) in pairwise(sections):
        yield from squeezed(near, far, before, after)
        yield from squeezed(far, near, after, before)


def _enclose(edges: int, base: Measure | None, seed: _Seed) -> tuple[tuple[arb, Tie], list[arb]]:
    """Solve for equal heights. A height's gradient is (u, u^e), and u is monotone in each coefficient."""

    def peaks(beta1: arb, beta2: arb) -> list[StationaryPoint]:
        survey = Surveyor(ScalarProblem([(1, exact_value(beta1)), (edges, exact_value(beta2))], base)).survey()
        return [min(survey.local_maximizers, key=lambda point: abs(point.theta - theta).mid()) for theta in seed[2]]

    def newton(found: list[StationaryPoint], means: list[arb]) -> list[arb]:
        powers = [raised(u, edges) for u in means]
        (a, b, r), (c, d, s) = (
            (means[i] - means[0], powers[i] - powers[0], found[0].value - found[i].value) for i in (1, 2)
        )
        return [(r * d - b * s) / (a * d - b * c), (a * s - r * c) / (a * d - b * c)]

    centre = [arb(seed[0]), arb(seed[1])]
    radius = ((abs(centre[0]) + abs(centre[1])) * arb(2) ** (-2 * ctx.prec // 3)).mid()
    for _ in range(2 * ctx.prec.bit_length()):
        found = peaks(*centre)
        steps = newton(found, [point.u for point in found])
        if not all(step.is_finite() for step in steps):
            raise Unresolved
        if all(abs(step) < radius / 2 for step in steps):
            break
        centre = [(x + step).mid() for x, step in zip(centre, steps, strict=True)]
    corners = [peaks(centre[0] + i * radius, centre[1] + j * radius) for i, j in product((-1, 1), repeat=2)]
    means, thetas = (
        [reduce(arb.union, [getattr(c[i], name) for c in corners]) for i in range(3)] for name in ("u", "theta")
    )
    steps = newton(found, means)
    if not all(abs(step) < 0.9 * radius for step in steps):
        raise Unresolved
    beta1, beta2 = (x + step for x, step in zip(centre, steps, strict=True))
    value = found[0].value + steps[0] * means[0] + steps[1] * raised(means[0], edges)
    if beta1.contains(0) and means[1].contains(0) and edges % 2 == 0 and is_mirrored(ScalarProblem([(edges, 1)], base)):
        # The solution in the box is unique, so it is its own mirror image.
        beta1 = value = means[1] = thetas[1] = arb(0)
    tie = Tie(beta2, value, tuple(means), tuple(thetas))
    return (beta1, tie), [beta1, *tie.balls]
