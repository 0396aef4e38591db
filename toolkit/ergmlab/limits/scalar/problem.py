"""The problem sup_u [P(u) - h(u)/2], and its pieces as functions of the tilt theta = h'(u)."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import arb, arb_poly

from ergmlab._base.arguments import Exact, has_symbols
from ergmlab._numerics.balls import to_ball
from ergmlab._numerics.series import Series, padded
from ergmlab.errors import InputError
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import tidy
from ergmlab.models.ergm import Model, as_ergm
from ergmlab.models.finiteness.growth import law_of, polynomial


@dataclass(frozen=True, init=False)
class ScalarProblem:
    """The polynomial P and the base. `base=None` is the counting measure, whose h is Bernoulli(1/2)'s less log 2.

    `terms` are pairs of an edge count and an exact coefficient. `coefficients[e]` is that of u^e; the last is not 0.

    Examples
    --------
    >>> ScalarProblem([(1, -1), (3, 1), (3, 1)]).coefficients
    (Fraction(0, 1), Fraction(-1, 1), Fraction(0, 1), Fraction(2, 1))
    """

    coefficients: tuple[Exact, ...]
    base: Measure | None

    def __init__(self, terms: Iterable[tuple[int, Any]], base: Measure | None = None) -> None:
        sums = polynomial((edges, tidy(coefficient)) for edges, coefficient in terms)
        if has_symbols(*sums.values()) or law_of(base).is_symbolic:
            raise InputError("a limit needs numbers, but the model holds symbols; substitute values for them")
        dense = tuple(tidy(sums.get(edges, Fraction(0))) for edges in range(max(sums, default=0) + 1))
        object.__setattr__(self, "coefficients", dense)
        object.__setattr__(self, "base", base)

    @classmethod
    def of(cls, model: Model) -> ScalarProblem:
        ergm = as_ergm(model)
        return cls(((motif.n_edges, beta) for motif, beta in ergm.terms), ergm.base)

    @property
    def law(self) -> Measure:
        """The base as a probability measure."""
        return law_of(self.base)

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @cached_property
    def field(self) -> list[Exact]:
        """The coefficients of 2 P', the tilt that the mean u puts on one edge."""
        return [2 * k * coefficient for k, coefficient in enumerate(self.coefficients)][1:] or [Fraction(0)]


def shifted(coefficients: Sequence[Any], centre: Any) -> list[Any]:
    """Return the coefficients of a polynomial in powers of u - centre, for exact numbers or balls."""
    moved = list(coefficients)
    for start in range(len(moved) - 1):
        for k in reversed(range(start, len(moved) - 1)):
            moved[k] += centre * moved[k + 1]
    return moved


def raised(u: Any, exponent: int) -> Any:
    return math.prod([u] * exponent)  # Arb's own power of a ball around 0 is NaN


def mean_series(law: Measure, theta: arb, length: int) -> arb_poly:
    """Return that many Taylor coefficients of the tilted mean."""
    return arb_poly([cumulant / math.factorial(k) for k, cumulant in enumerate(law.cgf_balls(theta, length)[1:])])


class Enclosures:
    """A problem in balls, at the precision at which it is built."""

    def __init__(self, problem: ScalarProblem) -> None:
        self.problem, self.law = problem, problem.law
        self.energy = arb_poly([to_ball(coefficient) for coefficient in problem.coefficients])
        self.field = 2 * self.energy.derivative()
        self.feedback = self.field.derivative()
        self._means: dict[Any, arb] = {}

    def mean(self, theta: arb) -> arb:
        """Enclose u at an exact tilt."""
        key = theta.man_exp()
        if key not in self._means:
            self._means[key] = self.law.cgf_balls(theta, 2)[1]
        return self._means[key]

    def excess(self, theta: arb, length: int) -> Series:
        """Expand 2 P'(u) - theta in theta. It has the sign of g', and its own slope is 2 v P'' - 1."""
        mean, total = mean_series(self.law, theta, length), arb_poly([])
        for coefficient in reversed(self.field.coeffs()):
            total = (total * mean).truncate(length) + coefficient
        return padded((total - arb_poly([theta, 1])).coeffs(), length)

    def objective(self, theta: arb, u: arb, cgf: arb) -> arb:
        """Enclose g at the mean u of a tilt, given the cgf of `law` there."""
        if self.problem.base is None:  # adding log 2 to the cgf would lose a value near 0
            cgf = theta.exp().log1p() if theta < 0 else cgf + arb.const_log2()
        return self.energy(u) + (cgf - theta * u) / 2


def polynomial_range(polynomial: arb_poly, low: arb, high: arb) -> tuple[arb, arb]:
    """Bound a polynomial from below and above, term by term. One ball would lose the end that is nearer to 0."""
    least = most = arb(0)
    left = right = arb(1)
    for k, coefficient in enumerate(polynomial.coeffs()):
        if not coefficient.is_zero():
            first, last = coefficient * left, coefficient * right
            smaller, larger = first.lower().min(last.lower()), first.upper().max(last.upper())
            if k and k % 2 == 0 and not (low > 0 or high < 0):
                smaller, larger = smaller.min(0), larger.max(0)
            least, most = least + smaller, most + larger
        left, right = left * low, right * high
    return least, most
