"""The parts of a formula that oscillate as a variable tends to its limit.

A formula built from arithmetic, exp and log is monotone in the end, so one sequence of points shows its limit, and
SymPy's algorithm for limits (Gruntz's) applies. Neither is true once it holds sin(x), (-1)**n or floor(x). Each such
wave is replaced here by a symbol of known range, which leaves a formula of the first kind.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import sympy

LONGEST_PERIOD = 24
"""This many consecutive integers are tried, and they show every value of a wave with a period up to this."""

_POLES = (sympy.tan, sympy.cot, sympy.sec, sympy.csc)
_SAWTEETH = (sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod)
_DAMPED = (sympy.besselj, sympy.bessely, sympy.airyai, sympy.airybi, sympy.Ci)
_BINDING = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit, sympy.Subs, sympy.Derivative)


@dataclass(frozen=True)
class Wave:
    """An oscillating `formula`, and the `symbol` that stands for it."""

    symbol: sympy.Dummy
    formula: sympy.Expr
    bounds: tuple[int, int] | None
    """The range of its real part, and of its imaginary part if it has one. None if no range is known."""
    is_smooth: bool
    cycles: sympy.Expr
    """The number of periods gone through, as a formula in the variable."""


@dataclass(frozen=True)
class Separated:
    """A `formula` in `variable`, written as an `envelope` that oscillates only through the symbols of its `waves`."""

    formula: sympy.Expr
    variable: sympy.Symbol
    envelope: sympy.Expr
    waves: tuple[Wave, ...]

    @property
    def amplitudes(self) -> list[sympy.Expr] | None:
        """The coefficients of the envelope as a polynomial in its waves; None if it is none, or a wave is unbounded."""
        symbols = [wave.symbol for wave in self.waves]
        if not symbols:
            return [self.envelope]
        if any(wave.bounds is None for wave in self.waves) or not self.envelope.is_polynomial(*symbols):
            return None
        return list(sympy.Poly(self.envelope, *symbols, domain="EX").coeffs())

    @property
    def shows_in_samples(self) -> bool:
        """Whether a run of points shows all that the formula does, with no rare spike between or beyond them."""
        steps = [wave.cycles.diff(self.variable) for wave in self.waves]
        is_periodic = self.variable.is_integer and all(step.is_Rational for step in steps)
        if is_periodic and sympy.ilcm(1, 1, *(step.q for step in steps)) <= LONGEST_PERIOD:
            return True
        symbols = [wave.symbol for wave in self.waves]
        return not symbols or (
            all(wave.is_smooth for wave in self.waves) and bool(self.envelope.is_polynomial(*symbols))
        )


def phases(formula: sympy.Expr, variable: sympy.Symbol) -> list[sympy.Expr]:
    """Return the arguments of the oscillating functions in a formula. Each makes a wave unless it has a limit."""
    kinds = (sympy.sin, sympy.cos, sympy.sinc, *_POLES, *_SAWTEETH, *_DAMPED)
    nodes = [node for node in formula.atoms(*kinds) if node.has(variable)]
    return [node.args[0] / node.args[1] if isinstance(node, sympy.Mod) else node.args[-1] for node in nodes]


def bases(formula: sympy.Expr, variable: sympy.Symbol) -> list[sympy.Expr]:
    """Return the bases of the powers that vary with the variable. Each makes a wave unless it is positive."""
    return [power.base for power in formula.atoms(sympy.Pow) if power.exp.has(variable) and not power.base.is_positive]


def may_oscillate(formula: sympy.Expr, variable: sympy.Symbol) -> bool:
    """Tell, by its form alone, whether a formula needs `separate`."""
    return bool(formula.has(sympy.I) or phases(formula, variable) or bases(formula, variable))


@lru_cache(maxsize=256)
def separate(formula: sympy.Expr, variable: sympy.Symbol, target: sympy.Expr, side: str = "+") -> Separated:
    """Find the waves of a formula as `variable` tends to `target` from `side`. SymPy's errors are passed on."""
    waves: dict[sympy.Expr, Wave] = {}

    def settles(part: sympy.Expr) -> bool:
        limit = sympy.limit(part, variable, target, side)
        return bool(limit.is_finite) and not limit.has(sympy.AccumBounds, sympy.Limit)

    def wave(part: sympy.Expr, bounds: tuple[int, int] | None, cycles: sympy.Expr, *, is_smooth: bool) -> sympy.Dummy:
        symbol = sympy.Dummy("wave", real=part.is_real or None)
        return waves.setdefault(part, Wave(symbol, part, bounds, is_smooth, cycles)).symbol

    def fraction(part: sympy.Expr) -> sympy.Dummy:
        return wave(sympy.frac(part, evaluate=False), (0, 1), part, is_smooth=False)

    def envelope(node: sympy.Basic) -> sympy.Basic:
        if not node.args or not node.has(variable) or isinstance(node, _BINDING):
            return node
        first, last = node.args[0], node.args[-1]
        if isinstance(node, (sympy.sin, sympy.cos, sympy.sinc, *_POLES, *_DAMPED)) and not settles(last):
            if isinstance(node, sympy.sinc):
                return envelope(sympy.sin(last) / last)
            if isinstance(node, sympy.besselj | sympy.bessely) and last.is_positive and not first.has(variable):
                # In the end these swing within sqrt(2 / (pi x)).
                return wave(node * sympy.sqrt(last), (-1, 1), sympy.nan, is_smooth=True) / sympy.sqrt(envelope(last))
            is_bounded = isinstance(node, sympy.sin | sympy.cos) and not last.has(sympy.I)
            cycles = sympy.nan if isinstance(node, _DAMPED) else last / (2 * sympy.pi)
            return wave(node, (-1, 1) if is_bounded else None, cycles, is_smooth=not isinstance(node, _POLES))
        if isinstance(node, sympy.Mod) and not settles(first / last):
            return envelope(last) * fraction(first / last)
        if isinstance(node, sympy.floor | sympy.ceiling | sympy.frac) and not settles(first):
            if isinstance(node, sympy.ceiling):
                return envelope(first) + fraction(-first)
            return fraction(first) if isinstance(node, sympy.frac) else envelope(first) - fraction(first)
        if isinstance(node, sympy.exp) and last.has(sympy.I) and not settles(sympy.im(last)):
            turn = wave(sympy.exp(sympy.I * sympy.im(last)), (-1, 1), sympy.im(last) / (2 * sympy.pi), is_smooth=True)
            return sympy.exp(envelope(sympy.re(last))) * turn
        if node.is_Pow and last.has(variable) and not first.is_positive and not settles(last):
            base = sympy.limit(first, variable, target, side)
            if base.is_number and not base.has(sympy.AccumBounds) and base.is_extended_nonnegative is False:
                direction = sympy.sign(base)
                turn = wave(direction**last, (-1, 1), last * sympy.arg(direction) / (2 * sympy.pi), is_smooth=True)
                return envelope(sympy.expand_mul(first / direction)) ** envelope(last) * turn
        return node.func(*map(envelope, node.args))

    outline = envelope(formula) if may_oscillate(formula, variable) else formula
    return Separated(formula, variable, outline, tuple(waves.values()))
