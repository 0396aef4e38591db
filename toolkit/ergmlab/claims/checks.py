"""Formulas as the checks of a claim."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from ergmlab.claims.claim import Check, Finding, Route
from ergmlab.errors import InputError

if TYPE_CHECKING:
    from ergmlab.checking.report import FormulaReport

_SECONDS = 300
"""So long that a verdict does not depend on the speed of the machine."""


class Lazy:
    """A side, a control or a `where` that is built once, when a check first needs it: ``Lazy(lambda: derive())``."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self.build = cache(build)


@dataclass(frozen=True)
class _Perturbed:
    side: Any


def formula_check(
    title: str,
    claimed: Any,
    reference: Any,
    where: Any = None,
    *,
    control: Any = None,
    refutes: bool = False,
    digits: int = 30,
    points: int | None = 8,
    prove: bool = False,
    route: Route | None = None,
    heavy: bool = False,
) -> Check:
    """Return the `Check` that `claimed` equals `reference`, or with ``refutes=True`` that it does not.

    The sides, `where`, `digits` and `points` are those of `check_formula`. Wrap any that is costly in `Lazy`.

    Parameters
    ----------
    control : optional
        By default, `claimed` changed half way through its digits; with ``refutes=True``, the reference.
    prove : bool
        True requires a symbolic proof, and makes the route "symbolic". False tries none.
    route : str, optional
        What the reference rests on, such as "enumeration", if it is more than "high precision".

    Examples
    --------
    >>> import sympy
    >>> from ergmlab.claims.claim import run_check
    >>> k, n = sympy.symbols("k n", integer=True)
    >>> gauss = formula_check("1 + ... + n", n * (n + 1) / 2, sympy.Sum(k, (k, 1, n)), {n: (1, 50)}, prove=True)
    >>> run_check(gauss).passed, gauss.route
    (True, 'symbolic')
    """
    if route == "symbolic" and not prove:
        raise InputError(f"{title}: the route is symbolic only with prove=True")

    def test(side: Any) -> Finding:
        from ergmlab.checking.checker import check_formula

        side = _nudged(_built(side.side), digits) if isinstance(side, _Perturbed) else _built(side)
        report = check_formula(
            side, _built(reference), _built(where), digits, points=points, prove=prove, seconds=_SECONDS
        )
        if prove and not refutes and report.status == "agrees":
            return Finding(None, f"no symbolic proof was found, though it agrees {report.reason}")
        return finding(report)

    if control is None:
        control = reference if refutes else _Perturbed(claimed)
    route = route or ("symbolic" if prove and not refutes else "high precision")
    return Check(title=title, route=route, claimed=claimed, test=test, control=control, refutes=refutes, heavy=heavy)


def finding(report: FormulaReport) -> Finding:
    """Turn the report of `check_formula`, `check_inequality` or `check_rate` into what a `Check` returns."""
    detail = f"{report.status}: {report.reason}"
    if report.claimed_value is not None:
        detail += f": {report.claimed_value} against {report.reference_value}"
    return Finding(None if report.status == "undecided" else bool(report), detail)


def _built(value: Any) -> Any:
    return value.build() if isinstance(value, Lazy) else value


def _nudged(side: Any, digits: int) -> Any:
    """Return a side that differs in the middle digit, even where it is 0 or infinite."""
    import mpmath
    import sympy

    from ergmlab.checking.sides import Formula, is_function

    scale = 10 ** min(digits // 2, 4 if digits <= 15 else digits)
    if is_function(side):

        def nudged(*arguments: Any) -> Any:
            value = mpmath.mpmathify(side(*arguments))
            return value + (1 + abs(value)) / scale if mpmath.isfinite(value) else 0

        return nudged
    expression = Formula(side, "claimed").shown
    return 0 if expression.is_infinite else expression * (1 + sympy.Rational(1, scale)) + sympy.pi / scale
