"""Laws with atoms only: bases for edge weights, and laws of counts."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, ctx

from ergmlab._numerics.arguments import Exact, Number, has_symbols, to_exact, to_integer
from ergmlab._numerics.balls import to_ball
from ergmlab.errors import InputError
from ergmlab.measures.base import Measure
from ergmlab.measures.parameters import assign, sign_of, tidy, to_positive, to_probability, whole_if_possible


class DiscreteMeasure(Measure):
    """A law whose atoms are numbered from 0, in increasing order of value."""

    @property
    def n_atoms(self) -> int | None:
        """The number of atoms, or None if there are infinitely many."""
        raise NotImplementedError

    def atoms(self, start: int, stop: int) -> list[tuple[Fraction, arb]]:
        """Return the value and probability of the atoms numbered start to stop - 1, at flint's current precision."""
        raise NotImplementedError

    def mass_outside(self, start: int, stop: int) -> arb:
        """Enclose the mass of all other atoms than those of `atoms`, to full relative accuracy."""
        raise NotImplementedError


class _Counts(DiscreteMeasure):
    """A log-concave law on consecutive integers."""

    @property
    def n_atoms(self) -> int | None:
        low, high = self.support
        return None if high == math.inf else int(high - low) + 1

    def _mass(self, k: int) -> arb:
        raise NotImplementedError

    def _ratios(self) -> Any:
        """Return the function k -> P(k + 1) / P(k)."""
        raise NotImplementedError

    def atoms(self, start: int, stop: int) -> list[tuple[Fraction, arb]]:
        start, stop = max(start, 0), min(stop, self.n_atoms or stop)
        if self.n_atoms == 1:
            return [(Fraction(self.support[0]), arb(1))][start : max(stop, 0)]
        found: list[tuple[Fraction, arb]] = []
        with ctx.workprec(ctx.prec + 64 + stop.bit_length()):
            ratio = self._ratios()
            for k in range(start, stop):
                found.append((Fraction(k), found[-1][1] * ratio(k - 1) if found else self._mass(k)))
        return found

    def mass_outside(self, start: int, stop: int) -> arb:
        if start >= stop:
            return arb(1)
        if self.n_atoms == 1:
            return arb(0 if start <= 0 < stop else 1)
        return self._tail(start - 1, -1) + self._tail(stop, 1)

    def _tail(self, k: int, step: int) -> arb:
        """Enclose the mass from k onwards in the direction of `step`."""
        low, high = self.support
        if k * step > (high if step > 0 else -low):
            return arb(0)
        if (k + step - float(self.mean)) * step < 0:
            return 1 - self._tail(k - step, -step)
        negligible = arb(2) ** -ctx.prec
        with ctx.workprec(ctx.prec + 64 + k.bit_length()):
            k = min(max(k, low), high)
            ratio, term, total = self._ratios(), self._mass(k), arb(0)
            while True:
                total += term
                if not low <= k + step <= high:
                    return total
                shrink = ratio(k) if step > 0 else 1 / ratio(k - 1)
                term, k = term * shrink, k + step
                # The ratios only fall from here on, so a geometric series bounds the rest.
                if shrink < 1 and (rest := term / (1 - shrink)) < total * negligible:
                    return total + rest.union(arb(0))


class _Trials(_Counts):
    """The number of successes in k trials."""

    k: Any
    p: Number

    @property
    def mean(self) -> Exact:
        return tidy(self.k * self.p)

    @property
    def variance(self) -> Exact:
        return tidy(self.k * self.p * (1 - self.p))

    @property
    def support(self) -> tuple[Any, Any]:
        return self.k if self.p == 1 else 0, 0 if self.p == 0 else self.k

    def _mass(self, k: int) -> arb:
        log_ways = arb(self.k + 1).lgamma() - arb(k + 1).lgamma() - arb(self.k - k + 1).lgamma()
        return log_ways.exp() * to_ball(self.p) ** k * to_ball(1 - self.p) ** (self.k - k)

    def _ratios(self) -> Any:
        odds = to_ball(self.p / (1 - self.p))
        return lambda k: odds * (self.k - k) / (k + 1)

    def _draw(self, size: Any, rng: np.random.Generator) -> Any:
        return rng.binomial(self.k, float(self.p), size)


@dataclass(frozen=True)
class Bernoulli(_Trials):
    """The law that is 1 with probability p, and otherwise 0."""

    p: Number
    k = 1

    def __post_init__(self) -> None:
        assign(self, p=to_probability(self.p, "p"))


@dataclass(frozen=True)
class Binomial(_Trials):
    """The number of successes in k independent trials of probability p."""

    k: Number
    p: Number

    def __post_init__(self) -> None:
        k = self.k if has_symbols(self.k) else to_integer(self.k, "k", minimum=0)
        assign(self, k=k, p=to_probability(self.p, "p"))


@dataclass(frozen=True)
class Poisson(_Counts):
    """The Poisson law with mean mu."""

    mu: Number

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

    def _draw(self, size: Any, rng: np.random.Generator) -> Any:
        return rng.poisson(float(self.mu), size)


@dataclass(frozen=True)
class Geometric(_Counts):
    """The number of failures before the first success: P(k) = p (1 - p)^k on 0, 1, 2, ..."""

    p: Number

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
        with ctx.workprec(ctx.prec + 64 + k.bit_length()):
            log_failure = (-to_ball(self.p)).log1p() if self.p < 0.5 else to_ball(1 - self.p).log()
            return (max(k, 0) * log_failure).exp() if step > 0 else -(max(k + 1, 0) * log_failure).expm1()

    def _draw(self, size: Any, rng: np.random.Generator) -> Any:
        return rng.geometric(float(self.p), size) - 1


@dataclass(frozen=True)
class Discrete(DiscreteMeasure):
    """A law on finitely many values."""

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
        total = sum(masses.values())
        rounding = max((_rounding_error(probability) for _, probability in pairs), default=0) * (len(pairs) + 8)
        if has_symbols(total):
            total = total.cancel()
        if sign_of(total - 1) != 0:
            if has_symbols(total) or abs(total - 1) > min(rounding, 1e-4):
                shown = total if has_symbols(total) else f"1 {float(total - 1):+.3g}"
                raise InputError(f"the probabilities must sum to 1, but they sum to {shown}; divide them by their sum")
            masses = {value: mass / total for value, mass in masses.items()}
        values = tuple(sorted(value for value, mass in masses.items() if mass != 0))
        assign(self, values=values, probabilities=tuple(tidy(masses[value]) for value in values))

    @cached_property
    def mean(self) -> Exact:
        return tidy(sum(p * value for value, p in zip(self.values, self.probabilities, strict=True)))

    @cached_property
    def variance(self) -> Exact:
        return tidy(sum(p * value**2 for value, p in zip(self.values, self.probabilities, strict=True)) - self.mean**2)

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

    def mass_outside(self, start: int, stop: int) -> arb:
        outside = self.probabilities[: max(start, 0)] + self.probabilities[max(start, stop, 0) :]
        return sum(map(to_ball, outside), arb(0))

    def _draw(self, size: Any, rng: np.random.Generator) -> Any:
        values = np.array([value if isinstance(value, int) else float(value) for value in self.values])
        return rng.choice(values, size, p=np.array(self.probabilities, dtype=float))


def _rounding_error(probability: Number) -> float:
    if isinstance(probability, float | np.floating):
        return 4 * float(np.finfo(type(probability)).eps)
    return 4 * math.ulp(1.0) if hasattr(probability, "_mpf_") else 0.0
