"""Formulas as the checks of a claim."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from ergmlab._base.arguments import to_integer
from ergmlab._base.caching import cached_property
from ergmlab._base.precision import holds_precision
from ergmlab.claims.claim import Check, Finding, Route
from ergmlab.errors import InputError

if TYPE_CHECKING:
    from ergmlab.checking.domain import Where
    from ergmlab.checking.sides import SideLike

Side: TypeAlias = "SideLike | Lazy"
"""One side of an identity: what `check_formula` takes, or a `Lazy` that builds it."""

_SECONDS = 300
"""So long that a verdict does not depend on the speed of the machine."""


class Lazy:
    """A side, a control or a `where` of `formula_check` that is built once, when a check first needs it.

    Parameters
    ----------
    build : callable
        Takes no argument, and returns the value.

    Raises
    ------
    InputError
        If `build` is not a function.

    See Also
    --------
    formula_check

    Examples
    --------
    >>> import sympy
    >>> x = sympy.Symbol("x")
    >>> integral = el.Lazy(lambda: sympy.integrate(2 * x, x))  # nothing is integrated yet
    >>> check = el.formula_check("the integral of 2 x", x**2, integral, {x: (0, 1)})
    >>> check.test(check.claimed).holds
    True
    """

    def __init__(self, build: Callable[[], object]) -> None:
        if not callable(build):
            raise InputError(f"Lazy takes a function with no argument, as in Lazy(lambda: ...), got {build!r:.60}")
        self._build = build

    @cached_property
    def value(self) -> object:
        """What `build` returns."""
        return self._build()


def formula_check(
    title: str,
    claimed: Side,
    reference: Side,
    where: Where | Lazy = None,
    *,
    control: Side | None = None,
    refutes: bool = False,
    digits: int = 30,
    points: int | None = 8,
    prove: bool = False,
    route: Route | None = None,
    heavy: bool = False,
) -> Check:
    """Return the `Check` that two formulas are equal, or with ``refutes=True`` that they are not.

    Nothing is computed until the check runs. It can be pickled if its sides can.

    Parameters
    ----------
    title : str
        What is asserted.
    claimed, reference : SymPy expression, number, function or Lazy
        The two sides, as in `check_formula`. Wrap one that is costly to build in `Lazy`.
    where : dict or Lazy, optional
        The range of each symbol, as in `check_formula`.
    control : optional
        A near miss of `claimed`. By default, `claimed` changed half way through its digits; with ``refutes=True``,
        the reference.
    refutes : bool
        True if the two sides must differ.
    digits, points : int
        The digits to which the sides must agree, and the number of points at which they are compared.
    prove : bool
        True requires a symbolic proof, and makes the route "symbolic". False tries none.
    route : str, optional
        What the reference rests on, such as "enumeration", if it is more than "high precision".
    heavy : bool
        True if the check is slow, and runs only with ``full=True``.

    Returns
    -------
    Check

    Raises
    ------
    InputError
        If `digits` is not a positive integer, or the route is "symbolic" and no proof is required.

    See Also
    --------
    check_formula : Compare two formulas at once.
    Claim, check_claim

    Examples
    --------
    >>> import sympy
    >>> k, n = sympy.symbols("k n", integer=True)
    >>> gauss = el.formula_check("1 + ... + n", n * (n + 1) / 2, sympy.Sum(k, (k, 1, n)), {n: (1, 50)}, prove=True)
    >>> report = el.check_claim(el.Claim(id="mine:lemma-1", statement="Gauss's sum.", checks=(gauss,)))
    >>> report.passed, report.route
    (True, 'symbolic')
    """
    if route == "symbolic" and not prove:
        raise InputError(f"{title}: the route is symbolic only with prove=True")
    needs_proof = prove and not refutes
    test = _Comparison(reference, where, to_integer(digits, "digits", minimum=1), points, prove, needs_proof)
    if control is None:
        control = reference if refutes else _NearMiss(claimed)
    route = route or ("symbolic" if needs_proof else "high precision")
    return Check(title=title, route=route, claimed=claimed, test=test, control=control, refutes=refutes, heavy=heavy)


@dataclass(frozen=True)
class _NearMiss:
    """The default control, which is worked out only if it is tested."""

    side: Side


@dataclass(frozen=True)
class _Comparison:
    """The test of a formula check. It is a class, since a closure cannot be pickled."""

    reference: Side
    where: Where | Lazy
    digits: int
    points: int | None
    prove: bool
    needs_proof: bool

    @holds_precision
    def __call__(self, side: Side | _NearMiss) -> Finding:
        from ergmlab.checking.checker import check_formula

        claimed = _changed(_built(side.side), self.digits) if isinstance(side, _NearMiss) else _built(side)
        report = check_formula(
            claimed,
            _built(self.reference),
            _built(self.where),
            self.digits,
            points=self.points,
            prove=self.prove,
            seconds=_SECONDS,
        )
        if self.needs_proof and report.status == "agrees":
            return Finding(None, f"no symbolic proof was found, though it agrees {report.reason}")
        detail = f"{report.status}: {report.reason}"
        if report.claimed_value is not None:
            detail += f": {report.claimed_value} against {report.reference_value}"
        return Finding(None if report.status == "undecided" else bool(report), detail)


def _built(value: object) -> Any:
    return value.value if isinstance(value, Lazy) else value


def _changed(side: Any, digits: int) -> Side:
    """Return a side that differs in its middle digit, even where it is 0 or infinite."""
    import mpmath
    import sympy

    from ergmlab.checking.sides import Formula, is_function

    # With 15 digits or fewer a side may work in floats, and the checker excuses a late difference as their rounding.
    position = digits // 2 if digits > 15 else min(digits // 2, 4)
    change = sympy.Rational(1, 10**position)
    if is_function(side):

        def changed(*arguments: object) -> object:
            value = mpmath.mpmathify(side(*arguments))
            return value + (1 + abs(value)) / 10**position if mpmath.isfinite(value) else 0

        return changed
    expression = Formula(side, "claimed").shown
    # The shift is irrational, so that it cannot cancel the scaling at a rational value.
    return 0 if expression.is_infinite else expression * (1 + change) + sympy.pi * change
