"""Where the multiplier settles as the sample grows, and how it scatters there."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb

from ergmlab._base.arguments import Exact, Number, has_symbols, to_digits, to_exact, to_sympy
from ergmlab._base.arrays import Floats
from ergmlab._base.precision import holds_precision
from ergmlab._base.result import Result
from ergmlab._numerics.balls import certify_all, to_number
from ergmlab.errors import InputError
from ergmlab.limits.real import Real
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Poisson
from ergmlab.measures.parameters import compare

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, kw_only=True, repr=False)
class MultiplierLimit(Result):
    """Where the raw multiplier settles as the number of graphs n grows.

    Attributes
    ----------
    value : float, mpf or expression
        The limit, which is infinite if no value of the law lies on one side of `h0`.
    variance : float, mpf, expression or None
        That of the normal limit of sqrt(n) (lambda_hat - value). None where the limit is infinite, and +inf where the
        law's tail leaves no normal limit or a float overflows.
    law : str
    h0 : Fraction or expression
    method : str

    Examples
    --------
    >>> el.multiplier_limit(el.Poisson(2), 2).value
    0.0
    """

    value: Real | sympy.Expr
    variance: Real | sympy.Expr | None
    law: str
    h0: Exact
    method: str

    def _title(self) -> str:
        return f"Limit of the multiplier under {self.law}, with h0 = {self.h0}"

    def _rows(self) -> list[tuple[str, object]]:
        return [("limit", self.value), ("variance of sqrt(n) lambda_hat", self.variance), ("method", self.method)]


@holds_precision
def multiplier_limit(law: Measure, h0: Number, digits: int | None = None) -> MultiplierLimit:
    """Return the root lambda° of E[h exp(-lambda h)], with h = X - h0, and the limiting variance around it.

    The variance is Var(h exp(-lambda° h)) / E[h^2 exp(-lambda° h)]^2, as in Theorems 3.2 and 3.5 of "Maximum entropy
    based testing in network models".

    Parameters
    ----------
    law : Measure
        The law of one count, such as `Poisson` or the result of `count_law`.
    h0 : number
        The mean count under the null.
    digits : int, optional
        The number of correct significant digits. Floats if omitted.

    Returns
    -------
    MultiplierLimit
        Floats, mpf values, or expressions if the law or `h0` holds symbols.

    Raises
    ------
    InputError
        If `law` is no measure.

    See Also
    --------
    dense_multiplier_limit : The limit as the graphs grow, in place of their number.

    Examples
    --------
    >>> import sympy
    >>> mu, h0 = sympy.symbols("mu h0", positive=True)
    >>> el.multiplier_limit(el.Poisson(mu), h0).value
    log(mu/h0)
    >>> el.multiplier_limit(el.Poisson("4/3"), "4/3").variance
    0.75
    """
    if not isinstance(law, Measure):
        raise InputError(f"law must be a law such as Poisson(2) or count_law(motif, model), got {law!r:.60}")
    target = to_exact(h0, "h0")
    digits = to_digits(digits)
    low, high = law.support
    if law.is_constant and low == target:
        value = variance = to_number(arb(0), digits)
        method = "every value equals h0, so the multiplier is 0"
    elif (above := compare(target, low) in (-1, 0)) or compare(target, high) in (0, 1):
        value, variance = to_number(arb(math.inf if above else -math.inf), digits), None
        method = f"no value lies {'below' if above else 'above'} h0, so there is no finite root"
    elif law.is_symbolic or has_symbols(target):
        value, variance = _formulas(law, to_sympy(target))
        method = f"closed form, for h0 strictly between {low} and {high}"
    else:
        value, variance = certify_all(lambda: _enclose(law, target), digits, "the multiplier's limit")
        method = "ball arithmetic" if law.is_rigorous else "quadrature, with an estimated error"
    return MultiplierLimit(value=value, variance=variance, law=str(law), h0=target, method=method)


def poisson_variance_in_floats(roots: Floats, h0: Exact) -> Floats:
    """Return the limiting variance under the Poisson laws whose limits are `roots`; +inf where it overflows."""
    with np.errstate(over="ignore"):
        return _poisson_variance(float(h0) * np.exp(np.clip(roots, -300, 300)), float(h0), np.exp)


def _poisson_variance(mu: Any, h0: Any, exp: Callable[[Any], Any]) -> Any:
    distance = (mu - h0) ** 2 / mu
    return (1 + distance) * exp(distance) / mu


def _sandwich(once: list[Any], twice: list[Any], h0: Any, exp: Callable[[Any], Any]) -> Any:
    """Return the variance from the cgf and its two derivatives, at the tilts -lambda° and -2 lambda°."""
    offset = twice[1] - h0
    return exp(twice[0] - 2 * once[0]) * (twice[2] + offset * offset) / (once[2] * once[2])


def _formulas(law: Measure, h0: Any) -> tuple[Any, Any]:
    import sympy

    if isinstance(law, Poisson):
        return sympy.log(to_sympy(law.mu) / h0), _poisson_variance(to_sympy(law.mu), h0, sympy.exp)
    tilt = law.rate(h0, derivative=1)
    once, twice = ([law.cgf(theta, derivative=order) for order in range(3)] for theta in (tilt, 2 * tilt))
    return -tilt, _sandwich(once, twice, h0, sympy.exp)


def _enclose(law: Measure, h0: Exact) -> list[arb]:
    tilt = arb(0) if compare(h0, law.mean) == 0 else law.rate_series(h0, 2)[1]
    low, high = law.domain_balls()
    # A tail this heavy gives h exp(-lambda° h) no variance.
    if 2 * tilt >= high or 2 * tilt <= low or _is_half_way_to_a_pole(law, h0):
        return [-tilt, arb.pos_inf()]
    once, twice = (law.cgf_balls(theta, 2, origin=h0) for theta in (tilt, 2 * tilt))
    return [-tilt, _sandwich(once, twice, 0, arb.exp)]


def _is_half_way_to_a_pole(law: Measure, h0: Exact) -> bool:
    """Decide exactly the tie that no ball can: twice the tilt is an end of the cgf's domain."""
    poles = [end for end in law.cgf_domain if not isinstance(end, float) and end != 0]
    if not poles or not law.is_rigorous:
        return False
    import sympy

    theta = sympy.Dummy(real=True)
    mean = law.cgf(theta, derivative=1)
    return any(sympy.simplify(mean.subs(theta, to_sympy(pole) / 2) - to_sympy(h0)) == 0 for pole in poles)
