"""A claim is a numbered result with its verdict, and the checks that are the evidence for that verdict."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from ergmlab._numerics.arguments import to_choice
from ergmlab._result import Result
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
    """A result, its assumptions and its verdict. `note` holds the correction, or says why nothing can be checked."""

    id: str
    statement: str
    assumptions: str = ""
    verdict: Verdict = "holds"
    note: str = ""
    checks: tuple[Check, ...] = ()

    def __post_init__(self) -> None:
        to_choice(self.verdict, "verdict", get_args(Verdict))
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


@dataclass(frozen=True, kw_only=True, repr=False)
class ClaimReport(Result):
    """A claim after its checks. `passed` says that the evidence supports the verdict; None, that there is none."""

    id: str
    verdict: Verdict
    passed: bool | None
    route: str
    statement: str
    assumptions: str
    note: str
    evidence: tuple[Evidence, ...]

    def _title(self) -> str:
        outcome = {True: "the evidence agrees", False: "A CHECK FAILED", None: "nothing can be computed"}[self.passed]
        return f"{self.id}: {self.verdict} ({outcome})"

    def _rows(self) -> list[tuple[str, object]]:
        rows: list[tuple[str, object]] = [
            ("statement", self.statement),
            ("assumptions", self.assumptions or None),
            ("note", self.note or None),
        ]
        for item in self.evidence:
            label = ("refuted" if item.refutes else "confirmed") if item.passed else "FAILED"
            rows.append((label, f"{item.title} [{item.route}]: {item.detail}"))
        return rows


def run_check(check: Check) -> Evidence:
    try:
        finding = check.test(check.claimed)
    except ErgmlabError as error:
        finding = Finding(None, f"the check could not run: {error}")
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
    return ClaimReport(
        id=claim.id,
        verdict=claim.verdict,
        passed=all(item.passed for item in evidence) if evidence else None,
        route=", ".join(dict.fromkeys(item.route for item in evidence)) or "none",
        statement=claim.statement,
        assumptions=claim.assumptions,
        note=claim.note,
        evidence=evidence,
    )
