"""A claim is a numbered result with its verdict, and the checks that are the evidence for that verdict."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

from ergmlab._base.arguments import to_choice
from ergmlab._base.result import Result
from ergmlab._base.typesetting import Typeset
from ergmlab.errors import ErgmlabError, InputError

Verdict = Literal["holds", "corrected", "false", "conjecture", "open", "unchecked"]
Route = Literal["symbolic", "high precision", "enclosure", "exact law", "enumeration", "simulation"]


@dataclass(frozen=True)
class Finding:
    """What a check found: whether the value under test holds (None if undecided), and the figures behind that."""

    holds: bool | None
    detail: str


@dataclass(frozen=True, kw_only=True)
class Check:
    """One piece of evidence: a formula or constant, and a test that reaches it by another route.

    Parameters
    ----------
    title : str
        What is asserted.
    route : str
        The kind of evidence.
    claimed : object
        The formula or constant under test.
    test : callable
        Takes `claimed` and returns a `Finding`.
    control : object, optional
        A near miss of `claimed` on which `test` gives the opposite finding. It proves that the check can fail.
    refutes : bool
        True if `claimed` is a printed form that must fail.
    heavy : bool
        True if the check runs only with ``full=True``.
    """

    title: str
    route: Route
    claimed: Any
    test: Callable[[Any], Finding]
    control: Any = None
    refutes: bool = False
    heavy: bool = False


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A result, its assumptions and its verdict.

    Parameters
    ----------
    id, statement, assumptions : str
    verdict : {"holds", "corrected", "false", "conjecture", "open", "unchecked"}
    note : str
        The correction, or why nothing can be checked.
    steps : callable, optional
        Returns the derivation, as a mapping from labels to SymPy expressions. It is called when the claim is checked.
    checks : tuple of Check
    """

    id: str
    statement: str
    assumptions: str = ""
    verdict: Verdict = "holds"
    note: str = ""
    steps: Callable[[], Mapping[str, Any]] = dict
    checks: tuple[Check, ...] = ()

    def __post_init__(self) -> None:
        to_choice(self.verdict, "verdict", get_args(Verdict))
        if self.verdict == "false" and not any(check.refutes for check in self.checks):
            raise InputError(f"{self.id} is marked false, so it needs a check with refutes=True")


class Step(NamedTuple):
    """One labelled formula of a derivation."""

    label: str
    formula: Any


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


@dataclass(frozen=True, kw_only=True, repr=False)
class ClaimReport(Result):
    """A claim after its checks. `passed` says that the evidence supports the verdict; None, that there is none.

    An unchecked claim never passes, even if checks of its side conditions do.
    """

    id: str
    verdict: Verdict
    passed: bool | None
    route: str
    statement: str
    assumptions: str
    note: str
    steps: tuple[Step, ...]
    evidence: tuple[Evidence, ...]

    def _title(self) -> str:
        unsettled = "the evidence does not settle it" if self.evidence else "nothing can be computed"
        outcome = {True: "the evidence agrees", False: "A CHECK FAILED", None: unsettled}[self.passed]
        return f"{self.id}: {self.verdict} ({outcome})"

    def _rows(self) -> list[tuple[str, object]]:
        rows: list[tuple[str, object]] = [
            ("statement", self.statement),
            ("assumptions", self.assumptions or None),
            ("note", self.note or None),
            *((f"step {number}", f"{label}: {formula}") for number, (label, formula) in enumerate(self.steps, 1)),
        ]
        for item in self.evidence:
            label = ("wrong form" if item.refutes else "confirmed") if item.passed else "FAILED"
            rows.append((label, f"{item.title} [{item.route}]: {item.detail}"))
        return rows

    def _repr_html_(self) -> str:
        import sympy

        typeset = tuple(Step(label, Typeset(sympy.latex(formula))) for label, formula in self.steps)
        return Result._repr_html_(replace(self, steps=typeset))


def _failure(error: Exception) -> str:
    return f"could not run: {error}" if isinstance(error, ErgmlabError) else f"crashed: {type(error).__name__}: {error}"


def run_check(check: Check) -> Evidence:
    """Run one check. Whatever it raises is its own failure, so that the other checks still run."""
    try:
        finding = check.test(check.claimed)
        if not isinstance(finding, Finding):
            raise InputError(f"its test must return a Finding, got {finding!r:.60}")
    except Exception as error:
        finding = Finding(None, f"the check {_failure(error)}")
    passed = finding.holds is not None and bool(finding.holds) != check.refutes
    return Evidence(title=check.title, route=check.route, refutes=check.refutes, passed=passed, detail=finding.detail)


def check_claim(claim: Claim, *, full: bool = False) -> ClaimReport:
    """Run a claim's checks, with the heavy ones if `full`.

    Examples
    --------
    >>> gauss = Check(
    ...     title="1 + ... + 100", route="enumeration", claimed=5050,
    ...     test=lambda total: Finding(total == sum(range(101)), "added term by term"),
    ... )
    >>> check_claim(Claim(id="mine:lemma-1", statement="The first 100 integers sum to 5050.", checks=(gauss,))).passed
    True
    """
    evidence = tuple(run_check(check) for check in claim.checks if full or not check.heavy)
    try:
        steps = tuple(Step(*step) for step in claim.steps().items())
    except Exception as error:
        steps, detail = (), f"it {_failure(error)}"
        evidence += (Evidence(title="the derivation", route="symbolic", refutes=False, passed=False, detail=detail),)
    agrees = all(item.passed for item in evidence)
    return ClaimReport(
        id=claim.id,
        verdict=claim.verdict,
        passed=None if agrees and (not evidence or claim.verdict == "unchecked") else agrees,
        route=", ".join(dict.fromkeys(item.route for item in evidence)) or "none",
        statement=claim.statement,
        assumptions=claim.assumptions,
        note=claim.note,
        steps=steps,
        evidence=evidence,
    )
