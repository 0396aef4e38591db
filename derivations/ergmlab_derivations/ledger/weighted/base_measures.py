"""Claims for the cumulant generating function and the rate function of each named base."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath
from mpmath import mp

from ergmlab.claims.checks import Lazy, formula_check
from ergmlab.claims.claim import Claim
from ergmlab.measures import continuous, discrete


def _derived() -> Any:
    from ergmlab_derivations.derive import transforms

    return transforms


@dataclass(frozen=True)
class _Base:
    """A family, with its parameters' ranges, and one member whose unnormalised density is written out for mpmath."""

    name: str
    family: Callable[..., Any]
    ranges: dict[str, tuple[Any, Any]]
    example: tuple[Any, ...]
    weight: Callable[[Any], Any]
    grid: Any
    """The atoms to sum over, as a range, or the points at which to cut the integral."""
    cgf: str
    rate: str = ""
    tilts: tuple[Any, Any] = (-5, 5)
    means: tuple[Any, Any] = (0, 1)

    def symbols(self) -> list[Any]:
        return [getattr(_derived(), name) for name in self.ranges]

    def where(self, variable: str, interval: tuple[Any, Any]) -> Lazy:
        ranges = self.ranges | {variable: interval}
        return Lazy(lambda: {getattr(_derived(), name): ends for name, ends in ranges.items()})

    def at_example(self, formula: Any) -> Any:
        return formula.subs(dict(zip(self.symbols(), self.example, strict=True)))

    def integral(self, theta: Any) -> Any:
        def tilted(x: Any) -> Any:
            return self.weight(x) * mpmath.exp(theta * x)

        return mpmath.fsum(map(tilted, self.grid)) if isinstance(self.grid, range) else mpmath.quad(tilted, self.grid)


_THIRD = Fraction(1, 3)
_LINE = (-20, 20)
_ENDS = {"low": (-3, 0), "high": (0, 3)}
_GAUSSIAN = {"mean": (-3, 3), "sd": (_THIRD, 3)}
_BASES = (
    _Base(
        "bernoulli", discrete.Bernoulli, {"p": (0, 1)}, (_THIRD,), lambda k: 2 - k, range(2),
        "log(1 - p + p e^theta)", "x log(x/p) + (1 - x) log((1 - x)/(1 - p)) on [0, 1]",
    ),
    _Base(
        "binomial", discrete.Binomial, {"trials": (3, 9), "p": (0, 1)}, (5, _THIRD),
        lambda k: mpmath.binomial(5, k) / 2**k, range(6),
        "N log(1 - p + p e^theta)", "x log(x/(N p)) + (N - x) log((N - x)/(N - N p)) on [0, N]", means=(0, 3),
    ),
    _Base(
        "poisson", discrete.Poisson, {"mu": (0, 20)}, (2,), lambda k: 2**k / mpmath.factorial(k), range(200),
        "mu (e^theta - 1)", "x log(x/mu) - x + mu for x >= 0", means=(0, 50),
    ),
    _Base(
        "geometric", discrete.Geometric, {"p": (Fraction(1, 2), 1)}, (2 * _THIRD,), lambda k: mpmath.mpf(3) ** -k,
        range(400), "log p - log(1 - (1 - p) e^theta) for theta < -log(1 - p)",
        "x log(x/(1 - p)) - (1 + x) log(1 + x) - log p for x >= 0", tilts=(-5, 2 * _THIRD), means=(0, 50),
    ),
    _Base(
        "uniform", continuous.Uniform, _ENDS, (-1, 2), lambda _x: 1, [-1, 2],
        "log((e^(B theta) - e^(A theta))/((B - A) theta))", tilts=(0, 5),
    ),
    _Base(
        "beta", continuous.Beta, {"a": (0, 5), "b": (0, 5)}, (2, 3), lambda x: x * (1 - x) ** 2, [0, 1],
        "log 1F1(a; a + b; theta)",
    ),
    _Base(
        "normal", continuous.Normal, _GAUSSIAN, (1, 2), lambda x: mpmath.exp(-((x - 1) ** 2) / 8), [-60, 0, 60],
        "m theta + sigma^2 theta^2/2", "(x - m)^2/(2 sigma^2)", means=_LINE,
    ),
    _Base(
        "truncated-normal", continuous.TruncatedNormal, _GAUSSIAN | _ENDS, (1, 2, -1, 2),
        lambda x: mpmath.exp(-((x - 1) ** 2) / 8), [-1, 2],
        "the Gaussian's, plus the log of the ratio of the masses of [A, B] after and before the tilt",
    ),
    _Base(
        "exponential", continuous.Exponential, {"decay": (1, 5)}, (2,), lambda x: mpmath.exp(-2 * x), [0, 10, 100],
        "-log(1 - theta/r) for theta < r", "r x - 1 - log(r x) for x > 0", tilts=(-5, 1), means=(0, 50),
    ),
    _Base(
        "gamma", continuous.Gamma, {"shape": (0, 9), "decay": (1, 5)}, (3, 2), lambda x: x**2 * mpmath.exp(-2 * x),
        [0, 10, 100], "-k log(1 - theta/r) for theta < r", "r x - k - k log(r x/k) for x > 0",
        tilts=(-5, 1), means=(0, 50),
    ),
    _Base(
        "laplace", continuous.Laplace, {"mean": (21, 25), "scale": (0, 1)}, (1, _THIRD),
        lambda x: mpmath.exp(-3 * abs(x - 1)), [-40, 1, 40], "m theta - log(1 - s^2 theta^2) for |theta| < 1/s",
        "w - 1 - log((1 + w)/2) with w = sqrt(1 + (x - m)^2/s^2)", tilts=(-1, 1), means=_LINE,
    ),
    _Base(
        "quartic", continuous.Quartic, {}, (), lambda x: mpmath.exp(-(x**4)), [-4, 0, 4],
        "log(0F2(; 1/2, 3/4; z) + v theta^2/2 0F2(; 5/4, 3/2; z)) with z = theta^4/256 and v = Gamma(3/4)/Gamma(1/4)",
    ),
)  # fmt: skip


def _cgf_claim(base: _Base) -> Claim:
    @cache
    def total(_precision: int) -> Any:
        return base.integral(0)

    closed_form = formula_check(
        "the library's closed form is the one derived from the density",
        Lazy(lambda: base.family(*base.symbols()).cgf(_derived().theta)),
        Lazy(lambda: _derived().cgf(base.name)),
        base.where("theta", base.tilts),
    )
    quadrature = formula_check(
        "the derived form agrees with quadrature or summation",
        Lazy(lambda: base.at_example(_derived().cgf(base.name))),
        lambda theta: mpmath.log(base.integral(theta) / total(mp.prec)),
        Lazy(lambda: {_derived().theta: [-_THIRD, 2 * _THIRD]}),
        digits=20,
    )
    statement = f"The cumulant generating function of the {base.name} base is {base.cgf}."
    return Claim(
        id=f"weighted:cgf-{base.name}",
        statement=statement,
        steps=lambda: _derived().cgf_steps(base.name),
        checks=(closed_form, quadrature),
    )


def _rate_claim(base: _Base) -> Claim:
    if base.rate:
        statement = f"The rate function of the {base.name} base is {base.rate}."
        check = formula_check(
            "the library's closed form is the Legendre transform of the derived cgf",
            Lazy(lambda: base.family(*base.symbols()).rate(_derived().x)),
            Lazy(lambda: _derived().rate(base.name)),
            base.where("x", base.means),
        )
    else:
        statement = f"The rate function of the {base.name} base is theta x - Lambda(theta) where Lambda'(theta) = x."
        check = formula_check(
            "the library's value is the Legendre transform of the derived cgf, solved by mpmath",
            lambda x: base.family(*base.example).rate(x, digits=mp.dps),
            lambda x: _solved_transform(base, x),
            Lazy(lambda: {_derived().x: [Fraction(1, 5), Fraction(3, 4)]}),
        )
    return Claim(
        id=f"weighted:rate-{base.name}",
        statement=statement,
        steps=lambda: _derived().rate_steps(base.name, is_solvable=bool(base.rate)),
        checks=(check,),
    )


def _solved_transform(base: _Base, x: Any) -> Any:
    cgf, slope = _compiled(base.name)
    theta = mpmath.findroot(lambda theta: slope(theta) - x, (-0.5, 0.75))
    return theta * x - cgf(theta)


@cache
def _compiled(name: str) -> list[Callable[[Any], Any]]:
    import sympy

    (base,) = (base for base in _BASES if base.name == name)
    cgf, theta = base.at_example(_derived().cgf(name)), _derived().theta
    return [sympy.lambdify(theta, formula, "mpmath") for formula in (cgf, cgf.diff(theta))]


CLAIMS = tuple(claim(base) for base in _BASES for claim in (_cgf_claim, _rate_claim))
