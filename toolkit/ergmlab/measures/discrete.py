"""Laws with atoms only: bases for edge weights, and laws of counts."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx

from ergmlab._base.arguments import Exact, Number, has_symbols, to_exact, to_integer
from ergmlab._base.arrays import Floats
from ergmlab._base.caching import cached_property
from ergmlab._base.precision import working_precision
from ergmlab._base.result import html_table, latex
from ergmlab._numerics.balls import certify_all, to_ball
from ergmlab._numerics.series import log_of_derivatives, power_sums
from ergmlab.errors import InputError
from ergmlab.measures.atomic import DiscreteMeasure, LogConcaveCounts
from ergmlab.measures.base import Measure, Tail
from ergmlab.measures.cumulants import Anchored
from ergmlab.measures.parameters import (
    assign,
    exact_sum,
    exp,
    log,
    sign_of,
    symbolic,
    tidy,
    to_positive,
    to_probability,
    whole_if_possible,
)


class _Trials(LogConcaveCounts):
    """The number of successes in k trials."""

    k: Any
    p: Any

    @property
    def mean(self) -> Exact:
        return tidy(self.k * self.p)

    @property
    def variance(self) -> Exact:
        return tidy(self.k * self.p * (1 - self.p))

    @property
    def support(self) -> tuple[Any, Any]:
        return self.k if self.p == 1 else 0, 0 if self.p == 0 else self.k

    def exact_atoms(self) -> tuple[list[Any], list[Exact]]:
        values = list(range(self.support[0], self.support[1] + 1))
        return values, [math.comb(self.k, j) * self.p**j * (1 - self.p) ** (self.k - j) for j in values]

    def _mass(self, k: int) -> arb:
        log_ways = arb(self.k + 1).lgamma() - arb(k + 1).lgamma() - arb(self.k - k + 1).lgamma()
        return log_ways.exp() * to_ball(self.p) ** k * to_ball(1 - self.p) ** (self.k - k)

    def _ratios(self) -> Any:
        odds = to_ball(self.p / (1 - self.p))
        return lambda k: odds * (self.k - k) / (k + 1)

    def density_formula(self, x: Any) -> Any:
        import sympy

        p = symbolic(self.p)
        return sympy.binomial(self.k, x) * p**x * (1 - p) ** (self.k - x)

    def _log_mass(self, k: Floats) -> Any:
        from scipy.special import betaln, xlog1py, xlogy

        trials, p = float(self.k), float(self.p)
        failures = xlog1py(trials - k, -p) if p < 0.5 else xlogy(trials - k, float(1 - self.p))
        return xlogy(k, p) + failures - math.log1p(trials) - betaln(trials - k + 1, k + 1)

    def _cgf_formula(self, theta: Any) -> Any:
        return self.k * log(1 - self.p + self.p * exp(theta))

    def _rate_formula(self, x: Any) -> Any:
        return self.k * _coin_entropy(x / self.k, self.p)

    def _anchored_series(self, theta: arb, length: int) -> Anchored:
        anchor, series = _atomic_series((0, 1), (to_ball(1 - self.p), to_ball(self.p)), theta, length)
        return self.k * anchor, [self.k * term for term in series]

    def _tilt(self, theta: Exact) -> Measure:
        return replace(self, p=self.p * exp(theta) / (1 - self.p + self.p * exp(theta)))  # type: ignore[type-var]

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        log_odds = np.log(float(self.p)) - np.log(float(1 - self.p)) + theta
        return rng.binomial(self.k, np.exp(-np.logaddexp(0, -log_odds)), shape)


@dataclass(frozen=True, repr=False)
class Bernoulli(_Trials):
    """The law that is 1 with probability p, and otherwise 0.

    Examples
    --------
    >>> Bernoulli(0.3).variance
    Fraction(21, 100)
    """

    p: Any
    k = 1

    def __post_init__(self) -> None:
        assign(self, p=to_probability(self.p, "p"))


@dataclass(frozen=True, repr=False)
class Binomial(_Trials):
    """The number of successes in k independent trials of probability p.

    Examples
    --------
    >>> Binomial(4, "1/4").mean
    Fraction(1, 1)
    """

    k: Any
    p: Any

    def __post_init__(self) -> None:
        k = self.k if has_symbols(self.k) else to_integer(self.k, "k", minimum=0)
        assign(self, k=k, p=to_probability(self.p, "p"))


@dataclass(frozen=True, repr=False)
class Poisson(LogConcaveCounts):
    """The Poisson law with mean mu.

    Examples
    --------
    >>> Poisson(2).rate(0)
    2.0
    """

    mu: Any

    def __post_init__(self) -> None:
        assign(self, mu=to_positive(self.mu, "mu"))

    @property
    def mean(self) -> Exact:
        return self.mu

    @property
    def variance(self) -> Exact:
        return self.mu

    @property
    def support(self) -> tuple[Any, Any]:
        return 0, math.inf

    def _mass(self, k: int) -> arb:
        mu = to_ball(self.mu)
        return (k * mu.log() - mu - arb(k + 1).lgamma()).exp()

    def _ratios(self) -> Any:
        mu = to_ball(self.mu)
        return lambda k: mu / (k + 1)

    @property
    def tails(self) -> tuple[Tail, Tail]:
        return Tail(), Tail(1, math.inf)

    def density_formula(self, x: Any) -> Any:
        import sympy

        return exp(-self.mu) * symbolic(self.mu) ** x / sympy.factorial(x)

    def _log_mass(self, k: Floats) -> Any:
        from scipy.special import gammaln, xlogy

        return xlogy(k, float(self.mu)) - float(self.mu) - gammaln(k + 1)

    def _cgf_formula(self, theta: Any) -> Any:
        return self.mu * (exp(theta) - 1)

    def _rate_formula(self, x: Any) -> Any:
        return x * log(x / self.mu) - x + self.mu

    def _tilt(self, theta: Exact) -> Measure:
        return Poisson(self.mu * exp(theta))

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        return rng.poisson(float(self.mu) * np.exp(theta), shape)


@dataclass(frozen=True, repr=False)
class Geometric(LogConcaveCounts):
    """The number of failures before the first success: P(k) = p (1 - p)^k on 0, 1, 2, ...

    Examples
    --------
    >>> Geometric("1/3").cgf(1)
    inf
    """

    p: Any

    def __post_init__(self) -> None:
        assign(self, p=to_probability(to_positive(self.p, "p"), "p"))

    @property
    def mean(self) -> Exact:
        return tidy((1 - self.p) / self.p)

    @property
    def variance(self) -> Exact:
        return tidy((1 - self.p) / self.p**2)

    @property
    def support(self) -> tuple[Any, Any]:
        return 0, 0 if self.p == 1 else math.inf

    def _mass(self, k: int) -> arb:
        return to_ball(self.p) * to_ball(1 - self.p) ** k

    def _ratios(self) -> Any:
        failure = to_ball(1 - self.p)
        return lambda _k: failure

    def _tail(self, k: int, step: int) -> arb:
        with working_precision(ctx.prec + 64 + k.bit_length()):
            log_failure = (-to_ball(self.p)).log1p() if self.p < 0.5 else to_ball(1 - self.p).log()
            return (max(k, 0) * log_failure).exp() if step > 0 else -(max(k + 1, 0) * log_failure).expm1()

    @property
    def tails(self) -> tuple[Tail, Tail]:
        return Tail(), Tail() if self.is_constant else Tail(1, -log(1 - self.p))

    def density_formula(self, x: Any) -> Any:
        return self.p * symbolic(1 - self.p) ** x

    @cached_property
    def _decay(self) -> float:
        return math.inf if self.is_constant else certify_all(lambda: [-to_ball(1 - self.p).log()], None, "the decay")[0]

    def _log_mass(self, k: Floats) -> Any:
        return math.log(self.p) - np.where(k == 0, 0, k * self._decay)

    def _cgf_formula(self, theta: Any) -> Any:
        return log(self.p) - log(1 - (1 - self.p) * exp(theta))

    def _rate_formula(self, x: Any) -> Any:
        return x * log(x / (1 - self.p)) - (1 + x) * log(1 + x) - log(self.p)

    def _tilt(self, theta: Exact) -> Measure:
        return Geometric(1 - (1 - self.p) * exp(theta))

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        draws = rng.geometric(-np.expm1(theta - self._decay), shape)
        if np.any(draws == np.iinfo(np.int64).max):
            raise OverflowError("the mean is too large")
        return draws - 1


@dataclass(frozen=True, repr=False)
class Discrete(DiscreteMeasure):
    """A law on finitely many values.

    The values are sorted, equal ones are merged, and those of probability 0 are dropped. The probabilities must sum to
    1; floats that do so within rounding are normalised.

    Examples
    --------
    >>> Discrete([1, -1, 1], [0.25, 0.5, 0.25])
    Discrete(values=(-1, 1), probabilities=(1/2, 1/2))
    """

    values: Any
    probabilities: Any

    def __post_init__(self) -> None:
        try:
            pairs = list(zip(self.values, self.probabilities, strict=True))
        except (TypeError, ValueError):
            raise InputError("values and probabilities must be two sequences of one length") from None
        masses: dict[Any, Any] = defaultdict(int)
        for value, probability in pairs:
            masses[whole_if_possible(to_exact(value, "each value"))] += to_probability(probability, "each probability")
        if has_symbols(*masses):
            raise InputError("the values must be numbers, so that they can be ordered; only probabilities take symbols")
        total: Any = exact_sum(list(masses.values()))
        rounding = max((_rounding_error(probability) for _, probability in pairs), default=0) * (len(pairs) + 8)
        if has_symbols(total):
            total = total.cancel()
        if sign_of(total - 1) != 0:
            if has_symbols(total) or abs(total - 1) > min(rounding, 1e-4):
                shown = total if has_symbols(total) or total == 0 else f"1 {float(total - 1):+.3g}"
                raise InputError(f"the probabilities must sum to 1, but they sum to {shown}; divide them by their sum")
            masses = {value: mass / total for value, mass in masses.items()}
        values = tuple(sorted(value for value, mass in masses.items() if mass != 0))
        assign(self, values=values, probabilities=tuple(tidy(masses[value]) for value in values))

    def _repr_html_(self) -> str:
        atoms = list(zip(self.values, self.probabilities, strict=True))
        rows = [(f"${latex(value)}$", f"${latex(mass)}$") for value, mass in atoms[:11] + atoms[11:][-1:]]
        if len(rows) < len(atoms):
            rows.insert(-1, ("...", "..."))
        return html_table("Discrete law", [("value", "probability"), *rows])

    @property
    def support(self) -> tuple[Any, Any]:
        return self.values[0], self.values[-1]

    @property
    def n_atoms(self) -> int:
        return len(self.values)

    def atoms(self, start: int, stop: int) -> list[tuple[Fraction, arb]]:
        window = slice(max(start, 0), max(stop, 0))
        pairs = zip(self.values[window], self.probabilities[window], strict=True)
        try:
            return [(Fraction(value), to_ball(p)) for value, p in pairs]
        except TypeError:
            raise InputError("this needs a law whose values are rational; give them as fractions") from None

    def exact_atoms(self) -> tuple[list[Any], list[Exact]]:
        return list(self.values), list(self.probabilities)

    def mass_outside(self, start: int, stop: int) -> arb:
        outside = self.probabilities[: max(start, 0)] + self.probabilities[max(start, stop, 0) :]
        return sum(map(to_ball, outside), arb(0))

    @property
    def end_masses(self) -> tuple[Exact, Exact]:
        return self.probabilities[0], self.probabilities[-1]

    def density_formula(self, x: Any) -> Any:
        import sympy

        return sympy.Piecewise(*((symbolic(p), sympy.Eq(x, symbolic(value))) for value, p in self._pairs()), (0, True))

    def _pairs(self) -> Iterator[tuple[Any, Exact]]:
        return zip(self.values, self.probabilities, strict=True)

    @cached_property
    def _log_masses(self) -> Floats:
        return np.array(certify_all(lambda: [to_ball(p).log() for p in self.probabilities], None, "the probabilities"))

    def _log_density(self, x: Floats) -> Any:
        values = np.array(self.values, dtype=float)
        index = values.searchsorted(x)
        return np.where(values[index] == x, self._log_masses[index], -math.inf)

    def _moment(self, k: int) -> Any:
        return exact_sum([p * value**k for value, p in self._pairs()])

    def _cgf_formula(self, theta: Any) -> Any:
        return log(exact_sum([p * exp(theta * value) for value, p in self._pairs()]))

    def _rate_formula(self, x: Any) -> Any:
        low, high = self.support
        return _coin_entropy((x - low) / (high - low), self.probabilities[1])

    @property
    def _has_rate_formula(self) -> bool:
        return self.n_atoms == 2

    def _anchored_series(self, theta: arb, length: int) -> Anchored:
        return _atomic_series(self.values, [to_ball(p) for p in self.probabilities], theta, length)

    def _tilt(self, theta: Exact) -> Measure:
        weights = [p * exp(theta * value) for value, p in self._pairs()]
        total = exact_sum(weights)
        return self.of_exact(self.values, tuple(tidy(weight / total) for weight in weights))

    def _truncate(self, level: Exact) -> Measure:
        masses: dict[Any, Any] = defaultdict(int)
        for value, p in self._pairs():
            masses[whole_if_possible(min(max(value, -level), level))] += p
        return self.of_exact(tuple(masses), tuple(masses.values()))

    @classmethod
    def of_exact(cls, values: tuple[Any, ...], probabilities: tuple[Exact, ...]) -> Discrete:
        """Build a law, unchecked, from increasing exact values and positive exact probabilities that sum to 1."""
        law = object.__new__(cls)
        assign(law, values=values, probabilities=probabilities)
        return law

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        points = np.array(self.values, dtype=float)
        values = np.array(self.values) if all(isinstance(value, int) for value in self.values) else points
        if not theta.any():
            return rng.choice(values, shape, p=np.exp(self._log_masses))
        # The largest of the log weights, each with Gumbel noise, falls on each atom with its probability.
        best, chosen = np.full(shape, -math.inf), np.zeros(shape, dtype=np.intp)
        nearest_end = np.where(theta > 0, points[-1], points[0])
        for index, (point, log_mass) in enumerate(zip(points, self._log_masses, strict=True)):
            score = log_mass + theta * (point - nearest_end) + rng.gumbel(size=shape)
            chosen, best = np.where(score > best, index, chosen), np.maximum(best, score)
        return values[chosen]


def _coin_entropy(share: Any, p: Exact) -> Any:
    """Return the relative entropy of Bernoulli(share) against Bernoulli(p)."""
    return share * log(share / p) + (1 - share) * log((1 - share) / (1 - p))


def _atomic_series(values: Sequence[Any], masses: Sequence[arb], theta: arb, length: int) -> Anchored:
    """Expand about the heaviest atom of the tilted law, so that the others count however light they are."""
    scores = [(mass.log() + theta * to_ball(value)).mid() for value, mass in zip(values, masses, strict=True)]
    anchor = values[scores.index(max(scores))] if all(score.is_finite() for score in scores) else values[0]
    offsets = [to_ball(value - anchor) for value in values]
    weights = [mass * (theta * offset).exp() for mass, offset in zip(masses, offsets, strict=True)]
    return anchor, log_of_derivatives(power_sums(weights, offsets, length))


def _rounding_error(probability: Number) -> float:
    if isinstance(probability, float | np.floating):
        return 4 * float(np.finfo(type(probability)).eps)
    return 4 * math.ulp(1.0) if hasattr(probability, "_mpf_") else 0.0
