"""The mean of a formula under a base measure."""

from __future__ import annotations

import math
from typing import Any

import sympy
from flint import acb, ctx
from sympy.logic.boolalg import Boolean

from ergmlab._base.arguments import Number, to_digits, to_fraction
from ergmlab._base.time_limit import TimeLimitReached, time_limit
from ergmlab._numerics.balls import bits_for
from ergmlab._numerics.formulas import EnclosedConstant
from ergmlab._numerics.symbolic_attempts import attempt
from ergmlab.checking.checker import check_formula
from ergmlab.checking.domain import to_end
from ergmlab.checking.evaluation import value_of
from ergmlab.checking.series import GUARD_BITS
from ergmlab.checking.sides import Formula, is_function
from ergmlab.checking.values import Imprecise, Undefined, Unresolved, Value, size, to_expression, to_mpmath, two_to
from ergmlab.errors import ConvergenceError, InputError
from ergmlab.measures.atomic import DiscreteMeasure
from ergmlab.measures.base import Measure
from ergmlab.measures.discrete import Discrete

_FLOAT_DIGITS = 15
_NUMERIC_SECONDS = 60
_QUADRATURE_DIGITS = 300
"""Past this many digits, quadrature takes longer than the search for a closed form."""


def expectation(expr: Any, x: sympy.Symbol, law: Measure, digits: Number | None = None, *, seconds: float = 3) -> Any:
    """Return E expr, where the symbol `x` has the given law.

    Parameters
    ----------
    expr : SymPy expression
        A condition, such as ``x > 1``, gives its probability.
    x : sympy.Symbol
    law : base measure
    digits : int, optional
        Return an mpf with this many digits, from quadrature or summation.
    seconds : float
        The time limit on the search for a closed form.

    Returns
    -------
    SymPy expression or mpf
        Without `digits`, a closed form; one from SymPy is checked numerically. Failing that, a 15-digit
        `sympy.Float`, or an unevaluated sum or integral if there are other symbols. A divergent mean is +inf or -inf.

    Raises
    ------
    ConvergenceError
        If the mean does not exist, or cannot be computed to the digits asked.

    Examples
    --------
    >>> from ergmlab.measures.continuous import Exponential, Normal
    >>> x = sympy.Symbol("x")
    >>> expectation(x**2, x, Normal(200, 1))
    40001
    >>> print(expectation(sympy.cos(x), x, Normal(), digits=20))
    0.6065306597126334236
    >>> expectation(sympy.exp(2 * x), x, Exponential(1))
    oo
    """
    if not isinstance(x, sympy.Symbol):
        raise InputError(f"x must be the SymPy symbol of the random variable, got {x!r}")
    if not isinstance(law, Measure):
        raise InputError(f"law must be a base measure such as Poisson(2), got {type(law).__name__}")
    if is_function(expr):
        raise InputError("expr must be a SymPy expression in x, not a function")
    wanted, limit = to_digits(digits), float(to_fraction(seconds, "seconds"))
    variable = sympy.Dummy(x.name, real=True, integer=True if _is_count(law) else None)
    if isinstance(expr, Boolean) and not isinstance(expr, sympy.Expr):
        expr = sympy.Piecewise((1, expr), (0, True))
    body = Formula(expr, "expr").expression.subs(x, variable)
    if any(symbol.name == x.name for symbol in body.free_symbols - {variable}):
        raise InputError(f"expr holds a second symbol named {x}, with other assumptions; use one symbol for both")
    definition = _definition(body, variable, law)
    if wanted is not None:
        if definition.free_symbols:
            names = ", ".join(sorted(map(str, definition.free_symbols)))
            raise InputError(f"digits needs a number, but the symbol {names} is unbound; substitute a value for it")
        exact = attempt(lambda: _from_law(body, variable, law), limit) if body.is_polynomial(variable) else None
        if exact is None and wanted > _QUADRATURE_DIGITS:
            exact = _closed_form(body, variable, law, limit)
        return to_mpmath(_computed(definition if exact is None else exact, wanted), wanted)
    if isinstance(law, Discrete):
        return definition
    closed = _closed_form(body, variable, law, limit)
    if definition.free_symbols:
        return definition if closed is None else closed
    if closed is not None and not closed.has(EnclosedConstant):
        return closed
    return to_expression(_computed(definition if closed is None else closed, _FLOAT_DIGITS)).evalf(_FLOAT_DIGITS)


def _closed_form(body: sympy.Expr, x: sympy.Symbol, law: Measure, seconds: float) -> sympy.Expr | None:
    definition = _definition(body, x, law)
    closed = attempt(lambda: _from_law(body, x, law), seconds)
    if closed is None and law.cgf_domain == (-math.inf, math.inf):
        closed = attempt(lambda: _term_by_term(body, x, law), seconds)
    if closed is not None and (definition.free_symbols or not closed.has(sympy.Sum, sympy.Integral)):
        return closed
    closed = attempt(lambda: sympy.simplify(definition.doit()), seconds)
    return closed if closed is not None and _is_confirmed(closed, definition) else None


def _term_by_term(body: sympy.Expr, x: sympy.Symbol, law: Measure) -> sympy.Expr | None:
    """Return the mean of a sum of such terms as `_from_law` takes, none of which diverges."""
    hyperbolic = {node: node.rewrite(sympy.exp) for node in body.atoms(sympy.sinh, sympy.cosh)}
    means = [_from_law(term, x, law) for term in sympy.Add.make_args(body.xreplace(hyperbolic).expand())]
    return None if None in means else sympy.Add(*means)


def _is_count(law: Measure) -> bool:
    return isinstance(law, DiscreteMeasure) and not isinstance(law, Discrete)


def _definition(body: sympy.Expr, x: sympy.Symbol, law: Measure) -> sympy.Expr:
    """Return the mean as a sum or an integral."""
    low, high = (to_end(end, "the support") for end in law.support)
    if _is_count(law):
        return sympy.Sum(body * law.density_formula(x), (x, low, high))
    if isinstance(law, Discrete):
        atoms, spread = zip(law.values, law.probabilities, strict=True), sympy.S.Zero
    else:
        atoms = zip((low, high), law.end_masses, strict=True)
        spread = sympy.Integral(body * law.density_formula(x), (x, low, high))
    terms = [to_end(mass, "a mass") * _at(body, x, to_end(value, "a value")) for value, mass in atoms if mass != 0]
    return sympy.Add(spread, *terms)


def _at(body: sympy.Expr, x: sympy.Symbol, atom: sympy.Expr) -> sympy.Expr:
    value = body.subs(x, atom)
    if value.has(sympy.nan, sympy.zoo):
        raise InputError(f"expr has no value at {atom}, where the law has an atom; give it one with Piecewise")
    return value


def _from_law(body: sympy.Expr, x: sympy.Symbol, law: Measure) -> sympy.Expr | None:
    """Return the mean of a polynomial times exp(a x + b) from the law's moments and cgf, which carry conditions."""
    factors = sympy.Mul.make_args(body)
    exponent = sympy.Add(*(factor.exp for factor in factors if isinstance(factor, sympy.exp)))
    rest, theta = sympy.Mul(*(factor for factor in factors if not isinstance(factor, sympy.exp))), exponent.diff(x)
    if theta.has(x) or theta.has(sympy.I) or not rest.is_polynomial(x):
        return None
    scale, terms = sympy.exp(exponent.subs(x, 0)), sympy.Poly(rest, x).terms()
    if theta == 0:
        return scale * sympy.Add(*(c * to_end(law.moment(k), "a moment") for (k,), c in terms))
    t = sympy.Dummy(real=True)

    def mean(cgf: sympy.Expr) -> sympy.Expr:
        if not cgf.is_infinite:
            return sympy.factor(sum(c * sympy.exp(cgf).diff(t, k) for (k,), c in terms)).subs(t, theta) * scale
        return _definition(body, x, law) if rest.has(x) else rest * sympy.oo

    branches = sympy.piecewise_fold(law.cgf(t))
    pairs = branches.args if isinstance(branches, sympy.Piecewise) else [(branches, sympy.true)]
    return sympy.Piecewise(*((mean(cgf), condition.subs(t, theta)) for cgf, condition in pairs))


def _is_confirmed(closed: sympy.Expr, definition: sympy.Expr) -> bool:
    """Tell whether SymPy's answer is a usable closed form that the numbers bear out."""
    if closed.has(sympy.nan, sympy.zoo, sympy.arg) or (closed.is_number and closed.has(sympy.Sum, sympy.Integral)):
        return False
    where = dict.fromkeys(sorted(definition.free_symbols, key=str), (-math.inf, math.inf))
    return bool(check_formula(closed, definition, where, _FLOAT_DIGITS, points=12, prove=False))


def _computed(definition: sympy.Expr, digits: int) -> Value:
    """Return a constant once two precisions agree on it. One that shrinks to nothing as they rise is 0."""
    bits = bits_for(digits)
    previous: Value | None = None
    try:
        with time_limit(_NUMERIC_SECONDS):
            for spare in (16, 48, bits + 100, 2 * bits + 500):
                with ctx.workprec(bits + GUARD_BITS + spare):
                    value = _value_or_nan(definition)
                    if not isinstance(value, acb):
                        return value
                    if isinstance(previous, acb) and value.overlaps(previous) and value.rel_accuracy_bits() >= bits:
                        return value
                previous = value
    except Undefined as failure:
        raise ConvergenceError(f"the mean does not exist: {failure}") from None
    except (Unresolved, TimeLimitReached) as failure:
        raise ConvergenceError(f"the mean could not be computed to {digits} digits: {failure}") from None
    if isinstance(value, acb) and value.contains(0) and size(value) < two_to(-2 * bits - 300):
        return acb(0)
    raise ConvergenceError(f"the mean could not be computed to {digits} digits: too many are lost to cancellation")


def _value_or_nan(definition: sympy.Expr) -> Value:
    try:
        return value_of(definition)
    except Imprecise:
        return acb("nan")
