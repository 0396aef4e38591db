"""Checking a whole claim, and the report of what was found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ergmlab._base.result import Result
from ergmlab._base.typesetting import html_table
from ergmlab.claims.claim import Claim, Evidence, Verdict, failure, run_check
from ergmlab.errors import InputError

if TYPE_CHECKING:
    import sympy


class Step(NamedTuple):
    """One labelled formula of a derivation."""

    label: str
    formula: sympy.Basic


@dataclass(frozen=True, kw_only=True, repr=False)
class ClaimReport(Result):
    """A claim after its checks have run.

    Attributes
    ----------
    passed : bool or None
        Whether the evidence supports the verdict, so a false claim passes when its counterexample is reproduced.
        None if there is no evidence, and for an unchecked claim whose side conditions pass.
    route : str
        The kinds of evidence, separated by commas.
    steps : tuple
        The derivation. Each step has a `label` and a `formula`.
    evidence : tuple
        For each check that ran, its `title`, `route` and `refutes`, whether it `passed`, and the `detail` it found.
    id, verdict, statement, assumptions, note, inherits
        Those of the `Claim`.

    See Also
    --------
    check_claim

    Examples
    --------
    >>> report = el.check_claim(el.Claim(id="mine:question-1", statement="Is it so?", verdict="open"))
    >>> report.verdict, report.passed, report.route
    ('open', None, 'none')
    """

    id: str
    verdict: Verdict
    passed: bool | None
    route: str
    statement: str
    assumptions: str
    note: str
    inherits: tuple[str, ...]
    steps: tuple[Step, ...]
    evidence: tuple[Evidence, ...]

    def _title(self) -> str:
        unsettled = "the evidence does not settle it" if self.evidence else "nothing can be computed"
        outcome = {True: "the evidence agrees", False: "A CHECK FAILED", None: unsettled}[self.passed]
        return f"{self.id}: {self.verdict} ({outcome})"

    def _rows(self) -> list[tuple[str, object]]:
        steps = [(f"step {number}", f"{label}: {formula}") for number, (label, formula) in enumerate(self.steps, 1)]
        return [*self._claim_rows(), *steps, *self._evidence_rows()]

    def _repr_html_(self) -> str:
        rows = self._claim_rows()
        for number, (label, formula) in enumerate(self.steps, 1):
            # A formula gets a cell of its own, so that it is typeset while its label stays text.
            rows += [(f"step {number}", label), ("", formula)]
        return html_table(self._title(), rows + self._evidence_rows())

    def _claim_rows(self) -> list[tuple[str, object]]:
        texts = [("statement", self.statement), ("assumptions", self.assumptions)]
        texts += [("inherits", f"the correction of {source}") for source in self.inherits]
        texts += [("note", self.note)]
        return [(label, text) for label, text in texts if text]

    def _evidence_rows(self) -> list[tuple[str, object]]:
        # Beside a result that holds, a refutation marks where the result ends, and is no fault of its source.
        refuted = "wrong form" if self.verdict in ("corrected", "false") else "not claimed"
        rows: list[tuple[str, object]] = []
        for item in self.evidence:
            label = refuted if item.refutes else "confirmed"
            rows.append((label if item.passed else "FAILED", f"{item.title} [{item.route}]: {item.detail}"))
        return rows


def check_claim(claim: Claim, *, full: bool = False) -> ClaimReport:
    """Run the checks of a claim, and report whether they support its verdict.

    A check that is undecided, or that raises an exception, fails. The other checks still run.

    Parameters
    ----------
    claim : Claim
    full : bool
        Run the checks marked heavy too.

    Returns
    -------
    ClaimReport

    Raises
    ------
    InputError
        If `claim` is not a `Claim`. The ledger's own entries are checked by id, with ``ergmlab verify ID``.

    See Also
    --------
    Claim, Check, formula_check

    Examples
    --------
    >>> gauss = el.Check(
    ...     title="1 + ... + 100", route="enumeration", claimed=5050,
    ...     test=lambda total: el.Finding(total == sum(range(101)), "added term by term"),
    ... )
    >>> el.check_claim(el.Claim(id="mine:lemma-1", statement="The first 100 integers sum to 5050.", checks=(gauss,)))
    mine:lemma-1: holds (the evidence agrees)
      statement  The first 100 integers sum to 5050.
      confirmed  1 + ... + 100 [enumeration]: added term by term
    """
    if not isinstance(claim, Claim):
        raise InputError(
            f"claim must be a Claim, got {claim!r:.60}. Put checks in Claim(id=..., statement=..., checks=...); "
            "for an entry of the ledger, run `ergmlab verify ID`"
        )
    evidence = [run_check(check) for check in claim.checks if full or not check.heavy]
    try:
        steps = tuple(Step(str(label), formula) for label, formula in claim.steps().items())
    except Exception as error:
        steps = ()
        detail = f"it {failure(error)}"
        evidence.append(Evidence(title="the derivation", route="symbolic", refutes=False, passed=False, detail=detail))

    passed: bool | None = all(item.passed for item in evidence)
    if passed and (not evidence or claim.verdict == "unchecked"):
        passed = None
    return ClaimReport(
        id=claim.id,
        verdict=claim.verdict,
        passed=passed,
        route=", ".join(dict.fromkeys(item.route for item in evidence)) or "none",
        statement=claim.statement,
        assumptions=claim.assumptions,
        note=claim.note,
        inherits=claim.inherits,
        steps=steps,
        evidence=tuple(evidence),
    )
