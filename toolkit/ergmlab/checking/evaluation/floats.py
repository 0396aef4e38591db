"""The values of a formula at many points at once, in floats.

They carry no error bound, so they only suggest where to look: every verdict rests on balls. SymPy's `lambdify` is not
used, because it runs generated source text, and its first call takes longer than a whole scan.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import cast

import numpy as np
import sympy

from ergmlab._base.arrays import Floats

Columns = Mapping[sympy.Symbol, Floats]
"""The value of each symbol at every point."""

_LONGEST_SUM = 64
"""A point at which a sum has more terms than this gets NaN."""


class NotInFloats(Exception):
    """A formula holds something, such as an integral, that has no vectorised form."""


def in_floats(node: sympy.Basic, columns: Columns) -> Floats:
    """Evaluate a formula or a condition. It is NaN where it has no real value, and a scalar if it is constant."""
    with np.errstate(all="ignore"):
        return np.asarray(_evaluate(node, columns), dtype=float)


def _evaluate(node: sympy.Basic, columns: Columns) -> Floats | np.generic:
    if node.is_Symbol:
        return columns[node]
    if node.is_Atom:
        return _constant(node)
    if isinstance(node, sympy.Piecewise):
        total = np.asarray(np.nan)
        for value, condition in reversed(node.args):
            total = np.where(_evaluate(condition, columns), _evaluate(value, columns), total)
        return total
    if isinstance(node, sympy.Sum | sympy.Product):
        return _sum_or_product(node, columns)
    function = _function(type(node).__name__, len(node.args))
    return function(*(_evaluate(argument, columns) for argument in node.args))


@lru_cache(maxsize=1024)  # A descent asks for the same constants hundreds of times, and SymPy converts slowly.
def _constant(atom: sympy.Basic) -> np.generic:
    if atom is sympy.true or atom is sympy.false:
        return np.bool_(bool(atom))
    if not atom.is_extended_real:
        raise NotInFloats
    return np.float64(float(atom))


def _sum_or_product(node: sympy.Sum | sympy.Product, columns: Columns) -> Floats:
    if len(node.limits) > 1 or node.function.has(sympy.Sum, sympy.Product) or not columns:
        raise NotInFloats
    index, low, high = node.limits[0]
    shape = next(iter(columns.values())).shape
    first, last = (np.broadcast_to(_evaluate(end, columns), shape) for end in (low, high))
    is_short = last - first < _LONGEST_SUM
    if not is_short.any():
        raise NotInFloats
    combine = np.add if isinstance(node, sympy.Sum) else np.multiply
    total = np.where(is_short, float(combine.identity), np.nan)
    for offset in range(_LONGEST_SUM):
        active = np.flatnonzero(is_short & (first + offset <= last))
        if not active.size:
            break
        inner = {symbol: column[active] for symbol, column in columns.items()} | {index: first[active] + offset}
        total[active] = combine(total[active], _evaluate(node.function, inner))
    return total


def _function(name: str, arity: int) -> Callable[..., Floats]:
    if name in _FOLDED:
        return lambda *arguments: reduce(_FOLDED[name], arguments)
    if (name, arity) in _IN_NUMPY:
        return _IN_NUMPY[name, arity]
    if (name, arity) in _IN_SCIPY:
        from scipy import special  # Most formulas do without it.

        return cast(Callable[..., Floats], getattr(special, _IN_SCIPY[name, arity]))
    raise NotInFloats


def _power(base: Floats, exponent: Floats) -> Floats:
    if np.ndim(exponent) == 0 and exponent in (3, 4, 5, 6):  # Multiplying is ten times as fast as pow.
        return reduce(np.multiply, [base] * int(exponent))
    return base**exponent


_FOLDED: dict[str, np.ufunc] = {
    "Add": np.add,
    "Mul": np.multiply,
    "Max": np.maximum,
    "Min": np.minimum,
    "And": np.logical_and,
    "Or": np.logical_or,
}
_IN_NUMPY: dict[tuple[str, int], Callable[..., Floats]] = {
    **{(name, 1): getattr(np, name) for name in "exp log sin cos tan sinh cosh tanh sign floor".split()},  # noqa: SIM905
    **{(f"a{name}", 1): getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    ("cot", 1): lambda x: 1 / np.tan(x),
    ("sec", 1): lambda x: 1 / np.cos(x),
    ("csc", 1): lambda x: 1 / np.sin(x),
    ("coth", 1): lambda x: 1 / np.tanh(x),
    ("sech", 1): lambda x: 1 / np.cosh(x),
    ("sinc", 1): lambda x: np.sinc(x / np.pi),
    ("Abs", 1): np.abs,
    ("ceiling", 1): np.ceil,
    ("frac", 1): lambda x: x % 1,
    ("Not", 1): np.logical_not,
    ("Pow", 2): _power,
    ("Mod", 2): np.mod,
    ("atan2", 2): np.arctan2,
    ("Heaviside", 2): np.heaviside,
    ("KroneckerDelta", 2): lambda left, right: 1.0 * (left == right),
    ("StrictLessThan", 2): operator.lt,
    ("LessThan", 2): operator.le,
    ("StrictGreaterThan", 2): operator.gt,
    ("GreaterThan", 2): operator.ge,
    ("Equality", 2): operator.eq,
    ("Unequality", 2): operator.ne,
}
_IN_SCIPY = {
    **{(name, 1): name for name in ("gamma", "factorial", "erf", "erfc", "erfi", "erfinv", "zeta")},
    ("loggamma", 1): "gammaln",
    ("Ei", 1): "expi",
    ("binomial", 2): "binom",
    ("RisingFactorial", 2): "poch",
    ("beta", 2): "beta",
    ("polygamma", 2): "polygamma",
    ("zeta", 2): "zeta",
    ("besselj", 2): "jv",
    ("bessely", 2): "yv",
    ("besseli", 2): "iv",
    ("besselk", 2): "kv",
}
