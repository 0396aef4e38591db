"""A claim is a numbered result with its verdict, and the checks that are the evidence for that verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal, TypeVar, get_args

from ergmlab._base.arguments import to_choice
from ergmlab._base.result import Result
from ergmlab.errors import ErgmlabError, InputError

if TYPE_CHECKING:
    import sympy

Verdict = Literal["holds", "corrected", "false", "conjecture", "open", "unchecked"]
Route = Literal["symbolic", "high precision", "enclosure", "exact law", "enumeration", "simulation"]
Claimed = TypeVar("Claimed")
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Finding:
    """What the test of a `Check` found.

    Attributes
    ----------
    holds : bool or None
        Whether the value under test holds. None means undecided, which fails the check.
    detail : str
        The figures behind that, for the report.

    See Also
    --------
    Check

    Examples
    --------
    >>> el.Finding(sum(range(101)) == 5050, "added term by term").holds
    True
    """

    holds: bool | None
    detail: str


@dataclass(frozen=True, kw_only=True)
class Check(Generic[Claimed]):
    """One piece of evidence: a formula or constant, and a test that reaches it by another route.

    Parameters
    ----------
    title : str
        What is asserted.
    route : {"symbolic", "high precision", "enclosure", "exact law", "enumeration", "simulation"}
        The kind of evidence.
    claimed : object
        The formula or constant under test.
    test : callable
        Takes `claimed` and returns a `Finding`.
    control : object, optional
        A near miss of `claimed` on which `test` gives the opposite finding. It proves that the check can fail.
    refutes : bool
        True if the assertion must fail, as a wrong printed form does. The check passes when it fails.
    heavy : bool
        True if the check is slow, and runs only with ``full=True``.

    Raises
    ------
    InputError
        If `test` is not a function.

    See Also
    --------
    formula_check : Build a check from two formulas.
    Claim

    Examples
    --------
    >>> def is_the_sum(total):
    ...     return el.Finding(total == sum(range(101)), "added term by term")
    >>> gauss = el.Check(title="1 + ... + 100", route="enumeration", claimed=5050, test=is_the_sum, control=5000)
    >>> gauss.test(gauss.claimed).holds, gauss.test(gauss.control).holds
    (True, False)
    """

    title: str
    route: Route
    claimed: Claimed
    test: Callable[[Claimed], Finding]
    control: Claimed | None = None
    refutes: bool = False
    heavy: bool = False

    def __post_init__(self) -> None:
        _require_text(title=self.title, route=self.route)
        if not callable(self.test):
            raise InputError(f"test must be a function from the claimed value to a Finding, got {self.test!r:.60}")


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A result, its assumptions, its verdict and the checks behind that verdict.

    Parameters
    ----------
    id : str
        The source, the kind and the number, as in "maxent:theorem-3.5".
    statement, assumptions : str
        What the source says, and the conditions under which the verdict is given.
    verdict : {"holds", "corrected", "false", "conjecture", "open", "unchecked"}
    note : str
        The correction, a remark on the wording or the proof, or why nothing can be checked.
    inherits : tuple of str
        The ids of the claims whose corrections this one takes over. A fault counts once, where it first appears.
    steps : callable, optional
        Returns the derivation, as a mapping from labels to SymPy expressions. It is called when the claim is checked.
    checks : tuple of Check

    Raises
    ------
    InputError
        If a field is of the wrong kind, or the verdict is "false" and no check refutes anything.

    See Also
    --------
    check_claim : Run the checks.

    Examples
    --------
    >>> import sympy
    >>> x = sympy.Symbol("x")
    >>> misprint = el.formula_check("as printed", x**2 + 1, (x + 1) ** 2, {x: (1, 9)}, refutes=True)
    >>> claim = el.Claim(id="mine:lemma-2", statement="(x + 1)^2 = x^2 + 1.", verdict="false", checks=(misprint,))
    >>> el.check_claim(claim).passed
    True
    """

    id: str
    statement: str
    assumptions: str = ""
    verdict: Verdict = "holds"
    note: str = ""
    inherits: tuple[str, ...] = ()
    steps: Callable[[], Mapping[str, sympy.Basic]] = dict
    checks: tuple[Check, ...] = ()

    def __post_init__(self) -> None:
        _require_text(id=self.id, statement=self.statement, assumptions=self.assumptions, note=self.note)
        to_choice(self.verdict, "verdict", get_args(Verdict))
        object.__setattr__(self, "inherits", tuple_of(str, self.inherits, f"the inherits of {self.id}"))
        object.__setattr__(self, "checks", tuple_of(Check, self.checks, f"the checks of {self.id}"))
        if not callable(self.steps):
            raise InputError(f"the steps of {self.id} must be a function, as in steps=lambda: {{label: formula}}")
        if self.verdict == "false" and not any(check.refutes for check in self.checks):
            raise InputError(f"{self.id} is marked false, so it needs a check with refutes=True")


@dataclass(frozen=True, kw_only=True, repr=False)
class Evidence(Result):
    """The outcome of one check. Undecided is never a pass."""

    title: str
    route: Route
    refutes: bool
    passed: bool
    detail: str

    def _title(self) -> str:
        return self.title

    def _rows(self) -> list[tuple[str, object]]:
        return [("route", self.route), ("passed", self.passed), ("found", self.detail)]


def run_check(check: Check) -> Evidence:
    """Run one check. Whatever it raises is its own failure, so that the other checks still run."""
    try:
        finding = check.test(check.claimed)
        if not isinstance(finding, Finding):
            raise InputError(f"its test must return a Finding, got {finding!r:.60}")
        # Any text is true to Python, so Finding("no", ...) would pass.
        if finding.holds not in (True, False, None):
            raise InputError(f"a Finding holds True, False or None, got {finding.holds!r:.60}")
    except Exception as error:
        finding = Finding(None, f"the check {failure(error)}")
    passed = finding.holds is not None and bool(finding.holds) != check.refutes
    return Evidence(title=check.title, route=check.route, refutes=check.refutes, passed=passed, detail=finding.detail)


def failure(error: Exception) -> str:
    """Say why a check or a derivation did not finish."""
    if isinstance(error, ErgmlabError):
        return f"could not run: {error}"
    return f"crashed: {type(error).__name__}: {error}"


def tuple_of(kind: type[_Item], given: object, name: str) -> tuple[_Item, ...]:
    """Return the items of a collection, which must all be of one kind."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        items = tuple(given)
        if all(isinstance(item, kind) for item in items):
            return items
    raise InputError(f"{name} must be a tuple of {kind.__name__} (with a comma after a single one), got {given!r:.60}")


def _require_text(**fields: object) -> None:
    for name, value in fields.items():
        if not isinstance(value, str):
            raise InputError(f"{name} must be text, got {value!r:.60}")
