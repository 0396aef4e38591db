"""Cumulant generating functions from densities, and rate functions as their Legendre transforms, in SymPy.

The cumulant generating function (cgf) is Lambda(theta) = log E exp(theta X). The rate function is the maximum over
theta of theta x - Lambda(theta). SymPy cannot do most of these integrals as they stand, so each helper below brings one
kind into a form that it can.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import mpmath
import sympy
from sympy import Expr, exp, log, oo

theta, x, mean, low, high = sympy.symbols("theta x m A B", real=True)
p, mu, sd, decay, shape, scale, a, b = sympy.symbols("p mu sigma r k s a b", positive=True)
trials = sympy.Symbol("N", integer=True, positive=True)
_n = sympy.Symbol("n", integer=True, nonnegative=True)
_ROOT = sympy.Dummy(real=True)


def _sum(term: Expr, stop: Expr | int) -> Expr:
    """Sum a series where it converges."""
    total = sympy.summation(term, (_n, 0, stop))
    return total.replace(sympy.Piecewise, lambda *pieces: pieces[0][0])


def _half_line(factor: Expr, slope: Expr) -> Expr:
    """Integrate factor * exp(-slope x) over x > 0, for a slope that the domain of the cgf keeps positive."""
    positive = sympy.Dummy(positive=True)
    return sympy.integrate(factor * exp(-positive * x), (x, 0, oo)).subs(positive, slope)


def _hypergeometric(term: Expr) -> Expr:
    """Sum a series over n >= 0 whose consecutive terms have a ratio that is rational in n."""
    ratio = sympy.factor(sympy.hypersimp(term, _n) * (_n + 1))
    above, below = (sympy.Poly(part, _n) for part in ratio.as_numer_denom())
    parameters = ([-root for root in sympy.roots(part, multiple=True)] for part in (above, below))
    return term.subs(_n, 0) * sympy.hyper(*parameters, above.LC() / below.LC())


def _gaussian(start: Expr, stop: Expr) -> Expr:
    """Integrate exp(theta x - (x - m)^2 / (2 sigma^2)), after moving the peak of the exponent to 0."""
    exponent = theta * x - (x - mean) ** 2 / (2 * sd**2)
    (peak,) = sympy.solve(exponent.diff(x), x)
    height = exponent.subs(x, peak).expand()
    primitive = sympy.integrate(exp((exponent.subs(x, peak + x) - height).expand()), x)
    at_start, at_stop = (primitive.subs(x, end if end.is_infinite else end - peak) for end in (start, stop))
    return exp(height) * (at_stop - at_start)


def _quartic() -> Expr:
    """Integrate exp(theta x - x^4) term by term. The odd powers vanish, and the even ones form two series."""
    power = sympy.Dummy(positive=True)
    half = sympy.integrate(x**power * exp(-(x**4)), (x, 0, oo))
    terms = (theta**m / sympy.factorial(m) * sympy.gammasimp(half).subs(power, m) for m in (4 * _n, 4 * _n + 2))
    return sum(map(_hypergeometric, terms))


_TRANSFORMS = {
    "bernoulli": lambda: _sum(p**_n * (1 - p) ** (1 - _n) * exp(theta * _n), 1),
    "binomial": lambda: _sum(sympy.binomial(trials, _n) * x**_n, trials).subs(x, p * exp(theta) / (1 - p)),
    "poisson": lambda: _sum(x**_n / sympy.factorial(_n), oo).subs(x, mu * exp(theta)),
    "geometric": lambda: _sum(x**_n, oo).subs(x, (1 - p) * exp(theta)),
    "uniform": lambda: sympy.integrate(exp(theta * x), (x, low, high), conds="none"),
    # Euler's integral gives each term of the exponential series.
    "beta": lambda: _hypergeometric(theta**_n / sympy.factorial(_n) * sympy.beta(a + _n, b).rewrite(sympy.gamma)),
    "normal": lambda: _gaussian(-oo, oo),
    "truncated-normal": lambda: _gaussian(low, high),
    "exponential": lambda: _half_line(1, decay - theta),
    "gamma": lambda: _half_line(x ** (shape - 1), decay - theta),
    "laplace": lambda: exp(theta * mean) * (_half_line(1, 1 / scale - theta) + _half_line(1, 1 / scale + theta)),
    "quartic": _quartic,
}
"""The integral or sum of exp(theta x) against each density or mass function, before it is normalised."""


@cache
def _transform(name: str) -> Expr:
    return _TRANSFORMS[name]()


@cache
def cgf(name: str) -> Expr:
    """Return a base's cgf inside its domain."""
    transform = _transform(name)
    total = transform.subs(theta, 0)
    if total is sympy.nan:  # the uniform law's is 0/0
        total = sympy.limit(transform, theta, 0)
    return log(transform / total)


@cache
def _slope(name: str) -> Expr:
    return sympy.factor(sympy.powsimp(cgf(name).diff(theta)))


@cache
def _tilt(name: str) -> Expr:
    """Return the root of cgf'(theta) = x."""
    slope = _slope(name)
    # The slope of a discrete law is rational in exp(theta), and is far easier to solve for that.
    unknown = exp(theta) if slope.has(exp(theta)) else theta
    roots = sympy.solve(slope.subs(unknown, _ROOT) - x, _ROOT)
    if len(roots) > 1:  # a quadratic: the root in the domain is the one that stays finite at the mean
        roots = [root for root in roots if sympy.limit(root, x, mean) == 0]
    (root,) = roots
    return root if unknown == theta else log(root)


@cache
def rate(name: str) -> Expr:
    """Return theta x - cgf(theta) at the root of cgf'(theta) = x."""
    return (theta * x - cgf(name)).subs(theta, _tilt(name))


def _tidy(formula: Expr) -> Expr:
    return formula.replace(log, lambda argument: log(sympy.powsimp(sympy.together(argument))))


def cgf_steps(name: str) -> dict[str, Expr]:
    return {
        "the integral or sum of exp(theta x) against the base is proportional to": _transform(name),
        "dividing by its value at 0 and taking the log gives Lambda(theta)": _tidy(cgf(name)),
    }


def rate_steps(name: str, *, is_solvable: bool) -> dict[str, Expr]:
    """Return the derivation of a rate function, which stops at the equation for theta unless that can be solved."""
    slope = _slope(name) if is_solvable else cgf(name).diff(theta)
    steps = cgf_steps(name) | {"theta x - Lambda(theta) is largest where x equals": slope}
    if is_solvable:
        steps |= {"that is at theta =": _tilt(name), "where its value is": _tidy(rate(name))}
    return steps


def solved_rate(formula: Expr) -> Callable[[mpmath.mpf], mpmath.mpf]:
    """Return the Legendre transform of a cgf with no parameters left, as a function that solves for theta in mpmath."""
    value = sympy.lambdify(theta, formula, "mpmath")
    slope = sympy.lambdify(theta, formula.diff(theta), "mpmath")

    def transform(point: mpmath.mpf) -> mpmath.mpf:
        # The secant method starts away from 0, where the uniform law's formula is 0/0.
        root = mpmath.findroot(lambda tilt: slope(tilt) - point, (-0.5, 0.75))
        return root * point - value(root)

    return transform
