"""The named laws with a density."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from ergmlab._base.arguments import Exact, Number, to_exact
from ergmlab._base.arrays import Floats
from ergmlab.measures.base import Measure, Tail
from ergmlab.measures.cumulants import Anchored
from ergmlab.measures.parameters import (
    assign,
    compare,
    exact_sum,
    exp,
    is_infinite,
    log,
    symbolic,
    to_interval,
    to_positive,
)
from ergmlab.measures.special_series import beta_series, quartic_series, truncated_normal_series
from ergmlab.measures.tilted_draws import draw_quartic, draw_truncated_normal, truncated_exponential
from ergmlab.measures.with_density import ContinuousMeasure

_REAL_LINE = (-math.inf, math.inf)
_MAX_EXACT_SHAPE = 2000


@dataclass(frozen=True, repr=False)
class Uniform(ContinuousMeasure):
    """The uniform law on [a, b].

    Examples
    --------
    >>> Uniform(0, 1).variance
    Fraction(1, 12)
    """

    a: Any = 0
    b: Any = 1
    _formula_holds_at_zero = False

    def __post_init__(self) -> None:
        a, b = to_interval(to_exact(self.a, "a"), to_exact(self.b, "b"))
        assign(self, a=a, b=b)

    @property
    def support(self) -> tuple[Any, Any]:
        return self.a, self.b

    def density_formula(self, x: Any) -> Any:
        return symbolic(1 / (self.b - self.a))

    def _moment(self, k: int) -> Any:
        return exact_sum([self.a**j * self.b ** (k - j) for j in range(k + 1)]) / (k + 1)

    def _cgf_formula(self, theta: Any) -> Any:
        return log((exp(self.b * theta) - exp(self.a * theta)) / ((self.b - self.a) * theta))

    def _anchored_series(self, theta: arb, length: int) -> Anchored:
        return beta_series(1, 1, self.support, theta, length)

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        gap = truncated_exponential(np.abs(theta), float(self.b - self.a), rng.random(shape))
        return np.where(theta > 0, float(self.b) - gap, float(self.a) + gap)


@dataclass(frozen=True, repr=False)
class Beta(ContinuousMeasure):
    """The law on [0, 1] with density proportional to x^(a - 1) (1 - x)^(b - 1).

    Examples
    --------
    >>> Beta(2, 3).mean
    Fraction(2, 5)
    """

    a: Any
    b: Any

    def __post_init__(self) -> None:
        assign(self, a=to_positive(self.a, "a"), b=to_positive(self.b, "b"))

    @property
    def support(self) -> tuple[Any, Any]:
        return 0, 1

    def density_formula(self, x: Any) -> Any:
        import sympy

        return x ** symbolic(self.a - 1) * (1 - x) ** symbolic(self.b - 1) / sympy.beta(self.a, self.b)

    def _moment(self, k: int) -> Any:
        return math.prod(((self.a + j) / (self.a + self.b + j) for j in range(k)), start=Fraction(1))

    def _cgf_formula(self, theta: Any) -> Any:
        import sympy

        return log(sympy.hyper([self.a], [self.a + self.b], theta))

    def _anchored_series(self, theta: arb, length: int) -> Anchored:
        return beta_series(self.a, self.b, self.support, theta, length)

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        return super()._draw(theta, shape, rng) if theta.any() else rng.beta(float(self.a), float(self.b), shape)


@dataclass(frozen=True, repr=False)
class Normal(ContinuousMeasure):
    """The Gaussian law with this mean and standard deviation.

    Examples
    --------
    >>> import sympy
    >>> Normal(1, 2).rate(sympy.Symbol("x"))
    (x - 1)**2/8
    """

    mean: Any = 0
    sd: Any = 1
    _is_elementary = True

    def __post_init__(self) -> None:
        assign(self, mean=to_exact(self.mean, "mean"), sd=to_positive(self.sd, "sd"))

    @property
    def support(self) -> tuple[Any, Any]:
        return _REAL_LINE

    @property
    def tails(self) -> tuple[Tail, Tail]:
        tail = Tail(2, 1 / (2 * self.sd**2))
        return tail, tail

    def density_formula(self, x: Any) -> Any:
        import sympy

        return exp(-((x - self.mean) ** 2) / (2 * self.sd**2)) / (self.sd * sympy.sqrt(2 * sympy.pi))

    def _cgf_formula(self, theta: Any) -> Any:
        return self.mean * theta + self.sd**2 * theta**2 / 2

    def _rate_formula(self, x: Any) -> Any:
        return (x - self.mean) ** 2 / (2 * self.sd**2)

    def _tilt(self, theta: Exact) -> Normal:
        return Normal(self.mean + self.sd**2 * theta, self.sd)

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        return rng.normal(float(self.mean) + float(self.sd**2) * theta, float(self.sd), shape)


@dataclass(frozen=True, repr=False, init=False)
class TruncatedNormal(ContinuousMeasure):
    """Normal(mean, sd) conditioned to lie in [a, b]. The ends are in the units of X, and may be infinite.

    `parent` is the Gaussian law; `mean` and `variance` are those of the truncated one.

    Examples
    --------
    >>> TruncatedNormal(0, 1, -1, 1).mean
    Fraction(0, 1)
    """

    parent: Normal
    a: Any
    b: Any

    def __init__(self, mean: Number, sd: Number, a: Number, b: Number) -> None:
        low, high = to_interval(a, b)
        assign(self, parent=Normal(mean, sd), a=low, b=high)

    def __repr__(self) -> str:
        return f"TruncatedNormal(mean={self.parent.mean}, sd={self.parent.sd}, a={self.a}, b={self.b})"

    @property
    def support(self) -> tuple[Any, Any]:
        return self.a, self.b

    @property
    def tails(self) -> tuple[Tail, Tail]:
        left, right = (Tail() if self.is_bounded_on(side) else self.parent.tails[side] for side in (0, 1))
        return left, right

    def _mass(self, theta: Any) -> Any:
        """Return the mass that the tilted parent puts on [a, b]."""
        import sympy

        centre, scale = self.parent.mean + self.parent.sd**2 * theta, self.parent.sd * sympy.sqrt(2)
        low, high = (symbolic(end) if is_infinite(end) else (end - centre) / scale for end in self.support)
        return (sympy.erfc(low) - sympy.erfc(high)) / 2  # unlike erf, it does not cancel far out

    def density_formula(self, x: Any) -> Any:
        return self.parent.density_formula(x) / self._mass(0)

    def _cgf_formula(self, theta: Any) -> Any:
        return self.parent._cgf_formula(theta) + log(self._mass(theta) / self._mass(0))

    def _anchored_series(self, theta: arb, length: int) -> Anchored:
        return truncated_normal_series(self.parent.mean, self.parent.sd, self.support, theta, length)

    def _tilt(self, theta: Exact) -> Measure:
        return TruncatedNormal(self.parent._tilt(theta).mean, self.parent.sd, self.a, self.b)

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        centres = np.broadcast_to(float(self.parent.mean) + float(self.parent.sd**2) * theta, shape)
        return draw_truncated_normal(centres, float(self.parent.sd), float(self.a), float(self.b), rng)


@dataclass(frozen=True, repr=False, init=False)
class Gamma(ContinuousMeasure):
    """The law on x > 0 with density proportional to x^(shape - 1) exp(-rate x).

    `rate` is the rate function, as for every law, so the parameter is kept as `decay`.

    Examples
    --------
    >>> Gamma(3, 2).tilt(1)
    Gamma(shape=3, rate=1)
    """

    shape: Any
    decay: Any
    _is_elementary = True

    def __init__(self, shape: Number, rate: Number) -> None:
        assign(self, shape=to_positive(shape, "shape"), decay=to_positive(rate, "rate"))

    def __repr__(self) -> str:
        return f"Gamma(shape={self.shape}, rate={self.decay})"

    @property
    def support(self) -> tuple[Any, Any]:
        return 0, math.inf

    @property
    def tails(self) -> tuple[Tail, Tail]:
        return Tail(), Tail(1, self.decay)

    def density_formula(self, x: Any) -> Any:
        import sympy

        shape = symbolic(self.shape)
        if compare(shape, _MAX_EXACT_SHAPE) == 1:  # SymPy would work out every digit of the constant
            return exp(shape * log(self.decay * x) - self.decay * x - sympy.loggamma(shape, evaluate=False)) / x
        return symbolic(self.decay) ** shape * x ** (shape - 1) * exp(-self.decay * x) / sympy.gamma(shape)

    def _log_density(self, x: Floats) -> Any:
        from scipy.special import xlogy

        scaled = float(self.decay) * x
        return xlogy(float(self.shape - 1), scaled) - scaled + math.log(self.decay) - math.lgamma(self.shape)

    def _cgf_formula(self, theta: Any) -> Any:
        return -self.shape * log(1 - theta / self.decay)

    def _rate_formula(self, x: Any) -> Any:
        return self.decay * x - self.shape - self.shape * log(self.decay * x / self.shape)

    def _tilt(self, theta: Exact) -> Measure:
        return Gamma(self.shape, self.decay - theta)

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        return rng.standard_gamma(float(self.shape), shape) / (float(self.decay) - theta)


class Exponential(Gamma):
    """The law on x > 0 with density rate * exp(-rate x). The parameter is kept as `decay`.

    Examples
    --------
    >>> Exponential(2).cgf_domain
    (-inf, Fraction(2, 1))
    """

    def __init__(self, rate: Number = 1) -> None:
        super().__init__(1, rate)

    def __repr__(self) -> str:
        return f"Exponential(rate={self.decay})"

    def _tilt(self, theta: Exact) -> Measure:
        return Exponential(self.decay - theta)


@dataclass(frozen=True, repr=False)
class Laplace(ContinuousMeasure):
    """The law with density exp(-abs(x - mean) / scale) / (2 scale).

    Examples
    --------
    >>> Laplace(0, 1).cgf(2)
    inf
    """

    mean: Any = 0
    scale: Any = 1
    _is_elementary = True

    def __post_init__(self) -> None:
        assign(self, mean=to_exact(self.mean, "mean"), scale=to_positive(self.scale, "scale"))

    @property
    def support(self) -> tuple[Any, Any]:
        return _REAL_LINE

    @property
    def tails(self) -> tuple[Tail, Tail]:
        return Tail(1, 1 / self.scale), Tail(1, 1 / self.scale)

    def density_formula(self, x: Any) -> Any:
        return exp(-abs(x - self.mean) / self.scale) / (2 * self.scale)

    def _cgf_formula(self, theta: Any) -> Any:
        return self.mean * theta - log(1 - self.scale**2 * theta**2)

    def _rate_formula(self, x: Any) -> Any:
        import sympy

        root = sympy.sqrt(1 + (x - self.mean) ** 2 / self.scale**2)
        return root - 1 - log((1 + root) / 2)

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        decay = float(1 / self.scale)
        up, down = rng.exponential(size=(2, *shape))
        return float(self.mean) + up / (decay - theta) - down / (decay + theta)


@dataclass(frozen=True, repr=False)
class Quartic(ContinuousMeasure):
    """The law with density proportional to exp(-x^4).

    Examples
    --------
    >>> print(Quartic().cgf(1000, digits=12))
    4721.94509087
    """

    @property
    def support(self) -> tuple[Any, Any]:
        return _REAL_LINE

    @property
    def tails(self) -> tuple[Tail, Tail]:
        return Tail(4, 1), Tail(4, 1)

    def density_formula(self, x: Any) -> Any:
        import sympy

        return 2 * exp(-(x**4)) / sympy.gamma(sympy.Rational(1, 4))

    def _moment(self, k: int) -> Any:
        if k % 2:
            return Fraction(0)
        import sympy

        first = sympy.Rational(k % 4 + 1, 4)
        return sympy.rf(first, k // 4) * sympy.gamma(first) / sympy.gamma(sympy.Rational(1, 4))

    def _cgf_formula(self, theta: Any) -> Any:
        import sympy

        quarter, z = sympy.Rational(1, 4), theta**4 / 256
        even = sympy.hyper([], [2 * quarter, 3 * quarter], z)
        return log(even + self._moment(2) * theta**2 / 2 * sympy.hyper([], [5 * quarter, 6 * quarter], z))

    def _anchored_series(self, theta: arb, length: int) -> Anchored:
        return 0, quartic_series(theta, length)

    def _draw(self, theta: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        return draw_quartic(np.broadcast_to(theta, shape), rng)
