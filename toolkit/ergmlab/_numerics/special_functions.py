"""The one table from SymPy's special functions to Arb's.

Each entry takes complex balls (acb) or real ones (arb). Given real balls it may still return a complex one, where Arb
has only that form, and it returns NaN where the real function is undefined. On a branch cut the side is Arb's, which
need not be SymPy's. Arithmetic, comparisons and steps such as floor are left to the caller.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import methodcaller
from typing import TypeAlias

import sympy
from flint import acb, arb

Ball: TypeAlias = "arb | acb"


def _binomial(top: Ball, bottom: Ball) -> Ball:
    if top.is_exact() and top.real.is_integer() and top.real < 0 and bottom.real.is_integer():
        return (top - bottom + 1).rising(bottom) * (bottom + 1).rgamma()  # the gamma function has a pole at top + 1
    return (top + 1).gamma() * (bottom + 1).rgamma() * (top - bottom + 1).rgamma()


def _real_only(function: Callable[..., arb]) -> Callable[..., Ball]:
    """Extend a function that Arb has only on the real line: it is NaN elsewhere."""

    def extended(*balls: Ball) -> Ball:
        is_real = all(ball.imag.is_zero() for ball in balls)
        value = function(*(ball.real for ball in balls)) if is_real else arb.nan()
        return acb(value) if isinstance(balls[0], acb) else value

    return extended


_SAME_NAME = (
    "exp log sin cos tan cot sec csc asin acos atan sinh cosh tanh coth sech csch asinh acosh atanh "
    "sinc gamma digamma erf erfc erfi zeta li"
)
_OTHER_NAME = {
    "loggamma": "lgamma",
    "LambertW": "lambertw",
    "Ei": "ei",
    "Si": "si",
    "Ci": "ci",
    "Shi": "shi",
    "Chi": "chi",
    "airyai": "airy_ai",
    "airybi": "airy_bi",
    "fresnels": "fresnel_s",
    "fresnelc": "fresnel_c",
}
# SymPy writes f(order, z), and Arb z.f(order).
_WITH_ORDER = {
    "besselj": "bessel_j",
    "bessely": "bessel_y",
    "besseli": "bessel_i",
    "besselk": "bessel_k",
    "uppergamma": "gamma_upper",
    "lowergamma": "gamma_lower",
    "expint": "expint",
    "polylog": "polylog",
    "legendre": "legendre_p",
    "chebyshevt": "chebyshev_t",
    "chebyshevu": "chebyshev_u",
    "hermite": "hermite_h",
    "laguerre": "laguerre_l",
}


def _with_order(method: str) -> Callable[[Ball, Ball], Ball]:
    return lambda order, z: getattr(z, method)(order)


SPECIAL_FUNCTIONS: dict[tuple[type, int], Callable[..., Ball]] = {
    **{(getattr(sympy, name), 1): methodcaller(name) for name in _SAME_NAME.split()},
    **{(getattr(sympy, name), 1): methodcaller(method) for name, method in _OTHER_NAME.items()},
    **{(getattr(sympy, name), 2): _with_order(method) for name, method in _WITH_ORDER.items()},
    (sympy.re, 1): lambda z: acb(z.real),
    (sympy.im, 1): lambda z: acb(z.imag),
    (sympy.conjugate, 1): lambda z: acb(z).conjugate(),
    (sympy.acot, 1): lambda z: (1 / z).atan(),
    (sympy.atan2, 2): _real_only(arb.atan2),
    (sympy.erfinv, 1): _real_only(arb.erfinv),
    (sympy.factorial, 1): lambda n: (n + 1).gamma(),
    (sympy.binomial, 2): _binomial,
    (sympy.rf, 2): lambda x, k: x.rising(k),
    (sympy.ff, 2): lambda x, k: (x - k + 1).rising(k),
    (sympy.beta, 2): lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    (sympy.harmonic, 1): lambda n: (n + 1).digamma() + arb.const_euler(),
    (sympy.harmonic, 2): lambda n, power: power.zeta() - power.zeta(n + 1),
    (sympy.zeta, 2): lambda s, a: s.zeta(a),
    (sympy.trigamma, 1): lambda z: acb(z).polygamma(1),
    (sympy.polygamma, 2): lambda order, z: acb(z).polygamma(order),
    (sympy.elliptic_k, 1): lambda m: acb(m).elliptic_k(),
    (sympy.elliptic_e, 1): lambda m: acb(m).elliptic_e(),
}
"""The function on balls for each SymPy function and number of arguments."""
