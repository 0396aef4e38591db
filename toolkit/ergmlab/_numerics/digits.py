"""The number that a ``digits=`` argument returns: an mpf that knows how many of its digits are right."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Context, Decimal, localcontext

import mpmath
from mpmath.libmp import to_str

_SPECIFICATION = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>=^]))?(?P<sign>[-+ ])?(?P<no_negative_zero>z)?(?P<alternate>#)?(?P<zero>0)?"
    r"(?P<width>\d+)?(?P<grouping>[,_])?(?:\.(?P<precision>\d+))?(?P<kind>[eEfFgG%])?",
    re.DOTALL,
)
_GUARD_DIGITS = 30  # kept in the decimal that is then rounded, so that rounding twice does no harm


class Digits(mpmath.mpf):
    """An mpf that prints the digits that are known to be right, whatever mpmath's current precision.

    It takes a float's format specifications, with every version of mpmath.

    Examples
    --------
    >>> value = el.Poisson(1).cgf(1, digits=25)
    >>> print(f"{value} {value:.20f} {value:>10.2e}")
    1.718281828459045235360287 1.71828182845904523536   1.72e+00
    """

    __slots__ = ("digits",)
    digits: int

    def __str__(self) -> str:
        text = str(to_str(self._mpf_, self.digits))
        return "+inf" if text == "inf" else text  # mpmath 1.4 drops the sign that 1.3 prints

    def __repr__(self) -> str:
        return f"mpf('{self}')"

    def __reduce__(self) -> tuple[Callable[..., Digits], tuple[tuple[int, ...], int]]:
        return _from_parts, (tuple(map(int, self._mpf_)), self.digits)

    def __format__(self, specification: str) -> str:
        parts = _SPECIFICATION.fullmatch(specification)
        if parts is None:
            raise ValueError(f"Invalid format specifier {specification!r} for a real number")
        if not mpmath.isfinite(self):
            return format(float(self), specification) if specification else str(self)
        precision = None if parts["precision"] is None else int(parts["precision"])
        with localcontext(Context()):  # The user's context may round in another way.
            body = self._unsigned(parts["kind"] or "", precision, keep_zeros=bool(parts["alternate"]))
        is_negative = self < 0 and not (parts["no_negative_zero"] and not re.search("[1-9]", body))
        sign = "-" if is_negative else (parts["sign"] or "").strip("-")
        return _laid_out(sign, body.upper() if (parts["kind"] or "").isupper() else body, parts)

    def _unsigned(self, kind: str, precision: int | None, *, keep_zeros: bool) -> str:
        if not kind and precision is None:
            return str(self).lstrip("-")
        precision = 6 if precision is None else precision
        n_digits = self.digits + precision + _GUARD_DIGITS
        if kind in ("f", "F", "%") and self:
            n_digits += max(0, mpmath.mag(self)) // 3  # those before the point; a digit holds over three bits
        text = to_str(self._mpf_, n_digits, min_fixed=0, max_fixed=0)
        # The exponent is kept apart, since it may be too large for a Decimal.
        mantissa, _, power = text.lstrip("-").partition("e")
        exponent = int(power or 0)
        if kind == "%":
            return f"{Decimal(f'{mantissa}e{exponent + 2}'):.{precision}f}%"
        if kind in ("f", "F"):
            return f"{Decimal(f'{mantissa}e{exponent}'):.{precision}f}"

        decimals = precision if kind in ("e", "E") else max(precision, 1) - 1
        rounded, _, carry = f"{Decimal(mantissa):.{decimals}e}".partition("e")
        exponent = exponent + int(carry) if self else 0
        suffix = f"e{exponent:+03d}"
        if kind in ("e", "E"):
            return rounded + suffix
        if -4 <= exponent <= decimals:  # the rule of "g" for floats
            rounded = f"{Decimal(f'{rounded}e{exponent}'):f}"
            suffix = ""
        if "." in rounded and not keep_zeros:
            rounded = rounded.rstrip("0").rstrip(".")
        return rounded + suffix


def with_digits(value: mpmath.mpf, digits: int) -> Digits:
    """Mark an mpf, unchanged, as right to `digits` significant digits."""
    return _from_parts(value._mpf_, digits)


def _from_parts(parts: tuple[int, ...], digits: int) -> Digits:
    sign, mantissa, exponent, n_bits = parts
    marked = object.__new__(Digits)
    marked._mpf_ = sign, mpmath.libmp.MPZ(mantissa), exponent, n_bits
    marked.digits = digits
    return marked


def _laid_out(sign: str, body: str, parts: re.Match[str]) -> str:
    """Group the thousands, and pad to the width."""
    if parts["grouping"]:
        body = re.sub(r"^\d+", lambda whole: f"{Decimal(whole[0]):,f}".replace(",", parts["grouping"]), body)
    fill = parts["fill"] or ("0" if parts["zero"] else " ")
    align = parts["align"] or ("=" if parts["zero"] else ">")
    width = int(parts["width"] or 0)
    if align == "=":
        return sign + body.rjust(width - len(sign), fill)
    return f"{sign + body:{fill}{align}{width or ''}}"
