"""An inequality between densities, read from text by recursive descent. Nothing is evaluated as code.

inequality = sum ("<=" | ">=" | "<" | ">") sum
sum        = ["+" | "-"] product {("+" | "-") product}
product    = power {["*" | "/"] power}
power      = (number | "t(" motif ")" | "(" sum ")") [("^" | "**") whole number]
"""

from __future__ import annotations

import re

import sympy

from ergmlab._base.arguments import to_fraction, to_sympy
from ergmlab._base.precision import holds_precision
from ergmlab.errors import InputError, LimitError
from ergmlab.limits.flags.sides import MAX_DEGREE
from ergmlab.limits.flags.symbols import t

_MAX_LENGTH = 10_000
_MAX_DEPTH = 50
_MAX_NUMBER_BITS = 10_000  # far past any coefficient that is accepted; it stops towers of powers early
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?"
_TOKEN = re.compile(rf"t\s*\([^()]*\)|{_NUMBER}|\*\*|[<>]=?|\S")
# Text that was copied from a paper has these signs.
_TYPESET = str.maketrans(
    {
        "≤": "<=",
        "≥": ">=",
        "\N{MINUS SIGN}": "-",
        "·": "*",
        "\N{MULTIPLICATION SIGN}": "*",
        "²": "^2",
        "³": "^3",
        "⁴": "^4",
    }
)


@holds_precision
def parse_inequality(text: str) -> tuple[sympy.Expr, sympy.Expr, bool]:
    """Return the smaller side, the larger, and whether the inequality is strict.

    Examples
    --------
    >>> parse_inequality("t(K3) >= t(edge) (2 t(edge) - 1)")
    (t(edge)*(2*t(edge) - 1), t(triangle), False)
    """
    if len(text) > _MAX_LENGTH:
        raise LimitError(f"the inequality is past the limit of {_MAX_LENGTH:,} characters")
    parser = _Parser(_TOKEN.findall(text.translate(_TYPESET)))
    left = parser.sum()
    relation = parser.expect("<=", ">=", "<", ">")
    right = parser.sum()
    if parser.tokens:
        raise parser.unexpected("the end")
    smaller, larger = (left, right) if relation.startswith("<") else (right, left)
    return smaller, larger, "=" not in relation


class _Parser:
    """Each method takes one rule of the grammar off the front of `tokens`."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self._depth = 0

    @property
    def _next(self) -> str:
        return self.tokens[0] if self.tokens else ""

    def expect(self, *choices: str) -> str:
        if not (token := self._take(*choices)):
            raise self.unexpected(" or ".join(choices))
        return token

    def unexpected(self, wanted: str) -> InputError:
        found = repr("".join(self.tokens)[:20]) if self.tokens else "the end"
        return InputError(f'expected {wanted}, but found {found}; write an inequality as "t(C4) >= t(star2)^2"')

    def sum(self) -> sympy.Expr:
        terms = []
        sign = self._take("+", "-") or "+"
        while sign:
            terms.append(self._product() * (-1 if sign == "-" else 1))
            sign = self._take("+", "-")
        return sympy.Add(*terms)

    def _product(self) -> sympy.Expr:
        value = self._power()
        # A number needs a sign before it, so that "t(edge)2" is not taken for a product.
        while (sign := self._take("*", "/")) or self._next.startswith(("t", "(")):
            factor = self._power()
            if sign == "/" and factor == 0:
                raise InputError("the inequality divides by 0")
            value = value / factor if sign == "/" else value * factor
        return value

    def _power(self) -> sympy.Expr:
        base = self._atom()
        if not self._take("^", "**"):
            return base
        if not re.fullmatch("[0-9]{1,2}", self._next) or int(self._next) > MAX_DEGREE:
            raise self.unexpected(f"a whole power from 0 to {MAX_DEGREE}")
        if any(max(abs(number.p), number.q).bit_length() > _MAX_NUMBER_BITS for number in base.atoms(sympy.Rational)):
            raise LimitError("a number in the inequality is too large")
        return base ** int(self.tokens.pop(0))

    def _atom(self) -> sympy.Expr:
        if re.fullmatch(_NUMBER, self._next):
            return to_sympy(to_fraction(self.tokens.pop(0), "a coefficient"))
        if self._next.startswith("t") and self._next.endswith(")"):
            return t(self.tokens.pop(0).partition("(")[2][:-1].strip(" '\""))
        if not self._take("("):
            raise self.unexpected("a number, a density or a bracket")
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise LimitError(f"the brackets are past the limit of {_MAX_DEPTH} levels")
        inside = self.sum()
        self._depth -= 1
        self.expect(")")
        return inside

    def _take(self, *choices: str) -> str:
        return self.tokens.pop(0) if self._next in choices else ""
