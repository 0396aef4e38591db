"""The limit of the dense multiplier: the minimiser of g in (3.12) of "Maximum entropy based testing in network models".

With L the scalar objective, g(lambda) = lambda p0^e / a + max_u [L(u) - lambda u^e / a] - max_u L(u). It is convex, and
falls exactly where the inner maximiser exceeds p0, so it is least where that maximiser passes p0 or jumps it.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from flint import arb, ctx

from ergmlab._base.arguments import Exact, Number, has_symbols, to_digits, to_exact
from ergmlab._base.result import Result
from ergmlab._numerics.balls import bits_for, certify, exact_value, to_ball, to_number
from ergmlab.errors import InputError
from ergmlab.graphs.motifs import MotifLike, as_motif
from ergmlab.limits.phases.coefficient_line import CoefficientLine
from ergmlab.limits.rules import scalar_rule
from ergmlab.limits.scalar.isolation import Unresolved
from ergmlab.limits.scalar.problem import Enclosures
from ergmlab.limits.scalar.solver import (
    ScalarProblem,
    ScalarSolution,
    coincidence_bits,
    current_digits,
    number,
    settle,
    solve,
)
from ergmlab.measures.discrete import Bernoulli
from ergmlab.measures.parameters import compare
from ergmlab.models.erdos_renyi import ErdosRenyi
from ergmlab.models.ergm import ERGM, Model, as_ergm

Status = Literal["proved", "approximation"]


@dataclass(frozen=True, kw_only=True, repr=False)
class DenseMultiplier(Result):
    """The limit lambda° of the multiplier, in dense scale: m^(v - 2) times the raw root.

    Attributes
    ----------
    value, minimum
        lambda°, and g there.
    status : {"proved", "approximation"}
        "approximation" if only constant kernels were compared, with no proof that they are the best. See `reason`.
    is_kink : bool
        True if g has a corner at lambda°. Then every p0 between the two `maximizers` gives the same lambda°.
    smooth_candidate
        The lambda at which p0 is stationary. It is lambda° unless there is a kink.
    p0
        The null's limiting edge density.
    """

    value: Any
    status: Status
    reason: str
    minimum: Any
    is_kink: bool
    smooth_candidate: Any
    maximizers: tuple[Any, ...]
    p0: Any
    method: str = "every jump of the inner maximiser bracketed by certified global maxima"

    def _title(self) -> str:
        return "Limit of the multiplier, in dense scale"

    def _rows(self) -> list[tuple[str, object]]:
        return [
            ("value", self.value),
            ("status", self.status),
            ("reason", self.reason),
            ("minimum of g", self.minimum),
            ("kink between", self.maximizers if self.is_kink else None),
            ("smooth candidate", self.smooth_candidate if self.is_kink else None),
            ("null density", self.p0),
            ("method", self.method),
        ]


@dataclass(frozen=True, kw_only=True, repr=False)
class DenseObjective(Result):
    """g(lambda). With the status "approximation", only constant kernels were compared."""

    value: Any
    status: Status
    reason: str

    def _title(self) -> str:
        return "The dense multiplier's objective"

    def _rows(self) -> list[tuple[str, object]]:
        return [("value", self.value), ("status", self.status), ("reason", self.reason)]


def dense_multiplier_limit(
    motif: MotifLike, model: Model, null: Model | Number, digits: int | None = None
) -> DenseMultiplier:
    """Return lambda° of Theorem 3.7: the limit of the population multiplier as the graphs grow.

    Parameters
    ----------
    motif : motif
        The motif that is counted.
    model : ERGM or ErdosRenyi
        The law of the graphs, which are simple. Its number of vertices plays no part.
    null : ERGM, ErdosRenyi or number
        The model whose mean count is h0, or its edge density p0.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    DenseMultiplier

    Examples
    --------
    >>> limit = dense_multiplier_limit("triangle", ErdosRenyi(50, 0.1), ErdosRenyi(50, 0.5))
    >>> round(limit.value, 6), limit.is_kink, round(limit.smooth_candidate, 6), limit.status
    (-6.885958, True, -8.788898, 'proved')
    """
    family, digits = _Family(motif, model, null), to_digits(digits)
    if family.p0 in (0, 1):
        raise InputError("the null is the empty or the complete graph, so the multiplier is infinite at every size")
    contains_null = family.contains_null(bits_for(digits))
    line = CoefficientLine(family.problem, family.motif.n_edges)
    own = sum(beta for other, beta in family.model.terms if other.n_edges == line.power)

    def enclose() -> list[arb]:
        p0, untilted = family.null_density(), family.solve(0)
        smooth = family.smooth_candidate(p0)
        if contains_null is not None:
            is_stationary = any(point.u.overlaps(p0) for point in untilted.points)
            return [arb(0), arb(0), arb(0) if is_stationary else smooth, p0, *(p.u for p in untilted.maximizers)]
        if not smooth.is_finite():  # p0 is too near an end for this precision
            raise Unresolved
        for tie in line.ties(line.folds()):
            if not (p0 < tie.means[0] or p0 > tie.means[-1]):
                kink = (to_ball(own) - tie.coefficient) * family.motif.automorphisms
                value = kink if tie.means[0] < p0 < tie.means[-1] else kink.union(smooth)
                return [value, value * family.copies(p0) + tie.value - untilted.supremum, smooth, p0, *tie.means]
        return [smooth, family.height(p0) - untilted.supremum, smooth, p0, p0]

    balls, caveats = settle(lambda: (found := enclose(), found), family.longest, digits)
    value, minimum, candidate, p0, *maximizers = (number(ball, digits) for ball in balls)
    centre, radius = exact_value(balls[0]), exact_value(balls[0].rad())
    status, reason = family.verdict([centre - radius, centre + radius])
    return DenseMultiplier(
        value=value,
        status=status,
        reason="; ".join([reason + (contains_null or ""), *caveats]),
        minimum=minimum,
        is_kink=len(maximizers) > 1,
        smooth_candidate=candidate,
        maximizers=tuple(maximizers),
        p0=p0,
    )


def dense_multiplier_objective(
    motif: MotifLike, model: Model, null: Model | Number, lam: Number, digits: int | None = None
) -> DenseObjective:
    """Return g(lambda) of (3.12), the limit of log E exp(-lambda (count - h0) / m^(v - 2)) / m^2.

    `lam` is in dense scale. The other arguments are those of `dense_multiplier_limit`.

    Examples
    --------
    >>> round(dense_multiplier_objective("triangle", ErdosRenyi(50, 0.4), 0.5, -1).value, 6)
    -0.008218
    """
    family, digits, exact = _Family(motif, model, null), to_digits(digits), to_exact(lam, "lam")
    if exact == 0:
        return DenseObjective(value=to_number(arb(0), digits), status="proved", reason="g(0) is 0 by definition")
    value = certify(lambda: family.objective(exact, family.null_density()), digits, "g(lambda)")
    status, reason = family.verdict([exact])
    return DenseObjective(value=value, status=status, reason=reason)


class _Family:
    """A model tilted by a motif's count, against a null. Enclosures are at flint's current precision."""

    def __init__(self, motif: MotifLike, model: Model, null: Model | Number) -> None:
        self.motif, self.model = as_motif(motif), _on_simple_graphs(model, "model")
        self.problem = ScalarProblem.of(self.model)
        self.null = _on_simple_graphs(null, "null") if isinstance(null, ERGM) else None
        self.p0: Any = None
        if self.null is None:
            self.p0 = null.p if isinstance(null, ErdosRenyi) else to_exact(null, "null")
            if has_symbols(self.p0) or -1 in (compare(self.p0, 0), compare(1, self.p0)):
                raise InputError(f"null must be a model, or its edge density as a number from 0 to 1; got {self.p0}")
        elif len(solve(ScalarProblem.of(self.null)).maximizers) > 1:
            raise InputError("the null has two phases, so it has no single edge density; pass the density of one")
        other = ScalarProblem([(1, self.p0)]) if self.null is None else ScalarProblem.of(self.null)
        self.longest = max(self.problem, other, key=lambda problem: coincidence_bits(problem, 0))

    def tilted(self, lam: Exact | int) -> ERGM:
        terms = dict(self.model.terms)
        terms[self.motif] = terms.get(self.motif, 0) - lam * Fraction(1, self.motif.automorphisms)
        return ERGM(terms, base=self.model.base)

    def solve(self, lam: Exact | int) -> ScalarSolution:
        return solve(ScalarProblem.of(self.tilted(lam)), current_digits())

    def null_density(self) -> arb:
        if self.null is None:
            return to_ball(self.p0)
        return solve(ScalarProblem.of(self.null), current_digits()).maximizers[0].u

    def copies(self, u: arb) -> arb:
        return u**self.motif.n_edges / self.motif.automorphisms

    def objective(self, lam: Exact, p0: arb) -> arb:
        return to_ball(lam) * self.copies(p0) + self.solve(lam).supremum - self.solve(0).supremum

    def _tilt_at(self, u: arb) -> arb:
        p = to_ball(self.problem.law.mean)
        return (u * (1 - p) / ((1 - u) * p)).log()

    def height(self, u: arb) -> arb:
        """Enclose L(u)."""
        theta = self._tilt_at(u)
        return Enclosures(self.problem).objective(theta, u, self.problem.law.cgf_balls(theta, 0)[0])

    def smooth_candidate(self, p0: arb) -> arb:
        return (
            (Enclosures(self.problem).field(p0) - self._tilt_at(p0)) * p0 / (2 * self.motif.n_edges * self.copies(p0))
        )

    def contains_null(self, wanted: int) -> str | None:
        """Return a remark, perhaps empty, if p0 lies among the model's own maximisers, so that lambda° is 0."""
        if (self.null is not None and ScalarProblem.of(self.null) == self.problem) or (
            self.problem.degree == 0 and self.p0 == self.problem.law.mean
        ):
            return ""
        for precision in (wanted, coincidence_bits(self.longest, wanted)):
            with ctx.workprec(precision):
                peaks, p0 = self.solve(0).maximizers, self.null_density()
                if p0 < peaks[0].u or p0 > peaks[-1].u:
                    return None
                remark = f"; the null's density is among the model's maximisers, to {current_digits()} digits"
        return remark

    def verdict(self, lams: list[Exact]) -> tuple[Status, str]:
        """Tell whether constants are proved best for the null, for the model, and for it at each of these tilts."""
        if self.null is not None and not (ruling := scalar_rule(self.null)).constant_limit:
            return "approximation", f"the null is not proved to approach a constant: {ruling.reason}"
        for lam in (Fraction(0), *lams):
            if (ruling := scalar_rule(self.tilted(lam))).status != "proved":
                cause = "lambda > 0 lowers the motif's coefficient, and " if compare(lam, 0) == 1 else ""
                return "approximation", f"{cause}a kernel that is not constant may do better: {ruling.reason}"
        return "proved", f"constants are optimal for the tilted model: {ruling.reason}"


def _on_simple_graphs(model: Model, name: str) -> ERGM:
    ergm = ERGM({}, base=Bernoulli(model.p)) if isinstance(model, ErdosRenyi) else as_ergm(model)
    if not (ergm.base is None or (isinstance(ergm.base, Bernoulli) and not ergm.base.is_constant)):
        raise InputError(f"the {name} must be random simple graphs: base=None or Bernoulli(p) with 0 < p < 1")
    return ergm
